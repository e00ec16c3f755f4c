//! Finds the sources among a project's other files.

use super::relative;
use sgc_compiler::internal::{extensions, is_evident_source};
use std::collections::BTreeMap;
use std::path::Path;
use walkdir::{DirEntry, WalkDir};

/// These hold other projects' files, or the output of a build.
const SKIPPED_FOLDERS: [&str; 5] = ["node_modules", "target", "vendor", "venv", "site-packages"];
/// How many levels of folders are searched.
const MAX_DEPTH: usize = 5;
/// A JSON or YAML file of this many bytes is taken for data without being read.
const DATA_FILE_SIZE: u64 = 4 << 20;

#[derive(Default)]
pub struct Discovered {
    /// Globs that match the sources and no other file.
    pub patterns: Vec<String>,
    /// How many sources there are.
    pub sources: usize,
}

#[derive(Default)]
struct Folder {
    /// A glob for each of its sources.
    sources: Vec<String>,
    /// Whether [`glob_of_sources_in`] would miss one of its sources, or take another file.
    is_mixed: bool,
}

/// Finds the sources under `root`. Only a folder that seems to be meant for them gets a wildcard.
pub fn discover(root: &Path) -> Discovered {
    let mut folders = BTreeMap::<String, Folder>::new();
    let walk = WalkDir::new(root).max_depth(MAX_DEPTH).sort_by_file_name();
    for entry in walk.into_iter().filter_entry(is_searched).flatten() {
        let file = entry.path();
        if !file.is_file() {
            continue;
        }
        let path = relative(file, root);
        let is_source = is_evident_source(&path, || read_if_small(file));
        let extension = file.extension().unwrap_or_default();
        let has_source_extension = extensions().any(|known| extension == known);

        let folder_name = path.rsplit_once('/').map_or("", |(folder, _)| folder);
        let folder = folders.entry(globset::escape(folder_name)).or_default();
        folder.is_mixed |= is_source != has_source_extension;
        if is_source {
            folder.sources.push(globset::escape(&path));
        }
    }

    let mut discovered = Discovered::default();
    for (name, folder) in folders {
        discovered.sources += folder.sources.len();
        if name.is_empty() || folder.is_mixed || folder.sources.is_empty() {
            discovered.patterns.extend(folder.sources);
        } else {
            discovered.patterns.push(glob_of_sources_in(&name));
        }
    }
    discovered
}

fn is_searched(entry: &DirEntry) -> bool {
    let name = entry.file_name().to_string_lossy();
    let is_skipped = name.starts_with('.') || SKIPPED_FOLDERS.contains(&name.as_ref());
    entry.depth() == 0 || !is_skipped
}

fn read_if_small(file: &Path) -> Option<Vec<u8>> {
    if file.metadata().ok()?.len() >= DATA_FILE_SIZE {
        return None;
    }
    std::fs::read(file).ok()
}

/// A glob for the files in `folder` that have the extension of a source.
pub fn glob_of_sources_in(folder: &str) -> String {
    let extensions: Vec<_> = extensions().collect();
    format!("{folder}/*.{{{}}}", extensions.join(","))
}
