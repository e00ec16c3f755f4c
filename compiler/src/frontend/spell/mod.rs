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
    let name = cx.grammar.text(&quoting::JSON.write(tool));
    let items = [&before_name(cx)[..], &[name], &after_name(cx, arguments)].concat();
    let call = cx.grammar.seq(items);
    cx.grammar.named(format!("call-{tool}"), call)
}

/// Such a call as far as the `head` of the tool's name, and then `rest`.
pub(crate) fn start_of_json_call(cx: &mut Context<'_>, head: &str, rest: Expr) -> Expr {
    let quoted = quoting::JSON.write(head);
    let head = cx.grammar.text(&quoted[..quoted.len() - 1]);
    let items = [&before_name(cx)[..], &[head, rest]].concat();
    cx.grammar.seq(items)
}

/// Such a call from the `tail` of the tool's name on.
pub(crate) fn end_of_json_call(cx: &mut Context<'_>, tail: &str, arguments: Expr) -> Expr {
    let tail = cx.grammar.text(&quoting::JSON.write(tail)[1..]);
    let items = [&[tail][..], &after_name(cx, arguments)].concat();
    cx.grammar.seq(items)
}

fn before_name(cx: &mut Context<'_>) -> [Expr; 4] {
    let json = shared::exprs(cx, false);
    let [open, name_key] = ["{", "\"name\""].map(|text| cx.grammar.text(text));
    [open, json.gap, name_key, colon(cx)]
}

fn after_name(cx: &mut Context<'_>, arguments: Expr) -> [Expr; 6] {
    let json = shared::exprs(cx, false);
    let [comma, arguments_key, close] = [",", "\"arguments\"", "}"].map(|it| cx.grammar.text(it));
    let comma = cx.grammar.seq([comma, json.gap_after]);
    let comma = cx.grammar.seq([json.gap, comma]);
    [comma, arguments_key, colon(cx), arguments, json.gap, close]
}

fn colon(cx: &mut Context<'_>) -> Expr {
    let (json, notation) = (shared::exprs(cx, false), Notation::json());
    notation.key_separator(&mut cx.grammar, notation.gaps(&json))
}
