//! What is behind `Grammar.explain`.

use crate::error;
use crate::task;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use sgc_compiler::internal::Caller;
use sgc_compiler::internal::explain::{Explainer, Reading, Token};
use sgc_runtime::Grammar;

#[derive(FromPyObject)]
pub(crate) enum Text {
    Characters(String),
    Bytes(Vec<u8>),
}

#[derive(FromPyObject)]
pub(crate) enum GivenToken {
    Id(u32),
    Text(String),
}

/// Makes an `sgc.Explanation`.
pub(crate) fn explain<'py>(
    py: Python<'py>,
    grammar: &Grammar,
    text: Text,
    token: Option<GivenToken>,
) -> PyResult<Bound<'py, PyAny>> {
    let text = match text {
        Text::Characters(text) => text.into_bytes(),
        Text::Bytes(bytes) => bytes,
    };
    let (json, printed) = task::detach(py, || {
        let explainer = Explainer::new(grammar, None).map_err(|it| error::compile(it.into()))?;
        let explanation = match &token {
            None => Ok(explainer.explain(&text, Reading::Start)),
            Some(GivenToken::Id(id)) => explainer.explain_token(&text, Token::Id(*id)),
            Some(GivenToken::Text(token)) => explainer.explain_token(&text, Token::Text(token)),
        };
        let mut explanation =
            explanation.map_err(|it| PyValueError::new_err(it.message().to_owned()))?;
        explanation.reword_for(Caller::Python);
        PyResult::Ok((explanation.to_json().to_string(), explanation.to_string()))
    })?;
    let fields = py.import("json")?.call_method1("loads", (json,))?;
    fields.set_item("_text", printed)?;
    py.import("sgc._explanation")?.call_method("Explanation", (), Some(fields.cast()?))
}
