//! Decides whether one given value is in a term.
//!
//! The answer is itself a term. It is true or false if that can be decided, and otherwise it is the
//! formula of the atoms that cannot, such as a pattern with a back-reference.

use super::{Algebra, Result, Term, TermKind, Type, deeper, scalar};
use sgc_spec::json::{Value, ValueKind, canonical};
use std::collections::BTreeSet;

impl Algebra<'_> {
    pub fn evaluate(&mut self, term: Term, value: Value<'_>) -> Result<Term> {
        let kind = Type::of(value.kind());
        if kind.is_scalar() {
            return self.evaluate_scalar(term, value.kind());
        }
        let formula = self.project(term, kind)?;
        self.substitute(formula, |algebra, atom, node| {
            let truth = deeper(|| container_satisfies(algebra, value, node))?;
            Ok(truth.map_or(atom, Term::constant))
        })
    }

    pub fn evaluate_scalar(&mut self, term: Term, value: &ValueKind) -> Result<Term> {
        let formula = self.project(term, Type::of(value))?;
        self.substitute(formula, |_, atom, node| {
            let truth = scalar::satisfies(value, node);
            Ok(truth.map_or(atom, Term::constant))
        })
    }

    /// Whether the scalar `value` is in `term`, if that can be decided.
    pub fn contains_scalar(&mut self, term: Term, value: &ValueKind) -> Result<Option<bool>> {
        self.evaluate_scalar(term, value).map(truth_of)
    }
}

/// The truth of an evaluation, if it was decided.
fn truth_of(answer: Term) -> Option<bool> {
    answer.is_constant().then_some(answer == Term::TRUE)
}

/// Whether an array or object satisfies an atom of its type, if that can be decided.
fn container_satisfies(
    algebra: &mut Algebra<'_>,
    container: Value<'_>,
    atom: &TermKind,
) -> Result<Option<bool>> {
    let size = container.children().len();
    match atom {
        TermKind::AtLeast(count) => Ok(Some(size as u64 >= *count)),
        TermKind::Declares(_) => Ok(Some(true)),
        TermKind::Has(key) => Ok(Some(container.get(key).is_some())),
        TermKind::Member(key, term) => is_absent_or_in(algebra, container.get(key), *term),
        TermKind::Item(index, term) => {
            is_absent_or_in(algebra, container.children().nth(*index), *term)
        }
        TermKind::Misses { from, of, most } => {
            misses_at_most(algebra, container.children().skip(*from), *of, *most)
        }
        TermKind::Members { keys, values } => members_are_in(algebra, container, *keys, *values),
        TermKind::Unique => {
            let distinct: BTreeSet<_> = container.children().map(canonical).collect();
            Ok(Some(distinct.len() == size))
        }
        _ => Ok(None),
    }
}

fn is_absent_or_in(
    algebra: &mut Algebra<'_>,
    part: Option<Value<'_>>,
    term: Term,
) -> Result<Option<bool>> {
    match part {
        Some(part) => algebra.evaluate(term, part).map(truth_of),
        None => Ok(Some(true)),
    }
}

/// Whether at most `most` of the items are outside `term`.
fn misses_at_most<'d>(
    algebra: &mut Algebra<'_>,
    items: impl Iterator<Item = Value<'d>>,
    term: Term,
    most: u64,
) -> Result<Option<bool>> {
    let mut misses = 0;
    let mut undecided = 0;
    for item in items {
        match algebra.evaluate(term, item)? {
            Term::TRUE => {}
            Term::FALSE => misses += 1,
            _ => undecided += 1,
        }
    }
    if misses > most {
        Ok(Some(false))
    } else if misses + undecided <= most {
        Ok(Some(true))
    } else {
        Ok(None)
    }
}

/// Whether each member of `object` whose key is in `keys` is in `values`.
fn members_are_in(
    algebra: &mut Algebra<'_>,
    object: Value<'_>,
    keys: Term,
    values: Term,
) -> Result<Option<bool>> {
    let mut truth = Some(true);
    for (key, member) in object.members() {
        let applies = algebra.evaluate_scalar(keys, &ValueKind::String(key.into()))?;
        if applies == Term::FALSE {
            continue;
        }
        match algebra.evaluate(values, member)? {
            Term::TRUE => {}
            Term::FALSE if applies == Term::TRUE => return Ok(Some(false)),
            _ => truth = None,
        }
    }
    Ok(truth)
}
