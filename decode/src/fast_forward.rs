//! Finds the tokens that a grammar forces.
//!
//! A matcher gives forced bytes, not tokens. They go through the tokenizer's real encoder, since
//! the model expects its own spelling of a text. The end of the forced text is left to the model,
//! from the first byte at which an allowed token could start and run past it. For example, if
//! `"name"` is forced, the model may well want the token `":` for the closing quote, so only
//! `"name` is written.

use sgc_runtime::Matcher;

use crate::Result;
use crate::mask::{allowed_tokens, allows};
use crate::request::CheckedRequest;

/// The most forced bytes that are handled at once. It bounds the length of the pass that feeds
/// them; a longer text takes a step between each two parts.
const MAX_FORCED_BYTES: usize = 1024;

/// The tokens that may be written without asking the model. The last is an end token if the
/// grammar allows nothing else there.
pub(crate) fn forced_tokens(matcher: &mut Matcher, request: &CheckedRequest) -> Result<Vec<u32>> {
    let mut forced = matcher.forced_bytes();
    forced.truncate(MAX_FORCED_BYTES);
    if forced.is_empty() && !matcher.is_accepting() {
        return Ok(Vec::new());
    }

    let safe = SafePrefix::find(matcher, &forced, request)?;
    let mut tokens = encode_prefix(&forced, safe.length, request);
    let encoded_length: usize = tokens.iter().map(|&token| request.token_text(token).len()).sum();
    let must_end = encoded_length == forced.len()
        && allowed_tokens(&safe.next_mask).all(|token| request.is_end_token(token));
    if must_end {
        tokens.extend(request.end_tokens.first());
    }
    Ok(tokens)
}

/// The end token, if the grammar allows that one token and nothing else.
pub(crate) fn forced_end(matcher: &mut Matcher) -> Option<u32> {
    if !matcher.is_accepting() || !matcher.next_bytes().is_empty() {
        return None;
    }
    match matcher.allowed_tokens()[..] {
        [token] => Some(token),
        _ => None,
    }
}

/// The start of a forced text, up to the first byte at which an allowed token runs past the text.
struct SafePrefix {
    /// In bytes.
    length: usize,
    /// The tokens that may come after those bytes.
    next_mask: Vec<u32>,
}

impl SafePrefix {
    fn find(matcher: &Matcher, forced: &[u8], request: &CheckedRequest) -> Result<Self> {
        let mut probe = matcher.clone();
        let mut next_mask = vec![0; request.mask_words];
        probe.fill_bitmask(&mut next_mask)?;

        let mut length = 0;
        while length < forced.len() {
            let bytes_left = forced.len() - length;
            let runs_past = |token| request.token_text(token).len() > bytes_left;
            if allowed_tokens(&next_mask).any(runs_past) {
                break;
            }
            probe.accept_bytes(&[forced[length]])?;
            probe.fill_bitmask(&mut next_mask)?;
            length += 1;
        }
        Ok(Self { length, next_mask })
    }
}

/// Encodes `forced`, and keeps the leading tokens that lie within its first `safe_length` bytes.
fn encode_prefix(forced: &[u8], safe_length: usize, request: &CheckedRequest) -> Vec<u32> {
    let mut tokens = Vec::new();
    if safe_length == 0 {
        return tokens;
    }
    // Half a character cannot be encoded, and some tokenizers have no encoder. The model then
    // writes the text a token at a time.
    let text = forced.utf8_chunks().next().map_or("", |chunk| chunk.valid());
    let encoded = request.tokenizer.encode_continuation(text).unwrap_or_default();

    let mut length = 0;
    for token in encoded {
        length += request.token_text(token).len();
        if length > safe_length || is_discouraged(token, request) {
            break;
        }
        tokens.push(token);
    }
    tokens
}

/// Whether the settings would rather have the text spelled without this token.
fn is_discouraged(token: u32, request: &CheckedRequest) -> bool {
    let is_excluded = request.allowed_mask.as_ref().is_some_and(|mask| !allows(mask, token));
    let is_biased_against = request.params.logit_bias.get(&token).is_some_and(|&bias| bias < 0.0);
    is_excluded || is_biased_against
}
