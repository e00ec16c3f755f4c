//! The parsed form of a regular expression.
//!
//! Flags and groups leave no trace in it, and anchors and word boundaries are written as
//! look-around.

use crate::base::grammar::{Bounds, RangeSet};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum RegexNode {
    /// One character of the set.
    Chars(RangeSet),
    Seq(Vec<RegexNode>),
    /// Any of these. Earlier ones are preferred.
    Alt(Vec<RegexNode>),
    /// A lazy repetition prefers fewer matches of `item`, and any other prefers more.
    Repeat {
        item: Box<RegexNode>,
        bounds: Bounds,
        lazy: bool,
    },
    Look {
        kind: Lookaround,
        item: Box<RegexNode>,
    },
}

/// On which side of a position a pattern has to match, or has to fail.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Lookaround {
    Ahead,
    NotAhead,
    Behind,
    NotBehind,
}

impl Lookaround {
    pub fn is_behind(self) -> bool {
        matches!(self, Self::Behind | Self::NotBehind)
    }

    pub fn is_negated(self) -> bool {
        matches!(self, Self::NotAhead | Self::NotBehind)
    }

    /// The assertion of this kind about `item`.
    pub fn of(self, item: RegexNode) -> RegexNode {
        RegexNode::Look { kind: self, item: Box::new(item) }
    }
}

impl RegexNode {
    /// `^`: no character comes before.
    pub fn start() -> Self {
        Lookaround::NotBehind.of(Self::Chars(RangeSet::any_char()))
    }

    /// `$`: no character comes after.
    pub fn end() -> Self {
        Lookaround::NotAhead.of(Self::Chars(RangeSet::any_char()))
    }

    /// How many characters and classes it has. A repeated one counts once.
    pub fn written_characters(&self) -> usize {
        match self {
            Self::Chars(_) => 1,
            Self::Seq(items) | Self::Alt(items) => items.iter().map(Self::written_characters).sum(),
            Self::Repeat { item, .. } | Self::Look { item, .. } => item.written_characters(),
        }
    }

    /// The items of a sequence. Any other node is its own only item.
    pub fn items(&self) -> &[Self] {
        match self {
            Self::Seq(items) => items,
            _ => std::slice::from_ref(self),
        }
    }
}
