//! Writes terminals and bounds in GBNF's notation, with nothing invisible left in them.

use crate::base::grammar::{Bounds, RangeSet};
use sgc_runtime::Vocabulary;

/// The characters that need a backslash between quotes.
const SPECIAL_IN_STRING: &str = "\"\\";
/// The characters that need a backslash between square brackets.
const SPECIAL_IN_CLASS: &str = "\\[]^-";

/// `text` in quotes.
pub(super) fn string(text: &str) -> String {
    format!("\"{}\"", escape(text, SPECIAL_IN_STRING))
}

/// A class such as `[a-z]`. One that runs to the last character is shown by what it lacks.
pub(super) fn class(set: &RangeSet) -> String {
    if !set.contains(char::MAX.into()) {
        return format!("[{}]", class_ranges(set));
    }
    let lacking = RangeSet::any_char().minus(set);
    if lacking.is_empty() { ".".into() } else { format!("[^{}]", class_ranges(&lacking)) }
}

fn class_ranges(set: &RangeSet) -> String {
    let mut out = String::new();
    let push = |out: &mut String, code_point: u32| {
        if let Some(c) = char::from_u32(code_point) {
            push_escaped(out, c, SPECIAL_IN_CLASS);
        }
    };
    for &(first, last) in set.ranges() {
        push(&mut out, first);
        if last - first > 1 {
            out.push('-');
        }
        if last != first {
            push(&mut out, last);
        }
    }
    out
}

/// A set of tokens. A single special token goes by its name, since ids differ between tokenizers.
pub(super) fn tokens(ids: &RangeSet, vocabulary: &Vocabulary) -> String {
    if let &[(first, last)] = ids.ranges()
        && first == last
        && let Some(name) = vocabulary.special_name(first)
        && !name.is_empty()
    {
        return format!("token({})", string(name));
    }
    let mut ranges = Vec::new();
    for &(first, last) in ids.ranges() {
        ranges.push(if first == last { first.to_string() } else { format!("{first}-{last}") });
    }
    format!("<[{}]>", ranges.join(","))
}

/// Bounds as `{2}`, `{2,5}` or `{2,}`.
pub(super) fn braces(Bounds { min, max }: Bounds) -> String {
    match max {
        Some(max) if max == min => format!("{{{min}}}"),
        Some(max) => format!("{{{min},{max}}}"),
        None => format!("{{{min},}}"),
    }
}

/// The shortest suffix for a repetition.
pub(super) fn repeat_suffix(bounds: Bounds) -> String {
    match (bounds.min, bounds.max) {
        (0, Some(1)) => "?".into(),
        (0, None) => "*".into(),
        (1, None) => "+".into(),
        _ => braces(bounds),
    }
}

/// Escapes whatever is invisible, or would disturb a terminal or an XML file.
pub(super) fn escape_invisible(text: &str) -> String {
    escape(text, "")
}

/// As [`escape_invisible`], and puts a backslash before each of the `special` characters.
fn escape(text: &str, special: &str) -> String {
    let mut out = String::new();
    for c in text.chars() {
        push_escaped(&mut out, c, special);
    }
    out
}

fn push_escaped(out: &mut String, c: char, special: &str) {
    let code_point = u32::from(c);
    if special.contains(c) {
        out.extend(['\\', c]);
    } else if matches!(c, '\t' | '\n' | '\r') {
        out.extend(c.escape_default());
    } else if !is_invisible(code_point) {
        out.push(c);
    } else if code_point <= 0xFF {
        *out += &format!("\\x{code_point:02X}");
    } else if code_point <= 0xFFFF {
        *out += &format!("\\u{code_point:04X}");
    } else {
        *out += &format!("\\U{code_point:08X}");
    }
}

/// The ranges are written out because the standard library's tables change with its version, and
/// a snapshot must not.
fn is_invisible(code_point: u32) -> bool {
    matches!(
        code_point,
        // Controls, the no-break space and the soft hyphen.
        ..0x20 | 0x7F..=0xA0 | 0xAD
        // Spaces, separators and marks of direction.
        | 0x2000..=0x200F | 0x2028..=0x202F | 0x205F..=0x206F
        // From the end of the Hangul syllables to the end of the private use area.
        | 0xD7A4..=0xF8FF
        // Noncharacters, the byte order mark and the specials.
        | 0xFDD0..=0xFDEF | 0xFEFF | 0xFFF0..=0xFFFF
        // The planes that are mostly unassigned or private.
        | 0x3_0000..
    )
}
