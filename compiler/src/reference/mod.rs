//! A naive recogniser for the grammar form: the oracle that the engine's masks are tested against.
//!
//! It shares no code with lowering, the mask table or the runtime's matcher. Each expression
//! becomes a small nondeterministic automaton (`thompson`, `nfa`), with every count unrolled, and
//! Earley's algorithm runs over those (`earley`). The automata have no dead ends (`trim`), so a
//! prefix can be completed exactly when its Earley set is not empty.
//!
//! A collection is unrolled too (`members`). Only distinct values are beyond an automaton. A grammar
//! with those has the `repeats` in each prefix noted, and a `search` for a way to end it (`endings`).

mod earley;
mod endings;
pub mod library;
mod members;
mod nfa;
mod repeats;
mod search;
mod thompson;
mod trim;

use crate::base::grammar::GrammarForm;
use crate::base::{Diagnostic, Interner, Interrupt, Options, define_id};
use crate::frontend::source::Source;
use crate::frontend::translate;
use earley::{EarleyChart, EarleySetId};
use endings::ShortEndings;
use nfa::ExprNfaLabel;
use sgc_runtime::{Grammar, Vocabulary};
use std::collections::BTreeSet;

/// The tokens that one word of a bitmask has bits for.
const TOKENS_PER_WORD: u32 = u32::BITS;

define_id! {
    /// A prefix that can still be completed.
    pub struct Prefix;
}

/// One way to read a prefix. There are several where a token matches both as bytes and as itself.
#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
struct Reading {
    /// The set after the prefix.
    set: EarleySetId,
    /// The set before `text`.
    start: EarleySetId,
    /// The bytes since the last whole token, if the grammar has distinct values.
    text: Vec<u8>,
}

impl Reading {
    /// A reading in which nothing so far can be repeated.
    fn at(set: EarleySetId) -> Self {
        Self { set, start: set, text: Vec::new() }
    }
}

/// Answers questions about one grammar, slowly and plainly.
pub struct Reference {
    chart: EarleyChart,
    /// Only a grammar with distinct values has these.
    endings: Option<ShortEndings>,
    prefixes: Interner<Prefix, BTreeSet<Reading>>,
    vocabulary: Option<Vocabulary>,
}

impl Reference {
    /// The recogniser of a source. With a vocabulary, a byte that is not also a token never matches.
    pub fn new(
        source: &Source,
        options: &Options,
        vocabulary: Option<&Vocabulary>,
    ) -> Result<Self, Diagnostic> {
        let interrupt = Interrupt::default();
        let cx = translate::read(source, options, vocabulary, &interrupt)?;
        Ok(Self::of_grammar(&cx.grammar, vocabulary))
    }

    pub(crate) fn of_grammar(grammar: &GrammarForm, vocabulary: Option<&Vocabulary>) -> Self {
        let mut automata = thompson::build(grammar, vocabulary);
        trim::trim(&mut automata);
        let mut edges = automata.iter().flat_map(|automaton| automaton.edges.iter().flatten());
        let has_distinct_values =
            edges.any(|edge| matches!(edge.label, ExprNfaLabel::CommaBeforeNewValue));
        Self {
            endings: has_distinct_values.then(|| ShortEndings::new(&automata)),
            chart: EarleyChart::new(automata),
            prefixes: Interner::default(),
            vocabulary: vocabulary.cloned(),
        }
    }

    /// The empty prefix, unless the grammar matches nothing.
    pub fn start(&mut self) -> Option<Prefix> {
        let start = Reading::at(self.chart.start()?);
        let start = self.extended(start, b"")?;
        self.prefix_of(BTreeSet::from([start]))
    }

    /// Whether `text` is a complete text.
    pub fn accepts(&mut self, text: &str) -> bool {
        let Some(start) = self.start() else { return false };
        self.after_bytes(start, text.as_bytes()).is_some_and(|end| self.is_complete(end))
    }

    /// Whether the prefix is a complete text as it stands.
    pub fn is_complete(&self, prefix: Prefix) -> bool {
        self.prefixes[prefix].iter().any(|reading| self.chart.is_complete(reading.set))
    }

    /// The prefix with `bytes` added, if that can still be completed.
    pub fn after_bytes(&mut self, prefix: Prefix, bytes: &[u8]) -> Option<Prefix> {
        let readings = self.prefixes[prefix].clone().into_iter();
        let readings = readings.filter_map(|reading| self.extended(reading, bytes)).collect();
        self.prefix_of(readings)
    }

    /// The reading with `bytes` added, if that can still be completed.
    fn extended(&mut self, reading: Reading, bytes: &[u8]) -> Option<Reading> {
        // What is refused with no repeat noted in `bytes` is refused with them too.
        let set = self.chart.after_bytes(reading.set, bytes)?;
        let Some(endings) = &mut self.endings else { return Some(Reading::at(set)) };
        let Reading { start, mut text, .. } = reading;
        text.extend_from_slice(bytes);
        if !search::can_complete(&mut self.chart, endings, start, &text) {
            return None;
        }
        let set = search::read(&mut self.chart, start, &text)?;
        Some(Reading { set, start, text })
    }

    fn prefix_of(&mut self, readings: BTreeSet<Reading>) -> Option<Prefix> {
        (!readings.is_empty()).then(|| self.prefixes.intern(readings))
    }

    /// The prefix with a token added, as its bytes or as itself. An end token adds nothing and
    /// gives `None`.
    pub fn after_token(&mut self, prefix: Prefix, token: u32) -> Option<Prefix> {
        let vocabulary = self.vocabulary.clone()?;
        if vocabulary.end_tokens().contains(&token) {
            return None;
        }
        let bytes = vocabulary.token_bytes(token).filter(|bytes| !bytes.is_empty());
        let mut readings = BTreeSet::new();
        for reading in self.prefixes[prefix].clone() {
            readings.extend(self.chart.after_whole_token(reading.set, token).map(Reading::at));
            readings.extend(bytes.and_then(|bytes| self.extended(reading, bytes)));
        }
        self.prefix_of(readings)
    }

    /// The bitmask of the tokens that may follow the prefix, found by trying each.
    pub fn mask(&mut self, prefix: Prefix) -> Vec<u32> {
        let Some(vocabulary) = self.vocabulary.clone() else { return Vec::new() };
        let token_count = vocabulary.len() as u32;
        let mut mask = vec![0; token_count.div_ceil(TOKENS_PER_WORD) as usize];
        for token in 0..token_count {
            let is_allowed = if vocabulary.end_tokens().contains(&token) {
                self.is_complete(prefix)
            } else {
                self.after_token(prefix, token).is_some()
            };
            if is_allowed {
                mask[(token / TOKENS_PER_WORD) as usize] |= 1 << (token % TOKENS_PER_WORD);
            }
        }
        mask
    }

    /// Compares the masks of a compiled grammar with the naive ones along `tokens`, as far as those
    /// are allowed. Gives how many were compared, or the first difference.
    pub fn compare_masks(&mut self, grammar: &Grammar, tokens: &[u32]) -> Result<usize, String> {
        let mut matcher = grammar.matcher();
        let mut prefix = self.start().ok_or("no text matches")?;
        let mut step = 0;
        loop {
            let expected = self.mask(prefix);
            let mut found = vec![0; expected.len()];
            matcher.fill_bitmask(&mut found).map_err(|error| error.to_string())?;
            if let Some(token) = first_difference(&found, &expected) {
                return Err(format!("after {step} tokens, the masks differ at token {token}"));
            }
            let Some(&token) = tokens.get(step) else { break };
            match (self.after_token(prefix, token), matcher.accept_token(token)) {
                (Some(next), Ok(())) => prefix = next,
                (None, Err(_)) => break,
                _ => return Err(format!("after {step} tokens, only one side takes token {token}")),
            }
            step += 1;
        }
        Ok(step + 1)
    }
}

/// The first token that only one of two bitmasks allows.
fn first_difference(one: &[u32], other: &[u32]) -> Option<u32> {
    let word = (0..one.len()).find(|&word| one[word] != other[word])?;
    let differing_bits = one[word] ^ other[word];
    Some(word as u32 * TOKENS_PER_WORD + differing_bits.trailing_zeros())
}

#[cfg(test)]
mod tests {
    use super::Reference;
    use crate::base::grammar::{GrammarForm, RangeSet};
    use crate::base::{KeyOrder, Options};
    use crate::frontend::source::{Format, Source};
    use sgc_runtime::{Token, Vocabulary};

    fn can_complete(reference: &mut Reference, text: &str) -> bool {
        reference.start().and_then(|start| reference.after_bytes(start, text.as_bytes())).is_some()
    }

    #[test]
    fn balanced_brackets_agree_with_counting() {
        // s ::= s s | "(" s ")" | "": ambiguous, nullable and left-recursive.
        let mut g = GrammarForm::default();
        let rule = g.declare("s", None);
        let (s, open, close, empty) = (g.reference(rule), g.text("("), g.text(")"), g.text(""));
        let branches = [g.seq([s, s]), g.seq([open, s, close]), empty];
        let body = g.alt(branches);
        g.define(rule, body);
        g.start = s;
        let mut reference = Reference::of_grammar(&g, None);
        for code in 1..512_u32 {
            let steps = (0..code.ilog2()).map(|bit| if code >> bit & 1 == 1 { 1 } else { -1 });
            let text: String =
                steps.clone().map(|step| if step == 1 { '(' } else { ')' }).collect();
            let depth = steps.into_iter().try_fold(0, |d, step| Some(d + step).filter(|&d| d >= 0));
            assert_eq!(can_complete(&mut reference, &text), depth.is_some(), "{text}");
            assert_eq!(reference.accepts(&text), depth == Some(0), "{text}");
        }
    }

    #[test]
    fn a_minimum_count_closes_the_branches_that_cannot_reach_it() {
        // Three or four characters of "no" | [0-9]+, where a digit may also be missing.
        let mut g = GrammarForm::default();
        let digit = g.chars(&RangeSet::of_chars("0123456789"));
        let [n, o, digit] = [g.text("n"), g.text("o"), g.optional(digit)].map(|item| g.tick(item));
        let branches = [g.seq([n, o]), g.plus(digit)];
        let body = g.alt(branches);
        g.start = g.counted(body, 3, Some(4));
        let mut reference = Reference::of_grammar(&g, None);
        assert!(!can_complete(&mut reference, "n") && can_complete(&mut reference, "12"));
        let accepted = ["12", "123", "1234", "12345"].map(|text| reference.accepts(text));
        assert_eq!(accepted, [false, true, true, false]);
    }

    #[test]
    fn a_token_counts_both_as_its_bytes_and_as_itself() {
        let text = |text: &str| Token::Text(text.into());
        let tokens = [text("a"), text("b"), text("c"), text("ab"), Token::Special("<end>".into())];
        let vocabulary = Vocabulary::new(tokens, &[4]).unwrap();
        let mut g = GrammarForm::default();
        let (token, c) = (g.tokens(RangeSet::new([(3, 4)])), g.text("c"));
        let branches = [g.seq([token, c]), g.text("aba"), g.text("ab"), g.text("bz")];
        g.start = g.alt(branches);
        let mut reference = Reference::of_grammar(&g, Some(&vocabulary));
        let start = reference.start().unwrap();
        assert_eq!(reference.mask(start), [0b01001]);
        let next = reference.after_token(start, 3).unwrap();
        assert_eq!(reference.mask(next), [0b10101]);
    }

    /// Checks prefixes that are separated by ` ; `, with keys in any order.
    #[track_caller]
    fn check_prefixes(schema: &str, live: &str, dead: &str) {
        let source = Source::new("test", Format::JsonSchema, schema);
        let options = Options { key_order: Some(KeyOrder::Any), ..Options::default() };
        let mut reference = Reference::new(&source, &options, None).unwrap();
        for (texts, expected) in [(live, true), (dead, false)] {
            for text in texts.split(" ; ") {
                assert_eq!(can_complete(&mut reference, text), expected, "{text}");
            }
        }
    }

    #[test]
    fn a_key_comes_once_and_leaves_room_for_the_required_ones() {
        check_prefixes(
            r#"{"properties": {"a": {}, "b": {}}, "required": ["b"], "maxProperties": 2}"#,
            r#"{"b":1,"a":1} ; {"x":1,"b ; {"b":1,"b ; {"b":{"x":1,"x"#,
            r#"{"a":1} ; {"x":1,"a ; {"b":1,"b" ; {"b":1,"a":1, ; {"b":{"x":1,"x""#,
        );
    }

    #[test]
    fn a_prefix_is_dead_once_it_can_only_become_a_repeat() {
        check_prefixes(
            r#"{"uniqueItems": true, "items": {"type": "string", "pattern": "^[ab]{1,2}$"}}"#,
            r#"["a", "a ; ["ab", "a ; ["a","aa","ab","b","ba","#,
            r#"["ab", "ab ; ["a","aa","ab","a ; ["a","aa","ab","b","ba","bb","#,
        );
    }

    #[test]
    fn values_are_compared_whatever_their_spelling() {
        check_prefixes(
            r#"{"uniqueItems": true}"#,
            r#"[1,1.0 ; [[1,2],[2,1]] ; ["[1,1]",1] ; [{"a":1},{"a":1"#,
            r#"[1,1.0] ; [0,-0, ; ["a","\u0061" ; [{"a":1,"b":2},{"b":2,"a":1}"#,
        );
    }
}
