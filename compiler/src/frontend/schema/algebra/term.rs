//! Terms: Boolean formulas about one value, and the atoms that they are made of.

use crate::base::{Id, define_id};
use crate::frontend::regular::Dfa;
use sgc_spec::json::{Decimal, ValueKind};
use std::rc::Rc;

define_id! {
    /// The number of an interned [`TermKind`], which a term and its negation share.
    pub(super) struct TermKindId;
}

/// A set of values, as a formula of one [`Algebra`](super::Algebra).
///
/// The lowest bit says whether the term is negated, and the rest are a [`TermKindId`]. So `!term`
/// costs nothing, and two negations cancel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Term(u32);

impl Term {
    /// Every value. It is the `And` of nothing.
    pub const TRUE: Self = Self(0);
    /// No value.
    pub const FALSE: Self = Self(1);

    pub fn constant(truth: bool) -> Self {
        Self::TRUE.signed(truth)
    }

    /// Whether this is [`TRUE`](Self::TRUE) or [`FALSE`](Self::FALSE).
    pub fn is_constant(self) -> bool {
        self.positive() == Self::TRUE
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

    /// The positive term of an interned kind.
    pub(super) fn of_kind(id: TermKindId) -> Self {
        Self::from_index(2 * id.index())
    }

    pub(super) fn kind_id(self) -> TermKindId {
        TermKindId::from_index(self.index() / 2)
    }
}

/// A table that a term indexes has two entries for each kind: the term, then its negation.
impl Id for Term {
    fn from_index(index: usize) -> Self {
        Self(index as u32)
    }

    fn index(self) -> usize {
        self.0 as usize
    }
}

impl std::ops::Not for Term {
    type Output = Self;

    fn not(self) -> Self {
        Self(self.0 ^ 1)
    }
}

/// The six types of value.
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
    /// The types whose values hold other values.
    pub const CONTAINERS: [Self; 2] = [Self::Array, Self::Object];

    pub fn of(kind: &ValueKind) -> Self {
        match kind {
            ValueKind::Null => Self::Null,
            ValueKind::Bool(_) => Self::Boolean,
            ValueKind::Number(_) => Self::Number,
            ValueKind::String(_) => Self::String,
            ValueKind::Array => Self::Array,
            ValueKind::Object => Self::Object,
        }
    }

    /// The name that the keyword `type` has for it.
    pub fn name(self) -> &'static str {
        match self {
            Self::String => "string",
            Self::Number => "number",
            Self::Boolean => "boolean",
            Self::Null => "null",
            Self::Array => "array",
            Self::Object => "object",
        }
    }

    /// Its bit in the mask of a [`TermKind::Types`].
    pub fn bit(self) -> u8 {
        1 << self as u8
    }

    pub fn is_scalar(self) -> bool {
        !Self::CONTAINERS.contains(&self)
    }
}

/// The values of one type that are in a term.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct TypedTerm {
    pub term: Term,
    pub kind: Type,
}

/// What a positive [`Term`] says.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum TermKind {
    /// Every operand holds. Their order is kept, because it is the order of an object's keys.
    And(Box<[Term]>),
    /// Some operand holds. This is a *choice* that the schema spells out, whose branches keep their
    /// own key orders. A *condition*, such as `if` and `then`, is a negated `And` instead.
    Or(Box<[Term]>),

    // The next five are gone from a term once it is projected onto a type.
    /// Exactly one operand holds.
    One(Box<[Term]>),
    /// A term that contains itself, by its number in [`recursive`](super::Algebra::recursive).
    Recursive(usize),
    /// The operand, less the objects with keys that it does not declare.
    Closed(Term),
    /// The value's [`Type::bit`] is in the mask.
    Types(u8),
    /// If the value has the type, the operand holds. Before projection, an atom about one type
    /// stands only inside one of these.
    For(Type, Term),

    // Atoms about scalars of any type.
    /// The value is one of these scalars, which are sorted.
    Among(Box<[ValueKind]>),
    /// A constraint that cannot be decided. Equal texts stand for equal constraints.
    Opaque(Box<str>),

    // Atoms about numbers.
    Integer,
    /// The number is greater than `limit`. An upper bound is the negation of this.
    Above {
        limit: Decimal,
        or_equal: bool,
    },
    MultipleOf(Decimal),

    // Atoms about strings.
    /// The automaton accepts the string. The text is the pattern that it came from.
    Matches(Box<str>, Dfa),
    /// The string has the format of this name.
    Format(Box<str>),
    /// The string, array or object has at least this many characters, items or members.
    AtLeast(u64),

    // Atoms about arrays.
    /// The item at this index, if there is one, is in the term.
    Item(usize, Term),
    /// At most `most` of the items from index `from` on are outside the term `of`. With `most` at
    /// zero this is `items`, and with `of` negated it counts the matches of `contains`.
    Misses {
        from: usize,
        of: Term,
        most: u64,
    },
    /// No two items are equal.
    Unique,

    // Atoms about objects.
    /// There is a member with this key.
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

    /// The item or member being read is in the term. This atom exists only while one slot of a
    /// layout is being [filled](super::Layout::fill).
    Test(Term),
}
