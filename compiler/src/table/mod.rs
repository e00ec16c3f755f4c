//! Tabulates the masks of an automaton for a vocabulary.
//!
//! One function fills the table: [walk](walk) an overhang (a set of trie nodes) from a state, not
//! knowing the stack below, to find the tokens that are allowed and the overhangs that remain. It
//! is applied to the whole trie from every state, and to each remaining overhang from every state
//! that can lie below. The runtime's `table` module says how the entries are used.
//!
//! Work is counted in steps. When they run out, what is not yet tabulated is marked as missing.

mod cases;
mod facts;
mod sets;
#[cfg(test)]
mod tests;
mod walk;

use crate::lexicon::Lexicon;
use crate::lexicon::trie::ROOTS;
use crate::lower::Lowered;
use crate::offsets::first_of_each;
use crate::{Diagnostic, Interrupt};
use rustc_hash::{FxHashMap, FxHashSet};
use sgc_runtime::internal::automaton::State;
use sgc_runtime::internal::table::{Case, Entry, Parts, WHOLE};
use std::rc::Rc;

/// The steps charged for each byte of the table, so that the budget bounds its size too.
const STEPS_PER_BYTE: u64 = 8;

/// The overhangs met so far, each a sorted list of trie nodes.
struct Overhangs {
    nodes: Vec<Rc<[u32]>>,
    ids: FxHashMap<Rc<[u32]>, u32>,
    bytes: usize,
}

impl Overhangs {
    fn id_of(&mut self, nodes: &[u32]) -> u32 {
        if let Some(&id) = self.ids.get(nodes) {
            return id;
        }
        let (id, nodes) = (self.nodes.len() as u32, Rc::<[u32]>::from(nodes));
        self.bytes += size_of_val(&*nodes);
        self.nodes.push(Rc::clone(&nodes));
        self.ids.insert(nodes, id);
        id
    }
}

struct Builder<'a> {
    lowered: &'a Lowered,
    walker: walk::Walker<'a>,
    sets: sets::Sets<'a>,
    overhangs: Overhangs,
    /// Each entry, with its state.
    entries: Vec<(u32, Entry)>,
    cases: Vec<Case>,
    /// Where each distinct list of cases starts.
    case_lists: FxHashMap<Vec<Case>, u32>,
    /// The `(overhang, state)` pairs still to do, and all that have been listed.
    pending: Vec<(u32, u32)>,
    listed: FxHashSet<(u32, u32)>,
    /// The `(overhang, unit)` pairs whose callers have been listed.
    handed_down: FxHashSet<(u32, u32)>,
}

pub(crate) fn tabulate(
    lowered: &Lowered,
    lexicon: &Lexicon,
    budget: u64,
    interrupt: &Interrupt,
) -> Result<Parts, Diagnostic> {
    let mut builder = Builder {
        lowered,
        walker: walk::Walker::new(lowered, lexicon, interrupt),
        sets: sets::Sets::new(lexicon),
        overhangs: Overhangs { nodes: vec![ROOTS.into()], ids: FxHashMap::default(), bytes: 0 },
        entries: Vec::new(),
        cases: Vec::new(),
        case_lists: FxHashMap::default(),
        pending: Vec::new(),
        listed: FxHashSet::default(),
        handed_down: FxHashSet::default(),
    };
    let automaton = &lowered.automaton;
    let states = 0..automaton.state_count() as u32;
    let mut tops = states.filter(|&state| !automaton.state(state).is(State::ENTRY));
    while let Some((overhang, state)) =
        builder.pending.pop().or_else(|| Some((WHOLE, tops.next()?)))
    {
        if !builder.fill(overhang, state, budget.saturating_sub(builder.steps())) {
            interrupt.check()?;
            builder.pending.push((overhang, state));
            builder.pending.extend(tops.map(|state| (WHOLE, state)));
            builder.mark_missing();
            break;
        }
    }
    Ok(builder.finish())
}

impl Builder<'_> {
    fn steps(&self) -> u64 {
        let bytes = self.sets.bytes()
            + self.overhangs.bytes
            + size_of_val(&self.cases[..])
            + size_of::<Entry>() * (self.entries.len() + self.listed.len());
        self.walker.steps() + STEPS_PER_BYTE * bytes as u64
    }

    /// Adds one entry, unless that takes over `allowance` steps.
    fn fill(&mut self, overhang: u32, state: u32, allowance: u64) -> bool {
        let nodes = Rc::clone(&self.overhangs.nodes[overhang as usize]);
        let Some(found) = self.walker.walk(&nodes, state, overhang == WHOLE, allowance) else {
            return false;
        };
        let worst = found.worst;
        let cases = cases::of(found, &self.lowered.automaton, &mut self.sets, &mut self.overhangs);

        let unit = self.lowered.unit_of[state as usize];
        let passes = overhang != WHOLE && self.lowered.automaton.state(state).is(State::RETURNS);
        let remaining =
            cases.iter().map(|case| case.overhang).filter(|&id| id != Case::NO_OVERHANG);
        remaining.chain(passes.then_some(overhang)).for_each(|id| self.hand_down(id, unit));
        self.add_entry(overhang, state, cases, worst);
        true
    }

    /// Lists `overhang` with every state that a frame of `unit` can return to.
    fn hand_down(&mut self, overhang: u32, unit: u32) {
        let mut units = vec![unit];
        while let Some(unit) = units.pop() {
            if self.handed_down.insert((overhang, unit)) {
                let facts = &self.lowered.units[unit as usize];
                let pairs = facts.resumes.iter().map(|&state| (overhang, state));
                self.pending.extend(pairs.filter(|&pair| self.listed.insert(pair)));
                units.extend(&facts.tail_callers);
            }
        }
    }

    fn add_entry(&mut self, overhang: u32, state: u32, cases: Vec<Case>, worst: u32) {
        if cases.is_empty() {
            return;
        }
        let count = cases.len() as u32;
        let first_case = *self.case_lists.entry(cases).or_insert_with_key(|cases| {
            self.cases.extend_from_slice(cases);
            self.cases.len() as u32 - count
        });
        self.entries
            .push((state, Entry { overhang, first_case, end_case: first_case + count, worst }));
    }

    /// Marks the overhangs and the states that still have work pending.
    fn mark_missing(&mut self) {
        let unfinished: FxHashSet<_> = self.pending.iter().map(|pair| pair.0).collect();
        for case in self.cases.iter_mut().filter(|case| unfinished.contains(&case.overhang)) {
            case.overhang = Case::MISSING;
        }
        let missing = Case { overhang: Case::MISSING, ..cases::NOTHING };
        for (_, state) in
            std::mem::take(&mut self.pending).into_iter().filter(|pair| pair.0 == WHOLE)
        {
            self.add_entry(WHOLE, state, vec![missing], 0);
        }
    }

    fn finish(mut self) -> Parts {
        self.entries.sort_unstable_by_key(|(state, entry)| (*state, entry.overhang));
        let states = self.entries.iter().map(|&(state, _)| state);
        let first_entries = first_of_each(self.lowered.automaton.state_count(), states);
        let entries = self.entries.into_iter().map(|(_, entry)| entry).collect();
        Parts {
            first_entries,
            entries,
            cases: self.cases,
            ids: self.sets.ids,
            dense: self.sets.dense,
        }
    }
}
