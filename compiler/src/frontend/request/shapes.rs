//! Finds what a provider's request asks the model to write.
//!
//! People save a whole request or any part of it, so the search starts at any level and steps
//! inwards. An object that has a keyword of JSON Schema is a schema, whatever else it has.

use super::choice;
use crate::Diagnostic;
use crate::frontend::embedded::{expected, field, list, only, required, string};
use crate::frontend::tags::is_tag;
use crate::json::Value;
use rustc_hash::FxHashSet;

/// What constrains an answer that is not a tool call.
#[derive(Clone, Copy)]
pub(crate) enum Answer<'d> {
    Schema(Value<'d>),
    Tag(Value<'d>),
    Regex(Value<'d>),
    Choice(Value<'d>),
    Grammar(Value<'d>),
    AnyObject,
    AnyValue,
}

impl Answer<'_> {
    pub fn is_json(self) -> bool {
        matches!(self, Self::Schema(_) | Self::AnyObject | Self::AnyValue)
    }
}

pub(crate) struct Tool<'d> {
    pub name: &'d str,
    /// The object that holds the name.
    pub declaration: Value<'d>,
    pub parameters: Option<Value<'d>>,
}

/// An answer, or a call of one of the tools. There is at least one of the two.
pub(crate) struct Request<'d> {
    pub root: Value<'d>,
    pub answer: Option<Answer<'d>>,
    pub tools: Vec<Tool<'d>>,
    tool_choice: Option<Value<'d>>,
    /// vLLM's `structured_outputs`.
    pub(super) settings: Option<Value<'d>>,
    /// The tools that have no schema, such as a provider's built-in ones.
    pub(super) left_out: Vec<Value<'d>>,
}

const SCHEMA_TYPES: &[&str] =
    &["object", "array", "string", "number", "integer", "boolean", "null"];
const SCHEMA_KEYWORDS: &[&str] = &[
    "$schema",
    "$ref",
    "$defs",
    "definitions",
    "properties",
    "patternProperties",
    "additionalProperties",
    "items",
    "enum",
    "const",
    "allOf",
    "anyOf",
    "oneOf",
];
/// The fields that only lead further in.
const WRAPPERS: &[&str] = &[
    "body",
    "params",
    "extra_body",
    "sampling_params",
    "result",
    "response_format",
    "text",
    "output_config",
    "output_format",
    "format",
    "generationConfig",
    "generation_config",
    "config",
];
/// The fields that hold the format of the answer.
const FORMATS: &[&str] = &["response_format", "output_format", "format"];
const TOOL_LISTS: &[&str] =
    &["tools", "functions", "functionDeclarations", "function_declarations"];
const TOOL_SCHEMAS: &[&str] = &[
    "parameters",
    "input_schema",
    "inputSchema",
    "parametersJsonSchema",
    "parameters_json_schema",
];
const GEMINI_SCHEMAS: &[&str] =
    &["responseJsonSchema", "response_json_schema", "responseSchema", "response_schema"];
const VLLM_KINDS: &[&str] =
    &["json", "regex", "choice", "grammar", "json_object", "structural_tag"];
const VLLM_OPTIONS: &[&str] = &[
    "disable_any_whitespace",
    "disable_additional_properties",
    "whitespace_pattern",
    "disable_fallback",
];

pub(super) fn any_field<'d>(object: Value<'d>, keys: &[&str]) -> Option<Value<'d>> {
    keys.iter().find_map(|key| field(object, key))
}

fn text_of<'d>(object: Value<'d>, key: &str) -> Option<&'d str> {
    object.get(key)?.as_str()
}

fn is_schema(value: Value<'_>) -> bool {
    let has_type = field(value, "type").is_some_and(|kind| {
        kind.as_str()
            .is_none_or(|kind| SCHEMA_TYPES.iter().any(|known| known.eq_ignore_ascii_case(kind)))
    });
    has_type || any_field(value, SCHEMA_KEYWORDS).is_some()
}

impl<'d> Request<'d> {
    /// What the model may write.
    pub fn find(root: Value<'d>) -> Result<Self, Diagnostic> {
        let mut request = Self::as_declared(root)?;
        request.tool_choice.map_or(Ok(()), |choice| request.choose(choice))?;
        Ok(request)
    }

    /// As [`find`](Self::find), but with what `tool_choice` rules out.
    pub fn as_declared(root: Value<'d>) -> Result<Self, Diagnostic> {
        let (tools, left_out) = (Vec::new(), Vec::new());
        let mut request =
            Self { root, answer: None, tools, tool_choice: None, settings: None, left_out };
        if root.is_array() && root.children().all(|item| !item.is_object()) {
            request.answer = Some(Answer::Choice(root));
        } else if root.is_array() {
            request.add_tools(root)?;
        } else if root.is_object() && !is_schema(root) {
            let mut levels = vec![root];
            while let Some(level) = levels.pop() {
                request.read_level(level)?;
                request.tool_choice = request.tool_choice.or(any_field(level, choice::FIELDS));
                let inner = WRAPPERS.iter().filter_map(|key| level.get(key));
                levels.extend(
                    inner.filter(|&inner| inner.is_object() && !is_schema(inner) && !is_tag(level)),
                );
            }
        }
        request.constraining()
    }

    /// What asks for nothing is a schema with no familiar keyword, unless it is plainly a request.
    fn constraining(mut self) -> Result<Self, Diagnostic> {
        let root = self.root;
        if self.answer.is_none() && self.tools.is_empty() {
            let signs =
                [&["messages", "contents", "model", "prompt"], TOOL_LISTS, WRAPPERS].concat();
            let is_request = !is_schema(root)
                && signs.iter().any(|&key| key != "format" && root.get(key).is_some());
            if is_request || root.is_array() || self.tool_choice.is_some() {
                return Err(root
                    .diagnostic("invalid-request", "this request does not constrain the output")
                    .with_help("give it a response format, `structured_outputs`, or tools that have schemas"));
            }
            self.answer = Some(Answer::Schema(root));
        }
        Ok(self)
    }

    /// Every schema: the answer's, then the tools'.
    pub fn schemas(&self) -> impl Iterator<Item = Value<'d>> {
        let answer =
            if let Some(Answer::Schema(schema)) = self.answer { Some(schema) } else { None };
        answer.into_iter().chain(self.tools.iter().filter_map(|tool| tool.parameters))
    }

    fn read_level(&mut self, level: Value<'d>) -> Result<(), Diagnostic> {
        refuse_guided(level)?;
        let (kind, is_named) = (text_of(level, "type"), text_of(level, "name").is_some());
        if kind == Some("function") || (is_named && any_field(level, TOOL_SCHEMAS).is_some()) {
            return self.add_tool(level);
        }
        for tools in TOOL_LISTS.iter().filter_map(|key| field(level, key)) {
            // Gemini takes one group of functions without the list around it.
            match any_field(tools, TOOL_LISTS).unwrap_or(tools) {
                tools if tools.is_array() => self.add_tools(tools)?,
                _ => {}
            }
        }
        let is_setting = |(key, _)| VLLM_KINDS.contains(&key) || VLLM_OPTIONS.contains(&key);
        let is_settings = level.children().len() > 0 && level.members().all(is_setting);
        if let Some(settings) = field(level, "structured_outputs").or(is_settings.then_some(level))
        {
            self.set_answer(vllm(settings)?, settings)?;
            self.settings = Some(settings);
        }
        format(level)?.map_or(Ok(()), |answer| self.set_answer(answer, level))
    }

    fn set_answer(&mut self, answer: Answer<'d>, place: Value<'d>) -> Result<(), Diagnostic> {
        match self.answer.replace(answer) {
            Some(_) => Err(constrained_twice(place)),
            None => Ok(()),
        }
    }

    fn add_tools(&mut self, tools: Value<'d>) -> Result<(), Diagnostic> {
        for entry in list(tools)? {
            // Gemini groups its functions.
            let group = any_field(entry, TOOL_LISTS).map_or(Ok(vec![entry]), list)?;
            group.into_iter().try_for_each(|tool| self.add_tool(tool))?;
        }
        let mut names = FxHashSet::default();
        self.tools.iter().find(|tool| !names.insert(tool.name)).map_or(Ok(()), |tool| {
            Err(required(tool.declaration, "name")?
                .diagnostic("invalid-request", format!("two tools are called `{}`", tool.name)))
        })
    }

    fn add_tool(&mut self, tool: Value<'d>) -> Result<(), Diagnostic> {
        if !tool.is_object() {
            return Err(expected(tool, "a tool"));
        }
        let declaration = field(tool, "function").unwrap_or(tool);
        let parameters = any_field(declaration, TOOL_SCHEMAS);
        let is_function = text_of(tool, "type")
            .map_or(declaration.get("name").is_some(), |kind| kind == "function");
        if parameters.is_none() && !is_function {
            self.left_out.push(tool);
            return Ok(());
        }
        self.tools.push(Tool {
            name: string(required(declaration, "name")?)?,
            declaration,
            parameters,
        });
        Ok(())
    }
}

fn constrained_twice(place: Value<'_>) -> Diagnostic {
    place
        .diagnostic("invalid-request", "the request constrains the answer twice")
        .with_help("keep one of the two")
}

/// The response format that one level of a request states, if it states one.
fn format(level: Value<'_>) -> Result<Option<Answer<'_>>, Diagnostic> {
    let kind = text_of(level, "type");
    let mime =
        any_field(level, &["responseMimeType", "response_mime_type"]).and_then(Value::as_str);
    let mut gemini_schemas = GEMINI_SCHEMAS.iter().filter_map(|key| field(level, key));
    let gemini_schema = gemini_schemas.next();
    if let Some(second) = gemini_schemas.next() {
        return Err(constrained_twice(second));
    }
    let is_format = level.key().is_some_and(|key| FORMATS.contains(&key));
    let is_named = kind.is_none() && text_of(level, "name").is_some();
    let has_schema = level.get("schema").is_some_and(Value::is_object);
    Ok(Some(match (kind, gemini_schema) {
        _ if is_tag(level) => Answer::Tag(level),
        (Some("json_schema"), _) => match field(level, "json_schema") {
            Some(inner) if is_schema(inner) => Answer::Schema(inner),
            inner => Answer::Schema(required(inner.unwrap_or(level), "schema")?),
        },
        (Some("json_object"), _) => {
            field(level, "schema").map_or(Answer::AnyObject, Answer::Schema)
        }
        (Some(kind), _) if is_format && kind != "text" => {
            return Err(required(level, "type")?
                .diagnostic("invalid-request", format!("`{kind}` is not a response format"))
                .with_help("use json_schema, json_object, structural_tag or text"));
        }
        (_, Some(schema)) if mime == Some("text/x.enum") => {
            Answer::Choice(required(schema, "enum")?)
        }
        (_, Some(schema)) => Answer::Schema(schema),
        _ if mime == Some("application/json") => Answer::AnyValue,
        _ if has_schema && (is_named || is_format) => Answer::Schema(required(level, "schema")?),
        // Some servers take the schema itself as the format.
        _ => match any_field(level, FORMATS) {
            Some(format) if format.is_object() && is_schema(format) => Answer::Schema(format),
            _ => return Ok(None),
        },
    }))
}

fn vllm(settings: Value<'_>) -> Result<Answer<'_>, Diagnostic> {
    only(settings, &[VLLM_KINDS, VLLM_OPTIONS].concat())?;
    let given = VLLM_KINDS.iter().filter_map(|&kind| Some((kind, field(settings, kind)?)));
    let given: Vec<_> = given.filter(|(_, value)| value.as_bool() != Some(false)).collect();
    Ok(match given[..] {
        [("json", value)] => Answer::Schema(value),
        [("regex", value)] => Answer::Regex(value),
        [("choice", value)] => Answer::Choice(value),
        [("grammar", value)] => Answer::Grammar(value),
        [("structural_tag", value)] => Answer::Tag(value),
        [_] => Answer::AnyObject,
        _ => {
            let message =
                format!("`structured_outputs` takes exactly one of {}", VLLM_KINDS.join(", "));
            return Err(settings.diagnostic("invalid-request", message));
        }
    })
}

/// vLLM has removed its `guided_*` fields.
fn refuse_guided(level: Value<'_>) -> Result<(), Diagnostic> {
    let mut removed = level
        .members()
        .filter_map(|(key, _)| Some((key.strip_prefix("guided_")?, field(level, key)?)));
    let Some((name, value)) =
        removed.clone().find(|(name, _)| VLLM_KINDS.contains(name)).or(removed.next())
    else {
        return Ok(());
    };
    let help = match name {
        "decoding_backend" => {
            "leave it out, and put the constraint in `structured_outputs`".to_owned()
        }
        "decoding" => "write `\"structured_outputs\": {...}`".to_owned(),
        _ => format!("write `\"structured_outputs\": {{\"{name}\": ...}}`"),
    };
    let message = format!("vLLM has replaced `guided_{name}` with `structured_outputs`");
    Err(value.diagnostic("removed-field", message).at(value.key_span()).with_help(help))
}
