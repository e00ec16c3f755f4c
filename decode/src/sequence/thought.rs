//! Counts the tokens of a model's thought, for the setting `thinking_token_budget`.
//!
//! A thought is the text between `reasoning_start` and `reasoning_end`, such as `<think>` and
//! `</think>`. A chat template may open one in the prompt. Without the setting nothing is counted,
//! and the thought stays closed.

use super::text::{OutputText, occurrences};
use crate::SamplingParams;
use crate::request::CheckedRequest;

/// Whether an output is inside a thought.
#[derive(Clone, Copy)]
pub(super) enum Thought {
    Closed,
    Open {
        /// The output's tokens in this thought so far.
        tokens: usize,
    },
}

impl Thought {
    /// A thought is open if the prompt's last tag opens one, or if thoughts have no opening tag.
    pub(super) fn after_prompt(request: &CheckedRequest) -> Self {
        let params = request.params;
        if params.thinking_limit().is_none() {
            return Self::Closed;
        }
        let mut prompt = Vec::new();
        for &token in request.prompt {
            prompt.extend(request.token_text(token));
        }
        // `None`, for a tag that does not occur, is less than any position.
        let last_start = occurrences(&prompt, &params.reasoning_start).last();
        let last_end = occurrences(&prompt, &params.reasoning_end).last();
        if params.reasoning_start.is_empty() || last_start > last_end {
            Self::Open { tokens: 0 }
        } else {
            Self::Closed
        }
    }

    /// The state after the latest token of `text`.
    pub(super) fn after_token(self, text: &OutputText, params: &SamplingParams) -> Self {
        if params.thinking_limit().is_none() {
            return self;
        }
        let has_just_written = |tag: &str| text.new_occurrences(tag).next().is_some();
        match self {
            Self::Open { .. } if has_just_written(&params.reasoning_end) => Self::Closed,
            Self::Open { tokens } => Self::Open { tokens: tokens + 1 },
            Self::Closed if has_just_written(&params.reasoning_start) => Self::Open { tokens: 0 },
            Self::Closed => Self::Closed,
        }
    }

    pub(super) fn has_used_budget(self, params: &SamplingParams) -> bool {
        match (self, params.thinking_limit()) {
            (Self::Open { tokens }, Some(limit)) => tokens >= limit,
            _ => false,
        }
    }
}
