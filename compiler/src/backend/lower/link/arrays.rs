//! Appends the arrays of fragments to those of one automaton, and renumbers what they refer to.

use super::token_edges;
use crate::backend::lower::fragment::{Fragment, UnitFacts};
use crate::backend::lower::symbols::{SymbolInterval, SymbolSet};
use crate::base::{Diagnostic, Id, Meter};
use sgc_runtime::internal::automaton::{
    Action, AutomatonArrays, Call, CallId, Edge, EdgeTarget, State, StateId, TokenRange,
};
use sgc_runtime::internal::collection::{
    Collection, CollectionArrays, CollectionId, Mark, MarkId, Outlook, Span,
};
use sgc_runtime::internal::cost::CostRow;

/// Where the items of one fragment begin.
pub(super) struct Offsets {
    state: StateId,
    call: CallId,
    mark: MarkId,
    collection: CollectionId,
}

impl Offsets {
    fn move_state(&self, state: StateId) -> StateId {
        self.state.plus(state.index())
    }

    #[inline]
    fn move_action(&self, action: Action, is_sole: bool) -> Action {
        let moved = match action.target() {
            EdgeTarget::Shift(state) => Action::shift(self.move_state(state)),
            EdgeTarget::Call(call) => Action::call(self.call.plus(call.index())),
            EdgeTarget::Mark(mark) => Action::mark(self.mark.plus(mark.index())),
        };
        moved.with_tick(action.ticks()).with_sole(is_sole)
    }

    pub fn move_facts(&self, facts: &UnitFacts) -> UnitFacts {
        let mut facts = facts.clone();
        if let Some(collection) = &mut facts.collection {
            collection.id = self.collection.plus(collection.id.index());
            collection.after_separator = collection.after_separator.map(|it| self.move_state(it));
        }
        facts
    }
}

pub(super) struct ArrayJoiner {
    joined: AutomatonArrays,
}

impl ArrayJoiner {
    /// `token_ranges` are classes that all of `fragments` can be told in.
    pub fn new(token_ranges: Vec<TokenRange>, fragments: &[&Fragment]) -> Self {
        let mut joined = AutomatonArrays { token_ranges, ..AutomatonArrays::default() };
        let all_arrays = fragments.iter().map(|fragment| &fragment.arrays);
        joined.states.as_mut_vec().reserve(all_arrays.clone().map(|it| it.states.len()).sum());
        joined.edges.as_mut_vec().reserve(all_arrays.map(|it| it.edges.len()).sum());
        Self { joined }
    }

    /// Adds `fragment`, whose imports have these `entries`, and which `follow` can come after.
    pub fn add(
        &mut self,
        fragment: &Fragment,
        entries: &[StateId],
        follow: &SymbolSet,
        meter: &mut Meter<'_>,
    ) -> Result<Offsets, Diagnostic> {
        let joined = &self.joined;
        let offsets = Offsets {
            state: joined.states.next_id(),
            call: joined.calls.next_id(),
            mark: joined.collections.marks.next_id(),
            collection: joined.collections.collections.next_id(),
        };
        self.add_states(fragment, &offsets, follow, meter)?;

        let (joined, arrays) = (&mut self.joined, &fragment.arrays);
        for &call in arrays.calls.iter() {
            let entry = match call.entry.index().checked_sub(fragment.state_count()) {
                Some(import) => entries[import],
                None => offsets.move_state(call.entry),
            };
            let is_tail = call.resume == Call::TAIL;
            let resume = if is_tail { Call::TAIL } else { offsets.move_state(call.resume) };
            joined.calls.push(Call { entry, resume, ..call });
        }
        for &row in arrays.cost_rows.iter() {
            joined.cost_rows.push(CostRow { start: joined.costs.len() as u32 + row.start, ..row });
        }
        joined.costs.extend(&arrays.costs);
        add_collections(&mut joined.collections, &arrays.collections, &offsets);
        Ok(offsets)
    }

    fn add_states(
        &mut self,
        fragment: &Fragment,
        offsets: &Offsets,
        follow: &SymbolSet,
        meter: &mut Meter<'_>,
    ) -> Result<(), Diagnostic> {
        let AutomatonArrays { states, edges, token_ranges, cost_rows, collections, .. } =
            &mut self.joined;
        let (first_row, first_outlook) = (cost_rows.next_id(), collections.outlooks.next_id());
        let own_ranges = &fragment.arrays.token_ranges;
        let has_other_classes = !own_ranges.is_empty() && own_ranges != token_ranges;
        for (id, &unit) in fragment.unit_of.enumerate() {
            let [state, next] = [id, id.plus(1)].map(|id| fragment.arrays.states[id]);
            let first_edge = edges.next_id();
            states.push(state.moved(first_edge, first_row, first_outlook));

            let can_end_fragment = state.returns() && fragment.callers[unit].is_last;
            let own_edges = fragment.arrays.edges.range(state.first_edge..next.first_edge);
            edges.as_mut_vec().extend(own_edges.iter().map(|&Edge { lo, hi, action }| {
                let has_rival = can_end_fragment && follow.overlaps(SymbolInterval { lo, hi });
                Edge { lo, hi, action: offsets.move_action(action, action.is_sole() && !has_rival) }
            }));
            if has_other_classes && own_edges.last().is_some_and(token_edges::takes_tokens) {
                meter.spend(token_ranges.len())?;
                let edges = edges.as_mut_vec();
                token_edges::renumber(edges, first_edge.index(), own_ranges, token_ranges);
            }
        }
        Ok(())
    }

    pub fn finish(mut self) -> AutomatonArrays {
        self.joined.states.push(State::end_marker(self.joined.edges.next_id()));
        self.joined
    }
}

fn add_collections(joined: &mut CollectionArrays, added: &CollectionArrays, offsets: &Offsets) {
    let moved = |span: Span, offset: usize| Span {
        start: span.start + offset as u32,
        end: span.end + offset as u32,
    };
    for &collection in added.collections.iter() {
        joined.collections.push(Collection {
            members: moved(collection.members, joined.members.len()),
            diagram: moved(collection.diagram, joined.diagram_edges.len()),
            ..collection
        });
    }
    for &mark in added.marks.iter() {
        let collection = offsets.collection.plus(mark.collection.index());
        joined.marks.push(Mark { target: offsets.move_state(mark.target), collection, ..mark });
    }
    for &outlook in added.outlooks.iter() {
        let routes = moved(outlook.routes, joined.routes.len());
        joined.outlooks.push(Outlook { routes, ..outlook });
    }
    joined.members.extend(&added.members);
    joined.diagram_edges.extend(&added.diagram_edges);
    joined.routes.extend(&added.routes);
}
