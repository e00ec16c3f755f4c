//! Turns the bytes of a source file into text with one kind of line ending.

use crate::base::{Code, Diagnostic};
use sgc_runtime::internal::{TextError, decode_text};

/// Decodes UTF-8, UTF-16 or UTF-32, drops the byte order mark, and ends every line with a line feed.
pub(crate) fn decode(bytes: &[u8]) -> Result<String, Diagnostic> {
    let text = decode_text(bytes.to_vec()).map_err(|error| diagnose(error, bytes))?;
    // A lone carriage return ends a line only in a file that has no line feeds.
    let line_ending = if text.contains('\n') { "\r\n" } else { "\r" };
    Ok(if text.contains(line_ending) { text.replace(line_ending, "\n") } else { text })
}

fn diagnose(error: TextError, bytes: &[u8]) -> Diagnostic {
    let message = match error {
        TextError::NotUtf8 { offset } => {
            let line = 1 + bytes[..offset].iter().filter(|&&byte| byte == b'\n').count();
            format!("the file is not UTF-8: line {line} has the byte 0x{:02X}", bytes[offset])
        }
        TextError::Damaged { encoding } => {
            format!("the file starts as {encoding}, but is damaged or cut short")
        }
    };
    Diagnostic::new(Code::InvalidEncoding, message).with_help("save the file as UTF-8")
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
