//! Reads a turn that the grammar has accepted: its reasoning, its prose and its calls.

use super::cursor::{CallParts, Cursor};
use super::path::{PathTracker, tracked};
use super::syntax::{Passage, Pattern, Piece, TurnSyntax};
use super::values::{MAX_DEPTH, ValueReader};
use super::{Message, ToolCall};
use crate::Error;
use std::cell::Cell;

/// With `has_leading_space`, the grammar allows one space before the turn.
pub(super) fn read(
    syntax: &TurnSyntax,
    text: &str,
    has_leading_space: bool,
) -> Result<Message, Error> {
    let reader = TurnReader { syntax, is_too_deep: Cell::new(false), tracker: None };
    let message = reader.whole_text(text, has_leading_space);
    if reader.is_too_deep.get() {
        let cause = format!("an argument is nested more than {MAX_DEPTH} deep");
        return Err(Error::Unreadable { cause });
    }
    message.ok_or_else(|| Error::Unreadable { cause: "its tool format is ambiguous".into() })
}

/// The path into the message at which an unfinished turn stands, if it stands in a call.
pub(super) fn path_at_end(
    syntax: &TurnSyntax,
    text: &str,
    has_leading_space: bool,
) -> Option<String> {
    let tracker = PathTracker::default();
    let reader = TurnReader { syntax, is_too_deep: Cell::new(false), tracker: Some(&tracker) };
    reader.whole_text(text, has_leading_space);
    tracker.into_path()
}

struct TurnReader<'s> {
    syntax: &'s TurnSyntax,
    is_too_deep: Cell<bool>,
    tracker: Option<&'s PathTracker>,
}

impl<'s> TurnReader<'s> {
    fn whole_text(&self, text: &'s str, has_leading_space: bool) -> Option<Message> {
        let starts = [text.strip_prefix(' ').filter(|_| has_leading_space), Some(text)];
        starts.into_iter().flatten().find_map(|text| self.turn(&Cursor::new(text)))
    }

    fn turn(&self, start: &Cursor<'s>) -> Option<Message> {
        self.syntax.reasoning.iter().find_map(|passage| {
            let (reasoning, rest) = self.passage(start, passage)?;
            let reasoning = Some(trimmed(reasoning)).filter(|text| !text.is_empty());
            let message = self.content_and_calls(&rest).or_else(|| self.answer(&rest))?;
            Some(Message { reasoning, ..message })
        })
    }

    /// The free text of a passage that something follows, and the cursor after the passage.
    fn passage(&self, at: &Cursor<'s>, passage: &Passage) -> Option<(&'s str, Cursor<'s>)> {
        let start = at.after(&passage.around.before)?;
        if !passage.has_text {
            return Some(("", start.after(&passage.around.after)?));
        }
        let rest = start.rest();
        let length = match passage.around.after.first_text() {
            Some(ending) => rest.find(ending)?,
            None => {
                self.syntax.triggers.iter().filter_map(|text| rest.find(text.as_str())).min()?
            }
        };
        let end = start.before_spaces_and(&rest[length..]);
        Some((&rest[..length], end.after(&passage.around.after)?))
    }

    fn answer(&self, at: &Cursor<'s>) -> Option<Message> {
        let TurnSyntax { answer, triggers, tools, .. } = self.syntax;
        let mut texts = answer.iter().filter_map(|passage| answer_text(at, passage));
        // Beside tools no answer holds a trigger, so such a text is a call that could not be read.
        let has_trigger = |text: &str| triggers.iter().any(|it| text.contains(it.as_str()));
        let without_trigger = texts.clone().find(|text| !has_trigger(text));
        let text = without_trigger.or_else(|| texts.next().filter(|_| tools.is_empty()))?;
        Some(Message { content: trimmed(text), ..Message::default() })
    }

    fn content_and_calls(&self, at: &Cursor<'s>) -> Option<Message> {
        for content in &self.syntax.content {
            let Some((before, start)) = self.passage(at, content) else { continue };
            for list in &self.syntax.calls {
                if let Some(first) = start.after(&list.around.before)
                    && let Some((tool_calls, end)) = self.calls(&first)
                    && let Some(end) = end.after(&list.around.after)
                    && (list.has_text || end.is_at_end())
                {
                    let content = trimmed(&[before, end.rest()].concat());
                    return Some(Message { reasoning: None, content, tool_calls });
                }
            }
        }
        None
    }

    fn calls(&self, at: &Cursor<'s>) -> Option<(Vec<ToolCall>, Cursor<'s>)> {
        let call = |index: usize, start: &Cursor<'s>| {
            tracked(self.tracker, || format!(".tool_calls[{index}]"), start, || self.call(start))
        };
        let (first, mut cursor) = call(0, at)?;
        let mut calls = vec![first];
        while let Some(start) = cursor.after(&self.syntax.separator)
            && let Some((call, end)) = call(calls.len(), &start)
            && end.rest().len() < cursor.rest().len()
        {
            calls.push(call);
            cursor = end;
        }
        Some((calls, cursor))
    }

    fn call(&self, at: &Cursor<'s>) -> Option<(ToolCall, Cursor<'s>)> {
        let &Self { syntax, ref is_too_deep, tracker } = self;
        for around in &syntax.call {
            for tool in &syntax.tools {
                let mut parts = CallParts { name: &tool.name, ..CallParts::default() };
                let Some(start) = at.after_in_call(&around.before, &mut parts) else { continue };
                let reader = ValueReader { syntax, shapes: &tool.shapes, is_too_deep, tracker };
                let step = || ".function.arguments".into();
                let read = || reader.arguments(&start, &around.after);
                if let Some((arguments, end)) = tracked(tracker, step, &start, read)
                    && let Some(end) = end.after_in_call(&around.after, &mut parts)
                {
                    let id = id_of(&syntax.id, parts);
                    return Some((ToolCall { id, name: tool.name.clone(), arguments }, end));
                }
            }
        }
        None
    }
}

/// The free text of a passage that ends the turn.
fn answer_text<'t>(at: &Cursor<'t>, passage: &Passage) -> Option<&'t str> {
    let start = at.after(&passage.around.before)?;
    let rest = start.rest();
    // An answer in JSON may hold its own ending in a string.
    let length = match passage.around.after.first_text() {
        Some(ending) => rest.rfind(ending)?,
        None => rest.len(),
    };
    let end = start.before_spaces_and(&rest[length..]).after(&passage.around.after)?;
    end.is_at_end().then_some(&rest[..length])
}

fn id_of(pattern: &Pattern, call: CallParts<'_>) -> Option<String> {
    let texts = pattern.0.iter().map(|piece| match piece {
        Piece::Text(text) => Some(text.as_str()),
        Piece::Name => Some(call.name),
        Piece::Id => call.id,
        Piece::Index => call.index,
        Piece::Optional(_) | Piece::Space | Piece::Key => Some(""),
    });
    texts.collect::<Option<String>>().filter(|id| !id.is_empty())
}

/// Free text without the line feeds that set it off from the markers. Blank text is none.
fn trimmed(text: &str) -> String {
    if text.trim().is_empty() { String::new() } else { text.trim_matches('\n').into() }
}
