//! `sgc.Cache`.

use crate::task;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

/// Compiled grammars, kept in memory and, if `directory` is given, on disk.
#[pyclass(frozen, module = "sgc")]
pub(crate) struct Cache {
    pub entries: sgc_compiler::Cache,
    /// The requests that a compiler with this cache has answered from its preloaded artifacts.
    pub prebuilt_hits: AtomicU64,
}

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
        Ok(Self { entries: cache, prebuilt_hits: AtomicU64::new(0) })
    }

    /// The folder that the `sgc` command uses: `SGC_CACHE_DIR`, or one among the user's caches.
    #[staticmethod]
    fn default_directory() -> Option<PathBuf> {
        sgc_compiler::Cache::default_directory()
    }

    /// What this object has done since it was made.
    fn stats<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let stats = self.entries.stats();
        let dict = PyDict::new(py);
        dict.set_item("prebuilt_hits", self.prebuilt_hits.load(Ordering::Relaxed))?;
        dict.set_item("hits", stats.hits)?;
        dict.set_item("misses", stats.misses)?;
        dict.set_item("compile_seconds", stats.compile_time.as_secs_f64())?;
        dict.set_item("memory_entries", stats.memory_entries)?;
        dict.set_item("memory_bytes", stats.memory_bytes)?;
        Ok(dict)
    }

    /// Removes the folder's expired entries, then the oldest until it is within its limit.
    fn prune(&self, py: Python<'_>) -> PyResult<()> {
        Ok(task::detach(py, || self.entries.prune())?)
    }

    /// Removes every entry, from memory and from the folder.
    fn clear(&self, py: Python<'_>) -> PyResult<()> {
        Ok(task::detach(py, || self.entries.clear())?)
    }
}
