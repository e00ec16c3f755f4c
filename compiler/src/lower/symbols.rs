//! The automaton's alphabet: the bytes, then the classes of tokens that the grammar names.

use crate::Diagnostic;
use crate::grammar::{Grammar, Node, RangeSet};
use crate::lexicon::Lexicon;
use sgc_runtime::internal::automaton::{TOKEN_SYMBOLS, TokenRange};

/// A set of bytes, and whether it may hold token symbols.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct SymbolSet([u64; 5]);

impl SymbolSet {
    pub fn insert(&mut self, lo: u16, hi: u16) {
        let (lo, hi) = (lo.min(TOKEN_SYMBOLS), hi.min(TOKEN_SYMBOLS));
        for word in lo / 64..=hi / 64 {
            let (from, to) = (lo.saturating_sub(word * 64), (hi - word * 64).min(63));
            self.0[usize::from(word)] |= (u64::MAX << from) & (u64::MAX >> (63 - to));
        }
    }

    pub fn contains(&self, symbol: u16) -> bool {
        let symbol = symbol.min(TOKEN_SYMBOLS);
        self.0[usize::from(symbol / 64)] >> (symbol % 64) & 1 != 0
    }

    /// The bytes below 0x80 and the others, one bit each.
    pub fn halves(&self) -> (u128, u128) {
        let half = |at: usize| u128::from(self.0[at]) | u128::from(self.0[at + 1]) << 64;
        (half(0), half(2))
    }

    pub fn overlaps(&self, lo: u16, hi: u16) -> bool {
        let mut range = Self::default();
        range.insert(lo, hi);
        self.0.iter().zip(range.0).any(|(a, b)| a & b != 0)
    }

    /// Adds `other`, and says whether that added anything.
    pub fn absorb(&mut self, other: &Self) -> bool {
        let before = *self;
        self.0.iter_mut().zip(other.0).for_each(|(word, other)| *word |= other);
        *self != before
    }

    pub fn ranges(&self) -> Vec<(u16, u16)> {
        let bytes =
            RangeSet::of_values((0..TOKEN_SYMBOLS).filter(|&b| self.contains(b)).map(u32::from));
        let bytes = bytes.ranges().iter().map(|&(lo, hi)| (lo as u16, hi as u16));
        bytes.chain(self.contains(TOKEN_SYMBOLS).then_some((TOKEN_SYMBOLS, u16::MAX))).collect()
    }
}

/// Sorts `(lo, hi, value)` moves, and cuts them so that any two ranges are equal or disjoint.
pub(super) fn align<T: Copy + Ord>(moves: &mut Vec<(u16, u16, T)>) {
    moves.sort_unstable();
    if !moves.is_sorted_by(|a, b| a.1 < b.0 || (a.0, a.1) == (b.0, b.1)) {
        let mut cuts: Vec<_> =
            moves.iter().flat_map(|m| [m.0.into(), u32::from(m.1) + 1]).collect();
        cuts.sort_unstable();
        cuts.dedup();
        for (lo, hi, value) in std::mem::take(moves) {
            let pieces = cuts[cuts.partition_point(|&cut| cut < lo.into())..].windows(2);
            let pieces = pieces.take_while(|piece| piece[0] <= hi.into());
            moves.extend(pieces.map(|piece| (piece[0] as u16, (piece[1] - 1) as u16, value)));
        }
        moves.sort_unstable();
    }
    moves.dedup();
}

/// The runs of token ids that the grammar does not tell apart, each with its symbol.
pub(super) struct TokenClasses(pub Vec<TokenRange>);

impl TokenClasses {
    pub fn new(grammar: &Grammar, lexicon: &Lexicon) -> Result<Self, Diagnostic> {
        let mut named = Vec::new();
        for expr in grammar.exprs() {
            if let Node::Tokens(ids) = grammar.node(expr) {
                named.extend_from_slice(ids.intersect(&lexicon.nameable).ranges());
            }
        }
        let mut cuts: Vec<_> = named.iter().flat_map(|&(lo, hi)| [lo, hi + 1]).collect();
        cuts.sort_unstable();
        cuts.dedup();
        let named = RangeSet::new(named);
        let runs = cuts.windows(2).filter(|run| named.contains(run[0]));
        let symbols = u32::from(TOKEN_SYMBOLS)..;
        let classes: Vec<_> = (runs.zip(symbols))
            .map(|(run, symbol)| TokenRange { lo: run[0], hi: run[1] - 1, symbol })
            .collect();
        if classes.last().is_some_and(|last| last.symbol > u16::MAX.into()) {
            let message = "the grammar names more than 65,280 separate runs of tokens";
            return Err(Diagnostic::new("too-many-tokens", message));
        }
        Ok(Self(classes))
    }

    /// The ranges of symbols that stand for `ids`.
    pub fn symbols(&self, ids: &RangeSet) -> impl Iterator<Item = (u16, u16)> {
        ids.ranges().iter().filter_map(|&(lo, hi)| {
            let from = self.0.partition_point(|class| class.lo < lo);
            let within = self.0.get(from..self.0.partition_point(|class| class.lo <= hi))?;
            Some((within.first()?.symbol as u16, within.last()?.symbol as u16))
        })
    }
}
