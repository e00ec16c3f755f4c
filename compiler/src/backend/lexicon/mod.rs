//! What the compiler works out once for each vocabulary.

pub mod byte_classes;
pub mod ranks;
pub mod trie;

use crate::base::grammar::RangeSet;
use crate::base::tokens::nameable;
use crate::base::{Id, IdVec};
use ranks::CountedRanks;
use sgc_runtime::Vocabulary;
use sgc_runtime::internal::{COMMON_SET_COUNT, CommonSetId, bitset, common_set};
use trie::Trie;

/// The most bytes that a character takes in UTF-8.
const MAX_CHAR_BYTES: usize = 4;

/// Wherever a JSON string may begin, all the tokens are allowed that have one of these and then plain
/// text.
pub const STRING_OPENINGS: [&[u8]; 2] = [b"\"", b" \""];

/// A vocabulary, prepared for compiling.
pub(crate) struct Lexicon {
    pub vocabulary: Vocabulary,
    pub trie: Trie,
    /// The characters that the vocabulary can write on their own. Grammars are narrowed to these,
    /// so that no mask leads to a dead end.
    pub spellable: RangeSet,
    /// See [`nameable`].
    pub nameable: RangeSet,
    /// The tokens of each of the vocabulary's common sets.
    pub common_sets: IdVec<CommonSetId, CountedRanks>,
    /// Sets that are too small to be dense, and that many of a table's lists hold.
    pub common_lists: [CountedRanks; STRING_OPENINGS.len()],
}

impl Lexicon {
    pub fn new(vocabulary: &Vocabulary) -> Self {
        let trie = Trie::new(vocabulary);
        let mut common_sets = IdVec::default();
        for id in CommonSetId::all(COMMON_SET_COUNT) {
            let set = common_set(vocabulary, id);
            let ranks = trie.ranks_of(|token| bitset::contains(set, token));
            common_sets.push(CountedRanks::new(ranks));
        }
        let common_lists = STRING_OPENINGS.map(|opening| {
            let rest_of = |token| vocabulary.token_bytes(token)?.strip_prefix(opening);
            let is_plain = |rest| CommonSetId::PLAIN_TEXT.contains(rest);
            CountedRanks::new(trie.ranks_of(|token| rest_of(token).is_some_and(is_plain)))
        });
        Self {
            vocabulary: vocabulary.clone(),
            common_lists,
            trie,
            spellable: spellable(vocabulary),
            nameable: nameable(vocabulary),
            common_sets,
        }
    }
}

/// The characters whose bytes are all tokens, and those that are a token themselves. The second
/// kind counts only if no token stops inside a character with the same first byte, since nothing
/// might be able to go on from there.
fn spellable(vocabulary: &Vocabulary) -> RangeSet {
    let mut is_token = [false; 256];
    let mut starts_cut_char = [false; 256];
    let mut char_tokens = Vec::new();
    for token in 0..vocabulary.len() as u32 {
        let Some(bytes) = vocabulary.token_bytes(token) else { continue };
        if let Some(last_chunk) = bytes.utf8_chunks().last()
            && let Some(&first_byte) = last_chunk.invalid().first()
        {
            starts_cut_char[usize::from(first_byte)] = true;
        }
        if let [byte] = *bytes {
            is_token[usize::from(byte)] = true;
        } else if let Some(char) = only_char(bytes) {
            char_tokens.push(char);
        }
    }

    // UTF-8 never uses the bytes that these ranges leave out.
    if (0x00..0xC0).chain(0xC2..0xF5).all(|byte| is_token[byte]) {
        return RangeSet::any_char();
    }
    let mut buffer = [0; MAX_CHAR_BYTES];
    char_tokens.retain(|char| {
        let first_byte = char.encode_utf8(&mut buffer).as_bytes()[0];
        !starts_cut_char[usize::from(first_byte)]
    });
    let by_bytes = ('\0'..=char::MAX).filter(|char| {
        char.encode_utf8(&mut buffer).bytes().all(|byte| is_token[usize::from(byte)])
    });
    RangeSet::of_values(by_bytes.chain(char_tokens).map(u32::from))
}

/// The character that `bytes` encode, if they encode exactly one.
fn only_char(bytes: &[u8]) -> Option<char> {
    if bytes.len() > MAX_CHAR_BYTES {
        return None;
    }
    str::from_utf8(bytes).ok()?.parse().ok()
}
