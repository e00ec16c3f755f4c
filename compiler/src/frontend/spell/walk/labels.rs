//! Labels: the words that a snapshot shows in place of an expression.
//!
//! A label says all that its expression allows, and depends on nothing else in the schema. So a
//! snapshot changes where the schema did, and nowhere else. These are some labels:
//!
//! ```text
//! "a" | "b" | null
//! [...integer(>= 0)](size 1 to 3)
//! {
//!   "card"?: json-string
//!   "address"?: defs.address
//!   where not has "card" or has "address"
//! }
//! ```
//!
//! Constants, keys and brackets appear as in JSON, whatever the notation. The other marks (`?`, `...`, `|`
//! and `where`) are the labels' own.

use crate::base::Code;
use crate::base::grammar::{Bounds, Expr, GrammarForm};
use crate::frontend::schema::algebra::{Algebra, Layout, Result, Term, TermKind, Type};
use crate::frontend::schema::wording::{describe_alternatives, describe_size, negation};
use crate::frontend::spell::quoting;
use rustc_hash::FxHashSet;
use sgc_spec::json::quote;
use std::collections::BTreeSet;
use std::rc::Rc;

/// The bytes of a label that may stand inside another one: about a line of a snapshot. An expression
/// with a longer label gets a rule, whose name stands for it.
const MAX_SHORT_LABEL: usize = 100;
/// The levels of `and` and `or` in a condition that is put in words. Deeper ones would be harder to
/// read than the grammar itself, which a snapshot then shows.
const MAX_CONDITION_DEPTH: usize = 4;

/// An expression, with the words that stand for it inside another's label.
#[derive(Clone)]
pub(super) struct LabelledExpr {
    pub expr: Expr,
    /// Empty if the expression cannot be put in a few words.
    pub label: Rc<str>,
}

impl LabelledExpr {
    pub fn new(expr: Expr, label: impl Into<Rc<str>>) -> Self {
        Self { expr, label: label.into() }
    }

    pub fn unlabelled(expr: Expr) -> Self {
        Self::new(expr, "")
    }

    /// `expr`, which snapshots show as `label` wherever it stands.
    pub fn described(grammar: &mut GrammarForm, expr: Expr, label: String) -> Self {
        Self::new(grammar.described(expr, &label), label)
    }

    /// Any one of the options.
    pub fn union(grammar: &mut GrammarForm, options: &[Self]) -> Self {
        if let [only] = options {
            return only.clone();
        }
        let mut seen = FxHashSet::default();
        let mut exprs = Vec::new();
        let mut labels = Vec::new();
        for option in options {
            if option.expr != Expr::NEVER && seen.insert(option.expr) {
                exprs.push(option.expr);
                labels.push(&*option.label);
            }
        }
        Self::new(grammar.alt(exprs), labels.join(" | "))
    }

    pub fn has_long_label(&self) -> bool {
        self.label.len() > MAX_SHORT_LABEL
    }

    pub fn has_short_label(&self) -> bool {
        !self.label.is_empty() && !self.has_long_label()
    }
}

/// The labels of all that each slot of a layout can hold.
pub(super) struct SlotLabels {
    /// By position, so the last set is the tail's.
    by_position: Vec<BTreeSet<Rc<str>>>,
}

impl SlotLabels {
    pub fn new(layout: &Layout) -> Self {
        Self { by_position: vec![BTreeSet::new(); layout.slots.len() + 1] }
    }

    pub fn insert(&mut self, position: usize, label: Rc<str>) {
        self.by_position[position].insert(label);
    }

    /// The label of the whole: an array on one line, or an object with a line for each member and
    /// condition.
    pub fn container_label(&self, layout: &Layout, conditions: &[String], size: Bounds) -> String {
        let tail = &self.by_position[layout.slots.len()];
        let mut lines = Vec::new();
        for (slot, labels) in layout.slots.iter().zip(&self.by_position) {
            if let Some(name) = slot.key.name()
                && labels.is_empty()
                && !tail.is_empty()
            {
                // Without this line, the tail would seem to allow the key.
                lines.push(format!("{}?: never", quoting::JSON.write(name)));
            }
            lines.extend(labels.iter().map(|label| label.to_string()));
        }
        lines.extend(tail.iter().map(|label| format!("...{label}")));
        lines.extend(conditions.iter().map(|condition| format!("where {condition}")));

        let inside = if layout.kind == Type::Array || lines.is_empty() {
            lines.join(", ")
        } else {
            format!("\n  {}\n", lines.join("\n  "))
        };
        let [open, close] = if layout.kind == Type::Array { ["[", "]"] } else { ["{", "}"] };
        let label = [open, &inside, close].concat();
        match describe_size(size) {
            Some(size) => format!("{label}(size {size})"),
            None => label,
        }
    }
}

/// Each conjunct of a layout's conditions in words, if all are short and about keys and scalars.
pub(super) fn describe_conditions(
    algebra: &mut Algebra<'_>,
    conditions: Term,
) -> Result<Option<Vec<String>>> {
    let conjuncts = algebra.conjuncts(conditions);
    conjuncts.into_iter().map(|conjunct| describe_condition(algebra, conjunct, 0)).collect()
}

/// `depth` is how many levels of `and` and `or` stand around the condition.
fn describe_condition(
    algebra: &mut Algebra<'_>,
    condition: Term,
    depth: usize,
) -> Result<Option<String>> {
    algebra.spend(1)?;
    let node = algebra.node(condition);
    let is_positive = condition.is_positive();
    let not = negation(condition);
    match &*node {
        TermKind::Has(key) => Ok(Some(format!("{not}has {}", quote(key)))),
        TermKind::Member(key, values) => {
            let values = describe_in_full(algebra, *values)?;
            Ok(values.map(|values| format!("{not}({}?: {values})", quote(key))))
        }
        TermKind::Misses { from: 0, of, most } => {
            let comparison = if is_positive { "at most" } else { "more than" };
            let values = describe_in_full(algebra, !*of)?;
            Ok(values.map(|values| format!("{comparison} {most} of ({values})")))
        }
        TermKind::And(parts) | TermKind::Or(parts) if depth < MAX_CONDITION_DEPTH => {
            // A negation is pushed inward, which swaps `and` and `or`.
            let mut operands = Vec::new();
            for part in parts {
                match describe_condition(algebra, part.signed(is_positive), depth + 1)? {
                    Some(words) => operands.push(words),
                    None => return Ok(None),
                }
            }
            let is_conjunction = matches!(*node, TermKind::And(_)) == is_positive;
            let words = operands.join(if is_conjunction { " and " } else { " or " });
            Ok(Some(if depth == 0 { words } else { format!("({words})") }))
        }
        _ => Ok(None),
    }
}

/// The values of a term in words, unless it says something about items or members.
fn describe_in_full(algebra: &mut Algebra<'_>, term: Term) -> Result<Option<String>> {
    for kind in Type::CONTAINERS {
        if !algebra.project(term, kind)?.is_constant() {
            return Ok(None);
        }
    }
    match describe_alternatives(algebra, term) {
        Ok(alternatives) => Ok(Some(alternatives.join(" | "))),
        Err(error) if error.kind() == Code::PatternTooLarge => Ok(None),
        Err(error) => Err(error),
    }
}
