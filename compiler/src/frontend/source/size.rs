//! Refuses a source that is too large, before it is parsed.
//!
//! Parsing takes memory for each value or symbol, and little for the text inside a string. So the
//! size of a source is its bytes, with more for each part that it may have.

use super::Format;
use crate::base::{Code, Diagnostic, Limits};

/// What each value of JSON adds, and each value or key of YAML.
const JSON_PART: u64 = 32;
const YAML_PART: u64 = 64;
/// What each byte of a grammar in rules counts for, and each of a regular expression.
const RULES_BYTE: u64 = 8;
const REGEX_BYTE: u64 = 40;

pub(crate) fn check(text: &str, format: Format, limits: &Limits) -> Result<(), Diagnostic> {
    let bytes = text.len() as u64;
    // Most sources are far too small to need counting.
    if bytes.saturating_mul(1 + YAML_PART) <= limits.source_size {
        return Ok(());
    }
    let count = |marks: &[u8]| text.bytes().filter(|byte| marks.contains(byte)).count() as u64;
    let is_json = text.trim_start().starts_with(['{', '[', '/']);
    let size = match format {
        Format::Regex => bytes * REGEX_BYTE,
        Format::JsonSchema | Format::StructuralTag | Format::Choice | Format::Json => {
            bytes + if is_json { JSON_PART * count(b",[{") } else { YAML_PART * count(b",[{:\n") }
        }
        _ => bytes * RULES_BYTE,
    };
    check_size(size, limits)
}

/// A file's size is at least its length, so this can refuse one before it is read.
pub fn check_size(size: u64, limits: &Limits) -> Result<(), Diagnostic> {
    let limit = limits.source_size;
    if size <= limit {
        return Ok(());
    }
    let message =
        format!("the source is too large: its size of {size} passes the limit of {limit}");
    Err(Diagnostic::new(Code::TooLarge, message)
        .with_help("split it, or raise `--max-source-size`"))
}

/// Whether `text` may be parsed as data before any limits are known.
pub(super) fn is_ordinary(text: &str) -> bool {
    check(text, Format::JsonSchema, &Limits::default()).is_ok()
}
