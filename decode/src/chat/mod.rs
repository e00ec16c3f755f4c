//! A conversation, and the prompt that it makes.
//!
//! | module | job |
//! |---|---|
//! | `message` | reads a message in OpenAI's shape |
//! | `tools` | reads any provider's tools into the shape that templates expect |
//! | `render` | runs the model's chat template, and makes up for what it leaves out |
//! | `as_text` | tools, calls and results as plain text, for a template that has no place for them |

mod as_text;
mod message;
mod render;
mod tools;

use serde_json::{Value, json};
use sgc_runtime::Grammar;
use sgc_runtime::internal::syntax::TurnSyntax;
use sgc_runtime::internal::turn_syntax;
use sgc_tokenizer::Tokenizer;

use crate::{Error, Result};
use message::content_of;
use render::Renderer;

/// A conversation that awaits the assistant's answer.
#[derive(Clone, Debug, Default)]
pub struct Chat {
    /// The paragraphs of the system prompt.
    system: Vec<String>,
    /// The messages in every other role, in OpenAI's shape. Each has a string as its `content`.
    turns: Vec<Value>,
    /// The instruction on the form of the answer. It is never empty.
    format: Option<String>,
    /// The template's `enable_thinking`, which is undefined unless it is set.
    thinking: Option<bool>,
    /// The tools, in OpenAI's shape.
    tools: Vec<Value>,
    /// How the model is to write its calls, if a grammar has said so.
    syntax: Option<TurnSyntax>,
}

impl Chat {
    /// An empty conversation.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a paragraph to the system prompt.
    pub fn system(self, content: impl Into<String>) -> Self {
        self.message("system", content)
    }

    /// Adds a turn of the user's.
    pub fn user(self, content: impl Into<String>) -> Self {
        self.message("user", content)
    }

    /// Adds a turn in any role. A `system` message joins the system prompt, wherever it comes. A
    /// `tool` message is the result of the first call that has none yet.
    pub fn message(mut self, role: &str, content: impl Into<String>) -> Self {
        match role {
            "system" => self.system.push(content.into()),
            _ => self.turns.push(json!({"role": role, "content": content.into()})),
        }
        self
    }

    /// Adds a message that is given as JSON in OpenAI's shape, such as one with `tool_calls`. Their
    /// arguments may be objects or JSON texts, and they need no ids.
    pub fn json_message(mut self, json: &str) -> Result<Self> {
        let message = message::read(json)?;
        if message["role"] == "system" {
            return Ok(self.system(content_of(&message)));
        }
        self.turns.push(message);
        Ok(self)
    }

    /// Sets the tools that the model is told of. `json` is a list of tools, or a request that has
    /// some, in the shape of any provider or of MCP.
    pub fn tools(mut self, json: &str) -> Result<Self> {
        self.tools = tools::read(json)?;
        Ok(self)
    }

    /// Sets the tools to those of a grammar's source, which may have none. If the template ignores
    /// tools, the system prompt describes them and the grammar's way to call them.
    pub fn tools_of(mut self, grammar: &Grammar) -> Result<Self> {
        self.tools = tools::of_source(&grammar.info()?);
        self.syntax = turn_syntax(grammar)?;
        Ok(self)
    }

    /// Says what form the answer takes, usually by [`format_instruction`](crate::format_instruction).
    /// It follows the last turn, where a model heeds it best.
    pub fn format(mut self, instruction: impl Into<String>) -> Self {
        let instruction = instruction.into();
        self.format = if instruction.is_empty() { None } else { Some(instruction) };
        self
    }

    /// Sets the template's `enable_thinking`, which Qwen 3 reads.
    pub fn thinking(mut self, enable: bool) -> Self {
        self.thinking = Some(enable);
        self
    }

    /// The prompt's tokens. The name of a special token becomes that token, in a message too.
    pub fn encode(&self, tokenizer: &Tokenizer) -> Result<Vec<u32>> {
        let text = self.render(tokenizer)?;
        Ok(match self.template(tokenizer) {
            Some(_) => tokenizer.encode_chat(&text)?,
            None => tokenizer.encode(&text)?,
        })
    }

    /// The prompt's text. Without a template it is [`plain`](Self::plain).
    /// Where a template refuses or drops a system prompt, its text opens the first turn instead.
    pub fn render(&self, tokenizer: &Tokenizer) -> Result<String> {
        let Some(source) = self.template(tokenizer) else { return Ok(self.plain()) };
        let bos_token = tokenizer.bos_token().unwrap_or_default();
        let eos_token = tokenizer.eos_token().unwrap_or_default();
        Renderer::new(self, source, [bos_token, eos_token])
            .and_then(|renderer| renderer.render())
            .map_err(|error| Error::Template { problem: error.to_string() })
    }

    /// A prompt for a base model: the format, then the messages, with blank lines between them.
    pub fn plain(&self) -> String {
        let system = self.system_with_tools();
        let turns = self.results_as_text(self.calls_as_text(self.turns.clone()));
        let mut paragraphs = Vec::new();
        paragraphs.extend(self.format.as_deref());
        paragraphs.extend(system.iter().map(String::as_str));
        paragraphs.extend(turns.iter().map(content_of));
        paragraphs.join("\n\n")
    }

    fn template<'t>(&self, tokenizer: &'t Tokenizer) -> Option<&'t str> {
        if self.tools.is_empty() {
            tokenizer.chat_template()
        } else {
            tokenizer.tool_chat_template()
        }
    }

    fn has_calls(&self) -> bool {
        self.turns.iter().any(|turn| turn["tool_calls"].is_array())
    }
}
