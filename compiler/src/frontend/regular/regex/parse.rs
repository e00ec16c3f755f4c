//! Parses the structure of a pattern by recursive descent: alternatives, sequences, quantifiers and
//! atoms. [Groups](super::groups), [classes](super::class) and [escapes](super::escapes) have files
//! of their own.
//!
//! Wherever a method takes a `start`, that is the byte at which the construct being read begins. An
//! error's span runs from there to the parser's position.

use super::RegexDialect;
use super::tree::{Lookaround, RegexNode};
use crate::base::grammar::{Bounds, RangeSet};
use crate::base::{Allowance, Code, Diagnostic};
use crate::frontend::regular::Result;

/// The flags that a group such as `(?i)` can set.
#[derive(Clone, Copy, Default)]
pub(super) struct RegexFlags {
    pub ignore_case: bool,
    /// Whether the shorthand classes reach beyond ASCII.
    pub unicode: bool,
    /// Whether `^` and `$` also match at line breaks.
    pub multiline: bool,
    /// Whether `.` also matches line breaks.
    pub dot_all: bool,
    /// Whether whitespace and `#` comments are skipped.
    pub verbose: bool,
    /// Whether quantifiers are lazy unless a `?` follows them.
    pub swap_greed: bool,
}

pub(super) struct RegexParser<'a> {
    pattern: &'a str,
    /// The first byte that has not been read.
    pub position: usize,
    pub dialect: RegexDialect,
    pub flags: RegexFlags,
    /// How many groups are open.
    pub depth: usize,
    pub allowance: Allowance<'a>,
}

/// The two counts of a quantifier such as `{2,5}`, as they are written. Either may be empty.
struct CountTexts<'a> {
    min: &'a str,
    max: &'a str,
}

/// Moving through the text.
impl<'a> RegexParser<'a> {
    pub fn new(pattern: &'a str, dialect: RegexDialect, allowance: Allowance<'a>) -> Self {
        let flags =
            RegexFlags { unicode: dialect == RegexDialect::Python, ..RegexFlags::default() };
        Self { pattern, position: 0, dialect, flags, depth: 0, allowance }
    }

    /// The text that has not been read.
    pub fn rest(&self) -> &'a str {
        &self.pattern[self.position..]
    }

    /// The text that has been read since `start`.
    pub fn since(&self, start: usize) -> &'a str {
        &self.pattern[start..self.position]
    }

    /// Reads `prefix` if it is next, and tells whether it was.
    pub fn eat(&mut self, prefix: &str) -> bool {
        let found = self.rest().starts_with(prefix);
        if found {
            self.position += prefix.len();
        }
        found
    }

    pub fn take_char(&mut self) -> Option<char> {
        let symbol = self.rest().chars().next()?;
        self.position += symbol.len_utf8();
        Some(symbol)
    }

    /// Reads up to and past `end`, and gives the text before it. Reads nothing if there is no `end`.
    pub fn take_until(&mut self, end: char) -> Option<&'a str> {
        let (text, _) = self.rest().split_once(end)?;
        self.position += text.len() + end.len_utf8();
        Some(text)
    }

    /// Moves on to `rest`, which is an end of the pattern.
    pub fn skip_to(&mut self, rest: &str) {
        self.position = self.pattern.len() - rest.len();
    }

    /// Skips whitespace and comments, if the `x` flag is set.
    fn skip_insignificant(&mut self) {
        if !self.flags.verbose {
            return;
        }
        self.skip_to(self.rest().trim_ascii_start());
        while self.eat("#") {
            let (_, next_line) = self.rest().split_once('\n').unwrap_or_default();
            self.skip_to(next_line.trim_ascii_start());
        }
    }
}

/// Errors.
impl RegexParser<'_> {
    pub fn invalid(&self, start: usize, message: impl Into<String>) -> Diagnostic {
        Diagnostic::new(Code::InvalidRegex, message).at(start..self.position)
    }

    pub fn unsupported(&self, start: usize, what: &str) -> Diagnostic {
        let message = format!("the {what} `{}` is not supported", self.since(start));
        Diagnostic::new(Code::UnsupportedRegex, message).at(start..self.position)
    }

    pub fn unsupported_backreference(&self, start: usize) -> Diagnostic {
        self.unsupported(start, "backreference")
            .with_help("no automaton can compare two parts of a text; write out the alternatives")
    }

    pub fn unclosed(&self, start: usize, open: char, close: char) -> Diagnostic {
        Diagnostic::new(Code::InvalidRegex, format!("this `{open}` is never closed"))
            .at(start..start + 1)
            .with_help(format!("add `{close}`, or write `\\{open}` to match it"))
    }
}

/// The grammar, from the top down.
impl<'a> RegexParser<'a> {
    pub fn parse(mut self) -> Result<RegexNode> {
        let root = self.alternatives()?;
        let end = self.position;
        if self.eat(")") {
            let error = self.invalid(end, "this `)` closes no group");
            return Err(error.with_help("write `\\)` to match it"));
        }
        Ok(root)
    }

    pub fn alternatives(&mut self) -> Result<RegexNode> {
        let mut branches = vec![self.sequence()?];
        while self.eat("|") {
            branches.push(self.sequence()?);
        }
        Ok(if branches.len() == 1 { branches.remove(0) } else { RegexNode::Alt(branches) })
    }

    pub fn sequence(&mut self) -> Result<RegexNode> {
        let mut items = Vec::new();
        loop {
            self.skip_insignificant();
            if self.rest().is_empty() || self.rest().starts_with(['|', ')']) {
                break;
            }
            let Some(atom) = self.atom()? else { continue };
            match self.quantified(atom)? {
                RegexNode::Seq(inner) => items.extend(inner),
                item => items.push(item),
            }
        }
        Ok(if items.len() == 1 { items.remove(0) } else { RegexNode::Seq(items) })
    }

    /// `item` under the quantifier that follows it, if one does.
    fn quantified(&mut self, item: RegexNode) -> Result<RegexNode> {
        self.skip_insignificant();
        let start = self.position;
        let Some(bounds) = self.quantifier()? else { return Ok(item) };
        if self.eat("+") {
            let error = self.unsupported(start, "possessive quantifier");
            return Err(error.with_help("drop the last `+`"));
        }
        let lazy = self.eat("?") != self.flags.swap_greed;
        Ok(RegexNode::Repeat { item: Box::new(item), bounds, lazy })
    }

    fn quantifier(&mut self) -> Result<Option<Bounds>> {
        for (sign, min, max) in [("*", 0, None), ("+", 1, None), ("?", 0, Some(1))] {
            if self.eat(sign) {
                return Ok(Some(Bounds { min, max }));
            }
        }
        let start = self.position;
        let Some(counts) = self.braced_counts() else { return Ok(None) };
        let min = self.count(start, counts.min)?.unwrap_or(0);
        let max = self.count(start, counts.max)?;
        if max.is_some_and(|max| max < min) {
            let message = format!("the counts of `{}` are out of order", self.since(start));
            return Err(self.invalid(start, message));
        }
        let bounds = Bounds::checked(min, max).map_err(|error| error.at(start..self.position))?;
        Ok(Some(bounds))
    }

    /// Reads a quantifier in braces. A `{` that starts none is left to be read as itself.
    fn braced_counts(&mut self) -> Option<CountTexts<'a>> {
        let inside = self.rest().strip_prefix('{')?;
        let allows_spaces = self.dialect == RegexDialect::Common;
        let is_allowed = |c: char| c.is_ascii_digit() || c == ',' || (allows_spaces && c == ' ');
        let (counts, after) = inside.split_at(inside.find(|c| !is_allowed(c))?);
        let after = after.strip_prefix('}')?;

        let counts = counts.trim();
        // Only Python reads `{,}` as a quantifier.
        if counts.is_empty() || (counts == "," && self.dialect != RegexDialect::Python) {
            return None;
        }
        let (min, max) = counts.split_once(',').unwrap_or((counts, counts));
        let texts = CountTexts { min: min.trim(), max: max.trim() };
        if texts.min.contains([',', ' ']) || texts.max.contains([',', ' ']) {
            return None;
        }
        self.skip_to(after);
        Some(texts)
    }

    /// The value of one count of a quantifier, or `None` if it is left out.
    fn count(&self, start: usize, digits: &str) -> Result<Option<u64>> {
        if digits.is_empty() {
            return Ok(None);
        }
        match digits.parse() {
            Ok(count) => Ok(Some(count)),
            Err(_) => Err(self.invalid(start, format!("the count {digits} is too large"))),
        }
    }

    /// Reads what a quantifier can apply to. A group that only sets flags or holds a comment gives
    /// `None`.
    fn atom(&mut self) -> Result<Option<RegexNode>> {
        use Lookaround::{Ahead, NotAhead, NotBehind};
        let start = self.position;
        if self.quantifier()?.is_some() {
            let sign = self.since(start);
            let error = self.invalid(start, format!("`{sign}` has nothing to repeat"));
            return Err(error.with_help(format!("write `\\{sign}` to match it")));
        }
        let atom = match self.take_char().unwrap_or_default() {
            '(' => return self.group(start),
            '[' => RegexNode::Chars(self.class(start)?),
            '.' if self.flags.dot_all => RegexNode::Chars(RangeSet::any_char()),
            '.' => self.char_within_line(),
            '^' if self.flags.multiline => NotBehind.of(self.char_within_line()),
            '^' => RegexNode::start(),
            '$' if self.flags.multiline => NotAhead.of(self.char_within_line()),
            '$' if self.dialect == RegexDialect::Python => {
                // Python's `$` also matches before a line feed that ends the text.
                let line_feed = RegexNode::Chars(RangeSet::of_chars("\n"));
                let last_line_feed = RegexNode::Seq(vec![line_feed, RegexNode::end()]);
                RegexNode::Alt(vec![RegexNode::end(), Ahead.of(last_line_feed)])
            }
            '$' => RegexNode::end(),
            '\\' if self.eat("A") => RegexNode::start(),
            '\\' if self.eat("Z") || self.eat("z") => RegexNode::end(),
            '\\' if self.eat("b") => self.word_assertion(NotAhead, Ahead),
            '\\' if self.eat("B") => self.word_assertion(Ahead, NotAhead),
            '\\' => {
                let member = self.escape(start)?;
                RegexNode::Chars(self.set_of(member))
            }
            symbol => RegexNode::Chars(self.literal_range(symbol.into(), symbol.into())),
        };
        Ok(Some(atom))
    }

    /// Any character but those that the dialect takes for line breaks.
    fn char_within_line(&self) -> RegexNode {
        let line_breaks = match self.dialect {
            RegexDialect::Python => "\n",
            RegexDialect::Ecma | RegexDialect::Common => "\n\r\u{2028}\u{2029}",
        };
        RegexNode::Chars(RangeSet::any_char().minus(&RangeSet::of_chars(line_breaks)))
    }

    /// `\b` or `\B`. The arguments say whether a word character has to lie ahead, where one lies
    /// behind and where none does.
    fn word_assertion(&self, after_word: Lookaround, elsewhere: Lookaround) -> RegexNode {
        let word_char = RegexNode::Chars(self.word_chars());
        let both = |behind: Lookaround, ahead: Lookaround| {
            RegexNode::Seq(vec![behind.of(word_char.clone()), ahead.of(word_char.clone())])
        };
        RegexNode::Alt(vec![
            both(Lookaround::Behind, after_word),
            both(Lookaround::NotBehind, elsewhere),
        ])
    }
}
