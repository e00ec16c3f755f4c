//! One entry of `sources` or `exclude`: a glob, a file or a folder, and perhaps a JSON pointer.

use globset::{GlobBuilder, GlobMatcher};
use sgc_compiler::internal::{self, escape_pointer_step, extensions, split_pointer};
use sgc_compiler::{Diagnostic, Report, Source};
use std::path::Path;

pub struct Pattern {
    /// The pattern for files as it was written, made [`tidy`].
    text: String,
    glob: GlobMatcher,
    pointer: Option<PointerPattern>,
    /// What to say if no file matches.
    pub unmatched: Report,
}

/// A JSON pointer, whose last step may have wildcards.
struct PointerPattern {
    text: String,
    glob: GlobMatcher,
}

/// Where to look for a pattern's matches.
pub struct Scope {
    /// The folder that holds every match. For a pattern with no wildcard, it may be a file.
    pub folder: String,
    /// How many levels below it a match can be.
    pub depth: usize,
}

/// A path with no `.` parts and no spare slashes, so that the manifest's own folder is empty.
pub fn tidy(path: &str) -> String {
    let parts: Vec<_> = path.split('/').filter(|part| !matches!(*part, "" | ".")).collect();
    let root = if path.starts_with('/') { "/" } else { "" };
    format!("{root}{}", parts.join("/"))
}

/// The file and the JSON pointer of a source's path. That of a whole file has an empty pointer.
pub fn split_part(path: &str) -> (&str, &str) {
    split_pointer(path).unwrap_or((path, ""))
}

fn glob(text: &str) -> Result<GlobMatcher, globset::Error> {
    Ok(GlobBuilder::new(text).literal_separator(true).build()?.compile_matcher())
}

impl Pattern {
    pub fn new(written: &str, unmatched: Report) -> Result<Self, globset::Error> {
        let (files, pointer) = split_part(written);
        let text = tidy(files);
        let pointer = match pointer {
            "" => None,
            _ => {
                // In a path such as `/paths/~1orders~1{id}/post`, the braces are no wildcard.
                let (parent, last) = pointer.rsplit_once('/').unwrap_or_default();
                let glob = glob(&format!("{}/{last}", globset::escape(parent)))?;
                Some(PointerPattern { text: pointer.into(), glob })
            }
        };
        Ok(Self { glob: glob(&text)?, text, pointer, unmatched })
    }

    /// Whether the pattern matches the source at `path`, or names something that holds it.
    pub fn covers(&self, path: &str) -> bool {
        let (file, pointer) = split_part(path);
        let covers_part = |own: &PointerPattern| {
            own.glob.is_match(pointer) || Path::new(pointer).starts_with(&own.text)
        };
        self.covers_file(file) && self.pointer.as_ref().is_none_or(covers_part)
    }

    fn covers_file(&self, path: &str) -> bool {
        self.glob.is_match(path) || Path::new(path).starts_with(&self.text)
    }

    /// The pointer as it was written, if there is one.
    pub fn pointer(&self) -> Option<&str> {
        self.pointer.as_ref().map(|pointer| pointer.text.as_str())
    }

    /// The pointers that it stands for in `document`. A map of named schemas stands for them all.
    pub fn pointers_in(&self, document: &Source) -> Result<Vec<String>, Diagnostic> {
        let Some(PointerPattern { text, glob }) = &self.pointer else { return Ok(Vec::new()) };
        let members = |parent: &str, keys: Vec<String>| -> Vec<_> {
            keys.iter().map(|key| format!("{parent}/{}", escape_pointer_step(key))).collect()
        };
        let (parent, last) = text.rsplit_once('/').unwrap_or_default();
        if is_literal(last) {
            let (keys, are_schemas) = internal::keys_at(document, text)?;
            return Ok(if are_schemas { members(text, keys) } else { vec![text.clone()] });
        }
        let mut pointers = members(parent, internal::keys_at(document, parent)?.0);
        pointers.retain(|pointer| glob.is_match(pointer));
        Ok(pointers)
    }

    /// Whether it takes the file at `path`. A folder takes only those with a source's extension.
    pub fn selects(&self, path: &str) -> bool {
        let extension = Path::new(path).extension().unwrap_or_default();
        let is_source = extensions().any(|known| extension.eq_ignore_ascii_case(known));
        self.glob.is_match(path) || (is_source && self.covers_file(path))
    }

    /// Whether it names its files with no wildcard.
    pub fn is_literal(&self) -> bool {
        is_literal(&self.text)
    }

    pub fn scope(&self) -> Scope {
        let parts: Vec<_> = self.text.split('/').collect();
        let literal_parts = parts.iter().take_while(|part| is_literal(part)).count();
        let has_any_depth = self.is_literal() || self.text.contains("**");
        let depth = if has_any_depth { usize::MAX } else { parts.len() - literal_parts };
        Scope { folder: parts[..literal_parts].join("/"), depth }
    }
}

fn is_literal(text: &str) -> bool {
    !text.contains(['*', '?', '[', '{'])
}
