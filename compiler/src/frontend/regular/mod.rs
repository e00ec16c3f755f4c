//! Regular languages over characters: regular expressions, string formats and number ranges.
//!
//! Every language ends up as a [`Dfa`], by one route:
//!
//! ```text
//! pattern ---regex---> CharNfa ---subsets---+
//! grammar -from_expr-> CharNfa ---subsets---+
//! number bounds and divisors -----numbers---+-> ImplicitDfa --explore--> RawDfa --minimise--> Dfa
//! two automata ----------------operations---+
//! ```
//!
//! A `Dfa` is canonical, so equal languages are equal values, and the JSON Schema algebra can
//! intersect, negate and compare them freely. Each operation that could blow up starts a meter of
//! its own from the [`Allowance`] that it is given.

mod assertions;
mod dfa;
mod examples;
mod explore;
mod formats;
mod from_expr;
mod lengths;
mod minimise;
mod nfa;
mod numbers;
mod operations;
mod partition;
mod regex;
mod subsets;
mod substrings;
#[cfg(test)]
mod tests;

pub(crate) use dfa::Dfa;
pub(crate) use formats::StringFormat;
pub(crate) use numbers::Numbers;
pub(crate) use regex::{Regex, RegexDialect, escape};

use crate::base::grammar::RangeSet;
use crate::base::{Allowance, Diagnostic, Interner, define_id};

type Result<T> = std::result::Result<T, Diagnostic>;

define_id! {
    /// A set of characters in a [`CharSets`].
    struct CharSetId;
}

/// The character sets that label the edges of one automaton. A Unicode class has hundreds of
/// ranges, so edges hold its id, which is cheap to copy and to compare.
type CharSets = Interner<CharSetId, RangeSet>;

/// The set that holds only `symbol`.
fn singleton(symbol: impl Into<u32>) -> RangeSet {
    let symbol = symbol.into();
    RangeSet::new([(symbol, symbol)])
}

/// The least member of `set`, which must not be empty.
fn first_symbol(set: &RangeSet) -> u32 {
    let (first, _) = set.ranges()[0];
    first
}
