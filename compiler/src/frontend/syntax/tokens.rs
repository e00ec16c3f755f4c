//! Parses references to whole tokens: `<think>`, `<[7]>`, `<[7,10-20]>`, and each of those negated
//! with a leading `!`. llguidance's `<[^7]>` (any token but 7) and `<[*]>` (any token) are read too.

use super::Span;
use super::errors::syntax_error;
use crate::base::Diagnostic;
use crate::base::grammar::RangeSet;

/// One whole token, as a rule refers to it.
#[derive(Clone, Debug)]
pub(crate) struct TokenReference {
    /// Whether it matches any token except those listed.
    pub negated: bool,
    pub listed: ListedTokens,
}

#[derive(Clone, Debug)]
pub(crate) enum ListedTokens {
    /// The token with this spelling, which includes the angle brackets.
    Named(String),
    Ids(RangeSet),
}

impl TokenReference {
    pub(super) fn parse(written: &str, span: &Span) -> Result<Self, Diagnostic> {
        let negated = written.starts_with('!');
        let bracketed = written.trim_start_matches('!');
        let Some(list) = bracketed.strip_prefix("<[").and_then(|rest| rest.strip_suffix("]>"))
        else {
            return Ok(Self { negated, listed: ListedTokens::Named(bracketed.to_owned()) });
        };
        if list == "*" {
            return Ok(Self { negated: !negated, listed: ListedTokens::Ids(RangeSet::default()) });
        }
        let Some(ids) = parse_ids(list.trim_start_matches('^')) else {
            let message = format!("`{written}` is not a list of token ids");
            let help = "write ids and rising ranges, as in `<[7,10-20]>`";
            return Err(syntax_error(span.clone(), message).with_help(help));
        };
        // A `!` and a `^` cancel each other.
        Ok(Self { negated: negated != list.starts_with('^'), listed: ListedTokens::Ids(ids) })
    }
}

/// The ids of a list such as `7,10-20`.
fn parse_ids(list: &str) -> Option<RangeSet> {
    let mut ranges = Vec::new();
    for item in list.split(',') {
        let (low, high) = item.split_once('-').unwrap_or((item, item));
        let low: u32 = low.trim().parse().ok()?;
        let high: u32 = high.trim().parse().ok()?;
        if low > high {
            return None;
        }
        ranges.push((low, high));
    }
    Some(RangeSet::new(ranges))
}
