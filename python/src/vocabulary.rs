//! `sgc.Vocabulary`.

use crate::error;
use crate::task;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::PyType;
use sgc_runtime::Token;
use sgc_tokenizer::{Tokenizer, internal};
use std::path::PathBuf;

/// The tokens of one tokenizer, as bytes.
#[pyclass(frozen, module = "sgc")]
pub(crate) struct Vocabulary(pub sgc_runtime::Vocabulary);

/// A tokenizer's vocabulary, and its chat template for tools if it has one.
type WithTemplate = (Vocabulary, Option<String>);

/// A token as the constructor takes it: `bytes` for text, or a `str` for a special token.
#[derive(IntoPyObject)]
enum PickledToken<'a> {
    Text(&'a [u8]),
    Special(&'a str),
}

#[pymethods]
impl Vocabulary {
    #[new]
    fn new(py: Python<'_>, tokens: Vec<Bound<'_, PyAny>>, end_tokens: Vec<u32>) -> PyResult<Self> {
        let tokens = tokens.iter().map(extract_token).collect::<PyResult<Vec<_>>>()?;
        let vocabulary = task::detach(py, || sgc_runtime::Vocabulary::new(tokens, &end_tokens));
        Ok(Self(vocabulary.map_err(error::runtime)?))
    }

    #[staticmethod]
    fn _from_path(
        py: Python<'_>,
        path: PathBuf,
        end_tokens: Option<Vec<u32>>,
    ) -> PyResult<WithTemplate> {
        Self::load(py, || internal::from_path(&path, end_tokens.as_deref()))
    }

    #[staticmethod]
    fn _from_json(
        py: Python<'_>,
        json: &str,
        configs: Option<PathBuf>,
        end_tokens: Vec<u32>,
    ) -> PyResult<WithTemplate> {
        Self::load(py, || internal::from_json_and_configs(json, configs.as_deref(), &end_tokens))
    }

    /// The length of a mask with a bit for every token.
    #[getter]
    fn mask_words(&self) -> usize {
        self.0.mask_words()
    }

    /// What identifies this vocabulary in artifacts.
    #[getter]
    fn fingerprint(&self) -> String {
        self.0.fingerprint().to_string()
    }

    /// The tokens that finish a text.
    #[getter]
    fn end_tokens(&self) -> &[u32] {
        self.0.end_tokens()
    }

    /// The bytes that a text token adds to the output; None for any other id.
    fn token_bytes(&self, token: i64) -> Option<&[u8]> {
        self.0.token_bytes(token.try_into().ok()?)
    }

    /// The name of a special token; None for any other id.
    fn special_name(&self, token: i64) -> Option<&str> {
        self.0.special_name(token.try_into().ok()?)
    }

    /// The id of the special token with this name, if there is one.
    fn special_token(&self, name: &str) -> Option<u32> {
        self.0.special_token(name)
    }

    fn __len__(&self) -> usize {
        self.0.len()
    }

    fn __repr__(&self) -> String {
        format!("<sgc.Vocabulary of {} tokens, {}>", self.0.len(), self.0.fingerprint())
    }

    fn __reduce__<'py>(
        &self,
        py: Python<'py>,
    ) -> (Bound<'py, PyType>, (Vec<PickledToken<'_>>, &[u32])) {
        let pickled = |id| match self.0.token_bytes(id) {
            Some(bytes) => PickledToken::Text(bytes),
            None => PickledToken::Special(self.0.special_name(id).unwrap_or_default()),
        };
        let tokens = (0..).take(self.0.len()).map(pickled).collect();
        (py.get_type::<Self>(), (tokens, self.0.end_tokens()))
    }
}

impl Vocabulary {
    /// The vocabulary of the tokenizer that `load` reads, which it does without the GIL.
    fn load(
        py: Python<'_>,
        load: impl FnOnce() -> Result<Tokenizer, sgc_tokenizer::Error> + Send,
    ) -> PyResult<WithTemplate> {
        let tokenizer = task::detach(py, load).map_err(error::tokenizer)?;
        Ok((Self(tokenizer.vocabulary().clone()), tokenizer.tool_chat_template().map(String::from)))
    }
}

fn extract_token(token: &Bound<'_, PyAny>) -> PyResult<Token> {
    if let Ok(bytes) = token.extract::<&[u8]>() {
        return Ok(Token::Text(bytes.to_vec()));
    }
    if let Ok(name) = token.extract::<String>() {
        return Ok(Token::Special(name));
    }
    Err(PyTypeError::new_err("a token is bytes for text, or a str for a special token"))
}
