//! Checks that each setting is in its range, and that the settings go together.

use std::fmt::Display;

use super::{RepetitionDetection, SamplingParams};
use crate::{Error, Result};

/// The most outputs or beams of one request. Each holds a cache and a row of logits, so this turns
/// a mistaken count into an error before it is allocated.
const MAX_SEQUENCES: usize = 16_384;

impl SamplingParams {
    /// Checks what can be checked without a model. Decoding does so itself.
    pub fn validate(&self) -> Result<()> {
        check_sequence_count("n", self.n)?;
        self.validate_distribution()?;
        self.validate_counts()?;
        self.validate_lists()?;
        if let Some(detection) = self.repetition_detection {
            detection.validate()?;
        }
        match self.beam_width {
            Some(width) => self.validate_beam_search(width),
            // Greedy outputs would all be the same.
            None => check("n", self.n, "1 at temperature 0", |n| n == 1 || !self.is_greedy()),
        }
    }

    /// Checks the settings that change how likely a token or a beam is.
    fn validate_distribution(&self) -> Result<()> {
        let is_penalty = |penalty: f64| penalty.abs() <= 2.0;
        let is_positive = |factor: f64| factor > 0.0 && factor.is_finite();
        check("temperature", self.temperature, "in [0, 2]", |t| (0.0..=2.0).contains(&t))?;
        check("top_k", self.top_k, "at least 1, or 0 for no limit", |k| k >= -1)?;
        check("top_p", self.top_p, "in (0, 1]", |p| p > 0.0 && p <= 1.0)?;
        check("min_p", self.min_p, "in [0, 1]", |p| (0.0..=1.0).contains(&p))?;
        check("presence_penalty", self.presence_penalty, "in [-2, 2]", is_penalty)?;
        check("frequency_penalty", self.frequency_penalty, "in [-2, 2]", is_penalty)?;
        check("repetition_penalty", self.repetition_penalty, "finite and above 0", is_positive)?;
        check("length_penalty", self.length_penalty, "finite", f64::is_finite)?;
        for &bias in self.logit_bias.values() {
            check("logit_bias", bias, "a number", |bias| !bias.is_nan())?;
        }
        Ok(())
    }

    /// Checks the settings that count tokens.
    fn validate_counts(&self) -> Result<()> {
        check_optional_limit("logprobs", self.logprobs)?;
        check_optional_limit("prompt_logprobs", self.prompt_logprobs)?;
        check_optional_limit("thinking_token_budget", self.thinking_token_budget)?;
        if let Some(max) = self.max_tokens {
            check("max_tokens", max, "at least 1", |max| max >= 1)?;
            let expected = format!("at most max_tokens ({max})");
            check("min_tokens", self.min_tokens, &expected, |min| min <= max)?;
        }
        Ok(())
    }

    /// Checks the lists and strings that must not be empty.
    fn validate_lists(&self) -> Result<()> {
        if self.stop.iter().any(String::is_empty) {
            return Err(Error::setting("stop", "cannot hold an empty string"));
        }
        if self.allowed_token_ids.as_ref().is_some_and(Vec::is_empty) {
            return Err(Error::setting("allowed_token_ids", "cannot be empty"));
        }
        if self.reasoning_end.is_empty() {
            return Err(Error::setting("reasoning_end", "cannot be empty"));
        }
        Ok(())
    }

    fn validate_beam_search(&self, width: usize) -> Result<()> {
        check_sequence_count("beam_width", width)?;
        check("n", self.n, &format!("at most beam_width ({width})"), |n| n <= width)?;
        match self.first_setting_that_beams_lack() {
            Some(name) => Err(Error::setting(name, "cannot be used with beam search")),
            None => Ok(()),
        }
    }

    /// The name of the first setting in use that a beam search would have to ignore.
    fn first_setting_that_beams_lack(&self) -> Option<&'static str> {
        if self.top_k > 0 {
            Some("top_k")
        } else if self.top_p < 1.0 {
            Some("top_p")
        } else if self.min_p > 0.0 {
            Some("min_p")
        } else if self.thinking_limit().is_some() {
            Some("thinking_token_budget")
        } else {
            self.first_logit_adjustment()
        }
    }
}

impl RepetitionDetection {
    fn validate(self) -> Result<()> {
        let max = self.max_pattern_size;
        let expected = format!("at most max_pattern_size ({max})");
        check("min_pattern_size", self.min_pattern_size, &expected, |min| min <= max)?;
        let is_off = max == 0;
        check("min_count", self.min_count, "at least 2", |count| count >= 2 || is_off)
    }
}

fn check_sequence_count(name: &'static str, count: usize) -> Result<()> {
    let expected = format!("in [1, {MAX_SEQUENCES}]");
    check(name, count, &expected, |count| (1..=MAX_SEQUENCES).contains(&count))
}

fn check_optional_limit(name: &'static str, limit: Option<i64>) -> Result<()> {
    let Some(limit) = limit else { return Ok(()) };
    check(name, limit, "at least 0, or -1 for no limit", |limit| limit >= -1)
}

/// Fails with "`name` must be `expected`, got `value`", unless `is_valid` holds of the value.
fn check<T: Copy + Display>(
    name: &'static str,
    value: T,
    expected: &str,
    is_valid: impl FnOnce(T) -> bool,
) -> Result<()> {
    if is_valid(value) {
        return Ok(());
    }
    Err(Error::setting(name, format!("must be {expected}, got {value}")))
}
