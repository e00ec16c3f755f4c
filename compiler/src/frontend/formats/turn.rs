//! Reads the description of a tool format.

use super::Result;
use super::fields::{Fields, Matching, regex};
use super::notation::NotationDescription;
use super::pattern::{CALL_PIECES, Written, markers_in};
use crate::base::{Code, PlacedValue};
use crate::frontend::regular::Dfa;
use sgc_runtime::internal::syntax::{Around, Passage, Pattern, Piece, TurnSyntax};

const FIELDS: &[&str] = &[
    "like",
    "call",
    "arguments",
    "separator",
    "parallel",
    "calls",
    "content",
    "answer",
    "reasoning",
    "no_reasoning",
    "id",
    "triggers",
    "leading_triggers",
    "markers",
    "excludes",
    "excludes_regex",
    "coerced",
    "names",
];

/// How one family of models writes a turn.
pub(crate) struct ToolFormat {
    /// It has neither tools nor reasoning, which depend on the source and the options.
    pub syntax: TurnSyntax,
    pub reasoning: Vec<Passage>,
    pub no_reasoning: Pattern,
    pub arguments: NotationDescription,
    /// Whether a turn can have several calls.
    pub is_parallel: bool,
    /// What an answer cannot begin with.
    pub leading_triggers: Vec<String>,
    /// The texts that may be single tokens, beside those that look like one.
    pub markers: Vec<String>,
    /// The names that tools can have, if that is limited.
    pub names: Option<Dfa>,
}

impl ToolFormat {
    pub(super) fn from_fields(fields: &Fields<'_>) -> Result<Self> {
        fields.refuse_others_than(FIELDS)?;
        let mut arguments = match fields.get("arguments") {
            Some(description) => NotationDescription::read(description)?,
            None => NotationDescription::json(),
        };
        arguments.add_limits(fields)?;
        let one = |key, default, pieces| alternatives(fields, key, default)?[0].pattern(pieces);
        let syntax = TurnSyntax {
            reasoning: Vec::new(),
            answer: read_each(fields, "answer", Some("${text}"), answer)?,
            content: read_each(fields, "content", Some("${text}"), passage)?,
            calls: read_each(fields, "calls", Some("${calls}"), call_list)?,
            call: read_each(fields, "call", None, call)?,
            separator: one("separator", "", &[])?,
            id: one("id", "${id}", CALL_PIECES)?,
            triggers: fields.texts("triggers")?,
            notation: arguments.syntax.clone(),
            nested: arguments.nested.as_ref().map(|nested| nested.syntax.clone()),
            tools: Vec::new(),
        };
        if syntax.call.is_empty() {
            return Err(fields.own().diagnostic(Code::InvalidOption, "`call` is missing"));
        }
        let mut format = Self {
            syntax,
            reasoning: read_each(fields, "reasoning", None, reasoning)?,
            no_reasoning: one("no_reasoning", "", &[])?,
            arguments,
            is_parallel: fields.flag("parallel", true)?,
            leading_triggers: fields.texts("leading_triggers")?,
            markers: fields.texts("markers")?,
            names: fields.get("names").map(|names| regex(names, Matching::Whole)).transpose()?,
        };
        if !format.add_implied_triggers() {
            let message = "the calls have to begin with fixed text, to tell them from prose";
            return Err(fields.own().diagnostic(Code::InvalidOption, message));
        }
        Ok(format)
    }

    /// Sees to it that prose cannot pass for the start of the calls, and says whether it could.
    fn add_implied_triggers(&mut self) -> bool {
        let TurnSyntax { content, answer, calls, call, triggers, .. } = &mut self.syntax;
        let is_open = |it: &Passage| it.has_text && it.around.after.first_text().is_none();
        let is_bare = |it: &Passage| it.around.before.first_text().is_none() && is_open(it);
        let has_open_content = content.iter().any(is_open);
        let has_prose_first = has_open_content || answer.iter().any(is_bare);
        // How a call starts where prose could stand too, and whether that prose can have begun.
        let mut starts = Vec::new();
        for list in calls.iter() {
            for call in call.iter() {
                if has_prose_first {
                    let start = list.around.before.clone().then(&call.before.0);
                    starts.push((start, has_open_content));
                }
                if is_open(list) {
                    starts.push((call.before.clone(), true));
                }
            }
        }
        for (start, is_inside_prose) in starts {
            let Some(text) = leading_text(&start) else { return false };
            let begins_text = |trigger: &String| text.starts_with(trigger.as_str());
            if triggers.iter().any(begins_text) {
                continue;
            }
            match markers_in(text).next().filter(|marker| text.starts_with(marker)) {
                Some(marker) => triggers.push(marker.into()),
                None if is_inside_prose => triggers.push(text.into()),
                None if self.leading_triggers.iter().any(begins_text) => {}
                None => self.leading_triggers.push(text.into()),
            }
        }
        true
    }
}

/// The text that `pattern` begins with, if only whitespace can come before it.
fn leading_text(pattern: &Pattern) -> Option<&str> {
    let is_blank = |piece: &&Piece| match piece {
        Piece::Text(text) | Piece::Optional(text) => text.trim().is_empty(),
        other => matches!(other, Piece::Space),
    };
    match pattern.0.iter().find(|piece| !is_blank(piece))? {
        Piece::Text(text) => Some(text.trim()),
        _ => None,
    }
}

/// The patterns of a field that has at least one.
fn alternatives<'d>(fields: &Fields<'d>, key: &str, default: &'d str) -> Result<Vec<Written<'d>>> {
    match fields.each(key).filter(|values| !values.is_empty()) {
        Some(values) => values.into_iter().map(Written::of).collect(),
        None => Ok(vec![Written { text: default, place: fields.own() }]),
    }
}

fn read_each<T>(
    fields: &Fields<'_>,
    key: &str,
    default: Option<&'static str>,
    read: fn(Written<'_>) -> Result<T>,
) -> Result<Vec<T>> {
    if default.is_none() && fields.each(key).is_none_or(|values| values.is_empty()) {
        return Ok(Vec::new());
    }
    alternatives(fields, key, default.unwrap_or_default())?.into_iter().map(read).collect()
}

fn passage(written: Written<'_>) -> Result<Passage> {
    if written.split("text").is_some() {
        return answer(written);
    }
    let around = Around { before: written.pattern(&[])?, after: Pattern::default() };
    Ok(Passage { around, has_text: false })
}

fn answer(written: Written<'_>) -> Result<Passage> {
    Ok(Passage { around: written.around("text", &[])?, has_text: true })
}

fn reasoning(written: Written<'_>) -> Result<Passage> {
    let passage = answer(written)?;
    match passage.around.after.first_text() {
        Some(_) => Ok(passage),
        None => Err(written.error("needs some text after `${text}`, to end the reasoning")),
    }
}

fn call_list(written: Written<'_>) -> Result<Passage> {
    let before_text = written.text.strip_suffix("${text}");
    let list = Written { text: before_text.unwrap_or(written.text), ..written };
    Ok(Passage { around: list.around("calls", &[])?, has_text: before_text.is_some() })
}

fn call(written: Written<'_>) -> Result<Around> {
    let around = written.around("arguments", CALL_PIECES)?;
    if !around.before.0.contains(&Piece::Name) && !around.after.0.contains(&Piece::Name) {
        return Err(written.error("needs `${name}`"));
    }
    Ok(around)
}
