//! Decodes the literals, character classes and counts of GBNF and EBNF.

use super::{Span, syntax_error};
use crate::Diagnostic;
use crate::grammar::RangeSet;

/// How a notation writes a character that is hard to type.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Escapes {
    /// `\n`, `\x0A`
    Backslash,
    /// `#xA`
    Hash,
}

/// One code point as it is written.
struct Unit {
    value: u32,
    escaped: bool,
    span: Span,
}

impl Unit {
    fn is_bare(&self, c: char) -> bool {
        !self.escaped && self.value == u32::from(c)
    }
}

/// The text of the quoted literal at `span`, with backslash escapes.
pub(super) fn escaped_text(text: &str, span: Span) -> Result<String, Diagnostic> {
    let mut units = units(text, span, Escapes::Backslash)?.into_iter().peekable();
    let mut decoded = String::new();
    while let Some(Unit { mut value, span, .. }) = units.next() {
        if (0xD800..0xDC00).contains(&value)
            && let Some(low) = units.next_if(|next| (0xDC00..0xE000).contains(&next.value))
        {
            value = 0x1_0000 + ((value - 0xD800) << 10) + (low.value - 0xDC00);
        }
        decoded.push(character(text, value, span)?);
    }
    Ok(decoded)
}

/// The character `#xN` at `span`.
pub(super) fn code_point(text: &str, span: Span) -> Result<char, Diagnostic> {
    let value = u32::from_str_radix(&text[span.start + 2..span.end], 16).unwrap_or(u32::MAX);
    character(text, value, span)
}

fn character(text: &str, value: u32, span: Span) -> Result<char, Diagnostic> {
    char::from_u32(value).ok_or_else(|| not_a_character(text, span))
}

pub(super) fn not_a_character(text: &str, span: Span) -> Diagnostic {
    let message = format!("`{}` is not a Unicode character", &text[span.clone()]);
    Diagnostic::new("invalid-escape", message).at(span)
}

/// The characters of the bracketed class at `span`.
pub(super) fn class(text: &str, span: Span, escapes: Escapes) -> Result<RangeSet, Diagnostic> {
    let units = units(text, span.clone(), escapes)?;
    let negated = units.first().is_some_and(|unit| unit.is_bare('^'));
    let (mut rest, mut ranges) = (&units[usize::from(negated)..], Vec::new());
    loop {
        let (low, high, length) = match rest {
            [low, dash, high, ..] if dash.is_bare('-') => (low, high, 3),
            [only, ..] => (only, only, 1),
            [] => break,
        };
        ranges.push(range(text, low.value, high.value, low.span.start..high.span.end)?);
        rest = &rest[length..];
    }
    let (all, listed) = (RangeSet::any_char(), RangeSet::new(ranges));
    let set = if negated { all.minus(&listed) } else { all.intersect(&listed) };
    if set.is_empty() {
        return Err(Diagnostic::new("empty-class", "this class matches no character").at(span));
    }
    Ok(set)
}

/// The range written at `span`, if its ends are in order.
pub(super) fn range(text: &str, low: u32, high: u32, span: Span) -> Result<(u32, u32), Diagnostic> {
    if low <= high {
        return Ok((low, high));
    }
    let message = format!("the range `{}` runs backwards", &text[span.clone()]);
    let help = "swap its ends, or put a `-` that stands for itself last";
    Err(Diagnostic::new("reversed-range", message).at(span).with_help(help))
}

/// The range between two literals of one character each.
pub(super) fn range_between(
    text: &str,
    ends: [&str; 2],
    span: Span,
) -> Result<RangeSet, Diagnostic> {
    match ends.map(str::parse::<char>) {
        [Ok(low), Ok(high)] => Ok(RangeSet::new([range(text, low.into(), high.into(), span)?])),
        _ => Err(syntax_error(span, "each end of a range must be one character")),
    }
}

/// The code points between the delimiters at the two ends of `span`.
fn units(text: &str, span: Span, escapes: Escapes) -> Result<Vec<Unit>, Diagnostic> {
    let (mut at, end, mut units) = (span.start + 1, span.end - 1, Vec::new());
    while let Some(first) = text[at..end].chars().next() {
        let rest = &text[at..end];
        let escape = match escapes {
            Escapes::Backslash if first == '\\' => Some(backslash(rest, at)?),
            Escapes::Hash if starts_with_code_point(rest) => {
                let digits = rest[2..].bytes().take_while(u8::is_ascii_hexdigit).count();
                let value = u32::from_str_radix(&rest[2..2 + digits], 16).unwrap_or(u32::MAX);
                Some((value, 2 + digits))
            }
            _ => None,
        };
        let (value, length) = match escape {
            Some(escape) => escape,
            None if rest.starts_with("\r\n") => ('\n'.into(), 2),
            None => (first.into(), first.len_utf8()),
        };
        if value > char::MAX.into() {
            return Err(not_a_character(text, at..at + length));
        }
        units.push(Unit { value, escaped: escape.is_some(), span: at..at + length });
        at += length;
    }
    Ok(units)
}

pub(super) fn starts_with_code_point(text: &str) -> bool {
    text.strip_prefix("#x").is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_hexdigit()))
}

/// The value and length of the escape that starts `rest`, which lies at the offset `at`.
pub(super) fn backslash(rest: &str, at: usize) -> Result<(u32, usize), Diagnostic> {
    let letter = rest[1..].chars().next().unwrap_or('\\');
    let error = |message: String| {
        Diagnostic::new("invalid-escape", message).at(at..at + 1 + letter.len_utf8())
    };
    let hex = |count: usize| {
        let digits = rest.get(2..2 + count).filter(|d| d.bytes().all(|b| b.is_ascii_hexdigit()));
        let value = digits.and_then(|digits| u32::from_str_radix(digits, 16).ok());
        let value = value.ok_or_else(|| error(format!("`\\{letter}` takes {count} hex digits")))?;
        Ok((value, 2 + count))
    };
    let value = match letter {
        'x' => return hex(2),
        'u' => return hex(4),
        'U' => return hex(8),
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
        _ => {
            let help = match letter {
                'd' => "write `[0-9]` for a digit",
                'w' => "write `[a-zA-Z0-9_]` for a word character",
                's' => "write `[ \\t\\r\\n]` for white space",
                _ => "write `\\\\` for a backslash",
            };
            let message = format!("`\\{}` is not an escape", letter.escape_debug());
            return Err(error(message).with_help(help));
        }
    };
    Ok((value.into(), 2))
}

/// The minimum and maximum of `{m}`, `{m,}`, `{,n}` or `{m,n}` at `span`. XGrammar prints a
/// missing maximum as -1.
pub(super) fn bounds(text: &str, span: &Span) -> Result<(u64, Option<u64>), Diagnostic> {
    let inner = &text[span.start + 1..span.end - 1];
    let (min, max) = inner.split_once(',').unwrap_or((inner, inner));
    let bound = |digits: &str| match digits.trim() {
        "" | "-1" => Ok(None),
        digits => count(digits, span).map(Some),
    };
    Ok((bound(min)?.unwrap_or(0), bound(max)?))
}

pub(super) fn count(digits: &str, span: &Span) -> Result<u64, Diagnostic> {
    let too_large = |_| syntax_error(span.clone(), "this count does not fit in 64 bits");
    digits.trim().parse().map_err(too_large)
}
