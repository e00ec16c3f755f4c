//! The slow way to a mask: try each token from the real heads.
//!
//! It takes about a millisecond per 100,000 tokens. It serves where the mask table has no entry,
//! and for the tokens that might overrun a nearly spent budget.

use super::automaton::{Automaton, NEVER};
use super::dfa::{DEAD, Dfa};
use super::machine::Machine;
use super::stack::Frame;
use crate::Vocabulary;

/// The DFA starts afresh past this size, which bounds its memory.
const MAX_STATES: usize = 8192;

/// Clears in `mask` each token that `heads` refuse, or after which finishing costs over `allowance`
/// tokens (`None` is less than 0). Says whether the allowance ruled out any.
pub fn retain(
    automaton: &Automaton,
    vocabulary: &Vocabulary,
    machine: &mut Machine,
    heads: &[Frame],
    allowance: Option<u32>,
    mask: &mut [u32],
) -> bool {
    let size = machine.stacks.size();
    let mut dfa = Dfa::new(automaton, std::mem::take(machine));
    let mut start = dfa.state_of(heads);
    let mut narrowed = false;
    for (index, word) in (0u32..).zip(mask) {
        let mut left = *word;
        while left != 0 {
            let bit = left.trailing_zeros();
            left &= left - 1;
            if dfa.state_count() > MAX_STATES {
                dfa.clear();
                dfa.machine.stacks.truncate(size);
                start = dfa.state_of(heads);
            }
            let cost = cost_after(&mut dfa, vocabulary, start, index * 32 + bit);
            if cost == NEVER || Some(cost) > allowance {
                *word &= !(1 << bit);
                narrowed |= cost != NEVER;
            }
        }
    }
    *machine = dfa.machine;
    machine.stacks.truncate(size);
    narrowed
}

fn cost_after(dfa: &mut Dfa<'_>, vocabulary: &Vocabulary, start: u32, token: u32) -> u32 {
    let as_text = vocabulary.token_bytes(token).and_then(|bytes| {
        bytes
            .iter()
            .try_fold(start, |state, &byte| Some(dfa.next(state, byte)).filter(|&s| s != DEAD))
    });
    let as_whole = dfa.automaton.token_symbol(token).map(|symbol| dfa.on_symbol(start, symbol));
    let cost = |state| dfa.machine.cost(dfa.automaton, dfa.heads(state));
    as_text.into_iter().chain(as_whole).map(cost).min().unwrap_or(NEVER)
}
