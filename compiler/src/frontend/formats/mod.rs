//! Tool formats and notations: how each model writes its calls, read from a description.
//!
//! The built-in ones are `formats.yaml` and `notations.yaml`, and a user's file has the same fields.
//! `docs/tool-formats.md` explains them, and a new model needs nothing but an entry there.

mod ambiguity;
mod fields;
mod notation;
mod pattern;
mod turn;

pub(crate) use ambiguity::string_openings;
pub(crate) use notation::{NotationDescription, StringDescription};
pub(crate) use pattern::markers_in;
pub(crate) use turn::ToolFormat;

use crate::base::{Code, Diagnostic, PlacedValue};
use fields::Fields;
use sgc_spec::json::{Document, Value, parse_any};
use std::sync::LazyLock;

type Result<T> = std::result::Result<T, Diagnostic>;

/// The value of the option `tool_format` that asks for the chat template's.
pub(crate) const AUTO_FORMAT: &str = "auto";
/// No description needs to nest more deeply.
const MAX_NESTING: usize = 16;

static FORMATS: LazyLock<Document> = LazyLock::new(|| built_in(include_str!("formats.yaml")));
static NOTATIONS: LazyLock<Document> = LazyLock::new(|| built_in(include_str!("notations.yaml")));

fn built_in(text: &str) -> Document {
    parse_any(text, MAX_NESTING).expect("a test reads every built-in description")
}

/// The names of the built-in tool formats. Of two that fit one model, the closer fit comes first.
pub fn tool_format_names() -> impl Iterator<Item = &'static str> {
    FORMATS.root().members().map(|(name, _)| name)
}

impl ToolFormat {
    /// The built-in format with this name, or the one that this text describes.
    pub fn read(name_or_text: &str) -> Result<Self> {
        if let Some(description) = FORMATS.root().get(name_or_text) {
            return Self::from_fields(&Fields::new(description, FORMATS.root())?);
        }
        if !name_or_text.contains(':') {
            let message = format!("`{name_or_text}` is not a tool format");
            let names = Vec::from_iter(tool_format_names()).join(", ");
            let help = format!("use `auto`, a file that describes one, or one of {names}");
            return Err(Diagnostic::new(Code::InvalidOption, message).with_help(help));
        }
        let read = || {
            let document = parse_any(name_or_text, MAX_NESTING)?;
            Self::from_fields(&Fields::new(document.root(), FORMATS.root())?)
        };
        read().map_err(|error| in_description(&error, name_or_text))
    }
}

impl NotationDescription {
    /// The notation that the `style` of a structural tag names. An error stands at `place`.
    pub fn of_style(name: &str, place: Value<'_>) -> Result<Self> {
        let is_style = |name: &str| name.ends_with("_xml") || ["json", "gemma"].contains(&name);
        if let Some(description) = NOTATIONS.root().get(name).filter(|_| is_style(name)) {
            return Self::read(description);
        }
        let names: Vec<_> = NOTATIONS
            .root()
            .members()
            .map(|(name, _)| name)
            .filter(|name| is_style(name))
            .collect();
        let error = place
            .diagnostic(Code::UnsupportedConstruct, format!("the style {place} is not supported"));
        Err(error.with_help(format!("the styles are {}", names.join(", "))))
    }

    /// The notation of a schema whose source names no other.
    pub fn json() -> Self {
        let description = NOTATIONS.root().get("json").expect("JSON is built in");
        Self::read(description).expect("a test reads every built-in description")
    }
}

/// `error` with its place in words, since a diagnostic's own place is one of the source.
fn in_description(error: &Diagnostic, text: &str) -> Diagnostic {
    let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
    let line = before.matches('\n').count() + 1;
    let message = format!("in the tool format, at line {line}: {}", error.message());
    let placed = Diagnostic::new(Code::InvalidOption, message);
    match error.help() {
        Some(help) => placed.with_help(help),
        None => placed,
    }
}
