//! What a format matches, in the middle of an output and at its end.
//!
//! A marker can be the name of an end token, such as `<|eom_id|>`. No grammar holds those tokens:
//! they are allowed wherever the text is complete. So where nothing has to follow such a marker,
//! the text is also complete without it.

use crate::grammar::{Expr, Grammar};

#[derive(Clone, Copy)]
pub(super) struct Part {
    /// What it matches where more text follows.
    pub inner: Expr,
    /// What it matches at the end of the output: the same, and that less a final end token.
    pub last: Expr,
    /// Whether it is known to match the empty text.
    pub may_be_empty: bool,
}

impl Part {
    /// A part that holds no marker.
    pub fn plain(expr: Expr) -> Self {
        Self { inner: expr, last: expr, may_be_empty: expr == Expr::EMPTY }
    }

    /// Free text, which may be empty.
    pub fn free(expr: Expr) -> Self {
        Self { may_be_empty: true, ..Self::plain(expr) }
    }

    /// A marker, and what stands `before` the end token that it ends with, if it does.
    pub fn marker(grammar: &mut Grammar, whole: Expr, before: Expr) -> Self {
        Self { last: grammar.alt([whole, before]), ..Self::plain(whole) }
    }

    /// [`last`](Self::last), if that differs from [`inner`](Self::inner).
    pub fn ending(self) -> Expr {
        if self.last == self.inner { Expr::NEVER } else { self.last }
    }

    pub fn alt(grammar: &mut Grammar, parts: &[Self]) -> Self {
        Self {
            inner: grammar.alt(parts.iter().map(|part| part.inner)),
            last: grammar.alt(parts.iter().map(|part| part.last)),
            may_be_empty: parts.iter().any(|part| part.may_be_empty),
        }
    }

    pub fn seq(grammar: &mut Grammar, parts: &[Self]) -> Self {
        let needed = parts.iter().rposition(|part| !part.may_be_empty);
        let inner = grammar.seq(parts.iter().map(|part| part.inner));
        // The output can end in the last part that is needed, or in any after it.
        let (head, tail) = parts.split_at(needed.unwrap_or(0));
        let last = match tail {
            [earlier @ .., end] if tail.iter().any(|part| part.last != part.inner) => {
                let tail = earlier.iter().rfold(end.last, |rest, part| {
                    let goes_on = grammar.seq([part.inner, rest]);
                    grammar.alt([goes_on, part.ending()])
                });
                grammar.seq(head.iter().map(|part| part.inner).chain([tail]))
            }
            _ => inner,
        };
        Self { inner, last, may_be_empty: needed.is_none() }
    }

    /// From `min` to `max` matches, where `min <= max`.
    pub fn repeat(self, grammar: &mut Grammar, min: u64, max: Option<u64>) -> Self {
        let inner = grammar.repeat(self.inner, min, max);
        let may_be_empty = min == 0 || self.may_be_empty;
        if self.last == self.inner || max == Some(0) {
            return Self { inner, last: inner, may_be_empty };
        }
        let earlier = grammar.repeat(self.inner, min.saturating_sub(1), max.map(|max| max - 1));
        let all = grammar.seq([earlier, self.last]);
        Self { inner, last: grammar.repeat(all, min.min(1), Some(1)), may_be_empty }
    }
}
