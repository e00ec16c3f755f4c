//! Objects whose tag comes after the members that depend on it.
//!
//! Read in order, such an object must remember which of its `n` conditions the earlier members have
//! met, and there are `2^n` such sets. So the machine guesses the tag instead: it has a start for
//! each group of the tag's values, with only that group's conditions and a promise about the tag.

use super::{Algebra, Layout, Node, Result, Term};
use crate::json::Kind;
use rustc_hash::FxHashMap;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

/// With fewer tests to remember, the sets are no more than the guesses.
const MIN_REMEMBERED: usize = 3;
/// How many references and combinators are looked through for a tag's constants.
const DEPTH: usize = 4;

struct Tag {
    key: Rc<str>,
    position: usize,
    /// How many earlier members depend on it.
    dependents: usize,
}

impl Algebra<'_> {
    /// Disjoint formulas whose union is the layout's conditions. There is at least one.
    pub(super) fn split_on_late_tag(&mut self, layout: &mut Layout) -> Result<Vec<Term>> {
        let Some(Tag { key, position, dependents }) = self.late_tag(layout) else {
            return Ok(vec![layout.conditions]);
        };
        layout.dependents = dependents;
        let layout = &*layout;
        let (slot, mut values) = (&layout.slots[position], BTreeSet::new());
        let mut listed = BTreeSet::new();
        for literal in self.literals(layout.conditions) {
            if let Node::Member(name, test) = &*self.node(literal)
                && *name == key
                && let Some(constants) = self.constants(test.positive(), DEPTH)
            {
                values.extend(constants);
                listed.insert(literal.positive());
            }
        }
        // The conditions, given whether the tag is present and what its tests come to.
        type Verdict<'v> = &'v dyn Fn(&mut Algebra<'_>, Term, Term) -> Result<Term>;
        let given = |this: &mut Self, present: bool, verdict: Verdict<'_>| {
            this.substitute(layout.conditions, |this, atom, node| match node {
                Node::Has(name) if *name == key => Ok(Term::constant(present)),
                Node::Member(name, test) if *name == key => verdict(this, atom, *test),
                _ => Ok(atom),
            })
        };
        let mut groups: BTreeMap<Term, Vec<Kind>> = BTreeMap::new();
        for value in &values {
            if self.evaluate_scalar(slot.value, value)? != Term::FALSE {
                let formula = given(self, true, &|this, atom, test| {
                    let verdict = this.evaluate_scalar(test, value)?;
                    Ok(if verdict.positive() == Term::TRUE { verdict } else { atom })
                })?;
                groups.entry(formula).or_default().push(value.clone());
            }
        }
        // In the order of the values, which no other part of the schema can change.
        let mut groups: Vec<_> = groups.into_iter().collect();
        groups.sort_by(|a, b| a.1.cmp(&b.1));
        let mut guesses: Vec<_> =
            groups.into_iter().map(|(formula, values)| (self.among(values), formula)).collect();
        let otherwise = given(self, true, &|_, atom, test| {
            Ok(if listed.contains(&atom) { Term::constant(!test.is_positive()) } else { atom })
        })?;
        guesses.push((!self.among(values), otherwise));

        let (present, mut starts) = (self.atom(Node::Has(Rc::clone(&key))), Vec::new());
        for (values, formula) in guesses {
            let promise = self.atom(Node::Member(Rc::clone(&key), values));
            starts.push(self.and(&[present, promise, formula]));
        }
        if !slot.required {
            let formula = given(self, false, &|_, _, _| Ok(Term::TRUE))?;
            starts.push(self.and(&[!present, formula]));
        }
        starts.retain(|&start| start != Term::FALSE);
        starts.extend(starts.is_empty().then_some(Term::FALSE));
        Ok(starts)
    }

    /// The key for which the most has to be remembered, if that is enough to guess it. A condition
    /// waits for the first key whose constants set it off.
    fn late_tag(&mut self, layout: &Layout) -> Option<Tag> {
        let mut conditions = self.conjuncts(layout.conditions);
        conditions.retain(|&condition| self.is_compound(condition));
        if conditions.len() < MIN_REMEMBERED {
            return None;
        }
        let names = layout.slots.iter().zip(0..).filter_map(|(s, at)| Some((s.key.name()?, at)));
        let positions: FxHashMap<&str, usize> = names.collect();
        // For each tag, the earlier tests by position. Those for constants count as one per key,
        // because a value is only one constant.
        let mut remembered: BTreeMap<usize, BTreeSet<(usize, Option<Term>)>> = BTreeMap::new();
        for condition in conditions {
            let (mut tests, mut tags) = (Vec::new(), Vec::new());
            for literal in self.literals(condition) {
                let (position, is_listed) = match &*self.node(literal) {
                    Node::Has(key) => (positions[&**key], false),
                    Node::Member(key, test) => {
                        (positions[&**key], self.constants(*test, DEPTH).is_some())
                    }
                    _ => continue,
                };
                tests.push((position, (!is_listed).then_some(literal.positive())));
                tags.extend((is_listed && !literal.is_positive()).then_some(position));
            }
            if let Some(tag) = tags.into_iter().min() {
                remembered.entry(tag).or_default().extend(tests.into_iter().filter(|t| t.0 < tag));
            }
        }
        let (position, tests) = remembered.into_iter().max_by_key(|(_, tests)| tests.len())?;
        let dependents = BTreeSet::from_iter(tests.iter().map(|test| test.0)).len();
        let key = layout.slots[position].key.name()?.into();
        (tests.len() >= MIN_REMEMBERED).then_some(Tag { key, position, dependents })
    }
}
