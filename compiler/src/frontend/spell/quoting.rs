//! How a notation writes a quoted string: its quote and its escapes.
//!
//! A character has several spellings. In JSON a line feed is `\n`, `\u000a` or `\u000A`, and `a` may
//! be `\u0061`. A string whose characters are free may use any of them. A constant, or a string under
//! a pattern, uses only the *canonical* spelling, which keeps its automaton small: a character stands
//! for itself if it can, or else has its short escape if there is one, or else its code in lower case.

use super::classes::{any_class_sequence, one_of};
use crate::base::grammar::{Expr, GrammarForm, RangeSet};
use std::collections::BTreeMap;

/// The last of the control characters, which have to be escaped.
const LAST_CONTROL: char = '\x1F';
const ESCAPE: char = '\\';
const HEX: &str = "0123456789abcdefABCDEF";
/// What follows the backslash of a pair of surrogates, as a class for each character.
const SURROGATE_PAIR: &[&str] =
    &["u", "dD", "89abAB", HEX, HEX, "\\", "u", "dD", "cdefCDEF", HEX, HEX];

pub(super) const JSON: Quoting = Quoting {
    quote: '"',
    short_escapes: "\"\\/bfnrt",
    codes: &[('u', 4)],
    other_letters: "",
    is_python: false,
};
/// A string as Python prints it.
pub(super) const PYTHON_SINGLE: Quoting = Quoting {
    quote: '\'',
    short_escapes: "'\\nrt",
    codes: &[('x', 2), ('u', 4), ('U', 8)],
    other_letters: "\"bf",
    is_python: true,
};
pub(super) const PYTHON_DOUBLE: Quoting =
    Quoting { codes: &[('u', 4), ('x', 2), ('U', 8)], other_letters: "'", ..PYTHON_AND_JSON };
/// The strings that mean the same in both.
pub(super) const PYTHON_AND_JSON: Quoting =
    Quoting { short_escapes: "\"\\bfnrt", is_python: true, ..JSON };

/// One way to write a string. The quote, the backslash and the control characters have to be
/// escaped, and every other character may stand for itself.
#[derive(Debug, PartialEq, Eq, Hash)]
pub(super) struct Quoting {
    /// The ASCII character that opens and closes a string.
    pub quote: char,
    /// The letters of the escapes such as `\n`.
    short_escapes: &'static str,
    /// The letter and the hexadecimal digits of each escape that gives a character's code. The first
    /// is the canonical one.
    codes: &'static [(char, u32)],
    /// The letters of short escapes that are never canonical.
    other_letters: &'static str,
    /// Python has no pairs of surrogates, and takes a tab as it is.
    is_python: bool,
}

/// The character that the short escape with this letter stands for.
fn unescaped(letter: char) -> char {
    match letter {
        'b' => '\x08',
        'f' => '\x0C',
        'n' => '\n',
        'r' => '\r',
        't' => '\t',
        itself => itself,
    }
}

impl Quoting {
    /// `text` in quotes, in the canonical spelling.
    pub fn write(&self, text: &str) -> String {
        let mut written = String::with_capacity(text.len() + 2);
        written.push(self.quote);
        for character in text.chars() {
            if character <= LAST_CONTROL || character == self.quote || character == ESCAPE {
                written.push_str(&self.canonical_escape(character));
            } else {
                written.push(character);
            }
        }
        written.push(self.quote);
        written
    }

    /// The characters that cannot stand for themselves.
    pub fn escaped_characters(&self) -> RangeSet {
        let quote = u32::from(self.quote);
        let escape = u32::from(ESCAPE);
        RangeSet::new([(0, u32::from(LAST_CONTROL)), (quote, quote), (escape, escape)])
    }

    fn canonical_escape(&self, character: char) -> String {
        if let Some(letter) = self.short_escapes.chars().find(|&it| unescaped(it) == character) {
            return String::from_iter([ESCAPE, letter]);
        }
        let (letter, digits) = self.codes[0];
        format!("{ESCAPE}{letter}{:01$x}", u32::from(character), digits as usize)
    }

    /// The quote, as an expression.
    pub fn quote_expr(&self, grammar: &mut GrammarForm) -> Expr {
        grammar.text(&self.quote.to_string())
    }

    /// One character of `set`, in the canonical spelling.
    pub fn canonical_character(&self, grammar: &mut GrammarForm, set: &RangeSet) -> Expr {
        let escaped = set.intersect(&self.escaped_characters());
        let mut spellings = vec![grammar.chars(&set.minus(&escaped))];
        // Escapes that differ only at their end share the rest: `\u0001` and `\u0002` become
        // `\u000` and a class of two digits.
        let mut endings_by_start = BTreeMap::<String, String>::new();
        for character in escaped.values().filter_map(char::from_u32) {
            let mut start = self.canonical_escape(character);
            let ending = start.pop();
            endings_by_start.entry(start).or_default().extend(ending);
        }
        for (start, endings) in endings_by_start {
            let start = grammar.text(&start);
            let ending = one_of(grammar, &endings);
            spellings.push(grammar.seq([start, ending]));
        }
        grammar.alt(spellings)
    }

    /// One character of `set`, in any spelling but the plain one that most characters have.
    pub fn unusual_character(&self, grammar: &mut GrammarForm, set: &RangeSet) -> Expr {
        let letters = self.short_escapes.chars().chain(self.other_letters.chars());
        let letters: String = letters.filter(|&it| set.contains(unescaped(it).into())).collect();
        let mut after_escape = vec![one_of(grammar, &letters)];
        for &(letter, digits) in self.codes {
            let letter = grammar.text(&letter.to_string());
            let code = hexadecimal(grammar, set, digits);
            after_escape.push(grammar.seq([letter, code]));
        }
        if !self.is_python && RangeSet::new([(0x1_0000, char::MAX.into())]).is_within(set) {
            after_escape.push(any_class_sequence(grammar, &[SURROGATE_PAIR]));
        }
        let escape = grammar.text("\\");
        let after_escape = grammar.alt(after_escape);
        let escaped = grammar.seq([escape, after_escape]);
        let plain = RangeSet::of_chars(if self.is_python { "\t" } else { "" });
        let plain = grammar.chars(&plain.intersect(set));
        grammar.alt([escaped, plain])
    }
}

/// The numbers of `set` that fit `digits` hexadecimal digits, in that many digits of either case.
fn hexadecimal(grammar: &mut GrammarForm, set: &RangeSet, digits: u32) -> Expr {
    if set.is_empty() || digits == 0 {
        return if set.contains(0) { Expr::EMPTY } else { Expr::NEVER };
    }
    let width = 16u64.pow(digits - 1);
    // The first digits that leave the same numbers for the others.
    let mut groups: Vec<(RangeSet, String)> = Vec::new();
    for digit in HEX.chars() {
        let first = u64::from(digit.to_digit(16).unwrap_or(0)) * width;
        let span = RangeSet::new([(first as u32, (first + width - 1) as u32)]);
        let within = set.intersect(&span);
        let rest = within.ranges().iter().map(|&(lo, hi)| (lo - first as u32, hi - first as u32));
        let rest = RangeSet::new(rest);
        match groups.iter_mut().find(|(known, _)| *known == rest) {
            Some((_, class)) => class.push(digit),
            None => groups.push((rest, digit.into())),
        }
    }
    let mut options = Vec::new();
    for (rest, class) in groups {
        let first = one_of(grammar, &class);
        let rest = hexadecimal(grammar, &rest, digits - 1);
        options.push(grammar.seq([first, rest]));
    }
    grammar.alt(options)
}

/// Any one character of a JSON string, in any of its spellings.
pub(super) fn any_json_character(grammar: &mut GrammarForm) -> Expr {
    let after_escape = any_class_sequence(
        grammar,
        &[
            &[JSON.short_escapes],
            // The surrogates are D800 to DFFF. These two forms are all the other codes.
            &["u", "0123456789abcefABCEF", HEX, HEX, HEX],
            &["u", "dD", "01234567", HEX, HEX],
            SURROGATE_PAIR,
        ],
    );
    let escape = grammar.text("\\");
    let unescaped = grammar.chars(&RangeSet::any_char().minus(&JSON.escaped_characters()));
    let escaped = grammar.seq([escape, after_escape]);
    grammar.alt([unescaped, escaped])
}
