//! Any provider's tools in the one shape that chat templates know, which is OpenAI's:
//! `{"type": "function", "function": {"name": ..., "description": ..., "parameters": ...}}`.

use std::sync::Arc;

use serde_json::{Value, json};
use sgc_runtime::Info;
use sgc_spec::Spec;
use sgc_spec::fields::text_field;
use sgc_spec::json::{self, parse_any};
use sgc_spec::request::Tool;

use crate::{Error, Result};

/// The tools of a list or a request.
pub(super) fn read(text: &str) -> Result<Vec<Value>> {
    let is_empty_list = serde_json::from_str::<[Value; 0]>(text).is_ok();
    match declared(text) {
        _ if is_empty_list => Ok(Vec::new()),
        Ok(tools) if !tools.is_empty() => Ok(tools),
        Ok(_) => Err(Error::prompt("has `tools` that are not a list of tools")),
        Err(problem) => Err(Error::prompt(format!("has `tools` that cannot be read: {problem}"))),
    }
}

/// The tools that a grammar's source declares.
pub(super) fn of_source(info: &Info) -> Vec<Value> {
    if info.format != "json-schema" {
        return Vec::new();
    }
    declared(&info.source).unwrap_or_default()
}

/// The same tools, with the optional fields that many templates cannot do without.
pub(super) fn completed(tools: &[Value]) -> Vec<Value> {
    let mut tools = tools.to_vec();
    for tool in &mut tools {
        let Some(function) = tool["function"].as_object_mut() else { continue };
        function.entry("description").or_insert("".into());
        let parameters = function.entry("parameters").or_insert(json!({"type": "object"}));
        let Some(parameters) = parameters.as_object_mut() else { continue };
        parameters.entry("required").or_insert(json!([]));
        let properties = parameters.entry("properties").or_insert(json!({}));
        let schemas = properties.as_object_mut().into_iter().flat_map(|map| map.values_mut());
        for schema in schemas.filter_map(Value::as_object_mut) {
            schema.entry("description").or_insert("".into());
        }
    }
    tools
}

fn declared(text: &str) -> Result<Vec<Value>, String> {
    let document = parse_any(text, usize::MAX).map_err(|fault| fault.message.clone())?;
    let spec = Spec::read(Arc::new(document), usize::MAX);
    let spec = spec.map_err(|fault| fault.message.clone())?;
    spec.declared().tools.iter().map(in_openai_shape).collect()
}

fn in_openai_shape(tool: &Tool<'_>) -> Result<Value, String> {
    let to_json = |value: json::Value<'_>| {
        let json = serde_json::from_str::<Value>(&value.to_string());
        json.map_err(|error| format!("`{}`: {error}", tool.name))
    };
    let has_openai_schema = tool.parameters.is_none_or(|it| it.key() == Some("parameters"));
    let has_own_name = text_field(tool.declaration, "name") == Some(&tool.name);
    if tool.declaration.key() == Some("function") && has_openai_schema && has_own_name {
        return Ok(json!({"type": "function", "function": to_json(tool.declaration)?}));
    }
    let mut function = json!({"name": tool.name});
    if let Some(description) = text_field(tool.declaration, "description") {
        function["description"] = description.into();
    }
    if let Some(parameters) = tool.parameters {
        function["parameters"] = to_json(parameters)?;
    }
    Ok(json!({"type": "function", "function": function}))
}
