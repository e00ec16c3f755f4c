//! The way in for JSON and YAML sources: a schema, a structural tag, or a request that holds them.
//!
//! [`shapes`] finds what a request asks for, and this module translates that. A tool call is
//! always `{"name": …, "arguments": …}`, whichever provider's list the tool came from.

mod gemini;
mod shapes;
mod subschemas;
#[cfg(test)]
mod tests;

use super::embedded::{field, flag, string};
use super::{Context, simple, tags};
use crate::grammar::Expr;
use crate::json::{Document, Value, parse_any, quote};
use crate::regular::{Dfa, Dialect, Regex};
use crate::{Diagnostic, Format, Options, Source, Whitespace};
use shapes::Tool;
pub(crate) use shapes::{Answer, Request};
pub(crate) use subschemas::{inner, subschemas};

type Translated = Result<Expr, Diagnostic>;

pub(super) fn translate(cx: &mut Context<'_>, text: &str) -> Translated {
    let document = parse(text, cx.options.limits.nesting)?;
    let request = Request::find(document.root())?;
    let options =
        request.settings.map_or(Ok(cx.options.clone()), |settings| settled(cx, settings))?;
    cx.warnings.extend(request.warnings);
    // Tool calls are JSON too.
    cx.writes_json = matches!(
        request.answer,
        None | Some(Answer::Schema(_) | Answer::AnyObject | Answer::AnyValue)
    );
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
    Ok(gemini::respell(&document, nesting)?.unwrap_or(document))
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
fn settled(cx: &mut Context<'_>, settings: Value<'_>) -> Result<Options, Diagnostic> {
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
