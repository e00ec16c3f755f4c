//! Walks a schema as it is written, following no reference.

use crate::json::Value;

/// The keywords whose value is a schema or a list of them.
const HOLDERS: &[&str] = &[
    "items",
    "prefixItems",
    "additionalItems",
    "unevaluatedItems",
    "contains",
    "additionalProperties",
    "additional_properties",
    "unevaluatedProperties",
    "propertyNames",
    "allOf",
    "anyOf",
    "any_of",
    "oneOf",
    "not",
    "if",
    "then",
    "else",
];
/// The keywords whose value maps names to schemas.
const MAPS: &[&str] = &[
    "properties",
    "patternProperties",
    "dependentSchemas",
    "dependencies",
    "$defs",
    "defs",
    "definitions",
];

/// The object schemas directly inside `schema`, each after its keyword, in the order written.
pub(crate) fn inner(schema: Value<'_>) -> impl DoubleEndedIterator<Item = (&str, Value<'_>)> {
    schema.members().flat_map(|(keyword, value)| {
        let values: Vec<_> = match HOLDERS.contains(&keyword) {
            true if value.is_object() => vec![value],
            holds if holds || MAPS.contains(&keyword) => value.children().collect(),
            _ => Vec::new(),
        };
        values.into_iter().filter(|value| value.is_object()).map(move |value| (keyword, value))
    })
}

/// `root` and every object schema inside it, in the order written.
pub(crate) fn subschemas(root: Value<'_>) -> impl Iterator<Item = Value<'_>> {
    let mut pending = Vec::from_iter(root.is_object().then_some(root));
    std::iter::from_fn(move || {
        pending.pop().inspect(|&schema| pending.extend(inner(schema).rev().map(|(_, inner)| inner)))
    })
}
