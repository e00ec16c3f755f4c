//! Reads one string or number from the start of a text, and writes strings as JSON.
//!
//! Each reader gives what it has read and the rest of the text, or `None` if the text does not
//! begin with such a value.

use super::syntax::{Pattern, StringForm, raw_ending};
use std::fmt::Write;

/// `text` as a JSON string.
pub(super) fn quoted(text: &str) -> String {
    let mut json = String::from('"');
    for character in text.chars() {
        match character {
            '"' | '\\' => json.extend(['\\', character]),
            '\n' => json.push_str("\\n"),
            '\t' => json.push_str("\\t"),
            // Writing to a `String` cannot fail.
            ..'\x20' => _ = write!(json, "\\u{:04x}", u32::from(character)),
            _ => json.push(character),
        }
    }
    json + "\""
}

/// A numeral as JSON has it, if it is a finite `f64`.
pub(super) fn number(text: &str) -> Option<(&str, &str)> {
    let unsigned = text.strip_prefix('-').unwrap_or(text);
    let mut rest = unsigned.strip_prefix('0').or_else(|| after_digits(unsigned))?;
    if let Some(fraction) = rest.strip_prefix('.') {
        rest = after_digits(fraction)?;
    }
    if let Some(exponent) = rest.strip_prefix(['e', 'E']) {
        rest = after_digits(exponent.strip_prefix(['+', '-']).unwrap_or(exponent))?;
    }
    let numeral = &text[..text.len() - rest.len()];
    numeral.parse::<f64>().is_ok_and(f64::is_finite).then_some((numeral, rest))
}

fn after_digits(text: &str) -> Option<&str> {
    let rest = text.trim_start_matches(|character: char| character.is_ascii_digit());
    (rest.len() < text.len()).then_some(rest)
}

/// A string in `form`. `follower` is what has to come after it.
pub(super) fn string<'t>(
    text: &'t str,
    form: &StringForm,
    follower: &Pattern,
) -> Option<(String, &'t str)> {
    match form {
        StringForm::Json => escaped(text, '"', false),
        StringForm::Python => escaped(text, '"', true).or_else(|| escaped(text, '\'', true)),
        StringForm::Raw { open, close } => {
            let body = text.strip_prefix(open.as_str())?;
            let ending = raw_ending(close, follower);
            let spaces = &ending[..ending.len() - ending.trim_start().len()];
            let value = body[..body.find(ending.trim())?].strip_suffix(spaces)?;
            Some((value.into(), body[value.len()..].strip_prefix(close.as_str())?))
        }
    }
}

fn escaped(text: &str, quote: char, is_python: bool) -> Option<(String, &str)> {
    let (value, rest) = characters(text.strip_prefix(quote)?, quote, is_python);
    Some((value, rest.strip_prefix(quote)?))
}

/// The characters inside a string, up to its closing `quote` or to the first that cannot be read.
pub(super) fn characters(text: &str, quote: char, is_python: bool) -> (String, &str) {
    let mut value = String::new();
    let mut rest = text;
    loop {
        let mut characters = rest.chars();
        let next = match characters.next() {
            Some('\\') => escape(characters.as_str(), is_python),
            Some('\t') if is_python => Some(('\t', characters.as_str())),
            Some(plain @ ' '..) if plain != quote => Some((plain, characters.as_str())),
            _ => None,
        };
        let Some((character, after)) = next else { return (value, rest) };
        value.push(character);
        rest = after;
    }
}

/// The character that `text` stands for after a backslash.
fn escape(text: &str, is_python: bool) -> Option<(char, &str)> {
    let (letter, rest) = text.split_at_checked(1)?;
    let (code, rest) = match letter {
        "b" => (0x08, rest),
        "f" => (0x0C, rest),
        "n" => (0x0A, rest),
        "r" => (0x0D, rest),
        "t" => (0x09, rest),
        "\"" | "\\" | "/" => (letter.as_bytes()[0].into(), rest),
        "u" => hexadecimal(rest, 4)?,
        "'" if is_python => ('\''.into(), rest),
        "x" if is_python => hexadecimal(rest, 2)?,
        "U" if is_python => hexadecimal(rest, 8)?,
        _ => return None,
    };
    if let Some(character) = char::from_u32(code) {
        return Some((character, rest));
    }
    let (low, rest) = hexadecimal(rest.strip_prefix("\\u")?, 4)?;
    let units = [u16::try_from(code).ok()?, low as u16];
    Some((char::decode_utf16(units).next()?.ok()?, rest))
}

fn hexadecimal(text: &str, digits: usize) -> Option<(u32, &str)> {
    let (code, rest) = text.split_at_checked(digits)?;
    let code = code.chars().try_fold(0, |code, digit| Some(code << 4 | digit.to_digit(16)?))?;
    Some((code, rest))
}
