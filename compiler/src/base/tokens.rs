//! The whole tokens that a grammar can name, such as `<think>`.

use super::grammar::RangeSet;
use sgc_runtime::{Token, Vocabulary};

/// The vocabulary for working on text alone: the 256 bytes, and then an end token.
pub(crate) fn byte_vocabulary() -> Vocabulary {
    let tokens = (0..=255).map(|byte| Token::Text(vec![byte]));
    Vocabulary::new(tokens.chain([Token::Special("<end>".into())]), &[256]).expect("257 tokens fit")
}

/// The ids that a grammar may name: all but end tokens and unused ids.
pub(crate) fn nameable(vocabulary: &Vocabulary) -> RangeSet {
    let in_use = tokens_where(vocabulary, |id| {
        vocabulary.token_bytes(id).is_some() || vocabulary.special_name(id).is_some()
    });
    in_use.minus(&end_tokens(vocabulary))
}

/// The ids of the tokens that end an output.
pub(crate) fn end_tokens(vocabulary: &Vocabulary) -> RangeSet {
    RangeSet::of_values(vocabulary.end_tokens().iter().copied())
}

/// The special token called `name`, or else every token with that text.
pub(crate) fn tokens_named(vocabulary: &Vocabulary, name: &str) -> RangeSet {
    match vocabulary.special_token(name) {
        Some(id) => RangeSet::of_values([id]),
        None => tokens_where(vocabulary, |id| vocabulary.token_bytes(id) == Some(name.as_bytes())),
    }
}

fn tokens_where(vocabulary: &Vocabulary, is_wanted: impl Fn(u32) -> bool) -> RangeSet {
    let ids = 0..vocabulary.len() as u32;
    RangeSet::of_values(ids.filter(|&id| is_wanted(id)))
}
