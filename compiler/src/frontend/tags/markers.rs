//! The fixed strings and tokens of a structural tag.
//!
//! Tags are written as text, but a model writes `<tool_call>` with its special token if it has
//! one. So wherever a special token's name stands in a marker, both the token and the spelled-out
//! name match.

use super::part::Part;
use crate::Diagnostic;
use crate::frontend::Context;
use crate::frontend::embedded::{expected, required};
use crate::grammar::{Expr, RangeSet};
use crate::json::Value;
use crate::lexicon::{end_tokens, tokens_named};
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
                let name = vocabulary.special_name(id)?;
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

    /// A string, or a `token` format.
    pub fn marker(&self, cx: &mut Context<'_>, marker: Value<'_>) -> Result<Part, Diagnostic> {
        if let Some(text) = marker.as_str() {
            return Ok(self.text(cx, text));
        }
        let token = required(marker, "token")?;
        let Some(vocabulary) = cx.vocabulary else {
            return Ok(Part::plain(cx.grammar.text(spelling(token)?)));
        };
        let ids = token_ids(vocabulary, &[token])?;
        let ordinary = ids.minus(&end_tokens(vocabulary));
        let before = if ordinary == ids { Expr::NEVER } else { Expr::EMPTY };
        let whole = cx.grammar.tokens(ordinary);
        Ok(Part::marker(&mut cx.grammar, whole, before))
    }

    pub fn text(&self, cx: &mut Context<'_>, text: &str) -> Part {
        let whole = self.literal(cx, text);
        let before = self.0.iter().filter(|s| s.is_end).find_map(|s| text.strip_suffix(s.name));
        let before = before.map_or(Expr::NEVER, |before| self.literal(cx, before));
        Part::marker(&mut cx.grammar, whole, before)
    }

    fn literal(&self, cx: &mut Context<'_>, text: &str) -> Expr {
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
}

/// The ids of the tokens that `values` give by id or by spelling.
pub(super) fn token_ids(
    vocabulary: &Vocabulary,
    values: &[Value<'_>],
) -> Result<RangeSet, Diagnostic> {
    let mut ranges = Vec::new();
    for &value in values {
        let ids = match (value.as_str(), value.as_number().and_then(|number| number.to_count())) {
            (Some(name), _) => tokens_named(vocabulary, name),
            (_, Some(id)) => {
                RangeSet::of_values((id < vocabulary.len() as u64).then_some(id as u32))
            }
            _ => return Err(expected(value, "a token's id or spelling")),
        };
        if ids.is_empty() {
            let message = format!("{value} is not one token of this tokenizer");
            return Err(value.diagnostic("unknown-token", message));
        }
        ranges.extend(ids.ranges());
    }
    Ok(RangeSet::new(ranges))
}

/// With no tokenizer, a token stands for its spelling.
pub(super) fn spelling(token: Value<'_>) -> Result<&str, Diagnostic> {
    token.as_str().ok_or_else(|| needs_tokenizer(token, "token ids mean nothing"))
}

pub(super) fn needs_tokenizer(place: Value<'_>, what: &str) -> Diagnostic {
    let error = place.diagnostic("needs-tokenizer", format!("{what} without a tokenizer"));
    error.with_help("give a tokenizer (`-t` on the command line)")
}
