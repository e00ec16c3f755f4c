//! Structural tags: free text with constrained parts inside it, as vLLM and XGrammar write them.
//!
//! A tag is a tree of formats. The closing marker of the enclosing tag, at which free text has to
//! stop, passes down it in a [`Place`]. What each format matches passes up it as a [`Part`].

mod dispatch;
mod free_text;
mod markers;
mod part;
#[cfg(test)]
mod tests;

use super::embedded::{expected, field, flag, list, only, required, string};
use super::{Context, request, simple};
use crate::grammar::{Bounds, Expr};
use crate::json::Value;
use crate::{Diagnostic, Format, Options, Whitespace};
use free_text::{Branch, FreeText};
use markers::Markers;
use part::Part;

type Translated = Result<Part, Diagnostic>;

/// The formats recurse, so their nesting is capped whatever the limits say.
const MAX_NESTING: usize = 48;

/// A tag has `content`, or in the older shape a `schema`.
const TAG_FIELDS: &[&str] = &["begin", "content", "schema", "end"];

/// Each kind of format, and its fields beside `type`.
const FORMATS: &[(&str, &[&str])] = &[
    ("const_string", &["value"]),
    ("json_schema", &["json_schema", "style", "any_order", "max_whitespace_cnt", "excludes"]),
    ("regex", &["pattern"]),
    ("grammar", &["grammar", "syntax"]),
    ("any_text", &["excludes", "max_chars", "max_tokens"]),
    ("sequence", &["elements"]),
    ("or", &["elements"]),
    ("optional", &["content"]),
    ("star", &["content"]),
    ("plus", &["content"]),
    ("repeat", &["content", "min", "max"]),
    ("tag", TAG_FIELDS),
    ("tags_with_separator", &["tags", "separator", "at_least_one", "stop_after_first"]),
    ("triggered_tags", &["triggers", "tags", "at_least_one", "stop_after_first", "excludes"]),
    ("dispatch", &["rules", "loop", "excludes"]),
    ("token", &["token"]),
    ("exclude_token", &["exclude_tokens"]),
    ("any_tokens", &["exclude_tokens", "max_tokens"]),
    (
        "token_triggered_tags",
        &["trigger_tokens", "tags", "at_least_one", "stop_after_first", "exclude_tokens"],
    ),
    ("token_dispatch", &["rules", "loop", "exclude_tokens"]),
];

/// Whether `value` is a structural tag, in either shape.
pub(crate) fn is_tag(value: Value<'_>) -> bool {
    value.get("type").and_then(Value::as_str) == Some("structural_tag")
        || (value.get("structures").is_some() && value.get("triggers").is_some())
}

/// Translates `{structures, triggers}`, `{format}`, or a format alone.
pub(super) fn translate(cx: &mut Context<'_>, root: Value<'_>) -> Result<Expr, Diagnostic> {
    let mut tags = Tags { markers: Markers::new(cx.vocabulary), cx };
    let place = Place { closing: &[], name: "root", depth: 0 };
    let part = match (field(root, "format"), field(root, "structures")) {
        (Some(format), None) => {
            only(root, &["type", "format"])?;
            tags.format(format, place)
        }
        (_, Some(structures)) => {
            only(root, &["type", "structures", "triggers", "at_least_one"])?;
            tags.triggered(root, structures, place)
        }
        (None, None) if is_tag(root) || root.get("type").is_none() => Err(root.diagnostic(
            "invalid-request",
            "a structural tag has `format`, or `structures` and `triggers`",
        )),
        (None, None) => tags.format(root, place),
    }?;
    match part.last {
        Expr::NEVER => Err(root.diagnostic("unsatisfiable", "no text matches this structural tag")),
        expr => Ok(expr),
    }
}

/// Free text up to the first `closing` tag, and the line breaks that models write after it.
pub(super) fn reasoning(cx: &mut Context<'_>, closing: &str) -> Result<Expr, Diagnostic> {
    if closing.is_empty() {
        return Err(Diagnostic::new("invalid-option", "the tag that ends the reasoning is empty"));
    }
    // The model may have to write the opening tag itself: `<think>` for `</think>`.
    let stem = |name: &str| {
        let letters = name.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "");
        ["start", "begin", "end"].iter().fold(letters, |letters, word| letters.replace(word, ""))
    };
    let wanted = Some(stem(closing)).filter(|stem| !stem.is_empty());
    let markers = Markers::new(cx.vocabulary);
    let line_break = cx.grammar.text("\n");
    let rest = cx.grammar.repeat(line_break, 0, Some(2));
    let text = FreeText {
        triggers: vec![closing],
        branches: vec![Branch { opening: closing, rest, last: Expr::NEVER }],
        specials: markers.specials(|name| closing.contains(name) || Some(stem(name)) == wanted),
        specials_are_free: true,
        ..FreeText::default()
    };
    let text = text.build(cx)?;
    let text =
        cx.grammar.described(text, &format!("any text through {closing:?}, then \"\\n\"{{0,2}}"));
    Ok(cx.grammar.named("reasoning", text))
}

struct Tags<'c, 'a> {
    cx: &'c mut Context<'a>,
    markers: Markers<'a>,
}

#[derive(Clone, Copy)]
struct Place<'p> {
    /// The strings or tokens that close the enclosing tag.
    closing: &'p [Value<'p>],
    /// What the rules made here are named after.
    name: &'p str,
    depth: usize,
}

impl Tags<'_, '_> {
    fn format(&mut self, format: Value<'_>, place: Place<'_>) -> Translated {
        self.cx.interrupt.check()?;
        if place.depth >= MAX_NESTING {
            return Err(format.diagnostic(
                "too-deep",
                format!("formats are nested more than {MAX_NESTING} deep"),
            ));
        }
        let place = Place { depth: place.depth + 1, ..place };
        match kind_of(format)? {
            "const_string" => Ok(self.markers.text(self.cx, string(required(format, "value")?)?)),
            "token" => self.markers.marker(self.cx, format),
            "json_schema" => self.schema(format, place),
            "regex" => {
                self.cx.embedded(required(format, "pattern")?, simple::regex).map(Part::plain)
            }
            "grammar" => self.grammar(format),
            kind @ ("sequence" | "or") => {
                let elements = list(required(format, "elements")?)?.into_iter();
                let parts = elements.map(|element| self.format(element, place));
                let parts = parts.collect::<Result<Vec<_>, _>>()?;
                let join = if kind == "or" { Part::alt } else { Part::seq };
                Ok(join(&mut self.cx.grammar, &parts))
            }
            "optional" => self.repeat(format, (0, Some(1)), place),
            "star" => self.repeat(format, (0, None), place),
            "plus" => self.repeat(format, (1, None), place),
            "repeat" => self.repeat(format, bounds(format)?, place),
            "tag" => self.any_tag(&[format], place),
            "tags_with_separator" => self.separated(format, place),
            "triggered_tags" | "token_triggered_tags" => {
                self.triggered(format, required(format, "tags")?, place)
            }
            "dispatch" | "token_dispatch" => self.dispatch(format, place),
            "exclude_token" => self.other_token(format, place),
            _ => self.any(format, place),
        }
    }

    fn grammar(&mut self, format: Value<'_>) -> Translated {
        let language = match field(format, "syntax").map(|syntax| (syntax, syntax.as_str())) {
            None | Some((_, Some("ebnf"))) => Format::Gbnf,
            Some((_, Some("lark"))) => Format::Lark,
            Some((other, _)) => return Err(expected(other, "\"ebnf\" or \"lark\"")),
        };
        let translate = |cx: &mut Context<'_>, text: &str| super::translate_as(cx, language, text);
        self.cx.embedded(required(format, "grammar")?, translate).map(Part::plain)
    }

    fn repeat(
        &mut self,
        format: Value<'_>,
        (min, max): (u64, Option<u64>),
        place: Place<'_>,
    ) -> Translated {
        let content = self.format(required(format, "content")?, place)?;
        Ok(content.repeat(&mut self.cx.grammar, min, max))
    }

    fn schema(&mut self, format: Value<'_>, place: Place<'_>) -> Translated {
        if let Some(style) = field(format, "style").filter(|style| style.as_str() != Some("json")) {
            let message = format!("the style {style} is not supported: only JSON can be written");
            return Err(style.diagnostic("unsupported-construct", message));
        }
        if let Some(excludes) = field(format, "excludes").filter(|list| list.children().len() > 0) {
            self.cx.cannot_enforce(excludes, "a schema's strings cannot be filtered")?;
        }
        let whitespace = match (
            field(format, "max_whitespace_cnt").map(count).transpose()?,
            self.cx.options.whitespace,
        ) {
            (None, chosen) | (_, chosen @ Whitespace::Compact) => chosen,
            (Some(0), _) => Whitespace::Compact,
            (Some(..=64), _) | (_, Whitespace::Spaced) => Whitespace::Spaced,
            (Some(_), _) => Whitespace::Flexible,
        };
        let options = Options { whitespace, ..self.cx.options.clone() };
        let translate = |cx: &mut Context<'_>| schema_or_any(cx, format, "json_schema", place.name);
        self.cx.within(self.cx.source, &options, translate).map(Part::plain)
    }

    /// The opening marker of each of `tags`, and what follows it.
    fn branches<'d>(
        &mut self,
        tags: &[Value<'d>],
        place: Place<'_>,
    ) -> Result<Vec<(Value<'d>, Part)>, Diagnostic> {
        tags.iter().map(|&tag| Ok((required(tag, "begin")?, self.tag_rest(tag, place)?))).collect()
    }

    /// The content of `tag` and its closing marker.
    fn tag_rest(&mut self, tag: Value<'_>, place: Place<'_>) -> Translated {
        let (begin, end) = (required(tag, "begin")?, required(tag, "end")?);
        only(tag, &[&["type"], TAG_FIELDS].concat())?;
        let closing = if end.is_array() { list(end)? } else { vec![end] };
        if closing.is_empty() {
            return Err(end.diagnostic("invalid-request", "this tag has no way to end"));
        }
        let words =
            begin.as_str().unwrap_or_default().split(|c: char| !c.is_alphanumeric() && c != '_');
        let name = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-");
        let name = if name.is_empty() { place.name } else { &name };
        let content = match (field(tag, "content"), field(tag, "schema")) {
            (Some(_), Some(schema)) => {
                let message = "a tag has `content` or `schema`, not both";
                return Err(schema.diagnostic("invalid-request", message));
            }
            (None, _) if tag.get("schema").is_some() => {
                Part::plain(schema_or_any(self.cx, tag, "schema", name)?)
            }
            _ => {
                self.format(required(tag, "content")?, Place { closing: &closing, name, ..place })?
            }
        };
        let ends = closing.iter().map(|&end| self.markers.marker(self.cx, end));
        let ends = ends.collect::<Result<Vec<_>, _>>()?;
        let end = Part::alt(&mut self.cx.grammar, &ends);
        Ok(Part::seq(&mut self.cx.grammar, &[content, end]))
    }

    /// Any of the opening markers, followed by its rest.
    fn opened(&mut self, branches: &[(Value<'_>, Part)]) -> Translated {
        let mut tags = Vec::new();
        for &(opening, rest) in branches {
            let opening = self.markers.marker(self.cx, opening)?;
            tags.push(Part::seq(&mut self.cx.grammar, &[opening, rest]));
        }
        Ok(Part::alt(&mut self.cx.grammar, &tags))
    }

    fn any_tag(&mut self, tags: &[Value<'_>], place: Place<'_>) -> Translated {
        let branches = self.branches(tags, place)?;
        self.opened(&branches)
    }

    fn separated(&mut self, format: Value<'_>, place: Place<'_>) -> Translated {
        let tag = self.any_tag(&list(required(format, "tags")?)?, place)?;
        let separator = self.markers.marker(self.cx, required(format, "separator")?)?;
        let most_earlier = is_set(format, "stop_after_first")?.then_some(0);
        let grammar = &mut self.cx.grammar;
        let earlier = Part::seq(grammar, &[tag, separator]).repeat(grammar, 0, most_earlier);
        let all = Part::seq(grammar, &[earlier, tag]);
        Ok(all.repeat(grammar, is_set(format, "at_least_one")?.into(), Some(1)))
    }
}

/// The `type` of a format, whose fields have been checked.
fn kind_of(format: Value<'_>) -> Result<&'static str, Diagnostic> {
    let written = if field(format, "begin").is_some() && field(format, "type").is_none() {
        "tag"
    } else {
        string(required(format, "type")?)?
    };
    let Some((kind, fields)) = FORMATS.iter().find(|(kind, _)| *kind == written) else {
        let kinds: Vec<_> = FORMATS.iter().map(|(kind, _)| *kind).collect();
        return Err(required(format, "type")?
            .diagnostic("unsupported-construct", format!("the format `{written}` is not supported"))
            .with_help(format!("the formats are {}", kinds.join(", "))));
    };
    only(format, &[&["type"], *fields].concat()).map(|()| *kind)
}

/// SGLang writes a null schema for any value.
fn schema_or_any(
    cx: &mut Context<'_>,
    object: Value<'_>,
    key: &str,
    name: &str,
) -> Result<Expr, Diagnostic> {
    match (object.get(key), field(object, key)) {
        (Some(_), None) => Ok(super::schema::any_value(cx)),
        _ => request::schema(cx, required(object, key)?, name),
    }
}

fn is_set(format: Value<'_>, key: &str) -> Result<bool, Diagnostic> {
    Ok(flag(format, key)? == Some(true))
}

/// The `min` and `max` of a `repeat`, where a `max` of -1 is none.
fn bounds(format: Value<'_>) -> Result<(u64, Option<u64>), Diagnostic> {
    let written = (required(format, "min")?, required(format, "max")?);
    let is_open = written.1.as_number() == Some(&(-1).into());
    let (min, max) = (count(written.0)?, (!is_open).then(|| count(written.1)).transpose()?);
    Bounds::checked(min, max).map_err(|error| {
        let place = if max.is_some_and(|max| max < min) { written.1 } else { written.0 };
        error.at(place.span()).at_pointer(place.pointer())
    })?;
    Ok((min, max))
}

fn count(value: Value<'_>) -> Result<u64, Diagnostic> {
    value.as_number().and_then(|number| number.to_count()).ok_or_else(|| expected(value, "a count"))
}
