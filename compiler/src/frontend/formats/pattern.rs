//! Reads the patterns of a description: fixed text with placeholders, such as `<f=${name}>`.

use super::Result;
use crate::base::{Code, Diagnostic, PlacedValue};
use sgc_runtime::internal::syntax::{Around, Pattern, Piece};
use sgc_spec::fields::string;
use sgc_spec::json::Value;

/// The pieces that only the patterns of a call may have.
pub(super) const CALL_PIECES: &[(&str, Piece)] =
    &[("name", Piece::Name), ("id", Piece::Id), ("index", Piece::Index)];

/// The text of a pattern, and the value that takes the blame for it.
#[derive(Clone, Copy)]
pub(super) struct Written<'d> {
    pub text: &'d str,
    pub place: Value<'d>,
}

impl<'d> Written<'d> {
    pub fn of(value: Value<'d>) -> Result<Self> {
        Ok(Self { text: string(value)?, place: value })
    }

    pub fn error(self, problem: &str) -> Diagnostic {
        let message = format!("the pattern {:?} {problem}", self.text);
        self.place.diagnostic(Code::InvalidOption, message)
    }

    /// The parts before and after the first `${slot}`, if there is one.
    pub fn split(self, slot: &str) -> Option<(Self, Self)> {
        let (before, after) = self.text.split_once(&format!("${{{slot}}}"))?;
        Some((Self { text: before, ..self }, Self { text: after, ..self }))
    }

    /// The same, for a slot that has to be there.
    pub fn split_at(self, slot: &str) -> Result<(Self, Self)> {
        self.split(slot).ok_or_else(|| self.error(&format!("needs `${{{slot}}}`")))
    }

    /// What stands around `${slot}`. It may have the placeholders of `pieces` too.
    pub fn around(self, slot: &str, pieces: &[(&str, Piece)]) -> Result<Around> {
        let (before, after) = self.split_at(slot)?;
        Ok(Around { before: before.pattern(pieces)?, after: after.pattern(pieces)? })
    }

    /// The pattern, which may have the placeholders of `pieces` beside those for optional text.
    pub fn pattern(self, pieces: &[(&str, Piece)]) -> Result<Pattern> {
        let mut pattern = Pattern::default();
        let mut rest = self.text;
        while let Some((text, opened)) = rest.split_once("${") {
            let (name, after) = opened.split_once('}').ok_or_else(|| self.error("lacks a `}`"))?;
            let piece = match (name, name.strip_prefix('?')) {
                ("space", _) => Piece::Space,
                (_, Some(optional)) => Piece::Optional(optional.into()),
                _ => match pieces.iter().find(|(known, _)| *known == name) {
                    Some((_, piece)) => piece.clone(),
                    None => return Err(self.error(&format!("cannot have `${{{name}}}` there"))),
                },
            };
            pattern = pattern.then(&[Piece::Text(text.into()), piece]);
            rest = after;
        }
        Ok(pattern.then(&[Piece::Text(rest.into())]))
    }
}

/// The parts of `text` that look like a token's name: `<tool_call>` or `[TOOL_CALLS]`.
pub(crate) fn markers_in(text: &str) -> impl Iterator<Item = &str> {
    text.match_indices(['<', '[']).filter_map(|(start, opening)| {
        let is_inside = |character: char| match opening {
            "<" => !character.is_whitespace() && !"<>".contains(character),
            _ => character.is_ascii_uppercase() || "_/".contains(character),
        };
        let rest = text[start + 1..].trim_start_matches(is_inside);
        let end = text.len() - rest.len();
        let closing = if opening == "<" { '>' } else { ']' };
        (end > start + 1 && rest.starts_with(closing)).then(|| &text[start..=end])
    })
}
