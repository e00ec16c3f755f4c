//! From a prompt, or a line of a prompts file, to tokens and settings.
//!
//! A line is a JSON string, or an object with `prompt` or `messages`. It may add `system`, `id` and
//! any sampling setting. Other keys are taken to be the caller's own data.

use super::{Args, settings};
use crate::error::{Error, Result};
use crate::input;
use serde_json::{Map, Value, json};
use sgc_decode::{Chat, SamplingParams};
use sgc_runtime::Grammar;
use sgc_tokenizer::Tokenizer;
use std::path::Path;

pub struct Line {
    /// From 1.
    pub number: usize,
    value: std::result::Result<Value, String>,
}

pub struct Request {
    pub prompt: Vec<u32>,
    pub params: SamplingParams,
}

impl Line {
    pub fn single(prompt: &str) -> Self {
        Self { number: 1, value: Ok(prompt.into()) }
    }

    /// What ties a result to this line.
    pub fn label(&self) -> Value {
        match self.value.as_ref().ok().and_then(|value| value.get("id")) {
            Some(id) => json!({"line": self.number, "id": id}),
            None => json!({"line": self.number}),
        }
    }
}

/// A file as UTF-8, without a byte order mark. It may still hold bytes that are not valid.
fn read_utf8(path: &Path) -> Result<Vec<u8>> {
    let bytes = input::read(path)?;
    let utf16 = |rest: &[u8], unit: fn([u8; 2]) -> u16| {
        let units: Vec<_> = rest.as_chunks().0.iter().copied().map(unit).collect();
        String::from_utf16(&units).map(String::into_bytes).map_err(Error::io("read", path))
    };
    match &bytes[..] {
        [0xff, 0xfe, rest @ ..] => utf16(rest, u16::from_le_bytes),
        [0xfe, 0xff, rest @ ..] => utf16(rest, u16::from_be_bytes),
        [0xef, 0xbb, 0xbf, rest @ ..] | rest => Ok(rest.to_vec()),
    }
}

pub fn read_text(path: &Path) -> Result<String> {
    String::from_utf8(read_utf8(path)?).map_err(Error::io("read", path))
}

/// Every line that is not blank.
pub fn read_lines(path: &Path) -> Result<Vec<Line>> {
    let bytes = read_utf8(path)?;
    // Old Mac files end their lines with a carriage return alone.
    let end = if bytes.contains(&b'\n') { b'\n' } else { b'\r' };
    let lines = bytes.split(|&byte| byte == end).zip(1..);
    let lines = lines.filter(|(text, _)| !text.trim_ascii().is_empty()).map(|(text, number)| {
        let value = serde_json::from_slice(text).map_err(|error| {
            format!("this line is not JSON: {error}").replace(" at line 1 column", " at column")
        });
        Line { number, value }
    });
    let lines: Vec<_> = lines.collect();
    if lines.is_empty() {
        return Err(Error::new("prompt", "the file holds no prompt").in_file(input::shown(path)));
    }
    Ok(lines)
}

/// What two or more prompts all start with.
pub fn common_prefix<'a>(prompts: impl Iterator<Item = &'a [u32]> + Clone) -> &'a [u32] {
    if prompts.clone().nth(1).is_none() {
        return &[];
    }
    let common = prompts.reduce(|a, b| &a[..a.iter().zip(b).take_while(|(a, b)| a == b).count()]);
    common.unwrap_or_default()
}

/// What all the prompts of one run share.
pub struct Prompter<'a> {
    args: &'a Args,
    tokenizer: &'a Tokenizer,
    settings: Map<String, Value>,
    hint: String,
    may_think: bool,
}

impl<'a> Prompter<'a> {
    pub fn new(
        args: &'a Args,
        mut settings: Map<String, Value>,
        grammar: &Grammar,
        tokenizer: &'a Tokenizer,
    ) -> Result<Self> {
        let info = grammar.info()?;
        let reasoning_end = info.options.iter().find(|(name, _)| name == "reasoning-end");
        if let Some((_, tag)) = reasoning_end {
            // Such a grammar starts inside a thought, whether or not the model writes an opening tag.
            settings.insert("reasoning_start".into(), "".into());
            settings.insert("reasoning_end".into(), tag.as_str().into());
        }
        let may_think = reasoning_end.is_some()
            || info.format == "structural-tag"
            || info.source.contains("</think>");
        let hint = (!args.no_format_hint).then(|| sgc_decode::format_instruction(grammar));
        let hint = hint.transpose()?.unwrap_or_default();
        Ok(Self { args, tokenizer, settings, hint, may_think })
    }

    pub fn request(&self, line: &Line) -> Result<Request> {
        let value = line.value.as_ref().map_err(|problem| Error::new("prompt", problem))?;
        let mut settings = self.settings.clone();
        for name in settings::to_map(&SamplingParams::default()).keys() {
            if !value[name].is_null() {
                settings.insert(name.clone(), value[name].clone());
            }
        }
        let chat = self.chat(value)?;
        let prompt = match self.args.no_chat_template {
            true => self.tokenizer.encode(&chat.plain())?,
            false => chat.encode(self.tokenizer)?,
        };
        Ok(Request { prompt, params: settings::params(settings)? })
    }

    fn chat<'v>(&self, line: &'v Value) -> Result<Chat> {
        let text = |object: &'v Value, key: &str| match &object[key] {
            Value::String(text) => Ok(text.as_str()),
            Value::Null => Err(Error::new("prompt", format!("`{key}` is missing"))),
            _ => Err(Error::new("prompt", format!("`{key}` must be a string"))),
        };
        let mut chat = Chat::new().thinking(self.may_think);
        if !line["system"].is_null() {
            chat = chat.system(text(line, "system")?);
        } else if let Some(system) = &self.args.system {
            chat = chat.system(system);
        }
        chat = match (line, &line["messages"]) {
            (Value::String(prompt), _) => chat.user(prompt),
            (Value::Object(_), Value::Null) => chat.user(text(line, "prompt")?),
            (_, Value::Array(messages)) if line["prompt"].is_null() && !messages.is_empty() => {
                messages.iter().try_fold(chat, |chat, message| {
                    Ok::<_, Error>(chat.message(text(message, "role")?, text(message, "content")?))
                })?
            }
            _ => {
                let expected =
                    "expected a string, or an object with `prompt` or a list of `messages`";
                return Err(Error::new("prompt", expected));
            }
        };
        Ok(chat.format(&self.hint))
    }
}
