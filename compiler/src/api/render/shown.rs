//! A grammar as a reader sees it: named rules, each a shallow tree. Dumps and diagrams show this.
//!
//! Rules come in order of name and nothing has a grammar-wide number, so an edit to one rule
//! leaves the others as they were. A large [part](super::parts) of a rule follows it as a rule of
//! its own: the parts that `value` is the first to use are `value~1`, `value~2` and so on.

use super::names::{NamedRule, reachable_rules, state_names};
use super::parts::find_parts;
use super::{collection, gbnf};
use crate::base::IdVec;
use crate::base::grammar::{Bounds, Expr, ExprKind, GrammarForm, Graph, RuleId};
use rustc_hash::FxHashMap;
use sgc_runtime::Vocabulary;
use std::collections::VecDeque;

pub(super) struct ShownRule {
    pub name: String,
    pub body: ShownExpr,
}

/// An expression as it is shown. Every text in it has been escaped.
pub(super) enum ShownExpr {
    /// Text, a class of characters or a token, in GBNF's notation.
    Terminal(String),
    /// The name of a rule.
    Name(String),
    /// A front end's own words, on one line or several.
    Description(String),
    Seq(Vec<ShownExpr>),
    Alt(Vec<ShownExpr>),
    Repeat(Box<ShownExpr>, Bounds),
    /// An operator that GBNF lacks, such as `tick`.
    Apply {
        operator: String,
        operand: Box<ShownExpr>,
    },
    /// An automaton that begins in the state called `start`.
    Automaton {
        edges: Vec<ShownEdge>,
        accepting: Vec<String>,
    },
}

/// An edge of an automaton, with its states by name.
pub(super) struct ShownEdge {
    pub from: String,
    pub label: ShownExpr,
    pub to: String,
}

/// The start, and then every rule that it reaches.
pub(super) fn shown_rules(grammar: &GrammarForm, vocabulary: &Vocabulary) -> Vec<ShownRule> {
    let mut roots = vec![PendingRule { name: "<start>".to_owned(), body: grammar.start }];
    let mut rule_names = FxHashMap::default();
    for NamedRule { name, id } in reachable_rules(grammar) {
        roots.push(PendingRule { name: name.clone(), body: grammar.rule(id).body });
        rule_names.insert(id, name);
    }
    let mut builder = ShownRuleBuilder {
        grammar,
        vocabulary,
        rule_names,
        is_part: find_parts(grammar, roots.iter().map(|root| root.body)),
        part_names: FxHashMap::default(),
        owner: String::new(),
        owner_part_count: 0,
        queue: VecDeque::new(),
    };
    roots.into_iter().flat_map(|root| builder.rule_and_parts(root)).collect()
}

/// A rule or a part that has a name, and is still to be shown.
struct PendingRule {
    name: String,
    body: Expr,
}

struct ShownRuleBuilder<'a> {
    grammar: &'a GrammarForm,
    vocabulary: &'a Vocabulary,
    rule_names: FxHashMap<RuleId, String>,
    is_part: IdVec<Expr, bool>,
    /// The names of the parts met so far.
    part_names: FxHashMap<Expr, String>,
    /// The name of the grammar's rule that is being shown, which new parts are named after.
    owner: String,
    owner_part_count: usize,
    queue: VecDeque<PendingRule>,
}

impl ShownRuleBuilder<'_> {
    /// `rule`, and then the parts that it is the first to use.
    fn rule_and_parts(&mut self, rule: PendingRule) -> Vec<ShownRule> {
        self.owner.clone_from(&rule.name);
        self.owner_part_count = 0;
        self.queue.push_back(rule);
        let mut shown = Vec::new();
        while let Some(PendingRule { name, body }) = self.queue.pop_front() {
            shown.push(ShownRule { name, body: self.in_full(body) });
        }
        shown
    }

    /// `expr` where it is used: by name if it is a part, and otherwise in full.
    fn operand(&mut self, expr: Expr) -> ShownExpr {
        if !self.is_part[expr] {
            return self.in_full(expr);
        }
        let name = self.part_names.entry(expr).or_insert_with(|| {
            self.owner_part_count += 1;
            let name = format!("{}~{}", self.owner, self.owner_part_count);
            self.queue.push_back(PendingRule { name: name.clone(), body: expr });
            name
        });
        ShownExpr::Name(name.clone())
    }

    fn operands(&mut self, exprs: &[Expr]) -> Vec<ShownExpr> {
        exprs.iter().map(|&expr| self.operand(expr)).collect()
    }

    fn in_full(&mut self, expr: Expr) -> ShownExpr {
        match self.grammar.node(expr) {
            ExprKind::Text(text) => ShownExpr::Terminal(gbnf::string(text)),
            ExprKind::Chars(set) => ShownExpr::Terminal(gbnf::class(set)),
            ExprKind::Tokens(ids) => ShownExpr::Terminal(gbnf::tokens(ids, self.vocabulary)),
            ExprKind::Alt(items) if items.is_empty() => ShownExpr::Terminal("[]".into()),
            ExprKind::Seq(items) => ShownExpr::Seq(self.operands(items)),
            ExprKind::Alt(items) => ShownExpr::Alt(self.operands(items)),
            ExprKind::Repeat(item, bounds) => {
                ShownExpr::Repeat(self.operand(*item).into(), *bounds)
            }
            ExprKind::Rule(rule) => ShownExpr::Name(self.rule_names[rule].clone()),
            ExprKind::Graph(graph) => self.automaton(graph),
            ExprKind::Counted(body, bounds) => {
                self.apply(format!("count{}", gbnf::braces(*bounds)), *body)
            }
            ExprKind::Tick(item) => self.apply("tick".into(), *item),
            ExprKind::TickedBytes(set) => {
                ShownExpr::Terminal(format!("tick-each-byte({})", gbnf::class(set)))
            }
            ExprKind::Collection(body, rules) => self.apply(collection::operator(rules), *body),
            &ExprKind::Mark(symbol, marking) => {
                ShownExpr::Terminal(collection::mark(symbol, marking, self.vocabulary))
            }
            ExprKind::Import(_) => unreachable!("only a compile has modules"),
            ExprKind::Shared(item) => self.operand(*item),
            ExprKind::Described(_, text) => {
                let lines: Vec<_> = text.split('\n').map(gbnf::escape_invisible).collect();
                ShownExpr::Description(lines.join("\n"))
            }
        }
    }

    fn apply(&mut self, operator: String, operand: Expr) -> ShownExpr {
        ShownExpr::Apply { operator, operand: self.operand(operand).into() }
    }

    fn automaton(&mut self, graph: &Graph) -> ShownExpr {
        let names = state_names(self.grammar, graph);
        let name_of = |state: u32| names[&state].clone();
        let mut edges = Vec::new();
        for &(from, label, to) in &graph.edges {
            let label = self.operand(label);
            edges.push(ShownEdge { from: name_of(from), label, to: name_of(to) });
        }
        let accepting = graph.accepting.iter().copied().map(name_of).collect();
        ShownExpr::Automaton { edges, accepting }
    }
}
