//! The section of a file that holds a vocabulary's tokens.
//!
//! The tokens' contents are joined into one array of bytes, and another array says where each ends.
//! An end is checked when it is used, so that loading need not read them all.

use super::{Fingerprint, Token};
use crate::format::buffer::SharedSlice;
use crate::format::{Flaw, arrays, ensure};
use crate::{Error, bitset};
use rustc_hash::FxHashSet;
use xxhash_rust::xxh3::Xxh3;
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout};

/// The most ids that a vocabulary may have. It is far above any real tokenizer's, and bounds the
/// memory that a damaged file can ask for.
const MAX_TOKENS: usize = 1 << 24;

/// The offset at which a token's content ends, with a top bit that marks a special token.
#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(transparent)]
struct TokenEnd(u32);

impl TokenEnd {
    const SPECIAL: u32 = 1 << 31;

    /// Gives `None` if the offset would reach into the top bit.
    fn new(offset: usize, is_special: bool) -> Option<Self> {
        let offset = u32::try_from(offset).ok().filter(|&offset| offset < Self::SPECIAL)?;
        Some(Self(if is_special { offset | Self::SPECIAL } else { offset }))
    }

    #[inline]
    fn offset(self) -> usize {
        (self.0 & !Self::SPECIAL) as usize
    }

    #[inline]
    fn is_special(self) -> bool {
        self.0 & Self::SPECIAL != 0
    }
}

/// What an id that is in use stands for.
struct TokenContent<'a> {
    /// A text token's bytes, or a special token's name. They are never empty.
    bytes: &'a [u8],
    is_special: bool,
}

pub(crate) struct StoredTokens {
    /// The bytes that the arrays lie in.
    pub section: SharedSlice<u8>,
    ends: SharedSlice<TokenEnd>,
    contents: SharedSlice<u8>,
    pub end_tokens: SharedSlice<u32>,
    /// The mask words that hold every id in use, which is the width of a stored bitset.
    pub used_words: usize,
    /// The mask words that hold every text token.
    pub text_words: usize,
}

impl StoredTokens {
    /// See [`Vocabulary::new`](super::Vocabulary::new).
    pub fn build(
        tokens: impl IntoIterator<Item = Token>,
        end_tokens: &[u32],
    ) -> Result<Self, Error> {
        let mut distinct_end_tokens = FxHashSet::default();
        let mut end_tokens = end_tokens.to_vec();
        end_tokens.retain(|&id| distinct_end_tokens.insert(id));

        let mut ends = Vec::new();
        let mut contents = Vec::new();
        for (id, token) in (0..).zip(tokens) {
            let is_special = match token {
                Token::Text(text) => {
                    contents.extend_from_slice(&text);
                    text.is_empty() || distinct_end_tokens.contains(&id)
                }
                Token::Special(name) => {
                    contents.extend_from_slice(name.as_bytes());
                    true
                }
            };
            match TokenEnd::new(contents.len(), is_special) {
                Some(end) if ends.len() < MAX_TOKENS => ends.push(end),
                _ => return Err(Error::VocabularyTooLarge),
            }
        }
        if let Some(&token) = end_tokens.iter().find(|&&id| id as usize >= ends.len()) {
            return Err(Error::UnknownToken { token });
        }
        let section = arrays::write(&[ends.as_bytes(), &contents, end_tokens.as_bytes()]);
        Ok(Self::load(section).expect("the section was just written"))
    }

    pub fn load(section: SharedSlice<u8>) -> Result<Self, Flaw> {
        let mut reader = arrays::ArrayReader::new(&section);
        let mut tokens = Self {
            ends: reader.array()?,
            contents: reader.array()?,
            end_tokens: reader.array()?,
            section,
            used_words: 0,
            text_words: 0,
        };
        ensure(tokens.len() <= MAX_TOKENS, "has too many tokens")?;
        let has_end_tokens = tokens.end_tokens.iter().all(|&id| tokens.has_id(id));
        ensure(has_end_tokens, "names an end token that it lacks")?;
        tokens.used_words = bitset::words_for(tokens.used_len());
        tokens.text_words = bitset::words_for(tokens.len_through(|id| tokens.text(id).is_some()));
        Ok(tokens)
    }

    pub fn len(&self) -> usize {
        self.ends.len()
    }

    pub fn has_id(&self, id: u32) -> bool {
        (id as usize) < self.len()
    }

    fn ids(&self) -> std::ops::Range<u32> {
        0..self.len() as u32
    }

    /// The number of ids, less the unused ones at the end.
    fn used_len(&self) -> usize {
        self.len_through(|id| self.content(id).is_some())
    }

    /// The number of ids up to and including the last one that `is_wanted`.
    fn len_through(&self, is_wanted: impl Fn(u32) -> bool) -> usize {
        match self.ids().rfind(|&id| is_wanted(id)) {
            Some(last) => last as usize + 1,
            None => 0,
        }
    }

    #[inline]
    fn content(&self, id: u32) -> Option<TokenContent<'_>> {
        let index = id as usize;
        let end = *self.ends.get(index)?;
        let start = if index == 0 { 0 } else { self.ends[index - 1].offset() };
        let bytes = self.contents.get(start..end.offset())?;
        if bytes.is_empty() {
            return None;
        }
        Some(TokenContent { bytes, is_special: end.is_special() })
    }

    /// The bytes of a text token.
    #[inline]
    pub fn text(&self, id: u32) -> Option<&[u8]> {
        let content = self.content(id)?;
        if content.is_special { None } else { Some(content.bytes) }
    }

    /// The name of a special token.
    pub fn name(&self, id: u32) -> Option<&str> {
        let content = self.content(id)?;
        if content.is_special { str::from_utf8(content.bytes).ok() } else { None }
    }

    /// The id and the bytes of every text token.
    pub fn texts(&self) -> impl Iterator<Item = (u32, &[u8])> {
        self.ids().filter_map(|id| Some((id, self.text(id)?)))
    }

    /// The first special token called `name`.
    pub fn find_special(&self, name: &str) -> Option<u32> {
        for (id, end) in (0..).zip(self.ends.iter()) {
            if end.is_special() && self.name(id) == Some(name) {
                return Some(id);
            }
        }
        None
    }

    /// Reads every token, to check that they are those of `fingerprint`.
    pub fn verify(&self, fingerprint: Fingerprint) -> Result<(), Flaw> {
        ensure(self.ends.is_sorted_by_key(|end| end.offset()), "has tokens that overlap")?;
        ensure(self.fingerprint() == fingerprint, "does not match its fingerprint")
    }

    pub fn fingerprint(&self) -> Fingerprint {
        let mut hash = Xxh3::new();
        hash.update(self.ends[..self.used_len()].as_bytes());
        hash.update(&self.contents);
        Fingerprint(hash.digest128())
    }
}
