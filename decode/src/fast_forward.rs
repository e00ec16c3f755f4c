//! The tokens that a grammar forces.
//!
//! The forced bytes go through the tokenizer's real encoder, since the model expects its own
//! spelling of a text. The tail is held back from the first byte at which an allowed token could
//! start and run past the forced text: after `"name`, the model may well want `":` for the quote.

use sgc_runtime::Matcher;

use crate::Result;
use crate::job::Job;
use crate::mask::{allowed_tokens, allows};

/// The most forced bytes handled at once, which bounds the size of a pass.
const MAX_BYTES: usize = 1024;

/// The tokens that may be written without asking the model. They close with an end token if the
/// grammar allows nothing else.
pub(crate) fn forced_tokens(matcher: &mut Matcher, job: &Job) -> Result<Vec<u32>> {
    let mut forced = matcher.forced_bytes();
    forced.truncate(MAX_BYTES);
    if forced.is_empty() && !matcher.is_accepting() {
        return Ok(Vec::new());
    }

    let mut probe = matcher.clone();
    let mut mask = vec![0; job.mask_words];
    let mut settled = 0;
    probe.fill_bitmask(&mut mask)?;
    while settled < forced.len()
        && allowed_tokens(&mask).all(|token| settled + job.bytes(token).len() <= forced.len())
    {
        probe.accept_bytes(&forced[settled..=settled])?;
        probe.fill_bitmask(&mut mask)?;
        settled += 1;
    }

    let mut tokens = Vec::new();
    let mut covered = 0;
    if settled > 0 {
        // Half a character cannot be encoded, and some tokenizers have no encoder. The model then
        // writes the text a token at a time.
        let text = forced.utf8_chunks().next().map_or("", |chunk| chunk.valid());
        for token in job.tokenizer.encode_continuation(text).unwrap_or_default() {
            let end = covered + job.bytes(token).len();
            if end > settled || is_discouraged(token, job) {
                break;
            }
            tokens.push(token);
            covered = end;
        }
    }
    if covered == forced.len() && allowed_tokens(&mask).all(|token| job.is_end(token)) {
        tokens.extend(job.end_tokens.first());
    }
    Ok(tokens)
}

/// Whether the settings would rather have another spelling than this token.
fn is_discouraged(token: u32, job: &Job) -> bool {
    job.allowed.as_ref().is_some_and(|allowed| !allows(allowed, token))
        || job.params.logit_bias.get(&token).is_some_and(|&bias| bias < 0.0)
}
