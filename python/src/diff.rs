//! The comparison behind `sgc.diff`.

use crate::grammar::Grammar;
use crate::source::Source;
use crate::task;
use pyo3::prelude::*;
use sgc_compiler::Report;
use sgc_compiler::diff::{Side, changed_descriptions, compare_declared, compare_until};

#[derive(FromPyObject)]
pub(crate) enum Operand {
    Grammar(Py<Grammar>),
    Source(Py<Source>),
}

impl Operand {
    fn side(&self) -> Result<Side, Report> {
        match self {
            Self::Grammar(grammar) => Ok(Side::grammar(&grammar.get().0)?),
            Self::Source(source) => {
                let source = source.get();
                let side = Side::source(source.wanted.source(), source.wanted.options());
                side.map_err(|error| source.report(&error))
            }
        }
    }
}

/// Gives the verdict, whether the change is breaking, and the lists `only_old`, `only_new`, `paths`,
/// `changes` and `descriptions`.
#[pyfunction]
pub(crate) fn diff(
    py: Python<'_>,
    old: Operand,
    new: Operand,
    timeout: Option<f64>,
) -> PyResult<(&'static str, bool, [Vec<String>; 5])> {
    task::run(py, timeout, |interrupt| {
        let (old, new) = (old.side()?, new.side()?);
        let diff = compare_until(&old, &new, interrupt)?;
        // What cannot be decided may be breaking.
        let is_breaking = compare_declared(&old, &new, interrupt).map_or(true, |declared| {
            declared.as_ref().unwrap_or(&diff).verdict().may_break_readers()
        });
        let descriptions = changed_descriptions(&old, &new);
        let lists = [diff.only_old(), diff.only_new(), diff.paths(), diff.changes(), &descriptions];
        Ok((diff.verdict().name(), is_breaking, lists.map(<[String]>::to_vec)))
    })
}
