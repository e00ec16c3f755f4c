//! Sets of values, closed under and, or and not.
//!
//! A set is a [`Term`]: a Boolean formula whose *atoms* each say one thing about a value. A
//! *literal* is an atom or its negation. Nothing is put in normal form up front. Instead each
//! question unfolds a term by one level, in three stages:
//!
//! 1. [`project`](Algebra::project) keeps what the term says about the values of one type. These
//!    modules call the result a *formula*.
//! 2. [`cases`](Algebra::cases) splits the formula into conjunctions, the [`ValueCase`]s.
//! 3. A case of scalars becomes a list or an automaton, its [`Scalars`]. A case of arrays or objects
//!    becomes a [`Layout`], which reads the items or members in order.
//!
//! Take `{"type": ["null", "object"], "properties": {"a": {"minimum": 1}}, "required": ["a"]}`:
//!
//! ```text
//! term         Types(null, object) and For(object, Member("a", A)) and For(object, Has("a"))
//!              where A = For(number, Above 1)
//! on strings   false
//! on null      true: one case, whose list is [null]
//! on objects   Member("a", A) and Has("a"): one case, whose layout has a required slot "a" that
//!              holds A, and a tail for all other keys
//! ```
//!
//! The values of a slot, such as `A`, are a term again, which is unfolded only when something asks
//! about it. Such terms are conjunctions of the schema's own subterms and their negations. There are
//! finitely many of those, so the unfolding of a recursive schema ends.
//!
//! Some atoms cannot be decided exactly. [`inhabited`](Algebra::inhabited) then errs towards yes, so
//! whatever is dropped as empty truly is. A case's lists and automata err towards fewer values, and
//! a layout names the literals that it does not enforce, so that they can be refused.

mod cases;
mod close;
mod construct;
mod count;
mod emptiness;
mod evaluate;
mod formula;
mod layout;
mod one_of;
mod project;
mod scalar;
mod term;

pub use cases::ValueCase;
pub use count::PLENTY;
pub use emptiness::Proof;
pub use layout::{Filling, IdleTests, Layout, LayoutState, MAX_UNROLLED, ProofPart, Slot, SlotKey};
pub use layout::{at_most_one_of_each, diagram, equal_groups};
pub use scalar::{Scalars, StringSet, decimal_numerals, enumerate};
pub use term::{Term, TermKind, Type, TypedTerm};

use crate::base::{Allowance, Diagnostic, Interrupt, Limits, Meter, Work};
use construct::TermStore;
use emptiness::EmptinessMemo;
use rustc_hash::{FxHashMap, FxHashSet};
use std::rc::Rc;

pub type Result<T> = std::result::Result<T, Diagnostic>;

/// The bytes of stack that must be left on entering [`deeper`]. They cover all the calls up to the
/// next entry, with room for the large frames of a debug build.
const MIN_STACK_LEFT: usize = 1 << 20;
/// The bytes of stack that [`deeper`] adds at a time. A larger piece means fewer allocations.
const STACK_GROWTH: usize = 8 << 20;
/// Work is costly if it takes over one part in this many of all the steps allowed. A smaller part
/// would blame innocent subschemas, and a larger one would often leave only the root to blame.
const COSTLY_PARTS: u64 = 4;

/// Runs `work`, on more stack if little is left. References let a flat source recurse to any depth,
/// so every recursion over terms passes through here.
pub fn deeper<T>(work: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(MIN_STACK_LEFT, STACK_GROWTH, work)
}

/// Holds terms, remembers what has been worked out about them, and counts that work.
pub struct Algebra<'a> {
    terms: TermStore,
    /// The body of each [`TermKind::Recursive`], by its number.
    pub recursive: Vec<Term>,
    /// Whether a [`TermKind::Closed`] leaves the [dictionaries](close) open. It has to be set before
    /// one is projected.
    pub keeps_dictionaries: bool,
    /// The terms in which closing has left some object no key to have.
    pub emptied: FxHashSet<Term>,
    /// Whether a string format is written only in its portable texts.
    pub has_portable_formats: bool,
    /// Whether no snapshot shows the terms, so that a pattern may be read as several.
    pub may_split_patterns: bool,
    /// The terms that took a large part of the steps, to be blamed if those run out.
    pub costly: FxHashSet<Term>,
    /// The projection of each positive term onto each type that has been asked for.
    projections: FxHashMap<TypedTerm, Term>,
    /// The cases of each formula that has been split.
    cases: FxHashMap<TypedTerm, Rc<[Rc<ValueCase>]>>,
    emptiness: EmptinessMemo,
    meter: Meter<'a>,
}

impl<'a> Algebra<'a> {
    pub fn new(limits: &'a Limits, interrupt: &'a Interrupt) -> Self {
        Self {
            terms: TermStore::new(),
            recursive: Vec::new(),
            keeps_dictionaries: false,
            emptied: FxHashSet::default(),
            has_portable_formats: false,
            may_split_patterns: false,
            costly: FxHashSet::default(),
            projections: FxHashMap::default(),
            cases: FxHashMap::default(),
            emptiness: EmptinessMemo::default(),
            meter: Allowance::new(limits, interrupt).meter(Work::Schema),
        }
    }

    /// What one operation on a pattern may spend.
    pub fn allowance(&self) -> Allowance<'a> {
        self.meter.allowance()
    }

    /// Counts work against [`Limits::schema_steps`], and fails if the work has to stop.
    pub fn spend(&mut self, steps: usize) -> Result<()> {
        self.meter.spend(steps)
    }

    /// The steps taken so far.
    pub fn steps(&self) -> u64 {
        self.meter.steps()
    }

    pub fn step_limit(&self) -> u64 {
        self.allowance().limits.schema_steps
    }

    /// Whether the work that began at step `start` has taken a large part of all the steps allowed.
    pub fn was_costly(&self, start: u64) -> bool {
        self.steps() - start > self.step_limit() / COSTLY_PARTS
    }

    /// Adds `term` to [`costly`](Self::costly) if the work on it, begun at step `start`, was costly.
    pub fn note_if_costly(&mut self, term: Term, start: u64) {
        if !self.was_costly(start) {
            return;
        }
        // Only the term inside a `Closed` has a place in the source.
        let written = match *self.node(term) {
            TermKind::Closed(inner) => inner,
            _ => term,
        };
        self.costly.insert(written);
    }

    /// Starts a new question with all the steps, even if the last one ran out of them half way.
    pub fn restart(&mut self) {
        self.meter = self.allowance().meter(Work::Schema);
        self.costly.clear();
        self.emptiness.forget_assumptions();
    }
}
