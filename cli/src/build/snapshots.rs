//! The snapshot folder: one file a grammar, holding its dump.

use super::tree::Tree;
use crate::error::{Error, Result};
use std::collections::BTreeMap;

pub const SUFFIX: &str = ".snap";
/// How every version of a snapshot starts. Other tools' files in the folder are left alone.
const MARK: &str = "# sgc snapshot, version ";

/// A file that is not as it should be. `None` stands for no file.
pub struct Stale {
    pub path: String,
    pub found: Option<String>,
    pub expected: Option<String>,
}

/// Compares the folder with `dumps`, which are by grammar name.
pub fn stale(tree: &Tree, folder: &str, dumps: BTreeMap<String, String>) -> Result<Vec<Stale>> {
    let current = dumps.values().find_map(|dump| version(dump));
    let mut expected: BTreeMap<_, _> = names(tree, folder)?.map(|name| (name, None)).collect();
    expected.extend(dumps.into_iter().map(|(name, dump)| (name, Some(dump))));
    let mut stale = Vec::new();
    for (name, expected) in expected {
        let path = path(folder, &name);
        let found = tree.text(&path)?;
        let version = found.as_deref().and_then(version);
        if let Some((version, current)) = version.zip(current) {
            super::check_version(&tree.shown(&path), version, current)?;
        }
        if (expected.is_some() || version.is_some()) && found != expected {
            stale.push(Stale { path, found, expected });
        }
    }
    Ok(stale)
}

/// `None` if the text is not a snapshot.
fn version(text: &str) -> Option<u64> {
    text.strip_prefix(MARK)?.split_whitespace().next()?.parse().ok()
}

pub fn path(folder: &str, name: &str) -> String {
    std::path::Path::new(folder).join(format!("{name}{SUFFIX}")).display().to_string()
}

/// The names of the snapshots that there are.
pub fn names(tree: &Tree, folder: &str) -> Result<impl Iterator<Item = String> + use<>> {
    let name = |path: String| Some(path.rsplit('/').next()?.strip_suffix(SUFFIX)?.to_owned());
    Ok(tree.list(folder, 1)?.into_iter().filter_map(name))
}

impl Stale {
    pub fn mend(&self, tree: &Tree) -> Result<()> {
        let path = tree.path(&self.path);
        match &self.expected {
            Some(text) => crate::files::replace(&path, text.as_bytes()),
            None => std::fs::remove_file(&path).map_err(Error::io("remove", &path)),
        }
    }

    /// What mending would change, as a unified diff.
    pub fn patch(&self) -> String {
        let [found, expected] = [&self.found, &self.expected].map(|t| t.as_deref().unwrap_or(""));
        similar::TextDiff::from_lines(found, expected).unified_diff().context_radius(2).to_string()
    }
}
