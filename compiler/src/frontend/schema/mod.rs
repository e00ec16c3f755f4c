//! The JSON Schema front end, and plain JSON.
//!
//! `read` turns a schema into a term of the `algebra`, a set of values; `emit` spells that set as
//! a grammar; `compare` takes the difference of two. Spelling narrows how a value is written (key
//! order, escapes, digits), never which values are valid. What cannot be enforced is refused.

mod algebra;
mod compare;
mod emit;
mod normalise;
mod read;
#[cfg(test)]
mod tests;

use super::Context;
use crate::Diagnostic;
use crate::grammar::Expr;
use crate::json::Value;
use algebra::Algebra;
pub(crate) use compare::{Comparison, Examples, Side, compare};
pub(crate) use emit::Syntax;
pub(crate) use normalise::{normalised, normalised_document};
pub(crate) use read::uri;
use read::{Schema, Shelf};

/// Translates `root` as a whole schema, wherever it stands in its document. The names of its rules
/// start with `name`.
pub(crate) fn translate_value(
    cx: &mut Context<'_>,
    root: Value<'_>,
    name: &str,
) -> Result<Expr, Diagnostic> {
    let (mut algebra, shelf) = (Algebra::new(&cx.options.limits, cx.interrupt), Shelf::default());
    let mut schema = Schema::read(&mut algebra, cx.source, cx.options, root, &shelf)?;
    translate(cx, &mut algebra, &mut schema, name).map_err(|error| schema.blame(&algebra, error))
}

fn translate<'a>(
    cx: &mut Context<'a>,
    algebra: &mut Algebra<'a>,
    schema: &mut Schema<'_>,
    name: &str,
) -> Result<Expr, Diagnostic> {
    if !algebra.inhabited(schema.term).map_err(|error| schema.locate(error, schema.term))? {
        return Err(schema.unsatisfiable(algebra)?);
    }
    let said = cx.warnings.len();
    for warning in std::mem::take(&mut schema.resources.warnings) {
        if cx.warnings[..said].iter().all(|earlier| earlier.message() != warning.message()) {
            cx.warnings.push(warning);
        }
    }
    for file in std::mem::take(&mut schema.resources.texts) {
        if cx.files.iter().all(|(path, _)| *path != file.0) {
            cx.files.push(file);
        }
    }
    emit::emit(cx, algebra, schema, name)
}

fn syntax(cx: &mut Context<'_>) -> Syntax {
    *cx.json.get_or_insert_with(|| Syntax::new(&mut cx.grammar, cx.options.whitespace))
}

/// Any JSON value.
pub(crate) fn any_value(cx: &mut Context<'_>) -> Expr {
    syntax(cx).value
}

/// Any JSON object.
pub(crate) fn any_object(cx: &mut Context<'_>) -> Expr {
    syntax(cx).object
}

/// The punctuation for writing JSON around a schema by hand.
#[derive(Clone, Copy)]
pub(crate) struct Gaps {
    /// The gap inside a bracket.
    pub pad: Expr,
    /// A comma with the gaps around it.
    pub comma: Expr,
    /// A colon with the gaps around it.
    pub colon: Expr,
}

pub(crate) fn gaps(cx: &mut Context<'_>) -> Gaps {
    let Syntax { pad, comma, colon, .. } = syntax(cx);
    Gaps { pad, comma: cx.grammar.seq([pad, comma]), colon }
}
