//! Beam search for the likeliest texts of a grammar.
//!
//! Each round extends every live beam by its best tokens, and keeps the `width` likeliest results.
//! Beams are ranked by the model's own log probabilities, not renormalised over the mask, so a beam
//! pays for the tokens that the grammar forces on it. With enough beams the result is therefore the
//! likeliest valid text. An allowed end token is always tried, and takes no live beam's place. The
//! search ends when no live beam can still get among the best `n`.

use std::cmp::Ordering;

use crate::logprobs::Distribution;
use crate::mask::Bitmask;
use crate::output::timed;
use crate::request::CheckedRequest;
use crate::sequence::Sequence;
use crate::{Completion, Error, Model, Result, Stats, pass, sampler};

/// The best `n` outputs that continue `empty`, the complete ones first.
pub(crate) fn search<M: Model>(
    model: &M,
    request: &CheckedRequest,
    empty: Sequence<M::Cache>,
    width: usize,
    stats: &mut Stats,
) -> Result<Vec<Completion>> {
    let live = vec![LiveBeam { sequence: empty, logprob: 0.0 }];
    let masks = Bitmask::new(0, 0);
    let mut search = BeamSearch { request, width, live, ended: Vec::new(), masks };
    while !search.live.is_empty() {
        let proposals = search.propose(model, stats)?;
        search.extend(proposals, stats)?;
        search.prune();
    }
    Ok(search.ended.into_iter().map(|beam| beam.completion).collect())
}

struct BeamSearch<'a, Cache> {
    request: &'a CheckedRequest<'a>,
    /// The most live beams.
    width: usize,
    live: Vec<LiveBeam<Cache>>,
    ended: Vec<EndedBeam>,
    /// One for each live beam.
    masks: Bitmask,
}

struct LiveBeam<Cache> {
    sequence: Sequence<Cache>,
    /// The sum of its tokens' log probabilities.
    logprob: f64,
}

struct EndedBeam {
    completion: Completion,
    score: f64,
}

/// The ways in which one round could extend the live beams.
struct Proposals {
    /// The likeliest comes first.
    extensions: Vec<BeamExtension>,
    /// The model's distribution after each live beam.
    distributions: Vec<Distribution>,
}

/// A live beam with one more token.
struct BeamExtension {
    /// The index of the beam.
    parent: usize,
    token: u32,
    /// The log probability of the beam and the token together.
    logprob: f64,
}

impl<Cache: Clone> BeamSearch<'_, Cache> {
    /// Runs the model on the live beams, and lists the tokens to try after each.
    fn propose(
        &mut self,
        model: &impl Model<Cache = Cache>,
        stats: &mut Stats,
    ) -> Result<Proposals> {
        let mut sequences: Vec<_> = self.live.iter_mut().map(|beam| &mut beam.sequence).collect();
        let logits = pass::run(model, &mut sequences, &mut self.masks, true, stats)?;

        let mut extensions = Vec::new();
        let mut distributions = Vec::new();
        for (parent, beam) in self.live.iter_mut().enumerate() {
            let distribution = Distribution::read(&logits.get(parent)?)?;
            let mask = self.masks.row_mut(parent);
            narrow_mask(self.request, &mut beam.sequence, &distribution, mask, stats)?;
            for token in tokens_to_try(self.request, &distribution, mask, self.width)? {
                let logprob = beam.logprob + distribution.logprob(token);
                extensions.push(BeamExtension { parent, token, logprob });
            }
            distributions.push(distribution);
        }
        extensions.sort_by(|a, b| b.logprob.total_cmp(&a.logprob));
        Ok(Proposals { extensions, distributions })
    }

    /// Replaces the live beams by their likeliest extensions, and records those that end.
    fn extend(&mut self, proposals: Proposals, stats: &mut Stats) -> Result<()> {
        let request = self.request;
        let parents = std::mem::take(&mut self.live);
        for BeamExtension { parent, token, logprob } in proposals.extensions {
            if self.live.len() == self.width && !request.is_end_token(token) {
                continue;
            }
            let mut sequence = parents[parent].sequence.clone();
            if let Some(alternatives) = request.params.logprobs {
                sequence.logprobs.push(proposals.distributions[parent].report(token, alternatives));
            }
            timed(&mut stats.mask_time, || sequence.push(request, token))?;
            if sequence.is_live() {
                self.live.push(LiveBeam { sequence, logprob });
                continue;
            }
            let mut completion = sequence.into_completion(request);
            completion.cumulative_logprob = Some(logprob);
            let length = completion.tokens.len();
            self.ended.push(EndedBeam { completion, score: score(request, logprob, length) });
        }
        Ok(())
    }

    /// Keeps the best `n` ended beams, and the live ones that could still displace one of them.
    fn prune(&mut self) {
        let request = self.request;
        let wanted = request.params.n;
        self.ended.sort_by(EndedBeam::best_first);
        self.ended.truncate(wanted);
        let Some(worst) = self.ended.get(wanted - 1) else { return };
        if !worst.is_complete() {
            return;
        }
        // A log probability only falls, and the score is monotonic in the length. So a beam's best
        // possible score is at either the next length or the greatest one.
        self.live.retain(|beam| {
            let if_shortest = score(request, beam.logprob, beam.sequence.tokens.len() + 1);
            let if_longest = score(request, beam.logprob, request.max_tokens);
            if_shortest > worst.score || if_longest > worst.score
        });
    }
}

impl EndedBeam {
    fn is_complete(&self) -> bool {
        self.completion.finish_reason.is_complete()
    }

    /// Orders complete texts before those that were cut short, and then higher scores first.
    fn best_first(&self, other: &Self) -> Ordering {
        let by_completeness = other.is_complete().cmp(&self.is_complete());
        by_completeness.then(other.score.total_cmp(&self.score))
    }
}

/// vLLM's score for a beam. `length` counts the generated tokens, the end token included.
fn score(request: &CheckedRequest, logprob: f64, length: usize) -> f64 {
    logprob / (length as f64).powf(request.params.length_penalty)
}

/// Narrows the grammar's mask by the settings and the budget. If that takes away the model's
/// favourite token, the beam has been overruled by the budget.
fn narrow_mask<Cache>(
    request: &CheckedRequest,
    sequence: &mut Sequence<Cache>,
    distribution: &Distribution,
    mask: &mut [u32],
    stats: &mut Stats,
) -> Result<()> {
    sequence.narrow_by_settings(request, 0, mask);
    let favourite = sampler::best(&distribution.logits, mask);
    timed(&mut stats.mask_time, || {
        if favourite.is_some_and(|favourite| !sequence.accepts(favourite.token)) {
            sequence.note_overruled_by_budget();
        }
        sequence.fill_strictest_mask(request, mask)
    })
}

/// The best `width` tokens of `mask` that do not end the text, and then all that do.
fn tokens_to_try(
    request: &CheckedRequest,
    distribution: &Distribution,
    mask: &[u32],
    width: usize,
) -> Result<Vec<u32>> {
    let mut candidates = sampler::candidates(&distribution.logits, mask);
    if candidates.is_empty() {
        return Err(Error::no_candidate());
    }
    let end_tokens: Vec<_> =
        candidates.extract_if(.., |candidate| request.is_end_token(candidate.token)).collect();
    sampler::keep_best(&mut candidates, width);
    candidates.extend(end_tokens);
    Ok(candidates.iter().map(|candidate| candidate.token).collect())
}
