//! One output while it is being written: its text, its matchers and the rules that end it.
//!
//! Every token, whether drawn, forced or chosen by a beam, goes through [`Sequence::push`]. A
//! sequence with a grammar finishes as complete only on an end token that the matcher accepted, or
//! at a stop string before which the matcher finds the text complete.

use crate::guide::Guide;
use crate::job::Job;
use crate::mask::{allowed_tokens, allows};
use crate::{Completion, FinishReason, Input, Logprobs, Result};

#[derive(Clone)]
pub(crate) struct Sequence<Cache> {
    pub(crate) cache: Cache,
    /// The tokens that the model has yet to see.
    pub(crate) unfed: Vec<u32>,
    pub(crate) guide: Option<Guide>,
    pub(crate) tokens: Vec<u32>,
    pub(crate) logprobs: Vec<Logprobs>,
    pub(crate) rng: fastrand::Rng,
    finish: Option<FinishReason>,
    /// What an end token will finish as.
    ending: FinishReason,
    text: Vec<u8>,
    /// How much of the text has been streamed.
    streamed: usize,
    /// The length in tokens of the open thought, if there is one.
    thought: Option<usize>,
}

impl<Cache> Sequence<Cache> {
    /// An empty output, whose `cache` holds all of the prompt but its last token.
    pub(crate) fn new(job: &Job, cache: Cache) -> Self {
        let mut thought = None;
        if job.params.thinking_limit().is_some() {
            let prompt: Vec<u8> = job.prompt.iter().flat_map(|&t| job.bytes(t)).copied().collect();
            let start = &job.params.reasoning_start;
            let is_open = start.is_empty()
                || occurrences(&prompt, start, 0).last()
                    > occurrences(&prompt, &job.params.reasoning_end, 0).last();
            thought = is_open.then_some(0);
        }
        Self {
            cache,
            unfed: job.prompt[job.prompt.len() - 1..].to_vec(),
            guide: job.guide.clone(),
            tokens: Vec::new(),
            logprobs: Vec::new(),
            rng: fastrand::Rng::with_seed(0),
            finish: None,
            ending: FinishReason::Stop,
            text: Vec::new(),
            streamed: 0,
            thought,
        }
    }

    pub(crate) fn is_live(&self) -> bool {
        self.finish.is_none()
    }

    pub(crate) fn input(&mut self) -> Input<'_, Cache> {
        Input::new(&self.unfed, &mut self.cache)
    }

    /// Narrows the grammar's mask by the settings. One that would leave no token yields.
    pub(crate) fn restrict(&self, job: &Job, mask: &mut [u32]) {
        if let Some(allowed) = &job.allowed
            && mask.iter().zip(allowed).any(|(word, allowed)| word & allowed != 0)
        {
            for (index, word) in mask.iter_mut().enumerate() {
                *word &= allowed.get(index).unwrap_or(&0);
            }
        }
        if self.tokens.len() < job.params.min_tokens && allowed_tokens(mask).any(|t| !job.is_end(t))
        {
            for &token in &job.end_tokens {
                if allows(mask, token) {
                    mask[token as usize / 32] &= !(1 << (token % 32));
                }
            }
        }
    }

    /// How many of `tokens` the grammar and the budget would take.
    pub(crate) fn fitting(&mut self, tokens: &[u32]) -> usize {
        self.guide.as_mut().map_or(tokens.len(), |guide| guide.strictest().validate_tokens(tokens))
    }

    /// Notes that the budget refused the model's choice, and gives the mask to choose from instead.
    pub(crate) fn overrule(&mut self, job: &Job, mask: &mut [u32]) -> Result<()> {
        if self.ending == FinishReason::Stop {
            self.ending = FinishReason::Budget;
        }
        self.fill_final_mask(job, mask)
    }

    /// The mask under the grammar, the budget and the settings together.
    pub(crate) fn fill_final_mask(&mut self, job: &Job, mask: &mut [u32]) -> Result<()> {
        if let Some(guide) = &mut self.guide {
            guide.strictest().fill_bitmask(mask)?;
        }
        self.restrict(job, mask);
        Ok(())
    }

    /// The tokens that close a thought which has used its budget, if the grammar takes them here.
    pub(crate) fn end_of_thought(&mut self, job: &Job) -> Result<Vec<u32>> {
        if self.thought.zip(job.params.thinking_limit()).is_some_and(|(used, limit)| used >= limit)
        {
            let tag = &job.params.reasoning_end;
            let as_text = job.tokenizer.encode_continuation(tag).unwrap_or_default();
            for tokens in [job.tokenizer.encode_chat(tag)?, as_text] {
                let spelled = tokens.iter().flat_map(|&token| job.bytes(token));
                if spelled.eq(tag.as_bytes()) && self.fitting(&tokens) == tokens.len() {
                    return Ok(tokens);
                }
            }
        }
        Ok(Vec::new())
    }

    /// Appends a token that the grammar and the budget allow.
    pub(crate) fn push(&mut self, job: &Job, token: u32) -> Result<()> {
        if let Some(guide) = &mut self.guide {
            guide.accept(token)?;
        }
        self.tokens.push(token);
        self.unfed.push(token);
        if job.is_end(token) {
            self.finish = Some(self.ending);
            return Ok(());
        }
        let seen = self.text.len();
        self.text.extend(job.bytes(token));
        if let Some(cut) = self.find_stop(job, seen)? {
            self.text.truncate(cut);
            self.finish = Some(self.ending);
            return Ok(());
        }
        if job.params.thinking_limit().is_some() {
            let wrote = |tag: &str| occurrences(&self.text, tag, seen).next().is_some();
            self.thought = match self.thought {
                Some(_) if wrote(&job.params.reasoning_end) => None,
                Some(used) => Some(used + 1),
                None => wrote(&job.params.reasoning_start).then_some(0),
            };
        }
        if self.ending != FinishReason::Repetition
            && job.params.repetition_detection.is_some_and(|rule| rule.matches(&self.tokens))
        {
            self.ending = FinishReason::Repetition;
            match &mut self.guide {
                Some(guide) => guide.hurry()?,
                None => self.finish = Some(self.ending),
            }
        }
        if self.tokens.len() >= job.max_tokens {
            self.finish.get_or_insert(FinishReason::Length);
        }
        Ok(())
    }

    /// Where the first stop string begins that ends after byte `seen` and follows a complete text.
    fn find_stop(&self, job: &Job, seen: usize) -> Result<Option<usize>> {
        if self.tokens.len() <= job.params.min_tokens {
            return Ok(None);
        }
        let stops = job.params.stop.iter();
        let mut cuts: Vec<_> = stops.flat_map(|stop| occurrences(&self.text, stop, seen)).collect();
        cuts.sort_unstable();
        let Some(guide) = &self.guide else { return Ok(cuts.first().copied()) };
        for cut in cuts {
            let (mut undone, mut start) = (0, self.text.len());
            while start > cut {
                undone += 1;
                start -= job.bytes(self.tokens[self.tokens.len() - undone]).len();
            }
            if guide.is_complete_with(undone, &self.text[start..cut])? {
                return Ok(Some(cut));
            }
        }
        Ok(None)
    }

    /// The text that is new since the last call and can no longer change: neither part of a
    /// character nor what may become a stop string.
    pub(crate) fn take_settled_text(&mut self, job: &Job) -> String {
        let mut new = &self.text[self.streamed..];
        if self.is_live() {
            let may_stop = |at: &usize| {
                job.params.stop.iter().any(|stop| stop.as_bytes().starts_with(&new[*at..]))
            };
            new = &new[..(0..new.len()).find(may_stop).unwrap_or(new.len())];
            let partial = new.utf8_chunks().last().map_or(0, |chunk| chunk.invalid().len());
            new = &new[..new.len() - partial];
        }
        self.streamed += new.len();
        String::from_utf8_lossy(new).into_owned()
    }

    pub(crate) fn into_completion(self) -> Completion {
        Completion {
            text: String::from_utf8_lossy(&self.text).into_owned(),
            tokens: self.tokens,
            finish_reason: self.finish.unwrap_or(FinishReason::Abort),
            cumulative_logprob: self
                .logprobs
                .iter()
                .map(|entry| entry.logprob)
                .reduce(|a, b| a + b),
            logprobs: self.logprobs,
        }
    }
}

/// The starts of the occurrences of `needle` that end after byte `seen`. An empty one has none.
fn occurrences(text: &[u8], needle: &str, seen: usize) -> impl Iterator<Item = usize> {
    let from = (seen + 1).saturating_sub(needle.len());
    (from..text.len())
        .filter(move |&at| !needle.is_empty() && text[at..].starts_with(needle.as_bytes()))
}
