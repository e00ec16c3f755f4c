//! Refuses a schema that applies itself to the same value, such as `{"allOf": [{"$ref": "#"}]}`.
//!
//! That has no meaning, and the algebra would unfold it for ever. It shows as a cycle among the
//! terms that speak of one value, which a depth-first search finds.

use super::Schema;
use super::location::SchemaLocation;
use crate::base::Code;
use crate::frontend::schema::algebra::{Algebra, Result, Term, TermKind};
use rustc_hash::FxHashMap;

/// A subschema that leads back to itself.
pub(super) struct RecursiveSchema<'d> {
    /// The number in its [`TermKind::Recursive`].
    pub number: usize,
    pub location: SchemaLocation<'d>,
}

enum TermStatus {
    /// The search is below this term, so to meet it again is to close a cycle.
    OnPath,
    LeadsToNoCycle,
}

enum CycleSearchTask {
    Enter(Term),
    Leave(Term),
}

impl Schema<'_> {
    pub(super) fn check_recursion(&self, algebra: &Algebra<'_>) -> Result<()> {
        let mut statuses = FxHashMap::default();
        for schema in &self.recursive_schemas {
            if leads_to_cycle(algebra, algebra.recursive[schema.number], &mut statuses) {
                let message = "this schema refers to itself without going into a value";
                let error = self.resources.diagnostic(schema.location, Code::RefCycle, message);
                return Err(error.with_help("a `$ref` can recur under `properties` or `items`"));
            }
        }
        Ok(())
    }
}

fn leads_to_cycle(
    algebra: &Algebra<'_>,
    start: Term,
    statuses: &mut FxHashMap<Term, TermStatus>,
) -> bool {
    let mut tasks = vec![CycleSearchTask::Enter(start)];
    while let Some(task) = tasks.pop() {
        let term = match task {
            CycleSearchTask::Enter(term) => term.positive(),
            CycleSearchTask::Leave(term) => {
                statuses.insert(term, TermStatus::LeadsToNoCycle);
                continue;
            }
        };
        match statuses.get(&term) {
            Some(TermStatus::OnPath) => return true,
            Some(TermStatus::LeadsToNoCycle) => {}
            None => {
                statuses.insert(term, TermStatus::OnPath);
                tasks.push(CycleSearchTask::Leave(term));
                let operands = operands_on_same_value(algebra, term);
                tasks.extend(operands.into_iter().map(CycleSearchTask::Enter));
            }
        }
    }
    false
}

/// The operands of `term` that speak of the value itself, and not of an item or a member.
fn operands_on_same_value(algebra: &Algebra<'_>, term: Term) -> Vec<Term> {
    match &*algebra.node(term) {
        TermKind::And(parts) | TermKind::Or(parts) | TermKind::One(parts) => parts.to_vec(),
        TermKind::Recursive(number) => vec![algebra.recursive[*number]],
        _ => Vec::new(),
    }
}
