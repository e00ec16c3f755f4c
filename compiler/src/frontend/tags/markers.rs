//! The fixed strings and tokens of a structural tag.
//!
//! Tags are written as text, but a model writes `<tool_call>` with its special token if it has
//! one. So wherever a special token's name stands in a marker, both the token and the spelled-out
//! name match.

use crate::Diagnostic;
use crate::frontend::Context;
use crate::frontend::embedded::expected;
use crate::grammar::{Expr, RangeSet};
use crate::json::Value;
use sgc_runtime::Vocabulary;

#[derive(Clone, Copy)]
pub(super) struct Special<'a> {
    pub name: &'a str,
    id: u32,
    is_end: bool,
}

impl Special<'_> {
    pub fn token(&self, cx: &mut Context<'_>) -> Expr {
        if self.is_end {
            Expr::NEVER
        } else {
            cx.grammar.tokens(RangeSet::new([(self.id, self.id)]))
        }
    }
}

/// The special tokens of a vocabulary, the longest names first.
pub(super) struct Markers<'a>(Vec<Special<'a>>);

impl<'a> Markers<'a> {
    pub fn new(vocabulary: Option<&'a Vocabulary>) -> Self {
        let specials = vocabulary.into_iter().flat_map(|vocabulary| {
            (0..vocabulary.len() as u32).filter_map(|id| {
                let name = vocabulary.special_name(id).filter(|name| !name.is_empty())?;
                Some(Special { name, id, is_end: vocabulary.end_tokens().contains(&id) })
            })
        });
        let mut specials: Vec<_> = specials.collect();
        specials.sort_by_key(|special| std::cmp::Reverse(special.name.len()));
        Self(specials)
    }

    pub fn specials(&self, keep: impl Fn(&str) -> bool) -> Vec<Special<'a>> {
        self.0.iter().copied().filter(|special| keep(special.name)).collect()
    }

    pub fn literal(&self, cx: &mut Context<'_>, text: &str) -> Expr {
        let specials = self.specials(|name| text.contains(name));
        let (mut parts, mut done) = (Vec::new(), 0);
        for (at, _) in text.char_indices() {
            if at >= done
                && let Some(special) = specials.iter().find(|s| text[at..].starts_with(s.name))
            {
                let spellings = [special.token(cx), cx.grammar.text(special.name)];
                parts.extend([cx.grammar.text(&text[done..at]), cx.grammar.alt(spellings)]);
                done = at + special.name.len();
            }
        }
        parts.push(cx.grammar.text(&text[done..]));
        cx.grammar.seq(parts)
    }

    /// If `text` ends with the name of an end token, what comes before it. An output can stop there.
    pub fn before_end_token(&self, cx: &mut Context<'_>, text: &str) -> Expr {
        let before = self.0.iter().filter(|s| s.is_end).find_map(|s| text.strip_suffix(s.name));
        before.map_or(Expr::NEVER, |before| self.literal(cx, before))
    }
}

/// The ids of the tokens that `values` give by id or by spelling.
pub(super) fn token_ids(
    vocabulary: &Vocabulary,
    values: &[Value<'_>],
) -> Result<RangeSet, Diagnostic> {
    let (all, mut ids) = (0..vocabulary.len() as u32, Vec::new());
    for &value in values {
        let before = ids.len();
        match (value.as_str(), value.as_number().and_then(|number| number.to_count())) {
            (Some(name), _) => match vocabulary.special_token(name) {
                Some(id) => ids.push(id),
                None => ids.extend(
                    all.clone().filter(|&id| vocabulary.token_bytes(id) == Some(name.as_bytes())),
                ),
            },
            (_, Some(id)) => ids.extend(u32::try_from(id).ok().filter(|id| all.contains(id))),
            _ => return Err(expected(value, "a token's id or spelling")),
        }
        if ids.len() == before {
            return Err(value.diagnostic(
                "unknown-token",
                format!("{value} is not one token of this tokenizer"),
            ));
        }
    }
    Ok(RangeSet::new(ids.into_iter().map(|id| (id, id))))
}

/// Every token that is in use but those of `excluded`.
pub(super) fn other_tokens(vocabulary: &Vocabulary, excluded: &RangeSet) -> RangeSet {
    let is_used = |&id: &u32| {
        vocabulary.token_bytes(id).is_some()
            || vocabulary.special_name(id).is_some_and(|name| !name.is_empty())
    };
    RangeSet::new((0..vocabulary.len() as u32).filter(is_used).map(|id| (id, id))).minus(excluded)
}

/// With no tokenizer, a token stands for its spelling.
pub(super) fn spelling(token: Value<'_>) -> Result<&str, Diagnostic> {
    token.as_str().ok_or_else(|| {
        token
            .diagnostic("needs-tokenizer", "token ids mean nothing without a tokenizer")
            .with_help("give a tokenizer (`-t` on the command line)")
    })
}
