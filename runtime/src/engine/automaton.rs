//! The pushdown automaton, as it is stored.
//!
//! Its symbols are the 256 bytes, then one for each class of whole tokens that the grammar names.
//! An edge either shifts a symbol or calls a rule, whose entry state then meets the same symbol.
//! A frame of a counted rule also holds how many more ticks it needs and has room for.
//!
//! Loading checks every index, and that calls made without shifting go to ever higher states. So
//! no step can panic or loop, whatever the file held.

use super::stack::Frame;
use crate::format::buffer::Slice;
use crate::format::{Flaw, arrays, ensure};
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout};

/// The room of a frame with no upper bound.
pub const UNBOUNDED: u32 = u32::MAX;
/// The largest finite bound.
pub const MAX_BOUND: u32 = 1 << 30;
/// The cost of what cannot be done.
pub const NEVER: u32 = u32::MAX;
/// The first symbol that is a class of tokens.
pub const TOKEN_SYMBOLS: u16 = 256;

/// A state. One more follows the last, to end its edges. State 0 is the start.
#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
pub struct State {
    pub first_edge: u32,
    pub flags: u32,
    /// The tokens that suffice to return from here; if counted, the index of its [`Lengths`].
    pub cost: u32,
}

impl State {
    pub const RETURNS: u32 = 1;
    /// Only calls lead here.
    pub const ENTRY: u32 = 2;
    pub const COUNTED: u32 = 4;
    /// Returns, and has neither edges nor a count.
    pub const SPENT: u32 = 8;

    #[inline]
    pub fn is(&self, flag: u32) -> bool {
        self.flags & flag != 0
    }
}

/// A move on the symbols `lo..=hi`. A state's edges are sorted, and their ranges equal or disjoint.
#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
pub struct Edge {
    pub lo: u16,
    pub hi: u16,
    /// Flags, over the index of a state or of a [`Call`].
    pub action: u32,
}

impl Edge {
    pub const CALL: u32 = 1 << 31;
    /// Adds one to the count of the frame that takes it.
    pub const TICK: u32 = 1 << 30;
    /// No other edge takes these symbols, nor can one after a return.
    pub const SOLE: u32 = 1 << 29;

    #[inline]
    pub fn is(&self, flag: u32) -> bool {
        self.action & flag != 0
    }

    #[inline]
    pub fn target(&self) -> u32 {
        self.action & (Self::SOLE - 1)
    }
}

/// A call of a rule, with the bounds on its ticks.
#[derive(Clone, Copy, PartialEq, Eq, Hash, FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
pub struct Call {
    pub entry: u32,
    /// Where the caller goes on, or [`Call::TAIL`].
    pub resume: u32,
    pub min: u32,
    pub max: u32,
}

impl Call {
    /// The caller has nothing left to do, so no frame is pushed.
    pub const TAIL: u32 = u32::MAX;
}

/// For a counted state, the cost of returning after exactly `t` more ticks, for every `t`: a run
/// of `prefix + period` costs, of which the last `period` repeat, growing by `growth` each time.
#[derive(Clone, Copy, PartialEq, Eq, Hash, FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
pub struct Lengths {
    pub start: u32,
    pub prefix: u32,
    pub period: u32,
    pub growth: u32,
}

impl Lengths {
    /// The stored run of costs.
    pub fn row<'a>(&self, costs: &'a [u32]) -> &'a [u32] {
        &costs[self.start as usize..][..(self.prefix + self.period) as usize]
    }

    /// The least cost of returning after a number of ticks in `need..=room`.
    #[inline]
    pub fn cost(&self, costs: &[u32], need: u32, room: u32) -> u32 {
        self.candidates(costs, need, room).min().unwrap_or(NEVER)
    }

    /// The costs for `need..=room` ticks, up to where they only repeat and grow.
    #[inline]
    fn candidates(&self, costs: &[u32], need: u32, room: u32) -> impl Iterator<Item = u32> {
        let row = self.row(costs);
        let last = room.min(need.max(self.prefix).saturating_add(self.period - 1));
        (need..last.saturating_add(1)).map(move |ticks| match row.get(ticks as usize) {
            Some(&cost) => cost,
            None => {
                let laps = (ticks - self.prefix) / self.period;
                let cost = row[(ticks - laps * self.period) as usize];
                add_costs(cost, laps.saturating_mul(self.growth).min(NEVER - 1))
            }
        })
    }
}

/// Adds costs, so that the sum is [`NEVER`] only if a term is.
#[inline]
pub fn add_costs(a: u32, b: u32) -> u32 {
    a.saturating_add(b).min(NEVER - 1).max(a).max(b)
}

/// The token ids `lo..=hi`, which also match as `symbol`. Sorted and disjoint.
#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
pub struct TokenRange {
    pub lo: u32,
    pub hi: u32,
    pub symbol: u32,
}

/// The arrays of an automaton that is being written.
#[derive(Default)]
pub struct Parts {
    pub states: Vec<State>,
    pub edges: Vec<Edge>,
    pub calls: Vec<Call>,
    pub lengths: Vec<Lengths>,
    pub costs: Vec<u32>,
    pub token_ranges: Vec<TokenRange>,
}

/// An automaton whose indices have been checked.
#[derive(Clone)]
pub struct Automaton {
    pub(crate) section: Slice<u8>,
    states: Slice<State>,
    edges: Slice<Edge>,
    calls: Slice<Call>,
    lengths: Slice<Lengths>,
    costs: Slice<u32>,
    token_ranges: Slice<TokenRange>,
}

impl Automaton {
    pub fn new(parts: &Parts) -> Result<Self, Flaw> {
        Self::load(arrays::write(&[
            parts.states.as_bytes(),
            parts.edges.as_bytes(),
            parts.calls.as_bytes(),
            parts.lengths.as_bytes(),
            parts.costs.as_bytes(),
            parts.token_ranges.as_bytes(),
        ]))
    }

    pub(crate) fn load(section: Slice<u8>) -> Result<Self, Flaw> {
        let mut reader = arrays::Reader::new(&section);
        let automaton = Self {
            states: reader.array()?,
            edges: reader.array()?,
            calls: reader.array()?,
            lengths: reader.array()?,
            costs: reader.array()?,
            token_ranges: reader.array()?,
            section,
        };
        automaton.validate().map(|()| automaton)
    }

    fn validate(&self) -> Result<(), Flaw> {
        ensure((2..Edge::SOLE as usize).contains(&self.states.len()), "has no start state")?;
        let states = &self.states[..self.states.len() - 1];
        for &Lengths { start, prefix, period, .. } in &*self.lengths {
            let end = start.checked_add(prefix).and_then(|end| end.checked_add(period));
            let fits = end.is_some_and(|end| end as usize <= self.costs.len());
            ensure(period > 0 && fits, "has a bad row of costs")?;
        }
        for call in &*self.calls {
            let enters = states.get(call.entry as usize).is_some_and(|to| to.is(State::ENTRY));
            let resumes = call.resume == Call::TAIL || (call.resume as usize) < states.len();
            ensure(enters && resumes && call.min <= call.max, "has a bad call")?;
        }
        for (id, (state, next)) in (0..).zip(states.iter().zip(&self.states[1..])) {
            let has_row = !state.is(State::COUNTED) || (state.cost as usize) < self.lengths.len();
            let idle_entry = state.is(State::ENTRY) && state.is(State::RETURNS);
            ensure(has_row && !idle_entry, "has a bad state")?;
            let edges = self.edges.get(state.first_edge as usize..next.first_edge as usize);
            let lowest_callee = if state.is(State::ENTRY) { id + 1 } else { 0 };
            for edge in edges.ok_or("has a state whose edges do not fit")? {
                let target = edge.target() as usize;
                let sound = match edge.is(Edge::CALL) {
                    true => self.calls.get(target).is_some_and(|call| call.entry >= lowest_callee),
                    false => target < states.len(),
                };
                ensure(sound, "has a bad edge")?;
            }
        }
        let symbols = u32::from(TOKEN_SYMBOLS)..=u32::from(u16::MAX);
        ensure(self.token_ranges.iter().all(|r| symbols.contains(&r.symbol)), "has a bad symbol")
    }

    pub fn state_count(&self) -> usize {
        self.states.len() - 1
    }

    pub fn edge_count(&self) -> usize {
        self.edges.len()
    }

    #[inline]
    pub fn state(&self, id: u32) -> &State {
        &self.states[id as usize]
    }

    #[inline]
    pub fn edges(&self, id: u32) -> &[Edge] {
        &self.edges[self.state(id).first_edge as usize..self.state(id + 1).first_edge as usize]
    }

    #[inline]
    pub fn call(&self, edge: &Edge) -> &Call {
        &self.calls[edge.target() as usize]
    }

    /// The finishing lengths of a counted state, and the costs that they index.
    #[inline]
    pub fn lengths(&self, id: u32) -> Option<(&Lengths, &[u32])> {
        let state = self.state(id);
        state.is(State::COUNTED).then(|| (&self.lengths[state.cost as usize], &*self.costs))
    }

    pub fn token_ranges(&self) -> &[TokenRange] {
        &self.token_ranges
    }

    /// The symbol that `token` matches as a whole, if the grammar names it.
    #[inline]
    pub fn token_symbol(&self, token: u32) -> Option<u16> {
        let at = self.token_ranges.partition_point(|range| range.hi < token);
        self.token_ranges.get(at).filter(|range| range.lo <= token).map(|range| range.symbol as u16)
    }

    /// The tokens that suffice to return from `frame`, or [`NEVER`] if its count rules that out.
    #[inline]
    pub fn cost(&self, frame: &Frame) -> u32 {
        match self.lengths(frame.state) {
            Some((lengths, costs)) => lengths.cost(costs, frame.need, frame.room),
            None => self.state(frame.state).cost,
        }
    }

    /// Whether the count of `frame` leaves it some way to return.
    #[inline]
    pub fn can_finish(&self, frame: &Frame) -> bool {
        self.lengths(frame.state).is_none_or(|(lengths, costs)| {
            lengths.candidates(costs, frame.need, frame.room).any(|cost| cost != NEVER)
        })
    }

    #[inline]
    pub fn can_return(&self, frame: &Frame) -> bool {
        self.state(frame.state).is(State::RETURNS) && frame.need == 0
    }
}
