//! Where a matcher stands, and where it stood before each accept call, so that it can go back.

use crate::define_id;
use crate::engine::frame::Frame;
use crate::engine::stack::{Stacks, StacksEnd};
use crate::ids::{Id, IdVec};

/// The accept calls that a new matcher has space for. It saves the first few reallocations.
const INITIAL_CAPACITY: usize = 64;

define_id! {
    /// A place in [`History::heads`].
    struct HeadPosition;
}

/// How far an output has come.
#[derive(Clone, Copy, Default)]
pub(super) struct Progress {
    /// The tokens accepted.
    pub tokens: u32,
    /// Whether the last of them is an end token.
    pub is_finished: bool,
}

/// Where a matcher stands between two accept calls.
#[derive(Clone, Copy)]
struct Checkpoint {
    /// Its heads run from here to those of the next checkpoint.
    first_head: HeadPosition,
    /// Its heads use only the stacks before this end.
    end_of_stacks: StacksEnd,
    progress: Progress,
}

#[derive(Clone)]
pub(super) struct History {
    /// The heads of every checkpoint, one run after another.
    heads: IdVec<HeadPosition, Frame>,
    earlier: Vec<Checkpoint>,
    now: Checkpoint,
}

impl History {
    /// The history of a matcher at the start of a text.
    pub fn new(stacks: &Stacks) -> Self {
        let mut heads = IdVec::from(Vec::with_capacity(INITIAL_CAPACITY));
        let first_head = heads.push(Frame::START);
        let progress = Progress::default();
        let now = Checkpoint { first_head, end_of_stacks: stacks.end(), progress };
        Self { heads, earlier: Vec::with_capacity(INITIAL_CAPACITY), now }
    }

    /// The current heads.
    #[inline]
    pub fn heads(&self) -> &[Frame] {
        self.heads.range_from(self.now.first_head)
    }

    #[inline]
    pub fn progress(&self) -> Progress {
        self.now.progress
    }

    /// The accept calls that can be undone.
    pub fn call_count(&self) -> usize {
        self.earlier.len()
    }

    /// Records an accept call that has led to `heads`.
    #[inline]
    pub fn push(&mut self, heads: &[Frame], stacks: &Stacks, progress: Progress) {
        self.earlier.push(self.now);
        let first_head = self.heads.next_id();
        self.now = Checkpoint { first_head, end_of_stacks: stacks.end(), progress };
        // There is nearly always one head, which a loop copies faster than a call of `memcpy`.
        self.heads.as_mut_vec().extend(heads.iter().copied());
    }

    /// Drops the stacks that were made since the last accept call, for steps that were only tried.
    #[inline]
    pub fn drop_trial_stacks(&self, stacks: &mut Stacks) {
        stacks.truncate(self.now.end_of_stacks);
    }

    /// Undoes every accept call but the first `call_count`.
    pub fn go_back_to(&mut self, call_count: usize, stacks: &mut Stacks) {
        let Some(&checkpoint) = self.earlier.get(call_count) else { return };
        let following = self.earlier.get(call_count + 1).unwrap_or(&self.now);
        self.heads.as_mut_vec().truncate(following.first_head.index());
        self.earlier.truncate(call_count);
        self.now = checkpoint;
        self.drop_trial_stacks(stacks);
    }
}
