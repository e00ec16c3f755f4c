//! Regular expressions.
//!
//! The syntax is ECMA-262's over code points, with the leniencies that browsers have and the
//! spellings of Python and Rust that do not clash with it. Anchors and look-around may stand
//! anywhere. What no finite automaton can check, such as a backreference, is refused by name.
//!
//! A pattern is parsed into a [`RegexNode`] tree ([`parse`], [`groups`], [`class`], [`escapes`]).
//! The tree becomes an automaton ([`build`]) or an expression of the grammar form ([`to_expr`]).
//! llguidance's patterns are parsed as [`rust`] does, and Lark's are checked for [`dead_branches`].

mod build;
mod class;
mod counts;
mod dead_branches;
mod escapes;
mod groups;
mod parse;
mod rust;
mod to_expr;
mod tree;
mod widths;

use super::nfa::CharNfaStateId;
use super::subsets::MatchKind;
use super::{Allowance, Dfa, Result};
use build::RegexNfaBuilder;
use parse::RegexParser;
use tree::RegexNode;

/// Settles the spellings that mean different things to different engines.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum RegexDialect {
    /// `\d`, `\w` and `\b` are ASCII, `.` is no line terminator, and `[]` is the empty class.
    Ecma,
    /// As [`Ecma`](Self::Ecma), but with `[[:alpha:]]`, and `[]a]` where that is evidently meant.
    Common,
    /// `\d`, `\w`, `\s` and `\b` are Unicode, and `.` is anything but a line feed. Classes are as
    /// in [`Common`](Self::Common), since Python warns against what differs.
    Python,
}

/// A parsed regular expression.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Regex {
    root: RegexNode,
}

/// A pattern that matches exactly `text`, even where the `x` flag makes spaces insignificant.
pub(crate) fn escape(text: &str) -> String {
    regex_syntax::escape(text).replace(' ', "\\ ")
}

impl Regex {
    /// Parses `pattern`. The spans of errors are bytes of it.
    pub fn parse(pattern: &str, dialect: RegexDialect, allowance: Allowance) -> Result<Self> {
        let root = RegexParser::new(pattern, dialect, allowance).parse()?;
        Ok(Self { root })
    }

    /// Whether `pattern` has a `|` that is in no group.
    pub fn has_bare_bar(pattern: &str, dialect: RegexDialect, allowance: Allowance) -> bool {
        let mut parser = RegexParser::new(pattern, dialect, allowance);
        parser.sequence().is_ok() && parser.eat("|")
    }

    /// The texts that match as a whole.
    pub fn whole(&self, allowance: Allowance) -> Result<Dfa> {
        self.anchored(MatchKind::All, allowance)
    }

    /// The texts that a backtracking engine, matching from their start, consumes to their end. For
    /// `a|ab` that is only `a`, since the engine stops there in `ab` too.
    pub fn preferred(&self, allowance: Allowance) -> Result<Dfa> {
        self.anchored(MatchKind::First, allowance)
    }

    /// The texts that hold a match somewhere.
    pub fn search(&self, allowance: Allowance) -> Result<Dfa> {
        // An anchor at either end of the pattern needs no assertion. It only means that no other
        // text may stand on that side.
        let items = self.root.items();
        let after_anchor = items.strip_prefix(&[RegexNode::start()]);
        let items = after_anchor.unwrap_or(items);
        let before_anchor = items.strip_suffix(&[RegexNode::end()]);
        let items = before_anchor.unwrap_or(items);

        let mut builder = self.builder(allowance);
        let mut entry = CharNfaStateId::ACCEPT;
        if before_anchor.is_none() {
            entry = builder.nfa.add_any_text(entry)?;
        }
        entry = builder.add_sequence(items, entry)?;
        if after_anchor.is_none() {
            entry = builder.nfa.add_any_text(entry)?;
        }
        builder.nfa.determinise(entry, MatchKind::All)
    }

    fn anchored(&self, kind: MatchKind, allowance: Allowance) -> Result<Dfa> {
        let mut builder = self.builder(allowance);
        let start = builder.add(&self.root, CharNfaStateId::ACCEPT)?;
        builder.nfa.determinise(start, kind)
    }

    fn builder<'a>(&self, allowance: Allowance<'a>) -> RegexNfaBuilder<'a> {
        RegexNfaBuilder::new(allowance.for_written_characters(self.root.written_characters()))
    }

    fn from_items(items: Vec<RegexNode>) -> Self {
        Self { root: RegexNode::Seq(items) }
    }
}
