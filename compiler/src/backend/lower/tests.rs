//! Small grammars in, printed automata out. `docs/cli.md` describes the notation.

use super::plan::Plan;
use super::token_classes::TokenClasses;
use super::{Lowered, factor, lower, nfa};
use crate::backend::{Lexicon, Thresholds};
use crate::base::grammar::collection::{CollectionRules, MemberId, MemberRule, Punctuation};
use crate::base::grammar::{Bounds, Expr, GrammarForm, Graph, RangeSet};
use crate::base::{Allowance, Code, Diagnostic, Id, Interrupt, Limits, Work};
use insta::assert_snapshot;
use sgc_runtime::{Token, Vocabulary};

/// The end token is 0, and 1 to 9 are special. Then come the printable ASCII bytes, and `words`.
pub(super) fn lexicon(words: &[&str]) -> Lexicon {
    let special = (0..10).map(|id| Token::Special(format!("<{id}>")));
    let bytes = (b' '..=b'~').map(|byte| Token::Text(vec![byte]));
    let words = words.iter().map(|word| Token::Text(word.as_bytes().into()));
    Lexicon::new(&Vocabulary::new(special.chain(bytes).chain(words), &[0]).unwrap())
}

/// The grammar whose start `build` gives.
fn grammar(build: impl FnOnce(&mut GrammarForm) -> Expr) -> GrammarForm {
    let mut grammar = GrammarForm::default();
    grammar.start = build(&mut grammar);
    grammar.verify();
    grammar
}

fn try_lower(
    grammar: &GrammarForm,
    words: &[&str],
    limits: &Limits,
    thresholds: Thresholds,
) -> Result<Lowered, Diagnostic> {
    lower(grammar, &lexicon(words), Allowance::new(limits, &Interrupt::default()), thresholds)
}

fn printed_with(grammar: &GrammarForm, words: &[&str], thresholds: Thresholds) -> String {
    try_lower(grammar, words, &Limits::default(), thresholds).unwrap().automaton.to_string()
}

fn printed(build: impl FnOnce(&mut GrammarForm) -> Expr) -> String {
    printed_with(&grammar(build), &[], Thresholds::PRODUCT)
}

fn refusal(grammar: &GrammarForm, limits: &Limits) -> Code {
    try_lower(grammar, &[], limits, Thresholds::PRODUCT).err().expect("it was lowered").kind()
}

fn any_of(grammar: &mut GrammarForm, texts: &[&str]) -> Expr {
    let texts: Vec<_> = texts.iter().map(|text| grammar.text(text)).collect();
    grammar.alt(texts)
}

/// A rule whose `body` is given a reference to the rule itself.
fn recursive(g: &mut GrammarForm, body: impl FnOnce(&mut GrammarForm, Expr) -> Expr) -> Expr {
    let rule = g.declare("rule", None);
    let itself = g.reference(rule);
    let body = body(g, itself);
    g.define(rule, body);
    itself
}

/// `item "," item`
fn pair_of(g: &mut GrammarForm, item: Expr) -> Expr {
    let comma = g.text(",");
    g.seq([item, comma, item])
}

/// One letter from `a` to `z`, written as a choice so that it is too large to copy.
fn large_letter(g: &mut GrammarForm) -> Expr {
    let letters: Vec<_> = ('a'..='z').map(|letter| g.text(&letter.to_string())).collect();
    g.alt(letters)
}

#[test]
fn a_small_rule_is_inlined() {
    assert_snapshot!(printed(|g| {
        let body = g.text("ab");
        let rule = g.named("rule", body);
        pair_of(g, rule)
    }), @r"
    state 0: start, cost 5
      [a] -> 1
    state 1: cost 4
      [b] -> 2
    state 2: cost 3
      [,] -> 3
    state 3: cost 2
      [a] -> 4
    state 4: cost 1
      [b] -> 5
    state 5: returns, cost 0
    ");
}

#[test]
fn a_large_expression_with_two_continuations_is_called() {
    assert_snapshot!(printed(|g| {
        let letter = large_letter(g);
        pair_of(g, letter)
    }), @r"
    state 0: start, cost 3
      [a-z] call 1, then 2
    state 1: entry, cost 1
      [a-z] -> 5
    state 2: cost 2
      [,] -> 3
    state 3: cost 1
      [a-z] call 1, then return
    state 4: returns, cost 0
    state 5: returns, cost 0
    ");
}

#[test]
fn a_large_expression_with_one_continuation_is_inlined_once() {
    assert_snapshot!(printed(|g| {
        let letter = large_letter(g);
        let [one, two] = ["1", "22"].map(|text| g.text(text));
        let branches = [one, two].map(|prefix| g.seq([prefix, letter]));
        g.alt(branches)
    }), @r"
    state 0: start, cost 2
      [1] -> 1
      [2] -> 2
    state 1: cost 1
      [a-z] -> 3
    state 2: cost 2
      [2] -> 1
    state 3: returns, cost 0
    ");
}

#[test]
fn a_call_that_could_be_empty_is_skipped_by_its_caller() {
    assert_snapshot!(printed(|g| {
        let [a, end] = ["a", "!"].map(|text| g.text(text));
        let optional = g.optional(a);
        let shared = g.shared(optional);
        g.seq([shared, end])
    }), @r"
    state 0: start, cost 1
      [!] -> 3
      [a] call 1, then 2
    state 1: entry, cost 1
      [a] -> 4
    state 2: cost 1
      [!] -> 3
    state 3: returns, cost 0
    state 4: returns, cost 0
    ");
}

/// `"ax"? "ay"? "bx"? "by"?`
fn optional_keys(g: &mut GrammarForm) -> Expr {
    let keys = ["ax", "ay", "bx", "by"].map(|key| g.text(key));
    let keys = keys.map(|key| g.optional(key));
    g.seq(keys)
}

#[test]
fn factoring_a_run_of_optional_keys_adds_no_states() {
    let factored = printed_with(&grammar(optional_keys), &[], Thresholds::SMALL);
    // Only the numbers of the states differ from those that the grammar gets unfactored.
    let unfactored = printed(optional_keys);
    assert_ne!(factored, unfactored);
    assert_eq!(factored.lines().count(), unfactored.lines().count());
    assert_snapshot!(factored, @r"
    state 0: start, returns, cost 0
      [a] -> 1
      [b] -> 7
    state 1: cost 1
      [x] -> 2
      [y] -> 3
    state 2: returns, cost 0
      [a] -> 6
      [b] -> 7
    state 3: returns, cost 0
      [b] -> 7
    state 4: returns, cost 0
      [b] -> 8
    state 5: returns, cost 0
    state 6: cost 1
      [y] -> 3
    state 7: cost 1
      [x] -> 4
      [y] -> 5
    state 8: cost 1
      [y] -> 5
    ");
}

#[test]
fn factoring_keeps_subsets_small_in_a_long_run_of_optional_keys() {
    let grammar = grammar(|g| {
        let keys: Vec<_> = (100..1_000).map(|key| g.text(&key.to_string())).collect();
        let keys: Vec<_> = keys.into_iter().map(|key| g.optional(key)).collect();
        g.seq(keys)
    });
    let (limits, interrupt) = (Limits::default(), Interrupt::default());
    let meter = &mut Allowance::new(&limits, &interrupt).meter(Work::Automaton);
    let lexicon = lexicon(&[]);
    let classes = TokenClasses::new(&grammar, &lexicon).unwrap();
    let mut nfa =
        nfa::build(&grammar, None, &Plan::new(&grammar), &lexicon, &classes, meter).unwrap();
    let first_edge_count = |nfa: &nfa::Nfa| {
        let root = nfa.units[super::UnitId::ROOT];
        let mut closure = nfa::EmptyClosure::new(nfa);
        closure.search(nfa, [root.start], root.end);
        nfa.edges_of_subset(&closure.subset).count()
    };
    assert_eq!(first_edge_count(&nfa), 900);
    let longest_chain = Thresholds::PRODUCT.longest_chain;
    factor::shorten_chains(&mut nfa, longest_chain, meter).unwrap();
    // The keys before the first flattened state are left, and it has an edge for each first digit.
    assert!(first_edge_count(&nfa) <= usize::from(longest_chain) + 9);
}

#[test]
fn left_recursion_becomes_a_loop() {
    // sum ::= sum "+" "1" | "1"
    assert_snapshot!(printed(|g| recursive(g, |g, sum| {
        let [plus, one] = ["+", "1"].map(|text| g.text(text));
        let longer = g.seq([sum, plus, one]);
        g.alt([longer, one])
    })), @r"
    state 0: start, cost 1
      [1] call 1, then return
    state 1: entry, cost 1
      [1] -> 3
    state 2: returns, cost 0
    state 3: returns, cost 0
      [+] -> 4
    state 4: cost 1
      [1] -> 3
    ");
}

#[test]
fn left_recursion_through_two_units_becomes_a_loop() {
    // outer ::= shared(outer "a" | "x") "b"
    assert_snapshot!(printed(|g| recursive(g, |g, outer| {
        let [a, b, x] = ["a", "b", "x"].map(|text| g.text(text));
        let longer = g.seq([outer, a]);
        let inner = g.alt([longer, x]);
        let inner = g.shared(inner);
        g.seq([inner, b])
    })), @r"
    state 0: start, cost 2
      [x] call 1, then return
    state 1: entry, cost 2
      [x] -> 3
    state 2: returns, cost 0
    state 3: cost 1
      [b] -> 4
    state 4: returns, cost 0
      [a] -> 3
    ");
}

#[test]
fn equal_beginnings_and_equal_endings_are_merged() {
    assert_snapshot!(printed(|g| any_of(g, &["cat", "car", "bat", "bar", "ba"])), @r"
    state 0: start, cost 2
      [b] -> 1
      [c] -> 2
    state 1: cost 1
      [a] -> 3
    state 2: cost 2
      [a] -> 4
    state 3: returns, cost 0
      [rt] -> 5
    state 4: cost 1
      [rt] -> 5
    state 5: returns, cost 0
    ");
}

#[test]
fn overlapping_sets_are_split() {
    // [a-m] "1" | [h-z] "2"
    assert_snapshot!(printed(|g| {
        let branches = [('a', 'm', "1"), ('h', 'z', "2")].map(|(lo, hi, digit)| {
            let letter = g.chars(&RangeSet::new([(lo.into(), hi.into())]));
            let digit = g.text(digit);
            g.seq([letter, digit])
        });
        g.alt(branches)
    }), @r"
    state 0: start, cost 2
      [a-g] -> 1
      [h-m] -> 2
      [n-z] -> 3
    state 1: cost 1
      [1] -> 4
    state 2: cost 1
      [1-2] -> 4
    state 3: cost 1
      [2] -> 4
    state 4: returns, cost 0
    ");
}

#[test]
fn determinising_stops_before_the_subsets_are_exponentially_many() {
    // [ab]* "a" [ab]{20} has over a million subsets.
    let grammar = grammar(|g| {
        let letter = g.chars(&RangeSet::of_chars("ab"));
        let parts = [g.star(letter), g.text("a"), g.repeat(letter, 20, Some(20))];
        g.seq(parts)
    });
    let lowered = try_lower(&grammar, &[], &Limits::default(), Thresholds::PRODUCT).unwrap();
    assert!(lowered.automaton.state_count() < 1_000);
    assert!(lowered.automaton.to_string().contains("(or another way)"));
}

#[test]
fn only_a_call_at_the_end_of_a_unit_is_a_tail_call() {
    // rule ::= "(" rule ")" | "-" rule | "x"
    assert_snapshot!(printed(|g| recursive(g, |g, rule| {
        let [open, close, minus, x] = ["(", ")", "-", "x"].map(|text| g.text(text));
        let branches = [g.seq([open, rule, close]), g.seq([minus, rule]), x];
        g.alt(branches)
    })), @r"
    state 0: start, cost 1
      [(\-x] call 1, then return
    state 1: entry, cost 1
      [(] -> 3
      [\-] -> 4
      [x] -> 5
    state 2: returns, cost 0
    state 3: cost 2
      [(\-x] call 1, then 6
    state 4: cost 1
      [(\-x] call 1, then return
    state 5: returns, cost 0
    state 6: cost 1
      [)] -> 5
    ");
}

#[test]
fn an_edge_is_not_sole_if_the_caller_could_take_its_symbol() {
    // shared(("a" | "c")+) "c"
    assert_snapshot!(printed(|g| {
        let [a, c] = ["a", "c"].map(|text| g.text(text));
        let letter = g.alt([a, c]);
        let letters = g.plus(letter);
        let shared = g.shared(letters);
        g.seq([shared, c])
    }), @r"
    state 0: start, cost 2
      [ac] call 1, then 2
    state 1: entry, cost 1
      [ac] -> 4
    state 2: cost 1
      [c] -> 3
    state 3: returns, cost 0
    state 4: returns, cost 0
      [a] -> 4
      [c] -> 4 (or another way)
    ");
}

fn repetition(min: u64, max: Option<u64>) -> String {
    printed(|g| {
        let a = g.text("a");
        g.repeat(a, min, max)
    })
}

#[test]
fn a_short_repetition_is_unrolled() {
    assert_snapshot!(repetition(2, Some(3)), @r"
    state 0: start, cost 2
      [a] -> 1
    state 1: cost 1
      [a] -> 2
    state 2: returns, cost 0
      [a] -> 3
    state 3: returns, cost 0
    ");
}

#[test]
fn a_long_repetition_is_counted() {
    assert_snapshot!(repetition(40, Some(500)), @r"
    state 0: start, cost 40
      [a] call 1 {40,500}, then return
    state 1: entry, cost by ticks: never 1 (2)+1
      [a] tick -> 3
    state 2: returns, cost 0
    state 3: returns, cost by ticks: 0 1 (2)+1
      [a] tick -> 3
    ");
}

/// `"<" tick("a")* ">"`
fn ticks_in_brackets(g: &mut GrammarForm) -> Expr {
    let [open, a, close] = ["<", "a", ">"].map(|text| g.text(text));
    let tick = g.tick(a);
    let ticks = g.star(tick);
    g.seq([open, ticks, close])
}

#[test]
fn counts_with_one_body_share_a_unit() {
    assert_snapshot!(printed(|g| {
        let body = ticks_in_brackets(g);
        let counts = [g.counted(body, 0, Some(5)), g.counted(body, 2, None)];
        g.seq(counts)
    }), @r"
    state 0: start, cost 6
      [<] call 1 {0,5}, then 2
    state 1: entry, cost by ticks: 2 3 (4)+1
      [<] -> 4
    state 2: cost 4
      [<] call 1 {2,}, then return
    state 3: returns, cost 0
    state 4: cost by ticks: 1 2 (3)+1
      [>] -> 5
      [a] tick -> 4
    state 5: returns, cost by ticks: 0 never (never)+1
    ");
}

#[test]
fn a_count_that_no_match_fits_is_dropped() {
    // The body always has an even number of ticks, so of the two counts only the second is left.
    assert_snapshot!(printed(|g| {
        let a = g.text("a");
        let tick = g.tick(a);
        let two_ticks = g.seq([tick, tick]);
        let body = g.plus(two_ticks);
        let counts = [g.counted(body, 7, Some(7)), g.counted(body, 7, Some(8))];
        g.alt(counts)
    }), @r"
    state 0: start, cost 8
      [a] call 1 {7,8}, then return
    state 1: entry, cost by ticks: never never (2 never)+2
      [a] tick -> 3
    state 2: returns, cost 0
    state 3: cost by ticks: never 1 (never 3)+2
      [a] tick -> 4
    state 4: returns, cost by ticks: 0 never (2 never)+2
      [a] tick -> 3
    ");
}

#[test]
fn a_count_may_not_begin_with_itself() {
    let grammar = grammar(|g| {
        recursive(g, |g, rule| {
            let a = g.text("a");
            let item = g.alt([rule, a]);
            let tick = g.tick(item);
            g.counted(tick, 1, Some(5))
        })
    });
    assert_eq!(refusal(&grammar, &Limits::default()), Code::CountedLeftRecursion);
}

/// `"{" member ("," member)* "}"`, where a member is one of `keys` and a colon. No member is
/// distinct, and the first is required.
fn keys_in_any_order(g: &mut GrammarForm, keys: &[&str], size: Bounds) -> Expr {
    let mut members = Vec::new();
    let mut rules = Vec::new();
    for (index, key) in keys.iter().enumerate() {
        members.push(g.marked(&format!("{key}:"), MemberId::from_index(index)));
        let is_required = index == 0;
        rules.push(MemberRule {
            slot: 0,
            rank: 0,
            is_required,
            is_distinct: false,
            values_needed: 0,
        });
    }
    let rules = CollectionRules {
        size,
        members: rules.into(),
        diagram: Vec::new(),
        plenty: 0,
        has_endless_strings: false,
    };
    let edges = vec![
        (0, g.marked("{", Punctuation::Open), 1),
        (1, g.alt(members), 2),
        (2, g.marked(",", Punctuation::Separator), 1),
        (2, g.marked("}", Punctuation::Close), 3),
    ];
    let body = g.graph(Graph { edges, accepting: vec![3] });
    g.collection(body, rules)
}

#[test]
fn a_collection_is_one_loop_whose_states_know_their_goals() {
    let any_size = Bounds { min: 0, max: None };
    assert_snapshot!(printed(|g| keys_in_any_order(g, &["ab", "ac"], any_size)), @r"
    collection 0: size 0 or more
      member 0: cost 4, required
      member 1: cost 4
    state 0: start, cost 5
      [{] call 1, then return
    state 1: entry, cost 5
      [{] open collection 0 -> 3
    state 2: returns, cost 0
    state 3: cost to member 0: 4, to member 1: 4
      [a] -> 4
    state 4: cost to member 0: 3, to member 1: 3
      [b] -> 5
      [c] -> 6
    state 5: cost to member 0: 2
      [:] member 0 -> 7
    state 6: cost to member 1: 2
      [:] member 1 -> 7
    state 7: cost to close: 1, to separator: 1
      [,] separator -> 3
      [}] close -> 8
    state 8: returns, cost 0
    ");
}

#[test]
fn a_collection_is_dropped_if_it_needs_a_member_that_cannot_be_written() {
    // The vocabulary cannot write `é`, so only the last collection can have two members.
    let two_or_more = Bounds { min: 2, max: None };
    assert_snapshot!(printed(|g| {
        let keys = [&["é", "a", "b"][..], &["c", "é"], &["d", "é", "e"]];
        let collections = keys.map(|keys| keys_in_any_order(g, keys, two_or_more));
        g.alt(collections)
    }), @r"
    collection 0: size 2 or more
      member 0: cost 3, required
      member 1: cost 3
    state 0: start, cost 7
      [{] call 1, then return
    state 1: entry, cost 7
      [{] open collection 0 -> 3
    state 2: returns, cost 0
    state 3: cost to member 0: 3, to member 1: 3
      [d] -> 4
      [e] -> 5
    state 4: cost to member 0: 2
      [:] member 0 -> 6
    state 5: cost to member 1: 2
      [:] member 1 -> 6
    state 6: cost to close: 1, to separator: 1
      [,] separator -> 3
      [}] close -> 7
    state 7: returns, cost 0
    ");
}

#[test]
fn sets_of_tokens_are_cut_into_classes() {
    // The first set holds the end token, which a grammar cannot name.
    assert_snapshot!(printed(|g| {
        let sets = [(0, 5), (4, 9)].map(|ids| g.tokens(RangeSet::new([ids])));
        g.seq(sets)
    }), @r"
    <class 0>: tokens 1-3
    <class 1>: tokens 4-5
    <class 2>: tokens 6-9
    state 0: start, cost 2
      <class 0-1> -> 1
    state 1: cost 1
      <class 1-2> -> 2
    state 2: returns, cost 0
    ");
}

#[test]
fn a_token_that_spans_several_edges_costs_one() {
    let grammar = grammar(|g| any_of(g, &["true!", "no"]));
    assert_snapshot!(printed_with(&grammar, &["true", "ue!"], Thresholds::PRODUCT), @r"
    state 0: start, cost 2
      [n] -> 1
      [t] -> 2
    state 1: cost 1
      [o] -> 3
    state 2: cost 2
      [r] -> 4
    state 3: returns, cost 0
    state 4: cost 1
      [u] -> 5
    state 5: cost 2
      [e] -> 6
    state 6: cost 1
      [!] -> 3
    ");
}

#[test]
fn what_cannot_be_finished_is_dropped() {
    // The vocabulary cannot write `é`, and `endless` never stops calling itself.
    assert_snapshot!(printed(|g| {
        let [a, b, c, accent] = ["a", "b", "c", "é"].map(|text| g.text(text));
        let endless = recursive(g, |g, endless| g.seq([b, endless]));
        let branches = [g.seq([a, accent]), endless, c];
        g.alt(branches)
    }), @r"
    state 0: start, cost 1
      [c] -> 1
    state 1: returns, cost 0
    ");
    assert_eq!(refusal(&grammar(|g| g.text("é")), &Limits::default()), Code::EmptyLanguage);
}

#[test]
fn the_limit_on_states_is_exact() {
    let grammar = grammar(|g| g.text("abcdefghi"));
    let limits = |states| Limits { states, ..Limits::default() };
    let lowered = try_lower(&grammar, &[], &limits(10), Thresholds::PRODUCT).unwrap();
    assert_eq!(lowered.automaton.state_count(), 10);
    assert_eq!(refusal(&grammar, &limits(9)), Code::TooManyStates);
}
