//! Outlines the large expressions that inlining would copy.
//!
//! What counts is not how often an expression is used, but how many different places its uses go on
//! to. In `"a" big | "b" big` both uses go on to the end, so they share one inlined copy. In
//! `big "," big` they do not, so `big` is outlined. One pass, users first, hands each expression's
//! [`Continuation`] down to its operands.

use super::Plan;
use crate::base::IdVec;
use crate::base::grammar::{Expr, ExprKind, GrammarForm};

/// The most items in a sequence that is copied because it [opens with a word](opens_with_word).
const MAX_COPIED_ITEMS: usize = 8;
/// The most rules and descriptions that are followed, one inside another, to find that sequence.
const MAX_NAMES_FOLLOWED: usize = 7;

/// Where the uses of an expression go on to.
#[derive(Clone, Copy, PartialEq)]
enum Continuation {
    /// One place inside this expression: a gap in a sequence, a state of a graph, or a loop's end.
    Inside(Expr, u32),
    /// The end of the unit that this expression is.
    EndOfUnit(Expr),
    /// The end of a tick of this expression.
    EndOfTick(Expr),
    /// The end of the counted unit that has this body.
    EndOfCount(Expr),
    /// Several places.
    Many,
    /// Some use has to be a call, unless the expression is small.
    Called,
}

impl Continuation {
    /// The continuation of an expression that has these two uses.
    fn merge(self, other: Self) -> Self {
        if self == Self::Called || other == Self::Called {
            Self::Called
        } else if self == other {
            self
        } else {
            Self::Many
        }
    }

    /// The continuation of an operand that ends at `place` inside `expr`, whose own is `self`. If
    /// `expr` is copied, then so is that place.
    fn inside(self, expr: Expr, place: u32) -> Self {
        match self {
            Self::Many | Self::Called => Self::Called,
            _ => Self::Inside(expr, place),
        }
    }
}

/// `order` has the expressions that the start leads to, operands first.
pub(super) fn outline_what_would_be_copied(plan: &mut Plan, grammar: &GrammarForm, order: &[Expr]) {
    let mut continuations = grammar.table_of(None);
    for &expr in order.iter().rev() {
        let mut after = continuations[expr].unwrap_or(Continuation::EndOfUnit(expr));
        let would_be_copied = match after {
            Continuation::Called => true,
            Continuation::Many => !opens_with_word(grammar, expr),
            _ => false,
        };
        if would_be_copied && !plan.is_small(expr) && !plan.facts[expr].has_tick {
            plan.facts[expr].is_outlined = true;
        }
        if plan.is_outlined(expr) {
            after = Continuation::EndOfUnit(expr);
        }
        add_uses_of_operands(plan, grammar, expr, after, &mut continuations);
    }
}

/// Records where each operand of `expr` goes on to, given that `expr` goes on to `after`.
fn add_uses_of_operands(
    plan: &Plan,
    grammar: &GrammarForm,
    expr: Expr,
    after: Continuation,
    continuations: &mut IdVec<Expr, Option<Continuation>>,
) {
    let mut add_use = |operand: Expr, next: Continuation| {
        let merged = continuations[operand].map_or(next, |known| known.merge(next));
        continuations[operand] = Some(merged);
    };
    let after_tick = |item| {
        if plan.ticks_by_call(item) { Continuation::Called } else { Continuation::EndOfTick(item) }
    };
    match grammar.node(expr) {
        ExprKind::Seq(items) => {
            for (index, &item) in items.iter().enumerate() {
                let is_last = index + 1 == items.len();
                if is_last && after != Continuation::Many {
                    add_use(item, after);
                } else {
                    add_use(item, after.inside(expr, index as u32));
                }
            }
        }
        ExprKind::Graph(graph) => {
            for &(_, label, to) in &graph.edges {
                add_use(label, after.inside(expr, to));
            }
        }
        ExprKind::Repeat(item, bounds) => {
            let next = match plan.unrolled_copies(*item, *bounds) {
                Some(1) if bounds.max.is_some() => after,
                Some(1) => after.inside(expr, 0),
                Some(_) => Continuation::Called,
                None => after_tick(*item),
            };
            add_use(*item, next);
        }
        ExprKind::Counted(body, _) => add_use(*body, Continuation::EndOfCount(*body)),
        ExprKind::Collection(body, _) => add_use(*body, Continuation::EndOfUnit(expr)),
        ExprKind::Tick(item) => add_use(*item, after_tick(*item)),
        _ => grammar.for_each_operand(expr, |operand| add_use(operand, after)),
    }
}

/// Whether `expr` is a short sequence that begins with a fixed text of several bytes, as a key and
/// its value do. Copying that text, and calling the rest, lets it be told from its neighbours
/// without trying each in a frame of its own.
fn opens_with_word(grammar: &GrammarForm, mut expr: Expr) -> bool {
    for _ in 0..=MAX_NAMES_FOLLOWED {
        match grammar.node(expr) {
            ExprKind::Rule(rule) => expr = grammar.rule(*rule).body,
            ExprKind::Described(inner, _) => expr = *inner,
            ExprKind::Seq(items) if items.len() <= MAX_COPIED_ITEMS => {
                return matches!(grammar.node(items[0]), ExprKind::Text(text) if text.len() > 1);
            }
            _ => return false,
        }
    }
    false
}
