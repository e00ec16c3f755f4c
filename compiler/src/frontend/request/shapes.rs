//! Finds what a provider's request asks the model to write.
//!
//! People save a whole request or any part of it, so the search starts at any level and steps
//! inwards. An object that has a keyword of JSON Schema is a schema, whatever else it has.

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
    pub(super) warnings: Vec<Diagnostic>,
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

fn any_field<'d>(object: Value<'d>, keys: &[&str]) -> Option<Value<'d>> {
    keys.iter().find_map(|key| field(object, key))
}

fn text_of<'d>(object: Value<'d>, key: &str) -> Option<&'d str> {
    object.get(key)?.as_str()
}

fn is_schema(value: Value<'_>) -> bool {
    let has_type = value.get("type").is_some_and(|kind| {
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
        request.constraining()
    }

    /// As [`find`](Self::find), but with what `tool_choice` rules out.
    pub fn as_declared(root: Value<'d>) -> Result<Self, Diagnostic> {
        let (tools, warnings) = (Vec::new(), Vec::new());
        let mut request =
            Self { root, answer: None, tools, tool_choice: None, settings: None, warnings };
        if root.is_array() && root.children().all(|item| !item.is_object()) {
            request.answer = Some(Answer::Choice(root));
        } else if root.is_array() {
            request.add_tools(root)?;
        } else if root.is_object() && !is_schema(root) {
            let mut levels = vec![root];
            while let Some(level) = levels.pop() {
                request.read_level(level)?;
                request.tool_choice = request.tool_choice.or(any_field(
                    level,
                    &["tool_choice", "function_call", "toolConfig", "tool_config"],
                ));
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
        if let Some(tools) = any_field(level, TOOL_LISTS).filter(|tools| tools.is_array()) {
            self.add_tools(tools)?;
        }
        let is_setting = |(key, _)| VLLM_KINDS.contains(&key) || VLLM_OPTIONS.contains(&key);
        let is_settings = level.children().len() > 0 && level.members().all(is_setting);
        if let Some(settings) = field(level, "structured_outputs").or(is_settings.then_some(level))
        {
            let answer = vllm(settings)?;
            self.settings = Some(settings);
            self.set_answer(answer, settings)?;
        }
        let mime =
            any_field(level, &["responseMimeType", "response_mime_type"]).and_then(Value::as_str);
        let has_schema = level.get("schema").is_some_and(Value::is_object);
        let answer = match (kind, any_field(level, GEMINI_SCHEMAS)) {
            _ if is_tag(level) => Answer::Tag(level),
            (Some("json_schema"), _) => match field(level, "json_schema") {
                Some(inner) if is_schema(inner) => Answer::Schema(inner),
                inner => Answer::Schema(required(inner.unwrap_or(level), "schema")?),
            },
            (Some("json_object"), _) => {
                field(level, "schema").map_or(Answer::AnyObject, Answer::Schema)
            }
            (_, Some(schema)) if mime == Some("text/x.enum") => {
                Answer::Choice(required(schema, "enum")?)
            }
            (_, Some(schema)) => Answer::Schema(schema),
            _ if mime == Some("application/json") => Answer::AnyValue,
            (None, _) if has_schema && is_named => Answer::Schema(required(level, "schema")?),
            // Some servers take the schema itself as the format.
            _ => match any_field(level, &["response_format", "format"]) {
                Some(format) if format.is_object() && is_schema(format) => Answer::Schema(format),
                _ => return Ok(()),
            },
        };
        self.set_answer(answer, level)
    }

    fn set_answer(&mut self, answer: Answer<'d>, place: Value<'d>) -> Result<(), Diagnostic> {
        match self.answer.replace(answer) {
            Some(_) => Err(place
                .diagnostic("invalid-request", "the request constrains the answer twice")
                .with_help("keep one of the two")),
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
            let message = "this tool has no schema, so its calls are left out";
            self.warnings.push(tool.diagnostic("tool-left-out", message));
            return Ok(());
        }
        self.tools.push(Tool {
            name: string(required(declaration, "name")?)?,
            declaration,
            parameters,
        });
        Ok(())
    }

    /// Keeps the tools that `choice` allows, and the answer unless a call is demanded.
    fn choose(&mut self, choice: Value<'d>) -> Result<(), Diagnostic> {
        let choice = any_field(
            choice,
            &["functionCallingConfig", "function_calling_config", "allowed_tools"],
        )
        .unwrap_or(choice);
        let mode = choice.as_str().or(text_of(choice, "mode")).or(text_of(choice, "type"));
        let name_of = |tool: Value<'d>| field(tool, "function").unwrap_or(tool).get("name");
        let names =
            match any_field(choice, &["allowedFunctionNames", "allowed_function_names", "tools"]) {
                Some(names) => {
                    list(names)?.into_iter().map(|tool| name_of(tool).unwrap_or(tool)).collect()
                }
                None => Vec::from_iter(name_of(choice)),
            };
        let known: FxHashSet<_> = self.tools.iter().map(|tool| Some(tool.name)).collect();
        if let Some(name) = names.iter().find(|name| !known.contains(&name.as_str())) {
            return Err(name
                .diagnostic("invalid-request", format!("no tool with a schema is called {name}")));
        }
        let names: FxHashSet<_> = names.into_iter().filter_map(Value::as_str).collect();
        self.tools.retain(|tool| names.is_empty() || names.contains(tool.name));
        match mode.map(str::to_ascii_lowercase).as_deref() {
            Some("none") => self.tools.clear(),
            Some("auto" | "validated") => {}
            None if names.is_empty() => {}
            _ => self.answer = self.answer.filter(|_| self.tools.is_empty()),
        }
        Ok(())
    }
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
