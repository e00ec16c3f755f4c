//! One request, checked against its model and tokenizer: what all its sequences share.

use sgc_runtime::Grammar;
use sgc_tokenizer::Tokenizer;

use crate::guide::Guide;
use crate::mask::mask_of;
use crate::{Error, Model, Result, SamplingParams};

/// The default `max_tokens`, over what the grammar's shortest text needs.
const DEFAULT_ROOM: usize = 512;

pub(crate) struct Job<'a> {
    pub(crate) tokenizer: &'a Tokenizer,
    pub(crate) prompt: &'a [u32],
    pub(crate) params: &'a SamplingParams,
    /// The model's end tokens, then any others that the grammar was compiled with.
    pub(crate) end_tokens: Vec<u32>,
    /// `max_tokens`, or less if the context has no room for it.
    pub(crate) max_tokens: usize,
    /// The mask of `allowed_token_ids`.
    pub(crate) allowed: Option<Vec<u32>>,
    /// The grammar's hold on an empty output.
    pub(crate) guide: Option<Guide>,
    /// The words in a mask of the grammar's whole vocabulary.
    pub(crate) mask_words: usize,
}

impl<'a> Job<'a> {
    pub(crate) fn new(
        model: &impl Model,
        tokenizer: &'a Tokenizer,
        prompt: &'a [u32],
        grammar: Option<&Grammar>,
        params: &'a SamplingParams,
    ) -> Result<Self> {
        params.validate()?;
        let vocabulary = tokenizer.vocabulary();
        if prompt.is_empty() {
            return Err(Error::prompt("is empty"));
        }
        check_ids(prompt, tokenizer).map_err(Error::prompt)?;
        check_ids(params.logit_bias.keys(), tokenizer)
            .map_err(|problem| Error::setting("logit_bias", problem))?;
        check_ids(params.allowed_token_ids.iter().flatten(), tokenizer)
            .map_err(|problem| Error::setting("allowed_token_ids", problem))?;
        let mut end_tokens = vocabulary.end_tokens().to_vec();
        let mut guide = None;
        if let Some(grammar) = grammar {
            grammar.vocabulary().check_matches(vocabulary)?;
            end_tokens.extend(grammar.vocabulary().end_tokens());
            guide = Some(Guide::new(grammar, &end_tokens)?);
        }

        let shortest = guide.as_ref().map_or(1, |guide| guide.free.tokens_to_finish());
        let needed = if params.token_budget { shortest } else { 1 };
        let default = shortest.max(params.min_tokens).saturating_add(DEFAULT_ROOM);
        let mut max_tokens = params.max_tokens.unwrap_or(default);
        if max_tokens < needed {
            return Err(Error::BudgetTooSmall { needed, max_tokens });
        }
        if let Some(context) = model.context_length() {
            max_tokens = max_tokens.min(context.saturating_sub(prompt.len()));
            if max_tokens < needed {
                return Err(Error::prompt(format!(
                    "has {} tokens and the shortest output {needed}, but the model's context \
                     holds {context}",
                    prompt.len()
                )));
            }
        }
        if let Some(guide) = guide.as_mut().filter(|_| params.token_budget) {
            guide.end_within(max_tokens)?;
        }

        let allowed = params.allowed_token_ids.as_deref().map(mask_of);
        let mask_words = grammar.map_or(vocabulary, Grammar::vocabulary).mask_words();
        Ok(Self { tokenizer, prompt, params, end_tokens, max_tokens, allowed, guide, mask_words })
    }

    pub(crate) fn is_end(&self, token: u32) -> bool {
        self.end_tokens.contains(&token)
    }

    /// What a token adds to the text.
    pub(crate) fn bytes(&self, token: u32) -> &'a [u8] {
        let vocabulary = self.tokenizer.vocabulary();
        let name = || vocabulary.special_name(token).map(str::as_bytes);
        vocabulary.token_bytes(token).or_else(name).unwrap_or_default()
    }
}

/// Says what is wrong if one of `ids` is no token.
pub(crate) fn check_ids<'a>(
    ids: impl IntoIterator<Item = &'a u32>,
    tokenizer: &Tokenizer,
) -> Result<(), String> {
    let size = tokenizer.vocabulary().len();
    match ids.into_iter().find(|&&id| id as usize >= size) {
        Some(id) => Err(format!("holds the id {id}, but the vocabulary has {size} tokens")),
        None => Ok(()),
    }
}
