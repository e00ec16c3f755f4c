//! `uniqueItems`, for items that come from a short list.
//!
//! Over the values 1, 2 and 3 it is the condition "at most one item is 1, and at most one is 2, and
//! at most one is 3". A layout's state is then in effect the set of the values seen so far, so this
//! serves only where there are few such sets. Elsewhere the literal stays undecided, and
//! spelling makes the array a collection.

use super::{Slot, SlotKey};
use crate::frontend::schema::algebra::{Algebra, Result, Term, TermKind, scalar};
use sgc_spec::json::ValueKind;

/// The most sets of seen values, each of which takes states of its own. This allows every subset
/// of twelve values.
const MAX_SEEN_SETS: u64 = 4_096;
/// The most values that can stay within [`MAX_SEEN_SETS`], which they do in an array of at most two
/// items: 1 + 90 + 90 × 89 / 2 = 4,096.
const MAX_VALUES: usize = 90;

/// The condition that no two items are equal, if there are few enough sets of values.
///
/// `slots` ends with the tail. If it is `max_size` that keeps the sets few, the tail is replaced by
/// a slot for each index below that size, so that the layout never reaches a larger set.
pub(super) fn as_formula(
    algebra: &mut Algebra<'_>,
    slots: &mut Vec<Slot>,
    max_size: Option<u64>,
) -> Result<Option<Term>> {
    let first_empty_slot = slots.iter().position(|slot| slot.value == Term::FALSE);
    let max_size = match first_empty_slot {
        Some(index) => index as u64,
        None => max_size.unwrap_or(u64::MAX),
    };
    if max_size <= 1 {
        return Ok(Some(Term::TRUE));
    }
    let slot_values: Vec<Term> = slots.iter().map(|slot| slot.value).collect();
    let any_item = algebra.or(&slot_values);
    let Some(values) = scalar::enumerate(algebra, any_item, MAX_VALUES)? else { return Ok(None) };
    let value_count = values.len() as u64;
    // Decimals that are one `f64` must not stand together, but neither do they make a duplicate for
    // a negation. No one formula says both.
    let has_near_values = equal_groups(&values).any(|group| group.len() > 1);
    if has_near_values || has_too_many_subsets(value_count, max_size) {
        return Ok(None);
    }
    if max_size < value_count && first_empty_slot.is_none() {
        unroll_tail(slots, max_size as usize);
    }
    Ok(Some(at_most_one_of_each(algebra, &values)))
}

/// The condition that none of the sorted `values` is in an array twice.
pub fn at_most_one_of_each(algebra: &mut Algebra<'_>, values: &[ValueKind]) -> Term {
    let mut each_at_most_once = Vec::new();
    for group in equal_groups(values) {
        let others = !algebra.among(group.iter().cloned());
        each_at_most_once.push(algebra.atom(TermKind::Misses { from: 0, of: others, most: 1 }));
    }
    algebra.and(&each_at_most_once)
}

/// Cuts the sorted `values` into those that a reader may take for one: decimals that are one `f64`.
pub fn equal_groups(values: &[ValueKind]) -> impl Iterator<Item = &[ValueKind]> {
    values.chunk_by(|first, second| match (first, second) {
        (ValueKind::Number(first), ValueKind::Number(second)) => first.to_f64() == second.to_f64(),
        _ => false,
    })
}

/// Whether `count` values have more than [`MAX_SEEN_SETS`] subsets of up to `max_size` of them.
fn has_too_many_subsets(count: u64, max_size: u64) -> bool {
    let mut subsets = 1;
    let mut subsets_of_size = 1;
    for size in 1..=max_size.min(count) {
        subsets_of_size = subsets_of_size * (count - size + 1) / size;
        subsets += subsets_of_size;
        if subsets > MAX_SEEN_SETS {
            return true;
        }
    }
    false
}

/// Copies the tail into slots for the indexes below `size`, and ends them with an empty tail.
fn unroll_tail(slots: &mut Vec<Slot>, size: usize) {
    let value = slots[slots.len() - 1].value;
    for index in slots.len()..=size {
        slots.push(Slot { value, ..Slot::new(SlotKey::Index(index)) });
    }
    slots[size].value = Term::FALSE;
}
