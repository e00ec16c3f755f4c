//! Compiling grammars from a `build.rs`, to embed them in a program.

use crate::{Cache, Compiler, Options, Report, Source};
use sgc_runtime::{ArtifactWriter, Vocabulary};
use std::io::Write;
use std::path::{Path, PathBuf};

/// Compiles source files into one artifact in cargo's `OUT_DIR`. It tells cargo to run the script
/// again when a source, or a file that one refers to, changes, and passes warnings on.
///
/// ```no_run
/// # fn main() -> Result<(), Box<dyn std::error::Error>> {
/// # let vocabulary: &sgc_runtime::Vocabulary = unreachable!();
/// sgc_compiler::BuildScript::new(vocabulary).source("grammars/review.json").write("app.sgc")?;
/// # Ok(())
/// # }
/// ```
///
/// The program then needs only `sgc-runtime`, and embeds the artifact with
/// `Artifact::from_static(include_artifact!(concat!(env!("OUT_DIR"), "/app.sgc")))`.
#[derive(Clone, Debug)]
pub struct BuildScript {
    vocabulary: Vocabulary,
    sources: Vec<(PathBuf, Options)>,
    thin: bool,
}

impl BuildScript {
    /// An artifact for `vocabulary`, with no sources yet.
    pub fn new(vocabulary: &Vocabulary) -> Self {
        Self { vocabulary: vocabulary.clone(), sources: Vec::new(), thin: false }
    }

    /// Adds a file, with the default options. Its grammar is named after it.
    pub fn source(self, path: impl Into<PathBuf>) -> Self {
        self.source_with(path, &Options::default())
    }

    /// Adds a file, with `options`.
    pub fn source_with(mut self, path: impl Into<PathBuf>, options: &Options) -> Self {
        self.sources.push((path.into(), options.clone()));
        self
    }

    /// Whether to leave the vocabulary out of the artifact.
    pub fn thin(self, thin: bool) -> Self {
        Self { thin, ..self }
    }

    /// Writes the artifact to `file_name` in `OUT_DIR`, and gives its path.
    pub fn write(&self, file_name: &str) -> Result<PathBuf, Report> {
        let folder = std::env::var_os("OUT_DIR")
            .ok_or_else(|| Report::new("usage", "OUT_DIR is not set: call this from a build.rs"))?;
        self.write_to(folder.as_ref(), file_name, &mut std::io::stdout())
    }

    fn write_to(
        &self,
        folder: &Path,
        name: &str,
        cargo: &mut dyn Write,
    ) -> Result<PathBuf, Report> {
        let io_error = |error: std::io::Error| Report::new("io", error.to_string());
        let mut tell = |line: String| writeln!(cargo, "cargo::{line}").map_err(io_error);
        let compiler = Compiler::new(&self.vocabulary);
        let cache = Cache::new().with_memory_limit(0).with_directory(folder.join("sgc-cache"));
        let mut writer = ArtifactWriter::new(&self.vocabulary).thin(self.thin);
        for (path, options) in &self.sources {
            let (shown, beside) = (path.to_string_lossy(), path.parent().unwrap_or(path));
            tell(format!("rerun-if-changed={shown}"))?;
            let bytes = std::fs::read(path).map_err(|error| io_error(error).in_file(&*shown))?;
            let source = Source::from_bytes(&shown, &bytes, None)
                .map_err(|error| Report::from(error).in_file(&*shown))?
                .with_directory(beside);
            let compiled = cache.compile(&compiler, &source, options);
            let compiled = compiled.map_err(|error| error.report(&source, &shown))?;
            for warning in compiled.warnings() {
                let text = warning.report(&source, &shown).into_warning().to_string();
                text.lines().try_for_each(|line| tell(format!("warning={line}")))?;
            }
            for (file, _) in compiled.grammar().info()?.files {
                tell(format!("rerun-if-changed={}", beside.join(file).display()))?;
            }
            writer.add(compiled.grammar()).map_err(|error| Report::from(error).in_file(&*shown))?;
        }
        let path = folder.join(name);
        writer.save(&path)?;
        Ok(path)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use sgc_runtime::Artifact;
    use std::fs;

    #[test]
    fn writes_an_artifact_and_tells_cargo_what_it_read() {
        let folder = tempfile::tempdir().unwrap();
        let (source, referenced) = (folder.path().join("a.json"), folder.path().join("b.json"));
        fs::write(&source, r#"{"$ref": "b.json"}"#).unwrap();
        let script = BuildScript::new(Compiler::without_tokenizer().vocabulary()).source(&source);
        let mut told = Vec::new();
        let error = script.write_to(folder.path(), "app.sgc", &mut told).unwrap_err();
        assert_eq!((error.file(), error.line()), (source.to_str(), Some(1)));

        fs::write(&referenced, r#"{"const": 7}"#).unwrap();
        let path = script.write_to(folder.path(), "app.sgc", &mut told).unwrap();
        let mut matcher = Artifact::open(path).unwrap().grammar("a").unwrap().matcher();
        assert_eq!(matcher.forced_bytes(), b"7");
        let told = String::from_utf8(told).unwrap();
        for file in [source, referenced] {
            assert!(told.contains(&format!("cargo::rerun-if-changed={}\n", file.display())));
        }
    }
}
