//! How tokenizer files write a token's bytes as a string.
//!
//! There are two conventions. The bytes ` é` are `ĠÃ©` in a byte-level file, and `▁é` in a
//! SentencePiece one.

/// The mark that SentencePiece writes for a space.
pub const SPACE_MARK: char = '\u{2581}';

/// A convention for writing tokens.
#[derive(Clone, Copy)]
pub(crate) enum Spelling {
    /// Each byte is one character of GPT-2's alphabet: see [`to_byte_level`].
    ByteLevel,
    /// Text, with `space` for a space and, under `byte_fallback`, `<0xNN>` for a lone byte.
    Pieces { space: char, byte_fallback: bool },
}

impl Spelling {
    /// The bytes that a trained token stands for.
    pub(crate) fn token_bytes(self, token: &str) -> Vec<u8> {
        match self {
            Self::ByteLevel => {
                let bytes: Option<Vec<u8>> = token.chars().map(byte_of).collect();
                // A token with a character outside the alphabet was added as plain text.
                bytes.unwrap_or_else(|| token.into())
            }
            Self::Pieces { space, byte_fallback } => match parse_byte_token(token) {
                Some(byte) if byte_fallback => vec![byte],
                _ => token.replace(space, " ").into_bytes(),
            },
        }
    }

    /// The bytes of a token that was added after training. The encoder looks for such a token in
    /// the raw text, so it is never written in the byte-level alphabet.
    pub(crate) fn added_token_bytes(self, token: &str) -> Vec<u8> {
        match self {
            Self::ByteLevel => token.into(),
            Self::Pieces { .. } => self.token_bytes(token),
        }
    }
}

/// Reads `<0xNN>`.
fn parse_byte_token(token: &str) -> Option<u8> {
    let digits = token.strip_prefix("<0x")?.strip_suffix('>')?;
    if digits.len() != 2 || !digits.bytes().all(|digit| digit.is_ascii_hexdigit()) {
        return None;
    }
    u8::from_str_radix(digits, 16).ok()
}

/// A trained token which shows that a byte-level vocabulary is not in GPT-2's alphabet.
///
/// Sound vocabularies often have a few tokens outside the alphabet. So such a token counts only if
/// no token has `Ġ`, the alphabet's space, which is lost when the file is saved in another form.
pub(crate) fn find_outside_alphabet<'a>(
    mut tokens: impl Iterator<Item = &'a str> + Clone,
) -> Option<&'a str> {
    let space = character_of(b' ');
    if tokens.clone().any(|token| token.contains(space)) {
        return None;
    }
    tokens.find(|token| token.chars().any(|character| byte_of(character).is_none()))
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
        let pieces = |byte_fallback| Spelling::Pieces { space: SPACE_MARK, byte_fallback };
        assert_eq!(pieces(true).token_bytes("<0x00>"), [0]);
        assert_eq!(pieces(true).token_bytes("<0x+1>"), b"<0x+1>");
        assert_eq!(pieces(false).token_bytes("<0x41>"), b"<0x41>");
        assert_eq!(pieces(true).token_bytes("▁a▁"), b" a ");
    }
}
