//! Splits a projected formula into cases, each a conjunction of literals.
//!
//! A scalar's formula is split completely. That of an array or object is split only on its
//! `anyOf` and `oneOf` branches, which bring their own key orders, and on the atoms that no single
//! item or member decides. The rest stays a formula, which a layout reads as it goes.

use super::{Algebra, Layout, MAX_UNROLLED, Node, Result, Scalars, Term, Type};
use crate::grammar::Bounds;
use rustc_hash::FxHashSet;
use std::cell::OnceCell;
use std::rc::Rc;

/// Choices that would multiply into more branches than this are left in the formula.
const MAX_PRODUCT: usize = 64;

/// The values of one type that satisfy every literal and the rest.
pub struct Case {
    pub kind: Type,
    pub literals: Vec<Term>,
    /// Always true for a scalar type.
    pub rest: Term,
    /// The bounds that the [`Node::AtLeast`] literals set.
    pub size: Bounds,
    pub(super) layout: OnceCell<Rc<Layout>>,
    pub(super) scalars: OnceCell<Rc<Scalars>>,
}

impl Algebra<'_> {
    /// Distributes a formula about arrays or objects over its choices.
    pub fn branches(&mut self, formula: Term) -> Result<Vec<Term>> {
        let (mut done, mut pending) = (Vec::new(), vec![formula]);
        while let Some(formula) = pending.pop() {
            let mut parts = self.conjuncts(formula);
            self.spend(parts.len())?;
            let mut choices = Vec::new();
            for (index, &part) in parts.iter().enumerate() {
                if let (Node::Or(options), true) = (&*self.node(part), part.is_positive())
                    && self.literals(part).iter().any(|&l| l.is_positive() && self.tests_parts(l))
                {
                    choices.push((index, options.clone()));
                }
            }
            let product = choices.iter().fold(1, |n: usize, (_, c)| n.saturating_mul(c.len()));
            let last = choices.len() > 1 && product.max(done.len()) > MAX_PRODUCT;
            let chosen =
                if last { choices.iter().max_by_key(|c| c.1.len()) } else { choices.first() };
            let Some((index, options)) = chosen else {
                done.push(formula);
                continue;
            };
            let split = options.iter().map(|&option| {
                parts[*index] = option;
                self.and(&parts)
            });
            if last { done.extend(split) } else { pending.extend(split.rev()) }
        }
        let mut seen = FxHashSet::default();
        done.retain(|&branch| branch != Term::FALSE && seen.insert(branch));
        Ok(done)
    }

    /// Whether an atom constrains the value of some item or member.
    fn tests_parts(&self, atom: Term) -> bool {
        use Node::{Item, Member, Members, Misses};
        matches!(*self.node(atom), Item(..) | Misses { .. } | Member(..) | Members { .. })
    }

    /// Drops the conditions that a branch's own literals imply. Chiefly that proves the branches
    /// of a `oneOf` disjoint, so that only those that overlap are negated.
    pub fn without_implied(&mut self, branch: Term, kind: Type) -> Result<Term> {
        let parts = self.conjuncts(branch);
        let is_condition = |this: &Self, part: Term| {
            this.is_compound(part) || !part.is_positive() && this.tests_parts(part)
        };
        if !parts.iter().any(|&part| is_condition(self, part)) {
            return Ok(branch);
        }
        let facts: Vec<Term> = parts.iter().copied().filter(|&p| !is_condition(self, p)).collect();
        let (facts, mut kept) = (self.and(&facts), Vec::new());
        for part in parts {
            if is_condition(self, part) {
                let breach = self.and(&[facts, !part]);
                let breach = self.typed(kind, breach);
                if !self.inhabited(breach)? {
                    continue;
                }
            }
            kept.push(part);
        }
        Ok(self.and(&kept))
    }

    /// The cases of all of a term's values of one type.
    pub fn all_cases(&mut self, term: Term, kind: Type) -> Result<Vec<Rc<Case>>> {
        let formula = self.project(term, kind)?;
        let mut cases = Vec::new();
        if formula != Term::FALSE {
            let branches = if kind.is_scalar() { vec![formula] } else { self.branches(formula)? };
            for branch in branches {
                cases.extend_from_slice(&self.cases(branch, kind)?);
            }
        }
        Ok(cases)
    }

    /// Cases whose union is `formula`. Those of a scalar type may all be inhabited.
    pub fn cases(&mut self, formula: Term, kind: Type) -> Result<Rc<[Rc<Case>]>> {
        if let Some(cases) = self.cases.get(&(formula, kind)) {
            return Ok(Rc::clone(cases));
        }
        let (mut cases, mut pending) = (Vec::new(), vec![(Vec::new(), formula)]);
        while let Some((mut literals, mut rest)) = pending.pop() {
            self.spend(1 + literals.len())?;
            rest = self.take_literals(rest, &mut literals)?;
            let case = self.case(kind, literals, rest);
            let empty = rest == Term::FALSE || case.size.max.is_some_and(|max| max < case.size.min);
            if empty || kind.is_scalar() && !self.scalar_inhabited(&case)? {
                continue;
            }
            let options = match &*self.node(rest) {
                Node::Or(options) if kind.is_scalar() && rest.is_positive() => options.to_vec(),
                _ => {
                    let atoms = self.literals(rest);
                    let whole =
                        atoms.iter().copied().find(|&a| kind.is_scalar() || self.is_whole(a));
                    let Some(atom) = whole else {
                        cases.push(Rc::new(case));
                        continue;
                    };
                    // A literal that only ever helps need not be denied where it is not used. That
                    // keeps a conditional `maxProperties` from becoming a minimum.
                    let only_helps = kind == Type::Object && !atoms.contains(&!atom);
                    let without = match only_helps {
                        true => self.assume(rest, !atom)?,
                        false => self.and(&[!atom, rest]),
                    };
                    vec![self.and(&[atom, rest]), without]
                }
            };
            pending.extend(options.into_iter().rev().map(|rest| (case.literals.clone(), rest)));
        }
        Ok(Rc::clone(self.cases.entry((formula, kind)).or_insert(cases.into())))
    }

    /// Whether an atom is about an array or object as a whole.
    pub(super) fn is_whole(&self, atom: Term) -> bool {
        match *self.node(atom) {
            Node::AtLeast(_) | Node::Unique | Node::Opaque(_) => true,
            Node::Misses { most, .. } => most > MAX_UNROLLED,
            _ => false,
        }
    }

    /// Moves the literals that `formula` asserts outright into `literals`; returns what is left.
    fn take_literals(&mut self, mut formula: Term, literals: &mut Vec<Term>) -> Result<Term> {
        loop {
            let (compound, units): (Vec<_>, Vec<_>) =
                self.conjuncts(formula).into_iter().partition(|&part| self.is_compound(part));
            if units.is_empty() {
                return Ok(formula);
            }
            literals.extend(&units);
            formula = self.and(&compound);
            if formula != Term::TRUE {
                let known: FxHashSet<Term> = units.into_iter().collect();
                formula = self.substitute(formula, |_, atom, _| {
                    let sign = [true, false].into_iter().find(|&s| known.contains(&atom.signed(s)));
                    Ok(sign.map_or(atom, Term::constant))
                })?;
            }
        }
    }

    pub fn case(&self, kind: Type, literals: Vec<Term>, rest: Term) -> Case {
        let mut size = Bounds { min: 0, max: None };
        for &literal in &literals {
            match *self.node(literal) {
                Node::AtLeast(count) if literal.is_positive() => size.min = size.min.max(count),
                Node::AtLeast(count) => size.max = Some(size.max.unwrap_or(count).min(count - 1)),
                _ => {}
            }
        }
        Case { kind, literals, rest, size, layout: OnceCell::new(), scalars: OnceCell::new() }
    }
}
