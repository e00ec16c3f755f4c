//! The grammar form: what every front end produces, and all that the later passes see.
//!
//! A grammar is any context-free grammar over characters and whole tokens. Its expressions are
//! interned, so equal ones have equal ids. An expression refers only to earlier ones, and recursion
//! goes through [`ExprKind::Rule`], so a pass can visit them in id order with no recursion.
//! `root ::= "(" root ")" | ""` adds these to the two that every grammar starts with:
//!
//! ```text
//! 2: Rule(root)    3: Text("(")    4: Text(")")    5: Seq(3, 2, 4)    6: Alt(5, EMPTY)
//! ```
//!
//! Rules only give names. Lowering decides what is inlined and what gets a stack frame.
//!
//! `build` has the constructors, and `verify` checks what this page promises.

mod build;
pub(crate) mod collection;
pub(crate) mod module;
mod ranges;
mod verify;

use crate::base::{Code, Diagnostic, Id, IdVec, Interner, define_id};
use collection::{CollectionRules, MarkedSymbol, Marking};
use module::Module;
pub(crate) use ranges::RangeSet;
use sgc_runtime::internal::automaton::MAX_BOUND;
use std::ops::Range;
use std::sync::Arc;

define_id! {
    /// An expression of one [`GrammarForm`].
    pub(crate) struct Expr;
}

impl Expr {
    /// Matches the empty text.
    pub const EMPTY: Self = Self(0);
    /// Matches nothing.
    pub const NEVER: Self = Self(1);

    /// As [`Id::index`], with no need to import the trait.
    pub fn index(self) -> usize {
        Id::index(self)
    }
}

define_id! {
    /// A rule of one [`GrammarForm`].
    pub(crate) struct RuleId;
}

/// Inclusive bounds on a count, with `min <= max`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Bounds {
    pub min: u64,
    /// `None` if there is no upper bound.
    pub max: Option<u64>,
}

impl Bounds {
    /// The bounds of a repetition as a source gives them. The caller places the error.
    pub fn checked(min: u64, max: Option<u64>) -> Result<Self, Diagnostic> {
        if let Some(max) = max
            && max < min
        {
            let message = format!("the repetition's minimum {min} is above its maximum {max}");
            let error = Diagnostic::new(Code::ReversedBounds, message);
            return Err(error.with_help("write the smaller number first"));
        }
        if min > MAX_BOUND.into() {
            let message = format!("a minimum count of {min} is over the limit of {MAX_BOUND}");
            return Err(Diagnostic::new(Code::CountTooLarge, message));
        }
        Ok(Self { min, max })
    }

    fn is_reversed(self) -> bool {
        self.max.is_some_and(|max| max < self.min)
    }
}

/// What an [`Expr`] matches.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum ExprKind {
    /// Exactly this text.
    Text(Box<str>),
    /// One character of the set, which is not empty and holds no surrogate.
    Chars(RangeSet),
    /// One whole token of the set, which is not empty. End tokens and unused ids never match.
    Tokens(RangeSet),
    /// Each of two or more operands in turn.
    Seq(Box<[Expr]>),
    /// Any one of two or more operands. Only [`Expr::NEVER`] has none.
    Alt(Box<[Expr]>),
    /// Repetition. Large bounds cost nothing: they become a counter.
    Repeat(Expr, Bounds),
    /// What the rule's body matches.
    Rule(RuleId),
    /// The labels along any path from the start to an accepting state.
    Graph(Graph),
    /// A match of the body in which the number of [`ExprKind::Tick`]s is within the bounds. Equal
    /// bodies share their states and masks, whatever the bounds. Lowering refuses a body that
    /// begins with a recursion back to this node.
    Counted(Expr, Bounds),
    /// A non-empty match of the operand, which adds one to the nearest [`ExprKind::Counted`] around
    /// it. No rule or [`ExprKind::Shared`] may stand between the two, and ticks do not nest.
    Tick(Expr),
    /// As [`ExprKind::Chars`], but each byte of the character is a tick.
    TickedBytes(RangeSet),
    /// A match of the body whose [`ExprKind::Mark`]s keep to the rules. See [`collection`].
    Collection(Expr, Arc<CollectionRules>),
    /// One symbol, which does something to the nearest [`ExprKind::Collection`] around it.
    /// No rule, count or [`ExprKind::Shared`] may stand between the two.
    Mark(MarkedSymbol, Marking),
    /// The operand, never inlined, so that all its uses share one set of masks.
    Shared(Expr),
    /// The operand, which dumps and diagrams show as this text instead.
    Described(Expr, Box<str>),
    /// What a [`module`] matches. One that has ticks stands only as the body of a count.
    Import(Module),
}

/// A finite automaton, deterministic or not, whose edges match expressions. State 0 is the start.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Graph {
    /// Each edge as `(from, label, to)`.
    pub edges: Vec<(u32, Expr, u32)>,
    /// The states in which a match may end.
    pub accepting: Vec<u32>,
}

impl Graph {
    /// The state in which every match begins.
    pub const START: u32 = 0;
}

/// A named expression.
#[derive(Clone, Debug)]
pub(crate) struct Rule {
    /// Snapshots show it, so it has to stay the same under edits elsewhere in the source.
    pub name: String,
    pub body: Expr,
    /// The bytes of the source that define the rule.
    pub span: Option<Range<usize>>,
}

/// A grammar, and the means to build one.
#[derive(Clone, Debug)]
pub(crate) struct GrammarForm {
    exprs: Interner<Expr, ExprKind>,
    rules: IdVec<RuleId, Rule>,
    /// What a whole output must match.
    pub start: Expr,
}

impl Default for GrammarForm {
    /// A grammar that matches nothing, and holds only [`Expr::EMPTY`] and [`Expr::NEVER`].
    fn default() -> Self {
        let mut exprs = Interner::default();
        exprs.intern(ExprKind::Text("".into()));
        exprs.intern(ExprKind::Alt([].into()));
        Self { exprs, rules: IdVec::default(), start: Expr::NEVER }
    }
}

impl GrammarForm {
    /// What `expr` matches.
    pub fn node(&self, expr: Expr) -> &ExprKind {
        &self.exprs[expr]
    }

    /// Every expression, operands first. That includes any that the start does not lead to.
    pub fn exprs(&self) -> impl DoubleEndedIterator<Item = Expr> + ExactSizeIterator + use<> {
        self.exprs.ids()
    }

    /// A table that holds `value` for every expression.
    pub fn table_of<T: Clone>(&self, value: T) -> IdVec<Expr, T> {
        IdVec::filled(value, self.exprs.len())
    }

    pub fn rule(&self, rule: RuleId) -> &Rule {
        &self.rules[rule]
    }

    /// Every rule, in the order declared.
    pub fn rules(&self) -> impl Iterator<Item = (RuleId, &Rule)> {
        self.rules.enumerate()
    }

    /// The span of every rule, in the order declared.
    pub fn spans_mut(&mut self) -> impl Iterator<Item = &mut Option<Range<usize>>> {
        self.rules.iter_mut().map(|rule| &mut rule.span)
    }

    /// Calls `visit` on each operand of `expr`. A rule's operand is its body.
    pub fn for_each_operand(&self, expr: Expr, mut visit: impl FnMut(Expr)) {
        match self.node(expr) {
            ExprKind::Text(_) | ExprKind::Chars(_) | ExprKind::Tokens(_) => {}
            ExprKind::TickedBytes(_) | ExprKind::Mark(..) | ExprKind::Import(_) => {}
            ExprKind::Seq(items) | ExprKind::Alt(items) => items.iter().copied().for_each(visit),
            ExprKind::Graph(graph) => {
                for &(_, label, _) in &graph.edges {
                    visit(label);
                }
            }
            ExprKind::Rule(rule) => visit(self.rule(*rule).body),
            ExprKind::Repeat(inner, _)
            | ExprKind::Counted(inner, _)
            | ExprKind::Tick(inner)
            | ExprKind::Collection(inner, _)
            | ExprKind::Shared(inner)
            | ExprKind::Described(inner, _) => visit(*inner),
        }
    }

    /// Every expression that the start leads to, once each. The walk is depth first, and takes the
    /// last operand first.
    pub fn reachable(&self) -> Vec<Expr> {
        let mut reached = Vec::new();
        let mut is_reached = self.table_of(false);
        let mut pending = vec![self.start];
        while let Some(expr) = pending.pop() {
            if !is_reached[expr] {
                is_reached[expr] = true;
                reached.push(expr);
                self.for_each_operand(expr, |operand| pending.push(operand));
            }
        }
        reached
    }
}
