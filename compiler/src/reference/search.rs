//! Decides whether a text can be completed with no forbidden repeat, by looking for a way to do it.
//!
//! The chart knows every rule, and every repeat that has been written. It cannot know that the values
//! have run out, as after `["a","b",` if there are only those two. So the search tries every byte, and
//! goes on first from the texts that are nearest to an end. Where no value is left, all that can be
//! written are the spellings of a few earlier ones, so it comes to a stop.

use super::earley::{EarleyChart, EarleySetId};
use super::endings::ShortEndings;
use super::nfa::TextSymbol;
use super::repeats::with_repeats_noted;
use std::collections::BTreeSet;

/// The most texts that one search may try. It panics after these, and never guesses.
const MAX_TEXTS: usize = 500_000;

/// The Earley set after `text` is read from `start`, unless it has a repeat that is forbidden.
pub(super) fn read(
    chart: &mut EarleyChart,
    start: EarleySetId,
    text: &[u8],
) -> Option<EarleySetId> {
    let symbols = with_repeats_noted(text);
    symbols.into_iter().try_fold(start, |set, symbol| chart.after_symbol(set, symbol))
}

/// Whether some text that begins with `prefix` leads from `start` to the end, or to a whole token.
/// No collection holds one of those.
pub(super) fn can_complete(
    chart: &mut EarleyChart,
    endings: &mut ShortEndings,
    start: EarleySetId,
    prefix: &[u8],
) -> bool {
    // Each text comes after the length of its ending and its own length, which give the order.
    let mut pending = BTreeSet::from([(0, prefix.len(), prefix.to_vec())]);
    for _ in 0..MAX_TEXTS {
        let Some((_, _, text)) = pending.pop_first() else { return false };
        let Some(set) = read(chart, start, &text) else { continue };
        let ended = [&text, endings.of_set(chart, set)].concat();
        let is_complete = read(chart, start, &ended).is_some_and(|end| chart.is_complete(end));
        if is_complete || chart.takes_a_token(set) {
            return true;
        }
        for (byte, next) in bytes_to_try(chart, set) {
            let longer = [&text[..], &[byte]].concat();
            pending.insert((endings.of_set(chart, next).len(), longer.len(), longer));
        }
    }
    panic!("the search is too large after {:?}", String::from_utf8_lossy(prefix));
}

/// The bytes that may come next, with the sets that they lead to. Whitespace that may be left out is
/// not among them, since it makes no value new and could go on without end.
fn bytes_to_try(chart: &mut EarleyChart, set: EarleySetId) -> Vec<(u8, EarleySetId)> {
    let mut steps = Vec::new();
    for byte in 0..=u8::MAX {
        steps.extend(chart.after_symbol(set, TextSymbol::Byte(byte)).map(|next| (byte, next)));
    }
    // No JSON string holds a raw tab or line break, so where one may come, this is a gap.
    let is_in_gap = steps.iter().any(|(byte, _)| b"\t\n".contains(byte));
    if is_in_gap && !steps.iter().all(|(byte, _)| byte.is_ascii_whitespace()) {
        steps.retain(|(byte, _)| !byte.is_ascii_whitespace());
    }
    steps
}
