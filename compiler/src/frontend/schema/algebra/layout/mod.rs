//! A case of arrays or objects, as a machine that reads the items or members in order.
//!
//! Each index or key that the case names has a [`Slot`], and after the slots comes the *tail*, which
//! takes any number of other items or members. What the case says outright about one slot is stored
//! in the slot. Whatever else it says is the layout's *conditions*. A [`LayoutState`] is a position
//! and the part of the conditions that is still open, and each step through the layout replaces the
//! atoms about one slot by their truth.
//!
//! Take objects with the optional keys `a` and `b`, where `a` requires `b`. The conditions are
//! `!(Has a and !Has b)`, and the states are:
//!
//! ```text
//! position   still open            leave the slot out     fill the slot
//! 0 (a)      !(Has a and !Has b)   1, true                1, Has b
//! 1 (b)      true                  2, true                2, true
//! 1 (b)      Has b                 not allowed            2, true
//! 2 (tail)   true                  the end                2, true
//! ```
//!
//! With no conditions there is one state for each slot, and conditions add only the states that can
//! be reached. They are never multiplied out in advance.
//!
//! - [`items`] and [`members`] make the slots, and [`unique`] and [`tally`] deal with `uniqueItems`
//!   and with large counts of `contains`.
//! - [`late_tag`] chooses the first states.
//! - [`transitions`] steps from a state to the next, and [`search`] looks for a path to the end.
//! - [`diagram`] says the same without following the text, for members in any order, and
//!   [`few_keys`] prepares a layout for that.

pub mod diagram;
mod few_keys;
mod items;
mod late_tag;
mod members;
mod search;
mod tally;
mod transitions;
mod unique;

pub use search::ProofPart;
pub(super) use search::find_parts;
pub use tally::{MAX_UNROLLED, Tally};
pub use transitions::{Filling, IdleTests};
pub use unique::{at_most_one_of_each, equal_groups};

use super::{Algebra, Result, Term, TermKind, Type, ValueCase};
use rustc_hash::FxHashSet;
use std::rc::Rc;

/// Where an item or member stands.
#[derive(Clone)]
pub enum SlotKey {
    /// The item at this index. In the tail, also all later ones.
    Index(usize),
    /// The member with this key.
    Name(Rc<str>),
    /// In the tail, the members whose keys are in this term. None of them has a slot of its own.
    Class(Term),
}

impl SlotKey {
    pub fn name(&self) -> Option<&str> {
        match self {
            Self::Name(name) => Some(name),
            _ => None,
        }
    }
}

/// A place for an item or member.
#[derive(Clone)]
pub struct Slot {
    pub key: SlotKey,
    /// The values that it may hold, before any conditions.
    pub value: Term,
    pub required: bool,
    /// Whether the schema asks for this key, rather than only ruling something out.
    pub declared: bool,
    /// The `keys` of the [`TermKind::Members`] atoms that apply to this slot.
    key_sets: Vec<Term>,
}

impl Slot {
    /// An optional slot for any value.
    fn new(key: SlotKey) -> Self {
        Self { key, value: Term::TRUE, required: false, declared: false, key_sets: Vec::new() }
    }

    /// The term that `atom` tests this slot's value against, if it is about this slot.
    pub(super) fn test(&self, atom: &TermKind) -> Option<Term> {
        match (atom, &self.key) {
            (TermKind::Member(key, term), SlotKey::Name(name)) if key == name => Some(*term),
            (TermKind::Item(at, term), SlotKey::Index(index)) if at == index => Some(*term),
            (TermKind::Misses { from, of, .. }, SlotKey::Index(index)) if from <= index => {
                Some(*of)
            }
            (TermKind::Members { keys, values }, _) if self.key_sets.contains(keys) => {
                Some(*values)
            }
            _ => None,
        }
    }
}

/// How the values of a case of arrays or objects are read.
#[derive(Clone)]
pub struct Layout {
    pub kind: Type,
    pub slots: Vec<Slot>,
    /// The slots that can be filled any number of times after the others. An array has at most one,
    /// and an object has one for each class of keys.
    pub tail: Vec<Slot>,
    /// What the slots do not say by themselves.
    pub conditions: Term,
    /// The literals of the conditions, and of the terms in them that only declare keys.
    pub(super) condition_literals: Vec<Term>,
    /// The first states, which allow disjoint sets of values. There is one, unless the layout
    /// guesses a [late tag](late_tag).
    pub starts: Vec<LayoutState>,
    /// How many members come before the guessed tag and depend on it.
    pub tag_dependents: usize,
    /// A count of items that is left to a counter.
    pub tally: Option<Tally>,
    /// The literals that the layout does not enforce, apart from the size and the tally.
    pub undecided: Vec<Term>,
}

/// How far a value has been read, and what the rest of it has to satisfy.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct LayoutState {
    /// The index of the next slot. One past the last slot is the tail, and two past it is the end.
    pub position: usize,
    pub formula: Term,
}

impl Layout {
    pub fn is_in_tail(&self, state: LayoutState) -> bool {
        state.position == self.slots.len()
    }

    pub fn is_end(&self, state: LayoutState) -> bool {
        state.position > self.slots.len()
    }

    /// The slots that can be filled next.
    pub fn slots_at(&self, state: LayoutState) -> &[Slot] {
        match self.slots.get(state.position) {
            Some(slot) => std::slice::from_ref(slot),
            None if self.is_end(state) => &[],
            None => &self.tail,
        }
    }

    /// The keys that have slots of their own.
    pub fn key_names(&self) -> impl Iterator<Item = &str> {
        self.slots.iter().filter_map(|slot| slot.key.name())
    }

    /// Makes the conjunction of `parts` the layout's conditions.
    fn set_conditions(&mut self, algebra: &mut Algebra<'_>, parts: &[Term]) -> Result<()> {
        let formula = algebra.and(parts);
        let literals = algebra.literals(formula);
        self.condition_literals = expand_declarations(algebra, literals, self.kind)?;
        self.conditions = algebra.substitute(formula, |_, atom, node| match node {
            TermKind::Declares(_) => Ok(Term::TRUE),
            _ => Ok(atom),
        })?;
        Ok(())
    }
}

/// Lays out a case of arrays or objects. [`Algebra::layout`] remembers the result.
pub(super) fn lay_out(algebra: &mut Algebra<'_>, case: &ValueCase) -> Result<Layout> {
    algebra.spend(case.literals.len())?;
    // The *facts* are the literals that slots or conditions can enforce.
    let mut facts = Vec::new();
    let mut undecided = Vec::new();
    for &literal in &case.literals {
        if !algebra.is_about_whole(literal) {
            facts.push(literal);
        } else if !matches!(*algebra.node(literal), TermKind::AtLeast(_)) {
            undecided.push(literal);
        }
    }
    let mut mentioned = facts.clone();
    mentioned.extend(algebra.literals(case.rest));
    let mentioned = expand_declarations(algebra, mentioned, case.kind)?;

    let mut layout = Layout {
        kind: case.kind,
        slots: Vec::new(),
        tail: Vec::new(),
        conditions: Term::TRUE,
        condition_literals: Vec::new(),
        starts: Vec::new(),
        tag_dependents: 0,
        tally: None,
        undecided,
    };
    if case.kind == Type::Array {
        items::lay_out(algebra, case, facts, &mentioned, &mut layout)?;
    } else {
        members::lay_out(algebra, case, &facts, &mentioned, &mut layout)?;
    }
    late_tag::choose_starts(algebra, &mut layout)?;
    Ok(layout)
}

/// The literals, with each positive [`TermKind::Declares`] replaced by the literals of its operand,
/// and each negative one dropped.
fn expand_declarations(
    algebra: &mut Algebra<'_>,
    literals: Vec<Term>,
    kind: Type,
) -> Result<Vec<Term>> {
    let mut expanded = Vec::new();
    let mut seen = FxHashSet::default();
    let mut pending = literals;
    pending.reverse();
    while let Some(literal) = pending.pop() {
        let TermKind::Declares(term) = *algebra.node(literal) else {
            expanded.push(literal);
            continue;
        };
        if literal.is_positive() && seen.insert(term) {
            let formula = algebra.project(term, kind)?;
            pending.extend(algebra.literals(formula).into_iter().rev());
        }
    }
    Ok(expanded)
}
