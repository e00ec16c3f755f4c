//! Finds the *nullable* expressions: those that match the empty text.
//!
//! One pass, operands first, settles a grammar with no cycle. An operand that closes a cycle is
//! taken as not nullable at first. If it turns out to be, its users are looked at again, and so on
//! outwards. In `a ::= "" | b` and `b ::= a a`, the second look finds that `b` is nullable.

use super::OperandsFirst;
use crate::backend::lower::fragment::Fragment;
use crate::base::IdVec;
use crate::base::grammar::{Expr, ExprKind, GrammarForm, Graph};
use std::collections::BTreeSet;

/// One use of an operand.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct OperandUse {
    operand: Expr,
    /// Where the expression that uses it stands in [`OperandsFirst::exprs`].
    user_position: usize,
}

pub(super) fn find(grammar: &GrammarForm, order: &OperandsFirst) -> IdVec<Expr, bool> {
    let mut is_nullable = grammar.table_of(false);
    let mut uses = Vec::new();
    for (user_position, &expr) in order.exprs.iter().enumerate() {
        is_nullable[expr] = matches_empty(grammar, expr, &is_nullable);
        grammar.for_each_operand(expr, |operand| uses.push(OperandUse { operand, user_position }));
    }

    let mut stale = BTreeSet::new();
    for &OperandUse { operand, user_position } in &uses {
        if order.closes_cycle[operand] && is_nullable[operand] {
            stale.insert(user_position);
        }
    }
    if !stale.is_empty() {
        uses.sort_unstable();
    }
    while let Some(position) = stale.pop_first() {
        let expr = order.exprs[position];
        if !is_nullable[expr] && matches_empty(grammar, expr, &is_nullable) {
            is_nullable[expr] = true;
            let first_use = uses.partition_point(|used| used.operand < expr);
            let its_uses = uses[first_use..].iter().take_while(|used| used.operand == expr);
            stale.extend(its_uses.map(|used| used.user_position));
        }
    }
    is_nullable
}

/// Whether `expr` is nullable, going by what is known of its operands.
fn matches_empty(grammar: &GrammarForm, expr: Expr, is_nullable: &IdVec<Expr, bool>) -> bool {
    match grammar.node(expr) {
        ExprKind::Text(text) => text.is_empty(),
        ExprKind::Chars(_) | ExprKind::Tokens(_) | ExprKind::Tick(_) => false,
        ExprKind::TickedBytes(_) | ExprKind::Collection(..) | ExprKind::Mark(..) => false,
        ExprKind::Seq(items) => items.iter().all(|&item| is_nullable[item]),
        ExprKind::Alt(items) => items.iter().any(|&item| is_nullable[item]),
        ExprKind::Repeat(item, bounds) => bounds.min == 0 || is_nullable[*item],
        ExprKind::Counted(body, bounds) => bounds.min == 0 && is_nullable[*body],
        ExprKind::Rule(rule) => is_nullable[grammar.rule(*rule).body],
        ExprKind::Shared(inner) | ExprKind::Described(inner, _) => is_nullable[*inner],
        ExprKind::Import(module) => Fragment::of(module).exports.matches_empty,
        ExprKind::Graph(graph) => has_empty_path(graph, is_nullable),
    }
}

/// Whether nullable edges lead from the start of `graph` to an accepting state.
fn has_empty_path(graph: &Graph, is_nullable: &IdVec<Expr, bool>) -> bool {
    let mut nullable_edges = BTreeSet::new();
    for &(from, label, to) in &graph.edges {
        if is_nullable[label] {
            nullable_edges.insert((from, to));
        }
    }
    let mut reached = BTreeSet::from([Graph::START]);
    let mut pending = vec![Graph::START];
    while let Some(from) = pending.pop() {
        for &(_, to) in nullable_edges.range((from, 0)..=(from, u32::MAX)) {
            if reached.insert(to) {
                pending.push(to);
            }
        }
    }
    graph.accepting.iter().any(|state| reached.contains(state))
}
