//! The ways to ask for text: one request, one request as a stream, or many in batches.
//!
//! Each is the same loop. A request is started, which reads its prompt. Then forced text is written
//! and the model takes a step, in turn, until every output of the request has ended.

use std::ops::ControlFlow;
use std::sync::Mutex;

use sgc_runtime::Grammar;
use sgc_tokenizer::Tokenizer;

use crate::active::ActiveRequest;
use crate::batch::Batch;
use crate::draft::PassCosts;
use crate::prompt::{CachedPrefix, cache_after};
use crate::request::{CheckedRequest, check_token_ids};
use crate::step::Stepper;
use crate::{
    Completion, Error, Generation, MaskReport, Model, Request, Result, SamplingParams, mask_report,
};

/// Runs requests on one model.
pub struct Decoder<'a, M: Model> {
    model: &'a M,
    tokenizer: &'a Tokenizer,
    prefix: Option<CachedPrefix<M::Cache>>,
    /// What drafts have been seen to cost. Every request adds to it.
    costs: Mutex<PassCosts>,
}

impl<'a, M: Model> Decoder<'a, M> {
    /// A decoder for a model and its own tokenizer.
    pub fn new(model: &'a M, tokenizer: &'a Tokenizer) -> Self {
        Self { model, tokenizer, prefix: None, costs: Mutex::default() }
    }

    /// Reads `prefix` at once, so that a prompt which starts with it costs only the rest. It
    /// replaces the prefix before it. One that fills the model's context is not read, since every
    /// request that starts with it is refused.
    pub fn cache_prefix(&mut self, prefix: &[u32]) -> Result<()> {
        check_token_ids(prefix, self.tokenizer).map_err(Error::prompt)?;
        let fits = self.model.context_length().is_none_or(|context| prefix.len() < context);
        if prefix.is_empty() || !fits {
            self.prefix = None;
            return Ok(());
        }
        // The prefix may be a whole prompt, whose last token is fed with its first step.
        let tokens = prefix[..prefix.len() - 1].to_vec();
        let cache = cache_after(self.model, self.prefix.as_ref(), &tokens)?;
        self.prefix = Some(CachedPrefix { tokens, cache });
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
        let mut active = self.start(Request::new(prompt, grammar, params))?;
        let mut stepper = Stepper::new(self.model, &self.costs);
        stepper.reserve(active.live_outputs(), &active.request);
        loop {
            active.write_forced_text(self.model);
            let flow = active.stream_new_text(&mut on_text);
            if flow.is_break() || !active.needs_step() {
                return active.finish();
            }
            stepper.step(&mut [&mut active])?;
        }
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
        let mut batch = Batch::new(self.model, Stepper::new(self.model, &self.costs));
        let mut next_to_deliver = 0;
        while waiting.peek().is_some() || !batch.is_empty() {
            let has_room = batch.live_outputs() < batch_size.max(1);
            if has_room && let Some((index, request)) = waiting.next() {
                batch.admit(index, self.start(request));
            } else {
                batch.step()?;
            }
            while let Some(result) = batch.take_result(next_to_deliver) {
                if on_result(next_to_deliver, result).is_break() {
                    return Ok(());
                }
                next_to_deliver += 1;
            }
        }
        Ok(())
    }

    /// How much probability the masks removed from an output of `request`, and where they overruled
    /// the model's first choice. The model reads the prompt and the output once more for this.
    pub fn mask_report(&self, request: Request<'_>, output: &Completion) -> Result<MaskReport> {
        let request = CheckedRequest::new(request, self.model, self.tokenizer)?;
        mask_report::measure(self.model, self.prefix.as_ref(), &request, &output.tokens)
    }

    fn start<'r>(&'r self, request: Request<'r>) -> Result<ActiveRequest<'r, M::Cache>> {
        let request = CheckedRequest::new(request, self.model, self.tokenizer)?;
        ActiveRequest::start(request, self.model, self.prefix.as_ref())
    }
}
