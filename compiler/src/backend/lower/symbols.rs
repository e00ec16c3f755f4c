//! Intervals and sets of the automaton's symbols, which are the bytes and then the token classes.

use crate::base::grammar::RangeSet;
use sgc_runtime::internal::automaton::{FIRST_TOKEN_SYMBOL, Symbol};

/// The symbols `lo..=hi`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct SymbolInterval {
    pub lo: Symbol,
    pub hi: Symbol,
}

impl SymbolInterval {
    pub fn of_symbol(symbol: Symbol) -> Self {
        Self { lo: symbol, hi: symbol }
    }

    pub fn of_bytes(lo: u8, hi: u8) -> Self {
        Self { lo: lo.into(), hi: hi.into() }
    }
}

/// A `value`, such as the target of an edge, that applies to each of some `symbols`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct OnSymbols<T> {
    pub symbols: SymbolInterval,
    pub value: T,
}

/// Sorts `entries`, drops repeats, and cuts intervals until any two are equal or disjoint.
///
/// `a-c: 1` and `b-d: 2` become `a: 1`, `b-c: 1`, `b-c: 2` and `d: 2`.
pub(super) fn split_overlaps<T: Copy + Ord>(entries: &mut Vec<OnSymbols<T>>) {
    entries.sort_unstable();
    let is_split =
        entries.is_sorted_by(|a, b| a.symbols.hi < b.symbols.lo || a.symbols == b.symbols);
    if !is_split {
        // A cut lies just before a symbol. The one after the last symbol does not fit a `Symbol`.
        let mut cuts = Vec::with_capacity(2 * entries.len());
        for OnSymbols { symbols, .. } in entries.iter() {
            cuts.extend([u32::from(symbols.lo), u32::from(symbols.hi) + 1]);
        }
        cuts.sort_unstable();
        cuts.dedup();
        for OnSymbols { symbols, value } in std::mem::take(entries) {
            let first_cut = cuts.partition_point(|&cut| cut < symbols.lo.into());
            for piece in cuts[first_cut..].windows(2) {
                if piece[0] > symbols.hi.into() {
                    break;
                }
                let symbols =
                    SymbolInterval { lo: piece[0] as Symbol, hi: (piece[1] - 1) as Symbol };
                entries.push(OnSymbols { symbols, value });
            }
        }
        entries.sort_unstable();
    }
    entries.dedup();
}

/// A set of bytes, and whether it may hold token classes.
///
/// Each byte has a bit, and the bit of [`FIRST_TOKEN_SYMBOL`] stands for every class.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct SymbolSet {
    words: [u64; FIRST_TOKEN_SYMBOL as usize / 64 + 1],
}

impl SymbolSet {
    pub(super) fn of_bytes(bytes: &RangeSet) -> Self {
        let mut set = Self::default();
        for &(lo, hi) in bytes.ranges() {
            set.insert(SymbolInterval::of_bytes(lo as u8, hi as u8));
        }
        set
    }

    /// Whether `other` holds all of its bytes.
    pub(super) fn has_bytes_only_of(&self, other: &Self) -> bool {
        let [byte_words @ .., _] = self.words;
        byte_words.iter().zip(other.words).all(|(word, other)| word & !other == 0)
    }

    pub(super) fn insert(&mut self, symbols: SymbolInterval) {
        let lo = symbols.lo.min(FIRST_TOKEN_SYMBOL);
        let hi = symbols.hi.min(FIRST_TOKEN_SYMBOL);
        for word in lo / 64..=hi / 64 {
            let first_bit = lo.saturating_sub(word * 64);
            let last_bit = (hi - word * 64).min(63);
            self.words[usize::from(word)] |=
                (u64::MAX << first_bit) & (u64::MAX >> (63 - last_bit));
        }
    }

    pub fn contains(&self, symbol: Symbol) -> bool {
        let bit = symbol.min(FIRST_TOKEN_SYMBOL);
        self.words[usize::from(bit / 64)] >> (bit % 64) & 1 != 0
    }

    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// The bytes below 0x80, one bit each.
    pub fn ascii_bytes(&self) -> u128 {
        u128::from(self.words[0]) | u128::from(self.words[1]) << 64
    }

    pub fn has_non_ascii_byte(&self) -> bool {
        self.words[2] != 0 || self.words[3] != 0
    }

    pub(super) fn overlaps(&self, symbols: SymbolInterval) -> bool {
        let mut other = Self::default();
        other.insert(symbols);
        self.words.iter().zip(other.words).any(|(word, other)| word & other != 0)
    }

    /// Adds `other`, and says whether that added anything.
    pub fn absorb(&mut self, other: &Self) -> bool {
        let before = *self;
        for (word, other) in self.words.iter_mut().zip(other.words) {
            *word |= other;
        }
        *self != before
    }

    /// The runs of bytes in order, and then one interval for all the token classes.
    pub(super) fn intervals(&self) -> Vec<SymbolInterval> {
        let mut intervals = Vec::<SymbolInterval>::new();
        let [byte_words @ .., _] = self.words;
        for (first_byte, mut word) in (0..).step_by(64).zip(byte_words) {
            while word != 0 {
                let skipped = word.trailing_zeros();
                let end = skipped + (word >> skipped).trailing_ones();
                word &= u64::MAX.unbounded_shl(end);
                let (lo, hi) = (first_byte + skipped as Symbol, first_byte + end as Symbol - 1);
                match intervals.last_mut() {
                    Some(last) if last.hi + 1 == lo => last.hi = hi,
                    _ => intervals.push(SymbolInterval { lo, hi }),
                }
            }
        }
        if self.contains(FIRST_TOKEN_SYMBOL) {
            intervals.push(SymbolInterval { lo: FIRST_TOKEN_SYMBOL, hi: Symbol::MAX });
        }
        intervals
    }
}
