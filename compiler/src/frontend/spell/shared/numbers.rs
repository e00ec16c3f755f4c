//! The numbers that nothing constrains. Their digits are bounded, so that a model cannot write them
//! without end and every reader can hold what it wrote.

use crate::base::grammar::{Expr, GrammarForm};
use crate::base::{Allowance, Interrupt, Limits};
use crate::frontend::regular::{Dfa, Numbers};
use crate::frontend::schema::algebra::decimal_numerals;
use crate::frontend::spell::classes::{any_class_sequence, one_of};
use std::sync::LazyLock;

/// The digits before a point. Twenty hold every `u64`.
const MAX_WHOLE_DIGITS: u64 = 20;
/// The digits after a point. An `f64` needs seventeen, and is printed with up to five zeros first.
const MAX_FRACTION_DIGITS: u64 = 24;

const DIGIT: &str = "0123456789";
/// The exponents `000` to `307`, as classes of digits. One digit times 1e307 is a finite `f64`.
const EXPONENTS_FOR_ONE_DIGIT: &[&[&str]] = &[&["012", DIGIT, DIGIT], &["3", "0", "01234567"]];
/// The exponents `000` to `279`. Twenty digits times 1e279 are a finite `f64`.
const EXPONENTS_FOR_MORE_DIGITS: &[&[&str]] = &[&["01", DIGIT, DIGIT], &["2", "01234567", DIGIT]];

/// An integer that fits an `i64` or a `u64`.
pub(super) fn any_integer(grammar: &mut GrammarForm) -> Expr {
    static INTEGERS: LazyLock<Dfa> = LazyLock::new(|| {
        let limits = Limits::default();
        let interrupt = Interrupt::default();
        decimal_numerals(Numbers::default(), Allowance::new(&limits, &interrupt))
            .expect("64-bit integers are within the default limits")
    });
    let integer = INTEGERS.to_expr(grammar);
    grammar.described(integer, "an integer that fits 64 bits")
}

/// How near to zero a number that is not zero may be.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Smallest {
    Any,
    /// It keeps all the digits of an `f64`. With exponents down to -279, it is at least 1e-303.
    Normal,
}

/// A number that is a finite `f64`, with an optional fraction and exponent.
pub(super) fn any_number(grammar: &mut GrammarForm, smallest: Smallest) -> Expr {
    let digit = one_of(grammar, DIGIT);
    let nonzero_digit = one_of(grammar, "123456789");
    let minus = one_of(grammar, "-");
    let plus = one_of(grammar, "+");
    let point = one_of(grammar, ".");
    let exponent_letter = one_of(grammar, "eE");

    let later_digits = grammar.repeat(digit, 1, Some(MAX_WHOLE_DIGITS - 1));
    let fraction_digits = grammar.repeat(digit, 1, Some(MAX_FRACTION_DIGITS));
    let up_to_two_digits = grammar.repeat(digit, 1, Some(2));
    let up_to_three_digits = grammar.repeat(digit, 1, Some(3));
    let mut negative_exponent = up_to_three_digits;
    if smallest == Smallest::Normal {
        let large = any_class_sequence(grammar, EXPONENTS_FOR_MORE_DIGITS);
        negative_exponent = grammar.alt([up_to_two_digits, large]);
    }
    let several_digits = grammar.seq([nonzero_digit, later_digits]);
    let fraction = grammar.seq([point, fraction_digits]);
    let optional_minus = grammar.optional(minus);
    let optional_plus = grammar.optional(plus);
    let optional_fraction = grammar.optional(fraction);

    let mut starting_with = |whole_part: Expr, three_digit_exponents: &[&[&str]]| {
        let large = any_class_sequence(grammar, three_digit_exponents);
        let positive = grammar.alt([up_to_two_digits, large]);
        let positive = grammar.seq([optional_plus, positive]);
        // No negative exponent can make a number infinite.
        let negative = grammar.seq([minus, negative_exponent]);
        let signed = grammar.alt([positive, negative]);
        let exponent = grammar.seq([exponent_letter, signed]);
        let optional_exponent = grammar.optional(exponent);
        grammar.seq([whole_part, optional_fraction, optional_exponent])
    };
    let with_one_digit = starting_with(digit, EXPONENTS_FOR_ONE_DIGIT);
    let with_more_digits = starting_with(several_digits, EXPONENTS_FOR_MORE_DIGITS);
    let unsigned = grammar.alt([with_one_digit, with_more_digits]);
    let number = grammar.seq([optional_minus, unsigned]);
    match smallest {
        Smallest::Any => grammar.described(number, "a number that is finite as f64"),
        Smallest::Normal => grammar.described(number, "a number that is zero or normal as f64"),
    }
}
