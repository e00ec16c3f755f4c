//! Makes the slots of a case of arrays.
//!
//! There is a slot for each index up to the last one that some atom singles out. All later items
//! are alike, and share the tail. So `prefixItems: [A, B], items: C` has two slots, which hold `A`
//! and `B`, and a tail that holds `C`.

use super::{Layout, Slot, SlotKey, tally, unique};
use crate::frontend::schema::algebra::{Algebra, Result, Term, TermKind, ValueCase};

/// Gives `layout` its slots, tail, tally and conditions. `facts` are the literals to enforce, and
/// `mentioned` is all the literals that may name an index.
pub(super) fn lay_out(
    algebra: &mut Algebra<'_>,
    case: &ValueCase,
    mut facts: Vec<Term>,
    mentioned: &[Term],
    layout: &mut Layout,
) -> Result<()> {
    let mut tail_start = first_common_index(algebra, mentioned);
    tally::take_large_counts(algebra, case, &mut tail_start, &mut facts, layout);

    // While the layout is being made, the tail is the last of these.
    let mut slots: Vec<_> = (0..=tail_start).map(SlotKey::Index).map(Slot::new).collect();
    let mut conditions = vec![case.rest];
    for fact in facts {
        if !apply_fact(algebra, case, fact, &mut slots) {
            conditions.push(fact);
        }
    }
    for (index, slot) in slots.iter_mut().enumerate() {
        slot.required = index < tail_start && (index as u64) < case.size.min;
        if case.size.max.is_some_and(|max| index as u64 >= max) {
            slot.value = Term::FALSE;
        }
    }

    let is_unique = algebra.atom(TermKind::Unique);
    if let Some(at) = layout.undecided.iter().position(|literal| literal.positive() == is_unique)
        && let Some(distinct) = unique::as_formula(algebra, &mut slots, case.size.max)?
    {
        let literal = layout.undecided.remove(at);
        conditions.push(distinct.signed(literal.is_positive()));
    }

    if let Some(tail) = slots.pop()
        && tail.value != Term::FALSE
    {
        layout.tail.push(tail);
    }
    layout.slots = slots;
    layout.set_conditions(algebra, &conditions)
}

/// The index from which on the literals treat all items alike.
fn first_common_index(algebra: &Algebra<'_>, literals: &[Term]) -> usize {
    let for_each_literal = literals.iter().map(|&literal| match *algebra.node(literal) {
        TermKind::Item(index, _) => index + 1,
        TermKind::Misses { from, .. } => from,
        _ => 0,
    });
    for_each_literal.max().unwrap_or(0)
}

/// Narrows the slots by `fact`. Returns false if they cannot enforce it, so that it is a condition.
fn apply_fact(algebra: &mut Algebra<'_>, case: &ValueCase, fact: Term, slots: &mut [Slot]) -> bool {
    if !fact.is_positive() {
        return false;
    }
    let (covered, values) = match *algebra.node(fact) {
        TermKind::Item(index, values) => (&mut slots[index..=index], values),
        TermKind::Misses { from, of, most: 0 } => (&mut slots[from..], of),
        // An array with no more items than may miss satisfies this whatever they are.
        TermKind::Misses { most, .. } => return case.size.max.is_some_and(|max| max <= most),
        _ => return false,
    };
    for slot in covered {
        slot.value = algebra.and(&[slot.value, values]);
    }
    true
}
