//! Longest match, as a condition on the text that follows a terminal.
//!
//! A terminal ends only where it could not have gone on. So it leaves a *guard*: the texts that the
//! rest must not begin with. After `12`, a `NUMBER` leaves "no digit, no point, no `e5`". A guard
//! can outlive a short terminal (`e` leaves "no digit, no `-5`"), so the next terminal is read with
//! the guard running beside it, and leaves what remains of that guard together with its own.

use super::terminals::{Lexeme, Terminal, Terminals};
use crate::Diagnostic;
use crate::grammar::{Grammar, Graph, RangeSet};
use crate::regular::{Budget, Dfa};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use std::hash::Hash;
use std::rc::Rc;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct Guard(usize);

impl Guard {
    /// Forbids nothing.
    pub const FREE: Self = Self(0);
}

/// The texts that a terminal can match under some guard, by the guard that each leaves.
pub(super) type Effect = Rc<BTreeMap<Guard, Dfa>>;

pub(super) struct Guards<'a> {
    terminals: &'a Terminals,
    budget: Budget<'a>,
    /// The beginnings that each guard forbids. None is empty or a prefix of another.
    forbidden: Vec<Dfa>,
    guards: FxHashMap<Dfa, Guard>,
    effects: FxHashMap<(Guard, usize), Effect>,
}

impl<'a> Guards<'a> {
    pub fn new(terminals: &'a Terminals, budget: Budget<'a>) -> Self {
        let guards = [(Dfa::none(), Guard::FREE)].into_iter().collect();
        Self {
            terminals,
            budget,
            forbidden: vec![Dfa::none()],
            guards,
            effects: FxHashMap::default(),
        }
    }

    /// What the terminal with this index can match under `guard`. An opaque one heeds no guard.
    pub fn effect(&mut self, guard: Guard, terminal: usize) -> Result<Effect, Diagnostic> {
        if let Some(known) = self.effects.get(&(guard, terminal)) {
            return Ok(Rc::clone(known));
        }
        let effect = match &self.terminals.all[terminal] {
            Terminal::Opaque(_) => Rc::new([(Guard::FREE, Dfa::any())].into()),
            Terminal::Lexeme(lexeme) if guard == Guard::FREE || self.touches(guard, lexeme) => {
                Rc::new(self.run(guard, lexeme).map_err(|error| error.at(lexeme.span.clone()))?)
            }
            Terminal::Lexeme(_) => self.effect(Guard::FREE, terminal)?,
        };
        self.effects.insert((guard, terminal), Rc::clone(&effect));
        Ok(effect)
    }

    /// Whether the terminal can begin as something forbidden does.
    fn touches(&self, guard: Guard, lexeme: &Lexeme) -> bool {
        let mut firsts = self.forbidden[guard.0].edges(0).iter();
        firsts.any(|a| lexeme.texts.edges(0).iter().any(|b| !a.0.intersect(&b.0).is_empty()))
    }

    fn run(&mut self, guard: Guard, lexeme: &Lexeme) -> Result<BTreeMap<Guard, Dfa>, Diagnostic> {
        let (texts, forbidden) = (&lexeme.texts, self.forbidden[guard.0].clone());
        // The guard's state is `None` once the text has left everything forbidden behind.
        let product = Walk::new((0, Some(0)), |&(state, watch): &(u32, Option<u32>)| {
            let mut edges = Vec::new();
            for (set, next) in texts.edges(state) {
                let mut rest = set.clone();
                for (watched, to) in watch.iter().flat_map(|&watch| forbidden.edges(watch)) {
                    rest = rest.minus(watched);
                    if !forbidden.is_accepting(*to) {
                        edges.push((set.intersect(watched), (*next, Some(*to))));
                    }
                }
                edges.push((rest, (*next, None)));
            }
            edges
        });
        let mut ends: BTreeMap<Guard, Vec<u32>> = BTreeMap::new();
        for (index, &(state, watch)) in (0..).zip(&product.states) {
            if texts.is_accepting(state) {
                let mut left = self.extensions(texts, state)?;
                if let Some(watch) = watch {
                    let both = left.or(&self.extensions(&forbidden, watch)?, self.budget)?;
                    left = self.extensions(&both, 0)?;
                }
                ends.entry(self.intern(left)).or_default().push(index);
            }
        }
        if let (Guard::FREE, 1, Some(&left)) = (guard, ends.len(), ends.keys().next()) {
            return Ok([(left, texts.clone())].into());
        }
        // Each guard left costs a pass over the product.
        self.budget.check(self.forbidden.len(), ends.len() * product.states.len() * 50)?;
        ends.into_iter()
            .map(|(left, ends)| Ok((left, product.language(ends, self.budget)?)))
            .collect()
    }

    /// The non-empty texts that lead from `state` to an accepting state for the first time.
    fn extensions(&self, dfa: &Dfa, state: u32) -> Result<Dfa, Diagnostic> {
        let walk = Walk::new(Some(state), |state| {
            let edges = state.iter().flat_map(|&state| dfa.edges(state));
            edges
                .map(|(set, to)| (set.clone(), Some(*to).filter(|&to| !dfa.is_accepting(to))))
                .collect()
        });
        match walk.states.iter().position(Option::is_none) {
            Some(end) => walk.language(vec![end as u32], self.budget),
            None => Ok(Dfa::none()),
        }
    }

    fn intern(&mut self, forbidden: Dfa) -> Guard {
        *self.guards.entry(forbidden).or_insert_with_key(|forbidden| {
            self.forbidden.push(forbidden.clone());
            Guard(self.forbidden.len() - 1)
        })
    }
}

/// The reachable states of a step function, and the edges between them.
struct Walk<S> {
    states: Vec<S>,
    edges: Vec<(u32, RangeSet, u32)>,
}

impl<S: Copy + Eq + Hash> Walk<S> {
    fn new(start: S, step: impl Fn(&S) -> Vec<(RangeSet, S)>) -> Self {
        let mut walk = Self { states: vec![start], edges: Vec::new() };
        let mut indices: FxHashMap<_, _> = [(start, 0)].into_iter().collect();
        let mut from = 0;
        while let Some(state) = walk.states.get(from as usize) {
            for (set, next) in step(state).into_iter().filter(|edge| !edge.0.is_empty()) {
                let to = *indices.entry(next).or_insert_with(|| {
                    walk.states.push(next);
                    walk.states.len() as u32 - 1
                });
                walk.edges.push((from, set, to));
            }
            from += 1;
        }
        walk
    }

    fn language(&self, accepting: Vec<u32>, budget: Budget<'_>) -> Result<Dfa, Diagnostic> {
        let mut grammar = Grammar::default();
        let edges =
            self.edges.iter().map(|(from, set, to)| (*from, grammar.chars(set), *to)).collect();
        let graph = grammar.graph(Graph { edges, accepting });
        Dfa::from_expr(&grammar, graph, budget)
    }
}
