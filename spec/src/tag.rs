//! The shapes of structural tags: free text with constrained parts inside it, as vLLM and XGrammar
//! write them.
//!
//! A tag is a tree of *formats*, each an object with a `type`. An older shape is one list of
//! `structures` with their `triggers`.

use crate::fields::{expected, field, refuse_unknown_fields, required, string, text_field};
use crate::json::Value;
use crate::{Code, Fault};

/// What a format matches.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FormatKind {
    /// One fixed text.
    ConstString,
    /// A value of a schema.
    JsonSchema,
    /// An older name for a schema in the style `qwen_xml`.
    QwenXmlParameter,
    /// A match of a regular expression.
    Regex,
    /// A text of a grammar.
    Grammar,
    /// Free text.
    AnyText,
    /// Its elements, one after another.
    Sequence,
    /// One of its elements.
    Or,
    /// Its content, or nothing.
    Optional,
    /// Its content, any number of times.
    Star,
    /// Its content, once or more.
    Plus,
    /// Its content, a bounded number of times.
    Repeat,
    /// Its content, between an opening and a closing marker.
    Tag,
    /// A list of tags.
    TagsWithSeparator,
    /// Free text in which a trigger starts a tag.
    TriggeredTags,
    /// Free text in which a trigger starts a format.
    Dispatch,
    /// One whole token.
    Token,
    /// One token that is not excluded.
    ExcludeToken,
    /// As [`AnyText`](Self::AnyText), over whole tokens.
    AnyTokens,
    /// As [`TriggeredTags`](Self::TriggeredTags), over whole tokens.
    TokenTriggeredTags,
    /// As [`Dispatch`](Self::Dispatch), over whole tokens.
    TokenDispatch,
}

/// The `type` that names a kind of format, and the other fields that it may have.
struct FormatShape {
    name: &'static str,
    kind: FormatKind,
    fields: &'static [&'static str],
}

const fn shape(name: &'static str, kind: FormatKind, fields: &'static [&str]) -> FormatShape {
    FormatShape { name, kind, fields }
}

/// A tag has `content`, or in the older shape a `schema`.
const TAG_FIELDS: &[&str] = &["begin", "content", "schema", "end"];

const FORMATS: &[FormatShape] = {
    use FormatKind::*;
    &[
        shape("const_string", ConstString, &["value"]),
        shape(
            "json_schema",
            JsonSchema,
            &["json_schema", "style", "any_order", "max_whitespace_cnt", "excludes"],
        ),
        shape("qwen_xml_parameter", QwenXmlParameter, &["json_schema"]),
        shape("regex", Regex, &["pattern"]),
        shape("grammar", Grammar, &["grammar", "syntax"]),
        shape("any_text", AnyText, &["excludes", "max_chars", "max_tokens"]),
        shape("sequence", Sequence, &["elements"]),
        shape("or", Or, &["elements"]),
        shape("optional", Optional, &["content"]),
        shape("star", Star, &["content"]),
        shape("plus", Plus, &["content"]),
        shape("repeat", Repeat, &["content", "min", "max"]),
        shape("tag", Tag, TAG_FIELDS),
        shape(
            "tags_with_separator",
            TagsWithSeparator,
            &["tags", "separator", "at_least_one", "stop_after_first"],
        ),
        shape(
            "triggered_tags",
            TriggeredTags,
            &["triggers", "tags", "at_least_one", "stop_after_first", "excludes"],
        ),
        shape("dispatch", Dispatch, &["rules", "loop", "excludes"]),
        shape("token", Token, &["token"]),
        shape("exclude_token", ExcludeToken, &["exclude_tokens"]),
        shape("any_tokens", AnyTokens, &["exclude_tokens", "max_tokens"]),
        shape(
            "token_triggered_tags",
            TokenTriggeredTags,
            &["trigger_tokens", "tags", "at_least_one", "stop_after_first", "exclude_tokens"],
        ),
        shape("token_dispatch", TokenDispatch, &["rules", "loop", "exclude_tokens"]),
    ]
};

/// Whether `value` is a structural tag, in either shape.
pub fn is_tag(value: Value<'_>) -> bool {
    let is_older_shape = value.get("structures").is_some() && value.get("triggers").is_some();
    text_field(value, "type") == Some("structural_tag") || is_older_shape
}

/// What the top of a structural tag holds.
pub enum TagRoot<'d> {
    /// The root of a tree of formats.
    Format(Value<'d>),
    /// The older shape's list of tags, whose `triggers` stand beside it.
    Structures(Value<'d>),
}

impl<'d> TagRoot<'d> {
    /// Reads `{structures, triggers}`, `{format}`, or a format alone.
    pub fn read(root: Value<'d>) -> Result<Self, Fault> {
        if let Some(structures) = field(root, "structures") {
            refuse_unknown_fields(root, &["type", "structures", "triggers", "at_least_one"])?;
            return Ok(Self::Structures(structures));
        }
        if let Some(format) = field(root, "format") {
            refuse_unknown_fields(root, &["type", "format"])?;
            return Ok(Self::Format(format));
        }
        if is_tag(root) || root.get("type").is_none() {
            let message = "a structural tag has `format`, or `structures` and `triggers`";
            return Err(root.fault(Code::InvalidRequest, message));
        }
        Ok(Self::Format(root))
    }
}

impl FormatKind {
    /// The kind of `format`. It is an error if that has a field which its kind does not know.
    pub fn of(format: Value<'_>) -> Result<Self, Fault> {
        let is_untyped_tag = field(format, "begin").is_some() && field(format, "type").is_none();
        let name = if is_untyped_tag { "tag" } else { string(required(format, "type")?)? };
        let Some(shape) = FORMATS.iter().find(|shape| shape.name == name) else {
            let message = format!("the format `{name}` is not supported");
            let fault = required(format, "type")?.fault(Code::UnsupportedConstruct, message);
            let names: Vec<_> = FORMATS.iter().map(|shape| shape.name).collect();
            return Err(fault.with_help(format!("the formats are {}", names.join(", "))));
        };
        refuse_unknown_fields(format, &[&["type"], shape.fields].concat())?;
        Ok(shape.kind)
    }
}

/// Fails on a field that a tag does not know. A tag in a list need not say its `type`.
pub fn refuse_unknown_tag_fields(tag: Value<'_>) -> Result<(), Fault> {
    refuse_unknown_fields(tag, &[&["type"], TAG_FIELDS].concat())
}

/// Whether `format` is one of the kinds that work on whole tokens.
pub fn is_over_tokens(format: Value<'_>) -> bool {
    text_field(format, "type").is_some_and(|name| name.contains("token"))
}

/// The language of the text in a `grammar` format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GrammarSyntax {
    /// XGrammar calls it `ebnf`.
    Gbnf,
    /// Lark.
    Lark,
}

impl GrammarSyntax {
    /// The syntax that `format` states, or the default.
    pub fn of(format: Value<'_>) -> Result<Self, Fault> {
        let Some(syntax) = field(format, "syntax") else { return Ok(Self::Gbnf) };
        match syntax.as_str() {
            Some("ebnf") => Ok(Self::Gbnf),
            Some("lark") => Ok(Self::Lark),
            _ => Err(expected(syntax, "\"ebnf\" or \"lark\"")),
        }
    }
}

/// Whether `member`, which lies in a tag and in none of its schemas, holds a schema.
pub fn holds_schema(member: Value<'_>) -> bool {
    matches!(member.key(), Some("json_schema" | "schema"))
}

/// The syntax of the grammar that such a `member` holds, if it holds one.
pub fn held_grammar(member: Value<'_>) -> Option<GrammarSyntax> {
    if member.key() != Some("grammar") {
        return None;
    }
    GrammarSyntax::of(member.parent()?).ok()
}

/// Whether such a `member` holds a regular expression.
pub fn holds_pattern(member: Value<'_>) -> bool {
    member.key() == Some("pattern")
}
