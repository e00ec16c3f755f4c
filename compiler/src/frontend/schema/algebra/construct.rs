//! Makes terms.
//!
//! Terms are interned, so equal terms have equal ids. The constructors simplify only what takes no
//! search: they flatten nested operands, drop repeats, and fold a term that meets its own negation.
//! So `and(a, and(b, a))` is `And(a, b)`, and `and(a, b, !a)` is false. They never sort operands,
//! whose order is the order of an object's keys.

use super::term::TermKindId;
use super::{Algebra, Term, TermKind, Type, deeper};
use crate::base::{IdVec, Interner};
use sgc_spec::json::{Value, ValueKind};
use std::rc::Rc;

/// The interned terms of one algebra.
pub(super) struct TermStore {
    kinds: Interner<TermKindId, Rc<TermKind>>,
    /// How many lists of operands have been flattened. It is also the number of the current one.
    lists: u64,
    /// The number of the last list that held each term. This finds repeats with no set to clear.
    last_list: IdVec<Term, u64>,
}

#[derive(Clone, Copy, PartialEq)]
enum Connective {
    And,
    Or,
}

impl TermStore {
    pub fn new() -> Self {
        let mut store = Self { kinds: Interner::default(), lists: 0, last_list: IdVec::default() };
        let first = store.intern(TermKind::And([].into()));
        debug_assert_eq!(first, Term::TRUE);
        store
    }

    /// What `term` says, or what it denies if it is negative.
    pub fn kind(&self, term: Term) -> &Rc<TermKind> {
        &self.kinds[term.kind_id()]
    }

    fn intern(&mut self, kind: TermKind) -> Term {
        if let Some(id) = self.kinds.find(&kind) {
            return Term::of_kind(id);
        }
        // One entry for the term, and one for its negation.
        self.last_list.as_mut_vec().extend([0, 0]);
        Term::of_kind(self.kinds.intern(Rc::new(kind)))
    }

    /// The distinct operands that matter, with nested ones in line. `None` means that they decide
    /// the whole: an `And` is false, or an `Or` is true.
    fn flatten(&mut self, operands: &[Term], connective: Connective) -> Option<Vec<Term>> {
        let neutral = Term::constant(connective == Connective::And);
        self.lists += 1;
        let mut kept = Vec::with_capacity(operands.len());
        let mut pending: Vec<Term> = operands.iter().rev().copied().collect();
        while let Some(term) = pending.pop() {
            if term == !neutral || self.last_list[!term] == self.lists {
                return None;
            }
            if term == neutral || self.last_list[term] == self.lists {
                continue;
            }
            self.last_list[term] = self.lists;
            match (connective, &**self.kind(term), term.is_positive()) {
                (Connective::And, TermKind::And(parts), true)
                | (Connective::Or, TermKind::Or(parts), true) => pending.extend(parts.iter().rev()),
                (Connective::And, TermKind::Or(parts), false) => {
                    pending.extend(parts.iter().rev().map(|&part| !part));
                }
                // A negated `And` stays whole inside an `Or`: it is a condition, not a choice.
                _ => kept.push(term),
            }
        }
        Some(kept)
    }
}

impl Algebra<'_> {
    /// The term for any kind but `And` and `Or`.
    pub fn atom(&mut self, kind: TermKind) -> Term {
        match kind {
            TermKind::Among(values) if values.is_empty() => Term::FALSE,
            TermKind::Closed(term) if term.is_constant() => term,
            TermKind::AtLeast(0)
            | TermKind::Declares(Term::TRUE | Term::FALSE)
            | TermKind::For(_, Term::TRUE)
            | TermKind::Item(_, Term::TRUE)
            | TermKind::Misses { of: Term::TRUE, .. }
            | TermKind::Members { keys: Term::FALSE, .. } => Term::TRUE,
            kind => self.terms.intern(kind),
        }
    }

    /// The term that holds just these scalars.
    pub fn among(&mut self, values: impl IntoIterator<Item = ValueKind>) -> Term {
        let mut values: Vec<_> = values.into_iter().collect();
        values.sort_unstable();
        values.dedup();
        self.atom(TermKind::Among(values.into()))
    }

    /// The term that holds just these strings.
    pub fn names<'n>(&mut self, names: impl IntoIterator<Item = &'n str>) -> Term {
        self.among(names.into_iter().map(|name| ValueKind::String(name.into())))
    }

    /// The strings of a class of keys.
    pub fn strings_of(&mut self, keys: Term) -> Term {
        let is_string = self.atom(TermKind::Types(Type::String.bit()));
        self.and(&[is_string, keys])
    }

    /// The values of type `kind` that satisfy `formula`.
    pub fn typed(&mut self, kind: Type, formula: Term) -> Term {
        let has_type = self.atom(TermKind::Types(kind.bit()));
        let satisfies = self.atom(TermKind::For(kind, formula));
        self.and(&[has_type, satisfies])
    }

    pub fn and(&mut self, operands: &[Term]) -> Term {
        let Some(kept) = self.terms.flatten(operands, Connective::And) else {
            return Term::FALSE;
        };
        self.meter.add(kept.len());
        match kept[..] {
            [only] => only,
            _ => self.terms.intern(TermKind::And(kept.into())),
        }
    }

    /// A choice among the operands.
    pub fn or(&mut self, operands: &[Term]) -> Term {
        let Some(kept) = self.terms.flatten(operands, Connective::Or) else {
            return Term::TRUE;
        };
        self.meter.add(kept.len());
        let kept = self.merge_lists(kept);
        match kept[..] {
            [] => Term::FALSE,
            [only] => only,
            _ => self.terms.intern(TermKind::Or(kept.into())),
        }
    }

    /// If several of the options are lists of scalars, replaces them by one list, which goes last.
    fn merge_lists(&mut self, options: Vec<Term>) -> Vec<Term> {
        let lists = options.iter().filter_map(|&option| self.listed(option));
        if lists.count() < 2 {
            return options;
        }
        let mut merged = Vec::new();
        let mut values = Vec::new();
        for option in options {
            match self.listed(option) {
                Some(list) => values.extend_from_slice(list),
                None => merged.push(option),
            }
        }
        merged.push(self.among(values));
        merged
    }

    /// The condition that `consequence` holds wherever `condition` does.
    pub fn implies(&mut self, condition: Term, consequence: Term) -> Term {
        !self.and(&[condition, !consequence])
    }

    /// The term whose only value is `value`.
    pub fn exactly(&mut self, value: Value<'_>) -> Term {
        let kind = Type::of(value.kind());
        if kind.is_scalar() {
            return self.among([value.kind().clone()]);
        }
        let mut parts = Vec::new();
        for (index, child) in value.children().enumerate() {
            let term = deeper(|| self.exactly(child));
            if let Some(key) = child.key() {
                parts.push(self.atom(TermKind::Member(key.into(), term)));
                parts.push(self.atom(TermKind::Has(key.into())));
            } else {
                parts.push(self.atom(TermKind::Item(index, term)));
            }
        }
        if kind == Type::Array {
            let count = value.children().len() as u64;
            parts.push(self.atom(TermKind::AtLeast(count)));
            parts.push(!self.atom(TermKind::AtLeast(count + 1)));
        } else {
            let other_keys = !self.names(value.members().map(|(key, _)| key));
            parts.push(self.atom(TermKind::Members { keys: other_keys, values: Term::FALSE }));
        }
        let formula = self.and(&parts);
        self.typed(kind, formula)
    }
}
