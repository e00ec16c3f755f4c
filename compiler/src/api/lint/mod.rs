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
mod disjoint;
mod edit;
mod gemini_schema;
mod outline;
mod requests;
mod tables;
#[cfg(test)]
mod tests;
mod written;

use crate::base::{Allowance, Code, Diagnostic, Interrupt, Limits, Options, PlacedValue};
use crate::frontend::source::{Format, Parsed, Source};
use crate::frontend::translate;
use edit::{Change, Edit};
use indexmap::IndexSet;
use outline::Outline;
use sgc_spec::Spec;
use sgc_spec::json::Value;
use sgc_spec::request::is_geminis_own;
use std::fmt;
use std::str::FromStr;
use std::sync::Arc;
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
        let is_named = |provider: &&Self| provider.name().eq_ignore_ascii_case(name);
        if let Some(&provider) = Self::ALL.iter().find(is_named) {
            return Ok(provider);
        }
        let error = Diagnostic::new(Code::InvalidOption, format!("`{name}` is not a provider"));
        Err(error.with_help("use openai, anthropic or gemini"))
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
    edits: Vec<Edit>,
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
        !self.edits.is_empty()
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
    match parse(source)?.as_deref() {
        Some(Parsed::Spec(spec)) => Ok(findings(source, spec, provider)),
        _ => Ok(vec![not_a_schema(source, provider)]),
    }
}

/// Rewrites what can be rewritten with no constraint lost.
///
/// An output of the new schema is valid under the old, but that where every property has to be
/// required, an optional one is written as `null` instead of being left out.
pub fn fix(source: &Source, providers: &[Provider]) -> Result<Fixed, Diagnostic> {
    validate(source)?;
    let mut fixed = Fixed { source: source.clone(), changes: Vec::new() };
    for &provider in providers {
        // One change can make another safe, so a provider is done only when nothing changes.
        loop {
            let earlier_changes = fixed.changes.len();
            fixed.apply_edits(provider)?;
            if fixed.changes.len() == earlier_changes {
                break;
            }
        }
    }
    Ok(fixed)
}

impl Fixed {
    /// Makes each edit that `provider`'s findings offer.
    fn apply_edits(&mut self, provider: Provider) -> Result<(), Diagnostic> {
        let parsed = parse(&self.source)?;
        let Some(Parsed::Spec(spec)) = parsed.as_deref() else {
            return Err(not_a_schema(&self.source, provider).diagnostic);
        };
        let findings = findings(&self.source, spec, provider);
        let edits: Vec<_> = findings.into_iter().flat_map(|finding| finding.edits).collect();
        // Several unions may share a branch.
        self.changes.extend(edits.iter().map(Edit::to_string).collect::<IndexSet<_>>());
        let respells = edits.iter().any(Edit::respells);
        let document = if respells { spec.respelled() } else { spec.written() };
        self.source = self.source.with_text(Format::JsonSchema, edit::apply(document, edits)?);
        Ok(())
    }
}

/// Fails if the source is malformed. What this compiler cannot do is no concern of a provider's.
fn validate(source: &Source) -> Result<(), Diagnostic> {
    let options = Options { lenient: true, ..Options::default() };
    let is_malformed = |error: &Diagnostic| error.kind().is_malformed_source();
    if let Err(error) = translate::read(source, &options, None, &Interrupt::default())
        && is_malformed(&error)
    {
        return Err(error);
    }
    // Translation stops at its first error, and skips the tools that the request does not choose.
    if let Some(Parsed::Spec(spec)) = parse(source)?.as_deref()
        && !spec.declared().tools.is_empty()
    {
        let errors = translate::schema_errors(source, &options, spec.declared());
        if let Some(error) = errors.into_iter().find(is_malformed) {
            return Err(error);
        }
    }
    Ok(())
}

/// The typed form of a schema or request. `None` if the source is in another language.
fn parse(source: &Source) -> Result<Option<Arc<Parsed>>, Diagnostic> {
    let limits = Limits::default();
    let interrupt = Interrupt::default();
    let allowance = Allowance::new(&limits, &interrupt);
    match source.format() {
        Format::JsonSchema => source.parsed(allowance).map(Some),
        // This is how a provider is asked for any JSON.
        Format::Json => parse(&Source::new("", Format::JsonSchema, r#"{"type": "json_object"}"#)),
        _ => Ok(None),
    }
}

fn not_a_schema(source: &Source, provider: Provider) -> Finding {
    let message = format!("{provider} constrains an answer only by a JSON Schema");
    let diagnostic = Diagnostic::new(Code::NotASchema, message).at(0..source.text().len());
    let help = "write a schema: `enum` can hold choices, and `pattern` a regular expression";
    Finding { class: Class::Rejected, diagnostic: diagnostic.with_help(help), edits: Vec::new() }
}

fn findings(source: &Source, spec: &Spec, provider: Provider) -> Vec<Finding> {
    let request = spec.declared();
    let has_schema_as_text = request.schemas().any(|schema| schema.as_str().is_some());
    if has_schema_as_text || request.answer.is_some_and(|answer| !answer.is_json()) {
        return vec![not_a_schema(source, provider)];
    }
    let outlines: Vec<_> = request.schemas().map(Outline::new).collect();
    let mut lint = Lint { rules: provider.rules(), findings: Vec::new() };
    for outline in &outlines {
        for check in lint.rules.schema_checks {
            for &schema in &outline.schemas {
                check(&mut lint, outline, schema);
            }
        }
    }
    for check in lint.rules.request_checks {
        check(&mut lint, request, &outlines);
    }
    if provider == Provider::Gemini {
        for schema in request.schemas().filter(|&schema| is_geminis_own(schema)) {
            // Respelling keeps a schema's place in the document, but hides how it was written.
            let written = spec.written().root().find(&schema.pointer());
            gemini_schema::check(&mut lint, written.unwrap_or(schema));
        }
    }
    match spec.first_gemini_value() {
        None => {}
        // Edits are in JSON Schema's spelling, which Gemini does not take within its own.
        Some(_) if provider == Provider::Gemini => {
            for finding in &mut lint.findings {
                finding.edits.clear();
            }
        }
        Some(place) => {
            let what = "Gemini's spelling of a schema";
            let help = "write it as JSON Schema";
            let finding =
                lint.report(Class::Rejected, Code::UnsupportedSpelling, place, what, help);
            finding.fix_if(true, request.root, Change::Respell);
        }
    }
    lint.findings.sort_by_key(|finding| finding.diagnostic.span().map(|span| span.start));
    lint.findings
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
        code: Code,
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
        self.findings.push_mut(Finding { class, diagnostic, edits: Vec::new() })
    }
}

impl Finding {
    /// Offers `change` to `object` as the fix, if it loses no constraint.
    fn fix_if(&mut self, is_safe: bool, object: Value<'_>, change: Change) {
        self.edits.extend(is_safe.then(|| Edit::new(object, change)));
    }
}
