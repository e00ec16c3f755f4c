//! The fixed strings and tokens of a structural tag.
//!
//! Tags are written as text, but a model writes `<tool_call>` with its special token if it has
//! one. So wherever a special token's name stands in a marker, both the token and the spelled-out
//! name match.

use super::Result;
use super::part::TagPart;
use crate::base::grammar::{Expr, RangeSet};
use crate::base::tokens::{end_tokens, tokens_named};
use crate::base::{Code, Diagnostic, PlacedValue};
use crate::frontend::context::Context;
use sgc_runtime::Vocabulary;
use sgc_spec::fields::{expected, required};
use sgc_spec::json::Value;
use std::cmp::Reverse;

#[derive(Clone, Copy)]
pub(super) struct SpecialToken<'a> {
    pub name: &'a str,
    id: u32,
    is_end: bool,
}

impl SpecialToken<'_> {
    /// Matches the token, unless it is an end token, which no grammar holds.
    pub fn expr(&self, cx: &mut Context<'_>) -> Expr {
        if self.is_end {
            return Expr::NEVER;
        }
        cx.grammar.tokens(RangeSet::of_values([self.id]))
    }
}

/// Translates markers for one vocabulary, or for none.
pub(super) struct Markers<'a> {
    /// The longest names come first, so that a search finds the longest that fits.
    specials: Vec<SpecialToken<'a>>,
}

impl<'a> Markers<'a> {
    pub fn new(vocabulary: Option<&'a Vocabulary>) -> Self {
        let mut specials = Vec::new();
        if let Some(vocabulary) = vocabulary {
            for id in 0..vocabulary.len() as u32 {
                if let Some(name) = vocabulary.special_name(id) {
                    let is_end = vocabulary.end_tokens().contains(&id);
                    specials.push(SpecialToken { name, id, is_end });
                }
            }
        }
        specials.sort_by_key(|special| Reverse(special.name.len()));
        Self { specials }
    }

    /// The special tokens whose names `keep` accepts.
    pub fn specials(&self, keep: impl Fn(&str) -> bool) -> Vec<SpecialToken<'a>> {
        self.specials.iter().copied().filter(|special| keep(special.name)).collect()
    }

    /// A marker that is written as a string, or as a `token` format.
    pub fn marker(&self, cx: &mut Context<'_>, marker: Value<'_>) -> Result<TagPart> {
        if let Some(text) = marker.as_str() {
            return Ok(self.text(cx, text));
        }
        let token = required(marker, "token")?;
        let Some(vocabulary) = cx.vocabulary else {
            return Ok(TagPart::plain(cx.grammar.text(spelling(token)?)));
        };
        let ids = token_ids(vocabulary, &[token])?;
        let ordinary = ids.minus(&end_tokens(vocabulary));
        let before_end_token = if ordinary == ids { Expr::NEVER } else { Expr::EMPTY };
        let whole = cx.grammar.tokens(ordinary);
        Ok(TagPart::marker(&mut cx.grammar, whole, before_end_token))
    }

    /// A marker that is written as a string.
    pub fn text(&self, cx: &mut Context<'_>, text: &str) -> TagPart {
        let whole = self.literal(cx, text);
        let mut end_tokens = self.specials.iter().filter(|special| special.is_end);
        let before_end_token = match end_tokens.find_map(|end| text.strip_suffix(end.name)) {
            Some(before) => self.literal(cx, before),
            None => Expr::NEVER,
        };
        TagPart::marker(&mut cx.grammar, whole, before_end_token)
    }

    /// `text`, in which each special token's name may also be that token.
    fn literal(&self, cx: &mut Context<'_>, text: &str) -> Expr {
        let specials = self.specials(|name| text.contains(name));
        let mut parts = Vec::new();
        let mut done = 0;
        for (at, _) in text.char_indices() {
            if at < done {
                continue;
            }
            let rest = &text[at..];
            if let Some(special) = specials.iter().find(|special| rest.starts_with(special.name)) {
                let spellings = [special.expr(cx), cx.grammar.text(special.name)];
                parts.push(cx.grammar.text(&text[done..at]));
                parts.push(cx.grammar.alt(spellings));
                done = at + special.name.len();
            }
        }
        parts.push(cx.grammar.text(&text[done..]));
        cx.grammar.seq(parts)
    }
}

/// The ids of the tokens that `values` give by id or by spelling.
pub(super) fn token_ids(vocabulary: &Vocabulary, values: &[Value<'_>]) -> Result<RangeSet> {
    let mut ranges = Vec::new();
    for &value in values {
        let ids = if let Some(name) = value.as_str() {
            tokens_named(vocabulary, name)
        } else if let Some(id) = value.as_number().and_then(|number| number.to_count()) {
            let is_known = id < vocabulary.len() as u64;
            RangeSet::of_values(is_known.then_some(id as u32))
        } else {
            return Err(expected(value, "a token's id or spelling").into());
        };
        if ids.is_empty() {
            let message = format!("{value} is not one token of this tokenizer");
            return Err(value.diagnostic(Code::UnknownToken, message));
        }
        ranges.extend(ids.ranges());
    }
    Ok(RangeSet::new(ranges))
}

/// With no tokenizer, a token stands for its spelling.
pub(super) fn spelling(token: Value<'_>) -> Result<&str> {
    token.as_str().ok_or_else(|| needs_tokenizer(token, "token ids mean nothing"))
}

pub(super) fn needs_tokenizer(place: Value<'_>, what: &str) -> Diagnostic {
    let error = place.diagnostic(Code::NeedsTokenizer, format!("{what} without a tokenizer"));
    error.with_help("give a tokenizer (`-t` on the command line)")
}
