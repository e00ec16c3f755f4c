//! Looks for short texts that one grammar allows and another does not.
//!
//! Both engines follow each of our [probes](super::probes). Wherever only ours allows some byte,
//! that byte and the shortest way to finish make an example. The search is bounded in steps.

use super::probes::Probes;
use crate::grammar::Grammar;
use crate::{Diagnostic, Interrupt};
use sgc_runtime::Matcher;

/// How many examples are shown for each side.
pub(super) const EXAMPLES: usize = 3;

pub(super) struct Search<'a> {
    /// Compiled for single bytes.
    own: &'a sgc_runtime::Grammar,
    other: &'a sgc_runtime::Grammar,
    interrupt: &'a Interrupt,
}

impl<'a> Search<'a> {
    pub fn new(
        own: &'a sgc_runtime::Grammar,
        other: &'a sgc_runtime::Grammar,
        interrupt: &'a Interrupt,
    ) -> Self {
        Self { own, other, interrupt }
    }

    /// The shortest few of `texts` that only our side allows.
    pub fn confirmed(&self, texts: &[String]) -> Vec<String> {
        let mut found: Vec<_> =
            texts.iter().filter(|text| self.is_example(text)).cloned().collect();
        found.sort_by_cached_key(|text| (text.len(), text.clone()));
        found.dedup();
        found.truncate(EXAMPLES);
        found
    }

    fn is_example(&self, text: &str) -> bool {
        let accepts = |grammar: &sgc_runtime::Grammar| {
            let mut matcher = grammar.matcher();
            matcher.accept_bytes(text.as_bytes()).is_ok() && matcher.is_accepting()
        };
        accepts(self.own) && !accepts(self.other)
    }

    /// Examples derived from `grammar`, which is our side.
    pub fn run(&self, grammar: &Grammar) -> Result<Vec<String>, Diagnostic> {
        const ENOUGH: usize = 4 * EXAMPLES;
        const MOST_BYTES: usize = 2_000_000;
        let (mut found, mut bytes) = (Vec::new(), 0);
        for probe in Probes::of(grammar) {
            self.interrupt.check()?;
            let text = self.follow(probe.as_bytes());
            bytes += probe.len().max(text.as_ref().map_or(0, String::len));
            found.extend(text.filter(|text| self.is_example(text)).map(|text| self.shrink(text)));
            if found.len() == ENOUGH || bytes > MOST_BYTES {
                break;
            }
        }
        Ok(self.confirmed(&found))
    }

    /// A text of ours that follows `bytes` until the two sides part, if they do.
    fn follow(&self, bytes: &[u8]) -> Option<String> {
        let (mut own, mut other) = (self.own.matcher(), self.other.matcher());
        let mut text = Vec::new();
        for next in bytes.iter().map(Some).chain([None]) {
            if own.is_accepting() && !other.is_accepting() {
                break;
            }
            let theirs = other.next_bytes();
            let only_ours =
                own.next_bytes().into_iter().filter(|byte| theirs.binary_search(byte).is_err());
            if let Some(byte) = only_ours.min_by_key(obscurity) {
                own.accept_bytes(&[byte]).ok()?;
                text.push(byte);
                break;
            }
            let Some(&byte) = next.filter(|&&byte| own.accept_bytes(&[byte]).is_ok()) else {
                break;
            };
            other.accept_bytes(&[byte]).ok()?;
            text.push(byte);
        }
        finish(own, text)
    }

    /// Keeps only a run of characters, or cuts one out, for as long as the text stays an example.
    fn shrink(&self, mut text: String) -> String {
        /// Every run is tried, which is cubic in the length.
        const LONGEST: usize = 64;
        while text.len() <= LONGEST {
            let cuts: Vec<_> = text.char_indices().map(|(at, _)| at).chain([text.len()]).collect();
            let runs = (1..cuts.len()).rev().flat_map(|length| cuts.windows(length + 1));
            let (text_of, end) = (|run: &[usize]| &text[run[0]..run[run.len() - 1]], text.len());
            let without =
                runs.clone().map(|run| [&text[..run[0]], &text[run[run.len() - 1]..]].concat());
            let only = runs.rev().map(text_of).filter(|part| part.len() < end).map(str::to_owned);
            let mut shorter = only.chain(without);
            match shorter.find(|text| self.is_example(text)) {
                Some(shorter) => text = shorter,
                None => break,
            }
        }
        text
    }
}

/// Orders bytes from the most legible.
fn obscurity(byte: &u8) -> (bool, bool, bool) {
    (!byte.is_ascii_lowercase(), !byte.is_ascii_alphanumeric(), !(b' '..=b'~').contains(byte))
}

/// `text`, which `matcher` has read, finished by the shortest way.
fn finish(mut matcher: Matcher, mut text: Vec<u8>) -> Option<String> {
    const LONGEST: usize = 100_000;
    while !matcher.is_accepting() {
        let distance = Some(matcher.tokens_to_finish()).filter(|&bytes| bytes <= LONGEST)?;
        let mut bytes = matcher.next_bytes();
        bytes.sort_by_key(obscurity);
        let is_nearer = |&byte: &u8| {
            let mut next = matcher.clone();
            next.accept_bytes(&[byte]).is_ok() && next.tokens_to_finish() < distance
        };
        let byte = bytes.into_iter().find(is_nearer)?;
        matcher.accept_bytes(&[byte]).ok()?;
        text.push(byte);
    }
    String::from_utf8(text).ok()
}
