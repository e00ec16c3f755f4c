//! The token sets that depend on the vocabulary alone, stored once for all grammars.
//!
//! There are the [common sets](super::common_sets), and for each `n` the *short tokens*, which
//! have at most `n` characters. Those narrow a mask near a bound on a string's length.

use super::Vocabulary;
use super::common_sets::{COMMON_SET_COUNT, CommonSetId};
use super::tokens::StoredTokens;
use crate::format::buffer::SharedSlice;
use crate::format::{Flaw, arrays, ensure};
use crate::ids::Id;
use crate::{bitset, define_id};
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout};

/// A set of short tokens shares the last bitset while it has fewer than this many tokens to list
/// beside it. More would make the file smaller, and leave a mask more bits to set one by one.
const MAX_LISTED: usize = 200;

/// Whether `byte` is one of the later bytes of a character in UTF-8.
#[inline]
pub fn is_continuation(byte: u8) -> bool {
    byte & 0xC0 == 0x80
}

/// The number of characters that start in `bytes`.
pub fn char_count(bytes: &[u8]) -> usize {
    bytes.iter().filter(|&&byte| !is_continuation(byte)).count()
}

/// One of the common sets of `vocabulary`, as a bitset.
pub fn common_set(vocabulary: &Vocabulary, id: CommonSetId) -> &[u32] {
    vocabulary.sets().common(id)
}

/// The text tokens of at most some number of characters: those of `bitset` and those `listed`.
#[derive(Clone, Copy)]
pub(crate) struct ShortTokens<'a> {
    pub bitset: &'a [u32],
    pub listed: &'a [u32],
}

impl ShortTokens<'_> {
    /// Takes these tokens out of `set`.
    pub fn remove_from(self, set: &mut [u32]) {
        bitset::remove_all(set, self.bitset);
        for &token in self.listed {
            bitset::remove(set, token);
        }
    }
}

define_id! {
    /// One of the bitsets of a [`TokenSets`]. The common sets come first.
    #[derive(FromBytes, IntoBytes, Immutable, KnownLayout)]
    struct BitsetId;
}

/// [`ShortTokens`] as they are stored.
#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
struct StoredShortTokens {
    bitset: BitsetId,
    first_listed: u32,
    end_listed: u32,
}

impl StoredShortTokens {
    #[inline]
    fn listed(&self) -> std::ops::Range<usize> {
        self.first_listed as usize..self.end_listed as usize
    }
}

/// The section of a file that holds a vocabulary's token sets.
pub(crate) struct TokenSets {
    /// The bytes that the arrays lie in.
    pub section: SharedSlice<u8>,
    /// The words in each bitset.
    width: usize,
    /// The bitsets, one after another.
    bitsets: SharedSlice<u32>,
    /// The short tokens for each number of characters below that of the longest token.
    short_tokens: SharedSlice<StoredShortTokens>,
    listed: SharedSlice<u32>,
}

impl TokenSets {
    pub fn build(tokens: &StoredTokens) -> Self {
        let width = tokens.used_words;
        let mut bitsets = common_bitsets(tokens);
        let mut short_tokens: Vec<StoredShortTokens> = Vec::new();
        let mut listed: Vec<u32> = Vec::new();
        let mut all_so_far = vec![0; width];

        let mut by_length = tokens_by_length(tokens);
        // A bound that the longest tokens fit rules out nothing, so it needs no set.
        by_length.pop();
        for added in by_length {
            for &token in &added {
                bitset::insert(&mut all_so_far, token);
            }
            if let Some(&shorter) = short_tokens.last()
                && shorter.listed().len() + added.len() < MAX_LISTED
            {
                listed.extend(added);
                short_tokens.push(StoredShortTokens { end_listed: listed.len() as u32, ..shorter });
            } else {
                let bitset = BitsetId::from_index(bitsets.len() / width);
                bitsets.extend(&all_so_far);
                let end = listed.len() as u32;
                short_tokens.push(StoredShortTokens { bitset, first_listed: end, end_listed: end });
            }
        }
        let arrays = [bitsets.as_bytes(), short_tokens.as_bytes(), listed.as_bytes()];
        Self::load(arrays::write(&arrays), tokens).expect("the section was just written")
    }

    pub fn load(section: SharedSlice<u8>, tokens: &StoredTokens) -> Result<Self, Flaw> {
        let mut reader = arrays::ArrayReader::new(&section);
        let sets = Self {
            width: tokens.used_words,
            bitsets: reader.array()?,
            short_tokens: reader.array()?,
            listed: reader.array()?,
            section,
        };
        ensure(sets.has_bitset(BitsetId::from_index(COMMON_SET_COUNT - 1)), "lacks a set")?;
        for short in sets.short_tokens.iter() {
            let has_list = sets.listed.get(short.listed()).is_some();
            ensure(sets.has_bitset(short.bitset) && has_list, "lacks a set")?;
        }
        Ok(sets)
    }

    fn has_bitset(&self, id: BitsetId) -> bool {
        let end = (id.index() as u64 + 1) * self.width as u64;
        end <= self.bitsets.len() as u64
    }

    #[inline]
    fn bitset(&self, id: BitsetId) -> &[u32] {
        &self.bitsets[id.index() * self.width..][..self.width]
    }

    #[inline]
    pub fn common(&self, id: CommonSetId) -> &[u32] {
        self.bitset(BitsetId::from_index(id.index()))
    }

    /// The text tokens of at most `max_chars` characters, or `None` if that is all of them.
    #[inline]
    pub fn short_tokens(&self, max_chars: usize) -> Option<ShortTokens<'_>> {
        let stored = self.short_tokens.get(max_chars)?;
        Some(ShortTokens {
            bitset: self.bitset(stored.bitset),
            listed: &self.listed[stored.listed()],
        })
    }
}

/// The bitsets of the common sets, one after another.
fn common_bitsets(tokens: &StoredTokens) -> Vec<u32> {
    let width = tokens.used_words;
    let mut bitsets = vec![0; COMMON_SET_COUNT * width];
    for (token, bytes) in tokens.texts() {
        for set in CommonSetId::all(COMMON_SET_COUNT) {
            if set.contains(bytes) {
                bitset::insert(&mut bitsets[set.index() * width..], token);
            }
        }
    }
    bitsets
}

/// For each number of characters up to the greatest, the text tokens that have that many.
fn tokens_by_length(tokens: &StoredTokens) -> Vec<Vec<u32>> {
    let mut by_length: Vec<Vec<u32>> = Vec::new();
    for (token, bytes) in tokens.texts() {
        let length = char_count(bytes);
        if by_length.len() <= length {
            by_length.resize_with(length + 1, Vec::new);
        }
        by_length[length].push(token);
    }
    by_length
}
