//! Writes Lark's rules in the grammar form, with their guards compiled away.
//!
//! A term is written for the guard that it starts under and the exits that it may take. Within a
//! sequence, the exits of an item are split only where what follows them comes out differently,
//! and interning shows where that is. So a grammar whose neighbouring terminals cannot run into
//! each other is written just as it stands, and any other gains variants only around the clash.

use super::RUNS_ON_HELP;
use super::flow::{Exit, Exits, Flow};
use super::guards::Guard;
use super::terminals::Terminal;
use crate::Diagnostic;
use crate::frontend::Context;
use crate::frontend::rules::syntax::{Kind, TermId};
use crate::grammar::{Expr, Graph, Node, RuleId};
use crate::regular::Dfa;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeMap;

/// A term, the guard that it starts under, and the exits that it may take.
type Variant = (TermId, Guard, Exits);

struct Emitter<'a, 'c> {
    cx: &'a mut Context<'c>,
    flow: Flow<'a>,
    variants: FxHashMap<Variant, Expr>,
    lexemes: FxHashMap<(usize, Dfa), Expr>,
    /// How many variants of each name are narrower than the rule as written.
    narrowed: FxHashMap<String, usize>,
    pending: Vec<(RuleId, Variant)>,
}

/// The expression for the sequence `top`, which `flow` has settled.
pub(super) fn emit<'a>(
    cx: &'a mut Context<'_>,
    mut flow: Flow<'a>,
    top: &[TermId],
) -> Result<Expr, Diagnostic> {
    let exits = flow.along(top, Guard::FREE)?.pop().unwrap_or_default();
    let (variants, lexemes, narrowed) = Default::default();
    let mut emitter = Emitter { cx, flow, variants, lexemes, narrowed, pending: Vec::new() };
    let start = emitter.sequence(top, Guard::FREE, &exits)?;
    while let Some((rule, (term, guard, exits))) = emitter.pending.pop() {
        let body = emitter.inside(term, guard, &exits)?;
        emitter.cx.grammar.define(rule, body);
    }
    emitter.warn_of_blanks();
    Ok(start)
}

impl Emitter<'_, '_> {
    /// A terminal that always runs on is no error if it may be empty, but then it always is.
    fn warn_of_blanks(&mut self) {
        let emitted: FxHashSet<_> = self.lexemes.keys().map(|key| key.0).collect();
        for (index, terminal) in self.flow.terminals.all.iter().enumerate() {
            if let Terminal::Lexeme(lexeme) = terminal
                && lexeme.optional
                && !lexeme.texts.is_empty()
                && !emitted.contains(&index)
            {
                let message =
                    "this terminal can only be empty: it runs on into what must follow it";
                let warning = Diagnostic::new("blank-pattern", message).at(lexeme.span.clone());
                self.cx.warnings.push(warning.with_help(RUNS_ON_HELP));
            }
        }
    }

    /// The matches of `term` under `guard` that end in one of the `wanted` ways.
    fn term(&mut self, term: TermId, guard: Guard, wanted: &Exits) -> Result<Expr, Diagnostic> {
        let possible = self.flow.exits(term, guard)?;
        let exits = &possible & wanted;
        match (exits.len(), exits.first()) {
            (0, _) => return Ok(Expr::NEVER),
            (1, Some(None)) => return Ok(Expr::EMPTY),
            _ => {}
        }
        let is_unit = self.flow.is_unit[term];
        let guard = if is_unit { self.flow.stand_in(term, guard)? } else { guard };
        let variant = (term, guard, exits);
        if let Some(&known) = self.variants.get(&variant) {
            return Ok(known);
        }
        self.check(self.variants.len(), term)?;
        let expr = if is_unit {
            let syntax = &self.flow.rules.syntax;
            let index = syntax.definitions.partition_point(|rule| rule.terms.end <= term);
            let rule = &syntax.definitions[index];
            let is_whole = term == rule.body() && guard == Guard::FREE && variant.2 == possible;
            let name = self.name(&rule.name, is_whole);
            let rule = self.cx.grammar.declare(name, Some(syntax.extent(index)));
            self.pending.push((rule, variant.clone()));
            self.cx.grammar.reference(rule)
        } else {
            self.inside(term, guard, &variant.2)?
        };
        self.variants.insert(variant, expr);
        Ok(expr)
    }

    fn check(&self, size: usize, term: TermId) -> Result<(), Diagnostic> {
        let limit = self.cx.options.limits.states;
        if size <= limit {
            return self.cx.interrupt.check();
        }
        let message = format!("keeping these terminals apart takes more than {limit} states");
        let error = Diagnostic::new("too-many-states", message);
        let help = "lower the count, or put a separator between terminals that run together";
        Err(error.at(self.flow.rules.syntax.terms[term].span.clone()).with_help(help))
    }

    fn name(&mut self, name: &str, is_whole: bool) -> String {
        if is_whole {
            return name.to_owned();
        }
        let count = self.narrowed.entry(name.to_owned()).or_default();
        *count += 1;
        format!("{name}/{count}")
    }

    fn inside(&mut self, term: TermId, guard: Guard, exits: &Exits) -> Result<Expr, Diagnostic> {
        let rules = self.flow.rules;
        match (self.flow.terminals.of_term[term], &rules.syntax.terms[term].kind) {
            (Some(terminal), _) => self.terminal(terminal, guard, exits),
            (_, Kind::Seq(items)) => self.sequence(items, guard, exits),
            (_, &Kind::Repeat(item, min, max)) => {
                // Only non-empty matches are counted: empty ones make up any minimum.
                let min = if self.flow.nullable[item] { 0 } else { min };
                self.repeat(item, (min, max), guard, exits)
            }
            _ => {
                let branches = rules.operands(term).map(|operand| self.term(operand, guard, exits));
                let branches: Vec<_> = branches.collect::<Result<_, _>>()?;
                Ok(self.cx.grammar.alt(branches))
            }
        }
    }

    fn terminal(&mut self, index: usize, guard: Guard, exits: &Exits) -> Result<Expr, Diagnostic> {
        let lexeme = match &self.flow.terminals.all[index] {
            Terminal::Opaque(expr) => return Ok(*expr),
            Terminal::Lexeme(lexeme) => lexeme,
        };
        let (effect, mut texts) = (self.flow.guards.effect(guard, index)?, Dfa::none());
        for part in exits.iter().flatten().filter_map(|exit| effect.get(exit)) {
            texts = texts.or(part, self.cx.budget()).map_err(|e| e.at(lexeme.span.clone()))?;
        }
        let is_whole = texts == lexeme.texts && lexeme.optional == exits.contains(&None);
        if exits.contains(&None) {
            texts = texts.or(&Dfa::words([""]), self.cx.budget())?;
        }
        let key = (index, texts);
        if let Some(&known) = self.lexemes.get(&key) {
            return Ok(known);
        }
        let written = lexeme.written.filter(|_| is_whole);
        let mut expr = written.unwrap_or_else(|| key.1.to_expr(&mut self.cx.grammar));
        if let Some(name) = &lexeme.name {
            let name = self.name(name, is_whole);
            expr = self.cx.grammar.named(name, expr);
        }
        self.lexemes.insert(key, expr);
        Ok(expr)
    }

    fn sequence(
        &mut self,
        items: &[TermId],
        guard: Guard,
        exits: &Exits,
    ) -> Result<Expr, Diagnostic> {
        let prefixes = self.flow.along(items, guard)?;
        // What is left of the sequence after each exit of a prefix, from the whole back to none.
        let mut tails: BTreeMap<Exit, Expr> =
            exits.iter().map(|&exit| (exit, Expr::EMPTY)).collect();
        for (&item, before) in items.iter().zip(&prefixes).rev() {
            let mut longer = BTreeMap::new();
            for &before in before {
                let guard = before.unwrap_or(guard);
                let mut by_tail: BTreeMap<Expr, Exits> = BTreeMap::new();
                for exit in self.flow.exits(item, guard)? {
                    if let Some(&tail) = tails.get(&exit.or(before)) {
                        by_tail.entry(tail).or_default().insert(exit);
                    }
                }
                let mut branches = Vec::new();
                for (tail, exits) in by_tail {
                    let head = self.term(item, guard, &exits)?;
                    branches.push(self.concatenate(head, tail));
                }
                let tail = self.cx.grammar.alt(branches);
                longer.extend((tail != Expr::NEVER).then_some((before, tail)));
            }
            tails = longer;
        }
        Ok(tails.get(&None).copied().unwrap_or(Expr::NEVER))
    }

    /// One flat sequence if it is short, which reads better in a dump.
    fn concatenate(&mut self, head: Expr, tail: Expr) -> Expr {
        const SHORT: usize = 32;
        let items = |expr| match self.cx.grammar.node(expr) {
            Node::Seq(items) if items.len() < SHORT => items.to_vec(),
            _ => vec![expr],
        };
        let items = [items(head), items(tail)].concat();
        self.cx.grammar.seq(items)
    }

    fn repeat(
        &mut self,
        item: TermId,
        (min, max): (u64, Option<u64>),
        guard: Guard,
        exits: &Exits,
    ) -> Result<Expr, Diagnostic> {
        let may_be_empty = exits.contains(&None);
        if max == Some(1) {
            let once =
                self.term(item, guard, &exits.iter().copied().filter(Exit::is_some).collect())?;
            return Ok(if may_be_empty { self.cx.grammar.optional(once) } else { once });
        }
        // Between two matches, all that matters of a guard is what it does to the next match, and
        // whether the repetition may end on it.
        let mut classes = BTreeMap::new();
        for left in self.flow.repeated(item, guard)? {
            classes.insert(left, (self.flow.stand_in(item, left)?, exits.contains(&Some(left))));
        }
        let first = self.flow.stand_in(item, guard)?;
        if classes.values().all(|&class| class == (first, true)) {
            let once = self.term(item, guard, &classes.keys().copied().map(Some).collect())?;
            return Ok(self.cx.grammar.repeat(once, min.max(u64::from(!may_be_empty)), max));
        }

        let start = (0, (first, may_be_empty));
        let (mut graph, mut pending) = (Graph::default(), vec![(start, guard)]);
        let mut states: FxHashMap<_, u32> = [(start, 0)].into_iter().collect();
        while let Some((state @ (count, (_, may_end)), guard)) = pending.pop() {
            self.check(states.len() + graph.edges.len(), item)?;
            let from = states[&state];
            graph.accepting.extend((may_end && count >= min).then_some(from));
            if max == Some(count) {
                continue;
            }
            let mut by_class: BTreeMap<_, Exits> = BTreeMap::new();
            for left in self.flow.exits(item, guard)?.into_iter().flatten() {
                by_class.entry(classes[&left]).or_default().insert(Some(left));
            }
            for (class, exits) in by_class {
                let (next, fresh) =
                    (((count + 1).min(max.unwrap_or(min)), class), states.len() as u32);
                let to = *states.entry(next).or_insert_with(|| {
                    pending.extend(exits.first().copied().flatten().map(|left| (next, left)));
                    fresh
                });
                graph.edges.push((from, self.term(item, guard, &exits)?, to));
            }
        }
        Ok(self.cx.grammar.graph(graph))
    }
}
