//! Bounds on a compile's work, and the means to stop one early.

use crate::Diagnostic;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

/// Bounds on a compile's work. They count states and steps, never seconds, so a source that
/// compiles on one machine compiles on all.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// How deeply a source may nest.
    pub nesting: usize,
    /// The states of one pattern's deterministic automaton.
    pub pattern_states: usize,
    /// The steps spent resolving a schema's combinators and references.
    pub schema_steps: u64,
    /// The states of the whole automaton.
    pub states: usize,
    /// The steps spent on the mask table. Masks past it are computed while decoding.
    pub table_steps: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            nesting: 1_000,
            pattern_states: 50_000,
            schema_steps: 30_000_000,
            states: 4_000_000,
            table_steps: 2_000_000_000,
        }
    }
}

/// Stops a compile from outside: on request, or at a deadline. Clones share the request.
#[derive(Clone, Debug, Default)]
pub struct Interrupt {
    cancelled: Arc<AtomicBool>,
    deadline: Option<Instant>,
}

impl Interrupt {
    /// An interrupt that also fires by itself at `deadline`.
    pub fn at(deadline: Instant) -> Self {
        Self { deadline: Some(deadline), ..Self::default() }
    }

    /// Makes every compile that holds this interrupt fail soon with the code `cancelled`.
    pub fn cancel(&self) {
        self.cancelled.store(true, Ordering::Relaxed);
    }

    /// Every loop whose length depends on the source calls this now and then.
    pub(crate) fn check(&self) -> Result<(), Diagnostic> {
        if self.cancelled.load(Ordering::Relaxed) {
            return Err(Diagnostic::new("cancelled", "the compile was cancelled"));
        }
        if self.deadline.is_some_and(|deadline| Instant::now() >= deadline) {
            return Err(Diagnostic::new("deadline", "the compile ran past its deadline"));
        }
        Ok(())
    }
}
