//! Splits a formula into cases, each a conjunction of literals.
//!
//! A formula about scalars is split completely: `Integer and (Above 9 or MultipleOf 2)` has the
//! cases `Integer, Above 9` and `Integer, MultipleOf 2`.
//!
//! Doing that for arrays and objects would multiply out their conditions, so they are split only
//! where a layout cannot do without it:
//!
//! 1. into [`branches`](Algebra::branches), on the choices of `anyOf` and `oneOf`, because each
//!    option brings its own order of keys;
//! 2. each branch into [`cases`](Algebra::cases), on the atoms that no single item or member decides,
//!    such as a size.
//!
//! The rest stays a formula, which the layout works through as it reads the value.

use super::{
    Algebra, Layout, MAX_UNROLLED, Result, Scalars, Term, TermKind, Type, TypedTerm, layout, scalar,
};
use crate::base::grammar::Bounds;
use rustc_hash::FxHashSet;
use std::cell::OnceCell;
use std::rc::Rc;

/// Several choices that would multiply into more branches than this are not all split. Splitting
/// them lets each combination have its own key order, but the grammar grows with their product.
const MAX_BRANCH_PRODUCT: usize = 64;

/// The values of one type that satisfy all of `literals`, and `rest`.
pub struct ValueCase {
    pub kind: Type,
    pub literals: Vec<Term>,
    /// The part of the formula that was not split. It is always true for a scalar type.
    pub rest: Term,
    /// The bounds that the [`TermKind::AtLeast`] literals set.
    pub size: Bounds,
    /// The result of [`Algebra::layout`], once it has been asked for.
    layout: OnceCell<Rc<Layout>>,
    /// The result of [`Algebra::scalars`], once it has been asked for.
    scalars: OnceCell<Rc<Scalars>>,
}

impl ValueCase {
    pub fn new(algebra: &Algebra<'_>, kind: Type, literals: Vec<Term>, rest: Term) -> Self {
        let mut size = Bounds { min: 0, max: None };
        for &literal in &literals {
            let TermKind::AtLeast(count) = *algebra.node(literal) else { continue };
            if literal.is_positive() {
                size.min = size.min.max(count);
            } else if size.max.is_none_or(|max| count <= max) {
                size.max = Some(count - 1);
            }
        }
        Self { kind, literals, rest, size, layout: OnceCell::new(), scalars: OnceCell::new() }
    }
}

/// A conjunct of a formula that is a choice.
struct ChoiceConjunct {
    /// Its index among the conjuncts.
    index: usize,
    options: Box<[Term]>,
}

/// A case whose `rest` may have to be split further.
struct PartialCase {
    literals: Vec<Term>,
    rest: Term,
}

impl Algebra<'_> {
    /// The cases of all of a term's values of one type.
    pub fn all_cases(&mut self, term: Term, kind: Type) -> Result<Vec<Rc<ValueCase>>> {
        let formula = self.project(term, kind)?;
        if formula == Term::FALSE {
            return Ok(Vec::new());
        }
        let branches = if kind.is_scalar() { vec![formula] } else { self.branches(formula)? };
        let mut cases = Vec::new();
        for branch in branches {
            cases.extend_from_slice(&self.cases(branch, kind)?);
        }
        Ok(cases)
    }

    /// The values of a case of scalars.
    pub fn scalars(&mut self, case: &ValueCase) -> Result<Rc<Scalars>> {
        if let Some(scalars) = case.scalars.get() {
            return Ok(Rc::clone(scalars));
        }
        let scalars = scalar::sure_values(self, case)?;
        Ok(Rc::clone(case.scalars.get_or_init(|| Rc::new(scalars))))
    }

    /// The layout of a case of arrays or objects.
    pub fn layout(&mut self, case: &ValueCase) -> Result<Rc<Layout>> {
        if let Some(layout) = case.layout.get() {
            return Ok(Rc::clone(layout));
        }
        let layout = layout::lay_out(self, case)?;
        Ok(Rc::clone(case.layout.get_or_init(|| Rc::new(layout))))
    }

    /// Distributes a formula about arrays or objects over its choices: `a and (b or c)` has the
    /// branches `a and b` and `a and c`.
    pub fn branches(&mut self, formula: Term) -> Result<Vec<Term>> {
        let mut branches = Vec::new();
        let mut pending = vec![formula];
        while let Some(formula) = pending.pop() {
            let mut parts = self.conjuncts(formula);
            self.spend(parts.len())?;
            let choices = self.choices_among(&parts);
            let Some(widest) = choices.iter().max_by_key(|choice| choice.options.len()) else {
                branches.push(formula);
                continue;
            };
            let widths = choices.iter().map(|choice| choice.options.len());
            let product = widths.fold(1, usize::saturating_mul);
            if choices.len() > 1 && product.max(branches.len()) > MAX_BRANCH_PRODUCT {
                // Only the widest choice is split. A layout treats the others as conditions.
                for &option in &widest.options {
                    parts[widest.index] = option;
                    branches.push(self.and(&parts));
                }
            } else {
                let first = &choices[0];
                for &option in first.options.iter().rev() {
                    parts[first.index] = option;
                    pending.push(self.and(&parts));
                }
            }
        }
        let mut seen = FxHashSet::default();
        branches.retain(|&branch| branch != Term::FALSE && seen.insert(branch));
        Ok(branches)
    }

    /// The choices among `conjuncts` that declare items or members, and so bring an order of them.
    fn choices_among(&mut self, conjuncts: &[Term]) -> Vec<ChoiceConjunct> {
        let mut choices = Vec::new();
        for (index, &conjunct) in conjuncts.iter().enumerate() {
            let node = self.node(conjunct);
            let TermKind::Or(options) = &*node else { continue };
            if !conjunct.is_positive() {
                continue;
            }
            let literals = self.literals(conjunct);
            let declares = |&literal: &Term| literal.is_positive() && self.is_about_parts(literal);
            if literals.iter().any(declares) {
                choices.push(ChoiceConjunct { index, options: options.clone() });
            }
        }
        choices
    }

    /// Drops the conditions that a branch's own literals imply. This chiefly proves the branches of
    /// a `oneOf` disjoint, so that a branch keeps the negations of only those that overlap it.
    pub fn without_implied(&mut self, branch: Term, kind: Type) -> Result<Term> {
        let parts = self.conjuncts(branch);
        let mut facts = parts.clone();
        facts.retain(|&part| !self.is_condition(part));
        if facts.len() == parts.len() {
            return Ok(branch);
        }
        let facts = self.and(&facts);
        let mut kept = Vec::new();
        for part in parts {
            if !self.is_condition(part) || self.may_fail(part, facts, kind)? {
                kept.push(part);
            }
        }
        Ok(self.and(&kept))
    }

    /// Whether a conjunct is more than a plain fact about one slot or about the size.
    fn is_condition(&self, conjunct: Term) -> bool {
        self.is_compound(conjunct) || (!conjunct.is_positive() && self.is_about_parts(conjunct))
    }

    /// Whether some value of type `kind` may satisfy `facts` and not `condition`.
    fn may_fail(&mut self, condition: Term, facts: Term, kind: Type) -> Result<bool> {
        let formula = self.and(&[facts, !condition]);
        let counterexamples = self.typed(kind, formula);
        self.inhabited(counterexamples)
    }

    /// Cases whose union is `formula`. Those of a scalar type that are surely empty are left out.
    pub fn cases(&mut self, formula: Term, kind: Type) -> Result<Rc<[Rc<ValueCase>]>> {
        let key = TypedTerm { term: formula, kind };
        if let Some(cases) = self.cases.get(&key) {
            return Ok(Rc::clone(cases));
        }
        let mut cases = Vec::new();
        let mut pending = vec![PartialCase { literals: Vec::new(), rest: formula }];
        while let Some(PartialCase { mut literals, rest }) = pending.pop() {
            self.spend(1 + literals.len())?;
            let rest = self.take_literals(rest, &mut literals)?;
            let case = ValueCase::new(self, kind, literals, rest);
            if self.is_evidently_empty(&case)? {
                continue;
            }
            let Some(options) = self.split_once(rest, kind)? else {
                cases.push(Rc::new(case));
                continue;
            };
            for rest in options.into_iter().rev() {
                pending.push(PartialCase { literals: case.literals.clone(), rest });
            }
        }
        Ok(Rc::clone(self.cases.entry(key).or_insert(cases.into())))
    }

    /// Moves the literals that `formula` asserts outright into `literals`, and returns what is left
    /// of it once they are known. That may assert more of them, so this repeats.
    fn take_literals(&mut self, mut formula: Term, literals: &mut Vec<Term>) -> Result<Term> {
        loop {
            let (compounds, asserted): (Vec<_>, Vec<_>) =
                self.conjuncts(formula).into_iter().partition(|&part| self.is_compound(part));
            if asserted.is_empty() {
                return Ok(formula);
            }
            literals.extend(&asserted);
            formula = self.and(&compounds);
            if formula == Term::TRUE {
                return Ok(formula);
            }
            let known = FxHashSet::from_iter(asserted);
            formula = self.substitute(formula, |_, atom, _| {
                if known.contains(&atom) {
                    Ok(Term::TRUE)
                } else if known.contains(&!atom) {
                    Ok(Term::FALSE)
                } else {
                    Ok(atom)
                }
            })?;
        }
    }

    /// Whether a case is found empty without looking at any item or member.
    fn is_evidently_empty(&mut self, case: &ValueCase) -> Result<bool> {
        if case.rest == Term::FALSE || case.size.max.is_some_and(|max| max < case.size.min) {
            return Ok(true);
        }
        Ok(case.kind.is_scalar() && !scalar::may_have_value(self, case)?)
    }

    /// Simpler formulas whose union is `formula`, or `None` if it need not be split.
    fn split_once(&mut self, formula: Term, kind: Type) -> Result<Option<Vec<Term>>> {
        if kind.is_scalar()
            && formula.is_positive()
            && let TermKind::Or(options) = &*self.node(formula)
        {
            return Ok(Some(options.to_vec()));
        }
        let literals = self.literals(formula);
        let needs_split = |&literal: &Term| kind.is_scalar() || self.is_about_whole(literal);
        let Some(literal) = literals.iter().copied().find(needs_split) else { return Ok(None) };
        // If the formula never asks for the literal's negation, the second option need not either.
        // That keeps a conditional `maxProperties` from turning into a minimum, which often cannot
        // be enforced.
        let is_never_negated = kind == Type::Object && !literals.contains(&!literal);
        let without_literal = if is_never_negated {
            self.assume(formula, !literal)?
        } else {
            self.and(&[!literal, formula])
        };
        let with_literal = self.and(&[literal, formula]);
        Ok(Some(vec![with_literal, without_literal]))
    }

    /// Whether an atom constrains the value of some item or member.
    fn is_about_parts(&self, atom: Term) -> bool {
        use TermKind::{Item, Member, Members, Misses};
        matches!(*self.node(atom), Item(..) | Misses { .. } | Member(..) | Members { .. })
    }

    /// Whether an atom is about an array or object as a whole, so that a layout's states do not
    /// keep track of it.
    pub(super) fn is_about_whole(&self, atom: Term) -> bool {
        match *self.node(atom) {
            TermKind::AtLeast(_) | TermKind::Unique | TermKind::Opaque(_) => true,
            TermKind::Misses { most, .. } => most > MAX_UNROLLED,
            _ => false,
        }
    }
}
