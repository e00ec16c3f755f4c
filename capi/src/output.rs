//! `sgc_output`.

use std::mem::MaybeUninit;

use crate::arguments::{Bytes, array, array_mut, give, required};
use crate::constraint::{Constraint, Scored};
use crate::grammar::Grammar;
use crate::status::{Failure, Status, guard};

/// One output that is being written. It is a matcher that also masks logits, keeps the text, and
/// notes when the token budget overrules the model.
pub struct Output(Constraint);

/// A token with its logit. It has the layout of llama.cpp's llama_token_data.
#[repr(C)]
pub struct Candidate {
    pub token: i32,
    pub logit: f32,
    /// sgc neither reads nor writes it.
    pub probability: f32,
}

impl Scored for Candidate {
    fn token(&self, _: usize) -> u32 {
        self.token as u32
    }

    fn logit(&mut self) -> &mut f32 {
        &mut self.logit
    }
}

/// An empty output. Unless `max_tokens` is 0, it will end within that many tokens, its end token
/// included. Unless `end_count` is 0, `end_tokens` replace those of the vocabulary.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sgc_output_new(
    grammar: Option<&Grammar>,
    max_tokens: usize,
    end_tokens: *const u32,
    end_count: usize,
    out: Option<&mut MaybeUninit<Box<Output>>>,
) -> Status {
    guard(|| {
        let grammar = &required(grammar, "grammar")?.0;
        let mut matcher = grammar.matcher();
        if end_count > 0 {
            // SAFETY: the header's rule for pointers.
            matcher.set_end_tokens(unsafe { array(end_tokens, end_count, "end_tokens") }?)?;
        }
        matcher.set_token_budget((max_tokens > 0).then_some(max_tokens))?;
        give(out, || Ok(Box::new(Output(Constraint::new(grammar.clone(), matcher)))))
    })
}

/// A copy, which then goes on by itself.
#[unsafe(no_mangle)]
pub extern "C" fn sgc_output_fork(
    output: Option<&Output>,
    out: Option<&mut MaybeUninit<Box<Output>>>,
) -> Status {
    guard(|| give(out, || Ok(Box::new(Output(required(output, "output")?.0.clone())))))
}

/// Sets the logit of each token that may not come next to minus infinity. If every allowed logit is
/// minus infinity already, they all become 0. It fails if the logits are too few to have an allowed one.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sgc_output_mask_logits(
    output: Option<&mut Output>,
    logits: *mut f32,
    count: usize,
) -> Status {
    guard(|| {
        // SAFETY: the header's rule for pointers.
        let logits = unsafe { array_mut(logits, count, "logits") }?;
        if !required(output, "output")?.0.mask(logits)? {
            let message = format!("none of the {count} logits is for a token that may come next");
            return Err(Failure::invalid(message));
        }
        Ok(())
    })
}

/// As sgc_output_mask_logits, for any tokens in any order. It may leave none of them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sgc_output_mask_candidates(
    output: Option<&mut Output>,
    candidates: *mut Candidate,
    count: usize,
) -> Status {
    guard(|| {
        // SAFETY: the header's rule for pointers.
        let candidates = unsafe { array_mut(candidates, count, "candidates") }?;
        required(output, "output")?.0.mask(candidates)?;
        Ok(())
    })
}

/// Appends the token that was chosen. Tokens after the end are ignored. One that is refused ends the
/// output: from then on only end tokens are allowed, and sgc_output_parse fails.
#[unsafe(no_mangle)]
pub extern "C" fn sgc_output_accept(output: Option<&mut Output>, token: u32) -> Status {
    guard(|| Ok(required(output, "output")?.0.accept(token)?))
}

/// Whether an end token has been accepted, or a token refused.
#[unsafe(no_mangle)]
pub extern "C" fn sgc_output_has_ended(output: Option<&Output>) -> bool {
    output.is_some_and(|output| output.0.has_ended())
}

/// The byte of the text from which the token budget has overruled the model, or -1. It does so by
/// masking the best token that the grammar allows, or over 5% of the probability.
#[unsafe(no_mangle)]
pub extern "C" fn sgc_output_overruled_at(output: Option<&Output>) -> isize {
    output.and_then(|output| output.0.overruled_at()).map_or(-1, |offset| offset as isize)
}

/// The text so far, with special tokens by their names and without the end token.
#[unsafe(no_mangle)]
pub extern "C" fn sgc_output_text(
    output: Option<&Output>,
    out: Option<&mut MaybeUninit<Bytes>>,
) -> Status {
    guard(|| give(out, || Ok(Bytes::new(required(output, "output")?.0.text()))))
}

/// As sgc_grammar_parse on the text. It also fails if there has been no end token, if a token was
/// refused, or if the token budget has overruled a turn in a tool format.
#[unsafe(no_mangle)]
pub extern "C" fn sgc_output_parse(
    output: Option<&Output>,
    out: Option<&mut MaybeUninit<Bytes>>,
) -> Status {
    guard(|| {
        let output = &required(output, "output")?.0;
        let parsed = output.parse()?.ok_or_else(|| {
            let length = output.text().len();
            let message =
                format!("a token that the mask did not allow was chosen at byte {length}");
            Failure::new(Status::SgcRefused, message)
        })?;
        give(out, || Ok(Bytes::new(parsed.to_json())))
    })
}

/// Empties the output, for the next request.
#[unsafe(no_mangle)]
pub extern "C" fn sgc_output_reset(output: Option<&mut Output>) -> Status {
    guard(|| required(output, "output").map(|output| output.0.reset()))
}

#[unsafe(no_mangle)]
pub extern "C" fn sgc_output_free(output: Option<Box<Output>>) {
    drop(output);
}
