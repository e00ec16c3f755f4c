//! `sgc_matcher`.

use std::ffi::c_char;
use std::mem::MaybeUninit;

use crate::arguments::{Bytes, array, array_mut, give, required};
use crate::grammar::Grammar;
use crate::status::{Status, guard};

/// The position of one output in a grammar. A call that fails leaves it as it was.
pub struct Matcher(pub(crate) sgc_runtime::Matcher);

/// A matcher at the start of a text.
#[unsafe(no_mangle)]
pub extern "C" fn sgc_matcher_new(
    grammar: Option<&Grammar>,
    out: Option<&mut MaybeUninit<Box<Matcher>>>,
) -> Status {
    guard(|| give(out, || Ok(Box::new(Matcher(required(grammar, "grammar")?.0.matcher())))))
}

/// A matcher at the same position, which then moves on its own.
#[unsafe(no_mangle)]
pub extern "C" fn sgc_matcher_fork(
    matcher: Option<&Matcher>,
    out: Option<&mut MaybeUninit<Box<Matcher>>>,
) -> Status {
    guard(|| give(out, || Ok(Box::new(Matcher(required(matcher, "matcher")?.0.clone())))))
}

/// Writes which tokens may come next: bit `t % 32` of word `t / 32` is 1 if token `t` may. End
/// tokens are allowed exactly when the text is complete. Words past the vocabulary become 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sgc_matcher_fill_bitmask(
    matcher: Option<&mut Matcher>,
    mask: *mut u32,
    words: usize,
) -> Status {
    guard(|| {
        // SAFETY: the header's rule for pointers.
        let mask = unsafe { array_mut(mask, words, "mask") }?;
        Ok(required(matcher, "matcher")?.0.fill_bitmask(mask)?)
    })
}

/// Takes the next token, or gives SGC_REFUSED if the mask does not allow it.
#[unsafe(no_mangle)]
pub extern "C" fn sgc_matcher_accept_token(matcher: Option<&mut Matcher>, token: u32) -> Status {
    guard(|| Ok(required(matcher, "matcher")?.0.accept_token(token)?))
}

/// Takes text, however it would be tokenized, as one step.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sgc_matcher_accept_bytes(
    matcher: Option<&mut Matcher>,
    bytes: *const c_char,
    length: usize,
) -> Status {
    guard(|| {
        // SAFETY: the header's rule for pointers.
        let bytes = unsafe { array(bytes.cast::<u8>(), length, "bytes") }?;
        Ok(required(matcher, "matcher")?.0.accept_bytes(bytes)?)
    })
}

/// How many of the tokens would be accepted in a row. The matcher does not move.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sgc_matcher_validate_tokens(
    matcher: Option<&mut Matcher>,
    tokens: *const u32,
    count: usize,
    out: Option<&mut MaybeUninit<usize>>,
) -> Status {
    guard(|| {
        // SAFETY: the header's rule for pointers.
        let tokens = unsafe { array(tokens, count, "tokens") }?;
        give(out, || Ok(required(matcher, "matcher")?.0.validate_tokens(tokens)))
    })
}

/// The text that every way of going on begins with. It may end inside a character.
#[unsafe(no_mangle)]
pub extern "C" fn sgc_matcher_forced_bytes(
    matcher: Option<&mut Matcher>,
    out: Option<&mut MaybeUninit<Bytes>>,
) -> Status {
    guard(|| give(out, || Ok(Bytes::new(required(matcher, "matcher")?.0.forced_bytes()))))
}

/// Undoes the last `steps` accepted tokens or texts.
#[unsafe(no_mangle)]
pub extern "C" fn sgc_matcher_rollback(matcher: Option<&mut Matcher>, steps: usize) -> Status {
    guard(|| Ok(required(matcher, "matcher")?.0.rollback(steps)?))
}

/// Goes back to the start of a text. The end tokens stay, and a token budget starts anew.
#[unsafe(no_mangle)]
pub extern "C" fn sgc_matcher_reset(matcher: Option<&mut Matcher>) -> Status {
    guard(|| required(matcher, "matcher").map(|matcher| matcher.0.reset()))
}

/// Whether the text so far is complete. More may still be allowed.
#[unsafe(no_mangle)]
pub extern "C" fn sgc_matcher_is_accepting(matcher: Option<&Matcher>) -> bool {
    matcher.is_some_and(|matcher| matcher.0.is_accepting())
}

/// Whether an end token has been accepted.
#[unsafe(no_mangle)]
pub extern "C" fn sgc_matcher_is_finished(matcher: Option<&Matcher>) -> bool {
    matcher.is_some_and(|matcher| matcher.0.is_finished())
}

/// Replaces the vocabulary's end tokens.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sgc_matcher_set_end_tokens(
    matcher: Option<&mut Matcher>,
    tokens: *const u32,
    count: usize,
) -> Status {
    guard(|| {
        // SAFETY: the header's rule for pointers.
        let tokens = unsafe { array(tokens, count, "tokens") }?;
        Ok(required(matcher, "matcher")?.0.set_end_tokens(tokens)?)
    })
}

/// Makes the text end within this many more tokens, the end token included. 0 lifts the budget.
/// To fit, numbers and choices can change from what the model meant.
#[unsafe(no_mangle)]
pub extern "C" fn sgc_matcher_set_token_budget(
    matcher: Option<&mut Matcher>,
    tokens: usize,
) -> Status {
    guard(|| {
        Ok(required(matcher, "matcher")?.0.set_token_budget((tokens > 0).then_some(tokens))?)
    })
}

/// Whether the token budget took any token out of the last mask.
#[unsafe(no_mangle)]
pub extern "C" fn sgc_matcher_budget_narrowed(matcher: Option<&Matcher>) -> bool {
    matcher.is_some_and(|matcher| matcher.0.budget_narrowed())
}

#[unsafe(no_mangle)]
pub extern "C" fn sgc_matcher_free(matcher: Option<Box<Matcher>>) {
    drop(matcher);
}
