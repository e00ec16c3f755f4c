//! What the compiler works out once per vocabulary.

pub mod trie;

use crate::grammar::RangeSet;
use sgc_runtime::Vocabulary;
use sgc_runtime::internal::common_sets;
use trie::Trie;

/// A vocabulary, prepared for compiling.
pub(crate) struct Lexicon {
    pub vocabulary: Vocabulary,
    pub trie: Trie,
    /// The characters that the vocabulary can write on their own: those whose bytes are all tokens,
    /// and those that are a token and that no token cuts short. Grammars are narrowed to these, so
    /// that no mask leads to a dead end.
    pub spellable: RangeSet,
    /// See [`nameable`].
    pub nameable: RangeSet,
    /// The vocabulary's common sets, as ranks in the trie.
    pub common: Vec<RangeSet>,
}

impl Lexicon {
    pub fn new(vocabulary: &Vocabulary) -> Self {
        let has = |set: &[u32], id: u32| {
            set.get(id as usize / 32).is_some_and(|w| w >> (id % 32) & 1 != 0)
        };
        let plain = common_sets(vocabulary).next().unwrap_or_default();
        let trie = Trie::new(vocabulary, |id| has(plain, id));
        Self {
            vocabulary: vocabulary.clone(),
            spellable: spellable(vocabulary),
            nameable: nameable(vocabulary),
            common: common_sets(vocabulary).map(|set| trie.ranks_of(|id| has(set, id))).collect(),
            trie,
        }
    }
}

/// The ids that a grammar may name: all but end tokens and unused ids.
pub(crate) fn nameable(vocabulary: &Vocabulary) -> RangeSet {
    let in_use =
        |&id: &u32| vocabulary.token_bytes(id).is_some() || vocabulary.special_name(id).is_some();
    RangeSet::of_values((0..vocabulary.len() as u32).filter(in_use)).minus(&end_tokens(vocabulary))
}

pub(crate) fn end_tokens(vocabulary: &Vocabulary) -> RangeSet {
    RangeSet::of_values(vocabulary.end_tokens().iter().copied())
}

/// The special token called `name`, or else every token with that text.
pub(crate) fn tokens_named(vocabulary: &Vocabulary, name: &str) -> RangeSet {
    let has_text = |&id: &u32| vocabulary.token_bytes(id) == Some(name.as_bytes());
    match vocabulary.special_token(name) {
        Some(id) => RangeSet::of_values([id]),
        None => RangeSet::of_values((0..vocabulary.len() as u32).filter(has_text)),
    }
}

fn spellable(vocabulary: &Vocabulary) -> RangeSet {
    let (mut single, mut whole) = ([false; 256], Vec::new());
    // The first bytes of the characters that some token stops inside.
    let mut cut_short = [false; 256];
    for bytes in (0..vocabulary.len() as u32).filter_map(|id| vocabulary.token_bytes(id)) {
        if let Some(&[first, ..]) = bytes.utf8_chunks().last().map(|chunk| chunk.invalid()) {
            cut_short[usize::from(first)] = true;
        }
        if let [byte] = bytes {
            single[usize::from(*byte)] = true;
        } else if bytes.len() <= 4
            && let Ok(Ok(char)) = str::from_utf8(bytes).map(str::parse::<char>)
        {
            whole.push((bytes[0], u32::from(char)));
        }
    }
    if (0..0xC0).chain(0xC2..0xF5).all(|byte| single[byte]) {
        return RangeSet::any_char();
    }
    let by_bytes = ('\0'..=char::MAX)
        .filter(|char| char.encode_utf8(&mut [0; 4]).bytes().all(|byte| single[usize::from(byte)]));
    let whole = whole.into_iter().filter(|char| !cut_short[usize::from(char.0)]).map(|char| char.1);
    RangeSet::of_values(by_bytes.map(u32::from).chain(whole))
}
