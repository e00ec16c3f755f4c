//! Matches patterns against a text.
//!
//! A pattern can end in several places, since it need not take all the whitespace that it could.
//! So a cursor is a set of offsets. The next text that is not blank leaves one of them.

use super::syntax::{ID_LENGTH, Pattern, Piece};

/// What the pieces of a call's patterns stand for.
#[derive(Clone, Copy, Default)]
pub(super) struct CallParts<'t> {
    pub name: &'t str,
    pub id: Option<&'t str>,
    pub index: Option<&'t str>,
}

#[derive(Clone)]
pub(super) struct Cursor<'t> {
    text: &'t str,
    /// Never empty, and from the furthest back.
    offsets: Vec<usize>,
}

fn is_space(character: char) -> bool {
    matches!(character, ' ' | '\t' | '\n' | '\r')
}

impl<'t> Cursor<'t> {
    pub fn new(text: &'t str) -> Self {
        Self { text, offsets: vec![0] }
    }

    /// The cursor before `rest`, which must be an end of the text.
    pub fn before(&self, rest: &str) -> Self {
        Self { text: self.text, offsets: vec![self.text.len() - rest.len()] }
    }

    /// The same, or anywhere in the whitespace that comes before `rest`.
    pub fn before_spaces_and(&self, rest: &str) -> Self {
        let end = self.text.len() - rest.len();
        let start = self.text[..end].trim_end_matches(is_space).len();
        Self { text: self.text, offsets: (start..=end).rev().collect() }
    }

    /// The text after each offset, from the shortest up.
    pub fn rests(&self) -> impl Iterator<Item = &'t str> {
        self.offsets.iter().map(|&offset| &self.text[offset..])
    }

    /// The text after the furthest offset.
    pub fn rest(&self) -> &'t str {
        &self.text[self.offsets[0]..]
    }

    pub fn is_at_end(&self) -> bool {
        self.rest().is_empty()
    }

    /// The cursor after any amount of whitespace.
    pub fn after_spaces(&self) -> Self {
        let end = self.text.len() - self.rest().trim_start_matches(is_space).len();
        let mut offsets: Vec<_> = (self.offsets[0] + 1..=end).rev().collect();
        offsets.extend(&self.offsets);
        Self { text: self.text, offsets }
    }

    pub fn after(&self, pattern: &Pattern) -> Option<Self> {
        self.after_in_call(pattern, &mut CallParts::default())
    }

    /// The cursor after `pattern`. It notes the id and the index that it passes in `call`.
    pub fn after_in_call(&self, pattern: &Pattern, call: &mut CallParts<'t>) -> Option<Self> {
        let mut cursor = self.clone();
        for (position, piece) in pattern.0.iter().enumerate() {
            let rest = cursor.rest();
            cursor = match piece {
                Piece::Text(text) => cursor.after_text(text)?,
                Piece::Name => cursor.after_text(call.name)?,
                Piece::Optional(text) => cursor.or(cursor.after_text(text)),
                Piece::Space => cursor.after_spaces(),
                Piece::Id => {
                    let (id, rest) = rest.split_at_checked(ID_LENGTH)?;
                    call.id = Some(id);
                    self.before(rest)
                }
                Piece::Index => {
                    let digits = rest.bytes().take_while(u8::is_ascii_digit).count();
                    call.index = Some(&rest[..digits]);
                    self.before(&rest[digits..])
                }
                Piece::Key => match pattern.0.get(position + 1)? {
                    Piece::Text(next) => self.before(&rest[rest.find(next.as_str())?..]),
                    _ => return None,
                },
            };
        }
        Some(cursor)
    }

    fn after_text(&self, text: &str) -> Option<Self> {
        let fitting = self.offsets.iter().filter(|&&offset| self.text[offset..].starts_with(text));
        let offsets: Vec<_> = fitting.map(|offset| offset + text.len()).collect();
        (!offsets.is_empty()).then_some(Self { text: self.text, offsets })
    }

    fn or(&self, other: Option<Self>) -> Self {
        let mut offsets = other.map(|other| other.offsets).unwrap_or_default();
        offsets.extend(&self.offsets);
        offsets.sort_unstable_by(|first, second| second.cmp(first));
        offsets.dedup();
        Self { text: self.text, offsets }
    }
}
