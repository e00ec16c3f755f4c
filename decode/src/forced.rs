//! Writes the tokens that need no choice by the model: the tag that closes a thought which has used
//! its budget, and the text that the grammar forces.
//!
//! These tokens cost no forward pass of their own. They wait in the sequence, and the next step
//! feeds them all at once. Only if log probabilities are wanted does the model read them here.
//!
//! A model that checks drafts gets its forced text as a draft instead, and so spells it as it likes.

use crate::fast_forward::{forced_end, forced_tokens};
use crate::output::timed;
use crate::prompt::feed_with_logprobs;
use crate::request::CheckedRequest;
use crate::sequence::Sequence;
use crate::{Model, Result, Stats};

/// Closes a thought that has used its budget, and then writes the text that the grammar forces.
pub(crate) fn write_forced_text<M: Model>(
    model: &M,
    request: &CheckedRequest,
    sequence: &mut Sequence<M::Cache>,
    stats: &mut Stats,
) -> Result<()> {
    if sequence.is_live() {
        let closing_tag = sequence.tokens_to_close_thought(request)?;
        write_tokens(model, request, sequence, &closing_tag, stats)?;
    }
    if !request.params.fast_forward || !sequence.is_live() {
        return Ok(());
    }
    let Some(matchers) = &mut sequence.matchers else { return Ok(()) };

    let matcher = &mut matchers.unbudgeted;
    if model.verifier().is_some() {
        let end = timed(&mut stats.fast_forward_time, || forced_end(matcher));
        return write_tokens(model, request, sequence, end.as_slice(), stats);
    }
    let mut tokens = timed(&mut stats.fast_forward_time, || forced_tokens(matcher, request))?;
    tokens.truncate(sequence.count_acceptable(&tokens));
    // Tokens that end the text need no pass at all, so they always save time.
    let ends_text = tokens.last().is_some_and(|&token| request.is_end_token(token));
    let next_pass_length = sequence.unfed.len() + tokens.len();
    if ends_text || next_pass_length >= model.shortest_run() {
        write_tokens(model, request, sequence, &tokens, stats)?;
    }
    Ok(())
}

/// Appends `tokens` for as long as the sequence goes on and accepts them.
fn write_tokens<M: Model>(
    model: &M,
    request: &CheckedRequest,
    sequence: &mut Sequence<M::Cache>,
    tokens: &[u32],
    stats: &mut Stats,
) -> Result<()> {
    let mut written = 0;
    for &token in tokens {
        // A token that completes a repetition tightens the budget for those after it.
        if !sequence.is_live() || !sequence.accepts(token) {
            break;
        }
        timed(&mut stats.mask_time, || sequence.push(request, token))?;
        written += 1;
    }
    stats.forced_tokens += written;

    if written > 0
        && let Some(alternatives) = request.params.logprobs
    {
        let reports =
            feed_with_logprobs(model, &sequence.unfed, &mut sequence.cache, alternatives)?;
        sequence.logprobs.extend(reports);
        sequence.unfed.drain(..written);
        stats.passes += 1;
    }
    Ok(())
}
