//! Checks that the large inputs take the shortcuts under the product's thresholds.
//!
//! A shortcut changes no mask, so the oracle cannot tell whether it was taken. But a pass is
//! deterministic, so if turning a shortcut off changes the work done, then it was taken.

use super::inputs::Size;
use crate::backend::lexicon::trie::ROOTS;
use crate::backend::lower::{Lowered, lower};
use crate::backend::table::tabulate;
use crate::backend::table::walk::TrieWalker;
use crate::backend::{Lexicon, Thresholds};
use crate::base::grammar::GrammarForm;
use crate::base::{Allowance, Work};
use crate::{Interrupt, Limits};
use fastrand::Rng;
use sgc_runtime::internal::table::{DenseSet, Guard, MaskCase};
use std::collections::BTreeMap;

/// Thresholds that no input passes.
const NO_SHORTCUTS: Thresholds = Thresholds {
    longest_chain: 254,
    memo_tokens: usize::MAX,
    many_returns: usize::MAX,
    ..Thresholds::PRODUCT
};

/// The least limit on states under which the grammar can be lowered, which measures that work.
fn lowering_work(grammar: &GrammarForm, lexicon: &Lexicon, thresholds: Thresholds) -> usize {
    let interrupt = Interrupt::default();
    let mut too_few = 0;
    let mut enough = Limits::default().states;
    while enough - too_few > 1 {
        let limits = Limits { states: too_few.midpoint(enough), ..Limits::default() };
        match lower(grammar, lexicon, Allowance::new(&limits, &interrupt), thresholds) {
            Ok(_) => enough = limits.states,
            Err(_) => too_few = limits.states,
        }
    }
    enough
}

/// The steps that it takes to walk the whole trie from every state.
fn walking_work(lowered: &Lowered, lexicon: &Lexicon, thresholds: Thresholds) -> u64 {
    let (limits, interrupt) = (Limits::default(), Interrupt::default());
    let meter = Allowance::new(&limits, &interrupt).meter(Work::Table);
    let mut walker = TrieWalker::new(lowered, &lexicon.trie, meter, thresholds);
    for state in lowered.automaton.state_ids() {
        if !lowered.automaton.state(state).is_entry() {
            assert!(walker.walk(&ROOTS, state).is_ok());
        }
    }
    walker.meter.steps()
}

#[test]
fn many_large_inputs_take_each_shortcut() {
    let (limits, interrupt) = (Limits::default(), Interrupt::default());
    let allowance = Allowance::new(&limits, &interrupt);
    let mut inputs_that_take = BTreeMap::new();
    for seed in Size::Large.seeds() {
        let (vocabulary, grammar) = Size::Large.random_input(&mut Rng::with_seed(seed));
        let lexicon = Lexicon::new(&vocabulary);
        let Ok(lowered) = lower(&grammar, &lexicon, allowance, Thresholds::PRODUCT) else {
            continue;
        };
        let table =
            tabulate(&lowered, &Default::default(), &lexicon, allowance, Thresholds::PRODUCT)
                .unwrap();

        let mut note = |shortcut, is_taken: bool| {
            *inputs_that_take.entry(shortcut).or_insert(0) += u64::from(is_taken);
        };
        let work = |thresholds| lowering_work(&grammar, &lexicon, thresholds);
        note("a shortened chain", work(Thresholds::PRODUCT) != work(NO_SHORTCUTS));
        let work = |thresholds| walking_work(&lowered, &lexicon, thresholds);
        note("a remembered subtree", work(Thresholds::PRODUCT) != work(NO_SHORTCUTS));

        let has = |is_wanted: fn(&MaskCase) -> bool| table.cases.iter().any(is_wanted);
        note("a common set", has(|case| matches!(case.dense_set(), Some(DenseSet::Common(_)))));
        note("an own set", has(|case| matches!(case.dense_set(), Some(DenseSet::Own(_)))));
        note("a list of tokens", has(|case| case.first_listed < case.end_listed));
        note("a summary", has(|case| matches!(case.guard(), Guard::Summary { .. })));
        note("a guard by the character", has(|case| matches!(case.guard(), Guard::PerChar { .. })));
    }
    let fewest = inputs_that_take.values().copied().min().unwrap_or(0);
    assert!(fewest >= Size::Large.seeds().end / 5, "{inputs_that_take:?}");
}
