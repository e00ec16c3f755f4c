//! The constructors of rules and expressions.
//!
//! Each one folds away the trivial cases, such as a sequence of one item or one that holds
//! [`Expr::NEVER`]. So a front end need not test for them, and a later pass never meets them.

use super::collection::{CollectionRules, MarkedSymbol, Marking};
use super::module::Module;
use super::{Bounds, Expr, ExprKind, GrammarForm, Graph, RangeSet, Rule, RuleId};
use std::ops::Range;

impl GrammarForm {
    /// Adds a rule that matches nothing until it is [defined](Self::define).
    pub fn declare(&mut self, name: impl Into<String>, span: Option<Range<usize>>) -> RuleId {
        self.rules.push(Rule { name: name.into(), body: Expr::NEVER, span })
    }

    /// Gives a rule its body, which may refer to the rule.
    pub fn define(&mut self, rule: RuleId, body: Expr) {
        self.rules[rule].body = body;
    }

    /// A match of `rule`, which need not be defined yet.
    pub fn reference(&mut self, rule: RuleId) -> Expr {
        self.exprs.intern(ExprKind::Rule(rule))
    }

    /// Declares, defines and refers to a rule in one step.
    pub fn named(&mut self, name: impl Into<String>, body: Expr) -> Expr {
        let rule = self.declare(name, None);
        self.define(rule, body);
        self.reference(rule)
    }

    /// Exactly `text`.
    pub fn text(&mut self, text: &str) -> Expr {
        self.exprs.intern(ExprKind::Text(text.into()))
    }

    /// One character of `set`. Surrogates and values past U+10FFFF are dropped.
    pub fn chars(&mut self, set: &RangeSet) -> Expr {
        let set = set.intersect(&RangeSet::any_char());
        if set.is_empty() {
            return Expr::NEVER;
        }
        self.exprs.intern(ExprKind::Chars(set))
    }

    /// One whole token of `ids`.
    pub fn tokens(&mut self, ids: RangeSet) -> Expr {
        if ids.is_empty() {
            return Expr::NEVER;
        }
        self.exprs.intern(ExprKind::Tokens(ids))
    }

    /// Each of `items` in turn.
    pub fn seq(&mut self, items: impl IntoIterator<Item = Expr>) -> Expr {
        let items: Vec<_> = items.into_iter().filter(|&item| item != Expr::EMPTY).collect();
        match items[..] {
            [] => Expr::EMPTY,
            [only] => only,
            _ if items.contains(&Expr::NEVER) => Expr::NEVER,
            _ => self.exprs.intern(ExprKind::Seq(items.into())),
        }
    }

    /// Any one of `items`.
    pub fn alt(&mut self, items: impl IntoIterator<Item = Expr>) -> Expr {
        let items: Vec<_> = items.into_iter().filter(|&item| item != Expr::NEVER).collect();
        match items[..] {
            [] => Expr::NEVER,
            [only] => only,
            _ => self.exprs.intern(ExprKind::Alt(items.into())),
        }
    }

    /// From `min` to `max` matches of `item`; nothing matches if `min > max`.
    pub fn repeat(&mut self, item: Expr, min: u64, max: Option<u64>) -> Expr {
        let bounds = Bounds { min, max };
        if bounds.is_reversed() {
            return Expr::NEVER;
        }
        if item == Expr::EMPTY || max == Some(0) {
            return Expr::EMPTY;
        }
        if item == Expr::NEVER {
            return if min == 0 { Expr::EMPTY } else { Expr::NEVER };
        }
        if min == 1 && max == Some(1) {
            return item;
        }
        self.exprs.intern(ExprKind::Repeat(item, bounds))
    }

    /// `item?`
    pub fn optional(&mut self, item: Expr) -> Expr {
        self.repeat(item, 0, Some(1))
    }

    /// `item*`
    pub fn star(&mut self, item: Expr) -> Expr {
        self.repeat(item, 0, None)
    }

    /// `item+`
    pub fn plus(&mut self, item: Expr) -> Expr {
        self.repeat(item, 1, None)
    }

    /// See [`ExprKind::Graph`].
    pub fn graph(&mut self, mut graph: Graph) -> Expr {
        if graph.accepting.is_empty() {
            return Expr::NEVER;
        }
        graph.edges.retain(|&(_, label, _)| label != Expr::NEVER);
        self.exprs.intern(ExprKind::Graph(graph))
    }

    /// See [`ExprKind::Counted`]; nothing matches if `min > max`.
    pub fn counted(&mut self, body: Expr, min: u64, max: Option<u64>) -> Expr {
        let bounds = Bounds { min, max };
        if body == Expr::NEVER || bounds.is_reversed() {
            return Expr::NEVER;
        }
        self.exprs.intern(ExprKind::Counted(body, bounds))
    }

    /// See [`ExprKind::Tick`].
    pub fn tick(&mut self, item: Expr) -> Expr {
        match item {
            Expr::EMPTY | Expr::NEVER => Expr::NEVER,
            _ => self.exprs.intern(ExprKind::Tick(item)),
        }
    }

    /// See [`ExprKind::TickedBytes`].
    pub fn ticked_bytes(&mut self, set: &RangeSet) -> Expr {
        let set = set.intersect(&RangeSet::any_char());
        if set.is_empty() { Expr::NEVER } else { self.exprs.intern(ExprKind::TickedBytes(set)) }
    }

    /// See [`ExprKind::Collection`].
    pub fn collection(&mut self, body: Expr, rules: CollectionRules) -> Expr {
        if body == Expr::NEVER || rules.size.is_reversed() {
            return Expr::NEVER;
        }
        self.exprs.intern(ExprKind::Collection(body, rules.into()))
    }

    /// Exactly `text`, with an [`ExprKind::Mark`] on its last character, which must be ASCII.
    pub fn marked(&mut self, text: &str, marking: impl Into<Marking>) -> Expr {
        let (start, last) = text.split_at(text.len() - 1);
        let start = self.text(start);
        let last = ExprKind::Mark(MarkedSymbol::Byte(last.as_bytes()[0]), marking.into());
        let last = self.exprs.intern(last);
        self.seq([start, last])
    }

    /// One whole token of `ids`, with an [`ExprKind::Mark`] on it.
    pub fn marked_token(&mut self, ids: &RangeSet, marking: Marking) -> Expr {
        let marks = ids.values().map(|id| ExprKind::Mark(MarkedSymbol::Token(id), marking));
        let marks: Vec<_> = marks.map(|mark| self.exprs.intern(mark)).collect();
        self.alt(marks)
    }

    /// See [`ExprKind::Shared`].
    pub fn shared(&mut self, item: Expr) -> Expr {
        match item {
            Expr::EMPTY | Expr::NEVER => item,
            _ => self.exprs.intern(ExprKind::Shared(item)),
        }
    }

    /// See [`ExprKind::Import`].
    pub fn import(&mut self, module: &Module) -> Expr {
        match module.form.start {
            start @ (Expr::EMPTY | Expr::NEVER) => start,
            _ => self.exprs.intern(ExprKind::Import(module.clone())),
        }
    }

    /// See [`ExprKind::Described`].
    pub fn described(&mut self, item: Expr, text: &str) -> Expr {
        match item {
            Expr::EMPTY | Expr::NEVER => item,
            _ => self.exprs.intern(ExprKind::Described(item, text.into())),
        }
    }
}
