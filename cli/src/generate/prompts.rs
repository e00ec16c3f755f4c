//! From a prompt, or a line of a prompts file, to tokens and settings.
//!
//! A line is a JSON string, or an object with `prompt` or `messages`. It may add `system`, `tools`,
//! `id` and any sampling setting. Other keys are taken to be the caller's own data.

use super::lines::Line;
use super::{Args, settings};
use crate::error::{Code, Error, Result};
use serde_json::{Map, Value};
use sgc_compiler::{Format, Reasoning};
use sgc_decode::{Chat, SamplingParams};
use sgc_runtime::Grammar;
use sgc_runtime::internal::syntax::Passage;
use sgc_runtime::internal::turn_syntax;
use sgc_tokenizer::Tokenizer;

pub struct Request {
    pub prompt: Vec<u32>,
    pub params: SamplingParams,
}

impl Request {
    pub fn under<'a>(&'a self, grammar: &'a Grammar) -> sgc_decode::Request<'a> {
        sgc_decode::Request::new(&self.prompt, Some(grammar), &self.params)
    }
}

/// The tokens that all the prompts start with. A lone prompt shares none.
pub fn common_prefix(requests: &[Request]) -> &[u32] {
    if requests.len() < 2 {
        return &[];
    }
    let mut prefix = &requests[0].prompt[..];
    for request in &requests[1..] {
        let shared = prefix.iter().zip(&request.prompt).take_while(|(a, b)| a == b).count();
        prefix = &prefix[..shared];
    }
    prefix
}

/// What all the prompts of one run share.
pub struct Prompter<'a> {
    args: &'a Args,
    tokenizer: &'a Tokenizer,
    settings: Map<String, Value>,
    /// A conversation with no messages, which has what the grammar tells the model.
    blank_chat: Chat,
}

impl<'a> Prompter<'a> {
    pub fn new(
        args: &'a Args,
        mut settings: Map<String, Value>,
        grammar: &Grammar,
        tokenizer: &'a Tokenizer,
    ) -> Result<Self> {
        let info = grammar.info()?;
        let option = |wanted: &str| {
            info.options.iter().find(|(name, _)| name == wanted).map(|(_, value)| value.as_str())
        };
        let mut chat = Chat::new();
        let mut thought_markers = option("reasoning-end").map(|closing| ["", closing]);
        let turn = turn_syntax(grammar)?;
        if let Some(turn) = &turn {
            chat = chat.tools_of(grammar)?;
            if let Some(Passage { around, .. }) = turn.reasoning.iter().find(|it| it.has_text) {
                thought_markers = Some(
                    [&around.before, &around.after].map(|it| it.first_text().unwrap_or_default()),
                );
            }
            if option("reasoning") != Some(Reasoning::Optional.name()) {
                chat = chat.thinking(thought_markers.is_some());
            }
        } else {
            let may_think = thought_markers.is_some()
                || info.format == Format::StructuralTag.name()
                || info.source.contains("</think>");
            chat = chat.thinking(may_think);
        }
        // With no opening marker, the grammar starts inside a thought.
        if let Some([opening, closing]) = thought_markers {
            settings.insert("reasoning_start".into(), opening.into());
            settings.insert("reasoning_end".into(), closing.into());
        }
        if !args.no_format_hint {
            chat = chat.format(sgc_decode::format_instruction(grammar)?);
        }
        Ok(Self { args, tokenizer, settings, blank_chat: chat })
    }

    pub fn request(&self, line: &Line) -> Result<Request> {
        let value = line.value.as_ref().map_err(|problem| Error::new(Code::Prompt, problem))?;
        // A setting in the line replaces the flag's.
        let mut settings = self.settings.clone();
        for name in settings::to_map(&SamplingParams::default()).keys() {
            if !value[name].is_null() {
                settings.insert(name.clone(), value[name].clone());
            }
        }
        if value["token_budget"] == true {
            settings.insert("budget_tool_calls".into(), true.into());
        }
        let chat = self.chat(value)?;
        let prompt = if self.args.no_chat_template {
            self.tokenizer.encode(&chat.plain())?
        } else {
            chat.encode(self.tokenizer)?
        };
        Ok(Request { prompt, params: settings::params(settings)? })
    }

    fn chat(&self, line: &Value) -> Result<Chat> {
        let mut chat = self.blank_chat.clone();
        if !line["tools"].is_null() {
            chat = chat.tools(&line["tools"].to_string())?;
        }
        if !line["system"].is_null() {
            chat = chat.system(string_field(line, "system")?);
        } else if let Some(system) = &self.args.system {
            chat = chat.system(system);
        }
        match (line, &line["messages"]) {
            (Value::String(prompt), _) => chat = chat.user(prompt),
            (Value::Object(_), Value::Null) => chat = chat.user(string_field(line, "prompt")?),
            (_, Value::Array(messages)) if line["prompt"].is_null() && !messages.is_empty() => {
                for message in messages {
                    chat = chat.json_message(&message.to_string())?;
                }
            }
            _ => {
                let expected =
                    "expected a string, or an object with `prompt` or a list of `messages`";
                return Err(Error::new(Code::Prompt, expected));
            }
        }
        Ok(chat)
    }
}

fn string_field<'v>(object: &'v Value, key: &str) -> Result<&'v str> {
    match &object[key] {
        Value::String(text) => Ok(text),
        Value::Null => Err(Error::new(Code::Prompt, format!("`{key}` is missing"))),
        _ => Err(Error::new(Code::Prompt, format!("`{key}` must be a string"))),
    }
}
