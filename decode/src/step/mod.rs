//! One step of decoding: a forward pass, and one more token for each live output.
//!
//! The outputs of any number of requests share the pass, one row each. The masks are applied on the
//! logits' own device. A plain greedy choice is made there too, so that only the token is copied to
//! the host; any other choice copies the row and draws from it.

use std::time::Instant;

use candle_core::Tensor;

use crate::active::ActiveRequest;
use crate::logprobs::Distribution;
use crate::mask::{Bitmask, allows};
use crate::output::timed;
use crate::pass::ForwardPass;
use crate::request::CheckedRequest;
use crate::sequence::Sequence;
use crate::{Model, Result, Stats, sampler};

/// Adds a token to each live output of `requests`, all of which need a step.
///
/// A failure in one row is recorded in that row's request. Only a failure of the shared pass is
/// returned.
pub(crate) fn step<M: Model>(
    model: &M,
    requests: &mut [&mut ActiveRequest<M::Cache>],
) -> Result<()> {
    let started = Instant::now();
    let mut stats = Stats::default();

    let mut sequences = Vec::new();
    for active in requests.iter_mut() {
        sequences.extend(live(&mut active.sequences));
    }
    let pass = ForwardPass::run(model, &mut sequences, &mut stats)?;
    let mut logits = MaskedLogits::new(pass, requests, &mut stats)?;

    let mut row = 0;
    for active in requests.iter_mut() {
        for sequence in live(&mut active.sequences) {
            if let Err(error) = logits.extend(row, &active.request, sequence, &mut stats) {
                active.error = Some(error);
            }
            row += 1;
        }
    }

    // Each request counts the pass, and takes an equal share of its time.
    let shares = requests.len() as u32;
    stats.decode_time = started.elapsed() / shares;
    stats.mask_time /= shares;
    for active in requests {
        active.generation.stats += stats;
    }
    Ok(())
}

fn live<Cache>(sequences: &mut [Sequence<Cache>]) -> impl Iterator<Item = &mut Sequence<Cache>> {
    sequences.iter_mut().filter(|sequence| sequence.is_live())
}

/// The logits of a pass under the grammars' masks, with all else that choosing tokens needs.
struct MaskedLogits {
    logits: Tensor,
    masks: Bitmask,
    /// A copy from before the masks, if some request wants log probabilities.
    unmasked: Option<Tensor>,
    /// The best token of each row, if some request is plain greedy. Otherwise it is empty.
    best_tokens: Vec<Option<u32>>,
}

impl MaskedLogits {
    fn new<Cache>(
        pass: ForwardPass,
        requests: &[&mut ActiveRequest<Cache>],
        stats: &mut Stats,
    ) -> Result<Self> {
        let ForwardPass { logits, masks } = pass;
        let mut unmasked = None;
        if requests.iter().any(|active| active.request.params.logprobs.is_some()) {
            unmasked = Some(logits.force_contiguous()?);
        }
        let logits = timed(&mut stats.mask_time, || masks.apply(logits))?;
        let mut best_tokens = Vec::new();
        if requests.iter().any(|active| active.request.params.is_plain_greedy()) {
            best_tokens = sampler::best_tokens(&logits)?;
        }
        Ok(Self { logits, masks, unmasked, best_tokens })
    }

    /// Chooses the next token of the sequence in `row`, and appends it.
    fn extend<Cache>(
        &mut self,
        row: usize,
        request: &CheckedRequest,
        sequence: &mut Sequence<Cache>,
        stats: &mut Stats,
    ) -> Result<()> {
        let token = self.choose(row, request, sequence, stats)?;
        if let Some(alternatives) = request.params.logprobs
            && let Some(unmasked) = &self.unmasked
        {
            let distribution = Distribution::read(&unmasked.get(row)?)?;
            sequence.logprobs.push(distribution.report(token, alternatives));
        }
        timed(&mut stats.mask_time, || sequence.push(request, token))
    }

    /// The model's choice under the grammar and the settings. If the budget refuses that, the model
    /// chooses again among the tokens that the budget allows.
    fn choose<Cache>(
        &mut self,
        row: usize,
        request: &CheckedRequest,
        sequence: &mut Sequence<Cache>,
        stats: &mut Stats,
    ) -> Result<u32> {
        let logits = self.logits.get(row)?;
        let mask = self.masks.row_mut(row);
        sequence.narrow_by_settings(request, mask);

        let best = if request.params.is_plain_greedy() { self.best_tokens[row] } else { None };
        let choice = match best {
            Some(token) if allows(mask, token) => token,
            _ => draw(request, sequence, &logits, mask)?,
        };
        if timed(&mut stats.mask_time, || sequence.accepts(choice)) {
            return Ok(choice);
        }
        sequence.note_overruled_by_budget();
        timed(&mut stats.mask_time, || sequence.fill_strictest_mask(request, mask))?;
        draw(request, sequence, &logits, mask)
    }
}

/// Copies one row of logits to the host, and draws one of the tokens that `mask` allows.
fn draw<Cache>(
    request: &CheckedRequest,
    sequence: &mut Sequence<Cache>,
    logits: &Tensor,
    mask: &[u32],
) -> Result<u32> {
    let mut logits = sampler::read_row(logits)?;
    sampler::adjust(&mut logits, request.params, request.prompt, &sequence.tokens);
    sampler::draw(&logits, mask, request.params, &mut sequence.rng)
}
