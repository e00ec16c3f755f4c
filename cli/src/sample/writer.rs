//! A stand-in for a model: writes one random text, a token at a time.
//!
//! Every token comes from the matcher's mask, and the token budget ends the text, so nothing here
//! bears on validity. It only chooses among the allowed tokens so that a person can read the
//! result: by first byte, so that `{` is as likely as `"` however many tokens start with each; by
//! whole words where the grammar allows free text; and towards the end as the text grows.

use crate::error::{Error, Result};
use fastrand::Rng;
use sgc_runtime::{Matcher, Vocabulary};

const WORDS: &str = "amber anchor autumn basket bridge bright candle canyon cedar clear cloud \
    copper delta early ember field forest garden gentle harbor hazel island lantern late lemon \
    maple meadow morning north ocean olive orbit paper pebble quiet rapid river silver slow small \
    stone summer timber valley velvet warm willow window winter café naïve";

pub struct Writer<'a> {
    vocabulary: &'a Vocabulary,
    /// The tokens by their first byte, and then the special tokens.
    groups: Vec<Vec<u32>>,
    words: Vec<&'a str>,
}

const SPECIAL: usize = 256;
/// Where more bytes than this may come next, the text is prose, not a name.
const PROSE: usize = 80;

impl<'a> Writer<'a> {
    /// `tags` are words that may start something within free text, such as a tool call.
    pub fn new(vocabulary: &'a Vocabulary, tags: &[&'a str]) -> Self {
        let mut groups = vec![Vec::new(); SPECIAL + 1];
        for token in 0..vocabulary.len() as u32 {
            let first = vocabulary.token_bytes(token).and_then(<[u8]>::first);
            groups[first.map_or(SPECIAL, |&byte| byte.into())].push(token);
        }
        let tags = tags.iter().copied().cycle().take(tags.len().max(20));
        Self { vocabulary, groups, words: WORDS.split(' ').chain(tags).collect() }
    }

    /// A whole text and its tokens. It keeps to `guide` for as long as that can be done.
    pub fn write(
        &self,
        matcher: Matcher,
        guide: Option<Matcher>,
        rng: &mut Rng,
    ) -> Result<(Vec<u8>, Vec<u32>)> {
        let shortest = matcher.tokens_to_finish();
        let slack = matcher.tokens_left().unwrap_or(usize::MAX) - shortest;
        let tokens_per_word = if self.vocabulary.len() < 2_000 { 6 } else { 2 };
        let patience = (rng.usize(5..100) * tokens_per_word + 4 * shortest).min(slack + 1);
        let mask = vec![0; self.vocabulary.mask_words()];
        let (text, word) = (Vec::new(), Vec::new());
        let mut draft =
            Draft { writer: self, matcher, guide, rng, mask, text, word, is_closing: false };

        let mut tokens = Vec::new();
        while !draft.matcher.is_finished() {
            let owed = draft.matcher.tokens_to_finish();
            let length = (tokens.len() + owed).saturating_sub(shortest) as f32 / patience as f32;
            let depth =
                owed.saturating_sub(shortest) as f32 / (20 * tokens_per_word + shortest) as f32;
            let token = draft.choose(length.powi(3) + depth.powi(2))?;
            draft.accept(token)?;
            tokens.push(token);
        }
        Ok((draft.text, tokens))
    }
}

struct Draft<'a> {
    writer: &'a Writer<'a>,
    matcher: Matcher,
    guide: Option<Matcher>,
    rng: &'a mut Rng,
    mask: Vec<u32>,
    text: Vec<u8>,
    /// What remains of the word being spelled.
    word: Vec<u8>,
    /// Whether the last token began a closing tag, which takes several to spell.
    is_closing: bool,
}

fn allows(mask: &[u32], token: u32) -> bool {
    mask[token as usize / 32] >> (token % 32) & 1 == 1
}

impl Draft<'_> {
    /// `haste` is the chance of heading straight for the end.
    fn choose(&mut self, haste: f32) -> Result<u32> {
        self.matcher.fill_bitmask(&mut self.mask)?;
        if let Some(token) = self.spell() {
            return Ok(token);
        }
        let next = self.guide.as_mut().unwrap_or(&mut self.matcher).next_bytes();
        let is_free_text = next.iter().filter(|byte| byte.is_ascii_lowercase()).count() >= 20;
        let after_word = self.text.last().is_some_and(u8::is_ascii_alphanumeric);
        let haste = haste + if is_free_text && after_word { 0.5 } else { 0.0 };
        let is_closing = std::mem::take(&mut self.is_closing) && !self.matcher.is_accepting();
        if (is_closing || self.rng.f32() < haste)
            && let Some(token) = self.close()?
        {
            return Ok(token);
        }
        // Where little but letters may come, as in a name, the rest deserves its turn.
        let word_chance = if next.len() > PROSE { 0.97 } else { 0.6 };
        if is_free_text && self.rng.f32() < word_chance {
            let word = self.writer.words[self.rng.usize(..self.writer.words.len())];
            let space = if after_word && next.contains(&b' ') { " " } else { "" };
            self.word = [space, word].concat().into();
            if let Some(token) = self.spell() {
                return Ok(token);
            }
        }
        match self.pick(&next, &self.mask.clone()) {
            Some(token) => Ok(token),
            None if self.guide.take().is_some() => self.choose(haste),
            // Only a token that the grammar names by its id is left.
            None => (0..self.writer.vocabulary.len() as u32)
                .find(|&token| allows(&self.mask, token))
                .ok_or_else(|| Error::new("internal", "the mask allows no token")),
        }
    }

    /// The longest allowed token that goes on with the word.
    fn spell(&mut self) -> Option<u32> {
        let Writer { vocabulary, groups, .. } = self.writer;
        let word = std::mem::take(&mut self.word);
        let (length, token) = groups[usize::from(*word.first()?)]
            .iter()
            .filter_map(|&token| Some((vocabulary.token_bytes(token)?, token)))
            .filter(|&(bytes, token)| word.starts_with(bytes) && allows(&self.mask, token))
            .map(|(bytes, token)| (bytes.len(), token))
            .max()?;
        self.word = word[length..].into();
        Some(token)
    }

    /// A token on a shortest way to the end, unless that means filling free text.
    fn close(&mut self) -> Result<Option<u32>> {
        let left = self.matcher.tokens_left();
        let mut mask = vec![0; self.mask.len()];
        self.matcher.set_token_budget(Some(self.matcher.tokens_to_finish()))?;
        self.matcher.fill_bitmask(&mut mask)?;
        self.matcher.set_token_budget(left)?;
        let letters = (b'a'..=b'z').map(|byte| &self.writer.groups[usize::from(byte)]);
        if letters.filter(|group| group.iter().any(|&token| allows(&mask, token))).count() >= 20 {
            return Ok(None);
        }
        // A token such as `$"` ends a string too, but first adds to it.
        let leader = self.guide.as_mut().unwrap_or(&mut self.matcher);
        let next = leader.next_bytes();
        let ends_free_text = |&byte: &u8| {
            let after = leader.accept_bytes(&[byte]).map(|()| leader.next_bytes());
            let moves_on = after.is_ok_and(|after| leader.rollback(1).is_ok() && after != next);
            moves_on && byte.is_ascii() && byte != b'\\'
        };
        let exits: Vec<_> =
            next.iter().copied().filter(|_| next.len() > PROSE).filter(ends_free_text).collect();
        Ok(self.pick(&exits, &mask).or_else(|| {
            self.is_closing = next.len() > PROSE;
            self.pick(&next, &mask)
        }))
    }

    /// A token of `mask` that is special or starts with one of `bytes`.
    fn pick(&mut self, bytes: &[u8], mask: &[u32]) -> Option<u32> {
        let groups = bytes.iter().map(|&byte| usize::from(byte)).chain([SPECIAL]);
        // Sorting by exponential draws gives a weighted shuffle.
        let mut order: Vec<_> =
            groups.map(|group| (-self.rng.f32().ln() / self.weight(group, bytes), group)).collect();
        order.sort_by(|a, b| a.0.total_cmp(&b.0));
        order.into_iter().find_map(|(_, group)| self.pick_in(group, mask))
    }

    fn weight(&self, group: usize, rivals: &[u8]) -> f32 {
        let after_space = self.text.last().is_some_and(u8::is_ascii_whitespace);
        match u8::try_from(group) {
            Err(_) => 0.5,
            Ok(b',') => 3.0,
            Ok(b' ') if after_space => 0.02,
            Ok(b' ') => 0.5,
            Ok(b'\n') if rivals.len() <= PROSE && rivals.contains(&b' ') => 0.002,
            Ok(b'\n') => 0.1,
            Ok(b'e' | b'E') if self.text.last().is_some_and(u8::is_ascii_digit) => 0.02,
            Ok(b'0'..=b'9' | b'a'..=b'z' | b'-' | b'\\') => 0.2,
            Ok(b'A'..=b'Z' | 0x80..) => 0.1,
            Ok(..b' ' | 0x7f) => 0.001,
            Ok(_) => 1.0,
        }
    }

    /// Mostly the group's shortest allowed token, which leaves the next choice open, else any.
    fn pick_in(&mut self, group: usize, mask: &[u32]) -> Option<u32> {
        let Writer { vocabulary, groups, .. } = self.writer;
        let mut allowed: Vec<_> =
            groups[group].iter().copied().filter(|&t| allows(mask, t)).collect();
        self.rng.shuffle(&mut allowed);
        // With no guide, the long tokens that span several parts of a grammar get their turn.
        if self.guide.is_some() || self.rng.f32() < 0.7 {
            allowed.sort_by_key(|&token| vocabulary.token_bytes(token).map_or(0, <[u8]>::len));
        }
        allowed.into_iter().find(|&token| self.is_guided(token))
    }

    fn is_guided(&mut self, token: u32) -> bool {
        match (&mut self.guide, self.writer.vocabulary.token_bytes(token)) {
            (Some(guide), Some(bytes)) => {
                guide.accept_bytes(bytes).and_then(|()| guide.rollback(1)).is_ok()
            }
            _ => true,
        }
    }

    fn accept(&mut self, token: u32) -> Result<()> {
        self.matcher.accept_token(token)?;
        if !self.matcher.is_finished() {
            let vocabulary = self.writer.vocabulary;
            let name = || vocabulary.special_name(token).unwrap_or_default().as_bytes();
            let bytes = vocabulary.token_bytes(token).unwrap_or_else(name);
            self.guide.take_if(|guide| guide.accept_bytes(bytes).is_err());
            self.text.extend(bytes);
        }
        Ok(())
    }
}
