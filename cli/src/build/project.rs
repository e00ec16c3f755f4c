//! From a manifest's globs to its sources, each with its options.

use super::manifest::{self, Manifest, Settings, TokenizerConfig};
use super::outcome::Observer;
use super::pattern::{Pattern, split_part, tidy};
use super::tree::Tree;
use super::{lock, snapshots};
use crate::error::{Code, Error, Result};
use crate::input::SourceFile;
use crate::warnings::Levels;
use sgc_compiler::{Compiler, Format, Options, Report, Source, internal};
use sgc_tokenizer::Repository;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

pub struct Project {
    pub tree: Tree,
    pub manifest: Manifest,
    /// The sources' paths. That of a part of a file ends in `#` and its JSON pointer.
    pub paths: BTreeSet<String>,
    /// A warning for each glob that matches nothing.
    pub warnings: Vec<Report>,
    /// The levels that the command line gives, which win over the manifest's.
    pub warning_flags: Levels,
    /// The files that parts are taken from, by path, so that each is parsed once.
    documents: BTreeMap<String, Source>,
}

/// One source, with the options that the manifest gives it.
#[derive(Clone)]
pub struct Unit {
    /// From the manifest's folder.
    pub path: String,
    pub file: SourceFile,
    pub options: Options,
    pub levels: Levels,
}

struct ManifestLocation {
    /// From the current folder.
    folder: PathBuf,
    name: String,
}

/// Where the manifest is: at or in the path `given`, or else in this folder or the nearest above.
fn locate(given: Option<&Path>) -> Result<ManifestLocation> {
    if let Some(path) = given {
        if !path.is_dir()
            && let (Some(folder), Some(name)) = (path.parent(), path.file_name())
        {
            let name = name.to_string_lossy().into();
            return Ok(ManifestLocation { folder: folder.into(), name });
        }
        return Ok(ManifestLocation { folder: path.into(), name: manifest::FILE.into() });
    }
    let here = std::env::current_dir().map_err(Error::io("find", "the current folder".as_ref()))?;
    let mut folder = PathBuf::new();
    for ancestor in here.ancestors() {
        if ancestor.join(manifest::FILE).is_file() {
            return Ok(ManifestLocation { folder, name: manifest::FILE.into() });
        }
        folder.push("..");
    }
    let message = format!("there is no {} in {} or above it", manifest::FILE, here.display());
    Err(Error::new(Code::Manifest, message).with_help("run `sgc init`"))
}

impl Project {
    /// The project on disk, with the name of its manifest. It has at least one source.
    pub fn find(
        given: Option<&Path>,
        warning_flags: &Levels,
        show: impl Fn(&Report),
    ) -> Result<(Self, String)> {
        let manifest = locate(given)?;
        let Some(mut project) = Self::open(Tree::on_disk(&manifest.folder), &manifest.name)? else {
            let path = manifest.folder.join(&manifest.name);
            return Err(Error::new(Code::Manifest, format!("there is no {}", path.display())));
        };
        project.warning_flags = warning_flags.clone();
        for warning in &project.warnings {
            project.warn(warning.clone(), &show)?;
        }
        if project.paths.is_empty() {
            return Err(Error::new(Code::Manifest, "there are no sources to build"));
        }
        Ok((project, manifest.name))
    }

    /// Shows a warning about the project as a whole, at its level. One that is denied is an error.
    pub fn warn(&self, warning: Report, show: impl FnOnce(&Report)) -> Result<()> {
        match self.manifest.levels.under(&self.warning_flags).apply(warning) {
            Some(report) if !report.is_warning() => return Err(report.into()),
            Some(report) => show(&report),
            None => {}
        }
        Ok(())
    }

    /// `None` if the tree has no such manifest.
    pub fn open(tree: Tree, manifest_name: &str) -> Result<Option<Self>> {
        let Some(text) = tree.text(manifest_name)? else { return Ok(None) };
        let mut manifest = manifest::parse(&tree.shown(manifest_name), &text)?;
        let format_files = read_tool_formats(&tree, &mut manifest)?;
        let mut paths = BTreeSet::new();
        let mut warnings = Vec::new();
        let mut documents = BTreeMap::new();
        for pattern in &manifest.sources {
            let mut found = find_sources(&tree, &manifest, manifest_name, pattern)?;
            if pattern.pointer().is_some() {
                let parts =
                    found.iter().map(|file| find_parts(&tree, file, pattern, &mut documents));
                found = parts.flatten().collect();
            }
            if found.is_empty() {
                if pattern.is_literal() {
                    return Err(pattern.unmatched.clone().into());
                }
                warnings.push(pattern.unmatched.clone().into_warning());
            }
            paths.extend(found);
        }
        paths.retain(|path| !format_files.contains(path));
        paths.retain(|path| !manifest.exclude.iter().any(|pattern| pattern.covers(path)));

        for pattern in manifest.overrides.iter().flat_map(|rule| &rule.sources) {
            if !paths.iter().any(|path| pattern.covers(path)) {
                warnings.push(pattern.unmatched.clone().into_warning());
            }
        }
        Ok(Some(Self {
            tree,
            manifest,
            paths,
            warnings,
            warning_flags: Levels::default(),
            documents,
        }))
    }

    /// Reads the source at `path`. Where several overrides cover it, the last one wins.
    pub fn read_unit(&self, path: &str) -> Result<Unit> {
        let mut options = manifest::apply(Options::default(), &self.manifest.options)?;
        let mut name = None;
        let mut format = None;
        let mut levels = self.manifest.levels.clone();
        for rule in &self.manifest.overrides {
            if rule.sources.iter().any(|pattern| pattern.covers(path)) {
                options = manifest::apply(options, &rule.options)?;
                name = rule.name.as_ref().or(name);
                format = rule.format.or(format);
                levels = levels.under(&rule.levels);
            }
        }

        let (file, pointer) = split_part(path);
        let shown = self.tree.shown(file);
        let mut source = match self.documents.get(file).filter(|_| !pointer.is_empty()) {
            Some(document) => document.clone(),
            None => read_source(&self.tree, file, format)?,
        };
        source = SourceFile::select(&source, pointer, &shown, format)?;
        if let Some(name) = name {
            source = source.with_name(name);
        }
        // The files that a source refers to come from the same tree, which may be a commit.
        let tree = self.tree.clone();
        let folder = match file.rfind('/') {
            Some(slash) => file[..=slash].to_owned(),
            None => String::new(),
        };
        let source = source.with_resolver(move |file| tree.read(&format!("{folder}{file}")));
        let levels = levels.under(&self.warning_flags);
        Ok(Unit { path: path.into(), file: SourceFile { path: shown, source }, options, levels })
    }

    pub fn out_dir(&self) -> PathBuf {
        self.tree.path(&self.manifest.out_dir)
    }

    /// Where the artifact of the tokenizer of this name goes.
    pub fn artifact_path(&self, name: &str) -> PathBuf {
        self.out_dir().join(format!("{name}.sgc"))
    }

    /// A tokenizer's files. Its `source` is a path from the manifest's folder, or else a hub id.
    pub fn open_tokenizer(
        &self,
        config: &TokenizerConfig,
        observer: &dyn Observer,
    ) -> Result<Repository> {
        let path = self.tree.path(&config.source);
        let repository = if path.exists() || config.source.starts_with('.') {
            Repository::open(&path.to_string_lossy())?
        } else {
            Repository::open(&config.source)?
        };
        Ok(repository.on_progress(observer.downloads()))
    }
}

/// Puts the text of each tool format's file in place of its path, and gives those paths.
fn read_tool_formats(tree: &Tree, manifest: &mut Manifest) -> Result<Vec<String>> {
    let of_tokenizers = manifest.tokenizers.values_mut().map(|config| &mut config.options);
    let of_overrides = manifest.overrides.iter_mut().map(|rule| &mut rule.options);
    let mut paths = Vec::new();
    for settings in of_tokenizers.chain(of_overrides).chain([&mut manifest.options]) {
        let Some(value) = settings.get_mut(internal::TOOL_FORMAT) else { continue };
        // The compiler reads any other value as a description, or says what the names are.
        if !internal::is_tool_format_name(value)
            && !value.contains(':')
            && let Ok(bytes) = tree.read(value)
        {
            let text = internal::tool_format_of_file(&bytes);
            let text = text.map_err(|error| Error::from(error).in_file(tree.shown(value)))?;
            paths.push(tidy(&std::mem::replace(value, text)));
        }
    }
    Ok(paths)
}

/// The files that one entry of `sources` selects.
fn find_sources(
    tree: &Tree,
    manifest: &Manifest,
    manifest_name: &str,
    pattern: &Pattern,
) -> Result<Vec<String>> {
    let scope = pattern.scope();
    let mut paths = tree.list(&scope.folder, scope.depth)?;
    paths.retain(|path| pattern.selects(path) && !is_build_file(path, manifest_name));
    // A pattern takes files from a tokenizer's folder only if it starts there.
    for config in manifest.tokenizers.values() {
        let tokenizer = tidy(&config.source);
        if !Path::new(&scope.folder).starts_with(&tokenizer) {
            paths.retain(|path| !Path::new(path).starts_with(&tokenizer));
        }
    }
    Ok(paths)
}

fn read_source(tree: &Tree, file: &str, format: Option<Format>) -> Result<Source> {
    let shown = tree.shown(file);
    let bytes = tree.read(file).map_err(Error::io("read", shown.as_ref()))?;
    SourceFile::decode(file, &shown, &bytes, format)
}

/// The paths of the parts of `file` that `pattern` selects. If the file cannot be read, the pattern
/// itself is the one path, so that the error is that of a source.
fn find_parts(
    tree: &Tree,
    file: &str,
    pattern: &Pattern,
    documents: &mut BTreeMap<String, Source>,
) -> Vec<String> {
    if !documents.contains_key(file)
        && let Ok(document) = read_source(tree, file, None)
    {
        documents.insert(file.into(), document);
    }
    let pointers = documents.get(file).and_then(|document| pattern.pointers_in(document).ok());
    let pointers = pointers.unwrap_or(pattern.pointer().map(String::from).into_iter().collect());
    pointers.iter().map(|pointer| format!("{file}#{pointer}")).collect()
}

/// Whether a file is of a kind that `sgc build` itself reads or writes, and so never a source.
fn is_build_file(path: &str, manifest_name: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    [manifest_name, manifest::FILE, lock::FILE].contains(&name)
        || name.ends_with(".sgc")
        || name.ends_with(snapshots::SUFFIX)
}

impl Unit {
    pub fn name(&self) -> &str {
        self.file.source.name()
    }

    /// The same, with a tokenizer's options too.
    pub fn with_settings(&self, settings: &Settings) -> Result<Self> {
        let options = manifest::apply(self.options.clone(), settings)?;
        Ok(Self { options, ..self.clone() })
    }

    /// The text of its snapshot.
    pub fn dump(&self, compiler: &Compiler) -> Result<String> {
        let dump = compiler.dump(&self.file.source, &self.options);
        dump.map_err(|error| self.file.report(&error).into())
    }
}
