//! Projection: what a term says about the values of one type.
//!
//! The result is a *formula*, made only of `And`, `Or` and that type's atoms. For example,
//! `Types(string, null) and For(string, AtLeast(2))` projects to `AtLeast(2)` on strings, to true on
//! null, and to false on every other type.
//!
//! References are unfolded, but the terms of items and members are left alone. So projection ends
//! on a recursive schema too.

use super::{Algebra, Result, Term, TermKind, Type, TypedTerm, close, deeper, one_of};

impl Algebra<'_> {
    /// The formula that a value of type `kind` satisfies exactly if it is in `term`.
    pub fn project(&mut self, term: Term, kind: Type) -> Result<Term> {
        if term.is_constant() {
            return Ok(term);
        }
        let formula = match *self.node(term) {
            TermKind::Types(mask) => Term::constant(mask & kind.bit() != 0),
            TermKind::For(own_kind, formula) if own_kind == kind => formula,
            TermKind::For(..) => Term::TRUE,
            _ => self.project_with_memo(term, kind)?,
        };
        Ok(formula.signed(term.is_positive()))
    }

    /// The projection of `term` without its negation.
    fn project_with_memo(&mut self, term: Term, kind: Type) -> Result<Term> {
        let key = TypedTerm { term: term.positive(), kind };
        if let Some(&formula) = self.projections.get(&key) {
            return Ok(formula);
        }
        self.spend(1)?;
        let start = self.steps();
        let formula = deeper(|| self.project_positive(key.term, kind));
        self.note_if_costly(term, start);
        let formula = formula?;
        Ok(*self.projections.entry(key).or_insert(formula))
    }

    fn project_positive(&mut self, term: Term, kind: Type) -> Result<Term> {
        match &*self.node(term) {
            TermKind::And(parts) => self.project_conjunction(parts, kind),
            TermKind::Or(options) => {
                let formulas = self.project_options(options, kind)?;
                Ok(self.or(&formulas))
            }
            TermKind::One(options) => {
                let formulas = self.project_options(options, kind)?;
                one_of::exactly_one(self, &formulas)
            }
            TermKind::Recursive(number) => self.project(self.recursive[*number], kind),
            TermKind::Closed(inner) if kind.is_scalar() => self.project(*inner, kind),
            TermKind::Closed(inner) => close::close(self, *inner, kind),
            TermKind::Among(values) => {
                let of_type = values.iter().filter(|value| Type::of(value) == kind);
                Ok(self.among(of_type.cloned()))
            }
            _ => Ok(term),
        }
    }

    fn project_conjunction(&mut self, parts: &[Term], kind: Type) -> Result<Term> {
        let mut formulas = Vec::with_capacity(parts.len());
        for &part in parts {
            match self.project(part, kind)? {
                Term::FALSE => return Ok(Term::FALSE),
                formula => formulas.push(formula),
            }
        }
        Ok(self.and(&formulas))
    }

    /// The projections of the options, less those that are false.
    fn project_options(&mut self, options: &[Term], kind: Type) -> Result<Vec<Term>> {
        let mut formulas = Vec::with_capacity(options.len());
        for &option in options {
            let formula = self.project(option, kind)?;
            if formula != Term::FALSE {
                formulas.push(formula);
            }
        }
        Ok(formulas)
    }
}
