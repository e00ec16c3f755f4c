//! Finds the schema that a reference names, and reads another file if it has to.
//!
//! Nothing is fetched. Other files come only from the source's resolver, by a relative path, and
//! only when a reference to them is followed.

use super::location::SchemaLocation;
use super::resources::{Resources, SchemaInResource};
use crate::base::{Code, Diagnostic};
use crate::frontend::schema::algebra::Result;
use crate::frontend::source::{self, Format, size};
use sgc_spec::json::{Document, Value, parse_any};
use sgc_spec::uri;
use std::cell::OnceCell;

/// The most referenced files. A folder that links to itself would otherwise give new ones for ever.
const MAX_FILES: usize = 2_000;
/// A name is suggested if it takes at most one edit for this many bytes. More edits would suggest
/// names that have nothing to do with the one written.
const BYTES_PER_EDIT: usize = 4;

/// Keeps referenced documents alive, so that values can borrow from them while more are added. It
/// is a linked list, which can grow through a shared reference.
#[derive(Default)]
pub struct Shelf(OnceCell<KeptDocument>);

struct KeptDocument {
    document: Document,
    rest: Box<Shelf>,
}

impl<'d> Resources<'d> {
    /// The schema that the string at `reference` names.
    pub(super) fn resolve(&mut self, reference: SchemaLocation<'d>) -> Result<SchemaLocation<'d>> {
        let (path, fragment) = uri::split_fragment(reference.value.as_str().unwrap_or_default());
        let base = self.resolve_path(reference, path)?;
        let fragment = uri::decode(fragment);
        let Some(target) = self.resolve_fragment(base, &fragment) else {
            let error = self.unresolved(reference, "nothing is there");
            return Err(match similar_pointer(base.schema.value, &fragment) {
                Some(pointer) => error.with_help(format!("did you mean `{path}#{pointer}`?")),
                None => error,
            });
        };
        // The target may lie under a keyword that is not known to hold schemas.
        self.walk(target, self.owner(target))?;
        Ok(target)
    }

    /// The schema that `path`, the part of `reference` before its `#`, names.
    fn resolve_path(
        &mut self,
        reference: SchemaLocation<'d>,
        path: &str,
    ) -> Result<SchemaInResource<'d>> {
        let owner = self.owner(reference);
        if path.is_empty() {
            return Ok(self.root_of(owner));
        }
        let uri = uri::join(&self.resources[owner].uri, path);
        match self.by_uri.get(&uri) {
            Some(&known) => Ok(known),
            None => self.load(reference, path, uri),
        }
    }

    /// Follows a JSON pointer from `base`, or looks up an anchor of its resource.
    fn resolve_fragment(
        &self,
        base: SchemaInResource<'d>,
        fragment: &str,
    ) -> Option<SchemaLocation<'d>> {
        let is_pointer = fragment.is_empty() || fragment.starts_with('/');
        if is_pointer {
            return Some(base.schema.at(base.schema.value.find(fragment)?));
        }
        self.resources[base.resource].anchors.get(fragment).copied()
    }

    /// The root of the file for `uri`, which `reference` writes as `written`.
    fn load(
        &mut self,
        reference: SchemaLocation<'d>,
        written: &str,
        uri: String,
    ) -> Result<SchemaInResource<'d>> {
        self.has_sought_files = true;
        let path = self.file_path(reference, written, &uri);
        let (Some(path), Some(resolver)) = (path, &self.source.resolver) else {
            let error = self.unresolved(reference, "it is not in this schema");
            return Err(error.with_help(self.help_for_unreadable(written)));
        };
        if let Some(file) = self.files.iter().find(|file| file.path == path) {
            return Ok(self.root_of(file.resource));
        }
        if self.files.len() > MAX_FILES {
            return Err(self.unresolved(reference, &format!("{MAX_FILES} files are already open")));
        }
        let bytes = resolver(&path)
            .map_err(|error| self.unresolved(reference, &format!("cannot read {path}: {error}")))?;
        let text = source::decode_file(&path, &bytes).map_err(|error| error.in_file(&path))?;
        size::check(&text, Format::JsonSchema, &self.limits)
            .map_err(|error| error.in_file(&path))?;
        let document =
            parse_any(&text, self.limits.nesting).map_err(|fault| fault.in_file(&path))?;
        let root = self.keep(document).root();
        self.texts.push((path.clone(), text));
        self.add_file(path, uri.clone(), root, self.of(reference).draft)?;
        Ok(self.by_uri[&uri])
    }

    /// The path from the source's folder to the file for `uri`.
    ///
    /// A file's identifier is taken to stand for its own path. So a source whose `$id` is
    /// `https://example.com/a.json` finds `https://example.com/b.json` beside itself.
    fn file_path(&self, reference: SchemaLocation<'d>, written: &str, uri: &str) -> Option<String> {
        let referrer = &self.files[reference.file];
        let from_referrer = uri::relative(&self.resources[referrer.resource].uri, uri)?;
        // Only a reference that is written as a relative path may leave the folder.
        if from_referrer.starts_with("../") && !uri::is_relative(written) {
            return None;
        }
        let path = uri::join(&referrer.path, &uri::decode(&from_referrer));
        if uri::is_relative(&path) { Some(path) } else { None }
    }

    fn keep(&mut self, document: Document) -> &'d Document {
        let kept = self.shelf.0.get_or_init(|| KeptDocument { document, rest: Box::default() });
        self.shelf = &kept.rest;
        &kept.document
    }

    fn help_for_unreadable(&self, written: &str) -> String {
        if self.root().value.find(written).is_some() {
            format!("did you mean `#{written}`?")
        } else if uri::is_relative(written) {
            "give the source a resolver to read files".into()
        } else {
            "nothing is fetched: save it beside the schema, and use a relative path".into()
        }
    }

    fn unresolved(&self, reference: SchemaLocation<'d>, why: &str) -> Diagnostic {
        let keyword = reference.value.key().unwrap_or_default();
        let message = format!("`{keyword}` {} leads nowhere: {why}", reference.value);
        self.diagnostic(reference, Code::UnresolvedRef, message)
    }
}

/// A pointer from `root` that exists, and whose last step is about that of `pointer`.
fn similar_pointer(root: Value<'_>, pointer: &str) -> Option<String> {
    let (parent, name) = pointer.rsplit_once('/')?;
    let parents = [parent, "/$defs", "/definitions"].into_iter().filter_map(|path| root.find(path));
    let candidates = parents.flat_map(Value::members);
    let distances = candidates.map(|(key, value)| (strsim::osa_distance(key, name), value));
    let (distance, nearest) = distances.min_by_key(|&(distance, _)| distance)?;
    if distance > name.len().div_ceil(BYTES_PER_EDIT) {
        return None;
    }
    Some(nearest.pointer()[root.pointer().len()..].to_owned())
}
