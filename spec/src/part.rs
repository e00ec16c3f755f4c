//! Takes one part out of a document, such as a schema out of an OpenAPI file.
//!
//! The part becomes a source of its own. Whatever it refers to in the document is copied into its
//! `$defs`, so nothing later needs the document, and an edit elsewhere in it changes nothing.

mod references;

use crate::json::{Builder, Document, Value, ValueKind, escape_pointer_step};
use crate::keywords::openapi::{Discriminator, is_definition, is_reference};
use crate::keywords::{keyword, subschemas};
use crate::{Code, Fault, uri};
use references::{References, Target};
use rustc_hash::{FxHashMap, FxHashSet};

/// An error lists at most this many of the keys that a pointer could have had.
const MAX_LISTED_KEYS: usize = 10;

/// A part of a document, as a text that stands alone.
pub struct Part {
    /// Indented JSON.
    pub text: String,
    /// For each value of that text, by its id, the id of the value that it is a copy of.
    pub original_ids: Vec<u32>,
}

impl Part {
    /// The value at `pointer`, which may be percent-encoded as in a URI.
    pub fn find<'d>(document: &'d Document, pointer: &str) -> Result<Value<'d>, Fault> {
        let root = document.root();
        let found = root.find(pointer).or_else(|| root.find(&uri::decode(pointer)));
        found.ok_or_else(|| nothing_at(root, pointer))
    }

    /// Copies `root`, with all that it refers to in its document.
    pub fn new(root: Value<'_>) -> Result<Self, Fault> {
        let mut plan = Plan {
            references: References::new(root),
            definitions: Vec::new(),
            names: FxHashMap::default(),
            taken_names: FxHashSet::default(),
            new_strings: FxHashMap::default(),
            dropped: FxHashSet::default(),
        };
        // A schema that inherits a discriminator needs its name, which is its tag.
        let is_named = is_definition(root) && plan.references.inherits_discriminator(root);
        let root_reference = is_named.then(|| plan.reference_to(root));
        plan.visit(root)?;
        let mut visited = 0;
        while let Some(&definition) = plan.definitions.get(visited) {
            plan.visit(definition)?;
            visited += 1;
        }
        plan.write(root, root_reference)
    }
}

fn nothing_at(root: Value<'_>, pointer: &str) -> Fault {
    let fault = Fault::new(Code::UnresolvedRef, format!("nothing is at `#{pointer}`"));
    let mut starts = pointer.rmatch_indices('/').map(|(slash, _)| &pointer[..slash]);
    let Some(deepest) = starts.find_map(|start| root.find(start)) else {
        return fault.with_help("a JSON pointer starts with `/`");
    };
    let missing = pointer.get(deepest.pointer().len() + 1..).unwrap_or_default();
    let mut keys: Vec<_> = deepest.members().map(|(key, _)| key).collect();
    keys.sort_by_key(|key| strsim::osa_distance(key, missing));
    keys.truncate(MAX_LISTED_KEYS);
    let fault = fault.at(deepest.key_span());
    if keys.is_empty() { fault } else { fault.with_help(format!("this has {}", keys.join(", "))) }
}

/// What to copy, and how it changes. The maps and sets hold the ids of values.
struct Plan<'d> {
    references: References<'d>,
    /// The schemas that go into `$defs`, in the order found.
    definitions: Vec<Value<'d>>,
    names: FxHashMap<u32, String>,
    taken_names: FxHashSet<String>,
    /// The new text of each reference.
    new_strings: FxHashMap<u32, String>,
    /// The identifiers and maps of definitions, for which the new references have no use.
    dropped: FxHashSet<u32>,
}

impl<'d> Plan<'d> {
    /// Plans the copy of `top` and of the schemas inside it.
    fn visit(&mut self, top: Value<'d>) -> Result<(), Fault> {
        let mut dropped_here = FxHashSet::default();
        for schema in subschemas(top) {
            if schema.ancestors().any(|around| dropped_here.contains(&around.id())) {
                continue;
            }
            for (name, value) in schema.members() {
                let holds_definitions = keyword(name).is_some_and(|it| it.holds_definitions());
                if name == "$id" || holds_definitions {
                    dropped_here.insert(value.id());
                } else if matches!(name, "$dynamicRef" | "$recursiveRef") {
                    let message = format!("`{name}` cannot be taken out of its document");
                    let fault = value.fault(Code::UnsupportedConstruct, message);
                    return Err(fault.with_help("compile a schema whose `$ref` names this part"));
                } else if name == "$ref" {
                    self.redirect(value)?;
                }
            }
            if let Some(discriminator) = Discriminator::of(schema) {
                self.visit_discriminator(discriminator)?;
            }
        }
        self.dropped.extend(dropped_here);
        Ok(())
    }

    fn visit_discriminator(&mut self, discriminator: Discriminator<'d>) -> Result<(), Fault> {
        for (_, target) in discriminator.mapping() {
            if target.as_str().is_some_and(is_reference) {
                self.redirect(target)?;
            }
        }
        let owner = discriminator.owner;
        if discriminator.is_inherited() && is_definition(owner) {
            for sibling in owner.parent().into_iter().flat_map(Value::children) {
                if self.references.bases(sibling).iter().any(|base| base.id() == owner.id()) {
                    self.reference_to(sibling);
                }
            }
        }
        Ok(())
    }

    fn redirect(&mut self, reference: Value<'d>) -> Result<(), Fault> {
        let text = match self.references.resolve(reference)? {
            Target::Inside(target) => self.reference_to(target),
            Target::Outside(text) => text,
            Target::NotAString => return Ok(()),
        };
        self.new_strings.insert(reference.id(), text);
        Ok(())
    }

    /// Has `target` copied into `$defs`, and gives the reference to the copy.
    fn reference_to(&mut self, target: Value<'d>) -> String {
        let name = self.names.entry(target.id()).or_insert_with(|| {
            let mut name = name_of(target);
            while !self.taken_names.insert(name.clone()) {
                name.push('_');
            }
            self.definitions.push(target);
            name
        });
        format!("#/$defs/{}", escape_pointer_step(name).replace('%', "%25"))
    }

    fn write(&self, root: Value<'d>, root_reference: Option<String>) -> Result<Part, Fault> {
        let builder = Builder::new(usize::MAX);
        let mut copy = PartWriter { plan: self, builder, original_ids: Vec::new() };
        if root.is_object() {
            copy.push(None, ValueKind::Object, root)?;
            let mut drafts = root.ancestors().filter_map(|schema| schema.get("$schema"));
            if let Some(draft) = drafts.next().filter(|_| root.get("$schema").is_none()) {
                copy.value(Some("$schema"), draft)?;
            }
            match root_reference {
                Some(text) => copy.push(Some("$ref"), ValueKind::String(text.into()), root)?,
                None => root.members().try_for_each(|(key, value)| copy.member(key, value))?,
            }
            if !self.definitions.is_empty() {
                copy.push(Some("$defs"), ValueKind::Object, root)?;
                for &definition in &self.definitions {
                    copy.value(Some(&self.names[&definition.id()]), definition)?;
                }
                copy.builder.close(0)?;
            }
            copy.builder.close(0)?;
        } else {
            copy.value(None, root)?;
        }
        let document = copy.builder.finish().expect("a value has been copied");
        Ok(Part { text: format!("{:#}\n", document.root()), original_ids: copy.original_ids })
    }
}

/// A definition keeps its name. Anything else is named by its path from the nearest one.
fn name_of(target: Value<'_>) -> String {
    let named = target.ancestors().find(|&schema| is_definition(schema));
    let start = named.map_or(0, |named| named.pointer().len());
    let path = target.pointer()[start..].replace('/', ".");
    format!("{}{path}", named.and_then(Value::key).unwrap_or("document"))
}

struct PartWriter<'p, 'd> {
    plan: &'p Plan<'d>,
    builder: Builder,
    original_ids: Vec<u32>,
}

impl PartWriter<'_, '_> {
    fn member(&mut self, key: &str, value: Value<'_>) -> Result<(), Fault> {
        if self.plan.dropped.contains(&value.id()) { Ok(()) } else { self.value(Some(key), value) }
    }

    fn value(&mut self, key: Option<&str>, top: Value<'_>) -> Result<(), Fault> {
        // `None` closes an array or object.
        let mut pending = vec![Some(top)];
        while let Some(task) = pending.pop() {
            let Some(value) = task else {
                self.builder.close(0)?;
                continue;
            };
            let kind = match self.plan.new_strings.get(&value.id()) {
                Some(text) => ValueKind::String(text.as_str().into()),
                None => value.kind().clone(),
            };
            self.push(if value.id() == top.id() { key } else { value.key() }, kind, value)?;
            if value.has_idle_point() {
                self.builder.mark_point();
            }
            if value.is_array() || value.is_object() {
                pending.push(None);
                let kept = value.children().filter(|it| !self.plan.dropped.contains(&it.id()));
                pending.extend(kept.rev().map(Some));
            }
        }
        Ok(())
    }

    fn push(
        &mut self,
        key: Option<&str>,
        kind: ValueKind,
        original: Value<'_>,
    ) -> Result<(), Fault> {
        if let Some(key) = key {
            self.builder.key(key, original.key_span());
        }
        self.original_ids.push(original.id());
        self.builder.push(kind, original.span())
    }
}
