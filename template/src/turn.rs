//! What a model would generate, judged by how its template writes the assistant's earlier turns.
//!
//! The template renders a question with the generation prompt, and again with an invented reply.
//! The model's part is what the second text has beyond the first. This is good evidence of what the
//! model was trained on, but no proof.

use crate::{ChatTemplate, Clock, Error};
use serde_json::{Value as Json, json};

/// The user's message in every invented conversation.
pub(crate) const QUESTION: &str = "What is the probe question?";
/// The start of 2026. Any fixed time would do.
const CLOCK: Clock = Clock { unix_seconds: 1_767_225_600 };
/// The fields of a message in which templates look for its reasoning.
const REASONING_FIELDS: [&str; 3] = ["reasoning_content", "thinking", "reasoning"];
/// The variables with which templates turn reasoning on and off.
const THINKING_VARIABLES: [&str; 2] = ["enable_thinking", "thinking"];

/// An invented message of the assistant's.
#[derive(Clone, Debug, Default)]
pub struct Reply {
    /// Its prose.
    pub content: String,
    /// Its reasoning. The template is told to reason if and only if there is some.
    pub reasoning: Option<String>,
    /// Its calls.
    pub calls: Vec<Call>,
}

/// A call of a tool.
#[derive(Clone, Debug, PartialEq)]
pub struct Call {
    /// The tool's name.
    pub name: String,
    /// An object.
    pub arguments: Json,
}

/// A reply as a template writes it.
#[derive(Clone, Debug)]
pub struct Turn {
    /// What the generation prompt adds to the conversation, such as a header and `<think>`.
    pub prompt_tail: String,
    /// What the model would write after that. It goes on with the marker that ends the turn, and
    /// with anything that the template puts after it.
    pub text: String,
    /// How many bytes at the end of `prompt_tail` the template does not write in an earlier turn.
    /// If there are any, `text` stands in their place.
    pub replaced: usize,
}

impl Reply {
    /// The message in OpenAI's shape.
    pub(crate) fn to_message(&self) -> Json {
        let mut message = json!({"role": "assistant", "content": self.content});
        if let Some(reasoning) = &self.reasoning {
            for field in REASONING_FIELDS {
                message[field] = reasoning.as_str().into();
            }
        }
        if !self.calls.is_empty() {
            let to_json = |Call { name, arguments }: &Call| json!({"type": "function", "function": {"name": name, "arguments": arguments}});
            message["tool_calls"] = self.calls.iter().map(to_json).collect();
        }
        message
    }
}

impl ChatTemplate {
    /// How the template writes `reply`, given `tools` in OpenAI's shape. It is an error if the
    /// template refuses the reply, as some do with two calls. Others leave a part of it out.
    pub fn turn(&self, tools: &Json, reply: &Reply) -> Result<Turn, Error> {
        let thinking = Some(reply.reasoning.is_some());
        let bare = self.after_question(tools, &[], false, thinking)?;
        let prompt = self.after_question(tools, &[], true, thinking)?;
        let history = self.history(&[reply.to_message()]);
        let full = self.after_question(tools, &history, false, thinking)?;

        let tail_start = shared_length(&bare, &prompt);
        let text_start = shared_length(&prompt, &full);
        Ok(Turn {
            prompt_tail: prompt[tail_start.min(text_start)..].to_owned(),
            text: full[text_start..].to_owned(),
            replaced: prompt.len() - text_start,
        })
    }

    /// All that the prompt holds after the user's message, with the template's own defaults for its
    /// variables. Some templates open the assistant's turn whether or not they are asked to.
    pub fn prompt_tail(&self, tools: &Json) -> Result<String, Error> {
        self.after_question(tools, &[], true, None)
    }

    /// All that stands between the prose of a reply and the user's next message. It holds the marker
    /// that ends a turn, which some templates leave out of the last turn.
    pub fn between_turns(&self, tools: &Json) -> Result<String, Error> {
        let [answer, next_question] = ["The probe answer.", "The next probe."];
        let messages = [
            json!({"role": "assistant", "content": answer}),
            json!({"role": "user", "content": next_question}),
        ];
        let text = self.after_question(tools, &messages, false, Some(false))?;
        let after_answer = text.split_once(answer).map(|(_, after)| after);
        match after_answer.and_then(|after| after.split_once(next_question)) {
            Some((between, _)) => Ok(between.to_owned()),
            None => Err(Error::new("it leaves a message out")),
        }
    }

    /// Only the text after the question is compared, as some templates move or drop what precedes it.
    fn after_question(
        &self,
        tools: &Json,
        later_messages: &[Json],
        is_prompt: bool,
        thinking: Option<bool>,
    ) -> Result<String, Error> {
        let mut messages = vec![json!({"role": "user", "content": QUESTION})];
        messages.extend_from_slice(later_messages);
        let text = self.render_probe(tools, &messages, is_prompt, thinking)?;
        match text.rsplit_once(QUESTION) {
            Some((_, after)) => Ok(after.to_owned()),
            None => Err(Error::new("it leaves the user's message out")),
        }
    }

    pub(crate) fn render_probe(
        &self,
        tools: &Json,
        messages: &[Json],
        is_prompt: bool,
        thinking: Option<bool>,
    ) -> Result<String, Error> {
        let mut variables = json!({
            "messages": messages,
            "tools": tools,
            "add_generation_prompt": is_prompt,
            "bos_token": "<BOS>",
            "eos_token": "<EOS>",
        });
        if let Some(thinking) = thinking {
            for name in THINKING_VARIABLES {
                variables[name] = thinking.into();
            }
        }
        self.render(&variables, Some(CLOCK))
    }
}

/// The length of the start that two texts share. If they part inside a marker, it ends before that.
fn shared_length(first: &str, second: &str) -> usize {
    if second.starts_with(first) {
        return first.len();
    }
    let pairs = first.chars().zip(second.chars());
    let length = pairs.take_while(|(a, b)| a == b).map(|(a, _)| a.len_utf8()).sum();
    let shared = &first[..length];
    match shared.rfind(['<', '>', '[', ']']) {
        Some(at) if shared[at..].starts_with(['<', '[']) => at,
        _ => length,
    }
}
