//! One entry of `sources` or `exclude`: a glob, a file or a folder.

use globset::{GlobBuilder, GlobMatcher};
use sgc_compiler::Report;
use sgc_compiler::internal::extensions;
use std::path::Path;

pub struct Pattern {
    /// The pattern as it was written, made [`tidy`].
    text: String,
    glob: GlobMatcher,
    /// What to say if no file matches.
    pub unmatched: Report,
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

impl Pattern {
    pub fn new(written: &str, unmatched: Report) -> Result<Self, globset::Error> {
        let text = tidy(written);
        let glob = GlobBuilder::new(&text).literal_separator(true).build()?.compile_matcher();
        Ok(Self { text, glob, unmatched })
    }

    /// Whether the pattern matches `path`, or names a folder that holds it.
    pub fn covers(&self, path: &str) -> bool {
        self.glob.is_match(path) || Path::new(path).starts_with(&self.text)
    }

    /// As [`covers`](Self::covers), but a folder selects only the files with a source's extension.
    pub fn selects(&self, path: &str) -> bool {
        let extension = Path::new(path).extension().unwrap_or_default();
        let is_source = extensions().any(|known| extension.eq_ignore_ascii_case(known));
        self.glob.is_match(path) || (is_source && self.covers(path))
    }

    /// Whether it has no wildcard.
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
