//! The settings of a request, with vLLM's names, meanings and ranges.

use std::collections::BTreeMap;
use std::fmt::Display;

use serde::{Deserialize, Deserializer, Serialize};

use crate::{Error, Result};

/// The most outputs or beams of one request. Each holds a cache and a row of logits.
const MAX_SEQUENCES: usize = 16_384;

/// How to decode. Start from `SamplingParams::default()` and set fields, or deserialize it.
///
/// The grammar wins any conflict: a setting that would leave no token, or end an incomplete text,
/// yields for that step.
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
    /// The same, once for each time that the token is in the output; in [-2, 2].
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
    /// The same for the prompt's tokens.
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
    /// Steer the text to a valid ending within `max_tokens`. Default true.
    pub token_budget: bool,
    /// Feed the text that the grammar forces in one pass. Default true.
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
            fast_forward: true,
        }
    }
}

impl SamplingParams {
    /// Checks what can be checked without a model. Decoding does so itself.
    pub fn validate(&self) -> Result<()> {
        let sequences = format!("in [1, {MAX_SEQUENCES}]");
        check("n", self.n, &sequences, |n| (1..=MAX_SEQUENCES).contains(n))?;
        check("temperature", self.temperature, "in [0, 2]", |t| (0.0..=2.0).contains(t))?;
        check("top_k", self.top_k, "at least 1, or 0 for no limit", |&k| k >= -1)?;
        check("top_p", self.top_p, "in (0, 1]", |&p| p > 0.0 && p <= 1.0)?;
        check("min_p", self.min_p, "in [0, 1]", |p| (0.0..=1.0).contains(p))?;
        check("presence_penalty", self.presence_penalty, "in [-2, 2]", |p| p.abs() <= 2.0)?;
        check("frequency_penalty", self.frequency_penalty, "in [-2, 2]", |p| p.abs() <= 2.0)?;
        let positive = |p: &f64| *p > 0.0 && p.is_finite();
        check("repetition_penalty", self.repetition_penalty, "finite and above 0", positive)?;
        check("length_penalty", self.length_penalty, "finite", |p| p.is_finite())?;
        for &bias in self.logit_bias.values() {
            check("logit_bias", bias, "a number", |bias| !bias.is_nan())?;
        }
        for (name, count) in [
            ("logprobs", self.logprobs),
            ("prompt_logprobs", self.prompt_logprobs),
            ("thinking_token_budget", self.thinking_token_budget),
        ] {
            check(name, count.unwrap_or(0), "at least 0, or -1 for no limit", |&n| n >= -1)?;
        }
        if let Some(max) = self.max_tokens {
            check("max_tokens", max, "at least 1", |&max| max >= 1)?;
            let range = format!("at most max_tokens ({max})");
            check("min_tokens", self.min_tokens, &range, |&min| min <= max)?;
        }
        if self.stop.iter().any(String::is_empty) {
            return Err(Error::setting("stop", "cannot hold an empty string"));
        }
        if self.allowed_token_ids.as_ref().is_some_and(Vec::is_empty) {
            return Err(Error::setting("allowed_token_ids", "cannot be empty"));
        }
        if self.reasoning_end.is_empty() {
            return Err(Error::setting("reasoning_end", "cannot be empty"));
        }
        if let Some(detection) = self.repetition_detection {
            detection.validate()?;
        }
        let Some(width) = self.beam_width else {
            return check("n", self.n, "1 at temperature 0", |&n| n == 1 || !self.is_greedy());
        };
        check("beam_width", width, &sequences, |width| (1..=MAX_SEQUENCES).contains(width))?;
        check("n", self.n, &format!("at most beam_width ({width})"), |&n| n <= width)?;
        let sampling_only = [
            ("top_k", self.top_k > 0),
            ("top_p", self.top_p < 1.0),
            ("min_p", self.min_p > 0.0),
            ("thinking_token_budget", self.thinking_limit().is_some()),
        ];
        match sampling_only.into_iter().chain(self.adjustments()).find(|&(_, set)| set) {
            Some((name, _)) => Err(Error::setting(name, "cannot be used with beam search")),
            None => Ok(()),
        }
    }

    pub(crate) fn is_greedy(&self) -> bool {
        self.temperature == 0.0
    }

    /// The settings that change single logits, and whether each is in use.
    pub(crate) fn adjustments(&self) -> [(&'static str, bool); 4] {
        [
            ("logit_bias", !self.logit_bias.is_empty()),
            ("repetition_penalty", self.repetition_penalty != 1.0),
            ("frequency_penalty", self.frequency_penalty != 0.0),
            ("presence_penalty", self.presence_penalty != 0.0),
        ]
    }

    pub(crate) fn thinking_limit(&self) -> Option<usize> {
        self.thinking_token_budget.and_then(|limit| limit.try_into().ok())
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
    pub fn new(sizes: std::ops::RangeInclusive<usize>, min_count: usize) -> Self {
        Self { min_pattern_size: *sizes.start(), max_pattern_size: *sizes.end(), min_count }
    }

    fn validate(self) -> Result<()> {
        let max = self.max_pattern_size;
        let range = format!("at most max_pattern_size ({max})");
        check("min_pattern_size", self.min_pattern_size, &range, |&min| min <= max)?;
        check("min_count", self.min_count, "at least 2", |&count| count >= 2 || max == 0)
    }

    pub(crate) fn matches(self, tokens: &[u32]) -> bool {
        let longest = self.max_pattern_size.min(tokens.len() / self.min_count.max(1));
        (self.min_pattern_size.max(1)..=longest).any(|size| {
            let tail = &tokens[tokens.len() - size * self.min_count..];
            tail[size..] == tail[..tail.len() - size]
        })
    }
}

fn check<T: Display>(
    name: &'static str,
    value: T,
    expected: &str,
    holds: impl FnOnce(&T) -> bool,
) -> Result<()> {
    if holds(&value) {
        return Ok(());
    }
    Err(Error::setting(name, format!("must be {expected}, got {value}")))
}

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
