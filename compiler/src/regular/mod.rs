//! Regular languages over characters: regular expressions, string formats and number ranges.
//!
//! Each is described as a [`Machine`](explore::Machine), whose reachable states are explored and
//! minimised into a [`Dfa`]. A `Dfa` is canonical, so equal languages are equal values, and the
//! JSON Schema algebra can intersect, negate and compare them freely.

mod decimal;
mod dfa;
mod explore;
mod formats;
mod lengths;
mod minimize;
mod nfa;
mod numbers;
mod regex;
mod subsets;
#[cfg(test)]
mod tests;

pub(crate) use crate::json::Decimal;
pub(crate) use dfa::Dfa;
pub(crate) use formats::StringFormat;
pub(crate) use numbers::Numbers;
pub(crate) use regex::{Dialect, Regex, escape};

use crate::{Diagnostic, Interrupt, Limits};

type Result<T> = std::result::Result<T, Diagnostic>;

/// What one operation on automata may spend.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Budget<'a> {
    states: usize,
    nesting: usize,
    interrupt: &'a Interrupt,
}

impl<'a> Budget<'a> {
    /// The steps allowed for each state allowed. A state can stand for many threads of a pattern,
    /// so a bound on states alone would not bound time or memory.
    const STEPS_PER_STATE: usize = 1_000;

    pub fn new(limits: &Limits, interrupt: &'a Interrupt) -> Self {
        Self { states: limits.pattern_states, nesting: limits.nesting, interrupt }
    }

    /// Fails if an operation that has made `states` states in `steps` steps has to stop.
    pub fn check(self, states: usize, steps: usize) -> Result<()> {
        if states > self.states || steps / Self::STEPS_PER_STATE > self.states {
            let limit = self.states;
            let message = format!("the automaton is too large for the limit of {limit} states");
            return Err(Diagnostic::new("pattern-too-large", message)
                .with_help("simplify the constraint, or raise the `pattern_states` limit"));
        }
        if states.is_multiple_of(64) { self.interrupt.check() } else { Ok(()) }
    }
}
