//! The choices that shape a compiled grammar.

use crate::Limits;

/// The whitespace that JSON output may hold between its parts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Whitespace {
    /// None.
    Compact,
    /// Exactly `", "` and `": "`.
    Spaced,
    /// In each gap nothing, one space, or one line break and up to 64 spaces or tabs.
    #[default]
    Flexible,
    /// Whatever JSON allows. Models can loop on it.
    Any,
}

/// How to compile. Start from `Options::default()` and set fields.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Options {
    /// The whitespace allowed in JSON.
    pub whitespace: Whitespace,
    /// Forbid the keys that an object's schema does not declare.
    pub closed_objects: bool,
    /// Leave out, with a warning and a record in the artifact, what cannot be enforced.
    pub lenient: bool,
    /// Allow one space before the text, as SentencePiece models write.
    pub leading_space: bool,
    /// Fail if some masks would have to be computed while decoding.
    pub deny_fallback: bool,
    /// Allow free text up to this closing tag, such as `</think>`, before the grammar applies.
    pub reasoning_end: Option<String>,
    /// The bounds on a compile's work.
    pub limits: Limits,
}
