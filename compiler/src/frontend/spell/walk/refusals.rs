//! Refuses what a grammar cannot enforce.
//!
//! A refusal is an error that names the keyword. Under `lenient` it is a warning and a record in the
//! artifact instead, and the grammar goes on without that constraint.

use super::Speller;
use super::layout_graph::{LayoutGraph, UndeclaredKeys, wanted_members};
use crate::base::{Code, Diagnostic};
use crate::frontend::schema::algebra::{
    Layout, MAX_UNROLLED, Result, Term, TermKind, TypedTerm, ValueCase,
};

/// A literal that has been refused as a part of one formula.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct RefusedLiteral {
    formula: Term,
    literal: Term,
}

impl Speller<'_, '_, '_> {
    /// Refuses `literal` as a part of `formula`. `why` is given as the reason, unless the literal
    /// has had a reason of its own since it was read.
    pub(super) fn refuse(&mut self, formula: TypedTerm, literal: Term, why: &str) -> Result<()> {
        if !self.refused.insert(RefusedLiteral { formula: formula.term, literal }) {
            return Ok(());
        }
        let within = (formula.term, formula.kind);
        for refusal in self.schema.refusals(self.algebra, within, literal, why)? {
            if !self.cx.options.lenient {
                return Err(suggest_lenient(refusal));
            }
            let file = refusal.file().unwrap_or_default();
            let pointer = refusal.pointer().unwrap_or_default();
            let record = format!("{file}#{pointer}: {}", refusal.message());
            if !self.cx.unenforced.contains(&record) {
                self.cx.unenforced.push(record);
                self.cx.warnings.push(refusal);
            }
        }
        Ok(())
    }

    /// The literals of a case of scalars that can be enforced together. The others are refused.
    pub(super) fn enforceable_literals(
        &mut self,
        case: &ValueCase,
        formula: TypedTerm,
    ) -> Result<Vec<Term>> {
        let too_large = self.automaton_too_large(case);
        let mut kept = Vec::new();
        for &literal in &case.literals {
            if self.is_undecided_for_listed_value(case, literal)? {
                self.refuse(formula, literal, "it cannot be decided for a listed value")?;
                continue;
            }
            let atom = self.algebra.node(literal);
            let adds_states = matches!(
                *atom,
                TermKind::Matches(..) | TermKind::Format(_) | TermKind::MultipleOf(_)
            );
            if matches!(*atom, TermKind::Opaque(_)) {
                // The reason was noted when the pattern was read.
                self.refuse(formula, literal, "")?;
            } else if adds_states && let Some(error) = &too_large {
                self.refuse(formula, literal, error.message())?;
            } else {
                kept.push(literal);
            }
        }
        Ok(kept)
    }

    /// The error from making the automaton of a case of scalars, if that passes its limit.
    fn automaton_too_large(&mut self, case: &ValueCase) -> Option<Diagnostic> {
        let is_integer = |&literal: &Term| *self.algebra.node(literal) == TermKind::Integer;
        if case.literals.iter().all(is_integer) {
            return None;
        }
        match self.algebra.scalars(case) {
            Err(error) if error.kind() == Code::PatternTooLarge => Some(error),
            _ => None,
        }
    }

    /// Whether `literal` is a format that can neither confirm nor rule out a value of an `enum`.
    /// Enforcing it would drop that value in silence.
    fn is_undecided_for_listed_value(&mut self, case: &ValueCase, literal: Term) -> Result<bool> {
        if !literal.is_positive() || !matches!(*self.algebra.node(literal), TermKind::Format(_)) {
            return Ok(false);
        }
        let listed = self.algebra.shortest_list(&case.literals).unwrap_or_default().to_vec();
        for value in &listed {
            if self.algebra.contains_scalar(literal, value)?.is_none() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Refuses `uniqueItems` as a part of the formula `array`.
    pub(super) fn refuse_unique(&mut self, array: TypedTerm, why: &str) -> Result<()> {
        let unique = self.algebra.atom(TermKind::Unique);
        self.refuse(array, unique, why)
    }

    /// Refuses what a layout leaves undecided, apart from `uniqueItems`, which is for a collection.
    pub(super) fn refuse_undecided(&mut self, layout: &Layout, formula: TypedTerm) -> Result<()> {
        for &literal in &layout.undecided {
            let why = match *self.algebra.node(literal) {
                TermKind::Unique if !literal.is_positive() => {
                    "it is negated, and a duplicate can be demanded only of items from a short \
                     list, such as an `enum` of twelve"
                }
                TermKind::Unique => continue,
                TermKind::Misses { .. } => &format!(
                    "a count over {MAX_UNROLLED} needs the array's one counter, which a bound on \
                     its size or another `contains` needs too"
                ),
                _ => "it cannot be decided for one of the declared keys",
            };
            self.refuse(formula, literal, why)?;
        }
        Ok(())
    }

    /// `graph`, or one without what needs undeclared keys to differ, once that has been refused.
    pub(super) fn without_distinct_keys<'l>(
        &mut self,
        graph: LayoutGraph<'l>,
        formula: TypedTerm,
    ) -> Result<LayoutGraph<'l>> {
        if !graph.needs_distinct_keys {
            return Ok(graph);
        }
        for literal in wanted_members(self.algebra, graph.layout.conditions) {
            let why = "its negation needs two undeclared keys that differ, and those may run out";
            self.refuse(formula, literal, why)?;
        }
        LayoutGraph::explore(self.algebra, graph.layout, UndeclaredKeys::AssumedDistinct)
    }
}

fn suggest_lenient(refusal: Diagnostic) -> Diagnostic {
    let suggestion = "compile with `--lenient` to leave it unenforced";
    let help = match refusal.help() {
        Some(help) => format!("{help}, or {suggestion}"),
        None => suggestion.to_owned(),
    };
    refusal.with_help(help)
}
