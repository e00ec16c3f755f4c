//! Two versions of one grammar, compared in each way that a report or a gate needs.

use super::changes::FailOn;
use crate::error::Result;
use sgc_compiler::Interrupt;
use sgc_compiler::diff::{Diff, Side, Verdict, changed_descriptions, compare, compare_declared};

/// A diff, or why there is none.
type Outcome = Result<Diff, String>;

pub struct Comparison {
    /// By all that the two allow.
    allowed: Outcome,
    /// With their objects closed, if that is another comparison.
    declared: Option<Outcome>,
    pub descriptions: Vec<String>,
}

impl Comparison {
    pub fn new(old: &Side, new: &Side) -> Result<Self> {
        let declared = compare_declared(old, new, &Interrupt::default());
        Ok(Self {
            allowed: Ok(compare(old, new)?),
            declared: declared.map_err(|error| error.message().to_owned()).transpose(),
            descriptions: changed_descriptions(old, new),
        })
    }

    pub fn failed(cause: String) -> Self {
        Self { allowed: Err(cause), declared: None, descriptions: Vec::new() }
    }

    pub fn allowed(&self) -> &Outcome {
        &self.allowed
    }

    pub fn declared(&self) -> &Outcome {
        self.declared.as_ref().unwrap_or(&self.allowed)
    }

    /// The comparison that `gate` goes by.
    pub fn judged_by(&self, gate: Option<FailOn>) -> &Outcome {
        if gate == Some(FailOn::Breaking) { self.declared() } else { self.allowed() }
    }
}

pub fn verdict_of(outcome: &Outcome) -> Verdict {
    outcome.as_ref().map_or(Verdict::Unknown, Diff::verdict)
}
