//! `--closed-objects`: forbids the keys that an object's schema does not declare.
//!
//! Closing works on each case's layout, where `allOf` and references are already merged, and writes
//! the layout back as a formula with no room for undeclared keys. `Member("a", A)` becomes
//! `Member("a", Closed(A)) and Members { keys: all but "a", values: false }`. So the items and
//! members are closed in their turn, when something projects them.
//!
//! Conditions and negations are left as they are, since closing what is negated would allow more
//! values. The keys that a condition declares inside a member are passed down as a
//! [`TermKind::Declares`], which is always true. A closed term is thus a subset of the open one.
//!
//! A *dictionary* is an object whose schema has neither `properties` nor anything else that gives
//! some keys their values. [`Algebra::keeps_dictionaries`] leaves those open.

use super::{Algebra, Layout, Result, Slot, SlotKey, Term, TermKind, Type, ValueCase};
use std::rc::Rc;

/// The closed form of what `term` says about arrays or objects.
pub(super) fn close(algebra: &mut Algebra<'_>, term: Term, kind: Type) -> Result<Term> {
    let formula = algebra.project(term, kind)?;
    if formula == Term::TRUE && algebra.keeps_dictionaries {
        return Ok(formula);
    }
    let mut closed_cases = Vec::new();
    for branch in algebra.branches(formula)? {
        for case in algebra.cases(branch, kind)?.iter() {
            closed_cases.push(close_case(algebra, term, case)?);
        }
    }
    Ok(algebra.or(&closed_cases))
}

fn close_case(algebra: &mut Algebra<'_>, term: Term, case: &ValueCase) -> Result<Term> {
    let layout = algebra.layout(case)?;
    let mut parts = Vec::new();
    for &literal in &case.literals {
        // What the slots could not decide has to stay, so that it is still refused.
        let may_be_undecided = !layout.undecided.is_empty()
            && matches!(*algebra.node(literal), TermKind::Members { .. });
        if algebra.is_about_whole(literal) || may_be_undecided {
            parts.push(literal);
        }
    }
    if case.kind == Type::Array {
        close_items(algebra, &layout, &mut parts)?;
    } else {
        let is_dictionary = is_dictionary(algebra, case, &layout);
        let is_open = algebra.keeps_dictionaries && is_dictionary;
        let had_room =
            case.size.max != Some(0) && layout.tail.iter().any(|it| it.value != Term::FALSE);
        if is_dictionary && !is_open && had_room && layout.slots.iter().all(|it| !it.declared) {
            algebra.emptied.insert(term);
        }
        close_members(algebra, &layout, is_open, &mut parts)?;
    }
    // The conditions come after the slots, since the first mention of a key fixes its place.
    parts.push(layout.conditions);
    Ok(algebra.and(&parts))
}

fn is_dictionary(algebra: &Algebra<'_>, case: &ValueCase, layout: &Layout) -> bool {
    let mut literals = case.literals.iter().chain(&layout.condition_literals);
    let has_properties =
        literals.any(|&literal| matches!(*algebra.node(literal), TermKind::Member(..)));
    !has_properties && layout.tail.iter().all(|slot| !slot.declared)
}

/// Adds to `parts` what a layout of arrays says about its items, with their values closed.
fn close_items(algebra: &mut Algebra<'_>, layout: &Layout, parts: &mut Vec<Term>) -> Result<()> {
    for (index, slot) in layout.slots.iter().enumerate() {
        let values = close_slot(algebra, layout, slot)?;
        parts.push(algebra.atom(TermKind::Item(index, values)));
    }
    let tail_start = layout.slots.len();
    if let Some(tail) = layout.tail.first() {
        let values = close_slot(algebra, layout, tail)?;
        parts.push(algebra.atom(TermKind::Misses { from: tail_start, of: values, most: 0 }));
    } else {
        parts.push(!algebra.atom(TermKind::AtLeast(tail_start as u64 + 1)));
    }
    Ok(())
}

/// Adds to `parts` what a layout of objects says about its declared members, with their values
/// closed, and that there are no others. If it `is_open`, every member counts as declared.
fn close_members(
    algebra: &mut Algebra<'_>,
    layout: &Layout,
    is_open: bool,
    parts: &mut Vec<Term>,
) -> Result<()> {
    // The terms whose conjunction is the undeclared keys.
    let mut undeclared = Vec::new();
    for slot in layout.slots.iter().chain(&layout.tail) {
        let is_declared = is_open || slot.declared;
        let values = if is_declared { close_slot(algebra, layout, slot)? } else { Term::FALSE };
        match slot.key {
            SlotKey::Name(ref name) => {
                parts.push(algebra.atom(TermKind::Member(Rc::clone(name), values)));
                if slot.required {
                    parts.push(algebra.atom(TermKind::Has(Rc::clone(name))));
                }
            }
            SlotKey::Class(keys) if is_declared => {
                undeclared.push(!keys);
                parts.push(algebra.atom(TermKind::Members { keys, values }));
            }
            _ => {}
        }
    }
    undeclared.push(!algebra.names(layout.key_names()));
    let keys = algebra.and(&undeclared);
    parts.push(algebra.atom(TermKind::Members { keys, values: Term::FALSE }));
    Ok(())
}

/// The closed values of a slot, which may also have the keys that the conditions declare in it.
fn close_slot(algebra: &mut Algebra<'_>, layout: &Layout, slot: &Slot) -> Result<Term> {
    if slot.value.is_constant() {
        return Ok(slot.value);
    }
    let mut parts = vec![slot.value];
    for kind in Type::CONTAINERS {
        if algebra.project(slot.value, kind)? == Term::FALSE {
            continue;
        }
        algebra.spend(layout.condition_literals.len())?;
        for &literal in &layout.condition_literals {
            let Some(test) = slot.test(&algebra.node(literal)) else { continue };
            if !algebra.project(test, kind)?.is_constant() {
                let declared = algebra.atom(TermKind::Declares(test.signed(literal.is_positive())));
                parts.push(algebra.atom(TermKind::For(kind, declared)));
            }
        }
    }
    let values = algebra.and(&parts);
    Ok(algebra.atom(TermKind::Closed(values)))
}
