//! Emptiness: whether a term may have a value.
//!
//! Values are finite, so a term that is met again while it is being searched counts as empty. What
//! was found empty on that assumption is forgotten if the term then proves inhabited. A success
//! keeps its proof, which refers only to earlier successes and so can be turned into a value.

use super::{Algebra, Case, Key, Result, State, Term, Type, deeper};
use rustc_hash::FxHashMap;
use std::rc::Rc;

/// A search takes a larger minimum size to be this one, which errs towards "inhabited".
const MAX_SEARCHED_SIZE: u64 = 20_000;

/// An inhabited case, with the items or members of one of its values.
pub(super) struct Proof {
    pub case: Rc<Case>,
    pub parts: Vec<(Key, Term)>,
}

enum Verdict {
    Inhabited(Rc<Proof>),
    Empty,
    AssumedEmpty,
}

#[derive(Default)]
pub(super) struct Search {
    verdicts: FxHashMap<Term, Verdict>,
    /// The terms that are assumed empty, oldest first.
    assumed: Vec<Term>,
    /// How often an assumption has been used.
    uses: u64,
}

impl Search {
    pub fn forget_assumptions(&mut self) {
        self.forget_from(0);
    }

    fn forget_from(&mut self, start: usize) {
        for term in self.assumed.drain(start..) {
            self.verdicts.remove(&term);
        }
    }
}

/// A point of the search through a layout.
struct Visit {
    state: State,
    size: u64,
    /// The visit that led here, and what was read on the way.
    from: Option<(usize, Option<(Key, Term)>)>,
}

impl Algebra<'_> {
    /// False only if `term` is surely empty.
    pub fn inhabited(&mut self, term: Term) -> Result<bool> {
        Ok(term == Term::TRUE || self.prove(term)?.is_some())
    }

    pub(super) fn prove(&mut self, term: Term) -> Result<Option<Rc<Proof>>> {
        match self.search.verdicts.get(&term) {
            Some(Verdict::Inhabited(proof)) => return Ok(Some(Rc::clone(proof))),
            Some(Verdict::Empty) => return Ok(None),
            Some(Verdict::AssumedEmpty) => {
                self.search.uses += 1;
                return Ok(None);
            }
            None => {}
        }
        let (start, uses) = (self.search.assumed.len(), self.search.uses);
        self.search.verdicts.insert(term, Verdict::AssumedEmpty);
        self.search.assumed.push(term);
        let steps = self.steps;
        let proof = deeper(|| self.find_proof(term));
        self.charge(term, steps);
        let proof = proof?.map(Rc::new);
        let search = &mut self.search;
        if let Some(proof) = &proof {
            search.forget_from(start);
            search.verdicts.insert(term, Verdict::Inhabited(Rc::clone(proof)));
        } else if start == 0 || search.uses == uses {
            search
                .verdicts
                .extend(search.assumed.drain(start..).map(|term| (term, Verdict::Empty)));
        }
        Ok(proof)
    }

    fn find_proof(&mut self, term: Term) -> Result<Option<Proof>> {
        for kind in Type::ALL {
            for case in self.all_cases(term, kind)? {
                let parts =
                    if kind.is_scalar() { Some(Vec::new()) } else { self.find_parts(&case)? };
                if let Some(parts) = parts {
                    return Ok(Some(Proof { case, parts }));
                }
            }
        }
        Ok(None)
    }

    /// False only if a case of arrays or objects is surely empty.
    pub fn case_inhabited(&mut self, case: &Case) -> Result<bool> {
        Ok(self.find_parts(case)?.is_some())
    }

    /// Searches a layout depth first, leaving out all that it can before it fills a slot.
    pub(super) fn find_parts(&mut self, case: &Case) -> Result<Option<Vec<(Key, Term)>>> {
        let layout = self.layout(case)?;
        let repeats = !self.atom(super::Node::Unique);
        let min = case.size.min.max(if case.literals.contains(&repeats) { 2 } else { 0 });
        let min = min.min(MAX_SEARCHED_SIZE);
        let starts = layout.starts.iter().map(|&state| Visit { state, size: 0, from: None });
        let mut visits: Vec<_> = starts.collect();
        let mut smallest: FxHashMap<(State, u64), u64> = FxHashMap::default();
        // A visit, and whether skipping from it has been tried.
        let mut pending: Vec<_> = (0..visits.len()).rev().map(|at| (at, false)).collect();
        while let Some((at, skipped)) = pending.pop() {
            let Visit { state, size, .. } = visits[at];
            let left = layout.slots.len().saturating_sub(state.position) as u64;
            if layout.tail.is_empty() && size + left < min {
                continue;
            }
            let mut next = Vec::new();
            if layout.is_end(state) && size >= min {
                let trail =
                    std::iter::successors(visits[at].from.as_ref(), |f| visits[f.0].from.as_ref());
                let mut parts: Vec<_> = trail.filter_map(|(_, part)| part.clone()).collect();
                parts.reverse();
                return Ok(Some(parts));
            } else if !skipped {
                pending.push((at, true));
                next.extend(self.skip(&layout, state)?.map(|state| (state, None)));
            } else if case.size.max != Some(size) {
                for slot in layout.slots_at(state) {
                    let ways = self.fill(&layout, state, slot, false)?.into_iter();
                    next.extend(
                        ways.map(|(value, state)| (state, Some((slot.key.clone(), value)))),
                    );
                }
            }
            // A state with nothing left to check goes last, so that it is taken first.
            next.sort_by_key(|(state, _)| state.formula == Term::TRUE);
            for (state, part) in next {
                let size = size + u64::from(part.is_some());
                let best = smallest.entry((state, size.min(min))).or_insert(u64::MAX);
                if *best == u64::MAX || size < *best && case.size.max.is_some() {
                    *best = size;
                    pending.push((visits.len(), false));
                    visits.push(Visit { state, size, from: Some((at, part)) });
                }
            }
        }
        Ok(None)
    }
}
