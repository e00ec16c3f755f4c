//! Finds the keys and items of a text that repeat an earlier one of their object or array.
//!
//! It knows no grammar. Each bracket is taken to open JSON, which serde_json reads as far as it goes.
//! So a member is compared with all the earlier ones, and not only with those that are distinct. That
//! comes to the same, since no front end lets the two kinds of member share a value.

use super::nfa::TextSymbol;
use serde_json::{Deserializer, Value};

/// The text, with a note on each comma after which a whole repeated value has been written.
pub(super) fn with_repeats_noted(text: &[u8]) -> Vec<TextSymbol> {
    let mut symbols: Vec<_> = text.iter().map(|&byte| TextSymbol::Byte(byte)).collect();
    for (offset, byte) in text.iter().enumerate() {
        if b"[{".contains(byte) {
            note_repeats(&text[offset..], &mut symbols[offset..]);
        }
    }
    symbols
}

/// Notes the repeats of the one array or object that `text` begins with.
fn note_repeats(text: &[u8], symbols: &mut [TextSymbol]) {
    let mut earlier = Vec::new();
    // The offset of the bracket or comma before the member.
    let mut before = 0;
    while let Some((value, mut rest)) = first_value(&text[before + 1..]) {
        if earlier.iter().any(|other| are_equal(other, &value)) {
            symbols[before] = TextSymbol::CommaBeforeRepeat;
        }
        earlier.push(value);
        if let Some(after_colon) = rest.strip_prefix(b":") {
            let Some((_, after_value)) = first_value(after_colon) else { return };
            rest = after_value;
        }
        if !rest.starts_with(b",") {
            return;
        }
        before = text.len() - rest.len();
    }
}

/// The value that `text` begins with, if it has surely ended, and the text after it and its blanks.
fn first_value(text: &[u8]) -> Option<(Value, &[u8])> {
    let mut values = Deserializer::from_slice(text).into_iter::<Value>();
    let value = values.next()?.ok()?;
    let rest = &text[values.byte_offset()..];
    if value.is_number() && rest.is_empty() {
        return None;
    }
    Some((value, rest.trim_ascii_start()))
}

/// Equality by value: numbers are compared as `f64`, and objects whatever the order of their keys.
fn are_equal(one: &Value, other: &Value) -> bool {
    match (one, other) {
        (Value::Number(one), Value::Number(other)) => one.as_f64() == other.as_f64(),
        (Value::Array(one), Value::Array(other)) => {
            one.len() == other.len() && one.iter().zip(other).all(|(a, b)| are_equal(a, b))
        }
        (Value::Object(one), Value::Object(other)) => {
            let is_in_other = |(key, a)| other.get(key).is_some_and(|b| are_equal(a, b));
            one.len() == other.len() && one.iter().all(is_in_other)
        }
        _ => one == other,
    }
}
