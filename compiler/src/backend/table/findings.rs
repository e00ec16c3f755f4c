//! What a walk of the trie finds.

use crate::backend::lexicon::ranks::Rank;
use crate::backend::lexicon::trie::TrieNodeId;
use sgc_runtime::internal::table::Guard;
use std::ops::Range;

/// The tokens with ranks in `start..end`, which are allowed if `guard` holds.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct TokenRun {
    pub guard: Guard,
    pub start: Rank,
    pub end: Rank,
}

/// A trie node at which the walk's first frame can return, if `guard` holds. The tokens below the
/// node then go on in the frame below.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct ReturnPoint {
    pub guard: Guard,
    pub node: TrieNodeId,
}

/// A trie node whose last byte is a separator in a collection with distinct members.
#[derive(Clone, Copy)]
pub(super) struct WatchPoint {
    pub node: TrieNodeId,
    /// Whether that collection is the walk's first frame, rather than one that it has called.
    pub is_in_first_frame: bool,
}

#[derive(Default)]
pub(super) struct WalkFindings {
    pub runs: Vec<TokenRun>,
    pub return_points: Vec<ReturnPoint>,
    pub watch_points: Vec<WatchPoint>,
    /// The most that returning from the walk's first frame can cost after an allowed token.
    pub worst_cost: u32,
}

/// Findings that are kept inside a larger [`WalkFindings`], as ranges of its lists.
#[derive(Clone)]
pub(super) struct KeptFindings {
    pub runs: Range<usize>,
    pub return_points: Range<usize>,
    pub watch_points: Range<usize>,
    pub worst_cost: u32,
}

impl WalkFindings {
    pub fn clear(&mut self) {
        self.runs.clear();
        self.return_points.clear();
        self.watch_points.clear();
        self.worst_cost = 0;
    }

    pub fn item_count(&self) -> usize {
        self.runs.len() + self.return_points.len() + self.watch_points.len()
    }

    /// Records that `ranks` are allowed if `guard` holds.
    #[inline]
    pub fn allow(&mut self, guard: Guard, ranks: Range<Rank>) {
        match self.runs.last_mut() {
            Some(last) if last.end == ranks.start && last.guard == guard => last.end = ranks.end,
            _ => self.runs.push(TokenRun { guard, start: ranks.start, end: ranks.end }),
        }
    }

    /// Records that returning can cost `cost` after some allowed token.
    #[inline]
    pub fn note_cost(&mut self, cost: u32) {
        self.worst_cost = self.worst_cost.max(cost);
    }

    /// Keeps a copy of `other` at the end of these findings, and says where it is.
    #[inline]
    pub fn keep(&mut self, other: &Self) -> KeptFindings {
        let first_run = self.runs.len();
        let first_return_point = self.return_points.len();
        let first_watch_point = self.watch_points.len();
        self.watch_points.extend_from_slice(&other.watch_points);
        self.runs.extend_from_slice(&other.runs);
        self.return_points.extend_from_slice(&other.return_points);
        KeptFindings {
            runs: first_run..self.runs.len(),
            return_points: first_return_point..self.return_points.len(),
            watch_points: first_watch_point..self.watch_points.len(),
            worst_cost: other.worst_cost,
        }
    }

    /// Adds the findings that `store` has [kept](Self::keep).
    #[inline]
    pub fn add_kept(&mut self, store: &Self, kept: KeptFindings) {
        if let [first, rest @ ..] = &store.runs[kept.runs] {
            self.allow(first.guard, first.start..first.end);
            self.runs.extend_from_slice(rest);
        }
        self.return_points.extend_from_slice(&store.return_points[kept.return_points]);
        if !kept.watch_points.is_empty() {
            self.watch_points.extend_from_slice(&store.watch_points[kept.watch_points]);
        }
        self.note_cost(kept.worst_cost);
    }

    /// Sorts the runs, and joins those that have the same guard and overlap or touch.
    pub fn join_runs(&mut self) {
        if !self.runs.is_sorted() {
            self.runs.sort();
        }
        self.runs.dedup_by(|next, kept| {
            let joins = next.guard == kept.guard && next.start <= kept.end;
            if joins {
                kept.end = kept.end.max(next.end);
            }
            joins
        });
    }
}
