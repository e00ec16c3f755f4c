//! The one form that every tokenizer file is read into.
//!
//! A token is special if the tokenizer or a config says so, or if it ends the output. Every other
//! token is text, added ones included: a decoder prints them, so a grammar must see their bytes.

use crate::error::{Error, Result};
use crate::recipe::Recipe;
use crate::spelling::Spelling;
use sgc_runtime::{Token, Vocabulary};
use std::collections::BTreeMap;

/// The bound on token ids, so that a damaged id cannot size an allocation. The largest real
/// vocabularies are about a sixteenth of it.
const MAX_TOKENS: u32 = 1 << 22;

/// What one token id stands for.
#[derive(Clone)]
pub enum TokenMeaning {
    /// Padding or a gap, which is never allowed.
    Unused,
    /// These bytes of the output.
    Text(Vec<u8>),
    /// A marker that never matches as text. Its name is in [`Definition::names`].
    Special,
}

/// A token that the format knows by name, but that the file does not list.
pub(crate) struct DefaultSpecial {
    pub id: u32,
    pub name: String,
}

/// A tokenizer, whatever format it came in.
pub struct Definition {
    /// What each id stands for, in the order of the ids.
    meanings: Vec<TokenMeaning>,
    /// The tokens that the encoder finds whole in a text: all special ones, and added text.
    pub names: BTreeMap<u32, String>,
    /// The special tokens to assume if the configs list no added tokens.
    pub(crate) default_specials: Vec<DefaultSpecial>,
    /// How the file writes a token's bytes.
    pub(crate) spelling: Spelling,
    /// How text is split and merged into tokens.
    pub recipe: Recipe,
    /// The tokens that end the output.
    pub(crate) end_tokens: Vec<u32>,
    /// The fault to report if the files name an end token that the tokenizer lacks. It does not
    /// count when the caller gives the end tokens.
    pub(crate) lost_end_token: Option<String>,
    /// What a chat template calls `bos_token`.
    pub bos_token: Option<u32>,
    /// What a chat template calls `eos_token`.
    pub eos_token: Option<u32>,
    /// The tokens that come before every prompt.
    pub prompt_start: Vec<u32>,
    /// Whether the encoder puts a space before a text.
    pub adds_prefix_space: bool,
    /// The Jinja text of the chat template.
    pub chat_template: Option<String>,
    /// The chat template for conversations with tools, if the model has a separate one.
    pub tool_template: Option<String>,
    /// Whether the file holds the model's configs too, so that none are read from beside it.
    pub(crate) is_self_contained: bool,
}

impl Definition {
    /// A definition with no tokens yet.
    pub(crate) fn new(spelling: Spelling, recipe: Recipe) -> Self {
        Self {
            meanings: Vec::new(),
            names: BTreeMap::new(),
            default_specials: Vec::new(),
            spelling,
            recipe,
            end_tokens: Vec::new(),
            lost_end_token: None,
            bos_token: None,
            eos_token: None,
            prompt_start: Vec::new(),
            adds_prefix_space: false,
            chat_template: None,
            tool_template: None,
            is_self_contained: false,
        }
    }

    /// The chat template for a conversation with tools, which is the usual one unless it has its own.
    pub fn template_for_tools(&self) -> Option<&str> {
        self.tool_template.as_deref().or(self.chat_template.as_deref())
    }

    /// One more than the highest id that is defined.
    pub(crate) fn token_count(&self) -> u32 {
        self.meanings.len() as u32
    }

    /// What `id` stands for.
    pub fn meaning(&self, id: u32) -> &TokenMeaning {
        self.meanings.get(id as usize).unwrap_or(&TokenMeaning::Unused)
    }

    pub(crate) fn is_used(&self, id: u32) -> bool {
        !matches!(self.meaning(id), TokenMeaning::Unused)
    }

    /// The id and the bytes of each text token, in the order of the ids.
    pub fn text_tokens(&self) -> impl Iterator<Item = (u32, &[u8])> {
        (0..).zip(&self.meanings).filter_map(|(id, meaning)| match meaning {
            TokenMeaning::Text(bytes) => Some((id, bytes.as_slice())),
            TokenMeaning::Unused | TokenMeaning::Special => None,
        })
    }

    /// The name of a special or added token.
    pub fn name_of(&self, id: u32) -> Option<&str> {
        self.names.get(&id).map(String::as_str)
    }

    /// The first special or added token with this name.
    pub(crate) fn id_of(&self, name: &str) -> Option<u32> {
        let (&id, _) = self.names.iter().find(|&(_, known)| known == name)?;
        Some(id)
    }

    /// Defines a trained token. One with no bytes could be emitted for ever, so it stays unused.
    pub(crate) fn add_text(&mut self, id: u32, bytes: Vec<u8>) -> Result<()> {
        if self.is_used(id) {
            return Err(Error::malformed(format!("two tokens have the id {id}")));
        }
        if !bytes.is_empty() {
            self.set_meaning(id, TokenMeaning::Text(bytes))?;
        }
        Ok(())
    }

    /// Defines a text token that is found whole in a text. A meaning that `id` has already is kept.
    pub(crate) fn add_named_text(&mut self, id: u32, name: &str) -> Result<()> {
        if name.is_empty() {
            return Ok(());
        }
        if !self.is_used(id) {
            self.add_text(id, self.spelling.added_token_bytes(name))?;
        }
        self.names.insert(id, name.to_owned());
        Ok(())
    }

    /// Makes `id` a special token, whatever it was before. An empty name changes nothing.
    pub(crate) fn add_special(&mut self, id: u32, name: &str) -> Result<()> {
        if name.is_empty() {
            return Ok(());
        }
        self.set_meaning(id, TokenMeaning::Special)?;
        self.names.insert(id, name.to_owned());
        Ok(())
    }

    fn set_meaning(&mut self, id: u32, meaning: TokenMeaning) -> Result<()> {
        if id >= MAX_TOKENS {
            return Err(Error::malformed(format!("token id {id} is past the limit, {MAX_TOKENS}")));
        }
        let index = id as usize;
        if index >= self.meanings.len() {
            self.meanings.resize(index + 1, TokenMeaning::Unused);
        }
        self.meanings[index] = meaning;
        Ok(())
    }

    /// The vocabulary, with the caller's end tokens or else the model's own.
    pub fn vocabulary(&self, given_end_tokens: Option<&[u32]>) -> Result<Vocabulary> {
        if self.text_tokens().next().is_none() {
            return Err(Error::malformed("the tokenizer has no text tokens"));
        }
        let end_tokens = self.checked_end_tokens(given_end_tokens)?;
        let tokens = (0..).zip(&self.meanings).map(|(id, meaning)| match meaning {
            TokenMeaning::Text(bytes) => Token::Text(bytes.clone()),
            // The runtime takes a special token with no name for an unused id.
            TokenMeaning::Special | TokenMeaning::Unused => {
                Token::Special(self.name_of(id).unwrap_or_default().to_owned())
            }
        });
        Vocabulary::new(tokens, end_tokens).map_err(Error::malformed)
    }

    fn checked_end_tokens<'a>(&'a self, given: Option<&'a [u32]>) -> Result<&'a [u32]> {
        if let (None, Some(fault)) = (given, &self.lost_end_token) {
            return Err(Error::malformed(fault));
        }
        // Advice about the configs helps only where the end tokens came from them.
        let refuse = |fault: &str, advice: &str| match given {
            Some(_) => Error::malformed(fault),
            None => Error::malformed(format!("{fault}; {advice}")),
        };
        let end_tokens = given.unwrap_or(&self.end_tokens);
        if end_tokens.is_empty() {
            let advice = "put a generation_config.json with \"eos_token_id\" beside the tokenizer";
            return Err(refuse("nothing says which token ends the output", advice));
        }
        if let Some(id) = end_tokens.iter().find(|&&id| !self.is_used(id)) {
            let count = self.token_count();
            let fault = format!("the end token {id} is not in this tokenizer of {count} tokens");
            return Err(refuse(&fault, "do the configs beside it belong to another model?"));
        }
        Ok(end_tokens)
    }
}
