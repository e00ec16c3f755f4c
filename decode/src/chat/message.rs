//! Reads a message in OpenAI's shape, so that a template meets no surprise in it.

use serde_json::{Map, Value, json};

use crate::{Error, Result};

/// The message in `json`. Its `content` is a string, and any `tool_calls` are a list that is not
/// empty, in which the arguments are objects. Other fields stay as they are.
pub(super) fn read(json: &str) -> Result<Value> {
    let message = serde_json::from_str(json).map_err(|error| format!("is not JSON: {error}"));
    message.and_then(checked).map_err(|fault| Error::prompt(format!("has a message that {fault}")))
}

pub(super) fn content_of(message: &Value) -> &str {
    message["content"].as_str().unwrap_or_default()
}

fn checked(mut message: Value) -> Result<Value, String> {
    if !message["role"].is_string() {
        return Err("has no `role`".into());
    }
    let calls = match &message["tool_calls"] {
        Value::Null => Vec::new(),
        Value::Array(calls) => calls.iter().map(checked_call).collect::<Result<_, _>>()?,
        _ => return Err("has `tool_calls` that are not a list".into()),
    };
    let content = match &message["content"] {
        Value::String(text) => text.clone(),
        Value::Null if !calls.is_empty() => String::new(),
        Value::Null => return Err("has no `content`".into()),
        other => match joined_parts(other) {
            Some(text) => text,
            None if message["role"] == "tool" => sgc_template::to_json(other),
            None => return Err("has `content` that is not text".into()),
        },
    };
    message["content"] = content.into();
    if !calls.is_empty() {
        message["tool_calls"] = calls.into();
    } else if let Some(fields) = message.as_object_mut() {
        // Some templates take the mere field for a call.
        fields.shift_remove("tool_calls");
    }
    Ok(message)
}

/// The text of a list of parts such as `{"type": "text", "text": "Hello"}`.
fn joined_parts(content: &Value) -> Option<String> {
    let parts = content.as_array().filter(|parts| !parts.is_empty())?;
    let mut texts = Vec::new();
    for part in parts {
        texts.push(part["text"].as_str().filter(|_| part["type"] == "text")?);
    }
    Some(texts.join("\n"))
}

fn checked_call(call: &Value) -> Result<Value, String> {
    let function = call.get("function").unwrap_or(call);
    let Some(name) = function["name"].as_str() else {
        return Err("has a call with no `name`".into());
    };
    let arguments = match &function["arguments"] {
        Value::Null => Map::new().into(),
        Value::String(text) if text.is_empty() => Map::new().into(),
        Value::String(text) => serde_json::from_str(text).unwrap_or_default(),
        other => other.clone(),
    };
    if !arguments.is_object() {
        return Err(format!("calls `{name}` with `arguments` that are not a JSON object"));
    }
    let mut checked =
        json!({"type": "function", "function": {"name": name, "arguments": arguments}});
    if let Some(id) = call.get("id") {
        checked["id"] = id.clone();
    }
    Ok(checked)
}
