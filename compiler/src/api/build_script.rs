//! Compiles grammars from a `build.rs`, to embed them in a program.

use crate::api::cache::Cache;
use crate::api::compiler::{Compiled, Compiler};
use crate::api::report::Report;
use crate::base::{Code, Options};
use crate::frontend::source::Source;
use sgc_runtime::{ArtifactWriter, Vocabulary};
use std::io::{self, Write};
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
    sources: Vec<SourceFile>,
    thin: bool,
}

#[derive(Clone, Debug)]
struct SourceFile {
    path: PathBuf,
    options: Options,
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
        self.sources.push(SourceFile { path: path.into(), options: options.clone() });
        self
    }

    /// Whether to leave the vocabulary out of the artifact.
    pub fn thin(self, thin: bool) -> Self {
        Self { thin, ..self }
    }

    /// Writes the artifact to `file_name` in `OUT_DIR`, and gives its path.
    pub fn write(&self, file_name: &str) -> Result<PathBuf, Report> {
        let Some(folder) = std::env::var_os("OUT_DIR") else {
            return Err(Report::new("usage", "OUT_DIR is not set: call this from a build.rs"));
        };
        self.write_to(folder.as_ref(), file_name, &mut io::stdout())
    }

    /// As [`write`](Self::write), with `cargo` in place of the standard output.
    fn write_to(
        &self,
        folder: &Path,
        file_name: &str,
        cargo: &mut dyn Write,
    ) -> Result<PathBuf, Report> {
        let compiler = Compiler::new(&self.vocabulary);
        // A script runs once and ends, so only a cache on disk can save it work.
        let cache = Cache::new().with_memory_limit(0).with_directory(folder.join("sgc-cache"));
        let mut writer = ArtifactWriter::new(&self.vocabulary).thin(self.thin);
        for file in &self.sources {
            let compiled = file.compile(&compiler, &cache, cargo)?;
            writer.add(compiled.grammar()).map_err(|error| file.report(error))?;
        }
        let path = folder.join(file_name);
        writer.save(&path)?;
        Ok(path)
    }
}

impl SourceFile {
    /// Compiles the file, and tells `cargo` of its warnings and of every file that was read.
    fn compile(
        &self,
        compiler: &Compiler,
        cache: &Cache,
        cargo: &mut dyn Write,
    ) -> Result<Compiled, Report> {
        let shown_path = self.path.to_string_lossy();
        let folder = self.path.parent().unwrap_or(&self.path);
        instruct(cargo, "rerun-if-changed", &shown_path)?;
        let bytes = std::fs::read(&self.path).map_err(|error| self.report(io_report(error)))?;
        let source = Source::from_bytes(&shown_path, &bytes, None)
            .map_err(|error| self.report(error))?
            .with_directory(folder);
        let compiled = cache
            .compile(compiler, &source, &self.options)
            .map_err(|error| error.report(&source, &shown_path))?;
        for warning in compiled.warnings() {
            let report = warning.report(&source, &shown_path).into_warning();
            for line in report.to_string().lines() {
                instruct(cargo, "warning", line)?;
            }
        }
        for (referenced, _) in compiled.grammar().info()?.files {
            instruct(cargo, "rerun-if-changed", &folder.join(referenced).to_string_lossy())?;
        }
        Ok(compiled)
    }

    /// The report of an error that is about the file as a whole.
    fn report(&self, error: impl Into<Report>) -> Report {
        error.into().in_file(self.path.to_string_lossy())
    }
}

/// Gives cargo one instruction, in the form that it reads from a build script's output.
fn instruct(cargo: &mut dyn Write, instruction: &str, value: &str) -> Result<(), Report> {
    writeln!(cargo, "cargo::{instruction}={value}").map_err(io_report)
}

fn io_report(error: io::Error) -> Report {
    Report::new(Code::Io.name(), error.to_string())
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
