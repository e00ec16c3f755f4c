//! The pushdown automaton that a grammar compiles to.
//!
//! Its symbols are the 256 bytes, then one for each class of whole tokens that the grammar names.
//! An edge either *shifts* a symbol, which consumes it, or *calls* a rule, whose entry state then
//! meets the same symbol. An edge of a *counted* rule may also *tick*, and each call of such a rule
//! says how many ticks it must have. So strings of 2 to 5 characters and strings of up to 80 share
//! one rule, in which every character ticks. An edge of a [collection](super::collection) may
//! carry a *mark*, which records a member in its frame.
//!
//! Loading checks every id, and that the calls made without shifting go to ever higher states. So
//! no step can panic or loop, whatever the file held.

mod records;

pub use records::{
    Action, Call, CallId, Edge, EdgeId, EdgeTarget, FIRST_TOKEN_SYMBOL, MAX_BOUND, State,
    StateCost, StateFlags, StateId, Symbol, TokenClassId, TokenRange, UNBOUNDED,
};

use super::collection::{CollectionArrays, Collections};
use super::cost::{CostRow, CostRowId, TickCosts};
use super::frame::Frame;
use crate::format::buffer::{IdSlice, SharedSlice};
use crate::format::{Flaw, arrays, ensure};
use crate::ids::{Id, IdVec};
use zerocopy::IntoBytes;

/// The arrays of an automaton that is being written.
#[derive(Default)]
pub struct AutomatonArrays {
    /// The states, then a [`State::end_marker`].
    pub states: IdVec<StateId, State>,
    pub edges: IdVec<EdgeId, Edge>,
    pub calls: IdVec<CallId, Call>,
    pub cost_rows: IdVec<CostRowId, CostRow>,
    /// The costs that the rows list, one row after another.
    pub costs: Vec<u32>,
    pub token_ranges: Vec<TokenRange>,
    /// These have a section of their own.
    pub collections: CollectionArrays,
}

/// An automaton whose ids have been checked. It has the arrays of [`AutomatonArrays`].
#[derive(Clone)]
pub struct Automaton {
    /// The bytes that the arrays lie in.
    pub(crate) section: SharedSlice<u8>,
    states: IdSlice<StateId, State>,
    edges: IdSlice<EdgeId, Edge>,
    calls: IdSlice<CallId, Call>,
    cost_rows: IdSlice<CostRowId, CostRow>,
    costs: SharedSlice<u32>,
    token_ranges: SharedSlice<TokenRange>,
    collections: Collections,
}

impl Automaton {
    /// Lays the arrays out as in a file, and checks them as loading does.
    pub fn new(arrays: &AutomatonArrays) -> Result<Self, Flaw> {
        let section = arrays::write(&[
            arrays.states.as_bytes(),
            arrays.edges.as_bytes(),
            arrays.calls.as_bytes(),
            arrays.cost_rows.as_bytes(),
            arrays.costs.as_bytes(),
            arrays.token_ranges.as_bytes(),
        ]);
        Self::load(section, Collections::new(&arrays.collections)?)
    }

    pub(crate) fn load(section: SharedSlice<u8>, collections: Collections) -> Result<Self, Flaw> {
        let mut reader = arrays::ArrayReader::new(&section);
        let automaton = Self {
            states: reader.array()?.into(),
            edges: reader.array()?.into(),
            calls: reader.array()?.into(),
            cost_rows: reader.array()?.into(),
            costs: reader.array()?,
            token_ranges: reader.array()?,
            collections,
            section,
        };
        automaton.validate()?;
        Ok(automaton)
    }

    fn validate(&self) -> Result<(), Flaw> {
        // The least that there can be is the start and the end marker.
        ensure((2..Action::ID_LIMIT).contains(&self.states.len()), "has no start state")?;
        for row in self.cost_rows.iter() {
            ensure(row.is_valid(self.costs.len()), "has a bad row of costs")?;
        }
        for call in self.calls.iter() {
            let enters = self.has_state(call.entry) && self.state(call.entry).is_entry();
            let resumes = call.resume == Call::TAIL || self.has_state(call.resume);
            ensure(enters && resumes && call.min <= call.max, "has a bad call")?;
        }
        for mark in self.collections.marks.iter() {
            ensure(self.has_state(mark.target), "has a mark that leads nowhere")?;
        }
        for id in self.state_ids() {
            self.validate_state(id)?;
        }
        let token_symbols = u32::from(FIRST_TOKEN_SYMBOL)..=u32::from(Symbol::MAX);
        for range in self.token_ranges.iter() {
            ensure(token_symbols.contains(&range.symbol), "has a bad symbol")?;
        }
        Ok(())
    }

    fn validate_state(&self, id: StateId) -> Result<(), Flaw> {
        let state = self.state(id);
        let has_cost = match state.cost() {
            StateCost::Fixed(_) => true,
            StateCost::Counted(row) => self.cost_rows.try_get(row).is_some(),
            StateCost::Collected(outlook) => self.collections.outlooks.try_get(outlook).is_some(),
        };
        let matches_nothing = state.is_entry() && state.returns();
        ensure(has_cost && !matches_nothing, "has a bad state")?;

        let edges = self.edges.try_range(state.first_edge..self.state(id.plus(1)).first_edge);
        // An entry's calls are made before anything is shifted, so they must not go round.
        let lowest_callee = if state.is_entry() { id.plus(1) } else { StateId::START };
        for edge in edges.ok_or("has a state whose edges do not fit")? {
            let is_valid = match edge.action.target() {
                EdgeTarget::Shift(target) => self.has_state(target),
                EdgeTarget::Mark(mark) => self.collections.marks.try_get(mark).is_some(),
                EdgeTarget::Call(call) => {
                    self.calls.try_get(call).is_some_and(|call| call.entry >= lowest_callee)
                }
            };
            ensure(is_valid, "has a bad edge")?;
        }
        Ok(())
    }

    pub fn state_count(&self) -> usize {
        // The last record is the end marker.
        self.states.len() - 1
    }

    pub fn state_ids(&self) -> impl Iterator<Item = StateId> + use<> {
        StateId::all(self.state_count())
    }

    pub fn has_state(&self, id: StateId) -> bool {
        id.index() < self.state_count()
    }

    /// Whether any rule is counted.
    #[inline]
    pub fn has_counts(&self) -> bool {
        !self.cost_rows.is_empty()
    }

    pub fn edge_count(&self) -> usize {
        self.edges.len()
    }

    #[inline]
    pub fn state(&self, id: StateId) -> &State {
        &self.states[id]
    }

    #[inline]
    pub fn edges(&self, id: StateId) -> &[Edge] {
        self.edges.range(self.state(id).first_edge..self.state(id.plus(1)).first_edge)
    }

    #[inline]
    pub fn call(&self, id: CallId) -> &Call {
        &self.calls[id]
    }

    #[inline]
    pub fn collections(&self) -> &Collections {
        &self.collections
    }

    pub fn token_ranges(&self) -> &[TokenRange] {
        &self.token_ranges
    }

    /// The class that `token` matches as a whole, if the grammar names it.
    #[inline]
    pub fn token_class(&self, token: u32) -> Option<TokenClassId> {
        let position = self.token_ranges.partition_point(|range| range.hi < token);
        let range = self.token_ranges.get(position)?;
        if range.lo <= token { Some(range.class()) } else { None }
    }

    /// What it costs to return from a state after each number of ticks, if the state is counted.
    #[inline]
    pub fn tick_costs(&self, id: StateId) -> Option<TickCosts<'_>> {
        match self.state(id).cost() {
            StateCost::Fixed(_) | StateCost::Collected(_) => None,
            StateCost::Counted(row) => Some(self.cost_rows[row].read(&self.costs)),
        }
    }

    /// The tokens that suffice to return from `frame`, or [`NEVER`](super::cost::NEVER) if its
    /// count rules that out. Inside a collection, this leaves out the members that are still needed,
    /// which [`Stacks::frame_cost`](super::stack::Stacks::frame_cost) adds.
    #[inline]
    pub fn cost(&self, frame: &Frame) -> u32 {
        match self.state(frame.state).cost() {
            StateCost::Fixed(cost) => cost,
            StateCost::Counted(row) => {
                self.cost_rows[row].read(&self.costs).least(frame.need, frame.room)
            }
            StateCost::Collected(outlook) => self.collections.outlook(outlook).worst_cost,
        }
    }

    /// Whether `frame` has some way to return, now or later, that fits its count.
    #[inline]
    pub fn can_finish(&self, frame: &Frame) -> bool {
        match self.tick_costs(frame.state) {
            Some(costs) => costs.can_finish(frame.need, frame.room),
            None => true,
        }
    }

    /// Whether `frame` may return without another symbol.
    #[inline]
    pub fn can_return(&self, frame: &Frame) -> bool {
        self.state(frame.state).returns() && frame.need == 0
    }
}
