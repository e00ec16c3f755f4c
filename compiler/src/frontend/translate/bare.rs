//! The constraint of a request, as a source of its own.
//!
//! One schema reaches a server in many wrappers, and may have been prebuilt from a file in yet
//! another. They all have the same bare form, and so the same cache key.

use super::request;
use crate::base::{Allowance, Diagnostic, Interrupt, Options};
use crate::frontend::context::Context;
use crate::frontend::source::{Format, Parsed, Source, ebnf_or_lark};
use crate::frontend::syntax::ParsedContent;
use sgc_spec::json::{Document, Value};
use sgc_spec::request::Answer;

/// A source that allows the same texts as some request.
pub(crate) struct Bare {
    pub source: Source,
    /// The names and values of the options that the request set.
    pub options: Vec<(String, String)>,
    /// The first release passed over some shapes of request, and took them for any JSON. An artifact
    /// does not tell which release built it, so one of such a request cannot stand for its bare form.
    pub is_read_by_every_release: bool,
}

/// Where a request has a constraint that every release reads.
const ALWAYS_READ: [&str; 5] = [
    "/structured_outputs",
    "/response_format/json_schema",
    "/json_schema/schema",
    "/text/format",
    "/output_config/format",
];

/// `None` if `source` is bare already, or if only the whole of it says what it means.
pub(crate) fn of(
    source: &Source,
    options: &Options,
    interrupt: &Interrupt,
) -> Result<Option<Bare>, Diagnostic> {
    let mut cx = Context::new(source, options, None, interrupt);
    let parsed = source.parsed(cx.allowance())?;
    let Parsed::Spec(spec) = &*parsed else {
        let unstated = with_unstated_dialect(source, cx.allowance());
        let bare = |source| Bare { source, options: Vec::new(), is_read_by_every_release: true };
        return Ok(unstated.map(bare));
    };
    let declared = spec.declared();
    let has_tools = declared.has_tools() || !declared.tools_without_schema.is_empty();
    if has_tools || options.tool_format.is_some() {
        return Ok(None);
    }
    let request = spec.chosen()?;
    let Some((format, text)) = request.answer.and_then(format_and_text) else { return Ok(None) };
    if (format, &*text) == (source.format(), source.text()) {
        return Ok(None);
    }
    let own_options = request::own_options(&mut cx, request)?;
    let source = source.with_text(format, text);
    if !cx.unenforced.is_empty() || !is_read_alike(&source, cx.allowance()) {
        return Ok(None);
    }
    let options = if source.may_hold_json() { own_options } else { Vec::new() };
    let is_read_by_every_release = ALWAYS_READ.iter().any(|it| request.root.find(it).is_some())
        || matches!(request.answer, Some(Answer::Tag(tag)) if tag.parent().is_none());
    Ok(Some(Bare { source, options, is_read_by_every_release }))
}

/// `None` if the answer is not of the kind that its field takes.
fn format_and_text(answer: Answer<'_>) -> Option<(Format, String)> {
    let json = |value: Value<'_>| match (value.parent(), value.as_str()) {
        (None, Some(_)) => None,
        // A source of its own could be YAML too.
        (_, Some(text)) => Document::parse(text, usize::MAX).ok().map(|_| text.to_owned()),
        (_, None) => Some(value.to_string()),
    };
    Some(match answer {
        Answer::Schema(schema) => (Format::JsonSchema, json(schema)?),
        Answer::Tag(tag) => (Format::StructuralTag, json(tag)?),
        Answer::Regex(pattern) => (Format::Regex, pattern.as_str()?.into()),
        Answer::Choice(list) => (Format::Choice, list.to_string()),
        Answer::Grammar(grammar) => (ebnf_or_lark(grammar.as_str()?), grammar.as_str()?.into()),
        Answer::AnyObject => (Format::Json, "object".into()),
        Answer::AnyValue => (Format::Json, String::new()),
    })
}

/// Whether a schema or a tag is still that by itself, and is not taken for another request.
fn is_read_alike(bare: &Source, allowance: Allowance<'_>) -> bool {
    if !matches!(bare.format(), Format::JsonSchema | Format::StructuralTag) {
        return true;
    }
    let Ok(parsed) = bare.parsed(allowance) else { return false };
    let Parsed::Spec(spec) = &*parsed else { return false };
    let is_root = match (bare.format(), spec.declared().answer) {
        (Format::JsonSchema, Some(Answer::Schema(value)))
        | (Format::StructuralTag, Some(Answer::Tag(value))) => value.parent().is_none(),
        _ => false,
    };
    is_root && spec.first_gemini_value().is_none()
}

/// A request cannot state a dialect of EBNF. This is `source` as one would send it, if the content
/// implies the dialect that it states.
fn with_unstated_dialect(source: &Source, allowance: Allowance<'_>) -> Option<Source> {
    if !matches!(source.format(), Format::Gbnf | Format::EbnfW3c | Format::EbnfIso) {
        return None;
    }
    let dialect = |source: &Source| {
        let Parsed::Rules(rules) = &*source.parsed(allowance).ok()? else { return None };
        let ParsedContent::Ebnf(rules) = &rules.content else { return None };
        Some(rules.dialect)
    };
    let unstated = source.with_text(Format::Ebnf, source.text().into());
    (dialect(&unstated)? == dialect(source)?).then_some(unstated)
}
