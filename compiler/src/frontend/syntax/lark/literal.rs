//! Decodes Lark's strings and patterns.
//!
//! Lark decodes some escapes of a pattern before Python's `re` sees it, and llguidance does not.
//! So `/a\x2e/` is `a.`, with a wildcard, to Lark, and an `a` and a full stop to llguidance. Where
//! the two differ, the plain dialect takes Lark's reading, with a warning. A pattern that only
//! llguidance can read is read its way.

use crate::base::{Allowance, Code, Diagnostic};
use crate::frontend::regular::{Regex, RegexDialect};
use crate::frontend::syntax::Span;
use crate::frontend::syntax::errors::{not_a_character, syntax_error};
use crate::frontend::syntax::literal::backslash_escape;
use crate::frontend::syntax::tree::SyntaxKind;
use sgc_spec::json::Document;

/// Besides the quote, the letters whose escapes Lark decodes itself.
const DECODED_ESCAPES: &str = "Uuxnftr";

/// An escaped backslash and then a quote. In a pattern, Lark takes the second backslash to escape
/// the quote, and loses both backslashes.
const BACKSLASH_THEN_QUOTE: &str = r#"\\""#;

/// The text of the quoted literal at `span`, which may end in the flag `i`.
pub(super) fn decode_string(text: &str, span: Span) -> Result<String, Diagnostic> {
    let quoted = text[span.clone()].trim_end_matches('i');
    let quote = char::from(quoted.as_bytes()[0]);
    let inside = span.start + 1..span.start + quoted.len() - 1;
    Ok(decode_escapes(text, inside, quote)?.replace(r"\\", r"\"))
}

/// The same for llguidance, whose strings are JSON's with `\xHH` added. A string that it would
/// refuse is read as Lark does.
pub(super) fn decode_llguidance_string(text: &str, span: Span) -> Result<String, Diagnostic> {
    let quoted = text[span.clone()].trim_end_matches('i');
    let pieces: Vec<_> = quoted.split(r"\\").map(|piece| piece.replace(r"\x", r"\u00")).collect();
    let document = Document::parse(&pieces.join(r"\\"), 1).ok();
    match document.as_ref().and_then(|document| document.root().as_str()) {
        Some(decoded) => Ok(decoded.to_owned()),
        None => decode_string(text, span),
    }
}

/// The node for llguidance's `/pattern/flags`, in which nothing is decoded beforehand.
pub(super) fn undecoded_pattern(written: &str) -> SyntaxKind {
    let (pattern, flags) = written[1..].rsplit_once('/').unwrap_or_default();
    SyntaxKind::Pattern { pattern: pattern.to_owned(), flags: flags.to_owned() }
}

/// The node for the `/pattern/flags` at `span`.
pub(super) fn decode_pattern(
    text: &str,
    span: Span,
    allowance: Allowance<'_>,
    warnings: &mut Vec<Diagnostic>,
) -> Result<SyntaxKind, Diagnostic> {
    let after_slash = span.start + 1;
    let (written, flags) = text[after_slash..span.end].rsplit_once('/').unwrap_or_default();
    if written.contains('\n') && !flags.contains('x') {
        return Err(syntax_error(span.start..after_slash, "this pattern is never closed")
            .with_help("a pattern may span lines only with the flag `x`"));
    }
    let inside = after_slash..after_slash + written.len();
    let lost_backslashes = find_lost_backslashes(text, &inside);
    let decoded = pattern_as_lark_decodes_it(text, inside, &lost_backslashes);
    let parse = |pattern: &str| {
        Regex::parse(&with_flags(pattern, flags), RegexDialect::Python, allowance).ok()
    };
    if decoded.as_deref() != Ok(written)
        && let Some(as_written) = parse(written)
    {
        let Some(as_decoded) = decoded.as_deref().ok().and_then(parse) else {
            // Lark refuses this pattern, so only llguidance's reading is left.
            return Ok(SyntaxKind::Pattern {
                pattern: written.to_owned(),
                flags: flags.to_owned(),
            });
        };
        if as_decoded != as_written && lost_backslashes.is_empty() {
            warnings.push(escape_became_operator(span));
        }
    }
    warnings.extend(lost_backslashes.into_iter().map(lost_backslash));
    Ok(SyntaxKind::Pattern { pattern: decoded?, flags: flags.to_owned() })
}

/// `pattern` in a group that sets `flags`. The flags `l` and `u` change nothing, and are left out.
pub(crate) fn with_flags(pattern: &str, flags: &str) -> String {
    let flags = flags.replace(['l', 'u'], "");
    if flags.is_empty() {
        pattern.to_owned()
    } else if flags.contains('x') {
        // Without the line break, a comment at the end of the pattern would hide the bracket.
        format!("(?{flags}:{pattern}\n)")
    } else {
        format!("(?{flags}:{pattern})")
    }
}

/// The offset of each [`BACKSLASH_THEN_QUOTE`] in the pattern at `span`.
fn find_lost_backslashes(text: &str, span: &Span) -> Vec<usize> {
    let pattern = &text[span.clone()];
    let mut offsets = Vec::new();
    for (offset, _) in pattern.match_indices(BACKSLASH_THEN_QUOTE) {
        // After an odd number of backslashes, the first one here ends an earlier escape.
        let backslashes_before = offset - pattern[..offset].trim_end_matches('\\').len();
        if backslashes_before.is_multiple_of(2) {
            offsets.push(span.start + offset);
        }
    }
    offsets
}

/// The pattern at `span` as Lark hands it to `re`.
fn pattern_as_lark_decodes_it(
    text: &str,
    span: Span,
    lost_backslashes: &[usize],
) -> Result<String, Diagnostic> {
    let mut pattern = String::new();
    let mut start = span.start;
    for &offset in lost_backslashes {
        pattern += &decode_escapes(text, start..offset, '"')?;
        start = offset + r"\\".len();
    }
    pattern += &decode_escapes(text, start..span.end, '"')?;
    Ok(pattern)
}

/// Decodes the escapes at `span` that Lark itself decodes. The rest stay, `\\` among them.
fn decode_escapes(text: &str, span: Span, quote: char) -> Result<String, Diagnostic> {
    let starts_a_pattern = text[..span.start].ends_with('/');
    let mut decoded = String::new();
    let mut offset = span.start;
    while let Some(plain_length) = text[offset..span.end].find('\\') {
        decoded += &text[offset..offset + plain_length];
        offset += plain_length;
        let rest = &text[offset..span.end];
        let Some(letter) = rest[1..].chars().next() else { break };
        if letter != quote && !DECODED_ESCAPES.contains(letter) {
            decoded.extend(['\\', letter]);
            offset += 1 + letter.len_utf8();
            continue;
        }
        let escape = backslash_escape(rest, offset)?;
        offset = escape.span.end;
        match char::from_u32(escape.value) {
            Some(character) => decoded.push(character),
            // In a pattern, a surrogate can still be the end of a range.
            None if starts_a_pattern => decoded += &text[escape.span],
            None => return Err(not_a_character(text, escape.span)),
        }
    }
    decoded += &text[offset..span.end];
    Ok(decoded)
}

fn escape_became_operator(pattern: Span) -> Diagnostic {
    let message = "Lark decodes the escapes of this pattern first, so one acts as a sign";
    let help = r"write a sign after a backslash instead, as in `\]` for `\x5D`";
    Diagnostic::new(Code::LostBackslash, message).at(pattern).with_help(help)
}

fn lost_backslash(offset: usize) -> Diagnostic {
    let message = r#"Lark reads `\\"` in a pattern as a quote with no backslash"#;
    Diagnostic::new(Code::LostBackslash, message)
        .at(offset..offset + BACKSLASH_THEN_QUOTE.len())
        .with_help(r#"write `\\\"` to match both"#)
}
