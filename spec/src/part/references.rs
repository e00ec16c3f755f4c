//! Finds what the references in a document name, as far as that lies in the document itself.

use crate::fields::text_field;
use crate::json::Value;
use crate::keywords::looks_like_schema;
use crate::keywords::openapi::Discriminator;
use crate::{Code, Fault, uri};
use rustc_hash::FxHashMap;

pub(super) enum Target<'d> {
    Inside(Value<'d>),
    /// In another file, which this reference names from the document's root.
    Outside(String),
    /// The compiler reports this, if the reference is ever followed.
    NotAString,
}

pub(super) struct References<'d> {
    root: Value<'d>,
    /// The schemas that have an `$id`, by their URIs.
    resources: FxHashMap<String, Value<'d>>,
}

impl<'d> References<'d> {
    /// For the document that holds `value`.
    pub fn new(value: Value<'d>) -> Self {
        let root = value.ancestors().last().unwrap_or(value);
        let mut resources = FxHashMap::default();
        for schema in root.descendants().filter(|&schema| identifier(schema).is_some()) {
            resources.entry(base_uri(schema)).or_insert(schema);
        }
        Self { root, resources }
    }

    pub fn resolve(&self, reference: Value<'d>) -> Result<Target<'d>, Fault> {
        let Some(text) = reference.as_str() else { return Ok(Target::NotAString) };
        let (path, fragment) = uri::split_fragment(text);
        let base = base_uri(reference);
        let target_uri = if path.is_empty() { base } else { uri::join(&base, path) };
        let starts = match self.resources.get(&target_uri) {
            Some(&resource) => vec![resource],
            // In a request a schema is its own root, and in an OpenAPI document it is not.
            None if path.is_empty() => {
                let schema = reference.ancestors().filter(|&it| looks_like_schema(it)).last();
                let document = (!fragment.is_empty()).then_some(self.root);
                document.into_iter().chain(schema).collect()
            }
            None => {
                let path = uri::relative(&base_uri(self.root), &target_uri).unwrap_or(target_uri);
                let hash = if fragment.is_empty() { "" } else { "#" };
                return Ok(Target::Outside(format!("{path}{hash}{fragment}")));
            }
        };
        let fragment = uri::decode(fragment);
        match starts.into_iter().find_map(|start| follow_fragment(start, &fragment)) {
            Some(target) => Ok(Target::Inside(target)),
            None => {
                let message = format!("the reference {reference} leads nowhere: nothing is there");
                Err(reference.fault(Code::UnresolvedRef, message))
            }
        }
    }

    /// `schema`, and all that it extends by `allOf` and `$ref` within the document.
    pub fn bases(&self, schema: Value<'d>) -> Vec<Value<'d>> {
        let mut bases = vec![schema];
        let mut visited = 0;
        while let Some(&base) = bases.get(visited) {
            let mut next: Vec<_> =
                base.get("allOf").into_iter().flat_map(Value::children).collect();
            if let Some(Ok(Target::Inside(target))) = base.get("$ref").map(|it| self.resolve(it)) {
                next.push(target);
            }
            next.retain(|new| bases.iter().all(|known| known.id() != new.id()));
            bases.extend(next);
            visited += 1;
        }
        bases
    }

    pub fn inherits_discriminator(&self, schema: Value<'d>) -> bool {
        let mut discriminators = self.bases(schema).into_iter().filter_map(Discriminator::of);
        discriminators.any(|it| it.is_inherited() || it.owner.id() != schema.id())
    }
}

/// The URI of a schema's `$id`, unless that is only an anchor.
fn identifier(schema: Value<'_>) -> Option<&str> {
    let (path, _) = uri::split_fragment(text_field(schema, "$id")?);
    (!path.is_empty()).then_some(path)
}

/// The URI that the identifiers around `value` give it. It is empty if there are none.
fn base_uri(value: Value<'_>) -> String {
    let identifiers: Vec<_> = value.ancestors().filter_map(identifier).collect();
    identifiers.iter().rev().fold(String::new(), |base, path| uri::join(&base, path))
}

fn follow_fragment<'d>(start: Value<'d>, fragment: &str) -> Option<Value<'d>> {
    if fragment.is_empty() || fragment.starts_with('/') {
        return start.find(fragment);
    }
    let has_anchor = |schema| {
        let old_anchor = text_field(schema, "$id").and_then(|id| id.strip_prefix('#'));
        text_field(schema, "$anchor").or(old_anchor) == Some(fragment)
    };
    let base = base_uri(start);
    start.descendants().find(|&schema| has_anchor(schema) && base_uri(schema) == base)
}
