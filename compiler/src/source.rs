//! What goes into a compile.

use std::sync::Arc;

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
}

impl Format {
    /// The name that `--format` takes.
    pub fn name(self) -> &'static str {
        match self {
            Self::JsonSchema => "json-schema",
            Self::Gbnf => "gbnf",
            Self::Ebnf => "ebnf",
            Self::EbnfW3c => "ebnf-w3c",
            Self::EbnfIso => "ebnf-iso",
            Self::Lark => "lark",
            Self::Regex => "regex",
            Self::Choice => "choice",
            Self::StructuralTag => "structural-tag",
            Self::Json => "json",
        }
    }
}

/// Reads a referenced file, given its `/`-separated path from the source's folder.
pub(crate) type Resolver = dyn Fn(&str) -> std::io::Result<Vec<u8>> + Send + Sync;

/// The text of a grammar or schema, with its name and language.
#[derive(Clone)]
pub struct Source {
    name: String,
    format: Format,
    text: String,
    pub(crate) resolver: Option<Arc<Resolver>>,
}

impl Source {
    /// A source whose grammar will be called `name`.
    pub fn new(name: impl Into<String>, format: Format, text: impl Into<String>) -> Self {
        Self { name: name.into(), format, text: text.into(), resolver: None }
    }

    /// Lets `$ref` reach other files. `read` gets a `/`-separated path from the source's folder.
    /// The compiler reads nothing by any other means.
    pub fn with_resolver(
        mut self,
        read: impl Fn(&str) -> std::io::Result<Vec<u8>> + Send + Sync + 'static,
    ) -> Self {
        self.resolver = Some(Arc::new(read));
        self
    }

    /// The grammar's name in an artifact.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The language of the text.
    pub fn format(&self) -> Format {
        self.format
    }

    /// The text, which the spans of diagnostics refer to.
    pub fn text(&self) -> &str {
        &self.text
    }
}
