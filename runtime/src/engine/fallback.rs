//! The slow way to a mask: trying each token from the real heads.
//!
//! It takes about a millisecond for 100,000 tokens. It serves where the mask table is incomplete,
//! and for the tokens that might overrun a nearly spent budget. Inside a string, where those are
//! nearly all tokens, `plain_text` first judges most of them together.

use super::automaton::Automaton;
use super::cost::{CostLimit, NEVER};
use super::frame::Frame;
use super::lazy_dfa::{LazyDfa, LazyStateId};
use super::plain_text;
use super::stepper::Stepper;
use crate::Vocabulary;
use crate::bitset::{self, TOKENS_PER_WORD};

/// The DFA starts afresh past this many states. At up to 1 KiB each, that bounds it to about 8 MiB.
const MAX_DFA_STATES: usize = 8192;

/// Clears in `mask` each token that `heads` refuse, or after which `limit` does not cover the cost
/// of finishing. Says whether the limit ruled out any token. It takes distinct members to be new.
pub(crate) fn retain_allowed(
    automaton: &Automaton,
    vocabulary: &Vocabulary,
    stepper: &mut Stepper,
    heads: &[Frame],
    limit: CostLimit,
    mask: &mut [u32],
) -> bool {
    let plain = plain_text::take_and_judge(automaton, vocabulary, stepper, heads, limit, mask);
    let stacks_end = stepper.stacks.end();
    let mut dfa = LazyDfa::new(automaton, std::mem::take(stepper));
    let mut start = dfa.state_of(heads);
    let mut narrowed = plain.narrowed;
    for (word_index, word) in (0u32..).zip(&mut *mask) {
        let mut untried = *word;
        while untried != 0 {
            let bit = untried.trailing_zeros();
            untried &= untried - 1;
            if dfa.state_count() > MAX_DFA_STATES {
                dfa.clear();
                dfa.stepper.stacks.truncate(stacks_end);
                start = dfa.state_of(heads);
            }
            let token = word_index * TOKENS_PER_WORD + bit;
            let cost = cost_after(&mut dfa, vocabulary, start, token);
            if cost == NEVER || !limit.covers(cost) {
                *word &= !(1 << bit);
                narrowed |= cost != NEVER;
            }
        }
    }
    bitset::insert_all(mask, &plain.allowed);
    *stepper = dfa.stepper;
    stepper.stacks.truncate(stacks_end);
    narrowed
}

/// The cost of finishing after `token`, which may match as text, as a whole, or in both ways.
fn cost_after(
    dfa: &mut LazyDfa<'_>,
    vocabulary: &Vocabulary,
    start: LazyStateId,
    token: u32,
) -> u32 {
    let mut cost = NEVER;
    if let Some(bytes) = vocabulary.token_bytes(token)
        && let Some(state) = state_after(dfa, start, bytes)
    {
        cost = dfa.stepper.cost(dfa.automaton, dfa.heads(state));
    }
    if let Some(class) = dfa.automaton.token_class(token) {
        let (state, _) = dfa.step(start, class.symbol());
        cost = cost.min(dfa.stepper.cost(dfa.automaton, dfa.heads(state)));
    }
    cost
}

/// The live state that `bytes` lead to, if there is one.
fn state_after(dfa: &mut LazyDfa<'_>, start: LazyStateId, bytes: &[u8]) -> Option<LazyStateId> {
    let mut state = start;
    for &byte in bytes {
        state = dfa.next(state, byte);
        if state == LazyStateId::DEAD {
            return None;
        }
    }
    Some(state)
}
