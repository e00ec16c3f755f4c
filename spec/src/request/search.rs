//! Finds the tools and the answer in a document.
//!
//! People save a whole request or any part of it, so the search starts at any level and steps
//! inwards. An object that has a keyword of JSON Schema is a schema, whatever else it has.

use super::answer::{self, constrained_twice};
use super::tools::{self, TOOL_LISTS};
use super::{Answer, Request, VllmSettings, choice, unread, vllm};
use crate::fields::{any_field, field};
use crate::json::Value;
use crate::keywords::looks_like_schema;
use crate::tag::is_tag;
use crate::{Code, Fault};

/// The fields that only lead further in.
pub(super) const WRAPPERS: &[&str] = &[
    "body",
    "params",
    "request",
    "requests",
    "modelInput",
    "extra_body",
    "nvext",
    "completion_args",
    "additionalModelRequestFields",
    "sampling_params",
    "result",
    "response_format",
    "responseFormat",
    "text",
    "output_config",
    "outputConfig",
    "output_format",
    "textFormat",
    "format",
    "generationConfig",
    "generation_config",
    "config",
];
/// The fields that show an object to be a request, though they constrain nothing.
pub(super) const PROMPT_FIELDS: &[&str] = &["messages", "contents", "model", "modelId", "prompt"];

/// All that the document at `root` declares.
pub(crate) fn find(root: Value<'_>) -> Result<Request<'_>, Fault> {
    let mut request = Request::empty(root);
    unread::refuse_api_document(root)?;
    if is_list_of_choices(root) {
        request.answer = Some(Answer::Choice(root));
    } else if root.is_array() {
        tools::add_list(&mut request, root)?;
    } else if root.is_object() && !looks_like_schema(root) {
        read_levels(&mut request)?;
    }
    tools::settle_names(&mut request)?;
    if request.answer.is_some() || request.has_tools() {
        request.schemas().try_for_each(unread::refuse_wrapper)?;
        return Ok(request);
    }
    if is_plainly_a_request(&request) {
        unread::refuse_stray_schema(root)?;
        let fault = root.fault(Code::InvalidRequest, "this request does not constrain the output");
        let help = "give it a response format, `structured_outputs`, or tools that have schemas";
        return Err(fault.with_help(help));
    }
    unread::refuse_other_document(root)?;
    unread::refuse_wrapper(root)?;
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
    let mut asks_for_json = false;
    let mut may_hold_answer = Vec::new();
    let mut levels = vec![request.root];
    while let Some(level) = levels.pop() {
        read_level(request, level)?;
        let has_prompt = any_field(level, PROMPT_FIELDS).is_some();
        may_hold_answer.extend((has_prompt || answer::is_in_format(level)).then_some(level));
        asks_for_json |= answer::has_json_media_type(level);
        let mut choices = choice::FIELDS.iter().filter_map(|key| field(level, key));
        // Bedrock's `toolConfig` holds the tools and their choice, where Gemini's is the choice.
        let tool_config = field(level, "toolConfig").filter(|it| it.get("tools").is_some());
        let is_choice = |value: &Value<'_>| tool_config.is_none_or(|it| it.id() != value.id());
        request.tool_choice = request.tool_choice.or(choices.find(is_choice));
        request.parallel_flag = request.parallel_flag.or(field(level, "parallel_tool_calls"));
        levels.extend(tool_config);
        // A structural tag and a custom tool each have a `format` of their own.
        if !is_tag(level) && !tools::is_tool(level) {
            levels.extend(inner_levels(level)?);
        }
    }
    if asks_for_json {
        request.answer.get_or_insert(Answer::AnyValue);
    }
    if matches!(request.answer, Some(Answer::AnyValue | Answer::AnyObject)) {
        unread::refuse_stray_schema(request.root)?;
    } else if request.answer.is_none() {
        may_hold_answer.into_iter().try_for_each(unread::refuse_stray_schema)?;
    }
    Ok(())
}

fn inner_levels(level: Value<'_>) -> Result<Vec<Value<'_>>, Fault> {
    let mut inner = Vec::new();
    for wrapper in WRAPPERS.iter().filter_map(|key| level.get(key)) {
        if !wrapper.is_array() {
            inner.push(wrapper);
        } else if wrapper.children().len() < 2 || !is_batch(wrapper) {
            inner.extend(wrapper.children());
        } else {
            let message =
                format!("a source is one request, and here are {}", wrapper.children().len());
            let help = format!("pick one with a pointer, as in `FILE#{}/0`", wrapper.pointer());
            return Err(wrapper.fault(Code::InvalidRequest, message).with_help(help));
        }
    }
    inner.retain(|&level| level.is_object() && !looks_like_schema(level));
    Ok(inner)
}

fn is_batch(list: Value<'_>) -> bool {
    matches!(list.key(), Some("requests" | "sampling_params"))
}

fn read_level<'d>(request: &mut Request<'d>, level: Value<'d>) -> Result<(), Fault> {
    vllm::refuse_removed_fields(level)?;
    if tools::is_tool(level) {
        return tools::add(request, level);
    }
    unread::refuse_misspelt_fields(level)?;
    tools::add_lists_of(request, level)?;
    let settings = VllmSettings::at(level);
    if let Some(settings) = settings {
        set_answer(request, settings.answer()?, settings.object())?;
        request.vllm_settings = Some(settings);
    }
    if settings.is_none_or(|settings| settings.object().id() != level.id()) {
        for answer in answer::stated_at(level)? {
            set_answer(request, answer, level)?;
        }
    }
    Ok(())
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
