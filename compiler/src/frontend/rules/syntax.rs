//! The syntax tree that all rule languages share, and its assembly from a flat run of pieces.
//!
//! Terms live in an arena, operands first, and the terms of one definition are contiguous. So
//! every pass over the tree is a loop.

use super::lark::library;
use super::tokens::TokenRef;
use super::{Span, syntax_error, unexpected};
use crate::Diagnostic;
use crate::grammar::{Bounds, RangeSet};
use std::mem::take;
use std::ops::Range;

/// An index into [`Syntax::terms`].
pub(super) type TermId = usize;

#[derive(Clone, Debug)]
pub(super) enum Kind {
    Text(String),
    Chars(RangeSet),
    Token(TokenRef),
    Name(String),
    Seq(Vec<TermId>),
    Alt(Vec<TermId>),
    Repeat(TermId, u64, Option<u64>),
    /// `A - B`
    Except(TermId, TermId),
    /// A regular expression in Python's syntax, and its flags.
    Pattern(String, String),
    /// A terminal from Lark's library.
    Imported(&'static library::Entry),
    /// The JSON Schema that starts at this offset.
    Schema(usize),
    /// A template and its arguments.
    Call(String, Vec<TermId>),
}

impl Kind {
    /// The operands that a match of this term is made of.
    pub fn parts(&self) -> &[TermId] {
        match self {
            Self::Seq(items) | Self::Alt(items) => items,
            Self::Repeat(item, ..) | Self::Except(item, _) => std::slice::from_ref(item),
            _ => &[],
        }
    }
}

#[derive(Clone, Debug)]
pub(super) struct Term {
    pub kind: Kind,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub(super) struct Definition {
    pub name: String,
    /// Where the name is written.
    pub span: Span,
    /// Never empty; the last is the body.
    pub terms: Range<TermId>,
}

impl Definition {
    pub fn body(&self) -> TermId {
        self.terms.end - 1
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Syntax {
    pub terms: Vec<Term>,
    pub definitions: Vec<Definition>,
}

impl Syntax {
    /// The bytes of a whole definition.
    pub fn extent(&self, definition: usize) -> Span {
        let definition = &self.definitions[definition];
        definition.span.start..self.terms[definition.body()].span.end.max(definition.span.end)
    }

    pub fn push(&mut self, kind: Kind, span: Span) -> TermId {
        self.terms.push(Term { kind, span });
        self.terms.len() - 1
    }

    /// Makes the terms added since the last definition into a new one.
    pub fn define(&mut self, name: String, span: Span) {
        let first = self.definitions.last().map_or(0, |last| last.terms.end);
        self.definitions.push(Definition { name, span, terms: first..self.terms.len() });
    }

    pub fn find(&self, name: &str) -> Option<usize> {
        self.definitions.iter().position(|definition| definition.name == name)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Bracket {
    Group,
    Optional,
    Repeated,
    /// `name{`, before the arguments of a template.
    Arguments,
}

/// One piece of a rule's body.
pub(super) enum Piece {
    Atom(Kind),
    Open(Bracket),
    Close(Bracket),
    Or,
    /// What separates the arguments of a template.
    Comma,
    /// ISO's `,` between the parts of a sequence, which no operator reaches across.
    Then,
    /// A repetition of what precedes it.
    Postfix(u64, Option<u64>),
    /// `3 *`, a repetition of what follows it.
    Times(u64),
    Minus,
}

impl Piece {
    /// What a sign means in every language that has it.
    pub fn of_sign(sign: &str) -> Option<Self> {
        Some(match sign {
            "|" => Self::Or,
            "(" => Self::Open(Bracket::Group),
            ")" => Self::Close(Bracket::Group),
            "[" => Self::Open(Bracket::Optional),
            "]" => Self::Close(Bracket::Optional),
            "*" => Self::Postfix(0, None),
            "+" => Self::Postfix(1, None),
            "?" => Self::Postfix(0, Some(1)),
            _ => return None,
        })
    }
}

/// A piece of a sequence, before prefix and infix operators are applied.
enum Item {
    Term(TermId),
    Times(u64, Span),
    Minus(Span),
}

#[derive(Default)]
struct Level {
    branches: Vec<TermId>,
    /// The finished parts of the current branch, and the items after them.
    parts: Vec<TermId>,
    items: Vec<Item>,
}

/// Assembles the body of one rule. Postfix operators bind tightest, then `-`, sequence and `|`.
pub(super) struct Body<'a> {
    text: &'a str,
    nesting: usize,
    level: Level,
    /// Each open bracket, with the level that it interrupted.
    outer: Vec<(Bracket, Span, Level)>,
}

impl<'a> Body<'a> {
    pub fn new(text: &'a str, nesting: usize) -> Self {
        Self { text, nesting, level: Level::default(), outer: Vec::new() }
    }

    pub fn add(&mut self, syntax: &mut Syntax, piece: Piece, span: Span) -> Result<(), Diagnostic> {
        let written = &self.text[span.clone()];
        let item = match piece {
            Piece::Atom(kind) => Item::Term(syntax.push(kind, span)),
            Piece::Times(count) => Item::Times(count, span),
            Piece::Minus => Item::Minus(span),
            Piece::Or | Piece::Comma => {
                let in_call = self.outer.last().is_some_and(|open| open.0 == Bracket::Arguments);
                if in_call != matches!(piece, Piece::Comma) {
                    return Err(unexpected(self.text, span.start));
                }
                return self.end_branch(syntax, span.start);
            }
            Piece::Then => return self.apply_operators(syntax),
            Piece::Open(bracket) => return self.open(bracket, span),
            Piece::Close(bracket) => Item::Term(self.close(syntax, bracket, span)?),
            Piece::Postfix(min, max) => {
                Bounds::checked(min, max).map_err(|error| error.at(span.clone()))?;
                let Some(Item::Term(item)) = self.level.items.pop() else {
                    return Err(syntax_error(span, format!("`{written}` has nothing to repeat")));
                };
                let span = syntax.terms[item].span.start..span.end;
                Item::Term(syntax.push(Kind::Repeat(item, min, max), span))
            }
        };
        self.level.items.push(item);
        Ok(())
    }

    /// Ends the body at the offset `end`. It is then the last term of `syntax`.
    pub fn finish(mut self, syntax: &mut Syntax, end: usize) -> Result<TermId, Diagnostic> {
        if let Some((_, span, _)) = self.outer.pop() {
            let message = format!("this `{}` is never closed", &self.text[span.clone()]);
            return Err(syntax_error(span, message));
        }
        self.end_branch(syntax, end)?;
        Ok(join(syntax, Kind::Alt, self.level.branches, end))
    }

    fn open(&mut self, bracket: Bracket, span: Span) -> Result<(), Diagnostic> {
        if self.outer.len() >= self.nesting {
            let message = format!("brackets nest deeper than the limit of {}", self.nesting);
            let error = Diagnostic::new("too-deep", message).at(span);
            return Err(error.with_help("move the inner part into a rule of its own"));
        }
        self.outer.push((bracket, span, take(&mut self.level)));
        Ok(())
    }

    fn close(
        &mut self,
        syntax: &mut Syntax,
        bracket: Bracket,
        span: Span,
    ) -> Result<TermId, Diagnostic> {
        let written = &self.text[span.clone()];
        let Some((opened, opening, level)) = self.outer.pop() else {
            return Err(syntax_error(span, format!("this `{written}` closes nothing")));
        };
        if opened != bracket {
            let message = format!("`{written}` cannot close `{}`", &self.text[opening]);
            return Err(syntax_error(span, message));
        }
        self.end_branch(syntax, span.start)?;
        let branches = std::mem::replace(&mut self.level, level).branches;
        let mut inner = |branches| join(syntax, Kind::Alt, branches, span.start);
        let kind = match bracket {
            Bracket::Group => Kind::Seq(vec![inner(branches)]),
            Bracket::Optional => Kind::Repeat(inner(branches), 0, Some(1)),
            Bracket::Repeated => Kind::Repeat(inner(branches), 0, None),
            Bracket::Arguments => {
                let name = self.text[opening.clone()].trim_end_matches(['{', ' ', '\t']);
                Kind::Call(name.to_owned(), branches)
            }
        };
        Ok(syntax.push(kind, opening.start..span.end))
    }

    fn end_branch(&mut self, syntax: &mut Syntax, end: usize) -> Result<(), Diagnostic> {
        self.apply_operators(syntax)?;
        self.level.branches.push(join(syntax, Kind::Seq, take(&mut self.level.parts), end));
        Ok(())
    }

    /// Turns the items so far into finished parts.
    fn apply_operators(&mut self, syntax: &mut Syntax) -> Result<(), Diagnostic> {
        let mut terms = Vec::new();
        let mut items = take(&mut self.level.items).into_iter();
        while let Some(item) = items.next() {
            let Item::Minus(minus) = item else {
                terms.push(operand(syntax, item, &mut items)?);
                continue;
            };
            let Some(left) = terms.pop() else {
                return Err(syntax_error(minus, "`-` has nothing before it to take away from"));
            };
            let Term { kind, span } = syntax.terms[left].clone();
            terms.push(match (items.next(), kind) {
                (Some(next), _) => {
                    let right = operand(syntax, next, &mut items)?;
                    let span = span.start..syntax.terms[right].span.end;
                    syntax.push(Kind::Except(left, right), span)
                }
                // ISO 14977 writes "one or more" as `{ a }-`: any number, less the empty text.
                (None, Kind::Repeat(item, 0, None)) => {
                    syntax.push(Kind::Repeat(item, 1, None), span.start..minus.end)
                }
                (None, _) => return Err(syntax_error(minus, "`-` has nothing after it")),
            });
        }
        self.level.parts.extend(terms);
        Ok(())
    }
}

/// The term that starts with `first`, taking the next item too if `first` is a count.
fn operand(
    syntax: &mut Syntax,
    first: Item,
    rest: &mut impl Iterator<Item = Item>,
) -> Result<TermId, Diagnostic> {
    match first {
        Item::Term(term) => Ok(term),
        Item::Minus(span) => Err(syntax_error(span, "`-` cannot follow `-`")),
        Item::Times(count, span) => {
            Bounds::checked(count, Some(count)).map_err(|error| error.at(span.clone()))?;
            let Some(Item::Term(item)) = rest.next() else {
                return Err(syntax_error(span, "this count has nothing to repeat"));
            };
            let span = span.start..syntax.terms[item].span.end;
            Ok(syntax.push(Kind::Repeat(item, count, Some(count)), span))
        }
    }
}

fn join(
    syntax: &mut Syntax,
    kind: fn(Vec<TermId>) -> Kind,
    items: Vec<TermId>,
    at: usize,
) -> TermId {
    let span = match items[..] {
        [] => at..at,
        [only] => return only,
        [first, .., last] => syntax.terms[first].span.start..syntax.terms[last].span.end,
    };
    syntax.push(kind(items), span)
}
