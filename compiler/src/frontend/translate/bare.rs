//! The constraint of a request, as a source of its own.
//!
//! One schema reaches a server in many wrappers, and may have been prebuilt from a file in yet
//! another. They all have the same bare form, and so the same cache key.

use super::request;
use crate::base::{Allowance, Diagnostic, Interrupt, Options};
use crate::frontend::context::Context;
use crate::frontend::source::{Format, Parsed, Source, ebnf_or_lark};
use crate::frontend::syntax::ParsedContent;
use sgc_spec::json::Value;
use sgc_spec::request::Answer;

/// The constraint of some request.
pub(crate) struct Bare {
    pub source: Source,
    /// The names and values of the options that the request set.
    pub options: Vec<(String, String)>,
    /// Whether the request has the constraint in a place that every release reads. The first one
    /// took some others for any JSON, and an artifact does not tell which release built it.
    is_always_read: bool,
}

/// Where a request has a constraint that every release reads.
const ALWAYS_READ: [&str; 5] = [
    "/structured_outputs",
    "/response_format/json_schema",
    "/json_schema/schema",
    "/text/format",
    "/output_config/format",
];

impl Bare {
    /// Whether a grammar that was built from the request is surely one of this source too. By itself
    /// a schema may be read as more: as a request that holds another, or in Gemini's spelling.
    pub fn has_grammar_of_request(&self, allowance: Allowance<'_>) -> bool {
        let format = self.source.format();
        let Ok(parsed) = self.source.parsed(allowance) else { return false };
        let Parsed::Spec(spec) = &*parsed else { return self.is_always_read };
        let is_whole = match (format, spec.declared().answer) {
            (Format::JsonSchema, Some(Answer::Schema(value)))
            | (Format::StructuralTag, Some(Answer::Tag(value)))
            | (Format::Choice, Some(Answer::Choice(value))) => value.parent().is_none(),
            _ => false,
        };
        self.is_always_read && is_whole && spec.first_gemini_value().is_none()
    }
}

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
        let bare = |source| Bare { source, options: Vec::new(), is_always_read: true };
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
    let options = request::own_options(&mut cx, request)?;
    let source = source.with_text(format, text);
    if !cx.unenforced.is_empty() {
        return Ok(None);
    }
    let is_always_read = ALWAYS_READ.iter().any(|it| request.root.find(it).is_some())
        || matches!(request.answer, Some(Answer::Tag(tag)) if tag.parent().is_none());
    Ok(Some(Bare { source, options, is_always_read }))
}

/// `None` if the answer is not of the kind that its field takes.
fn format_and_text(answer: Answer<'_>) -> Option<(Format, String)> {
    let json = |value: Value<'_>| match (value.parent(), value.as_str()) {
        (None, Some(_)) => None,
        (_, Some(text)) => Some(text.to_owned()),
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
