//! Reads and edits one packed mask on the host.
//!
//! Bit `t % 32` of word `t / 32` allows token `t`. A token beyond the last word is forbidden.

pub(super) const TOKENS_PER_WORD: usize = u32::BITS as usize;

/// The index of the word that holds a token's bit.
fn word_index(token: u32) -> usize {
    token as usize / TOKENS_PER_WORD
}

/// A word with only this token's bit set.
fn bit(token: u32) -> u32 {
    1 << (token % u32::BITS)
}

/// The mask that allows just these tokens. It is only as long as the highest needs.
pub(crate) fn mask_of(tokens: &[u32]) -> Vec<u32> {
    let Some(&highest) = tokens.iter().max() else { return Vec::new() };
    let mut mask = vec![0; word_index(highest) + 1];
    for &token in tokens {
        mask[word_index(token)] |= bit(token);
    }
    mask
}

pub(crate) fn allows(mask: &[u32], token: u32) -> bool {
    mask.get(word_index(token)).is_some_and(|word| word & bit(token) != 0)
}

pub(crate) fn forbid(mask: &mut [u32], token: u32) {
    if let Some(word) = mask.get_mut(word_index(token)) {
        *word &= !bit(token);
    }
}

/// Whether some token is allowed by both masks.
pub(crate) fn overlaps(mask: &[u32], other: &[u32]) -> bool {
    mask.iter().zip(other).any(|(word, other_word)| word & other_word != 0)
}

/// Forbids in `mask` every token that `other` forbids.
pub(crate) fn intersect(mask: &mut [u32], other: &[u32]) {
    for (index, word) in mask.iter_mut().enumerate() {
        *word &= other.get(index).unwrap_or(&0);
    }
}
