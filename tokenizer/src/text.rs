//! Text files as editors save them: UTF-8 or UTF-16, with or without a byte order mark.

use crate::error::{Error, Result};
use serde::Deserialize;
use std::path::Path;

pub(crate) fn read(path: &Path) -> Result<String> {
    std::fs::read(path).map_err(Error::from).and_then(decode).map_err(|e| e.in_file(path))
}

/// Every file that this crate reads starts with an ASCII character, so a zero among the first two
/// bytes gives UTF-16 away where there is no mark.
pub(crate) fn decode(bytes: Vec<u8>) -> Result<String> {
    let mut text = match bytes[..] {
        [0xFF, 0xFE, ..] | [1..=255, 0, ..] => utf16(&bytes, u16::from_le_bytes)?,
        [0xFE, 0xFF, ..] | [0, 1..=255, ..] => utf16(&bytes, u16::from_be_bytes)?,
        _ => String::from_utf8(bytes).map_err(|error| {
            Error::malformed(format!("byte {} is not UTF-8", error.utf8_error().valid_up_to()))
        })?,
    };
    if text.starts_with('\u{FEFF}') {
        text.remove(0);
    }
    Ok(text)
}

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Result<String> {
    let (pairs, rest) = bytes.as_chunks();
    let text = char::decode_utf16(pairs.iter().copied().map(unit)).map(|c| c.ok());
    text.collect::<Option<String>>()
        .filter(|_| rest.is_empty())
        .ok_or_else(|| Error::malformed("the file starts as UTF-16, but is not valid UTF-16"))
}

pub(crate) fn parse_json<'a, T: Deserialize<'a>>(text: &'a str) -> Result<T> {
    serde_json::from_str(text).map_err(|error| match error.classify() {
        serde_json::error::Category::Eof => {
            Error::malformed(format!("the file is cut short: {error}"))
        }
        serde_json::error::Category::Syntax => Error::malformed(format!("invalid JSON: {error}")),
        _ => Error::malformed(error),
    })
}
