//! Writes the parts of a mask as bits. Most masks are one copy or clear, and then a few bits set.

use super::lookup::MaskPart;
use super::{Guard, MaskTable};
use crate::vocabulary::sets::ShortTokens;
use crate::{Vocabulary, bitset};

impl MaskTable {
    /// Sets `mask` to the union of `parts`. Tokens past its end are left out.
    #[inline]
    pub fn write_mask<'a>(
        &self,
        vocabulary: &Vocabulary,
        parts: impl Iterator<Item = &'a MaskPart> + Clone,
        mask: &mut [u32],
    ) {
        // The first dense set overwrites what the mask held, which saves clearing it. All are
        // equally wide, so this is 0 or that width.
        let mut words_written = 0;
        for part in parts.clone() {
            let Some(set) = part.case.dense_set() else { continue };
            let short = tokens_that_fit(vocabulary, part);
            let set = self.bitset(vocabulary, set);
            let width = set.len().min(mask.len());
            let set = &set[..width];
            let words = &mut mask[..width];
            match short {
                None if words_written == 0 => words.copy_from_slice(set),
                None => bitset::insert_all(words, set),
                Some(short) => {
                    let kept_bits = if words_written == 0 { 0 } else { u32::MAX };
                    write_intersection(words, kept_bits, set, short);
                }
            }
            words_written = width;
        }
        mask[words_written..].fill(0);

        for part in parts {
            for &token in self.listed_tokens(&part.case) {
                bitset::insert(mask, token);
            }
        }
    }
}

/// The tokens that are short enough for the frame's room, unless length rules out none of `part`.
#[inline]
fn tokens_that_fit<'a>(vocabulary: &'a Vocabulary, part: &MaskPart) -> Option<ShortTokens<'a>> {
    let Guard::PerChar { ticks } = part.case.guard() else { return None };
    let max_chars = usize::try_from(i64::from(part.room) - i64::from(ticks)).ok()?;
    vocabulary.sets().short_tokens(max_chars)
}

/// Sets `words` to the tokens that are in both `set` and `short`, and the `kept_bits` of each word.
#[inline]
fn write_intersection(words: &mut [u32], kept_bits: u32, set: &[u32], short: ShortTokens<'_>) {
    for ((word, in_set), is_short) in words.iter_mut().zip(set).zip(short.bitset) {
        *word = (*word & kept_bits) | (in_set & is_short);
    }
    for &token in short.listed {
        bitset::insert_if_in(words, token, set);
    }
}
