//! The comparison behind `sgc.diff`.

use crate::grammar::Grammar;
use crate::source::Source;
use crate::task;
use pyo3::prelude::*;
use sgc_compiler::Report;
use sgc_compiler::diff::{Side, compare_until};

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
                Side::source(&source.source, &source.options).map_err(|error| source.report(&error))
            }
        }
    }
}

/// Gives the verdict, then the lists `only_old`, `only_new`, `paths` and `changes`.
#[pyfunction]
pub(crate) fn diff(
    py: Python<'_>,
    old: Operand,
    new: Operand,
    timeout: Option<f64>,
) -> PyResult<(&'static str, [Vec<String>; 4])> {
    task::run(py, timeout, |interrupt| {
        let diff = compare_until(&old.side()?, &new.side()?, interrupt)?;
        let lists = [diff.only_old(), diff.only_new(), diff.paths(), diff.changes()];
        Ok((diff.verdict().name(), lists.map(<[String]>::to_vec)))
    })
}
