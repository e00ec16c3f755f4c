//! One step of decoding: a forward pass, and at least one more token for each live output.
//!
//! The outputs of any number of requests share the pass. Each has a row of logits for its next
//! token, and one more for each token of its draft. A token is chosen from each row just as if
//! there were no draft, with the same random numbers. If it is the drafted one, the next row holds
//! too; if not, the rest of the draft is taken back. So a draft changes no choice.

mod choose;

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use self::choose::{Choices, Verdict};
use crate::active::ActiveRequest;
use crate::draft::{MAX_DRAFTED_IN_PASS, PassCosts, choose_lengths};
use crate::mask::Bitmask;
use crate::output::timed;
use crate::request::CheckedRequest;
use crate::sequence::Sequence;
use crate::{Model, Result, Stats, Verifier, pass};

/// Takes steps on one model, and keeps what they share.
pub(crate) struct Stepper<'a, M> {
    model: &'a M,
    costs: &'a Mutex<PassCosts>,
    masks: Bitmask,
}

impl<'a, M: Model> Stepper<'a, M> {
    pub(crate) fn new(model: &'a M, costs: &'a Mutex<PassCosts>) -> Self {
        Self { model, costs, masks: Bitmask::new(0, 0) }
    }

    /// Makes room for the masks of this many outputs and their drafts, so that no step has to.
    pub(crate) fn reserve(&mut self, outputs: usize, request: &CheckedRequest) {
        match self.model.verifier() {
            Some(verifier) => self.masks.reserve(outputs + MAX_DRAFTED_IN_PASS, verifier.vocab()),
            None => self.masks.reserve(outputs, request.tokenizer.vocabulary().len()),
        }
    }

    /// Adds tokens to each live output of `requests`, all of which need a step.
    ///
    /// A failure in one row is recorded in that row's request. Only a failure of the shared pass is
    /// returned.
    pub(crate) fn step(&mut self, requests: &mut [&mut ActiveRequest<M::Cache>]) -> Result<()> {
        let started = Instant::now();
        let mut stats = Stats::default();
        let Some(verifier) = self.model.verifier() else {
            self.run_and_choose(requests, &mut stats)?;
            share_out(stats, started.elapsed(), requests);
            return Ok(());
        };

        // Where rounding depends on the length of a pass, a request that is to repeat itself must
        // not have its drafts depend on the clock.
        let must_repeat = requests.iter().any(|active| active.request.params.is_repeatable());
        let is_timed = verifier.is_exact() || !must_repeat;
        let outputs = requests.iter().map(|active| active.live_outputs()).sum();
        let token_cost = self.token_cost(verifier, outputs, is_timed);
        let vocab = verifier.vocab();
        let drafted = timed(&mut stats.fast_forward_time, || draft(requests, token_cost, vocab));

        let outcomes = self.run_and_choose(requests, &mut stats)?;

        let seconds = (started.elapsed() - stats.fast_forward_time).as_secs_f64();
        self.costs().record(outputs, drafted, seconds, verifier.token_cost());
        let guessing_share = stats.fast_forward_time.as_secs_f64() / seconds.max(f64::MIN_POSITIVE);
        let guessing_cost = is_timed.then_some(guessing_share);
        for (request, output, Verdict { accepted, unused }) in outcomes {
            let sequence = &mut requests[request].sequences[output];
            verifier.rewind(&mut sequence.cache, unused);
            sequence.draft.settle(accepted, token_cost, guessing_cost);
        }
        share_out(stats, started.elapsed(), requests);
        Ok(())
    }

    fn costs(&self) -> MutexGuard<'a, PassCosts> {
        self.costs.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn token_cost(&self, verifier: &dyn Verifier<M::Cache>, outputs: usize, is_timed: bool) -> f64 {
        if is_timed {
            self.costs().measured(outputs, verifier.token_cost())
        } else {
            PassCosts::estimate(outputs, verifier.token_cost())
        }
    }

    /// Runs the pass and extends the outputs. For each, it gives the index of its request, its own
    /// index there, and what became of its draft.
    fn run_and_choose(
        &mut self,
        requests: &mut [&mut ActiveRequest<M::Cache>],
        stats: &mut Stats,
    ) -> Result<Vec<(usize, usize, Verdict)>> {
        let needs_all = requests.iter().any(|active| active.request.params.needs_every_logit());
        let mut sequences: Vec<_> = requests.iter_mut().flat_map(|active| active.live()).collect();
        let logits = pass::run(self.model, &mut sequences, &mut self.masks, needs_all, stats)?;
        let mut choices = Choices::new(logits, &mut self.masks, requests)?;

        let mut used = Vec::new();
        let mut row = 0;
        for (request, active) in requests.iter_mut().enumerate() {
            let outputs = active.sequences.iter_mut().enumerate();
            for (output, sequence) in outputs.filter(|(_, sequence)| sequence.is_live()) {
                let own_stats = &mut active.generation.stats;
                match choices.extend(row, &active.request, sequence, own_stats) {
                    Ok(verdict) => used.push((request, output, verdict)),
                    Err(error) => active.error = Some(error),
                }
                row += 1 + sequence.draft.len();
            }
        }
        Ok(used)
    }
}

/// Gives each live output its draft, and says how many tokens they have in all.
fn draft<Cache: Clone>(
    requests: &mut [&mut ActiveRequest<Cache>],
    token_cost: f64,
    vocab: usize,
) -> usize {
    let mut drafts = Vec::new();
    for active in requests {
        let is_live = |sequence: &&mut Sequence<Cache>| sequence.is_live();
        for sequence in active.sequences.iter_mut().filter(is_live) {
            sequence.guess(&active.request, token_cost, vocab);
            drafts.push(&mut sequence.draft);
        }
    }
    choose_lengths(&mut drafts, token_cost);
    drafts.iter().map(|draft| draft.len()).sum()
}

/// Has each request count the pass, and take an equal share of its time.
fn share_out<Cache>(mut stats: Stats, time: Duration, requests: &mut [&mut ActiveRequest<Cache>]) {
    let shares = requests.len() as u32;
    stats.decode_time = time / shares;
    stats.mask_time /= shares;
    stats.fast_forward_time /= shares;
    for active in requests {
        active.generation.stats += stats;
    }
}
