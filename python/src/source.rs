//! A source and its options, as `sgc/_source.py` hands them over.

use crate::{error, task};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use sgc_compiler::internal::{self, OPTIONS, Wanted};
use sgc_compiler::{Diagnostic, Format, Report};
use std::path::{Path, PathBuf};

/// The name of a grammar that is compiled from a text, unless the caller gives one.
const DEFAULT_NAME: &str = "grammar";

/// The name of every compile option, as the command's flags spell it.
#[pyfunction]
pub(crate) fn option_names() -> Vec<&'static str> {
    OPTIONS.iter().map(|option| option.name).collect()
}

/// The value of the option `tool_format` for a file with these bytes.
#[pyfunction]
pub(crate) fn tool_format_of_file(data: &[u8]) -> PyResult<String> {
    internal::tool_format_of_file(data).map_err(|diagnostic| error::compile(diagnostic.into()))
}

/// A source's file, and the JSON pointer that follows its path. That of a whole file is empty.
#[pyfunction]
pub(crate) fn split_pointer(path: PathBuf) -> (PathBuf, String) {
    let (file, pointer) = internal::file_and_pointer(&path);
    (file.into(), pointer.into())
}

/// A text to compile, with the options that the caller gave.
#[pyclass(frozen, module = "sgc._native")]
pub(crate) struct Source {
    pub wanted: Wanted,
    /// What diagnostics call the source.
    label: String,
}

#[derive(FromPyObject)]
enum Content {
    Text(String),
    /// A file's path and bytes, and a JSON pointer into it.
    File(PathBuf, Vec<u8>, String),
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
        let label = match &content {
            Content::Text(_) => format!("<{}>", name.unwrap_or("source")),
            Content::File(path, ..) => path.display().to_string(),
        };
        let mut source = read(content, format)
            .map_err(|diagnostic| error::compile(Report::from(diagnostic).in_file(&label)))?;
        if let Some(name) = name {
            source = source.with_name(name);
        }
        Ok(Self { wanted: Wanted::new(source, given).map_err(invalid)?, label })
    }

    /// A request's constraint as a source of its own, with the options that the request sets.
    fn bare(&self, py: Python<'_>, timeout: Option<f64>) -> PyResult<Self> {
        task::run(py, timeout, |interrupt| {
            let wanted = self.wanted.bare(interrupt).map_err(|error| self.report(&error))?;
            Ok(Self { wanted, label: self.label.clone() })
        })
    }

    #[getter]
    fn format(&self) -> &str {
        self.wanted.source().format().name()
    }

    #[getter]
    fn text(&self) -> &str {
        self.wanted.source().text()
    }

    /// The name and value of each option that was given. A later one overrides an earlier one.
    #[getter]
    fn given(&self) -> Vec<(String, String)> {
        self.wanted.given().to_vec()
    }
}

impl Source {
    pub(crate) fn report(&self, diagnostic: &Diagnostic) -> Report {
        diagnostic.report(self.wanted.source(), &self.label)
    }
}

fn read(content: Content, format: Option<Format>) -> Result<sgc_compiler::Source, Diagnostic> {
    match (content, format) {
        (Content::Text(text), Some(format)) => {
            Ok(sgc_compiler::Source::new(DEFAULT_NAME, format, text))
        }
        (Content::Text(text), None) => sgc_compiler::Source::detect(DEFAULT_NAME, text),
        (Content::File(path, bytes, pointer), format) => {
            let source = sgc_compiler::Source::from_bytes(&path.to_string_lossy(), &bytes, format)?;
            let source = source.select(&pointer)?;
            Ok(source.with_directory(path.parent().unwrap_or(Path::new(""))))
        }
    }
}
