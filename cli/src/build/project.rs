//! From a manifest's globs to its sources, each with its options.

use super::manifest::{self, Manifest, Settings};
use super::pattern::tidy;
use super::tree::Tree;
use super::{lock, snapshots};
use crate::error::{Error, Result};
use crate::input::SourceFile;
use sgc_compiler::{Compiler, Options, Report};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

pub struct Project {
    pub tree: Tree,
    pub manifest: Manifest,
    /// The sources' paths.
    pub paths: BTreeSet<String>,
    /// The globs that match nothing.
    pub warnings: Vec<Report>,
}

/// One source, with the options that the manifest gives it.
#[derive(Clone)]
pub struct Unit {
    pub path: String,
    pub file: SourceFile,
    pub options: Options,
}

/// The folder and the file name of the manifest `given`, or of the nearest at or above here.
pub fn locate(given: Option<&Path>) -> Result<(PathBuf, String)> {
    if let Some(path) = given {
        return Ok(match path.parent().zip(path.file_name()).filter(|_| !path.is_dir()) {
            Some((folder, name)) => (folder.into(), name.to_string_lossy().into()),
            None => (path.into(), manifest::FILE.into()),
        });
    }
    let here = std::env::current_dir().map_err(Error::io("find", "the current folder".as_ref()))?;
    let Some(levels) = here.ancestors().position(|folder| folder.join(manifest::FILE).is_file())
    else {
        let message = format!("there is no {} in {} or above it", manifest::FILE, here.display());
        return Err(Error::new("manifest", message).with_help("run `sgc init`"));
    };
    Ok((std::iter::repeat_n("..", levels).collect(), manifest::FILE.into()))
}

/// Whether a file is of a kind that `sgc build` itself reads or writes, and so never a source.
fn is_ours(path: &str, manifest: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    [manifest, manifest::FILE, lock::FILE].contains(&name)
        || [".sgc", snapshots::SUFFIX].iter().any(|suffix| name.ends_with(suffix))
}

impl Project {
    /// `None` if the tree has no such manifest.
    pub fn open(tree: Tree, file: &str) -> Result<Option<Self>> {
        let Some(text) = tree.text(file)? else { return Ok(None) };
        let manifest = manifest::parse(&tree.shown(file), &text)?;
        let tokenizers: Vec<_> = manifest.tokenizers.values().map(|t| tidy(&t.source)).collect();
        let (mut paths, mut warnings) = (BTreeSet::new(), Vec::new());
        for pattern in &manifest.sources {
            let (folder, depth) = pattern.scope();
            // A pattern takes files from a tokenizer's folder only if it starts there.
            let is_tokenizer = |path: &str| {
                let mut passed = tokenizers.iter().filter(|t| !Path::new(&folder).starts_with(t));
                passed.any(|tokenizer| Path::new(path).starts_with(tokenizer))
            };
            let mut found = tree.list(&folder, depth)?;
            found.retain(|path| {
                pattern.selects(path) && !is_ours(path, file) && !is_tokenizer(path)
            });
            if found.is_empty() && pattern.is_literal() {
                return Err(pattern.unmatched.clone().into());
            }
            warnings.extend(found.is_empty().then(|| pattern.unmatched.clone().into_warning()));
            paths.extend(found);
        }
        paths.retain(|path| !manifest.exclude.iter().any(|pattern| pattern.covers(path)));
        let idle = manifest.overrides.iter().flat_map(|overriding| &overriding.sources);
        let idle = idle.filter(|pattern| !paths.iter().any(|path| pattern.covers(path)));
        warnings.extend(idle.map(|pattern| pattern.unmatched.clone().into_warning()));
        Ok(Some(Self { tree, manifest, paths, warnings }))
    }

    /// Reads each source.
    pub fn units(&self) -> impl Iterator<Item = Result<Unit>> {
        self.paths.iter().map(|path| self.unit(path))
    }

    fn unit(&self, path: &str) -> Result<Unit> {
        let mut options = manifest::apply(Options::default(), &self.manifest.options)?;
        let (mut name, mut format) = (None, None);
        for overriding in &self.manifest.overrides {
            if overriding.sources.iter().any(|pattern| pattern.covers(path)) {
                options = manifest::apply(options, &overriding.options)?;
                (name, format) = (overriding.name.as_ref().or(name), overriding.format.or(format));
            }
        }
        let shown = self.tree.shown(path);
        let bytes = self.tree.read(path).map_err(Error::io("read", shown.as_ref()))?;
        let source = SourceFile::decode(path, &shown, &bytes, format)?;
        let source = name.into_iter().fold(source, |source, name| source.with_name(name));
        let (tree, folder) =
            (self.tree.clone(), path.rfind('/').map_or("", |end| &path[..=end]).to_owned());
        let source = source.with_resolver(move |file| tree.read(&format!("{folder}{file}")));
        Ok(Unit { path: path.into(), file: SourceFile { path: shown, source }, options })
    }

    /// Where the artifact of the tokenizer of this name goes.
    pub fn artifact(&self, name: &str) -> PathBuf {
        self.tree.path(&self.manifest.out_dir).join(format!("{name}.sgc"))
    }

    /// What to load for a tokenizer's `source`: a path from the manifest's folder, or a hub id.
    pub fn tokenizer(&self, source: &str) -> String {
        let path = self.tree.path(source);
        let is_path = path.exists() || source.starts_with('.');
        if is_path { path.to_string_lossy().into() } else { source.into() }
    }
}

impl Unit {
    pub fn name(&self) -> &str {
        self.file.source.name()
    }

    /// The same, with a tokenizer's options too.
    pub fn under(&self, settings: &Settings) -> Result<Self> {
        Ok(Self { options: manifest::apply(self.options.clone(), settings)?, ..self.clone() })
    }

    /// The text of its snapshot.
    pub fn dump(&self, compiler: &Compiler) -> Result<String> {
        Ok(compiler.dump(&self.file.source, &self.options).map_err(|e| self.file.report(&e))?)
    }
}
