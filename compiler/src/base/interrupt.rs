//! The means to stop a compile early.

use crate::base::{Code, Diagnostic};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

/// Stops a compile from outside: on request, or at a deadline. Clones share the request.
#[derive(Clone, Debug, Default)]
pub struct Interrupt {
    cancelled: Arc<AtomicBool>,
    deadline: Option<Instant>,
    checkpoint: Option<fn()>,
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

    /// The same interrupt, which calls `checkpoint` at each check. That may block for a while.
    pub(crate) fn with_checkpoint(self, checkpoint: fn()) -> Self {
        Self { checkpoint: Some(checkpoint), ..self }
    }

    /// The same interrupt for a thread that helps with the compile. It has no checkpoint, so such a
    /// thread must never hold a lock that another would wait for.
    pub(crate) fn for_helper(&self) -> Self {
        Self { checkpoint: None, ..self.clone() }
    }

    /// Every loop whose length depends on the source calls this now and then. The caller must hold
    /// no lock and be filling no shared cell, since the process may be forked at a checkpoint.
    pub(crate) fn check(&self) -> Result<(), Diagnostic> {
        if let Some(checkpoint) = self.checkpoint {
            checkpoint();
        }
        if self.cancelled.load(Ordering::Relaxed) {
            return Err(Diagnostic::new(Code::Cancelled, "the compile was cancelled"));
        }
        if self.deadline.is_some_and(|deadline| Instant::now() >= deadline) {
            return Err(Diagnostic::new(Code::Deadline, "the compile ran past its deadline"));
        }
        Ok(())
    }
}
