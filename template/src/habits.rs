//! How a template wants to be given tool calls, as found by rendering a few.
//!
//! Templates disagree on whether arguments are an object or a JSON text, on what a message with no
//! content holds, and on the form of a call's id. One that is given the wrong form may fail, but may
//! also drop the call or write it in Python's spelling.

use crate::ChatTemplate;
use crate::turn::{Call, QUESTION, Reply};
use serde_json::{Value as Json, json};

const TOOL: &str = "probe_tool";
const KEY: &str = "probe_key";
const VALUE: &str = "probe value";
const RESULT: &str = "probe result";
/// An id such as OpenAI gives, which is longer than some templates allow.
const LONG_ID: &str = "call_0123456789abcdef";

#[derive(Clone, Copy, Default)]
pub(crate) struct Habits {
    /// Whether the template writes calls at all.
    pub writes_calls: bool,
    /// Whether a call's arguments have to be a JSON text.
    pub string_arguments: bool,
    /// Whether a message that has only calls needs null as its content, and not an empty string.
    pub null_content: bool,
    pub ids: Ids,
}

/// What a template needs of a call's id.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Ids {
    #[default]
    Any,
    /// Nine letters and digits, as Mistral's.
    Short,
    /// `functions.NAME:N`, as Kimi's. The template writes the id in place of the tool's name.
    Named,
}

impl ChatTemplate {
    /// Whether the template writes the `tool_calls` of an assistant's message.
    pub fn writes_calls(&self) -> bool {
        self.habits().writes_calls
    }

    /// Whether the template writes a message in the role `tool`.
    pub fn writes_results(&self) -> bool {
        let result = json!({"role": "tool", "content": RESULT});
        let history = self.history(&[probe_message(), result]);
        self.render_history(history).is_some_and(|text| text.contains(RESULT))
    }

    pub(crate) fn habits(&self) -> Habits {
        *self.habits.get_or_init(|| self.find_habits())
    }

    fn find_habits(&self) -> Habits {
        let in_python = format!("{{'{KEY}': '{VALUE}'}}");
        let mut found = None;
        for (null_content, string_arguments) in
            [(false, false), (false, true), (true, false), (true, true)]
        {
            let habits =
                Habits { writes_calls: true, string_arguments, null_content, ids: Ids::Short };
            let Some(text) = self.render_call(habits) else { continue };
            if !text.contains(VALUE) {
                continue;
            }
            // Python's spelling is taken only from a template that never writes another.
            let is_python = text.contains(&in_python);
            if found.is_none() || !is_python {
                found = Some((habits, text));
            }
            if !is_python {
                break;
            }
        }
        let Some((habits, text)) = found else { return Habits::default() };
        if !text.contains(TOOL) {
            return Habits { ids: Ids::Named, ..habits };
        }
        let with_any_id = Habits { ids: Ids::Any, ..habits };
        if self.render_call(with_any_id).is_some() { with_any_id } else { habits }
    }

    fn render_call(&self, habits: Habits) -> Option<String> {
        self.render_history(habits.history(&[probe_message()]))
    }

    /// The text that follows the question, if these messages do.
    fn render_history(&self, mut messages: Vec<Json>) -> Option<String> {
        messages.insert(0, json!({"role": "user", "content": QUESTION}));
        let text = self.render_probe(&probe_tools(), &messages, false, None).ok()?;
        let (_, answer) = text.rsplit_once(QUESTION)?;
        Some(answer.to_owned())
    }
}

fn probe_tools() -> Json {
    let properties = json!({KEY: {"type": "string", "description": "A text."}});
    let parameters = json!({"type": "object", "properties": properties, "required": [KEY]});
    let function = json!({"name": TOOL, "description": "A tool.", "parameters": parameters});
    json!([{"type": "function", "function": function}])
}

fn probe_message() -> Json {
    let call = Call { name: TOOL.into(), arguments: json!({KEY: VALUE}) };
    let mut message = Reply { calls: vec![call], ..Reply::default() }.to_message();
    message["tool_calls"][0]["id"] = LONG_ID.into();
    message
}
