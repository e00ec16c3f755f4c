//! Reads a call's arguments in any notation, and gives them as JSON.
//!
//! Where nothing marks a string, the types that the schema allows at that place are tried in the
//! order of [`ValueType`]. The compiler has left out every text that this would misread.

use super::cursor::Cursor;
use super::path::{PathTracker, item_step, member_step, tracked};
use super::scalars;
use super::syntax::{Notation, Pattern, Shape, ShapeIndex, StringForm, TurnSyntax, ValueType};
use std::cell::Cell;

/// How many arrays and objects may lie around a value. It keeps the recursion within a small stack.
pub(super) const MAX_DEPTH: usize = 200;

/// A value as JSON, and the cursor after it.
type Read<'t> = Option<(String, Cursor<'t>)>;

/// Where a value stands.
#[derive(Clone, Copy)]
struct Site<'s> {
    notation: &'s Notation,
    /// With none, it can have any type.
    shape: Option<&'s Shape>,
    /// What has to come after it.
    follower: &'s Pattern,
    depth: usize,
}

pub(super) struct ValueReader<'s> {
    pub syntax: &'s TurnSyntax,
    pub shapes: &'s [Shape],
    /// Set if some value lies deeper than [`MAX_DEPTH`].
    pub is_too_deep: &'s Cell<bool>,
    pub tracker: Option<&'s PathTracker>,
}

impl ValueReader<'_> {
    /// The object of the arguments, which `follower` comes after.
    pub fn arguments<'t>(&self, at: &Cursor<'t>, follower: &Pattern) -> Read<'t> {
        let notation = &self.syntax.notation;
        let site = Site { notation, shape: self.shapes.first(), follower, depth: 0 };
        self.container(ValueType::Object, at, site)
    }

    fn value<'t>(&self, at: &Cursor<'t>, site: Site<'_>) -> Read<'t> {
        let types = site.shape.map_or(ValueType::ALL_BITS, |shape| shape.types);
        for (kind, around) in ValueType::ALL_BUT_STRING.into_iter().zip(&site.notation.around) {
            if types & kind.bit() != 0
                && let Some(start) = at.after(&around.before)
                && let follower = &around.after.clone().then(&site.follower.0)
                && let Some((json, end)) = self.of_type(kind, &start, Site { follower, ..site })
                && end.after(follower).is_some()
            {
                return Some((json, end.after(&around.after)?));
            }
        }
        let (text, end) = string(at, &site.notation.strings, site.follower)?;
        Some((scalars::quoted(&text), end))
    }

    fn of_type<'t>(&self, kind: ValueType, at: &Cursor<'t>, site: Site<'_>) -> Read<'t> {
        let word = |words: &[String], json: &str| {
            let rests = words.iter().filter_map(|word| at.rest().strip_prefix(word.as_str()));
            Some((json.to_owned(), at.before(rests.min_by_key(|rest| rest.len())?)))
        };
        let notation = site.notation;
        match kind {
            ValueType::Null => word(&notation.null_words, "null"),
            ValueType::Boolean => {
                word(&notation.true_words, "true").or_else(|| word(&notation.false_words, "false"))
            }
            ValueType::Number => {
                let (numeral, rest) = scalars::number(at.rest())?;
                Some((numeral.into(), at.before(rest)))
            }
            _ => match &self.syntax.nested {
                Some(notation) => self.container(kind, at, Site { notation, shape: None, ..site }),
                None => self.container(kind, at, site),
            },
        }
    }

    fn container<'t>(&self, kind: ValueType, at: &Cursor<'t>, site: Site<'_>) -> Read<'t> {
        let notation = site.notation;
        let is_array = kind == ValueType::Array;
        let around = if is_array { &notation.array } else { &notation.object };
        let mut cursor = spaced(at.after(&around.before)?, notation);
        if site.depth == MAX_DEPTH || self.is_too_deep.get() {
            self.is_too_deep.set(true);
            return None;
        }
        // A closing tag can look like the opening tag of a member, so it is tried first.
        let closing = around.after.clone().then(&site.follower.0);
        let is_closing =
            |at: &Cursor<'_>| closing.first_text().is_some() && at.after(&closing).is_some();
        let mut parts = Vec::new();
        while !is_closing(&cursor) {
            let start = if parts.is_empty() {
                Some(cursor.clone())
            } else {
                cursor.after(&notation.separator).map(|start| spaced(start, notation))
            };
            let part = match start {
                Some(start) if is_array => self.item(&start, site, parts.len()),
                Some(start) => self.member(&start, site),
                None => None,
            };
            let Some((json, end)) = part else { break };
            if !parts.is_empty() && end.rest().len() == cursor.rest().len() {
                break;
            }
            parts.push(json);
            cursor = spaced(end, notation);
        }
        let [open, close] = if is_array { ["[", "]"] } else { ["{", "}"] };
        Some(([open, &parts.join(", "), close].concat(), cursor.after(&around.after)?))
    }

    fn item<'t>(&self, at: &Cursor<'t>, array: Site<'_>, index: usize) -> Read<'t> {
        let around = &array.notation.item;
        let site = self.inside(array, array.shape.and_then(|shape| shape.items), &around.after);
        let start = at.after(&around.before)?;
        let (json, end) =
            tracked(self.tracker, || item_step(index), &start, || self.value(&start, site))?;
        Some((json, end.after(&around.after)?))
    }

    fn member<'t>(&self, at: &Cursor<'t>, object: Site<'_>) -> Read<'t> {
        let notation = object.notation;
        let around = &notation.member;
        let (mut key, end) =
            string(&at.after(&notation.before_key)?, &notation.keys, &around.before)?;
        if notation.has_spaces && notation.keys.iter().all(StringForm::is_unmarked) {
            key.truncate(key.trim_end().len());
        }
        let start = spaced(spaced(end, notation).after(&around.before)?, notation);
        let shape = object.shape.and_then(|shape| shape.member(&key));
        let site = self.inside(object, shape, &around.after);
        let (json, end) =
            tracked(self.tracker, || member_step(&key), &start, || self.value(&start, site))?;
        Some((format!("{}: {json}", scalars::quoted(&key)), end.after(&around.after)?))
    }

    fn inside<'s>(
        &'s self,
        container: Site<'s>,
        shape: Option<ShapeIndex>,
        follower: &'s Pattern,
    ) -> Site<'s> {
        let shape = shape.and_then(|index| self.shapes.get(index as usize));
        Site { shape, follower, depth: container.depth + 1, ..container }
    }
}

/// The cursor after the whitespace that `notation` allows between the parts of a value.
fn spaced<'t>(at: Cursor<'t>, notation: &Notation) -> Cursor<'t> {
    if notation.has_spaces { at.before(at.after_spaces().rest()) } else { at }
}

/// The text of a string in the first of `forms` that fits.
fn string<'t>(at: &Cursor<'t>, forms: &[StringForm], follower: &Pattern) -> Read<'t> {
    forms.iter().find_map(|form| {
        let (text, rest) = at.rests().find_map(|rest| scalars::string(rest, form, follower))?;
        Some((text, at.before(rest)))
    })
}
