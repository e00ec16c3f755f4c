//! Finds the characters that can come right after each terminal, wherever the rules use it.

use super::terminals::{LarkTerminals, TerminalId};
use crate::base::grammar::RangeSet;
use crate::base::{Allowance, Diagnostic, IdVec, Work};
use crate::frontend::regular::Dfa;
use crate::frontend::rules::analysis::{nodes_with_a_match, operands};
use crate::frontend::syntax::names::ResolvedRules;
use crate::frontend::syntax::tree::{SyntaxId, SyntaxKind};

/// A whole text matches each node of `whole_text` in turn.
pub(super) fn next_chars(
    rules: &ResolvedRules,
    terminals: &LarkTerminals,
    whole_text: &[SyntaxId],
    allowance: Allowance<'_>,
) -> Result<IdVec<TerminalId, RangeSet>, Diagnostic> {
    let nodes = &rules.tree.nodes;
    let mut sets = CharsAround {
        can_be_empty: nodes_with_a_match(rules, |node| terminals.can_be_empty(node)),
        first: IdVec::filled(RangeSet::default(), nodes.len()),
        next: IdVec::filled(RangeSet::default(), nodes.len()),
        has_grown: true,
    };
    let uses = || terminals.of_node.enumerate().filter_map(|(id, &it)| Some((id, it?)));
    for (id, terminal) in uses() {
        sets.first[id] = first_chars(terminals, terminal);
    }
    let mut meter = allowance.meter(Work::Automaton);
    while std::mem::take(&mut sets.has_grown) {
        meter.spend(nodes.len())?;
        sets.pass_through(whole_text, RangeSet::default());
        for (id, node) in nodes.enumerate().filter(|&(id, _)| terminals.of_node[id].is_none()) {
            let mut next = sets.next[id].clone();
            let first = match &node.kind {
                SyntaxKind::Sequence(parts) => sets.pass_through(parts, next),
                kind => {
                    if matches!(kind, SyntaxKind::Repeat { bounds, .. } if bounds.max != Some(1)) {
                        next = next.union(&sets.first[id]);
                    }
                    let each = operands(rules, id).map(|it| sets.pass_through(&[it], next.clone()));
                    each.fold(RangeSet::default(), |all, first| all.union(&first))
                }
            };
            sets.has_grown |= grow(&mut sets.first[id], &first);
        }
    }
    let mut of_terminal = IdVec::filled(RangeSet::default(), terminals.all.len());
    for (id, terminal) in uses() {
        grow(&mut of_terminal[terminal], &sets.next[id]);
    }
    Ok(of_terminal)
}

/// What is known so far of each node.
struct CharsAround {
    can_be_empty: IdVec<SyntaxId, bool>,
    /// The characters that a match of it can begin with.
    first: IdVec<SyntaxId, RangeSet>,
    /// The characters that can come after a match of it.
    next: IdVec<SyntaxId, RangeSet>,
    has_grown: bool,
}

impl CharsAround {
    /// Tells each of a sequence of `parts` what can follow it, where `after` can follow them all.
    /// Gives the characters that the sequence can begin with.
    fn pass_through(&mut self, parts: &[SyntaxId], mut after: RangeSet) -> RangeSet {
        let mut first = RangeSet::default();
        for &part in parts.iter().rev() {
            self.has_grown |= grow(&mut self.next[part], &after);
            if !self.can_be_empty[part] {
                (after, first) = Default::default();
            }
            after = after.union(&self.first[part]);
            first = first.union(&self.first[part]);
        }
        first
    }
}

/// Adds `more` to `set`, and says whether that changed it.
fn grow(set: &mut RangeSet, more: &RangeSet) -> bool {
    let is_new = !more.is_within(set);
    if is_new {
        *set = set.union(more);
    }
    is_new
}

fn first_chars(terminals: &LarkTerminals, terminal: TerminalId) -> RangeSet {
    let Some(pattern) = terminals.pattern(terminal) else { return RangeSet::any_char() };
    let edges = pattern.texts.edges(Dfa::START).iter();
    RangeSet::new(edges.flat_map(|(chars, _)| chars.ranges()).copied())
}
