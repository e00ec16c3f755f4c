//! Counts a compile's work against its [`Limits`], and watches for an [`Interrupt`].
//!
//! Every loop whose length depends on the source spends steps on a [`Meter`]. A step is a small,
//! fixed amount of work, so whether a source passes a limit does not depend on the machine.

use super::{Code, Diagnostic, Interrupt, Limits};
use std::num::NonZeroUsize;

/// The steps between two looks at the interrupt, which may have to read the clock.
const STEPS_BETWEEN_LOOKS: u64 = 4_096;
/// The steps that a pattern may take for each state that it may have. One state can stand for
/// many threads of the pattern, so a limit on states alone would bound neither time nor memory.
const STEPS_PER_PATTERN_STATE: u64 = 1_000;
/// The same for the whole automaton, whose states stand for fewer threads each.
const STEPS_PER_AUTOMATON_STATE: u64 = 100;
/// How many times the limit on a pattern's states a long pattern may have.
const MAX_WRITTEN_STATES_FACTOR: usize = 20;

/// The limits and the interrupt of one compile. Each piece of work starts a [`Meter`] from it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Allowance<'a> {
    pub limits: &'a Limits,
    pub interrupt: &'a Interrupt,
    /// The states that one pattern may have. Some operations raise it above the limit's.
    pub pattern_states: usize,
    /// The states that the pattern may have because it is that long. They bring no more steps.
    pub written_states: usize,
    /// The most threads that may work at once, or `None` for as many as there are cores.
    pub threads: Option<NonZeroUsize>,
}

/// The kinds of work, each of which has a limit of its own.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Work {
    /// One operation on automata over characters.
    Pattern,
    /// Resolving one schema.
    Schema,
    /// Lowering a grammar to its automaton.
    Automaton,
    /// Filling the mask table.
    Table,
}

/// The steps that one piece of work has taken.
#[derive(Clone, Debug)]
pub(crate) struct Meter<'a> {
    allowance: Allowance<'a>,
    work: Work,
    max_steps: u64,
    max_states: usize,
    steps: u64,
    /// The step at which the interrupt is next looked at.
    next_look: u64,
}

impl<'a> Allowance<'a> {
    pub fn new(limits: &'a Limits, interrupt: &'a Interrupt) -> Self {
        let pattern_states = limits.pattern_states;
        Self { limits, interrupt, pattern_states, written_states: 0, threads: None }
    }

    /// The allowance for a pattern that spells out this many characters. A long list of words takes
    /// up to a state for each letter, which is no blow-up.
    pub fn for_written_characters(self, count: usize) -> Self {
        let most = self.limits.pattern_states.saturating_mul(MAX_WRITTEN_STATES_FACTOR);
        Self { written_states: most.min(count + 1), ..self }
    }

    /// A meter at zero.
    pub fn meter(self, work: Work) -> Meter<'a> {
        let Limits { schema_steps, states, table_steps, .. } = *self.limits;
        let pattern_states = self.pattern_states;
        let (max_steps, max_states) = match work {
            Work::Pattern => (
                steps_for(pattern_states, STEPS_PER_PATTERN_STATE),
                pattern_states.max(self.written_states),
            ),
            Work::Schema => (schema_steps, usize::MAX),
            Work::Automaton => (steps_for(states, STEPS_PER_AUTOMATON_STATE), states),
            Work::Table => (table_steps, usize::MAX),
        };
        Meter { allowance: self, work, max_steps, max_states, steps: 0, next_look: 0 }
    }
}

/// The most steps that come to no more than `states`, when rounded down to whole states.
fn steps_for(states: usize, per_state: u64) -> u64 {
    (states as u64).saturating_mul(per_state).saturating_add(per_state - 1)
}

impl<'a> Meter<'a> {
    /// Counts `steps`, and fails if the work has to stop.
    #[inline]
    pub fn spend(&mut self, steps: usize) -> Result<(), Diagnostic> {
        self.add(steps);
        if self.is_exhausted() {
            return Err(self.over_limit());
        }
        self.check_interrupt()
    }

    /// Counts `steps` where the work cannot stop. The next [`spend`](Self::spend) notices them.
    #[inline]
    pub fn add(&mut self, steps: usize) {
        self.steps += steps as u64;
    }

    /// Fails if the compile has been interrupted. It looks only now and then, so it is cheap.
    #[inline]
    pub fn check_interrupt(&mut self) -> Result<(), Diagnostic> {
        if self.steps >= self.next_look {
            self.allowance.interrupt.check()?;
            self.next_look = self.steps + STEPS_BETWEEN_LOOKS;
        }
        Ok(())
    }

    /// Fails if an automaton of `states` states is too large.
    pub fn check_states(&self, states: usize) -> Result<(), Diagnostic> {
        if states > self.max_states { Err(self.over_limit()) } else { Ok(()) }
    }

    /// Whether the steps have passed their limit.
    #[inline]
    pub fn is_exhausted(&self) -> bool {
        self.steps > self.max_steps
    }

    pub fn steps(&self) -> u64 {
        self.steps
    }

    pub fn steps_left(&self) -> u64 {
        self.max_steps.saturating_sub(self.steps)
    }

    /// The steps so far, or the share of the limit that an automaton of `states` states takes if
    /// that is more.
    pub fn steps_with_states(&self, states: usize) -> u64 {
        self.steps.max(states as u64 * STEPS_PER_AUTOMATON_STATE)
    }

    pub fn allowance(&self) -> Allowance<'a> {
        self.allowance
    }

    /// The diagnostic for passing the limit.
    #[cold]
    pub fn over_limit(&self) -> Diagnostic {
        let Self { max_steps, max_states, .. } = self;
        match self.work {
            Work::Pattern => {
                let message =
                    format!("the automaton is too large for the limit of {max_states} states");
                Diagnostic::new(Code::PatternTooLarge, message)
                    .with_help("simplify the constraint, or raise `--max-pattern-states`")
            }
            Work::Schema => {
                let message = format!("the schema takes more than {max_steps} steps to resolve");
                Diagnostic::new(Code::SchemaTooComplex, message)
                    .with_help("simplify the schema, or raise `--max-schema-steps`")
            }
            Work::Automaton => {
                let message = format!(
                    "the grammar is too large: its automaton passes the limit of {max_states} states"
                );
                Diagnostic::new(Code::TooManyStates, message)
                    .with_help("split the grammar, or raise `--max-states`")
            }
            Work::Table => {
                let message = "the mask table passed its work limit, so some masks would be \
                               computed while decoding: as exactly, but in milliseconds";
                Diagnostic::new(Code::Fallback, message)
                    .with_help("simplify the grammar, or raise `--max-table-steps`")
            }
        }
    }
}
