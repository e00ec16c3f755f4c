//! Spelling: turns sets of values into the grammar of their texts.
//!
//! `schema` says which values are allowed, and this module says how they are written. It may narrow
//! the ways to write a value (the order of keys, the escapes, the digits), but it never allows a
//! value that the schema does not. What it cannot enforce, it refuses.
//!
//! | module | job |
//! |---|---|
//! | [`notation`], [`punctuation`], [`quoting`] | one way to write values, made of a description in `formats` |
//! | [`markers`] | fixed text, of which some parts are single tokens |
//! | [`shapes`], [`lookalikes`] | what a reader needs to tell a raw string from other values |
//! | [`shared`] | what every use of JSON shares, such as "any string" and "any value" |
//! | [`collection_body`] | the loop of an object or array whose frame remembers its members |
//! | [`walk`] | the expression for a schema |

mod classes;
mod collection_body;
mod lookalikes;
mod markers;
mod notation;
mod punctuation;
mod quoting;
mod shapes;
mod shared;
mod walk;

pub(crate) use markers::{Markers, fixed_text};
pub(crate) use notation::Notation;
pub(crate) use shared::{gap, with_gaps};
pub(crate) use walk::{Spelled, Spelling, spell_schema};

use crate::base::grammar::Expr;
use crate::frontend::context::Context;

/// Any JSON value.
pub(crate) fn any_value(cx: &mut Context<'_>) -> Expr {
    shared::exprs(cx, false).value
}

/// Any JSON object.
pub(crate) fn any_object(cx: &mut Context<'_>) -> Expr {
    shared::exprs(cx, false).object
}

/// A call with no tool format: `{"name": "get_weather", "arguments": {"city": "Oslo"}}`.
pub(crate) fn json_call(cx: &mut Context<'_>, tool: &str, arguments: Expr) -> Expr {
    let json = shared::exprs(cx, false);
    let notation = Notation::json();
    let grammar = &mut cx.grammar;
    let gaps = notation.gaps(&json);
    let colon = notation.key_separator(grammar, gaps);
    let comma = grammar.text(",");
    let comma = grammar.seq([comma, json.gap_after]);
    let comma = grammar.seq([json.gap, comma]);
    let name = quoting::JSON.write(tool);
    let [open, name_key, name, arguments_key, close] =
        ["{", "\"name\"", &name, "\"arguments\"", "}"].map(|text| grammar.text(text));
    let before_arguments = [open, json.gap, name_key, colon, name, comma, arguments_key, colon];
    let call = grammar.seq(before_arguments.into_iter().chain([arguments, json.gap, close]));
    grammar.named(format!("call-{tool}"), call)
}
