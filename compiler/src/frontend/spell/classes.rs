//! Shorthands for expressions that are made of small classes of characters.

use crate::base::grammar::{Expr, GrammarForm, RangeSet};

/// Any one of the characters of `class`.
pub(super) fn one_of(grammar: &mut GrammarForm, class: &str) -> Expr {
    grammar.chars(&RangeSet::of_chars(class))
}

/// Any one of the sequences, each of which has a class for each of its characters. For example,
/// `[["a"], ["b", "01"]]` matches `a`, `b0` and `b1`.
pub(super) fn any_class_sequence(grammar: &mut GrammarForm, sequences: &[&[&str]]) -> Expr {
    let mut options = Vec::new();
    for classes in sequences {
        let characters: Vec<_> = classes.iter().map(|class| one_of(grammar, class)).collect();
        options.push(grammar.seq(characters));
    }
    grammar.alt(options)
}
