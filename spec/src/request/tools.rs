//! The tools of a request, in every provider's shape.

use super::search::PROMPT_FIELDS;
use super::{CustomTool, Request, Tool, unread};
use crate::fields::{any_field, expected, field, list, required, string, text_field};
use crate::json::Value;
use crate::{Code, Fault};
use rustc_hash::{FxHashMap, FxHashSet};

/// The fields that hold a list of tools.
pub(super) const TOOL_LISTS: &[&str] =
    &["tools", "functions", "functionDeclarations", "function_declarations"];
/// The fields of a tool that hold the schema of its arguments.
pub(super) const TOOL_SCHEMAS: &[&str] = &[
    "parameters",
    "input_schema",
    "inputSchema",
    "parametersJsonSchema",
    "parameters_json_schema",
];
/// The fields in which some providers put a tool's name and schema.
pub(super) const DECLARATIONS: &[&str] = &["function", "toolSpec", "custom"];
/// The items of OpenAI's `input` that bring more tools.
const LOADING_ITEMS: [&str; 2] = ["tool_search_output", "additional_tools"];
/// OpenAI's tool for finding tools has no name, and is called by its type.
const TOOL_SEARCH: &str = "tool_search";

/// Whether one level of a request is a tool by itself.
pub(super) fn is_tool(level: Value<'_>) -> bool {
    // A saved prompt has a name too, and its `parameters` are those of sampling.
    let is_request =
        [PROMPT_FIELDS, TOOL_LISTS].iter().any(|keys| any_field(level, keys).is_some());
    let has_name = text_field(level, "name").is_some() && !is_request;
    match text_field(level, "type") {
        Some("function" | TOOL_SEARCH) => true,
        Some("custom") if has_name || level.get("custom").is_some() => true,
        _ => {
            level.get("toolSpec").is_some()
                || (has_name && any_field(level, TOOL_SCHEMAS).is_some())
        }
    }
}

/// Adds the tools that one level of a request lists.
pub(super) fn add_lists_of<'d>(request: &mut Request<'d>, level: Value<'d>) -> Result<(), Fault> {
    for tools in TOOL_LISTS.iter().filter_map(|key| field(level, key)) {
        // Gemini takes one group of functions without the list around it.
        add_list(request, any_field(tools, TOOL_LISTS).unwrap_or(tools))?;
    }
    for item in level.get("input").into_iter().flat_map(Value::children) {
        if text_field(item, "type").is_some_and(|kind| LOADING_ITEMS.contains(&kind)) {
            add_list(request, required(item, "tools")?)?;
        }
    }
    Ok(())
}

pub(super) fn add_list<'d>(request: &mut Request<'d>, tools: Value<'d>) -> Result<(), Fault> {
    for entry in list(tools)? {
        // Gemini puts its functions in groups, and OpenAI in namespaces.
        match any_field(entry, TOOL_LISTS) {
            Some(group) => list(group)?.into_iter().try_for_each(|tool| add(request, tool))?,
            None => add(request, entry)?,
        }
    }
    Ok(())
}

pub(super) fn add<'d>(request: &mut Request<'d>, tool: Value<'d>) -> Result<(), Fault> {
    if !tool.is_object() {
        return Err(expected(tool, "a tool"));
    }
    // Bedrock marks in the list where its prompt cache ends.
    if tool.get("cachePoint").is_some() {
        return Ok(());
    }
    let declaration = any_field(tool, DECLARATIONS).unwrap_or(tool);
    let parameters = parameters_of(declaration)?;
    let kind = text_field(tool, "type");
    if parameters.is_none() {
        let is_function = kind.map_or(declaration.get("name").is_some(), |it| it == "function");
        if is_function || kind == Some("custom") {
            unread::refuse_stray_arguments(tool, declaration)?;
        }
        if !is_function {
            match custom_tool(declaration).filter(|_| kind == Some("custom")) {
                Some(custom) => request.custom_tools.push(custom?),
                None => request.tools_without_schema.push(tool),
            }
            return Ok(());
        }
    }
    let name = match kind {
        Some(TOOL_SEARCH) => TOOL_SEARCH,
        _ => string(required(declaration, "name")?)?,
    };
    request.tools.push(Tool { name: name.into(), declaration, parameters });
    Ok(())
}

fn parameters_of(declaration: Value<'_>) -> Result<Option<Value<'_>>, Fault> {
    let mut schemas = TOOL_SCHEMAS.iter().filter_map(|key| field(declaration, key));
    let Some(schema) = schemas.next() else { return Ok(None) };
    if let Some(other) = schemas.find(|other| other.to_string() != schema.to_string()) {
        let fault = other.fault(Code::InvalidRequest, "this tool has two different schemas");
        return Err(fault.with_help("keep one of the two"));
    }
    // Bedrock and the AI SDK have one more level.
    let is_wrapped = schema.key() == Some("inputSchema") && schema.children().len() == 1;
    Ok(Some(any_field(schema, &["json", "jsonSchema"]).filter(|_| is_wrapped).unwrap_or(schema)))
}

/// The tool at `declaration`, if a grammar describes its input. Otherwise that is free text.
fn custom_tool(declaration: Value<'_>) -> Option<Result<CustomTool<'_>, Fault>> {
    let format =
        field(declaration, "format").filter(|&it| text_field(it, "type") != Some("text"))?;
    let read = || {
        // The Chat Completions API has one more level than the Responses API.
        let grammar = field(format, "grammar").unwrap_or(format);
        let syntax = required(grammar, "syntax")?;
        let is_regex = match string(syntax)? {
            "regex" => true,
            "lark" => false,
            _ => return Err(expected(syntax, "`lark` or `regex`")),
        };
        let name = string(required(declaration, "name")?)?;
        Ok(CustomTool { name, declaration, definition: required(grammar, "definition")?, is_regex })
    };
    Some(read())
}

/// The name of the namespace that holds a tool, if it is in one.
pub(super) fn namespace_of(declaration: Value<'_>) -> Option<&str> {
    let is_namespace = |&value: &Value<'_>| text_field(value, "type") == Some("namespace");
    text_field(declaration.ancestors().find(is_namespace)?, "name")
}

/// Leaves each tool once, under a name that no other has. Where namespaces share a name, it becomes
/// `namespace.name`.
pub(super) fn settle_names(request: &mut Request<'_>) -> Result<(), Fault> {
    // A search gives back tools that the request has declared already.
    let mut seen = FxHashSet::default();
    request.tools.retain(|tool| {
        let is_loaded = tool.declaration.ancestors().any(|value| value.key() == Some("input"));
        seen.insert((namespace_of(tool.declaration), tool.name.clone())) || !is_loaded
    });
    let mut uses = FxHashMap::<_, usize>::default();
    for tool in &request.tools {
        *uses.entry(tool.name.clone()).or_default() += 1;
    }
    let mut names = FxHashSet::default();
    for tool in &mut request.tools {
        if let Some(namespace) = namespace_of(tool.declaration).filter(|_| uses[&tool.name] > 1) {
            tool.name = format!("{namespace}.{}", tool.name).into();
        }
        if !names.insert(tool.name.clone()) {
            let place = field(tool.declaration, "name").unwrap_or(tool.declaration);
            let message = format!("two tools are called `{}`", tool.name);
            return Err(place.fault(Code::InvalidRequest, message));
        }
    }
    Ok(())
}
