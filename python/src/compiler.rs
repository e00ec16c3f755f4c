//! Sources, the cache, and the compiler that `sgc.Compiler` wraps.

use crate::error::{self, ArtifactError};
use crate::grammar::Grammar;
use crate::task;
use crate::vocabulary::Vocabulary;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use sgc_compiler::{Compiled, Diagnostic, Format, Options, Report};
use sgc_runtime::Artifact;
use std::path::{Path, PathBuf};
use std::sync::{PoisonError, RwLock};
use std::time::Duration;

/// A text to compile, with the options that the caller gave.
#[pyclass(frozen, module = "sgc._native")]
pub(crate) struct Source {
    pub source: sgc_compiler::Source,
    pub options: Options,
    given: Vec<(String, String)>,
    /// What diagnostics call it.
    label: String,
}

#[derive(FromPyObject)]
enum Content {
    Text(String),
    /// A file's path and bytes.
    File(PathBuf, Vec<u8>),
}

#[pymethods]
impl Source {
    #[new]
    fn new(
        content: Content,
        format: Option<&str>,
        name: Option<&str>,
        given: Vec<(String, String)>,
    ) -> PyResult<Self> {
        let invalid = |diagnostic: Diagnostic| PyValueError::new_err(diagnostic.to_string());
        let format = format.map(str::parse::<Format>).transpose().map_err(invalid)?;
        let options = apply(&given, Options::default()).map_err(invalid)?;
        let (source, label) = match content {
            Content::Text(text) => {
                let source = match format {
                    Some(format) => Ok(sgc_compiler::Source::new("grammar", format, text)),
                    None => sgc_compiler::Source::detect("grammar", text),
                };
                (source, format!("<{}>", name.unwrap_or("source")))
            }
            Content::File(path, bytes) => {
                let label = path.display().to_string();
                let folder = path.parent().unwrap_or(Path::new(""));
                let source = sgc_compiler::Source::from_bytes(&label, &bytes, format);
                (source.map(|source| source.with_directory(folder)), label)
            }
        };
        let mut source = source.map_err(|e| error::compile(Report::from(e).in_file(&label)))?;
        if let Some(name) = name {
            source = source.with_name(name);
        }
        Ok(Self { source, options, given, label })
    }
}

impl Source {
    pub(crate) fn report(&self, diagnostic: &Diagnostic) -> Report {
        diagnostic.report(&self.source, &self.label)
    }
}

fn apply(given: &[(String, String)], mut options: Options) -> Result<Options, Diagnostic> {
    given.iter().try_for_each(|(name, value)| options.set(name, value))?;
    Ok(options)
}

/// Compiled grammars, kept in memory and, if `directory` is given, on disk.
#[pyclass(frozen, module = "sgc")]
pub(crate) struct Cache(sgc_compiler::Cache);

#[pymethods]
impl Cache {
    #[new]
    #[pyo3(signature = (directory=None, *, memory_limit=None, disk_limit=None, expiry=None))]
    fn new(
        directory: Option<PathBuf>,
        memory_limit: Option<usize>,
        disk_limit: Option<u64>,
        expiry: Option<f64>,
    ) -> PyResult<Self> {
        let mut cache = sgc_compiler::Cache::new();
        if let Some(directory) = directory {
            cache = cache.with_directory(directory);
        }
        if let Some(bytes) = memory_limit {
            cache = cache.with_memory_limit(bytes);
        }
        if let Some(bytes) = disk_limit {
            cache = cache.with_disk_limit(bytes);
        }
        if let Some(seconds) = expiry {
            let invalid = |_| PyValueError::new_err("the expiry must be a number of seconds");
            cache = cache.with_expiry(Duration::try_from_secs_f64(seconds).map_err(invalid)?);
        }
        Ok(Self(cache))
    }

    /// The folder that the `sgc` command uses: `SGC_CACHE_DIR`, or one among the user's caches.
    #[staticmethod]
    fn default_directory() -> Option<PathBuf> {
        sgc_compiler::Cache::default_directory()
    }

    /// What this object has done since it was made.
    fn stats<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let (stats, dict) = (self.0.stats(), PyDict::new(py));
        dict.set_item("hits", stats.hits)?;
        dict.set_item("misses", stats.misses)?;
        dict.set_item("compile_seconds", stats.compile_time.as_secs_f64())?;
        dict.set_item("memory_entries", stats.memory_entries)?;
        dict.set_item("memory_bytes", stats.memory_bytes)?;
        Ok(dict)
    }

    /// Removes the folder's expired entries, then the oldest until it is within its limit.
    fn prune(&self, py: Python<'_>) -> PyResult<()> {
        Ok(py.detach(|| self.0.prune())?)
    }

    /// Removes every entry, from memory and from the folder.
    fn clear(&self, py: Python<'_>) -> PyResult<()> {
        Ok(py.detach(|| self.0.clear())?)
    }
}

/// Answers from the prebuilt grammars, then from the cache, and last by compiling.
#[pyclass(frozen, module = "sgc._native")]
pub(crate) struct Compiler {
    compiler: sgc_compiler::Compiler,
    /// Apart from the cache, so that only a prebuilt grammar can lend a request its options.
    prebuilt: sgc_compiler::Cache,
    /// Each set of options that some prebuilt grammar has.
    prebuilt_options: RwLock<Vec<Options>>,
}

#[pymethods]
impl Compiler {
    #[new]
    fn new(py: Python<'_>, vocabulary: &Vocabulary) -> Self {
        Self {
            compiler: py.detach(|| sgc_compiler::Compiler::new(&vocabulary.0)),
            prebuilt: sgc_compiler::Cache::new(),
            prebuilt_options: RwLock::default(),
        }
    }

    /// Gives the number of grammars in the artifact.
    fn preload(&self, py: Python<'_>, path: PathBuf) -> PyResult<usize> {
        py.detach(|| {
            let artifact = Artifact::open(&path).map_err(|cause| match cause {
                sgc_runtime::Error::Io { .. } => error::runtime(cause),
                _ => in_artifact(&path, &cause),
            })?;
            self.add_prebuilt(artifact).map_err(|cause| in_artifact(&path, &cause))
        })
    }

    /// Gives the grammar and the warnings.
    fn compile(
        &self,
        py: Python<'_>,
        source: &Source,
        cache: Option<&Cache>,
        timeout: Option<f64>,
    ) -> PyResult<(Grammar, Vec<String>)> {
        task::run(py, timeout, |interrupt| {
            let Source { source: text, options, .. } = source;
            let compile = || match cache {
                Some(cache) => cache.0.compile_until(&self.compiler, text, options, interrupt),
                None => self.compiler.compile_until(text, options, interrupt),
            };
            let compiled = self
                .find_prebuilt(source)
                .map_or_else(compile, Ok)
                .map_err(|e| source.report(&e))?;
            let warning = |warning| source.report(warning).into_warning().to_string();
            let warnings = compiled.warnings().iter().map(warning).collect();
            Ok((Grammar(compiled.into_grammar()), warnings))
        })
    }
}

impl Compiler {
    fn add_prebuilt(&self, artifact: Artifact) -> Result<usize, Diagnostic> {
        let artifact = artifact.with_vocabulary(self.compiler.vocabulary())?;
        let count = self.prebuilt.preload(&artifact)?;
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
        let agrees = |options: &&Options| {
            apply(&source.given, Options::clone(options)).is_ok_and(|set| set == **options)
        };
        let (exact, others): (Vec<_>, Vec<_>) =
            known.iter().filter(agrees).partition(|options| **options == source.options);
        let get = |options| self.prebuilt.get(&self.compiler, &source.source, options);
        exact.into_iter().chain(others).find_map(get)
    }
}

fn in_artifact(path: &Path, cause: &dyn std::fmt::Display) -> PyErr {
    ArtifactError::new_err(format!("{}: {cause}", path.display()))
}
