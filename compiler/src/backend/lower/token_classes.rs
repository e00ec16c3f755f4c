//! Gives a symbol to each run of token ids that the grammar names but does not tell apart.
//!
//! The ids are cut wherever one of the grammar's sets of tokens begins or ends. So the sets `1-5`
//! and `4-9` make the classes `1-3`, `4-5` and `6-9`, and every set is a union of whole classes.

use super::symbols::SymbolInterval;
use crate::backend::lexicon::Lexicon;
use crate::base::grammar::collection::MarkedSymbol;
use crate::base::grammar::{ExprKind, GrammarForm, RangeSet};
use crate::base::{Code, Diagnostic};
use sgc_runtime::internal::automaton::{FIRST_TOKEN_SYMBOL, Symbol, TokenRange};

pub(super) struct TokenClasses {
    /// The ids of each class. Both the ids and the symbols ascend.
    pub ranges: Vec<TokenRange>,
}

impl TokenClasses {
    pub fn new(grammar: &GrammarForm, lexicon: &Lexicon) -> Result<Self, Diagnostic> {
        let mut named = Vec::new();
        for expr in grammar.exprs() {
            match *grammar.node(expr) {
                ExprKind::Tokens(ref ids) => {
                    named.extend_from_slice(ids.intersect(&lexicon.nameable).ranges());
                }
                ExprKind::Mark(MarkedSymbol::Token(id), _) if lexicon.nameable.contains(id) => {
                    named.push((id, id));
                }
                _ => {}
            }
        }
        Self::of_ranges(named)
    }

    /// The classes that tell these inclusive ranges of ids apart.
    pub fn of_ranges(named: Vec<(u32, u32)>) -> Result<Self, Diagnostic> {
        let mut cuts: Vec<_> = named.iter().flat_map(|&(lo, hi)| [lo, hi + 1]).collect();
        cuts.sort_unstable();
        cuts.dedup();

        let named = RangeSet::new(named);
        let mut ranges = Vec::new();
        for run in cuts.windows(2).filter(|run| named.contains(run[0])) {
            let symbol = u32::from(FIRST_TOKEN_SYMBOL) + ranges.len() as u32;
            if symbol > Symbol::MAX.into() {
                let message = "the grammar names more than 65,280 separate runs of tokens";
                return Err(Diagnostic::new(Code::TooManyTokens, message));
            }
            ranges.push(TokenRange { lo: run[0], hi: run[1] - 1, symbol });
        }
        Ok(Self { ranges })
    }

    /// The symbols that stand for `ids`, which is one of the grammar's sets.
    pub fn symbols(&self, ids: &RangeSet) -> impl Iterator<Item = SymbolInterval> {
        ids.ranges().iter().filter_map(|&(lo, hi)| {
            let start = self.ranges.partition_point(|class| class.lo < lo);
            let end = self.ranges.partition_point(|class| class.lo <= hi);
            let classes = self.ranges.get(start..end)?;
            let lo = classes.first()?.class().symbol();
            let hi = classes.last()?.class().symbol();
            Some(SymbolInterval { lo, hi })
        })
    }
}
