//! The definitions of the *common sets*: the large sets of tokens that nearly every grammar needs.
//!
//! They are stored once with the vocabulary, in place of once in each mask table. Most are the
//! tokens allowed at some place inside a JSON string. Tables name them by number, so their
//! definitions and their order are part of the format.

use crate::define_id;
use crate::ids::Id;

define_id! {
    /// One of the common sets.
    pub struct CommonSetId;
}

impl CommonSetId {
    /// The tokens that can stand anywhere in a JSON string, and hold no escape.
    pub const PLAIN_TEXT: Self = Self(0);

    /// Whether the set holds a token with these bytes.
    pub fn contains(self, bytes: &[u8]) -> bool {
        let SetDefinition { leading, rest } = &DEFINITIONS[self.index()];
        let starts_well = leading.iter().zip(bytes).all(|(choices, byte)| choices.contains(byte));
        starts_well && rest.can_begin_with(bytes.get(leading.len()..).unwrap_or_default())
    }
}

/// How many common sets there are.
pub const COMMON_SET_COUNT: usize = 16;

/// A form of text. Its set holds the tokens that such a text can begin with.
struct SetDefinition {
    /// The choices for each of the first bytes.
    leading: &'static [&'static [u8]],
    rest: TextClass,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum TextClass {
    /// UTF-8 with no quote, backslash or control character.
    Plain,
    /// The same, and the escapes `\"`, `\\`, `\b`, `\f`, `\n`, `\r` and `\t`.
    Escaped,
    /// The same, and then a quote.
    EscapedThenQuote,
    AnyUtf8,
    Digits,
}

const HEX: &[u8] = b"0123456789abcdefABCDEF";
/// What may follow a backslash in [`TextClass::Escaped`].
const ESCAPES: &[u8] = b"\"\\bfnrt";

const DEFINITIONS: [SetDefinition; COMMON_SET_COUNT] = [
    SetDefinition { leading: &[], rest: TextClass::Plain },
    SetDefinition { leading: &[], rest: TextClass::Escaped },
    SetDefinition { leading: &[], rest: TextClass::EscapedThenQuote },
    SetDefinition { leading: &[], rest: TextClass::AnyUtf8 },
    SetDefinition { leading: &[], rest: TextClass::Digits },
    SetDefinition { leading: &[b"123456789"], rest: TextClass::Digits },
    // These are for the place after a backslash.
    SetDefinition { leading: &[ESCAPES], rest: TextClass::Plain },
    SetDefinition { leading: &[b"/\"\\bfnrt"], rest: TextClass::Plain },
    // These are for the places inside a `\uXXXX` escape.
    SetDefinition { leading: &[HEX], rest: TextClass::Plain },
    SetDefinition { leading: &[HEX, HEX], rest: TextClass::Plain },
    SetDefinition { leading: &[HEX, HEX, HEX], rest: TextClass::Plain },
    SetDefinition { leading: &[b"0123456789abcefABCEF", HEX, HEX, HEX], rest: TextClass::Plain },
    SetDefinition { leading: &[b"01234567", HEX, HEX], rest: TextClass::Plain },
    SetDefinition { leading: &[b"cdefCDEF", HEX, HEX], rest: TextClass::Plain },
    SetDefinition { leading: &[b"01234567bef"], rest: TextClass::Plain },
    SetDefinition { leading: &[b"0123456789abcdef"], rest: TextClass::Plain },
];

impl TextClass {
    /// Whether some text of this class begins with `bytes`, which may stop inside a character.
    fn can_begin_with(self, bytes: &[u8]) -> bool {
        let bytes_fit = match self {
            Self::Digits => return bytes.iter().all(u8::is_ascii_digit),
            Self::AnyUtf8 => true,
            Self::Plain => bytes.iter().all(|&byte| is_plain(byte)),
            Self::Escaped | Self::EscapedThenQuote => self.escapes_fit(bytes),
        };
        bytes_fit && is_utf8_prefix(bytes)
    }

    /// Whether each byte that is not plain belongs to an escape, or is the class's closing quote.
    fn escapes_fit(self, bytes: &[u8]) -> bool {
        let mut rest = bytes.iter();
        while let Some(special) = rest.find(|&&byte| !is_plain(byte)) {
            let fits = match special {
                b'"' => self == Self::EscapedThenQuote && rest.len() == 0,
                b'\\' => rest.next().is_none_or(|byte| ESCAPES.contains(byte)),
                _ => false,
            };
            if !fits {
                return false;
            }
        }
        true
    }
}

fn is_plain(byte: u8) -> bool {
    byte >= b' ' && byte != b'"' && byte != b'\\'
}

/// Whether `bytes` are UTF-8, except that the last character may be cut short.
fn is_utf8_prefix(bytes: &[u8]) -> bool {
    match str::from_utf8(bytes) {
        Ok(_) => true,
        Err(error) => error.error_len().is_none(),
    }
}
