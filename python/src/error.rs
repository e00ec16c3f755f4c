//! Rust errors as the exceptions that `sgc/_errors.py` defines.

use pyo3::exceptions::{PyOSError, PyValueError};
use pyo3::prelude::*;
use sgc_compiler::Report;
use sgc_compiler::internal::{Caller, Code};
use sgc_runtime::Error;

pyo3::import_exception!(sgc._errors, ArtifactError);
pyo3::import_exception!(sgc._errors, CompileError);
pyo3::import_exception!(sgc._errors, ParseError);
pyo3::import_exception!(sgc._errors, TokenizerError);

pub(crate) fn runtime(error: Error) -> PyErr {
    match &error {
        // Given an error number, `OSError` turns into its subclass, such as `FileNotFoundError`.
        Error::Io { path, source, .. } => match source.raw_os_error() {
            Some(number) if cfg!(unix) => {
                PyOSError::new_err((number, source.kind().to_string(), path.as_os_str().to_owned()))
            }
            _ => std::io::Error::new(source.kind(), error.to_string()).into(),
        },
        Error::UnknownToken { .. }
        | Error::MaskTooNarrow { .. }
        | Error::RollbackTooFar { .. }
        | Error::BudgetTooSmall { .. }
        | Error::VocabularyTooLarge => PyValueError::new_err(error.to_string()),
        _ => ArtifactError::new_err(error.to_string()),
    }
}

pub(crate) fn parse(error: Error) -> PyErr {
    let code = match error {
        Error::Unfinished => Code::Unfinished,
        Error::Overruled { .. } => Code::Overruled,
        Error::TextRefused { .. } | Error::Unreadable { .. } => Code::Rejected,
        _ => return runtime(error),
    };
    ParseError::new_err((error.to_string(), code.name()))
}

pub(crate) fn tokenizer(error: sgc_tokenizer::Error) -> PyErr {
    TokenizerError::new_err(error.to_string())
}

pub(crate) fn compile(report: Report) -> PyErr {
    let report = report.for_caller(Caller::Python);
    let owned = |text: Option<&str>| text.map(str::to_owned);
    // These are the arguments of `CompileError.__init__`, in order.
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
