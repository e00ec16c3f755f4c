//! Guards: how the mask table depends on what a frame holds beside its state.
//!
//! The table has its entries by state, but in a counted rule the mask depends on the count too. So
//! each case of an entry has a *guard*, a condition on the count. Inside a string with bounds on
//! its length, the token `ab` is allowed if there is room for two more characters, which is the
//! guard `Room { ticks: 2 }`. The token `ab"` also closes the string, so two characters must be
//! enough as well, which is `Exact { ticks: 2 }`.
//!
//! Inside a collection a guard is a condition on the contents. The token `id":` has the guard that
//! they admit the member `id`.

use crate::engine::automaton::{Automaton, StateId};
use crate::engine::collection::Goal;
use crate::engine::frame::Frame;
use crate::engine::stack::Stacks;
use crate::ids::Id;

/// A condition on a frame. Each kind with `ticks` asks that the frame has room for them, and some ask
/// more.
///
/// The compiler writes an entry's cases in the order of their guards.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Guard {
    /// A token of `n` characters needs room for `n + ticks` ticks, so one case serves tokens of all
    /// lengths. Inside a string every character ticks, and `ticks` is 0. Before the string it is
    /// -1, because the opening quote does not tick: `"ab` has three characters and takes two ticks.
    PerChar { ticks: i32 },
    /// Nothing more is asked.
    Room { ticks: u32 },
    /// After the ticks, the frame needs no more.
    Exact { ticks: u32 },
    /// After the ticks, the frame could finish from `state`.
    Finishes { ticks: u32, state: StateId },
    /// The frame needs no ticks. The next `covered` cases then all hold, and this one stands for
    /// them. So a count that is far from its bounds takes one case, however many the entry has.
    Summary { ticks: u32, covered: u32 },
    /// The frame's contents admit `goal`.
    Admits { goal: Goal },
    /// With its contents, the frame could finish from `state`.
    Reaches { state: StateId },
    /// The contents admit some goals in turn, and the frame could then finish from `state`. Those
    /// begin at `path` in the table's array of goals.
    After { path: u32, state: StateId },
    /// This never holds. Its tokens go on into the next member of a collection, so they may have to
    /// be [taken out](crate::engine::distinct::prune) of the mask as duplicates.
    Watch(Watch),
}

/// How far a token goes into the next member.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Watch {
    /// No further than an opening quote or bracket.
    Opening,
    /// Into a string, which it does not close.
    OpenString,
    /// Further, but not as far as another separator.
    OneMember,
    /// Further still, or into a member of a collection that it has opened itself.
    Anything,
}

impl Watch {
    pub const ALL: [Self; 4] = [Self::Opening, Self::OpenString, Self::OneMember, Self::Anything];
}

/// The fields that a [`Guard`] is stored in.
#[derive(Clone, Copy)]
pub(super) struct StoredGuard {
    pub kind: u16,
    pub ticks: i32,
    pub argument: u32,
}

const ROOM: u16 = 0;
const EXACT: u16 = 1;
const FINISHES: u16 = 2;
const SUMMARY: u16 = 3;
const PER_CHAR: u16 = 4;
const ADMITS: u16 = 5;
const REACHES: u16 = 6;
const AFTER: u16 = 7;
const WATCH: u16 = 8;

impl Guard {
    /// The guard that holds for every frame.
    pub const ALWAYS: Self = Self::Room { ticks: 0 };

    /// Whether it belongs to a collection, rather than to a count.
    pub fn is_about_contents(self) -> bool {
        matches!(self, Self::Admits { .. } | Self::Reaches { .. } | Self::After { .. })
    }

    /// `goals` is the table's array of them. Trying those may add contents to `stacks`.
    #[inline]
    pub(super) fn holds(
        self,
        automaton: &Automaton,
        stacks: &mut Stacks,
        goals: &[Goal],
        frame: &Frame,
    ) -> bool {
        match self {
            Self::PerChar { ticks } => frame.ticked(ticks.max(0) as u32).is_some(),
            Self::Room { ticks } => frame.ticked(ticks).is_some(),
            Self::Exact { ticks } => frame.ticked(ticks).is_some_and(|after| after.need == 0),
            Self::Finishes { ticks, state } => {
                let Some(after) = frame.ticked(ticks) else { return false };
                automaton.can_finish(&Frame { state, ..after })
            }
            Self::Summary { ticks, .. } => frame.need == 0 && frame.ticked(ticks).is_some(),
            Self::Admits { goal } => {
                stacks.contents.admits(automaton.collections(), frame.contents, goal)
            }
            Self::Reaches { state } => stacks.can_finish(automaton, &Frame { state, ..*frame }),
            Self::After { path, state } => {
                let path = goals.get(path as usize..).unwrap_or_default();
                can_finish_after(automaton, stacks, path, Frame { state, ..*frame })
            }
            Self::Watch(_) => false,
        }
    }

    pub(super) fn encode(self) -> StoredGuard {
        let stored =
            |kind, ticks: u32, argument| StoredGuard { kind, ticks: ticks as i32, argument };
        match self {
            Self::PerChar { ticks } => StoredGuard { kind: PER_CHAR, ticks, argument: 0 },
            Self::Room { ticks } => stored(ROOM, ticks, 0),
            Self::Exact { ticks } => stored(EXACT, ticks, 0),
            Self::Finishes { ticks, state } => stored(FINISHES, ticks, state.index() as u32),
            Self::Summary { ticks, covered } => stored(SUMMARY, ticks, covered),
            Self::Admits { goal } => stored(ADMITS, 0, goal.bit()),
            Self::Reaches { state } => stored(REACHES, 0, state.index() as u32),
            Self::After { path, state } => stored(AFTER, path, state.index() as u32),
            Self::Watch(watch) => stored(WATCH, 0, watch as u32),
        }
    }
}

/// Whether `frame` could finish after the goals that `path` has before its first [`Goal::NONE`].
#[inline(never)]
fn can_finish_after(
    automaton: &Automaton,
    stacks: &mut Stacks,
    path: &[Goal],
    mut frame: Frame,
) -> bool {
    for &goal in path.iter().take_while(|&&goal| goal != Goal::NONE) {
        match stacks.contents.after_goal(automaton.collections(), frame.contents, goal, None) {
            Some(contents) => frame.contents = contents,
            None => return false,
        }
    }
    stacks.can_finish(automaton, &frame)
}

impl StoredGuard {
    /// Whether the kind is known, and any state that it names exists.
    pub fn is_valid(self, automaton: &Automaton) -> bool {
        match self.kind {
            ROOM | EXACT | SUMMARY | PER_CHAR | ADMITS => true,
            WATCH => (self.argument as usize) < Watch::ALL.len(),
            FINISHES | REACHES | AFTER => automaton.has_state(self.state()),
            _ => false,
        }
    }

    /// The guard, which must be [valid](Self::is_valid).
    #[inline]
    pub fn decode(self) -> Guard {
        let ticks = self.ticks.max(0) as u32;
        match self.kind {
            EXACT => Guard::Exact { ticks },
            FINISHES => Guard::Finishes { ticks, state: self.state() },
            SUMMARY => Guard::Summary { ticks, covered: self.argument },
            PER_CHAR => Guard::PerChar { ticks: self.ticks },
            ADMITS => Guard::Admits { goal: Goal::from_index(self.argument as usize) },
            REACHES => Guard::Reaches { state: self.state() },
            AFTER => Guard::After { path: ticks, state: self.state() },
            WATCH => Guard::Watch(Watch::ALL[self.argument as usize % Watch::ALL.len()]),
            _ => Guard::Room { ticks },
        }
    }

    #[inline]
    fn state(self) -> StateId {
        StateId::from_index(self.argument as usize)
    }
}
