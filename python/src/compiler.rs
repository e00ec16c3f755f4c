//! The compiler that `sgc.Compiler` wraps.

use crate::cache::Cache;
use crate::error::{self, ArtifactError};
use crate::grammar::Grammar;
use crate::source::Source;
use crate::task;
use crate::vocabulary::Vocabulary;
use pyo3::prelude::*;
use sgc_compiler::internal::{Caller, Prebuilt, cache_key};
use sgc_compiler::{Compiled, Diagnostic};
use sgc_runtime::Artifact;
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering;
use std::sync::{PoisonError, RwLock, RwLockReadGuard};

/// The name of the tool format in which a chat template writes calls, or None if none fits.
#[pyfunction]
pub(crate) fn detect_tool_format(py: Python<'_>, chat_template: &str) -> Option<&'static str> {
    task::detach(py, || sgc_compiler::detect_tool_format(chat_template))
}

/// Answers from the prebuilt grammars, then from the cache, and last by compiling.
#[pyclass(frozen, module = "sgc._native")]
pub(crate) struct Compiler {
    compiler: sgc_compiler::Compiler,
    prebuilt: RwLock<Prebuilt>,
}

/// What a look-up gives.
#[derive(IntoPyObject)]
enum Found {
    Grammar(Grammar, bool),
    Key(String),
}

#[pymethods]
impl Compiler {
    #[new]
    fn new(py: Python<'_>, vocabulary: &Vocabulary, chat_template: Option<&str>) -> Self {
        let compiler = task::detach(py, || sgc_compiler::Compiler::new(&vocabulary.0));
        Self { compiler: compiler.with_chat_template(chat_template), prebuilt: RwLock::default() }
    }

    /// Loads the artifacts that are for this vocabulary. Gives their grammars, and the paths of
    /// the other artifacts. It is an error if there are only others.
    fn preload(
        &self,
        py: Python<'_>,
        paths: Vec<PathBuf>,
    ) -> PyResult<(Vec<Grammar>, Vec<PathBuf>)> {
        task::detach(py, || {
            let mut grammars = Vec::new();
            let mut others = Vec::new();
            for path in &paths {
                match open(path)?.with_vocabulary(self.compiler.vocabulary()) {
                    Ok(artifact) => {
                        let added = self.add_prebuilt(&artifact);
                        grammars.extend(added.map_err(|cause| in_artifact(path, &cause))?);
                    }
                    Err(cause) => others.push((path, cause)),
                }
            }
            match others.first() {
                Some((path, cause)) if others.len() == paths.len() => Err(in_artifact(path, cause)),
                _ => Ok((grammars, others.into_iter().map(|(path, _)| path.clone()).collect())),
            }
        })
    }

    /// The grammar and whether it is prebuilt, or else the key that its compile will have in the
    /// cache. This never compiles, and never waits for a compile.
    fn look_up(
        &self,
        py: Python<'_>,
        source: &Source,
        cache: Option<&Cache>,
        timeout: Option<f64>,
    ) -> PyResult<Found> {
        task::run(py, timeout, |interrupt| {
            let found = |compiled: Compiled, is_prebuilt| {
                Ok(Found::Grammar(Grammar(compiled.into_grammar()), is_prebuilt))
            };
            let (text, options) = (source.wanted.source(), source.wanted.options());
            // The parse is remembered, and only this one obeys the interrupt.
            let key = cache_key(&self.compiler, text, options, interrupt);
            if let Some(compiled) = self.find_prebuilt(source, cache) {
                return found(compiled, true);
            }
            let key = key.map_err(|error| source.report(&error))?;
            match cache.and_then(|cache| cache.entries.get(&self.compiler, text, options)) {
                Some(compiled) => found(compiled, false),
                None => Ok(Found::Key(key.to_string())),
            }
        })
    }

    /// Why the prebuilt grammar that is most like `source` does not answer it, if any is like it.
    fn near_miss(&self, py: Python<'_>, source: &Source) -> Option<String> {
        task::detach(py, || self.prebuilt().near_miss(&source.wanted))
    }

    /// Gives the grammar and the text and code of each warning.
    fn compile(
        &self,
        py: Python<'_>,
        source: &Source,
        cache: Option<&Cache>,
        timeout: Option<f64>,
    ) -> PyResult<(Grammar, Vec<(String, String)>)> {
        task::run(py, timeout, |interrupt| {
            let (text, options) = (source.wanted.source(), source.wanted.options());
            let compiled = match (self.find_prebuilt(source, cache), cache) {
                (Some(compiled), _) => Ok(compiled),
                (None, Some(cache)) => {
                    cache.entries.compile_until(&self.compiler, text, options, interrupt)
                }
                (None, None) => self.compiler.compile_until(text, options, interrupt),
            };
            let compiled = compiled.map_err(|error| source.report(&error))?;
            let mut warnings = Vec::new();
            for warning in compiled.warnings() {
                let text =
                    source.report(warning).into_warning().for_caller(Caller::Python).to_string();
                warnings.push((text, warning.code().to_owned()));
            }
            Ok((Grammar(compiled.into_grammar()), warnings))
        })
    }
}

impl Compiler {
    fn add_prebuilt(&self, artifact: &Artifact) -> Result<Vec<Grammar>, Diagnostic> {
        let mut prebuilt = self.prebuilt.write().unwrap_or_else(PoisonError::into_inner);
        let mut grammars = Vec::new();
        for name in artifact.names() {
            let grammar = artifact.grammar(name)?;
            prebuilt.add(&grammar)?;
            grammars.push(Grammar(grammar));
        }
        Ok(grammars)
    }

    /// A hit is counted in `cache`.
    fn find_prebuilt(&self, source: &Source, cache: Option<&Cache>) -> Option<Compiled> {
        let compiled = self.prebuilt().find(&self.compiler, &source.wanted)?;
        if let Some(cache) = cache {
            cache.prebuilt_hits.fetch_add(1, Ordering::Relaxed);
        }
        Some(compiled)
    }

    fn prebuilt(&self) -> RwLockReadGuard<'_, Prebuilt> {
        self.prebuilt.read().unwrap_or_else(PoisonError::into_inner)
    }
}

fn open(path: &Path) -> PyResult<Artifact> {
    Artifact::open(path).map_err(|cause| match cause {
        sgc_runtime::Error::Io { .. } => error::runtime(cause),
        _ => in_artifact(path, &cause),
    })
}

fn in_artifact(path: &Path, cause: &dyn std::fmt::Display) -> PyErr {
    ArtifactError::new_err(format!("{}: {cause}", path.display()))
}
