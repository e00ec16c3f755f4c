//! Decodes Lark's strings and patterns.
//!
//! Lark decodes some escapes of a pattern before Python's `re` sees it, and llguidance does not.
//! Where that changes the meaning, Lark's is taken, with a warning.

use crate::Diagnostic;
use crate::frontend::Context;
use crate::frontend::rules::literal::{backslash, not_a_character};
use crate::frontend::rules::syntax::Kind;
use crate::frontend::rules::{Span, syntax_error};
use crate::regular::{Dialect, Regex};

/// The text of the quoted literal at `span`.
pub(super) fn string(text: &str, span: Span) -> Result<String, Diagnostic> {
    let end = span.end - 1 - usize::from(text[span.clone()].ends_with('i'));
    let quote = char::from(text.as_bytes()[end]);
    Ok(unescape(text, span.start + 1..end, quote)?.replace(r"\\", r"\"))
}

/// The `/pattern/flags` at `span`.
pub(super) fn pattern(cx: &mut Context<'_>, text: &str, span: Span) -> Result<Kind, Diagnostic> {
    let inside = span.start + 1..span.start + text[span.clone()].rfind('/').unwrap_or_default();
    let (written, flags) = (&text[inside.clone()], &text[inside.end + 1..span.end]);
    if written.contains('\n') && !flags.contains('x') {
        return Err(syntax_error(span.start..inside.start, "this pattern is never closed")
            .with_help("a pattern may span lines only with the flag `x`"));
    }
    let quotes = doubly_escaped_quotes(text, &inside);
    let decoded = decode(text, inside, &quotes);
    let budget = cx.budget();
    let parse = |pattern: &str| Regex::parse(&flagged(pattern, flags), Dialect::Python, budget);
    if decoded.as_deref() != Ok(written)
        && let Ok(as_written) = parse(written)
    {
        let Some(as_decoded) = decoded.as_deref().ok().and_then(|lark| parse(lark).ok()) else {
            // Lark refuses this, so only llguidance's reading is left.
            return Ok(Kind::Pattern(written.to_owned(), flags.to_owned()));
        };
        if as_decoded != as_written && quotes.is_empty() {
            let message = "Lark decodes the escapes of this pattern first, so one acts as a sign";
            let help = r"write a sign after a backslash instead, as in `\]` for `\x5D`";
            cx.warnings.push(Diagnostic::new("lost-backslash", message).at(span).with_help(help));
        }
    }
    cx.warnings.extend(quotes.into_iter().map(|at| {
        let message = r#"Lark reads `\\"` in a pattern as a quote with no backslash"#;
        let warning = Diagnostic::new("lost-backslash", message).at(at..at + 3);
        warning.with_help(r#"write `\\\"` to match both"#)
    }));
    Ok(Kind::Pattern(decoded?, flags.to_owned()))
}

/// `pattern` in a group that sets `flags`, if any of them has an effect.
pub(super) fn flagged(pattern: &str, flags: &str) -> String {
    match flags.replace(['l', 'u'], "") {
        flags if flags.is_empty() => pattern.to_owned(),
        // A comment at the end of a verbose pattern would swallow the bracket.
        flags if flags.contains('x') => format!("(?{flags}:{pattern}\n)"),
        flags => format!("(?{flags}:{pattern})"),
    }
}

/// The offset of each `\\"`. Lark takes its second backslash to escape the quote, and loses both.
fn doubly_escaped_quotes(text: &str, span: &Span) -> Vec<usize> {
    let pattern = &text[span.clone()];
    let starts_an_escape =
        |&at: &usize| (at - pattern[..at].trim_end_matches('\\').len()).is_multiple_of(2);
    let found = pattern.match_indices(r#"\\""#).map(|(at, _)| at).filter(starts_an_escape);
    found.map(|at| span.start + at).collect()
}

/// The pattern that Lark hands to `re`.
fn decode(text: &str, span: Span, quotes: &[usize]) -> Result<String, Diagnostic> {
    let (mut pattern, mut from) = (String::new(), span.start);
    for &at in quotes {
        pattern += &unescape(text, from..at, '"')?;
        from = at + 2;
    }
    Ok(pattern + &unescape(text, from..span.end, '"')?)
}

/// Decodes the escapes that Lark itself decodes. The rest stay, `\\` among them.
fn unescape(text: &str, span: Span, quote: char) -> Result<String, Diagnostic> {
    let (mut at, mut decoded) = (span.start, String::new());
    while let Some(found) = text[at..span.end].find('\\') {
        decoded += &text[at..at + found];
        at += found;
        let letter = text[at + 1..span.end].chars().next();
        if letter.is_some_and(|letter| letter == quote || "Uuxnftr".contains(letter)) {
            let (value, length) = backslash(&text[at..span.end], at)?;
            match char::from_u32(value) {
                Some(character) => decoded.push(character),
                // A surrogate can still be the end of a range.
                None if text[..span.start].ends_with('/') => decoded += &text[at..at + length],
                None => return Err(not_a_character(text, at..at + length)),
            }
            at += length;
        } else {
            let length = 1 + letter.map_or(0, char::len_utf8);
            decoded += &text[at..at + length];
            at += length;
        }
    }
    Ok(decoded + &text[at..span.end])
}
