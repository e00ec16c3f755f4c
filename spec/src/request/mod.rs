//! What a provider's request asks the model to write: an answer, or a call of one of its tools.
//!
//! | module | job |
//! |---|---|
//! | `search` | finds the tools and the answer in a document, at whatever level it starts |
//! | `answer`, `tools` | the response formats and the tools of each provider and server |
//! | `unread` | refuses what would otherwise be passed over |
//! | `vllm` | vLLM's `structured_outputs` |
//! | `choice` | `tool_choice` and its kin |
//! | `gemini` | Gemini's spelling of schemas |
//! | `rewrite` | copies a document with changes, and keeps its spans |

mod answer;
pub(crate) mod choice;
pub(crate) mod gemini;
mod rewrite;
pub(crate) mod search;
mod tools;
mod unread;
mod vllm;

use crate::Fault;
use crate::fields::{expected, is_on};
use crate::json::Value;
pub use choice::Calling;
pub use gemini::is_geminis_own;
use rewrite::{Addition, Rewrite};
pub use search::is_list_of_choices;
use std::borrow::Cow;
pub use unread::refuse_wrapper;
pub use vllm::VllmSettings;

/// An answer, or a call of one of the tools.
///
/// A bare schema is a request too: its answer is the whole document.
#[derive(Clone)]
pub struct Request<'d> {
    /// The whole document.
    pub root: Value<'d>,
    /// What constrains an output that is not a tool call.
    pub answer: Option<Answer<'d>>,
    /// The tools that can be called.
    pub tools: Vec<Tool<'d>>,
    /// The tools whose input is a text of a grammar.
    pub custom_tools: Vec<CustomTool<'d>>,
    /// The tools that have no schema, such as a provider's built-in ones.
    pub tools_without_schema: Vec<Value<'d>>,
    /// The field that narrows the request to some of its tools, or to its answer.
    pub tool_choice: Option<Value<'d>>,
    /// What the choice says of calling. It is set once the choice has been applied.
    pub calling: Calling,
    /// OpenAI's `parallel_tool_calls`.
    pub parallel_flag: Option<Value<'d>>,
    /// The options that vLLM takes beside the answer.
    pub vllm_settings: Option<VllmSettings<'d>>,
}

/// What constrains an output that is not a tool call.
#[derive(Clone, Copy)]
pub enum Answer<'d> {
    /// A JSON Schema, or a string that holds one.
    Schema(Value<'d>),
    /// A structural tag, or a string that holds one.
    Tag(Value<'d>),
    /// A string that holds a regular expression.
    Regex(Value<'d>),
    /// A list of strings.
    Choice(Value<'d>),
    /// A string that holds a grammar in EBNF or Lark.
    Grammar(Value<'d>),
    /// Any JSON object.
    AnyObject,
    /// Any JSON value.
    AnyValue,
}

/// A function that the model may call.
#[derive(Clone)]
pub struct Tool<'d> {
    /// What a call names it by.
    pub name: Cow<'d, str>,
    /// The object that holds the name.
    pub declaration: Value<'d>,
    /// The schema of its arguments. Without one it takes no argument.
    pub parameters: Option<Value<'d>>,
}

/// One of OpenAI's custom tools that has a grammar.
#[derive(Clone, Copy)]
pub struct CustomTool<'d> {
    /// What a choice names it by.
    pub name: &'d str,
    /// The object that holds the name.
    pub declaration: Value<'d>,
    /// A string that holds the grammar of its input.
    pub definition: Value<'d>,
    /// Whether that is a regular expression, and not Lark.
    pub is_regex: bool,
}

impl Answer<'_> {
    /// Whether the output is a JSON value.
    pub fn is_json(self) -> bool {
        matches!(self, Self::Schema(_) | Self::AnyObject | Self::AnyValue)
    }
}

impl<'d> Request<'d> {
    pub(crate) fn empty(root: Value<'d>) -> Self {
        Self {
            root,
            answer: None,
            tools: Vec::new(),
            custom_tools: Vec::new(),
            tools_without_schema: Vec::new(),
            tool_choice: None,
            calling: Calling::Maybe,
            parallel_flag: None,
            vllm_settings: None,
        }
    }

    /// Whether any tool has a schema or a grammar.
    pub fn has_tools(&self) -> bool {
        !self.tools.is_empty() || !self.custom_tools.is_empty()
    }

    /// Where each of those tools is declared.
    pub fn declarations(&self) -> impl Iterator<Item = Value<'d>> {
        let custom = self.custom_tools.iter().map(|tool| tool.declaration);
        self.tools.iter().map(|tool| tool.declaration).chain(custom)
    }

    /// Whether a turn may have several calls.
    pub fn is_parallel(&self) -> Result<bool, Fault> {
        let is_off = match self.parallel_flag {
            Some(written) => {
                !written.as_bool().ok_or_else(|| expected(written, "true or false"))?
            }
            None => false,
        };
        // Anthropic says it inside the choice.
        let is_disabled = self.tool_choice.map(|choice| is_on(choice, "disable_parallel_tool_use"));
        Ok(!is_off && !is_disabled.transpose()?.unwrap_or(false) && self.calling != Calling::Once)
    }

    /// Whether every output is a JSON value, as a tool call is.
    pub fn writes_json(&self) -> bool {
        self.answer.is_none_or(Answer::is_json) && self.custom_tools.is_empty()
    }

    /// The answer's schema, if it has one.
    pub fn answer_schema(&self) -> Option<Value<'d>> {
        match self.answer {
            Some(Answer::Schema(schema)) => Some(schema),
            _ => None,
        }
    }

    /// Every schema: the answer's, then the tools'.
    pub fn schemas(&self) -> impl Iterator<Item = Value<'d>> {
        let parameters = self.tools.iter().filter_map(|tool| tool.parameters);
        self.answer_schema().into_iter().chain(parameters)
    }

    /// The schema that alone says what the request allows, if there is one and it is not given as
    /// a string.
    pub fn only_schema(&self) -> Option<Value<'d>> {
        let has_options = self.vllm_settings.is_some_and(VllmSettings::has_options);
        if has_options || self.has_tools() {
            return None;
        }
        self.answer_schema().filter(|schema| schema.as_str().is_none())
    }

    /// A call's arguments are an object. These changes say so where a tool's schema does not.
    pub(crate) fn object_arguments(&self) -> Rewrite<'d> {
        let mut rewrite = Rewrite::default();
        for schema in self.tools.iter().filter_map(|tool| tool.parameters) {
            let has_type = schema.get("type").is_some() || schema.get("$ref").is_some();
            if schema.is_object() && !has_type {
                rewrite.additions.insert(schema.id(), Addition::ObjectType);
            }
        }
        rewrite
    }
}
