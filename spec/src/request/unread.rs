//! Refuses what would otherwise be passed over, so that a source which sgc does not understand never
//! stands for any JSON or for a tool with no arguments.

use super::answer::{GEMINI_SCHEMAS, SCHEMA_FIELDS};
use super::search::{PROMPT_FIELDS, WRAPPERS};
use super::tools::{DECLARATIONS, TOOL_LISTS, TOOL_SCHEMAS};
use crate::fields::{any_field, field, text_field};
use crate::json::Value;
use crate::keywords::{KEYWORDS, is_evident_schema, keyword, looks_like_schema, openapi};
use crate::{Code, Fault};

/// The fields beside the wrappers whose loss to a slip would loosen a request.
const CONSTRAINING_FIELDS: &[&str] =
    &["structured_outputs", "structural_tag", "tool_choice", "toolChoice"];
/// The fields of a request that hold a format, and whose names no ordinary property has.
const FORMAT_HOLDERS: &[&str] =
    &["response_format", "output_config", "generationConfig", "structured_outputs"];
/// The fields of a tool that may hold an object or a list, and say nothing of its arguments.
const TOOL_NOTES: &[&str] = &[
    "annotations",
    "cache_control",
    "examples",
    "execution",
    "extras",
    "format",
    "icons",
    "input_examples",
    "meta",
    "metadata",
    "outputSchema",
    "output_schema",
    "providerOptions",
    "response",
    "responseJsonSchema",
    "response_json_schema",
    "returns",
    "securitySchemes",
];
/// The fields of a request that may hold any data, even a schema, which is not the answer's.
const DATA_FIELDS: &[&str] = &["input", "metadata", "system", "toolConfig", "chat_template_kwargs"];
/// A shorter name is a slip away from too many others.
const MIN_SLIP_LENGTH: usize = 9;

/// An OpenAPI document holds many schemas, and is none itself.
pub(super) fn refuse_api_document(root: Value<'_>) -> Result<(), Fault> {
    let version = ["openapi", "swagger"].iter().find_map(|key| root.get(key));
    let Some(version) = version.filter(|it| !it.is_object() && !has_constraint(root)) else {
        return Ok(());
    };
    let first = openapi::components(root).and_then(|map| map.children().next());
    let pointer = first.map_or("/components/schemas/NAME".into(), Value::pointer);
    let message = "this is a whole OpenAPI document; pick one of its components";
    let fault = version.fault(Code::InvalidRequest, message).at(version.key_span());
    Err(fault.with_help(format!("end the source's path with a pointer, as in `FILE#{pointer}`")))
}

/// Fails unless `root`, in which no request was found, can be meant as a schema.
pub(super) fn refuse_other_document(root: Value<'_>) -> Result<(), Fault> {
    let names_a_draft =
        text_field(root, "$schema").is_some_and(|it| it.contains("json-schema.org"));
    if has_constraint(root) || names_a_draft || root.get("$defs").is_some() {
        return Ok(());
    }
    let is_unknown = |&(key, _): &(&str, _)| keyword(key).is_none() && key != "id" && !is_note(key);
    let unknown: Vec<_> = root.members().filter(is_unknown).collect();
    // A map of properties with nothing around it gets a warning from the reader of schemas.
    if unknown.iter().all(|(key, value)| is_evident_schema(*value) && !TOOL_SCHEMAS.contains(key)) {
        return Ok(());
    }
    // The key that holds a schema is likeliest to be the one that matters.
    let holder = unknown.iter().find(|(_, value)| value.descendants().any(is_evident_schema));
    let &(key, value) = holder.unwrap_or(&unknown[0]);
    let message = format!("`{key}` is neither a keyword nor a field of a request that sgc reads");
    let help = match KEYWORDS.iter().find(|keyword| is_slip(key, keyword.name)) {
        Some(meant) => format!("did you mean `{}`?", meant.name),
        None => "give the schema itself, or point at it, as in `FILE#/a/b`".into(),
    };
    Err(at_key(value, message).with_help(help))
}

/// Fails if what was taken for a schema only wraps one. A keyword such as `additionalProperties` on
/// the wrong level makes it look like one.
pub fn refuse_wrapper(schema: Value<'_>) -> Result<(), Fault> {
    let has_own_shape =
        any_field(schema, &["properties", "$ref", "allOf", "anyOf", "oneOf", "enum"]).is_some();
    let is_object_schema = |value: Value<'_>| value.get("properties").is_some_and(Value::is_object);
    let holders = [SCHEMA_FIELDS, TOOL_SCHEMAS, TOOL_LISTS, DECLARATIONS, FORMAT_HOLDERS];
    let mut held = holders.into_iter().flatten().filter_map(|key| schema.get(key));
    match held.find(|value| !has_own_shape && value.descendants().any(is_object_schema)) {
        None => Ok(()),
        Some(value) => {
            let key = value.key().unwrap_or_default();
            let message =
                format!("`{key}` holds a schema, but stands in what is itself read as one");
            Err(at_key(value, message)
                .with_help("give the inner schema alone, with every keyword inside it"))
        }
    }
}

/// Fails if there is a schema inside a part of a request in which none was found for the answer.
pub(super) fn refuse_stray_schema(part: Value<'_>) -> Result<(), Fault> {
    let mut pending = vec![part];
    while let Some(value) = pending.pop() {
        let key = value.ancestors().find_map(Value::key);
        if let Some(key) = key.filter(|_| is_evident_schema(value) || is_gemini_schema(value)) {
            let message = format!("`{key}` holds a schema, but is no field that sgc reads here");
            return Err(at_key(value, message).with_help("put it in a response format"));
        }
        let is_data = |key| {
            is_note(key)
                || [PROMPT_FIELDS, TOOL_LISTS, DATA_FIELDS].iter().any(|it| it.contains(&key))
        };
        pending.extend(value.children().rev().filter(|child| !child.key().is_some_and(is_data)));
    }
    Ok(())
}

fn is_gemini_schema(value: Value<'_>) -> bool {
    text_field(value, "type").is_some() && looks_like_schema(value)
}

/// Fails on a field that is nearly one which constrains the output.
pub(super) fn refuse_misspelt_fields(level: Value<'_>) -> Result<(), Fault> {
    let known = || {
        [WRAPPERS, GEMINI_SCHEMAS, SCHEMA_FIELDS, CONSTRAINING_FIELDS]
            .into_iter()
            .flatten()
            .copied()
    };
    for (key, value) in level.members() {
        if value.children().len() > 0
            && known().all(|name| name != key)
            && let Some(meant) = known().find(|name| is_slip(key, name))
        {
            let fault = at_key(value, format!("`{key}` is not a field of a request"));
            return Err(fault.with_help(format!("did you mean `{meant}`?")));
        }
    }
    Ok(())
}

/// Fails if a tool in which no schema was found has a field that may be meant as one.
pub(super) fn refuse_stray_arguments(tool: Value<'_>, declaration: Value<'_>) -> Result<(), Fault> {
    for level in [declaration, tool] {
        for (key, value) in level.members().filter(|(key, _)| field(level, key).is_some()) {
            let is_known = TOOL_NOTES.contains(&key) || DECLARATIONS.contains(&key) || is_note(key);
            let is_json_text =
                key != "description" && value.as_str().is_some_and(|it| it.starts_with('{'));
            let has_parts =
                value.members().next().is_some() || value.children().any(Value::is_object);
            let is_named_so = ["arg", "param"].iter().any(|start| key.starts_with(start));
            if !is_known
                && (has_parts || is_json_text || (is_named_so && value.children().len() > 0))
            {
                let message =
                    format!("`{key}` is not read here, which would leave this tool no arguments");
                let help =
                    "give their JSON Schema as `parameters`, beside the name; `{}` allows any";
                return Err(at_key(value, message).with_help(help));
            }
        }
    }
    Ok(())
}

fn has_constraint(schema: Value<'_>) -> bool {
    schema.members().any(|(key, _)| keyword(key).is_some_and(|keyword| keyword.constrains))
}

/// Whether a key is by convention an extension or private.
fn is_note(key: &str) -> bool {
    key.starts_with("x-") || key.starts_with('_') || key == "example"
}

/// Whether the two differ by at most one edit, apart from their case and underscores.
fn is_slip(written: &str, name: &str) -> bool {
    let plain = |text: &str| text.to_lowercase().replace(['_', '-'], "");
    name.len() >= MIN_SLIP_LENGTH
        && written.len() <= 2 * name.len()
        && strsim::osa_distance(&plain(written), &plain(name)) <= 1
}

fn at_key(value: Value<'_>, message: String) -> Fault {
    value.fault(Code::InvalidRequest, message).at(value.key_span())
}
