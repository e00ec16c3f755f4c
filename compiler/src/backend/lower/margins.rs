//! Measures what a distinct member can cost once its cheapest values are taken.
//!
//! A list of three distinct strings cannot be finished with `""` three times. So a member that may
//! have to be written after others gets a *margin* on its weight. If at most `n - 1` others can come
//! before it, then of any `n` of its values one is left. This writes `n` different values with the
//! runtime's own [search](sgc_runtime::internal::distinct::search), and prices each as that search
//! would. The dearest gives the margin.
//!
//! It also proves that there are so many values, where the front end could only estimate them.

use super::costs::Margins;
use super::link::Lowered;
use super::unit::{Unit, UnitId};
use crate::base::{Code, Diagnostic, IdVec, Meter};
use rustc_hash::FxHashSet;
use sgc_runtime::internal::automaton::StateId;
use sgc_runtime::internal::collection::{CollectionId, Goal};
use sgc_runtime::internal::distinct::search::{Explorer, Place, Way};
use sgc_runtime::internal::distinct::values::ValueSet;
use sgc_runtime::internal::frame::Frame;
use sgc_runtime::internal::stepper::Stepper;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// The steps charged for trying one byte, which takes far longer than a step of the other passes.
const STEPS_PER_BYTE: usize = 50;

/// Whether any member of `units` may have to be written after others.
pub(super) fn are_needed(units: &IdVec<UnitId, Unit>) -> bool {
    let collections = units.iter().filter_map(|unit| unit.collection.as_ref());
    collections.flat_map(|rules| rules.members.iter()).any(|rule| rule.values_needed > 0)
}

/// Raises each of `margins` to what `lowered` shows to be needed, and says whether any rose.
pub(super) fn raise(
    margins: &mut Margins,
    units: &IdVec<UnitId, Unit>,
    lowered: &Lowered,
    meter: &mut Meter<'_>,
) -> Result<bool, Diagnostic> {
    let mut has_risen = false;
    let mut shortage = None;
    for (unit, facts) in lowered.root.units.enumerate() {
        let (Some(facts), Some(rules)) = (&facts.collection, &units[unit].collection) else {
            continue;
        };
        for (id, rule) in rules.members.enumerate().filter(|(_, rule)| rule.values_needed > 0) {
            let Some((member, start)) = facts.goals[id].zip(facts.after_separator) else {
                continue;
            };
            let mut stepper = Stepper::default();
            let explorer = Explorer { automaton: &lowered.automaton, stepper: &mut stepper };
            let last_way = Way { bytes: Vec::new(), cost: 0 };
            let mut writer =
                ValueWriter { explorer, collection: facts.id, member, start, last_way, meter };
            let (written, measured) = writer.measure(rule.values_needed)?;
            if written < rule.values_needed {
                shortage = Some(too_few_values(written, rule.values_needed));
            }
            let margin = margins.entry((unit, id)).or_default();
            has_risen |= measured > *margin;
            *margin = measured.max(*margin);
        }
    }
    // A value that holds such members itself can be written only once those have their margins.
    match shortage {
        Some(error) if !has_risen => Err(error),
        _ => Ok(has_risen),
    }
}

fn too_few_values(written: u32, needed: u32) -> Diagnostic {
    let message = format!(
        "an array or object may need {needed} items or keys that differ, and only {written} can be \
         written"
    );
    Diagnostic::new(Code::Unenforceable, message)
}

/// Writes different values of one member.
struct ValueWriter<'a, 'm> {
    explorer: Explorer<'a>,
    collection: CollectionId,
    member: Goal,
    /// The state just after a separator.
    start: StateId,
    /// The way to the last value, with the highest cost of any so far.
    last_way: Way,
    meter: &'a mut Meter<'m>,
}

struct WrittenValue {
    /// The earlier values, and this one.
    values: ValueSet,
    margin: u32,
}

impl ValueWriter<'_, '_> {
    /// Writes up to `count` values. Gives how many there were, and the margin of the dearest.
    fn measure(&mut self, count: u32) -> Result<(u32, u32), Diagnostic> {
        let mut values = ValueSet::EMPTY;
        let mut margin = 0;
        while values.len() < count
            && let Some(written) = self.write_new_value(values)?
        {
            values = written.values;
            margin = written.margin.max(margin);
        }
        Ok((values.len(), margin))
    }

    fn write_new_value(&mut self, earlier: ValueSet) -> Result<Option<WrittenValue>, Diagnostic> {
        let collections = self.explorer.automaton.collections();
        let store = &mut self.explorer.stepper.stacks.contents;
        let probe = store.probe(collections, self.collection, self.member, earlier);
        let mut place =
            self.explorer.place(&[Frame { contents: probe, ..Frame::uncounted(self.start) }]);
        let usual_cost = self.cost(&place);
        let mut dearest = usual_cost;
        let mut length = 0u32;
        let mut next_bytes = self.cheapest_way(&place);
        while let Some(bytes) = next_bytes {
            self.meter.spend(STEPS_PER_BYTE * bytes.len())?;
            for byte in bytes {
                place = self.explorer.step(&place, byte);
                length += 1;
                if let Some(values) = self.explorer.stepper.stacks.contents.values_after(probe) {
                    let margin = dearest.max(length) - usual_cost;
                    return Ok(Some(WrittenValue { values, margin }));
                }
                dearest = dearest.max(length.saturating_add(self.cost(&place)));
            }
            next_bytes = self.bytes_that_lower_cost(&place)?;
        }
        Ok(None)
    }

    /// The bytes of a cheapest way from `start` to a new value.
    fn cheapest_way(&mut self, start: &Place) -> Option<Vec<u8>> {
        if let Some(bytes) = self.way_near_last(start) {
            self.last_way.bytes = bytes;
        } else {
            let limit = self.explorer.least_cost(start, self.last_way.cost).max(self.last_way.cost);
            self.last_way = Way { cost: limit, ..self.explorer.find_way(start, limit)? };
        }
        Some(self.last_way.bytes.clone())
    }

    /// A way that costs no more than the last one, and begins with as much of it as it can. A search
    /// from `start` would pass all the earlier values again.
    fn way_near_last(&mut self, start: &Place) -> Option<Vec<u8>> {
        let stacks_end = self.explorer.stepper.stacks.end();
        let mut trail = Vec::new();
        let mut place = start.clone();
        for &byte in &self.last_way.bytes {
            let next = self.explorer.step(&place, byte);
            trail.push((next.clone(), self.explorer.stepper.stacks.end()));
            place = next;
        }
        let mut found = None;
        while found.is_none()
            && let Some((place, end)) = trail.pop()
        {
            self.explorer.stepper.stacks.truncate(end);
            let kept = &self.last_way.bytes[..=trail.len()];
            let limit = self.last_way.cost.saturating_sub(kept.len() as u32);
            found = self.explorer.find_way(&place, limit).map(|way| [kept, &way.bytes].concat());
        }
        self.explorer.stepper.stacks.truncate(stacks_end);
        found
    }

    fn cost(&self, place: &Place) -> u32 {
        self.explorer.stepper.cost(self.explorer.automaton, &place.heads)
    }

    /// Some bytes that lead from the safe place `start` to a safe one that costs less. Some token
    /// does, so a search finds them soon if it tries the cheapest places first, and of those the ones
    /// that need the fewest ticks.
    fn bytes_that_lower_cost(&mut self, start: &Place) -> Result<Option<Vec<u8>>, Diagnostic> {
        let limit = self.explorer.least_cost(start, 0).saturating_sub(1);
        let stacks_end = self.explorer.stepper.stacks.end();
        let mut seen = FxHashSet::default();
        let mut queue = BinaryHeap::from([Reverse((0, 0, 0, Vec::new()))]);
        while let Some(Reverse((_, _, _, mut bytes))) = queue.pop() {
            self.meter.spend(STEPS_PER_BYTE * (1 + bytes.len()))?;
            let mut place = start.clone();
            for &byte in &bytes {
                place = self.explorer.step(&place, byte);
            }
            let way = self.explorer.find_way(&place, limit);
            if way.is_none() && seen.insert(self.outline(&place)) {
                let cost = self.cost(&place);
                let need = place.heads.iter().map(|head| head.need).min().unwrap_or(0);
                let mut lowest = 0;
                while let Some(live) = self.explorer.next_live_bytes(&place.heads, lowest) {
                    lowest = u32::from(*live.end()) + 1;
                    let longer = [&bytes[..], &[*live.start()]].concat();
                    queue.push(Reverse((cost, need, longer.len(), longer)));
                }
            }
            self.explorer.stepper.stacks.truncate(stacks_end);
            if let Some(way) = way {
                bytes.extend(way.bytes);
                return Ok(Some(bytes).filter(|bytes| !bytes.is_empty()));
            }
        }
        Ok(None)
    }

    /// What tells a place from the others of one search. The ids of stacks do not, as they are used
    /// again.
    fn outline(&self, place: &Place) -> Vec<(StateId, u32, Option<StateId>)> {
        let stacks = &self.explorer.stepper.stacks;
        let caller = |head: &Frame| stacks.top(head.below).map(|caller| caller.state);
        place.heads.iter().map(|head| (head.state, head.need, caller(head))).collect()
    }
}
