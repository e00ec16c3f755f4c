//! The ways to ask for text, and the reading of prompts.

use std::collections::BTreeMap;
use std::ops::ControlFlow;

use sgc_runtime::Grammar;
use sgc_tokenizer::Tokenizer;

use crate::job::check_ids;
use crate::run::Run;
use crate::sampler::Distribution;
use crate::{Error, Generation, Logprobs, Model, Result, SamplingParams};

/// The most prompt tokens in one pass, which bounds the memory of attention and of the logits.
const CHUNK: usize = 256;

/// One request of many. See [`Decoder::generate_all`].
#[derive(Clone, Copy, Debug)]
pub struct Request<'a> {
    pub(crate) prompt: &'a [u32],
    pub(crate) grammar: Option<&'a Grammar>,
    pub(crate) params: &'a SamplingParams,
}

impl<'a> Request<'a> {
    /// A request to continue `prompt`, under `grammar` if there is one.
    pub fn new(
        prompt: &'a [u32],
        grammar: Option<&'a Grammar>,
        params: &'a SamplingParams,
    ) -> Self {
        Self { prompt, grammar, params }
    }
}

/// Runs requests on one model.
pub struct Decoder<'a, M: Model> {
    pub(crate) model: &'a M,
    pub(crate) tokenizer: &'a Tokenizer,
    /// The tokens that prompts are expected to start with, and the cache after them.
    prefix: Option<(Vec<u32>, M::Cache)>,
}

impl<'a, M: Model> Decoder<'a, M> {
    /// A decoder for a model and its own tokenizer.
    pub fn new(model: &'a M, tokenizer: &'a Tokenizer) -> Self {
        Self { model, tokenizer, prefix: None }
    }

    /// Reads `prefix` now, so that a prompt which starts with it costs only the rest. It replaces
    /// the prefix before it. One that fills the model's context is not read, since every request
    /// that starts with it is refused.
    pub fn cache_prefix(&mut self, prefix: &[u32]) -> Result<()> {
        check_ids(prefix, self.tokenizer).map_err(Error::prompt)?;
        let fits = self.model.context_length().is_none_or(|context| prefix.len() < context);
        self.prefix = match prefix {
            // The prefix may be a whole prompt, whose last token is fed with its first step.
            [head @ .., _] if fits => Some((head.to_vec(), self.read(head)?)),
            _ => None,
        };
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
        let mut run = self.start(Request::new(prompt, grammar, params))?;
        while self.settle(&mut run, &mut on_text) {
            self.step(&mut [&mut run])?;
        }
        run.finish()
    }

    /// Runs many requests, each with its own grammar and settings, and hands `on_result` the
    /// result of each in their order. `ControlFlow::Break` ends the work.
    ///
    /// Requests join while fewer than `batch_size` outputs are being written, and share each
    /// forward pass. One that fails does not stop the others; only a shared pass can fail the call.
    pub fn generate_all<'r>(
        &self,
        requests: impl IntoIterator<Item = Request<'r>>,
        batch_size: usize,
        mut on_result: impl FnMut(usize, Result<Generation>) -> ControlFlow<()>,
    ) -> Result<()> {
        let mut waiting = requests.into_iter().enumerate().peekable();
        let mut running: Vec<(usize, Run<M::Cache>)> = Vec::new();
        let (mut results, mut delivered) = (BTreeMap::new(), 0);
        while waiting.peek().is_some() || !running.is_empty() {
            let has_room =
                running.iter().map(|(_, run)| run.rows()).sum::<usize>() < batch_size.max(1);
            let mut unsettled = 0;
            if let Some((index, request)) = waiting.next_if(|_| has_room) {
                unsettled = running.len();
                match self.start(request) {
                    Ok(run) => running.push((index, run)),
                    Err(error) => results.extend([(index, Err(error))]),
                }
            } else {
                self.step(&mut running.iter_mut().map(|(_, run)| run).collect::<Vec<_>>())?;
            }
            let mut ignore = |_, _: &str| ControlFlow::Continue(());
            let ended = running.extract_if(unsettled.., |(_, run)| !self.settle(run, &mut ignore));
            results.extend(ended.map(|(index, run)| (index, run.finish())));
            while let Some(result) = results.remove(&delivered) {
                if on_result(delivered, result).is_break() {
                    return Ok(());
                }
                delivered += 1;
            }
        }
        Ok(())
    }

    /// The cache after `tokens`.
    pub(crate) fn read(&self, tokens: &[u32]) -> Result<M::Cache> {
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
    pub(crate) fn score(
        &self,
        tokens: &[u32],
        cache: &mut M::Cache,
        alternatives: i64,
    ) -> Result<Vec<Logprobs>> {
        let mut reports = Vec::new();
        for (fed, next) in tokens[..tokens.len() - 1].chunks(CHUNK).zip(tokens[1..].chunks(CHUNK)) {
            let logits = self.model.forward_each(fed, cache)?;
            for (row, &token) in next.iter().enumerate() {
                reports.push(Distribution::read(&logits.get(row)?)?.report(token, alternatives));
            }
        }
        Ok(reports)
    }
}
