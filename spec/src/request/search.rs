//! Finds the tools and the answer in a document.
//!
//! People save a whole request or any part of it, so the search starts at any level and steps
//! inwards. An object that has a keyword of JSON Schema is a schema, whatever else it has.

use super::answer::{constrained_twice, response_format};
use super::{Answer, Request, Tool, VllmSettings, choice, vllm};
use crate::fields::{any_field, expected, field, list, required, string, text_field};
use crate::json::Value;
use crate::keywords::looks_like_schema;
use crate::tag::is_tag;
use crate::{Code, Fault};
use rustc_hash::FxHashSet;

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
/// The fields that show an object to be a request, though they constrain nothing.
const PROMPT_FIELDS: &[&str] = &["messages", "contents", "model", "prompt"];
/// The fields that hold a list of tools.
const TOOL_LISTS: &[&str] =
    &["tools", "functions", "functionDeclarations", "function_declarations"];
/// The fields of a tool that hold the schema of its arguments.
const TOOL_SCHEMAS: &[&str] = &[
    "parameters",
    "input_schema",
    "inputSchema",
    "parametersJsonSchema",
    "parameters_json_schema",
];

/// All that the document at `root` declares.
pub(crate) fn find(root: Value<'_>) -> Result<Request<'_>, Fault> {
    let mut request = Request::empty(root);
    if is_list_of_choices(root) {
        request.answer = Some(Answer::Choice(root));
    } else if root.is_array() {
        add_tools(&mut request, root)?;
    } else if root.is_object() && !looks_like_schema(root) {
        read_levels(&mut request)?;
    }
    if request.answer.is_some() || !request.tools.is_empty() {
        return Ok(request);
    }
    if is_plainly_a_request(&request) {
        let fault = root.fault(Code::InvalidRequest, "this request does not constrain the output");
        let help = "give it a response format, `structured_outputs`, or tools that have schemas";
        return Err(fault.with_help(help));
    }
    // Anything else that asks for nothing is a schema with no familiar keyword.
    request.answer = Some(Answer::Schema(root));
    Ok(request)
}

/// Whether `value` is a list that cannot be one of tools.
pub fn is_list_of_choices(value: Value<'_>) -> bool {
    value.is_array() && value.children().all(|item| !item.is_object())
}

fn is_plainly_a_request(request: &Request<'_>) -> bool {
    let root = request.root;
    if root.is_array() || request.tool_choice.is_some() {
        return true;
    }
    // `format` shows nothing, because it is a keyword of JSON Schema too.
    let wrappers = WRAPPERS.iter().filter(|&&key| key != "format");
    let mut signs = PROMPT_FIELDS.iter().chain(TOOL_LISTS).chain(wrappers);
    !looks_like_schema(root) && signs.any(|key| root.get(key).is_some())
}

/// Reads the root, and every object that the wrappers lead to from there.
fn read_levels(request: &mut Request<'_>) -> Result<(), Fault> {
    let mut levels = vec![request.root];
    while let Some(level) = levels.pop() {
        read_level(request, level)?;
        if request.tool_choice.is_none() {
            request.tool_choice = any_field(level, choice::FIELDS);
        }
        request.parallel_flag = request.parallel_flag.or(field(level, "parallel_tool_calls"));
        // A structural tag has a `format` of its own.
        if !is_tag(level) {
            let inner = WRAPPERS.iter().filter_map(|key| level.get(key));
            levels.extend(inner.filter(|&inner| inner.is_object() && !looks_like_schema(inner)));
        }
    }
    Ok(())
}

fn read_level<'d>(request: &mut Request<'d>, level: Value<'d>) -> Result<(), Fault> {
    vllm::refuse_removed_fields(level)?;
    if is_tool(level) {
        return add_tool(request, level);
    }
    for tools in TOOL_LISTS.iter().filter_map(|key| field(level, key)) {
        // Gemini takes one group of functions without the list around it.
        let tools = any_field(tools, TOOL_LISTS).unwrap_or(tools);
        if tools.is_array() {
            add_tools(request, tools)?;
        }
    }
    if let Some(settings) = VllmSettings::at(level) {
        set_answer(request, settings.answer()?, settings.object())?;
        request.vllm_settings = Some(settings);
    }
    if let Some(answer) = response_format(level)? {
        set_answer(request, answer, level)?;
    }
    Ok(())
}

fn is_tool(level: Value<'_>) -> bool {
    let has_name = text_field(level, "name").is_some();
    let has_schema = any_field(level, TOOL_SCHEMAS).is_some();
    text_field(level, "type") == Some("function") || (has_name && has_schema)
}

fn set_answer<'d>(
    request: &mut Request<'d>,
    answer: Answer<'d>,
    place: Value<'d>,
) -> Result<(), Fault> {
    if request.answer.is_some() {
        return Err(constrained_twice(place));
    }
    request.answer = Some(answer);
    Ok(())
}

fn add_tools<'d>(request: &mut Request<'d>, tools: Value<'d>) -> Result<(), Fault> {
    for entry in list(tools)? {
        // Gemini puts its functions in groups.
        let group = match any_field(entry, TOOL_LISTS) {
            Some(group) => list(group)?,
            None => vec![entry],
        };
        for tool in group {
            add_tool(request, tool)?;
        }
    }
    let mut names = FxHashSet::default();
    for tool in &request.tools {
        if !names.insert(tool.name) {
            let message = format!("two tools are called `{}`", tool.name);
            return Err(required(tool.declaration, "name")?.fault(Code::InvalidRequest, message));
        }
    }
    Ok(())
}

fn add_tool<'d>(request: &mut Request<'d>, tool: Value<'d>) -> Result<(), Fault> {
    if !tool.is_object() {
        return Err(expected(tool, "a tool"));
    }
    let declaration = field(tool, "function").unwrap_or(tool);
    let parameters = any_field(declaration, TOOL_SCHEMAS);
    let is_function = match text_field(tool, "type") {
        Some(kind) => kind == "function",
        None => declaration.get("name").is_some(),
    };
    if parameters.is_none() && !is_function {
        request.tools_without_schema.push(tool);
        return Ok(());
    }
    let name = string(required(declaration, "name")?)?;
    request.tools.push(Tool { name, declaration, parameters });
    Ok(())
}
