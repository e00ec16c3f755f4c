//! Sets of JSON values, closed under and, or and not.
//!
//! A set is a [`Term`]. Nothing is put in normal form up front; each question unfolds one level:
//!
//! 1. [`project`](Algebra::project) keeps what a term says about one type.
//! 2. [`cases`](Algebra::cases) splits that formula into conjunctions. Those of a scalar type
//!    become lists or automata (`scalar`).
//! 3. A case of arrays or objects becomes a [`Layout`]: a machine that reads items or members in
//!    order, and whose state is the part of the formula that is still open. So conditions and
//!    negations are never multiplied out.
//!
//! Items and members are terms again, and are conjunctions of the schema's own subterms or their
//! negations. There are finitely many of those, which is why recursive schemas terminate.
//!
//! Some atoms are not decided exactly. Emptiness then errs towards "inhabited", so that whatever is
//! dropped as empty truly is, and whatever is emitted errs towards fewer values or is refused.

mod cases;
mod close;
mod evaluate;
mod layout;
mod project;
mod scalar;
mod search;
mod tags;
mod tally;
mod term;
mod witness;
mod words;

use crate::regular::Budget;
use crate::{Diagnostic, Interrupt, Limits};
pub use cases::Case;
pub use evaluate::canonical;
pub use layout::{Key, Layout, Slot, State};
use rustc_hash::{FxHashMap, FxHashSet};
pub use scalar::{Scalars, spell_numbers};
use std::rc::Rc;
pub use tally::{MAX_UNROLLED, Tally};
pub use term::{Node, Term, Type};
pub use words::{child_path, size_label};

pub type Result<T> = std::result::Result<T, Diagnostic>;

/// The code of the error for passing [`Limits::schema_steps`].
pub const TOO_COMPLEX: &str = "schema-too-complex";

/// Runs `work` on more stack if little is left. References let a flat source recurse to any depth,
/// so every recursion in this front end passes through here.
pub fn deeper<T>(work: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(1 << 20, 8 << 20, work)
}

/// Holds terms, and remembers what has been worked out about them.
pub struct Algebra<'a> {
    terms: term::Terms,
    /// The body of each [`Node::Recursive`].
    pub recursive: Vec<Term>,
    /// The terms that took a good part of the steps, to be blamed if those run out.
    pub costly: FxHashSet<Term>,
    projections: FxHashMap<(Term, Type), Term>,
    cases: FxHashMap<(Term, Type), Rc<[Rc<Case>]>>,
    search: search::Search,
    limits: &'a Limits,
    interrupt: &'a Interrupt,
    steps: u64,
    next_check: u64,
}

impl<'a> Algebra<'a> {
    pub fn new(limits: &'a Limits, interrupt: &'a Interrupt) -> Self {
        Self {
            terms: term::Terms::new(),
            recursive: Vec::new(),
            costly: FxHashSet::default(),
            projections: FxHashMap::default(),
            cases: FxHashMap::default(),
            search: search::Search::default(),
            limits,
            interrupt,
            steps: 0,
            next_check: 0,
        }
    }

    pub fn budget(&self) -> Budget<'a> {
        Budget::new(self.limits, self.interrupt)
    }

    /// Counts work against [`Limits::schema_steps`], and now and then checks the interrupt.
    pub fn spend(&mut self, steps: usize) -> Result<()> {
        self.steps += steps as u64;
        if self.steps > self.limits.schema_steps {
            let limit = self.limits.schema_steps;
            let message = format!("the schema takes more than {limit} steps to resolve");
            return Err(Diagnostic::new(TOO_COMPLEX, message));
        }
        if self.steps >= self.next_check {
            self.next_check = self.steps + 4_096;
            self.interrupt.check()?;
        }
        Ok(())
    }

    pub fn steps(&self) -> u64 {
        self.steps
    }

    pub fn step_limit(&self) -> u64 {
        self.limits.schema_steps
    }

    /// Whether a good part of all the steps allowed were taken after the first `start`.
    pub fn was_costly(&self, start: u64) -> bool {
        self.steps - start > self.limits.schema_steps / 4
    }

    /// Notes `term` if the work on it, which began at step `start`, was costly.
    pub fn charge(&mut self, term: Term, start: u64) {
        if self.was_costly(start) {
            let term = if let Node::Closed(inner) = *self.node(term) { inner } else { term };
            self.costly.insert(term);
        }
    }

    /// Starts a new question with a full budget, even if the last one ran out half way.
    pub fn restart(&mut self) {
        (self.steps, self.next_check) = (0, 0);
        self.costly.clear();
        self.search.forget_assumptions();
    }
}
