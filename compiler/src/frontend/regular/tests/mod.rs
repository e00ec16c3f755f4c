//! Each kind of language is compared with an independent engine.

mod formats;
mod numbers;
mod patterns;

use super::{Allowance, Dfa, Regex, RegexDialect};
use crate::base::grammar::GrammarForm;
use crate::{Interrupt, Limits};
use fastrand::Rng;
use std::sync::LazyLock;

fn allowance() -> Allowance<'static> {
    static INTERRUPT: LazyLock<Interrupt> = LazyLock::new(Interrupt::default);
    static LIMITS: LazyLock<Limits> = LazyLock::new(Limits::default);
    Allowance::new(&LIMITS, &INTERRUPT)
}

fn regex(pattern: &str) -> Regex {
    Regex::parse(pattern, RegexDialect::Ecma, allowance())
        .unwrap_or_else(|e| panic!("{pattern}: {e}"))
}

fn whole(pattern: &str) -> Dfa {
    regex(pattern).whole(allowance()).unwrap()
}

fn of_length(min: u64, max: Option<u64>) -> Dfa {
    whole(&format!("[^]{{{min},{}}}", max.map(|max| max.to_string()).unwrap_or_default()))
}

/// Every text over `alphabet` of at most `length` characters, the shortest first.
fn all_texts(alphabet: &str, length: usize) -> Vec<String> {
    let longer = |texts: &Vec<String>| {
        Some(texts.iter().flat_map(|t| alphabet.chars().map(move |c| format!("{t}{c}"))).collect())
    };
    std::iter::successors(Some(vec![String::new()]), longer).take(length + 1).flatten().collect()
}

/// A random walk to an accepting state, which favours the ends of ranges.
fn sample(dfa: &Dfa, rng: &mut Rng) -> String {
    let (mut text, mut state) = (String::new(), 0);
    while !dfa.is_accepting(state) || rng.u8(..12) > 0 {
        let Some((set, to)) = rng.choice(dfa.edges(state)) else { break };
        let &(lo, hi) = rng.choice(set.ranges()).unwrap();
        text.extend(char::from_u32([lo, hi, rng.u32(lo..=hi)][rng.usize(..3)]));
        state = *to;
    }
    text
}

fn random_pattern(rng: &mut Rng, depth: u32, assertions: bool) -> String {
    let kind = rng.u8(..if depth == 0 { 3 } else { 10 });
    let atoms = ["a", "b", "-", ".", "[ab]", "[^a]", r"\w", r"\W", "", "^", "$", r"\b", r"\B"];
    let atom = atoms[rng.usize(..if assertions { atoms.len() } else { 9 })];
    let counts = ["*", "+", "?", "{2}", "{0,2}", "{1,3}", "{2,4}", "{2,}", "*?", "+?", "??", "{0}"];
    let (count, look) = (counts[rng.usize(..counts.len())], ["=", "!", "<=", "<!"][rng.usize(..4)]);
    let mut inner = || random_pattern(rng, depth - 1, assertions);
    match kind {
        0..3 if depth < 3 => atom.to_owned(),
        3 | 4 => format!("(?:{}|{})", inner(), inner()),
        // regress does not return from some nested repetitions of the empty text.
        5 | 6 => match inner() {
            nested if nested.contains("(?:") && assertions => format!("(?:{nested}[ab]){count}"),
            item => format!("(?:{item}){count}"),
        },
        7 if assertions => format!("(?{look}{})", inner()),
        _ => inner() + &inner(),
    }
}

#[test]
fn set_operations_agree_with_membership_and_are_canonical() {
    let (mut rng, texts, allowance) = (Rng::with_seed(1), all_texts("ab-", 4), allowance());
    for _ in 0..300 {
        let [p, q] = [(); 2].map(|()| random_pattern(&mut rng, 3, false));
        let (a, b) = (whole(&p), whole(&q));
        let (both, only) = (a.and(&b, allowance).unwrap(), a.minus(&b, allowance).unwrap());
        for text in &texts {
            assert_eq!(both.matches(text), a.matches(text) && b.matches(text), "{p} {q} {text}");
            assert_eq!(a.not().matches(text), !a.matches(text), "{p} {text}");
        }
        assert_eq!(only, a.and(&b.not(), allowance).unwrap(), "{p} {q}");
        assert_eq!(only.or(&both, allowance).unwrap(), a, "{p} {q}");
        assert_eq!(a.or(&b, allowance).unwrap(), whole(&format!("{q}|{p}")), "{p} {q}");
        let mut grammar = GrammarForm::default();
        for expr in [a.to_expr(&mut grammar), regex(&p).to_expr(&mut grammar, allowance).unwrap()] {
            assert_eq!(Dfa::from_expr(&grammar, expr, allowance).unwrap(), a, "{p}");
        }
    }
}

#[test]
fn lengths_agree_with_intersection() {
    let (mut rng, allowance) = (Rng::with_seed(2), allowance());
    for _ in 0..500 {
        let pattern = random_pattern(&mut rng, 3, false).replace(['.', '-'], "aba");
        let (dfa, min) = (whole(&pattern), rng.u64(..25));
        let max = rng.bool().then(|| min + rng.u64(..3));
        let within = dfa.and(&of_length(min, max), allowance).unwrap();
        assert_eq!(dfa.has_length(min, max, allowance), Ok(!within.is_empty()), "{pattern} {min}");
        let example = dfa.shortest_within(min, max, allowance).unwrap();
        assert!(example.iter().chain(&within.shortest()).all(|text| within.matches(text)));
        let length = example.map(|text| text.chars().count() as u64);
        assert_eq!(length, within.lengths().map(|lengths| lengths.min), "{pattern} {min}");
    }
    let threes = whole("(abc)*");
    assert_eq!(threes.has_length(3 << 60, Some(3 << 60), allowance), Ok(true));
    assert_eq!(threes.has_length(1 << 60, Some(1 << 60), allowance), Ok(false));
    assert_eq!(threes.lengths().unwrap().max, None);
    assert_eq!(whole("a|b{2,7}").lengths().unwrap().max, Some(7));
}

#[test]
fn word_lists_round_trip() {
    let words = ["", "sea", "seal", "tea", "한글"];
    let dfa = Dfa::words(words.into_iter().rev());
    assert_eq!(dfa, whole("|seal?|tea|한글"));
    assert_eq!(dfa.list(5).unwrap(), words);
    assert_eq!((dfa.list(4), Dfa::any().list(9)), (None, None));
    assert_eq!((Dfa::words([]), Dfa::none().not()), (Dfa::none(), Dfa::any()));
}

#[test]
fn recursion_is_not_regular() {
    let mut grammar = GrammarForm::default();
    let rule = grammar.declare("list", None);
    let parts = [grammar.text("a"), grammar.reference(rule)];
    let body = grammar.seq(parts);
    grammar.define(rule, body);
    let error = Dfa::from_expr(&grammar, parts[1], allowance()).unwrap_err();
    assert_eq!((error.code(), error.message()), ("not-regular", "`list` is recursive"));
}
