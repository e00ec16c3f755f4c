//! From the grammar form to the pushdown automaton.
//!
//! The grammar is cut into *units*, each of which runs in one stack frame. The runtime calls them
//! rules, but they need not be the rules of the source. A call of a unit always matches at least
//! one symbol: where the callee could match nothing, the caller has an empty edge beside the call.
//!
//! | pass | what it gives |
//! |---|---|
//! | [`plan`] | which expressions are units, and which repetitions are counted |
//! | [`token_classes`] | a symbol for each run of tokens that the grammar names |
//! | [`nfa::build`] | each unit as an automaton with empty edges |
//! | [`factor`] | the same, with no long chain of empty edges |
//! | [`left_recursion`] | for each unit, first edges that do not lead back to it |
//! | [`determinise`], [`minimise`] | each unit as an automaton with no empty edge |
//! | [`self_calls`] | the same, with tail calls where a unit's call of itself only made it ambiguous |
//! | [`costs`] | the tokens that it takes to return from each state, and so the dead states |
//! | [`emit`] | the live states, numbered and stored as the runtime reads them |
//! | [`margins`] | what distinct members add to the costs, which are then solved again |
//! | [`link`] | the resulting [`fragment`] and the modules that it imports, as one automaton |
//!
//! In a debug build, [`verify`] checks what each pass has made.
//!
//! # The path of a count
//!
//! 1. `plan` treats a `Counted` as a call. It never makes a unit of anything between a `Counted`
//!    and its `Tick`s (`ExprFacts::has_tick`), so each tick lands in the frame that counts it.
//! 2. `nfa::counts` makes the body a unit that `is_counted`, and puts the bounds on the call
//!    ([`TickBounds`](unit::TickBounds)). A `Tick` becomes an `NfaLabel::Tick` edge before its
//!    operand. A long repetition is built from the same two parts.
//! 3. `factor` keeps tick edges as they are. `left_recursion` refuses a counted unit that begins
//!    with itself, since a loop has no frame of its own to count in.
//! 4. `nfa::closure` carries a tick across empty edges (`NfaItem`), and puts it on the next edge
//!    that matches something ([`MatchEdge::ticks`](unit::MatchEdge::ticks)).
//! 5. `determinise` and `minimise` never merge an edge that ticks with one that does not.
//! 6. `costs::routes` gives a counted unit one cost for each number of ticks. A call is dead if no
//!    number within its bounds has a finite cost.
//! 7. `emit` stores the tick in the `Action`, the bounds in the `Call` and the costs in a
//!    `CostRow`. `emit::facts` sums up the bounds of each unit's calls for the mask table.
//!
//! # The path of a mark
//!
//! A `Collection` is a unit of its own, as a `Counted` is. A `Mark` is a label of its own,
//! `EdgeLabel::Marked`, so the passes up to `minimise` keep it apart as they do a call.
//! `costs::collection` finds the routes to the marks, and `emit::collections` stores them.

mod costs;
mod determinise;
mod emit;
mod factor;
mod fragment;
mod left_recursion;
mod link;
mod margins;
mod minimise;
mod nfa;
mod plan;
mod post_order;
mod self_calls;
mod symbols;
#[cfg(test)]
mod tests;
mod token_classes;
mod unit;
mod verify;

pub(crate) use emit::CollectionFacts;
pub(crate) use fragment::{Fragment, UnitFacts};
pub(crate) use link::{Lowered, importers_first, link};
pub(crate) use symbols::SymbolSet;
pub(crate) use unit::UnitId;

use crate::backend::Thresholds;
use crate::backend::lexicon::Lexicon;
use crate::base::grammar::GrammarForm;
use crate::base::grammar::module::Contract;
use crate::base::{Allowance, Code, Diagnostic, Work};
use costs::CostInputs;
use plan::Plan;
use std::sync::Arc;
use token_classes::TokenClasses;
use unit::{TickBounds, UnitStateId};

/// How often the costs are solved with higher margins. Each round settles one more level of
/// collections that need distinct members inside such members.
const MAX_MARGIN_ROUNDS: usize = 16;

/// Makes the automaton of `grammar`, less what the vocabulary of `lexicon` cannot write. The modules
/// that it imports must have been lowered.
pub(crate) fn lower(
    grammar: &GrammarForm,
    lexicon: &Lexicon,
    allowance: Allowance<'_>,
    thresholds: Thresholds,
) -> Result<Lowered, Diagnostic> {
    let fragment = lower_alone(grammar, None, lexicon, allowance, thresholds)?;
    let lowered = link(&fragment, &mut allowance.meter(Work::Automaton))?;
    verify::after("link", || verify::automaton(&lowered.automaton));
    Ok(lowered)
}

/// The same without the imports. `contract` is present if `grammar` is that of a module.
pub(crate) fn lower_alone(
    grammar: &GrammarForm,
    contract: Option<&Contract>,
    lexicon: &Lexicon,
    allowance: Allowance<'_>,
    thresholds: Thresholds,
) -> Result<Arc<Fragment>, Diagnostic> {
    let meter = &mut allowance.meter(Work::Automaton);
    let plan = Plan::new(grammar);
    let classes = TokenClasses::new(grammar, lexicon)?;
    let mut nfa = nfa::build(grammar, contract, &plan, lexicon, &classes, meter)?;
    verify::after("nfa::build", || verify::nfa(&nfa));
    factor::shorten_chains(&mut nfa, thresholds.longest_chain, meter)?;
    verify::after("factor", || verify::nfa(&nfa));
    let openings = left_recursion::remove(&mut nfa, meter)?;
    verify::after("left_recursion", || verify::openings(&openings));
    let mut units = determinise::determinise(&nfa, &openings, meter)?;
    verify::after("determinise", || verify::units(&units));
    let ambiguous = self_calls::make_tail_calls(&mut units, meter.allowance())?;
    verify::after("self_calls", || verify::units(&units));
    let root_min = TickBounds::widest_under(contract).min;
    let inputs = CostInputs { trie: &lexicon.trie, thresholds, root_min };
    let mut margins = costs::Margins::default();
    for _ in 0..MAX_MARGIN_ROUNDS {
        let costs = costs::solve(&units, inputs, &margins, meter)?;
        verify::after("costs", || verify::costs(&units, &costs));
        if contract.is_none() && !costs.units[UnitId::ROOT].is_live(UnitStateId::ENTRY) {
            let message = "the grammar matches no text that this tokenizer can write";
            return Err(Diagnostic::new(Code::EmptyLanguage, message));
        }
        let mut fragment = emit::emit(&units, contract, &costs, &classes, meter)?;
        fragment.exports.matches_empty = plan.is_nullable(grammar.start);
        let rules = ambiguous.iter().filter_map(|unit| nfa.rules.get(unit));
        fragment.ambiguous_rules = rules.copied().collect();
        let fragment = Arc::new(fragment);
        if !margins::are_needed(&units)
            || !margins::raise(&mut margins, &units, &link(&fragment, meter)?, meter)?
        {
            return Ok(fragment);
        }
    }
    let message = "arrays or objects that need several distinct members are nested too deeply";
    Err(Diagnostic::new(Code::Unenforceable, message))
}
