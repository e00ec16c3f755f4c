//! Finds what a reference names.
//!
//! Each document is walked once, to check its keywords' shapes and to note its identifiers and
//! anchors. Other files come only from the source's resolver, and only when referred to.

use super::dialect::{Draft, check_schema, keyword};
use super::uri;
use crate::frontend::schema::algebra::Result;
use crate::json::{Document, Value};
use crate::{Diagnostic, Source};
use rustc_hash::FxHashMap;
use std::cell::OnceCell;

/// A folder that links to itself would otherwise give new files for ever.
const MAX_FILES: usize = 2_000;

/// Keeps referenced documents alive, so that values can borrow from them while more are added.
#[derive(Default)]
pub struct Shelf(OnceCell<(Document, Box<Shelf>)>);

/// A value in the source (file 0) or in a referenced file.
#[derive(Clone, Copy)]
pub struct Place<'d> {
    pub value: Value<'d>,
    file: usize,
}

impl<'d> Place<'d> {
    pub fn id(self) -> (usize, u32) {
        (self.file, self.value.id())
    }

    /// Another value of the same file.
    pub fn at(self, value: Value<'d>) -> Self {
        Self { value, ..self }
    }
}

/// A schema with an identifier of its own, and all below it that have none.
pub struct Resource<'d> {
    uri: String,
    root: Place<'d>,
    pub draft: Draft,
    anchors: FxHashMap<&'d str, Place<'d>>,
    /// `$recursiveAnchor` is the dynamic anchor with an empty name.
    pub dynamic_anchors: Vec<(&'d str, Place<'d>)>,
}

struct File {
    path: String,
    /// The resource at the file's root.
    resource: usize,
}

pub struct Resources<'d> {
    source: &'d Source,
    nesting: usize,
    shelf: &'d Shelf,
    files: Vec<File>,
    resources: Vec<Resource<'d>>,
    by_uri: FxHashMap<String, (Place<'d>, usize)>,
    /// The resource of each schema that has been walked.
    owners: FxHashMap<(usize, u32), usize>,
    /// The path and text of each file that was read.
    pub texts: Vec<(String, String)>,
    pub warnings: Vec<Diagnostic>,
}

impl<'d> Resources<'d> {
    pub fn new(
        source: &'d Source,
        root: Value<'d>,
        nesting: usize,
        shelf: &'d Shelf,
    ) -> Result<Self> {
        let mut this = Self {
            source,
            nesting,
            shelf,
            files: Vec::new(),
            resources: Vec::new(),
            by_uri: FxHashMap::default(),
            owners: FxHashMap::default(),
            texts: Vec::new(),
            warnings: Vec::new(),
        };
        this.add_file(String::new(), String::new(), root, Draft::Unstated)?;
        Ok(this)
    }

    pub fn root(&self) -> Place<'d> {
        self.resources[0].root
    }

    /// The resource that holds a schema that has been walked.
    pub fn of(&self, schema: Place<'d>) -> &Resource<'d> {
        &self.resources[self.owner(schema)]
    }

    fn owner(&self, place: Place<'d>) -> usize {
        std::iter::successors(Some(place.value), |value| value.parent())
            .find_map(|value| self.owners.get(&place.at(value).id()).copied())
            .unwrap_or(self.files[place.file].resource)
    }

    /// Names the file of `place` in a diagnostic, unless it is the source itself.
    pub fn in_file(&self, place: Place<'d>, diagnostic: Diagnostic) -> Diagnostic {
        if place.file == 0 { diagnostic } else { diagnostic.in_file(&self.files[place.file].path) }
    }

    pub fn diagnostic(
        &self,
        place: Place<'d>,
        code: &str,
        message: impl Into<String>,
    ) -> Diagnostic {
        self.in_file(place, place.value.diagnostic(code, message))
    }

    fn add_file(&mut self, path: String, uri: String, root: Value<'d>, draft: Draft) -> Result<()> {
        let root = Place { value: root, file: self.files.len() };
        let resource = self.add_resource(uri, root, draft);
        self.files.push(File { path, resource });
        self.walk(root, resource)?;
        self.files[root.file].resource = self.owner(root);
        Ok(())
    }

    fn add_resource(&mut self, uri: String, root: Place<'d>, draft: Draft) -> usize {
        let (anchors, dynamic_anchors) = Default::default();
        self.by_uri.entry(uri.clone()).or_insert((root, self.resources.len()));
        self.resources.push(Resource { uri, root, draft, anchors, dynamic_anchors });
        self.resources.len() - 1
    }

    fn walk(&mut self, start: Place<'d>, owner: usize) -> Result<()> {
        let mut pending = vec![(start, owner)];
        while let Some((schema, owner)) = pending.pop() {
            let at = pending.len();
            self.visit(schema, owner, &mut pending).map_err(|error| self.in_file(schema, error))?;
            pending[at..].reverse();
        }
        Ok(())
    }

    fn visit(
        &mut self,
        schema: Place<'d>,
        outer: usize,
        below: &mut Vec<(Place<'d>, usize)>,
    ) -> Result<()> {
        if self.owners.contains_key(&schema.id()) {
            return Ok(());
        }
        check_schema(schema.value, self.resources[outer].draft)?;
        let owner = self.identify(schema, outer)?;
        self.owners.insert(schema.id(), owner);
        let resource = &mut self.resources[owner];
        for (name, value) in schema.value.members() {
            let Some(keyword) = keyword(name).filter(|k| k.is_in(resource.draft)) else { continue };
            keyword.check(value, resource.draft)?;
            below.extend(keyword.subschemas(value).into_iter().map(|sub| (schema.at(sub), owner)));
            match (name, value.as_str()) {
                ("$anchor", Some(anchor)) => drop(resource.anchors.insert(anchor, schema)),
                ("$dynamicAnchor", Some(anchor)) => {
                    resource.anchors.entry(anchor).or_insert(schema);
                    resource.dynamic_anchors.push((anchor, schema));
                }
                ("$recursiveAnchor", _) if value.as_bool() == Some(true) => {
                    resource.dynamic_anchors.push(("", schema));
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Reads a schema's `$schema` and identifier, and returns the resource that it belongs to.
    fn identify(&mut self, schema: Place<'d>, outer: usize) -> Result<usize> {
        let is_root = self.resources[outer].root.id() == schema.id();
        let mut draft = self.resources[outer].draft;
        let text = |key| schema.value.get(key).and_then(Value::as_str);
        if let Some(value) =
            schema.value.get("$schema").filter(|_| is_root || text("$id").is_some())
        {
            draft = Draft::named(value)?.unwrap_or_else(|| {
                let message = format!("the meta-schema {value} is unknown; every keyword applies");
                self.warnings.push(self.diagnostic(schema.at(value), "unknown-draft", message));
                Draft::Unstated
            });
        }
        let id = match draft {
            _ if draft <= Draft::Seven && text("$ref").is_some() && !is_root => None,
            Draft::Four => text("id"),
            Draft::Unstated => text("$id").or(text("id")),
            _ => text("$id"),
        };
        let (path, anchor) = id.map_or(("", ""), |id| id.split_once('#').unwrap_or((id, "")));
        let mut owner = outer;
        if is_root {
            self.resources[outer].draft = draft;
        }
        if !path.is_empty() {
            let uri = uri::join(&self.resources[outer].uri, path);
            if is_root {
                self.resources[outer].uri.clone_from(&uri);
            }
            // With no `$schema`, `id` may be a mere annotation: it names, but starts no resource.
            let is_alias = draft == Draft::Unstated && text("$id").is_none();
            if is_root || is_alias || uri == self.resources[outer].uri {
                self.by_uri.entry(uri).or_insert((schema, outer));
            } else {
                owner = self.add_resource(uri, schema, draft);
            }
        }
        if !anchor.is_empty() {
            self.resources[owner].anchors.entry(anchor).or_insert(schema);
        }
        Ok(owner)
    }

    /// The schema that the string at `reference` names.
    pub fn resolve(&mut self, reference: Place<'d>) -> Result<Place<'d>> {
        let text = reference.value.as_str().unwrap_or_default();
        let (path, fragment) = text.split_once('#').unwrap_or((text, ""));
        let owner = self.owner(reference);
        let (root, resource) = if path.is_empty() {
            (self.resources[owner].root, owner)
        } else {
            let uri = uri::join(&self.resources[owner].uri, path);
            match self.by_uri.get(&uri) {
                Some(&found) => found,
                None => self.load(reference, path, uri)?,
            }
        };
        let fragment = uri::decode(fragment);
        let target = match fragment.is_empty() || fragment.starts_with('/') {
            true => root.value.find(&fragment).map(|value| root.at(value)),
            false => self.resources[resource].anchors.get(&*fragment).copied(),
        };
        let Some(target) = target else {
            let error = self.unresolved(reference, "nothing is there");
            return Err(match nearest(root.value, &fragment) {
                Some(pointer) => error.with_help(format!("did you mean `{path}#{pointer}`?")),
                None => error,
            });
        };
        // The target may lie under a keyword that is not known to hold schemas.
        self.walk(target, self.owner(target))?;
        Ok(target)
    }

    fn unresolved(&self, reference: Place<'d>, why: &str) -> Diagnostic {
        let (key, text) = (reference.value.key().unwrap_or_default(), reference.value);
        self.diagnostic(reference, "unresolved-ref", format!("`{key}` {text} leads nowhere: {why}"))
    }

    /// Reads the file for `uri`, taking a document's identifier to stand for its own path.
    fn load(
        &mut self,
        reference: Place<'d>,
        written: &str,
        uri: String,
    ) -> Result<(Place<'d>, usize)> {
        let from = &self.files[reference.file];
        let path = uri::relative(&self.resources[from.resource].uri, &uri)
            .filter(|path| uri::is_relative(written) || !path.starts_with("../"))
            .map(|path| uri::join(&from.path, &uri::decode(&path)))
            .filter(|path| uri::is_relative(path));
        let (Some(path), Some(resolver)) = (path, &self.source.resolver) else {
            let error = self.unresolved(reference, "it is not in this schema");
            return Err(error.with_help(match self.root().value.find(written) {
                Some(_) => format!("did you mean `#{written}`?"),
                None if uri::is_relative(written) => {
                    "give the source a resolver to read files".into()
                }
                None => {
                    "nothing is fetched: save it beside the schema, and use a relative path".into()
                }
            }));
        };
        if let Some(file) = self.files.iter().find(|file| file.path == path) {
            return Ok((self.resources[file.resource].root, file.resource));
        }
        if self.files.len() > MAX_FILES {
            return Err(self.unresolved(reference, &format!("{MAX_FILES} files are already open")));
        }
        let bytes = resolver(&path)
            .map_err(|error| self.unresolved(reference, &format!("cannot read {path}: {error}")))?;
        let text = crate::source::decode(&bytes).map_err(|error| error.in_file(&path))?;
        let document = crate::json::parse_any(&text, self.nesting).map_err(|e| e.in_file(&path))?;
        let (document, rest) = self.shelf.0.get_or_init(|| (document, Box::default()));
        self.shelf = rest;
        self.texts.push((path.clone(), text));
        self.add_file(path, uri.clone(), document.root(), self.of(reference).draft)?;
        Ok(self.by_uri[&uri])
    }
}

/// A pointer that exists and differs from `pointer` only by a slip.
fn nearest(root: Value<'_>, pointer: &str) -> Option<String> {
    let (parent, name) = pointer.rsplit_once('/')?;
    let parents = [parent, "/$defs", "/definitions"].into_iter().filter_map(|p| root.find(p));
    let candidates = parents.flat_map(Value::members);
    let distances = candidates.map(|(key, value)| (strsim::osa_distance(key, name), value));
    let (distance, value) = distances.min_by_key(|&(distance, _)| distance)?;
    (distance <= name.len().div_ceil(4)).then(|| value.pointer()[root.pointer().len()..].to_owned())
}
