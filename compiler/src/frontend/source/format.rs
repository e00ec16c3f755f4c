//! The languages that a source can be written in, and their names.

use crate::base::{Code, Diagnostic};
use std::fmt;
use std::str::FromStr;

/// The language that a source is written in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Format {
    /// A JSON Schema, alone or inside a provider's request.
    JsonSchema,
    /// llama.cpp's grammar notation.
    Gbnf,
    /// EBNF, in the dialect that the content implies.
    Ebnf,
    /// EBNF as the W3C writes it.
    EbnfW3c,
    /// EBNF as ISO 14977 defines it.
    EbnfIso,
    /// The notation of the Lark parser.
    Lark,
    /// A regular expression that the whole text matches.
    Regex,
    /// A JSON list of strings, of which the text is one.
    Choice,
    /// Free text with constrained calls inside it.
    StructuralTag,
    /// Any JSON value.
    Json,
    /// llguidance's dialect of Lark, which is what OpenAI and the inference servers mean by Lark.
    Llguidance,
}

impl Format {
    /// Every format.
    pub const ALL: &[Self] = &[
        Self::JsonSchema,
        Self::Gbnf,
        Self::Ebnf,
        Self::EbnfW3c,
        Self::EbnfIso,
        Self::Lark,
        Self::Regex,
        Self::Choice,
        Self::StructuralTag,
        Self::Json,
        Self::Llguidance,
    ];

    /// The name that `--format` takes.
    pub fn name(self) -> &'static str {
        match self {
            Self::JsonSchema => "json-schema",
            Self::Gbnf => "gbnf",
            Self::Ebnf => "ebnf",
            Self::EbnfW3c => "ebnf-w3c",
            Self::EbnfIso => "ebnf-iso",
            Self::Lark => "lark",
            Self::Llguidance => "llguidance",
            Self::Regex => "regex",
            Self::Choice => "choice",
            Self::StructuralTag => "structural-tag",
            Self::Json => "json",
        }
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl FromStr for Format {
    type Err = Diagnostic;

    fn from_str(name: &str) -> Result<Self, Diagnostic> {
        let wanted = name.to_ascii_lowercase().replace('_', "-");
        if let Some(&format) = Self::ALL.iter().find(|format| format.name() == wanted) {
            return Ok(format);
        }
        let error = Diagnostic::new(Code::InvalidOption, format!("`{name}` is not a format"));
        Err(error.with_help(format!("use one of {}", format_names())))
    }
}

/// The name of every format, for a message.
pub(super) fn format_names() -> String {
    let names: Vec<_> = Format::ALL.iter().map(|format| format.name()).collect();
    names.join(", ")
}
