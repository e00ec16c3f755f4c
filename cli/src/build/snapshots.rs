//! The snapshot folder, which has a file for each grammar with the text of its rules.

use super::tree::Tree;
use super::version::check_version;
use crate::error::{Error, Result};
use std::collections::BTreeMap;
use std::path::Path;

pub const SUFFIX: &str = ".snap";
/// How every version of a snapshot starts.
const HEADER: &str = "# sgc snapshot, version ";
/// The unchanged lines that a patch shows on each side of a change.
const CONTEXT_LINES: usize = 2;

/// A file that is not as it should be. `None` stands for no file.
pub struct StaleSnapshot {
    pub path: String,
    pub found: Option<String>,
    pub expected: Option<String>,
}

/// Compares the folder with `dumps`, which are by grammar name.
pub fn find_stale(
    tree: &Tree,
    folder: &str,
    dumps: BTreeMap<String, String>,
) -> Result<Vec<StaleSnapshot>> {
    let latest_version = dumps.values().find_map(|dump| version_of(dump));
    let mut expected_by_name = BTreeMap::new();
    for name in names(tree, folder)? {
        expected_by_name.insert(name, None);
    }
    for (name, dump) in dumps {
        expected_by_name.insert(name, Some(dump));
    }

    let mut stale = Vec::new();
    for (name, expected) in expected_by_name {
        let path = path(folder, &name);
        let found = tree.text(&path)?;
        let version = found.as_deref().and_then(version_of);
        if let (Some(version), Some(latest)) = (version, latest_version) {
            check_version(&tree.shown(&path), version, latest)?;
        }
        // Other tools write `.snap` files too, and those are left alone.
        let is_foreign = expected.is_none() && version.is_none();
        if !is_foreign && found != expected {
            stale.push(StaleSnapshot { path, found, expected });
        }
    }
    Ok(stale)
}

/// `None` if the text is not a snapshot.
fn version_of(text: &str) -> Option<u64> {
    let number = text.strip_prefix(HEADER)?.split_whitespace().next()?;
    number.parse().ok()
}

pub fn path(folder: &str, name: &str) -> String {
    Path::new(folder).join(format!("{name}{SUFFIX}")).display().to_string()
}

/// The grammar names that the files in `folder` stand for.
pub fn names(tree: &Tree, folder: &str) -> Result<Vec<String>> {
    let mut names = Vec::new();
    for path in tree.list(folder, 1)? {
        let file_name = path.rsplit('/').next().unwrap_or(&path);
        if let Some(name) = file_name.strip_suffix(SUFFIX) {
            names.push(name.to_owned());
        }
    }
    Ok(names)
}

impl StaleSnapshot {
    /// Writes or removes the file.
    pub fn update(&self, tree: &Tree) -> Result<()> {
        let path = tree.path(&self.path);
        match &self.expected {
            Some(text) => crate::files::replace(&path, text.as_bytes()),
            None => std::fs::remove_file(&path).map_err(Error::io("remove", &path)),
        }
    }

    /// What an update would change, as a unified diff.
    pub fn patch(&self) -> String {
        let found = self.found.as_deref().unwrap_or_default();
        let expected = self.expected.as_deref().unwrap_or_default();
        let diff = similar::TextDiff::from_lines(found, expected);
        diff.unified_diff().context_radius(CONTEXT_LINES).to_string()
    }
}
