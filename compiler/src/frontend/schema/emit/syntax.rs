//! JSON's own syntax: whitespace, and the unconstrained values.
//!
//! These are built once per grammar and shared, so all their uses have one set of masks. No value
//! begins or ends with whitespace, and each gap is matched in exactly one place.

use crate::frontend::schema::algebra::spell_numbers;
use crate::grammar::{Expr, Grammar, RangeSet};
use crate::json::quote;
use crate::regular::{Budget, Dfa, Numbers};
use crate::{Interrupt, Limits, Whitespace};
use std::sync::LazyLock;

/// The spaces or tabs that may follow a line break under [`Whitespace::Flexible`].
const MAX_INDENT: u64 = 64;
/// The digits before a point. Twenty hold every `u64`.
const MAX_WHOLE_DIGITS: u64 = 20;
/// The digits after a point. An `f64` needs seventeen, and is printed with up to five zeros first.
const MAX_FRACTION_DIGITS: u64 = 24;

#[derive(Clone, Copy)]
pub(crate) struct Syntax {
    /// The gap inside a bracket, and before a comma.
    pub pad: Expr,
    /// A comma with the gap after it.
    pub comma: Expr,
    /// The same, with a tick.
    pub counted_comma: Expr,
    /// A colon with the gaps around it.
    pub colon: Expr,
    pub string: Expr,
    /// A string, with a tick for each character.
    pub counted_string: Expr,
    /// The rest of a string in the canonical spelling.
    pub canonical_tail: Expr,
    pub integer: Expr,
    pub number: Expr,
    pub array: Expr,
    pub object: Expr,
    pub value: Expr,
}

/// The characters that JSON cannot write raw.
pub fn escaped_chars() -> RangeSet {
    RangeSet::new([(0, 0x1F), (0x22, 0x22), (0x5C, 0x5C)])
}

/// One character of `set` in the canonical spelling: raw, unless JSON needs an escape.
pub fn canonical(g: &mut Grammar, set: &RangeSet) -> Expr {
    let escaped = set.intersect(&escaped_chars());
    let mut spellings = vec![g.chars(&set.minus(&escaped))];
    // Escapes that differ only in their last letter share a class.
    let mut groups = std::collections::BTreeMap::<String, String>::new();
    for char in escaped.ranges().iter().flat_map(|&(lo, hi)| lo as u8..=hi as u8) {
        let quoted = quote(char::from(char).encode_utf8(&mut [0; 4]));
        let (start, last) = quoted[1..quoted.len() - 1].split_at(quoted.len() - 3);
        groups.entry(start.to_owned()).or_default().push_str(last);
    }
    for (start, lasts) in groups {
        let parts = [g.text(&start), class(g, &lasts)];
        spellings.push(g.seq(parts));
    }
    g.alt(spellings)
}

fn class(g: &mut Grammar, chars: &str) -> Expr {
    g.chars(&RangeSet::of_chars(chars))
}

/// A sequence of characters, each from its own class.
fn classes(g: &mut Grammar, each: &[&str]) -> Expr {
    let parts: Vec<_> = each.iter().map(|chars| class(g, chars)).collect();
    g.seq(parts)
}

fn any_of(g: &mut Grammar, options: &[&[&str]]) -> Expr {
    let options: Vec<_> = options.iter().map(|each| classes(g, each)).collect();
    g.alt(options)
}

fn shared_rule(g: &mut Grammar, name: &str, body: Expr) -> Expr {
    let shared = g.shared(body);
    g.named(name, shared)
}

impl Syntax {
    pub fn new(g: &mut Grammar, whitespace: Whitespace) -> Self {
        let pad = gap(g, whitespace);
        let after = if whitespace == Whitespace::Spaced { g.text(" ") } else { pad };
        let [comma, colon, quote] = [",", ":", "\""].map(|text| g.text(text));
        let (char, ticked_comma) = (any_char(g), g.tick(comma));
        let tails = [char, g.tick(char), canonical(g, &RangeSet::any_char())].map(|char| {
            let chars = g.star(char);
            g.seq([chars, quote])
        });
        let tail = g.shared(tails[0]);
        let string = g.seq([quote, tail]);
        let (integer, number) = (integer(g), number(g));
        let value = g.declare("json-value", None);
        let mut syntax = Self {
            pad,
            comma: g.seq([comma, after]),
            counted_comma: g.seq([ticked_comma, after]),
            colon: g.seq([pad, colon, after]),
            string: g.named("json-string", string),
            counted_string: g.seq([quote, tails[1]]),
            canonical_tail: g.shared(tails[2]),
            integer: shared_rule(g, "json-integer", integer),
            number: shared_rule(g, "json-number", number),
            array: Expr::NEVER,
            object: Expr::NEVER,
            value: g.reference(value),
        };
        let member = g.seq([syntax.string, syntax.colon, syntax.value]);
        let bodies = [syntax.list(g, "[", syntax.value, "]"), syntax.list(g, "{", member, "}")];
        syntax.array = g.named("json-array", bodies[0]);
        syntax.object = g.named("json-object", bodies[1]);
        let words = ["true", "false", "null"].map(|word| g.text(word));
        let any = g.alt(
            [syntax.object, syntax.array, syntax.string, syntax.number].into_iter().chain(words),
        );
        let any = g.shared(any);
        g.define(value, any);
        syntax
    }

    fn list(&self, g: &mut Grammar, open: &str, item: Expr, close: &str) -> Expr {
        let [open, close] = [open, close].map(|bracket| g.text(bracket));
        let next = g.seq([self.comma, item, self.pad]);
        let more = g.star(next);
        let items = g.seq([item, self.pad, more]);
        let items = g.optional(items);
        g.seq([open, self.pad, items, close])
    }
}

fn gap(g: &mut Grammar, whitespace: Whitespace) -> Expr {
    let filled = match whitespace {
        Whitespace::Compact | Whitespace::Spaced => return Expr::EMPTY,
        Whitespace::Any => {
            let space = class(g, " \t\n\r");
            let spaces = g.plus(space);
            g.shared(spaces)
        }
        Whitespace::Flexible => {
            let (blank, line_break) = (class(g, " \t"), any_of(g, &[&["\n"], &["\r", "\n"]]));
            let blank = g.tick(blank);
            let indent = g.star(blank);
            let line = g.seq([line_break, indent]);
            let options = [g.text(" "), line];
            let gap = g.alt(options);
            g.counted(gap, 0, Some(MAX_INDENT))
        }
    };
    let gap = g.optional(filled);
    g.named("json-space", gap)
}

/// One character of a string, raw or in any escape. A surrogate comes only in a pair.
fn any_char(g: &mut Grammar) -> Expr {
    const HEX: &str = "0123456789abcdefABCDEF";
    let escape = any_of(
        g,
        &[
            &["\"\\/bfnrt"],
            &["u", "0123456789abcefABCEF", HEX, HEX, HEX],
            &["u", "dD", "01234567", HEX, HEX],
            &["u", "dD", "89abAB", HEX, HEX, "\\", "u", "dD", "cdefCDEF", HEX, HEX],
        ],
    );
    let backslash = g.text("\\");
    let options =
        [g.chars(&RangeSet::any_char().minus(&escaped_chars())), g.seq([backslash, escape])];
    let char = g.alt(options);
    g.described(char, "json-character")
}

/// An integer that fits an `i64` or a `u64`.
fn integer(g: &mut Grammar) -> Expr {
    static INTEGERS: LazyLock<Dfa> = LazyLock::new(|| {
        let (limits, interrupt) = (Limits::default(), Interrupt::default());
        spell_numbers(Numbers::default(), Budget::new(&limits, &interrupt))
            .expect("64-bit integers are within the default limits")
    });
    let integer = INTEGERS.to_expr(g);
    g.described(integer, "an integer that fits 64 bits")
}

/// A number. Its digits and exponent are bounded so that it is a finite `f64`.
fn number(g: &mut Grammar) -> Expr {
    const DIGIT: &str = "0123456789";
    let [digit, lead, minus, plus, point, e] =
        [DIGIT, "123456789", "-", "+", ".", "eE"].map(|chars| class(g, chars));
    let [more, fraction, short, long] =
        [(1, MAX_WHOLE_DIGITS - 1), (1, MAX_FRACTION_DIGITS), (1, 2), (1, 3)]
            .map(|(a, b)| g.repeat(digit, a, Some(b)));
    let (several, fraction) = (g.seq([lead, more]), g.seq([point, fraction]));
    let (sign, plus, fraction) = (g.optional(minus), g.optional(plus), g.optional(fraction));

    // One digit times 1e307 is finite, and so are twenty times 1e279.
    let large: [&[&[&str]]; 2] = [
        &[&["012", DIGIT, DIGIT], &["3", "0", "01234567"]],
        &[&["01", DIGIT, DIGIT], &["2", "01234567", DIGIT]],
    ];
    let forms = [(digit, large[0]), (several, large[1])].map(|(whole, large)| {
        let large = any_of(g, large);
        let size = g.alt([short, large]);
        let signed = [g.seq([plus, size]), g.seq([minus, long])];
        let signed = g.alt(signed);
        let exponent = g.seq([e, signed]);
        let exponent = g.optional(exponent);
        g.seq([whole, fraction, exponent])
    });
    let unsigned = g.alt(forms);
    let number = g.seq([sign, unsigned]);
    g.described(number, "a number that is finite as f64")
}
