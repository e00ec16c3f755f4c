//! Gemini's spelling of schemas, which comes from Protocol Buffers.
//!
//! Types are in capitals, counts and the numbers of an `enum` may be strings, keys may be in snake
//! case, unset fields may be null, `nullable` also widens an `enum` or `anyOf`, and
//! `propertyOrdering` sets the order of keys.

use super::rewrite::{Addition, Rewrite};
use super::{Request, subschemas};
use crate::Diagnostic;
use crate::json::{Decimal, Kind, Value};

const TYPES: &[&str] = &["OBJECT", "ARRAY", "STRING", "NUMBER", "INTEGER", "BOOLEAN", "NULL"];
const RESPELLED: &[(&str, &str)] = &[
    ("any_of", "anyOf"),
    ("additional_properties", "additionalProperties"),
    ("min_items", "minItems"),
    ("max_items", "maxItems"),
    ("min_length", "minLength"),
    ("max_length", "maxLength"),
    ("min_properties", "minProperties"),
    ("max_properties", "maxProperties"),
    ("ref", "$ref"),
];

fn has_capital_type(schema: Value<'_>) -> bool {
    schema.get("type").and_then(Value::as_str).is_some_and(|kind| TYPES.contains(&kind))
}

fn has_type(schema: Value<'_>, name: &str) -> bool {
    schema.get("type").and_then(Value::as_str).is_some_and(|kind| kind.eq_ignore_ascii_case(name))
}

/// The changes that put the schemas of a document into JSON Schema's spelling.
pub(super) fn respelling(document: Value<'_>) -> Result<Rewrite<'_>, Diagnostic> {
    let mut rewrite = Rewrite::default();
    for root in Request::as_declared(document)?.schemas() {
        let is_protobuf = has_capital_type(root)
            || matches!(root.key(), Some("responseSchema" | "response_schema"));
        for schema in subschemas(root) {
            let order = schema.get("propertyOrdering").or(schema.get("property_ordering"));
            rewrite.orders.extend(schema.get("properties").map(Value::id).zip(order));
            if is_protobuf {
                respell(&mut rewrite, schema);
            }
        }
    }
    Ok(rewrite)
}

fn respell(rewrite: &mut Rewrite<'_>, schema: Value<'_>) {
    let is_null = |value: Value<'_>| *value.kind() == Kind::Null;
    let as_number =
        |value: Value<'_>| Some((value.id(), Kind::Number(Decimal::parse(value.as_str()?)?)));
    let is_nullable = schema.get("nullable").and_then(Value::as_bool) == Some(true);
    for (written, value) in schema.members() {
        let id = value.id();
        let respelled = RESPELLED.iter().find(|names| names.0 == written).map(|names| names.1);
        rewrite.keys.extend(respelled.map(|key| (id, key)));
        match (respelled.unwrap_or(written), value.as_str()) {
            ("const" | "default", _) => {}
            _ if is_null(value) => _ = rewrite.dropped.insert(id),
            ("format", Some("enum")) => _ = rewrite.dropped.insert(id),
            ("type", Some(name)) if name != name.to_ascii_lowercase() => {
                rewrite.scalars.insert(id, Kind::String(name.to_ascii_lowercase().into()));
            }
            ("enum", _) if value.is_array() => {
                if has_type(schema, "integer") || has_type(schema, "number") {
                    rewrite.scalars.extend(value.children().filter_map(as_number));
                }
                if is_nullable && !value.children().any(is_null) {
                    rewrite.additions.insert(id, Addition::Null);
                }
            }
            ("anyOf", _) if is_nullable && value.is_array() => {
                let has_null = value.children().any(|branch| has_type(branch, "null"));
                rewrite.additions.extend((!has_null).then_some((id, Addition::NullSchema)));
            }
            (key, _) if key.starts_with("min") || key.starts_with("max") => {
                rewrite.scalars.extend(as_number(value));
            }
            _ => {}
        }
    }
}
