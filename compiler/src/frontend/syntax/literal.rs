//! Decodes quoted literals, character classes and counts.
//!
//! A pest grammar has already found where each one ends, so these functions take the whole text
//! and a span that includes the delimiters. An error is placed at the escape or range at fault.

use super::Span;
use super::body::BodySymbol;
use super::errors::{not_a_character, syntax_error};
use crate::base::grammar::RangeSet;
use crate::base::{Code, Diagnostic};
use std::ops::Range;

/// The first and the second halves of a character that UTF-16 writes as a pair.
const HIGH_SURROGATES: Range<u32> = 0xD800..0xDC00;
const LOW_SURROGATES: Range<u32> = 0xDC00..0xE000;

/// How a language writes a character that is hard to type.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum EscapeStyle {
    /// `\n`, `\x0A`
    Backslash,
    /// `#xA`
    Hash,
}

/// One code point of a literal or a class. It may be a surrogate.
pub(super) struct WrittenCodePoint {
    pub value: u32,
    pub span: Span,
    is_escaped: bool,
}

impl WrittenCodePoint {
    fn escaped(value: u32, span: Span) -> Self {
        Self { value, span, is_escaped: true }
    }

    /// Whether this is `operator` itself, as opposed to an escape for that character.
    fn is_operator(&self, operator: char) -> bool {
        !self.is_escaped && self.value == u32::from(operator)
    }
}

/// The text of the quoted literal at `span`, which may hold backslash escapes. Two escapes that
/// form a surrogate pair stand for one character.
pub(super) fn escaped_text(text: &str, span: Span) -> Result<String, Diagnostic> {
    let mut points = code_points(text, span, EscapeStyle::Backslash)?.into_iter().peekable();
    let mut decoded = String::new();
    while let Some(point) = points.next() {
        let mut value = point.value;
        if HIGH_SURROGATES.contains(&value)
            && let Some(low) = points.next_if(|next| LOW_SURROGATES.contains(&next.value))
        {
            let high_bits = value - HIGH_SURROGATES.start;
            let low_bits = low.value - LOW_SURROGATES.start;
            value = 0x1_0000 + (high_bits << 10) + low_bits;
        }
        decoded.push(character(text, value, point.span)?);
    }
    Ok(decoded)
}

/// The character that the `#xN` at `span` stands for.
pub(super) fn hash_character(text: &str, span: Span) -> Result<char, Diagnostic> {
    let point = hash_escape(&text[span.clone()], span.start);
    character(text, point.value, span)
}

fn character(text: &str, value: u32, span: Span) -> Result<char, Diagnostic> {
    char::from_u32(value).ok_or_else(|| not_a_character(text, span))
}

/// The characters of the bracketed class at `span`.
pub(super) fn class(text: &str, span: Span, style: EscapeStyle) -> Result<RangeSet, Diagnostic> {
    let points = code_points(text, span.clone(), style)?;
    let negated = points.first().is_some_and(|first| first.is_operator('^'));
    let mut rest = if negated { &points[1..] } else { &points[..] };
    let mut ranges = Vec::new();
    loop {
        rest = match rest {
            [low, dash, high, after @ ..] if dash.is_operator('-') => {
                check_range_order(text, low.value, high.value, low.span.start..high.span.end)?;
                ranges.push((low.value, high.value));
                after
            }
            [single, after @ ..] => {
                ranges.push((single.value, single.value));
                after
            }
            [] => break,
        };
    }
    let listed = RangeSet::new(ranges);
    let all = RangeSet::any_char();
    let set = if negated { all.minus(&listed) } else { all.intersect(&listed) };
    if set.is_empty() {
        return Err(Diagnostic::new(Code::EmptyClass, "this class matches no character").at(span));
    }
    Ok(set)
}

/// The characters of a range such as `"a".."z"` at `span`, given the texts of its two ends.
pub(super) fn range_between(
    text: &str,
    low: &str,
    high: &str,
    span: Span,
) -> Result<RangeSet, Diagnostic> {
    let (Ok(low), Ok(high)) = (low.parse::<char>(), high.parse::<char>()) else {
        return Err(syntax_error(span, "each end of a range must be one character"));
    };
    check_range_order(text, low.into(), high.into(), span)?;
    Ok(RangeSet::new([(low.into(), high.into())]))
}

fn check_range_order(text: &str, low: u32, high: u32, span: Span) -> Result<(), Diagnostic> {
    if low <= high {
        return Ok(());
    }
    let message = format!("the range `{}` runs backwards", &text[span.clone()]);
    let help = "swap its ends, or put a `-` that stands for itself last";
    Err(Diagnostic::new(Code::ReversedRange, message).at(span).with_help(help))
}

/// The code points between the one-byte delimiters at the two ends of `span`.
fn code_points(
    text: &str,
    span: Span,
    style: EscapeStyle,
) -> Result<Vec<WrittenCodePoint>, Diagnostic> {
    let mut points = Vec::new();
    let mut offset = span.start + 1;
    let end = span.end - 1;
    while let Some(first) = text[offset..end].chars().next() {
        let rest = &text[offset..end];
        let unescaped = |character: char, length: usize| WrittenCodePoint {
            value: character.into(),
            span: offset..offset + length,
            is_escaped: false,
        };
        let point = match style {
            EscapeStyle::Backslash if first == '\\' => backslash_escape(rest, offset)?,
            EscapeStyle::Hash if starts_with_hash_escape(rest) => hash_escape(rest, offset),
            // A line break means the same whichever system saved the file.
            _ if rest.starts_with("\r\n") => unescaped('\n', 2),
            _ => unescaped(first, first.len_utf8()),
        };
        if point.value > char::MAX.into() {
            return Err(not_a_character(text, point.span));
        }
        offset = point.span.end;
        points.push(point);
    }
    Ok(points)
}

/// Whether `text` starts with `#x` and a hex digit.
pub(super) fn starts_with_hash_escape(text: &str) -> bool {
    text.strip_prefix("#x").is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_hexdigit()))
}

/// The `#xN` at the start of `rest`, which is the text from `offset` on. A value that overflows
/// becomes `u32::MAX`, which is not a character either.
fn hash_escape(rest: &str, offset: usize) -> WrittenCodePoint {
    let length = 2 + rest[2..].bytes().take_while(u8::is_ascii_hexdigit).count();
    let value = u32::from_str_radix(&rest[2..length], 16).unwrap_or(u32::MAX);
    WrittenCodePoint::escaped(value, offset..offset + length)
}

/// The backslash escape at the start of `rest`, which is the text from `offset` on.
pub(super) fn backslash_escape(rest: &str, offset: usize) -> Result<WrittenCodePoint, Diagnostic> {
    let letter = rest[1..].chars().next().unwrap_or('\\');
    let span = offset..offset + 1 + letter.len_utf8();
    if let Some(character) = short_escape(letter) {
        return Ok(WrittenCodePoint::escaped(character.into(), span));
    }
    let digit_count = match letter {
        'x' => 2,
        'u' => 4,
        'U' => 8,
        _ => return Err(unknown_escape(letter, span)),
    };
    let length = 2 + digit_count;
    let Some(value) = rest.get(2..length).and_then(hex_value) else {
        let message = format!("`\\{letter}` takes {digit_count} hex digits");
        return Err(Diagnostic::new(Code::InvalidEscape, message).at(span));
    };
    Ok(WrittenCodePoint::escaped(value, offset..offset + length))
}

/// The character that a backslash and `letter` stand for, with no digits after them.
fn short_escape(letter: char) -> Option<char> {
    Some(match letter {
        '0' => '\0',
        'a' => '\x07',
        'b' => '\x08',
        'e' => '\x1B',
        'f' => '\x0C',
        'n' => '\n',
        'r' => '\r',
        't' => '\t',
        'v' => '\x0B',
        _ if letter.is_ascii_punctuation() || letter == ' ' => letter,
        _ => return None,
    })
}

fn hex_value(digits: &str) -> Option<u32> {
    // The standard parser would accept a leading `+`.
    if digits.starts_with('+') {
        return None;
    }
    u32::from_str_radix(digits, 16).ok()
}

fn unknown_escape(letter: char, span: Span) -> Diagnostic {
    let message = format!("`\\{}` is not an escape", letter.escape_debug());
    let help = match letter {
        'd' => "write `[0-9]` for a digit",
        'w' => "write `[a-zA-Z0-9_]` for a word character",
        's' => "write `[ \\t\\r\\n]` for white space",
        _ => "write `\\\\` for a backslash",
    };
    Diagnostic::new(Code::InvalidEscape, message).at(span).with_help(help)
}

/// The repetition `{m}`, `{m,}`, `{,n}` or `{m,n}` at `span`. A maximum of -1 is no maximum, which
/// is how XGrammar prints one.
pub(super) fn braced_repetition(text: &str, span: &Span) -> Result<BodySymbol, Diagnostic> {
    let inside = &text[span.start + 1..span.end - 1];
    let (min, max) = inside.split_once(',').unwrap_or((inside, inside));
    let bound = |digits: &str| match digits.trim() {
        "" | "-1" => Ok(None),
        digits => count(digits, span).map(Some),
    };
    Ok(BodySymbol::Postfix { min: bound(min)?.unwrap_or(0), max: bound(max)? })
}

/// The value of `digits`, which belong to the operator at `span`.
pub(super) fn count(digits: &str, span: &Span) -> Result<u64, Diagnostic> {
    let too_large = |_| syntax_error(span.clone(), "this count does not fit in 64 bits");
    digits.trim().parse().map_err(too_large)
}
