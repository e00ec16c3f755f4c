//! Chooses the *parts*: the expressions that are shown as rules of their own.
//!
//! An expression is a part if it is deep, or if it is large and used more than once. That keeps
//! what is shown linear in the grammar's size, and its trees shallow enough to recurse on.

use crate::base::IdVec;
use crate::base::grammar::{Expr, ExprKind, GrammarForm};

// Snapshots depend on these three values.

/// The most levels of one shown tree. Deeper ones would be indented past reading.
const MAX_DEPTH: usize = 24;
/// About how many characters are worth repeating, to spare the reader from looking up a name.
const MAX_REPEATED_SIZE: usize = 200;
/// About how many characters a name, an operator or one range of a class takes.
const SYMBOL_SIZE: usize = 4;

/// How much room an expression takes where it is used.
#[derive(Clone, Copy)]
struct ShownExtent {
    /// In characters, roughly.
    size: usize,
    depth: usize,
}

/// Whether each expression is a part, when `roots` are the bodies that are shown.
pub(super) fn find_parts(
    grammar: &GrammarForm,
    roots: impl Iterator<Item = Expr>,
) -> IdVec<Expr, bool> {
    let uses = count_uses(grammar, roots);
    let mut is_part = grammar.table_of(false);
    // A part takes only the room of its name.
    let mut extents = grammar.table_of(ShownExtent { size: SYMBOL_SIZE, depth: 1 });
    for expr in grammar.exprs() {
        let mut extent = ShownExtent { size: own_size(grammar.node(expr)), depth: 1 };
        for_each_shown_operand(grammar, expr, |operand| {
            extent.size = extent.size.saturating_add(extents[operand].size);
            extent.depth = extent.depth.max(extents[operand].depth + 1);
        });
        if extent.depth > MAX_DEPTH || (extent.size > MAX_REPEATED_SIZE && uses[expr] > 1) {
            is_part[expr] = true;
        } else {
            extents[expr] = extent;
        }
    }
    is_part
}

/// How often each expression is a root, or an operand of one that is shown.
fn count_uses(grammar: &GrammarForm, roots: impl Iterator<Item = Expr>) -> IdVec<Expr, usize> {
    let mut uses = grammar.table_of(0);
    for root in roots {
        uses[root] += 1;
    }
    // Users come after their operands, so a count is complete by the time that it is read.
    for expr in grammar.exprs().rev() {
        if uses[expr] > 0 {
            for_each_shown_operand(grammar, expr, |operand| uses[operand] += 1);
        }
    }
    uses
}

/// A rule is shown by its name and a described expression by its text, not by their operands.
fn for_each_shown_operand(grammar: &GrammarForm, expr: Expr, visit: impl FnMut(Expr)) {
    if !matches!(grammar.node(expr), ExprKind::Rule(_) | ExprKind::Described(..)) {
        grammar.for_each_operand(expr, visit);
    }
}

/// About how many characters an expression takes without its operands.
fn own_size(kind: &ExprKind) -> usize {
    match kind {
        ExprKind::Text(text) | ExprKind::Described(_, text) => text.len(),
        ExprKind::Chars(set) | ExprKind::Tokens(set) => SYMBOL_SIZE * set.ranges().len(),
        _ => SYMBOL_SIZE,
    }
}
