//! Picks what a model is told of a schema, or of a provider's request that holds a format.
//!
//! The answer is outlined if it can be. Otherwise the whole source is shown, unless it has a prompt
//! of its own, which the model would take for its task. Then only the format is shown.

use std::collections::HashSet;
use std::sync::Arc;

use sgc_spec::Spec;
use sgc_spec::fields::text_field;
use sgc_spec::json::{Value, parse_any};
use sgc_spec::request::Answer;

use super::outline::outline;
use super::quoted;

/// The fields around a format whose text is not a prompt. Providers have many names for a prompt,
/// so any other text is taken for one.
const LABELS: [&str; 5] = ["type", "name", "description", "model", "whitespace_pattern"];
/// The fields under which a piece of a response format holds its schema.
const SCHEMA_FIELDS: [&str; 2] = ["json_schema", "schema"];

/// A source in JSON or YAML, with what it asks for.
pub(super) struct RequestSource<'a> {
    text: &'a str,
    /// Whether it is JSON with no comments.
    is_plain_json: bool,
    spec: Spec,
}

impl<'a> RequestSource<'a> {
    pub fn read(text: &'a str) -> Option<Self> {
        let document = parse_any(text, usize::MAX).ok()?;
        let spec = Spec::read(Arc::new(document), usize::MAX).ok()?;
        let is_plain_json = serde_json::from_str::<serde_json::Value>(text).is_ok();
        Some(Self { text, is_plain_json, spec })
    }

    /// The paragraph for the source, or `None` if it is to be shown whole.
    pub fn instruction(&self) -> Option<String> {
        if self.has_prompt() {
            return self.outline().or_else(|| self.format_alone());
        }
        // YAML and JSON with comments are shown as written, because comments describe fields too.
        if self.is_plain_json { self.outline() } else { None }
    }

    /// The paragraph for a source that is read as a structural tag, or `None` if it is to be shown
    /// whole.
    pub fn tag_alone(&self) -> Option<String> {
        let has_tag = matches!(self.spec.declared().answer, Some(Answer::Tag(_)));
        if has_tag && self.has_prompt() { self.format_alone() } else { None }
    }

    /// The paragraph for the answer, if the source has one.
    pub fn answer_alone(&self) -> Option<String> {
        self.spec.chosen().ok()?.answer?;
        self.outline().or_else(|| self.format_alone())
    }

    fn outline(&self) -> Option<String> {
        let request = self.spec.declared();
        let Some(answer) = request.answer else {
            // Of tools, only one that is the whole source and has a type such as `custom`.
            let tool = request.tools.first()?.declaration;
            let is_outlined = tool.parent().is_none() && text_field(tool, "type")? != "function";
            return if is_outlined { self.outline_of(tool) } else { None };
        };
        match answer {
            Answer::Schema(schema) => {
                let levels = std::iter::successors(Some(schema), |&level| inner_schema(level));
                levels.take(1 + SCHEMA_FIELDS.len()).find_map(|level| self.outline_of(level))
            }
            // Gemini's choices are those of a schema, which may describe them.
            Answer::Choice(list) if list.key() == Some("enum") => self.outline_of(list.parent()?),
            Answer::Tag(tag) => self.outline_of(tag.find("/format/json_schema")?),
            Answer::AnyObject => Some("Answer with JSON (json_object)".into()),
            Answer::AnyValue => Some(quoted("json", "")),
            Answer::Choice(_) | Answer::Regex(_) | Answer::Grammar(_) => None,
        }
    }

    fn outline_of(&self, schema: Value<'_>) -> Option<String> {
        outline(&serde_json::from_str(&self.text_of(schema)).ok()?)
    }

    /// A paragraph that shows the answer's format, or else the tools that may be called.
    fn format_alone(&self) -> Option<String> {
        let Some(answer) = self.spec.declared().answer else {
            let request = self.spec.chosen().unwrap_or(self.spec.declared());
            let tools: Vec<_> = request.declarations().map(|tool| self.text_of(tool)).collect();
            return Some(quoted("json-schema", &format!("[{}]", tools.join(","))));
        };
        let (format, value) = written_format(answer)?;
        Some(quoted(format, &self.text_of(value)))
    }

    /// The text that a string holds, or any other value as JSON.
    fn text_of(&self, value: Value<'_>) -> String {
        match value.as_str() {
            Some(text) => text.into(),
            None if self.is_plain_json => self.text[value.span()].into(),
            None => value.to_string(),
        }
    }

    /// Whether the source has any text beside its format, its tools and their labels.
    fn has_prompt(&self) -> bool {
        let request = self.spec.declared();
        let mut parts: Vec<_> = request.declarations().collect();
        parts.extend(&request.tools_without_schema);
        parts.extend(request.tool_choice);
        parts.extend(request.answer.and_then(written_format).map(|(_, value)| value));
        let part_ids: HashSet<_> = parts.into_iter().map(Value::id).collect();

        let mut pending = vec![request.root];
        while let Some(value) = pending.pop() {
            if part_ids.contains(&value.id()) {
                continue;
            }
            let is_label = value.key().is_some_and(|key| LABELS.contains(&key));
            if value.as_str().is_some() && !is_label {
                return true;
            }
            pending.extend(value.children());
        }
        false
    }
}

fn inner_schema(level: Value<'_>) -> Option<Value<'_>> {
    SCHEMA_FIELDS.into_iter().find_map(|key| level.get(key))
}

/// The name of an answer's format, and the value that holds it.
fn written_format(answer: Answer<'_>) -> Option<(&'static str, Value<'_>)> {
    match answer {
        Answer::Schema(schema) => Some(("json-schema", schema)),
        Answer::Tag(tag) => Some(("structural-tag", tag)),
        Answer::Regex(pattern) => Some(("regex", pattern)),
        Answer::Choice(list) => Some(("choice", list)),
        Answer::Grammar(grammar) => Some(("grammar", grammar)),
        Answer::AnyObject | Answer::AnyValue => None,
    }
}
