//! Reads one JSON value, byte by byte, as *facts* that do not depend on its spelling.
//!
//! A fact is a path and what stands there. Two values are equal exactly if their facts are. These
//! are the facts of `{"a": [1.0], "b": "\u0078"}`:
//!
//! ```text
//! key a, index 0, the number 1
//! key a, an array of 1
//! key b, the string x
//! an object of 2
//! ```
//!
//! Each is written as bytes, so that none begins with another. A half-read value has also begun its
//! next fact, and whatever it becomes will have a fact that begins so.
//!
//! The grammar has already checked the text. Anything else gives some facts, but never a panic.

use super::escape::Escape;

pub const QUOTE: u8 = b'"';
pub const ESCAPE: u8 = b'\\';
pub const SEPARATOR: u8 = b',';
pub(super) const WHITESPACE: [u8; 4] = *b" \t\n\r";

pub fn is_whitespace(byte: u8) -> bool {
    WHITESPACE.contains(&byte)
}

// The parts of a fact begin with these bytes, which UTF-8 never uses.
const KEY: u8 = 0xF8;
const INDEX: u8 = 0xF9;
const STRING: u8 = 0xFA;
/// The first digits of a number. Such a fact serves only to be compared with a half-read one.
const DIGITS: u8 = 0xFB;
const NUMBER: u8 = 0xFC;
const WORD: u8 = 0xFD;
const CONTAINER: u8 = 0xFE;
/// This one ends a key or a string.
pub(super) const END_OF_TEXT: u8 = 0xFF;

/// The significant digits that a [`DIGITS`] fact has. The decimals that round to one `f64` have at
/// most two beginnings of this length.
const COMPARED_DIGITS: usize = 15;
/// The significant digits that tell any two `f64` apart.
const F64_DIGITS: usize = 17;

/// Where a reader is, as far as that matters to the next byte.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum ReadingMode {
    BetweenTokens,
    InString,
    InEscape,
    /// In a number, before any exponent, after this many significant digits.
    InDigits(usize),
    InExponent,
    /// In the rest of a token whose value is known already, such as `true` after its `t`.
    InKnownToken,
    Done,
}

impl ReadingMode {
    /// Whether a further digit would make the fact that has been begun longer.
    pub fn compares_next_digit(self) -> bool {
        matches!(self, Self::InDigits(count) if count < COMPARED_DIGITS)
    }

    /// Whether further digits can only decide between two neighbouring `f64`.
    pub fn is_past_precision(self) -> bool {
        matches!(self, Self::InDigits(count) if count >= F64_DIGITS)
    }
}

/// An array or object that is open.
#[derive(Clone, Copy)]
struct OpenContainer {
    /// The length of the path to it.
    path_length: usize,
    bracket: u8,
    /// How many items or keys have been begun.
    size: u32,
}

#[derive(Clone)]
pub(super) struct FactReader {
    pub mode: ReadingMode,
    /// The fact that has been begun.
    pub fact: Vec<u8>,
    containers: Vec<OpenContainer>,
    /// Whether the next or current string is a key.
    at_key: bool,
    pub escape: Escape,
    /// The text of the current number, and the length of the path to it.
    number: String,
    number_path_length: usize,
    /// Whether to give the [`DIGITS`] facts of each number too.
    gives_digits: bool,
}

impl FactReader {
    pub fn new(gives_digits: bool) -> Self {
        Self {
            mode: ReadingMode::BetweenTokens,
            fact: Vec::new(),
            containers: Vec::new(),
            at_key: false,
            escape: Escape::default(),
            number: String::new(),
            number_path_length: 0,
            gives_digits,
        }
    }

    /// Reads `byte`, and calls `found` with each fact that it completes.
    pub fn read(&mut self, byte: u8, found: &mut impl FnMut(&[u8])) {
        match self.mode {
            ReadingMode::Done => {}
            ReadingMode::BetweenTokens => self.begin_token(byte, found),
            ReadingMode::InString => match byte {
                QUOTE => self.end_string(found),
                ESCAPE => self.mode = ReadingMode::InEscape,
                _ => self.fact.push(byte),
            },
            ReadingMode::InEscape => {
                if self.escape.read(byte, &mut self.fact) {
                    self.mode = ReadingMode::InString;
                }
            }
            ReadingMode::InKnownToken if is_part_of_word(byte) => {}
            ReadingMode::InKnownToken => self.begin_token(byte, found),
            ReadingMode::InDigits(_) | ReadingMode::InExponent if is_part_of_word(byte) => {
                self.read_in_number(byte, found);
            }
            ReadingMode::InDigits(_) | ReadingMode::InExponent => {
                self.end_number(found);
                self.read(byte, found);
            }
        }
    }

    /// Whether the fact that has been begun has no more than an opening quote or bracket, or the
    /// opening quote of a key, at the top of the value.
    pub fn is_at_opening(&self) -> bool {
        let is_empty = matches!(self.fact[..], [] | [STRING] | [KEY] | [CONTAINER, _]);
        let is_in_character =
            self.mode == ReadingMode::InEscape || self.escape.awaits_low_surrogate();
        is_empty && !is_in_character
    }

    fn begin_token(&mut self, byte: u8, found: &mut impl FnMut(&[u8])) {
        self.mode = ReadingMode::BetweenTokens;
        match byte {
            QUOTE if self.at_key => {
                self.begin_child(true);
                self.mode = ReadingMode::InString;
            }
            QUOTE => {
                self.begin_value(STRING);
                self.mode = ReadingMode::InString;
            }
            b'[' | b'{' => {
                self.begin_value(CONTAINER);
                let path_length = self.fact.len() - 1;
                self.containers.push(OpenContainer { path_length, bracket: byte, size: 0 });
                self.fact.push(byte);
                self.at_key = byte == b'{';
            }
            b']' | b'}' => self.end_container(found),
            SEPARATOR => {
                self.at_key = self.containers.last().is_some_and(|open| open.bracket == b'{');
                self.begin_child(false);
            }
            b'-' | b'0'..=b'9' => {
                self.begin_value(DIGITS);
                self.number_path_length = self.fact.len() - 1;
                self.fact.push(if byte == b'-' { b'-' } else { b'+' });
                self.number.clear();
                self.mode = ReadingMode::InDigits(0);
                self.read_in_number(byte, found);
            }
            b'a'..=b'z' => {
                self.begin_value(WORD);
                self.fact.push(byte);
                self.end_value(found);
            }
            _ => {}
        }
    }

    /// Makes the fact the path to the next item or key of the innermost container.
    fn begin_child(&mut self, counts: bool) {
        let Some(open) = self.containers.last_mut() else { return };
        self.fact.truncate(open.path_length);
        if open.bracket == b'[' {
            self.fact.push(INDEX);
            self.fact.extend(open.size.to_le_bytes());
        } else {
            self.fact.push(KEY);
        }
        open.size = open.size.wrapping_add(counts.into());
    }

    fn begin_value(&mut self, kind: u8) {
        if self.containers.last().is_some_and(|open| open.bracket == b'[') {
            self.begin_child(true);
        }
        self.fact.push(kind);
    }

    fn end_value(&mut self, found: &mut impl FnMut(&[u8])) {
        found(&self.fact);
        self.at_key = false;
        self.mode = match self.containers.last() {
            Some(open) => {
                self.fact.truncate(open.path_length);
                ReadingMode::InKnownToken
            }
            None => ReadingMode::Done,
        };
    }

    fn end_container(&mut self, found: &mut impl FnMut(&[u8])) {
        let Some(open) = self.containers.pop() else { return };
        self.fact.truncate(open.path_length);
        self.fact.extend([CONTAINER, open.bracket]);
        self.fact.extend(open.size.to_le_bytes());
        self.end_value(found);
    }

    fn end_string(&mut self, found: &mut impl FnMut(&[u8])) {
        self.fact.push(END_OF_TEXT);
        if self.at_key {
            self.at_key = false;
            self.mode = ReadingMode::BetweenTokens;
        } else {
            self.end_value(found);
        }
    }

    fn read_in_number(&mut self, byte: u8, found: &mut impl FnMut(&[u8])) {
        match (self.mode, byte) {
            // No exponent changes a zero.
            (ReadingMode::InDigits(0), b'e' | b'E') => return self.end_number(found),
            (ReadingMode::InDigits(_), b'e' | b'E') => self.mode = ReadingMode::InExponent,
            (ReadingMode::InDigits(0), b'0') => {}
            (ReadingMode::InDigits(count), b'0'..=b'9') => {
                if self.mode.compares_next_digit() {
                    self.fact.push(byte);
                }
                self.mode = ReadingMode::InDigits(count + 1);
            }
            _ => {}
        }
        self.number.push(byte.into());
    }

    /// Ends the current number, if there is one. A number is the nearest `f64`, as it is to most
    /// programs that will read it.
    pub fn end_number(&mut self, found: &mut impl FnMut(&[u8])) {
        if !matches!(self.mode, ReadingMode::InDigits(_) | ReadingMode::InExponent) {
            return;
        }
        // Adding zero turns -0 into 0.
        let value = self.number.parse::<f64>().unwrap_or(0.0) + 0.0;
        if self.gives_digits {
            self.give_digits(value, found);
        }
        self.fact.truncate(self.number_path_length);
        self.fact.push(NUMBER);
        self.fact.extend(value.to_le_bytes());
        self.end_value(found);
    }

    /// Gives the ways in which a decimal that rounds to `value` can begin. Such a decimal lies
    /// between the value's two neighbours, so 1 gives `999999999999999` and `100000000000000`.
    fn give_digits(&mut self, value: f64, found: &mut impl FnMut(&[u8])) {
        for neighbour in [value.next_down(), value.next_up()] {
            self.fact.truncate(self.number_path_length);
            self.fact.extend([DIGITS, if neighbour < 0.0 { b'-' } else { b'+' }]);
            if value != 0.0 {
                let text = format!("{neighbour:.precision$e}", precision = F64_DIGITS - 1);
                self.fact.extend(text.bytes().filter(u8::is_ascii_digit).take(COMPARED_DIGITS));
            }
            found(&self.fact);
        }
    }
}

/// Whether `byte` can go on a number, or a word such as `true`.
fn is_part_of_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'.' | b'+' | b'-')
}
