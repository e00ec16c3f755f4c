//! The requests that share forward passes.
//!
//! A request may join between any two steps, and leaves as soon as it ends. Its result then waits
//! here under the request's index, so that the caller can take the results in order.

use std::collections::BTreeMap;

use crate::active::ActiveRequest;
use crate::step::Stepper;
use crate::{Generation, Model, Result};

/// Requests under way on one model, and the results of those that have ended.
pub(crate) struct Batch<'a, M: Model> {
    model: &'a M,
    stepper: Stepper<'a, M>,
    /// Each of these needs a step.
    members: Vec<BatchMember<'a, M::Cache>>,
    results: BTreeMap<usize, Result<Generation>>,
}

struct BatchMember<'a, Cache> {
    /// The request's place among all the caller's requests.
    index: usize,
    active: ActiveRequest<'a, Cache>,
}

impl<'a, M: Model> Batch<'a, M> {
    pub(crate) fn new(model: &'a M, stepper: Stepper<'a, M>) -> Self {
        Self { model, stepper, members: Vec::new(), results: BTreeMap::new() }
    }

    /// Whether no request is under way.
    pub(crate) fn is_empty(&self) -> bool {
        self.members.is_empty()
    }

    /// The number of outputs that are still being written, and so of rows in the next pass.
    pub(crate) fn live_outputs(&self) -> usize {
        self.members.iter().map(|member| member.active.live_outputs()).sum()
    }

    /// Takes in a request that has just started, or the error that kept it from starting.
    pub(crate) fn admit(&mut self, index: usize, started: Result<ActiveRequest<'a, M::Cache>>) {
        match started {
            Ok(active) => {
                self.stepper.reserve(self.live_outputs() + active.live_outputs(), &active.request);
                self.keep_or_finish(BatchMember { index, active });
            }
            Err(error) => {
                self.results.insert(index, Err(error));
            }
        }
    }

    /// Takes one step for all the requests under way.
    pub(crate) fn step(&mut self) -> Result<()> {
        let mut requests: Vec<_> =
            self.members.iter_mut().map(|member| &mut member.active).collect();
        self.stepper.step(&mut requests)?;
        for member in std::mem::take(&mut self.members) {
            self.keep_or_finish(member);
        }
        Ok(())
    }

    /// The result of the request with this index, if it has ended.
    pub(crate) fn take_result(&mut self, index: usize) -> Option<Result<Generation>> {
        self.results.remove(&index)
    }

    /// Writes a request's forced text, and keeps the request if it still needs a step after that.
    fn keep_or_finish(&mut self, mut member: BatchMember<'a, M::Cache>) {
        member.active.write_forced_text(self.model);
        if member.active.needs_step() {
            self.members.push(member);
        } else {
            self.results.insert(member.index, member.active.finish());
        }
    }
}
