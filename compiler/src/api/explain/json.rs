//! Follows a JSON output through the schema that it is for.

use super::Explainer;
use crate::base::{Allowance, Code, Interrupt};
use crate::frontend::schema::algebra::Algebra;
use crate::frontend::schema::read::{Examination, Instance, Schema, Shelf};
use crate::frontend::source::{Language, Parsed, Source};
use sgc_runtime::internal::JsonPrefix;
use sgc_spec::fields::text_field;
use sgc_spec::json::{Document, Value};
use sgc_spec::request::Request;

/// What is known of a text that should be JSON.
pub(super) struct JsonReading {
    /// The path of the value at which the grammar stopped.
    pub path: String,
    /// The byte of the JSON at which it stopped, or at which the whitespace before that begins.
    pub offset: usize,
    pub syntax: Syntax,
    /// What the schema says, and the source that this refers to.
    pub examined: Option<(Examination, Source)>,
}

/// How a text stands to JSON itself, whatever the schema.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Syntax {
    Whole,
    Unfinished,
    RepeatedKey,
    /// It stops being JSON at this byte.
    InvalidAt(usize),
}

impl Explainer {
    /// The grammar takes `text` up to `offset`.
    pub(super) fn read_json(&self, text: &str, offset: usize) -> JsonReading {
        let fitting = JsonPrefix::read(&text[..offset]);
        let all = JsonPrefix::read(text);
        let completed = all.completed();
        let nesting = self.options.limits.nesting;
        let parsed = Document::parse(&completed, nesting);
        let syntax = match &parsed {
            Err(fault) if is_repeated_key(fault, all.length()) => Syntax::RepeatedKey,
            _ if !all.is_all_read() => Syntax::InvalidAt(all.length()),
            _ if completed.len() > all.length() => Syntax::Unfinished,
            _ => Syntax::Whole,
        };
        let given_length = if parsed.is_ok() { all.length() } else { 0 };
        let document = parsed.or_else(|_| Document::parse(&fitting.completed(), nesting)).ok();
        let path = fitting.path();
        let examined = document.and_then(|document| {
            let instance = Instance { value: document.root(), given_length, offset, path: &path };
            self.examine(&self.source, instance)
        });
        JsonReading { path, offset: fitting.length(), syntax, examined }
    }

    fn examine(&self, source: &Source, instance: Instance<'_>) -> Option<(Examination, Source)> {
        let interrupt = Interrupt::default();
        let limits = &self.options.limits;
        let parsed = source.parsed(Allowance::new(limits, &interrupt)).ok()?;
        let Parsed::Spec(spec) = &*parsed else { return None };
        let (root, value) = schema_for(spec.chosen().ok()?, instance.value)?;
        let instance = Instance { value, ..instance };
        if let Some(text) = root.as_str() {
            return self.examine(&source.embedded(text, Language::BareSchema), instance);
        }
        let shelf = Shelf::default();
        let mut algebra = Algebra::new(limits, &interrupt);
        let mut schema =
            Schema::read(&mut algebra, source, &self.options, false, root, &shelf).ok()?;
        Some((schema.examine(&mut algebra, instance).ok()?, source.clone()))
    }
}

/// A key that was cut off at `given_length` may only seem to be repeated.
fn is_repeated_key(fault: &sgc_spec::Fault, given_length: usize) -> bool {
    fault.code == Code::DuplicateKey && fault.span.as_ref().is_some_and(|it| it.end <= given_length)
}

/// The schema that `output` is for, and the part of it that the schema describes.
fn schema_for<'d, 'v>(request: &Request<'d>, output: Value<'v>) -> Option<(Value<'d>, Value<'v>)> {
    match request.tools.iter().find(|tool| text_field(output, "name") == Some(&tool.name)) {
        Some(tool) => Some((tool.parameters?, output.get("arguments")?)),
        None => Some((request.answer_schema()?, output)),
    }
}
