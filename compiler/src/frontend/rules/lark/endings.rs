//! Finds how a match of each node can end, given the [restriction](super::restrictions) that it
//! starts under.
//!
//! Rules are recursive, so this is a least fixed point. It is taken over the *summarised* nodes:
//! the body of each rule, and a node at every so many levels inside a deep body. The endings of
//! each are stored, start out as none, and are worked out again whenever those of a summarised node
//! that they relied on have grown. Between summarised nodes the analysis simply recurses, and the
//! extra ones in a deep body bound the depth of that recursion.
//!
//! A grammar can have many restrictions, but most make no difference to a given node. Two that have
//! the same effect on each terminal that the node can begin with are equivalent for that node, and
//! it is analysed under one *representative* of them only.

use super::restrictions::{Lexer, RestrictionId, TerminalMatches};
use super::terminals::{LarkTerminals, TerminalId};
use crate::base::{Allowance, Diagnostic, IdVec, Work};
use crate::frontend::rules::analysis::{nodes_with_a_match, operands};
use crate::frontend::syntax::names::ResolvedRules;
use crate::frontend::syntax::tree::{SyntaxId, SyntaxKind, SyntaxTree};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

/// The most levels of nodes that are walked by recursion. A lower value would use less stack, but
/// would split more rules, since each summarised node becomes a rule of the grammar form.
const MAX_RECURSION_LEVELS: usize = 32;

/// How a match ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum MatchEnding {
    /// The match is empty, so the restriction that it started under still holds.
    Empty,
    /// The match is not empty, and leaves this restriction.
    Leaves(RestrictionId),
}

pub(super) type MatchEndings = BTreeSet<MatchEnding>;

impl MatchEnding {
    /// The restriction that the match leaves, unless it is empty.
    pub fn left(self) -> Option<RestrictionId> {
        match self {
            Self::Empty => None,
            Self::Leaves(restriction) => Some(restriction),
        }
    }

    /// The restriction in force after a match that started under `before`.
    pub fn restriction_after(self, before: RestrictionId) -> RestrictionId {
        self.left().unwrap_or(before)
    }

    /// The ending of a match that ends in this way, followed by one that ends as `next`.
    pub fn followed_by(self, next: Self) -> Self {
        if next == Self::Empty { self } else { next }
    }
}

/// A node, and the restriction that its match starts under.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
struct RestrictedNode {
    node: SyntaxId,
    restriction: RestrictionId,
}

/// What is known so far of a summarised node under one restriction.
#[derive(Default)]
struct EndingSummary {
    endings: MatchEndings,
    /// The summaries that were worked out from `endings`.
    dependents: BTreeSet<RestrictedNode>,
}

/// All the difference that a restriction makes to a node.
#[derive(PartialEq, Eq, Hash)]
struct RestrictionEffect {
    node: SyntaxId,
    /// The matches of each first terminal of the node, where they differ from its free matches.
    changed: BTreeMap<TerminalId, Rc<TerminalMatches>>,
}

pub(super) struct EndingAnalysis<'a> {
    pub rules: &'a ResolvedRules,
    pub terminals: &'a LarkTerminals,
    pub lexer: Box<dyn Lexer + 'a>,
    pub can_be_empty: IdVec<SyntaxId, bool>,
    pub is_summarised: IdVec<SyntaxId, bool>,
    allowance: Allowance<'a>,

    summaries: FxHashMap<RestrictedNode, EndingSummary>,
    /// The summaries that are new, or that relied on one which has grown since.
    outdated: BTreeSet<RestrictedNode>,
    /// The summary being worked out, which depends on every other that is read meanwhile.
    updating: Option<RestrictedNode>,
    /// The endings of nodes that are not summarised. They hold only until some summary grows.
    recent_endings: FxHashMap<RestrictedNode, MatchEndings>,

    representatives: FxHashMap<RestrictedNode, RestrictionId>,
    /// The first restriction that was seen to have each effect.
    first_with_effect: FxHashMap<RestrictionEffect, RestrictionId>,
    first_terminals: FxHashMap<SyntaxId, Rc<[TerminalId]>>,
}

impl<'a> EndingAnalysis<'a> {
    pub fn new(
        rules: &'a ResolvedRules,
        terminals: &'a LarkTerminals,
        lexer: Box<dyn Lexer + 'a>,
        allowance: Allowance<'a>,
    ) -> Self {
        Self {
            rules,
            terminals,
            lexer,
            can_be_empty: nodes_with_a_match(rules, |node| terminals.can_be_empty(node)),
            is_summarised: choose_summarised_nodes(&rules.tree),
            allowance,
            summaries: FxHashMap::default(),
            outdated: BTreeSet::new(),
            updating: None,
            recent_endings: FxHashMap::default(),
            representatives: FxHashMap::default(),
            first_with_effect: FxHashMap::default(),
            first_terminals: FxHashMap::default(),
        }
    }

    /// Completes every summary that the sequence `whole_text` leads to, and gives its endings.
    /// Until then, the other methods may give too few endings.
    pub fn solve(&mut self, whole_text: &[SyntaxId]) -> Result<MatchEndings, Diagnostic> {
        loop {
            self.start_update(None);
            let endings = self.sequence_endings(whole_text, RestrictionId::FREE)?;
            if self.outdated.is_empty() {
                return Ok(endings);
            }
            while let Some(key) = self.outdated.pop_last() {
                self.update_summary(key)?;
            }
        }
    }

    fn start_update(&mut self, summary: Option<RestrictedNode>) {
        self.updating = summary;
        // Clearing would take time in proportion to the largest size that the map has ever had.
        self.recent_endings = FxHashMap::default();
    }

    fn update_summary(&mut self, key: RestrictedNode) -> Result<(), Diagnostic> {
        self.check_table_size(self.summaries.len())?;
        self.start_update(Some(key));
        let endings = self.endings_from_operands(key.node, key.restriction)?;
        let summary = self.summaries.entry(key).or_default();
        if summary.endings != endings {
            summary.endings = endings;
            self.outdated.extend(&summary.dependents);
        }
        Ok(())
    }

    /// A table of the analysis may have as many entries as one pattern may take steps.
    fn check_table_size(&self, entries: usize) -> Result<(), Diagnostic> {
        self.allowance.meter(Work::Pattern).spend(entries)
    }

    /// The ways in which a match of `node` can end. Counts are not heeded, so there may be some
    /// that no text takes.
    pub fn endings(
        &mut self,
        node: SyntaxId,
        restriction: RestrictionId,
    ) -> Result<MatchEndings, Diagnostic> {
        if self.is_summarised[node] {
            let key = RestrictedNode { node, restriction: self.representative(node, restriction)? };
            let summary = self.summaries.entry(key).or_insert_with(|| {
                self.outdated.insert(key);
                EndingSummary::default()
            });
            summary.dependents.extend(self.updating);
            return Ok(summary.endings.clone());
        }
        let key = RestrictedNode { node, restriction };
        if let Some(known) = self.recent_endings.get(&key) {
            return Ok(known.clone());
        }
        let endings = self.endings_from_operands(node, restriction)?;
        self.recent_endings.insert(key, endings.clone());
        Ok(endings)
    }

    fn endings_from_operands(
        &mut self,
        node: SyntaxId,
        restriction: RestrictionId,
    ) -> Result<MatchEndings, Diagnostic> {
        let mut endings = MatchEndings::new();
        if self.can_be_empty[node] {
            endings.insert(MatchEnding::Empty);
        }
        if let Some(terminal) = self.terminals.of_node[node] {
            let matches = self.lexer.matches(terminal, restriction)?;
            endings.extend(matches.keys().copied().map(MatchEnding::Leaves));
            return Ok(endings);
        }
        let rules = self.rules;
        match &rules.tree.nodes[node].kind {
            SyntaxKind::Sequence(items) => {
                endings.extend(self.sequence_endings(items, restriction)?);
            }
            SyntaxKind::Repeat { item, bounds } if bounds.max != Some(1) => {
                let left = self.left_by_repeating(*item, restriction)?;
                endings.extend(left.into_iter().map(MatchEnding::Leaves));
            }
            // A name, a choice or an optional part ends as one of its operands does.
            _ => {
                for operand in operands(rules, node) {
                    endings.append(&mut self.endings(operand, restriction)?);
                }
            }
        }
        Ok(endings)
    }

    fn sequence_endings(
        &mut self,
        items: &[SyntaxId],
        restriction: RestrictionId,
    ) -> Result<MatchEndings, Diagnostic> {
        Ok(self.prefix_endings(items, restriction)?.pop().unwrap_or_default())
    }

    /// The endings of each prefix of a sequence, from the empty prefix to the whole.
    pub fn prefix_endings(
        &mut self,
        items: &[SyntaxId],
        restriction: RestrictionId,
    ) -> Result<Vec<MatchEndings>, Diagnostic> {
        let mut prefixes = vec![MatchEndings::from([MatchEnding::Empty])];
        for (position, &item) in items.iter().enumerate() {
            let mut with_item = MatchEndings::new();
            for &before in &prefixes[position] {
                for ending in self.endings(item, before.restriction_after(restriction))? {
                    with_item.insert(before.followed_by(ending));
                }
            }
            prefixes.push(with_item);
        }
        Ok(prefixes)
    }

    /// The restrictions that one or more non-empty matches of `item` can leave.
    pub fn left_by_repeating(
        &mut self,
        item: SyntaxId,
        restriction: RestrictionId,
    ) -> Result<BTreeSet<RestrictionId>, Diagnostic> {
        let mut found = BTreeSet::new();
        let mut pending = vec![restriction];
        while let Some(before) = pending.pop() {
            for left in self.endings(item, before)?.into_iter().filter_map(MatchEnding::left) {
                if found.insert(left) {
                    pending.push(left);
                }
            }
        }
        Ok(found)
    }

    /// The one restriction that stands for all those which `node` cannot tell from `restriction`.
    pub fn representative(
        &mut self,
        node: SyntaxId,
        restriction: RestrictionId,
    ) -> Result<RestrictionId, Diagnostic> {
        if restriction == RestrictionId::FREE {
            return Ok(restriction);
        }
        let key = RestrictedNode { node, restriction };
        if let Some(&known) = self.representatives.get(&key) {
            return Ok(known);
        }
        self.check_table_size(self.representatives.len())?;
        let mut changed = BTreeMap::new();
        for &terminal in self.first_terminals(node).iter() {
            let matches = self.lexer.matches(terminal, restriction)?;
            if matches != self.lexer.matches(terminal, RestrictionId::FREE)? {
                changed.insert(terminal, matches);
            }
        }
        let representative = if changed.is_empty() {
            RestrictionId::FREE
        } else {
            let effect = RestrictionEffect { node, changed };
            *self.first_with_effect.entry(effect).or_insert(restriction)
        };
        self.representatives.insert(key, representative);
        Ok(representative)
    }

    /// The terminals that a match of `start` can begin with, in order.
    fn first_terminals(&mut self, start: SyntaxId) -> Rc<[TerminalId]> {
        if let Some(known) = self.first_terminals.get(&start) {
            return Rc::clone(known);
        }
        let mut found = BTreeSet::new();
        let mut seen = FxHashSet::default();
        let mut pending = vec![start];
        while let Some(node) = pending.pop() {
            if let Some(terminal) = self.terminals.of_node[node] {
                found.insert(terminal);
                continue;
            }
            let is_sequence = matches!(self.rules.tree.nodes[node].kind, SyntaxKind::Sequence(_));
            for operand in operands(self.rules, node) {
                if seen.insert(operand) {
                    pending.push(operand);
                }
                if is_sequence && !self.can_be_empty[operand] {
                    break;
                }
            }
        }
        let found: Rc<[TerminalId]> = found.into_iter().collect();
        self.first_terminals.insert(start, Rc::clone(&found));
        found
    }
}

/// Marks the body of each rule, and each node that has [`MAX_RECURSION_LEVELS`] levels of unmarked
/// nodes at and below it.
fn choose_summarised_nodes(tree: &SyntaxTree) -> IdVec<SyntaxId, bool> {
    let mut is_summarised = IdVec::filled(false, tree.nodes.len());
    // A marked node has no levels, because the recursion stops there.
    let mut levels = IdVec::<SyntaxId, usize>::filled(0, tree.nodes.len());
    for (id, node) in tree.nodes.enumerate() {
        let levels_below = node.kind.parts().iter().map(|&part| levels[part]).max().unwrap_or(0);
        if levels_below + 1 == MAX_RECURSION_LEVELS {
            is_summarised[id] = true;
        } else {
            levels[id] = levels_below + 1;
        }
    }
    for definition in tree.definitions.iter() {
        is_summarised[definition.body] = true;
    }
    is_summarised
}
