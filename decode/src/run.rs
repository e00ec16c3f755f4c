//! The decoding loop, in its three parts.
//!
//! `start` reads a prompt once and forks its cache for each output. `settle` writes what is forced.
//! `step` starts one pass over the tokens that the model has yet to see, for the outputs of any
//! number of requests. It fills the masks while a GPU is still at work, applies them on the device,
//! and draws a token for each row.

use std::ops::ControlFlow;
use std::time::Instant;

use candle_core::Tensor;

use crate::fast_forward::forced_tokens;
use crate::job::Job;
use crate::mask::{self, Bitmask};
use crate::output::timed;
use crate::sampler::{self, Distribution};
use crate::sequence::Sequence;
use crate::{Decoder, Error, Generation, Model, Request, Result, Stats, beam};

/// A request under way.
pub(crate) struct Run<'a, Cache> {
    job: Job<'a>,
    sequences: Vec<Sequence<Cache>>,
    /// It has completions only after a beam search, which leaves no sequences.
    output: Generation,
    error: Option<Error>,
}

impl<Cache> Run<'_, Cache> {
    /// The outputs still being written.
    pub(crate) fn rows(&self) -> usize {
        self.sequences.iter().filter(|sequence| sequence.is_live()).count()
    }

    pub(crate) fn finish(self) -> Result<Generation> {
        let mut output = self.output;
        output.completions.extend(self.sequences.into_iter().map(Sequence::into_completion));
        output.stats.output_tokens = output.completions.iter().map(|each| each.tokens.len()).sum();
        self.error.map_or(Ok(output), Err)
    }
}

impl<M: Model> Decoder<'_, M> {
    pub(crate) fn start<'r>(&'r self, request: Request<'r>) -> Result<Run<'r, M::Cache>> {
        let Request { prompt, grammar, params } = request;
        let job = Job::new(self.model, self.tokenizer, prompt, grammar, params)?;
        let mut output = Generation::default();
        let stats = &mut output.stats;

        let start = Instant::now();
        let cache = match params.prompt_logprobs {
            None => self.read(&prompt[..prompt.len() - 1])?,
            Some(alternatives) => {
                let mut cache = self.model.new_cache();
                output.prompt_logprobs = self.score(prompt, &mut cache, alternatives)?;
                cache
            }
        };
        (stats.prompt_tokens, stats.prompt_time) = (prompt.len(), start.elapsed());

        let root = Sequence::new(&job, cache);
        let mut sequences = Vec::new();
        if let Some(width) = params.beam_width {
            output.completions = beam::search(self.model, &job, root, width, stats)?;
        } else {
            let seed = params.seed.filter(|&seed| seed != -1).unwrap_or_else(|| fastrand::i64(..));
            sequences = vec![root; params.n];
            for (sequence, index) in sequences.iter_mut().zip(0..) {
                sequence.rng.seed(seed.wrapping_add(index) as u64);
            }
        }
        stats.decode_time = start.elapsed() - stats.prompt_time;
        Ok(Run { job, sequences, output, error: None })
    }

    /// Writes what is forced and hands on the new text. Says whether the request needs a step.
    pub(crate) fn settle(
        &self,
        run: &mut Run<M::Cache>,
        on_text: &mut impl FnMut(usize, &str) -> ControlFlow<()>,
    ) -> bool {
        let Run { job, sequences, output: Generation { completions, stats, .. }, error } = run;
        if error.is_none() {
            let start = Instant::now();
            *error =
                sequences.iter_mut().try_for_each(|row| self.write_forced(job, row, stats)).err();
            stats.decode_time += start.elapsed();
        }
        let beams = completions.iter().map(|completion| completion.text.clone());
        let texts = beams.chain(sequences.iter_mut().map(|row| row.take_settled_text(job)));
        let mut texts = texts.enumerate().filter(|(_, text)| !text.is_empty());
        error.is_none()
            && texts.try_for_each(|(index, text)| on_text(index, &text)).is_continue()
            && run.rows() > 0
    }

    /// Writes what needs no choice: the end of a thought that is over budget, then forced text.
    fn write_forced(
        &self,
        job: &Job,
        sequence: &mut Sequence<M::Cache>,
        stats: &mut Stats,
    ) -> Result<()> {
        if sequence.is_live() {
            let tokens = sequence.end_of_thought(job)?;
            self.write(job, sequence, &tokens, stats)?;
        }
        if job.params.fast_forward
            && sequence.is_live()
            && let Some(guide) = &mut sequence.guide
        {
            let mut run =
                timed(&mut stats.fast_forward_time, || forced_tokens(&mut guide.free, job))?;
            run.truncate(sequence.fitting(&run));
            // A run that ends the text needs no pass at all.
            let ends = run.last().is_some_and(|&token| job.is_end(token));
            if ends || sequence.unfed.len() + run.len() >= self.model.shortest_run() {
                self.write(job, sequence, &run, stats)?;
            }
        }
        Ok(())
    }

    /// Appends tokens that fit the grammar, for as long as the sequence goes on.
    fn write(
        &self,
        job: &Job,
        sequence: &mut Sequence<M::Cache>,
        tokens: &[u32],
        stats: &mut Stats,
    ) -> Result<()> {
        let before = sequence.tokens.len();
        for &token in tokens {
            // Repetition can tighten the budget in the middle of a run.
            if !sequence.is_live() || sequence.fitting(&[token]) == 0 {
                break;
            }
            timed(&mut stats.mask_time, || sequence.push(job, token))?;
        }
        let written = sequence.tokens.len() - before;
        stats.forced_tokens += written;
        if let Some(alternatives) = job.params.logprobs.filter(|_| written > 0) {
            let reports = self.score(&sequence.unfed, &mut sequence.cache, alternatives)?;
            sequence.logprobs.extend(reports);
            sequence.unfed.drain(..written);
            stats.passes += 1;
        }
        Ok(())
    }

    /// One forward pass, and one more token for each live output.
    pub(crate) fn step(&self, runs: &mut [&mut Run<M::Cache>]) -> Result<()> {
        let (start, mut stats) = (Instant::now(), Stats::default());
        let (mut rows, mut jobs, mut errors) = (Vec::new(), Vec::new(), Vec::new());
        for Run { job, sequences, error, .. } in runs.iter_mut().map(|run| &mut **run) {
            rows.extend(sequences.iter_mut().filter(|sequence| sequence.is_live()));
            jobs.resize(rows.len(), (&*job, errors.len()));
            errors.push(error);
        }

        let (logits, mut masks) = advance(self.model, &mut rows, &mut stats)?;
        let reports = jobs.iter().any(|(job, _)| job.params.logprobs.is_some());
        let unmasked = reports.then(|| logits.force_contiguous()).transpose()?;
        let logits = timed(&mut stats.mask_time, || masks.apply(logits))?;
        // A plain greedy choice is made on the device, and only the token comes back.
        let is_plain = |job: &Job| {
            job.params.is_greedy() && job.params.adjustments().iter().all(|(_, set)| !set)
        };
        let mut best = Vec::new();
        if jobs.iter().any(|(job, _)| is_plain(job)) {
            best = sampler::best_tokens(&logits)?;
        }

        for (row, (sequence, (job, owner))) in rows.into_iter().zip(jobs).enumerate() {
            let mut extend = || {
                let best = if is_plain(job) { best[row] } else { None };
                let token =
                    choose(job, sequence, &logits.get(row)?, masks.row_mut(row), best, &mut stats)?;
                if let Some((unmasked, alternatives)) = unmasked.as_ref().zip(job.params.logprobs) {
                    let distribution = Distribution::read(&unmasked.get(row)?)?;
                    sequence.logprobs.push(distribution.report(token, alternatives));
                }
                timed(&mut stats.mask_time, || sequence.push(job, token))
            };
            if let Err(error) = extend() {
                *errors[owner] = Some(error);
            }
        }

        stats.decode_time = start.elapsed() / runs.len() as u32;
        stats.mask_time /= runs.len() as u32;
        runs.iter_mut().for_each(|run| run.output.stats += stats);
        Ok(())
    }
}

/// The next token, from masked logits: `best` if the settings allow it, or else a draw, and another
/// draw if the budget refuses that.
fn choose<Cache>(
    job: &Job,
    sequence: &mut Sequence<Cache>,
    logits: &Tensor,
    mask: &mut [u32],
    best: Option<u32>,
    stats: &mut Stats,
) -> Result<u32> {
    let draw = |sequence: &mut Sequence<Cache>, mask: &[u32]| {
        let mut logits = sampler::read_row(logits)?;
        sampler::adjust(&mut logits, job.params, job.prompt, &sequence.tokens);
        sampler::draw(&logits, mask, job.params, &mut sequence.rng)
    };
    sequence.restrict(job, mask);
    let token = match best.filter(|&token| mask::allows(mask, token)) {
        Some(token) => token,
        None => draw(sequence, mask)?,
    };
    if timed(&mut stats.mask_time, || sequence.fitting(&[token])) == 1 {
        return Ok(token);
    }
    timed(&mut stats.mask_time, || sequence.overrule(job, mask))?;
    draw(sequence, mask)
}

/// Starts a pass over what each row has yet to feed, and meanwhile fills the grammar's masks.
pub(crate) fn advance<M: Model>(
    model: &M,
    rows: &mut [&mut Sequence<M::Cache>],
    stats: &mut Stats,
) -> Result<(Tensor, Bitmask)> {
    let mut batch: Vec<_> = rows.iter_mut().map(|sequence| sequence.input()).collect();
    let logits = model.forward_batch(&mut batch)?;
    stats.passes += 1;
    let (count, vocab) = mask::shape(&logits)?;
    if count != rows.len() {
        return Err(Error::logits(format!("have {count} rows for a batch of {}", rows.len())));
    }
    timed(&mut stats.mask_time, || {
        let mut masks = Bitmask::new(count, vocab);
        for (row, sequence) in rows.iter_mut().enumerate() {
            sequence.unfed.clear();
            if let Some(guide) = &mut sequence.guide {
                guide.free.fill_bitmask(masks.row_mut(row))?;
            }
        }
        Ok((logits, masks))
    })
}
