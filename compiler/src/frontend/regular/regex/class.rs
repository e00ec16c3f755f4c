//! Parses a class in brackets into a set of characters, and applies the `i` flag to such sets.

use super::RegexDialect;
use super::parse::RegexParser;
use crate::base::grammar::RangeSet;
use crate::frontend::regular::Result;
use regex_syntax::hir::{Class, ClassUnicode, ClassUnicodeRange, HirKind};

/// What `\b` means inside a class.
const BACKSPACE: u32 = 0x08;

/// What one character or escape of a class stands for.
pub(super) enum ClassMember {
    /// A code point. It may be a surrogate, which matches nothing but can still end a range.
    CodePoint(u32),
    /// A shorthand such as `\d`, or a POSIX class.
    Set(RangeSet),
}

impl RegexParser<'_> {
    /// Reads the rest of a class whose `[` is at `start`.
    pub fn class(&mut self, start: usize) -> Result<RangeSet> {
        let negated = self.eat("^");
        let mut ranges = Vec::new();
        if self.leading_bracket_is_member() {
            ranges.extend(self.member_or_range(start)?.ranges());
        }
        while !self.eat("]") {
            if !ranges.is_empty() {
                self.refuse_class_operation()?;
            }
            ranges.extend(self.member_or_range(start)?.ranges());
        }
        Ok(complement_if(negated, RangeSet::new(ranges)))
    }

    /// Whether a `]` that is next belongs to the class that has just been opened. ECMA-262 reads
    /// `[]` and `[^]` as whole classes, where other engines read on.
    fn leading_bracket_is_member(&self) -> bool {
        let Some(rest) = self.rest().strip_prefix(']') else { return false };
        match self.dialect {
            RegexDialect::Ecma => false,
            RegexDialect::Common => first_bracket(rest) == Some(']') || rest.starts_with("[]"),
            RegexDialect::Python => true,
        }
    }

    fn member_or_range(&mut self, class_start: usize) -> Result<RangeSet> {
        let start = self.position;
        let first = self.member(class_start)?;
        if matches!(first, ClassMember::Set(_)) {
            self.refuse_class_operation()?;
        }
        // A dash that ends the class stands for itself.
        let is_range = !self.rest().starts_with("-]") && self.eat("-");
        if !is_range {
            return Ok(self.set_of(first));
        }
        match (first, self.member(class_start)?) {
            (ClassMember::CodePoint(first), ClassMember::CodePoint(last)) => {
                if first > last {
                    let message = format!("the range `{}` is out of order", self.since(start));
                    return Err(self.invalid(start, message));
                }
                Ok(self.literal_range(first, last))
            }
            // So does a dash beside a shorthand, as in `[\w-.]`.
            (first, last) => {
                let both = self.set_of(first).union(&self.set_of(last));
                Ok(both.union(&RangeSet::of_chars("-")))
            }
        }
    }

    /// Fails at `&&` or `--` before a class. Some engines read that as an intersection or a
    /// difference, and only ECMA-262 is sure to take it for characters.
    fn refuse_class_operation(&mut self) -> Result<()> {
        if self.dialect == RegexDialect::Ecma {
            return Ok(());
        }
        // The error shows the operator and the opening of its operand.
        let shown_bytes = match self.rest().as_bytes().split_at_checked(2) {
            Some((b"&&" | b"--", [b'[', ..])) => 3,
            Some((b"&&" | b"--", [b'\\', letter, ..])) if b"dDpPsSwW".contains(letter) => 4,
            _ => return Ok(()),
        };
        let start = self.position;
        self.position += shown_bytes;
        Err(self.unsupported(start, "class operation").with_help("list the characters"))
    }

    fn member(&mut self, class_start: usize) -> Result<ClassMember> {
        let start = self.position;
        if let Some(set) = self.posix_class() {
            return Ok(ClassMember::Set(set));
        }
        match self.take_char() {
            None => Err(self.unclosed(class_start, '[', ']')),
            Some('\\') if self.eat("b") => Ok(ClassMember::CodePoint(BACKSPACE)),
            // No backreference can stand in a class, so any octal digit starts a number.
            Some('\\') if self.rest().starts_with(|c: char| c.is_digit(8)) => Ok(self.octal()),
            Some('\\') => self.escape(start),
            Some(symbol) => Ok(ClassMember::CodePoint(symbol.into())),
        }
    }

    /// Reads `[:alpha:]` or `[:^alpha:]`, if one is next.
    fn posix_class(&mut self) -> Option<RangeSet> {
        if self.dialect == RegexDialect::Ecma {
            return None;
        }
        let inside = self.rest().strip_prefix("[:")?;
        let after_caret = inside.strip_prefix('^');
        let inside = after_caret.unwrap_or(inside);
        let (name, after) = inside.split_at(inside.find(|c: char| !c.is_ascii_lowercase())?);
        let after = after.strip_prefix(":]")?;
        // regex-syntax would read an unknown name as a list of characters.
        regex_syntax::ast::ClassAsciiKind::from_name(name)?;
        let set = self.fold_case(look_up_class(&format!("[[:{name}:]]"))?);
        self.skip_to(after);
        Some(complement_if(after_caret.is_some(), set))
    }

    pub fn set_of(&self, member: ClassMember) -> RangeSet {
        match member {
            ClassMember::CodePoint(symbol) => self.literal_range(symbol, symbol),
            ClassMember::Set(set) => set,
        }
    }

    /// The characters from `first` to `last`, in every case if case is ignored.
    pub fn literal_range(&self, first: u32, last: u32) -> RangeSet {
        self.fold_case(RangeSet::new([(first, last)]).intersect(&RangeSet::any_char()))
    }

    /// `set` with the other cases of its characters, if case is ignored.
    pub fn fold_case(&self, set: RangeSet) -> RangeSet {
        if !self.flags.ignore_case {
            return set;
        }
        let ranges = set.ranges().iter().filter_map(|&(first, last)| {
            Some(ClassUnicodeRange::new(char::from_u32(first)?, char::from_u32(last)?))
        });
        let mut class = ClassUnicode::new(ranges);
        class.case_fold_simple();
        to_range_set(&class)
    }
}

/// The first `[` or `]` of `text` that is not escaped.
fn first_bracket(text: &str) -> Option<char> {
    let mut symbols = text.chars();
    loop {
        match symbols.next()? {
            bracket @ ('[' | ']') => return Some(bracket),
            '\\' => {
                symbols.next();
            }
            _ => {}
        }
    }
}

pub(super) fn complement_if(negated: bool, set: RangeSet) -> RangeSet {
    if negated { RangeSet::any_char().minus(&set) } else { set }
}

/// The characters of a class in the syntax of regex-syntax, which has the Unicode tables.
pub(super) fn look_up_class(class: &str) -> Option<RangeSet> {
    match regex_syntax::parse(class).ok()?.into_kind() {
        HirKind::Class(Class::Unicode(class)) => Some(to_range_set(&class)),
        // A class of one character is simplified to that character.
        HirKind::Literal(only) => Some(RangeSet::of_chars(str::from_utf8(&only.0).ok()?)),
        _ => None,
    }
}

pub(super) fn to_range_set(class: &ClassUnicode) -> RangeSet {
    let ranges = class.iter().map(|range| (range.start().into(), range.end().into()));
    RangeSet::new(ranges).intersect(&RangeSet::any_char())
}
