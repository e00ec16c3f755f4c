//! Projection: what a term says about the values of one type.
//!
//! The result is a formula of `And`, `Or` and that type's atoms. References are unfolded, but items
//! and members are left alone, so the cost is linear in the term.

use super::{Algebra, Node, Result, Term, Type, deeper};
use crate::json::Kind;
use std::collections::BTreeMap;
use std::rc::Rc;

/// How many references and combinators are looked through for a field's constants.
const CONSTANT_DEPTH: usize = 4;

/// What a branch of objects says outright of its keys.
#[derive(Default)]
struct Keys {
    required: Vec<Kind>,
    /// All that it allows, sorted.
    allowed: Option<Vec<Kind>>,
}

impl Keys {
    /// Whether it forbids a key that `other` requires.
    fn bars(&self, other: &Self) -> bool {
        let Some(allowed) = &self.allowed else { return false };
        other.required.iter().any(|key| allowed.binary_search(key).is_err())
    }
}

impl Algebra<'_> {
    pub fn project(&mut self, term: Term, kind: Type) -> Result<Term> {
        let key = (term.positive(), kind);
        let formula = match &*self.node(term) {
            _ if key.0 == Term::TRUE => Term::TRUE,
            Node::Types(mask) => Term::constant(mask & kind.bit() != 0),
            Node::For(own, formula) if *own == kind => *formula,
            Node::For(..) => Term::TRUE,
            _ if self.projections.contains_key(&key) => self.projections[&key],
            node => {
                self.spend(1)?;
                let start = self.steps;
                let formula = deeper(|| self.project_node(key.0, node, kind));
                self.charge(term, start);
                *self.projections.entry(key).or_insert(formula?)
            }
        };
        Ok(formula.signed(term.is_positive()))
    }

    fn project_node(&mut self, term: Term, node: &Node, kind: Type) -> Result<Term> {
        Ok(match node {
            Node::And(parts) | Node::Or(parts) | Node::One(parts) => {
                let mut formulas = Vec::with_capacity(parts.len());
                for &part in parts {
                    match (self.project(part, kind)?, node) {
                        (Term::FALSE, Node::And(_)) => return Ok(Term::FALSE),
                        (Term::FALSE, _) => {}
                        (formula, _) => formulas.push(formula),
                    }
                }
                match node {
                    Node::And(_) => self.and(&formulas),
                    Node::Or(_) => self.or(&formulas),
                    _ => self.exactly_one(&formulas)?,
                }
            }
            Node::Recursive(index) => self.project(self.recursive[*index], kind)?,
            Node::Closed(inner) => {
                let formula = self.project(*inner, kind)?;
                if kind.is_scalar() { formula } else { self.close(formula, kind)? }
            }
            Node::Among(values) => {
                self.among(values.iter().filter(|value| Type::of(value) == kind).cloned())
            }
            _ => term,
        })
    }

    /// Each branch, less the other branches that are not evidently disjoint from it.
    fn exactly_one(&mut self, branches: &[Term]) -> Result<Term> {
        let tags = self.tags(branches);
        let untagged: Vec<usize> = (0..branches.len()).filter(|&i| tags[i].is_none()).collect();
        let mut holders: BTreeMap<&Kind, Vec<usize>> = BTreeMap::new();
        for (index, values) in tags.iter().enumerate() {
            values.iter().flatten().for_each(|tag| holders.entry(tag).or_default().push(index));
        }
        let keys: Vec<_> = branches.iter().map(|&branch| self.keys(branch)).collect();
        let mut exclusive = Vec::with_capacity(branches.len());
        for (index, &branch) in branches.iter().enumerate() {
            let rivals: Vec<usize> = match &tags[index] {
                Some(own) => {
                    own.iter().flat_map(|t| &holders[t]).chain(&untagged).copied().collect()
                }
                None => (0..branches.len()).collect(),
            };
            self.spend(rivals.len())?;
            let overlaps = |&&rival: &&usize| {
                rival != index && !keys[index].bars(&keys[rival]) && !keys[rival].bars(&keys[index])
            };
            let others = rivals.iter().filter(overlaps).map(|&rival| !branches[rival]);
            exclusive.push(self.and(&[branch].into_iter().chain(others).collect::<Vec<_>>()));
        }
        Ok(self.or(&exclusive))
    }

    fn keys(&self, branch: Term) -> Keys {
        let mut found = Keys::default();
        for part in self.conjuncts(branch).into_iter().filter(|part| part.is_positive()) {
            match &*self.node(part) {
                Node::Has(key) => found.required.push(Kind::String((**key).into())),
                Node::Members { keys, values: Term::FALSE } if found.allowed.is_none() => {
                    found.allowed = self.listed(!*keys).map(<[Kind]>::to_vec);
                }
                _ => {}
            }
        }
        found
    }

    /// For each branch the constants that it allows, if it has some: for the value itself, or for
    /// the required field that tells the most branches apart.
    fn tags(&self, branches: &[Term]) -> Vec<Option<Vec<Kind>>> {
        let mut fields: BTreeMap<Option<Rc<str>>, BTreeMap<usize, Vec<Kind>>> = BTreeMap::new();
        for (index, &branch) in branches.iter().enumerate() {
            let mut found = vec![(None, branch)];
            let mut required = Vec::new();
            for part in self.conjuncts(branch).into_iter().filter(|part| part.is_positive()) {
                match &*self.node(part) {
                    Node::Has(key) => required.push(Rc::clone(key)),
                    Node::Member(key, value) => found.push((Some(Rc::clone(key)), *value)),
                    _ => {}
                }
            }
            required.sort_unstable();
            found.retain(|(key, _)| key.as_ref().is_none_or(|k| required.binary_search(k).is_ok()));
            for (key, term) in found {
                if let Some(values) = self.constants(term, CONSTANT_DEPTH) {
                    fields.entry(key).or_default().insert(index, values);
                }
            }
        }
        let variety = |field: &BTreeMap<usize, Vec<Kind>>| {
            field.values().collect::<std::collections::BTreeSet<_>>().len()
        };
        let mut best = fields.into_values().max_by_key(variety).unwrap_or_default();
        (0..branches.len()).map(|index| best.remove(&index)).collect()
    }

    /// A list that holds every value of `term`, if one is written in it.
    pub fn constants(&self, term: Term, depth: usize) -> Option<Vec<Kind>> {
        let depth = depth.checked_sub(1).filter(|_| term.is_positive())?;
        match &*self.node(term) {
            Node::Among(values) => Some(values.to_vec()),
            Node::And(parts) => {
                parts.iter().filter_map(|&part| self.constants(part, depth)).min_by_key(Vec::len)
            }
            Node::Recursive(index) => self.constants(self.recursive[*index], depth),
            Node::Closed(inner) => self.constants(*inner, depth),
            _ => None,
        }
    }
}
