//! The changes that a fix makes.
//!
//! A [`Document`] cannot be changed, so the edits are made to a copy in `serde_json`'s tree, which
//! keeps the order of keys. Each edit finds its object there by a JSON pointer.

use super::tables::constrains;
use crate::base::{Code, Diagnostic, PlacedValue};
use serde_json::{Value as Json, json};
use sgc_spec::json::{Decimal, Document, Value};
use std::cmp::Reverse;
use std::fmt;

type JsonObject = serde_json::Map<String, Json>;

/// The keywords that may refuse `null`, and that have no list to add it to.
const MAY_REFUSE_NULL: &[&str] =
    &["$ref", "$dynamicRef", "$recursiveRef", "const", "allOf", "oneOf", "not", "if"];

/// What an [`Edit`] does to its object.
#[derive(Clone, Debug)]
pub(super) enum Change {
    /// Adds `"additionalProperties": false`.
    Close,
    /// Requires the property of this name, and lets it be null.
    Require(String),
    /// Requires the property of this name as it is, since it tells the branches of a union apart.
    RequireTag(String),
    /// Renames this keyword, where `anyOf` means the same.
    ToAnyOf(String),
    /// Writes `const` as an `enum` of one value.
    ConstToEnum,
    /// Moves `$ref` into an `anyOf` of one branch, away from the annotations beside it.
    WrapReference,
    /// Sets `"strict": true`.
    Strict,
    /// Starts from the document in JSON Schema's spelling, not in Gemini's.
    Respell,
}

/// A change to one object of a document.
#[derive(Clone, Debug)]
pub(super) struct Edit {
    /// The object's [`Value::id`], which is greater than that of any object around it.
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
            Change::RequireTag(name) => write!(f, "`{name}` is now required, as its union's tag"),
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
    let mut root = editable_copy(document.root())?;
    // An edit can move what is inside its object, so the inner ones go first.
    edits.sort_by_key(|edit| Reverse(edit.id));
    for edit in edits {
        if let Some(Json::Object(object)) = root.pointer_mut(&edit.pointer) {
            edit.change.apply_to(object);
        }
    }
    Ok(format!("{root:#}\n"))
}

impl Change {
    fn apply_to(self, object: &mut JsonObject) {
        match self {
            Self::Close => {
                object.insert("additionalProperties".into(), false.into());
            }
            Self::Strict => {
                object.insert("strict".into(), true.into());
            }
            Self::Require(name) => {
                if let Json::Object(property) = &mut object["properties"][&name] {
                    allow_null(property);
                }
                require(object, name);
            }
            Self::RequireTag(name) => require(object, name),
            Self::ToAnyOf(keyword) => replace_member(object, &keyword, "anyOf", |list| list),
            Self::ConstToEnum => replace_member(object, "const", "enum", |value| json!([value])),
            Self::WrapReference => {
                replace_member(object, "$ref", "anyOf", |target| json!([{"$ref": target}]));
            }
            // The caller has chosen the document to start from.
            Self::Respell => {}
        }
    }
}

/// Fails rather than change a number or overflow the stack.
fn editable_copy(root: Value<'_>) -> Result<Json, Diagnostic> {
    let mut pending = vec![root];
    while let Some(value) = pending.pop() {
        pending.extend(value.children());
        if value.as_number().is_some_and(|number| !survives_copy(number)) {
            let message = "this number would not survive being rewritten";
            return Err(value.diagnostic(Code::CannotFix, message));
        }
    }
    let too_deep = "the source nests too deeply to be rewritten";
    root.to_string().parse().map_err(|_| root.diagnostic(Code::CannotFix, too_deep))
}

/// Whether `serde_json`, whose numbers have 64 bits, writes `number` back with the same value.
fn survives_copy(number: &Decimal) -> bool {
    let Ok(copy) = number.to_string().parse::<Json>() else { return false };
    Decimal::parse(&copy.to_string()).as_ref() == Some(number)
}

/// Gives a member another key and another value, and keeps its position.
fn replace_member(
    object: &mut JsonObject,
    old_key: &str,
    new_key: &str,
    convert: fn(Json) -> Json,
) {
    if let Some(position) = object.keys().position(|key| key == old_key)
        && let Some(value) = object.shift_remove(old_key)
    {
        object.shift_insert(position, new_key.into(), convert(value));
    }
}

fn require(schema: &mut JsonObject, name: String) {
    match schema.entry("required").or_insert(Json::Null) {
        Json::Array(_) => add_option(schema, "required", name.into()),
        other => *other = json!([name]),
    }
}

fn allow_null(schema: &mut JsonObject) {
    if MAY_REFUSE_NULL.iter().any(|&keyword| schema.contains_key(keyword)) {
        // Annotations stay outside, where they describe the property.
        let (constraints, annotations): (JsonObject, JsonObject) =
            std::mem::take(schema).into_iter().partition(|(keyword, _)| constrains(keyword));
        *schema = annotations;
        schema.insert("anyOf".into(), json!([constraints, {"type": "null"}]));
        return;
    }
    add_option(schema, "type", json!("null"));
    add_option(schema, "enum", Json::Null);
    add_option(schema, "anyOf", json!({"type": "null"}));
}

/// Adds `option` to those that `keyword` lists, if the schema has that keyword.
fn add_option(schema: &mut JsonObject, keyword: &str, option: Json) {
    match schema.get_mut(keyword) {
        Some(Json::Array(options)) if !options.contains(&option) => options.push(option),
        Some(only @ Json::String(_)) if *only != option => *only = json!([only.take(), option]),
        _ => {}
    }
}
