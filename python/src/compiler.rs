//! The compiler that `sgc.Compiler` wraps.

use crate::cache::Cache;
use crate::error::{self, ArtifactError};
use crate::grammar::Grammar;
use crate::source::Source;
use crate::task;
use crate::vocabulary::Vocabulary;
use pyo3::prelude::*;
use sgc_compiler::internal::Caller;
use sgc_compiler::{Compiled, Diagnostic, Options};
use sgc_runtime::Artifact;
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering;
use std::sync::{PoisonError, RwLock};

/// The name of the tool format in which a chat template writes calls, or None if none fits.
#[pyfunction]
pub(crate) fn detect_tool_format(py: Python<'_>, chat_template: &str) -> Option<&'static str> {
    py.detach(|| sgc_compiler::detect_tool_format(chat_template))
}

/// Answers from the prebuilt grammars, then from the cache, and last by compiling.
#[pyclass(frozen, module = "sgc._native")]
pub(crate) struct Compiler {
    compiler: sgc_compiler::Compiler,
    /// The grammars of the preloaded artifacts. They are kept apart from the cache, because only
    /// they may answer a request with other options than the defaults for those it does not give.
    prebuilt: sgc_compiler::Cache,
    /// Each set of options that some prebuilt grammar has.
    prebuilt_options: RwLock<Vec<Options>>,
}

#[pymethods]
impl Compiler {
    #[new]
    fn new(py: Python<'_>, vocabulary: &Vocabulary, chat_template: Option<&str>) -> Self {
        let compiler = py.detach(|| sgc_compiler::Compiler::new(&vocabulary.0));
        Self {
            compiler: compiler.with_chat_template(chat_template),
            prebuilt: sgc_compiler::Cache::new(),
            prebuilt_options: RwLock::default(),
        }
    }

    /// Loads the artifacts that are for this vocabulary. Gives the number of their grammars, and
    /// the paths of the other artifacts. It is an error if there are only others.
    fn preload(&self, py: Python<'_>, paths: Vec<PathBuf>) -> PyResult<(usize, Vec<PathBuf>)> {
        py.detach(|| {
            let mut count = 0;
            let mut others = Vec::new();
            for path in &paths {
                match open(path)?.with_vocabulary(self.compiler.vocabulary()) {
                    Ok(artifact) => {
                        count += self
                            .add_prebuilt(&artifact)
                            .map_err(|cause| in_artifact(path, &cause))?
                    }
                    Err(cause) => others.push((path, cause)),
                }
            }
            match others.first() {
                Some((path, cause)) if others.len() == paths.len() => Err(in_artifact(path, cause)),
                _ => Ok((count, others.into_iter().map(|(path, _)| path.clone()).collect())),
            }
        })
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
            let compiled = match self.find_prebuilt(source) {
                Some(compiled) => {
                    if let Some(cache) = cache {
                        cache.prebuilt_hits.fetch_add(1, Ordering::Relaxed);
                    }
                    Ok(compiled)
                }
                None => {
                    let Source { source, options, .. } = source;
                    match cache {
                        Some(cache) => {
                            cache.entries.compile_until(&self.compiler, source, options, interrupt)
                        }
                        None => self.compiler.compile_until(source, options, interrupt),
                    }
                }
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
    fn add_prebuilt(&self, artifact: &Artifact) -> Result<usize, Diagnostic> {
        let count = self.prebuilt.preload(artifact)?;
        let mut known = self.prebuilt_options.write().unwrap_or_else(PoisonError::into_inner);
        for name in artifact.names() {
            let (_, options) = sgc_compiler::Source::recorded(&artifact.info(name)?)?;
            if !known.contains(&options) {
                known.push(options);
            }
        }
        Ok(count)
    }

    /// A prebuilt grammar of this source that agrees with every option that the caller gave, and
    /// by preference has the defaults for the others.
    fn find_prebuilt(&self, source: &Source) -> Option<Compiled> {
        let known = self.prebuilt_options.read().unwrap_or_else(PoisonError::into_inner);
        let mut candidates: Vec<_> =
            known.iter().filter(|options| source.agrees_with(options)).collect();
        candidates.sort_by_key(|&options| *options != source.options);
        if source.options.tool_format.is_some() && !known.is_empty() {
            // An artifact records what each `auto` stood for, so only a key can tell whether it agrees.
            candidates.insert(0, &source.options);
        }
        candidates
            .into_iter()
            .find_map(|options| self.prebuilt.get(&self.compiler, &source.source, options))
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
