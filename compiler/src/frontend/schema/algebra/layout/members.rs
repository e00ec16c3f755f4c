//! Makes the slots of a case of objects.
//!
//! Each key that the case mentions gets a slot. All other keys share the tail, which starts as one
//! class of keys. Each rule about a set of keys then cuts every class in two: the keys inside the
//! set, and those outside. So `properties: {"id": A}, patternProperties: {"^x": B}` has a slot for
//! `id`, and in its tail one class for the keys that start with `x` and one for the rest.

use super::{Layout, Slot, SlotKey};
use crate::frontend::schema::algebra::{Algebra, Result, Term, TermKind, Type, ValueCase};
use rustc_hash::FxHashMap;
use sgc_spec::json::ValueKind;
use std::rc::Rc;

/// How a key is mentioned. Slots come in this order, and then in the order of their mentions.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum KeyMention {
    Property,
    Required,
    /// In a negated atom, which does not declare the key.
    Negated,
}

/// The slots for named keys.
#[derive(Default)]
struct NamedSlots {
    slots: Vec<Slot>,
    positions: FxHashMap<Rc<str>, usize>,
}

impl NamedSlots {
    /// A slot for each key that the literals mention.
    fn new(algebra: &Algebra<'_>, literals: &[Term]) -> Self {
        let mut mentions = Vec::with_capacity(literals.len());
        for &literal in literals {
            let atom = algebra.node(literal);
            let (mention, key) = match (&*atom, literal.is_positive()) {
                (TermKind::Member(key, _), true) => (KeyMention::Property, key),
                (TermKind::Has(key), true) => (KeyMention::Required, key),
                (TermKind::Member(key, _) | TermKind::Has(key), false) => {
                    (KeyMention::Negated, key)
                }
                _ => continue,
            };
            mentions.push((mention, Rc::clone(key)));
        }
        mentions.sort_by_key(|&(mention, _)| mention);
        let mut named = Self::default();
        for (mention, key) in mentions {
            named.positions.entry(Rc::clone(&key)).or_insert_with(|| {
                let declared = mention != KeyMention::Negated;
                named.slots.push(Slot { declared, ..Slot::new(SlotKey::Name(key)) });
                named.slots.len() - 1
            });
        }
        named
    }

    fn slot_mut(&mut self, key: &str) -> &mut Slot {
        &mut self.slots[self.positions[key]]
    }
}

/// What a [`TermKind::Members`] atom does to the slots whose keys are in its set.
struct KeySetRule {
    keys: Term,
    /// The values that those slots are limited to.
    values: Term,
    /// Whether their keys count as declared.
    declares: bool,
}

impl KeySetRule {
    fn apply(&self, algebra: &mut Algebra<'_>, slot: &mut Slot) {
        slot.value = algebra.and(&[slot.value, self.values]);
        slot.declared |= self.declares;
        slot.key_sets.push(self.keys);
    }
}

/// Gives `layout` its slots, tail and conditions. `facts` are the literals to enforce, and
/// `mentioned` is all the literals that may name a key.
pub(super) fn lay_out(
    algebra: &mut Algebra<'_>,
    case: &ValueCase,
    facts: &[Term],
    mentioned: &[Term],
    layout: &mut Layout,
) -> Result<()> {
    let mut named = NamedSlots::new(algebra, mentioned);
    let mut conditions = vec![case.rest];
    let mut rules = Vec::new();
    for &fact in facts {
        match (&*algebra.node(fact), fact.is_positive()) {
            (TermKind::Has(key), true) => named.slot_mut(key).required = true,
            (TermKind::Has(key), false) => named.slot_mut(key).value = Term::FALSE,
            (TermKind::Member(key, values), true) => {
                let slot = named.slot_mut(key);
                slot.value = algebra.and(&[slot.value, *values]);
            }
            (&TermKind::Members { keys, values }, true) => {
                rules.push(KeySetRule { keys, values, declares: true });
            }
            _ => conditions.push(fact),
        }
    }
    layout.slots = named.slots;
    layout.set_conditions(algebra, &conditions)?;
    // A rule inside a condition limits no value outright, but each slot has to know if it applies.
    for &literal in &layout.condition_literals {
        if let TermKind::Members { keys, values } = *algebra.node(literal) {
            let declares = literal.is_positive() && values != Term::FALSE;
            rules.push(KeySetRule { keys, values: Term::TRUE, declares });
        }
    }

    let other_keys = !algebra.names(layout.key_names());
    layout.tail = vec![Slot::new(SlotKey::Class(other_keys))];
    for rule in &rules {
        // The usual rule is `additionalProperties`, which plainly applies to no named key.
        if rule.keys != other_keys {
            apply_to_named_slots(algebra, rule, layout)?;
        }
        layout.tail = split_tail(algebra, rule, &layout.tail)?;
    }
    Ok(())
}

fn apply_to_named_slots(
    algebra: &mut Algebra<'_>,
    rule: &KeySetRule,
    layout: &mut Layout,
) -> Result<()> {
    for slot in &mut layout.slots {
        let key = ValueKind::String(slot.key.name().unwrap_or_default().into());
        match algebra.evaluate_scalar(rule.keys, &key)? {
            Term::TRUE => rule.apply(algebra, slot),
            Term::FALSE => {}
            undecided => layout.undecided.extend(algebra.literals(undecided)),
        }
    }
    Ok(())
}

/// Cuts each class of the tail into its keys inside and outside the rule's set, and drops the parts
/// that are left with no key or no value.
fn split_tail(algebra: &mut Algebra<'_>, rule: &KeySetRule, tail: &[Slot]) -> Result<Vec<Slot>> {
    let mut parts = Vec::new();
    for slot in tail {
        let SlotKey::Class(class) = slot.key else { continue };
        for is_inside in [true, false] {
            let keys = algebra.and(&[class, rule.keys.signed(is_inside)]);
            let mut part = Slot { key: SlotKey::Class(keys), ..slot.clone() };
            if is_inside {
                rule.apply(algebra, &mut part);
            }
            if part.value != Term::FALSE && !algebra.all_cases(keys, Type::String)?.is_empty() {
                parts.push(part);
            }
        }
    }
    Ok(parts)
}
