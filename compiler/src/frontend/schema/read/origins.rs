//! Leads from a term back to where it was written, so that a diagnostic can name the keyword.
//!
//! Terms are interned, so one atom may have several origins: `"maxLength": 3` is the same atom
//! wherever it stands. The one to report is chosen by what else is known about the fault.

use super::location::SchemaLocation;
use super::{Schema, Subschema};
use crate::base::{Code, Diagnostic};
use crate::frontend::schema::algebra::{Algebra, Result, Term, TermKind, Type};
use rustc_hash::FxHashSet;
use sgc_spec::json::Value;

/// Where a subschema's term was written.
pub(super) struct TermOrigin<'d> {
    pub term: Term,
    pub location: SchemaLocation<'d>,
}

/// Where an atom that may have to be refused was written.
pub(super) struct AtomOrigin<'d> {
    /// The atom, negated if the keyword asks for its negation.
    pub atom: Term,
    /// The type that the atom is about.
    pub kind: Type,
    pub keyword: SchemaLocation<'d>,
    /// The term of the subschema that holds the keyword, once that is read.
    pub owner: Option<Term>,
    /// Why it cannot be enforced, if that is known already.
    pub refusal: Option<Diagnostic>,
}

impl<'d> AtomOrigin<'d> {
    pub fn new(atom: Term, kind: Type, keyword: Subschema<'d>) -> Self {
        Self { atom, kind, keyword: keyword.location, owner: None, refusal: None }
    }

    fn keyword_name(&self) -> &'d str {
        self.keyword.value.key().unwrap_or_default()
    }
}

impl<'d> Schema<'d> {
    /// Notes where `atom` was written, in case it has to be refused.
    pub(super) fn note_origin(&mut self, atom: Term, kind: Type, keyword: Subschema<'d>) {
        self.atom_origins.push(AtomOrigin::new(atom, kind, keyword));
    }

    /// The origins of `literal` and of its negation.
    fn origins_of(&self, literal: Term) -> impl Iterator<Item = &AtomOrigin<'d>> {
        self.atom_origins.iter().filter(move |origin| origin.atom.positive() == literal.positive())
    }

    /// Why `literal` cannot be enforced, said at each place that puts it into `formula`, which is
    /// about values of type `kind`. `why` is for the atoms whose fault depends on what stands
    /// beside them.
    pub fn refusals(
        &self,
        algebra: &mut Algebra<'_>,
        (formula, kind): (Term, Type),
        literal: Term,
        why: &str,
    ) -> Result<Vec<Diagnostic>> {
        let origins = self.origins_in_formula(algebra, formula, kind, literal)?;
        if origins.is_empty() {
            let message = format!("cannot be enforced: {why}");
            return Ok(vec![Diagnostic::new(Code::Unenforceable, message)]);
        }
        Ok(origins.into_iter().map(|origin| self.refusal_at(origin, why)).collect())
    }

    /// The origins of `literal` whose whole subschema is part of `formula`. If there are none, any
    /// origin may be the one at fault, and all are given.
    fn origins_in_formula(
        &self,
        algebra: &mut Algebra<'_>,
        formula: Term,
        kind: Type,
        literal: Term,
    ) -> Result<Vec<&AtomOrigin<'d>>> {
        let conjuncts: FxHashSet<Term> = algebra.conjuncts(formula).into_iter().collect();
        // Strings, arrays and objects share the atoms for their sizes.
        let is_size = matches!(*algebra.node(literal), TermKind::AtLeast(_));
        let mut whole_formula = Vec::new();
        let mut in_formula = Vec::new();
        let mut elsewhere = Vec::new();
        for origin in self.origins_of(literal) {
            if is_size && origin.kind != kind {
                continue;
            }
            let owner = algebra.project(origin.owner.unwrap_or(Term::FALSE), kind)?;
            if owner == formula && *algebra.node(literal) == TermKind::Unique {
                // Every `uniqueItems` is one atom, and most of them are enforced.
                whole_formula.push(origin);
            } else if algebra.conjuncts(owner).iter().all(|part| conjuncts.contains(part)) {
                in_formula.push(origin);
            } else {
                elsewhere.push(origin);
            }
        }
        Ok([whole_formula, in_formula, elsewhere]
            .into_iter()
            .find(|found| !found.is_empty())
            .unwrap_or_default())
    }

    fn refusal_at(&self, origin: &AtomOrigin<'d>, why: &str) -> Diagnostic {
        if let Some(refusal) = &origin.refusal {
            return refusal.clone();
        }
        let message = format!("`{}` cannot be enforced here: {why}", origin.keyword_name());
        self.resources.diagnostic(origin.keyword, Code::Unenforceable, message)
    }

    /// An error that names a keyword that gives `literal`, and says that it `does` something. The
    /// flag is false if the keyword asks for the negation of `literal`.
    pub fn fault(&self, literal: Term, kind: Type, code: Code, does: &str) -> (Diagnostic, bool) {
        let origins = || self.origins_of(literal).filter(|origin| origin.kind == kind);
        let outright = origins().find(|origin| origin.atom == literal);
        let Some(origin) = outright.or_else(|| origins().next()) else {
            return (Diagnostic::new(code, format!("the schema {does}")), true);
        };
        let is_outright = outright.is_some();
        let negation = if is_outright { "" } else { "the negation of " };
        let message = format!("{negation}`{}` {does}", origin.keyword_name());
        (self.resources.diagnostic(origin.keyword, code, message), is_outright)
    }

    /// A warning for each object that declares no key, and that closing has left with none.
    pub fn emptied_objects(&self, algebra: &Algebra<'_>) -> Vec<Diagnostic> {
        let mut warnings = Vec::new();
        for TermOrigin { term, location } in &self.term_origins {
            let schema = location.value;
            let own_keywords = schema.members().filter(|(name, _)| *name != "$ref");
            let mut values = own_keywords.flat_map(|(_, value)| value.descendants());
            let is_part_of_another = schema.parent().and_then(Value::key) == Some("allOf");
            // `"properties": {}` says that there are to be no keys.
            if algebra.emptied.contains(term)
                && !is_part_of_another
                && schema.get("properties").is_none()
                && values.any(|value| value.as_str() == Some("object"))
            {
                let message = "this object declares no properties, so closed it can only be `{}`";
                let help =
                    "declare its keys, or add `\"additionalProperties\": true` to keep it open";
                let warning = self.resources.diagnostic(*location, Code::EmptyObject, message);
                warnings.push(warning.with_help(help));
            }
        }
        warnings
    }

    /// Places `error` at the subschema whose term is `term`, unless it has a place or is one for
    /// [`blame`](Self::blame).
    pub fn locate(&self, error: Diagnostic, term: Term) -> Diagnostic {
        let has_place = error.span().is_some() || error.pointer().is_some();
        if has_place || error.kind() == Code::SchemaTooComplex {
            return error;
        }
        let location = match self.term_origins.iter().find(|origin| origin.term == term) {
            Some(origin) => origin.location,
            None if term == self.term => self.resources.root(),
            None => return error,
        };
        let error = error.at(location.value.key_span()).at_pointer(location.value.pointer());
        self.resources.in_file(location, error)
    }
}
