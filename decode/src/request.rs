//! A request, as the caller gives it and after it is checked against a model and its tokenizer.

use sgc_runtime::Grammar;
use sgc_runtime::internal::{shown_bytes, turn_syntax};
use sgc_tokenizer::Tokenizer;

use crate::mask::mask_of;
use crate::matchers::Matchers;
use crate::{Error, Model, Result, SamplingParams};

/// How many tokens the default `max_tokens` allows beyond the shortest output. It is enough for a
/// typical answer, and still stops a model that would write on for ever.
const DEFAULT_SPARE_TOKENS: usize = 512;

/// One request of many. See [`Decoder::generate_all`](crate::Decoder::generate_all).
#[derive(Clone, Copy, Debug)]
pub struct Request<'a> {
    prompt: &'a [u32],
    grammar: Option<&'a Grammar>,
    params: &'a SamplingParams,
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

    /// Checks the settings, and that every id in the request is a token.
    fn validate(&self, tokenizer: &Tokenizer) -> Result<()> {
        self.params.validate()?;
        if self.prompt.is_empty() {
            return Err(Error::prompt("is empty"));
        }
        check_token_ids(self.prompt, tokenizer).map_err(Error::prompt)?;
        check_token_ids(self.params.logit_bias.keys(), tokenizer)
            .map_err(|problem| Error::setting("logit_bias", problem))?;
        check_token_ids(self.params.allowed_token_ids.iter().flatten(), tokenizer)
            .map_err(|problem| Error::setting("allowed_token_ids", problem))
    }

    fn has_budget(&self) -> Result<bool> {
        let has_tool_format = self.grammar.map(turn_syntax).transpose()?.flatten().is_some();
        Ok(self.params.token_budget && (self.params.budget_tool_calls || !has_tool_format))
    }

    /// The most tokens that an output may have, given that the shortest valid one has `shortest`.
    fn max_tokens(&self, shortest: usize, context_length: Option<usize>) -> Result<usize> {
        // Without the budget a text may be cut short, so one token of room will do.
        let needed = if self.has_budget()? { shortest } else { 1 };
        let default = shortest.max(self.params.min_tokens).saturating_add(DEFAULT_SPARE_TOKENS);
        let max_tokens = self.params.max_tokens.unwrap_or(default);
        if max_tokens < needed {
            return Err(Error::BudgetTooSmall { needed, max_tokens });
        }

        let Some(context) = context_length else { return Ok(max_tokens) };
        let prompt_length = self.prompt.len();
        let room = context.saturating_sub(prompt_length);
        if room < needed {
            return Err(Error::prompt(format!(
                "has {prompt_length} tokens and the shortest output {needed}, but the model's \
                 context holds {context}"
            )));
        }
        Ok(max_tokens.min(room))
    }
}

/// A request that the model can run, with all that its outputs share.
pub(crate) struct CheckedRequest<'a> {
    pub(crate) tokenizer: &'a Tokenizer,
    /// It has at least one token.
    pub(crate) prompt: &'a [u32],
    pub(crate) grammar: Option<&'a Grammar>,
    pub(crate) params: &'a SamplingParams,
    /// The model's end tokens, then those that the grammar was compiled with.
    pub(crate) end_tokens: Vec<u32>,
    /// The setting `max_tokens`, or less if the model's context has no room for that many.
    pub(crate) max_tokens: usize,
    /// The setting `allowed_token_ids`, as a packed mask.
    pub(crate) allowed_mask: Option<Vec<u32>>,
    /// The matchers that each output starts with, if there is a grammar.
    pub(crate) initial_matchers: Option<Matchers>,
    /// The number of words in a mask of the grammar's whole vocabulary.
    pub(crate) mask_words: usize,
}

impl<'a> CheckedRequest<'a> {
    pub(crate) fn new(
        request: Request<'a>,
        model: &impl Model,
        tokenizer: &'a Tokenizer,
    ) -> Result<Self> {
        request.validate(tokenizer)?;
        let Request { prompt, grammar, params } = request;

        let vocabulary = tokenizer.vocabulary();
        let mut end_tokens = vocabulary.end_tokens().to_vec();
        let mut initial_matchers = None;
        let mut shortest_output = 1;
        if let Some(grammar) = grammar {
            grammar.vocabulary().check_matches(vocabulary)?;
            end_tokens.extend(grammar.vocabulary().end_tokens());
            let matchers = Matchers::new(grammar, &end_tokens)?;
            shortest_output = matchers.unbudgeted.tokens_to_finish();
            initial_matchers = Some(matchers);
        }

        let max_tokens = request.max_tokens(shortest_output, model.context_length())?;
        if request.has_budget()?
            && let Some(matchers) = &mut initial_matchers
        {
            matchers.end_within(max_tokens)?;
        }

        Ok(Self {
            tokenizer,
            prompt,
            grammar,
            params,
            end_tokens,
            max_tokens,
            allowed_mask: params.allowed_token_ids.as_deref().map(mask_of),
            initial_matchers,
            mask_words: grammar.map_or(vocabulary, Grammar::vocabulary).mask_words(),
        })
    }

    pub(crate) fn is_end_token(&self, token: u32) -> bool {
        self.end_tokens.contains(&token)
    }

    /// The bytes that a token adds to the text. A special token adds its name.
    pub(crate) fn token_text(&self, token: u32) -> &'a [u8] {
        shown_bytes(self.tokenizer.vocabulary(), token).unwrap_or_default()
    }
}

/// Says what is wrong if one of `ids` is not a token.
pub(crate) fn check_token_ids<'a>(
    ids: impl IntoIterator<Item = &'a u32>,
    tokenizer: &Tokenizer,
) -> Result<(), String> {
    let size = tokenizer.vocabulary().len();
    match ids.into_iter().find(|&&id| id as usize >= size) {
        Some(id) => Err(format!("holds the id {id}, but the vocabulary has {size} tokens")),
        None => Ok(()),
    }
}
