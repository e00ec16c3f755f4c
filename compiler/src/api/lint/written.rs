//! What one subschema says in so many words, with no reference followed.

use rustc_hash::FxHashSet;
use sgc_spec::json::Value;

/// The names in `required`, in the form that [`Value::key`] gives.
pub(super) fn required(schema: Value<'_>) -> FxHashSet<Option<&str>> {
    items(schema, "required").map(Value::as_str).collect()
}

/// The items or members under `keyword`.
pub(super) fn items<'d>(
    schema: Value<'d>,
    keyword: &str,
) -> impl Iterator<Item = Value<'d>> + Clone + use<'d> {
    schema.get(keyword).into_iter().flat_map(Value::children)
}

pub(super) fn types(schema: Value<'_>) -> impl Iterator<Item = &str> + Clone {
    schema.get("type").into_iter().chain(items(schema, "type")).filter_map(Value::as_str)
}

pub(super) fn is_object(schema: Value<'_>) -> bool {
    types(schema).any(|name| name == "object") || schema.get("properties").is_some()
}

pub(super) fn is_scalar(value: Value<'_>) -> bool {
    !value.is_array() && !value.is_object()
}
