//! Random schemas with keys in any order and distinct items, against the reference recogniser and
//! the jsonschema crate.

mod case;
mod schemas;

use super::inputs::END;
use super::{allowed, ids};
use crate::base::Code;
use crate::reference::{Prefix, Reference};
use case::Case;
use fastrand::Rng;
use schemas::pick;
use sgc_runtime::{Error, Matcher};
use std::collections::BTreeSet;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// Limits on the table's steps that give no table, part of one, and nearly always a whole one.
const TABLE_LIMITS: [u64; 3] = [0, 10_000, WHOLE_TABLE];
const WHOLE_TABLE: u64 = 50_000_000;
/// The masks that are compared for each schema.
const MASKS_PER_CASE: usize = 30;
/// A walk goes back after this many digits in a row. With many more, the reference would have to
/// try millions of spellings of one `f64`.
const MOST_DIGITS: usize = 6;

/// `SGC_TEST_SEEDS` may give another count, or a range such as `17..18`.
fn seeds() -> Range<u64> {
    let given = std::env::var("SGC_TEST_SEEDS").unwrap_or_else(|_| "150".into());
    let (first, end) = given.split_once("..").unwrap_or(("0", &given));
    first.parse().unwrap()..end.parse().unwrap()
}

fn seed_count() -> u64 {
    seeds().count() as u64
}

/// Checks the case of every seed, and then names all that failed. The smallest is the one to debug.
fn for_each_case(mut check: impl FnMut(&Case, &mut Rng)) {
    let mut failed = Vec::new();
    for seed in seeds() {
        let check_seed = || {
            if let Some(case) = Case::new(seed) {
                check(&case, &mut Rng::with_seed(!seed));
            }
        };
        if catch_unwind(AssertUnwindSafe(check_seed)).is_err() {
            failed.push(seed);
        }
    }
    assert!(failed.is_empty(), "these seeds failed: {failed:?}");
}

/// One of `tokens`. It favours those that go on as the text once did, or that get to the next member.
fn likely_repeat(rng: &mut Rng, case: &Case, written: &[u32], tokens: &[u32]) -> u32 {
    let text = case.text_of(written).into_bytes();
    let last_byte = &text[text.len().saturating_sub(1)..];
    let way = rng.u8(..8);
    let is_favoured = |&token: &u32| {
        let bytes = case.bytes_of(token);
        let joined = [last_byte, bytes].concat();
        match way {
            0..3 => token != END && text.windows(joined.len()).any(|earlier| earlier == joined),
            3..5 => bytes.contains(&b','),
            5 | 6 => bytes.iter().any(|byte| b"\"ab01:[{".contains(byte)),
            _ => true,
        }
    };
    let favoured: Vec<_> = tokens.iter().copied().filter(is_favoured).collect();
    pick(rng, if favoured.is_empty() { tokens } else { &favoured })
}

fn has_long_number(text: &str) -> bool {
    text.split(|c: char| !c.is_ascii_digit()).any(|digits| digits.len() > MOST_DIGITS)
}

#[test]
fn masks_and_bytes_equal_the_reference() {
    let (mut walked, mut partial_tables, mut whole_tables) = (0, 0, 0);
    for_each_case(|case, rng| {
        let mut reference = Reference::of_grammar(&case.grammar, Some(&case.vocabulary));
        let compiled = TABLE_LIMITS.map(|steps| case.compile(steps));
        if let Err(code) = compiled[0] {
            assert!(code != Code::EmptyLanguage || reference.start().is_none(), "{case}");
            return;
        }
        let compiled = compiled.map(Result::unwrap);
        partial_tables += u64::from(compiled[1].stats().has_fallback);
        whole_tables += u64::from(!compiled[2].stats().has_fallback);
        let start = reference.start().unwrap_or_else(|| panic!("{case}: nothing matches"));
        let matchers = compiled.map(|grammar| grammar.matcher());
        let prefixes = vec![start];
        Walk { case, reference, matchers, prefixes, tokens: Vec::new() }.run(rng);
        walked += 1;
    });
    assert!(walked > seed_count() / 2 && partial_tables > walked / 4 && whole_tables > walked / 2);
}

/// Leads the reference and a matcher for each kind of table along the same tokens.
struct Walk<'a> {
    case: &'a Case,
    reference: Reference,
    matchers: [Matcher; 3],
    /// The empty prefix, and the one after each of the tokens.
    prefixes: Vec<Prefix>,
    tokens: Vec<u32>,
}

impl Walk<'_> {
    fn run(&mut self, rng: &mut Rng) {
        for _ in 0..MASKS_PER_CASE {
            let prefix = self.prefixes[self.tokens.len()];
            let expected = ids(&self.reference.mask(prefix));
            let text = self.case.text_of(&self.tokens);
            let place = format!("{}, after `{text}`", self.case);
            self.compare_masks(&expected, &place);
            self.compare_bytes(prefix, &expected, &place);
            self.compare_refusals(rng, prefix, &expected, &place);
            if self.reference.is_complete(prefix) {
                self.case.check_output(&text);
            }
            let token = likely_repeat(rng, self.case, &self.tokens, &expected);
            if token == END || has_long_number(&text) || rng.u8(..24) == 0 {
                self.roll_back(rng.usize(..=self.tokens.len().min(6)));
            } else {
                self.prefixes.push(self.reference.after_token(prefix, token).unwrap());
                self.accept(rng, token);
            }
        }
    }

    fn compare_masks(&mut self, expected: &[u32], place: &str) {
        assert!(!expected.is_empty(), "{place}: a dead end");
        let expected = BTreeSet::from_iter(expected.iter().copied());
        for (matcher, steps) in self.matchers.iter_mut().zip(TABLE_LIMITS) {
            let found = BTreeSet::from_iter(allowed(matcher, &self.case.vocabulary));
            let text_of = |&token: &u32| self.case.text_of(&[token]);
            let extra: Vec<_> = found.difference(&expected).map(text_of).collect();
            let missing: Vec<_> = expected.difference(&found).map(text_of).collect();
            assert!(found == expected, "{place}, {steps} steps: has {extra:?}, lacks {missing:?}");
        }
    }

    fn compare_bytes(&mut self, mut prefix: Prefix, expected: &[u32], place: &str) {
        let texts = expected.iter().map(|&token| self.case.bytes_of(token));
        let next_bytes: Vec<_> = texts.filter(|text| text.len() == 1).map(|text| text[0]).collect();
        let mut forced = Vec::new();
        let mut choices = next_bytes.clone();
        while let [only] = choices[..]
            && !self.reference.is_complete(prefix)
        {
            forced.push(only);
            prefix = self.reference.after_bytes(prefix, &[only]).unwrap();
            let is_live = |&byte: &u8| self.reference.after_bytes(prefix, &[byte]).is_some();
            choices = (0..=u8::MAX).filter(is_live).take(2).collect();
        }
        for matcher in &mut self.matchers {
            assert_eq!(matcher.next_bytes(), next_bytes, "{place}");
            assert_eq!(matcher.forced_bytes(), forced, "{place}");
        }
    }

    /// Offers some tokens, as tokens and as bytes. Neither a refusal nor a rollback may leave a trace.
    fn compare_refusals(&mut self, rng: &mut Rng, prefix: Prefix, expected: &[u32], place: &str) {
        let matcher = &mut self.matchers[rng.usize(..TABLE_LIMITS.len())];
        let all_tokens = Vec::from_iter(0..self.case.vocabulary.len() as u32);
        let taken = all_tokens.iter().filter(|&&token| matcher.validate_tokens(&[token]) == 1);
        assert_eq!(Vec::from_iter(taken.copied()), expected, "{place}");

        let tokens =
            [pick(rng, expected), likely_repeat(rng, self.case, &self.tokens, &all_tokens)];
        let bytes = tokens.map(|token| self.case.bytes_of(token)).concat();
        let is_dead = |&last: &usize| self.reference.after_bytes(prefix, &bytes[..=last]).is_none();
        let refused_at = match matcher.accept_bytes(&bytes).and_then(|()| matcher.rollback(1)) {
            Ok(()) => None,
            Err(Error::TextRefused { offset, .. }) => Some(offset),
            Err(error) => panic!("{place}: {error}"),
        };
        let offered = self.case.text_of(&tokens);
        assert_eq!(refused_at, (0..bytes.len()).find(is_dead), "{place}: `{offered}`");
    }

    /// Each matcher takes the token itself or its bytes, and some go on as a fork.
    fn accept(&mut self, rng: &mut Rng, token: u32) {
        self.tokens.push(token);
        for matcher in &mut self.matchers {
            if rng.u8(..4) == 0 {
                let fork = matcher.clone();
                std::mem::replace(matcher, fork).reset();
            }
            match rng.u8(..4) {
                0 => matcher.accept_bytes(self.case.bytes_of(token)).unwrap(),
                _ => matcher.accept_token(token).unwrap(),
            }
        }
    }

    fn roll_back(&mut self, steps: usize) {
        self.tokens.truncate(self.tokens.len() - steps);
        self.prefixes.truncate(self.prefixes.len() - steps);
        self.matchers.iter_mut().for_each(|matcher| matcher.rollback(steps).unwrap());
    }
}

#[test]
fn budgets_end_in_time_with_a_valid_output() {
    let mut narrowed = 0;
    for_each_case(|case, rng| {
        let steps = pick(rng, &[0, WHOLE_TABLE, WHOLE_TABLE]);
        let Ok(compiled) = case.compile(steps) else { return };
        for spare in [0, rng.usize(1..6), rng.usize(6..24)] {
            let mut matcher = compiled.matcher();
            matcher.set_token_budget(Some(compiled.min_tokens() + spare)).unwrap();
            narrowed += spend_budget(rng, case, matcher, compiled.matcher());
        }
    });
    assert!(narrowed > seed_count());
}

/// Checks that a budget drops just the tokens after which the matcher that is `free` of it could not
/// finish in time. Gives how many masks it narrowed.
fn spend_budget(rng: &mut Rng, case: &Case, mut matcher: Matcher, mut free: Matcher) -> u64 {
    let mut written = Vec::new();
    let mut narrowed = 0;
    while !matcher.is_finished() {
        let left = matcher.tokens_left().unwrap();
        let place = format!("{case}, with {left} tokens left after `{}`", case.text_of(&written));
        let mut fitting = Vec::new();
        for token in allowed(&mut free, &case.vocabulary) {
            free.accept_token(token).unwrap();
            if free.tokens_to_finish() < left {
                fitting.push(token);
            }
            free.rollback(1).unwrap();
        }
        assert!(!fitting.is_empty(), "{place}: a dead end");
        let found = allowed(&mut matcher, &case.vocabulary);
        let is_wrong = |token: &&u32| found.contains(token) != fitting.contains(token);
        if let Some(&token) = found.iter().chain(&fitting).find(is_wrong) {
            let fits = fitting.contains(&token);
            panic!("{place}: the mask is wrong on `{}` (fits: {fits})", case.text_of(&[token]));
        }
        narrowed += u64::from(matcher.budget_narrowed());
        let token = likely_repeat(rng, case, &written, &fitting);
        matcher.accept_token(token).unwrap();
        free.accept_token(token).unwrap();
        written.push(token);
    }
    case.check_output(&case.text_of(&written));
    narrowed
}

#[test]
fn values_are_accepted_with_their_keys_shuffled_just_if_they_are_valid() {
    let (mut valid, mut invalid) = (0, 0);
    for_each_case(|case, _| {
        let compiled = match case.compile(0) {
            Err(Code::Unenforceable) => return,
            compiled => compiled.ok(),
        };
        let takes_any_order = case.options.has_any_order() && !case.keeps_some_order;
        for (value, text) in &case.examples {
            let is_accepted = compiled.as_ref().is_some_and(|grammar| {
                let mut matcher = grammar.matcher();
                matcher.accept_bytes(text.as_bytes()).is_ok() && matcher.is_accepting()
            });
            if !case.validator.is_valid(value) {
                assert!(!is_accepted, "{case}: {text} is not valid");
                invalid += 1;
            } else if takes_any_order || !text.contains('{') {
                assert!(is_accepted, "{case}: {text} is valid");
                valid += 1;
            }
        }
    });
    assert!(valid > seed_count() * 2 && invalid > seed_count() * 2);
}
