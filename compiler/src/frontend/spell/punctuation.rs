//! The expressions for what stands between the values of a notation.

use super::notation::{Notation, value_type};
use crate::base::grammar::{Expr, GrammarForm};
use crate::frontend::context::JsonExprs;
use crate::frontend::schema::algebra::Type;
use sgc_runtime::internal::syntax::Around;

/// The whitespace that the option `whitespace` allows, in a notation that has any.
#[derive(Clone, Copy)]
pub(super) struct Gaps {
    /// After an opening bracket, a key, an item or a member.
    pub inside: Expr,
    /// After a separator, and before a member's value.
    pub after_separator: Expr,
}

/// What stands between two items or members, with the whitespace after it.
#[derive(Clone, Copy)]
pub(super) struct Separators {
    pub plain: Expr,
    /// The same, with a tick for a counter.
    pub counted: Expr,
}

impl Notation {
    pub(super) fn gaps(&self, json: &JsonExprs) -> Gaps {
        if self.syntax.has_spaces {
            Gaps { inside: json.gap, after_separator: json.gap_after }
        } else {
            Gaps { inside: Expr::EMPTY, after_separator: Expr::EMPTY }
        }
    }

    /// What stands between a key and its value, with the whitespace around it.
    pub(super) fn key_separator(&self, grammar: &mut GrammarForm, gaps: Gaps) -> Expr {
        let text = self.markers.pattern(grammar, &self.syntax.member.before);
        grammar.seq([gaps.inside, text, gaps.after_separator])
    }

    pub(super) fn separators(
        &self,
        grammar: &mut GrammarForm,
        kind: Type,
        gaps: Gaps,
    ) -> Separators {
        let text = self.markers.pattern(grammar, &self.punctuation(kind).separator);
        let counted_text = grammar.tick(text);
        Separators {
            plain: grammar.seq([text, gaps.after_separator]),
            counted: grammar.seq([counted_text, gaps.after_separator]),
        }
    }

    /// The object with no members, and no whitespace that is optional in JSON.
    pub(crate) fn empty_object(&self, grammar: &mut GrammarForm) -> Expr {
        let Around { before, after } = &self.syntax.object;
        self.markers.pattern(grammar, &before.clone().then(&after.0))
    }

    /// `value`, with what stands around a member's or an item's value of its type.
    pub(super) fn with_around(&self, grammar: &mut GrammarForm, kind: Type, value: Expr) -> Expr {
        let Some(around) = self.syntax.around.get(value_type(kind) as usize) else { return value };
        let before = self.markers.pattern(grammar, &around.before);
        let after = self.markers.pattern(grammar, &around.after);
        grammar.seq([before, value, after])
    }
}
