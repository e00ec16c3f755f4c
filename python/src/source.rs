//! A source and its options, as `sgc/_source.py` hands them over.

use crate::error;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use sgc_compiler::internal::{self, OPTIONS};
use sgc_compiler::{Diagnostic, Format, Options, Report};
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
    pub source: sgc_compiler::Source,
    /// The defaults, with `given` applied.
    pub options: Options,
    /// The name and value of each option that the caller gave.
    given: Vec<(String, String)>,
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
        let options = apply(&given, Options::default()).map_err(invalid)?;
        let label = match &content {
            Content::Text(_) => format!("<{}>", name.unwrap_or("source")),
            Content::File(path, ..) => path.display().to_string(),
        };
        let mut source = read(content, format)
            .map_err(|diagnostic| error::compile(Report::from(diagnostic).in_file(&label)))?;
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

    /// Whether `options` have every value that the caller gave.
    pub(crate) fn agrees_with(&self, options: &Options) -> bool {
        apply(&self.given, options.clone()).is_ok_and(|applied| applied == *options)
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

fn apply(given: &[(String, String)], mut options: Options) -> Result<Options, Diagnostic> {
    for (name, value) in given {
        options.set(name, value)?;
    }
    Ok(options)
}
