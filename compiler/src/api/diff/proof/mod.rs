//! Decides, where it can, whether every text of one grammar is a text of the other.
//!
//! Without recursion both are finite automata, and their difference is the exact answer. With it,
//! the rules of the two sides are [paired](pairing) and each pair is read as one letter. If the
//! start of one side is within the other's as a language of letters, and so is the body of every
//! paired rule that it leads to, then by induction on derivations so are its texts.

mod pairing;

use super::flatten::{BothSides, Flattener, RulePairs, WhichSide};
use super::search::MAX_EXAMPLES;
use crate::base::grammar::{Expr, GrammarForm};
use crate::base::{Allowance, Interrupt, Limits};
use crate::frontend::regular::Dfa;
pub(super) use Inclusion as Finding;

/// A whole grammar is allowed the states of this many patterns. More would settle larger grammars,
/// but take longer to give up on those that are too large.
const PATTERNS_PER_GRAMMAR: usize = 4;
/// A side with at most this many texts has each of them tried on the other side. That is exact,
/// and takes time in proportion.
const MAX_LISTED_TEXTS: usize = 10_000;

/// What is known of the texts that only one side allows.
pub(super) enum Inclusion {
    /// There are none.
    Included,
    /// These are some.
    Only(Vec<String>),
    /// If there are any, they are among these.
    Among(Vec<String>),
    /// Nothing is known.
    Open,
}

pub(super) struct Prover<'a> {
    grammars: BothSides<&'a GrammarForm>,
    allowance: Allowance<'a>,
}

impl<'a> Prover<'a> {
    pub fn new(
        [old, new]: [&'a GrammarForm; 2],
        limits: &'a Limits,
        interrupt: &'a Interrupt,
    ) -> Self {
        let mut allowance = Allowance::new(limits, interrupt);
        allowance.pattern_states = limits.pattern_states.saturating_mul(PATTERNS_PER_GRAMMAR);
        Self { grammars: BothSides { old, new }, allowance }
    }

    /// What is known of the old side's texts, and of the new side's.
    pub fn findings(&self) -> [Inclusion; 2] {
        // This is quick where little was edited, since it skips the rules that are written alike.
        let namesakes = pairing::pair_all_by_name(self.grammars);
        let is_proved = BothSides::from_fn(|side| self.proves_inclusion(side, &namesakes));
        if is_proved.old && is_proved.new {
            return [Inclusion::Included, Inclusion::Included];
        }
        let automata = BothSides::from_fn(|side| self.automaton(side));
        [WhichSide::Old, WhichSide::New].map(|side| {
            if is_proved[side] { Inclusion::Included } else { self.examine(side, &automata) }
        })
    }

    /// Tries the slower means on `side`, the most exact first.
    fn examine(&self, side: WhichSide, automata: &BothSides<Option<Dfa>>) -> Inclusion {
        if let Some(own) = &automata[side]
            && let Some(other) = &automata[side.other()]
            && let Ok(only_own) = own.minus(other, self.allowance)
        {
            if only_own.is_empty() {
                return Inclusion::Included;
            }
            return Inclusion::Only(self.shortest_texts(only_own));
        }
        if self.proves_inclusion(side, &pairing::pair_recursive(self.grammars)) {
            return Inclusion::Included;
        }
        match automata[side].as_ref().and_then(|own| own.list(MAX_LISTED_TEXTS)) {
            Some(texts) => Inclusion::Among(texts),
            None => Inclusion::Open,
        }
    }

    /// The language of a side, if it has no recursion and fits the limits.
    fn automaton(&self, side: WhichSide) -> Option<Dfa> {
        let mut flattener = Flattener::new(self.grammars, &RulePairs::default(), self.allowance);
        let start = flattener.copy(side, self.grammars[side].start)?;
        if flattener.is_exact(side) { flattener.automaton(start) } else { None }
    }

    fn shortest_texts(&self, mut language: Dfa) -> Vec<String> {
        let mut texts = Vec::new();
        while texts.len() < MAX_EXAMPLES
            && let Some(text) = language.shortest()
        {
            let others = language.minus(&Dfa::words([&*text]), self.allowance);
            language = others.unwrap_or(Dfa::none());
            texts.push(text);
        }
        texts
    }

    /// Whether `pairs` prove that the other side allows every text of `side`.
    fn proves_inclusion(&self, side: WhichSide, pairs: &RulePairs) -> bool {
        let mut flattener = Flattener::new(self.grammars, pairs, self.allowance);
        let mut goal = self.grammars.map(|grammar| grammar.start);
        let mut pairs_proved = 0;
        while self.is_within(&mut flattener, side, goal) == Some(true) {
            // Each goal may add to the pairs that are still to be proved.
            let Some(&pair) = flattener.pairs_used(side).get(pairs_proved) else { return true };
            goal = BothSides::from_fn(|side| self.grammars[side].rule(pairs[pair][side]).body);
            pairs_proved += 1;
        }
        false
    }

    /// Whether the expression of `side` is within the other one, as a language of letters. It is
    /// `None` if they cannot be flattened, or are too large to compare.
    fn is_within(
        &self,
        flattener: &mut Flattener<'_>,
        side: WhichSide,
        exprs: BothSides<Expr>,
    ) -> Option<bool> {
        let own = flattener.copy(side, exprs[side])?;
        let other = flattener.copy(side.other(), exprs[side.other()])?;
        if own == other {
            return Some(true);
        }
        let own = flattener.automaton(own)?;
        let other = flattener.automaton(other)?;
        let only_own = own.minus(&other, self.allowance).ok()?;
        Some(only_own.is_empty())
    }
}
