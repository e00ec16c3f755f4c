//! A source together with its path, which its errors and warnings show.

use super::{Input, shown};
use crate::error::{Code, Error, Result};
use crate::warnings::Levels;
use sgc_compiler::internal::code_of;
use sgc_compiler::{
    Cache, Compiled, Compiler, Diagnostic, Format, Limits, Options, Report, Source,
};
use std::collections::BTreeMap;
use std::path::Path;

#[derive(Clone)]
pub struct SourceFile {
    /// The path as messages show it.
    pub path: String,
    pub source: Source,
}

impl SourceFile {
    pub fn open(path: &Path, format: Option<Format>, limits: &Limits) -> Result<Self> {
        match Input::open(path, format, limits)? {
            Input::Source(file) => Ok(file),
            Input::Artifact(_) => {
                Err(Error::new(Code::Usage, "this is an artifact, not a source")
                    .in_file(shown(path)))
            }
        }
    }

    /// The source in the file at `path`, which messages call `shown`. It can reach no other file.
    pub fn decode(path: &str, shown: &str, bytes: &[u8], format: Option<Format>) -> Result<Source> {
        Source::from_bytes(path, bytes, format).map_err(|error| Error::from(error).in_file(shown))
    }

    /// The part of `whole` at `pointer`, which is all of it if the pointer is empty.
    pub fn select(
        whole: &Source,
        pointer: &str,
        shown: &str,
        format: Option<Format>,
    ) -> Result<Source> {
        let part = whole.select(pointer).map_err(|error| error.report(whole, shown))?;
        Ok(match format {
            Some(format) if format != part.format() => {
                Source::new(part.name(), format, part.text())
            }
            _ => part,
        })
    }

    pub fn compile(
        &self,
        cache: Option<&Cache>,
        compiler: &Compiler,
        options: &Options,
    ) -> Result<Compiled, Diagnostic> {
        match cache {
            Some(cache) => cache.compile(compiler, &self.source, options),
            None => compiler.compile(&self.source, options),
        }
    }

    /// Those that are denied are errors.
    pub fn warnings(&self, compiled: &Compiled, levels: &Levels) -> Vec<Report> {
        let mut reports = Vec::new();
        for warning in compiled.warnings() {
            let report = match code_of(warning) {
                // This one is about the cache, so it has no place in the source.
                Code::CacheUnwritable => Report::from(warning.clone()),
                _ => self.report(warning),
            };
            reports.extend(levels.apply(report.into_warning()));
        }
        reports
    }

    /// The source, and its path as messages show it.
    pub fn written(&self) -> (&Source, &str) {
        (&self.source, &self.path)
    }

    pub fn report(&self, diagnostic: &Diagnostic) -> Report {
        diagnostic.report(&self.source, &self.path)
    }
}

/// Fails if two grammars would have one name.
pub fn check_names<'a>(files: impl IntoIterator<Item = &'a SourceFile>) -> Result<()> {
    let mut paths = BTreeMap::new();
    for SourceFile { path, source } in files {
        if let Some(first) = paths.insert(source.name(), path) {
            let both = if first == path {
                format!("two parts of {path}")
            } else {
                format!("{first} and {path}")
            };
            let message = format!("{both} would both be named `{}`", source.name());
            return Err(Error::new(Code::DuplicateName, message).with_help("rename one of them"));
        }
    }
    Ok(())
}
