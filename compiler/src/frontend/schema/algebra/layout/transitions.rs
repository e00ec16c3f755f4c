//! The steps from one state of a layout to the next: leaving a slot out, and filling it.
//!
//! Filling a slot may decide some atoms, depending on the value that goes into it. So the slot's
//! values are split on the terms that the state's formula still asks about. Say that `kind` is being
//! filled, and the formula is "if `kind` is `"cat"` then there is a key `lives`":
//!
//! ```text
//! the formula                     !(Member(kind, "cat") and !Has lives)
//! with a test for the value       !(Test("cat") and !Has lives)
//! values that pass the test       "cat"           leave   Has lives
//! values that fail it             all the others  leave   true
//! ```
//!
//! The parts are disjoint, so the value that is read determines the next state.

use super::{Layout, LayoutState, Slot};
use crate::frontend::schema::algebra::{Algebra, Result, Term, TermKind, deeper};

/// How many levels of a slot's term are searched to see whether it is a single constant. Missing
/// one only means that its tests are decided one at a time.
const CONSTANT_DEPTH: usize = 3;

/// One way to fill a slot.
#[derive(Clone, Copy)]
pub struct Filling {
    /// The values that go into the slot. They may be inhabited.
    pub value: Term,
    pub next: LayoutState,
}

/// What to do with a test that all of a slot's values pass, or that all of them fail.
#[derive(Clone, Copy, PartialEq)]
pub enum IdleTests {
    /// Leave it out of the values, which keeps their terms simple and shared. This trusts that what
    /// was found empty is empty, so it may not be used while emptiness is being searched.
    Drop,
    /// Make it a part of the values, like any other test.
    Keep,
}

impl Layout {
    /// The state after reading nothing at `state`, if that is allowed. For a named key this moves on
    /// to the next slot. In an array or a tail it ends the value.
    pub fn skip(
        &self,
        algebra: &mut Algebra<'_>,
        state: LayoutState,
    ) -> Result<Option<LayoutState>> {
        let slot = self.slots.get(state.position);
        if self.is_end(state) || slot.is_some_and(|slot| slot.required) {
            return Ok(None);
        }
        let next = match slot.and_then(|slot| slot.key.name()) {
            Some(name) => LayoutState {
                position: state.position + 1,
                formula: given_absent_key(algebra, state.formula, name)?,
            },
            None => LayoutState {
                position: self.slots.len() + 1,
                formula: given_end(algebra, state.formula)?,
            },
        };
        Ok((next.formula != Term::FALSE).then_some(next))
    }

    /// The ways to fill `slot`, one of the [slots at](Self::slots_at) `state`. Their values are
    /// disjoint.
    pub fn fill(
        &self,
        algebra: &mut Algebra<'_>,
        state: LayoutState,
        slot: &Slot,
        idle_tests: IdleTests,
    ) -> Result<Vec<Filling>> {
        // The tail leads back to itself.
        let position = self.slots.len().min(state.position + 1);
        fill_slot(algebra, slot, LayoutState { position, ..state }, idle_tests)
    }
}

/// The ways to fill `slot` under the formula of `state`. They all lead to that state's position.
pub(super) fn fill_slot(
    algebra: &mut Algebra<'_>,
    slot: &Slot,
    state: LayoutState,
    idle_tests: IdleTests,
) -> Result<Vec<Filling>> {
    algebra.spend(1)?;
    if slot.value == Term::FALSE {
        return Ok(Vec::new());
    }
    let with_tests = algebra.substitute(state.formula, |algebra, atom, node| {
        Ok(given_filled_slot(algebra, slot, atom, node))
    })?;
    let next_position = state.position;
    let mut splitter = ValueSplitter { next_position, idle_tests, fillings: Vec::new() };
    splitter.split(algebra, slot.value, with_tests)?;
    Ok(splitter.fillings)
}

/// The formula, given that there is no member called `name`.
pub(super) fn given_absent_key(
    algebra: &mut Algebra<'_>,
    formula: Term,
    name: &str,
) -> Result<Term> {
    algebra.substitute(formula, |_, atom, node| match node {
        TermKind::Has(key) if &**key == name => Ok(Term::FALSE),
        TermKind::Member(key, _) if &**key == name => Ok(Term::TRUE),
        _ => Ok(atom),
    })
}

/// The truth of the formula, given that no item or member follows. Every atom but `Has` only limits
/// what is there, and so it holds.
pub(super) fn given_end(algebra: &mut Algebra<'_>, formula: Term) -> Result<Term> {
    algebra.substitute(formula, |_, _, node| match node {
        TermKind::Has(_) => Ok(Term::FALSE),
        _ => Ok(Term::TRUE),
    })
}

/// What is left of an atom once `slot` is filled, in terms of a [`TermKind::Test`] on its value.
pub(super) fn given_filled_slot(
    algebra: &mut Algebra<'_>,
    slot: &Slot,
    atom: Term,
    node: &TermKind,
) -> Term {
    if let TermKind::Has(key) = node
        && slot.key.name() == Some(key)
    {
        return Term::TRUE;
    }
    let Some(tested) = slot.test(node) else { return atom };
    let (if_passed, if_failed) = match *node {
        // These are about this slot alone.
        TermKind::Member(..) | TermKind::Item(..) => (Term::TRUE, Term::FALSE),
        // A failure uses up one of the misses that are allowed.
        TermKind::Misses { from, of, most: most @ 1.. } => {
            (atom, algebra.atom(TermKind::Misses { from, of, most: most - 1 }))
        }
        // The others have to hold for the later items or members too.
        _ => (atom, Term::FALSE),
    };
    let passes = if tested.is_constant() {
        tested
    } else {
        algebra.atom(TermKind::Test(tested.positive())).signed(tested.is_positive())
    };
    let passed = algebra.and(&[passes, if_passed]);
    let failed = algebra.and(&[!passes, if_failed]);
    algebra.or(&[passed, failed])
}

/// Splits the values of a slot until each part decides all the tests of a formula.
struct ValueSplitter {
    next_position: usize,
    idle_tests: IdleTests,
    /// The parts so far.
    fillings: Vec<Filling>,
}

/// An atom [`TermKind::Test`], and the values that pass it.
struct ValueTest {
    atom: Term,
    passing: Term,
}

impl ValueSplitter {
    fn split(&mut self, algebra: &mut Algebra<'_>, value: Term, formula: Term) -> Result<()> {
        let formula = decide_tests_of_constant(algebra, value, formula)?;
        if formula == Term::FALSE {
            return Ok(());
        }
        let Some(test) = first_test(algebra, formula) else {
            if algebra.inhabited(value)? {
                let next = LayoutState { position: self.next_position, formula };
                self.fillings.push(Filling { value, next });
            }
            return Ok(());
        };
        for passes in [true, false] {
            let formula = algebra.assume(formula, test.atom.signed(passes))?;
            let part = algebra.and(&[value, test.passing.signed(passes)]);
            let other_part = algebra.and(&[value, test.passing.signed(!passes)]);
            if formula == Term::FALSE || !algebra.inhabited(part)? {
                continue;
            }
            let drops_test =
                self.idle_tests == IdleTests::Drop && !algebra.inhabited(other_part)?;
            let part = if drops_test { value } else { part };
            deeper(|| self.split(algebra, part, formula))?;
        }
        Ok(())
    }
}

fn first_test(algebra: &mut Algebra<'_>, formula: Term) -> Option<ValueTest> {
    if formula == Term::TRUE {
        return None;
    }
    algebra.literals(formula).into_iter().find_map(|literal| match *algebra.node(literal) {
        TermKind::Test(passing) => Some(ValueTest { atom: literal.positive(), passing }),
        _ => None,
    })
}

/// The formula with its tests decided in one pass, if `value` is down to a single constant.
fn decide_tests_of_constant(algebra: &mut Algebra<'_>, value: Term, formula: Term) -> Result<Term> {
    if formula.is_constant() || !algebra.is_compound(formula) {
        return Ok(formula);
    }
    let constants = algebra.constants(value, CONSTANT_DEPTH);
    let Some([constant]) = constants.as_deref() else { return Ok(formula) };
    algebra.substitute(formula, |algebra, atom, node| {
        let TermKind::Test(passing) = *node else { return Ok(atom) };
        let passes = algebra.contains_scalar(passing, constant)?;
        Ok(passes.map_or(atom, Term::constant))
    })
}
