//! Assembles the body of a rule from a flat run of symbols.
//!
//! From the tightest to the loosest, the operators are: llguidance's `~`, a postfix repetition, ISO's
//! prefix count, `-`, sequence, `&` and `|`. So `a b* - c | d` is `(a ((b*) - c)) | d`.
//!
//! A postfix operator is applied as it arrives. The other items of a sequence wait until the
//! sequence ends, because a later postfix operator may still claim their operand. An opening
//! bracket sets the unfinished work aside on a stack, and its closing bracket takes it up again.

use super::Span;
use super::errors::{syntax_error, unexpected_character};
use super::tree::{SyntaxId, SyntaxKind, SyntaxTree};
use crate::base::grammar::Bounds;
use crate::base::{Code, Diagnostic};
use std::mem::{replace, take};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum BracketKind {
    /// `( )`
    Group,
    /// `[ ]`
    Optional,
    /// ISO's `{ }`
    Repeated,
    /// Lark's `name{ }`, around the arguments of a template.
    Arguments,
}

/// One symbol of a rule's body, in whichever language it was written.
pub(super) enum BodySymbol {
    /// A node that has no operands.
    Atom(SyntaxKind),
    Open(BracketKind),
    Close(BracketKind),
    /// `|`
    Or,
    /// Lark's `,` between the arguments of a template.
    NextArgument,
    /// ISO's `,` between the parts of a sequence. No operator reaches across it.
    NextPart,
    /// A repetition of what precedes it. The bounds are as written, and may be invalid.
    Postfix {
        min: u64,
        max: Option<u64>,
    },
    /// ISO's `3 *`, a repetition of what follows it.
    Times(u64),
    Minus,
    /// llguidance's `&`
    And,
    /// llguidance's `~` before an operand.
    Not,
}

impl BodySymbol {
    /// What `operator` means in every language that has it.
    pub fn from_operator(operator: &str) -> Option<Self> {
        Some(match operator {
            "|" => Self::Or,
            "(" => Self::Open(BracketKind::Group),
            ")" => Self::Close(BracketKind::Group),
            "[" => Self::Open(BracketKind::Optional),
            "]" => Self::Close(BracketKind::Optional),
            "*" => Self::Postfix { min: 0, max: None },
            "+" => Self::Postfix { min: 1, max: None },
            "?" => Self::Postfix { min: 0, max: Some(1) },
            _ => return None,
        })
    }
}

/// An item of a sequence whose prefix and infix operators have not been applied yet.
enum PendingItem {
    Operand(SyntaxId),
    Times { count: u64, span: Span },
    Minus(Span),
}

/// The unfinished work inside one pair of brackets, or outside them all.
#[derive(Default)]
struct BracketContents {
    /// The finished alternatives, or the finished arguments of a template.
    branches: Vec<SyntaxId>,
    /// The sequences before each `&` of the branch being read.
    conjuncts: Vec<SyntaxId>,
    /// The finished parts of the sequence being read.
    parts: Vec<SyntaxId>,
    /// The items after those parts.
    pending: Vec<PendingItem>,
    /// The place of a `~` that waits for its operand.
    negation: Option<Span>,
}

struct OpenBracket {
    kind: BracketKind,
    span: Span,
    /// The work that the bracket interrupted.
    outside: BracketContents,
}

/// Adds the nodes of one rule's body to a tree.
pub(super) struct BodyBuilder<'a> {
    text: &'a str,
    max_nesting: usize,
    innermost: BracketContents,
    open_brackets: Vec<OpenBracket>,
}

impl<'a> BodyBuilder<'a> {
    pub fn new(text: &'a str, max_nesting: usize) -> Self {
        Self { text, max_nesting, innermost: BracketContents::default(), open_brackets: Vec::new() }
    }

    /// Takes the next symbol, which is written at `span`.
    pub fn add(
        &mut self,
        tree: &mut SyntaxTree,
        symbol: BodySymbol,
        span: Span,
    ) -> Result<(), Diagnostic> {
        if !matches!(symbol, BodySymbol::Atom(_) | BodySymbol::Open(_)) {
            self.check_no_negation()?;
        }
        let item = match symbol {
            BodySymbol::Atom(kind) => {
                let atom = tree.push(kind, span);
                self.negate_if_asked(tree, atom)
            }
            BodySymbol::Close(kind) => {
                let brackets = self.close(tree, kind, span)?;
                self.negate_if_asked(tree, brackets)
            }
            BodySymbol::Postfix { min, max } => {
                let bounds = Bounds::checked(min, max).map_err(|error| error.at(span.clone()))?;
                PendingItem::Operand(self.repeat_last(tree, bounds, span)?)
            }
            BodySymbol::Times(count) => PendingItem::Times { count, span },
            BodySymbol::Minus => PendingItem::Minus(span),
            BodySymbol::Not => {
                self.innermost.negation = Some(span);
                return Ok(());
            }
            BodySymbol::And => return self.end_conjunct(tree, span.start),
            BodySymbol::Open(kind) => return self.open(kind, span),
            BodySymbol::NextPart => return self.apply_operators(tree),
            BodySymbol::Or if !self.is_in_arguments() => return self.end_branch(tree, span.start),
            BodySymbol::NextArgument if self.is_in_arguments() => {
                return self.end_branch(tree, span.start);
            }
            BodySymbol::Or | BodySymbol::NextArgument => {
                return Err(unexpected_character(self.text, span.start));
            }
        };
        self.innermost.pending.push(item);
        Ok(())
    }

    /// Ends the body at the offset `end`. The body is then the newest node of `tree`.
    pub fn finish(mut self, tree: &mut SyntaxTree, end: usize) -> Result<(), Diagnostic> {
        if let Some(bracket) = self.open_brackets.pop() {
            let message = format!("this `{}` is never closed", &self.text[bracket.span.clone()]);
            return Err(syntax_error(bracket.span, message));
        }
        self.check_no_negation()?;
        self.end_branch(tree, end)?;
        let body = join(tree, SyntaxKind::Choice, self.innermost.branches, end);
        debug_assert_eq!(body, tree.newest_node());
        Ok(())
    }

    fn is_in_arguments(&self) -> bool {
        self.open_brackets.last().is_some_and(|bracket| bracket.kind == BracketKind::Arguments)
    }

    fn check_no_negation(&mut self) -> Result<(), Diagnostic> {
        match self.innermost.negation.take() {
            Some(span) => Err(syntax_error(span, "`~` has nothing after it to negate")),
            None => Ok(()),
        }
    }

    fn negate_if_asked(&mut self, tree: &mut SyntaxTree, operand: SyntaxId) -> PendingItem {
        let Some(sign) = self.innermost.negation.take() else {
            return PendingItem::Operand(operand);
        };
        let span = sign.start..tree.nodes[operand].span.end;
        PendingItem::Operand(tree.push(SyntaxKind::Complement(operand), span))
    }

    /// Takes the last operand off the sequence, and applies the postfix operator at `span` to it.
    fn repeat_last(
        &mut self,
        tree: &mut SyntaxTree,
        bounds: Bounds,
        span: Span,
    ) -> Result<SyntaxId, Diagnostic> {
        let Some(PendingItem::Operand(item)) = self.innermost.pending.pop() else {
            let message = format!("`{}` has nothing to repeat", &self.text[span.clone()]);
            return Err(syntax_error(span, message));
        };
        let start = tree.nodes[item].span.start;
        Ok(tree.push(SyntaxKind::Repeat { item, bounds }, start..span.end))
    }

    fn open(&mut self, kind: BracketKind, span: Span) -> Result<(), Diagnostic> {
        if self.open_brackets.len() >= self.max_nesting {
            let message = format!("brackets nest deeper than the limit of {}", self.max_nesting);
            let error = Diagnostic::new(Code::TooDeep, message).at(span);
            return Err(error.with_help("move the inner part into a rule of its own"));
        }
        let outside = take(&mut self.innermost);
        self.open_brackets.push(OpenBracket { kind, span, outside });
        Ok(())
    }

    /// Closes the innermost bracket, and gives the node for the pair and its contents.
    fn close(
        &mut self,
        tree: &mut SyntaxTree,
        kind: BracketKind,
        span: Span,
    ) -> Result<SyntaxId, Diagnostic> {
        let closing = &self.text[span.clone()];
        let Some(bracket) = self.open_brackets.pop() else {
            return Err(syntax_error(span, format!("this `{closing}` closes nothing")));
        };
        let opening = &self.text[bracket.span.clone()];
        if bracket.kind != kind {
            return Err(syntax_error(span, format!("`{closing}` cannot close `{opening}`")));
        }
        self.end_branch(tree, span.start)?;
        let branches = replace(&mut self.innermost, bracket.outside).branches;
        let mut choice = |branches| join(tree, SyntaxKind::Choice, branches, span.start);
        let node = match kind {
            BracketKind::Group => SyntaxKind::Sequence(vec![choice(branches)]),
            BracketKind::Optional => {
                let bounds = Bounds { min: 0, max: Some(1) };
                SyntaxKind::Repeat { item: choice(branches), bounds }
            }
            BracketKind::Repeated => SyntaxKind::star(choice(branches)),
            BracketKind::Arguments => {
                let template = opening.trim_end_matches(['{', ' ', '\t']).to_owned();
                SyntaxKind::TemplateCall { template, arguments: branches }
            }
        };
        Ok(tree.push(node, bracket.span.start..span.end))
    }

    fn end_branch(&mut self, tree: &mut SyntaxTree, end: usize) -> Result<(), Diagnostic> {
        self.end_conjunct(tree, end)?;
        let conjuncts = take(&mut self.innermost.conjuncts);
        self.innermost.branches.push(join(tree, SyntaxKind::Intersection, conjuncts, end));
        Ok(())
    }

    fn end_conjunct(&mut self, tree: &mut SyntaxTree, end: usize) -> Result<(), Diagnostic> {
        self.apply_operators(tree)?;
        let parts = take(&mut self.innermost.parts);
        self.innermost.conjuncts.push(join(tree, SyntaxKind::Sequence, parts, end));
        Ok(())
    }

    /// Turns the pending items into finished parts.
    fn apply_operators(&mut self, tree: &mut SyntaxTree) -> Result<(), Diagnostic> {
        let mut parts = Vec::new();
        let mut items = take(&mut self.innermost.pending).into_iter();
        while let Some(item) = items.next() {
            let PendingItem::Minus(minus) = item else {
                parts.push(operand(tree, item, &mut items)?);
                continue;
            };
            let Some(kept) = parts.pop() else {
                return Err(syntax_error(minus, "`-` has nothing before it to take away from"));
            };
            parts.push(difference(tree, kept, minus, &mut items)?);
        }
        self.innermost.parts.extend(parts);
        Ok(())
    }
}

/// The operand that starts with `first`. If that is a count, it takes the next item too.
fn operand(
    tree: &mut SyntaxTree,
    first: PendingItem,
    rest: &mut impl Iterator<Item = PendingItem>,
) -> Result<SyntaxId, Diagnostic> {
    match first {
        PendingItem::Operand(node) => Ok(node),
        PendingItem::Minus(span) => Err(syntax_error(span, "`-` cannot follow `-`")),
        PendingItem::Times { count, span } => {
            let bounds =
                Bounds::checked(count, Some(count)).map_err(|error| error.at(span.clone()))?;
            let Some(PendingItem::Operand(item)) = rest.next() else {
                return Err(syntax_error(span, "this count has nothing to repeat"));
            };
            let end = tree.nodes[item].span.end;
            Ok(tree.push(SyntaxKind::Repeat { item, bounds }, span.start..end))
        }
    }
}

/// Applies the `-` at `minus` to `kept` and the next operand of `rest`.
fn difference(
    tree: &mut SyntaxTree,
    kept: SyntaxId,
    minus: Span,
    rest: &mut impl Iterator<Item = PendingItem>,
) -> Result<SyntaxId, Diagnostic> {
    let start = tree.nodes[kept].span.start;
    if let Some(next) = rest.next() {
        let removed = operand(tree, next, rest)?;
        let end = tree.nodes[removed].span.end;
        return Ok(tree.push(SyntaxKind::Difference { kept, removed }, start..end));
    }
    // ISO 14977 writes "one or more" as `{ a }-`, which is any number less the empty text.
    let SyntaxKind::Repeat { item, bounds: Bounds { min: 0, max: None } } = tree.nodes[kept].kind
    else {
        return Err(syntax_error(minus, "`-` has nothing after it"));
    };
    let bounds = Bounds { min: 1, max: None };
    Ok(tree.push(SyntaxKind::Repeat { item, bounds }, start..minus.end))
}

/// The node of `kind` over `items`, or the item itself if there is only one. With no items, the
/// node is placed at the offset `end`.
fn join(
    tree: &mut SyntaxTree,
    kind: fn(Vec<SyntaxId>) -> SyntaxKind,
    items: Vec<SyntaxId>,
    end: usize,
) -> SyntaxId {
    let span = match items[..] {
        [] => end..end,
        [only] => return only,
        [first, .., last] => tree.nodes[first].span.start..tree.nodes[last].span.end,
    };
    tree.push(kind(items), span)
}
