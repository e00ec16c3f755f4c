//! Structural tags: free text with constrained parts inside it, as vLLM and XGrammar write them.
//!
//! A tag is a tree of formats. Two facts pass down it, as a [`Place`]: the closing marker of the
//! enclosing tag, at which free text has to stop, and whether the output may end after this part,
//! which is the only place where a marker can be an end token.

mod dispatch;
mod free_text;
mod markers;
#[cfg(test)]
mod tests;

use super::embedded::{expected, field, flag, list, only, required, string};
use super::{Context, request, simple};
use crate::grammar::Expr;
use crate::json::Value;
use crate::{Diagnostic, Format, Options, Whitespace};
use free_text::{Branch, FreeText};
use markers::Markers;

type Translated = Result<Expr, Diagnostic>;

/// The formats recurse, so their nesting is capped whatever the limits say.
const MAX_NESTING: usize = 48;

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
    ("tag", &["begin", "content", "end"]),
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
pub(super) fn translate(cx: &mut Context<'_>, root: Value<'_>) -> Translated {
    let mut tags = Tags { markers: Markers::new(cx.vocabulary), cx };
    let place = Place { closing: &[], is_last: true, name: "root", depth: 0 };
    let expr = match (field(root, "format"), field(root, "structures")) {
        (Some(format), None) => tags.format(format, place),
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
    match expr {
        Expr::NEVER => Err(root.diagnostic("unsatisfiable", "no text matches this structural tag")),
        expr => Ok(expr),
    }
}

/// Free text up to the first `closing` tag, and the line breaks that models write after it.
pub(super) fn reasoning(cx: &mut Context<'_>, closing: &str) -> Translated {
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
    is_last: bool,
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
            "const_string" => {
                let text = string(required(format, "value")?)?;
                let ways = [self.markers.literal(self.cx, text), self.stopping_at(text, place)];
                Ok(self.cx.grammar.alt(ways))
            }
            "json_schema" => self.schema(format, place),
            "regex" => self.cx.embedded(required(format, "pattern")?, simple::regex),
            "grammar" => {
                let language = match field(format, "syntax").map(|syntax| (syntax, syntax.as_str()))
                {
                    None | Some((_, Some("ebnf"))) => Format::Gbnf,
                    Some((_, Some("lark"))) => Format::Lark,
                    Some((other, _)) => return Err(expected(other, "\"ebnf\" or \"lark\"")),
                };
                self.cx.embedded(required(format, "grammar")?, |cx, text| {
                    super::translate_as(cx, language, text)
                })
            }
            kind @ ("sequence" | "or") => {
                let (elements, mut parts) = (list(required(format, "elements")?)?, Vec::new());
                for (at, &element) in elements.iter().enumerate() {
                    let is_last = place.is_last && (kind == "or" || at + 1 == elements.len());
                    parts.push(self.format(element, Place { is_last, ..place })?);
                }
                Ok(if kind == "or" {
                    self.cx.grammar.alt(parts)
                } else {
                    self.cx.grammar.seq(parts)
                })
            }
            "optional" => self.repeat(format, 0, Some(1), place),
            "star" => self.repeat(format, 0, None, place),
            "plus" => self.repeat(format, 1, None, place),
            "repeat" => {
                let max = required(format, "max")?;
                let max =
                    (max.as_number() != Some(&(-1).into())).then(|| count(max)).transpose()?;
                self.repeat(format, count(required(format, "min")?)?, max, place)
            }
            "tag" => self.whole_tags(&[format], place).map(|ways| self.cx.grammar.alt(ways)),
            "tags_with_separator" => self.separated(format, place),
            "triggered_tags" | "token_triggered_tags" => {
                self.triggered(format, required(format, "tags")?, place)
            }
            "dispatch" | "token_dispatch" => self.dispatch(format, place),
            "token" => self.marker(format),
            "exclude_token" => self.other_token(format, place),
            _ => self.any(format, place),
        }
    }

    fn repeat(
        &mut self,
        format: Value<'_>,
        min: u64,
        max: Option<u64>,
        place: Place<'_>,
    ) -> Translated {
        let is_last = place.is_last && max == Some(1);
        let content = self.format(required(format, "content")?, Place { is_last, ..place })?;
        Ok(self.cx.grammar.repeat(content, min, max))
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
        self.cx.within(self.cx.source, &options, |cx| {
            schema_or_any(cx, format, "json_schema", place.name)
        })
    }

    /// A string, or a `token` format.
    fn marker(&mut self, marker: Value<'_>) -> Translated {
        if let Some(text) = marker.as_str() {
            return Ok(self.markers.literal(self.cx, text));
        }
        let token = required(marker, "token")?;
        Ok(match self.cx.vocabulary {
            Some(vocabulary) => self.cx.grammar.tokens(markers::token_ids(vocabulary, &[token])?),
            None => self.cx.grammar.text(markers::spelling(token)?),
        })
    }

    /// `text` without the end token that it ends with, if the output may end here.
    fn stopping_at(&mut self, text: &str, place: Place<'_>) -> Expr {
        if place.is_last { self.markers.before_end_token(self.cx, text) } else { Expr::NEVER }
    }

    /// What follows the opening of `tag`: up to its closing marker, and up to an end token instead.
    fn tag_rest(&mut self, tag: Value<'_>, place: Place<'_>) -> Result<[Expr; 2], Diagnostic> {
        let (begin, end) = (required(tag, "begin")?, required(tag, "end")?);
        only(tag, &["type", "begin", "content", "schema", "end"])?;
        let closing = if end.is_array() { list(end)? } else { vec![end] };
        let words =
            begin.as_str().unwrap_or_default().split(|c: char| !c.is_alphanumeric() && c != '_');
        let name = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-");
        let name = if name.is_empty() { place.name } else { &name };
        let content = match tag.get("schema") {
            Some(_) if field(tag, "content").is_none() => {
                schema_or_any(self.cx, tag, "schema", name)?
            }
            _ => {
                let is_last = place.is_last && end.as_str() == Some("");
                self.format(
                    required(tag, "content")?,
                    Place { closing: &closing, is_last, name, ..place },
                )?
            }
        };
        let (mut ends, mut stops) = (Vec::new(), Vec::new());
        for &end in &closing {
            ends.push(self.marker(end)?);
            let token = end.get("token").unwrap_or(end);
            let id = token.as_number().and_then(|id| u32::try_from(id.to_count()?).ok());
            let name = token.as_str().or_else(|| self.cx.vocabulary?.special_name(id?));
            stops.push(self.stopping_at(name.unwrap_or_default(), place));
        }
        Ok([ends, stops].map(|ends| {
            let end = self.cx.grammar.alt(ends);
            self.cx.grammar.seq([content, end])
        }))
    }

    /// Any of `tags`, in the two ways of [`tag_rest`](Self::tag_rest).
    fn whole_tags(
        &mut self,
        tags: &[Value<'_>],
        place: Place<'_>,
    ) -> Result<[Expr; 2], Diagnostic> {
        let rests =
            tags.iter().map(|&tag| Ok((required(tag, "begin")?, self.tag_rest(tag, place)?)));
        let rests = rests.collect::<Result<Vec<_>, Diagnostic>>()?;
        self.opened(&rests)
    }

    /// Each opening marker followed by its rest.
    fn opened(&mut self, rests: &[(Value<'_>, [Expr; 2])]) -> Result<[Expr; 2], Diagnostic> {
        let mut ways = [Vec::new(), Vec::new()];
        for &(opening, rests) in rests {
            let opening = self.marker(opening)?;
            ways.iter_mut()
                .zip(rests)
                .for_each(|(way, rest)| way.push(self.cx.grammar.seq([opening, rest])));
        }
        Ok(ways.map(|way| self.cx.grammar.alt(way)))
    }

    fn separated(&mut self, format: Value<'_>, place: Place<'_>) -> Translated {
        let [tag, last] = self.whole_tags(&list(required(format, "tags")?)?, place)?;
        let separator = self.marker(required(format, "separator")?)?;
        let grammar = &mut self.cx.grammar;
        let (earlier, last) = (grammar.seq([tag, separator]), grammar.alt([tag, last]));
        let earlier = grammar.repeat(
            earlier,
            0,
            (flag(format, "stop_after_first")? == Some(true)).then_some(0),
        );
        let all = grammar.seq([earlier, last]);
        Ok(if flag(format, "at_least_one")? == Some(true) { all } else { grammar.optional(all) })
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
fn schema_or_any(cx: &mut Context<'_>, object: Value<'_>, key: &str, name: &str) -> Translated {
    match (object.get(key), field(object, key)) {
        (Some(_), None) => Ok(super::schema::any_value(cx)),
        _ => request::schema(cx, required(object, key)?, name),
    }
}

fn count(value: Value<'_>) -> Result<u64, Diagnostic> {
    value.as_number().and_then(|number| number.to_count()).ok_or_else(|| expected(value, "a count"))
}
