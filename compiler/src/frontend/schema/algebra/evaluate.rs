//! Whether one value is in a term.
//!
//! The answer is itself a term: true, false, or the atoms that cannot be decided.

use super::{Algebra, Node, Result, Term, Type, deeper};
use crate::json::{Kind, Value};
use crate::regular::StringFormat;
use std::collections::BTreeSet;

impl Algebra<'_> {
    pub fn evaluate(&mut self, term: Term, value: Value<'_>) -> Result<Term> {
        let kind = Type::of(value.kind());
        if kind.is_scalar() {
            return self.evaluate_scalar(term, value.kind());
        }
        let formula = self.project(term, kind)?;
        self.substitute(formula, |this, atom, node| {
            deeper(|| this.container_atom(atom, node, value))
        })
    }

    pub fn evaluate_scalar(&mut self, term: Term, value: &Kind) -> Result<Term> {
        let formula = self.project(term, Type::of(value))?;
        self.substitute(
            formula,
            |_, atom, node| Ok(holds(node, value).map_or(atom, Term::constant)),
        )
    }

    fn container_atom(&mut self, atom: Term, node: &Node, value: Value<'_>) -> Result<Term> {
        let mut part = |term, child: Option<Value<'_>>| {
            child.map_or(Ok(Term::TRUE), |child| self.evaluate(term, child))
        };
        let verdict = match node {
            Node::AtLeast(count) => Term::constant(value.children().len() as u64 >= *count),
            Node::Declares(_) => Term::TRUE,
            Node::Has(key) => Term::constant(value.get(key).is_some()),
            Node::Member(key, term) => part(*term, value.get(key))?,
            Node::Item(index, term) => part(*term, value.children().nth(*index))?,
            Node::Misses { from, of, most } => {
                let each = value.children().skip(*from).map(|item| part(*of, Some(item)));
                let verdicts = each.collect::<Result<Vec<_>>>()?;
                let count = |verdict| verdicts.iter().filter(|&&v| v == verdict).count() as u64;
                if count(Term::FALSE) > *most {
                    Term::FALSE
                } else if verdicts.len() as u64 - count(Term::TRUE) <= *most {
                    Term::TRUE
                } else {
                    atom
                }
            }
            Node::Members { keys, values } => {
                let mut all = Term::TRUE;
                for (key, member) in value.members() {
                    let applies = self.evaluate_scalar(*keys, &Kind::String(key.into()))?;
                    if applies != Term::FALSE {
                        match (applies, self.evaluate(*values, member)?) {
                            (_, Term::TRUE) => {}
                            (Term::TRUE, Term::FALSE) => return Ok(Term::FALSE),
                            _ => all = atom,
                        }
                    }
                }
                all
            }
            Node::Unique => {
                let distinct: BTreeSet<_> = value.children().map(canonical).collect();
                Term::constant(distinct.len() == value.children().len())
            }
            _ => atom,
        };
        // What is undecided about a part must not be taken for an atom about the whole.
        Ok(if verdict.positive() == Term::TRUE { verdict } else { atom })
    }
}

/// A form that is equal exactly for equal values, whatever the order of their keys.
pub fn canonical(value: Value<'_>) -> Vec<(Option<&str>, &Kind, usize)> {
    let (mut form, mut pending) = (Vec::new(), vec![(None, value)]);
    while let Some((key, value)) = pending.pop() {
        form.push((key, value.kind(), value.children().len()));
        let start = pending.len();
        pending.extend(value.children().map(|child| (child.key(), child)));
        pending[start..].sort_by_key(|&(key, _)| key);
    }
    form
}

/// Whether a scalar satisfies an atom of its type, if that can be decided.
pub(super) fn holds(atom: &Node, value: &Kind) -> Option<bool> {
    let length = |text: &str| text.chars().count() as u64;
    Some(match (atom, value) {
        (Node::Among(values), _) => values.binary_search(value).is_ok(),
        (Node::Integer, Kind::Number(number)) => number.is_integer(),
        (Node::Above { limit, or_equal }, Kind::Number(number)) => {
            number > limit || *or_equal && number == limit
        }
        (Node::MultipleOf(step), Kind::Number(number)) => number.is_multiple_of(step),
        (Node::AtLeast(count), Kind::String(text)) => length(text) >= *count,
        (Node::Matches(_, dfa), Kind::String(text)) => dfa.matches(text),
        (Node::Format(name), Kind::String(text)) => {
            let format = StringFormat::named(name)?;
            let fits = format.max_length().is_none_or(|max| length(text) <= max);
            let valid = fits && format.valid().matches(text);
            return (valid || !format.possible().matches(text)).then_some(valid);
        }
        _ => return None,
    })
}
