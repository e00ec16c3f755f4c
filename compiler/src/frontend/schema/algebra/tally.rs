//! Bounds on the matches of `contains` that are too large to have a state for each count.
//!
//! Such a bound is about the array as a whole, as its size is. An array has one counter, so the
//! bound is enforced if nothing else needs that counter, and is left undecided otherwise.

use super::{Algebra, Case, Layout, Node, Term};
use crate::grammar::Bounds;

/// A count up to this can be kept in the states of a machine.
pub const MAX_UNROLLED: u64 = 1_000;

/// How many of an array's items are in a term.
pub struct Tally {
    pub matches: Term,
    pub bounds: Bounds,
    /// The same, as a formula.
    pub formula: Term,
}

impl Algebra<'_> {
    /// The items that `literal` counts and its bounds on them, if it counts over the whole array.
    fn counts(&self, literal: Term) -> Option<(Term, Bounds)> {
        let Node::Misses { from: 0, of, most } = *self.node(literal) else { return None };
        match literal.is_positive() {
            true => (most > 0).then_some((!of, Bounds { min: 0, max: Some(most) })),
            false => Some((!of, Bounds { min: most.saturating_add(1), max: None })),
        }
    }

    /// Takes the large counts out of the layout's undecided literals, if they can be enforced. The
    /// tail starts at `horizon`, which may grow. `facts` gets what a search needs to know of them.
    pub(super) fn tally(
        &mut self,
        case: &Case,
        horizon: &mut usize,
        facts: &mut Vec<Term>,
        layout: &mut Layout,
    ) {
        let mut large = Vec::new();
        layout.undecided.retain(|&literal| {
            let Some((matches, bounds)) = self.counts(literal) else { return true };
            match case.size.max {
                Some(size) if size < bounds.min => facts.push(Term::FALSE),
                Some(size) if bounds.max.is_some_and(|max| size <= max) => {}
                _ => large.push((literal, matches)),
            }
            false
        });
        let Some(&(_, matches)) = large.first() else { return };
        let (mut bounds, mut literals) = (Bounds { min: 0, max: None }, Vec::new());
        for &literal in &case.literals {
            if let Some((_, own)) = self.counts(literal).filter(|counts| counts.0 == matches) {
                bounds.min = bounds.min.max(own.min);
                bounds.max = bounds.max.into_iter().chain(own.max).min();
                literals.push(literal);
            }
        }
        if bounds.max.is_some_and(|max| max < bounds.min) {
            facts.push(Term::FALSE);
        }
        if case.size.max.is_none()
            && case.size.min <= bounds.min.max(MAX_UNROLLED)
            && large.iter().all(|other| other.1 == matches)
        {
            if case.size.min > bounds.min {
                *horizon = (*horizon).max(case.size.min as usize);
            }
            facts.retain(|fact| !literals.contains(fact));
            layout.tally = Some(Tally { matches, bounds, formula: self.and(&literals) });
        } else {
            layout.undecided.extend(large.iter().map(|&(literal, _)| literal));
        }
        if bounds.min > 0 {
            // Some item matches, and one in the tail if the slots are too few.
            let from = if bounds.min > *horizon as u64 { *horizon } else { 0 };
            facts.push(!self.atom(Node::Misses { from, of: !matches, most: 0 }));
        }
    }
}
