//! Takes terms apart and rewrites them, by their form alone. Nothing here knows what an atom means
//! for a value.

use super::{Algebra, Result, Term, TermKind, deeper};
use rustc_hash::{FxHashMap, FxHashSet};
use sgc_spec::json::ValueKind;
use std::rc::Rc;

impl Algebra<'_> {
    /// What `term` says, or what it denies if it is negative.
    pub fn node(&self, term: Term) -> Rc<TermKind> {
        Rc::clone(self.terms.kind(term))
    }

    /// The scalars of a positive [`TermKind::Among`].
    pub fn listed(&self, term: Term) -> Option<&[ValueKind]> {
        match &**self.terms.kind(term) {
            TermKind::Among(values) if term.is_positive() => Some(values),
            _ => None,
        }
    }

    /// The shortest of the lists that stand among `literals`.
    pub fn shortest_list(&self, literals: &[Term]) -> Option<&[ValueKind]> {
        let lists = literals.iter().filter_map(|&literal| self.listed(literal));
        lists.min_by_key(|list| list.len())
    }

    /// A list that includes every value of `term`, if one is written within its first `depth`
    /// levels of conjunctions and references. The bound on depth stops this in a recursive term.
    pub fn constants(&self, term: Term, depth: usize) -> Option<Vec<ValueKind>> {
        if depth == 0 || !term.is_positive() {
            return None;
        }
        let constants_of = |inner: Term| self.constants(inner, depth - 1);
        match &*self.node(term) {
            TermKind::Among(values) => Some(values.to_vec()),
            TermKind::And(parts) => {
                parts.iter().copied().filter_map(constants_of).min_by_key(Vec::len)
            }
            TermKind::Recursive(number) => constants_of(self.recursive[*number]),
            TermKind::Closed(inner) => constants_of(*inner),
            _ => None,
        }
    }

    /// Terms whose `And` is `term`.
    pub fn conjuncts(&self, term: Term) -> Vec<Term> {
        match (&*self.node(term), term.is_positive()) {
            (TermKind::And(parts), true) => parts.to_vec(),
            (TermKind::Or(parts), false) => parts.iter().map(|&part| !part).collect(),
            _ => vec![term],
        }
    }

    /// Whether `term` is an `And`, an `Or` or the negation of one. True and false are too.
    pub fn is_compound(&self, term: Term) -> bool {
        matches!(**self.terms.kind(term), TermKind::And(_) | TermKind::Or(_))
    }

    /// The atoms of a formula in the order written, each with the sign that it has once negations
    /// are pushed inward. For `a and !(b and !c)` they are `a`, `!b` and `c`.
    pub fn literals(&mut self, formula: Term) -> Vec<Term> {
        let mut literals = Vec::new();
        let mut seen = FxHashSet::default();
        let mut pending = vec![formula];
        while let Some(term) = pending.pop() {
            self.meter.add(1);
            if !seen.insert(term) {
                continue;
            }
            match &**self.terms.kind(term) {
                TermKind::And(parts) | TermKind::Or(parts) => {
                    pending.extend(parts.iter().rev().map(|part| part.signed(term.is_positive())));
                }
                _ => literals.push(term),
            }
        }
        literals
    }

    /// The formula, given that `literal` holds.
    pub fn assume(&mut self, formula: Term, literal: Term) -> Result<Term> {
        let truth = Term::constant(literal.is_positive());
        self.substitute(formula, |_, atom, _| {
            Ok(if atom == literal.positive() { truth } else { atom })
        })
    }

    /// Replaces each atom of a formula by the term that `rewrite` gives for it. `rewrite` is called
    /// with the positive atom and what it says.
    pub fn substitute(
        &mut self,
        formula: Term,
        mut rewrite: impl FnMut(&mut Self, Term, &TermKind) -> Result<Term>,
    ) -> Result<Term> {
        self.substitute_with_memo(formula, &mut rewrite, &mut FxHashMap::default())
    }

    /// `rewritten` holds the result for each positive compound so far, since formulas share parts.
    fn substitute_with_memo(
        &mut self,
        formula: Term,
        rewrite: &mut impl FnMut(&mut Self, Term, &TermKind) -> Result<Term>,
        rewritten: &mut FxHashMap<Term, Term>,
    ) -> Result<Term> {
        self.spend(1)?;
        if formula.is_constant() {
            return Ok(formula);
        }
        let term = formula.positive();
        let node = self.node(term);
        let (TermKind::And(parts) | TermKind::Or(parts)) = &*node else {
            let result = rewrite(self, term, &node)?;
            return Ok(result.signed(formula.is_positive()));
        };
        if let Some(result) = rewritten.get(&term) {
            return Ok(result.signed(formula.is_positive()));
        }
        let each = parts.iter().map(|&part| self.substitute_with_memo(part, rewrite, rewritten));
        let new_parts = deeper(|| each.collect::<Result<Vec<_>>>())?;
        let result = if new_parts[..] == parts[..] {
            term
        } else if matches!(*node, TermKind::And(_)) {
            self.and(&new_parts)
        } else {
            self.or(&new_parts)
        };
        rewritten.insert(term, result);
        Ok(result.signed(formula.is_positive()))
    }
}
