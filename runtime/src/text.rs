//! Turns the bytes of a text file into a string, in whichever Unicode encoding it was saved.
//!
//! The compiler reads sources with it, and the vocabulary crate reads tokenizer files. It lives
//! here because both depend on the runtime. The usual decoding crates follow the web's encoding
//! standard, which has no UTF-32 and does not recognise UTF-16 without a byte order mark.

const BYTE_ORDER_MARK: char = '\u{FEFF}';

/// Why a file is not text. Each caller puts this in its own words.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TextError {
    /// The file was taken for UTF-8, and is not.
    NotUtf8 {
        /// The position of the first byte that belongs to no character.
        offset: usize,
    },
    /// The file starts in a wider encoding, but is damaged or cut short.
    Damaged {
        /// `UTF-16` or `UTF-32`.
        encoding: &'static str,
    },
}

/// Decodes UTF-8, UTF-16 or UTF-32, and drops the byte order mark. UTF-32 must have the mark.
pub fn decode_text(bytes: Vec<u8>) -> Result<String, TextError> {
    // Without a mark, UTF-16 shows in the zero bytes of its first two characters.
    let mut text = match bytes[..] {
        [0xFF, 0xFE, 0, 0, ..] => decode_utf32(&bytes, u32::from_le_bytes)?,
        [0, 0, 0xFE, 0xFF, ..] => decode_utf32(&bytes, u32::from_be_bytes)?,
        [0xFF, 0xFE, ..] | [1..=255, 0, 1..=255, 0, ..] => {
            decode_utf16(&bytes, u16::from_le_bytes)?
        }
        [0xFE, 0xFF, ..] | [0, 1..=255, 0, 1..=255, ..] => {
            decode_utf16(&bytes, u16::from_be_bytes)?
        }
        _ => String::from_utf8(bytes)
            .map_err(|error| TextError::NotUtf8 { offset: error.utf8_error().valid_up_to() })?,
    };
    let mark_length = text.len() - text.trim_start_matches(BYTE_ORDER_MARK).len();
    text.drain(..mark_length);
    Ok(text)
}

fn decode_utf16(bytes: &[u8], read_unit: fn([u8; 2]) -> u16) -> Result<String, TextError> {
    let damaged = TextError::Damaged { encoding: "UTF-16" };
    let (units, []) = bytes.as_chunks() else { return Err(damaged) };
    let characters = char::decode_utf16(units.iter().copied().map(read_unit));
    characters.map(|character| character.or(Err(damaged))).collect()
}

fn decode_utf32(bytes: &[u8], read_unit: fn([u8; 4]) -> u32) -> Result<String, TextError> {
    let damaged = TextError::Damaged { encoding: "UTF-32" };
    let (units, []) = bytes.as_chunks() else { return Err(damaged) };
    units.iter().map(|&unit| char::from_u32(read_unit(unit)).ok_or(damaged)).collect()
}

#[cfg(test)]
mod tests {
    use super::{TextError, decode_text};

    #[test]
    fn a_fault_has_its_place_or_its_encoding() {
        let fault = |bytes: &[u8]| decode_text(bytes.to_vec()).unwrap_err();
        assert_eq!(fault(b"\xEF\xBB\xBFcaf\xE9"), TextError::NotUtf8 { offset: 6 });
        assert_eq!(fault(b"\xFF\xFEa\0b"), TextError::Damaged { encoding: "UTF-16" });
        assert_eq!(fault(b"\xFE\xFF\xD8\0"), TextError::Damaged { encoding: "UTF-16" });
        assert_eq!(fault(b"\xFF\xFE\0\0a\0"), TextError::Damaged { encoding: "UTF-32" });
        assert_eq!(fault(b"\0\0\xFE\xFF\0\x11\0\0"), TextError::Damaged { encoding: "UTF-32" });
    }
}
