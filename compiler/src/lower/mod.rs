//! From the grammar form to the pushdown automaton.
//!
//! The grammar is cut into *units*, each of which runs in one stack frame. A call of a unit always
//! matches at least one symbol: where the callee could match nothing, the caller has an empty edge
//! beside the call.

mod closure;
mod costs;
mod determinise;
mod emit;
mod factor;
mod left_recursion;
mod minimise;
mod network;
mod nfa;
mod plan;
mod symbols;

use crate::grammar::Grammar;
use crate::lexicon::Lexicon;
use crate::{Diagnostic, Interrupt, Limits};
pub(crate) use emit::Lowered;
pub(crate) use symbols::SymbolSet;

pub(crate) fn lower(
    grammar: &Grammar,
    lexicon: &Lexicon,
    limits: &Limits,
    interrupt: &Interrupt,
) -> Result<Lowered, Diagnostic> {
    let meter = &mut Meter { limits, interrupt, steps: 0 };
    let plan = plan::Plan::new(grammar);
    let classes = symbols::TokenClasses::new(grammar, lexicon)?;
    let mut nfa = nfa::build(grammar, &plan, lexicon, &classes, meter)?;
    factor::shorten_chains(&mut nfa, meter)?;
    let openings = left_recursion::remove(&mut nfa, meter)?;
    let network = determinise::determinise(&nfa, &openings, meter)?;
    let costs = costs::solve(&network, &lexicon.trie, meter)?;
    emit::emit(&network, &costs, &classes, meter)
}

/// Holds lowering to [`Limits::states`], and watches for an interrupt.
struct Meter<'a> {
    limits: &'a Limits,
    interrupt: &'a Interrupt,
    steps: u64,
}

impl Meter<'_> {
    /// The work allowed for each state of the limit.
    const STEPS_PER_STATE: u64 = 100;

    fn spend(&mut self, steps: usize) -> Result<(), Diagnostic> {
        let before = self.steps;
        self.steps += steps as u64;
        if before >> 16 != self.steps >> 16 {
            self.interrupt.check()?;
        }
        self.hold((self.steps / Self::STEPS_PER_STATE) as usize)
    }

    /// Fails if a table of `states` would pass the limit.
    fn hold(&self, states: usize) -> Result<(), Diagnostic> {
        if states <= self.limits.states {
            return Ok(());
        }
        let message = format!(
            "the grammar is too large: its automaton passes the limit of {} states",
            self.limits.states
        );
        Err(Diagnostic::new("too-many-states", message)
            .with_help("split the grammar, or raise the `states` limit"))
    }
}
