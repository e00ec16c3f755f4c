//! The records that collections are stored as. Their layout in memory is their layout in the file.

use crate::define_id;
use crate::engine::automaton::StateId;
use crate::engine::cost::add_costs;
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout};

define_id! {
    /// A [`Collection`] of an automaton.
    #[derive(Default, FromBytes, IntoBytes, Immutable, KnownLayout)]
    pub struct CollectionId;
}

define_id! {
    /// What can be done next in a collection: closing it, writing a separator, or adding a member.
    #[derive(Default, FromBytes, IntoBytes, Immutable, KnownLayout)]
    pub struct Goal;
}

impl Goal {
    pub const CLOSE: Self = Self(0);
    pub const SEPARATOR: Self = Self(1);
    /// In a [`Mark`] or a [`DiagramEdge`]: there is no such goal.
    pub const NONE: Self = Self(u32::MAX);
    const FIRST_MEMBER: u32 = 2;

    /// Adding the member that has this position among its collection's.
    pub fn member(position: usize) -> Self {
        Self(Self::FIRST_MEMBER + position as u32)
    }

    /// The position of the member that this goal adds, if it adds one.
    #[inline]
    pub fn member_position(self) -> Option<usize> {
        if self == Self::NONE {
            return None;
        }
        Some(self.0.checked_sub(Self::FIRST_MEMBER)? as usize)
    }

    /// Its bit in a set of goals.
    #[inline]
    pub fn bit(self) -> u32 {
        self.0
    }
}

/// A run of records in one of the section's arrays.
#[derive(Clone, Copy, Default, FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    /// Appends `items` to `array`, and says where they are.
    pub fn append<T>(array: &mut Vec<T>, items: impl IntoIterator<Item = T>) -> Self {
        let start = array.len() as u32;
        array.extend(items);
        Self { start, end: array.len() as u32 }
    }

    #[inline]
    pub fn of<T>(self, array: &[T]) -> Option<&[T]> {
        array.get(self.start as usize..self.end as usize)
    }
}

/// The rules of one kind of object or array, apart from the two lists that it points to.
#[derive(Clone, Copy, Default, FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
pub struct Collection {
    /// Its [`Member`]s: the required ones and then the others, each from the lightest up.
    pub members: Span,
    /// Its [`DiagramEdge`]s, in the order of the nodes that they leave. There may be none.
    pub diagram: Span,
    /// How many members are required. With a diagram this is 0, since the diagram says it.
    pub required: u32,
    pub min_size: u32,
    pub max_size: u32,
    /// The slots that the members and the diagram name. It is 0 if there is no diagram.
    pub slots: u32,
    /// The most members that any path through the diagram asks for.
    pub most_asked: u32,
    /// With a diagram, the most that the members which are still needed can ever cost.
    pub cost_ceiling: u32,
    /// Each distinct member has at least this many values, even once its opening quote or bracket
    /// is written. It is 0 if no member is distinct.
    pub plenty: u32,
    /// If every distinct member is a string that can always go on, this many tokens more than the
    /// usual cost suffice to avoid a duplicate. Otherwise it is [`Self::NO_SLACK`].
    pub slack: u32,
}

impl Collection {
    pub const NO_SLACK: u32 = u32::MAX;

    /// Whether a member can avoid a duplicate within `limit`, wherever in its string it stands, if
    /// finishing usually costs at most `cost`.
    #[inline]
    pub fn has_slack(&self, cost: u32, limit: u32) -> bool {
        self.slack != Self::NO_SLACK && add_costs(cost, self.slack) <= limit
    }

    /// Whether some member's texts must all differ.
    #[inline]
    pub fn has_distinct_members(&self) -> bool {
        self.plenty > 0
    }
}

/// One kind of member, such as the key `"id"` with an integer, or any undeclared key.
#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
pub struct Member {
    /// The tokens that suffice to write it, from just after one separator to just after the next.
    pub weight: u32,
    /// What it fills. The members of one slot are one key with different sets of values.
    pub slot: u32,
    /// No member may come after one of a higher rank.
    pub rank: u32,
    flags: u32,
}

impl Member {
    const DISTINCT: u32 = 1;

    pub fn new(weight: u32, slot: u32, rank: u32, is_distinct: bool) -> Self {
        Self { weight, slot, rank, flags: if is_distinct { Self::DISTINCT } else { 0 } }
    }

    /// Whether it may come any number of times, each with a key or a value that is new.
    #[inline]
    pub fn is_distinct(&self) -> bool {
        self.flags & Self::DISTINCT != 0
    }
}

/// An edge of a [diagram](super::diagram). A finished collection follows it if `slot` is filled from
/// `least` to `most` times, by `member`.
#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
pub struct DiagramEdge {
    pub from: u32,
    /// Above `from`. The last edge leads to the highest node, which is the end.
    pub to: u32,
    pub slot: u32,
    /// [`Goal::NONE`] on an edge that leaves the slot empty.
    pub member: Goal,
    pub least: u32,
    pub most: u32,
}

define_id! {
    /// A [`Mark`] of an automaton.
    pub struct MarkId;
}

/// What an edge does to its frame's contents, and the state that it leads to.
#[derive(Clone, Copy, PartialEq, Eq, Hash, FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
pub struct Mark {
    pub target: StateId,
    pub collection: CollectionId,
    /// The member that it adds, or [`Goal::NONE`].
    pub member: Goal,
    /// What it does after that: [`Goal::SEPARATOR`], [`Goal::CLOSE`] or [`Goal::NONE`].
    pub punctuation: Goal,
}

impl Mark {
    /// A mark with neither a member nor punctuation opens its collection.
    #[inline]
    pub fn opens(&self) -> bool {
        self.member == Goal::NONE && self.punctuation == Goal::NONE
    }
}

define_id! {
    /// An [`Outlook`] of an automaton.
    pub struct OutlookId;
}

/// What lies ahead of a state inside a collection.
#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
pub struct Outlook {
    /// A [`Route`] to each goal that can be the next one, sorted by goal.
    pub routes: Span,
    /// The cost of the dearest route.
    pub worst_cost: u32,
}

/// The tokens that suffice to reach `goal`. For a member, that includes its value and the separator
/// or bracket after it.
#[derive(Clone, Copy, PartialEq, Eq, Hash, FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
pub struct Route {
    pub goal: Goal,
    pub cost: u32,
}
