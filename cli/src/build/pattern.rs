//! One entry of `sources` or `exclude`: a glob, a file or a folder.

use globset::{GlobBuilder, GlobMatcher};
use sgc_compiler::Report;
use sgc_compiler::internal::extensions;
use std::path::Path;

pub struct Pattern {
    /// See [`tidy`].
    text: String,
    glob: GlobMatcher,
    /// What to say if no file matches.
    pub unmatched: Report,
}

/// A path with no `.` parts and no spare slashes, so that the manifest's own folder is empty.
pub fn tidy(path: &str) -> String {
    let parts: Vec<_> = path.split('/').filter(|part| !matches!(*part, "" | ".")).collect();
    format!("{}{}", if path.starts_with('/') { "/" } else { "" }, parts.join("/"))
}

impl Pattern {
    pub fn new(written: &str, unmatched: Report) -> Result<Self, globset::Error> {
        let text = tidy(written);
        let glob = GlobBuilder::new(&text).literal_separator(true).build()?.compile_matcher();
        Ok(Self { text, glob, unmatched })
    }

    /// The name of a folder covers all that is in it.
    pub fn covers(&self, path: &str) -> bool {
        self.glob.is_match(path) || Path::new(path).starts_with(&self.text)
    }

    /// As [`covers`](Self::covers), but of a folder only the files with the extension of a source.
    pub fn selects(&self, path: &str) -> bool {
        let extension = Path::new(path).extension().unwrap_or_default();
        let is_source = extensions().any(|known| extension.eq_ignore_ascii_case(known));
        self.glob.is_match(path) || (is_source && self.covers(path))
    }

    /// Whether it has no wildcard.
    pub fn is_literal(&self) -> bool {
        is_literal(&self.text)
    }

    /// The folder that holds every match, and how far down to look.
    pub fn scope(&self) -> (String, usize) {
        let parts: Vec<_> = self.text.split('/').collect();
        let literal = parts.iter().take_while(|part| is_literal(part)).count();
        let is_deep = self.is_literal() || self.text.contains("**");
        (parts[..literal].join("/"), if is_deep { usize::MAX } else { parts.len() - literal })
    }
}

fn is_literal(text: &str) -> bool {
    !text.contains(['*', '?', '[', '{'])
}
