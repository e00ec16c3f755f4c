//! Reads JSON text, with comments and trailing commas.
//!
//! It is one loop, whose stack is the [`DocumentBuilder`]'s list of open arrays and objects, so deep
//! nesting cannot overflow the call stack.

use super::{BYTE_ORDER_MARK, Decimal, Document, DocumentBuilder, ValueKind};
use crate::{Code, Fault};
use std::ops::Range;

/// The characters of an unexpected word that a message shows, so that the message fits a line.
const MAX_SHOWN_CHARS: usize = 40;
/// The bytes of an escape such as `\n`.
const SHORT_ESCAPE_LENGTH: usize = 2;
/// The bytes of an escape such as `\u00e9`.
const UNICODE_ESCAPE_LENGTH: usize = 6;

impl Document {
    /// Reads all of `text` as one value nested at most `nesting` levels deep.
    pub fn parse(text: &str, nesting: usize) -> Result<Self, Fault> {
        let start = if text.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len_utf8() } else { 0 };
        let document = Self::parse_at(text, start, nesting)?;
        let mut rest = JsonParser { text, offset: document.root().span().end };
        match rest.peek()? {
            None => Ok(document),
            Some(_) => Err(rest.expected("the end of the text")),
        }
    }

    /// Reads the value that starts at the byte offset `start`, and stops at its end. Spans are
    /// offsets into all of `text`.
    pub fn parse_at(text: &str, start: usize, nesting: usize) -> Result<Self, Fault> {
        let mut parser = JsonParser { text, offset: start };
        let mut tree = DocumentBuilder::new(nesting);
        let mut next = parser.value(&mut tree)?;
        while let Some(container) = tree.innermost() {
            let in_object = *container == ValueKind::Object;
            let closing_bracket = if in_object { b'}' } else { b']' };
            if parser.eat(closing_bracket)? {
                tree.close(parser.offset)?;
                next = Awaited::Comma;
            } else if next == Awaited::Comma {
                if !parser.eat(b',')? {
                    let what = format!("`,` or `{}`", char::from(closing_bracket));
                    return Err(parser.expected(&what));
                }
                next = Awaited::Child;
            } else {
                if in_object {
                    parser.key(&mut tree)?;
                }
                next = parser.value(&mut tree)?;
            }
        }
        tree.finish().ok_or_else(|| parser.expected("a value"))
    }
}

/// What comes next in an array or object, unless its closing bracket does.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Awaited {
    Child,
    Comma,
}

struct JsonParser<'t> {
    text: &'t str,
    /// The first byte that has not been read.
    offset: usize,
}

fn invalid(message: impl Into<String>, span: Range<usize>) -> Fault {
    Fault::new(Code::InvalidJson, message).at(span)
}

impl<'t> JsonParser<'t> {
    fn rest(&self) -> &'t str {
        &self.text[self.offset..]
    }

    /// The span of the next `length` bytes.
    fn span_ahead(&self, length: usize) -> Range<usize> {
        self.offset..self.offset + length
    }

    /// Skips whitespace and comments, and gives the next byte.
    fn peek(&mut self) -> Result<Option<u8>, Fault> {
        loop {
            self.offset += match &self.text.as_bytes()[self.offset..] {
                [b' ' | b'\t' | b'\n' | b'\r', ..] => 1,
                [b'/', b'/', ..] => self.rest().find(['\n', '\r']).unwrap_or(self.rest().len()),
                [b'/', b'*', ..] => self.block_comment_length()?,
                rest => return Ok(rest.first().copied()),
            };
        }
    }

    fn block_comment_length(&self) -> Result<usize, Fault> {
        match self.rest()["/*".len()..].find("*/") {
            Some(inner_length) => Ok(inner_length + "/**/".len()),
            None => Err(invalid("this comment never ends", self.span_ahead("/*".len()))),
        }
    }

    /// Reads `byte` if it comes next, and says whether it did.
    fn eat(&mut self, byte: u8) -> Result<bool, Fault> {
        let is_next = self.peek()? == Some(byte);
        if is_next {
            self.offset += 1;
        }
        Ok(is_next)
    }

    /// The run of characters here that could be a number or a bare word.
    fn word(&self) -> &'t str {
        let rest = self.rest();
        let end = rest.find(|c: char| !c.is_alphanumeric() && !"+-._$".contains(c));
        &rest[..end.unwrap_or(rest.len())]
    }

    /// The fault of not finding `what` here, with a fix for the common slips.
    fn expected(&self, what: &str) -> Fault {
        let Some(next) = self.rest().chars().next() else {
            return invalid(format!("expected {what}, but the text ends"), self.span_ahead(0));
        };
        let found = &self.rest()[..self.word().len().max(next.len_utf8())];
        let shown: String = match next {
            '"' | '\'' => found.into(),
            _ => found.chars().take(MAX_SHOWN_CHARS).flat_map(char::escape_debug).collect(),
        };
        let message = format!("expected {what}, found `{shown}`");
        let fault = invalid(message, self.span_ahead(found.len()));
        let help = match found {
            "'" | "“" | "”" | "‘" | "’" => "JSON strings take straight double quotes",
            "True" | "False" | "None" => "JSON has `true`, `false` and `null`",
            "\"" if what.starts_with("`,`") => "a comma is missing before this",
            _ => return fault,
        };
        fault.with_help(help)
    }

    /// Reads a key and its colon.
    fn key(&mut self, tree: &mut DocumentBuilder) -> Result<(), Fault> {
        if self.peek()? != Some(b'"') {
            return Err(self.expected("a key in double quotes"));
        }
        let start = self.offset;
        let key = self.string()?;
        tree.key(key, start..self.offset);
        if !self.eat(b':')? {
            return Err(self.expected("`:`"));
        }
        Ok(())
    }

    /// Reads a scalar, or the bracket that opens an array or object.
    fn value(&mut self, tree: &mut DocumentBuilder) -> Result<Awaited, Fault> {
        let first_byte = self.peek()?;
        let start = self.offset;
        match first_byte {
            Some(bracket @ (b'[' | b'{')) => {
                let kind = if bracket == b'[' { ValueKind::Array } else { ValueKind::Object };
                self.offset += 1;
                tree.push(kind, start..self.offset)?;
                return Ok(Awaited::Child);
            }
            Some(b'"') => {
                let text = self.string()?;
                tree.push(ValueKind::String(text.into()), start..self.offset)?;
            }
            _ => {
                let word = self.word();
                let kind = word_value(word).ok_or_else(|| self.expected("a value"))?;
                self.offset += word.len();
                tree.push(kind, start..self.offset)?;
                if word.contains('.') {
                    tree.mark_point();
                }
            }
        }
        Ok(Awaited::Comma)
    }

    /// Reads a string from its opening quote on.
    fn string(&mut self) -> Result<String, Fault> {
        let start = self.offset;
        self.offset += 1;
        let mut content = String::new();
        loop {
            let rest = self.rest();
            let special = rest.bytes().position(|b| b == b'"' || b == b'\\' || b < b' ');
            let plain_length = special.unwrap_or(rest.len());
            content.push_str(&rest[..plain_length]);
            self.offset += plain_length;
            match rest.as_bytes().get(plain_length) {
                Some(b'"') => {
                    self.offset += 1;
                    return Ok(content);
                }
                Some(b'\\') => content.push(self.escape()?),
                None | Some(b'\n' | b'\r') => {
                    let span = start..self.offset;
                    return Err(invalid("this string does not end on its line", span));
                }
                Some(control) => {
                    let fault = invalid("a raw control character in a string", self.span_ahead(1));
                    return Err(fault.with_help(format!("write it as `\\u{control:04x}`")));
                }
            }
        }
    }

    /// Reads an escape from its backslash on.
    fn escape(&mut self) -> Result<char, Fault> {
        let letter = self.rest()[1..].chars().next();
        if let Some(decoded) = letter.and_then(short_escape) {
            self.offset += SHORT_ESCAPE_LENGTH;
            return Ok(decoded);
        }
        let Some(first_unit) = self.code_unit_at(self.offset) else {
            let span = self.span_ahead(1 + letter.map_or(0, char::len_utf8));
            let message = format!("`{}` is not a JSON escape", &self.text[span.clone()]);
            return Err(invalid(message, span).with_help("for a backslash, write `\\\\`"));
        };
        // The second escape is used only if the two are a surrogate pair.
        let second_unit = self.code_unit_at(self.offset + UNICODE_ESCAPE_LENGTH);
        let units = std::iter::once(first_unit).chain(second_unit);
        let Some(Ok(decoded)) = char::decode_utf16(units).next() else {
            let span = self.span_ahead(UNICODE_ESCAPE_LENGTH);
            let fault = invalid("half of a surrogate pair is no character", span);
            return Err(fault.with_help("in a pattern, double the backslash"));
        };
        self.offset += UNICODE_ESCAPE_LENGTH * decoded.len_utf16();
        Ok(decoded)
    }

    /// The UTF-16 code unit of the `\u` escape at `offset`, if there is one.
    fn code_unit_at(&self, offset: usize) -> Option<u16> {
        let escape = self.text.get(offset..offset + UNICODE_ESCAPE_LENGTH)?;
        let digits = escape.strip_prefix("\\u")?;
        // `from_str_radix` would take a sign.
        if digits.starts_with('+') {
            return None;
        }
        u16::from_str_radix(digits, 16).ok()
    }
}

/// The value of a word that has no quotes.
fn word_value(word: &str) -> Option<ValueKind> {
    match word {
        "null" => Some(ValueKind::Null),
        "true" => Some(ValueKind::Bool(true)),
        "false" => Some(ValueKind::Bool(false)),
        _ => Decimal::parse(word).map(ValueKind::Number),
    }
}

/// The character that a backslash and `letter` stand for.
fn short_escape(letter: char) -> Option<char> {
    match letter {
        '"' | '\\' | '/' => Some(letter),
        'b' => Some('\x08'),
        'f' => Some('\x0c'),
        'n' => Some('\n'),
        'r' => Some('\r'),
        't' => Some('\t'),
        _ => None,
    }
}
