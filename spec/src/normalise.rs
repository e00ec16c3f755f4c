//! Finds the wording of a schema: the members that cannot change what it allows.
//!
//! Wording is a string under `title`, `description` or `$comment`, and a list of `examples` that
//! are strings or numbers. A property or a constant with such a name is not wording.
//!
//! A *sample* is a `default`, or a list of any `examples`. It changes nothing either, unless a
//! reference takes it for a schema.

use crate::json::{Document, Value};
use crate::keywords::{Keyword, Shape, keyword};
use rustc_hash::FxHashSet;

/// What a value is to the schema around it.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    Schema,
    /// Its members or items are schemas.
    Schemas,
    /// It lies under an unknown keyword, where a reference may find a schema at any level.
    Unknown,
    /// It lies under an unknown keyword, and its name is that of a map such as `properties`.
    UnknownMap,
    /// It can be left out.
    Wording,
    /// It is data, such as a constant, and all of it counts.
    Data,
}

/// The schema in `text` as compact JSON, without its wording. `None` if `text` is not JSON.
///
/// Lock files hold a digest of this text, so it must stay the same between releases.
pub fn normalised(text: &str) -> Option<String> {
    let document = Document::parse(text, usize::MAX).ok()?;
    let wording = Wording::of(document.root());
    let mut normalised = String::with_capacity(text.len());
    document.root().write(&mut normalised, |member| !wording.includes(member)).ok()?;
    Some(normalised)
}

/// The members of one schema that are wording.
#[derive(Default)]
pub(crate) struct Wording {
    ids: FxHashSet<u32>,
}

impl Wording {
    pub fn of(schema: Value<'_>) -> Self {
        Self::find(schema, false)
    }

    /// The wording, and the samples too if it is certain that no reference leads into one.
    pub fn with_samples(schema: Value<'_>) -> Self {
        let mut wording = Self::find(schema, refers_only_to_definitions(schema));
        for part in schema.descendants().filter(|&part| may_be_misread(part)) {
            for inner in part.descendants() {
                wording.ids.remove(&inner.id());
            }
        }
        wording
    }

    fn find(schema: Value<'_>, includes_samples: bool) -> Self {
        let mut wording = Self::default();
        let mut pending = vec![(schema, Role::Schema)];
        while let Some((parent, parent_role)) = pending.pop() {
            for child in parent.children() {
                if includes_samples && parent_role == Role::Schema && is_sample(child) {
                    wording.ids.insert(child.id());
                    continue;
                }
                match role_of(child, parent_role) {
                    Role::Wording => _ = wording.ids.insert(child.id()),
                    Role::Data => {}
                    role => pending.push((child, role)),
                }
            }
        }
        wording
    }

    pub fn includes(&self, member: Value<'_>) -> bool {
        self.ids.contains(&member.id())
    }
}

/// Whether something inside `value` may look like wording and yet be read.
fn may_be_misread(value: Value<'_>) -> bool {
    let shape_of = |value: Value<'_>| Some(keyword(value.key()?)?.shape);
    let Some(parent) = value.parent() else { return false };
    // A reference may take a map of schemas for a schema, and so its members for keywords.
    let holds_data = matches!(value.key(), Some("const" | "enum"))
        || matches!(
            shape_of(value),
            Some(Shape::SchemaMap | Shape::Dependencies | Shape::NamesMap)
        );
    let is_in_map = matches!(shape_of(parent), Some(Shape::SchemaMap | Shape::Dependencies));
    // A discriminator may have a tag that is called `title`.
    let is_mapping = value.key() == Some("mapping") && parent.key() == Some("discriminator");
    (holds_data && is_in_map) || is_mapping
}

fn role_of(value: Value<'_>, parent_role: Role) -> Role {
    if parent_role == Role::Schemas {
        return Role::Schema;
    }
    let Some(keyword) = value.key().and_then(keyword) else { return Role::Unknown };
    match (parent_role, keyword.name) {
        (_, "const" | "enum") => Role::Data,
        (Role::UnknownMap, _) => Role::Unknown,
        (_, "title" | "description" | "$comment") if value.as_str().is_some() => Role::Wording,
        (Role::Schema, "examples") if holds_no_schema(value) => Role::Wording,
        (Role::Schema, _) => role_in_schema(value, keyword),
        _ => match keyword.shape {
            Shape::SchemaMap | Shape::Dependencies | Shape::NamesMap => Role::UnknownMap,
            _ => Role::Unknown,
        },
    }
}

fn role_in_schema(value: Value<'_>, keyword: &Keyword) -> Role {
    match keyword.shape {
        Shape::Items if value.is_array() => Role::Schemas,
        Shape::Schema | Shape::Additional | Shape::Items => Role::Schema,
        Shape::Schemas | Shape::SchemaMap => Role::Schemas,
        Shape::Any => Role::Unknown,
        // A string called `title` in any other map is a fault, which has to be kept.
        _ => Role::Data,
    }
}

/// A reference can point at an example, but only at one that is a schema.
fn holds_no_schema(examples: Value<'_>) -> bool {
    let is_plain = |example: Value<'_>| example.as_str().is_some() || example.as_number().is_some();
    examples.is_array() && examples.children().all(is_plain)
}

fn is_sample(member: Value<'_>) -> bool {
    member.key() == Some("default") || (member.key() == Some("examples") && member.is_array())
}

/// Whether each reference anywhere in `schema` names a root or one of its definitions. Any other
/// may lead into a sample, if only by way of another file.
fn refers_only_to_definitions(schema: Value<'_>) -> bool {
    let mut pending = vec![schema];
    while let Some(value) = pending.pop() {
        if matches!(value.key(), Some("$ref" | "$dynamicRef" | "$recursiveRef"))
            && value.as_str().is_some_and(|uri| !names_root_or_definition(uri))
        {
            return false;
        }
        pending.extend(value.children());
    }
    true
}

fn names_root_or_definition(uri: &str) -> bool {
    match uri.strip_prefix("#/$defs/").or(uri.strip_prefix("#/definitions/")) {
        // A percent sign can stand for a slash.
        Some(name) => !name.contains(['/', '%']),
        None => uri == "#",
    }
}
