//! `sgc.Grammar`: a compiled grammar, and the artifacts that hold it.

use crate::error::{self, ArtifactError};
use crate::explain::{self, GivenToken, Text};
use crate::matcher::Matcher;
use crate::task;
use crate::vocabulary::Vocabulary;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyBytes;
use sgc_runtime::internal::turn_syntax;
use sgc_runtime::{Artifact, ArtifactWriter, Info, Parsed};
use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::PathBuf;

/// A compiled grammar. It never changes, so threads and requests can share it.
#[pyclass(frozen, subclass, module = "sgc")]
pub(crate) struct Grammar(pub sgc_runtime::Grammar);

#[pymethods]
impl Grammar {
    /// The same grammar again, which is how a subclass gets one.
    #[new]
    fn new(grammar: &Self) -> Self {
        Self(grammar.0.clone())
    }

    /// Reads a grammar from an artifact. One of several needs its name; a thin one, a vocabulary.
    #[staticmethod]
    #[pyo3(signature = (path, name=None, *, vocabulary=None))]
    fn load(
        py: Python<'_>,
        path: PathBuf,
        name: Option<&str>,
        vocabulary: Option<&Vocabulary>,
    ) -> PyResult<Self> {
        task::detach(py, || {
            let artifact = Artifact::open(path).map_err(error::runtime)?;
            Self::pick(&with_vocabulary(artifact, vocabulary)?, name)
        })
    }

    /// Reads every grammar of an artifact, by name.
    #[staticmethod]
    #[pyo3(signature = (path, *, vocabulary=None))]
    fn load_all(
        py: Python<'_>,
        path: PathBuf,
        vocabulary: Option<&Vocabulary>,
    ) -> PyResult<BTreeMap<String, Self>> {
        task::detach(py, || {
            let artifact = Artifact::open(path).map_err(error::runtime)?;
            let artifact = with_vocabulary(artifact, vocabulary)?;
            let mut grammars = BTreeMap::new();
            for name in artifact.names() {
                let grammar = artifact.grammar(name).map_err(error::runtime)?;
                grammars.insert(name.to_owned(), Self(grammar));
            }
            Ok(grammars)
        })
    }

    /// As `load`, from an artifact's bytes.
    #[staticmethod]
    #[pyo3(signature = (data, vocabulary=None, *, name=None))]
    fn from_bytes(
        py: Python<'_>,
        data: &Bound<'_, PyAny>,
        vocabulary: Option<&Vocabulary>,
        name: Option<&str>,
    ) -> PyResult<Self> {
        let bytes = match data.extract::<Cow<'_, [u8]>>() {
            Ok(bytes) => bytes.into_owned(),
            Err(_) => pyo3::buffer::PyBuffer::<u8>::get(data)?.to_vec(py)?,
        };
        task::detach(py, || {
            let artifact = Artifact::from_bytes(bytes).map_err(error::runtime)?;
            Self::pick(&with_vocabulary(artifact, vocabulary)?, name)
        })
    }

    /// Writes an artifact. A thin one leaves the vocabulary out.
    #[pyo3(signature = (path, *, thin=false))]
    fn save(&self, py: Python<'_>, path: PathBuf, thin: bool) -> PyResult<()> {
        task::detach(py, || writer(&[self], thin)?.save(path).map_err(error::runtime))
    }

    /// Writes one artifact of several grammars, which share a vocabulary and differ in name.
    #[staticmethod]
    #[pyo3(signature = (grammars, path, *, thin=false))]
    fn save_all(
        py: Python<'_>,
        grammars: Vec<Py<Self>>,
        path: PathBuf,
        thin: bool,
    ) -> PyResult<()> {
        let grammars: Vec<_> = grammars.iter().map(Py::get).collect();
        task::detach(py, || writer(&grammars, thin)?.save(path).map_err(error::runtime))
    }

    /// The bytes that `save` writes.
    #[pyo3(signature = (thin=false))]
    fn to_bytes<'py>(&self, py: Python<'py>, thin: bool) -> PyResult<Bound<'py, PyBytes>> {
        let bytes = task::detach(py, || writer(&[self], thin).map(|writer| writer.to_bytes()))?;
        Ok(PyBytes::new(py, &bytes))
    }

    /// What a finished output says: a message with its tool calls, a JSON value, or else the text.
    /// It must show special tokens by their names. Raises `sgc.ParseError`, also for a turn that
    /// the token budget changed from the byte `overruled_at`.
    #[pyo3(signature = (text, *, overruled_at=None))]
    fn parse<'py>(
        &self,
        py: Python<'py>,
        text: &str,
        overruled_at: Option<usize>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let parsed =
            task::detach(py, || self.0.parse_budgeted(text, overruled_at)).map_err(error::parse)?;
        py.import("json")?.call_method1("loads", (parsed.to_json(),))
    }

    /// The JSON text of a finished output, or of the answer in a turn.
    fn _answer(&self, py: Python<'_>, text: &str, overruled_at: Option<usize>) -> PyResult<String> {
        let parsed = task::detach(py, || self.0.parse_budgeted(text, overruled_at));
        Ok(match parsed.map_err(error::parse)? {
            Parsed::Message(message) => message.content,
            parsed => parsed.to_json(),
        })
    }

    /// What the start of a JSON output has settled, as plain data, or None if nothing yet. A number
    /// or a listed string appears only once it is whole.
    fn parse_partial<'py>(&self, py: Python<'py>, text: &str) -> PyResult<Bound<'py, PyAny>> {
        let json = task::detach(py, || self.0.parse_partial(text)).map_err(error::parse)?;
        py.import("json")?.call_method1("loads", (json.as_deref().unwrap_or("null"),))
    }

    /// Where a text stands, what may follow it, and why `token`, an id or a text, is masked.
    #[pyo3(signature = (text, token=None))]
    fn explain<'py>(
        &self,
        py: Python<'py>,
        text: Text,
        token: Option<GivenToken>,
    ) -> PyResult<Bound<'py, PyAny>> {
        explain::explain(py, &self.0, text, token)
    }

    /// Whether it has a tool format.
    fn _has_turns(&self) -> PyResult<bool> {
        Ok(turn_syntax(&self.0).map_err(error::runtime)?.is_some())
    }

    /// The path of the field that the start of an output stands in.
    fn _path_at(&self, text: &[u8]) -> Option<String> {
        self.0.path_at(text)
    }

    /// A matcher at the start of a text. With `max_tokens`, its masks lead to a complete text
    /// and an end token within that many tokens.
    #[pyo3(signature = (max_tokens=None, *, end_tokens=None))]
    fn matcher(&self, max_tokens: Option<i64>, end_tokens: Option<Vec<u32>>) -> PyResult<Matcher> {
        let mut matcher = Matcher(self.0.matcher());
        if let Some(end_tokens) = end_tokens {
            matcher.set_end_tokens(end_tokens)?;
        }
        matcher.set_token_budget(max_tokens)?;
        Ok(matcher)
    }

    /// The grammar's name in an artifact.
    #[getter]
    fn name(&self) -> &str {
        self.0.name()
    }

    /// The vocabulary that it was compiled for.
    #[getter]
    fn vocabulary(&self) -> Vocabulary {
        Vocabulary(self.0.vocabulary().clone())
    }

    /// The smallest `max_tokens` that a matcher takes.
    #[getter]
    fn min_tokens(&self) -> usize {
        self.0.min_tokens()
    }

    /// Whether some masks are computed while decoding, which is slower.
    #[getter]
    fn has_fallback(&self) -> bool {
        self.0.stats().has_fallback
    }

    /// The language of the source.
    #[getter]
    fn format(&self) -> PyResult<String> {
        Ok(self.info()?.format)
    }

    /// The text that it was compiled from.
    #[getter]
    fn source(&self) -> PyResult<String> {
        Ok(self.info()?.source)
    }

    /// The constraints that `lenient` left out.
    #[getter]
    fn unenforced(&self) -> PyResult<Vec<String>> {
        Ok(self.info()?.unenforced)
    }

    fn __repr__(&self) -> String {
        format!("<sgc.Grammar {:?}>", self.0.name())
    }

    fn __reduce__<'py>(
        &self,
        py: Python<'py>,
    ) -> PyResult<(Bound<'py, PyAny>, (Bound<'py, PyBytes>,))> {
        let from_bytes = py.get_type::<Self>().getattr("from_bytes")?;
        let arguments = (self.to_bytes(py, false)?,);
        Ok((from_bytes, arguments))
    }
}

impl Grammar {
    fn info(&self) -> PyResult<Info> {
        self.0.info().map_err(error::runtime)
    }

    /// The grammar called `name`, or else the artifact's only one.
    fn pick(artifact: &Artifact, name: Option<&str>) -> PyResult<Self> {
        let names: Vec<_> = artifact.names().collect();
        match (name, &names[..]) {
            (Some(name), _) | (None, &[name]) => {
                artifact.grammar(name).map(Self).map_err(error::runtime)
            }
            (None, _) => {
                let message = format!("give `name`: the artifact has the grammars {names:?}");
                Err(ArtifactError::new_err(message))
            }
        }
    }
}

fn with_vocabulary(artifact: Artifact, vocabulary: Option<&Vocabulary>) -> PyResult<Artifact> {
    match vocabulary {
        Some(vocabulary) => artifact.with_vocabulary(&vocabulary.0).map_err(error::runtime),
        None => Ok(artifact),
    }
}

fn writer(grammars: &[&Grammar], thin: bool) -> PyResult<ArtifactWriter> {
    let first = grammars.first().ok_or_else(|| PyValueError::new_err("there is no grammar"))?;
    let mut writer = ArtifactWriter::new(first.0.vocabulary()).thin(thin);
    for grammar in grammars {
        writer.add(&grammar.0).map_err(error::runtime)?;
    }
    Ok(writer)
}
