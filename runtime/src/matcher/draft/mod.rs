//! Guesses the next tokens of an output, so that a model can check them all in one pass.
//!
//! [`guesser`] writes the likeliest text that the grammar allows. It asks [`layout`] for JSON's
//! whitespace, [`names`] for keys and choices, and [`copy`] for values that the prompt holds. This
//! file turns that text into tokens. A wrong guess costs only time, so all of it is rule of thumb.

mod copy;
mod guesser;
mod layout;
mod names;

use super::Matcher;
use crate::vocabulary::shown_bytes;
use guesser::Guesser;

/// The output is searched for text to copy, and the end of the prompt up to this many tokens in all.
const SEARCHED_TOKENS: usize = 8192;

/// The most tokens in a draft. Some grammars could be guessed at for ever.
const MAX_TOKENS: usize = 1024;

/// The bytes that are guessed for each token that is wanted. Few tokens of JSON are longer.
const BYTES_PER_TOKEN: usize = 6;

/// The grounds on which a token was guessed, from the surest to the least sure.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Guess {
    /// The grammar allows no other text.
    Forced,
    /// It allows no other but for whitespace.
    Layout,
    /// It goes on with a value that stands in the prompt.
    Copy,
    /// It starts the key that the prompt has next.
    Key,
    /// It ends a copied value.
    Ending,
    /// It is one of a few choices.
    Choice,
    /// It goes on with a phrase that has occurred before.
    Echo,
}

impl Matcher {
    /// Guesses up to `limit` next tokens, and 1,024 at most. The matcher would accept them all in a
    /// row, and does not move. A model that checks them in one pass saves a pass for each right one.
    ///
    /// The guess is the forced text, the whitespace that the output has been using, the key that
    /// the prompt names next, and the rest of a value that is being copied from the prompt.
    /// `output` is the tokens accepted so far. `encode` is the model's tokenizer, for text that
    /// follows other text: it should add no start token and no space.
    pub fn draft(
        &mut self,
        prompt: &[u32],
        output: &[u32],
        limit: usize,
        encode: impl FnMut(&str) -> Vec<u32>,
    ) -> Vec<u32> {
        let guesses = draft_with_grounds(self, prompt, output, limit, encode);
        guesses.into_iter().map(|(token, _)| token).collect()
    }

    /// The bytes of these tokens. A special token has its name.
    fn text_of(&self, tokens: &[u32]) -> Vec<u8> {
        let vocabulary = &self.parts.vocabulary;
        let mut text = Vec::with_capacity(4 * tokens.len());
        for &token in tokens {
            text.extend_from_slice(shown_bytes(vocabulary, token).unwrap_or_default());
        }
        text
    }

    /// Guesses some text, and accepts as many of its tokens as fit the grammar and `limit`.
    fn accept_guessed_text(
        &mut self,
        prompt: &[u8],
        output: &[u8],
        limit: usize,
        encode: &mut impl FnMut(&str) -> Vec<u32>,
    ) -> Vec<(u32, Guess)> {
        let calls_before = self.history.call_count();
        let byte_limit = limit * BYTES_PER_TOKEN;
        let (bytes, grounds) = Guesser::new(self, prompt, output).run(byte_limit);
        self.go_back_to(calls_before);

        // Half a character cannot be encoded.
        let text = bytes.utf8_chunks().next().map_or("", |chunk| chunk.valid());
        let tokens = if text.is_empty() { Vec::new() } else { encode(text) };
        let mut accepted = Vec::new();
        let mut start = 0;
        for token in tokens.into_iter().take(limit) {
            let spelled = self.text_of(&[token]);
            let Some(&guess) = grounds[start..].iter().take(spelled.len()).max() else { break };
            if !bytes[start..].starts_with(&spelled) || self.accept_token(token).is_err() {
                break;
            }
            accepted.push((token, guess));
            start += spelled.len();
        }
        accepted
    }

    /// Accepts the one token that may come next, if the grammar asks for it by its id.
    fn accept_named_token(&mut self) -> Option<(u32, Guess)> {
        let takes_text = self.next_symbols().first().is_none_or(|range| range.lo <= 0xff);
        if takes_text || self.is_accepting() {
            return None;
        }
        let [token] = self.allowed_tokens()[..] else { return None };
        self.accept_token(token).ok().map(|()| (token, Guess::Forced))
    }
}

/// [`Matcher::draft`], with the grounds for each token.
pub fn draft_with_grounds(
    matcher: &mut Matcher,
    prompt: &[u32],
    output: &[u32],
    limit: usize,
    mut encode: impl FnMut(&str) -> Vec<u32>,
) -> Vec<(u32, Guess)> {
    let calls_before = matcher.history.call_count();
    let limit = limit.min(MAX_TOKENS);
    let was_narrowed = matcher.budget_narrowed;
    let searched = SEARCHED_TOKENS.saturating_sub(output.len()).min(prompt.len());
    let prompt = matcher.text_of(&prompt[prompt.len() - searched..]);
    let mut output = matcher.text_of(output);

    let mut draft = Vec::new();
    while draft.len() < limit {
        let room = limit - draft.len();
        let mut more = matcher.accept_guessed_text(&prompt, &output, room, &mut encode);
        let named = if more.len() < room { matcher.accept_named_token() } else { None };
        more.extend(named);
        output.extend(more.iter().flat_map(|&(token, _)| matcher.text_of(&[token])));
        draft.extend(more);
        if named.is_none() {
            break;
        }
    }
    matcher.go_back_to(calls_before);
    matcher.budget_narrowed = was_narrowed;
    draft
}
