//! Lays each unit out as a nondeterministic automaton over symbols and calls.
//!
//! An expression is laid between two given states, adding only edges out of the first and into the
//! second. A work list stands in for recursion, so depth costs no stack.

use super::Meter;
use super::network::{Callee, Label};
use super::plan::Plan;
use super::symbols::TokenClasses;
use crate::Diagnostic;
use crate::grammar::{Bounds, Expr, Grammar, Node, RangeSet};
use crate::lexicon::Lexicon;
use regex_syntax::utf8::Utf8Sequences;
use rustc_hash::FxHashMap;
use sgc_runtime::internal::automaton::{MAX_BOUND, UNBOUNDED};

const END_OF_LIST: u32 = u32::MAX;

#[derive(Clone, Copy)]
pub(super) enum Step {
    Empty,
    /// Empty, but the next edge taken is a tick.
    Tick,
    Match(Label),
}

pub(super) struct Unit {
    pub start: u32,
    pub accept: u32,
    pub counted: bool,
    /// How many states it can pass through.
    pub size: usize,
}

/// All units' states. Unit 0 is the whole grammar, and is never called.
#[derive(Default)]
pub(super) struct Nfa {
    pub units: Vec<Unit>,
    /// The head of each state's list of edges.
    lists: Vec<u32>,
    /// `(step, target, next in the list)`
    edges: Vec<(Step, u32, u32)>,
}

impl Nfa {
    pub fn state_count(&self) -> usize {
        self.lists.len()
    }

    pub fn edges(&self, state: u32) -> impl Iterator<Item = (Step, u32)> {
        let first = self.edges.get(self.lists[state as usize] as usize);
        std::iter::successors(first, |edge| self.edges.get(edge.2 as usize)).map(|e| (e.0, e.1))
    }

    pub fn add(&mut self, from: u32, step: Step, to: u32) {
        let next = std::mem::replace(&mut self.lists[from as usize], self.edges.len() as u32);
        self.edges.push((step, to, next));
    }

    /// Takes away the edges of `state`.
    pub fn clear(&mut self, state: u32) {
        self.lists[state as usize] = END_OF_LIST;
    }

    pub fn state(&mut self) -> u32 {
        self.lists.push(END_OF_LIST);
        self.lists.len() as u32 - 1
    }
}

/// What a unit matches.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Body {
    Plain(Expr),
    /// The body of a [`Node::Counted`].
    Counted(Expr),
    /// Any number of these, one tick each.
    Repeated(Expr),
}

struct Builder<'a> {
    grammar: &'a Grammar,
    plan: &'a Plan,
    lexicon: &'a Lexicon,
    classes: &'a TokenClasses,
    nfa: Nfa,
    units: FxHashMap<Body, u32>,
    unbuilt: Vec<(Body, u32)>,
    pending: Vec<(Expr, u32, u32)>,
    /// The start of the one copy of a large expression that leads to a given state.
    copies: FxHashMap<(Expr, u32), u32>,
    /// The state from which a range of bytes leads to a given state.
    suffixes: FxHashMap<(u8, u8, u32), u32>,
}

pub(super) fn build(
    grammar: &Grammar,
    plan: &Plan,
    lexicon: &Lexicon,
    classes: &TokenClasses,
    meter: &mut Meter<'_>,
) -> Result<Nfa, Diagnostic> {
    let (nfa, units, unbuilt, pending, copies, suffixes) = Default::default();
    let mut builder =
        Builder { grammar, plan, lexicon, classes, nfa, units, unbuilt, pending, copies, suffixes };
    let (start, accept) = (builder.nfa.state(), builder.nfa.state());
    builder.nfa.units.push(Unit { start, accept, counted: false, size: 0 });
    builder.link(grammar.start, start, accept);
    let mut unit = 0;
    loop {
        let before = builder.nfa.state_count();
        while let Some((expr, from, to)) = builder.pending.pop() {
            builder.expand(expr, from, to, meter)?;
            meter.spend(1)?;
            meter.hold(builder.nfa.state_count() / 2)?;
        }
        builder.nfa.units[unit as usize].size = builder.nfa.state_count() - before;
        let Some((body, next)) = builder.unbuilt.pop() else { return Ok(builder.nfa) };
        unit = next;
        builder.open(body, unit);
    }
}

impl Builder<'_> {
    fn open(&mut self, body: Body, unit: u32) {
        let Unit { start, accept, .. } = self.nfa.units[unit as usize];
        match body {
            Body::Plain(expr) => self.pending.push((expr, start, accept)),
            Body::Counted(expr) => self.link(expr, start, accept),
            Body::Repeated(item) => {
                self.tick(item, start, start);
                self.nfa.add(start, Step::Empty, accept);
            }
        }
    }

    /// Makes `expr` lead from one state to another, by a call or in place.
    fn link(&mut self, expr: Expr, from: u32, to: u32) {
        if self.plan.is_outlined(expr) {
            self.call(Body::Plain(expr), (0, UNBOUNDED), from, to);
            self.skip_if(self.plan.is_nullable(expr), from, to);
        } else if self.plan.is_small(expr) {
            self.pending.push((expr, from, to));
        } else {
            let start = *self.copies.entry((expr, to)).or_insert_with(|| {
                let start = self.nfa.state();
                self.pending.push((expr, start, to));
                start
            });
            self.nfa.add(from, Step::Empty, start);
        }
    }

    fn skip_if(&mut self, skip: bool, from: u32, to: u32) {
        if skip {
            self.nfa.add(from, Step::Empty, to);
        }
    }

    fn call(&mut self, body: Body, (min, max): (u32, u32), from: u32, to: u32) {
        let unit = *self.units.entry(body).or_insert_with(|| {
            let (start, accept, unit) =
                (self.nfa.state(), self.nfa.state(), self.nfa.units.len() as u32);
            self.nfa.units.push(Unit {
                start,
                accept,
                counted: !matches!(body, Body::Plain(_)),
                size: 0,
            });
            self.unbuilt.push((body, unit));
            unit
        });
        self.nfa.add(from, Step::Match(Label::Call(Callee { unit, min, max })), to);
    }

    fn tick(&mut self, item: Expr, from: u32, to: u32) {
        let ticked = self.nfa.state();
        self.nfa.add(from, Step::Tick, ticked);
        if self.plan.ticks_by_call(item) {
            self.call(Body::Plain(item), (0, UNBOUNDED), ticked, to);
        } else {
            self.pending.push((item, ticked, to));
        }
    }

    fn expand(
        &mut self,
        expr: Expr,
        from: u32,
        to: u32,
        meter: &Meter<'_>,
    ) -> Result<(), Diagnostic> {
        match self.grammar.node(expr) {
            Node::Text(text) if text.is_empty() => self.nfa.add(from, Step::Empty, to),
            Node::Text(text) => {
                if text.chars().all(|char| self.lexicon.spellable.contains(char.into())) {
                    self.chain(text.bytes(), from, to, |this, byte, from, to| {
                        this.symbols(from, byte.into(), byte.into(), to);
                    });
                }
            }
            Node::Chars(set) => self.chars(set, from, to),
            Node::Tokens(ids) => {
                self.classes.symbols(ids).for_each(|(lo, hi)| self.symbols(from, lo, hi, to));
            }
            Node::Seq(items) => self.chain(items.iter().copied(), from, to, Self::link),
            Node::Alt(items) => items.iter().for_each(|&item| self.link(item, from, to)),
            Node::Rule(rule) => self.link(self.grammar.rule(*rule).body, from, to),
            Node::Shared(inner) | Node::Described(inner, _) => self.link(*inner, from, to),
            Node::Tick(item) => self.tick(*item, from, to),
            Node::Repeat(item, bounds) => self.repeat(*item, *bounds, from, to, meter)?,
            Node::Counted(body, bounds) => {
                self.call(Body::Counted(*body), narrow(*bounds)?, from, to);
                self.skip_if(self.plan.is_nullable(expr), from, to);
            }
            Node::Graph(graph) => {
                let ends = graph.edges.iter().flat_map(|edge| [edge.0, edge.2]);
                let highest = ends.chain(graph.accepting.iter().copied()).max().unwrap_or(0);
                let states: Vec<_> = (0..=highest).map(|_| self.nfa.state()).collect();
                let state = |index: u32| states[index as usize];
                self.nfa.add(from, Step::Empty, state(0));
                graph.edges.iter().for_each(|edge| self.link(edge.1, state(edge.0), state(edge.2)));
                graph.accepting.iter().for_each(|&end| self.nfa.add(state(end), Step::Empty, to));
            }
        }
        Ok(())
    }

    /// Lays `items`, of which there is at least one, end to end.
    fn chain<T>(
        &mut self,
        items: impl Iterator<Item = T>,
        mut from: u32,
        to: u32,
        mut lay: impl FnMut(&mut Self, T, u32, u32),
    ) {
        let mut items = items.peekable();
        while let Some(item) = items.next() {
            let next = if items.peek().is_some() { self.nfa.state() } else { to };
            lay(self, item, from, next);
            from = next;
        }
    }

    fn symbols(&mut self, from: u32, lo: u16, hi: u16, to: u32) {
        self.nfa.add(from, Step::Match(Label::Symbols(lo, hi)), to);
    }

    fn chars(&mut self, set: &RangeSet, from: u32, to: u32) {
        let set = set.intersect(&self.lexicon.spellable);
        let ranges =
            set.ranges().iter().filter_map(|&(lo, hi)| char::from_u32(lo).zip(char::from_u32(hi)));
        for sequence in ranges.flat_map(|(lo, hi)| Utf8Sequences::new(lo, hi)) {
            let [first, rest @ ..] = sequence.as_slice() else { continue };
            let to = rest.iter().rfold(to, |to, bytes| {
                *self.suffixes.entry((bytes.start, bytes.end, to)).or_insert_with(|| {
                    let (state, label) =
                        (self.nfa.state(), Label::Symbols(bytes.start.into(), bytes.end.into()));
                    self.nfa.add(state, Step::Match(label), to);
                    state
                })
            });
            self.symbols(from, first.start.into(), first.end.into(), to);
        }
    }

    fn repeat(
        &mut self,
        item: Expr,
        bounds: Bounds,
        mut from: u32,
        to: u32,
        meter: &Meter<'_>,
    ) -> Result<(), Diagnostic> {
        let min = if self.plan.is_nullable(item) { 0 } else { bounds.min };
        self.skip_if(min == 0, from, to);
        let Some(copies) = self.plan.copies(item, bounds) else {
            let (mut min, mut max) = narrow(Bounds { min, ..bounds })?;
            if self.plan.is_recursive(item) {
                // A count cannot take part in a left recursion, so the first item stays outside it.
                let second = self.nfa.state();
                self.call(Body::Plain(item), (0, UNBOUNDED), from, second);
                self.skip_if(min <= 1, second, to);
                (from, min, max) =
                    (second, min.saturating_sub(1), max - u32::from(max != UNBOUNDED));
            }
            self.call(Body::Repeated(item), (min, max), from, to);
            return Ok(());
        };
        meter.hold(copies.try_into().unwrap_or(usize::MAX))?;
        for done in 1..copies {
            let next = self.nfa.state();
            self.link(item, from, next);
            self.skip_if(done >= min, next, to);
            from = next;
        }
        if bounds.max.is_some() {
            self.link(item, from, to);
        } else {
            let (before, after) = (self.nfa.state(), self.nfa.state());
            match self.plan.fits_loop(item) {
                true => self.pending.push((item, before, after)),
                false => self.link(item, before, after),
            }
            for (from, to) in [(from, before), (after, before), (after, to)] {
                self.nfa.add(from, Step::Empty, to);
            }
        }
        Ok(())
    }
}

/// The bounds as a frame holds them. No output comes near the largest, so a greater maximum is
/// lowered to it.
fn narrow(Bounds { min, max }: Bounds) -> Result<(u32, u32), Diagnostic> {
    Bounds::checked(min, max)?;
    Ok((min as u32, max.map_or(UNBOUNDED, |max| max.min(MAX_BOUND.into()) as u32)))
}
