//! Beam search for the likeliest texts of a grammar.
//!
//! Beams are ranked by the model's own log probabilities, not renormalised over the mask: a beam
//! pays for the tokens that the grammar forces on it. So with enough beams the result is the
//! likeliest valid text. An allowed end token is always followed up, and takes no beam's place. The
//! search ends when no live beam can still reach the best `n`.

use crate::job::Job;
use crate::output::timed;
use crate::run::advance;
use crate::sampler::{self, Distribution};
use crate::sequence::Sequence;
use crate::{Completion, Error, Model, Result, Stats};

struct Beam<Cache> {
    sequence: Sequence<Cache>,
    logprob: f64,
}

/// The best `n` outputs, the complete ones first.
pub(crate) fn search<M: Model>(
    model: &M,
    job: &Job,
    root: Sequence<M::Cache>,
    width: usize,
    stats: &mut Stats,
) -> Result<Vec<Completion>> {
    // vLLM's score, whose length counts the prompt and not the end token.
    let score = |logprob: f64, tokens: usize| {
        logprob / ((job.prompt.len() + tokens) as f64).powf(job.params.length_penalty)
    };
    let mut live = vec![Beam { sequence: root, logprob: 0.0 }];
    let mut done: Vec<(f64, Completion)> = Vec::new();
    while !live.is_empty() {
        let mut rows: Vec<_> = live.iter_mut().map(|beam| &mut beam.sequence).collect();
        let (logits, mut masks) = advance(model, &mut rows, stats)?;
        let mut distributions = Vec::new();
        let mut children = Vec::new();
        for (row, beam) in live.iter_mut().enumerate() {
            let distribution = Distribution::read(&logits.get(row)?)?;
            let mask = masks.row_mut(row);
            for token in next_tokens(job, &mut beam.sequence, &distribution, mask, width, stats)? {
                children.push((beam.logprob + distribution.logprob(token), row, token));
            }
            distributions.push(distribution);
        }
        children.sort_by(|a, b| b.0.total_cmp(&a.0));

        let parents = std::mem::take(&mut live);
        for (logprob, row, token) in children {
            if live.len() == width && !job.is_end(token) {
                continue;
            }
            let mut sequence = parents[row].sequence.clone();
            if let Some(alternatives) = job.params.logprobs {
                sequence.logprobs.push(distributions[row].report(token, alternatives));
            }
            timed(&mut stats.mask_time, || sequence.push(job, token))?;
            if sequence.is_live() {
                live.push(Beam { sequence, logprob });
                continue;
            }
            let mut completion = sequence.into_completion();
            completion.cumulative_logprob = Some(logprob);
            let length = completion.tokens.len() - usize::from(job.is_end(token));
            done.push((score(logprob, length), completion));
        }

        let is_complete = |entry: &(f64, Completion)| entry.1.finish_reason.is_complete();
        done.sort_by(|a, b| is_complete(b).cmp(&is_complete(a)).then(b.0.total_cmp(&a.0)));
        done.truncate(job.params.n);
        if let Some((worst, _)) = done.get(job.params.n - 1).filter(|entry| is_complete(entry)) {
            // A log probability only falls, and the score is monotonic in the length.
            live.retain(|beam| {
                let lengths = [beam.sequence.tokens.len(), job.max_tokens];
                lengths.iter().any(|&length| score(beam.logprob, length) > *worst)
            });
        }
    }
    Ok(done.into_iter().map(|(_, completion)| completion).collect())
}

/// A beam's best `width` tokens that fit the budget, and its end tokens.
fn next_tokens<Cache>(
    job: &Job,
    sequence: &mut Sequence<Cache>,
    distribution: &Distribution,
    mask: &mut [u32],
    width: usize,
    stats: &mut Stats,
) -> Result<Vec<u32>> {
    sequence.restrict(job, mask);
    let mut tokens = sampler::candidates(&distribution.logits, mask);
    let favourite = tokens.iter().copied().min_by(sampler::best_first);
    timed(&mut stats.mask_time, || match favourite {
        Some((token, _)) if sequence.fitting(&[token]) == 0 => sequence.overrule(job, mask),
        _ => sequence.fill_final_mask(job, mask),
    })?;
    tokens = sampler::candidates(&distribution.logits, mask);
    if tokens.is_empty() {
        return Err(Error::no_candidate());
    }
    let ends: Vec<_> = tokens.extract_if(.., |(token, _)| job.is_end(*token)).collect();
    sampler::keep_best(&mut tokens, width);
    Ok(tokens.into_iter().chain(ends).map(|(token, _)| token).collect())
}
