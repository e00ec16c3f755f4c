//! The subset construction, within each unit, with a call taken as one more symbol.
//!
//! Each new state stands for a set of NFA states, so `"ab" | "ac"` gets one edge for `a`. No empty
//! edge is left, and two edges of a state that both tick, or both do not, share no symbol and no
//! callee. A call may still begin with the same symbol as another edge.
//!
//! Subsets can be exponentially many. Once those that merge several targets outnumber the unit's
//! NFA states a few times over, no more are made. An edge is repeated for each of its targets
//! instead, and the matcher follows them all.

use super::left_recursion::Openings;
use super::minimise::minimise;
use super::nfa::{EmptyClosure, Nfa, NfaItem, NfaStateId, NfaUnit};
use super::symbols::{OnSymbols, split_overlaps};
use super::unit::{EdgeLabel, MatchEdge, Unit, UnitEdge, UnitId, UnitState, UnitStateId};
use crate::base::{Diagnostic, Id, IdVec, Meter, SlicePool, define_id};

/// The subsets that merge several targets which any unit may have, however small it is.
const MERGED_SUBSETS_PER_UNIT: usize = 256;
/// The further such subsets that a unit may have for each of its NFA states.
const MERGED_SUBSETS_PER_NFA_STATE: usize = 4;

/// Builds and minimises the units that the root leads to.
pub(super) fn determinise(
    nfa: &Nfa,
    openings: &Openings,
    meter: &mut Meter<'_>,
) -> Result<IdVec<UnitId, Unit>, Diagnostic> {
    let mut units = IdVec::filled(Unit::default(), nfa.units.len());
    let mut closure = EmptyClosure::new(nfa);
    let mut state_of_target = IdVec::filled(None, nfa.state_count());
    let mut earlier_states = 0;
    let mut called = vec![UnitId::ROOT];
    while let Some(id) = called.pop() {
        if !units[id].states.is_empty() {
            continue;
        }
        let NfaUnit { start, end, is_counted, state_count } = nfa.units[id];
        let mut entry = UnitState::default();
        // Any other unit leaves its empty match to its callers.
        if id == UnitId::ROOT && !nfa.is_module {
            closure.search(nfa, [start], end);
            entry.returns = closure.returns();
        }
        let mut builder = UnitBuilder {
            nfa,
            end,
            closure: &mut closure,
            meter,
            earlier_states,
            states: vec![entry].into(),
            subsets: SlicePool::with_capacity(state_count, state_count),
            unit: id,
            state_of_target: &mut state_of_target,
            merges_left: MERGED_SUBSETS_PER_UNIT + MERGED_SUBSETS_PER_NFA_STATE * state_count,
        };
        builder.build(&openings[id])?;
        earlier_states += builder.states.len();
        let is_deterministic = builder.merges_left > 0;
        let collection = nfa.collections.get(&id).cloned();
        let import = nfa.imports.get(&id).cloned();
        let states = minimise(builder.states);
        units[id] = Unit { is_counted, collection, import, is_deterministic, states };
        called.extend(units[id].callees().map(|callee| callee.unit));
    }
    Ok(units)
}

define_id! {
    /// A subset of the NFA states of one unit.
    struct NfaSubsetId;
}

impl NfaSubsetId {
    /// The state that stands for the subset. These come after the entry, which has no subset.
    fn state(self) -> UnitStateId {
        UnitStateId::from_index(self.index() + 1)
    }
}

/// A [`MatchEdge`] without its label.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct UnlabelledEdge {
    ticks: bool,
    to: NfaStateId,
}

/// The subset construction for one unit.
struct UnitBuilder<'a, 'm> {
    nfa: &'a Nfa,
    /// The NFA state in which the unit ends.
    end: NfaStateId,
    closure: &'a mut EmptyClosure,
    meter: &'a mut Meter<'m>,
    /// The states that other units have made, which count towards the same limit.
    earlier_states: usize,
    states: IdVec<UnitStateId, UnitState>,
    subsets: SlicePool<NfaSubsetId, NfaItem>,
    unit: UnitId,
    /// The state for each NFA state that was an edge's only target, and the last unit in which it
    /// was one. This saves most searches.
    state_of_target: &'a mut IdVec<NfaStateId, Option<(UnitId, UnitStateId)>>,
    /// How many more subsets may merge several targets.
    merges_left: usize,
}

impl UnitBuilder<'_, '_> {
    fn build(&mut self, opening: &[MatchEdge<NfaStateId>]) -> Result<(), Diagnostic> {
        let mut nfa_edges = opening.to_vec();
        let mut buffer = Vec::new();
        group_by_label(&mut nfa_edges, &mut buffer);
        self.states[UnitStateId::ENTRY].edges = self.merge_edges(&nfa_edges)?;

        // Merging edges adds subsets, so the end of this loop moves.
        let mut subset = NfaSubsetId::from_index(0);
        while subset.index() < self.subsets.len() {
            nfa_edges.clear();
            nfa_edges.extend(self.nfa.edges_of_subset(&self.subsets[subset]));
            group_by_label(&mut nfa_edges, &mut buffer);
            self.states[subset.state()].edges = self.merge_edges(&nfa_edges)?;
            subset = subset.plus(1);
        }
        Ok(())
    }

    /// Makes one edge of each run of `nfa_edges` that differ only in their targets, if it may.
    fn merge_edges(
        &mut self,
        nfa_edges: &[MatchEdge<NfaStateId>],
    ) -> Result<Vec<UnitEdge>, Diagnostic> {
        self.meter.spend(nfa_edges.len())?;
        self.meter.check_states(self.earlier_states + self.states.len())?;
        let mut edges = Vec::with_capacity(nfa_edges.len());
        for group in nfa_edges.chunk_by(|a, b| a.ticks == b.ticks && a.label == b.label) {
            if group.len() > 1
                && let Some(state) = self.state_for_all_targets(group)?
            {
                edges.push(group[0].leading_to(state));
                continue;
            }
            for edge in group {
                edges.push(edge.leading_to(self.state_for_target(edge.to)?));
            }
        }
        Ok(edges)
    }

    fn state_for_target(&mut self, target: NfaStateId) -> Result<UnitStateId, Diagnostic> {
        if let Some((unit, state)) = self.state_of_target[target]
            && unit == self.unit
        {
            return Ok(state);
        }
        self.meter.spend(self.closure.search(self.nfa, [target], self.end))?;
        let state = self.state_for_last_search();
        self.state_of_target[target] = Some((self.unit, state));
        Ok(state)
    }

    /// The state for the targets of several `edges`, unless it is new and no more may be made.
    fn state_for_all_targets(
        &mut self,
        edges: &[MatchEdge<NfaStateId>],
    ) -> Result<Option<UnitStateId>, Diagnostic> {
        let targets = edges.iter().map(|edge| edge.to);
        self.meter.spend(self.closure.search(self.nfa, targets, self.end))?;
        if let Some(subset) = self.subsets.find(&self.closure.subset) {
            return Ok(Some(subset.state()));
        }
        if self.merges_left == 0 {
            return Ok(None);
        }
        self.merges_left -= 1;
        Ok(Some(self.state_for_last_search()))
    }

    fn state_for_last_search(&mut self) -> UnitStateId {
        let state = self.subsets.intern(&self.closure.subset).state();
        if state == self.states.next_id() {
            self.states.push(UnitState { returns: self.closure.returns(), edges: Vec::new() });
        }
        state
    }
}

/// Cuts `edges` until any two labels are equal or disjoint, and sorts those that can merge next to
/// each other. Calls and marks come first. `buffer` is empty before and after.
fn group_by_label(
    edges: &mut Vec<MatchEdge<NfaStateId>>,
    buffer: &mut Vec<OnSymbols<UnlabelledEdge>>,
) {
    if edges.len() < 2 {
        return;
    }
    edges.retain(|&MatchEdge { ticks, label, to }| match label {
        EdgeLabel::Symbols(symbols) => {
            buffer.push(OnSymbols { symbols, value: UnlabelledEdge { ticks, to } });
            false
        }
        EdgeLabel::Call(_) | EdgeLabel::Marked(..) => true,
    });
    edges.sort_unstable();
    edges.dedup();
    split_overlaps(buffer);
    for OnSymbols { symbols, value: UnlabelledEdge { ticks, to } } in buffer.drain(..) {
        edges.push(MatchEdge { ticks, label: EdgeLabel::Symbols(symbols), to });
    }
}
