//! Fills one [part](super::part) of the table, entry by entry.

use super::cases::CaseMaker;
use super::likeness::{Likeness, Likenesses};
use super::part::{CaseListId, EntryKey, ModuleTable, PartEntry, TablePart};
use super::walk::{Stopped, TrieWalker};
use crate::backend::Thresholds;
use crate::backend::lexicon::Lexicon;
use crate::backend::lower::{Lowered, UnitId};
use crate::base::parallel::Metered;
use crate::base::{Allowance, Diagnostic, Id, SlicePool, Work};
use rustc_hash::{FxHashMap, FxHashSet};
use sgc_runtime::internal::automaton::StateId;
use sgc_runtime::internal::table::{MaskCase, OverhangId, TableEntry};

/// The steps charged for each byte of the table, so that the work limit bounds its size too. At the
/// default limit, that is 250 MB. While parts are made on several threads, each may reach that.
const STEPS_PER_BYTE: usize = 8;

#[derive(Clone, Copy)]
pub(super) struct TableInputs<'a> {
    pub lowered: &'a Lowered,
    pub lexicon: &'a Lexicon,
    pub thresholds: Thresholds,
    /// The steps that other parts have taken, which count towards the same limit.
    pub earlier_steps: u64,
}

pub(super) struct PartBuilder<'a> {
    inputs: TableInputs<'a>,
    walker: TrieWalker<'a>,
    maker: CaseMaker<'a>,
    entries: Vec<PartEntry>,
    /// Entries with equal lists of cases share them.
    cases: SlicePool<CaseListId, MaskCase>,
    likenesses: Likenesses,
    /// The first entry that was made for each likeness in each unit.
    first_alike: FxHashMap<(Likeness, UnitId), PartEntry>,
    /// Whether this part has the entries for the overhangs that it finds.
    follows_overhangs: bool,
    /// The entries still to fill for those.
    pending: Vec<EntryKey>,
    /// Every key that has ever been pending.
    scheduled: FxHashSet<EntryKey>,
    /// The overhangs that have been handed down from each unit.
    handed_down: FxHashSet<(OverhangId, UnitId)>,
    exits: Vec<(OverhangId, UnitId)>,
    /// How much of the part's [size](Self::size) has been charged to the meter.
    bytes_charged: usize,
}

impl<'a> PartBuilder<'a> {
    /// A builder with space for about `state_count` states.
    pub fn new(inputs: TableInputs<'a>, state_count: usize, allowance: Allowance<'a>) -> Self {
        let TableInputs { lowered, lexicon, thresholds, earlier_steps } = inputs;
        let mut meter = allowance.meter(Work::Table);
        // Starting costs a step, so that work stops as soon as it reaches the limit, even one of zero.
        meter.add(1 + earlier_steps as usize);
        let mut walker = TrieWalker::new(lowered, &lexicon.trie, meter, thresholds);
        walker.reserve(2 * state_count);
        Self {
            inputs,
            walker,
            maker: CaseMaker::new(lexicon, thresholds, state_count),
            entries: Vec::with_capacity(2 * state_count),
            cases: SlicePool::with_capacity(state_count, 2 * state_count),
            likenesses: Likenesses::default(),
            first_alike: FxHashMap::default(),
            follows_overhangs: false,
            pending: Vec::new(),
            scheduled: FxHashSet::default(),
            handed_down: FxHashSet::default(),
            exits: Vec::new(),
            bytes_charged: 0,
        }
    }

    /// The part that has the entries of `states` for the whole trie, and no others.
    pub fn with_whole_entries(
        mut self,
        states: &[StateId],
    ) -> Result<Metered<TablePart>, Diagnostic> {
        let key_of = |&state: &StateId| EntryKey { state, overhang: OverhangId::WHOLE };
        let mut keys = states.iter().map(key_of);
        while let Some(key) = self.pending.pop().or_else(|| keys.next()) {
            if self.fill(key).is_err() {
                self.walker.meter.allowance().interrupt.check()?;
                self.pending.push(key);
                self.pending.extend(keys);
                break;
            }
        }
        Ok(self.finish())
    }

    /// The same, with the entries for every overhang too: those that it finds, and those that leave
    /// the `earlier` parts and the imports.
    pub fn with_all_entries(
        mut self,
        states: &[StateId],
        earlier: &[TablePart],
    ) -> Result<Metered<TablePart>, Diagnostic> {
        self.follows_overhangs = true;
        for import in &self.inputs.lowered.root.imports {
            if let Some(part) = ModuleTable::of(&import.module).parts.last() {
                self.take_exits(part, Some(import.unit));
            }
        }
        for part in earlier {
            self.take_exits(part, None);
        }
        self.with_whole_entries(states)
    }

    /// Hands down the exits of `part`, from their own units or from the one that `stands_in` for them.
    fn take_exits(&mut self, part: &TablePart, stands_in: Option<UnitId>) {
        for &(overhang, unit) in &part.exits {
            let overhang = self.maker.overhangs.intern_from(&part.overhangs, overhang);
            self.hand_down(overhang, stands_in.unwrap_or(unit));
        }
    }

    /// Adds the entry for `key`, and schedules the entries that it leads to.
    fn fill(&mut self, key: EntryKey) -> Result<(), Stopped> {
        let is_whole = key.overhang == OverhangId::WHOLE;
        let open_cost = if is_whole { self.walker.cost_if_open(key.state)? } else { None };
        let TableInputs { lowered, lexicon, .. } = self.inputs;
        let likeness = open_cost
            .and_then(|_| self.likenesses.of(lowered.automaton.edges(key.state), &lexicon.trie));
        let likeness = likeness.map(|likeness| (likeness, lowered.unit_of[key.state]));
        if let Some(&first) = likeness.and_then(|likeness| self.first_alike.get(&likeness)) {
            let worst_cost = first.worst_cost.max(open_cost.unwrap_or(0));
            self.entries.push(PartEntry { key, worst_cost, ..first });
        } else if let Some(entry) = self.walk_for(key)? {
            self.entries.push(entry);
            self.first_alike.extend(likeness.map(|likeness| (likeness, entry)));
        }

        let size = self.size();
        self.walker.meter.add(STEPS_PER_BYTE.saturating_mul(size - self.bytes_charged));
        self.bytes_charged = size;
        Ok(())
    }

    /// The entry for `key`, unless it would add nothing to a mask.
    fn walk_for(&mut self, key: EntryKey) -> Result<Option<PartEntry>, Stopped> {
        let lowered = self.inputs.lowered;
        let findings = self.walker.walk(&self.maker.overhangs[key.overhang], key.state)?;
        let worst_cost = findings.worst_cost;
        self.maker.make(findings, &lowered.automaton, lowered.unit(key.state));

        let unit = lowered.unit_of[key.state];
        for position in 0..self.maker.cases.len() {
            let overhang = self.maker.cases[position].overhang;
            if overhang != OverhangId::NONE {
                self.hand_down(overhang, unit);
            }
        }
        // A state that returns also passes on what it was given. The whole trie needs no
        // scheduling, because every state is walked with it anyway.
        if key.overhang != OverhangId::WHOLE && lowered.automaton.state(key.state).returns() {
            self.hand_down(key.overhang, unit);
        }
        if self.maker.cases.is_empty() {
            return Ok(None);
        }
        Ok(Some(PartEntry { key, cases: self.cases.intern(&self.maker.cases), worst_cost }))
    }

    /// The bytes that the part and its bookkeeping take, roughly. This never shrinks.
    fn size(&self) -> usize {
        let entry_bytes = size_of::<TableEntry>() * (self.entries.len() + self.scheduled.len());
        self.maker.size() + size_of_val(self.cases.items()) + entry_bytes
    }

    /// Schedules `overhang` with every state that a frame of `unit` can return to.
    fn hand_down(&mut self, overhang: OverhangId, unit: UnitId) {
        let mut returning_units = Vec::new();
        let mut next = Some(unit);
        while let Some(unit) = next.take().or_else(|| returning_units.pop()) {
            if !self.handed_down.insert((overhang, unit)) {
                continue;
            }
            if !self.follows_overhangs || unit == UnitId::ROOT {
                self.exits.push((overhang, unit));
            }
            if self.follows_overhangs {
                let callers = &self.inputs.lowered.root.callers[unit];
                let keys = callers.resumes.iter().map(|&state| EntryKey { state, overhang });
                self.pending.extend(keys.filter(|&key| self.scheduled.insert(key)));
                returning_units.extend(&callers.tail_callers);
            }
        }
    }

    /// Makes every look-up that would need a pending entry meet [`OverhangId::MISSING`] first.
    fn finish(mut self) -> Metered<TablePart> {
        let mut unfinished = Vec::new();
        for key in self.pending {
            if key.overhang == OverhangId::WHOLE {
                let cases =
                    self.cases.intern(&[MaskCase::EMPTY.with_overhang(OverhangId::MISSING)]);
                self.entries.push(PartEntry { key, cases, worst_cost: 0 });
            } else {
                unfinished.push(key.overhang);
            }
        }
        let CaseMaker { sets, overhangs, .. } = self.maker;
        let list_of = |case: &MaskCase| {
            let has_list = case.first_listed < case.end_listed;
            has_list.then(|| sets.lists.id_at(case.first_listed.index()))
        };
        let steps = self.walker.meter.steps() - self.inputs.earlier_steps;
        let value = TablePart {
            entries: self.entries,
            list_of_case: self.cases.items().iter().map(list_of).collect(),
            cases: self.cases,
            lists: sets.lists,
            inner_lists: FxHashMap::default(),
            own_sets: sets.own_bitsets,
            overhangs,
            goals: self.walker.into_goals(),
            exits: self.exits,
            unfinished,
        };
        Metered { value, steps }
    }
}
