//! Turns the bytes of a file into text.

use crate::Diagnostic;

/// Decodes UTF-8, UTF-16 or UTF-32, drops the byte order mark, and ends every line with a line feed.
pub(crate) fn decode(bytes: &[u8]) -> Result<String, Diagnostic> {
    // Without a mark, the zero bytes of the first two characters tell UTF-16.
    let text = match bytes {
        [0xFF, 0xFE, 0, 0, ..] => utf32(bytes, u32::from_le_bytes),
        [0, 0, 0xFE, 0xFF, ..] => utf32(bytes, u32::from_be_bytes),
        [0xFF, 0xFE, ..] | [1..=255, 0, 1..=255, 0, ..] => utf16(bytes, u16::from_le_bytes),
        [0xFE, 0xFF, ..] | [0, 1..=255, 0, 1..=255, ..] => utf16(bytes, u16::from_be_bytes),
        _ => utf8(bytes),
    }?;
    let text = text.trim_start_matches('\u{FEFF}');
    Ok(if text.contains('\n') { text.replace("\r\n", "\n") } else { text.replace('\r', "\n") })
}

fn invalid(message: String) -> Diagnostic {
    Diagnostic::new("invalid-encoding", message).with_help("save the file as UTF-8")
}

fn utf8(bytes: &[u8]) -> Result<String, Diagnostic> {
    str::from_utf8(bytes).map(str::to_owned).map_err(|error| {
        let (before, after) = bytes.split_at(error.valid_up_to());
        let line = 1 + before.iter().filter(|&&byte| byte == b'\n').count();
        invalid(format!("the file is not UTF-8: line {line} has the byte 0x{:02X}", after[0]))
    })
}

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Result<String, Diagnostic> {
    let (units, rest) = bytes.as_chunks();
    let text = char::decode_utf16(units.iter().copied().map(unit)).collect::<Result<_, _>>();
    text.ok().filter(|_| rest.is_empty()).ok_or_else(|| damaged("UTF-16"))
}

fn utf32(bytes: &[u8], unit: fn([u8; 4]) -> u32) -> Result<String, Diagnostic> {
    let (units, rest) = bytes.as_chunks();
    let text: Option<String> = units.iter().copied().map(unit).map(char::from_u32).collect();
    text.filter(|_| rest.is_empty()).ok_or_else(|| damaged("UTF-32"))
}

fn damaged(encoding: &str) -> Diagnostic {
    invalid(format!("the file starts as {encoding}, but is damaged or cut short"))
}

#[cfg(test)]
mod tests {
    use super::decode;

    #[test]
    fn every_way_of_saving_gives_the_same_text() {
        let clean = "root ::= \"é🦊\"\n# end\n";
        for saved in [clean.to_owned(), clean.replace('\n', "\r\n"), clean.replace('\n', "\r")] {
            let marked = format!("\u{FEFF}{saved}");
            let mut files: Vec<Vec<u8>> = vec![
                marked.chars().flat_map(|c| u32::from(c).to_le_bytes()).collect(),
                marked.chars().flat_map(|c| u32::from(c).to_be_bytes()).collect(),
            ];
            for text in [saved, marked] {
                files.push(text.encode_utf16().flat_map(u16::to_le_bytes).collect());
                files.push(text.encode_utf16().flat_map(u16::to_be_bytes).collect());
                files.push(text.into_bytes());
            }
            files
                .iter()
                .for_each(|file| assert_eq!(decode(file).as_deref(), Ok(clean), "{file:?}"));
        }
    }

    #[test]
    fn other_encodings_are_refused_with_the_place() {
        let error = decode(b"a\ncaf\xE9").unwrap_err();
        assert_eq!(error.message(), "the file is not UTF-8: line 2 has the byte 0xE9");
        assert_eq!(decode(b"\xFF\xFEa\0b").unwrap_err().code(), "invalid-encoding");
    }
}
