//! Prints tokens and sets of tokens.
//!
//! A token's bytes come from a tokenizer's file and can be anything, so they are always escaped.

use crate::{Vocabulary, bitset};
use std::fmt::{self, Display, Formatter};

/// The most tokens that are shown of one set. About this many fit on a line.
const MAX_SHOWN: usize = 8;

/// The tokens of `bitset` and those `listed`. A large set is shown as a count and some examples.
pub(super) struct TokenSet<'a> {
    pub vocabulary: &'a Vocabulary,
    pub bitset: &'a [u32],
    pub listed: &'a [u32],
}

impl Display for TokenSet<'_> {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let bitset_count = bitset::count(self.bitset);
        let count = bitset_count + self.listed.len();
        let shown_count = count.min(MAX_SHOWN);
        if shown_count < count {
            write!(out, "{count} tokens, such as ")?;
        }
        for index in 0..shown_count {
            // Neighbouring tokens look alike, so the examples are spread over the whole set.
            let position = index * (count / shown_count);
            let token = match bitset::nth(self.bitset, position) {
                Some(token) => token,
                None => self.listed[position - bitset_count],
            };
            if index > 0 {
                write!(out, " ")?;
            }
            write_token(out, self.vocabulary, token)?;
        }
        Ok(())
    }
}

/// Writes a text token as `'ab'`, and any other as `#7` or, if it has a name, as `#7='<think>'`.
fn write_token(out: &mut Formatter<'_>, vocabulary: &Vocabulary, token: u32) -> fmt::Result {
    if let Some(bytes) = vocabulary.token_bytes(token) {
        return write!(out, "{}", quoted(bytes));
    }
    match vocabulary.special_name(token) {
        Some(name) => write!(out, "#{token}={}", quoted(name.as_bytes())),
        None => write!(out, "#{token}"),
    }
}

/// Shows `bytes` in single quotes. Whatever is invisible, or is not UTF-8, is escaped.
fn quoted(bytes: &[u8]) -> impl Display {
    fmt::from_fn(move |out| {
        write!(out, "'")?;
        for chunk in bytes.utf8_chunks() {
            for char in chunk.valid().chars() {
                match char {
                    '"' => write!(out, "\"")?,
                    _ => write!(out, "{}", char.escape_debug())?,
                }
            }
            write!(out, "{}", chunk.invalid().escape_ascii())?;
        }
        write!(out, "'")
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Token;

    #[test]
    fn a_token_cannot_end_its_quotes_or_reach_the_terminal() {
        let bytes = ["é\"'\\\n\x1b[0m\u{202e}".as_bytes(), b"\xe8\xaa"].concat();
        assert_eq!(quoted(&bytes).to_string(), r#"'é"\'\\\n\u{1b}[0m\u{202e}\xe8\xaa'"#);
    }

    #[test]
    fn a_small_set_is_shown_whole_and_a_large_one_by_examples() {
        let texts = (0..64).map(|number| Token::Text(number.to_string().into()));
        let special = ["<a\n>", ""].map(|name| Token::Special(name.into()));
        let vocabulary = &Vocabulary::new(texts.chain(special), &[]).unwrap();
        let shown = |bitset, listed| TokenSet { vocabulary, bitset, listed }.to_string();
        assert_eq!(shown(&[0b101, 0b10], &[7, 64, 65]), r"'0' '2' '33' '7' #64='<a\n>' #65");
        assert_eq!(
            shown(&[0, 0x3FFF], &[5, 6]),
            "16 tokens, such as '32' '34' '36' '38' '40' '42' '44' '5'"
        );
    }
}
