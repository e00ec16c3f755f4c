//! Sets of tokens as bits: token `t` is bit `t % 32` of word `t / 32`. A mask is such a set.
//!
//! A set may be narrower than the vocabulary, and a token past its end is never in it.
//! The goals of a collection, and bytes, are kept in such sets too.

pub const TOKENS_PER_WORD: u32 = u32::BITS;

#[inline]
fn word_of(token: u32) -> usize {
    (token / TOKENS_PER_WORD) as usize
}

#[inline]
fn bit_of(token: u32) -> u32 {
    1 << (token % TOKENS_PER_WORD)
}

/// The width of a set that can hold the first `token_count` tokens.
pub fn words_for(token_count: usize) -> usize {
    token_count.div_ceil(TOKENS_PER_WORD as usize)
}

#[inline]
pub fn contains(set: &[u32], token: u32) -> bool {
    set.get(word_of(token)).is_some_and(|word| word & bit_of(token) != 0)
}

#[inline]
pub fn insert(set: &mut [u32], token: u32) {
    if let Some(word) = set.get_mut(word_of(token)) {
        *word |= bit_of(token);
    }
}

/// Inserts `token` if `other` has it. This does not branch on the answer, which is hard to predict.
#[inline]
pub fn insert_if_in(set: &mut [u32], token: u32, other: &[u32]) {
    if let Some(word) = set.get_mut(word_of(token))
        && let Some(other_word) = other.get(word_of(token))
    {
        *word |= other_word & bit_of(token);
    }
}

#[inline]
pub fn remove(set: &mut [u32], token: u32) {
    if let Some(word) = set.get_mut(word_of(token)) {
        *word &= !bit_of(token);
    }
}

#[inline]
pub fn insert_all(set: &mut [u32], other: &[u32]) {
    for (word, other_word) in set.iter_mut().zip(other) {
        *word |= other_word;
    }
}

#[inline]
pub fn remove_all(set: &mut [u32], other: &[u32]) {
    for (word, other_word) in set.iter_mut().zip(other) {
        *word &= !other_word;
    }
}

/// How many tokens the set holds.
pub fn count(set: &[u32]) -> usize {
    set.iter().map(|word| word.count_ones() as usize).sum()
}

/// The token that has `position` lower ones in the set, if the set is that large.
pub fn nth(set: &[u32], mut position: usize) -> Option<u32> {
    for (word_index, word) in (0..).zip(set) {
        let in_word = word.count_ones() as usize;
        if position < in_word {
            let first = word_index * TOKENS_PER_WORD;
            let tokens = first..first + TOKENS_PER_WORD;
            return tokens.filter(|&token| contains(set, token)).nth(position);
        }
        position -= in_word;
    }
    None
}

/// Inserts `token` if `is_in`, and removes it if not.
#[inline]
pub fn set(set: &mut [u32], token: u32, is_in: bool) {
    if is_in { insert(set, token) } else { remove(set, token) }
}

/// Removes `lowest` and every token above it.
#[inline]
pub fn remove_from(set: &mut [u32], lowest: u32) {
    if let Some([first, rest @ ..]) = set.get_mut(word_of(lowest)..) {
        *first &= bit_of(lowest) - 1;
        rest.fill(0);
    }
}

/// The least token of the set that is `lowest` or above.
#[inline]
pub fn first_from(set: &[u32], lowest: u32) -> Option<u32> {
    let mut word_index = word_of(lowest);
    let mut word = set.get(word_index)? & !(bit_of(lowest) - 1);
    while word == 0 {
        word_index += 1;
        word = *set.get(word_index)?;
    }
    Some(word_index as u32 * TOKENS_PER_WORD + word.trailing_zeros())
}

/// The tokens of the set, lowest first.
#[inline]
pub fn tokens(set: &[u32]) -> impl Iterator<Item = u32> {
    let words = set.iter().enumerate().filter(|(_, word)| **word != 0);
    words.flat_map(|(index, &word)| {
        let first_token = index as u32 * TOKENS_PER_WORD;
        set_bits(word).map(move |position| first_token + position)
    })
}

/// The positions of the bits that are set in `word`, lowest first.
#[inline]
fn set_bits(mut word: u32) -> impl Iterator<Item = u32> {
    std::iter::from_fn(move || {
        if word == 0 {
            return None;
        }
        let position = word.trailing_zeros();
        word &= word - 1;
        Some(position)
    })
}
