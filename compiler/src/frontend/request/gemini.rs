//! Gemini's spelling of schemas, which comes from Protocol Buffers.
//!
//! Types are in capitals, counts may be strings, keys may be in snake case, unset fields may be
//! null, and `propertyOrdering` sets the order of keys. The document is copied with these put into
//! JSON Schema's spelling. Every value keeps its span.

use super::{Request, subschemas};
use crate::Diagnostic;
use crate::json::{Builder, Decimal, Document, Kind, Value};
use rustc_hash::{FxHashMap, FxHashSet};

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

fn ordering(schema: Value<'_>) -> Option<Value<'_>> {
    schema.get("propertyOrdering").or(schema.get("property_ordering"))
}

/// `None` if the document has no schema in this spelling.
pub(super) fn respell(document: &Document, nesting: usize) -> Result<Option<Document>, Diagnostic> {
    let (mut protobuf, mut ordered) = (FxHashSet::default(), FxHashSet::default());
    for root in Request::as_declared(document.root())?.schemas() {
        if has_capital_type(root)
            || matches!(root.key(), Some("responseSchema" | "response_schema"))
        {
            protobuf.extend(subschemas(root).map(Value::id));
        }
        let with_order = subschemas(root).filter(|&schema| ordering(schema).is_some());
        ordered.extend(with_order.filter_map(|schema| schema.get("properties")).map(Value::id));
    }
    if protobuf.is_empty() && ordered.is_empty() {
        return Ok(None);
    }
    // Each container is visited twice: to open it, and to close it.
    let (mut tree, mut pending) = (Builder::new(nesting), vec![(document.root(), true)]);
    while let Some((value, opening)) = pending.pop() {
        if !opening {
            tree.close(value.span().end)?;
            continue;
        }
        let (mut key, mut kind) = (value.key(), value.kind().clone());
        if value.parent().is_some_and(|parent| protobuf.contains(&parent.id())) {
            if kind == Kind::Null && !matches!(key, Some("const" | "default")) {
                continue;
            }
            key = RESPELLED.iter().find(|names| Some(names.0) == key).map(|names| names.1).or(key);
            kind = match (key.unwrap_or_default(), value.as_str()) {
                ("type", Some(name)) => Kind::String(name.to_ascii_lowercase().into()),
                ("format", Some("enum")) => continue,
                (key, Some(text)) if key.starts_with("min") || key.starts_with("max") => {
                    Decimal::parse(text).map_or(kind, Kind::Number)
                }
                _ => kind,
            };
        }
        key.inspect(|&key| tree.key(key, value.key_span()));
        tree.push(kind, value.span())?;
        if value.is_array() || value.is_object() {
            let mut children: Vec<_> = value.children().collect();
            if let Some(order) =
                value.parent().and_then(ordering).filter(|_| ordered.contains(&value.id()))
            {
                let places: FxHashMap<_, _> =
                    order.children().map(Value::as_str).zip(0..).collect();
                children
                    .sort_by_key(|child| places.get(&child.key()).copied().unwrap_or(usize::MAX));
            }
            pending.push((value, false));
            pending.extend(children.into_iter().rev().map(|child| (child, true)));
        }
    }
    Ok(tree.finish())
}
