//! From a finished output back to what it says: a value, or a message with its tool calls.
//!
//! The matcher first makes sure that the text is whole and in the grammar's language. So the readers
//! here judge nothing, and only take the text apart, by the [`syntax`] that the grammar was made of.

mod cursor;
pub mod follow;
pub mod path;
pub mod prefix;
mod scalars;
#[allow(missing_docs, reason = "public only to the compiler, through `internal`")]
pub mod syntax;
mod turn;
mod unfinished;
mod values;

use crate::format::metadata;
use crate::format::section::SectionKind;
use crate::{Error, Grammar, Info};
use follow::{Position, named_tokens, rejection};
use scalars::quoted;
use syntax::TurnSyntax;

/// What a finished output says.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Parsed {
    /// The turn, for a grammar that has a tool format.
    Message(Message),
    /// The value as JSON text, for a grammar whose output is JSON. Any reasoning is left out.
    Json(String),
    /// The text itself, for any other grammar.
    Text(String),
}

/// One turn of a model.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Message {
    /// What the model thought first, if anything.
    pub reasoning: Option<String>,
    /// Its prose, or its answer in a response format. It may be empty.
    pub content: String,
    /// Its calls, in order.
    pub tool_calls: Vec<ToolCall>,
}

/// One call of a tool.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ToolCall {
    /// The id that the model gave it, in a format that has ids.
    pub id: Option<String>,
    /// The tool's name.
    pub name: String,
    /// A JSON object that is valid for the tool's schema, whatever notation the model wrote it in.
    pub arguments: String,
}

impl Parsed {
    /// The message as a chat template takes it, the value, or the text as a string.
    pub fn to_json(&self) -> String {
        match self {
            Self::Message(message) => message.to_json(),
            Self::Json(value) => value.clone(),
            Self::Text(text) => quoted(text),
        }
    }
}

impl Message {
    fn to_json(&self) -> String {
        let mut json = format!(r#"{{"role": "assistant", "content": {}"#, quoted(&self.content));
        if let Some(reasoning) = &self.reasoning {
            json += &format!(r#", "reasoning_content": {}"#, quoted(reasoning));
        }
        if !self.tool_calls.is_empty() {
            // Some templates take an empty list for a call, so there is none.
            let calls: Vec<_> = self.tool_calls.iter().map(ToolCall::to_json).collect();
            json += &format!(r#", "tool_calls": [{}]"#, calls.join(", "));
        }
        json + "}"
    }
}

impl ToolCall {
    fn to_json(&self) -> String {
        let id = self.id.as_deref().map(|id| format!(r#""id": {}, "#, quoted(id)));
        let id = id.unwrap_or_default();
        let function =
            format!(r#"{{"name": {}, "arguments": {}}}"#, quoted(&self.name), self.arguments);
        format!(r#"{{{id}"type": "function", "function": {function}}}"#)
    }
}

/// How the turns of `grammar` are written, if it has a tool format.
pub fn turn_syntax(grammar: &Grammar) -> Result<Option<TurnSyntax>, Error> {
    let syntax = grammar.turn_section.as_deref().map(metadata::read_turn).transpose();
    syntax.map_err(|flaw| SectionKind::TURN.damaged(Some(&grammar.name), flaw))
}

fn option<'i>(info: &'i Info, wanted: &str) -> Option<&'i str> {
    let (_, value) = info.options.iter().find(|(name, _)| name == wanted)?;
    Some(value)
}

fn has_leading_space(info: &Info) -> bool {
    option(info, "leading-space") == Some("true")
}

fn is_json(info: &Info) -> bool {
    option(info, "output") == Some("json")
}

/// The end of `text` that is JSON, if the grammar's output is JSON and any reasoning is over.
pub fn json_part<'t>(info: &Info, text: &'t str) -> Option<&'t str> {
    if !is_json(info) {
        return None;
    }
    match option(info, "reasoning-end") {
        Some(closing) => Some(text.split_once(closing)?.1),
        None => Some(text),
    }
}

impl Grammar {
    /// What the finished output `text` says. It must show special tokens by their names, and may
    /// end with the name of an end token.
    ///
    /// Fails with [`Error::Unfinished`] if the output was cut off, and with [`Error::TextRefused`]
    /// if the grammar does not allow it.
    pub fn parse(&self, text: &str) -> Result<Parsed, Error> {
        let text = self.complete_part(text)?;
        let info = self.info()?;
        if let Some(syntax) = turn_syntax(self)? {
            return turn::read(&syntax, text, has_leading_space(&info)).map(Parsed::Message);
        }
        Ok(match json_part(&info, text) {
            Some(json) => Parsed::Json(json.trim().into()),
            None => Parsed::Text(text.into()),
        })
    }

    /// As [`parse`](Self::parse), for an output that was written under a token budget.
    /// `overruled_at` is the byte at which the budget first changed the model's choice, if it did.
    ///
    /// A turn that the budget has changed is valid, but its calls may have other values than the
    /// model meant. So it gives [`Error::Overruled`] and no message.
    pub fn parse_budgeted(&self, text: &str, overruled_at: Option<usize>) -> Result<Parsed, Error> {
        match (self.parse(text)?, overruled_at) {
            (Parsed::Message(_), Some(offset)) => Err(Error::Overruled { offset }),
            (parsed, _) => Ok(parsed),
        }
    }

    /// `text` without any end token, if that is a whole output.
    fn complete_part<'t>(&self, text: &'t str) -> Result<&'t str, Error> {
        let vocabulary = self.vocabulary();
        let end_names =
            vocabulary.end_tokens().iter().filter_map(|&id| vocabulary.special_name(id));
        let before_end = end_names.filter_map(|name| text.strip_suffix(name));
        let shortest = before_end.min_by_key(|text| text.len()).unwrap_or(text);
        let Some(Position { offset, .. }) = rejection(self, shortest.as_bytes()) else {
            return Ok(shortest);
        };
        if shortest != text && rejection(self, text.as_bytes()).is_none() {
            return Ok(text);
        }
        if offset == shortest.len() || self.ends_inside_token(shortest.as_bytes(), offset) {
            return Err(Error::Unfinished);
        }
        Err(Error::TextRefused { offset })
    }

    /// Whether `text`, which fits up to `offset`, would fit whole if the name of a token at its end
    /// were completed.
    fn ends_inside_token(&self, text: &[u8], offset: usize) -> bool {
        named_tokens(self).iter().any(|token| {
            let written = (text.len() - offset..token.name.len())
                .find(|&length| text.ends_with(&token.name[..length]));
            written.is_some_and(|length| {
                let completed = [text, &token.name[length..]].concat();
                rejection(self, &completed).is_none_or(|end| end.offset == completed.len())
            })
        })
    }
}
