//! Reads the escapes of a JSON string, and says what a half-read one can still become.

use super::values::ByteSet;
use std::ops::RangeInclusive;

/// The letters that stand for a control character. Any other byte but `u` stands for itself.
const NAMED: [(u8, u8); 5] =
    [(b'b', 0x08), (b'f', 0x0C), (b'n', b'\n'), (b'r', b'\r'), (b't', b'\t')];
/// The hexadecimal digits of a `\u` escape.
const CODE_DIGITS: u8 = 4;
const SURROGATES: RangeInclusive<u32> = 0xD800..=0xDFFF;
/// The bytes with which UTF-8 begins the characters that take a pair of surrogates.
const FIRST_BYTES_OF_PAIRS: RangeInclusive<u8> = 0xF0..=0xF4;

/// What has been read of an escape, after its backslash.
#[derive(Clone, Copy, Default)]
pub(super) struct Escape {
    digits_left: u8,
    code: u16,
    /// The first half of a surrogate pair, once it has been read.
    high_surrogate: Option<u16>,
}

impl Escape {
    /// Reads `byte`, and says whether it ends the escape. A character is then added to `text`,
    /// unless the escape was only its first half.
    pub fn read(&mut self, byte: u8, text: &mut Vec<u8>) -> bool {
        if self.digits_left == 0 && byte == b'u' {
            self.digits_left = CODE_DIGITS;
            return false;
        }
        if self.digits_left == 0 {
            let named = NAMED.iter().find(|(letter, _)| *letter == byte);
            text.push(named.map_or(byte, |&(_, character)| character));
            return true;
        }
        *self = self.with_digit(byte);
        if self.digits_left > 0 {
            return false;
        }
        let units = self.high_surrogate.take().into_iter().chain([self.code]);
        match char::decode_utf16(units).next() {
            Some(Ok(character)) => text.extend(character.encode_utf8(&mut [0; 4]).bytes()),
            _ => self.high_surrogate = Some(self.code),
        }
        true
    }

    fn with_digit(self, digit: u8) -> Self {
        let value = char::from(digit).to_digit(16).unwrap_or(0) as u16;
        Self { code: self.code << 4 | value, digits_left: self.digits_left - 1, ..self }
    }

    /// Whether the last escape was half a character, so that another escape has to follow.
    pub fn awaits_low_surrogate(&self) -> bool {
        self.high_surrogate.is_some()
    }

    /// Whether the character could begin with one of `first_bytes`.
    pub fn may_give(&self, first_bytes: &ByteSet) -> bool {
        if self.digits_left == 0 && !self.awaits_low_surrogate() {
            return *first_bytes != ByteSet::NONE;
        }
        first_bytes.meets(self.first_bytes_of_code())
    }

    /// The next bytes after which the character could still begin with one of `first_bytes`.
    pub fn bytes_towards(&self, first_bytes: &ByteSet) -> ByteSet {
        if self.digits_left == 0 {
            let mut bytes = *first_bytes;
            for (letter, character) in NAMED {
                bytes.set(letter, first_bytes.contains(character));
            }
            bytes.insert(b'u');
            return bytes;
        }
        let mut bytes = ByteSet::NONE;
        for &digit in b"0123456789abcdef" {
            if first_bytes.meets(self.with_digit(digit).first_bytes_of_code()) {
                bytes.insert(digit);
                bytes.insert(digit.to_ascii_uppercase());
            }
        }
        bytes
    }

    /// A range that holds the first byte of every character that a `\u` escape can still become.
    fn first_bytes_of_code(&self) -> RangeInclusive<u8> {
        if self.awaits_low_surrogate() {
            return FIRST_BYTES_OF_PAIRS;
        }
        let open_bits = 4 * u32::from(self.digits_left);
        let least = (u32::from(self.code) << open_bits) & u32::from(u16::MAX);
        let most = least | ((1 << open_bits) - 1);
        let first_byte = |code| match char::from_u32(code) {
            Some(character) => character.encode_utf8(&mut [0; 4]).as_bytes()[0],
            None => *FIRST_BYTES_OF_PAIRS.start(),
        };
        if least <= *SURROGATES.end() && most >= *SURROGATES.start() {
            first_byte(least)..=*FIRST_BYTES_OF_PAIRS.end()
        } else {
            first_byte(least)..=first_byte(most)
        }
    }
}
