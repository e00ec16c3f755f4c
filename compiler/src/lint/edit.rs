//! The changes that a fix makes.

use super::tables::constrains;
use crate::Diagnostic;
use crate::json::{Decimal, Document, Value};
use serde_json::{Map, Value as Json, json};
use std::fmt;

#[derive(Clone, Debug)]
pub(super) enum Change {
    Close,
    /// Requires the property of this name, and lets it be null.
    Require(String),
    /// Renames this keyword, where `anyOf` means the same.
    ToAnyOf(String),
    ConstToEnum,
    /// Moves `$ref` into an `anyOf` of one branch, away from the annotations beside it.
    WrapReference,
    Strict,
    /// Starts from the document in JSON Schema's spelling, not in Gemini's.
    Respell,
}

/// A change to one object of a document.
#[derive(Clone, Debug)]
pub(super) struct Edit {
    id: u32,
    pointer: String,
    change: Change,
}

impl Edit {
    pub fn new(object: Value<'_>, change: Change) -> Self {
        Self { id: object.id(), pointer: object.pointer(), change }
    }

    pub fn respells(&self) -> bool {
        matches!(self.change, Change::Respell)
    }
}

impl fmt::Display for Edit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "#{}: ", self.pointer)?;
        match &self.change {
            Change::Close => f.write_str("added `\"additionalProperties\": false`"),
            Change::Require(name) => {
                write!(f, "`{name}` is now required, and null where it was left out")
            }
            Change::ToAnyOf(keyword) => {
                write!(f, "`{keyword}` is now `anyOf`, which means the same here")
            }
            Change::ConstToEnum => f.write_str("`const` is now an `enum` of one value"),
            Change::WrapReference => f.write_str("`$ref` is now the one branch of an `anyOf`"),
            Change::Respell => f.write_str("Gemini's spelling of schemas is now JSON Schema's"),
            Change::Strict => f.write_str("set `\"strict\": true`"),
        }
    }
}

/// The text of `document` after `edits`.
pub(super) fn apply(document: &Document, mut edits: Vec<Edit>) -> Result<String, Diagnostic> {
    let mut root = editable(document.root())?;
    // An edit can move what is inside its object, so the inner ones go first.
    edits.sort_by_key(|edit| std::cmp::Reverse(edit.id));
    for Edit { pointer, change, .. } in edits {
        let Some(object) = root.pointer_mut(&pointer).and_then(Json::as_object_mut) else {
            continue;
        };
        match change {
            Change::Close => _ = object.insert("additionalProperties".into(), false.into()),
            Change::Strict => _ = object.insert("strict".into(), true.into()),
            Change::ToAnyOf(keyword) => rename(object, &keyword, "anyOf", |branches| branches),
            Change::ConstToEnum => rename(object, "const", "enum", |value| json!([value])),
            Change::WrapReference => rename(object, "$ref", "anyOf", |to| json!([{"$ref": to}])),
            Change::Respell => {}
            Change::Require(name) => {
                allow_null(&mut object["properties"][&name]);
                let required = object.entry("required").or_insert(Json::Null);
                let mut names = required.as_array_mut().map(std::mem::take).unwrap_or_default();
                names.push(name.into());
                *required = names.into();
            }
        }
    }
    Ok(format!("{root:#}\n"))
}

/// Fails rather than change a number or overflow the stack.
fn editable(root: Value<'_>) -> Result<Json, Diagnostic> {
    let mut pending = vec![root];
    while let Some(value) = pending.pop() {
        pending.extend(value.children());
        let kept = |number: &Decimal| {
            Decimal::parse(&number.to_string().parse::<Json>().ok()?.to_string())
        };
        if value.as_number().is_some_and(|number| kept(number).as_ref() != Some(number)) {
            return Err(
                value.diagnostic("cannot-fix", "this number would not survive being rewritten")
            );
        }
    }
    root.to_string()
        .parse()
        .map_err(|_| root.diagnostic("cannot-fix", "the source nests too deeply to be rewritten"))
}

fn rename(object: &mut Map<String, Json>, old: &str, new: &str, change: fn(Json) -> Json) {
    let at = object.keys().position(|key| key == old);
    if let Some((at, value)) = at.zip(object.shift_remove(old)) {
        object.shift_insert(at, new.into(), change(value));
    }
}

fn allow_null(schema: &mut Json) {
    let Some(object) = schema.as_object_mut() else { return };
    let has = |keyword: &str| object.contains_key(keyword);
    let judges_null =
        ["$ref", "$dynamicRef", "$recursiveRef", "const", "allOf", "oneOf", "not", "if"]
            .into_iter()
            .any(has);
    if judges_null {
        // Annotations stay outside, where they describe the property.
        let (inner, outer) =
            std::mem::take(object).into_iter().partition(|(key, _)| constrains(key));
        let inner: Map<_, _> = inner;
        *object = outer;
        object.insert("anyOf".into(), json!([inner, {"type": "null"}]));
        return;
    }
    for (keyword, none) in
        [("type", json!("null")), ("enum", Json::Null), ("anyOf", json!({"type": "null"}))]
    {
        match object.get_mut(keyword) {
            Some(Json::Array(all)) if !all.contains(&none) => all.push(none),
            Some(one @ Json::String(_)) if *one != none => *one = json!([one.take(), none]),
            _ => {}
        }
    }
}
