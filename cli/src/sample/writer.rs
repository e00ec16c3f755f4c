//! A stand-in for a model: writes one random text, a token at a time.
//!
//! Every token comes from the matcher's mask, and the token budget ends the text, so nothing here
//! bears on validity. It only chooses among the allowed tokens so that a person can read the
//! result: by first byte, so that `{` is as likely as `"` however many tokens start with each; by
//! whole words where the grammar allows free text; and towards the end as the text grows.
//!
//! The constants and weights are a matter of taste. A change to one changes what a seed gives.

use crate::error::{Code, Error, Result};
use fastrand::Rng;
use sgc_runtime::internal::shown_bytes;
use sgc_runtime::{Matcher, Vocabulary};
use std::ops::Range;

/// What free text is made of. The last two words put characters of several bytes in it.
const WORDS: &str = "amber anchor autumn basket bridge bright candle canyon cedar clear cloud \
    copper delta early ember field forest garden gentle harbor hazel island lantern late lemon \
    maple meadow morning north ocean olive orbit paper pebble quiet rapid river silver slow small \
    stone summer timber valley velvet warm willow window winter café naïve";
/// A source's tags are repeated until there are this many, so that they come up among the words.
const MIN_TAG_ENTRIES: usize = 20;

/// The group of the tokens that have no bytes. Each group before it is that of one first byte.
const SPECIAL_GROUP: usize = 256;

/// Where at least this many lower-case letters may come next, the text is free.
const MIN_FREE_LETTERS: usize = 20;
/// Where more bytes than this may come next, free text is prose. With fewer, it is a name.
const MAX_NAME_BYTES: usize = 80;
/// The chance of starting a word in prose.
const WORD_CHANCE_IN_PROSE: f32 = 0.97;
/// The same in a name. It is lower, so that the digits and signs that a name allows appear too.
const WORD_CHANCE_IN_NAME: f32 = 0.6;
/// The added chance of heading for the end after each word of free text.
const CLOSE_CHANCE_AFTER_WORD: f32 = 0.5;
/// With no guide, the chance of taking the shortest token that starts with the chosen byte.
const SHORTEST_TOKEN_CHANCE: f32 = 0.7;

/// A vocabulary with fewer tokens than this spells most words letter by letter.
const SMALL_VOCABULARY: usize = 2_000;
/// About how many tokens a word takes in such a vocabulary.
const TOKENS_PER_WORD_IF_SMALL: usize = 6;
/// About how many it takes in any other.
const TOKENS_PER_WORD: usize = 2;
/// How many words a text may add to the shortest one. Each text draws a number from this range.
const EXTRA_WORDS: Range<usize> = 5..100;
/// A text may also add this many times the shortest text, so that a large schema gets more room.
const EXTRA_SHORTEST_TEXTS: usize = 4;
/// How many words' worth of tokens a text may leave to be closed, besides a shortest text's.
const MAX_OPEN_WORDS: usize = 20;

pub struct Writer<'a> {
    vocabulary: &'a Vocabulary,
    /// The tokens by their first byte, and then the special tokens.
    groups: Vec<Vec<u32>>,
    words: Vec<&'a str>,
}

#[derive(Default)]
pub struct Sample {
    pub text: Vec<u8>,
    pub tokens: Vec<u32>,
}

impl<'a> Writer<'a> {
    /// `tags` are words that may start something within free text, such as a tool call.
    pub fn new(vocabulary: &'a Vocabulary, tags: &[&'a str]) -> Self {
        let mut groups = vec![Vec::new(); SPECIAL_GROUP + 1];
        for token in 0..vocabulary.len() as u32 {
            let group = match vocabulary.token_bytes(token) {
                Some(&[first_byte, ..]) => first_byte.into(),
                _ => SPECIAL_GROUP,
            };
            groups[group].push(token);
        }
        let mut words: Vec<_> = WORDS.split(' ').collect();
        words.extend(tags.iter().cycle().take(tags.len().max(MIN_TAG_ENTRIES)));
        Self { vocabulary, groups, words }
    }

    /// The bytes of a token, or the name of a special one.
    fn shown(&self, token: u32) -> &'a [u8] {
        shown_bytes(self.vocabulary, token).unwrap_or_default()
    }

    /// Writes a whole text. It keeps to the grammar of `guide` too, for as long as that can be done.
    pub fn write(&self, matcher: Matcher, guide: Option<Matcher>, rng: &mut Rng) -> Result<Sample> {
        let pace = Pace::draw(&matcher, self.vocabulary, rng);
        let mut draft = Draft {
            writer: self,
            matcher,
            guide,
            rng,
            mask: vec![0; self.vocabulary.mask_words()],
            sample: Sample::default(),
            rest_of_word: Vec::new(),
            is_closing: false,
        };
        while !draft.matcher.is_finished() {
            let written = draft.sample.tokens.len();
            let token =
                draft.choose(pace.close_chance(written, draft.matcher.tokens_to_finish()))?;
            draft.accept(token)?;
        }
        Ok(draft.sample)
    }
}

/// How long and how deeply nested one text may grow. All of these count tokens.
struct Pace {
    /// The length of the grammar's shortest text.
    shortest: usize,
    /// How much longer the text may be than that.
    max_extra_length: usize,
    /// How much more than that it may take to finish the text, at any point in it.
    max_extra_to_finish: usize,
}

impl Pace {
    fn draw(matcher: &Matcher, vocabulary: &Vocabulary, rng: &mut Rng) -> Self {
        let shortest = matcher.tokens_to_finish();
        let spare_budget = matcher.tokens_left().unwrap_or(usize::MAX) - shortest;
        let is_small = vocabulary.len() < SMALL_VOCABULARY;
        let tokens_per_word = if is_small { TOKENS_PER_WORD_IF_SMALL } else { TOKENS_PER_WORD };
        let extra = rng.usize(EXTRA_WORDS) * tokens_per_word + EXTRA_SHORTEST_TEXTS * shortest;
        Self {
            shortest,
            max_extra_length: extra.min(spare_budget + 1),
            max_extra_to_finish: MAX_OPEN_WORDS * tokens_per_word + shortest,
        }
    }

    /// The chance of heading straight for the end. It stays low at first, and is 1 at either limit.
    fn close_chance(&self, written: usize, to_finish: usize) -> f32 {
        let extra_length = (written + to_finish).saturating_sub(self.shortest);
        let extra_to_finish = to_finish.saturating_sub(self.shortest);
        let length = extra_length as f32 / self.max_extra_length as f32;
        let depth = extra_to_finish as f32 / self.max_extra_to_finish as f32;
        length.powi(3) + depth.powi(2)
    }
}

/// A text that is being written.
struct Draft<'a> {
    writer: &'a Writer<'a>,
    matcher: Matcher,
    /// A matcher over bytes for a narrower grammar. It is dropped once the text leaves that.
    guide: Option<Matcher>,
    rng: &'a mut Rng,
    /// The tokens that `matcher` allows next.
    mask: Vec<u32>,
    sample: Sample,
    /// What remains of the word being spelled.
    rest_of_word: Vec<u8>,
    /// Whether the last token began a closing tag, which takes several to spell.
    is_closing: bool,
}

fn allows(mask: &[u32], token: u32) -> bool {
    let word = mask[(token / u32::BITS) as usize];
    word & (1 << (token % u32::BITS)) != 0
}

/// Whether `byte` takes `matcher` to where other bytes than `next_bytes` may follow, as a closing
/// quote does. The matcher does not move.
fn changes_next_bytes(matcher: &mut Matcher, byte: u8, next_bytes: &[u8]) -> bool {
    if matcher.accept_bytes(&[byte]).is_err() {
        return false;
    }
    let bytes_after = matcher.next_bytes();
    matcher.rollback(1).is_ok() && bytes_after != next_bytes
}

impl Draft<'_> {
    /// The guide while there is one, and otherwise the grammar's own matcher.
    fn narrowest_matcher(&mut self) -> &mut Matcher {
        self.guide.as_mut().unwrap_or(&mut self.matcher)
    }

    /// Goes on with a word, heads for the end, starts a word, or else takes a random token.
    fn choose(&mut self, mut close_chance: f32) -> Result<u32> {
        self.matcher.fill_bitmask(&mut self.mask)?;
        if let Some(token) = self.continue_word() {
            return Ok(token);
        }
        let next_bytes = self.narrowest_matcher().next_bytes();
        let letters = next_bytes.iter().filter(|byte| byte.is_ascii_lowercase()).count();
        let is_free_text = letters >= MIN_FREE_LETTERS;
        let is_after_word = self.sample.text.last().is_some_and(u8::is_ascii_alphanumeric);

        if is_free_text && is_after_word {
            close_chance += CLOSE_CHANCE_AFTER_WORD;
        }
        let is_closing = std::mem::take(&mut self.is_closing) && !self.matcher.is_accepting();
        if (is_closing || self.rng.f32() < close_chance)
            && let Some(token) = self.closing_token()?
        {
            return Ok(token);
        }

        let is_prose = next_bytes.len() > MAX_NAME_BYTES;
        let word_chance = if is_prose { WORD_CHANCE_IN_PROSE } else { WORD_CHANCE_IN_NAME };
        if is_free_text && self.rng.f32() < word_chance {
            let word = self.writer.words[self.rng.usize(..self.writer.words.len())];
            let space = if is_after_word && next_bytes.contains(&b' ') { " " } else { "" };
            self.rest_of_word = [space, word].concat().into();
            if let Some(token) = self.continue_word() {
                return Ok(token);
            }
        }

        if let Some(token) = self.pick(&next_bytes, &self.mask.clone()) {
            return Ok(token);
        }
        if self.guide.take().is_some() {
            return self.choose(close_chance);
        }
        // Only a token that the grammar names by its id is left.
        let mut tokens = 0..self.writer.vocabulary.len() as u32;
        let token = tokens.find(|&token| allows(&self.mask, token));
        token.ok_or_else(|| Error::new(Code::Internal, "the mask allows no token"))
    }

    /// The longest allowed token that goes on with the word. If there is none, the word is dropped.
    fn continue_word(&mut self) -> Option<u32> {
        let word = std::mem::take(&mut self.rest_of_word);
        let first_byte = *word.first()?;
        let mut longest = None;
        let mut length = 0;
        let groups = &self.writer.groups;
        for &token in groups[usize::from(first_byte)].iter().chain(&groups[SPECIAL_GROUP]) {
            let bytes = self.writer.shown(token);
            if !bytes.is_empty()
                && bytes.len() >= length
                && word.starts_with(bytes)
                && allows(&self.mask, token)
            {
                longest = Some(token);
                length = bytes.len();
            }
        }
        if longest.is_some() {
            self.rest_of_word = word[length..].into();
        }
        longest
    }

    /// A token on a shortest way to the end, or `None` if that way starts with more free text.
    fn closing_token(&mut self) -> Result<Option<u32>> {
        let mask = self.closing_mask()?;
        let may_start = |letter: &u8| {
            self.writer.groups[usize::from(*letter)].iter().any(|&token| allows(&mask, token))
        };
        if (b'a'..=b'z').filter(may_start).count() >= MIN_FREE_LETTERS {
            return Ok(None);
        }

        // A token such as `$"` ends a string too, but first adds to it. So in prose, the tokens
        // whose very first byte ends it are tried first.
        let matcher = self.narrowest_matcher();
        let next_bytes = matcher.next_bytes();
        let is_prose = next_bytes.len() > MAX_NAME_BYTES;
        let mut ending_bytes = Vec::new();
        if is_prose {
            for &byte in &next_bytes {
                // An escape or a longer character changes what may follow, but only for a moment.
                let is_whole_character = byte.is_ascii() && byte != b'\\';
                if is_whole_character && changes_next_bytes(matcher, byte, &next_bytes) {
                    ending_bytes.push(byte);
                }
            }
        }
        if let Some(token) = self.pick(&ending_bytes, &mask) {
            return Ok(Some(token));
        }
        self.is_closing = is_prose;
        Ok(self.pick(&next_bytes, &mask))
    }

    /// The mask that the smallest possible token budget gives.
    fn closing_mask(&mut self) -> Result<Vec<u32>> {
        let budget = self.matcher.tokens_left();
        let mut mask = vec![0; self.mask.len()];
        self.matcher.set_token_budget(Some(self.matcher.tokens_to_finish()))?;
        self.matcher.fill_bitmask(&mut mask)?;
        self.matcher.set_token_budget(budget)?;
        Ok(mask)
    }

    /// A random token of `mask` that is special or starts with one of `first_bytes`.
    fn pick(&mut self, first_bytes: &[u8], mask: &[u32]) -> Option<u32> {
        // Sorting by exponential draws, each divided by its weight, gives a weighted shuffle.
        let mut draws = Vec::new();
        for group in first_bytes.iter().map(|&byte| usize::from(byte)).chain([SPECIAL_GROUP]) {
            let draw = -self.rng.f32().ln() / self.weight(group, first_bytes);
            draws.push((draw, group));
        }
        draws.sort_by(|(a, _), (b, _)| a.total_cmp(b));
        draws.into_iter().find_map(|(_, group)| self.pick_in_group(group, mask))
    }

    /// How likely a group is to be picked from among `first_bytes`, where punctuation has 1.
    fn weight(&self, group: usize, first_bytes: &[u8]) -> f32 {
        let last_byte = self.sample.text.last();
        let is_prose = first_bytes.len() > MAX_NAME_BYTES;
        match u8::try_from(group) {
            // The special tokens.
            Err(_) => 0.5,
            // A comma outweighs a closing bracket, so that a list gets several items.
            Ok(b',') => 3.0,
            Ok(b' ') if last_byte.is_some_and(u8::is_ascii_whitespace) => 0.02,
            Ok(b' ') => 0.5,
            // Outside prose, a text stays on one line where a space would do.
            Ok(b'\n') if !is_prose && first_bytes.contains(&b' ') => 0.002,
            Ok(b'\n') => 0.1,
            // A number seldom gets an exponent.
            Ok(b'e' | b'E') if last_byte.is_some_and(u8::is_ascii_digit) => 0.02,
            // There are many of these, so each weighs little.
            Ok(b'0'..=b'9' | b'a'..=b'z' | b'-' | b'\\') => 0.2,
            Ok(b'A'..=b'Z' | 0x80..) => 0.1,
            // The other control characters.
            Ok(..b' ' | 0x7f) => 0.001,
            Ok(_) => 1.0,
        }
    }

    /// One of the group's allowed tokens. It is mostly a shortest, which leaves the next choice open.
    fn pick_in_group(&mut self, group: usize, mask: &[u32]) -> Option<u32> {
        let Writer { vocabulary, groups, .. } = self.writer;
        let mut allowed = groups[group].clone();
        allowed.retain(|&token| allows(mask, token));
        self.rng.shuffle(&mut allowed);
        // With no guide, the long tokens that span several parts of a grammar are picked at times.
        if self.guide.is_some() || self.rng.f32() < SHORTEST_TOKEN_CHANCE {
            allowed.sort_by_key(|&token| vocabulary.token_bytes(token).map_or(0, <[u8]>::len));
        }
        allowed.into_iter().find(|&token| self.guide_allows(token))
    }

    fn guide_allows(&mut self, token: u32) -> bool {
        match (&mut self.guide, self.writer.vocabulary.token_bytes(token)) {
            (Some(guide), Some(bytes)) => {
                guide.accept_bytes(bytes).is_ok() && guide.rollback(1).is_ok()
            }
            _ => true,
        }
    }

    fn accept(&mut self, token: u32) -> Result<()> {
        self.matcher.accept_token(token)?;
        self.sample.tokens.push(token);
        // The end token is no part of the text.
        if self.matcher.is_finished() {
            return Ok(());
        }
        let bytes = self.writer.shown(token);
        if let Some(guide) = &mut self.guide
            && guide.accept_bytes(bytes).is_err()
        {
            self.guide = None;
        }
        self.sample.text.extend(bytes);
        Ok(())
    }
}
