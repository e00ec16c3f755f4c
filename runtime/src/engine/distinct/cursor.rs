//! Follows a value that is being written, and says whether it can still be one of a set.
//!
//! The *candidates* are the values of the set that have every [fact](super::facts) read so far. The
//! value is at risk while one of them also has a fact that begins as the next one does. It is a
//! duplicate if a candidate is left when it ends.

use super::facts::{END_OF_TEXT, ESCAPE, FactReader, QUOTE, ReadingMode};
use super::values::{ByteSet, ValueNumber, ValueSet, ValueStore};
use std::ops::ControlFlow;
use std::rc::Rc;

/// After how many bytes of a text a cursor first looks whether it need read on. It looks again each
/// time that number has doubled, so a long value that is new costs little.
const FIRST_LOOK: usize = 8;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Novelty {
    /// Whatever the value becomes, it is none of the set.
    New,
    AtRisk,
    Duplicate,
}

#[derive(Clone)]
pub(super) struct Cursor {
    reader: FactReader,
    set: ValueSet,
    /// Sorted. Before the first fact, every value is a candidate, and this is `None`.
    candidates: Option<Rc<[ValueNumber]>>,
    pub novelty: Novelty,
}

impl Cursor {
    /// The cursor after `text`, or one that has stopped early because the value is new.
    pub fn new(store: &ValueStore, set: ValueSet, text: &[u8]) -> Self {
        let reader = FactReader::new(false);
        let mut cursor = Self { reader, set, candidates: None, novelty: Novelty::AtRisk };
        let mut next_look = FIRST_LOOK;
        for (index, &byte) in text.iter().enumerate() {
            cursor.read(store, byte);
            if index == next_look || cursor.mode() == ReadingMode::Done {
                next_look *= 2;
                cursor.judge(store);
                if cursor.novelty != Novelty::AtRisk {
                    return cursor;
                }
            }
        }
        cursor.judge(store);
        cursor
    }

    /// Whether `set` has the value that `text` begins with.
    pub fn is_duplicate(store: &ValueStore, set: ValueSet, text: &[u8]) -> bool {
        let mut cursor = Self::new(store, set, text);
        if cursor.novelty == Novelty::AtRisk {
            // A number ends only at the byte after it.
            cursor = cursor.after(store, b' ');
        }
        cursor.novelty == Novelty::Duplicate
    }

    /// The cursor after one more byte.
    pub fn after(&self, store: &ValueStore, byte: u8) -> Self {
        let mut cursor = self.clone();
        if cursor.novelty == Novelty::AtRisk {
            cursor.read(store, byte);
            cursor.judge(store);
        }
        cursor
    }

    pub fn mode(&self) -> ReadingMode {
        self.reader.mode
    }

    /// Whether the value has only been opened, and the set has fewer than `plenty` values.
    pub fn has_only_opened_among(&self, plenty: u32) -> bool {
        self.candidates.is_none() && self.reader.is_at_opening() && self.set.len() < plenty
    }

    fn read(&mut self, store: &ValueStore, byte: u8) {
        let Self { reader, set, candidates, .. } = self;
        reader.read(byte, &mut |fact| {
            let mut kept = Vec::new();
            let _ = store.for_each_match(*set, fact, &mut |value| {
                if is_among(value, candidates) {
                    kept.push(value);
                }
                ControlFlow::Continue(())
            });
            *candidates = Some(kept.into());
        });
    }

    fn judge(&mut self, store: &ValueStore) {
        self.novelty = if self.candidates.as_ref().is_some_and(|values| values.is_empty()) {
            Novelty::New
        } else if self.mode() == ReadingMode::Done {
            Novelty::Duplicate
        } else if self.some_candidate_goes_on(store) {
            Novelty::AtRisk
        } else {
            Novelty::New
        };
    }

    /// Whether some candidate has a fact that begins as the next one does.
    fn some_candidate_goes_on(&self, store: &ValueStore) -> bool {
        let escape = &self.reader.escape;
        if self.mode() == ReadingMode::InEscape || escape.awaits_low_surrogate() {
            return escape.may_give(&self.bytes_in_texts(store));
        }
        let mut stop_at_candidate = |value| {
            let is_candidate = is_among(value, &self.candidates);
            if is_candidate { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        };
        store.for_each_match(self.set, &self.reader.fact, &mut stop_at_candidate).is_break()
    }

    /// The bytes with which the candidates' facts go on from the one that has been begun.
    fn bytes_in_facts(&self, store: &ValueStore) -> ByteSet {
        store.bytes_after(self.set, &self.reader.fact, &|value| is_among(value, &self.candidates))
    }

    /// As [`bytes_in_facts`](Self::bytes_in_facts), without the strings and keys that end here.
    fn bytes_in_texts(&self, store: &ValueStore) -> ByteSet {
        let mut bytes = self.bytes_in_facts(store);
        bytes.set(END_OF_TEXT, false);
        bytes
    }

    /// A set of bytes outside which every byte makes the value new.
    pub fn risky_bytes(&self, store: &ValueStore) -> ByteSet {
        match self.mode() {
            ReadingMode::InEscape => self.reader.escape.bytes_towards(&self.bytes_in_texts(store)),
            ReadingMode::InString if !self.reader.escape.awaits_low_surrogate() => {
                let mut bytes = self.bytes_in_facts(store);
                let can_end = bytes.contains(END_OF_TEXT);
                bytes.set(END_OF_TEXT, false);
                // Any character can be escaped, and a quote has to be.
                bytes.set(ESCAPE, bytes != ByteSet::NONE);
                bytes.set(QUOTE, can_end);
                bytes
            }
            mode if mode.compares_next_digit() => {
                let digits = self.bytes_in_facts(store);
                let mut bytes = ByteSet::ALL;
                for digit in b'0'..=b'9' {
                    let is_leading_zero = digit == b'0' && mode == ReadingMode::InDigits(0);
                    bytes.set(digit, is_leading_zero || digits.contains(digit));
                }
                bytes
            }
            _ => ByteSet::ALL,
        }
    }
}

fn is_among(value: ValueNumber, candidates: &Option<Rc<[ValueNumber]>>) -> bool {
    candidates.as_ref().is_none_or(|values| values.binary_search(&value).is_ok())
}
