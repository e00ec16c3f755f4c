//! The fields that constrain an answer, for each provider and server but vLLM.

use super::Answer;
use super::search::PROMPT_FIELDS;
use crate::fields::{any_field, field, is_on, required, text_field};
use crate::json::Value;
use crate::keywords::looks_like_schema;
use crate::tag::is_tag;
use crate::{Code, Fault};

/// The fields that hold the format of the answer.
const FORMAT_FIELDS: &[&str] =
    &["response_format", "responseFormat", "output_format", "textFormat", "format"];
/// The fields of a format that hold its schema.
pub(super) const SCHEMA_FIELDS: &[&str] = &["schema", "json_schema", "jsonSchema"];
/// The fields in which Gemini takes the answer's schema.
pub(super) const GEMINI_SCHEMAS: &[&str] =
    &["responseJsonSchema", "response_json_schema", "responseSchema", "response_schema"];
/// The fields in which Gemini takes the answer's media type, beside a format or inside one.
const MEDIA_TYPES: &[&str] = &["responseMimeType", "response_mime_type"];
const FORMAT_MEDIA_TYPES: &[&str] = &["mimeType", "mime_type"];
/// The kinds of format that leave the text free, or that are not about text.
const FREE_KINDS: &[&str] = &["text", "audio", "image", "video"];

/// The constraints that one level of a request states.
pub(super) fn stated_at(level: Value<'_>) -> Result<Vec<Answer<'_>>, Fault> {
    if is_tag(level) {
        return Ok(vec![Answer::Tag(level)]);
    }
    if let Some(answer) = format_object(level)? {
        return Ok(vec![answer]);
    }
    let mut answers = Vec::from_iter(gemini_schema(level)?);
    for format in FORMAT_FIELDS.iter().filter_map(|key| field(level, key)) {
        answers.extend(bare_format(level, format)?);
    }
    answers.extend(server_fields(level)?);
    Ok(answers)
}

/// Whether Gemini is asked for JSON. That is any value only if no schema is given.
pub(super) fn has_json_media_type(level: Value<'_>) -> bool {
    let inside = any_field(level, FORMAT_MEDIA_TYPES).filter(|_| is_in_format(level));
    let media_type = any_field(level, MEDIA_TYPES).or(inside).and_then(Value::as_str);
    matches!(media_type, Some("application/json" | "APPLICATION_JSON"))
}

/// What `level` says if it is itself a format, such as `{"type": "json_schema", …}`.
fn format_object(level: Value<'_>) -> Result<Option<Answer<'_>>, Fault> {
    // Bedrock has one more level.
    let schema = any_field(field(level, "structure").unwrap_or(level), SCHEMA_FIELDS);
    let is_label = |(key, _): (&str, _)| matches!(key, "schema" | "strict" | "description");
    let is_named = text_field(level, "name").is_some() || level.members().all(is_label);
    Ok(match (text_field(level, "type"), schema) {
        (Some("json_schema"), None) => Some(Answer::Schema(required(level, "schema")?)),
        (Some("json_schema"), Some(inner)) if inner.key() != Some("schema") => {
            let is_bare = looks_like_schema(inner) || inner.as_str().is_some();
            Some(Answer::Schema(if is_bare { inner } else { required(inner, "schema")? }))
        }
        (Some("json_schema" | "json_object"), Some(schema)) => {
            Some(Answer::Schema(unwrapped(schema)))
        }
        (Some("json_object"), None) => Some(Answer::AnyObject),
        (Some(kind), _) if !FREE_KINDS.contains(&kind) && is_in_format(level) => {
            let message = format!("`{kind}` is not a response format");
            let fault = required(level, "type")?.fault(Code::InvalidRequest, message);
            return Err(fault.with_help("use json_schema, json_object, structural_tag or text"));
        }
        (kind, Some(schema)) if is_in_format(level) || (kind.is_none() && is_named) => {
            Some(Answer::Schema(unwrapped(schema)))
        }
        _ => None,
    })
}

/// The schema in `{"name": …, "schema": …}`, or else `value` itself.
fn unwrapped(value: Value<'_>) -> Value<'_> {
    field(value, "schema").filter(|_| !looks_like_schema(value)).unwrap_or(value)
}

/// Whether `level` is a format, an item of a list of them, or the `text` of one.
pub(super) fn is_in_format(level: Value<'_>) -> bool {
    let key = level.ancestors().filter_map(Value::key).find(|&key| key != "text");
    key.is_some_and(|key| FORMAT_FIELDS.contains(&key))
}

fn gemini_schema(level: Value<'_>) -> Result<Option<Answer<'_>>, Fault> {
    let mut schemas = GEMINI_SCHEMAS.iter().filter_map(|key| field(level, key));
    let Some(schema) = schemas.next() else { return Ok(None) };
    if let Some(second) = schemas.next() {
        return Err(constrained_twice(second));
    }
    Ok(Some(match any_field(level, MEDIA_TYPES).and_then(Value::as_str) {
        Some("text/x.enum") => Answer::Choice(required(schema, "enum")?),
        _ => Answer::Schema(schema),
    }))
}

/// A `format` of `level` that is a schema or a word, as Ollama takes. Any other is a level itself.
fn bare_format<'d>(level: Value<'d>, format: Value<'d>) -> Result<Option<Answer<'d>>, Fault> {
    let is_keyword = format.key() == Some("format") && any_field(level, PROMPT_FIELDS).is_none();
    match format.as_str() {
        None => {
            Ok((format.is_object() && looks_like_schema(format)).then_some(Answer::Schema(format)))
        }
        Some(_) if is_keyword => Ok(None),
        Some("json" | "json_object") => Ok(Some(Answer::AnyObject)),
        Some("" | "text" | "auto") => Ok(None),
        Some(_) => {
            let fault =
                format.fault(Code::InvalidRequest, format!("{format} is not a response format"));
            Err(fault.with_help("give a schema, or \"json\" for any object"))
        }
    }
}

/// The constraints that llama.cpp and SGLang take beside a prompt. An empty one is not set.
fn server_fields(level: Value<'_>) -> Result<Vec<Answer<'_>>, Fault> {
    let mut answers = Vec::new();
    // Beside a title or a description, `regex` is more likely a slip for `pattern`.
    let is_described = any_field(level, &["title", "description"]).is_some();
    for (key, value) in level.members() {
        if field(level, key).is_none() || value.as_str() == Some("") {
            continue;
        }
        answers.push(match key {
            "json_schema" | "jsonSchema" => Answer::Schema(unwrapped(value)),
            "regex" if !value.is_object() && !is_described => Answer::Regex(value),
            "ebnf" | "grammar" if !looks_like_schema(value) => Answer::Grammar(value),
            "structural_tag" => Answer::Tag(value),
            _ => continue,
        });
    }
    if !answers.is_empty() && is_on(level, "grammar_lazy")? {
        let message =
            "`grammar_lazy` leaves the text free until a trigger, which sgc does not read";
        let fault = required(level, "grammar_lazy")?.fault(Code::UnsupportedConstruct, message);
        return Err(fault.with_help("write it as a structural tag"));
    }
    Ok(answers)
}

/// The error for a second response format.
pub(super) fn constrained_twice(place: Value<'_>) -> Fault {
    let fault = place.fault(Code::InvalidRequest, "the request constrains the answer twice");
    fault.with_help("keep one of the two")
}
