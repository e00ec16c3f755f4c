//! Parses the structure of a pattern: alternatives, groups, flags and quantifiers.

use super::{Ast, Dialect};
use crate::Diagnostic;
use crate::grammar::{Bounds, RangeSet};
use crate::regular::{Budget, Result};

/// The passes over a pattern recurse, so its nesting is capped whatever the limits say.
const MAX_NESTING: usize = 128;

#[derive(Clone, Copy, Default)]
pub(super) struct Flags {
    pub ignore_case: bool,
    /// Whether the shorthand classes reach beyond ASCII.
    pub unicode: bool,
    multiline: bool,
    dot_all: bool,
    verbose: bool,
    swap_greed: bool,
}

pub(super) struct Parser<'a> {
    pattern: &'a str,
    pub at: usize,
    pub dialect: Dialect,
    pub flags: Flags,
    depth: usize,
    budget: Budget<'a>,
}

impl<'a> Parser<'a> {
    pub fn new(pattern: &'a str, dialect: Dialect, budget: Budget<'a>) -> Self {
        let flags = Flags { unicode: dialect == Dialect::Python, ..Flags::default() };
        Self { pattern, at: 0, dialect, flags, depth: 0, budget }
    }

    pub fn parse(mut self) -> Result<Ast> {
        let (ast, end) = (self.alternatives()?, self.at);
        if self.eat(")") {
            let error = self.invalid(end, "this `)` closes no group");
            return Err(error.with_help("write `\\)` to match it"));
        }
        Ok(ast)
    }

    pub fn rest(&self) -> &'a str {
        &self.pattern[self.at..]
    }

    pub fn eat(&mut self, prefix: &str) -> bool {
        let found = self.rest().starts_with(prefix);
        self.at += if found { prefix.len() } else { 0 };
        found
    }

    pub fn take(&mut self) -> Option<char> {
        self.rest().chars().next().inspect(|symbol| self.at += symbol.len_utf8())
    }

    /// Takes the text up to `end`, and `end`.
    pub fn take_until(&mut self, end: char) -> Option<&'a str> {
        let (text, _) = self.rest().split_once(end)?;
        self.at += text.len() + end.len_utf8();
        Some(text)
    }

    pub fn since(&self, start: usize) -> &'a str {
        &self.pattern[start..self.at]
    }

    pub fn invalid(&self, start: usize, message: impl Into<String>) -> Diagnostic {
        Diagnostic::new("invalid-regex", message).at(start..self.at)
    }

    pub fn unsupported(&self, start: usize, what: &str) -> Diagnostic {
        let message = format!("the {what} `{}` is not supported", self.since(start));
        Diagnostic::new("unsupported-regex", message).at(start..self.at)
    }

    pub fn backreference(&self, start: usize) -> Diagnostic {
        self.unsupported(start, "backreference")
            .with_help("no automaton can compare two parts of a text; write out the alternatives")
    }

    fn alternatives(&mut self) -> Result<Ast> {
        let mut branches = vec![self.sequence()?];
        while self.eat("|") {
            branches.push(self.sequence()?);
        }
        Ok(if branches.len() == 1 { branches.remove(0) } else { Ast::Alt(branches) })
    }

    pub fn sequence(&mut self) -> Result<Ast> {
        let mut items = Vec::new();
        loop {
            self.skip_comments();
            if self.rest().is_empty() || self.rest().starts_with(['|', ')']) {
                return Ok(if items.len() == 1 { items.remove(0) } else { Ast::Seq(items) });
            }
            let Some(atom) = self.atom()? else { continue };
            match self.quantified(atom)? {
                Ast::Seq(inner) => items.extend(inner),
                item => items.push(item),
            }
        }
    }

    fn skip_comments(&mut self) {
        while self.flags.verbose {
            self.at = self.pattern.len() - self.rest().trim_ascii_start().len();
            if !self.eat("#") {
                return;
            }
            if self.take_until('\n').is_none() {
                self.at = self.pattern.len();
            }
        }
    }

    fn quantified(&mut self, item: Ast) -> Result<Ast> {
        self.skip_comments();
        let start = self.at;
        let Some(bounds) = self.quantifier()? else { return Ok(item) };
        if self.eat("+") {
            return Err(self
                .unsupported(start, "possessive quantifier")
                .with_help("drop the last `+`"));
        }
        let lazy = self.eat("?") != self.flags.swap_greed;
        Ok(Ast::Repeat { item: Box::new(item), bounds, lazy })
    }

    /// A `{` that starts no count is left to be read as itself.
    fn quantifier(&mut self) -> Result<Option<Bounds>> {
        let start = self.at;
        for (sign, min, max) in [("*", 0, None), ("+", 1, None), ("?", 0, Some(1))] {
            if self.eat(sign) {
                return Ok(Some(Bounds { min, max }));
            }
        }
        let Some(inside) = self.rest().strip_prefix('{') else { return Ok(None) };
        let spaced = self.dialect == Dialect::Common;
        let after =
            inside.trim_start_matches(|c| matches!(c, '0'..='9' | ',') || (spaced && c == ' '));
        let counts = inside[..inside.len() - after.len()].trim();
        let (min, max) =
            counts.split_once(',').map_or((counts, counts), |(a, b)| (a.trim(), b.trim()));
        let malformed = |count: &str| count.contains([',', ' ']);
        let is_blank = counts.is_empty() || (counts == "," && self.dialect != Dialect::Python);
        if !after.starts_with('}') || is_blank || malformed(min) || malformed(max) {
            return Ok(None);
        }
        self.at = self.pattern.len() - after.len() + 1;
        let number = |text: &str| {
            let number = (!text.is_empty()).then(|| text.parse::<u64>()).transpose();
            number.map_err(|_| self.invalid(start, format!("the count {text} is too large")))
        };
        let (min, max) = (number(min)?.unwrap_or(0), number(max)?);
        if max.is_some_and(|max| max < min) {
            let message = format!("the counts of `{}` are out of order", self.since(start));
            return Err(self.invalid(start, message));
        }
        Bounds::checked(min, max).map(Some).map_err(|error| error.at(start..self.at))
    }

    /// `None` for a group that only sets flags or holds a comment.
    fn atom(&mut self) -> Result<Option<Ast>> {
        let start = self.at;
        if self.quantifier()?.is_some() {
            let sign = self.since(start);
            return Err(self
                .invalid(start, format!("`{sign}` has nothing to repeat"))
                .with_help(format!("write `\\{sign}` to match it")));
        }
        let terminators =
            if self.dialect == Dialect::Python { "\n" } else { "\n\r\u{2028}\u{2029}" };
        let in_line = || Ast::Chars(RangeSet::any_char().minus(&RangeSet::of_chars(terminators)));
        Ok(Some(match self.take().unwrap_or_default() {
            '(' => return self.group(start),
            '[' => Ast::Chars(self.class(start)?),
            '.' if self.flags.dot_all => Ast::Chars(RangeSet::any_char()),
            '.' => in_line(),
            sign @ ('^' | '$') if self.flags.multiline => Ast::look(in_line(), sign == '^', true),
            '^' => Ast::start(),
            '$' if self.dialect == Dialect::Python => {
                let last_line_feed =
                    Ast::Seq(vec![Ast::Chars(RangeSet::of_chars("\n")), Ast::end()]);
                Ast::Alt(vec![Ast::end(), Ast::look(last_line_feed, false, false)])
            }
            '$' => Ast::end(),
            '\\' if self.eat("A") => Ast::start(),
            '\\' if self.eat("Z") || self.eat("z") => Ast::end(),
            '\\' if self.eat("b") => self.boundary(true),
            '\\' if self.eat("B") => self.boundary(false),
            '\\' => Ast::Chars(self.escaped_set(start)?),
            symbol => Ast::Chars(self.literal(symbol.into(), symbol.into())),
        }))
    }

    fn boundary(&self, wanted: bool) -> Ast {
        let word = |behind, negated| Ast::look(Ast::Chars(self.word()), behind, negated);
        let after = |none| Ast::Seq(vec![word(true, none), word(false, none != wanted)]);
        Ast::Alt(vec![after(false), after(true)])
    }

    fn group(&mut self, start: usize) -> Result<Option<Ast>> {
        let (outer, mut look) = (self.flags, None);
        if self.eat("?") {
            let looks =
                [("=", false, false), ("!", false, true), ("<=", true, false), ("<!", true, true)];
            look = looks.into_iter().find(|kind| self.eat(kind.0));
            if look.is_none() && !self.group_prefix(start)? {
                return Ok(None);
            }
        }
        self.budget.interrupt.check()?;
        let limit = self.budget.nesting.min(MAX_NESTING);
        if self.depth >= limit {
            let message = format!("groups are nested more than {limit} deep");
            return Err(Diagnostic::new("too-deep", message).at(start..self.at));
        }
        self.depth += 1;
        let inner = self.alternatives()?;
        (self.depth, self.flags) = (self.depth - 1, outer);
        if !self.eat(")") {
            return Err(self.unclosed(start, '(', ')'));
        }
        Ok(Some(match look {
            Some((_, behind, negated)) => Ast::look(inner, behind, negated),
            None => inner,
        }))
    }

    pub fn unclosed(&self, start: usize, open: char, close: char) -> Diagnostic {
        Diagnostic::new("invalid-regex", format!("this `{open}` is never closed"))
            .at(start..start + 1)
            .with_help(format!("add `{close}`, or write `\\{open}` to match it"))
    }

    /// Reads what follows `(?`, and tells whether a pattern follows that.
    fn group_prefix(&mut self, start: usize) -> Result<bool> {
        if self.eat("#") {
            return self
                .take_until(')')
                .map(|_| false)
                .ok_or_else(|| self.unclosed(start, '(', ')'));
        }
        if self.eat("P=") {
            self.take_until(')');
            return Err(self.backreference(start));
        }
        if self.eat("<") || self.eat("P<") {
            let is_name = |name: &str| {
                !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || "_$.".contains(c))
            };
            return match self.take_until('>') {
                Some(name) if is_name(name) => Ok(true),
                _ => Err(self.invalid(start, "a named group starts with `(?<name>`")),
            };
        }
        let mut on = true;
        loop {
            match self.take().ok_or_else(|| self.unclosed(start, '(', ')'))? {
                ':' => return Ok(true),
                ')' => return Ok(false),
                '-' if on => on = false,
                'i' => self.flags.ignore_case = on,
                'm' => self.flags.multiline = on,
                's' => self.flags.dot_all = on,
                'x' => self.flags.verbose = on,
                'U' => self.flags.swap_greed = on,
                'u' => self.flags.unicode = on,
                'a' => self.flags.unicode = !on,
                '>' => {
                    return Err(self.unsupported(start, "atomic group").with_help("write `(?:`"));
                }
                '(' => return Err(self.unsupported(start, "conditional group")),
                'R' | 'P' | '&' | '0'..='9' => {
                    return Err(self.unsupported(start, "recursive group"));
                }
                flag => {
                    return Err(
                        self.invalid(start, format!("`{flag}` is not a flag or a kind of group"))
                    );
                }
            }
        }
    }
}
