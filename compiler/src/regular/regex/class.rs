//! Parses the parts of a pattern that stand for one character: escapes and bracketed classes.

use super::Dialect;
use super::parse::Parser;
use crate::grammar::RangeSet;
use crate::regular::Result;
use regex_syntax::hir::{Class, ClassUnicode, ClassUnicodeRange, HirKind};

const SPACES: &str = "\t\n\u{B}\u{C}\r \u{A0}\u{1680}\u{2028}\u{2029}\u{202F}\u{205F}\u{3000}";

enum Member {
    /// A code point, which may be a surrogate, and so can still end a range.
    One(u32),
    Set(RangeSet),
}

impl Parser<'_> {
    /// The characters from `lo` to `hi`, in every case if case is ignored.
    pub fn literal(&self, lo: u32, hi: u32) -> RangeSet {
        self.folded(RangeSet::new([(lo, hi)]).intersect(&RangeSet::any_char()))
    }

    fn folded(&self, set: RangeSet) -> RangeSet {
        if !self.flags.ignore_case {
            return set;
        }
        let mut class = ClassUnicode::new(set.ranges().iter().filter_map(|&(lo, hi)| {
            Some(ClassUnicodeRange::new(char::from_u32(lo)?, char::from_u32(hi)?))
        }));
        class.case_fold_simple();
        from_class(&class)
    }

    pub fn word(&self) -> RangeSet {
        named(if self.flags.unicode { r"[\pL\pN_]" } else { "[[:word:]]" }).unwrap_or_default()
    }

    /// Reads a class whose `[` is at `start`.
    pub fn class(&mut self, start: usize) -> Result<RangeSet> {
        let negated = self.eat("^");
        let mut ranges = Vec::new();
        let mut bracket_is_member = self.leading_bracket_is_member();
        while std::mem::take(&mut bracket_is_member) || !self.eat("]") {
            if !ranges.is_empty() {
                self.refuse_operation()?;
            }
            let from = self.at;
            let first = self.member(start)?;
            if matches!(first, Member::Set(_)) {
                self.refuse_operation()?;
            }
            let is_range = !self.rest().starts_with("-]") && self.eat("-");
            let last = if is_range { Some(self.member(start)?) } else { None };
            let sets = match (first, last) {
                (Member::One(lo), Some(Member::One(hi))) if lo > hi => {
                    let message = format!("the range `{}` is out of order", self.since(from));
                    return Err(self.invalid(from, message));
                }
                (Member::One(lo), Some(Member::One(hi))) => self.literal(lo, hi),
                // A dash beside a shorthand, as in `[\w-.]`, stands for itself.
                (first, Some(last)) => {
                    self.set(first).union(&self.set(last)).union(&RangeSet::of_chars("-"))
                }
                (only, None) => self.set(only),
            };
            ranges.extend(sets.ranges());
        }
        Ok(complement_if(negated, RangeSet::new(ranges)))
    }

    /// ECMA-262 reads `[]` and `[^]` as whole classes. Other engines read on.
    fn leading_bracket_is_member(&self) -> bool {
        let Some(rest) = self.rest().strip_prefix(']') else { return false };
        let mut escaped = false;
        let next_bracket = rest.chars().find(|&symbol| {
            let plain = !escaped;
            escaped = plain && symbol == '\\';
            plain && matches!(symbol, '[' | ']')
        });
        match self.dialect {
            Dialect::Ecma => false,
            Dialect::Common => next_bracket == Some(']') || rest.starts_with("[]"),
            Dialect::Python => true,
        }
    }

    /// Fails at `&&` or `--` before a class, which ECMA-262 would take for characters.
    fn refuse_operation(&mut self) -> Result<()> {
        let (start, rest) = (self.at, self.rest());
        let operand = rest.strip_prefix("&&").or(rest.strip_prefix("--"));
        let length = match operand.filter(|_| self.dialect != Dialect::Ecma).map(str::as_bytes) {
            Some([b'[', ..]) => 3,
            Some([b'\\', letter, ..]) if b"dDpPsSwW".contains(letter) => 4,
            _ => return Ok(()),
        };
        self.at += length;
        Err(self.unsupported(start, "class operation").with_help("list the characters"))
    }

    /// Reads `[:alpha:]` or `[:^alpha:]`, if one is next.
    fn posix_class(&mut self) -> Option<RangeSet> {
        let rest = self.rest().strip_prefix("[:").filter(|_| self.dialect != Dialect::Ecma)?;
        let (negation, rest) = rest.split_at(usize::from(rest.starts_with('^')));
        let name = &rest[..rest.find(|c: char| !c.is_ascii_lowercase())?];
        regex_syntax::ast::ClassAsciiKind::from_name(name)?;
        let set = self.folded(named(&format!("[[:{name}:]]"))?);
        self.eat(&format!("[:{negation}{name}:]")).then(|| complement_if(!negation.is_empty(), set))
    }

    fn member(&mut self, class_start: usize) -> Result<Member> {
        let start = self.at;
        if let Some(set) = self.posix_class() {
            return Ok(Member::Set(set));
        }
        match self.take().ok_or_else(|| self.unclosed(class_start, '[', ']'))? {
            '\\' if self.eat("b") => Ok(Member::One(8)),
            '\\' if self.rest().starts_with(|c: char| c.is_digit(8)) => Ok(self.octal()),
            '\\' => self.escape(start),
            symbol => Ok(Member::One(symbol.into())),
        }
    }

    fn set(&self, member: Member) -> RangeSet {
        match member {
            Member::One(symbol) => self.literal(symbol, symbol),
            Member::Set(set) => set,
        }
    }

    /// Reads an escape whose backslash is at `start`.
    pub fn escaped_set(&mut self, start: usize) -> Result<RangeSet> {
        self.escape(start).map(|member| self.set(member))
    }

    fn escape(&mut self, start: usize) -> Result<Member> {
        if self.rest().starts_with('0') {
            return Ok(self.octal());
        }
        let letter =
            self.take().ok_or_else(|| self.invalid(start, "the pattern ends with a `\\`"))?;
        let shorthand = |set| Ok(Member::Set(complement_if(letter.is_ascii_uppercase(), set)));
        let symbol = match letter {
            'd' | 'D' if self.flags.unicode => {
                return shorthand(named(r"\p{Nd}").unwrap_or_default());
            }
            'd' | 'D' => return shorthand(RangeSet::new([('0'.into(), '9'.into())])),
            'w' | 'W' => return shorthand(self.word()),
            's' | 'S' => return shorthand(self.spaces()),
            'p' | 'P' => return shorthand(self.property(start)?),
            'a' => Some(7),
            't' => Some(9),
            'n' => Some(10),
            'v' => Some(11),
            'f' => Some(12),
            'r' => Some(13),
            'c' => self.take().filter(char::is_ascii_alphabetic).map(|c| u32::from(c) % 32),
            'x' => self.hex(2),
            'u' => self.hex(4).map(|unit| self.pair_with(unit)),
            'U' => self.hex(8),
            '1'..='9' => return Err(self.backreference(start)),
            'k' | 'g' if self.eat("<") && self.take_until('>').is_some() => {
                return Err(self.backreference(start));
            }
            _ => (!letter.is_ascii_alphabetic()).then_some(letter.into()),
        };
        symbol.filter(|&symbol| symbol <= char::MAX.into()).map(Member::One).ok_or_else(|| {
            self.invalid(start, format!("`{}` is not a valid escape", self.since(start)))
                .with_help("write `\\\\` to match a backslash")
        })
    }

    fn spaces(&self) -> RangeSet {
        let others = match self.dialect {
            Dialect::Python if !self.flags.unicode => {
                return RangeSet::of_chars("\t\n\u{B}\u{C}\r ");
            }
            Dialect::Python => "\u{1C}\u{1D}\u{1E}\u{1F}\u{85}",
            _ => "\u{FEFF}",
        };
        RangeSet::of_chars(&format!("{SPACES}{others}")).union(&RangeSet::new([(0x2000, 0x200A)]))
    }

    fn property(&mut self, start: usize) -> Result<RangeSet> {
        let name = if self.eat("{") {
            self.take_until('}').map(str::to_owned)
        } else {
            self.take().map(String::from)
        };
        let set = name.and_then(|name| named(&format!("\\p{{{name}}}")));
        set.map(|set| self.folded(set)).ok_or_else(|| {
            self.invalid(start, format!("`{}` is not a Unicode property", self.since(start)))
        })
    }

    fn octal(&mut self) -> Member {
        let mut value = 0;
        for digit in self.rest().chars().take(3).map_while(|c| c.to_digit(8)) {
            if value * 8 + digit > 0xFF {
                break;
            }
            value = value * 8 + digit;
            self.at += 1;
        }
        Member::One(value)
    }

    /// Reads `count` hexadecimal digits, or any number of them in braces.
    fn hex(&mut self, count: usize) -> Option<u32> {
        let braced = self.eat("{");
        let digits = if braced { self.take_until('}')? } else { self.rest().get(..count)? };
        let value = u32::from_str_radix(digits, 16).ok().filter(|_| !digits.starts_with('+'))?;
        self.at += if braced { 0 } else { count };
        Some(value)
    }

    /// Joins a high surrogate with an escaped low one that follows.
    fn pair_with(&mut self, high: u32) -> u32 {
        let before = self.at;
        if (0xD800..0xDC00).contains(&high)
            && self.eat("\\u")
            && let Some(low @ 0xDC00..0xE000) = self.hex(4)
        {
            return 0x1_0000 + ((high - 0xD800) << 10) + (low - 0xDC00);
        }
        self.at = before;
        high
    }
}

fn complement_if(negated: bool, set: RangeSet) -> RangeSet {
    if negated { RangeSet::any_char().minus(&set) } else { set }
}

/// A class in the syntax of regex-syntax, which has the Unicode tables.
fn named(class: &str) -> Option<RangeSet> {
    match regex_syntax::parse(class).ok()?.into_kind() {
        HirKind::Class(Class::Unicode(class)) => Some(from_class(&class)),
        HirKind::Literal(only) => Some(RangeSet::of_chars(str::from_utf8(&only.0).ok()?)),
        _ => None,
    }
}

fn from_class(class: &ClassUnicode) -> RangeSet {
    let ranges = class.iter().map(|range| (range.start().into(), range.end().into()));
    RangeSet::new(ranges).intersect(&RangeSet::any_char())
}
