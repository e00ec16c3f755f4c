//! A request under way, from its prompt to its result.
//!
//! The prompt is read once, and its cache is forked for each output. A beam search runs to its end
//! as soon as it starts. Any other request grows by turns: it writes the text that is forced, and
//! then a [`Stepper`](crate::step::Stepper) has the model choose more tokens for each output.

use std::ops::ControlFlow;
use std::time::Instant;

use crate::forced::write_forced_text;
use crate::prompt::{CachedPrefix, cache_after, feed_with_logprobs};
use crate::request::CheckedRequest;
use crate::sequence::Sequence;
use crate::{Error, Generation, Model, Result, SamplingParams, beam};

/// A request whose prompt has been read.
pub(crate) struct ActiveRequest<'a, Cache> {
    pub(crate) request: CheckedRequest<'a>,
    /// The outputs, ended ones included. A beam search leaves none.
    pub(crate) sequences: Vec<Sequence<Cache>>,
    /// The result so far. Only a beam search adds its completions before the request is finished.
    pub(crate) generation: Generation,
    /// An error that ends this request, but not the others in its batch.
    pub(crate) error: Option<Error>,
}

impl<'a, Cache: Clone> ActiveRequest<'a, Cache> {
    /// Reads the prompt and sets up the outputs.
    pub(crate) fn start(
        request: CheckedRequest<'a>,
        model: &impl Model<Cache = Cache>,
        prefix: Option<&CachedPrefix<Cache>>,
    ) -> Result<Self> {
        let CheckedRequest { prompt, params, .. } = request;
        let mut generation = Generation::default();
        let stats = &mut generation.stats;

        let started = Instant::now();
        let cache = match params.prompt_logprobs {
            None => cache_after(model, prefix, &prompt[..prompt.len() - 1])?,
            // The cached prefix has kept no logits, so the whole prompt is fed.
            Some(alternatives) => {
                let mut cache = model.new_cache();
                generation.prompt_logprobs =
                    feed_with_logprobs(model, prompt, &mut cache, alternatives)?;
                cache
            }
        };
        stats.prompt_tokens = prompt.len();
        stats.prompt_time = started.elapsed();

        let empty = Sequence::new(&request, cache);
        let mut sequences = Vec::new();
        match params.beam_width {
            Some(width) => {
                generation.completions = beam::search(model, &request, empty, width, stats)?;
            }
            None => sequences = seeded_forks(empty, params),
        }
        stats.decode_time = started.elapsed() - stats.prompt_time;
        Ok(Self { request, sequences, generation, error: None })
    }

    /// The number of outputs that are still being written.
    pub(crate) fn live_outputs(&self) -> usize {
        self.sequences.iter().filter(|sequence| sequence.is_live()).count()
    }

    pub(crate) fn live(&mut self) -> impl Iterator<Item = &mut Sequence<Cache>> {
        self.sequences.iter_mut().filter(|sequence| sequence.is_live())
    }

    pub(crate) fn needs_step(&self) -> bool {
        self.error.is_none() && self.live_outputs() > 0
    }

    /// Writes to each output the tokens that need no choice by the model.
    pub(crate) fn write_forced_text(&mut self, model: &impl Model<Cache = Cache>) {
        if self.error.is_some() {
            return;
        }
        let started = Instant::now();
        let stats = &mut self.generation.stats;
        for sequence in &mut self.sequences {
            if let Err(error) = write_forced_text(model, &self.request, sequence, stats) {
                self.error = Some(error);
                break;
            }
        }
        stats.decode_time += started.elapsed();
    }

    /// Hands `on_text` the text that each output has gained, unless the request has failed.
    pub(crate) fn stream_new_text(
        &mut self,
        on_text: &mut impl FnMut(usize, &str) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        if self.error.is_some() {
            return ControlFlow::Continue(());
        }
        // A beam search needs no step, so its texts come through here only once.
        for (index, completion) in self.generation.completions.iter().enumerate() {
            if !completion.text.is_empty() {
                on_text(index, &completion.text)?;
            }
        }
        for (index, sequence) in self.sequences.iter_mut().enumerate() {
            let text = sequence.take_settled_text(&self.request);
            if !text.is_empty() {
                on_text(index, &text)?;
            }
        }
        ControlFlow::Continue(())
    }

    /// The request's result. An output that is still being written counts as aborted.
    pub(crate) fn finish(self) -> Result<Generation> {
        if let Some(error) = self.error {
            return Err(error);
        }
        let mut generation = self.generation;
        for sequence in self.sequences {
            generation.completions.push(sequence.into_completion(&self.request));
        }
        generation.stats.output_tokens =
            generation.completions.iter().map(|completion| completion.tokens.len()).sum();
        Ok(generation)
    }
}

/// The `n` outputs of a request. Output `i` draws with the seed plus `i`.
fn seeded_forks<Cache: Clone>(
    empty: Sequence<Cache>,
    params: &SamplingParams,
) -> Vec<Sequence<Cache>> {
    let seed = match params.seed {
        None | Some(-1) => fastrand::i64(..),
        Some(seed) => seed,
    };
    let mut sequences = vec![empty; params.n];
    for (sequence, index) in sequences.iter_mut().zip(0..) {
        sequence.rng.seed(seed.wrapping_add(index) as u64);
    }
    sequences
}
