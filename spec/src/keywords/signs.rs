//! Tells schemas from the other things that are written in JSON.

use super::TYPE_NAMES;
use crate::fields::{any_field, field, text_field};
use crate::json::Value;

/// Keywords of schemas that no provider uses as a field of a request.
const SIGNS: &[&str] = &[
    "$schema",
    "$ref",
    "$defs",
    "definitions",
    "properties",
    "patternProperties",
    "additionalProperties",
    "items",
    "enum",
    "const",
    "allOf",
    "anyOf",
    "oneOf",
];

/// Whether a value in a source is a schema, and not a part of a request.
pub fn looks_like_schema(value: Value<'_>) -> bool {
    // The parts of a request have types too, but those are single words such as `function`.
    let has_schema_type = field(value, "type").is_some_and(|written| match written.as_str() {
        Some(name) => TYPE_NAMES.iter().any(|known| known.eq_ignore_ascii_case(name)),
        None => true,
    });
    has_schema_type || any_field(value, SIGNS).is_some()
}

/// Whether a value in some file is a schema, and not data or configuration. This asks for more
/// than [`looks_like_schema`] does, since data often has fields such as `items`.
pub fn is_evident_schema(value: Value<'_>) -> bool {
    let has_list = |key| value.get(key).is_some_and(Value::is_array);
    let has_map = |key| value.get(key).is_some_and(Value::is_object);
    let is_type = |name| name != "null" && TYPE_NAMES.contains(&name);
    // Data that names its schema has a `$schema` too, but not one from this site.
    text_field(value, "$schema").is_some_and(|uri| uri.contains("json-schema.org"))
        || text_field(value, "type").is_some_and(is_type)
        || text_field(value, "$ref").is_some()
        || ["anyOf", "oneOf", "allOf", "enum"].into_iter().any(has_list)
        || has_map("$defs")
        || (has_map("properties") && has_list("required"))
}
