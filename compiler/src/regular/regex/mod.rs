//! Regular expressions.
//!
//! The syntax is ECMA-262's over code points, with the leniencies that browsers have and the
//! spellings of Python and Rust that do not clash with it. Anchors and look-around may stand
//! anywhere. What no finite automaton can check is refused by name.

mod build;
mod class;
mod parse;
mod reach;

use super::nfa::Nfa;
use super::subsets::Choice;
use super::{Budget, Dfa, Result};
use crate::grammar::{Bounds, Expr, Grammar, RangeSet};
use build::Builder;
use parse::Parser;

/// Settles the spellings that mean different things to different engines.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Dialect {
    /// `\d`, `\w` and `\b` are ASCII, `.` is no line terminator, and `[]` is the empty class.
    Ecma,
    /// As [`Ecma`](Self::Ecma), but with `[[:alpha:]]`, and `[]a]` where that is evidently meant.
    Common,
    /// `\d`, `\w`, `\s` and `\b` are Unicode, and `.` is anything but a line feed. Classes are as
    /// in [`Common`](Self::Common), since Python warns against what differs.
    Python,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Ast {
    Chars(RangeSet),
    Seq(Vec<Ast>),
    Alt(Vec<Ast>),
    Repeat { item: Box<Ast>, bounds: Bounds, lazy: bool },
    Look { item: Box<Ast>, behind: bool, negated: bool },
}

/// A parsed regular expression.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Regex(Ast);

/// A pattern that matches exactly `text`.
pub(crate) fn escape(text: &str) -> String {
    regex_syntax::escape(text).replace(' ', "\\ ")
}

impl Regex {
    /// The spans of errors are bytes of `pattern`.
    pub fn parse(pattern: &str, dialect: Dialect, budget: Budget) -> Result<Self> {
        Parser::new(pattern, dialect, budget).parse().map(Self)
    }

    /// Whether `pattern` has a `|` that is in no group.
    pub fn has_bare_bar(pattern: &str, dialect: Dialect, budget: Budget) -> bool {
        let mut parser = Parser::new(pattern, dialect, budget);
        parser.sequence().is_ok() && parser.eat("|")
    }

    /// The texts that match as a whole.
    pub fn whole(&self, budget: Budget) -> Result<Dfa> {
        self.anchored(Choice::Any, budget)
    }

    /// The texts that a backtracking engine, matching from their start, consumes to their end.
    pub fn preferred(&self, budget: Budget) -> Result<Dfa> {
        self.anchored(Choice::First, budget)
    }

    fn anchored(&self, choice: Choice, budget: Budget) -> Result<Dfa> {
        let mut builder = Builder::new(budget);
        let start = builder.add(&self.0, Nfa::ACCEPT)?;
        builder.nfa.determinize(start, choice)
    }

    /// The texts that hold a match somewhere.
    pub fn search(&self, budget: Budget) -> Result<Dfa> {
        let mut builder = Builder::new(budget);
        let items = self.0.items();
        let (free_start, items) =
            items.strip_prefix(&[Ast::start()]).map_or((true, items), |rest| (false, rest));
        let (free_end, items) =
            items.strip_suffix(&[Ast::end()]).map_or((true, items), |rest| (false, rest));
        let end = if free_end { builder.nfa.skip(Nfa::ACCEPT)? } else { Nfa::ACCEPT };
        let body = items.iter().try_rfold(end, |next, item| builder.add(item, next))?;
        let start = if free_start { builder.nfa.skip(body)? } else { body };
        builder.nfa.determinize(start, Choice::Any)
    }

    /// [`search`](Self::search) as the texts of an automaton whose length is within bounds, so that
    /// a large count that only limits the length needs no states.
    pub fn search_counted(&self, budget: Budget) -> Result<(Dfa, Bounds)> {
        let mut items = self.0.items().to_vec();
        let mut length = Bounds { min: 0, max: None };
        if let [first, rest @ ..] = &mut items[..]
            && *first == Ast::start()
        {
            let mut found = vec![lift_count(rest)];
            for ahead in rest.iter_mut().take_while(|item| matches!(item, Ast::Look { .. })) {
                if let Ast::Look { item, behind: false, negated: false } = ahead
                    && let Ast::Seq(items) = &mut **item
                {
                    found.push(lift_count(items));
                }
            }
            for Bounds { min, max } in found.into_iter().flatten() {
                length = Bounds {
                    min: length.min.max(min),
                    max: length.max.into_iter().chain(max).min(),
                };
            }
        }
        let unbounded = Bounds { min: 0, max: None };
        if length.max.is_some_and(|max| max < length.min) {
            return Ok((Dfa::none(), unbounded));
        }
        if length != unbounded
            && let Ok(dfa) = Self(Ast::Seq(items)).search(budget)
        {
            return Ok((dfa, length));
        }
        Ok((self.search(budget)?, unbounded))
    }

    /// The texts that match as a whole, as an expression. Only assertions call for an automaton.
    pub fn to_expr(&self, grammar: &mut Grammar, budget: Budget) -> Result<Expr> {
        if let Some(expr) = self.0.to_expr(grammar, true, true) {
            return Ok(expr);
        }
        let (start, end, items) = ([Ast::start()], [Ast::end()], self.0.items());
        let items = items.strip_prefix(&start).unwrap_or(items);
        let items = items.strip_suffix(&end).unwrap_or(items);
        let (dfa, length) =
            Self(Ast::Seq([&start, items, &end].concat())).search_counted(budget)?;
        if length == (Bounds { min: 0, max: None }) {
            return Ok(dfa.to_expr(grammar));
        }
        if !dfa.has_length(length.min, length.max, budget)? {
            return Ok(Expr::NEVER);
        }
        let body = dfa.spell(grammar, |grammar, set| {
            let symbol = grammar.chars(set);
            grammar.tick(symbol)
        });
        Ok(grammar.counted(body, length.min, length.max))
    }
}

/// If `items` run to the end of the text, and one large count alone sets their length, removes
/// that count and returns the length.
fn lift_count(items: &mut [Ast]) -> Option<Bounds> {
    /// Up to this count, states cost less than a counter.
    const SMALL: u64 = 16;
    let count = |item: &Ast| match item {
        Ast::Repeat { bounds, .. } => bounds.max.unwrap_or(bounds.min),
        _ => 0,
    };
    let at = (0..items.len()).max_by_key(|&at| (items[at].width().is_none(), count(&items[at])))?;
    if count(&items[at]) <= SMALL || items.last() != Some(&Ast::end()) {
        return None;
    }
    let mut others = items[..at].iter().chain(&items[at + 1..]);
    let fixed = others.try_fold(0_u64, |sum, item| sum.checked_add(item.width()?))?;
    let Ast::Repeat { item, bounds, .. } = &mut items[at] else { return None };
    let width = item.width().filter(|&width| width > 0)?;
    let length = |count: u64| count.checked_mul(width)?.checked_add(fixed);
    let length = Bounds { min: length(bounds.min)?, max: bounds.max.and_then(length) };
    *bounds = Bounds { min: 0, max: None };
    Some(length)
}

impl Ast {
    fn look(item: Self, behind: bool, negated: bool) -> Self {
        Self::Look { item: Box::new(item), behind, negated }
    }

    /// `^`: no character comes before.
    fn start() -> Self {
        Self::look(Self::Chars(RangeSet::any_char()), true, true)
    }

    /// `$`: no character comes after.
    fn end() -> Self {
        Self::look(Self::Chars(RangeSet::any_char()), false, true)
    }

    fn items(&self) -> &[Self] {
        match self {
            Self::Seq(items) => items,
            _ => std::slice::from_ref(self),
        }
    }

    /// The length of every match, if all have the same.
    fn width(&self) -> Option<u64> {
        match self {
            Self::Chars(_) => Some(1),
            Self::Look { .. } => Some(0),
            Self::Seq(items) => {
                items.iter().try_fold(0_u64, |sum, item| sum.checked_add(item.width()?))
            }
            Self::Alt(items) => {
                items.iter().map(Self::width).reduce(|a, b| a.filter(|_| a == b))?
            }
            Self::Repeat { item, bounds, .. } => {
                bounds.max.filter(|&max| max == bounds.min)?.checked_mul(item.width()?)
            }
        }
    }

    /// `None` if there is an assertion, other than an anchor at the very `first` or `last` place.
    fn to_expr(&self, grammar: &mut Grammar, first: bool, last: bool) -> Option<Expr> {
        Some(match self {
            Self::Chars(set) => match set.ranges() {
                &[(lo, hi)] if lo == hi => {
                    grammar.text(char::from_u32(lo)?.encode_utf8(&mut [0; 4]))
                }
                _ => grammar.chars(set),
            },
            Self::Seq(items) => {
                let mut parts = Vec::new();
                for (at, item) in items.iter().enumerate() {
                    parts.push(item.to_expr(
                        grammar,
                        first && at == 0,
                        last && at + 1 == items.len(),
                    )?);
                }
                let parts = join_texts(grammar, parts);
                grammar.seq(parts)
            }
            Self::Alt(items) => {
                let parts = items.iter().map(|item| item.to_expr(grammar, first, last));
                let parts = parts.collect::<Option<Vec<_>>>()?;
                grammar.alt(parts)
            }
            Self::Repeat { item, bounds, .. } => {
                let once = bounds.max == Some(1);
                let item = item.to_expr(grammar, first && once, last && once)?;
                grammar.repeat(item, bounds.min, bounds.max)
            }
            _ if (first && *self == Self::start()) || (last && *self == Self::end()) => Expr::EMPTY,
            Self::Look { .. } => return None,
        })
    }
}

/// Joins neighbouring texts, so that dumps show words instead of letters.
fn join_texts(grammar: &mut Grammar, parts: Vec<Expr>) -> Vec<Expr> {
    let (mut joined, mut run) = (Vec::new(), String::new());
    for part in parts {
        match grammar.node(part) {
            crate::grammar::Node::Text(text) => run.push_str(text),
            _ => joined.extend([grammar.text(&std::mem::take(&mut run)), part]),
        }
    }
    joined.push(grammar.text(&run));
    joined
}
