//! Builds the expressions that all uses of JSON share: its whitespace, and the values that nothing
//! constrains. Other notations take their numbers and their whitespace from here too.
//!
//! They are built once for each grammar, and the large ones are never inlined, so that all their
//! uses have one set of masks. They come to this:
//!
//! ```text
//! json-value  = json-object | json-array | json-string | json-number | "true" | "false" | "null"
//! json-array  = "[" gap (json-value gap ("," gap json-value gap)*)? "]"
//! json-object = the same in braces, with  json-string gap ":" gap json-value  for each value
//! ```
//!
//! No value begins or ends with whitespace, and each gap is matched in exactly one place. So a run
//! of spaces can be read in only one way.
//!
//! Where no object may repeat a key, [`distinct`] makes other rules for the last three.

mod distinct;
mod numbers;

use super::classes::{any_class_sequence, one_of};
use super::quoting::{JSON, any_json_character};
use crate::base::Whitespace;
use crate::base::grammar::{Expr, GrammarForm, RangeSet};
use crate::frontend::context::{Context, JsonExprs, JsonVariant, StringExprs};
use std::mem::take;

/// The spaces or tabs that may follow a line break under [`Whitespace::Flexible`]. This is room for
/// sixteen levels of four spaces, and it stops a model that would write blanks without end.
const MAX_INDENT: u64 = 64;

/// The shared expressions, which are added to the grammar the first time. Their values may have to
/// be fit to be compared.
pub(super) fn exprs(cx: &mut Context<'_>, is_compared: bool) -> JsonExprs {
    let has_distinct_keys = is_compared || cx.options.has_any_order();
    exprs_of_variant(cx, JsonVariant { has_distinct_keys, is_compared })
}

fn exprs_of_variant(cx: &mut Context<'_>, variant: JsonVariant) -> JsonExprs {
    if let Some(&exprs) = cx.shared.json.get(&variant) {
        return exprs;
    }
    let exprs = if variant.has_distinct_keys {
        let plain = exprs_of_variant(cx, JsonVariant::default());
        distinct::build(&mut cx.grammar, variant.is_compared, plain)
    } else {
        let gap = gap(&mut cx.grammar, cx.options.whitespace);
        let is_spaced = cx.options.whitespace == Whitespace::Spaced;
        let gap_after = if is_spaced { cx.grammar.text(" ") } else { gap };
        build(&mut cx.grammar, gap, gap_after)
    };
    cx.shared.json.insert(variant, exprs);
    exprs
}

/// Runs `spell` with other whitespace than that of the options: `gap_after` after each comma and
/// colon, and `gap` in the other places.
pub(crate) fn with_gaps<'a, T>(
    cx: &mut Context<'a>,
    gap: Expr,
    gap_after: Expr,
    spell: impl FnOnce(&mut Context<'a>) -> T,
) -> T {
    let usual = take(&mut cx.shared);
    cx.shared.json.insert(JsonVariant::default(), build(&mut cx.grammar, gap, gap_after));
    let result = spell(cx);
    cx.shared = usual;
    result
}

fn build(grammar: &mut GrammarForm, gap: Expr, gap_after: Expr) -> JsonExprs {
    // The bodies of the rules come first, and then their names. Later passes visit expressions and
    // rules in the order in which they were made.
    let comma = grammar.text(",");
    let colon = grammar.text(":");
    let quote = JSON.quote_expr(grammar);
    let character = any_json_character(grammar);
    let character = grammar.described(character, "json-character");
    let string_bodies = StringBodies::new(grammar, quote, character);
    let integer = numbers::any_integer(grammar);
    let number = numbers::any_number(grammar, numbers::Smallest::Any);

    let value_rule = grammar.declare("json-value", None);
    let separator = grammar.seq([comma, gap_after]);
    let key_separator = grammar.seq([gap, colon, gap_after]);
    let string = string_bodies.finish(grammar);
    let integer = shared_rule(grammar, "json-integer", integer);
    let number = shared_rule(grammar, "json-number", number);
    let value = grammar.reference(value_rule);

    let member = grammar.seq([string.any, key_separator, value]);
    let array = list(grammar, ["[", "]"], value, separator, gap);
    let object = list(grammar, ["{", "}"], member, separator, gap);
    let array = grammar.named("json-array", array);
    let object = grammar.named("json-object", object);

    let any_value = any_of_each_type(grammar, [object, array, string.any, number]);
    grammar.define(value_rule, any_value);
    JsonExprs { gap, gap_after, string, integer, number, array, object, value }
}

/// Any value, given any object, array, string and number.
fn any_of_each_type(grammar: &mut GrammarForm, parts: [Expr; 4]) -> Expr {
    let mut values = parts.to_vec();
    for word in ["true", "false", "null"] {
        values.push(grammar.text(word));
    }
    let any_value = grammar.alt(values);
    grammar.shared(any_value)
}

fn shared_rule(grammar: &mut GrammarForm, name: &str, body: Expr) -> Expr {
    let shared = grammar.shared(body);
    grammar.named(name, shared)
}

/// The whitespace that may stand in one place.
pub(crate) fn gap(grammar: &mut GrammarForm, whitespace: Whitespace) -> Expr {
    let not_empty = match whitespace {
        Whitespace::Compact | Whitespace::Spaced => return Expr::EMPTY,
        Whitespace::Any => {
            let space = one_of(grammar, " \t\n\r");
            let spaces = grammar.plus(space);
            grammar.shared(spaces)
        }
        Whitespace::Flexible => {
            let blank = one_of(grammar, " \t");
            let line_break = any_class_sequence(grammar, &[&["\n"], &["\r", "\n"]]);
            let counted_blank = grammar.tick(blank);
            let indent = grammar.star(counted_blank);
            let new_line = grammar.seq([line_break, indent]);
            let one_space = grammar.text(" ");
            let either = grammar.alt([one_space, new_line]);
            grammar.counted(either, 0, Some(MAX_INDENT))
        }
    };
    let gap = grammar.optional(not_empty);
    grammar.named("json-space", gap)
}

/// Any number of `element`s between brackets.
fn list(
    grammar: &mut GrammarForm,
    [open, close]: [&str; 2],
    element: Expr,
    separator: Expr,
    gap: Expr,
) -> Expr {
    let open = grammar.text(open);
    let close = grammar.text(close);
    let another = grammar.seq([separator, element, gap]);
    let others = grammar.star(another);
    let elements = grammar.seq([element, gap, others]);
    let elements = grammar.optional(elements);
    grammar.seq([open, gap, elements, close])
}

/// The bodies of the [`StringExprs`]. A *tail* is all that follows the opening quote.
struct StringBodies {
    quote: Expr,
    any: Expr,
    counted_tail: Expr,
    canonical_tail: Expr,
}

impl StringBodies {
    fn new(grammar: &mut GrammarForm, quote: Expr, character: Expr) -> Self {
        let counted_character = grammar.tick(character);
        let canonical_character = JSON.canonical_character(grammar, &RangeSet::any_char());
        let mut tail_of = |character: Expr| {
            let characters = grammar.star(character);
            grammar.seq([characters, quote])
        };
        let any_tail = tail_of(character);
        let counted_tail = tail_of(counted_character);
        let canonical_tail = tail_of(canonical_character);
        let any_tail = grammar.shared(any_tail);
        Self { quote, any: grammar.seq([quote, any_tail]), counted_tail, canonical_tail }
    }

    fn finish(self, grammar: &mut GrammarForm) -> StringExprs {
        StringExprs {
            any: grammar.named("json-string", self.any),
            counted: grammar.seq([self.quote, self.counted_tail]),
            canonical_tail: grammar.shared(self.canonical_tail),
        }
    }
}
