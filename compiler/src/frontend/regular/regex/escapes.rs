//! Parses the escapes that stand for one character: code points, shorthands and Unicode properties.

use super::RegexDialect;
use super::class::{ClassMember, complement_if, look_up_class};
use super::parse::RegexParser;
use crate::base::grammar::RangeSet;
use crate::frontend::regular::Result;
use std::ops::Range;

/// What `\s` matches in Python under the `a` flag.
const ASCII_SPACES: &str = "\t\n\u{B}\u{C}\r ";
/// The other characters that `\s` matches in every dialect.
const UNICODE_SPACES: &str = "\u{A0}\u{1680}\u{2000}\u{2001}\u{2002}\u{2003}\u{2004}\u{2005}\
    \u{2006}\u{2007}\u{2008}\u{2009}\u{200A}\u{2028}\u{2029}\u{202F}\u{205F}\u{3000}";

/// The first and the second halves of a character in UTF-16.
const HIGH_SURROGATES: Range<u32> = 0xD800..0xDC00;
const LOW_SURROGATES: Range<u32> = 0xDC00..0xE000;

impl RegexParser<'_> {
    /// Reads the rest of an escape whose backslash is at `start`.
    pub fn escape(&mut self, start: usize) -> Result<ClassMember> {
        if self.rest().starts_with('0') {
            return Ok(self.octal());
        }
        let Some(letter) = self.take_char() else {
            return Err(self.invalid(start, "the pattern ends with a `\\`"));
        };
        if let Some(set) = self.shorthand(start, letter)? {
            return Ok(ClassMember::Set(complement_if(letter.is_ascii_uppercase(), set)));
        }
        let is_backreference = match letter {
            '1'..='9' => true,
            'k' | 'g' => self.eat("<") && self.take_until('>').is_some(),
            _ => false,
        };
        if is_backreference {
            return Err(self.unsupported_backreference(start));
        }
        match self.code_point(letter) {
            Some(symbol) if symbol <= char::MAX.into() => Ok(ClassMember::CodePoint(symbol)),
            _ => {
                let message = format!("`{}` is not a valid escape", self.since(start));
                Err(self.invalid(start, message).with_help("write `\\\\` to match a backslash"))
            }
        }
    }

    /// The set that `letter` names, if it is a shorthand. The caller negates it for a capital.
    fn shorthand(&mut self, start: usize, letter: char) -> Result<Option<RangeSet>> {
        Ok(Some(match letter.to_ascii_lowercase() {
            'd' if self.flags.unicode => look_up_class(r"\p{Nd}").unwrap_or_default(),
            'd' => RangeSet::new([('0'.into(), '9'.into())]),
            'w' => self.word_chars(),
            's' => self.space_chars(),
            'p' => self.unicode_property(start)?,
            _ => return Ok(None),
        }))
    }

    /// Reads the code point of the escape that begins with `letter`, if the escape is well formed.
    fn code_point(&mut self, letter: char) -> Option<u32> {
        match letter {
            'a' => Some(0x07),
            't' => Some('\t'.into()),
            'n' => Some('\n'.into()),
            'v' => Some(0x0B),
            'f' => Some(0x0C),
            'r' => Some('\r'.into()),
            'c' => {
                // `\cA` to `\cZ`, in either case, are the control characters 1 to 26.
                let letter = self.take_char().filter(char::is_ascii_alphabetic)?;
                Some(u32::from(letter) % 32)
            }
            'x' => self.hexadecimal(2),
            'u' => self.hexadecimal(4).map(|unit| self.join_surrogates(unit)),
            'U' => self.hexadecimal(8),
            _ if letter.is_ascii_alphabetic() => None,
            _ => Some(letter.into()),
        }
    }

    /// What `\w` matches.
    pub fn word_chars(&self) -> RangeSet {
        let class = if self.flags.unicode { r"[\pL\pN_]" } else { "[[:word:]]" };
        look_up_class(class).unwrap_or_default()
    }

    /// What `\s` matches.
    fn space_chars(&self) -> RangeSet {
        let only_in_dialect = match self.dialect {
            RegexDialect::Python if !self.flags.unicode => return RangeSet::of_chars(ASCII_SPACES),
            RegexDialect::Python => "\u{1C}\u{1D}\u{1E}\u{1F}\u{85}",
            RegexDialect::Ecma | RegexDialect::Common => "\u{FEFF}",
        };
        RangeSet::of_chars(&[ASCII_SPACES, UNICODE_SPACES, only_in_dialect].concat())
    }

    /// Reads the name after `\p`, which is one letter or stands in braces.
    fn unicode_property(&mut self, start: usize) -> Result<RangeSet> {
        let name = if self.eat("{") {
            self.take_until('}').map(str::to_owned)
        } else {
            self.take_char().map(String::from)
        };
        let Some(set) = name.and_then(|name| look_up_class(&format!("\\p{{{name}}}"))) else {
            let message = format!("`{}` is not a Unicode property", self.since(start));
            return Err(self.invalid(start, message));
        };
        Ok(self.fold_case(set))
    }

    /// Reads up to three octal digits, as long as their value fits a byte.
    pub fn octal(&mut self) -> ClassMember {
        let mut value = 0;
        for digit in self.rest().chars().take(3).map_while(|c| c.to_digit(8)) {
            let longer = value * 8 + digit;
            if longer > 0xFF {
                break;
            }
            value = longer;
            self.position += 1;
        }
        ClassMember::CodePoint(value)
    }

    /// Reads `count` hexadecimal digits, or any number of them in braces.
    fn hexadecimal(&mut self, count: usize) -> Option<u32> {
        if self.eat("{") {
            return parse_hexadecimal(self.take_until('}')?);
        }
        let value = parse_hexadecimal(self.rest().get(..count)?)?;
        self.position += count;
        Some(value)
    }

    /// If `unit` is a high surrogate and an escaped low one follows, reads that and gives the
    /// character that they make. Otherwise gives `unit`.
    fn join_surrogates(&mut self, unit: u32) -> u32 {
        let before = self.position;
        if HIGH_SURROGATES.contains(&unit)
            && self.eat("\\u")
            && let Some(low) = self.hexadecimal(4)
            && LOW_SURROGATES.contains(&low)
        {
            let high_bits = (unit - HIGH_SURROGATES.start) << 10;
            return 0x1_0000 + high_bits + (low - LOW_SURROGATES.start);
        }
        self.position = before;
        unit
    }
}

fn parse_hexadecimal(digits: &str) -> Option<u32> {
    // `from_str_radix` allows a sign.
    if digits.starts_with('+') {
        return None;
    }
    u32::from_str_radix(digits, 16).ok()
}
