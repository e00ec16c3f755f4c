//! Walks a schema as it is written, before it has been checked and following no reference.

use super::{Keyword, Shape, keyword, standard_spelling};
use crate::json::Value;

/// An object schema directly inside another.
#[derive(Clone, Copy)]
pub struct InnerSchema<'d> {
    /// The keyword that holds it.
    pub keyword: &'static Keyword,
    /// The schema itself.
    pub schema: Value<'d>,
}

/// The object schemas directly inside `schema`, in the order written.
///
/// Gemini's spellings of the keywords count too. A schema that is only an annotation, as that of
/// `contentSchema` is, does not.
pub fn inner_schemas(schema: Value<'_>) -> Vec<InnerSchema<'_>> {
    let mut inner = Vec::new();
    for (name, value) in schema.members() {
        let Some(keyword) = keyword_in_any_spelling(name) else { continue };
        if !keyword.constrains && !keyword.holds_definitions() {
            continue;
        }
        let held = match keyword.shape {
            Shape::Schema | Shape::Additional | Shape::Items | Shape::Schemas => {
                if value.is_object() { vec![value] } else { value.children().collect() }
            }
            Shape::SchemaMap | Shape::Dependencies => value.children().collect(),
            _ => continue,
        };
        let objects = held.into_iter().filter(|schema| schema.is_object());
        inner.extend(objects.map(|schema| InnerSchema { keyword, schema }));
    }
    inner
}

fn keyword_in_any_spelling(name: &str) -> Option<&'static Keyword> {
    // Gemini's `defs` is never respelled, because references name it in their paths.
    if name == "defs" {
        return keyword("$defs");
    }
    keyword(standard_spelling(name).unwrap_or(name))
}

/// `root` and every object schema inside it, in the order written.
pub fn subschemas(root: Value<'_>) -> impl Iterator<Item = Value<'_>> {
    let mut pending = if root.is_object() { vec![root] } else { Vec::new() };
    std::iter::from_fn(move || {
        let schema = pending.pop()?;
        pending.extend(inner_schemas(schema).iter().rev().map(|inner| inner.schema));
        Some(schema)
    })
}
