//! Terms: interned Boolean formulas about one JSON value.
//!
//! Negation is a bit in the id, so it costs nothing and cancels. The constructors flatten, drop
//! repeats and fold contradictions, but keep the order of operands, which is the order of keys.

use super::{Algebra, Result, deeper};
use crate::json::{Decimal, Kind};
use crate::regular::Dfa;
use rustc_hash::{FxHashMap, FxHashSet};
use std::rc::Rc;

/// A set of JSON values, as a formula of one [`Algebra`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Term(u32);

impl Term {
    pub const TRUE: Self = Self(0);
    pub const FALSE: Self = Self(1);

    pub fn constant(truth: bool) -> Self {
        Self::TRUE.signed(truth)
    }

    pub fn is_positive(self) -> bool {
        self.0 & 1 == 0
    }

    /// This term without its negation.
    pub fn positive(self) -> Self {
        Self(self.0 & !1)
    }

    /// This term if `keep`, and its negation if not.
    pub fn signed(self, keep: bool) -> Self {
        if keep { self } else { !self }
    }

    fn index(self) -> usize {
        (self.0 >> 1) as usize
    }
}

impl std::ops::Not for Term {
    type Output = Self;

    fn not(self) -> Self {
        Self(self.0 ^ 1)
    }
}

/// The six types of JSON value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    String,
    Number,
    Boolean,
    Null,
    Array,
    Object,
}

impl Type {
    /// Scalars come first, because they are decided without recursion.
    pub const ALL: [Self; 6] =
        [Self::String, Self::Number, Self::Boolean, Self::Null, Self::Array, Self::Object];

    pub fn of(kind: &Kind) -> Self {
        match kind {
            Kind::Null => Self::Null,
            Kind::Bool(_) => Self::Boolean,
            Kind::Number(_) => Self::Number,
            Kind::String(_) => Self::String,
            Kind::Array => Self::Array,
            Kind::Object => Self::Object,
        }
    }

    pub fn name(self) -> &'static str {
        ["string", "number", "boolean", "null", "array", "object"][self as usize]
    }

    pub fn bit(self) -> u8 {
        1 << self as u8
    }

    pub fn is_scalar(self) -> bool {
        !matches!(self, Self::Array | Self::Object)
    }
}

/// What a positive [`Term`] says.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Node {
    And(Box<[Term]>),
    /// A choice that the schema spells out, whose branches keep their own key orders. Conditions
    /// are written as negated `And`s instead.
    Or(Box<[Term]>),

    // The next five are gone from a term once it is projected onto a type.
    /// Exactly one operand holds.
    One(Box<[Term]>),
    /// A term that contains itself, by its number.
    Recursive(usize),
    /// The operand, less the objects with keys that it does not declare.
    Closed(Term),
    /// The value's [`Type::bit`] is in the mask.
    Types(u8),
    /// If the value has the type, the operand holds. Only here do typed atoms appear.
    For(Type, Term),

    /// The value is one of these scalars, which are sorted.
    Among(Box<[Kind]>),
    /// A constraint that cannot be decided; equal texts stand for equal constraints.
    Opaque(Box<str>),

    Integer,
    Above {
        limit: Decimal,
        or_equal: bool,
    },
    MultipleOf(Decimal),

    /// The automaton accepts the string. The text is the pattern that it came from.
    Matches(Box<str>, Dfa),
    Format(Box<str>),
    /// The string, array or object has at least this many characters, items or members.
    AtLeast(u64),

    /// The item at this index, if there is one, is in the term.
    Item(usize, Term),
    /// At most `most` of the items from index `from` on are outside the term `of`.
    Misses {
        from: usize,
        of: Term,
        most: u64,
    },
    Unique,

    Has(Rc<str>),
    /// The member with this key, if there is one, is in the term.
    Member(Rc<str>, Term),
    /// Every member whose key is in `keys` is in `values`.
    Members {
        keys: Term,
        values: Term,
    },

    /// Always true. The keys that the operand declares count as declared here, at every depth.
    Declares(Term),

    /// The item or member being read is in the term. It lives only within one step of a layout.
    Test(Term),
}

/// The arena of interned terms.
pub(super) struct Terms {
    nodes: Vec<Rc<Node>>,
    ids: FxHashMap<Rc<Node>, Term>,
    /// By signed id: the number of the last operand list that held the term.
    marks: Vec<u64>,
    lists: u64,
}

impl Terms {
    pub fn new() -> Self {
        let mut terms = Self { nodes: vec![], ids: FxHashMap::default(), marks: vec![], lists: 0 };
        terms.intern(Node::And([].into()));
        terms
    }

    fn intern(&mut self, node: Node) -> Term {
        if let Some(&term) = self.ids.get(&node) {
            return term;
        }
        let (term, node) = (Term(2 * self.nodes.len() as u32), Rc::new(node));
        self.nodes.push(Rc::clone(&node));
        self.marks.extend([0, 0]);
        self.ids.insert(node, term);
        term
    }

    /// Collects the operands of an `And`, or of an `Or` if not `conjunction`. `None` means that
    /// the whole is false, or true for an `Or`.
    fn operands(&mut self, given: &[Term], conjunction: bool) -> Option<Vec<Term>> {
        self.lists += 1;
        let mut kept = Vec::with_capacity(given.len());
        let mut pending: Vec<Term> = given.iter().rev().copied().collect();
        while let Some(term) = pending.pop() {
            if term == Term::constant(!conjunction) || self.marks[(!term).0 as usize] == self.lists
            {
                return None;
            }
            if std::mem::replace(&mut self.marks[term.0 as usize], self.lists) == self.lists {
                continue;
            }
            match (&*self.nodes[term.index()], term.is_positive(), conjunction) {
                _ if term == Term::constant(conjunction) => {}
                (Node::And(parts), true, true) | (Node::Or(parts), true, false) => {
                    pending.extend(parts.iter().rev());
                }
                (Node::Or(parts), false, true) => pending.extend(parts.iter().rev().map(|&p| !p)),
                _ => kept.push(term),
            }
        }
        Some(kept)
    }
}

impl Algebra<'_> {
    /// What `term` says, or what it denies if it is negative.
    pub fn node(&self, term: Term) -> Rc<Node> {
        Rc::clone(&self.terms.nodes[term.index()])
    }

    /// The term for any node but `And` and `Or`.
    pub fn atom(&mut self, node: Node) -> Term {
        match node {
            Node::Among(values) if values.is_empty() => Term::FALSE,
            Node::Closed(term) if term.positive() == Term::TRUE => term,
            Node::AtLeast(0)
            | Node::Declares(Term::TRUE | Term::FALSE)
            | Node::For(_, Term::TRUE)
            | Node::Item(_, Term::TRUE)
            | Node::Misses { of: Term::TRUE, .. }
            | Node::Members { keys: Term::FALSE, .. } => Term::TRUE,
            node => self.terms.intern(node),
        }
    }

    pub fn among(&mut self, values: impl IntoIterator<Item = Kind>) -> Term {
        let mut values: Vec<_> = values.into_iter().collect();
        values.sort_unstable();
        values.dedup();
        self.atom(Node::Among(values.into()))
    }

    /// The strings `names`.
    pub fn names<'n>(&mut self, names: impl IntoIterator<Item = &'n str>) -> Term {
        self.among(names.into_iter().map(|name| Kind::String(name.into())))
    }

    /// The values of type `kind` that satisfy `formula`.
    pub fn typed(&mut self, kind: Type, formula: Term) -> Term {
        let parts = [self.atom(Node::Types(kind.bit())), self.atom(Node::For(kind, formula))];
        self.and(&parts)
    }

    pub fn and(&mut self, operands: &[Term]) -> Term {
        let Some(kept) = self.terms.operands(operands, true) else { return Term::FALSE };
        self.steps += kept.len() as u64;
        if let [only] = kept[..] { only } else { self.terms.intern(Node::And(kept.into())) }
    }

    pub fn or(&mut self, operands: &[Term]) -> Term {
        let Some(mut kept) = self.terms.operands(operands, false) else { return Term::TRUE };
        self.steps += kept.len() as u64;
        if kept.iter().filter(|&&term| self.listed(term).is_some()).count() > 1 {
            let mut values = Vec::new();
            kept.retain(|&term| self.listed(term).map(|v| values.extend_from_slice(v)).is_none());
            kept.push(self.among(values));
        }
        match kept[..] {
            [] => Term::FALSE,
            [only] => only,
            _ => self.terms.intern(Node::Or(kept.into())),
        }
    }

    pub fn implies(&mut self, condition: Term, consequence: Term) -> Term {
        !self.and(&[condition, !consequence])
    }

    /// The scalars of a positive [`Node::Among`].
    pub fn listed(&self, term: Term) -> Option<&[Kind]> {
        match &*self.terms.nodes[term.index()] {
            Node::Among(values) if term.is_positive() => Some(values),
            _ => None,
        }
    }

    /// Terms whose `And` is `term`.
    pub fn conjuncts(&self, term: Term) -> Vec<Term> {
        match (&*self.node(term), term.is_positive()) {
            (Node::And(parts), true) => parts.to_vec(),
            (Node::Or(parts), false) => parts.iter().map(|&part| !part).collect(),
            _ => vec![term],
        }
    }

    pub fn is_compound(&self, term: Term) -> bool {
        matches!(*self.terms.nodes[term.index()], Node::And(_) | Node::Or(_))
    }

    /// The atoms of a projected formula in the order written, each with the sign that it has
    /// once negations are pushed inward.
    pub fn literals(&mut self, formula: Term) -> Vec<Term> {
        let (mut found, mut seen) = (Vec::new(), FxHashSet::default());
        let mut pending = vec![formula];
        while let Some(term) = pending.pop() {
            self.steps += 1;
            match &*self.terms.nodes[term.index()] {
                _ if !seen.insert(term) => {}
                Node::And(parts) | Node::Or(parts) => {
                    pending.extend(parts.iter().rev().map(|part| part.signed(term.is_positive())));
                }
                _ => found.push(term),
            }
        }
        found
    }

    /// Rewrites each atom of a projected formula. `rewrite` gets the positive atom and its node.
    pub fn substitute(
        &mut self,
        formula: Term,
        mut rewrite: impl FnMut(&mut Self, Term, &Node) -> Result<Term>,
    ) -> Result<Term> {
        self.substitute_in(formula, &mut rewrite, &mut FxHashMap::default())
    }

    /// The formula, given that the atom in `literal` has that sign.
    pub fn assume(&mut self, formula: Term, literal: Term) -> Result<Term> {
        let truth = Term::constant(literal.is_positive());
        self.substitute(formula, |_, atom, _| {
            Ok(if atom == literal.positive() { truth } else { atom })
        })
    }

    fn substitute_in(
        &mut self,
        formula: Term,
        rewrite: &mut impl FnMut(&mut Self, Term, &Node) -> Result<Term>,
        done: &mut FxHashMap<Term, Term>,
    ) -> Result<Term> {
        self.spend(1)?;
        let (term, node) = (formula.positive(), self.node(formula));
        let result = match &*node {
            _ if term == Term::TRUE => term,
            Node::And(_) | Node::Or(_) if done.contains_key(&term) => done[&term],
            Node::And(parts) | Node::Or(parts) => {
                let each = parts.iter().map(|&part| self.substitute_in(part, rewrite, done));
                let new = deeper(|| each.collect::<Result<Vec<_>>>())?;
                let result = match *node {
                    _ if new[..] == parts[..] => term,
                    Node::And(_) => self.and(&new),
                    _ => self.or(&new),
                };
                *done.entry(term).or_insert(result)
            }
            atom => rewrite(self, term, atom)?,
        };
        Ok(result.signed(formula.is_positive()))
    }
}
