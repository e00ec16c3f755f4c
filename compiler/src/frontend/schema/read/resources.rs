//! Indexes the files of a schema: their resources, identifiers and anchors.
//!
//! A *resource* is a schema with an `$id` of its own, or the root of a file. It gives a base URI
//! and a draft to the schemas below it, and their anchors belong to it. Each file is walked once,
//! and the same walk checks the shape of every keyword, so later code can take shapes for granted.

use super::location::{FileId, SchemaLocation};
use super::references::Shelf;
use crate::base::{Code, Diagnostic, IdVec, Limits, PlacedValue, define_id};
use crate::frontend::schema::algebra::Result;
use crate::frontend::source::Source;
use rustc_hash::FxHashMap;
use sgc_spec::fields::field;
use sgc_spec::json::Value;
use sgc_spec::keywords::{Draft, Oddity, check_schema, keyword};
use sgc_spec::uri;

define_id! {
    /// A [`Resource`] of any of a schema's files.
    pub(super) struct ResourceId;
}

/// A schema with an identifier of its own, and all below it that have none.
pub(super) struct Resource<'d> {
    /// The base of its references. It is empty for a source with no `$id`.
    pub uri: String,
    pub root: SchemaLocation<'d>,
    pub draft: Draft,
    /// What a fragment such as `#name` leads to. The dynamic anchors are here too.
    pub anchors: FxHashMap<&'d str, SchemaLocation<'d>>,
    pub dynamic_anchors: Vec<DynamicAnchor<'d>>,
}

/// A `$dynamicAnchor`, or a `$recursiveAnchor`, which has the empty name.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct DynamicAnchor<'d> {
    pub name: &'d str,
    pub schema: SchemaLocation<'d>,
}

#[derive(Clone, Copy)]
pub(super) struct SchemaInResource<'d> {
    pub schema: SchemaLocation<'d>,
    pub resource: ResourceId,
}

pub(super) struct SchemaFile {
    /// The path from the source's folder. It is empty for the source itself.
    pub path: String,
    /// The resource at the file's root.
    pub resource: ResourceId,
}

/// The source, and every file that its references have led to so far.
pub struct Resources<'d> {
    pub(super) source: &'d Source,
    /// These bound each referenced file.
    pub(super) limits: Limits,
    /// Where the next referenced document is kept.
    pub(super) shelf: &'d Shelf,
    pub(super) files: IdVec<FileId, SchemaFile>,
    pub(super) resources: IdVec<ResourceId, Resource<'d>>,
    /// The first schema to claim each URI.
    pub(super) by_uri: FxHashMap<String, SchemaInResource<'d>>,
    /// The resource of each schema that has been walked.
    owners: FxHashMap<SchemaLocation<'d>, ResourceId>,
    /// The path and text of each referenced file.
    pub texts: Vec<(String, String)>,
    /// Whether any other file has been looked for, even in vain.
    pub has_sought_files: bool,
    pub warnings: Vec<Diagnostic>,
}

impl<'d> Resources<'d> {
    /// Walks the schema at `root`, which is in the text of `source`.
    pub(super) fn new(
        source: &'d Source,
        root: Value<'d>,
        limits: &Limits,
        shelf: &'d Shelf,
    ) -> Result<Self> {
        let mut resources = Self {
            source,
            limits: limits.clone(),
            shelf,
            files: IdVec::default(),
            resources: IdVec::default(),
            by_uri: FxHashMap::default(),
            owners: FxHashMap::default(),
            texts: Vec::new(),
            has_sought_files: false,
            warnings: Vec::new(),
        };
        resources.add_file(String::new(), String::new(), root, Draft::Unstated)?;
        Ok(resources)
    }

    /// The root of the source's schema.
    pub(super) fn root(&self) -> SchemaLocation<'d> {
        self.root_of(self.files[FileId::SOURCE].resource).schema
    }

    pub(super) fn root_of(&self, resource: ResourceId) -> SchemaInResource<'d> {
        SchemaInResource { schema: self.resources[resource].root, resource }
    }

    /// The resource that holds `location`.
    pub(super) fn of(&self, location: SchemaLocation<'d>) -> &Resource<'d> {
        &self.resources[self.owner(location)]
    }

    /// The resource of the nearest schema at or around `location` that has been walked.
    pub(super) fn owner(&self, location: SchemaLocation<'d>) -> ResourceId {
        for value in location.value.ancestors() {
            if let Some(&owner) = self.owners.get(&location.at(value)) {
                return owner;
            }
        }
        self.files[location.file].resource
    }

    /// Names the file of `location` in a diagnostic, unless it is the source itself.
    pub(super) fn in_file(&self, location: SchemaLocation<'d>, error: Diagnostic) -> Diagnostic {
        if location.file == FileId::SOURCE {
            return error;
        }
        error.in_file(&self.files[location.file].path)
    }

    pub(super) fn diagnostic(
        &self,
        location: SchemaLocation<'d>,
        code: Code,
        message: impl Into<String>,
    ) -> Diagnostic {
        self.in_file(location, location.value.diagnostic(code, message))
    }

    /// Walks a new file. `uri` and `draft` hold unless its root says otherwise.
    pub(super) fn add_file(
        &mut self,
        path: String,
        uri: String,
        root: Value<'d>,
        draft: Draft,
    ) -> Result<()> {
        let root = SchemaLocation { value: root, file: self.files.next_id() };
        let resource = self.add_resource(uri, root, draft);
        self.files.push(SchemaFile { path, resource });
        self.walk(root, resource)
    }

    fn add_resource(&mut self, uri: String, root: SchemaLocation<'d>, draft: Draft) -> ResourceId {
        let resource = self.resources.push(Resource {
            uri: uri.clone(),
            root,
            draft,
            anchors: FxHashMap::default(),
            dynamic_anchors: Vec::new(),
        });
        self.by_uri.entry(uri).or_insert(SchemaInResource { schema: root, resource });
        resource
    }

    /// Indexes `start` and the schemas below it that are new, in the order written. `outer` is the
    /// resource around `start`.
    pub(super) fn walk(&mut self, start: SchemaLocation<'d>, outer: ResourceId) -> Result<()> {
        let mut pending = vec![SchemaInResource { schema: start, resource: outer }];
        while let Some(SchemaInResource { schema, resource }) = pending.pop() {
            if self.owners.contains_key(&schema) {
                continue;
            }
            let first_child = pending.len();
            let indexed = self.index_schema(schema, resource, &mut pending);
            indexed.map_err(|error| self.in_file(schema, error))?;
            pending[first_child..].reverse();
        }
        Ok(())
    }

    /// Checks and indexes one schema, and adds its subschemas to `pending`.
    fn index_schema(
        &mut self,
        schema: SchemaLocation<'d>,
        outer: ResourceId,
        pending: &mut Vec<SchemaInResource<'d>>,
    ) -> Result<()> {
        check_schema(schema.value, self.resources[outer].draft)?;
        let owner = self.identify(schema, outer)?;
        self.owners.insert(schema, owner);
        let draft = self.resources[owner].draft;
        for (name, value) in schema.value.members() {
            let Some(keyword) = keyword(name).filter(|keyword| keyword.is_in(draft)) else {
                continue;
            };
            if let Some(oddity) = keyword.oddity(value, draft) {
                self.warn_of_oddity(schema.at(value), name, oddity);
                continue;
            }
            keyword.check(value, draft)?;
            for subschema in keyword.subschemas(value) {
                pending.push(SchemaInResource { schema: schema.at(subschema), resource: owner });
            }
            self.resources[owner].note_anchor(schema, name, value);
        }
        Ok(())
    }

    /// Warns once for each keyword.
    fn warn_of_oddity(&mut self, location: SchemaLocation<'d>, name: &str, oddity: Oddity) {
        let (reading, help) = match oddity {
            Oddity::Unset => ("as if it were left out", "remove it"),
            Oddity::OtherDraft => (
                "as another draft has it",
                "draft 4 takes a boolean beside the bound, and later ones the bound itself",
            ),
        };
        let message =
            format!("`{name}` cannot be {} here, and is read {reading}", location.value.describe());
        if self.warnings.iter().all(|warning| warning.message() != message) {
            let warning = self.diagnostic(location, Code::NonstandardKeyword, message);
            self.warnings.push(warning.with_help(help));
        }
    }

    /// Reads a schema's `$schema` and identifier, and returns the resource that it belongs to.
    fn identify(&mut self, schema: SchemaLocation<'d>, outer: ResourceId) -> Result<ResourceId> {
        let is_root = self.resources[outer].root == schema;
        let mut draft = self.resources[outer].draft;
        if is_root || text_of(schema, "$id").is_some() {
            draft = self.stated_draft(schema)?.unwrap_or(draft);
        }
        if is_root {
            self.resources[outer].draft = draft;
        }
        let is_hidden_by_ref = draft <= Draft::Seven && text_of(schema, "$ref").is_some();
        if is_hidden_by_ref && !is_root {
            return Ok(outer);
        }
        let Some(identifier) = identifier(schema, draft) else { return Ok(outer) };
        let (path, anchor) = uri::split_fragment(identifier);
        let owner =
            if path.is_empty() { outer } else { self.claim_uri(schema, outer, path, draft) };
        if !anchor.is_empty() {
            self.resources[owner].anchors.entry(anchor).or_insert(schema);
        }
        Ok(owner)
    }

    /// The draft that the `$schema` of `schema` names, if it has that keyword.
    fn stated_draft(&mut self, schema: SchemaLocation<'d>) -> Result<Option<Draft>> {
        let Some(value) = field(schema.value, "$schema") else { return Ok(None) };
        if let Some(draft) = Draft::named(value)? {
            return Ok(Some(draft));
        }
        let message = format!("the meta-schema {value} is unknown; every keyword applies");
        self.warnings.push(self.diagnostic(schema.at(value), Code::UnknownDraft, message));
        Ok(Some(Draft::Unstated))
    }

    /// Lets references reach `schema` by `path`, and returns the resource that it belongs to.
    fn claim_uri(
        &mut self,
        schema: SchemaLocation<'d>,
        outer: ResourceId,
        path: &str,
        draft: Draft,
    ) -> ResourceId {
        let around = &mut self.resources[outer];
        let uri = uri::join(&around.uri, path);
        if around.root == schema {
            around.uri.clone_from(&uri);
        }
        // With no `$schema`, `id` may be a mere annotation: it names, but starts no resource.
        let is_mere_name = draft == Draft::Unstated && text_of(schema, "$id").is_none();
        if is_mere_name || uri == around.uri {
            self.by_uri.entry(uri).or_insert(SchemaInResource { schema, resource: outer });
            return outer;
        }
        self.add_resource(uri, schema, draft)
    }
}

impl<'d> Resource<'d> {
    /// Notes the anchor that a keyword of `schema` sets, if it sets one.
    fn note_anchor(&mut self, schema: SchemaLocation<'d>, keyword: &str, value: Value<'d>) {
        match (keyword, value.as_str()) {
            ("$anchor", Some(name)) => {
                self.anchors.insert(name, schema);
            }
            ("$dynamicAnchor", Some(name)) => {
                self.anchors.entry(name).or_insert(schema);
                self.dynamic_anchors.push(DynamicAnchor { name, schema });
            }
            ("$recursiveAnchor", _) if value.as_bool() == Some(true) => {
                self.dynamic_anchors.push(DynamicAnchor { name: "", schema });
            }
            _ => {}
        }
    }
}

fn identifier(schema: SchemaLocation<'_>, draft: Draft) -> Option<&str> {
    match draft {
        Draft::Four => text_of(schema, "id"),
        Draft::Unstated => text_of(schema, "$id").or(text_of(schema, "id")),
        _ => text_of(schema, "$id"),
    }
}

/// The value of `keyword` in `schema`, if that is a string.
fn text_of<'d>(schema: SchemaLocation<'d>, keyword: &str) -> Option<&'d str> {
    schema.value.get(keyword)?.as_str()
}
