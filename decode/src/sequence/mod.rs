//! One output while it is being written: its tokens, its matchers and the rules that end it.
//!
//! Every token, whether drawn, forced or chosen by a beam, goes through [`Sequence::push`]. A
//! sequence with a grammar finishes as complete only on an end token that the matcher accepted, or
//! at a stop string before which the matcher finds the text complete.

mod text;
mod thought;

use sgc_runtime::internal::draft_with_grounds;

use self::text::OutputText;
use self::thought::Thought;
use crate::draft::Draft;
use crate::mask::{allowed_tokens, forbid, intersect, overlaps};
use crate::matchers::Matchers;
use crate::request::CheckedRequest;
use crate::{Completion, FinishReason, Input, Logprobs, Result};

/// One output. A clone is a fork, which goes on independently.
#[derive(Clone)]
pub(crate) struct Sequence<Cache> {
    /// The model's state after the prompt and the output, less the tokens in `unfed`.
    pub(crate) cache: Cache,
    /// The latest tokens, which the model has not seen yet.
    pub(crate) unfed: Vec<u32>,
    /// The tokens that the next pass checks after those.
    pub(crate) draft: Draft,
    /// `None` if the request has no grammar.
    pub(crate) matchers: Option<Matchers>,
    pub(crate) tokens: Vec<u32>,
    /// An entry for each token, if the request asks for them.
    pub(crate) logprobs: Vec<Logprobs>,
    pub(crate) rng: fastrand::Rng,
    /// `None` while the output is being written.
    finish_reason: Option<FinishReason>,
    /// The reason to give once the text is complete. It is `Stop` until the budget or a repetition
    /// steers the text.
    reason_if_completed: FinishReason,
    /// The length of the text when the budget first refused the model's choice.
    overruled_at: Option<usize>,
    text: OutputText,
    thought: Thought,
}

impl<Cache> Sequence<Cache> {
    /// An empty output, whose `cache` holds all of the prompt but its last token.
    pub(crate) fn new(request: &CheckedRequest, cache: Cache) -> Self {
        let last_prompt_token = request.prompt[request.prompt.len() - 1];
        Self {
            cache,
            unfed: vec![last_prompt_token],
            draft: Draft::new(),
            matchers: request.initial_matchers.clone(),
            tokens: Vec::new(),
            logprobs: Vec::new(),
            rng: fastrand::Rng::with_seed(0),
            finish_reason: None,
            reason_if_completed: FinishReason::Stop,
            overruled_at: None,
            text: OutputText::default(),
            thought: Thought::after_prompt(request),
        }
    }

    /// Whether the output is still being written.
    pub(crate) fn is_live(&self) -> bool {
        self.finish_reason.is_none()
    }

    /// Guesses as many tokens as the output has room for and can afford, if each costs this share of
    /// a step. The model has `vocab` tokens, which may be fewer than the tokenizer has.
    pub(crate) fn guess(&mut self, request: &CheckedRequest, token_cost: f64, vocab: usize) {
        let room = request.max_tokens - self.tokens.len() - 1;
        let limit = self.draft.limit(token_cost).min(room);
        if let Some(matchers) = &mut self.matchers
            && request.params.fast_forward
            && limit > 0
        {
            // Some tokenizers have no encoder, and so no drafts of text.
            let encode =
                |text: &str| request.tokenizer.encode_continuation(text).unwrap_or_default();
            let matcher = &mut matchers.unbudgeted;
            let guesses = draft_with_grounds(matcher, request.prompt, &self.tokens, limit, encode);
            let known = guesses.into_iter().take_while(|&(token, _)| (token as usize) < vocab);
            self.draft.propose(known.collect());
        }
    }

    /// Has the next pass feed the last token again, with no draft after it.
    pub(crate) fn repeat_without_draft(&mut self, request: &CheckedRequest) {
        self.unfed.extend(self.tokens.last().or(request.prompt.last()));
        self.draft.pause();
    }

    /// This sequence's row in the next forward pass, with its draft.
    pub(crate) fn input(&mut self) -> Input<'_, Cache> {
        self.unfed.extend(self.draft.tokens());
        Input { tokens: &self.unfed, cache: &mut self.cache, drafted: self.draft.len() }
    }

    /// Narrows the mask for the token `ahead` places after the next, by `allowed_token_ids` and by
    /// `min_tokens`. The grammar wins any conflict, so a setting that would leave no token is skipped.
    pub(crate) fn narrow_by_settings(
        &self,
        request: &CheckedRequest,
        ahead: usize,
        mask: &mut [u32],
    ) {
        if let Some(allowed) = &request.allowed_mask
            && overlaps(mask, allowed)
        {
            intersect(mask, allowed);
        }
        let is_too_short = self.tokens.len() + ahead < request.params.min_tokens;
        if is_too_short && allowed_tokens(mask).any(|token| !request.is_end_token(token)) {
            for &token in &request.end_tokens {
                forbid(mask, token);
            }
        }
    }

    /// Fills `mask` with the tokens that the grammar, the budget and the settings all allow. With
    /// no grammar, it only narrows `mask` by the settings.
    pub(crate) fn fill_strictest_mask(
        &mut self,
        request: &CheckedRequest,
        mask: &mut [u32],
    ) -> Result<()> {
        if let Some(matchers) = &mut self.matchers {
            matchers.strictest().fill_bitmask(mask)?;
        }
        self.narrow_by_settings(request, 0, mask);
        Ok(())
    }

    /// How many of `tokens`, from the first on, the grammar and the budget would accept.
    pub(crate) fn count_acceptable(&mut self, tokens: &[u32]) -> usize {
        match &mut self.matchers {
            Some(matchers) => matchers.strictest().validate_tokens(tokens),
            None => tokens.len(),
        }
    }

    /// Whether the grammar and the budget would accept `token` next.
    pub(crate) fn accepts(&mut self, token: u32) -> bool {
        self.count_acceptable(&[token]) == 1
    }

    /// Records that the budget refused the model's choice.
    pub(crate) fn note_overruled_by_budget(&mut self) {
        self.overruled_at.get_or_insert(self.text.bytes().len());
        if self.reason_if_completed == FinishReason::Stop {
            self.reason_if_completed = FinishReason::Budget;
        }
    }

    /// Whether the output is in a thought that has used its budget.
    pub(crate) fn must_close_thought(&self, request: &CheckedRequest) -> bool {
        self.thought.has_used_budget(request.params)
    }

    /// The tokens of `reasoning_end`, if a thought has used its budget and the grammar accepts the
    /// tag here. Otherwise there are none.
    pub(crate) fn tokens_to_close_thought(&mut self, request: &CheckedRequest) -> Result<Vec<u32>> {
        if !self.must_close_thought(request) {
            return Ok(Vec::new());
        }
        // The tag may be a special token, or plain text that the grammar spells out.
        let tag = &request.params.reasoning_end;
        let as_plain_text = request.tokenizer.encode_continuation(tag).unwrap_or_default();
        let with_special_tokens = request.tokenizer.encode_chat(tag)?;
        for tokens in [with_special_tokens, as_plain_text] {
            let spelled = tokens.iter().flat_map(|&token| request.token_text(token));
            if spelled.eq(tag.as_bytes()) && self.count_acceptable(&tokens) == tokens.len() {
                return Ok(tokens);
            }
        }
        Ok(Vec::new())
    }

    /// Appends a token that the grammar and the budget accept, and ends the output if a rule says
    /// so.
    pub(crate) fn push(&mut self, request: &CheckedRequest, token: u32) -> Result<()> {
        if let Some(matchers) = &mut self.matchers {
            matchers.accept(token)?;
        }
        self.tokens.push(token);
        self.unfed.push(token);
        if request.is_end_token(token) {
            self.finish_reason = Some(self.reason_if_completed);
            return Ok(());
        }

        self.text.push_token(request.token_text(token));
        if let Some(stop_start) = self.find_stop(request)? {
            self.text.truncate(stop_start);
            self.finish_reason = Some(self.reason_if_completed);
            return Ok(());
        }

        self.thought = self.thought.after_token(&self.text, request.params);
        self.close_if_repeating(request)?;
        if self.is_live() && self.tokens.len() >= request.max_tokens {
            self.finish_reason = Some(FinishReason::Length);
        }
        Ok(())
    }

    /// Where the first stop string starts that the latest token has completed, and that follows a
    /// complete text.
    fn find_stop(&self, request: &CheckedRequest) -> Result<Option<usize>> {
        if self.tokens.len() <= request.params.min_tokens {
            return Ok(None);
        }
        let mut starts = Vec::new();
        for stop in &request.params.stop {
            starts.extend(self.text.new_occurrences(stop));
        }
        starts.sort_unstable();
        for start in starts {
            if self.is_complete_before(request, start)? {
                return Ok(Some(start));
            }
        }
        Ok(None)
    }

    /// Whether the grammar would accept the text cut off at byte `cut`.
    fn is_complete_before(&self, request: &CheckedRequest, cut: usize) -> Result<bool> {
        let Some(matchers) = &self.matchers else { return Ok(true) };
        // The cut may fall inside a token. That token is undone, and its first bytes are put back.
        let text = self.text.bytes();
        let mut kept_tokens = self.tokens.len();
        let mut kept_bytes = text.len();
        while kept_bytes > cut {
            kept_tokens -= 1;
            kept_bytes -= request.token_text(self.tokens[kept_tokens]).len();
        }
        matchers.is_complete_with(self.tokens.len() - kept_tokens, &text[kept_bytes..cut])
    }

    /// If the output has begun to repeat itself, makes it end as soon as it validly can.
    fn close_if_repeating(&mut self, request: &CheckedRequest) -> Result<()> {
        let Some(detection) = request.params.repetition_detection else { return Ok(()) };
        let is_closing = self.reason_if_completed == FinishReason::Repetition;
        if is_closing || !detection.matches(&self.tokens) {
            return Ok(());
        }
        self.reason_if_completed = FinishReason::Repetition;
        match &mut self.matchers {
            Some(matchers) => matchers.end_soonest()?,
            None => self.finish_reason = Some(FinishReason::Repetition),
        }
        Ok(())
    }

    /// The text that is new since the last call, and that no later token can change.
    pub(crate) fn take_settled_text(&mut self, request: &CheckedRequest) -> String {
        if self.is_live() {
            self.text.take_settled(&request.params.stop)
        } else {
            self.text.take_rest()
        }
    }

    pub(crate) fn into_completion(self, request: &CheckedRequest) -> Completion {
        let logprobs = self.logprobs.iter().map(|entry| entry.logprob);
        let cumulative_logprob = logprobs.reduce(|sum, logprob| sum + logprob);
        let text = self.text.bytes();
        // A stop string may have cut the text before that byte.
        let overruled_at = self.overruled_at.map(|offset| offset.min(text.len()));
        Completion {
            text: String::from_utf8_lossy(text).into_owned(),
            overruled_at,
            overruled_field: overruled_at.and_then(|end| request.grammar?.path_at(&text[..end])),
            tokens: self.tokens,
            finish_reason: self.finish_reason.unwrap_or(FinishReason::Abort),
            logprobs: self.logprobs,
            cumulative_logprob,
        }
    }
}
