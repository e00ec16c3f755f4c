//! The records that an automaton is stored as. Their layout in memory is their layout in the file.

use crate::define_id;
use crate::engine::collection::{MarkId, OutlookId};
use crate::engine::cost::CostRowId;
use crate::ids::Id;
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout};

/// What an edge matches: a byte, or from [`FIRST_TOKEN_SYMBOL`] on, a class of whole tokens.
pub type Symbol = u16;
/// The symbol of the first token class. It follows the 256 bytes.
pub const FIRST_TOKEN_SYMBOL: Symbol = 256;

/// The upper bound of a count that has none.
pub const UNBOUNDED: u32 = u32::MAX;
/// The largest finite bound on a count. The numbers above it are kept for
/// [frames whose count is unknown](crate::engine::frame::Frame::with_unknown_count).
pub const MAX_BOUND: u32 = 1 << 30;

define_id! {
    /// A [`State`] of an automaton.
    #[derive(FromBytes, IntoBytes, Immutable, KnownLayout)]
    pub struct StateId;
}

impl StateId {
    /// Where every text begins.
    pub const START: Self = Self(0);
}

define_id! {
    /// An [`Edge`] of an automaton.
    #[derive(FromBytes, IntoBytes, Immutable, KnownLayout)]
    pub struct EdgeId;
}

define_id! {
    /// A [`Call`] of an automaton.
    pub struct CallId;
}

define_id! {
    /// A class of tokens that the grammar names as a whole, such as `<think>`.
    pub struct TokenClassId;
}

impl TokenClassId {
    /// The class that `symbol` stands for, unless it is a byte.
    pub fn of_symbol(symbol: Symbol) -> Option<Self> {
        let number = symbol.checked_sub(FIRST_TOKEN_SYMBOL)?;
        Some(Self(number.into()))
    }

    #[inline]
    pub fn symbol(self) -> Symbol {
        FIRST_TOKEN_SYMBOL + self.0 as Symbol
    }
}

/// A place in a rule.
#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
pub struct State {
    /// Its edges run from here to the next state's first edge.
    pub first_edge: EdgeId,
    flags: u32,
    /// The number in a [`StateCost`]. The flags `COUNTED` and `COLLECTED` say which kind it is.
    cost: u32,
}

/// What is true of a [`State`].
#[derive(Clone, Copy, Default)]
pub struct StateFlags {
    /// The rule may end here.
    pub returns: bool,
    /// A rule begins here, and only calls lead here.
    pub is_entry: bool,
    /// The state returns and has neither edges nor a count, so a frame in it can be popped at once.
    pub only_returns: bool,
    /// The state is inside a collection, and some contents admit none of the goals ahead of it.
    pub is_selective: bool,
}

/// How many tokens suffice to return from a [`State`].
#[derive(Clone, Copy)]
pub enum StateCost {
    Fixed(u32),
    /// The state's rule is counted, so the cost depends on the frame's count.
    Counted(CostRowId),
    /// The state is inside a collection, so the cost depends on the frame's contents.
    Collected(OutlookId),
}

impl State {
    const RETURNS: u32 = 1;
    const ENTRY: u32 = 2;
    const COUNTED: u32 = 4;
    const ONLY_RETURNS: u32 = 8;
    const COLLECTED: u32 = 16;
    const SELECTIVE: u32 = 32;

    pub fn new(first_edge: EdgeId, flags: StateFlags, cost: StateCost) -> Self {
        let flags = flag_if(flags.returns, Self::RETURNS)
            | flag_if(flags.is_entry, Self::ENTRY)
            | flag_if(flags.only_returns, Self::ONLY_RETURNS)
            | flag_if(flags.is_selective, Self::SELECTIVE);
        match cost {
            StateCost::Fixed(cost) => Self { first_edge, flags, cost },
            StateCost::Counted(row) => {
                Self { first_edge, flags: flags | Self::COUNTED, cost: row.index() as u32 }
            }
            StateCost::Collected(outlook) => {
                Self { first_edge, flags: flags | Self::COLLECTED, cost: outlook.index() as u32 }
            }
        }
    }

    /// The same state in another automaton, where its edges and its cost have other numbers.
    #[inline]
    pub fn moved(self, first_edge: EdgeId, first_row: CostRowId, first_outlook: OutlookId) -> Self {
        let offset = match self.cost() {
            StateCost::Fixed(_) => 0,
            StateCost::Counted(_) => first_row.index(),
            StateCost::Collected(_) => first_outlook.index(),
        };
        Self { first_edge, cost: self.cost + offset as u32, ..self }
    }

    /// The record that follows the last state, to say where that state's edges end.
    pub fn end_marker(end_of_edges: EdgeId) -> Self {
        Self { first_edge: end_of_edges, flags: 0, cost: 0 }
    }

    /// See [`StateFlags::returns`].
    #[inline]
    pub fn returns(&self) -> bool {
        self.flags & Self::RETURNS != 0
    }

    /// See [`StateFlags::is_entry`].
    #[inline]
    pub fn is_entry(&self) -> bool {
        self.flags & Self::ENTRY != 0
    }

    /// See [`StateFlags::only_returns`].
    #[inline]
    pub fn only_returns(&self) -> bool {
        self.flags & Self::ONLY_RETURNS != 0
    }

    /// Whether the state's rule counts ticks.
    #[inline]
    pub fn is_counted(&self) -> bool {
        self.flags & Self::COUNTED != 0
    }

    /// See [`StateFlags::is_selective`].
    #[inline]
    pub fn is_selective(&self) -> bool {
        self.flags & Self::SELECTIVE != 0
    }

    /// Whether every frame in this state can finish, whatever else it holds.
    #[inline]
    pub fn always_finishes(&self) -> bool {
        self.flags & (Self::COUNTED | Self::SELECTIVE) == 0
    }

    #[inline]
    pub fn cost(&self) -> StateCost {
        if self.flags & (Self::COUNTED | Self::COLLECTED) == 0 {
            StateCost::Fixed(self.cost)
        } else if self.is_counted() {
            StateCost::Counted(CostRowId::from_index(self.cost as usize))
        } else {
            StateCost::Collected(OutlookId::from_index(self.cost as usize))
        }
    }
}

/// A move on the symbols `lo..=hi`. A state's edges are sorted, and their ranges equal or disjoint.
#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
pub struct Edge {
    pub lo: Symbol,
    pub hi: Symbol,
    pub action: Action,
}

/// What taking an [`Edge`] does: four flags, packed above the id of its [`EdgeTarget`].
#[derive(
    Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, FromBytes, IntoBytes, Immutable, KnownLayout,
)]
#[repr(transparent)]
pub struct Action(u32);

/// Where an [`Edge`] leads.
#[derive(Clone, Copy)]
pub enum EdgeTarget {
    /// The edge consumes the symbol, and moves to this state.
    Shift(StateId),
    /// The edge makes this call, and the called rule meets the same symbol.
    Call(CallId),
    /// The edge consumes the symbol, changes its frame's contents, and moves to the mark's target.
    Mark(MarkId),
}

impl Action {
    const CALL: u32 = 1 << 31;
    const TICK: u32 = 1 << 30;
    const SOLE: u32 = 1 << 29;
    const MARK: u32 = 1 << 28;
    /// How many ids fit below the flags.
    pub(super) const ID_LIMIT: usize = Self::MARK as usize;

    pub fn shift(state: StateId) -> Self {
        Self(state.0)
    }

    pub fn call(call: CallId) -> Self {
        Self(Self::CALL | call.0)
    }

    pub fn mark(mark: MarkId) -> Self {
        Self(Self::MARK | mark.index() as u32)
    }

    /// The same action, which also [ticks](Self::ticks) if `ticks` is true.
    pub fn with_tick(self, ticks: bool) -> Self {
        Self(self.0 | flag_if(ticks, Self::TICK))
    }

    /// The same action, marked as [sole](Self::is_sole) if `is_sole` is true.
    pub fn with_sole(self, is_sole: bool) -> Self {
        Self(self.0 | flag_if(is_sole, Self::SOLE))
    }

    /// Whether the edge adds one to the count of the frame that takes it.
    #[inline]
    pub fn ticks(self) -> bool {
        self.0 & Self::TICK != 0
    }

    /// Whether no other edge takes the same symbols, either in this state or after a return.
    #[inline]
    pub fn is_sole(self) -> bool {
        self.0 & Self::SOLE != 0
    }

    #[inline]
    pub fn target(self) -> EdgeTarget {
        let id = self.0 & (Self::MARK - 1);
        if self.0 & (Self::CALL | Self::MARK) == 0 {
            EdgeTarget::Shift(StateId(id))
        } else if self.0 & Self::CALL != 0 {
            EdgeTarget::Call(CallId(id))
        } else {
            EdgeTarget::Mark(MarkId::from_index(id as usize))
        }
    }
}

/// A call of a rule, which must then tick from `min` to `max` times.
#[derive(Clone, Copy, PartialEq, Eq, Hash, FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
pub struct Call {
    /// The first state of the called rule.
    pub entry: StateId,
    /// Where the caller goes on afterwards, or [`Call::TAIL`].
    pub resume: StateId,
    pub min: u32,
    /// At most [`MAX_BOUND`], or else [`UNBOUNDED`].
    pub max: u32,
}

impl Call {
    /// The `resume` of a caller that has nothing left to do. No frame is pushed for it.
    pub const TAIL: StateId = StateId(u32::MAX);
}

/// The token ids `lo..=hi`, which also match whole, as `symbol`. Ranges are sorted and disjoint.
#[derive(Clone, Copy, PartialEq, FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
pub struct TokenRange {
    pub lo: u32,
    pub hi: u32,
    /// A [`Symbol`] from [`FIRST_TOKEN_SYMBOL`] on, widened so that the record has no padding.
    pub symbol: u32,
}

impl TokenRange {
    #[inline]
    pub fn class(&self) -> TokenClassId {
        TokenClassId(self.symbol - u32::from(FIRST_TOKEN_SYMBOL))
    }
}

fn flag_if(condition: bool, flag: u32) -> u32 {
    if condition { flag } else { 0 }
}
