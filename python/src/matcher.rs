//! `sgc.Matcher`. These calls take about a microsecond, so they keep the GIL.

use crate::bitmask::Bitmask;
use crate::error;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::pybacked::{PyBackedBytes, PyBackedStr};

/// The position of one output in a grammar. A call that fails leaves it as it was.
#[pyclass(module = "sgc")]
pub(crate) struct Matcher(pub sgc_runtime::Matcher);

/// A `str` or `bytes`. A `Vec<u8>` would also take a list of token ids, and read them as bytes.
#[derive(FromPyObject)]
enum Text {
    #[pyo3(annotation = "str")]
    Characters(PyBackedStr),
    #[pyo3(annotation = "bytes")]
    Bytes(PyBackedBytes),
}

#[pymethods]
impl Matcher {
    /// Writes which tokens may come next into a row of `array`, in place: bit `t % 32` of word
    /// `t // 32` is 1 if token `t` may.
    #[pyo3(signature = (array, row=0))]
    fn fill_bitmask(&mut self, array: &Bound<'_, PyAny>, row: isize) -> PyResult<()> {
        self.0.fill_bitmask(Bitmask::of(array)?.row(row)?).map_err(error::runtime)
    }

    /// The tokens that may come next, lowest first.
    fn allowed_tokens(&mut self) -> Vec<u32> {
        self.0.allowed_tokens()
    }

    /// Guesses up to `limit` next tokens, all of which the matcher would accept in a row. `output`
    /// is the tokens accepted so far, and `encode` turns a text into the model's tokens.
    #[pyo3(signature = (prompt, output, encode, *, limit=8))]
    fn draft(
        &mut self,
        prompt: Vec<u32>,
        output: Vec<u32>,
        encode: &Bound<'_, PyAny>,
        limit: i64,
    ) -> PyResult<Vec<u32>> {
        let mut failure = None;
        let draft = self.0.draft(&prompt, &output, non_negative("limit", limit)?, |text| {
            let tokens = encode.call1((text,)).and_then(|tokens| tokens.extract::<Vec<u32>>());
            tokens.map_err(|error| failure = Some(error)).unwrap_or_default()
        });
        failure.map_or(Ok(draft), Err)
    }

    /// Takes the next token, and says whether it was allowed.
    fn accept_token(&mut self, token: i64) -> bool {
        token.try_into().is_ok_and(|token| self.0.accept_token(token).is_ok())
    }

    /// Takes text, however it would be tokenized, as one step, and says whether it was allowed.
    fn accept_bytes(&mut self, text: Text) -> bool {
        let bytes = match &text {
            Text::Characters(text) => text.as_bytes(),
            Text::Bytes(bytes) => &bytes[..],
        };
        self.0.accept_bytes(bytes).is_ok()
    }

    /// How many of `draft` would be accepted in a row. The matcher does not move.
    fn validate_tokens(&mut self, draft: Vec<i64>) -> usize {
        let ids: Vec<u32> = draft.into_iter().map_while(|token| token.try_into().ok()).collect();
        self.0.validate_tokens(&ids)
    }

    /// Undoes the last `steps` accepted tokens or texts.
    #[pyo3(signature = (steps=1))]
    fn rollback(&mut self, steps: i64) -> PyResult<()> {
        self.0.rollback(non_negative("steps", steps)?).map_err(error::runtime)
    }

    /// Goes back to the start of a text. The end tokens stay, and a token budget starts anew.
    fn reset(&mut self) {
        self.0.reset();
    }

    /// Whether the text so far is complete. More may still be allowed.
    fn is_accepting(&self) -> bool {
        self.0.is_accepting()
    }

    /// Whether an end token has been accepted.
    fn is_finished(&self) -> bool {
        self.0.is_finished()
    }

    /// The text that every way of going on begins with. It may end inside a character.
    fn forced_bytes(&mut self) -> Vec<u8> {
        self.0.forced_bytes()
    }

    /// The bytes that may come next, in order.
    fn next_bytes(&mut self) -> Vec<u8> {
        self.0.next_bytes()
    }

    /// The tokens that finish a text for this matcher.
    #[getter]
    fn end_tokens(&self) -> &[u32] {
        self.0.end_tokens()
    }

    /// Replaces the vocabulary's end tokens.
    pub(crate) fn set_end_tokens(&mut self, tokens: Vec<u32>) -> PyResult<()> {
        self.0.set_end_tokens(&tokens).map_err(error::runtime)
    }

    /// Makes the text end within this many more tokens, the end token included; None lifts that.
    pub(crate) fn set_token_budget(&mut self, tokens: Option<i64>) -> PyResult<()> {
        let tokens = tokens.map(|tokens| non_negative("a token budget", tokens)).transpose()?;
        self.0.set_token_budget(tokens).map_err(error::runtime)
    }

    /// What remains of the token budget, if there is one.
    fn tokens_left(&self) -> Option<usize> {
        self.0.tokens_left()
    }

    /// A number of tokens, the end token included, in which the text can surely be finished.
    fn tokens_to_finish(&self) -> usize {
        self.0.tokens_to_finish()
    }

    /// Whether the token budget took any token out of the last mask.
    fn budget_narrowed(&self) -> bool {
        self.0.budget_narrowed()
    }

    /// Whether the mask table lacked the last mask.
    fn _fell_back(&self) -> bool {
        sgc_runtime::internal::fell_back(&self.0)
    }

    /// A matcher at the same position, which then moves on its own.
    fn copy(&self) -> Self {
        Self(self.0.clone())
    }

    fn __copy__(&self) -> Self {
        self.copy()
    }

    fn __deepcopy__(&self, _memo: &Bound<'_, PyAny>) -> Self {
        self.copy()
    }
}

fn non_negative(what: &str, number: i64) -> PyResult<usize> {
    number.try_into().map_err(|_| PyValueError::new_err(format!("{what} cannot be {number}")))
}

/// Fills one row of `array` for each matcher: row `rows[i]`, or else row `i`. The row of a None
/// allows every token.
#[pyfunction]
#[pyo3(signature = (matchers, array, *, rows=None))]
pub(crate) fn fill_bitmasks(
    matchers: Vec<Option<Bound<'_, Matcher>>>,
    array: &Bound<'_, PyAny>,
    rows: Option<Vec<isize>>,
) -> PyResult<()> {
    let rows = rows.unwrap_or_else(|| (0..).take(matchers.len()).collect());
    if rows.len() != matchers.len() {
        let message = format!("there are {} matchers, but {} rows", matchers.len(), rows.len());
        return Err(PyValueError::new_err(message));
    }
    let mut bitmask = Bitmask::of(array)?;
    // Every row is checked before any is written.
    for &row in &rows {
        bitmask.row(row)?;
    }
    for (matcher, row) in matchers.iter().zip(rows) {
        let mask = bitmask.row(row)?;
        match matcher {
            Some(matcher) => {
                matcher.try_borrow_mut()?.0.fill_bitmask(mask).map_err(error::runtime)?;
            }
            None => mask.fill(u32::MAX),
        }
    }
    Ok(())
}
