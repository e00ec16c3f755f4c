//! What goes into a compile: a text, its language, and the typed form that it parses to.
//!
//! A [`Source`] parses its text once, when first asked, and its clones share the result.
//! Translation, the cache key, diff and lint all read that [`Parsed`] form.

mod detect;
mod encoding;
mod format;
mod meaning;
mod parsed;
mod part;
pub(crate) mod size;
mod string_placer;

pub use detect::{extensions, is_data_file, is_evident_source, split_pointer};
pub(crate) use encoding::decode;
pub use format::Format;
pub(crate) use parsed::{AnyJson, CHOICE_HELP, Language, Parsed, ebnf_or_lark};
pub(crate) use string_placer::StringPlacer;

use crate::base::{Allowance, Diagnostic};
use detect::{Detected, FileName};
use parsed::ParseMemo;
use part::Origin;
use sgc_spec::json::marked_as_yaml;
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::{fmt, fs, io};

/// Reads a referenced file, given its `/`-separated path from the source's folder.
pub(crate) type Resolver = dyn Fn(&str) -> io::Result<Vec<u8>> + Send + Sync;

/// The text of a grammar or schema, with its name and language.
#[derive(Clone)]
pub struct Source {
    name: String,
    format: Format,
    text: Arc<str>,
    pub(crate) resolver: Option<Arc<Resolver>>,
    memo: Arc<ParseMemo>,
    /// Present if the text is a part of some document.
    origin: Option<Arc<Origin>>,
}

impl Source {
    /// A source whose grammar will be called `name`.
    pub fn new(name: impl Into<String>, format: Format, text: impl Into<String>) -> Self {
        let memo = Arc::new(ParseMemo::new(Language::Format(format), None));
        Self {
            name: name.into(),
            format,
            text: text.into().into(),
            resolver: None,
            memo,
            origin: None,
        }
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
        let mut text = decode_file(file_name, bytes)?;
        let file = FileName::new(file_name);
        let detected = match format {
            Some(format) => Detected { format, document: None },
            None => detect::detect(&file.extension, &text)?,
        };
        if detected.format == Format::Regex {
            drop_blank_lines_at_end(&mut text);
        }
        Ok(Self::of_detected(file.stem.into(), detected, text))
    }

    /// A schema, request or grammar whose format is told by its content. A regular expression is
    /// never assumed, since nearly any text is one.
    pub fn detect(name: impl Into<String>, text: impl Into<String>) -> Result<Self, Diagnostic> {
        let text = text.into();
        let detected = detect::detect("", &text)?;
        Ok(Self::of_detected(name.into(), detected, text))
    }

    /// Keeps the document that detection has parsed, so that it is not parsed again.
    fn of_detected(name: String, detected: Detected, text: String) -> Self {
        let Detected { format, document } = detected;
        let memo = Arc::new(ParseMemo::new(Language::Format(format), document));
        Self { name, format, text: text.into(), resolver: None, memo, origin: None }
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
        self.with_resolver(move |path| match files.get(path) {
            Some(text) => Ok(text.clone().into_bytes()),
            None => Err(io::ErrorKind::NotFound.into()),
        })
    }

    /// Lets `$ref` reach any file on disk, by its path from `directory`. This is for sources that you
    /// trust: what they refer to is recorded in the artifact.
    pub fn with_directory(self, directory: impl Into<PathBuf>) -> Self {
        let directory = directory.into();
        self.with_resolver(move |path| {
            let path = directory.join(path);
            if !path.metadata()?.is_file() {
                return Err(io::Error::other("it is not a file"));
            }
            fs::read(path)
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

    /// The typed form of the text.
    pub(crate) fn parsed(&self, allowance: Allowance<'_>) -> Result<Arc<Parsed>, Diagnostic> {
        self.memo.parsed(&self.text, allowance)
    }

    /// A source that this one holds as a string. It reaches the same files, and it too is parsed
    /// once, however often this is called.
    pub(crate) fn embedded(&self, text: &str, language: Language) -> Self {
        let memo = self.memo.embedded(text, language);
        Self { memo, ..self.with_text(self.format, text.into()) }
    }

    /// Another text under the same name, which reaches the same files.
    pub(crate) fn with_text(&self, format: Format, text: String) -> Self {
        Self { resolver: self.resolver.clone(), ..Self::new(self.name(), format, text) }
    }

    /// For a JSON Schema written as JSON, the same without its titles, descriptions and formatting.
    pub(crate) fn normalised(&self) -> Option<String> {
        if self.format != Format::JsonSchema {
            return None;
        }
        sgc_spec::normalised(&self.text)
    }

    /// Whether the options that shape JSON can make a difference to it.
    pub(crate) fn may_hold_json(&self) -> bool {
        match self.format {
            Format::Json | Format::JsonSchema | Format::StructuralTag => true,
            Format::Lark | Format::Llguidance => self.text.contains("%json"),
            _ => false,
        }
    }

    /// The text of a referenced file, if it can be read.
    pub(crate) fn referenced_text(&self, path: &str) -> Option<String> {
        let read = self.resolver.as_ref()?;
        let bytes = read(path).ok()?;
        decode_file(path, &bytes).ok()
    }
}

/// The text of the file at `path`. Whatever reads it later can tell from it alone that it is YAML.
pub(crate) fn decode_file(path: &str, bytes: &[u8]) -> Result<String, Diagnostic> {
    let text = decode(bytes)?;
    let is_yaml = matches!(&*FileName::new(path).extension, "yaml" | "yml");
    Ok(if is_yaml && size::is_ordinary(&text) { marked_as_yaml(text) } else { text })
}

/// Ends `pattern` before the line break of its last line that is not blank. Spaces before that
/// line break stay, since they may be meant.
fn drop_blank_lines_at_end(pattern: &mut String) {
    let visible = pattern.trim_end().len();
    if let Some(spaces) = pattern[visible..].find('\n') {
        pattern.truncate(visible + spaces);
    }
}

impl fmt::Debug for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Source");
        fields.field("name", &self.name).field("format", &self.format).finish_non_exhaustive()
    }
}
