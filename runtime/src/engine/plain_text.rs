//! Judges most of the vocabulary at once, for heads that are inside a string.
//!
//! There every plain character leads back to the same state. So what a token of such characters
//! leaves to finish depends on its length alone, and one verdict serves all tokens of that length.

use super::automaton::{Automaton, EdgeTarget, StateId, Symbol};
use super::cost::{CostLimit, NEVER};
use super::frame::Frame;
use super::stepper::Stepper;
use crate::{Vocabulary, bitset};
use std::ops::RangeInclusive;

const TAIL: RangeInclusive<u8> = 0x80..=0xBF;
/// The UTF-8 of every character but the quote, the backslash and the control characters.
const PLAIN_CHARACTERS: [&[RangeInclusive<u8>]; 11] = [
    &[b' '..=b'!'],
    &[b'#'..=b'['],
    &[b']'..=0x7F],
    &[0xC2..=0xDF, TAIL],
    &[0xE0..=0xE0, 0xA0..=0xBF, TAIL],
    &[0xE1..=0xEC, TAIL, TAIL],
    &[0xED..=0xED, 0x80..=0x9F, TAIL],
    &[0xEE..=0xEF, TAIL, TAIL],
    &[0xF0..=0xF0, 0x90..=0xBF, TAIL, TAIL],
    &[0xF1..=0xF3, TAIL, TAIL, TAIL],
    &[0xF4..=0xF4, 0x80..=0x8F, TAIL, TAIL],
];

#[derive(PartialEq)]
enum Verdict {
    Allowed,
    OverLimit,
    Invalid,
}

/// The tokens of whole plain characters that have been taken out of a mask and judged.
#[derive(Default)]
pub(super) struct Judged {
    pub allowed: Vec<u32>,
    /// Whether the limit ruled out any of them.
    pub narrowed: bool,
}

/// Takes the tokens of whole plain characters out of `mask` and judges them, if each head is inside
/// a string. Otherwise it leaves `mask` as it is.
pub(super) fn take_and_judge(
    automaton: &Automaton,
    vocabulary: &Vocabulary,
    stepper: &Stepper,
    heads: &[Frame],
    limit: CostLimit,
    mask: &mut [u32],
) -> Judged {
    let rates = heads.iter().map(|head| ticks_per_character(automaton, head.state));
    let Some(rates) = rates.collect::<Option<Vec<_>>>() else { return Judged::default() };
    let cost_after = |characters: usize| {
        let moved = heads.iter().zip(&rates);
        let moved = moved.filter_map(|(head, rate)| head.ticked(rate * characters as u32));
        moved.map(|head| stepper.cost(automaton, &[head])).min().unwrap_or(NEVER)
    };
    let verdict_for = |characters| match cost_after(characters) {
        NEVER => Verdict::Invalid,
        cost if limit.covers(cost) => Verdict::Allowed,
        _ => Verdict::OverLimit,
    };

    let plain = vocabulary.whole_plain_tokens();
    let mut unjudged: Vec<u32> = mask.iter().zip(plain).map(|(word, plain)| word & plain).collect();
    bitset::remove_all(mask, plain);
    let mut judged = Judged { allowed: vec![0; unjudged.len()], narrowed: false };
    let mut next_verdict = verdict_for(1);
    for length in 1.. {
        let verdict = std::mem::replace(&mut next_verdict, verdict_for(length + 1));
        let short = vocabulary.sets().short_tokens(length);
        // Neighbouring lengths with one verdict are dealt with together, at the last of them.
        if short.is_some() && next_verdict == verdict {
            continue;
        }
        let mut tokens = unjudged.clone();
        if let Some(short) = short {
            short.remove_from(&mut unjudged);
            bitset::remove_all(&mut tokens, &unjudged);
        }
        match verdict {
            Verdict::Allowed => bitset::insert_all(&mut judged.allowed, &tokens),
            Verdict::OverLimit => judged.narrowed |= tokens.iter().any(|&word| word != 0),
            Verdict::Invalid => {}
        }
        if short.is_none() {
            break;
        }
    }
    judged
}

/// How many ticks a plain character takes in `state`, if each one only leads back to that state.
fn ticks_per_character(automaton: &Automaton, state: StateId) -> Option<u32> {
    let names_tokens = automaton.edges(state).iter().any(|edge| edge.hi > u8::MAX.into());
    if names_tokens || automaton.state(state).returns() {
        return None;
    }
    let mut rate = None;
    for character in PLAIN_CHARACTERS {
        let (mut reached, mut ticks) = (state, 0);
        for bytes in character {
            let (lo, hi) = (Symbol::from(*bytes.start()), Symbol::from(*bytes.end()));
            let edge = automaton.edges(reached).iter().find(|it| it.lo <= lo && hi <= it.hi)?;
            match edge.action.target() {
                EdgeTarget::Shift(target) if edge.action.is_sole() => reached = target,
                _ => return None,
            }
            ticks += u32::from(edge.action.ticks());
        }
        if reached != state || *rate.get_or_insert(ticks) != ticks {
            return None;
        }
    }
    rate
}
