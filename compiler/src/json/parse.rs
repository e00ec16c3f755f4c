//! Reads JSON text, with comments and trailing commas, in one loop over an explicit stack.

use super::{Builder, Decimal, Document, Kind};
use crate::Diagnostic;
use std::ops::Range;

impl Document {
    /// Reads all of `text` as one value nested at most `nesting` levels deep.
    pub fn parse(text: &str, nesting: usize) -> Result<Self, Diagnostic> {
        let start = if text.starts_with('\u{feff}') { '\u{feff}'.len_utf8() } else { 0 };
        let document = Self::parse_at(text, start, nesting)?;
        let mut rest = Parser { text, at: document.root().span().end };
        match rest.peek()? {
            None => Ok(document),
            Some(_) => Err(rest.expected("the end of the text")),
        }
    }

    /// Reads the value that starts at the byte offset `start`, and stops at its end. Spans are
    /// offsets into all of `text`.
    pub fn parse_at(text: &str, start: usize, nesting: usize) -> Result<Self, Diagnostic> {
        let (mut parser, mut tree) = (Parser { text, at: start }, Builder::new(nesting));
        let mut after_item = parser.value(&mut tree)?;
        while let Some(container) = tree.innermost() {
            let in_object = *container == Kind::Object;
            let end = if in_object { b'}' } else { b']' };
            if parser.eat(end)? {
                tree.close(parser.at)?;
                after_item = true;
            } else if after_item {
                if !parser.eat(b',')? {
                    return Err(parser.expected(&format!("`,` or `{}`", end as char)));
                }
                after_item = false;
            } else {
                if in_object {
                    parser.key(&mut tree)?;
                }
                after_item = parser.value(&mut tree)?;
            }
        }
        tree.finish().ok_or_else(|| parser.expected("a value"))
    }
}

struct Parser<'t> {
    text: &'t str,
    at: usize,
}

fn invalid(message: impl Into<String>, span: Range<usize>) -> Diagnostic {
    Diagnostic::new("invalid-json", message).at(span)
}

impl<'t> Parser<'t> {
    fn rest(&self) -> &'t str {
        &self.text[self.at..]
    }

    /// Skips whitespace and comments, and gives the next byte.
    fn peek(&mut self) -> Result<Option<u8>, Diagnostic> {
        loop {
            self.at += match self.text.as_bytes()[self.at..] {
                [b' ' | b'\t' | b'\n' | b'\r', ..] => 1,
                [b'/', b'/', ..] => self.rest().find(['\n', '\r']).unwrap_or(self.rest().len()),
                [b'/', b'*', ..] => match self.rest()[2..].find("*/") {
                    Some(length) => length + 4,
                    None => return Err(invalid("this comment never ends", self.at..self.at + 2)),
                },
                ref rest => return Ok(rest.first().copied()),
            };
        }
    }

    fn eat(&mut self, byte: u8) -> Result<bool, Diagnostic> {
        let found = self.peek()? == Some(byte);
        self.at += usize::from(found);
        Ok(found)
    }

    /// The run of characters here that could be a number or a bare word.
    fn word(&self) -> &'t str {
        let rest = self.rest();
        let end = rest.find(|c: char| !c.is_alphanumeric() && !"+-._$".contains(c));
        &rest[..end.unwrap_or(rest.len())]
    }

    fn expected(&self, what: &str) -> Diagnostic {
        let Some(next) = self.rest().chars().next() else {
            return invalid(format!("expected {what}, but the text ends"), self.at..self.at);
        };
        let found = &self.rest()[..self.word().len().max(next.len_utf8())];
        let shown: String = match next {
            '"' | '\'' => found.into(),
            _ => found.chars().take(40).flat_map(char::escape_debug).collect(),
        };
        let span = self.at..self.at + found.len();
        let error = invalid(format!("expected {what}, found `{shown}`"), span);
        match found {
            "'" | "“" | "”" | "‘" | "’" => {
                error.with_help("JSON strings take straight double quotes")
            }
            "True" | "False" | "None" => error.with_help("JSON has `true`, `false` and `null`"),
            "\"" if what.starts_with("`,`") => error.with_help("a comma is missing before this"),
            _ => error,
        }
    }

    fn key(&mut self, tree: &mut Builder) -> Result<(), Diagnostic> {
        if self.peek()? != Some(b'"') {
            return Err(self.expected("a key in double quotes"));
        }
        let start = self.at;
        let key = self.string()?;
        tree.key(key, start..self.at);
        if self.eat(b':')? { Ok(()) } else { Err(self.expected("`:`")) }
    }

    /// Reads a scalar and returns true, or opens an array or object and returns false.
    fn value(&mut self, tree: &mut Builder) -> Result<bool, Diagnostic> {
        let (next, start) = (self.peek()?, self.at);
        let (kind, length) = match next {
            Some(b'[') => (Kind::Array, 1),
            Some(b'{') => (Kind::Object, 1),
            Some(b'"') => (Kind::String(self.string()?.into()), 0),
            _ => match self.word() {
                "null" => (Kind::Null, 4),
                "true" => (Kind::Bool(true), 4),
                "false" => (Kind::Bool(false), 5),
                word => match Decimal::parse(word) {
                    Some(number) => (Kind::Number(number), word.len()),
                    None => return Err(self.expected("a value")),
                },
            },
        };
        self.at += length;
        let complete = !matches!(kind, Kind::Array | Kind::Object);
        tree.push(kind, start..self.at)?;
        if self.text[self.at - length..self.at].contains('.') {
            tree.mark_point();
        }
        Ok(complete)
    }

    fn string(&mut self) -> Result<String, Diagnostic> {
        let (start, mut out) = (self.at, String::new());
        self.at += 1;
        loop {
            let rest = self.rest();
            let plain = rest.bytes().position(|b| b == b'"' || b == b'\\' || b < b' ');
            let plain = plain.unwrap_or(rest.len());
            out.push_str(&rest[..plain]);
            self.at += plain;
            match rest.as_bytes().get(plain) {
                Some(b'"') => break,
                Some(b'\\') => out.push(self.escape()?),
                None | Some(b'\n' | b'\r') => {
                    return Err(invalid("this string does not end on its line", start..self.at));
                }
                Some(control) => {
                    let error =
                        invalid("a raw control character in a string", self.at..self.at + 1);
                    return Err(error.with_help(format!("write it as `\\u{control:04x}`")));
                }
            }
        }
        self.at += 1;
        Ok(out)
    }

    fn escape(&mut self) -> Result<char, Diagnostic> {
        let unit = |at: usize| {
            let digits = self.text.get(at..at + 6)?.strip_prefix("\\u")?;
            u16::from_str_radix(digits, 16).ok().filter(|_| !digits.starts_with('+'))
        };
        let letter = self.rest()[1..].chars().next();
        let short = letter.and_then(|letter| "\"\\/bfnrt".find(letter));
        let (decoded, length) = if let Some(index) = short {
            (b"\"\\/\x08\x0c\n\r\t"[index] as char, 2)
        } else if let Some(first) = unit(self.at) {
            let units = [Some(first), unit(self.at + 6)];
            let Some(Ok(decoded)) = char::decode_utf16(units.into_iter().flatten()).next() else {
                let error =
                    invalid("half of a surrogate pair is no character", self.at..self.at + 6);
                return Err(error.with_help("in a pattern, double the backslash"));
            };
            (decoded, 6 * decoded.len_utf16())
        } else {
            let span = self.at..self.at + 1 + letter.map_or(0, char::len_utf8);
            let message = format!("`{}` is not a JSON escape", &self.text[span.clone()]);
            return Err(invalid(message, span).with_help("for a backslash, write `\\\\`"));
        };
        self.at += length;
        Ok(decoded)
    }
}
