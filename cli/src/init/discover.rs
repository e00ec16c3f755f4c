//! Finds the sources among a project's other files.

use super::relative;
use sgc_compiler::internal::{extensions, is_evident_source};
use std::collections::BTreeMap;
use std::path::Path;

const SKIPPED_FOLDERS: [&str; 5] = ["node_modules", "target", "vendor", "venv", "site-packages"];
const DEEPEST: usize = 5;
/// A JSON or YAML file of this many bytes is taken for data without being read.
const LARGEST: u64 = 4 << 20;

#[derive(Default)]
struct Folder {
    sources: Vec<String>,
    /// Whether [`all_in`] would miss one of its sources, or take another file.
    is_mixed: bool,
}

/// Globs for the sources under `root`, and their number. Only a folder that seems to be meant for
/// them gets a wildcard.
pub fn discover(root: &Path) -> (Vec<String>, usize) {
    let is_searched = |entry: &walkdir::DirEntry| {
        let name = entry.file_name().to_string_lossy();
        entry.depth() == 0 || !(name.starts_with('.') || SKIPPED_FOLDERS.contains(&&*name))
    };
    let walk = walkdir::WalkDir::new(root).max_depth(DEEPEST).sort_by_file_name();
    let paths = walk.into_iter().filter_entry(is_searched).flatten().map(|e| e.into_path());
    let mut folders = BTreeMap::<String, Folder>::new();
    for file in paths.filter(|path| path.is_file()) {
        let path = relative(&file, root);
        let is_source = is_evident_source(&path, || {
            (file.metadata().ok()?.len() < LARGEST).then(|| std::fs::read(&file).ok())?
        });
        let is_matched = extensions().any(|known| file.extension().is_some_and(|e| e == known));
        let name = path.rsplit_once('/').map_or("", |(folder, _)| folder);
        let folder = folders.entry(globset::escape(name)).or_default();
        folder.is_mixed |= is_source != is_matched;
        folder.sources.extend(is_source.then(|| globset::escape(&path)));
    }
    let found = folders.values().map(|folder| folder.sources.len()).sum();
    let patterns = folders.into_iter().flat_map(|(name, Folder { sources, is_mixed })| {
        let is_listed = name.is_empty() || is_mixed || sources.is_empty();
        if is_listed { sources } else { vec![all_in(&name)] }
    });
    (patterns.collect(), found)
}

/// A glob for the files in `folder` that have the extension of a source.
pub fn all_in(folder: &str) -> String {
    format!("{folder}/*.{{{}}}", extensions().collect::<Vec<_>>().join(","))
}
