//! `tool_choice` and its kin, which narrow a request to some of its tools or to its answer.

use super::Request;
use super::shapes::any_field;
use crate::Diagnostic;
use crate::frontend::embedded::{expected, field, list, required, string};
use crate::json::Value;
use rustc_hash::FxHashSet;

/// The fields of a request that hold a choice.
pub(super) const FIELDS: &[&str] =
    &["tool_choice", "toolChoice", "function_call", "toolConfig", "tool_config"];
/// The fields of a choice that only lead further in.
const WRAPPERS: &[&str] = &["functionCallingConfig", "function_calling_config", "allowed_tools"];
const ALLOWED_LISTS: &[&str] = &["allowedFunctionNames", "allowed_function_names", "tools"];

/// Whether the model calls a tool.
#[derive(Clone, Copy, PartialEq)]
enum Mode {
    Never,
    Maybe,
    Always,
}

impl Mode {
    fn read(value: Value<'_>) -> Result<Self, Diagnostic> {
        match string(value)?.to_ascii_lowercase().as_str() {
            "none" => Ok(Self::Never),
            "auto" | "validated" | "mode_unspecified" => Ok(Self::Maybe),
            "required" | "any" => Ok(Self::Always),
            _ => Err(value
                .diagnostic("invalid-request", format!("{value} is not a way to choose tools"))
                .with_help("use none, auto, required or any, or an object that names a tool")),
        }
    }
}

/// The mode, and the tools that it is limited to, if to any.
fn read(choice: Value<'_>) -> Result<(Mode, Vec<Value<'_>>), Diagnostic> {
    let choice = any_field(choice, WRAPPERS).unwrap_or(choice);
    if !choice.is_object() {
        return Ok((Mode::read(choice)?, Vec::new()));
    }
    let allowed = any_field(choice, ALLOWED_LISTS).map_or(Ok(Vec::new()), list)?;
    let kind = field(choice, "type");
    let mode = field(choice, "mode").map(Mode::read).transpose()?;
    Ok(match mode.or(kind.and_then(|kind| Mode::read(kind).ok())) {
        Some(mode) => (mode, allowed),
        None if !allowed.is_empty() => (Mode::Always, allowed),
        None if kind.or(name_of(choice)).is_some() => (Mode::Always, vec![choice]),
        None => (Mode::Maybe, allowed),
    })
}

fn name_of(tool: Value<'_>) -> Option<Value<'_>> {
    field(field(tool, "function").unwrap_or(tool), "name")
}

impl<'d> Request<'d> {
    /// Keeps the tools that `choice` allows, and the answer unless a call is demanded.
    pub(super) fn choose(&mut self, choice: Value<'d>) -> Result<(), Diagnostic> {
        let (mode, allowed) = read(choice)?;
        if !allowed.is_empty() {
            let names = self.names(allowed)?;
            self.tools.retain(|tool| names.contains(tool.name));
        }
        match mode {
            Mode::Never => self.tools.clear(),
            Mode::Maybe => {}
            Mode::Always => self.answer = None,
        }
        if self.answer.is_none() && self.tools.is_empty() {
            let key = choice.key().unwrap_or_default();
            let message = format!("`{key}` leaves no output that has a schema");
            return Err(choice
                .diagnostic("unsupported-construct", message)
                .with_help("allow a tool that has a schema, or an answer in a response format"));
        }
        Ok(())
    }

    /// The names of the `allowed` tools. Most built-in tools have none.
    fn names(&self, allowed: Vec<Value<'d>>) -> Result<FxHashSet<&'d str>, Diagnostic> {
        let left_out = self.left_out.iter().filter_map(|&tool| name_of(tool)?.as_str());
        let known: FxHashSet<_> = self.tools.iter().map(|tool| tool.name).chain(left_out).collect();
        let mut names = FxHashSet::default();
        for tool in allowed {
            let name = match (tool.get("type").and_then(Value::as_str), name_of(tool)) {
                _ if tool.as_str().is_some() => tool,
                _ if !tool.is_object() => return Err(expected(tool, "a tool or its name")),
                (Some("function" | "tool"), None) => required(tool, "name")?,
                // The tools of a remote server are not listed in the request.
                (Some("mcp"), _) | (_, None) => continue,
                (_, Some(name)) => name,
            };
            if !known.contains(string(name)?) {
                return Err(name.diagnostic("invalid-request", format!("no tool is called {name}")));
            }
            names.insert(string(name)?);
        }
        Ok(names)
    }
}
