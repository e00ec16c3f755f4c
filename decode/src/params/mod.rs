//! The settings of a request, with vLLM's names, meanings and ranges.

mod validate;

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use serde::{Deserialize, Deserializer, Serialize};

/// How to decode. Start from `SamplingParams::default()` and set fields, or deserialize it.
///
/// The grammar wins any conflict: a setting that would leave no token, or end an incomplete text,
/// is skipped for that step.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct SamplingParams {
    /// The number of outputs. Default 1.
    pub n: usize,
    /// Divides the logits; in [0, 2]. 0 is greedy, and anything else is at least 0.01. Default 1.
    pub temperature: f64,
    /// Keep the likeliest `top_k` tokens. 0 (the default) and -1 keep all.
    pub top_k: i64,
    /// Keep the fewest tokens whose probabilities sum to `top_p`; in (0, 1]. Default 1.
    pub top_p: f64,
    /// Drop tokens less than `min_p` times as likely as the best; in [0, 1]. Default 0.
    pub min_p: f64,
    /// Makes sampling repeatable. Output `i` uses `seed + i`. -1 is no seed.
    pub seed: Option<i64>,
    /// The most tokens in an output, the end token included. The default is 512 more than the
    /// grammar's shortest text needs. The model's context limits it too.
    pub max_tokens: Option<usize>,
    /// Hold back end tokens and stop strings until this many tokens are out.
    pub min_tokens: usize,
    /// End before any of these strings, provided that the text before it is complete.
    #[serde(deserialize_with = "one_or_many")]
    pub stop: Vec<String>,
    /// Subtracted from the logit of each token already in the output; in [-2, 2].
    pub presence_penalty: f64,
    /// Subtracted from a logit once for each time that its token is in the output; in [-2, 2].
    pub frequency_penalty: f64,
    /// Divides the positive logits, and multiplies the negative ones, of tokens in the prompt or
    /// the output. Above 0; default 1.
    pub repetition_penalty: f64,
    /// Added to the logits of these tokens, after clamping to [-100, 100].
    pub logit_bias: BTreeMap<u32, f64>,
    /// Use only these tokens. List an end token too, or the text runs as long as it may.
    pub allowed_token_ids: Option<Vec<u32>>,
    /// Report each token's log probability and this many alternatives; -1 is all.
    pub logprobs: Option<i64>,
    /// Like `logprobs`, for the prompt's tokens.
    pub prompt_logprobs: Option<i64>,
    /// Write `reasoning_end` once a thought has this many tokens. -1 is no limit.
    pub thinking_token_budget: Option<i64>,
    /// What opens a thought, in the prompt or the output. If it is empty, the output begins in
    /// one. Default `<think>`.
    pub reasoning_start: String,
    /// What closes a thought. Default `</think>`.
    pub reasoning_end: String,
    /// Close the text early when it loops.
    pub repetition_detection: Option<RepetitionDetection>,
    /// Search for the likeliest texts with this many beams, and give the best `n`. Nothing is
    /// sampled, so `temperature` and `seed` have no effect.
    pub beam_width: Option<usize>,
    /// A beam's score is its log probability over its length, prompt included, to this power.
    /// Default 1.
    pub length_penalty: f64,
    /// Steer the text to a valid ending within `max_tokens`. Default true. A grammar with a tool
    /// format also needs `budget_tool_calls`.
    pub token_budget: bool,
    /// Apply the token budget to a grammar with a tool format too. Default false, because a call
    /// that is cut off fails to parse, while one that is steered may have the wrong values.
    pub budget_tool_calls: bool,
    /// Save passes and logits with the help of the grammar: check drafts, or else feed forced text
    /// at once. Default true. Without it, each token takes one whole pass.
    pub fast_forward: bool,
}

impl Default for SamplingParams {
    fn default() -> Self {
        Self {
            n: 1,
            temperature: 1.0,
            top_k: 0,
            top_p: 1.0,
            min_p: 0.0,
            seed: None,
            max_tokens: None,
            min_tokens: 0,
            stop: Vec::new(),
            presence_penalty: 0.0,
            frequency_penalty: 0.0,
            repetition_penalty: 1.0,
            logit_bias: BTreeMap::new(),
            allowed_token_ids: None,
            logprobs: None,
            prompt_logprobs: None,
            thinking_token_budget: None,
            reasoning_start: "<think>".into(),
            reasoning_end: "</think>".into(),
            repetition_detection: None,
            beam_width: None,
            length_penalty: 1.0,
            token_budget: true,
            budget_tool_calls: false,
            fast_forward: true,
        }
    }
}

impl SamplingParams {
    pub(crate) fn is_greedy(&self) -> bool {
        self.temperature == 0.0
    }

    /// Whether the same request is expected to give the same output again.
    pub(crate) fn is_repeatable(&self) -> bool {
        self.is_greedy() || self.seed.is_some_and(|seed| seed != -1)
    }

    /// Whether a pass has to compute the logits of tokens that the grammar forbids.
    pub(crate) fn needs_every_logit(&self) -> bool {
        self.logprobs.is_some() || !self.fast_forward
    }

    /// Whether a setting changes the logits of particular tokens.
    pub(crate) fn adjusts_logits(&self) -> bool {
        self.first_logit_adjustment().is_some()
    }

    /// The name of the first setting in use that changes the logits of particular tokens.
    fn first_logit_adjustment(&self) -> Option<&'static str> {
        if !self.logit_bias.is_empty() {
            Some("logit_bias")
        } else if self.repetition_penalty != 1.0 {
            Some("repetition_penalty")
        } else if self.frequency_penalty != 0.0 {
            Some("frequency_penalty")
        } else if self.presence_penalty != 0.0 {
            Some("presence_penalty")
        } else {
            None
        }
    }

    /// The most tokens in a thought, if `thinking_token_budget` sets a limit.
    pub(crate) fn thinking_limit(&self) -> Option<usize> {
        usize::try_from(self.thinking_token_budget?).ok()
    }
}

/// When an output counts as looping: it ends in `min_count` copies of a run of tokens whose length
/// is from `min_pattern_size` to `max_pattern_size`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct RepetitionDetection {
    /// The shortest run. 0 means 1.
    pub min_pattern_size: usize,
    /// The longest run. 0 turns detection off.
    pub max_pattern_size: usize,
    /// The number of copies, at least 2.
    pub min_count: usize,
}

impl RepetitionDetection {
    /// Detects `min_count` copies of a run whose length is in `sizes`.
    pub fn new(sizes: RangeInclusive<usize>, min_count: usize) -> Self {
        Self { min_pattern_size: *sizes.start(), max_pattern_size: *sizes.end(), min_count }
    }

    /// Whether `tokens` end in a loop.
    pub(crate) fn matches(self, tokens: &[u32]) -> bool {
        let shortest = self.min_pattern_size.max(1);
        let longest = self.max_pattern_size.min(tokens.len() / self.min_count.max(1));
        (shortest..=longest).any(|size| {
            // The tail is copies of one run exactly if it equals itself shifted by that run.
            let tail = &tokens[tokens.len() - size * self.min_count..];
            tail[size..] == tail[..tail.len() - size]
        })
    }
}

/// Reads a list of strings, or one string as a list of one.
fn one_or_many<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "expected a string or a list of strings")]
    enum Strings {
        One(String),
        Many(Vec<String>),
    }
    Ok(match Strings::deserialize(deserializer)? {
        Strings::One(string) => vec![string],
        Strings::Many(strings) => strings,
    })
}
