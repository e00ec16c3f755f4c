//! What goes into a compile.

mod detect;
mod encoding;

pub use detect::{extensions, is_evident_source};
pub(crate) use encoding::decode;

use crate::Diagnostic;
use crate::frontend::schema::normalised;
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::str::FromStr;
use std::sync::Arc;
use std::{fmt, fs, io};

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
        Self::ALL.iter().copied().find(|format| format.name() == wanted).ok_or_else(|| {
            Diagnostic::new("invalid-option", format!("`{name}` is not a format"))
                .with_help(format!("use one of {}", format_names()))
        })
    }
}

fn format_names() -> String {
    Format::ALL.iter().map(|format| format.name()).collect::<Vec<_>>().join(", ")
}

/// Reads a referenced file, given its `/`-separated path from the source's folder.
pub(crate) type Resolver = dyn Fn(&str) -> io::Result<Vec<u8>> + Send + Sync;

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

    /// The contents of a file, as editors save them: UTF-8 or UTF-16, with any line endings.
    ///
    /// The grammar is named after the file. Without a `format`, the extension or else the content
    /// tells it. The line break and blank lines that end a regular expression's file are dropped.
    ///
    /// ```
    /// use sgc_compiler::{Format, Source};
    ///
    /// let source = Source::from_bytes("ids/Order.REGEX", b"[0-9]+\r\n", None)?;
    /// assert_eq!((source.name(), source.format(), source.text()), ("Order", Format::Regex, "[0-9]+"));
    /// # Ok::<(), sgc_compiler::Diagnostic>(())
    /// ```
    pub fn from_bytes(
        file_name: &str,
        bytes: &[u8],
        format: Option<Format>,
    ) -> Result<Self, Diagnostic> {
        let mut text = decode(bytes)?;
        let (name, extension) = detect::split_name(file_name);
        let format = format.map_or_else(|| detect::format(&extension, &text), Ok)?;
        if format == Format::Regex {
            let end = text.trim_end().len();
            text.truncate(text[end..].find('\n').map_or(text.len(), |blank| end + blank));
        }
        Ok(Self::new(name, format, text))
    }

    /// A schema, request or grammar whose format is told by its content. A regular expression is
    /// never assumed, since nearly any text is one.
    pub fn detect(name: impl Into<String>, text: impl Into<String>) -> Result<Self, Diagnostic> {
        let text = text.into();
        Ok(Self::new(name, detect::format("", &text)?, text))
    }

    /// Renames the grammar.
    pub fn with_name(mut self, name: impl Into<String>) -> Self {
        self.name = name.into();
        self
    }

    /// Lets `$ref` reach other files. `read` gets a `/`-separated path from the source's folder.
    /// The compiler reads nothing by any other means.
    pub fn with_resolver(
        mut self,
        read: impl Fn(&str) -> io::Result<Vec<u8>> + Send + Sync + 'static,
    ) -> Self {
        self.resolver = Some(Arc::new(read));
        self
    }

    /// Lets `$ref` reach these texts, by their paths from the source's folder.
    pub fn with_files(self, files: impl IntoIterator<Item = (String, String)>) -> Self {
        let files: BTreeMap<_, _> = files.into_iter().collect();
        self.with_resolver(move |path| {
            files.get(path).map(|text| text.clone().into()).ok_or(io::ErrorKind::NotFound.into())
        })
    }

    /// Lets `$ref` reach any file on disk, by its path from `directory`. This is for sources that you
    /// trust: what they refer to is recorded in the artifact.
    pub fn with_directory(self, directory: impl Into<PathBuf>) -> Self {
        let directory = directory.into();
        self.with_resolver(move |path| match directory.join(path) {
            path if path.metadata()?.is_file() => fs::read(path),
            _ => Err(io::Error::other("it is not a file")),
        })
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

    /// For a JSON Schema written as JSON, the same without its titles, descriptions and formatting.
    pub(crate) fn normalised(&self) -> Option<String> {
        (self.format == Format::JsonSchema).then(|| normalised(&self.text))?
    }

    /// The text of a referenced file, if it can be read.
    pub(crate) fn referenced_text(&self, path: &str) -> Option<String> {
        decode(&self.resolver.as_ref()?(path).ok()?).ok()
    }
}

impl fmt::Debug for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Source");
        fields.field("name", &self.name).field("format", &self.format).finish_non_exhaustive()
    }
}
