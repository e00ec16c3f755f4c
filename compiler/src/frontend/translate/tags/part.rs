//! What a format matches, in the middle of an output and at its end.
//!
//! A marker can be the name of an end token, such as `<|eom_id|>`. No grammar holds those tokens:
//! they are allowed wherever the text is complete. So where nothing has to follow such a marker,
//! the text is also complete without it, and the model can write the end token in its place.

use crate::base::grammar::{Expr, GrammarForm};

#[derive(Clone, Copy)]
pub(super) struct TagPart {
    /// What it matches where more text follows.
    pub inside: Expr,
    /// What it matches at the end of the output: the same, or the same less a final end token.
    pub at_end: Expr,
    /// Whether it is known to match the empty text.
    may_be_empty: bool,
}

impl TagPart {
    /// A part that holds no marker.
    pub fn plain(expr: Expr) -> Self {
        Self { inside: expr, at_end: expr, may_be_empty: expr == Expr::EMPTY }
    }

    /// Free text, which may be empty.
    pub fn free(inside: Expr, at_end: Expr) -> Self {
        Self { inside, at_end, may_be_empty: true }
    }

    /// A marker. If it ends with an end token, `before_end_token` is the rest of it, and otherwise
    /// that is [`Expr::NEVER`].
    pub fn marker(grammar: &mut GrammarForm, whole: Expr, before_end_token: Expr) -> Self {
        Self { at_end: grammar.alt([whole, before_end_token]), ..Self::plain(whole) }
    }

    /// Whether it matches more at the end of the output than inside it.
    fn differs_at_end(self) -> bool {
        self.at_end != self.inside
    }

    /// [`at_end`](Self::at_end) if that differs from [`inside`](Self::inside), or else nothing.
    pub fn only_at_end(self) -> Expr {
        if self.differs_at_end() { self.at_end } else { Expr::NEVER }
    }

    pub fn alt(grammar: &mut GrammarForm, parts: &[Self]) -> Self {
        Self {
            inside: grammar.alt(parts.iter().map(|part| part.inside)),
            at_end: grammar.alt(parts.iter().map(|part| part.at_end)),
            may_be_empty: parts.iter().any(|part| part.may_be_empty),
        }
    }

    pub fn seq(grammar: &mut GrammarForm, parts: &[Self]) -> Self {
        let last_needed = parts.iter().rposition(|part| !part.may_be_empty);
        let inside = grammar.seq(parts.iter().map(|part| part.inside));
        let mut whole = Self { inside, at_end: inside, may_be_empty: last_needed.is_none() };

        // The output can end in the last part that is needed, or in any after it.
        let (head, tail) = parts.split_at(last_needed.unwrap_or(0));
        if let [earlier @ .., last] = tail
            && tail.iter().any(|part| part.differs_at_end())
        {
            let mut ending = last.at_end;
            for part in earlier.iter().rev() {
                let goes_on = grammar.seq([part.inside, ending]);
                ending = grammar.alt([goes_on, part.only_at_end()]);
            }
            whole.at_end = grammar.seq(head.iter().map(|part| part.inside).chain([ending]));
        }
        whole
    }

    /// From `min` to `max` matches, where `min <= max`.
    pub fn repeat(self, grammar: &mut GrammarForm, min: u64, max: Option<u64>) -> Self {
        let inside = grammar.repeat(self.inside, min, max);
        let may_be_empty = min == 0 || self.may_be_empty;
        if !self.differs_at_end() || max == Some(0) {
            return Self { inside, at_end: inside, may_be_empty };
        }
        // Only the last match stands at the end of the output.
        let earlier = grammar.repeat(self.inside, min.saturating_sub(1), max.map(|max| max - 1));
        let one_or_more = grammar.seq([earlier, self.at_end]);
        let at_end = grammar.repeat(one_or_more, min.min(1), Some(1));
        Self { inside, at_end, may_be_empty }
    }
}
