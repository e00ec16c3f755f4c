//! Finds where the text of a string is written, past its quotes and escapes.
//!
//! Translation and the compile cache both place a warning with this, so that they agree.

use crate::base::Diagnostic;
use sgc_spec::json::Value;
use std::ops::Range;

/// Turns places in the text of a string into places in the source that holds it.
pub(crate) struct StringPlacer<'d> {
    string: Value<'d>,
    /// See [`offsets`].
    offsets: Vec<usize>,
}

impl<'d> StringPlacer<'d> {
    /// `string` was parsed from `outer_text`.
    pub fn new(string: Value<'d>, outer_text: &str) -> Self {
        let written = &outer_text[string.span()];
        Self { string, offsets: offsets(written, string.as_str().unwrap_or_default()) }
    }

    /// Where the exact place is not known, it is the whole string.
    pub fn span(&self, inner: Option<Range<usize>>) -> Range<usize> {
        let whole = self.string.span();
        let Some(inner) = inner else { return whole };
        match (self.offsets.get(inner.start), self.offsets.get(inner.end)) {
            (Some(start), Some(end)) => whole.start + start..whole.start + end,
            _ => whole,
        }
    }

    pub fn diagnostic(&self, diagnostic: Diagnostic) -> Diagnostic {
        // A place in a referenced file is right as it is.
        if diagnostic.file().is_some() {
            return diagnostic;
        }
        let pointer = self.string.pointer() + diagnostic.pointer().unwrap_or_default();
        let span = self.span(diagnostic.span());
        diagnostic.at(span).at_pointer(pointer)
    }
}

/// For each byte offset of `text`, its offset in the string as `written`, with quotes and escapes.
/// The list is empty if YAML has folded the string.
fn offsets(written: &str, text: &str) -> Vec<usize> {
    // YAML can write a string with no escapes.
    if !written.starts_with('"')
        && let Some(start) = written.find(text)
    {
        return (start..=start + text.len()).collect();
    }
    let mut offsets = Vec::new();
    let mut at = "\"".len();
    for character in text.chars() {
        offsets.extend(std::iter::repeat_n(at, character.len_utf8()));
        let rest = written.get(at..).unwrap_or_default();
        at += if rest.starts_with("\\u") {
            "\\u0000".len() * character.len_utf16()
        } else if rest.starts_with('\\') {
            "\\n".len()
        } else if rest.starts_with(character) {
            character.len_utf8()
        } else {
            return Vec::new();
        };
    }
    if written.get(at..) != Some("\"") {
        return Vec::new();
    }
    offsets.push(at);
    offsets
}
