//! Follows the JSON in an output, to say where it stands and how it has been spaced.
//!
//! It takes any bytes. JSON starts at a bracket, and whatever is outside brackets is plain text.

use std::ops::Range;

/// Where in the output the next byte goes.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum Place {
    #[default]
    Outside,
    BeforeKey,
    InKey,
    BeforeColon,
    BeforeValue,
    InString,
    /// In a number, or in a word such as `true`.
    InScalar,
    AfterValue,
}

/// An array or object that is not closed yet.
pub(super) struct Container {
    pub(super) is_object: bool,
    pub(super) commas: usize,
    /// The whitespace after its opening bracket, once that is known.
    after_opening: Option<Vec<u8>>,
    after_comma: Option<Vec<u8>>,
    /// Its latest key, or else the key that it is under.
    pub(super) key: Range<usize>,
}

/// Offsets count all the bytes that were pushed, from the one given to [`Layout::starting_at`].
#[derive(Default)]
pub(super) struct Layout {
    pub(super) place: Place,
    /// Where the key, string or scalar starts that is being written, without its quote.
    pub(super) start: usize,
    /// The whitespace since the last other byte of JSON's own.
    pub(super) gap: Vec<u8>,
    offset: usize,
    /// The byte before the gap.
    last_sign: u8,
    is_escaped: bool,
    open: Vec<Container>,
    after_colon: Option<Vec<u8>>,
    /// Whether the last array to get an item of a scalar put it on a new line.
    arrays_break: bool,
}

impl Layout {
    pub(super) fn starting_at(offset: usize) -> Self {
        Self { offset, ..Self::default() }
    }

    pub(super) fn container(&self) -> Option<&Container> {
        self.open.last()
    }

    pub(super) fn push(&mut self, byte: u8) {
        self.offset += 1;
        match self.place {
            Place::InKey | Place::InString => self.push_in_quotes(byte),
            Place::Outside if !matches!(byte, b'{' | b'[') => {}
            _ if byte.is_ascii_whitespace() => {
                self.gap.push(byte);
                if self.place == Place::InScalar {
                    self.place = Place::AfterValue;
                }
            }
            _ => {
                self.learn_gap(byte);
                self.push_sign(byte);
            }
        }
    }

    fn push_in_quotes(&mut self, byte: u8) {
        if byte == b'"' && !self.is_escaped {
            let is_key = self.place == Place::InKey;
            if is_key && let Some(container) = self.open.last_mut() {
                container.key = self.start..self.offset - 1;
            }
            self.place = if is_key { Place::BeforeColon } else { Place::AfterValue };
        }
        self.is_escaped = byte == b'\\' && !self.is_escaped;
    }

    /// Remembers the whitespace that `next` has just ended.
    fn learn_gap(&mut self, next: u8) {
        let gap = std::mem::take(&mut self.gap);
        let last_sign = std::mem::replace(&mut self.last_sign, next);
        let Some(container) = self.open.last_mut() else { return };
        if last_sign == b'[' && !b"{[]".contains(&next) {
            self.arrays_break = gap.contains(&b'\n');
        }
        match last_sign {
            b':' => self.after_colon = Some(gap),
            b',' => container.after_comma = Some(gap),
            b'{' | b'[' => container.after_opening = Some(gap),
            _ => {}
        }
    }

    fn push_sign(&mut self, byte: u8) {
        self.place = match byte {
            b'{' | b'[' => {
                let is_object = byte == b'{';
                let key = self.container().map_or(0..0, |parent| parent.key.clone());
                let (after_opening, after_comma) = (None, None);
                self.open.push(Container { is_object, commas: 0, after_opening, after_comma, key });
                if is_object { Place::BeforeKey } else { Place::BeforeValue }
            }
            b'}' | b']' => {
                self.open.pop();
                if self.open.is_empty() { Place::Outside } else { Place::AfterValue }
            }
            b',' => {
                let Some(container) = self.open.last_mut() else { return };
                container.commas += 1;
                if container.is_object { Place::BeforeKey } else { Place::BeforeValue }
            }
            b':' => Place::BeforeValue,
            b'"' => {
                self.start = self.offset;
                if self.place == Place::BeforeKey { Place::InKey } else { Place::InString }
            }
            _ => {
                if self.place != Place::InScalar {
                    self.start = self.offset - 1;
                }
                Place::InScalar
            }
        };
    }

    /// The whole of the whitespace that is likely to stand here, if `next` follows it.
    pub(super) fn gap_before(&self, next: u8) -> Vec<u8> {
        let Some(container) = self.container() else { return Vec::new() };
        let after_opening = container.after_opening.as_deref().unwrap_or_default();
        let after_colon = self.after_colon.as_deref().unwrap_or(b" ");
        let is_broken = after_opening.contains(&b'\n');
        match (self.last_sign, next) {
            (_, b',' | b':') | (b'{' | b'[', b'}' | b']') => Vec::new(),
            (_, b'}' | b']') if is_broken => self.line_of_parent().unwrap_or(b"\n").to_vec(),
            (_, b'}' | b']') => after_opening.to_vec(),
            (b'{', _) | (b'[', b'{' | b'[') => self.indented_line(),
            (b'[', _) if self.arrays_break => self.indented_line(),
            (b':', _) => after_colon.to_vec(),
            (b',', _) => {
                let first_guess = if is_broken { after_opening } else { after_colon };
                container.after_comma.as_deref().unwrap_or(first_guess).to_vec()
            }
            _ => Vec::new(),
        }
    }

    /// The line break and indentation of the items around the innermost container, if they have any.
    fn line_of_parent(&self) -> Option<&[u8]> {
        let parent = self.open.iter().rev().nth(1)?;
        parent.after_opening.as_deref().filter(|gap| gap.contains(&b'\n'))
    }

    /// What is likely to follow the innermost opening bracket: a line that is one level deeper than
    /// its parent's. At the top, two spaces are the commonest.
    fn indented_line(&self) -> Vec<u8> {
        let [outermost, _, ..] = &self.open[..] else { return b"\n  ".to_vec() };
        let Some(line) = self.line_of_parent() else { return Vec::new() };
        let first_line = outermost.after_opening.as_deref().unwrap_or_default();
        let level = first_line.rsplit(|&byte| byte == b'\n').next().unwrap_or_default();
        [line, level].concat()
    }
}
