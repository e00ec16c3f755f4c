//! Chooses how much of each draft a pass checks.

use super::{Draft, MAX_DRAFTED_IN_PASS};

/// Gives the drafts the lengths at which the batch gains the most tokens for its time. A drafted
/// token costs `token_cost` times what an output adds to the step.
pub(crate) fn choose_lengths(drafts: &mut [&mut Draft], token_cost: f64) {
    let mut candidates = Vec::new();
    for (index, draft) in drafts.iter().enumerate() {
        candidates.extend(draft.chances_of_use().map(|chance| (chance, index)));
    }
    // Chances only fall along a draft, so the likeliest tokens are a prefix of each.
    candidates.sort_by(|a, b| b.0.total_cmp(&a.0));

    let mut tokens = drafts.len() as f64;
    let mut time = drafts.len() as f64;
    for (chance, index) in candidates.into_iter().take(MAX_DRAFTED_IN_PASS) {
        if chance / token_cost <= tokens / time {
            break;
        }
        tokens += chance;
        time += token_cost;
        drafts[index].length += 1;
    }
}

#[cfg(test)]
mod tests {
    use sgc_runtime::internal::Guess;

    use super::*;

    fn lengths(guesses: [Guess; 2], token_cost: f64) -> [usize; 2] {
        let mut drafts = [Draft::new(), Draft::new()];
        for (draft, guess) in drafts.iter_mut().zip(guesses) {
            draft.propose(vec![(0, guess); 10]);
        }
        choose_lengths(&mut drafts.each_mut(), token_cost);
        drafts.map(|draft| draft.len())
    }

    #[test]
    fn surer_and_cheaper_tokens_are_drafted_further() {
        let mixed = [Guess::Forced, Guess::Echo];
        assert_eq!(lengths(mixed, 0.01), [10, 3]);
        assert_eq!(lengths(mixed, 0.2), [10, 0]);
        assert_eq!(lengths(mixed, 0.9), [1, 0]);
        assert_eq!(lengths(mixed, 1.0), [0, 0]);
    }

    #[test]
    fn drafts_that_are_never_used_waste_under_five_percent() {
        for token_cost in [0.01, 0.1, 0.5] {
            let (mut draft, mut wasted) = (Draft::new(), 0.0);
            for _ in 0..100 {
                draft.propose(vec![(0, Guess::Forced); draft.limit(token_cost)]);
                choose_lengths(&mut [&mut draft], token_cost);
                wasted += draft.len() as f64 * token_cost;
                draft.settle(0, token_cost, Some(0.0));
            }
            assert!(wasted > 0.0 && wasted < 5.0, "{wasted}");
        }
    }
}
