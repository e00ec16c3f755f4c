//! The decoding loop.
//!
//! The prompt is read once and its cache forked for each output. Each step then writes what is
//! forced, starts one batched pass over the tokens that the model has yet to see, fills the masks
//! while a GPU is still at work, applies them on the device, and draws a token for each row.

use std::ops::ControlFlow;
use std::time::Instant;

use candle_core::Tensor;
use sgc_runtime::Grammar;
use sgc_tokenizer::Tokenizer;

use crate::fast_forward::forced_tokens;
use crate::job::Job;
use crate::mask::{self, Bitmask};
use crate::output::timed;
use crate::sampler::{self, Distribution};
use crate::sequence::Sequence;
use crate::{Error, Generation, Logprobs, Model, Result, SamplingParams, Stats, beam};

/// The most prompt tokens in one pass, which bounds the memory of attention and of the logits.
const CHUNK: usize = 256;

/// Runs requests on one model.
pub struct Decoder<'a, M: Model> {
    model: &'a M,
    tokenizer: &'a Tokenizer,
    /// The tokens that prompts are expected to start with, and the cache after them.
    prefix: Option<(Vec<u32>, M::Cache)>,
}

impl<'a, M: Model> Decoder<'a, M> {
    /// A decoder for a model and its own tokenizer.
    pub fn new(model: &'a M, tokenizer: &'a Tokenizer) -> Self {
        Self { model, tokenizer, prefix: None }
    }

    /// Reads `prefix` now, so that a prompt which starts with it costs only the rest.
    pub fn cache_prefix(&mut self, prefix: &[u32]) -> Result<()> {
        self.prefix = Some((prefix.to_vec(), self.read(prefix)?));
        Ok(())
    }

    /// Continues `prompt`, under `grammar` if there is one.
    pub fn generate(
        &self,
        prompt: &[u32],
        grammar: Option<&Grammar>,
        params: &SamplingParams,
    ) -> Result<Generation> {
        self.stream(prompt, grammar, params, |_, _| ControlFlow::Continue(()))
    }

    /// Like [`generate`](Self::generate), and hands `on_text` each new piece of text with the
    /// index of its output. The pieces join to the final text; a beam search gives them only at
    /// the end. `ControlFlow::Break` ends the request.
    pub fn stream(
        &self,
        prompt: &[u32],
        grammar: Option<&Grammar>,
        params: &SamplingParams,
        mut on_text: impl FnMut(usize, &str) -> ControlFlow<()>,
    ) -> Result<Generation> {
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
        stats.prompt_time = start.elapsed();

        let root = Sequence::new(&job, cache);
        if let Some(width) = params.beam_width {
            output.completions = beam::search(self.model, &job, root, width, stats)?;
            let mut texts = output.completions.iter().map(|best| &best.text).enumerate();
            let _ = texts.try_for_each(|(index, text)| on_text(index, text));
        } else {
            let mut sequences = vec![root; params.n];
            self.sample(&job, &mut sequences, stats, &mut on_text)?;
            output.completions = sequences.into_iter().map(Sequence::into_completion).collect();
        }
        stats.decode_time = start.elapsed() - stats.prompt_time;
        stats.prompt_tokens = prompt.len();
        stats.output_tokens = output.completions.iter().map(|each| each.tokens.len()).sum();
        Ok(output)
    }

    /// The cache after `tokens`.
    fn read(&self, tokens: &[u32]) -> Result<M::Cache> {
        let known = self.prefix.as_ref().and_then(|(prefix, cache)| {
            Some((tokens.strip_prefix(prefix.as_slice())?, cache.clone()))
        });
        let (rest, mut cache) = known.unwrap_or_else(|| (tokens, self.model.new_cache()));
        for chunk in rest.chunks(CHUNK) {
            self.model.forward(chunk, &mut cache)?;
        }
        Ok(cache)
    }

    /// Feeds all of `tokens` but the last, and reports on all but the first.
    fn score(
        &self,
        tokens: &[u32],
        cache: &mut M::Cache,
        alternatives: i64,
    ) -> Result<Vec<Logprobs>> {
        let mut reports = Vec::new();
        for (fed, next) in tokens[..tokens.len() - 1].chunks(CHUNK).zip(tokens[1..].chunks(CHUNK)) {
            let logits = self.model.forward_each(fed, cache)?;
            for (row, &token) in next.iter().enumerate() {
                reports.push(Distribution::read(&logits, row)?.report(token, alternatives));
            }
        }
        Ok(reports)
    }

    fn sample(
        &self,
        job: &Job,
        sequences: &mut [Sequence<M::Cache>],
        stats: &mut Stats,
        on_text: &mut impl FnMut(usize, &str) -> ControlFlow<()>,
    ) -> Result<()> {
        let seed = job.params.seed.filter(|&seed| seed != -1);
        let seed = seed.map_or_else(|| fastrand::u64(..), |seed| seed as u64);
        let mut rngs: Vec<_> = (0..sequences.len() as u64)
            .map(|index| fastrand::Rng::with_seed(seed.wrapping_add(index)))
            .collect();
        loop {
            for (index, sequence) in sequences.iter_mut().enumerate() {
                self.write_forced(job, sequence, stats)?;
                let text = sequence.take_settled_text(job);
                if !text.is_empty() && on_text(index, &text).is_break() {
                    return Ok(());
                }
            }
            let (mut live, mut rngs): (Vec<_>, Vec<_>) =
                sequences.iter_mut().zip(&mut rngs).filter(|row| row.0.finish.is_none()).unzip();
            if live.is_empty() {
                return Ok(());
            }
            self.step(job, &mut live, &mut rngs, stats)?;
        }
    }

    /// Writes what needs no choice: the end of a thought that is over budget, then forced text.
    fn write_forced(
        &self,
        job: &Job,
        sequence: &mut Sequence<M::Cache>,
        stats: &mut Stats,
    ) -> Result<()> {
        if sequence.finish.is_none() {
            let tokens = sequence.end_of_thought(job)?;
            self.write(job, sequence, &tokens, stats)?;
        }
        if let Some(guide) = &mut sequence.guide
            && sequence.finish.is_none()
            && job.params.fast_forward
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
            if sequence.finish.is_some() || sequence.fitting(&[token]) == 0 {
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

    /// One forward pass, and one more token for each row.
    fn step(
        &self,
        job: &Job,
        rows: &mut [&mut Sequence<M::Cache>],
        rngs: &mut [&mut fastrand::Rng],
        stats: &mut Stats,
    ) -> Result<()> {
        let params = job.params;
        let (logits, mut masks) = advance(self.model, rows, stats)?;
        let mut raw = Vec::new();
        if params.logprobs.is_some() {
            raw = (0..rows.len())
                .map(|row| Distribution::read(&logits, row))
                .collect::<Result<_>>()?;
        }
        let logits = timed(&mut stats.mask_time, || masks.apply(logits))?;
        // A plain greedy choice is made on the device, and only the token comes back.
        let is_plain = params.is_greedy() && params.adjustments().iter().all(|(_, set)| !set);
        let best = if is_plain { sampler::best_tokens(&logits)? } else { vec![None; rows.len()] };

        for (row, (sequence, rng)) in rows.iter_mut().zip(rngs).enumerate() {
            let mask = masks.row_mut(row);
            sequence.restrict(job, mask);
            let mut draw = |sequence: &Sequence<M::Cache>, mask: &[u32]| {
                let mut logits = sampler::read_row(&logits, row)?;
                sampler::adjust(&mut logits, params, job.prompt, &sequence.tokens);
                sampler::draw(&logits, mask, params, rng)
            };
            let mut token = match best[row].filter(|&token| mask::allows(mask, token)) {
                Some(token) => token,
                None => draw(sequence, mask)?,
            };
            if timed(&mut stats.mask_time, || sequence.fitting(&[token])) == 0 {
                timed(&mut stats.mask_time, || sequence.overrule(job, mask))?;
                token = draw(sequence, mask)?;
            }
            if let Some(alternatives) = params.logprobs {
                sequence.logprobs.push(raw[row].report(token, alternatives));
            }
            timed(&mut stats.mask_time, || sequence.push(job, token))?;
        }
        Ok(())
    }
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
        return Err(Error::Logits(format!("have {count} rows for a batch of {}", rows.len())));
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
