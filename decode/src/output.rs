//! What decoding gives back.

use std::ops::AddAssign;
use std::time::{Duration, Instant};

use sgc_runtime::{Grammar, Parsed};

use crate::Result;

/// The result of one request.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Generation {
    /// The `n` outputs. A beam search lists the best first, and may find fewer, but never none.
    pub completions: Vec<Completion>,
    /// With `prompt_logprobs`, an entry for each prompt token but the first.
    pub prompt_logprobs: Vec<Logprobs>,
    /// Counts and times.
    pub stats: Stats,
}

/// One output.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Completion {
    /// The tokens' bytes joined, without the end token or a stop string. Other special tokens
    /// stand as their names.
    pub text: String,
    /// Every token generated, the end token included.
    pub tokens: Vec<u32>,
    /// Why the output ended.
    pub finish_reason: FinishReason,
    /// The byte of `text` at which the token budget first changed the model's choice, if it did.
    /// From there on, numbers and choices may differ from what the model meant.
    pub overruled_at: Option<usize>,
    /// The [path](Grammar::path_at) of the field that holds that byte, such as `$.amount`.
    pub overruled_field: Option<String>,
    /// With `logprobs`, an entry for each token.
    pub logprobs: Vec<Logprobs>,
    /// The sum of the tokens' log probabilities, with `logprobs` or beam search.
    pub cumulative_logprob: Option<f64>,
}

impl Completion {
    /// What the output says, by the `grammar` that it was written under.
    ///
    /// Unlike [`Grammar::parse`], this knows how the output ended. One that was cut off is an
    /// error, and so is a turn in a tool format that the token budget has overruled.
    pub fn parse(&self, grammar: &Grammar) -> Result<Parsed> {
        // What is left of a turn may be whole as it stands, and still lack some of its calls.
        if !self.finish_reason.is_complete() {
            return Err(sgc_runtime::Error::Unfinished.into());
        }
        Ok(grammar.parse_budgeted(&self.text, self.overruled_at)?)
    }
}

/// Why an output ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FinishReason {
    /// The model ended the text, or wrote a stop string.
    Stop,
    /// The model chose a token after which the text could not be closed in `max_tokens`, so the
    /// budget overruled it.
    Budget,
    /// The output began to repeat itself, and was closed in the fewest tokens.
    Repetition,
    /// `max_tokens` cut the text short. This happens only with no budget or no grammar.
    Length,
    /// The caller stopped the stream.
    Abort,
}

impl FinishReason {
    /// Whether the text is whole, and so in the grammar's language.
    pub fn is_complete(self) -> bool {
        matches!(self, Self::Stop | Self::Budget | Self::Repetition)
    }

    /// The name in JSON output.
    pub fn name(self) -> &'static str {
        match self {
            Self::Stop => "stop",
            Self::Budget => "budget",
            Self::Repetition => "repetition",
            Self::Length => "length",
            Self::Abort => "abort",
        }
    }
}

/// How likely the model found one token, before the mask and every sampling setting.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Logprobs {
    /// The token.
    pub token: u32,
    /// The natural logarithm of its probability.
    pub logprob: f64,
    /// Its place among all tokens; 1 is the likeliest.
    pub rank: usize,
    /// The likeliest tokens with their log probabilities, best first.
    pub top: Vec<(u32, f64)>,
}

/// Counts and times of one request, or a sum of them.
///
/// Requests that share a pass each count it, and split its time. A GPU works while the host goes
/// on, so on a GPU `mask_time` counts only the host's work.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Stats {
    /// The prompt's length.
    pub prompt_tokens: usize,
    /// The tokens of all the outputs.
    pub output_tokens: usize,
    /// Tokens of forced text that needed no pass of their own.
    pub forced_tokens: usize,
    /// Tokens that were guessed, and checked by a pass.
    pub drafted_tokens: usize,
    /// Drafted tokens that were right, each of which has saved a pass. Some are forced text.
    pub accepted_tokens: usize,
    /// Forward passes after the prompt.
    pub passes: usize,
    /// Time spent reading the prompt.
    pub prompt_time: Duration,
    /// Time from the end of the prompt to the end of the request.
    pub decode_time: Duration,
    /// The part of `decode_time` spent filling masks and advancing matchers.
    pub mask_time: Duration,
    /// The part of `decode_time` spent finding and encoding drafts and forced text.
    pub fast_forward_time: Duration,
}

impl AddAssign for Stats {
    fn add_assign(&mut self, other: Self) {
        self.prompt_tokens += other.prompt_tokens;
        self.output_tokens += other.output_tokens;
        self.forced_tokens += other.forced_tokens;
        self.drafted_tokens += other.drafted_tokens;
        self.accepted_tokens += other.accepted_tokens;
        self.passes += other.passes;
        self.prompt_time += other.prompt_time;
        self.decode_time += other.decode_time;
        self.mask_time += other.mask_time;
        self.fast_forward_time += other.fast_forward_time;
    }
}

/// Runs `work` and adds its time to `total`.
pub(crate) fn timed<T>(total: &mut Duration, work: impl FnOnce() -> T) -> T {
    let start = Instant::now();
    let result = work();
    *total += start.elapsed();
    result
}
