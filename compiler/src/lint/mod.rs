//! Tells whether a hosted model's API would take a schema, and rewrites it so that it does.
//!
//! Each provider's rules are a dated table, written from its guide. Providers also have limits that
//! they do not publish, so a clean result is no promise. The tables follow the providers, so a
//! later release may find more or less in the same source.
//!
//! ```
//! use sgc_compiler::lint::{self, Class, Provider};
//! use sgc_compiler::{Format, Source};
//!
//! let schema = r#"{"type": "object", "properties": {"a": {"type": "string"}}, "required": ["a"]}"#;
//! let source = Source::new("answer", Format::JsonSchema, schema);
//! let findings = lint::check(&source, Provider::OpenAi)?;
//! assert_eq!((findings[0].class(), findings[0].diagnostic().code()), (Class::Rejected, "open-object"));
//! assert!(lint::fix(&source, &[Provider::OpenAi])?.source().text().contains("additionalProperties"));
//! # Ok::<(), sgc_compiler::Diagnostic>(())
//! ```

mod checks;
mod edit;
mod outline;
mod requests;
mod tables;
#[cfg(test)]
mod tests;

use crate::frontend::request::{self, Answer, Request};
use crate::json::{Document, Value, parse_any};
use crate::{Diagnostic, Format, Interrupt, Limits, Options, Source};
use edit::{Change, Edit};
use outline::Outline;
use std::fmt;
use std::str::FromStr;
use tables::Rules;

/// A hosted API with structured outputs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Provider {
    /// OpenAI, with `strict: true`.
    OpenAi,
    /// Anthropic's structured outputs and strict tools.
    Anthropic,
    /// Google's Gemini.
    Gemini,
}

impl Provider {
    /// Every provider.
    pub const ALL: &[Self] = &[Self::OpenAi, Self::Anthropic, Self::Gemini];

    /// The name that `--provider` takes.
    pub fn name(self) -> &'static str {
        self.rules().name
    }

    /// The day on which the rules were read from the provider's guide, as `YYYY-MM-DD`.
    pub fn rules_date(self) -> &'static str {
        self.rules().date
    }

    fn rules(self) -> &'static Rules {
        match self {
            Self::OpenAi => &tables::OPENAI,
            Self::Anthropic => &tables::ANTHROPIC,
            Self::Gemini => &tables::GEMINI,
        }
    }
}

impl fmt::Display for Provider {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.rules().title)
    }
}

impl FromStr for Provider {
    type Err = Diagnostic;

    fn from_str(name: &str) -> Result<Self, Diagnostic> {
        Self::ALL
            .iter()
            .copied()
            .find(|provider| provider.name().eq_ignore_ascii_case(name))
            .ok_or_else(|| {
                Diagnostic::new("invalid-option", format!("`{name}` is not a provider"))
                    .with_help("use openai, anthropic or gemini")
            })
    }
}

/// What a provider does with a part of a schema. The gravest is the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Class {
    /// The request fails.
    Rejected,
    /// The request is accepted, but outputs may break the constraint.
    Unenforced,
    /// The guide does not say.
    Undocumented,
}

impl Class {
    /// The name in lower case.
    pub fn name(self) -> &'static str {
        match self {
            Self::Rejected => "rejected",
            Self::Unenforced => "unenforced",
            Self::Undocumented => "undocumented",
        }
    }
}

impl fmt::Display for Class {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// One thing that a provider would not take as it is.
#[derive(Clone, Debug)]
pub struct Finding {
    class: Class,
    diagnostic: Diagnostic,
    edit: Option<Edit>,
}

impl Finding {
    /// What the provider does.
    pub fn class(&self) -> Class {
        self.class
    }

    /// The code, the place, the cause and the fix.
    pub fn diagnostic(&self) -> &Diagnostic {
        &self.diagnostic
    }

    /// Whether [`fix`] removes it.
    pub fn is_fixable(&self) -> bool {
        self.edit.is_some()
    }
}

/// A source that [`fix`] has rewritten.
#[derive(Clone, Debug)]
pub struct Fixed {
    source: Source,
    changes: Vec<String>,
}

impl Fixed {
    /// The new source, as indented JSON.
    pub fn source(&self) -> &Source {
        &self.source
    }

    /// Each change in words, after the JSON pointer of its place.
    pub fn changes(&self) -> &[String] {
        &self.changes
    }
}

/// What `provider` would not take in a schema, a request or a list of tools, in the order written.
///
/// A source that is not valid is an error.
pub fn check(source: &Source, provider: Provider) -> Result<Vec<Finding>, Diagnostic> {
    validate(source)?;
    Parsed::new(source)?.map_or_else(
        || Ok(vec![not_a_schema(source, provider)]),
        |parsed| findings(source, &parsed, provider),
    )
}

/// Rewrites what can be rewritten with no constraint lost.
///
/// An output of the new schema is valid under the old, but that where every property has to be
/// required, an optional one is written as `null` instead of being left out.
pub fn fix(source: &Source, providers: &[Provider]) -> Result<Fixed, Diagnostic> {
    validate(source)?;
    let mut fixed = Fixed { source: source.clone(), changes: Vec::new() };
    let mut pending = providers.iter().peekable();
    while let Some(&&provider) = pending.peek() {
        let parsed =
            Parsed::new(&fixed.source)?.ok_or_else(|| not_a_schema(source, provider).diagnostic)?;
        let edits: Vec<_> = findings(&fixed.source, &parsed, provider)?
            .into_iter()
            .filter_map(|f| f.edit)
            .collect();
        // One change can make another safe, so a provider is done only when nothing changes.
        pending.next_if(|_| edits.is_empty());
        fixed.changes.extend(edits.iter().map(Edit::to_string));
        let respells = edits.iter().any(Edit::respells);
        let document = if respells { &parsed.respelled } else { &parsed.written };
        fixed.source =
            Source::new(source.name(), Format::JsonSchema, edit::apply(document, edits)?);
        fixed.source.resolver.clone_from(&source.resolver);
    }
    Ok(fixed)
}

/// Fails if the source is at fault. What this compiler cannot do is no concern of a provider's.
fn validate(source: &Source) -> Result<(), Diagnostic> {
    let options = Options { lenient: true, ..Options::default() };
    let is_fault = |error: &Diagnostic| {
        error.code().starts_with("invalid-") || matches!(error.code(), "syntax" | "undefined-rule")
    };
    let first = crate::frontend::read(source, &options, None, &Interrupt::default()).err();
    first.filter(is_fault).map_or(Ok(()), Err)?;
    let Some(parsed) = Parsed::new(source)? else { return Ok(()) };
    let errors = request::tool_errors(source, &options, parsed.respelled.root())?;
    errors.into_iter().find(is_fault).map_or(Ok(()), Err)
}

/// A schema or request.
struct Parsed {
    written: Document,
    /// With Gemini's spelling put into JSON Schema's, which is what the checks read.
    respelled: Document,
}

impl Parsed {
    /// `None` if the source is in another language.
    fn new(source: &Source) -> Result<Option<Self>, Diagnostic> {
        let text = match source.format() {
            Format::JsonSchema => source.text(),
            Format::Json => r#"{"type": "json_object"}"#,
            _ => return Ok(None),
        };
        let nesting = Limits::default().nesting;
        Ok(Some(Self {
            written: parse_any(text, nesting)?,
            respelled: request::parse(text, nesting)?,
        }))
    }
}

fn not_a_schema(source: &Source, provider: Provider) -> Finding {
    let message = format!("{provider} constrains an answer only by a JSON Schema");
    let diagnostic = Diagnostic::new("not-a-schema", message).at(0..source.text().len());
    let help = "write a schema: `enum` can hold choices, and `pattern` a regular expression";
    Finding { class: Class::Rejected, diagnostic: diagnostic.with_help(help), edit: None }
}

fn findings(
    source: &Source,
    parsed: &Parsed,
    provider: Provider,
) -> Result<Vec<Finding>, Diagnostic> {
    let request = Request::as_declared(parsed.respelled.root())?;
    let outlines: Vec<_> = request.schemas().map(Outline::new).collect();
    let mut lint = Lint { rules: provider.rules(), findings: Vec::new() };
    let is_text = outlines.iter().any(|outline| outline.root.as_str().is_some());
    if is_text || !request.answer.is_none_or(Answer::is_json) {
        return Ok(vec![not_a_schema(source, provider)]);
    }
    for outline in &outlines {
        for check in lint.rules.schema_checks {
            outline.schemas.iter().for_each(|&schema| check(&mut lint, outline, schema));
        }
    }
    lint.rules.request_checks.iter().for_each(|check| check(&mut lint, &request, &outlines));
    match request::gemini_spelling(&parsed.written)? {
        None => {}
        // Edits are in JSON Schema's spelling, which Gemini does not take within its own.
        Some(_) if provider == Provider::Gemini => {
            lint.findings.iter_mut().for_each(|finding| finding.edit = None);
        }
        Some(place) => {
            let (what, help) = ("Gemini's spelling of a schema", "write it as JSON Schema");
            let finding = lint.report(Class::Rejected, "unsupported-spelling", place, what, help);
            finding.fix_if(true, request.root, Change::Respell);
        }
    }
    lint.findings.sort_by_key(|finding| finding.diagnostic.span().map(|span| span.start));
    Ok(lint.findings)
}

/// The findings for one provider so far.
struct Lint {
    rules: &'static Rules,
    findings: Vec<Finding>,
}

impl Lint {
    /// Reports `what`, a noun phrase, at the key of `place`.
    fn report(
        &mut self,
        class: Class,
        code: &str,
        place: Value<'_>,
        what: &str,
        help: &str,
    ) -> &mut Finding {
        let provider = self.rules.title;
        let message = match class {
            Class::Rejected => format!("{provider} rejects {what}"),
            Class::Unenforced => format!("{provider} accepts but does not enforce {what}"),
            Class::Undocumented => format!("{provider} leaves undocumented {what}"),
        };
        let diagnostic = place.diagnostic(code, message).at(place.key_span()).with_help(help);
        self.findings.push_mut(Finding { class, diagnostic, edit: None })
    }
}

impl Finding {
    fn fix_if(&mut self, is_safe: bool, object: Value<'_>, change: Change) {
        self.edit = is_safe.then(|| Edit::new(object, change));
    }
}
