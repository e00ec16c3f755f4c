//! Tells when no value can match two branches of a `oneOf`, so that `anyOf` means the same.
//!
//! It looks for *marks* that tell the branches apart: their types, their constants, or the
//! constants of a key that all of them require. If it finds none the branches may still be
//! disjoint, and the only loss is a fix that is not offered.

use super::is_scalar;
use crate::api::lint::outline::{Outline, items, required, types};
use rustc_hash::FxHashSet;
use sgc_spec::json::Value;

pub(super) fn are_disjoint<'d>(outline: &Outline<'d>, list: Value<'d>) -> bool {
    let branches: Vec<_> =
        list.children().map(|branch| outline.target(branch).unwrap_or(branch)).collect();
    if differ_by(&branches, type_marks) || differ_by(&branches, constant_marks) {
        return true;
    }
    let Some(&first) = branches.first() else { return false };
    let mut keys = items(first, "required").filter_map(Value::as_str);
    keys.any(|key| differ_by(&branches, |branch| key_marks(branch, key)))
}

/// Whether every branch has marks, and no mark comes twice.
fn differ_by<'d>(branches: &[Value<'d>], marks_of: impl Fn(Value<'d>) -> Vec<String>) -> bool {
    let mut seen = FxHashSet::default();
    for &branch in branches {
        let marks = marks_of(branch);
        // `nullable` allows a value that the marks do not show.
        if marks.is_empty() || branch.get("nullable").is_some() {
            return false;
        }
        for mark in marks {
            if !seen.insert(mark) {
                return false;
            }
        }
    }
    true
}

/// The types of `schema`. Integers are numbers, so the two share a mark.
fn type_marks(schema: Value<'_>) -> Vec<String> {
    types(schema).map(|name| name.replace("integer", "number")).collect()
}

/// The values that `schema` lists, if all are scalars. Only scalars have one spelling each.
fn constant_marks(schema: Value<'_>) -> Vec<String> {
    let values = schema.get("const").into_iter().chain(items(schema, "enum"));
    if !values.clone().all(is_scalar) || schema.get("nullable").is_some() {
        return Vec::new();
    }
    values.map(|value| value.kind().to_string()).collect()
}

/// The values that `schema` lists for `key`, if it allows only objects with that key.
fn key_marks(schema: Value<'_>, key: &str) -> Vec<String> {
    let always_has_key = types(schema).eq(["object"]) && required(schema).contains(&Some(key));
    match schema.get("properties").and_then(|properties| properties.get(key)) {
        Some(property) if always_has_key => constant_marks(property),
        _ => Vec::new(),
    }
}
