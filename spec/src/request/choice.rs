//! `tool_choice` and its kin, which narrow a request to some of its tools or to its answer.

use super::Request;
use super::tools::{DECLARATIONS, namespace_of};
use crate::fields::{
    any_field, expected, field, list, refuse_unknown_fields, required, string, text_field,
};
use crate::json::Value;
use crate::{Code, Fault};
use rustc_hash::{FxHashMap, FxHashSet};

/// The fields of a request that hold a choice.
pub(super) const FIELDS: &[&str] =
    &["tool_choice", "toolChoice", "function_call", "toolConfig", "tool_config"];
/// The fields of a choice that only lead further in.
const WRAPPERS: &[&str] = &["functionCallingConfig", "function_calling_config", "allowed_tools"];
/// The fields in which Gemini lists the tools that may be called. An empty list allows them all.
const GEMINI_LISTS: &[&str] = &["allowedFunctionNames", "allowed_function_names"];
/// Gemini's fields that hold a choice. They can hold other settings too, or only those.
const GEMINI_FIELDS: &[&str] = &["toolConfig", "tool_config"];

/// Whether the model calls a tool.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Calling {
    /// It answers.
    Never,
    /// It decides for itself.
    Maybe,
    /// It makes at least one call.
    Always,
    /// It makes exactly one call, of the tool that the choice names.
    Once,
}

struct ToolChoice<'d> {
    calling: Calling,
    /// The tools that may be called, or their names. With no list, all may.
    allowed: Option<Vec<Value<'d>>>,
}

/// Keeps the tools that the request's choice allows, and its answer unless a call is demanded.
pub(crate) fn apply(mut request: Request<'_>) -> Result<Request<'_>, Fault> {
    let Some(written) = request.tool_choice else { return Ok(request) };
    let choice = ToolChoice::read(written)?;
    if let Some(allowed) = &choice.allowed {
        let ids = allowed_declarations(&request, allowed)?;
        request.tools.retain(|tool| ids.contains(&tool.declaration.id()));
        request.custom_tools.retain(|tool| ids.contains(&tool.declaration.id()));
    }
    match choice.calling {
        Calling::Never => (request.tools, request.custom_tools) = Default::default(),
        Calling::Maybe => {}
        Calling::Always | Calling::Once => request.answer = None,
    }
    request.calling = choice.calling;
    Ok(request)
}

/// Fails if the choice has left neither a tool nor an answer.
pub(crate) fn require_schema(request: &Request<'_>) -> Result<(), Fault> {
    if let Some(written) = request.tool_choice
        && request.answer.is_none()
        && !request.has_tools()
    {
        let key = written.key().unwrap_or_default();
        let message = format!("`{key}` leaves no output that has a schema");
        let help = "allow a tool that has a schema, or an answer in a response format";
        return Err(written.fault(Code::UnsupportedConstruct, message).with_help(help));
    }
    Ok(())
}

impl Calling {
    /// Whether the model has to call a tool.
    pub fn is_demanded(self) -> bool {
        matches!(self, Self::Always | Self::Once)
    }

    fn read(value: Value<'_>) -> Result<Self, Fault> {
        match string(value)?.to_ascii_lowercase().as_str() {
            "none" => Ok(Self::Never),
            "auto" | "validated" | "mode_unspecified" => Ok(Self::Maybe),
            "required" | "any" => Ok(Self::Always),
            _ => {
                let message = format!("{value} is not a way to choose tools");
                let help = "use none, auto, required or any, or an object that names a tool";
                Err(value.fault(Code::InvalidRequest, message).with_help(help))
            }
        }
    }
}

impl<'d> ToolChoice<'d> {
    fn read(written: Value<'d>) -> Result<Self, Fault> {
        let choice = any_field(written, WRAPPERS).unwrap_or(written);
        if !choice.is_object() {
            return Ok(Self { calling: Calling::read(choice)?, allowed: None });
        }
        refuse_misspelt_choice(choice)?;
        let gemini_list = any_field(choice, GEMINI_LISTS).map(list).transpose()?;
        let allowed = match gemini_list.filter(|names| !names.is_empty()) {
            Some(names) => Some(names),
            None => field(choice, "tools").map(list).transpose()?,
        };
        if let Some(mode) = field(choice, "mode") {
            return Ok(Self { calling: Calling::read(mode)?, allowed });
        }
        // Anthropic gives the mode as the `type`. Any other type is that of a tool.
        let kind = field(choice, "type");
        if let Some(Ok(calling)) = kind.map(Calling::read) {
            return Ok(Self { calling, allowed });
        }
        if allowed.is_some() {
            return Ok(Self { calling: Calling::Always, allowed });
        }
        if kind.is_some() || name_of(choice).is_some() {
            return Ok(Self { calling: Calling::Once, allowed: Some(vec![choice]) });
        }
        if written.key().is_some_and(|key| GEMINI_FIELDS.contains(&key)) {
            return Ok(Self { calling: Calling::Maybe, allowed });
        }
        Self::read_by_key(choice)
    }

    /// Reads a choice whose mode is its key, as in Bedrock's `{"any": {}}`.
    fn read_by_key(choice: Value<'d>) -> Result<Self, Fault> {
        refuse_unknown_fields(choice, &["auto", "any", "tool", "disable_parallel_tool_use"])?;
        if let Some(tool) = field(choice, "tool") {
            return Ok(Self {
                calling: Calling::Once,
                allowed: Some(vec![required(tool, "name")?]),
            });
        }
        let calling = field(choice, "any").map_or(Calling::Maybe, |_| Calling::Always);
        Ok(Self { calling, allowed: None })
    }
}

/// Gemini's choice has other settings beside it, so only a field that resembles one is refused.
fn refuse_misspelt_choice(choice: Value<'_>) -> Result<(), Fault> {
    for (key, value) in choice.members() {
        let is_known = GEMINI_LISTS.contains(&key) || WRAPPERS.contains(&key) || key == "function";
        if !is_known
            && field(choice, key).is_some()
            && ["allowed", "function"].iter().any(|start| key.starts_with(start))
        {
            let fault = value.fault(Code::InvalidRequest, format!("`{key}` is not a field here"));
            let help = "the fields are `functionCallingConfig`, and in it `allowedFunctionNames`";
            return Err(fault.at(value.key_span()).with_help(help));
        }
    }
    Ok(())
}

fn name_of(tool: Value<'_>) -> Option<Value<'_>> {
    let declaration = any_field(tool, DECLARATIONS).unwrap_or(tool);
    field(declaration, "name")
}

/// The ids of the declarations of the `allowed` tools, each of which the request has to have.
fn allowed_declarations(
    request: &Request<'_>,
    allowed: &[Value<'_>],
) -> Result<FxHashSet<u32>, Fault> {
    // A tool answers to the name of its calls, and to its name as written.
    let mut by_name = FxHashMap::<&str, Vec<Value<'_>>>::default();
    let functions = request.tools.iter().map(|tool| (Some(&*tool.name), tool.declaration));
    let others = request.custom_tools.iter().map(|tool| &tool.declaration);
    let others = others.chain(&request.tools_without_schema).map(|&tool| (None, tool));
    for (called, tool) in functions.chain(others) {
        for name in [called, name_of(tool).and_then(Value::as_str)].into_iter().flatten() {
            by_name.entry(name).or_default().push(tool);
        }
    }
    let mut ids = FxHashSet::default();
    for &entry in allowed {
        let kind = text_field(entry, "type");
        let Some(written) = allowed_name(entry)? else {
            // A tool with no name, such as `tool_search`, goes by its type.
            ids.extend(kind.and_then(|it| by_name.get(it)).into_iter().flatten().map(|it| it.id()));
            continue;
        };
        let name = string(written)?;
        let (mut tools, namespace): (Vec<_>, _) = match kind {
            Some("namespace") => (by_name.values().flatten().collect(), Some(name)),
            _ => {
                (by_name.get(name).into_iter().flatten().collect(), text_field(entry, "namespace"))
            }
        };
        tools.retain(|&&tool| namespace.is_none() || namespace_of(tool) == namespace);
        if tools.is_empty() {
            return Err(written.fault(Code::InvalidRequest, format!("no tool is called {written}")));
        }
        ids.extend(tools.iter().map(|tool| tool.id()));
    }
    Ok(ids)
}

/// The name in one entry of an allowed list. Most built-in tools have none.
fn allowed_name(tool: Value<'_>) -> Result<Option<Value<'_>>, Fault> {
    if tool.as_str().is_some() {
        return Ok(Some(tool));
    }
    if !tool.is_object() {
        return Err(expected(tool, "a tool or its name"));
    }
    match (text_field(tool, "type"), name_of(tool)) {
        (Some("function" | "tool"), None) => required(tool, "name").map(Some),
        // The tools of a remote server are not listed in the request.
        (Some("mcp"), _) => Ok(None),
        (_, name) => Ok(name),
    }
}
