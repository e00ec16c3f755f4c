//! A schema's text without what cannot change its grammar, for the compile cache's key.
//!
//! Only strings under `title`, `description` and `$comment` go, and `examples` that are strings or
//! numbers. A property or a constant with such a name stays.

use super::read::{Shape, keyword};
use crate::json::{Document, Value};
use rustc_hash::FxHashSet;

/// What a value is to the schema around it.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    Schema,
    /// Its members or items are schemas.
    Schemas,
    /// Under an unknown keyword, where a reference may find a schema at any level.
    Unknown,
}

/// Compact JSON with the same meaning and key order; `None` if `text` is not JSON.
pub(crate) fn normalised(text: &str) -> Option<String> {
    normalised_document(&Document::parse(text, usize::MAX).ok()?)
}

/// As [`normalised`], for a text that has been parsed.
pub(crate) fn normalised_document(document: &Document) -> Option<String> {
    let (mut dropped, mut pending) = (FxHashSet::default(), vec![(document.root(), Role::Schema)]);
    while let Some((value, role)) = pending.pop() {
        for child in value.children() {
            let known = child.key().and_then(keyword).filter(|_| role != Role::Schemas);
            let role = match (role, known.map(|keyword| (keyword.name, keyword.shape))) {
                (_, Some(("title" | "description" | "$comment", _)))
                    if child.as_str().is_some() =>
                {
                    dropped.insert(child.id());
                    continue;
                }
                (Role::Schema, Some(("examples", _))) if is_unreferenced_list(child) => {
                    dropped.insert(child.id());
                    continue;
                }
                (_, Some(("const" | "enum", _))) => continue,
                (Role::Schemas, _) => Role::Schema,
                (Role::Schema, Some((_, Shape::Items))) if child.is_array() => Role::Schemas,
                (Role::Schema, Some((_, Shape::Schema | Shape::Additional | Shape::Items))) => {
                    Role::Schema
                }
                (Role::Schema, Some((_, Shape::Schemas | Shape::SchemaMap))) => Role::Schemas,
                // A string in any other map is a fault, which must not be dropped.
                (Role::Schema, Some((_, shape))) if shape != Shape::Any => continue,
                (
                    Role::Unknown,
                    Some((_, Shape::SchemaMap | Shape::Dependencies | Shape::NamesMap)),
                ) => {
                    pending.extend(
                        child.children().filter(|c| is_safe(*c)).map(|c| (c, Role::Unknown)),
                    );
                    continue;
                }
                _ => Role::Unknown,
            };
            pending.push((child, role));
        }
    }
    let mut out = String::with_capacity(document.root().span().len());
    document.root().write(&mut out, |member| !dropped.contains(&member.id())).ok()?;
    Some(out)
}

/// A reference can point at an example only if the example is a schema.
fn is_unreferenced_list(examples: Value<'_>) -> bool {
    examples.is_array()
        && examples.children().all(|e| e.as_str().is_some() || e.as_number().is_some())
}

/// Whether a member of what may be a map of schemas is surely not a constant.
fn is_safe(member: Value<'_>) -> bool {
    !matches!(member.key(), Some("const" | "enum"))
}
