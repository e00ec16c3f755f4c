//! Joins the [parts](super::part) of a table, and stores what several of them have only once.

use super::part::{
    CaseListId, EntryKey, Overhangs, PartEntry, TablePart, TokenListId, first_overhangs,
};
use crate::backend::offsets::{first_of_each, in_order_of_keys};
use crate::base::{Id, IdVec, SlicePool};
use rustc_hash::FxHashSet;
use sgc_runtime::internal::automaton::{Automaton, StateId};
use sgc_runtime::internal::collection::Goal;
use sgc_runtime::internal::table::{
    DenseSet, Guard, MaskCase, MaskCaseId, OverhangId, OwnSetId, TableArrays, TableEntry,
    TableEntryId, TokenListPosition,
};

const MISSING: MaskCase = {
    let mut case = MaskCase::EMPTY;
    case.overhang = OverhangId::MISSING;
    case
};

pub(super) struct TableLinker<'a> {
    automaton: &'a Automaton,
    entries: Vec<PartEntry>,
    cases: SlicePool<CaseListId, MaskCase>,
    lists: SlicePool<TokenListId, u32>,
    own_sets: SlicePool<OwnSetId, u32>,
    overhangs: Overhangs,
    goals: Vec<Goal>,
    /// The overhangs that lack some of their entries.
    unfinished: FxHashSet<OverhangId>,
}

/// What the numbers of one part come to in the table.
struct Renumbering {
    first_state: StateId,
    first_goal: u32,
    lists: IdVec<TokenListId, TokenListPosition>,
    own_sets: IdVec<OwnSetId, OwnSetId>,
    overhangs: IdVec<OverhangId, OverhangId>,
}

impl<'a> TableLinker<'a> {
    /// A linker with space for `parts`.
    pub fn new<'p>(
        automaton: &'a Automaton,
        parts: impl Iterator<Item = &'p TablePart> + Clone,
    ) -> Self {
        let total = |count: fn(&TablePart) -> usize| parts.clone().map(count).sum();
        Self {
            automaton,
            entries: Vec::with_capacity(total(|part| part.entries.len())),
            cases: SlicePool::with_capacity(
                total(|part| part.cases.len()),
                total(|part| part.cases.items().len()),
            ),
            lists: SlicePool::with_capacity(
                total(|part| part.lists.len()),
                total(|part| part.lists.items().len()),
            ),
            own_sets: SlicePool::with_capacity(0, total(|part| part.own_sets.items().len())),
            overhangs: first_overhangs(),
            goals: Vec::new(),
            unfinished: FxHashSet::default(),
        }
    }

    /// Adds `part`, whose fragment begins at `first_state`.
    pub fn add(&mut self, part: &TablePart, first_state: StateId) {
        let add_list = |id| {
            let (id, offset) = part.inner_lists.get(&id).copied().unwrap_or((id, 0));
            let id = self.lists.intern_from(&part.lists, id);
            TokenListPosition::from_index(self.lists.range(id).start + offset)
        };
        let add_set = |id| self.own_sets.intern_from(&part.own_sets, id);
        let add_overhang = |id| self.overhangs.intern_from(&part.overhangs, id);
        let numbers = Renumbering {
            first_state,
            first_goal: self.goals.len() as u32,
            lists: part.lists.ids().map(add_list).collect(),
            own_sets: part.own_sets.ids().map(add_set).collect(),
            overhangs: part.overhangs.ids().map(add_overhang).collect(),
        };
        self.goals.extend(&part.goals);
        self.unfinished.extend(part.unfinished.iter().map(|&id| numbers.overhangs[id]));

        let mut cases = Vec::new();
        let add_cases = |id| {
            cases.clear();
            cases.extend(part.cases.range(id).map_while(|position| numbers.case(part, position)));
            let is_whole = cases.len() == part.cases[id].len();
            self.cases.intern(if is_whole { &cases } else { &[MISSING] })
        };
        let case_lists: IdVec<CaseListId, _> = part.cases.ids().map(add_cases).collect();
        self.entries.extend(part.entries.iter().map(|&PartEntry { key, cases, worst_cost }| {
            let state = first_state.plus(key.state.index());
            let key = EntryKey { state, overhang: numbers.overhangs[key.overhang] };
            PartEntry { key, cases: case_lists[cases], worst_cost }
        }));
    }

    /// Marks as missing the states before `end`, which have no part, and all that could lead to them.
    pub fn leave_out_states_before(&mut self, end: StateId) {
        let cases = self.cases.intern(&[MISSING]);
        for state in StateId::all(end.index()).filter(|&it| !self.automaton.state(it).is_entry()) {
            let key = EntryKey { state, overhang: OverhangId::WHOLE };
            self.entries.push(PartEntry { key, cases, worst_cost: 0 });
        }
        self.unfinished.extend(self.overhangs.ids());
    }

    pub fn finish(self) -> TableArrays {
        let states = self.entries.iter().map(|entry| entry.key.state);
        let first_entries = first_of_each(self.automaton.state_count(), states);
        let entries = self.sorted_entries(&first_entries);
        let mut cases = self.cases.into_items();
        if !self.unfinished.is_empty() {
            for case in cases.iter_mut().filter(|case| self.unfinished.contains(&case.overhang)) {
                case.overhang = OverhangId::MISSING;
            }
        }
        TableArrays {
            first_entries,
            entries,
            cases: cases.into(),
            listed_tokens: self.lists.into_items().into(),
            own_sets: self.own_sets.into_items(),
            goals: self.goals,
        }
    }

    /// The entries by state, and then by overhang.
    fn sorted_entries(
        &self,
        first_entries: &IdVec<StateId, TableEntryId>,
    ) -> IdVec<TableEntryId, TableEntry> {
        let stored = |entry: &PartEntry| {
            let cases = self.cases.range(entry.cases);
            TableEntry {
                overhang: entry.key.overhang,
                first_case: MaskCaseId::from_index(cases.start),
                end_case: MaskCaseId::from_index(cases.end),
                worst_cost: entry.worst_cost,
            }
        };
        let mut sorted =
            in_order_of_keys(&self.entries, first_entries, |it| (it.key.state, stored(it)));
        for ends in first_entries.windows(2) {
            let of_state = &mut (*sorted)[ends[0].index()..ends[1].index()];
            of_state.sort_unstable_by_key(|entry| entry.overhang);
        }
        sorted
    }
}

impl Renumbering {
    /// The case at `position` in `part`, unless the table has no number left for its dense set.
    #[inline]
    fn case(&self, part: &TablePart, position: usize) -> Option<MaskCase> {
        let mut case = part.cases.items()[position];
        if let Some(list) = part.list_of_case[position] {
            let old_start = part.lists.range(list).start;
            case.first_listed = self.lists[list].plus(case.first_listed.index() - old_start);
            case.end_listed = self.lists[list].plus(case.end_listed.index() - old_start);
        }
        if let Some(&overhang) = self.overhangs.try_get(case.overhang) {
            case.overhang = overhang;
        }
        if let Some(DenseSet::Own(set)) = case.dense_set() {
            let set = Some(self.own_sets[set]).filter(|set| set.index() < DenseSet::MAX_OWN)?;
            case = case.with_dense_set(Some(DenseSet::Own(set)));
        }
        Some(case.with_guard(self.guard(case.guard())))
    }

    #[inline]
    fn guard(&self, guard: Guard) -> Guard {
        // No token ends in a fragment's first state, so that stands only for the start.
        let moved = |state: StateId| match state {
            StateId::START => state,
            _ => self.first_state.plus(state.index()),
        };
        match guard {
            Guard::Finishes { ticks, state } => Guard::Finishes { ticks, state: moved(state) },
            Guard::Reaches { state } => Guard::Reaches { state: moved(state) },
            Guard::After { path, state } => {
                Guard::After { path: self.first_goal + path, state: moved(state) }
            }
            _ => guard,
        }
    }
}
