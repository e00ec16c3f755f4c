//! What a frame holds, and when two frames can be merged.
//!
//! A *frame* is one rule in progress. The frames on top of their stacks are called *heads*. A
//! matcher nearly always has one head, and has several while the text can be read in several ways.
//!
//! Beside its state, a frame holds a *count* of *ticks*, which are the characters or items that its
//! rule has matched. In a string of 2 to 5 characters, it starts as `need: 2, room: 5`, and is
//! `need: 1, room: 4` after one character. Inside a [collection](super::collection), it holds that
//! collection's *contents* instead.
//!
//! # Adding another kind of state
//!
//! To have a frame hold some new value, change the places below. The count and the contents are the
//! models at each of them: the one for a small value, and the other for data that grows. Paths
//! start from `compiler/src` in steps 1 to 4, and from `runtime/src` after that.
//!
//! 1. **The grammar form** (`base/grammar`): two expressions, with their rules in `verify.rs`. Like
//!    `Counted`, one encloses the text for which the value is kept. Like `Tick`, the other changes
//!    the value. The reference recogniser (`reference`) must give them a meaning of its own, since
//!    the tests compare masks with it.
//! 2. **The front end** that makes those expressions. For a schema that is `frontend/spell/walk`,
//!    where `containers.rs` and `strings.rs` make counts, and `collections` makes collections.
//!    `frontend/translate/tags` makes counts too.
//! 3. **The other readers of the grammar form**, which must handle the expressions or decline them:
//!    `api/render/shown.rs` for snapshots and diagrams, `api/diff/flatten` and `api/diff/probes`
//!    for diffs, and `frontend/regular/from_expr.rs`, which turns an expression into a DFA.
//! 4. **Lowering** (`backend/lower`): the enclosing expression becomes a rule of the automaton,
//!    which lowering calls a *unit*, so that it has a frame of its own. A change of the value
//!    becomes a label on an edge, which every pass has to keep. "The path of a count" in its
//!    `mod.rs` follows one through the passes. The costs must allow for the value. `only_returns` in
//!    `emit/live.rs` must be false wherever the value is still to be checked, since a frame in such
//!    a state is popped with no check.
//! 5. **The format** ([`automaton`](super::automaton), `format/section.rs`, `docs/format.md`): the
//!    data goes in a new required section, written only when it is used. Older readers let unknown
//!    flags of a state pass, so a flag alone would have them give wrong masks.
//! 6. **[`Frame`]**: a field before `below`, set in [`Frame::called`]. Frames are merged through
//!    [`Frame::equals_apart_from_stack`] and [`Frame::with_counts_joined`], and neither may merge
//!    two whose values differ. The first compares every field, but the second has to be told, as
//!    has the stepper's `joined`, which calls it. The field must be small and `Copy`. Larger data
//!    goes in an arena that a rollback truncates, as [`Stacks`](super::stack::Stacks) does.
//! 7. **The stepper**: its `take_edge` changes the value. The automaton's `can_return`, and the
//!    stacks' `can_finish` and `frame_cost`, read it, so that no head is a dead end and budgets
//!    hold.
//! 8. **The table**: a new [`Guard`](super::table::Guard), since entries are by state alone, and
//!    its share of `worst_cost` in `engine/table/lookup.rs`. In `compiler/src/backend/table`, a
//!    walk starts with the value unknown (`walk.rs`), and turns what a token did to it into a guard
//!    (`guards.rs`, `annotated_dfa.rs`). The random grammars of `compiler/src/backend/table/tests/`
//!    must use the new expressions.
//! 9. **Printing** (`print/`): the new edge and guard, and a line of the legend.

use super::automaton::{Call, MAX_BOUND, StateId, UNBOUNDED};
use super::collection::contents::ContentsId;
use super::stack::StackId;

/// The room of a frame whose count is unknown. It is so far from both [`MAX_BOUND`] and
/// [`UNBOUNDED`] that the ticks of one token cannot make it look like a real room.
const UNKNOWN_ROOM: u32 = 3 * MAX_BOUND;

/// A place in a rule, and the stack that the rule returns to.
///
/// Merging sorts frames, and relies on `state` being compared first and `below` last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Frame {
    pub state: StateId,
    /// The ticks still needed before the rule may return.
    pub need: u32,
    /// The ticks still allowed, or [`UNBOUNDED`].
    pub room: u32,
    pub contents: ContentsId,
    pub below: StackId,
}

impl Frame {
    /// Where every text begins.
    pub const START: Self = Self::uncounted(StateId::START);

    /// A frame with no bounds on its count, and nothing below it.
    pub const fn uncounted(state: StateId) -> Self {
        Self { state, need: 0, room: UNBOUNDED, contents: ContentsId::NONE, below: StackId::EMPTY }
    }

    /// A frame that stands for every count, with nothing below it. The compiler tabulates masks
    /// from such frames, and then asks how many [ticks](Self::ticks_taken) each token took.
    pub fn with_unknown_count(state: StateId) -> Self {
        Self { room: UNKNOWN_ROOM, ..Self::uncounted(state) }
    }

    /// The frame in which the rule that `call` names begins.
    #[inline]
    pub fn called(call: &Call, below: StackId) -> Self {
        Self {
            state: call.entry,
            need: call.min,
            room: call.max,
            contents: ContentsId::NONE,
            below,
        }
    }

    /// Whether the frame began [with an unknown count](Self::with_unknown_count).
    #[inline]
    pub fn count_is_unknown(&self) -> bool {
        self.room > MAX_BOUND && self.room != UNBOUNDED
    }

    /// The ticks since the frame began with an unknown count.
    #[inline]
    pub fn ticks_taken(&self) -> u32 {
        UNKNOWN_ROOM - self.room
    }

    /// The frame after `ticks` more ticks, if it has room for them.
    #[inline]
    pub fn ticked(self, ticks: u32) -> Option<Self> {
        let room = if self.room == UNBOUNDED { UNBOUNDED } else { self.room.checked_sub(ticks)? };
        Some(Self { need: self.need.saturating_sub(ticks), room, ..self })
    }

    /// Whether the frames are equal apart from their stacks. They then act alike until they return,
    /// so they can be merged into one frame over the union of the stacks.
    #[inline]
    pub fn equals_apart_from_stack(&self, other: &Self) -> bool {
        Self { below: other.below, ..*self } == *other
    }

    /// The frame that stands for both this one and `next`, which sorts after it and has the same
    /// contents, if there is one.
    ///
    /// A frame accepts any number of ticks in `need..=room`, so two that differ only in their
    /// counts are one if those ranges meet. That keeps an ambiguous repetition to a few heads.
    #[inline]
    pub fn with_counts_joined(&self, next: &Self) -> Option<Self> {
        if self.state != next.state || self.below != next.below {
            return None;
        }
        let ranges_meet = next.need <= self.room.saturating_add(1);
        if !ranges_meet || self.count_is_unknown() || next.count_is_unknown() {
            return None;
        }
        Some(Self { room: self.room.max(next.room), ..*self })
    }
}
