//! Reads a file of prompts as JSON Lines. A line that is not JSON fails alone.

use crate::error::{Code, Error, Result};
use crate::input;
use serde_json::{Value, json};
use std::path::Path;

pub struct Line {
    /// Counted from 1.
    pub number: usize,
    /// An error says why the line is not JSON.
    pub value: Result<Value, String>,
}

impl Line {
    /// The line that stands for `--prompt`.
    pub fn single(prompt: &str) -> Self {
        Self { number: 1, value: Ok(prompt.into()) }
    }

    /// The fields that tie a result to this line.
    pub fn label(&self) -> Value {
        let mut label = json!({"line": self.number});
        if let Ok(value) = &self.value
            && let Some(id) = value.get("id")
        {
            label["id"] = id.clone();
        }
        label
    }
}

/// Every line that is not blank.
pub fn read_lines(path: &Path) -> Result<Vec<Line>> {
    let bytes = read_as_utf8(path)?;
    // Old Mac files end their lines with a carriage return alone.
    let line_end = if bytes.contains(&b'\n') { b'\n' } else { b'\r' };
    let mut lines = Vec::new();
    for (number, text) in (1..).zip(bytes.split(|&byte| byte == line_end)) {
        if text.trim_ascii().is_empty() {
            continue;
        }
        // The parser sees one line at a time, so its own line number would mislead.
        let value = serde_json::from_slice(text).map_err(|error| {
            format!("this line is not JSON: {error}").replace(" at line 1 column", " at column")
        });
        lines.push(Line { number, value });
    }
    if lines.is_empty() {
        let error = Error::new(Code::Prompt, "the file holds no prompt");
        return Err(error.in_file(input::shown(path)));
    }
    Ok(lines)
}

pub fn read_text(path: &Path) -> Result<String> {
    String::from_utf8(read_as_utf8(path)?).map_err(Error::io("read", path))
}

/// A file as UTF-8, without a byte order mark. Unlike a source, it may keep bytes that are not
/// valid, which then spoil only their own line.
fn read_as_utf8(path: &Path) -> Result<Vec<u8>> {
    let bytes = input::read(path)?;
    let from_utf16 = |bytes: &[u8], read_unit: fn([u8; 2]) -> u16| -> Result<Vec<u8>> {
        let (pairs, _odd_byte) = bytes.as_chunks();
        let units: Vec<_> = pairs.iter().copied().map(read_unit).collect();
        let text = String::from_utf16(&units).map_err(Error::io("read", path))?;
        Ok(text.into_bytes())
    };
    match &bytes[..] {
        [0xff, 0xfe, rest @ ..] => from_utf16(rest, u16::from_le_bytes),
        [0xfe, 0xff, rest @ ..] => from_utf16(rest, u16::from_be_bytes),
        [0xef, 0xbb, 0xbf, rest @ ..] => Ok(rest.to_vec()),
        _ => Ok(bytes),
    }
}
