//! The subset construction, with assertions.
//!
//! Anchors, word boundaries and look-around are all one thing here: an automaton over the whole
//! text with a [`MARK`] at the position in question. Every assertion reads along from the start.
//! A thread that passes one gives a copy of it the mark, and carries that copy as a *promise*
//! until the rest of the text has settled it. Assertions nest, since inner ones ignore the mark.

use super::explore::{Interner, Machine, explore};
use super::nfa::{MARK, Nfa, Step};
use super::{Dfa, Result};
use crate::grammar::RangeSet;
use rustc_hash::FxHashSet;

/// Which of the ways through a pattern count.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Choice {
    Any,
    /// Only the match that a backtracking engine finds first.
    First,
}

impl Nfa<'_> {
    pub fn determinize(self, start: u32, choice: Choice) -> Result<Dfa> {
        let mut subsets = Subsets {
            nfa: &self,
            choice,
            promises: Interner::default(),
            visited: vec![0; self.steps.len()],
            visit: 0,
            steps: 0,
            stack: vec![Thread { at: start, promises: SETTLED }],
        };
        subsets.promises.id(&Vec::new());
        let start = subsets.close(vec![Some(0); self.assertions.len()]);
        explore(subsets, start, self.budget)
    }
}

/// The id of the empty set of promises.
const SETTLED: u32 = 0;
/// Where a thread is whose match ended earlier, but has yet to be confirmed by its promises.
const PASSED: u32 = u32::MAX;

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
struct Thread {
    at: u32,
    promises: u32,
}

/// That the rest of the text takes an assertion from `state` to acceptance, or does not.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
struct Promise {
    assertion: u32,
    negated: bool,
    state: u32,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Subset {
    /// The state of each assertion after the unmarked text so far.
    contexts: Vec<Option<u32>>,
    /// Sorted, or for [`Choice::First`] in order of preference.
    threads: Vec<Thread>,
}

struct Subsets<'a> {
    nfa: &'a Nfa<'a>,
    choice: Choice,
    promises: Interner<Vec<Promise>>,
    /// For each state, the last closure in which a thread with no promises reached it.
    visited: Vec<u64>,
    visit: u64,
    /// The work done so far, in threads visited.
    steps: usize,
    stack: Vec<Thread>,
}

impl Subsets<'_> {
    /// Adds to `kept` what is left of `promise` after `symbol`. Fails if the promise is broken.
    fn advance(&self, promise: Promise, symbol: u32, kept: &mut Vec<Promise>) -> Option<()> {
        let dfa = &self.nfa.assertions[promise.assertion as usize];
        match dfa.step(promise.state, symbol) {
            None => promise.negated.then_some(()),
            Some(state) if dfa.accepts_all_from(state) => (!promise.negated).then_some(()),
            Some(state) => {
                kept.push(Promise { state, ..promise });
                Some(())
            }
        }
    }

    fn intern(&mut self, mut promises: Vec<Promise>) -> u32 {
        promises.sort_unstable();
        promises.dedup();
        self.promises.id(&promises)
    }

    fn after_symbol(&mut self, promises: u32, symbol: u32) -> Option<u32> {
        if promises == SETTLED || symbol == MARK {
            return Some(promises);
        }
        let mut kept = Vec::new();
        self.promises[promises].iter().try_for_each(|&p| self.advance(p, symbol, &mut kept))?;
        Some(self.intern(kept))
    }

    fn after_check(&mut self, promises: u32, new: Promise) -> Option<u32> {
        let mut kept = self.promises[promises].clone();
        self.advance(new, MARK, &mut kept)?;
        Some(self.intern(kept))
    }

    /// Follows forks and checks from the threads on the stack, the topmost first.
    fn close(&mut self, contexts: Vec<Option<u32>>) -> Subset {
        let (nfa, mut threads, mut seen) = (self.nfa, Vec::new(), FxHashSet::default());
        self.visit += 1;
        while let Some(thread @ Thread { at, promises }) = self.stack.pop() {
            self.steps += 1;
            let is_new = match self.visited.get_mut(at as usize) {
                Some(last) if promises == SETTLED => {
                    std::mem::replace(last, self.visit) != self.visit
                }
                _ => seen.insert(thread),
            };
            match nfa.steps.get(at as usize) {
                _ if !is_new => {}
                // Assertions between forks can multiply threads without reading anything.
                _ if seen.len() > nfa.budget.states => {
                    self.stack.clear();
                    self.steps = usize::MAX / 2;
                }
                Some(Step::Fork(branches)) => {
                    self.stack.extend(branches.iter().rev().map(|&at| Thread { at, promises }));
                }
                Some(&Step::Check { assertion, negated, next: at }) => {
                    let promises = match contexts[assertion as usize] {
                        Some(state) => {
                            self.after_check(promises, Promise { assertion, negated, state })
                        }
                        None => negated.then_some(promises),
                    };
                    self.stack.extend(promises.map(|promises| Thread { at, promises }));
                }
                Some(Step::Read(..)) if Some(at) == nfa.tail && promises == SETTLED => {
                    self.stack.clear();
                    let threads = vec![Thread { at: Nfa::ACCEPT, promises }, thread];
                    return Subset { contexts: vec![None; contexts.len()], threads };
                }
                Some(Step::Read(..)) => threads.push(thread),
                Some(Step::Accept) | None => {
                    threads.push(thread);
                    if self.choice == Choice::First && promises == SETTLED {
                        self.stack.clear();
                    }
                }
            }
        }
        if self.choice == Choice::Any {
            self.drop_outranked(&mut threads);
        }
        Subset { contexts, threads }
    }

    /// Sorts the threads, and drops those that accept nothing more than another does. Without this
    /// a search for `a.{0,40}b` would remember every recent `a` instead of the last.
    fn drop_outranked(&self, threads: &mut Vec<Thread>) {
        let standing = |thread: &Thread| self.nfa.standings[thread.at as usize].as_ref();
        let mut ranked = Vec::new();
        threads.retain(|thread| {
            let entry = standing(thread).map(|s| ((s.family, thread.promises), &s.ranks, *thread));
            ranked.extend(entry);
            entry.is_none()
        });
        ranked.sort_unstable();
        for family in ranked.chunk_by(|a, b| a.0 == b.0) {
            let first = threads.len();
            for &(_, ranks, thread) in family {
                let mut kept = threads[first..].iter().filter_map(standing);
                if !kept.any(|other| other.ranks.iter().zip(ranks).all(|(a, b)| a <= b)) {
                    threads.push(thread);
                }
            }
        }
        threads.sort_unstable();
    }
}

impl Machine for Subsets<'_> {
    type State = Subset;

    fn accepts(&self, subset: &Subset) -> bool {
        let kept = |p: &Promise| {
            self.nfa.assertions[p.assertion as usize].is_accepting(p.state) != p.negated
        };
        let mut ended = subset.threads.iter().filter(|t| matches!(t.at, Nfa::ACCEPT | PASSED));
        ended.find(|t| self.promises[t.promises].iter().all(kept)).is_some_and(|t| t.at != PASSED)
    }

    fn distinctions(&self, subset: &Subset, mut visit: impl FnMut(&RangeSet)) {
        let mut last = None;
        for thread in &subset.threads {
            if let Some(&Step::Read(set, _)) = self.nfa.steps.get(thread.at as usize)
                && last.replace(set) != Some(set)
            {
                visit(&self.nfa.sets[set]);
            }
        }
        let promised = subset.threads.iter().flat_map(|thread| &self.promises[thread.promises]);
        let contexts = (0..).zip(&subset.contexts).filter_map(|(i, state)| Some((i, (*state)?)));
        for (assertion, state) in promised.map(|p| (p.assertion, p.state)).chain(contexts) {
            self.nfa.assertions[assertion as usize].edges(state).iter().for_each(|e| visit(&e.0));
        }
    }

    fn step(&mut self, subset: &Subset, symbol: u32) -> Option<Subset> {
        let mut reading = false;
        self.steps += subset.threads.len() + subset.contexts.len();
        for thread in subset.threads.iter().rev() {
            let at = match self.nfa.steps.get(thread.at as usize) {
                Some(&Step::Read(set, next)) if self.nfa.sets[set].contains(symbol) => next,
                Some(Step::Accept) | None if self.choice == Choice::First => PASSED,
                _ => continue,
            };
            if let Some(promises) = self.after_symbol(thread.promises, symbol) {
                self.stack.push(Thread { at, promises });
                reading |= at != PASSED;
            }
        }
        if !reading {
            self.stack.clear();
            return None;
        }
        let contexts = subset.contexts.iter().zip(&self.nfa.assertions);
        let contexts = contexts
            .map(|(&state, dfa)| if symbol == MARK { state } else { dfa.step(state?, symbol) });
        Some(self.close(contexts.collect()))
    }

    fn steps(&self) -> usize {
        self.steps
    }
}
