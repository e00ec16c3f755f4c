//! The schemas of a structural tag, each in the notation that its `style` names.
//!
//! As in XGrammar, their objects take no key that they do not declare.

use super::{Enclosing, Result, TagPart, TagTranslator};
use crate::base::{KeyOrder, Whitespace};
use crate::frontend::context::Context;
use crate::frontend::formats::NotationDescription;
use crate::frontend::spell::{Markers, Notation, Spelled, Spelling};
use crate::frontend::translate::embedded;
use crate::frontend::translate::tool_module::{Extent, ToolText};
use sgc_spec::fields::{field, is_on, list, optional_count, required, string};
use sgc_spec::json::Value;
use sgc_spec::tag::FormatKind;
use std::collections::BTreeSet;
use std::rc::Rc;
use xxhash_rust::xxh3::xxh3_64;

/// [`Whitespace::Flexible`] writes up to this many spaces after a line break, so a gap needs more.
const MAX_FLEXIBLE_INDENT: u64 = 64;

/// What decides the notation of a schema.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Style {
    name: String,
    excludes: BTreeSet<String>,
    /// The most characters in one gap.
    max_space: Option<u64>,
}

impl TagTranslator<'_, '_> {
    /// A `json_schema` or a `qwen_xml_parameter`.
    pub(super) fn schema(
        &mut self,
        format: Value<'_>,
        enclosing: Enclosing<'_>,
    ) -> Result<TagPart> {
        let max_space = optional_count(format, "max_whitespace_cnt")?;
        let mut options = self.cx.options.clone();
        if let Some(max) = max_space {
            options.whitespace = whitespace_within(options.whitespace, max);
        }
        if is_on(format, "any_order")? {
            options.key_order = Some(KeyOrder::Any);
        }
        let notation = self.notation(format, max_space)?;
        let spelling = self.spelling(notation);
        let schema = schema_or_any(format, "json_schema")?;
        let spelled = self.cx.within(self.cx.source, &options, |cx| {
            let is_content = enclosing.content_depth == Some(enclosing.depth);
            translate(cx, &spelling, schema, enclosing.name, is_content)
        })?;
        Ok(TagPart::plain(spelled.expr))
    }

    /// The `schema` of a tag in the older shape.
    pub(super) fn older_schema(
        &mut self,
        tag: Value<'_>,
        enclosing: Enclosing<'_>,
    ) -> Result<TagPart> {
        let spelling = self.spelling(Notation::json());
        let spelled =
            translate(self.cx, &spelling, schema_or_any(tag, "schema")?, enclosing.name, true)?;
        Ok(TagPart::plain(spelled.expr))
    }

    fn spelling(&self, notation: Rc<Notation>) -> Spelling {
        Spelling { notation, is_strict: !self.cx.options.open_objects, is_object: false }
    }

    fn notation(&mut self, format: Value<'_>, max_space: Option<u64>) -> Result<Rc<Notation>> {
        let mut excludes = BTreeSet::new();
        for excluded in field(format, "excludes").map(list).transpose()?.unwrap_or_default() {
            excludes.insert(string(excluded)?.to_owned());
        }
        excludes.remove("");
        let written = field(format, "style");
        let name = match written {
            Some(style) => string(style)?,
            None if FormatKind::of(format)? == FormatKind::QwenXmlParameter => "qwen_xml",
            None => "json",
        };
        let style =
            Style { name: name.into(), excludes, max_space: max_space.filter(|_| name != "json") };
        if let Some(known) = self.notations.get(&style) {
            return Ok(Rc::clone(known));
        }
        let description = style.description(written.unwrap_or(format))?;
        let markers = Markers::optional(self.cx.vocabulary, &Notation::fixed_text_of(&description));
        let markers = Rc::new(markers.with_max_space(style.max_space));
        let notation = Notation::new(&description, &markers, self.cx.allowance());
        let notation = notation.map_err(|error| error.at(format.key_span()))?;
        self.notations.insert(style, Rc::clone(&notation));
        Ok(notation)
    }
}

impl Style {
    /// `place` takes the blame if there is no such style.
    fn description(&self, place: Value<'_>) -> Result<NotationDescription> {
        let mut description = NotationDescription::of_style(&self.name, place)?;
        let mut suffix = String::new();
        if !self.excludes.is_empty() || self.max_space.is_some() {
            // A name has to tell its notation from the others, in a grammar and in a snapshot.
            let digest = xxh3_64(format!("{:?} {:?}", self.excludes, self.max_space).as_bytes());
            suffix = format!("-{:08x}", digest as u32);
        }
        description.for_each_level(|level| {
            level.excludes.extend(self.excludes.iter().cloned());
            level.name += &suffix;
        });
        Ok(description)
    }
}

/// A schema that `is_content` of a tag, with nothing beside it, is taken for a tool's.
fn translate(
    cx: &mut Context<'_>,
    spelling: &Spelling,
    schema: Value<'_>,
    name: &str,
    is_content: bool,
) -> Result<Spelled> {
    let spell = |cx: &mut Context<'_>| embedded::schema(cx, spelling, schema, name);
    // Any other value may be a raw string, whose end only the text after it can tell.
    let is_object = schema.get("type").and_then(Value::as_str) == Some("object");
    if !is_content || !is_object {
        return spell(cx);
    }
    ToolText { spelling, parameters: Some(schema), name, extent: Extent::Arguments }
        .translate(cx, spell)
}

/// The widest mode, up to `chosen`, that writes at most `max` characters in a gap.
fn whitespace_within(chosen: Whitespace, max: u64) -> Whitespace {
    if chosen == Whitespace::Compact || max == 0 {
        Whitespace::Compact
    } else if chosen == Whitespace::Spaced || max <= MAX_FLEXIBLE_INDENT {
        Whitespace::Spaced
    } else {
        Whitespace::Flexible
    }
}

/// The schema under `key`. SGLang writes a null there for any value.
fn schema_or_any<'d>(object: Value<'d>, key: &str) -> Result<Value<'d>> {
    let is_null = object.get(key).is_some() && field(object, key).is_none();
    Ok(if is_null { embedded::any_schema() } else { required(object, key)? })
}
