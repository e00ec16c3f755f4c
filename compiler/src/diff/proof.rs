//! Decides, where it can, whether every text of one grammar is a text of the other.
//!
//! Without recursion both are finite automata, and their difference is the exact answer. With it,
//! the rules of the two sides are paired and each pair is read as one letter. If the start of one
//! side is within the other's as a language of letters, and so is the body of every paired rule
//! that it leads to, then by induction on derivations so are its texts. Any pairing makes that
//! sound; pairing by name makes it likely to succeed.

use super::flatten::Flattener;
use super::search::EXAMPLES;
use crate::grammar::{Expr, Grammar, Node, RuleId};
use crate::regular::{Budget, Dfa};
use crate::{Interrupt, Limits};
use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;
use rustc_hash::{FxHashMap, FxHashSet};

/// What is known of the texts that only one side allows.
pub(super) enum Finding {
    /// There are none.
    Included,
    /// These are some.
    Only(Vec<String>),
    /// If there are any, they are among these.
    Among(Vec<String>),
    Open,
}

pub(super) struct Prover<'a> {
    sides: [&'a Grammar; 2],
    budget: Budget<'a>,
}

impl<'a> Prover<'a> {
    pub fn new(sides: [&'a Grammar; 2], limits: &Limits, interrupt: &'a Interrupt) -> Self {
        /// A whole grammar is allowed the states of this many patterns.
        const PATTERNS: usize = 4;
        let limits = Limits {
            pattern_states: limits.pattern_states.saturating_mul(PATTERNS),
            ..limits.clone()
        };
        Self { sides, budget: Budget::new(&limits, interrupt) }
    }

    /// The finding for each side.
    pub fn findings(&self) -> [Finding; 2] {
        /// Up to this many texts are simply tried on the other side.
        const FEW: usize = 10_000;
        let (by_name, recursive) = self.pairings();
        // This is quick where little was edited, since it skips the rules that are written alike.
        let included = [0, 1].map(|side| self.is_within(side, &by_name).unwrap_or(false));
        if included == [true; 2] {
            return [Finding::Included, Finding::Included];
        }
        let automata = [0, 1].map(|side| self.automaton(side));
        [0, 1].map(|side| {
            if included[side] {
                return Finding::Included;
            }
            let exact = automata[side].as_ref().zip(automata[1 - side].as_ref());
            match exact.and_then(|(own, other)| own.minus(other, self.budget).ok()) {
                Some(only) if only.is_empty() => Finding::Included,
                Some(only) => Finding::Only(self.shortest(only)),
                None if self.is_within(side, &recursive) == Some(true) => Finding::Included,
                None => automata[side]
                    .as_ref()
                    .and_then(|own| own.list(FEW))
                    .map_or(Finding::Open, Finding::Among),
            }
        })
    }

    /// The language of a side, if it has no recursion and fits the budget.
    fn automaton(&self, side: usize) -> Option<Dfa> {
        let mut flat = Flattener::new(self.sides, &[], self.budget);
        let start = flat.copy(side, self.sides[side].start).filter(|_| flat.exact[side])?;
        Dfa::from_expr(&flat.out, start, self.budget).ok()
    }

    fn shortest(&self, mut language: Dfa) -> Vec<String> {
        let mut texts = Vec::new();
        while let Some(text) = language.shortest().filter(|_| texts.len() < EXAMPLES) {
            language = language.minus(&Dfa::words([&*text]), self.budget).unwrap_or(Dfa::none());
            texts.push(text);
        }
        texts
    }

    /// `Some(true)` if `pairs` prove that the other side allows every text of `side`.
    fn is_within(&self, side: usize, pairs: &[[RuleId; 2]]) -> Option<bool> {
        let mut flat = Flattener::new(self.sides, pairs, self.budget);
        let mut goal = Some(self.sides.map(|grammar| grammar.start));
        let mut next = 0;
        while let Some(exprs) = goal {
            let (own, other) =
                (flat.copy(side, exprs[side])?, flat.copy(1 - side, exprs[1 - side])?);
            let dfa = |expr| Dfa::from_expr(&flat.out, expr, self.budget).ok();
            if own != other && !dfa(own)?.minus(&dfa(other)?, self.budget).ok()?.is_empty() {
                return Some(false);
            }
            let bodies = |&pair: &usize| [0, 1].map(|at| self.sides[at].rule(pairs[pair][at]).body);
            goal = flat.named[side].get(next).map(bodies);
            next += 1;
        }
        Some(true)
    }

    /// All the rules that share a name; and the recursive ones, by name or else in order of use.
    fn pairings(&self) -> (Vec<[RuleId; 2]>, Vec<[RuleId; 2]>) {
        let by_name = |old: &[RuleId], new: &[RuleId]| -> Vec<_> {
            let name = |side: usize, rule| self.sides[side].rule(rule).name.as_str();
            let mut names: FxHashMap<_, _> =
                new.iter().map(|&rule| (name(1, rule), rule)).collect();
            old.iter()
                .rev()
                .filter_map(|&rule| Some([rule, names.remove(name(0, rule))?]))
                .collect()
        };
        let [old, new] =
            self.sides.map(|grammar| grammar.rules().map(|rule| rule.0).collect::<Vec<_>>());
        let all = by_name(&old, &new);
        let [old, new] = self.sides.map(recursive_rules);
        let mut recursive = by_name(&old, &new);
        let [old, new] = [(0, old), (1, new)].map(|(side, rules)| {
            let taken: FxHashSet<_> = recursive.iter().map(|pair| pair[side]).collect();
            rules.into_iter().filter(move |rule| !taken.contains(rule))
        });
        recursive.extend(old.zip(new).map(<[RuleId; 2]>::from));
        (all, recursive)
    }
}

/// The rules that lead back to themselves, in the order that a walk from the start meets them.
fn recursive_rules(grammar: &Grammar) -> Vec<RuleId> {
    let (mut order, mut seen, mut pending) =
        (Vec::<Expr>::new(), FxHashSet::default(), vec![grammar.start]);
    let mut edges = Vec::new();
    while let Some(expr) = pending.pop() {
        if seen.insert(expr) {
            order.push(expr);
            grammar.for_each_operand(expr, |operand| {
                edges.push((expr.index(), operand.index()));
                pending.push(operand);
            });
        }
    }
    let cycles = kosaraju_scc(&DiGraph::<(), (), usize>::from_edges(edges));
    let cycles = cycles.into_iter().filter(|component| component.len() > 1).flatten();
    let on_a_cycle: FxHashSet<_> = cycles.map(|node| node.index()).collect();
    let rule = |expr: Expr| match grammar.node(expr) {
        Node::Rule(rule) if on_a_cycle.contains(&expr.index()) => Some(*rule),
        _ => None,
    };
    order.into_iter().filter_map(rule).collect()
}
