//! Gemini's spelling of schemas, which comes from Protocol Buffers.
//!
//! Types are in capitals, counts and the numbers of an `enum` may be strings, keys may be in snake
//! case, unset fields may be null, `nullable` also widens an `enum`, `anyOf` or `ref`, and
//! `propertyOrdering` sets the order of keys.

use super::Request;
use super::rewrite::{Addition, Rewrite};
use crate::fields::{any_field, text_field};
use crate::json::{Decimal, Value, ValueKind};
use crate::keywords::{self, TYPE_NAMES, subschemas};

/// The changes that put the schemas of a request into JSON Schema's spelling.
pub(crate) fn respelling<'d>(request: &Request<'d>) -> Rewrite<'d> {
    let mut rewrite = Rewrite::default();
    for root in request.schemas() {
        let is_respelled = is_in_gemini_spelling(root);
        for schema in subschemas(root) {
            let order = schema.get("propertyOrdering").or(schema.get("property_ordering"));
            if let (Some(properties), Some(order)) = (schema.get("properties"), order) {
                rewrite.orders.insert(properties.id(), order);
            }
            if is_respelled {
                respell(&mut rewrite, schema);
            }
        }
    }
    rewrite
}

/// Whether the schema is in a field that takes Gemini's spelling, or has a type in capitals.
fn is_in_gemini_spelling(root: Value<'_>) -> bool {
    let is_in_capitals = |name: &str| !name.contains(|c: char| c.is_ascii_lowercase());
    let has_capital_type = |schema: Value<'_>| {
        text_field(schema, "type").is_some_and(is_in_capitals)
            && TYPE_NAMES.iter().any(|name| has_type(schema, name))
    };
    let first_typed = subschemas(root).find(|schema| schema.get("type").is_some());
    is_geminis_own(root) || first_typed.is_some_and(has_capital_type)
}

/// Whether `schema` is in a field where Gemini takes its own `Schema`, and not JSON Schema.
pub fn is_geminis_own(schema: Value<'_>) -> bool {
    let list = schema.parent().and_then(Value::parent).and_then(Value::key);
    match schema.key() {
        Some("parameters") => {
            matches!(list, Some("functionDeclarations" | "function_declarations"))
        }
        key => matches!(key, Some("responseSchema" | "response_schema")),
    }
}

/// Respells the members of one schema, but not its subschemas.
fn respell(rewrite: &mut Rewrite<'_>, schema: Value<'_>) {
    let is_nullable = schema.get("nullable").and_then(Value::as_bool) == Some(true);
    let has = |keys: &[&str]| any_field(schema, keys).is_some();
    let has_only_branches = !has(&["type"]) && has(&["ref", "$ref", "anyOf", "any_of"]);
    for (written, value) in schema.members() {
        let id = value.id();
        let standard = keywords::standard_spelling(written);
        if let Some(standard) = standard {
            rewrite.keys.insert(id, standard);
        }
        match (standard.unwrap_or(written), value.as_str()) {
            // These hold data, in which null is a value.
            ("const" | "default", _) => {}
            // A branch for null takes its place.
            ("nullable", _) if is_nullable && has_only_branches => _ = rewrite.dropped.insert(id),
            _ if is_null(value) => _ = rewrite.dropped.insert(id),
            ("format", Some("enum")) => _ = rewrite.dropped.insert(id),
            ("type", Some(name)) if name != name.to_ascii_lowercase() => {
                rewrite.scalars.insert(id, ValueKind::String(name.to_ascii_lowercase().into()));
            }
            ("enum", _) if value.is_array() => {
                if has_type(schema, "integer") || has_type(schema, "number") {
                    for item in value.children() {
                        unquote_number(rewrite, item);
                    }
                }
                if is_nullable && !value.children().any(is_null) {
                    rewrite.additions.insert(id, Addition::Null);
                }
            }
            ("$ref", Some(_)) if is_nullable && !has(&["anyOf", "any_of"]) => {
                rewrite.keys.insert(id, "anyOf");
                rewrite.nullable_references.insert(id);
            }
            ("anyOf", _) if is_nullable && lacks_null_branch(value) => {
                rewrite.additions.insert(id, Addition::NullSchema);
            }
            (key, _) if key.starts_with("min") || key.starts_with("max") => {
                unquote_number(rewrite, value);
            }
            _ => {}
        }
    }
}

/// Turns a string such as `"3"` into the number that it holds.
fn unquote_number(rewrite: &mut Rewrite<'_>, value: Value<'_>) {
    if let Some(number) = value.as_str().and_then(Decimal::parse) {
        rewrite.scalars.insert(value.id(), ValueKind::Number(number));
    }
}

fn has_type(schema: Value<'_>, name: &str) -> bool {
    text_field(schema, "type").is_some_and(|written| written.eq_ignore_ascii_case(name))
}

fn is_null(value: Value<'_>) -> bool {
    *value.kind() == ValueKind::Null
}

fn lacks_null_branch(branches: Value<'_>) -> bool {
    branches.is_array() && !branches.children().any(|branch| has_type(branch, "null"))
}
