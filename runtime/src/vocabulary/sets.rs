//! Token sets that depend on the vocabulary alone, stored once for all grammars.
//!
//! *Common sets* are the large sets that nearly every grammar needs, chiefly inside JSON strings.
//! Mask tables name them by number, so their definitions are part of the format. *Short sets* hold
//! the tokens of at most `n` characters, which is how a mask narrows near a length bound.

use super::{Tokens, Vocabulary};
use crate::format::buffer::Slice;
use crate::format::{Flaw, arrays, ensure};
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout};

/// What may follow a shape's leading bytes. A token may stop anywhere, even inside a character.
#[derive(Clone, Copy)]
enum Tail {
    /// UTF-8 with no quote, backslash or control character.
    Plain,
    /// The same, and the escapes `\"`, `\\`, `\b`, `\f`, `\n`, `\r` and `\t`.
    Escaped,
    /// The same, and perhaps a quote as the last byte.
    Closed,
    Utf8,
    Digits,
}

const HEX: &[u8] = b"0123456789abcdefABCDEF";
const ESCAPES: &[u8] = b"\"\\bfnrt";

/// Each common set: the choices for each leading byte, and what may follow.
const SHAPES: [(&[&[u8]], Tail); 16] = [
    (&[], Tail::Plain),
    (&[], Tail::Escaped),
    (&[], Tail::Closed),
    (&[], Tail::Utf8),
    (&[], Tail::Digits),
    (&[b"123456789"], Tail::Digits),
    (&[ESCAPES], Tail::Plain),
    (&[b"/\"\\bfnrt"], Tail::Plain),
    (&[HEX], Tail::Plain),
    (&[HEX, HEX], Tail::Plain),
    (&[HEX, HEX, HEX], Tail::Plain),
    (&[b"0123456789abcefABCEF", HEX, HEX, HEX], Tail::Plain),
    (&[b"01234567", HEX, HEX], Tail::Plain),
    (&[b"cdefCDEF", HEX, HEX], Tail::Plain),
    (&[b"01234567bef"], Tail::Plain),
    (&[b"0123456789abcdef"], Tail::Plain),
];

/// The number of common sets.
pub const COMMON_SETS: usize = SHAPES.len();
/// A short set is stored whole once it has this many more tokens than the last whole one.
const CHECKPOINT_GAP: usize = 200;

impl Tail {
    fn matches(self, bytes: &[u8]) -> bool {
        let is_plain = |byte: u8| byte >= b' ' && byte != b'"' && byte != b'\\';
        let mut rest = bytes.iter().copied();
        let shape = match self {
            Self::Digits => return rest.all(|byte| byte.is_ascii_digit()),
            Self::Utf8 => true,
            Self::Plain => rest.all(is_plain),
            Self::Escaped | Self::Closed => loop {
                match rest.find(|&byte| !is_plain(byte)) {
                    None => break true,
                    Some(b'"') => break matches!(self, Self::Closed) && rest.len() == 0,
                    Some(b'\\') if rest.next().is_none_or(|byte| ESCAPES.contains(&byte)) => {}
                    Some(_) => break false,
                }
            },
        };
        shape && str::from_utf8(bytes).err().is_none_or(|error| error.error_len().is_none())
    }
}

/// The number of characters that start in `bytes`.
pub fn char_count(bytes: &[u8]) -> usize {
    bytes.iter().filter(|&&byte| byte & 0xC0 != 0x80).count()
}

/// The common sets of `vocabulary`, in the order of their numbers.
pub fn common_sets(vocabulary: &Vocabulary) -> impl Iterator<Item = &[u32]> {
    (0..COMMON_SETS).map(|index| vocabulary.sets().dense(index))
}

/// The tokens of at most some number of characters: a dense set and a range of extra ids.
#[derive(FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
struct Short {
    dense: u32,
    start: u32,
    end: u32,
}

/// The set section of a vocabulary.
pub(crate) struct TokenSets {
    pub section: Slice<u8>,
    words: usize,
    /// The common sets, then the checkpoints of the short sets.
    dense: Slice<u32>,
    /// Indexed by length, up to but not including the longest token's.
    short: Slice<Short>,
    extra: Slice<u32>,
}

impl TokenSets {
    pub fn build(tokens: &Tokens) -> Self {
        let words = tokens.used_words;
        let mut dense = vec![0u32; COMMON_SETS * words];
        let mut by_length: Vec<Vec<u32>> = Vec::new();
        for (id, bytes) in tokens.texts() {
            for (index, (leading, tail)) in SHAPES.iter().enumerate() {
                if leading.iter().zip(bytes).all(|(choices, byte)| choices.contains(byte))
                    && tail.matches(bytes.get(leading.len()..).unwrap_or_default())
                {
                    dense[index * words + id as usize / 32] |= 1 << (id % 32);
                }
            }
            let length = char_count(bytes);
            by_length.resize_with(by_length.len().max(length + 1), Vec::new);
            by_length[length].push(id);
        }
        by_length.pop();

        let (mut short, mut extra) = (Vec::<Short>::new(), Vec::<u32>::new());
        let mut so_far = vec![0u32; words];
        for ids in by_length {
            ids.iter().for_each(|id| so_far[*id as usize / 32] |= 1 << (id % 32));
            let end = extra.len() as u32;
            short.push(match short.last() {
                Some(last) if (end - last.start) as usize + ids.len() < CHECKPOINT_GAP => {
                    extra.extend(&ids);
                    Short { dense: last.dense, start: last.start, end: extra.len() as u32 }
                }
                _ => {
                    dense.extend(&so_far);
                    Short { dense: (dense.len() / words - 1) as u32, start: end, end }
                }
            });
        }
        let section = arrays::write(&[dense.as_bytes(), short.as_bytes(), extra.as_bytes()]);
        Self::load(section, tokens).expect("the section was just written")
    }

    pub fn load(section: Slice<u8>, tokens: &Tokens) -> Result<Self, Flaw> {
        let mut reader = arrays::Reader::new(&section);
        let (dense, short, extra) = (reader.array()?, reader.array()?, reader.array()?);
        let sets = Self { section, words: tokens.used_words, dense, short, extra };
        let has =
            |index: u32| (u64::from(index) + 1) * sets.words as u64 <= sets.dense.len() as u64;
        let fits = |short: &Short| {
            has(short.dense) && sets.extra.get(short.start as usize..short.end as usize).is_some()
        };
        ensure(has(COMMON_SETS as u32 - 1) && sets.short.iter().all(fits), "lacks a set")?;
        Ok(sets)
    }

    #[inline]
    pub fn dense(&self, index: usize) -> &[u32] {
        &self.dense[index * self.words..][..self.words]
    }

    /// The tokens of at most `length` characters, or `None` if that is all of them.
    #[inline]
    pub fn short(&self, length: usize) -> Option<(&[u32], &[u32])> {
        let Short { dense, start, end } = *self.short.get(length)?;
        Some((self.dense(dense as usize), &self.extra[start as usize..end as usize]))
    }
}
