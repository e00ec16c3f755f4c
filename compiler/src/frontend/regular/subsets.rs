//! The subset construction, which makes a [`CharNfa`] deterministic.
//!
//! A *thread* is one way through the pattern: a state, and the [assertions](super::assertions)
//! that it has passed but that later text has yet to confirm. A state of the result stands for all
//! the threads that are alive after some text.

use super::assertions::{PendingAssertion, PendingSetId, PendingSets};
use super::explore::{ImplicitDfa, explore};
use super::nfa::{AssertionId, CharNfa, CharNfaState, CharNfaStateId, MARK};
use super::{Dfa, Result};
use crate::base::grammar::RangeSet;
use crate::base::{IdVec, Meter, Work};
use rustc_hash::FxHashSet;

/// Which of the ways through a pattern count.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum MatchKind {
    All,
    /// Only the match that a backtracking engine finds first.
    First,
}

impl CharNfa<'_> {
    /// The texts that lead from `start` to acceptance.
    pub fn determinise(self, start: CharNfaStateId, kind: MatchKind) -> Result<Dfa> {
        let mut meter = self.allowance().meter(Work::Pattern);
        let mut subsets = ThreadSubsets {
            nfa: &self,
            kind,
            pending_sets: PendingSets::new(&self.assertions),
            stack: vec![NfaThread { state: start, pending: PendingSetId::EMPTY }],
            visited: VisitedThreads::new(self.states.len()),
        };
        let unmarked = IdVec::filled(Some(Dfa::START), self.assertions.len());
        let start = subsets.close(unmarked, &mut meter)?;
        explore(subsets, start, meter)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
struct NfaThread {
    state: CharNfaStateId,
    pending: PendingSetId,
}

/// The state of each assertion's automaton after the text so far, read with no mark. It is `None`
/// where the assertion can hold at no later position.
type UnmarkedStates = IdVec<AssertionId, Option<u32>>;

/// A state of the deterministic automaton.
#[derive(Clone, PartialEq, Eq, Hash)]
struct ThreadSubset {
    unmarked: UnmarkedStates,
    /// The threads that read or accept. They are sorted or, for [`MatchKind::First`], in order of
    /// preference.
    threads: Vec<NfaThread>,
}

/// The deterministic automaton whose states are [`ThreadSubset`]s.
struct ThreadSubsets<'a> {
    nfa: &'a CharNfa<'a>,
    kind: MatchKind,
    pending_sets: PendingSets<'a>,
    /// The threads that [`close`](Self::close) has yet to follow, the most preferred on top.
    stack: Vec<NfaThread>,
    visited: VisitedThreads,
}

impl ThreadSubsets<'_> {
    /// The subset that the threads on the stack reach through forks and checks.
    fn close(&mut self, unmarked: UnmarkedStates, meter: &mut Meter) -> Result<ThreadSubset> {
        let nfa = self.nfa;
        let mut threads = Vec::new();
        self.visited.clear();
        while let Some(thread) = self.stack.pop() {
            meter.add(1);
            if !self.visited.insert(thread) {
                continue;
            }
            // Assertions between forks can multiply threads without reading anything.
            meter.check_states(self.visited.hashed.len())?;
            let is_confirmed = thread.pending == PendingSetId::EMPTY;
            match *nfa.state(thread.state) {
                CharNfaState::Fork(ref branches) => {
                    let branches = branches.iter().rev();
                    self.stack.extend(branches.map(|&state| NfaThread { state, ..thread }));
                }
                CharNfaState::Check { assertion, negated, next } => {
                    let pending = match unmarked[assertion] {
                        Some(state) => {
                            let claim = PendingAssertion { assertion, negated, state };
                            self.pending_sets.with_marked(thread.pending, claim)
                        }
                        None if negated => Some(thread.pending),
                        None => None,
                    };
                    if let Some(pending) = pending {
                        self.stack.push(NfaThread { state: next, pending });
                    }
                }
                CharNfaState::Read { .. } => {
                    if is_confirmed && Some(thread.state) == nfa.accept_all {
                        self.stack.clear();
                        return Ok(self.subset_that_accepts_all(thread));
                    }
                    threads.push(thread);
                }
                CharNfaState::Accept => {
                    threads.push(thread);
                    if is_confirmed && self.kind == MatchKind::First {
                        // A backtracking engine never tries the less preferred threads.
                        self.stack.clear();
                    }
                }
            }
        }
        if self.kind == MatchKind::All {
            self.drop_subsumed(&mut threads);
            threads.sort_unstable();
        }
        Ok(ThreadSubset { unmarked, threads })
    }

    /// The one subset that stands for all that hold `thread`, which accepts every text. Neither the
    /// other threads nor the assertions matter to those.
    fn subset_that_accepts_all(&self, thread: NfaThread) -> ThreadSubset {
        let accepted = NfaThread { state: CharNfaStateId::ACCEPT, ..thread };
        let unmarked = IdVec::filled(None, self.nfa.assertions.len());
        ThreadSubset { unmarked, threads: vec![accepted, thread] }
    }

    /// Drops the threads that accept nothing more than another does. Without this, a search for
    /// `a.{0,40}b` would remember every recent `a` instead of the last.
    fn drop_subsumed(&self, threads: &mut Vec<NfaThread>) {
        let position_of = |thread: &NfaThread| self.nfa.repeat_positions[thread.state].as_ref();
        let mut in_repeats = Vec::new();
        threads.retain(|thread| {
            let Some(position) = position_of(thread) else { return true };
            in_repeats.push((*thread, position));
            false
        });
        // This order puts comparable threads together, and each after those that subsume it.
        in_repeats.sort_unstable_by_key(|&(thread, position)| {
            (position.family, thread.pending, &position.ranks, thread)
        });
        let groups = in_repeats.chunk_by(|(a, a_position), (b, b_position)| {
            a_position.family == b_position.family && a.pending == b.pending
        });
        for comparable in groups {
            let first_kept = threads.len();
            for &(thread, position) in comparable {
                let mut kept = threads[first_kept..].iter().filter_map(position_of);
                if !kept.any(|other| other.subsumes(position)) {
                    threads.push(thread);
                }
            }
        }
    }

    /// Where `thread` is after `symbol`, if it survives.
    fn advance(&mut self, thread: NfaThread, symbol: u32) -> Option<NfaThread> {
        let state = match *self.nfa.state(thread.state) {
            CharNfaState::Read { set, next } if self.nfa.sets[set].contains(symbol) => next,
            // If this match is confirmed, it hides those of less preferred threads.
            CharNfaState::Accept if self.kind == MatchKind::First => CharNfaStateId::PAST_ACCEPT,
            _ => return None,
        };
        let pending = self.pending_sets.after_symbol(thread.pending, symbol)?;
        Some(NfaThread { state, pending })
    }
}

impl ImplicitDfa for ThreadSubsets<'_> {
    type State = ThreadSubset;

    /// The first thread that has matched decides, and its match has to end here.
    fn accepts(&self, subset: &ThreadSubset) -> bool {
        for thread in &subset.threads {
            let has_matched =
                matches!(thread.state, CharNfaStateId::ACCEPT | CharNfaStateId::PAST_ACCEPT);
            if has_matched && self.pending_sets.holds_at_end(thread.pending) {
                return thread.state == CharNfaStateId::ACCEPT;
            }
        }
        false
    }

    fn for_each_set(&self, subset: &ThreadSubset, mut visit: impl FnMut(&RangeSet)) {
        // Neighbouring threads often read the same set, and a visit has to hash it.
        let mut previous = None;
        for thread in &subset.threads {
            if let CharNfaState::Read { set, .. } = *self.nfa.state(thread.state)
                && previous != Some(set)
            {
                previous = Some(set);
                visit(&self.nfa.sets[set]);
            }
        }

        let mut visit_edges = |assertion: AssertionId, state: u32| {
            for (set, _) in self.nfa.assertions[assertion].edges(state) {
                visit(set);
            }
        };
        for thread in &subset.threads {
            for pending in self.pending_sets.members(thread.pending) {
                visit_edges(pending.assertion, pending.state);
            }
        }
        for (assertion, &state) in subset.unmarked.enumerate() {
            if let Some(state) = state {
                visit_edges(assertion, state);
            }
        }
    }

    fn step(
        &mut self,
        subset: &ThreadSubset,
        symbol: u32,
        meter: &mut Meter,
    ) -> Result<Option<ThreadSubset>> {
        meter.add(subset.threads.len() + subset.unmarked.len());
        for &thread in subset.threads.iter().rev() {
            if let Some(next) = self.advance(thread, symbol) {
                self.stack.push(next);
            }
        }
        if self.stack.iter().all(|thread| thread.state == CharNfaStateId::PAST_ACCEPT) {
            self.stack.clear();
            return Ok(None);
        }

        let mut unmarked = subset.unmarked.clone();
        if symbol != MARK {
            for (state, automaton) in unmarked.iter_mut().zip(self.nfa.assertions.iter()) {
                *state = state.and_then(|state| automaton.step(state, symbol));
            }
        }
        self.close(unmarked, meter).map(Some)
    }
}

/// The threads that one closure has visited. Nearly all threads are just a state, with nothing
/// pending, and those need no hashing.
struct VisitedThreads {
    /// How many times the set has been cleared.
    generation: u64,
    /// For each state, the last generation in which a thread with nothing pending visited it.
    last_visit: IdVec<CharNfaStateId, u64>,
    /// All the other threads.
    hashed: FxHashSet<NfaThread>,
}

impl VisitedThreads {
    fn new(state_count: usize) -> Self {
        let last_visit = IdVec::filled(0, state_count);
        Self { generation: 0, last_visit, hashed: FxHashSet::default() }
    }

    fn clear(&mut self) {
        self.generation += 1;
        // Clearing a table costs its capacity, which one large closure would pass on to all.
        self.hashed = FxHashSet::default();
    }

    /// Adds `thread`, and tells whether it is new.
    fn insert(&mut self, thread: NfaThread) -> bool {
        if thread.pending != PendingSetId::EMPTY || thread.state == CharNfaStateId::PAST_ACCEPT {
            return self.hashed.insert(thread);
        }
        let last_visit = std::mem::replace(&mut self.last_visit[thread.state], self.generation);
        last_visit != self.generation
    }
}
