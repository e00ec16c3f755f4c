//! The grammar form: what every front end produces, and all that the later passes see.
//!
//! A grammar is any context-free grammar over characters and whole tokens. Expressions live in an
//! arena and are interned, so equal ones have equal ids. An expression refers only to earlier ones
//! (recursion goes through [`Node::Rule`]), so a pass can visit them in id order with no recursion.
//!
//! Rules only give names. Lowering decides what is inlined and what gets a stack frame.

mod diagram;
mod dump;
mod outline;
mod ranges;

use crate::Diagnostic;
pub(crate) use ranges::RangeSet;
use rustc_hash::FxHashMap;
use sgc_runtime::internal::automaton::MAX_BOUND;
use std::ops::Range;
use std::rc::Rc;

/// An expression of one [`Grammar`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Expr(u32);

impl Expr {
    /// Matches the empty text.
    pub const EMPTY: Self = Self(0);
    /// Matches nothing.
    pub const NEVER: Self = Self(1);

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A rule of one [`Grammar`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct RuleId(u32);

impl RuleId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// Inclusive bounds on a count, with `min <= max`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Bounds {
    pub min: u64,
    pub max: Option<u64>,
}

impl Bounds {
    /// The bounds of a repetition as a source gives them. The caller places the error.
    pub fn checked(min: u64, max: Option<u64>) -> Result<Self, Diagnostic> {
        if let Some(max) = max.filter(|&max| max < min) {
            let message = format!("the repetition's minimum {min} is above its maximum {max}");
            let error = Diagnostic::new("reversed-bounds", message);
            return Err(error.with_help("write the smaller number first"));
        }
        if min > MAX_BOUND.into() {
            let message = format!("a minimum count of {min} is over the limit of {MAX_BOUND}");
            return Err(Diagnostic::new("count-too-large", message));
        }
        Ok(Self { min, max })
    }
}

/// What an [`Expr`] matches.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Node {
    /// Exactly this text.
    Text(Box<str>),
    /// One character of the set, which holds no surrogate.
    Chars(RangeSet),
    /// One whole token, by id. End tokens and unused ids never match.
    Tokens(RangeSet),
    Seq(Box<[Expr]>),
    Alt(Box<[Expr]>),
    /// Repetition. Large bounds cost nothing: they become a counter.
    Repeat(Expr, Bounds),
    Rule(RuleId),
    Graph(Graph),
    /// A match of the body in which the number of [`Node::Tick`]s is within the bounds. Equal
    /// bodies share their states and masks, whatever the bounds. The body may not begin with a
    /// recursion back to this node.
    Counted(Expr, Bounds),
    /// A non-empty match of the operand, which adds one to the nearest [`Node::Counted`] around
    /// it. No rule or [`Node::Shared`] may stand between the two, and ticks do not nest.
    Tick(Expr),
    /// The operand, never inlined, so that all its uses share one set of masks.
    Shared(Expr),
    /// The operand, which dumps and diagrams show as this text instead.
    Described(Expr, Box<str>),
}

/// A finite automaton, deterministic or not, whose edges match expressions. State 0 is the start.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Graph {
    /// `(from, label, to)`
    pub edges: Vec<(u32, Expr, u32)>,
    pub accepting: Vec<u32>,
}

/// A named expression.
#[derive(Clone, Debug)]
pub(crate) struct Rule {
    /// Stable under edits elsewhere in the source, because snapshots show it.
    pub name: String,
    pub body: Expr,
    /// The bytes of the source that define the rule.
    pub span: Option<Range<usize>>,
}

/// A grammar, and the means to build one.
#[derive(Clone, Debug)]
pub(crate) struct Grammar {
    nodes: Vec<Rc<Node>>,
    interned: FxHashMap<Rc<Node>, Expr>,
    rules: Vec<Rule>,
    /// What a whole output must match.
    pub start: Expr,
}

impl Default for Grammar {
    fn default() -> Self {
        let mut grammar = Self {
            nodes: Vec::new(),
            interned: FxHashMap::default(),
            rules: Vec::new(),
            start: Expr::NEVER,
        };
        grammar.intern(Node::Text("".into()));
        grammar.intern(Node::Alt([].into()));
        grammar
    }
}

impl Grammar {
    pub fn node(&self, expr: Expr) -> &Node {
        &self.nodes[expr.index()]
    }

    /// Every expression, operands first.
    pub fn exprs(&self) -> impl DoubleEndedIterator<Item = Expr> + ExactSizeIterator + use<> {
        (0..self.nodes.len() as u32).map(Expr)
    }

    pub fn rule(&self, rule: RuleId) -> &Rule {
        &self.rules[rule.index()]
    }

    /// Every rule, in the order declared.
    pub fn rules(&self) -> impl Iterator<Item = (RuleId, &Rule)> {
        (0..).map(RuleId).zip(&self.rules)
    }

    /// The span of every rule, in the order declared.
    pub fn spans_mut(&mut self) -> impl Iterator<Item = &mut Option<Range<usize>>> {
        self.rules.iter_mut().map(|rule| &mut rule.span)
    }

    /// Calls `visit` on each operand of `expr`. A rule's operand is its body.
    pub fn for_each_operand(&self, expr: Expr, mut visit: impl FnMut(Expr)) {
        match self.node(expr) {
            Node::Text(_) | Node::Chars(_) | Node::Tokens(_) => {}
            Node::Seq(items) | Node::Alt(items) => items.iter().copied().for_each(visit),
            Node::Graph(graph) => graph.edges.iter().for_each(|edge| visit(edge.1)),
            Node::Rule(rule) => visit(self.rule(*rule).body),
            Node::Repeat(inner, _)
            | Node::Counted(inner, _)
            | Node::Tick(inner)
            | Node::Shared(inner)
            | Node::Described(inner, _) => visit(*inner),
        }
    }

    /// Adds a rule that matches nothing until it is [defined](Self::define).
    pub fn declare(&mut self, name: impl Into<String>, span: Option<Range<usize>>) -> RuleId {
        let (name, body) = (name.into(), Expr::NEVER);
        self.rules.push(Rule { name, body, span });
        RuleId(self.rules.len() as u32 - 1)
    }

    pub fn define(&mut self, rule: RuleId, body: Expr) {
        self.rules[rule.index()].body = body;
    }

    pub fn reference(&mut self, rule: RuleId) -> Expr {
        self.intern(Node::Rule(rule))
    }

    /// Declares, defines and refers to a rule in one step.
    pub fn named(&mut self, name: impl Into<String>, body: Expr) -> Expr {
        let rule = self.declare(name, None);
        self.define(rule, body);
        self.reference(rule)
    }

    pub fn text(&mut self, text: &str) -> Expr {
        self.intern(Node::Text(text.into()))
    }

    /// One character of `set`. Surrogates and values past U+10FFFF are dropped.
    pub fn chars(&mut self, set: &RangeSet) -> Expr {
        match set.intersect(&RangeSet::any_char()) {
            set if set.is_empty() => Expr::NEVER,
            set => self.intern(Node::Chars(set)),
        }
    }

    pub fn tokens(&mut self, ids: RangeSet) -> Expr {
        if ids.is_empty() {
            return Expr::NEVER;
        }
        self.intern(Node::Tokens(ids))
    }

    pub fn seq(&mut self, items: impl IntoIterator<Item = Expr>) -> Expr {
        let items: Vec<_> = items.into_iter().filter(|&e| e != Expr::EMPTY).collect();
        match items[..] {
            [] => Expr::EMPTY,
            [only] => only,
            _ if items.contains(&Expr::NEVER) => Expr::NEVER,
            _ => self.intern(Node::Seq(items.into())),
        }
    }

    pub fn alt(&mut self, items: impl IntoIterator<Item = Expr>) -> Expr {
        let items: Vec<_> = items.into_iter().filter(|&e| e != Expr::NEVER).collect();
        match items[..] {
            [only] => only,
            _ => self.intern(Node::Alt(items.into())),
        }
    }

    /// From `min` to `max` matches of `item`; nothing matches if `min > max`.
    pub fn repeat(&mut self, item: Expr, min: u64, max: Option<u64>) -> Expr {
        match (item, min, max) {
            (_, _, Some(max)) if min > max => Expr::NEVER,
            (Expr::EMPTY, ..) | (_, _, Some(0)) | (Expr::NEVER, 0, _) => Expr::EMPTY,
            (Expr::NEVER, ..) | (_, 1, Some(1)) => item,
            _ => self.intern(Node::Repeat(item, Bounds { min, max })),
        }
    }

    pub fn optional(&mut self, item: Expr) -> Expr {
        self.repeat(item, 0, Some(1))
    }

    pub fn star(&mut self, item: Expr) -> Expr {
        self.repeat(item, 0, None)
    }

    pub fn plus(&mut self, item: Expr) -> Expr {
        self.repeat(item, 1, None)
    }

    pub fn graph(&mut self, mut graph: Graph) -> Expr {
        graph.edges.retain(|edge| edge.1 != Expr::NEVER);
        if graph.accepting.is_empty() {
            return Expr::NEVER;
        }
        self.intern(Node::Graph(graph))
    }

    /// See [`Node::Counted`]; nothing matches if `min > max`.
    pub fn counted(&mut self, body: Expr, min: u64, max: Option<u64>) -> Expr {
        if body == Expr::NEVER || max.is_some_and(|max| min > max) {
            return Expr::NEVER;
        }
        self.intern(Node::Counted(body, Bounds { min, max }))
    }

    /// See [`Node::Tick`].
    pub fn tick(&mut self, item: Expr) -> Expr {
        match item {
            Expr::EMPTY | Expr::NEVER => Expr::NEVER,
            _ => self.intern(Node::Tick(item)),
        }
    }

    /// See [`Node::Shared`].
    pub fn shared(&mut self, item: Expr) -> Expr {
        match item {
            Expr::EMPTY | Expr::NEVER => item,
            _ => self.intern(Node::Shared(item)),
        }
    }

    /// See [`Node::Described`].
    pub fn described(&mut self, item: Expr, text: &str) -> Expr {
        match item {
            Expr::EMPTY | Expr::NEVER => item,
            _ => self.intern(Node::Described(item, text.into())),
        }
    }

    fn intern(&mut self, node: Node) -> Expr {
        if let Some(&expr) = self.interned.get(&node) {
            return expr;
        }
        let (expr, node) = (Expr(self.nodes.len() as u32), Rc::new(node));
        self.nodes.push(Rc::clone(&node));
        self.interned.insert(node, expr);
        expr
    }
}
