//! How tokenizer files write a token's bytes as a string.

/// The mark that SentencePiece writes for a space.
pub(crate) const SPACE_MARK: char = '\u{2581}';

/// A convention for writing tokens.
#[derive(Clone, Copy)]
pub(crate) enum Spelling {
    /// Each byte is one character of GPT-2's alphabet.
    ByteLevel,
    /// Text, with `space` for a space and, under `byte_fallback`, `<0xNN>` for a lone byte.
    Pieces { space: char, byte_fallback: bool },
}

impl Spelling {
    /// The bytes that `token` stands for.
    pub(crate) fn bytes(self, token: &str) -> Vec<u8> {
        match self {
            // A token with a character outside the alphabet was added as plain text.
            Self::ByteLevel => {
                token.chars().map(byte_of).collect::<Option<_>>().unwrap_or_else(|| token.into())
            }
            Self::Pieces { space, byte_fallback } => match lone_byte(token) {
                Some(byte) if byte_fallback => vec![byte],
                _ => token.replace(space, " ").into_bytes(),
            },
        }
    }

    /// The bytes of a token that was added after training, and is matched in the raw text.
    pub(crate) fn added_bytes(self, token: &str) -> Vec<u8> {
        match self {
            Self::ByteLevel => token.into(),
            Self::Pieces { .. } => self.bytes(token),
        }
    }
}

/// One of a byte-level vocabulary's trained `tokens` that shows it not to be in GPT-2's alphabet.
/// A few tokens outside the alphabet are common, but not where no token has its space, `Ġ`.
pub(crate) fn outside_alphabet<'a>(
    mut tokens: impl Iterator<Item = &'a str> + Clone,
) -> Option<&'a str> {
    if tokens.clone().any(|token| token.chars().any(|c| byte_of(c) == Some(b' '))) {
        return None;
    }
    tokens.find(|token| token.chars().any(|c| byte_of(c).is_none()))
}

fn lone_byte(token: &str) -> Option<u8> {
    let digits = token.strip_prefix("<0x")?.strip_suffix('>')?;
    let is_byte = digits.len() == 2 && digits.bytes().all(|digit| digit.is_ascii_hexdigit());
    u8::from_str_radix(digits, 16).ok().filter(|_| is_byte)
}

/// Writes bytes in GPT-2's alphabet: a visible Latin-1 character stands for its own code, and the
/// other 68 bytes take the characters from U+0100 on, in order.
pub(crate) fn to_byte_level(bytes: &[u8]) -> String {
    let code = |byte: u8| match byte {
        0..=0x20 => 0x100 + u32::from(byte),
        0x7F..=0xA0 => 0x121 + u32::from(byte - 0x7F),
        0xAD => 0x143,
        _ => u32::from(byte),
    };
    bytes.iter().filter_map(|&byte| char::from_u32(code(byte))).collect()
}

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
    use tokenizers::{NormalizedString, Normalizer, normalizers::ByteLevel};

    #[test]
    fn the_alphabet_round_trips_and_is_that_of_the_tokenizers_crate() {
        let bytes: Vec<u8> = (0..=255).collect();
        assert_eq!(Spelling::ByteLevel.bytes(&to_byte_level(&bytes)), bytes);

        let text: String = ('\0'..='\u{7FF}').chain(['한', '🦀']).collect();
        let mut theirs = NormalizedString::from(text.as_str());
        ByteLevel::new().normalize(&mut theirs).unwrap();
        assert_eq!(to_byte_level(text.as_bytes()), theirs.get());
    }

    #[test]
    fn a_byte_token_needs_byte_fallback_and_two_digits() {
        let pieces = |byte_fallback| Spelling::Pieces { space: SPACE_MARK, byte_fallback };
        assert_eq!(pieces(true).bytes("<0x00>"), [0]);
        assert_eq!(pieces(true).bytes("<0x+1>"), b"<0x+1>");
        assert_eq!(pieces(false).bytes("<0x41>"), b"<0x41>");
        assert_eq!(pieces(true).bytes("▁a▁"), b" a ");
    }
}
