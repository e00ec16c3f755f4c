//! The tokens of one tokenizer, as bytes.

pub mod common_sets;
pub mod sets;
pub mod sorted;
pub mod tokens;

use crate::{Error, bitset};
use common_sets::CommonSetId;
use sets::TokenSets;
use sorted::SortedTokens;
use std::fmt;
use std::sync::{Arc, OnceLock};
use tokens::StoredTokens;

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
pub struct Vocabulary(Arc<VocabularyParts>);

struct VocabularyParts {
    fingerprint: Fingerprint,
    tokens: StoredTokens,
    sets: TokenSets,
    sorted: OnceLock<SortedTokens>,
    whole_plain: OnceLock<Vec<u32>>,
}

impl Vocabulary {
    /// A vocabulary whose ids count up from 0. `end_tokens` finish a text, and so are special
    /// even if given as text. Empty text makes an id unused. With no end token, the mask is empty
    /// once nothing can be added to a text.
    pub fn new(tokens: impl IntoIterator<Item = Token>, end_tokens: &[u32]) -> Result<Self, Error> {
        let tokens = StoredTokens::build(tokens, end_tokens)?;
        let fingerprint = tokens.fingerprint();
        let sets = TokenSets::build(&tokens);
        Ok(Self::from_parts(fingerprint, tokens, sets, None))
    }

    pub(crate) fn from_parts(
        fingerprint: Fingerprint,
        tokens: StoredTokens,
        sets: TokenSets,
        sorted: Option<SortedTokens>,
    ) -> Self {
        let sorted = sorted.map_or_else(OnceLock::new, OnceLock::from);
        let whole_plain = OnceLock::new();
        Self(Arc::new(VocabularyParts { fingerprint, tokens, sets, sorted, whole_plain }))
    }

    /// The number of token ids.
    pub fn len(&self) -> usize {
        self.0.tokens.len()
    }

    /// Whether there are no token ids.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The length of a mask with a bit for every id.
    pub fn mask_words(&self) -> usize {
        bitset::words_for(self.len())
    }

    /// The bytes that a text token adds to the output; `None` for any other id.
    #[inline]
    pub fn token_bytes(&self, token: u32) -> Option<&[u8]> {
        self.0.tokens.text(token)
    }

    /// The name of a special token; `None` for any other id, unused ones included.
    pub fn special_name(&self, token: u32) -> Option<&str> {
        self.0.tokens.name(token)
    }

    /// The first special token with this name. This searches the whole vocabulary.
    pub fn special_token(&self, name: &str) -> Option<u32> {
        self.0.tokens.find_special(name)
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
        let found = self.fingerprint();
        if found != expected {
            return Err(Error::WrongTokenizer { expected, found });
        }
        Ok(())
    }

    pub(crate) fn has_id(&self, token: u32) -> bool {
        self.0.tokens.has_id(token)
    }

    /// The width of a stored bitset.
    pub(crate) fn used_words(&self) -> usize {
        self.0.tokens.used_words
    }

    /// The width of the narrowest mask that has a bit for every text token.
    pub(crate) fn text_words(&self) -> usize {
        self.0.tokens.text_words
    }

    /// The bytes of the tokens' section in a file.
    pub(crate) fn section(&self) -> &[u8] {
        &self.0.tokens.section
    }

    pub(crate) fn sets(&self) -> &TokenSets {
        &self.0.sets
    }

    /// The tokens of plain text that do not end inside a character, as a bitset. Finding them costs
    /// less than trying each token once, which they save from the first use on.
    pub(crate) fn whole_plain_tokens(&self) -> &[u32] {
        self.0.whole_plain.get_or_init(|| {
            let mut set = self.sets().common(CommonSetId::PLAIN_TEXT).to_vec();
            for (token, bytes) in self.0.tokens.texts() {
                if bytes.last().is_some_and(|last| !last.is_ascii())
                    && str::from_utf8(bytes).is_err()
                {
                    bitset::remove(&mut set, token);
                }
            }
            set
        })
    }

    /// The first call sorts the tokens, unless they came from a file that had them sorted.
    pub(crate) fn sorted(&self) -> &SortedTokens {
        self.0.sorted.get_or_init(|| SortedTokens::build(&self.0.tokens))
    }
}

impl fmt::Debug for Vocabulary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Vocabulary")
            .field("len", &self.len())
            .field("fingerprint", &self.fingerprint())
            .finish()
    }
}

/// A token as a text shows it: its bytes, or a special token's name. An unused id has neither.
pub fn shown_bytes(vocabulary: &Vocabulary, token: u32) -> Option<&[u8]> {
    vocabulary.token_bytes(token).or_else(|| vocabulary.special_name(token).map(str::as_bytes))
}
