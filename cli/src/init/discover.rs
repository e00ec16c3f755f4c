//! Finds the sources among a project's other files.

use super::relative;
use sgc_compiler::Source;
use sgc_compiler::internal::{
    components, escape_pointer_step, extensions, is_data_file, is_evident_source, keys_at,
};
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
    pub sources: Vec<Found>,
}

/// One source.
pub struct Found {
    /// The file that has it.
    pub file: String,
    /// What a manifest would name it.
    pub name: String,
    /// A glob that matches it alone.
    pub pattern: String,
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
    let mut discovered = Discovered::default();
    let mut folders = BTreeMap::<String, Folder>::new();
    let walk = WalkDir::new(root).max_depth(MAX_DEPTH).sort_by_file_name();
    for entry in walk.into_iter().filter_entry(is_searched).flatten() {
        let file = entry.path();
        if !file.is_file() {
            continue;
        }
        let path = relative(file, root);
        let bytes = is_data_file(&path).then(|| read_if_small(file)).flatten();
        let is_api = bytes.as_ref().and_then(|bytes| discovered.add_components(&path, bytes));
        let is_source = is_api.is_none() && is_evident_source(&path, || bytes);
        let extension = file.extension().unwrap_or_default();
        let has_source_extension = extensions().any(|known| extension == known);

        let folder_name = path.rsplit_once('/').map_or("", |(folder, _)| folder);
        let folder = folders.entry(globset::escape(folder_name)).or_default();
        folder.is_mixed |= is_source != has_source_extension;
        if is_source {
            let pattern = globset::escape(&path);
            folder.sources.push(pattern.clone());
            let name = file.file_stem().unwrap_or_default().to_string_lossy().into();
            discovered.sources.push(Found { file: path.clone(), name, pattern });
        }
    }

    for (name, folder) in folders {
        if name.is_empty() || folder.is_mixed || folder.sources.is_empty() {
            discovered.patterns.extend(folder.sources);
        } else {
            discovered.patterns.push(glob_of_sources_in(&name));
        }
    }
    discovered
}

impl Discovered {
    /// Adds the named schemas of the file at `path`. Gives `None` unless it is an OpenAPI document.
    fn add_components(&mut self, path: &str, bytes: &[u8]) -> Option<()> {
        let document = Source::from_bytes(path, bytes, None).ok()?;
        let pointer = components(&document)?;
        let map = format!("{}#{pointer}", globset::escape(path));
        for key in keys_at(&document, &pointer).ok()?.0 {
            let step = escape_pointer_step(&key);
            let part = document.select(&format!("{pointer}/{step}"));
            let name = part.map_or(key, |part| part.name().into());
            let pattern = format!("{map}/{}", globset::escape(&step));
            self.sources.push(Found { file: path.into(), name, pattern });
        }
        self.patterns.push(format!("{map}/*"));
        Some(())
    }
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
