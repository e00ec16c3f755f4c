//! Chooses tokens from the logits of a pass.
//!
//! Where it can, the logits' own device chooses for all the rows at once, and only tokens come
//! back. Otherwise a row is copied to the host when its turn comes.

use candle_core::Tensor;
use sgc_runtime::internal::Guess;

use crate::active::ActiveRequest;
use crate::logprobs::Distribution;
use crate::mask::{Bitmask, allows};
use crate::output::timed;
use crate::request::CheckedRequest;
use crate::sampler::{self, Draw};
use crate::sequence::Sequence;
use crate::{Error, Result, Stats};

/// The logits of a pass, with all else that choosing tokens needs.
pub(super) struct Choices<'a> {
    logits: Tensor,
    /// What the grammar and the settings allow, before the budget.
    masks: &'a mut Bitmask,
    /// For each row, the token that the device has chosen, if it has.
    on_device: Vec<Option<u32>>,
}

/// What became of one output's draft.
pub(super) struct Verdict {
    /// The drafted tokens that are now part of the output.
    pub(super) accepted: usize,
    /// The tokens at the end of the pass that the model has to forget.
    pub(super) unused: usize,
}

impl<'a> Choices<'a> {
    /// `masks` holds what each grammar allows.
    pub(super) fn new<Cache>(
        logits: Tensor,
        masks: &'a mut Bitmask,
        requests: &[&mut ActiveRequest<Cache>],
    ) -> Result<Self> {
        let mut draws = Vec::new();
        for active in requests {
            for sequence in active.sequences.iter().filter(|sequence| sequence.is_live()) {
                // These are the numbers that the output will draw, a row at a time.
                let mut rng = sequence.rng.clone();
                for ahead in 0..=sequence.draft.len() {
                    sequence.narrow_by_settings(&active.request, ahead, masks.row_mut(draws.len()));
                    draws.push(Draw::new(active.request.params, rng.f64()));
                }
            }
        }
        let on_device = sampler::draw_on_device(&logits, masks, &draws)?;
        Ok(Self { logits, masks, on_device })
    }

    /// Appends a token for each of a sequence's rows, for as long as its draft was right.
    pub(super) fn extend<Cache>(
        &mut self,
        first_row: usize,
        request: &CheckedRequest,
        sequence: &mut Sequence<Cache>,
        stats: &mut Stats,
    ) -> Result<Verdict> {
        stats.drafted_tokens += sequence.draft.len();
        let mut accepted = 0;
        loop {
            let row = first_row + accepted;
            let unused = sequence.draft.len() - accepted;
            let mut token = match self.choose(row, request, sequence) {
                // Attention multiplies later tokens by 0, so one that is NaN spoils this row too.
                Err(Error::NanLogit { .. }) if unused > 0 => {
                    sequence.repeat_without_draft(request);
                    return Ok(Verdict { accepted, unused: unused + 1 });
                }
                chosen => chosen?,
            };
            let is_overruled = !timed(&mut stats.mask_time, || sequence.accepts(token));
            if is_overruled {
                sequence.note_overruled_by_budget();
                let mask = self.masks.row_mut(row);
                timed(&mut stats.mask_time, || sequence.fill_strictest_mask(request, mask))?;
                token = self.draw_on_host(row, request, sequence)?;
            }
            if let Some(alternatives) = request.params.logprobs {
                let distribution = Distribution::read(&self.logits.get(row)?)?;
                sequence.logprobs.push(distribution.report(token, alternatives));
            }
            timed(&mut stats.mask_time, || sequence.push(request, token))?;

            let Some(guess) = sequence.draft.check(accepted, token) else {
                return Ok(Verdict { accepted, unused });
            };
            // A second draw has used the number that the device took for the next row.
            if is_overruled || !sequence.is_live() || sequence.must_close_thought(request) {
                return Ok(Verdict { accepted, unused });
            }
            // The pass has fed this token already.
            sequence.unfed.clear();
            accepted += 1;
            stats.accepted_tokens += 1;
            stats.forced_tokens += usize::from(guess == Guess::Forced);
        }
    }

    /// The model's choice under the grammar and the settings.
    fn choose<Cache>(
        &self,
        row: usize,
        request: &CheckedRequest,
        sequence: &mut Sequence<Cache>,
    ) -> Result<u32> {
        match self.on_device[row] {
            Some(token) if allows(self.masks.row(row), token) => {
                sequence.rng.f64();
                Ok(token)
            }
            _ => self.draw_on_host(row, request, sequence),
        }
    }

    fn draw_on_host<Cache>(
        &self,
        row: usize,
        request: &CheckedRequest,
        sequence: &mut Sequence<Cache>,
    ) -> Result<u32> {
        let mask = self.masks.row(row);
        let mut logits = sampler::read_row(&self.logits.get(row)?, |token| allows(mask, token))?;
        sampler::adjust(&mut logits, request.params, request.prompt, &sequence.tokens);
        sampler::draw(&logits, mask, request.params, &mut sequence.rng)
    }
}
