//! Decides whether a term may have a value.
//!
//! A term is inhabited if one of its cases is, and a case of arrays or objects is if a path through
//! its layout fills slots with inhabited terms only. In a recursive schema that question comes back
//! to itself. Values are finite, so a term that is met again while it is being searched is assumed
//! to be empty. Take `T = null or {"next": T}` and `U = {"next": U}`: `T` has a value that does not
//! go through `T`, and `U` has none.
//!
//! A term that was found empty under such an assumption is itself only assumed empty, and is
//! forgotten if the term that was being searched proves inhabited. A success keeps its [`Proof`],
//! which refers only to earlier successes and so can be turned into a value.

use super::{Algebra, ProofPart, Result, Term, Type, ValueCase, deeper, layout};
use rustc_hash::FxHashMap;
use std::rc::Rc;

/// A case that may be inhabited, with the items or members of one of its values.
pub struct Proof {
    pub case: Rc<ValueCase>,
    /// Empty for a case of scalars.
    pub parts: Vec<ProofPart>,
}

enum Emptiness {
    Inhabited(Rc<Proof>),
    Empty,
    /// The term is being searched, or was found empty by assuming that of one that still is.
    AssumedEmpty,
}

/// What the searches so far have found.
#[derive(Default)]
pub(super) struct EmptinessMemo {
    results: FxHashMap<Term, Emptiness>,
    /// The terms that are assumed empty, oldest first.
    assumed: Vec<Term>,
    /// How often any assumption has been used. A search that leaves it unchanged relied on none.
    assumption_uses: u64,
}

impl EmptinessMemo {
    pub fn forget_assumptions(&mut self) {
        self.forget_assumptions_from(0);
    }

    fn forget_assumptions_from(&mut self, first: usize) {
        for term in self.assumed.drain(first..) {
            self.results.remove(&term);
        }
    }

    fn confirm_assumptions_from(&mut self, first: usize) {
        for term in self.assumed.drain(first..) {
            self.results.insert(term, Emptiness::Empty);
        }
    }
}

impl Algebra<'_> {
    /// False only if `term` is surely empty.
    pub fn inhabited(&mut self, term: Term) -> Result<bool> {
        Ok(term == Term::TRUE || self.prove(term)?.is_some())
    }

    /// A proof that `term` may be inhabited, or `None` if it is surely empty.
    pub fn prove(&mut self, term: Term) -> Result<Option<Rc<Proof>>> {
        match self.emptiness.results.get(&term) {
            Some(Emptiness::Inhabited(proof)) => Ok(Some(Rc::clone(proof))),
            Some(Emptiness::Empty) => Ok(None),
            Some(Emptiness::AssumedEmpty) => {
                self.emptiness.assumption_uses += 1;
                Ok(None)
            }
            None => self.prove_new_term(term),
        }
    }

    fn prove_new_term(&mut self, term: Term) -> Result<Option<Rc<Proof>>> {
        let older_assumptions = self.emptiness.assumed.len();
        let uses_before = self.emptiness.assumption_uses;
        self.emptiness.results.insert(term, Emptiness::AssumedEmpty);
        self.emptiness.assumed.push(term);

        let start = self.steps();
        let proof = deeper(|| self.prove_some_case(term));
        self.note_if_costly(term, start);
        let proof = proof?.map(Rc::new);

        let memo = &mut self.emptiness;
        if let Some(proof) = &proof {
            memo.forget_assumptions_from(older_assumptions);
            memo.results.insert(term, Emptiness::Inhabited(Rc::clone(proof)));
        } else if older_assumptions == 0 || memo.assumption_uses == uses_before {
            // No search that is still running can overturn this result.
            memo.confirm_assumptions_from(older_assumptions);
        }
        Ok(proof)
    }

    fn prove_some_case(&mut self, term: Term) -> Result<Option<Proof>> {
        for kind in Type::ALL {
            for case in self.all_cases(term, kind)? {
                if let Some(proof) = self.prove_case(&case)? {
                    return Ok(Some(proof));
                }
            }
        }
        Ok(None)
    }

    /// A proof that one of the [`cases`](Self::cases) of a formula may be inhabited, or `None` if it
    /// is surely empty.
    pub fn prove_case(&mut self, case: &Rc<ValueCase>) -> Result<Option<Proof>> {
        // The empty cases of scalars were left out when the formula was split.
        let parts =
            if case.kind.is_scalar() { Some(Vec::new()) } else { layout::find_parts(self, case)? };
        Ok(parts.map(|parts| Proof { case: Rc::clone(case), parts }))
    }
}
