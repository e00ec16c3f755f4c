//! How tokenizer files write a token's bytes as a string.
//!
//! There are two conventions. The bytes ` é` are `ĠÃ©` in a byte-level file, and `▁é` in a
//! SentencePiece one.

use crate::error::{Error, Result};
use std::borrow::Cow;

/// The mark that SentencePiece writes for a space.
pub const SPACE_MARK: char = '\u{2581}';

/// A convention for writing tokens.
#[derive(Clone)]
pub(crate) enum Spelling {
    /// Each byte is one character of GPT-2's alphabet: see [`to_byte_level`].
    ByteLevel,
    /// Text, once the `replacements` are made in order. Under `byte_fallback`, `<0xNN>` is a lone
    /// byte.
    Pieces { replacements: Vec<Replacement>, byte_fallback: bool },
}

/// Wherever a token is written with `from`, it stands for `to`.
#[derive(Clone)]
pub(crate) struct Replacement {
    pub from: String,
    pub to: String,
}

impl Replacement {
    pub(crate) fn of_space_mark(mark: char) -> Self {
        Self { from: mark.into(), to: " ".into() }
    }
}

impl Spelling {
    /// SentencePiece's own convention.
    pub(crate) fn sentencepiece() -> Self {
        let replacements = vec![Replacement::of_space_mark(SPACE_MARK)];
        Self::Pieces { replacements, byte_fallback: true }
    }

    /// The bytes that a trained token stands for.
    pub(crate) fn token_bytes(&self, token: &str) -> Vec<u8> {
        match self {
            Self::ByteLevel => {
                let bytes: Option<Vec<u8>> = token.chars().map(byte_of).collect();
                // A token with a character outside the alphabet was added as plain text.
                bytes.unwrap_or_else(|| token.into())
            }
            Self::Pieces { replacements, byte_fallback } => {
                let mut text = Cow::from(token);
                for Replacement { from, to } in replacements {
                    text = text.replace(from, to).into();
                }
                match parse_byte_token(&text) {
                    Some(byte) if *byte_fallback => vec![byte],
                    _ => text.into_owned().into_bytes(),
                }
            }
        }
    }

    /// The bytes of a token that was added after training. The encoder looks for such a token in
    /// the raw text, so it is never written in the byte-level alphabet.
    pub(crate) fn added_token_bytes(&self, token: &str) -> Vec<u8> {
        match self {
            Self::ByteLevel => token.into(),
            Self::Pieces { .. } => self.token_bytes(token),
        }
    }
}

/// Reads `<0xNN>`.
pub(crate) fn parse_byte_token(token: &str) -> Option<u8> {
    let digits = token.strip_prefix("<0x")?.strip_suffix('>')?;
    if digits.len() != 2 || !digits.bytes().all(|digit| digit.is_ascii_hexdigit()) {
        return None;
    }
    u8::from_str_radix(digits, 16).ok()
}

/// Whether more of the trained tokens have SentencePiece's space than GPT-2's. Either kind of
/// vocabulary can have a few tokens with the other's.
pub(crate) fn is_sentencepiece_text(tokens: &[&str]) -> bool {
    let count_with = |space| tokens.iter().filter(|token| token.contains(space)).count();
    count_with(SPACE_MARK) > count_with(character_of(b' '))
}

/// Fails if the trained tokens of a byte-level vocabulary are not in GPT-2's alphabet. A file that
/// was saved in another normal form or encoding still parses, but to the wrong bytes.
///
/// Sound vocabularies often have a few tokens outside the alphabet. So such a token counts only if
/// no token has `Ġ`, the alphabet's space, which is lost when the file is saved in another form.
pub(crate) fn check_alphabet(tokens: &[&str]) -> Result<()> {
    let space = character_of(b' ');
    if tokens.iter().any(|token| token.contains(space)) {
        return Ok(());
    }
    let is_outside = |character| byte_of(character).is_none();
    let Some(token) = tokens.iter().find(|token| token.contains(is_outside)) else { return Ok(()) };
    Err(Error::malformed(format!(
        "the token {token:?} is not in the byte-level alphabet; if the file was saved in another \
         encoding or Unicode normal form, get the original"
    )))
}

/// Writes bytes in GPT-2's alphabet: a visible Latin-1 character stands for its own code, and the
/// other 68 bytes take the characters from U+0100 on, in order.
pub fn to_byte_level(bytes: &[u8]) -> String {
    bytes.iter().copied().map(character_of).collect()
}

fn character_of(byte: u8) -> char {
    let code = match byte {
        0..=0x20 => 0x100 + u32::from(byte),
        0x7F..=0xA0 => 0x121 + u32::from(byte - 0x7F),
        0xAD => 0x143,
        _ => u32::from(byte),
    };
    char::from_u32(code).expect("the alphabet ends far below the surrogates")
}

/// The inverse of [`character_of`].
fn byte_of(character: char) -> Option<u8> {
    let byte = match u32::from(character) {
        code @ (0x21..=0x7E | 0xA1..=0xAC | 0xAE..=0xFF) => code,
        code @ 0x100..=0x120 => code - 0x100,
        code @ 0x121..=0x142 => code - 0x121 + 0x7F,
        0x143 => 0xAD,
        _ => return None,
    };
    u8::try_from(byte).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_alphabet_round_trips() {
        let bytes: Vec<u8> = (0..=255).collect();
        assert_eq!(Spelling::ByteLevel.token_bytes(&to_byte_level(&bytes)), bytes);
    }

    #[test]
    fn a_byte_token_needs_byte_fallback_and_two_digits() {
        let pieces = |byte_fallback| {
            let replacements = vec![Replacement::of_space_mark(SPACE_MARK)];
            Spelling::Pieces { replacements, byte_fallback }
        };
        assert_eq!(pieces(true).token_bytes("<0x00>"), [0]);
        assert_eq!(pieces(true).token_bytes("<0x+1>"), b"<0x+1>");
        assert_eq!(pieces(false).token_bytes("<0x41>"), b"<0x41>");
        assert_eq!(pieces(true).token_bytes("▁a▁"), b" a ");
    }
}
