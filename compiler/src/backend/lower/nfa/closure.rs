//! Finds what a set of states can match next, once its empty edges are followed.
//!
//! This is where a tick moves from its own edge to the next edge that matches something. From the
//! path `1 -tick-> 2 -empty-> 3 -a-> 4`, state 1 gets an edge to 4 that matches `a` and ticks.

use super::{Nfa, NfaEdge, NfaLabel, NfaStateId};
use crate::backend::lower::unit::MatchEdge;
use crate::base::{Id, IdVec, define_id};

define_id! {
    /// A state, and whether the way to it crossed a tick edge. The lowest bit holds the latter.
    pub(in crate::backend::lower) struct NfaItem;
}

impl NfaItem {
    /// How many items each state has.
    const PER_STATE: usize = 2;
    /// Stands for the end of a unit.
    const END: Self = Self(u32::MAX);

    fn new(state: NfaStateId, ticks: bool) -> Self {
        Self::from_index(state.index() * Self::PER_STATE + usize::from(ticks))
    }

    fn state(self) -> NfaStateId {
        NfaStateId::from_index(self.index() / Self::PER_STATE)
    }

    fn ticks(self) -> bool {
        self.index() % Self::PER_STATE == 1
    }
}

/// All that matters of a set of states: the items that have an edge that matches something, sorted,
/// and then [`NfaItem::END`] if their unit can end.
pub(in crate::backend::lower) type NfaSubset = [NfaItem];

impl Nfa {
    /// The edges by which `subset` can match something.
    pub fn edges_of_subset(
        &self,
        subset: &NfaSubset,
    ) -> impl Iterator<Item = MatchEdge<NfaStateId>> {
        subset.iter().filter(|&&item| item != NfaItem::END).flat_map(move |&item| {
            self.edges(item.state()).filter_map(move |NfaEdge { label, to }| match label {
                NfaLabel::Match(label) => Some(MatchEdge { ticks: item.ticks(), label, to }),
                NfaLabel::Empty | NfaLabel::Tick => None,
            })
        })
    }
}

/// Follows empty edges, and keeps its buffers from one search to the next.
pub(in crate::backend::lower) struct EmptyClosure {
    /// What the last search found.
    pub subset: Vec<NfaItem>,
    /// The number of the last search. Numbering them saves clearing `last_reached_in`.
    search: u32,
    last_reached_in: IdVec<NfaItem, u32>,
    pending: Vec<NfaItem>,
}

impl EmptyClosure {
    pub fn new(nfa: &Nfa) -> Self {
        Self {
            subset: Vec::new(),
            search: 0,
            last_reached_in: IdVec::filled(0, nfa.state_count() * NfaItem::PER_STATE),
            pending: Vec::new(),
        }
    }

    /// Finds the [`subset`](Self::subset) of `states`, in a unit that ends at `end`. Gives the
    /// steps that this took.
    pub fn search(
        &mut self,
        nfa: &Nfa,
        states: impl IntoIterator<Item = NfaStateId>,
        end: NfaStateId,
    ) -> usize {
        self.search += 1;
        self.subset.clear();
        self.pending.extend(states.into_iter().map(|state| NfaItem::new(state, false)));
        let mut steps = 0;
        while let Some(item) = self.pending.pop() {
            steps += 1;
            if self.last_reached_in[item] == self.search {
                continue;
            }
            self.last_reached_in[item] = self.search;
            let mut can_match = false;
            for NfaEdge { label, to } in nfa.edges(item.state()) {
                match label {
                    NfaLabel::Empty => self.pending.push(NfaItem::new(to, item.ticks())),
                    NfaLabel::Tick => self.pending.push(NfaItem::new(to, true)),
                    NfaLabel::Match(_) => can_match = true,
                }
            }
            if can_match {
                self.subset.push(item);
            }
        }
        self.subset.sort_unstable();
        if self.last_reached_in[NfaItem::new(end, false)] == self.search {
            self.subset.push(NfaItem::END);
        }
        steps
    }

    /// Whether the unit can end in the last subset.
    pub fn returns(&self) -> bool {
        self.subset.last() == Some(&NfaItem::END)
    }
}
