//! The tokens of one tokenizer, as bytes.

pub mod sets;

use crate::Error;
use crate::format::buffer::Slice;
use crate::format::{Flaw, arrays, ensure};
use sets::TokenSets;
use std::fmt;
use std::sync::Arc;
use xxhash_rust::xxh3::Xxh3;
use zerocopy::IntoBytes;

const MAX_TOKENS: usize = 1 << 24;
/// Set in a token's end offset if the token is special.
const SPECIAL: u32 = 1 << 31;

/// What a token id stands for.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Token {
    /// These bytes of output, which need not be whole characters.
    Text(Vec<u8>),
    /// A control token with this name, which never matches as text. An unused id has no name.
    Special(String),
}

/// Identifies a vocabulary by every token's bytes and kind. Unused ids at the end, and which
/// special tokens end a text, do not count.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Fingerprint(pub(crate) u128);

impl fmt::Display for Fingerprint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:032x}", self.0)
    }
}

impl fmt::Debug for Fingerprint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// The tokens of one tokenizer. Cheap to clone.
///
/// ```
/// use sgc_runtime::{Token, Vocabulary};
///
/// let tokens = [Token::Text(b"yes".to_vec()), Token::Special("</s>".into())];
/// let vocabulary = Vocabulary::new(tokens, &[1])?;
/// assert_eq!(vocabulary.token_bytes(0), Some(&b"yes"[..]));
/// assert_eq!(vocabulary.special_token("</s>"), Some(1));
/// # Ok::<(), sgc_runtime::Error>(())
/// ```
#[derive(Clone)]
pub struct Vocabulary(Arc<Loaded>);

struct Loaded {
    fingerprint: Fingerprint,
    tokens: Tokens,
    sets: TokenSets,
}

/// The vocabulary section. Offsets are checked as they are used, so loading need not read them.
pub(crate) struct Tokens {
    section: Slice<u8>,
    ends: Slice<u32>,
    bytes: Slice<u8>,
    end_tokens: Slice<u32>,
    /// The mask words that hold every token in use, which is the width of a stored set.
    used_words: usize,
    /// The mask words that hold every text token.
    text_words: usize,
}

impl Tokens {
    pub fn load(section: Slice<u8>) -> Result<Self, Flaw> {
        let mut reader = arrays::Reader::new(&section);
        let (ends, bytes, end_tokens) = (reader.array()?, reader.array()?, reader.array()?);
        let mut tokens = Self { section, ends, bytes, end_tokens, used_words: 0, text_words: 0 };
        ensure(tokens.ends.len() <= MAX_TOKENS, "has too many tokens")?;
        let known = tokens.end_tokens.iter().all(|&id| id < tokens.count());
        ensure(known, "names an end token that it lacks")?;
        tokens.used_words = tokens.used().div_ceil(32) as usize;
        let last_text = (0..tokens.count()).rfind(|&id| tokens.text(id).is_some());
        tokens.text_words = last_text.map_or(0, |id| id as usize / 32 + 1);
        Ok(tokens)
    }

    fn count(&self) -> u32 {
        self.ends.len() as u32
    }

    /// The number of ids, less the unused ones at the end.
    fn used(&self) -> u32 {
        let in_use = |&id: &u32| self.get(id).is_some_and(|(bytes, _)| !bytes.is_empty());
        (0..self.count()).rfind(in_use).map_or(0, |id| id + 1)
    }

    /// A token's bytes or name, and whether it is special.
    #[inline]
    fn get(&self, id: u32) -> Option<(&[u8], bool)> {
        let end = *self.ends.get(id as usize)?;
        let start = id.checked_sub(1).map_or(0, |before| self.ends[before as usize] & !SPECIAL);
        Some((self.bytes.get(start as usize..(end & !SPECIAL) as usize)?, end & SPECIAL != 0))
    }

    #[inline]
    fn text(&self, id: u32) -> Option<&[u8]> {
        self.get(id).filter(|(bytes, special)| !special && !bytes.is_empty()).map(|token| token.0)
    }

    fn texts(&self) -> impl Iterator<Item = (u32, &[u8])> {
        (0..self.count()).filter_map(|id| Some((id, self.text(id)?)))
    }

    /// Reads every token, to check that they are those of `fingerprint`.
    pub fn verify(&self, fingerprint: Fingerprint) -> Result<(), Flaw> {
        ensure(self.ends.is_sorted_by_key(|end| end & !SPECIAL), "has tokens that overlap")?;
        ensure(self.fingerprint() == fingerprint, "does not match its fingerprint")
    }

    fn fingerprint(&self) -> Fingerprint {
        let mut hash = Xxh3::new();
        hash.update(self.ends[..self.used() as usize].as_bytes());
        hash.update(&self.bytes);
        Fingerprint(hash.digest128())
    }
}

impl Vocabulary {
    /// A vocabulary whose ids count up from 0. `end_tokens` finish a text, and so are special
    /// even if given as text. Empty text makes an id unused. With no end token, the mask is empty
    /// once nothing can be added to a text.
    pub fn new(tokens: impl IntoIterator<Item = Token>, end_tokens: &[u32]) -> Result<Self, Error> {
        let mut end_tokens = end_tokens.to_vec();
        let mut seen = rustc_hash::FxHashSet::default();
        end_tokens.retain(|&id| seen.insert(id));
        let (mut ends, mut bytes) = (Vec::new(), Vec::new());
        for (id, token) in (0..).zip(tokens) {
            let (content, special) = match &token {
                Token::Text(text) => (&text[..], text.is_empty() || seen.contains(&id)),
                Token::Special(name) => (name.as_bytes(), true),
            };
            bytes.extend_from_slice(content);
            if ends.len() == MAX_TOKENS || bytes.len() >= SPECIAL as usize {
                return Err(Error::VocabularyTooLarge);
            }
            ends.push(bytes.len() as u32 | if special { SPECIAL } else { 0 });
        }
        if let Some(&token) = end_tokens.iter().find(|&&id| id as usize >= ends.len()) {
            return Err(Error::UnknownToken { token });
        }
        let section = arrays::write(&[ends.as_bytes(), &bytes, end_tokens.as_bytes()]);
        let tokens = Tokens::load(section).expect("the section was just written");
        let (fingerprint, sets) = (tokens.fingerprint(), TokenSets::build(&tokens));
        Ok(Self::from_parts(fingerprint, tokens, sets))
    }

    pub(crate) fn from_parts(fingerprint: Fingerprint, tokens: Tokens, sets: TokenSets) -> Self {
        Self(Arc::new(Loaded { fingerprint, tokens, sets }))
    }

    /// The number of token ids.
    pub fn len(&self) -> usize {
        self.0.tokens.ends.len()
    }

    /// Whether there are no token ids.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The length of a mask with a bit for every id.
    pub fn mask_words(&self) -> usize {
        self.len().div_ceil(32)
    }

    /// The bytes that a text token adds to the output; `None` for any other id.
    #[inline]
    pub fn token_bytes(&self, token: u32) -> Option<&[u8]> {
        self.0.tokens.text(token)
    }

    /// The name of a special token; `None` for any other id, unused ones included.
    pub fn special_name(&self, token: u32) -> Option<&str> {
        let (name, special) = self.0.tokens.get(token)?;
        str::from_utf8(name).ok().filter(|name| special && !name.is_empty())
    }

    /// The first special token with this name. This searches the whole vocabulary.
    pub fn special_token(&self, name: &str) -> Option<u32> {
        let tokens = &self.0.tokens;
        let mut special = (0..).zip(&*tokens.ends).filter(|(_, end)| *end & SPECIAL != 0);
        special.find(|&(id, _)| self.special_name(id) == Some(name)).map(|(id, _)| id)
    }

    /// The tokens that finish a text.
    pub fn end_tokens(&self) -> &[u32] {
        &self.0.tokens.end_tokens
    }

    /// What identifies this vocabulary.
    pub fn fingerprint(&self) -> Fingerprint {
        self.0.fingerprint
    }

    /// Checks that grammars compiled for this vocabulary can be used with `other`.
    pub fn check_matches(&self, other: &Self) -> Result<(), Error> {
        other.check_is(self.fingerprint())
    }

    pub(crate) fn check_is(&self, expected: Fingerprint) -> Result<(), Error> {
        match self.fingerprint() {
            found if found == expected => Ok(()),
            found => Err(Error::WrongTokenizer { expected, found }),
        }
    }

    pub(crate) fn used_words(&self) -> usize {
        self.0.tokens.used_words
    }

    pub(crate) fn text_words(&self) -> usize {
        self.0.tokens.text_words
    }

    pub(crate) fn section(&self) -> &[u8] {
        &self.0.tokens.section
    }

    pub(crate) fn sets(&self) -> &TokenSets {
        &self.0.sets
    }
}

impl fmt::Debug for Vocabulary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut out = f.debug_struct("Vocabulary");
        out.field("len", &self.len()).field("fingerprint", &self.fingerprint()).finish()
    }
}
