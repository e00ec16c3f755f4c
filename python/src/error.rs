//! Rust errors as the exceptions that `sgc/_errors.py` defines.

use pyo3::exceptions::{PyOSError, PyValueError};
use pyo3::prelude::*;
use sgc_compiler::Report;
use sgc_runtime::Error;

pyo3::import_exception!(sgc._errors, ArtifactError);
pyo3::import_exception!(sgc._errors, CompileError);
pyo3::import_exception!(sgc._errors, TokenizerError);

pub(crate) fn runtime(error: Error) -> PyErr {
    match &error {
        // Given an error number, `OSError` turns into its subclass, such as `FileNotFoundError`.
        Error::Io { path, source, .. } => match source.raw_os_error().filter(|_| cfg!(unix)) {
            Some(number) => {
                PyOSError::new_err((number, source.kind().to_string(), path.as_os_str().to_owned()))
            }
            None => std::io::Error::new(source.kind(), error.to_string()).into(),
        },
        Error::UnknownToken { .. }
        | Error::MaskTooNarrow { .. }
        | Error::RollbackTooFar { .. }
        | Error::BudgetTooSmall { .. }
        | Error::VocabularyTooLarge => PyValueError::new_err(error.to_string()),
        _ => ArtifactError::new_err(error.to_string()),
    }
}

pub(crate) fn tokenizer(error: sgc_tokenizer::Error) -> PyErr {
    TokenizerError::new_err(error.to_string())
}

pub(crate) fn compile(report: impl Into<Report>) -> PyErr {
    let report = report.into();
    let owned = |text: Option<&str>| text.map(str::to_owned);
    CompileError::new_err((
        report.to_string().trim_end().to_owned(),
        report.code().to_owned(),
        report.message().to_owned(),
        report.line(),
        report.column(),
        owned(report.pointer()),
        owned(report.help()),
    ))
}
