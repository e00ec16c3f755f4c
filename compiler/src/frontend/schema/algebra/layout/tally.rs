//! Bounds on the matches of `contains` that are too large to have a state for each count.
//!
//! A small bound, such as `maxContains: 3`, is a condition that counts down from state to state. A
//! large one, such as `minContains: 5000`, is left to a counter, as the size of an array is. An
//! array has only one counter. So a large bound is enforced if nothing else needs that counter, and
//! is left undecided otherwise.

use super::Layout;
use crate::base::grammar::Bounds;
use crate::frontend::schema::algebra::{Algebra, Term, TermKind, ValueCase};

/// The greatest count that is kept in the states of a layout. Such a count leaves the array's
/// counter free, but takes a copy of the item's states for each number up to it.
pub const MAX_UNROLLED: u64 = 1_000;

/// Bounds on how many of an array's items are in a term.
#[derive(Clone)]
pub struct Tally {
    /// The items that count.
    pub matches: Term,
    pub bounds: Bounds,
    /// The literals that say so, as one term.
    pub formula: Term,
}

/// The literal as a tally, if it counts over the whole array.
fn as_tally(algebra: &Algebra<'_>, literal: Term) -> Option<Tally> {
    let TermKind::Misses { from: 0, of, most } = *algebra.node(literal) else { return None };
    let bounds = if !literal.is_positive() {
        Bounds { min: most.saturating_add(1), max: None }
    } else if most > 0 {
        Bounds { min: 0, max: Some(most) }
    } else {
        // This says what every item is, which the slots enforce.
        return None;
    };
    Some(Tally { matches: !of, bounds, formula: literal })
}

/// Makes a tally of the large counts among the layout's undecided literals, if they can be enforced.
///
/// `tail_start` grows if slots have to enforce the minimum size. `facts` loses what the tally
/// enforces, and gains what a search for a value, which ignores tallies, needs to know.
pub(super) fn take_large_counts(
    algebra: &mut Algebra<'_>,
    case: &ValueCase,
    tail_start: &mut usize,
    facts: &mut Vec<Term>,
    layout: &mut Layout,
) {
    let large_counts = remove_counts(algebra, case, &mut layout.undecided, facts);
    let Some(&Tally { matches, .. }) = large_counts.first() else { return };

    // One counter enforces every bound on these matches, the small ones too.
    let mut bounds = Bounds { min: 0, max: None };
    let mut literals = Vec::new();
    for &literal in &case.literals {
        if let Some(count) = as_tally(algebra, literal)
            && count.matches == matches
        {
            bounds.min = bounds.min.max(count.bounds.min);
            bounds.max = bounds.max.into_iter().chain(count.bounds.max).min();
            literals.push(literal);
        }
    }
    if bounds.max.is_some_and(|max| max < bounds.min) {
        facts.push(Term::FALSE);
    }

    let size_needs_counter =
        case.size.max.is_some() || case.size.min > bounds.min.max(MAX_UNROLLED);
    let other_matches_need_counter = large_counts.iter().any(|count| count.matches != matches);
    if size_needs_counter || other_matches_need_counter {
        layout.undecided.extend(large_counts.iter().map(|count| count.formula));
    } else {
        if case.size.min > bounds.min {
            *tail_start = (*tail_start).max(case.size.min as usize);
        }
        facts.retain(|fact| !literals.contains(fact));
        layout.tally = Some(Tally { matches, bounds, formula: algebra.and(&literals) });
    }

    if bounds.min > 0 {
        // Some item matches. If the slots are too few for the minimum, one in the tail does.
        let from = if bounds.min > *tail_start as u64 { *tail_start } else { 0 };
        facts.push(!algebra.atom(TermKind::Misses { from, of: !matches, most: 0 }));
    }
}

/// Removes the counts from `undecided`, and returns those that the array's greatest size does not
/// settle. A count that this size makes impossible adds false to `facts`.
fn remove_counts(
    algebra: &Algebra<'_>,
    case: &ValueCase,
    undecided: &mut Vec<Term>,
    facts: &mut Vec<Term>,
) -> Vec<Tally> {
    let mut counts = Vec::new();
    for literal in std::mem::take(undecided) {
        let Some(count) = as_tally(algebra, literal) else {
            undecided.push(literal);
            continue;
        };
        match case.size.max {
            Some(size) if size < count.bounds.min => facts.push(Term::FALSE),
            Some(size) if count.bounds.max.is_some_and(|max| size <= max) => {}
            _ => counts.push(count),
        }
    }
    counts
}
