//! Translates what a request asks for: a call of one of its tools, or its answer.
//!
//! `sgc_spec` has found those in whichever provider's shape the request has.

#[cfg(test)]
mod shape_tests;
#[cfg(test)]
mod tests;
mod vllm;

use super::tool_module::{Extent, ToolNames, ToolText};
use super::{ROOT_NAME, embedded, simple, tags};
use crate::base::grammar::Expr;
use crate::base::{Code, Diagnostic, PlacedValue};
use crate::frontend::context::Context;
use crate::frontend::source::{Format, Language};
use crate::frontend::spell::{self, Spelled, Spelling};
use sgc_spec::request::{Answer, Request, Tool};

/// One bare call in JSON, the input of a custom tool, or the answer.
pub(super) fn translate(cx: &mut Context<'_>, request: &Request<'_>) -> Result<Expr, Diagnostic> {
    cx.writes_json = request.writes_json();
    with_settings(cx, request, |cx| {
        let names = ToolNames::new(&request.tools);
        let mut outputs = each_tool(cx, request, |cx, tool| translate_call(cx, tool, &names))?;
        for tool in &request.custom_tools {
            let input = embedded::translate(cx, tool.definition, Language::of_custom_tool(tool));
            outputs
                .push(input.map_err(|error| error.within(&format!("the tool `{}`", tool.name)))?);
        }
        if let Some(answer) = request.answer {
            outputs.push(translate_answer(cx, &Spelling::json(), answer)?);
        }
        Ok(cx.grammar.alt(outputs))
    })
}

/// Runs `translate` under the options that `request` itself sets.
pub(super) fn with_settings<T>(
    cx: &mut Context<'_>,
    request: &Request<'_>,
    translate: impl FnOnce(&mut Context<'_>) -> Result<T, Diagnostic>,
) -> Result<T, Diagnostic> {
    let options = cx.options.with_all(&own_options(cx, request)?)?;
    cx.within(cx.source, &options, translate)
}

/// The names and values of the options that `request` itself sets.
pub(super) fn own_options(
    cx: &mut Context<'_>,
    request: &Request<'_>,
) -> Result<Vec<(String, String)>, Diagnostic> {
    let may_hold_json = match request.answer {
        Some(Answer::Regex(_) | Answer::Choice(_)) => false,
        Some(Answer::Grammar(rules)) => rules.as_str().is_some_and(|it| it.contains("%json")),
        _ => true,
    };
    match request.vllm_settings {
        Some(settings) if may_hold_json || request.has_tools() => vllm::options(cx, settings),
        _ => Ok(Vec::new()),
    }
}

/// Translates each tool. An error names its tool. Under `lenient` that tool is left out instead,
/// unless no other is left.
pub(super) fn each_tool<T>(
    cx: &mut Context<'_>,
    request: &Request<'_>,
    mut translate: impl FnMut(&mut Context<'_>, &Tool<'_>) -> Result<T, Diagnostic>,
) -> Result<Vec<T>, Diagnostic> {
    for tool in &request.tools_without_schema {
        let message = "this tool has no schema, so its calls are left out";
        cx.warnings.push(tool.diagnostic(Code::ToolLeftOut, message));
    }
    let mut translated = Vec::new();
    let mut first_error = None;
    for tool in &request.tools {
        let earlier_warnings = cx.warnings.len();
        let earlier_records = cx.unenforced.len();
        let error = match translate(cx, tool) {
            Ok(done) => {
                translated.push(done);
                continue;
            }
            Err(error) => error,
        };
        cx.interrupt.check()?;
        let place = format!("the tool `{}`", tool.name);
        if !cx.options.lenient {
            return Err(error.within(&place));
        }
        cx.warnings.truncate(earlier_warnings);
        cx.unenforced.truncate(earlier_records);
        let warning = error.clone().within(&format!("{place}, whose calls are left out"));
        cx.warnings.push(warning.with_code(Code::ToolLeftOut));
        first_error.get_or_insert(error.within(&place));
    }
    match first_error {
        Some(error) if translated.is_empty() => Err(error),
        _ => Ok(translated),
    }
}

fn translate_call(
    cx: &mut Context<'_>,
    tool: &Tool<'_>,
    names: &ToolNames<'_>,
) -> Result<Expr, Diagnostic> {
    let spelling = &Spelling::json();
    let arguments = |cx: &mut Context<'_>| match tool.parameters {
        Some(any) if any.as_bool() == Some(true) => Ok(spell::any_object(cx)),
        Some(parameters) => {
            embedded::schema(cx, spelling, parameters, &tool.name).map(|it| it.expr)
        }
        None => Ok(spelling.notation.empty_object(&mut cx.grammar)),
    };
    if cx.modules().is_none() {
        let arguments = arguments(cx)?;
        return Ok(spell::json_call(cx, &tool.name, arguments));
    }
    let (head, tail) = names.split(&tool.name);
    let text = ToolText {
        spelling,
        parameters: tool.parameters,
        name: &tool.name,
        extent: Extent::RestOfBareCall(tail),
    };
    let rest = text.translate(cx, |cx| {
        let arguments = arguments(cx)?;
        Ok(Spelled::plain(spell::end_of_json_call(cx, tail, arguments)))
    })?;
    Ok(spell::start_of_json_call(cx, head, rest.expr))
}

/// `spelling` is for an answer in JSON.
pub(super) fn translate_answer(
    cx: &mut Context<'_>,
    spelling: &Spelling,
    answer: Answer<'_>,
) -> Result<Expr, Diagnostic> {
    let schema = |cx: &mut Context<'_>, is_object, schema| {
        let spelling = Spelling { is_object, ..spelling.clone() };
        Ok(embedded::schema(cx, &spelling, schema, ROOT_NAME)?.expr)
    };
    match answer {
        Answer::Schema(written) => schema(cx, false, written),
        Answer::Tag(tag) if embedded::is_embedded(tag) => {
            embedded::translate(cx, tag, Language::BareTag)
        }
        Answer::Tag(tag) => tags::translate(cx, tag),
        Answer::Regex(pattern) => embedded::translate(cx, pattern, Language::Format(Format::Regex)),
        Answer::Grammar(grammar) => embedded::translate(cx, grammar, Language::EbnfOrLark),
        Answer::Choice(list) => simple::choices(cx, list),
        Answer::AnyObject => schema(cx, true, embedded::any_schema()),
        Answer::AnyValue => schema(cx, false, embedded::any_schema()),
    }
}
