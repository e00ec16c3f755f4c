//! What a matcher guesses, on a vocabulary in which each byte is a token.

use serde_json::{Value, json};
use sgc_compiler::{Compiler, Format, KeyOrder, Options, Source};
use sgc_runtime::{Grammar, Matcher};

use crate::{END, STOP, allowed, compile, vocabulary};

fn bytes(text: &str) -> Vec<u32> {
    text.bytes().map(u32::from).collect()
}

fn schema(schema: &Value) -> Grammar {
    let source = Source::new("schema", Format::JsonSchema, schema.to_string());
    let mut options = Options::default();
    options.key_order = Some(KeyOrder::Any);
    Compiler::new(&vocabulary()).compile(&source, &options).unwrap().into_grammar()
}

fn after(grammar: &Grammar, output: &[u32]) -> Matcher {
    let mut matcher = grammar.matcher();
    output.iter().for_each(|&token| matcher.accept_token(token).unwrap());
    matcher
}

fn guess(grammar: &Grammar, prompt: &str, output: &str) -> String {
    let draft = after(grammar, &bytes(output)).draft(&bytes(prompt), &bytes(output), 200, bytes);
    String::from_utf8(draft.into_iter().map(|token| token as u8).collect()).unwrap()
}

fn order(is_open: bool) -> Grammar {
    let properties = json!({
        "name": {"type": "string"},
        "total": {"type": "number"},
        "ship to": {"type": "object", "properties": {"city": {"type": "string"}}},
        "paid_by": {"enum": ["card", "cash"]},
    });
    schema(&json!({"type": "object", "properties": properties, "additionalProperties": is_open}))
}

const PROMPT: &str = "Ana de Souza met Maria Lopez and paid 120.50 in cash for \"two red, tall \
    lamps\" in Austin.\n- name (string)\n- total (number)\n- ship to (object)\n  - city (string)\n\
    - paid_by (one of \"card\", \"cash\")";

#[test]
fn values_are_copied_and_keys_follow_the_prompt() {
    for grammar in [order(false), order(true)] {
        let guess = |output| guess(&grammar, PROMPT, output);
        assert_eq!(guess(r#"{"name": "Mar"#), r#"ia Lopez", "total": "#);
        assert_eq!(guess(r#"{"name":"two"#), r#" red, tall lamps","total":"#);
        assert_eq!(guess(r#"{"name": "", "total": 12"#), r#"0.50, "ship to": {"city": ""#);
        assert_eq!(guess(r#"{"total": 1, "paid_by": "ca"#), r#"sh", "name": ""#);
        assert_eq!(guess(r#"{"name": "Nobody"#), "");
    }
}

#[test]
fn whitespace_follows_the_output() {
    let grammar = order(false);
    let guess = |output| guess(&grammar, PROMPT, output);
    assert_eq!(guess(""), "{\n  \"name\": \"");
    assert_eq!(guess("{\n\t\"total\" : 3,"), "\n\t\"ship to\": {\n\t\t\"city\": \"");
    let nested = "{\n    \"ship to\": {\n        \"city\": \"Au";
    assert!(guess(nested).starts_with("stin\"\n    },\n    \""), "{}", guess(nested));
    let last = "{\n \"name\": \"\",\n \"total\": 1,\n \"ship to\": {},\n \"paid_by\": \"car";
    assert_eq!(guess(last), "d\"\n}");
}

#[test]
fn an_item_takes_its_keys_in_the_order_of_the_one_before() {
    let number = json!({"type": "integer"});
    let item = json!({"type": "object", "properties": {"a": number, "b": number, "c": number}});
    let grammar = schema(&json!({"type": "array", "items": item}));
    let output = r#"[{"c": 1, "b": 2, "a": 3}, {"c": 4,"#;
    assert_eq!(guess(&grammar, r#""a" "b" "c""#, output), r#" "b": "#);
}

#[test]
fn other_grammars_get_forced_text_named_tokens_and_repeated_phrases() {
    let grammar = compile("g", &format!(r#"root ::= "go" <[{STOP}]> "on: " [a-z ]* "." "#));
    let draft = grammar.matcher().draft(&[], &[], 20, bytes);
    assert_eq!(draft, [bytes("go"), vec![STOP], bytes("on: ")].concat());
    assert_eq!(grammar.matcher().draft(&[], &[], 3, bytes), draft[..3]);

    let text = compile("g", r#"root ::= [a-z ]* [A-Z]*"#);
    assert_eq!(guess(&text, "the quick brown fox, again", "see the quick b"), "rown fox");
}

#[test]
fn a_guess_that_could_go_on_for_ever_ends() {
    let mut matcher = schema(&json!({"type": "array", "items": {"$ref": "#"}})).matcher();
    assert_eq!(matcher.draft(&[], &[], usize::MAX, bytes).len(), 1024);
}

#[test]
fn tokens_that_do_not_spell_the_guess_are_left_out() {
    let mut matcher = compile("g", r#"root ::= "abc" .*"#).matcher();
    assert_eq!(matcher.draft(&[], &[], 9, |text| bytes(&format!("{text}def"))), bytes("abc"));
    assert!(matcher.draft(&[], &[], 9, |text| bytes(&format!(" {text}"))).is_empty());
    assert!(matcher.draft(&[u32::MAX], &[u32::MAX], 9, |_| vec![END, u32::MAX]).is_empty());
}

#[test]
fn any_draft_is_accepted_and_leaves_the_matcher_where_it_was() {
    let unique = json!({"type": "array", "uniqueItems": true, "items": {"type": "string"}});
    let brackets = compile("g", r#"root ::= [\[\]{}",:\\ a1é\n]*"#);
    let mut rng = fastrand::Rng::with_seed(1);
    let mut drafted = 0;
    for grammar in [order(false), order(true), schema(&unique), schema(&json!({})), brackets] {
        for round in 0..40 {
            let (mut matcher, mut output) = (grammar.matcher(), Vec::new());
            matcher.set_token_budget((round % 2 == 0).then_some(40)).unwrap();
            while !matcher.is_finished() && output.len() < 80 {
                let before = allowed(&mut matcher);
                let limit = rng.usize(..20);
                let draft = matcher.draft(&bytes(PROMPT), &output, limit, bytes);
                assert!(draft.len() <= limit);
                assert_eq!(matcher.validate_tokens(&draft), draft.len());
                assert_eq!(matcher.allowed_tokens(), before);
                drafted += draft.len();
                let mut next = draft[..rng.usize(..=draft.len())].to_vec();
                if next.is_empty() {
                    next.push(before[rng.usize(..before.len())]);
                }
                next.iter().for_each(|&token| matcher.accept_token(token).unwrap());
                output.extend(next);
            }
        }
    }
    assert!(drafted > 1000, "{drafted}");
}
