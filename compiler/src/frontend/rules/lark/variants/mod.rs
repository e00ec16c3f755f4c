//! Writes Lark's rules in the grammar form, with their restrictions compiled away.
//!
//! A *variant* of a node matches those of its texts that can start under one restriction and that
//! end in one of a given set of ways. In `NAME ("(" | "FROM")`, the choice is written under the
//! restriction "no letter" that `NAME` leaves, and so only `"("` remains of it.
//!
//! A sequence is written from its end backwards. The endings of an item are split only where the
//! rest of the sequence comes out differently after them, which is seen at once because equal
//! expressions have equal ids. So a grammar whose neighbouring terminals cannot run into each other
//! is written just as it stands, and any other gains variants only around the clash. A variant of
//! the rule `item` that matches less than the rule is named `item/1`, `item/2` and so on.

mod repetition;
mod token_limit;

use super::RUNS_ON_HELP;
use super::endings::{EndingAnalysis, MatchEnding, MatchEndings};
use super::restrictions::RestrictionId;
use super::terminals::{LarkTerminal, PatternTerminal, TerminalId};
use crate::base::grammar::{Expr, ExprKind, RuleId};
use crate::base::{Code, Diagnostic};
use crate::frontend::context::Context;
use crate::frontend::regular::Dfa;
use crate::frontend::rules::analysis::operands;
use crate::frontend::syntax::tree::{SyntaxId, SyntaxKind};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeMap;

/// A sequence with fewer items than this is spliced into the one around it, which reads better in a
/// dump. Splicing copies the items, so without a bound a long sequence would take quadratic time.
const MAX_SPLICED_ITEMS: usize = 32;

/// The expression for the sequence `whole_text`, for which `analysis` has found `endings`.
pub(super) fn write<'a>(
    cx: &'a mut Context<'_>,
    analysis: EndingAnalysis<'a>,
    whole_text: &[SyntaxId],
    endings: &MatchEndings,
) -> Result<Expr, Diagnostic> {
    let mut writer = VariantWriter {
        cx,
        analysis,
        node_variants: FxHashMap::default(),
        terminal_variants: FxHashMap::default(),
        narrowed_counts: FxHashMap::default(),
        undefined: Vec::new(),
    };
    let start = writer.write_sequence(whole_text, RestrictionId::FREE, endings)?;
    while let Some(UndefinedVariant { rule, variant }) = writer.undefined.pop() {
        let body = writer.write_from_operands(&variant)?;
        writer.cx.grammar.define(rule, body);
    }
    writer.warn_of_always_empty_terminals();
    Ok(start)
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct NodeVariant {
    node: SyntaxId,
    /// The restriction that a match starts under.
    restriction: RestrictionId,
    /// The ways in which a match may end.
    endings: MatchEndings,
}

/// A terminal, narrowed to some of its texts.
#[derive(PartialEq, Eq, Hash)]
struct TerminalVariant {
    terminal: TerminalId,
    texts: Dfa,
}

/// A rule of the grammar form that has been declared for `variant`, and has no body yet.
struct UndefinedVariant {
    rule: RuleId,
    variant: NodeVariant,
}

/// For each way in which a prefix of a sequence can end, what matches the rest of the sequence. An
/// ending after which nothing matches is absent.
type SequenceTails = BTreeMap<MatchEnding, Expr>;

struct VariantWriter<'a, 'c> {
    cx: &'a mut Context<'c>,
    analysis: EndingAnalysis<'a>,
    node_variants: FxHashMap<NodeVariant, Expr>,
    terminal_variants: FxHashMap<TerminalVariant, Expr>,
    /// For each name, how many of its variants match less than it does as written.
    narrowed_counts: FxHashMap<String, usize>,
    undefined: Vec<UndefinedVariant>,
}

impl VariantWriter<'_, '_> {
    /// The matches of `node` under `restriction` that end in one of the `wanted` ways.
    fn write_node(
        &mut self,
        node: SyntaxId,
        restriction: RestrictionId,
        wanted: &MatchEndings,
    ) -> Result<Expr, Diagnostic> {
        let possible = self.analysis.endings(node, restriction)?;
        let endings = &possible & wanted;
        if endings.is_empty() {
            return Ok(Expr::NEVER);
        }
        if endings.len() == 1 && endings.contains(&MatchEnding::Empty) {
            return Ok(Expr::EMPTY);
        }
        let mut variant = NodeVariant { node, restriction, endings };
        let becomes_a_rule = self.analysis.is_summarised[node];
        if becomes_a_rule {
            variant.restriction = self.analysis.representative(node, restriction)?;
        }
        if let Some(&known) = self.node_variants.get(&variant) {
            return Ok(known);
        }
        self.check_size(self.node_variants.len(), node)?;
        let expr = if becomes_a_rule {
            self.declare_rule(&variant, &possible)
        } else {
            self.write_from_operands(&variant)?
        };
        self.node_variants.insert(variant, expr);
        Ok(expr)
    }

    /// Refers to a new rule for `variant`, whose node has the `possible` endings. Its body is
    /// written later, which is what lets rules recurse.
    fn declare_rule(&mut self, variant: &NodeVariant, possible: &MatchEndings) -> Expr {
        let tree = &self.analysis.rules.tree;
        let definition = tree.definition_of(variant.node);
        let is_whole_rule = variant.node == definition.body
            && variant.restriction == RestrictionId::FREE
            && variant.endings == *possible;
        let name = if is_whole_rule {
            definition.name.clone()
        } else {
            self.narrowed_name(&definition.name)
        };
        let rule = self.cx.grammar.declare(name, Some(tree.whole_span(definition)));
        self.undefined.push(UndefinedVariant { rule, variant: variant.clone() });
        self.cx.grammar.reference(rule)
    }

    fn narrowed_name(&mut self, name: &str) -> String {
        let count = self.narrowed_counts.entry(name.to_owned()).or_default();
        *count += 1;
        format!("{name}/{count}")
    }

    /// Fails, at `node`, if `size` is over the limit on states.
    fn check_size(&self, size: usize, node: SyntaxId) -> Result<(), Diagnostic> {
        let limit = self.cx.options.limits.states;
        if size > limit {
            let message = format!("keeping these terminals apart takes more than {limit} states");
            let help = "lower the count, or put a separator between terminals that run together";
            let span = self.analysis.rules.tree.nodes[node].span.clone();
            return Err(Diagnostic::new(Code::TooManyStates, message).at(span).with_help(help));
        }
        self.cx.interrupt.check()
    }

    fn write_from_operands(&mut self, variant: &NodeVariant) -> Result<Expr, Diagnostic> {
        let NodeVariant { node, restriction, ref endings } = *variant;
        if let Some(terminal) = self.analysis.terminals.of_node[node] {
            return self.write_terminal(terminal, restriction, endings);
        }
        let rules = self.analysis.rules;
        match &rules.tree.nodes[node].kind {
            SyntaxKind::Sequence(items) => self.write_sequence(items, restriction, endings),
            SyntaxKind::Repeat { item, bounds } => {
                self.write_repetition(*item, *bounds, restriction, endings)
            }
            // A choice, or the name of a rule, which is like a choice of one.
            _ => {
                let mut branches = Vec::new();
                for operand in operands(rules, node) {
                    branches.push(self.write_node(operand, restriction, endings)?);
                }
                Ok(self.cx.grammar.alt(branches))
            }
        }
    }

    fn write_terminal(
        &mut self,
        terminal: TerminalId,
        restriction: RestrictionId,
        endings: &MatchEndings,
    ) -> Result<Expr, Diagnostic> {
        let original = self.analysis.terminals.original(terminal);
        let pattern = match &self.analysis.terminals.all[original] {
            LarkTerminal::Opaque(expr) => return Ok(*expr),
            LarkTerminal::Pattern(pattern) => pattern,
            LarkTerminal::Alias(_) => unreachable!("no alias is an original"),
        };
        let allowance = self.cx.allowance();
        let matches = self.analysis.lexer.matches(terminal, restriction)?;
        let mut texts = Dfa::none();
        for part in endings.iter().filter_map(|ending| matches.get(&ending.left()?)) {
            texts = texts.or(part, allowance).map_err(|error| error.at(pattern.span.clone()))?;
        }
        let can_be_empty = endings.contains(&MatchEnding::Empty);
        let is_whole = texts == pattern.texts && can_be_empty == pattern.can_be_empty;
        if can_be_empty {
            texts = texts.or(&Dfa::words([""]), allowance)?;
        }
        let variant = TerminalVariant { terminal: original, texts };
        if let Some(&known) = self.terminal_variants.get(&variant) {
            return Ok(known);
        }
        let mut expr = match (pattern.max_tokens, pattern.as_written) {
            (Some(limit), _) => token_limit::write(self.cx, &variant.texts, limit)?,
            (None, Some(as_written)) if is_whole => as_written,
            _ => variant.texts.to_expr(&mut self.cx.grammar),
        };
        if let Some(name) = &pattern.name {
            let name = if is_whole { name.clone() } else { self.narrowed_name(name) };
            let rule = self.cx.grammar.declare(name, Some(pattern.span.clone()));
            self.cx.grammar.define(rule, expr);
            expr = self.cx.grammar.reference(rule);
        }
        self.terminal_variants.insert(variant, expr);
        Ok(expr)
    }

    fn write_sequence(
        &mut self,
        items: &[SyntaxId],
        restriction: RestrictionId,
        endings: &MatchEndings,
    ) -> Result<Expr, Diagnostic> {
        let prefix_endings = self.analysis.prefix_endings(items, restriction)?;
        let mut tails: SequenceTails = endings.iter().map(|&end| (end, Expr::EMPTY)).collect();
        for (&item, endings_before) in items.iter().zip(&prefix_endings).rev() {
            let mut tails_from_item = SequenceTails::new();
            for &before in endings_before {
                let tail = self.write_item_and_tail(item, before, restriction, &tails)?;
                if tail != Expr::NEVER {
                    tails_from_item.insert(before, tail);
                }
            }
            tails = tails_from_item;
        }
        Ok(tails.get(&MatchEnding::Empty).copied().unwrap_or(Expr::NEVER))
    }

    /// What matches `item` and then the rest of a sequence, where the sequence started under
    /// `first_restriction` and the items before this one ended as `before`.
    fn write_item_and_tail(
        &mut self,
        item: SyntaxId,
        before: MatchEnding,
        first_restriction: RestrictionId,
        tails: &SequenceTails,
    ) -> Result<Expr, Diagnostic> {
        let restriction = before.restriction_after(first_restriction);
        let mut endings_by_tail = BTreeMap::<Expr, MatchEndings>::new();
        for ending in self.analysis.endings(item, restriction)? {
            if let Some(&tail) = tails.get(&before.followed_by(ending)) {
                endings_by_tail.entry(tail).or_default().insert(ending);
            }
        }
        let mut branches = Vec::new();
        for (tail, endings) in endings_by_tail {
            let head = self.write_node(item, restriction, &endings)?;
            branches.push(self.concatenate(head, tail));
        }
        Ok(self.cx.grammar.alt(branches))
    }

    fn concatenate(&mut self, head: Expr, tail: Expr) -> Expr {
        let mut items = Vec::new();
        for expr in [head, tail] {
            match self.cx.grammar.node(expr) {
                ExprKind::Seq(inner) if inner.len() < MAX_SPLICED_ITEMS => items.extend(inner),
                _ => items.push(expr),
            }
        }
        self.cx.grammar.seq(items)
    }

    /// A terminal that always runs on into what must follow it is no error if it can be empty. But
    /// then it always is empty, which is unlikely to be what was meant.
    fn warn_of_always_empty_terminals(&mut self) {
        let written: FxHashSet<_> =
            self.terminal_variants.keys().map(|variant| variant.terminal).collect();
        for (id, terminal) in self.analysis.terminals.all.enumerate() {
            if let LarkTerminal::Pattern(pattern) = terminal
                && pattern.can_be_empty
                && !pattern.texts.is_empty()
                && !written.contains(&id)
            {
                self.cx.warnings.push(always_empty(pattern));
            }
        }
    }
}

fn always_empty(terminal: &PatternTerminal) -> Diagnostic {
    let message = "this terminal can only be empty: it runs on into what must follow it";
    Diagnostic::new(Code::BlankPattern, message).at(terminal.span.clone()).with_help(RUNS_ON_HELP)
}
