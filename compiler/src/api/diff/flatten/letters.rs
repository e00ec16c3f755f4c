//! Letters: single characters that stand for what cannot be written out, such as a recursion.
//!
//! They are taken from a run of characters that neither grammar tells apart from the character
//! before the run. That character can stand in for any of them in an example, so taking the run out
//! of every class changes no comparison.

use super::{BothSides, RulePairId, WhichSide};
use crate::base::grammar::collection::{CollectionRules, Marking};
use crate::base::grammar::{Bounds, Expr, ExprKind, GrammarForm, RangeSet, RuleId};
use crate::base::{Id, Interner, define_id};
use std::ops::RangeInclusive;

/// Letters come from beyond the Basic Multilingual Plane, where few grammars name a character.
const FIRST_CANDIDATE: u32 = 0x1_0000;
const LAST_CANDIDATE: u32 = char::MAX as u32;

/// What a letter stands for.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Letter {
    /// Either of two paired rules.
    Pair(RulePairId),
    /// A recursive rule of one side.
    Rule(WhichSide, RuleId),
    /// The non-empty matches of a copy that is too large to turn into an automaton.
    NonEmpty(Expr),
    /// A count whose body is this copy, and which is too large to unroll.
    Counted(Expr, Bounds),
    /// The place where a counter counts. It is gone once the count is unrolled.
    Tick,
    /// The start of a collection with these rules. Its closing mark ends it.
    Collection(CollectionRules),
    /// The place where a collection's member or punctuation is marked.
    Mark(Marking),
}

define_id! {
    /// A letter's position in the reserved run.
    struct LetterId;
}

/// Gives each [`Letter`] its character.
pub(super) struct Alphabet {
    reserved: RangeInclusive<u32>,
    letters: Interner<LetterId, Letter>,
}

impl Alphabet {
    pub fn new(grammars: BothSides<&GrammarForm>) -> Self {
        Self { reserved: longest_uniform_run(grammars), letters: Interner::default() }
    }

    /// The code point of `letter`, or `None` if the run is used up.
    pub fn code_point(&mut self, letter: Letter) -> Option<u32> {
        let position = self.letters.intern(letter).index();
        self.reserved.clone().nth(position)
    }

    /// `set` without the characters that are reserved for letters.
    pub fn ordinary_chars(&self, set: &RangeSet) -> RangeSet {
        set.minus(&RangeSet::new([self.reserved.clone().into_inner()]))
    }
}

/// The longest run of candidates that both grammars treat just as they do the character before it.
fn longest_uniform_run(grammars: BothSides<&GrammarForm>) -> RangeInclusive<u32> {
    let mut boundaries = vec![FIRST_CANDIDATE, LAST_CANDIDATE + 1];
    add_boundaries(grammars.old, &mut boundaries);
    add_boundaries(grammars.new, &mut boundaries);
    boundaries.retain(|&boundary| boundary >= FIRST_CANDIDATE);
    boundaries.sort_unstable();
    let runs = boundaries.windows(2).map(|pair| pair[0]..pair[1]);
    let longest = runs.max_by_key(|run| run.len()).expect("there are at least two boundaries");
    longest.start + 1..=longest.end - 1
}

/// Adds each character that `grammar` may treat differently from the one before it.
fn add_boundaries(grammar: &GrammarForm, boundaries: &mut Vec<u32>) {
    for expr in grammar.exprs() {
        match grammar.node(expr) {
            ExprKind::Text(text) => {
                for code_point in text.chars().map(u32::from) {
                    boundaries.extend([code_point, code_point + 1]);
                }
            }
            ExprKind::Chars(set) => {
                for &(first, last) in set.ranges() {
                    boundaries.extend([first, last + 1]);
                }
            }
            _ => {}
        }
    }
}
