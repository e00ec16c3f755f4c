//! The one form that every tokenizer file is read into, and how the model's configs complete it.
//!
//! A token is special if the tokenizer or a config says so, or if it ends the output. Every other
//! token is text, added ones included: a decoder prints them, so a grammar must see their bytes.

use crate::error::{Error, Result};
use crate::hints::ModelHints;
use crate::recipe::Recipe;
use crate::spelling::Spelling;
use sgc_runtime::{Token, Vocabulary};
use std::collections::BTreeMap;

/// No real vocabulary comes near this, and a damaged id must not size an allocation.
const MAX_TOKENS: u32 = 1 << 22;

/// The names that end the output wherever they occur, for tokenizers that come with no config.
const END_NAMES: &[&str] = &[
    "</s>",
    "<eos>",
    "<EOS>",
    "[EOS]",
    "<|eos|>",
    "<|endoftext|>",
    "<|end_of_text|>",
    "<|im_end|>",
    "<|eot_id|>",
    "<|eom_id|>",
    "<|eot|>",
    "<|eom|>",
    "<end_of_turn>",
    "<|END_OF_TURN_TOKEN|>",
    "<｜end▁of▁sentence｜>",
    "<|return|>",
    "<|call|>",
];

/// What one id stands for.
#[derive(Clone, Default)]
pub(crate) enum Entry {
    #[default]
    Unused,
    Text(Vec<u8>),
    Special,
}

pub(crate) struct Definition {
    pub entries: Vec<Entry>,
    /// The tokens that the encoder finds whole in a text: all special ones, and added text.
    pub names: BTreeMap<u32, String>,
    /// The special tokens to assume if the configs list none.
    pub default_specials: Vec<(u32, String)>,
    pub spelling: Spelling,
    pub recipe: Recipe,
    pub end_tokens: Vec<u32>,
    pub bos: Option<u32>,
    pub eos: Option<u32>,
    /// The tokens that come before every prompt.
    pub prompt_start: Vec<u32>,
    pub prefix_space: bool,
    pub chat_template: Option<String>,
    /// The file holds the model's configs too.
    pub self_contained: bool,
}

impl Definition {
    pub(crate) fn new(spelling: Spelling, recipe: Recipe) -> Self {
        Self {
            entries: Vec::new(),
            names: BTreeMap::new(),
            default_specials: Vec::new(),
            spelling,
            recipe,
            end_tokens: Vec::new(),
            bos: None,
            eos: None,
            prompt_start: Vec::new(),
            prefix_space: false,
            chat_template: None,
            self_contained: false,
        }
    }

    fn slot(&mut self, id: u32) -> Result<&mut Entry> {
        if id >= MAX_TOKENS {
            return Err(Error::malformed(format!("token id {id} is past the limit, {MAX_TOKENS}")));
        }
        let index = id as usize;
        if index >= self.entries.len() {
            self.entries.resize(index + 1, Entry::Unused);
        }
        Ok(&mut self.entries[index])
    }

    pub(crate) fn is_used(&self, id: u32) -> bool {
        !matches!(self.entries.get(id as usize), None | Some(Entry::Unused))
    }

    /// Defines a trained token. One with no bytes could be emitted for ever, so it stays unused.
    pub(crate) fn add_text(&mut self, id: u32, bytes: Vec<u8>) -> Result<()> {
        if self.is_used(id) {
            return Err(Error::malformed(format!("two tokens have the id {id}")));
        }
        if !bytes.is_empty() {
            *self.slot(id)? = Entry::Text(bytes);
        }
        Ok(())
    }

    /// Defines a token that is found whole in a text. Text that `id` already has is kept.
    pub(crate) fn add_named(&mut self, id: u32, name: &str, special: bool) -> Result<()> {
        if name.is_empty() {
            return Ok(());
        }
        if special {
            *self.slot(id)? = Entry::Special;
        } else if !self.is_used(id) {
            self.add_text(id, self.spelling.added_bytes(name))?;
        }
        self.names.insert(id, name.to_owned());
        Ok(())
    }

    pub(crate) fn name(&self, id: u32) -> Option<&str> {
        self.names.get(&id).map(String::as_str)
    }

    pub(crate) fn named(&self, name: &str) -> Option<u32> {
        self.names.iter().find_map(|(&id, known)| (known == name).then_some(id))
    }

    /// The token that a config means by `name`, which becomes special.
    fn make_special(&mut self, name: &str) -> Result<Option<u32>> {
        let trained = || {
            let is_it = |entry: &Entry| matches!(entry, Entry::Text(t) if t == name.as_bytes());
            (0..).zip(&self.entries).find_map(|(id, entry)| is_it(entry).then_some(id))
        };
        let id = self.named(name).or_else(trained);
        id.map(|id| self.add_named(id, name, true).map(|()| id)).transpose()
    }

    /// The added tokens whose names are known to end the output.
    pub(crate) fn ends_by_name(&self) -> Vec<u32> {
        // `<|end|>` ends Phi's turn, but only one channel of a reply that `<|return|>` ends.
        let plain_end = self.named("<|return|>").is_none().then_some("<|end|>");
        END_NAMES.iter().copied().chain(plain_end).filter_map(|name| self.named(name)).collect()
    }

    /// Applies the model's configs, and settles the end tokens.
    pub(crate) fn complete(&mut self, hints: &ModelHints) -> Result<()> {
        if hints.added.is_empty() {
            for (id, name) in std::mem::take(&mut self.default_specials) {
                self.add_named(id, &name, true)?;
            }
        }
        for token in &hints.added {
            if !self.is_used(token.id) || self.name(token.id) == Some(&token.content) {
                self.add_named(token.id, &token.content, token.special)?;
            }
        }
        if let Some(name) = &hints.bos_token {
            self.bos = self.make_special(name)?.or(self.bos);
        }
        if let Some(name) = &hints.eos_token {
            self.eos = self.make_special(name)?.or(self.eos);
        }
        for name in &hints.other_specials {
            // Some configs pad with an ordinary token, which has to stay text.
            if let Some(id) = self.named(name) {
                self.add_named(id, name, true)?;
            }
        }
        self.bos = self.bos.or(self.prompt_start.first().copied());
        if let Some(add_bos) = hints.add_bos {
            self.prompt_start = self.bos.filter(|_| add_bos).into_iter().collect();
        }
        self.chat_template = hints.chat_template.clone().or(self.chat_template.take());
        self.settle_end_tokens(hints)
    }

    fn settle_end_tokens(&mut self, hints: &ModelHints) -> Result<()> {
        let mut ends = std::mem::take(&mut self.end_tokens);
        ends.extend(self.eos.iter().chain(&hints.end_tokens));
        // A model config often keeps its architecture's default id, which may be plain text here.
        ends.extend(hints.model_end_tokens.iter().filter(|id| self.names.contains_key(id)));
        if ends.is_empty() {
            ends = self.ends_by_name();
        }
        if ends.is_empty() {
            ends.clone_from(&hints.model_end_tokens);
        }
        if ends.is_empty() {
            ends.extend(END_NAMES.iter().filter_map(|name| self.make_special(name).ok()?));
        }
        self.eos = self.eos.or(ends.first().copied());
        ends.sort_unstable();
        ends.dedup();
        for id in &ends {
            if let Some(name) = self.names.get(id).cloned() {
                self.add_named(*id, &name, true)?;
            }
        }
        self.end_tokens = ends;
        Ok(())
    }

    /// The vocabulary, with the `given` end tokens or else the model's.
    pub(crate) fn vocabulary(&self, given: Option<&[u32]>) -> Result<Vocabulary> {
        if !self.entries.iter().any(|entry| matches!(entry, Entry::Text(_))) {
            return Err(Error::malformed("the tokenizer has no text tokens"));
        }
        let end_tokens = given.unwrap_or(&self.end_tokens);
        // Advice about configs helps only where the end tokens came from them.
        let refuse = |fault: &str, advice| {
            Err(Error::malformed(format!("{fault}{}", if given.is_none() { advice } else { "" })))
        };
        if end_tokens.is_empty() {
            return refuse(
                "nothing says which token ends the output",
                "; put a generation_config.json with \"eos_token_id\" beside the tokenizer",
            );
        }
        if let Some(id) = end_tokens.iter().find(|&&id| !self.is_used(id)) {
            let size = self.entries.len();
            return refuse(
                &format!("the end token {id} is not in this tokenizer of {size} tokens"),
                "; do the configs beside it belong to another model?",
            );
        }
        let tokens = (0..).zip(&self.entries).map(|(id, entry)| match entry {
            Entry::Text(bytes) => Token::Text(bytes.clone()),
            _ => Token::Special(self.name(id).unwrap_or_default().to_owned()),
        });
        Vocabulary::new(tokens, end_tokens).map_err(Error::malformed)
    }
}
