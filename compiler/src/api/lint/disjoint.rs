//! Tells when no value can match two branches of a `oneOf`, so that `anyOf` means the same.
//!
//! It looks for *marks* that tell the branches apart: their types, their constants, or the
//! constants of a key that all the objects declare, which is their *tag*. If it finds none the
//! branches may still be disjoint, and the only loss is a fix that is not offered.

use super::written::{is_scalar, items, required, types};
use rustc_hash::{FxHashMap, FxHashSet};
use sgc_spec::json::Value;

/// What each `$ref` points at, by the id of the schema that has it.
pub(super) type Targets<'d> = FxHashMap<u32, Value<'d>>;

/// A `oneOf` whose branches are disjoint, once each of `untagged` requires `tag`.
#[derive(Default)]
pub(super) struct Separation<'d> {
    pub tag: &'d str,
    pub untagged: Vec<Value<'d>>,
}

/// What tells the branches of the `oneOf` of `schema` apart, if anything does.
pub(super) fn separation<'d>(targets: &Targets<'d>, schema: Value<'d>) -> Option<Separation<'d>> {
    let resolved = |schema: Value<'d>| targets.get(&schema.id()).copied().unwrap_or(schema);
    let branches: Vec<_> = schema.get("oneOf")?.children().map(resolved).collect();
    let differ_plainly =
        |branches: &[_]| differ_by(branches, type_marks) || differ_by(branches, constant_marks);
    if differ_plainly(&branches) {
        return Some(Separation::default());
    }

    let is_only_objects = |schema: Value<'_>| types(schema).eq(["object"]);
    let (objects, others): (Vec<_>, Vec<_>) =
        branches.iter().partition(|&&branch| is_only_objects(branch) || is_only_objects(schema));
    let first = *objects.first()?;
    if !others.is_empty() && !differ_by(&[&others[..], &[first]].concat(), type_marks) {
        return None;
    }
    let separation_by = |tag: &'d str| {
        let tag_marks = |branch: Value<'d>| {
            let property = branch.get("properties").and_then(|properties| properties.get(tag));
            property.map(resolved).map(constant_marks).unwrap_or_default()
        };
        let mut untagged = objects.clone();
        untagged.retain(|&branch| !required(branch).contains(&Some(tag)));
        differ_by(&objects, tag_marks).then_some(Separation { tag, untagged })
    };
    let keys = items(first, "properties").filter_map(Value::key);
    keys.filter_map(separation_by).min_by_key(|separation| separation.untagged.len())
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
