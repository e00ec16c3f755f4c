//! Looks for short texts that one grammar allows and another does not.
//!
//! Both grammars are compiled for single bytes, and both follow each [probe](super::probes) of the
//! first. Wherever only the first allows some byte, that byte and the shortest way to finish make
//! an example. The search is bounded in bytes, never in time, so it always gives the same result.

use super::probes::probes;
use crate::base::grammar::GrammarForm;
use crate::base::{Diagnostic, Interrupt};
pub(super) use ExampleSearch as Search;
use sgc_runtime::{Grammar, Matcher};
use std::ops::Range;

/// How many examples are shown for each side: enough to suggest what they have in common.
pub(super) const MAX_EXAMPLES: usize = 3;
/// The search stops at this many examples. It finds more than it shows, because many shrink to the
/// same text.
const MAX_FOUND: usize = 4 * MAX_EXAMPLES;
/// The bytes that one search reads before it gives up. More would find deeper differences, but take
/// longer where there are none.
const MAX_SEARCHED_BYTES: usize = 2_000_000;
/// The longest example that is shrunk, in bytes. Each round of that is cubic in the length.
const MAX_SHRUNK_LENGTH: usize = 64;
/// The most bytes that are added to finish an example. A large minimum count could ask for billions.
const MAX_ENDING_LENGTH: usize = 100_000;

/// A search for texts that `own` allows and `other` does not.
pub(super) struct ExampleSearch<'a> {
    own: &'a Grammar,
    other: &'a Grammar,
    interrupt: &'a Interrupt,
}

impl<'a> ExampleSearch<'a> {
    /// Both grammars must have been compiled with no tokenizer, so that a token is a byte.
    pub fn new(own: &'a Grammar, other: &'a Grammar, interrupt: &'a Interrupt) -> Self {
        Self { own, other, interrupt }
    }

    /// The shortest few of `texts` that are examples.
    pub fn confirmed(&self, texts: &[String]) -> Vec<String> {
        let mut examples: Vec<_> =
            texts.iter().filter(|text| self.is_example(text)).cloned().collect();
        examples.sort_by(|a, b| a.len().cmp(&b.len()).then_with(|| a.cmp(b)));
        examples.dedup();
        examples.truncate(MAX_EXAMPLES);
        examples
    }

    /// The examples that the probes of `own_form`, the grammar form of `own`, lead to.
    pub fn run(&self, own_form: &GrammarForm) -> Result<Vec<String>, Diagnostic> {
        let mut found = Vec::new();
        let mut searched_bytes = 0;
        for probe in probes(own_form) {
            self.interrupt.check()?;
            let candidate = self.follow(probe.as_bytes());
            searched_bytes += probe.len().max(candidate.as_ref().map_or(0, String::len));
            if let Some(text) = candidate
                && self.is_example(&text)
            {
                found.push(self.shrink(text));
            }
            if found.len() == MAX_FOUND || searched_bytes > MAX_SEARCHED_BYTES {
                break;
            }
        }
        Ok(self.confirmed(&found))
    }

    fn is_example(&self, text: &str) -> bool {
        accepts(self.own, text) && !accepts(self.other, text)
    }

    /// A text of `own` that follows `probe` until the two sides part, if they do.
    fn follow(&self, probe: &[u8]) -> Option<String> {
        let mut own = self.own.matcher();
        let mut other = self.other.matcher();
        let mut text = Vec::new();
        loop {
            if own.is_accepting() && !other.is_accepting() {
                break;
            }
            if let Some(byte) = distinguishing_byte(&mut own, &mut other) {
                own.accept_bytes(&[byte]).ok()?;
                text.push(byte);
                break;
            }
            let Some(&byte) = probe.get(text.len()) else { break };
            if own.accept_bytes(&[byte]).is_err() {
                break;
            }
            other.accept_bytes(&[byte]).ok()?;
            text.push(byte);
        }
        finish(own, text)
    }

    /// Shortens an example for as long as it stays one.
    fn shrink(&self, mut text: String) -> String {
        while text.len() <= MAX_SHRUNK_LENGTH
            && let Some(shorter) = self.shorter_example(&text)
        {
            text = shorter;
        }
        text
    }

    /// An example that is one run of the characters of `text`, or else `text` with one run cut out.
    fn shorter_example(&self, text: &str) -> Option<String> {
        let runs = runs_longest_first(text);
        let proper_runs = runs.iter().rev().filter(|run| run.len() < text.len());
        let only_run = proper_runs.map(|run| text[run.clone()].to_owned());
        let without_run = runs.iter().map(|run| [&text[..run.start], &text[run.end..]].concat());
        only_run.chain(without_run).find(|shorter| self.is_example(shorter))
    }
}

fn accepts(grammar: &Grammar, text: &str) -> bool {
    let mut matcher = grammar.matcher();
    matcher.accept_bytes(text.as_bytes()).is_ok() && matcher.is_accepting()
}

/// The most legible byte that `own` allows next and `other` does not.
fn distinguishing_byte(own: &mut Matcher, other: &mut Matcher) -> Option<u8> {
    let other_bytes = other.next_bytes();
    let only_own =
        own.next_bytes().into_iter().filter(|byte| other_bytes.binary_search(byte).is_err());
    only_own.min_by_key(|&byte| Legibility::of(byte))
}

/// The bytes of every non-empty run of the characters of `text`.
fn runs_longest_first(text: &str) -> Vec<Range<usize>> {
    let mut boundaries: Vec<_> = text.char_indices().map(|(offset, _)| offset).collect();
    boundaries.push(text.len());
    let mut runs = Vec::new();
    for char_count in (1..boundaries.len()).rev() {
        runs.extend(boundaries.windows(char_count + 1).map(|run| run[0]..run[char_count]));
    }
    runs
}

/// How well a byte reads in an example. The best comes first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Legibility {
    Lowercase,
    Alphanumeric,
    Printable,
    Other,
}

impl Legibility {
    fn of(byte: u8) -> Self {
        if byte.is_ascii_lowercase() {
            Self::Lowercase
        } else if byte.is_ascii_alphanumeric() {
            Self::Alphanumeric
        } else if byte.is_ascii_graphic() || byte == b' ' {
            Self::Printable
        } else {
            Self::Other
        }
    }
}

/// `text`, which `matcher` has read, finished by the shortest way.
fn finish(mut matcher: Matcher, mut text: Vec<u8>) -> Option<String> {
    while !matcher.is_accepting() {
        let distance = matcher.tokens_to_finish();
        if distance > MAX_ENDING_LENGTH {
            return None;
        }
        let mut bytes = matcher.next_bytes();
        bytes.sort_by_key(|&byte| Legibility::of(byte));
        let leads_nearer = |&byte: &u8| {
            let mut next = matcher.clone();
            next.accept_bytes(&[byte]).is_ok() && next.tokens_to_finish() < distance
        };
        let byte = bytes.into_iter().find(leads_nearer)?;
        matcher.accept_bytes(&[byte]).ok()?;
        text.push(byte);
    }
    String::from_utf8(text).ok()
}
