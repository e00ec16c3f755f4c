//! The response formats of OpenAI, Anthropic, Gemini and the servers that follow them.

use super::Answer;
use crate::fields::{any_field, field, required, text_field};
use crate::json::Value;
use crate::keywords::looks_like_schema;
use crate::tag::is_tag;
use crate::{Code, Fault};

/// The fields that hold the format of the answer.
const FORMAT_FIELDS: &[&str] = &["response_format", "output_format", "format"];
/// The fields in which Gemini takes the answer's schema.
const GEMINI_SCHEMAS: &[&str] =
    &["responseJsonSchema", "response_json_schema", "responseSchema", "response_schema"];
/// The fields in which Gemini takes the answer's media type.
const GEMINI_MEDIA_TYPES: &[&str] = &["responseMimeType", "response_mime_type"];

/// The response format that one level of a request states, if it states one.
pub(super) fn response_format(level: Value<'_>) -> Result<Option<Answer<'_>>, Fault> {
    let mut gemini_schemas = GEMINI_SCHEMAS.iter().filter_map(|key| field(level, key));
    let gemini_schema = gemini_schemas.next();
    if let Some(second) = gemini_schemas.next() {
        return Err(constrained_twice(second));
    }
    if let Some(answer) = typed_format(level)? {
        return Ok(Some(answer));
    }
    if let Some(answer) = gemini_format(level, gemini_schema)? {
        return Ok(Some(answer));
    }
    Ok(untyped_schema(level).map(Answer::Schema))
}

/// A format that says what it is, such as `{"type": "json_schema", …}`.
fn typed_format(level: Value<'_>) -> Result<Option<Answer<'_>>, Fault> {
    if is_tag(level) {
        return Ok(Some(Answer::Tag(level)));
    }
    let answer = match text_field(level, "type") {
        Some("json_schema") => match field(level, "json_schema") {
            Some(inner) if looks_like_schema(inner) => Answer::Schema(inner),
            Some(inner) => Answer::Schema(required(inner, "schema")?),
            None => Answer::Schema(required(level, "schema")?),
        },
        Some("json_object") => field(level, "schema").map_or(Answer::AnyObject, Answer::Schema),
        Some(kind) if kind != "text" && is_format_field(level) => {
            let message = format!("`{kind}` is not a response format");
            let fault = required(level, "type")?.fault(Code::InvalidRequest, message);
            return Err(fault.with_help("use json_schema, json_object, structural_tag or text"));
        }
        _ => return Ok(None),
    };
    Ok(Some(answer))
}

fn gemini_format<'d>(
    level: Value<'d>,
    schema: Option<Value<'d>>,
) -> Result<Option<Answer<'d>>, Fault> {
    let media_type = any_field(level, GEMINI_MEDIA_TYPES).and_then(Value::as_str);
    Ok(match (schema, media_type) {
        (Some(schema), Some("text/x.enum")) => Some(Answer::Choice(required(schema, "enum")?)),
        (Some(schema), _) => Some(Answer::Schema(schema)),
        (None, Some("application/json")) => Some(Answer::AnyValue),
        (None, _) => None,
    })
}

/// The schema of `{"name": …, "schema": …}`, or one that stands as the format itself.
fn untyped_schema(level: Value<'_>) -> Option<Value<'_>> {
    let is_named = text_field(level, "type").is_none() && text_field(level, "name").is_some();
    if let Some(schema) = level.get("schema")
        && schema.is_object()
        && (is_named || is_format_field(level))
    {
        return Some(schema);
    }
    let format = any_field(level, FORMAT_FIELDS)?;
    (format.is_object() && looks_like_schema(format)).then_some(format)
}

fn is_format_field(value: Value<'_>) -> bool {
    value.key().is_some_and(|key| FORMAT_FIELDS.contains(&key))
}

/// The error for a second response format.
pub(super) fn constrained_twice(place: Value<'_>) -> Fault {
    let fault = place.fault(Code::InvalidRequest, "the request constrains the answer twice");
    fault.with_help("keep one of the two")
}
