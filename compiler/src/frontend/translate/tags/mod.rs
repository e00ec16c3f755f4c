//! Translates structural tags: free text with constrained parts inside it.
//!
//! A tag is a tree of formats, whose shapes `sgc_spec::tag` knows. Free text has to stop at the
//! closing marker of the tag around it, so that passes down the tree in an [`Enclosing`]. What each
//! format matches passes up the tree as a [`TagPart`].

mod dispatch;
mod free_text;
mod markers;
mod part;
mod reasoning;
mod schemas;
#[cfg(test)]
mod tests;

use super::{ROOT_NAME, embedded};
use crate::base::grammar::{Bounds, Expr};
use crate::base::{Code, Diagnostic, PlacedValue};
use crate::frontend::context::Context;
use crate::frontend::source::{Format, Language};
use crate::frontend::spell::Notation;
use markers::Markers;
use part::TagPart;
pub(super) use reasoning::reasoning;
use rustc_hash::FxHashMap;
use sgc_spec::fields::{count, field, is_on, list, required, string};
use sgc_spec::json::Value;
use sgc_spec::tag::{FormatKind, GrammarSyntax, TagRoot, refuse_unknown_tag_fields};
use std::rc::Rc;

type Result<T> = std::result::Result<T, Diagnostic>;

/// Translation recurses into formats, so their nesting is capped whatever the limits say. This
/// depth is far beyond any model's tags, and fits a small thread's stack.
const MAX_NESTING: usize = 48;

/// Translates a whole structural tag.
pub(super) fn translate(cx: &mut Context<'_>, root: Value<'_>) -> Result<Expr> {
    cx.may_be_followed = true;
    let mut translator =
        TagTranslator { markers: Markers::new(cx.vocabulary), cx, notations: FxHashMap::default() };
    let enclosing = Enclosing { closing: &[], name: ROOT_NAME, depth: 0, content_depth: None };
    let part = match TagRoot::read(root)? {
        TagRoot::Format(format) => translator.format(format, enclosing)?,
        TagRoot::Structures(tags) => translator.triggered(root, tags, enclosing)?,
    };
    if part.at_end == Expr::NEVER {
        return Err(root.diagnostic(Code::Unsatisfiable, "no text matches this structural tag"));
    }
    Ok(part.at_end)
}

struct TagTranslator<'c, 'a> {
    cx: &'c mut Context<'a>,
    markers: Markers<'a>,
    notations: FxHashMap<schemas::Style, Rc<Notation>>,
}

/// What a format has to know of the tag around it.
#[derive(Clone, Copy)]
struct Enclosing<'p> {
    /// The strings or tokens that close that tag.
    closing: &'p [Value<'p>],
    /// What the rules made inside it are named after.
    name: &'p str,
    /// How many formats lie around this one.
    depth: usize,
    /// The `depth` that the tag's own content has. A format at that depth is all of the content.
    content_depth: Option<usize>,
}

/// An opening string or token as it is written, and what follows it.
#[derive(Clone, Copy)]
struct Opened<'d> {
    opening: Value<'d>,
    rest: TagPart,
}

impl TagTranslator<'_, '_> {
    fn format(&mut self, format: Value<'_>, enclosing: Enclosing<'_>) -> Result<TagPart> {
        self.cx.interrupt.check()?;
        if enclosing.depth >= MAX_NESTING {
            let message = format!("formats are nested more than {MAX_NESTING} deep");
            return Err(format.diagnostic(Code::TooDeep, message));
        }
        let enclosing = Enclosing { depth: enclosing.depth + 1, ..enclosing };
        match FormatKind::of(format)? {
            FormatKind::ConstString => {
                let text = string(required(format, "value")?)?;
                Ok(self.markers.text(self.cx, text))
            }
            FormatKind::Token => self.markers.marker(self.cx, format),
            FormatKind::JsonSchema | FormatKind::QwenXmlParameter => self.schema(format, enclosing),
            FormatKind::Regex => self.embedded(format, "pattern", Language::Format(Format::Regex)),
            FormatKind::Grammar => {
                self.embedded(format, "grammar", GrammarSyntax::of(format)?.into())
            }
            FormatKind::Sequence => {
                let elements = self.elements(format, enclosing)?;
                Ok(TagPart::seq(&mut self.cx.grammar, &elements))
            }
            FormatKind::Or => {
                let elements = self.elements(format, enclosing)?;
                Ok(TagPart::alt(&mut self.cx.grammar, &elements))
            }
            FormatKind::Optional => self.repeat(format, Bounds { min: 0, max: Some(1) }, enclosing),
            FormatKind::Star => self.repeat(format, Bounds { min: 0, max: None }, enclosing),
            FormatKind::Plus => self.repeat(format, Bounds { min: 1, max: None }, enclosing),
            FormatKind::Repeat => self.repeat(format, repeat_bounds(format)?, enclosing),
            FormatKind::Tag => self.one_of_tags(&[format], enclosing),
            FormatKind::TagsWithSeparator => self.separated(format, enclosing),
            FormatKind::TriggeredTags | FormatKind::TokenTriggeredTags => {
                self.triggered(format, required(format, "tags")?, enclosing)
            }
            FormatKind::Dispatch | FormatKind::TokenDispatch => self.dispatch(format, enclosing),
            FormatKind::ExcludeToken => self.other_token(format, enclosing),
            FormatKind::AnyText | FormatKind::AnyTokens => self.any_text(format, enclosing),
        }
    }

    /// The source that `format` holds as a string under `key`.
    fn embedded(&mut self, format: Value<'_>, key: &str, language: Language) -> Result<TagPart> {
        embedded::translate(self.cx, required(format, key)?, language).map(TagPart::plain)
    }

    fn elements(&mut self, format: Value<'_>, enclosing: Enclosing<'_>) -> Result<Vec<TagPart>> {
        let elements = list(required(format, "elements")?)?;
        elements.into_iter().map(|element| self.format(element, enclosing)).collect()
    }

    fn repeat(
        &mut self,
        format: Value<'_>,
        bounds: Bounds,
        enclosing: Enclosing<'_>,
    ) -> Result<TagPart> {
        let content = self.format(required(format, "content")?, enclosing)?;
        Ok(content.repeat(&mut self.cx.grammar, bounds.min, bounds.max))
    }

    /// The opening marker of each of `tags`, and what follows it.
    fn open_tags<'d>(
        &mut self,
        tags: &[Value<'d>],
        enclosing: Enclosing<'_>,
    ) -> Result<Vec<Opened<'d>>> {
        let mut opened = Vec::new();
        for &tag in tags {
            let opening = required(tag, "begin")?;
            let name = name_after(opening);
            let name = name.as_deref().unwrap_or(enclosing.name);
            let rest = self.content_and_end(tag, Enclosing { name, ..enclosing })?;
            opened.push(Opened { opening, rest });
        }
        Ok(opened)
    }

    fn content_and_end(&mut self, tag: Value<'_>, enclosing: Enclosing<'_>) -> Result<TagPart> {
        let end = required(tag, "end")?;
        refuse_unknown_tag_fields(tag)?;
        let closing = if end.is_array() { list(end)? } else { vec![end] };
        if closing.is_empty() {
            return Err(end.diagnostic(Code::InvalidRequest, "this tag has no way to end"));
        }
        let content = self.content(
            tag,
            Enclosing { closing: &closing, content_depth: Some(enclosing.depth + 1), ..enclosing },
        )?;
        let mut ends = Vec::new();
        for &marker in &closing {
            ends.push(self.markers.marker(self.cx, marker)?);
        }
        let end = TagPart::alt(&mut self.cx.grammar, &ends);
        Ok(TagPart::seq(&mut self.cx.grammar, &[content, end]))
    }

    /// A tag's `content`, or in the older shape its `schema`.
    fn content(&mut self, tag: Value<'_>, enclosing: Enclosing<'_>) -> Result<TagPart> {
        match (field(tag, "content"), field(tag, "schema")) {
            (Some(_), Some(schema)) => {
                let message = "a tag has `content` or `schema`, not both";
                Err(schema.diagnostic(Code::InvalidRequest, message))
            }
            (None, _) if tag.get("schema").is_some() => self.older_schema(tag, enclosing),
            _ => self.format(required(tag, "content")?, enclosing),
        }
    }

    /// Any of the opening markers, followed by its rest.
    fn one_of(&mut self, branches: &[Opened<'_>]) -> Result<TagPart> {
        let mut tags = Vec::new();
        for branch in branches {
            let opening = self.markers.marker(self.cx, branch.opening)?;
            tags.push(TagPart::seq(&mut self.cx.grammar, &[opening, branch.rest]));
        }
        Ok(TagPart::alt(&mut self.cx.grammar, &tags))
    }

    fn one_of_tags(&mut self, tags: &[Value<'_>], enclosing: Enclosing<'_>) -> Result<TagPart> {
        let branches = self.open_tags(tags, enclosing)?;
        self.one_of(&branches)
    }

    /// `tags_with_separator`, as `(tag separator)* tag`.
    fn separated(&mut self, format: Value<'_>, enclosing: Enclosing<'_>) -> Result<TagPart> {
        let tags = list(required(format, "tags")?)?;
        let tag = self.one_of_tags(&tags, enclosing)?;
        let separator = self.markers.marker(self.cx, required(format, "separator")?)?;
        let most_earlier = if is_on(format, "stop_after_first")? { Some(0) } else { None };
        let grammar = &mut self.cx.grammar;
        let earlier = TagPart::seq(grammar, &[tag, separator]).repeat(grammar, 0, most_earlier);
        let all = TagPart::seq(grammar, &[earlier, tag]);
        let fewest = u64::from(is_on(format, "at_least_one")?);
        Ok(all.repeat(grammar, fewest, Some(1)))
    }
}

/// The words of an opening marker as a rule's name: `<function=add>` gives `function-add`.
fn name_after(opening: Value<'_>) -> Option<String> {
    let words = opening.as_str()?.split(|c: char| !c.is_alphanumeric() && c != '_');
    let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
    if words.is_empty() { None } else { Some(words.join("-")) }
}

/// The `min` and `max` of a `repeat`, where a `max` of -1 is none.
fn repeat_bounds(format: Value<'_>) -> Result<Bounds> {
    let written_min = required(format, "min")?;
    let written_max = required(format, "max")?;
    let min = count(written_min)?;
    let is_unbounded = written_max.as_number() == Some(&(-1).into());
    let max = if is_unbounded { None } else { Some(count(written_max)?) };
    Bounds::checked(min, max).map_err(|error| {
        let is_reversed = max.is_some_and(|max| max < min);
        let place = if is_reversed { written_max } else { written_min };
        error.at(place.span()).at_pointer(place.pointer())
    })
}
