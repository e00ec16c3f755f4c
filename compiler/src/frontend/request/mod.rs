//! The way in for JSON and YAML sources: a schema, a structural tag, or a request that holds them.
//!
//! [`shapes`] finds what a request asks for, and this module translates that. A tool call is
//! always `{"name": …, "arguments": …}`, whichever provider's list the tool came from.

mod choice;
mod gemini;
mod rewrite;
mod shapes;
mod subschemas;
#[cfg(test)]
mod tests;

use super::embedded::{field, flag, string};
use super::{Context, simple, tags};
use crate::grammar::Expr;
use crate::json::{Document, Value, parse_any, quote};
use crate::regular::{Dfa, Dialect, Regex};
use crate::{Diagnostic, Format, Interrupt, Options, Source, Whitespace};
use rewrite::{Addition, Rewrite};
use shapes::Tool;
pub(crate) use shapes::{Answer, Request};
pub(crate) use subschemas::{inner, subschemas};

type Translated = Result<Expr, Diagnostic>;

pub(super) fn translate(cx: &mut Context<'_>, text: &str) -> Translated {
    let document = parse(text, cx.options.limits.nesting)?;
    let typed = object_arguments(document.root())?.apply(document.root(), usize::MAX)?;
    let request = Request::find(typed.as_ref().unwrap_or(&document).root())?;
    let options = request
        .settings
        .map_or(Ok(cx.options.clone()), |settings| with_vllm_settings(cx, settings))?;
    cx.warnings.extend(request.left_out.iter().map(|tool| {
        tool.diagnostic("tool-left-out", "this tool has no schema, so its calls are left out")
    }));
    // Tool calls are JSON too.
    cx.writes_json = request.answer.is_none_or(Answer::is_json);
    cx.within(cx.source, &options, |cx| {
        let calls = request.tools.iter().map(|tool| call(cx, tool));
        let mut ways = calls.collect::<Result<Vec<_>, _>>()?;
        ways.extend(request.answer.map(|answer| self::answer(cx, answer)).transpose()?);
        Ok(cx.grammar.alt(ways))
    })
}

/// Reads a source, with Gemini's spelling of schemas put into JSON Schema's.
pub(crate) fn parse(text: &str, nesting: usize) -> Result<Document, Diagnostic> {
    let document = parse_any(text, nesting)?;
    let respelled = gemini::respelling(document.root())?.apply(document.root(), nesting)?;
    Ok(respelled.unwrap_or(document))
}

/// The first value that is in Gemini's spelling and not in JSON Schema's.
pub(crate) fn gemini_spelling(document: &Document) -> Result<Option<Value<'_>>, Diagnostic> {
    Ok(gemini::respelling(document.root())?.first_change().map(|id| document.value(id)))
}

/// A call's arguments are an object, also where the tool's schema leaves that unsaid.
fn object_arguments(root: Value<'_>) -> Result<Rewrite<'_>, Diagnostic> {
    let schemas = Request::find(root)?.tools.into_iter().filter_map(|tool| tool.parameters);
    let untyped = schemas
        .filter(|schema| schema.is_object() && schema.get("type").or(schema.get("$ref")).is_none());
    let additions = untyped.map(|schema| (schema.id(), Addition::ObjectType)).collect();
    Ok(Rewrite { additions, ..Rewrite::default() })
}

/// Whether a document is schemas and tools alone, to which titles and descriptions add nothing.
/// Among vLLM's settings and in a structural tag they are unknown fields.
pub(crate) fn ignores_wording(document: &Document) -> bool {
    Request::find(document.root()).is_ok_and(|request| {
        request.settings.is_none() && request.answer.is_none_or(Answer::is_json)
    })
}

/// The first error in each schema of a request with tools, even in those that it does not choose.
/// `root` is what [`parse`] makes of `source`.
pub(crate) fn tool_errors(
    source: &Source,
    options: &Options,
    root: Value<'_>,
) -> Result<Vec<Diagnostic>, Diagnostic> {
    let request = Request::as_declared(root)?;
    let (blank, interrupt) = (Source::new("", Format::Json, ""), Interrupt::default());
    let mut cx = super::read(&blank, options, None, &interrupt)?;
    let schemas = request.schemas().filter(|_| !request.tools.is_empty());
    Ok(schemas
        .filter_map(|value| cx.within(source, options, |cx| schema(cx, value, "root")).err())
        .collect())
}

/// The schema that alone says what a source allows, if there is one.
pub(crate) fn single_schema(root: Value<'_>) -> Option<Value<'_>> {
    let request = Request::find(root).ok().filter(|request| request.tools.is_empty())?;
    let has_options = request
        .settings
        .is_some_and(|s| s.members().filter(|m| field(s, m.0).is_some()).count() > 1);
    match request.answer? {
        Answer::Schema(schema) if schema.as_str().is_none() && !has_options => Some(schema),
        _ => None,
    }
}

/// A structural tag, alone or in a request.
pub(super) fn structural_tag(cx: &mut Context<'_>, text: &str) -> Translated {
    let document = parse_any(text, cx.options.limits.nesting)?;
    match Request::find(document.root()) {
        Ok(Request { answer: Some(Answer::Tag(tag)), .. }) if tag.id() != 0 => translate(cx, text),
        _ => tags::translate(cx, document.root()),
    }
}

/// A schema, which requests may also give as a string of JSON.
pub(super) fn schema(cx: &mut Context<'_>, schema: Value<'_>, name: &str) -> Translated {
    in_place(cx, schema, |cx, schema| super::schema::translate_value(cx, schema, name))
}

/// Runs `translate` on `value`, or on the JSON that it holds if it is a string within the source.
fn in_place(
    cx: &mut Context<'_>,
    value: Value<'_>,
    translate: impl FnOnce(&mut Context<'_>, Value<'_>) -> Translated,
) -> Translated {
    if value.as_str().is_none() || value.parent().is_none() {
        return translate(cx, value);
    }
    cx.embedded(value, |cx, text| {
        let document = Document::parse(text, cx.options.limits.nesting)?;
        translate(cx, document.root())
    })
}

fn answer(cx: &mut Context<'_>, answer: Answer<'_>) -> Translated {
    match answer {
        Answer::Schema(value) => schema(cx, value, "root"),
        Answer::Tag(value) => in_place(cx, value, tags::translate),
        Answer::Regex(value) => cx.embedded(value, simple::regex),
        Answer::Choice(value) => simple::choices(cx, value),
        Answer::Grammar(value) => cx.embedded(value, |cx, text| {
            let is_ebnf =
                Source::detect("", text).is_ok_and(|source| source.format() == Format::Ebnf);
            super::translate_as(cx, if is_ebnf { Format::Ebnf } else { Format::Lark }, text)
        }),
        Answer::AnyObject => Ok(super::schema::any_object(cx)),
        Answer::AnyValue => Ok(super::schema::any_value(cx)),
    }
}

fn call(cx: &mut Context<'_>, tool: &Tool<'_>) -> Translated {
    let arguments = match tool.parameters {
        Some(any) if any.as_bool() == Some(true) => super::schema::any_object(cx),
        Some(parameters) => schema(cx, parameters, tool.name)?,
        None => cx.grammar.text("{}"),
    };
    let gaps = super::schema::gaps(cx);
    let texts = ["{", "\"name\"", &quote(tool.name), "\"arguments\"", "}"];
    let [open, name_key, name, arguments_key, close] = texts.map(|text| cx.grammar.text(text));
    let name = [open, gaps.pad, name_key, gaps.colon, name, gaps.comma];
    let call = cx.grammar.seq(name.into_iter().chain([
        arguments_key,
        gaps.colon,
        arguments,
        gaps.pad,
        close,
    ]));
    Ok(cx.grammar.named(format!("call-{}", tool.name), call))
}

/// The options, with those that vLLM's `structured_outputs` sets.
fn with_vllm_settings(cx: &mut Context<'_>, settings: Value<'_>) -> Result<Options, Diagnostic> {
    let mut options = cx.options.clone();
    options.closed_objects |= flag(settings, "disable_additional_properties")? == Some(true);
    if flag(settings, "disable_any_whitespace")? == Some(true)
        && options.whitespace != Whitespace::Compact
    {
        options.whitespace = Whitespace::Spaced;
    }
    let Some(pattern) = field(settings, "whitespace_pattern") else { return Ok(options) };
    let budget = cx.budget();
    let gaps = |text: &str| -> Result<Dfa, Diagnostic> {
        let dfa = Regex::parse(text, Dialect::Common, budget).and_then(|regex| regex.whole(budget));
        dfa.map_err(|error| error.at(pattern.span()).at_pointer(pattern.pointer()))
    };
    let allowed = gaps(string(pattern)?)?;
    let modes = [
        (Whitespace::Any, r"[ \t\r\n]*"),
        (Whitespace::Flexible, r"| |\n[ \t]{0,64}"),
        (Whitespace::Spaced, " ?"),
        (Whitespace::Compact, ""),
    ];
    // The mode chosen, or the widest narrower one that stays within the pattern.
    for (mode, written) in modes.into_iter().skip_while(|mode| mode.0 != options.whitespace) {
        if gaps(written)?.minus(&allowed, budget)?.is_empty() {
            return Ok(Options { whitespace: mode, ..options });
        }
    }
    cx.cannot_enforce(pattern, "every whitespace mode leaves some gaps empty").map(|()| options)
}
