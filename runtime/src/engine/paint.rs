//! Writes the pieces of a mask as bits. Most masks are one copy or clear, then a few bits set.

use super::table::{Case, Piece, Table};
use crate::Vocabulary;

/// Sets `mask` to the union of `pieces`. Tokens past its end are left out.
#[inline]
pub(crate) fn paint<'a>(
    table: &Table,
    vocabulary: &Vocabulary,
    pieces: impl Iterator<Item = &'a Piece> + Clone,
    mask: &mut [u32],
) {
    // The number of leading words written so far: none, or the width of a dense set.
    let mut written = 0;
    for Piece { case, room, .. } in pieces.clone() {
        let Some(dense) = table.dense(vocabulary, case) else { continue };
        let width = dense.len().min(mask.len());
        let (out, dense) = (&mut mask[..width], &dense[..width]);
        let length = (i64::from(*room) - i64::from(case.ticks)).try_into().unwrap_or(usize::MAX);
        match vocabulary.sets().short(length).filter(|_| case.guard == Case::PER_CHAR) {
            None if written == 0 => out.copy_from_slice(dense),
            None => out.iter_mut().zip(dense).for_each(|(word, set)| *word |= set),
            Some((short, extra)) => {
                let kept = if written == 0 { 0 } else { u32::MAX };
                for ((word, set), short) in out.iter_mut().zip(dense).zip(short) {
                    *word = (*word & kept) | (set & short);
                }
                for &id in extra.iter().filter(|&&id| id as usize / 32 < width) {
                    out[id as usize / 32] |= dense[id as usize / 32] & (1 << (id % 32));
                }
            }
        }
        written = width;
    }
    mask[written..].fill(0);
    for piece in pieces {
        table.ids(&piece.case).iter().for_each(|&id| allow(mask, id));
    }
}

#[inline]
pub(crate) fn allow(mask: &mut [u32], token: u32) {
    if let Some(word) = mask.get_mut(token as usize / 32) {
        *word |= 1 << (token % 32);
    }
}

#[inline]
pub(crate) fn forbid(mask: &mut [u32], token: u32) {
    if let Some(word) = mask.get_mut(token as usize / 32) {
        *word &= !(1 << (token % 32));
    }
}
