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
//! Where no object may repeat a key, [`distinct`] makes other rules for the last three. In a compile,
//! the large ones are [`imported`].

mod distinct;
mod imported;
mod numbers;

pub(super) use imported::strings as imported_strings;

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
    let exprs = if let Some(modules) = cx.modules() {
        imported::exprs(&mut cx.grammar, modules, cx.options.whitespace, variant)
    } else if variant.has_distinct_keys {
        let plain = exprs_of_variant(cx, JsonVariant::default());
        distinct::build(&mut cx.grammar, variant.is_compared, plain)
    } else {
        let gap = gap(&mut cx.grammar, cx.options.whitespace);
        let gap_after = gap_after(&mut cx.grammar, cx.options.whitespace, gap);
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
    let quote = JSON.quote_expr(grammar);
    let any_tail = any_tail(grammar);
    let any_tail = grammar.shared(any_tail);
    let any_string = grammar.seq([quote, any_tail]);
    let canonical_tail = canonical_tail(grammar);
    let integer = numbers::any_integer(grammar);
    let number = numbers::any_number(grammar, numbers::Smallest::Any);

    let value_rule = grammar.declare("json-value", None);
    let string = StringExprs {
        any: grammar.named("json-string", any_string),
        counted: counted_string(grammar),
        canonical_tail: grammar.shared(canonical_tail),
    };
    let integer = shared_rule(grammar, "json-integer", integer);
    let number = shared_rule(grammar, "json-number", number);
    let value = grammar.reference(value_rule);
    let (array, object) = (Expr::NEVER, Expr::NEVER);
    let exprs = JsonExprs { gap, gap_after, string, integer, number, array, object, value };
    let exprs = with_containers(grammar, exprs);
    let any_value = any_of_each_type(grammar, &exprs);
    let any_value = grammar.shared(any_value);
    grammar.define(value_rule, any_value);
    exprs
}

/// `exprs`, with any array and any object of its values.
fn with_containers(grammar: &mut GrammarForm, exprs: JsonExprs) -> JsonExprs {
    let JsonExprs { gap, gap_after, string, value, .. } = exprs;
    let comma = grammar.text(",");
    let colon = grammar.text(":");
    let separator = grammar.seq([comma, gap_after]);
    let key_separator = grammar.seq([gap, colon, gap_after]);
    let member = grammar.seq([string.any, key_separator, value]);
    let array = list(grammar, ["[", "]"], value, separator, gap);
    let object = list(grammar, ["{", "}"], member, separator, gap);
    let array = grammar.named("json-array", array);
    let object = grammar.named("json-object", object);
    JsonExprs { array, object, ..exprs }
}

/// Any value, given any object, array, string and number.
fn any_of_each_type(grammar: &mut GrammarForm, exprs: &JsonExprs) -> Expr {
    let mut values = vec![exprs.object, exprs.array, exprs.string.any, exprs.number];
    for word in ["true", "false", "null"] {
        values.push(grammar.text(word));
    }
    grammar.alt(values)
}

fn shared_rule(grammar: &mut GrammarForm, name: &str, body: Expr) -> Expr {
    let shared = grammar.shared(body);
    grammar.named(name, shared)
}

/// The whitespace that may stand in one place.
pub(crate) fn gap(grammar: &mut GrammarForm, whitespace: Whitespace) -> Expr {
    let spaces = spaces(grammar, whitespace);
    let spaces = if whitespace == Whitespace::Any { grammar.shared(spaces) } else { spaces };
    gap_of(grammar, whitespace, spaces)
}

/// What a gap that is not empty holds. Under [`Whitespace::Flexible`], its indent ticks.
fn spaces(grammar: &mut GrammarForm, whitespace: Whitespace) -> Expr {
    match whitespace {
        Whitespace::Compact | Whitespace::Spaced => Expr::NEVER,
        Whitespace::Any => {
            let space = one_of(grammar, " \t\n\r");
            grammar.plus(space)
        }
        Whitespace::Flexible => {
            let blank = one_of(grammar, " \t");
            let line_break = any_class_sequence(grammar, &[&["\n"], &["\r", "\n"]]);
            let counted_blank = grammar.tick(blank);
            let indent = grammar.star(counted_blank);
            let new_line = grammar.seq([line_break, indent]);
            let one_space = grammar.text(" ");
            grammar.alt([one_space, new_line])
        }
    }
}

/// The gap that has these [`spaces`], or none.
fn gap_of(grammar: &mut GrammarForm, whitespace: Whitespace, spaces: Expr) -> Expr {
    let not_empty = match whitespace {
        Whitespace::Compact | Whitespace::Spaced => return Expr::EMPTY,
        Whitespace::Any => spaces,
        Whitespace::Flexible => grammar.counted(spaces, 0, Some(MAX_INDENT)),
    };
    let gap = grammar.optional(not_empty);
    grammar.named("json-space", gap)
}

/// The whitespace after a comma or a colon, given that of the other places.
fn gap_after(grammar: &mut GrammarForm, whitespace: Whitespace, gap: Expr) -> Expr {
    if whitespace == Whitespace::Spaced { grammar.text(" ") } else { gap }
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

/// Any number of `character`s, and then the closing quote.
fn tail_of(grammar: &mut GrammarForm, character: Expr) -> Expr {
    let characters = grammar.star(character);
    let quote = JSON.quote_expr(grammar);
    grammar.seq([characters, quote])
}

fn any_character(grammar: &mut GrammarForm) -> Expr {
    let character = any_json_character(grammar);
    grammar.described(character, "json-character")
}

/// All that follows the opening quote of any string.
fn any_tail(grammar: &mut GrammarForm) -> Expr {
    let character = any_character(grammar);
    tail_of(grammar, character)
}

/// See [`StringExprs::canonical_tail`].
fn canonical_tail(grammar: &mut GrammarForm) -> Expr {
    let character = JSON.canonical_character(grammar, &RangeSet::any_char());
    tail_of(grammar, character)
}

/// See [`StringExprs::counted`].
fn counted_string(grammar: &mut GrammarForm) -> Expr {
    let character = any_character(grammar);
    let character = grammar.tick(character);
    let parts = [JSON.quote_expr(grammar), tail_of(grammar, character)];
    grammar.seq(parts)
}
