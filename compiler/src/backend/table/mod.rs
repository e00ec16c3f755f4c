//! Tabulates the masks of an automaton for a vocabulary. The runtime's `table` module says what
//! overhangs, entries, cases and guards are, and how they are used.
//!
//! Here an overhang is a list of trie nodes. If the tokens `",` and `"]` both leave a string after
//! their quote, the overhang is the node for `"`, and what is left to match is the subtree below.
//!
//! One operation fills the table. It [walks](walk) an overhang from a state, not knowing the stack
//! below, and finds the tokens that are allowed and the overhangs that remain. It is applied to the
//! whole trie from every state, and to each remaining overhang from every state that can lie below.
//! What a walk [found](findings) becomes the [cases] of an entry, whose tokens go into [sets].
//! The [guards] of a count, the [guards of a collection](collection_guards) and the [watches] for
//! duplicates are each chosen in a module of their own.
//!
//! When the work limit is reached, whatever is not yet tabulated is marked as missing.

mod annotated_dfa;
mod cases;
mod collection_guards;
mod findings;
mod guards;
mod sets;
mod subtrees;
#[cfg(test)]
mod tests;
mod verify;
mod walk;
mod watches;

use crate::backend::Thresholds;
use crate::backend::lexicon::Lexicon;
use crate::backend::lexicon::trie::{ROOTS, TrieNodeId};
use crate::backend::lower::{Lowered, UnitId};
use crate::backend::offsets::first_of_each;
use crate::base::{Allowance, Diagnostic, Id, IdVec, Interner, Work};
use rustc_hash::{FxHashMap, FxHashSet};
use sets::TokenSetStore;
use sgc_runtime::internal::automaton::StateId;
use sgc_runtime::internal::table::{MaskCase, MaskCaseId, OverhangId, TableArrays, TableEntry};
use walk::{Stopped, TrieWalker};
use watches::Watches;

/// The steps charged for each byte of the table, so that the work limit bounds its size too. At the
/// default limit, that is 250 MB.
const STEPS_PER_BYTE: usize = 8;

/// Tabulates as much as the work limit allows. It fails only if the compile is interrupted.
pub(super) fn tabulate(
    lowered: &Lowered,
    lexicon: &Lexicon,
    allowance: Allowance<'_>,
    thresholds: Thresholds,
) -> Result<TableArrays, Diagnostic> {
    let mut meter = allowance.meter(Work::Table);
    // Starting costs a step, so that work stops as soon as it reaches the limit, even one of zero.
    meter.add(1);
    let walker = TrieWalker::new(lowered, &lexicon.trie, meter, thresholds);
    let mut builder = TableBuilder::new(lowered, lexicon, walker);

    // A head never rests in an entry state, because a call goes on until it has shifted a symbol.
    let automaton = &lowered.automaton;
    let head_states = automaton.state_ids().filter(|&state| !automaton.state(state).is_entry());
    let mut head_keys = head_states.map(|state| EntryKey { state, overhang: OverhangId::WHOLE });
    while let Some(key) = builder.pending.pop().or_else(|| head_keys.next()) {
        if builder.fill(key).is_err() {
            allowance.interrupt.check()?;
            builder.pending.push(key);
            builder.pending.extend(head_keys);
            builder.mark_pending_as_missing();
            break;
        }
    }
    let table = builder.finish();
    verify::verify(&table, automaton);
    Ok(table)
}

/// What an entry is for. The table has its entries in this order.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
struct EntryKey {
    state: StateId,
    overhang: OverhangId,
}

struct KeyedEntry {
    key: EntryKey,
    entry: TableEntry,
}

/// The overhangs met so far, each a sorted list of trie nodes.
struct Overhangs {
    nodes: Interner<OverhangId, Vec<TrieNodeId>>,
    /// The size of those that walks have found.
    bytes: usize,
}

impl Overhangs {
    fn new() -> Self {
        let mut nodes = Interner::default();
        let whole: OverhangId = nodes.intern(ROOTS.to_vec());
        debug_assert_eq!(whole, OverhangId::WHOLE);
        Self { nodes, bytes: 0 }
    }

    fn id_of(&mut self, nodes: &[TrieNodeId]) -> OverhangId {
        let count_before = self.nodes.len();
        let id = self.nodes.intern_ref(nodes);
        if self.nodes.len() > count_before {
            self.bytes += size_of_val(nodes);
        }
        id
    }
}

struct TableBuilder<'a> {
    lowered: &'a Lowered,
    walker: TrieWalker<'a>,
    sets: TokenSetStore<'a>,
    watches: Watches<'a>,
    overhangs: Overhangs,
    entries: Vec<KeyedEntry>,
    cases: IdVec<MaskCaseId, MaskCase>,
    /// Where each distinct list of cases starts. Entries with equal lists share them.
    case_lists: FxHashMap<Vec<MaskCase>, MaskCaseId>,
    /// The entries still to fill for the overhangs that walks have found.
    pending: Vec<EntryKey>,
    /// Every key that has ever been pending.
    scheduled: FxHashSet<EntryKey>,
    /// The overhangs that have been handed down from each unit.
    handed_down: FxHashSet<(OverhangId, UnitId)>,
    /// How much of the table's [size](Self::size) has been charged to the meter.
    bytes_charged: usize,
}

impl<'a> TableBuilder<'a> {
    fn new(lowered: &'a Lowered, lexicon: &'a Lexicon, walker: TrieWalker<'a>) -> Self {
        Self {
            lowered,
            walker,
            sets: TokenSetStore::new(lexicon),
            watches: Watches::new(&lexicon.trie),
            overhangs: Overhangs::new(),
            entries: Vec::new(),
            cases: IdVec::default(),
            case_lists: FxHashMap::default(),
            pending: Vec::new(),
            scheduled: FxHashSet::default(),
            handed_down: FxHashSet::default(),
            bytes_charged: 0,
        }
    }

    /// Adds the entry for `key`, and schedules the entries that it leads to.
    fn fill(&mut self, key: EntryKey) -> Result<(), Stopped> {
        let automaton = &self.lowered.automaton;
        let thresholds = self.walker.thresholds;
        let findings = self.walker.walk(&self.overhangs.nodes[key.overhang], key.state)?;
        let worst_cost = findings.worst_cost;
        let watch_cases = self.watches.cases(findings, &mut self.sets);
        let (sets, overhangs) = (&mut self.sets, &mut self.overhangs);
        let mut cases = cases::from_findings(findings, automaton, sets, overhangs, thresholds);
        cases.extend(watch_cases);

        let unit = self.lowered.unit_of[key.state];
        for case in &cases {
            if case.overhang != OverhangId::NONE {
                self.hand_down(case.overhang, unit);
            }
        }
        // A state that returns also passes on what it was given. The whole trie needs no
        // scheduling, because every state is walked with it anyway.
        if key.overhang != OverhangId::WHOLE && automaton.state(key.state).returns() {
            self.hand_down(key.overhang, unit);
        }
        self.add_entry(key, cases, worst_cost);

        let size = self.size();
        self.walker.meter.add(STEPS_PER_BYTE.saturating_mul(size - self.bytes_charged));
        self.bytes_charged = size;
        Ok(())
    }

    /// The bytes that the table and its bookkeeping take, roughly. This never shrinks.
    fn size(&self) -> usize {
        let case_bytes = size_of::<MaskCase>() * self.cases.len();
        let entry_bytes = size_of::<TableEntry>() * (self.entries.len() + self.scheduled.len());
        self.sets.size() + self.overhangs.bytes + case_bytes + entry_bytes
    }

    /// Schedules `overhang` with every state that a frame of `unit` can return to.
    fn hand_down(&mut self, overhang: OverhangId, unit: UnitId) {
        let mut returning_units = vec![unit];
        while let Some(unit) = returning_units.pop() {
            if !self.handed_down.insert((overhang, unit)) {
                continue;
            }
            let facts = &self.lowered.units[unit];
            for &state in &facts.resumes {
                let key = EntryKey { state, overhang };
                if self.scheduled.insert(key) {
                    self.pending.push(key);
                }
            }
            returning_units.extend(&facts.tail_callers);
        }
    }

    fn add_entry(&mut self, key: EntryKey, cases: Vec<MaskCase>, worst_cost: u32) {
        if cases.is_empty() {
            return;
        }
        let case_count = cases.len();
        let first_case = *self.case_lists.entry(cases).or_insert_with_key(|cases| {
            let first_case = self.cases.next_id();
            self.cases.as_mut_vec().extend_from_slice(cases);
            first_case
        });
        let end_case = first_case.plus(case_count);
        let entry = TableEntry { overhang: key.overhang, first_case, end_case, worst_cost };
        self.entries.push(KeyedEntry { key, entry });
    }

    /// Makes every look-up that would need a pending entry meet [`OverhangId::MISSING`] first.
    fn mark_pending_as_missing(&mut self) {
        let pending = std::mem::take(&mut self.pending);
        let unfinished: FxHashSet<_> = pending.iter().map(|key| key.overhang).collect();
        for case in self.cases.iter_mut() {
            if unfinished.contains(&case.overhang) {
                case.overhang = OverhangId::MISSING;
            }
        }
        let missing = MaskCase::EMPTY.with_overhang(OverhangId::MISSING);
        for key in pending {
            if key.overhang == OverhangId::WHOLE {
                self.add_entry(key, vec![missing], 0);
            }
        }
    }

    fn finish(mut self) -> TableArrays {
        self.entries.sort_unstable_by_key(|keyed| keyed.key);
        let states = self.entries.iter().map(|keyed| keyed.key.state);
        TableArrays {
            first_entries: first_of_each(self.lowered.automaton.state_count(), states),
            entries: self.entries.into_iter().map(|keyed| keyed.entry).collect(),
            cases: self.cases,
            listed_tokens: self.sets.listed_tokens,
            own_sets: self.sets.own_bitsets,
            goals: self.walker.into_goals(),
        }
    }
}
