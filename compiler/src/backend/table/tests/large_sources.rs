//! A compile may read a source otherwise than the reference does: with modules, with blocks of keys,
//! or with a pattern taken apart. The masks must be the same, and the automaton small.

use super::modules::{tools, vocabulary};
use super::{allowed, ids, spend_budget};
use crate::frontend::translate;
use crate::reference::Reference;
use crate::{Compiler, Format, Interrupt, Options, Source};
use fastrand::Rng;
use serde_json::{Map, Value, json};
use sgc_runtime::{Grammar, Token, Vocabulary};

fn schema(schema: &Value) -> Source {
    Source::new("test", Format::JsonSchema, schema.to_string())
}

fn compile(source: &Source, vocabulary: &Vocabulary) -> Grammar {
    let options = Options { deny_fallback: true, ..Options::default() };
    Compiler::new(vocabulary).compile(source, &options).unwrap().into_grammar()
}

/// Compares the masks along each of `texts`, byte by byte, for as far as the text is allowed.
fn assert_exact(source: &Source, options: &Options, texts: &[String]) -> Vec<bool> {
    let vocabulary = vocabulary();
    let interrupt = Interrupt::default();
    let whole = translate::read(source, options, Some(&vocabulary), &interrupt).unwrap().grammar;
    let mut reference = Reference::of_grammar(&whole, Some(&vocabulary));
    let grammar = Compiler::new(&vocabulary).compile(source, options).unwrap().into_grammar();
    let token_of = |byte| (0..).find(|&id| vocabulary.token_bytes(id) == Some(&[byte])).unwrap();
    let mut is_accepted = |text: &String| {
        let (mut matcher, mut prefix) = (grammar.matcher(), reference.start().unwrap());
        for (offset, token) in text.bytes().map(token_of).enumerate() {
            let expected = ids(&reference.mask(prefix));
            assert_eq!(allowed(&mut matcher, &vocabulary), expected, "after {}", &text[..offset]);
            let Some(next) = reference.after_token(prefix, token) else { return false };
            prefix = next;
            matcher.accept_token(token).unwrap();
        }
        assert_eq!(matcher.is_accepting(), reference.is_complete(prefix), "{text}");
        matcher.is_accepting()
    };
    texts.iter().map(&mut is_accepted).collect()
}

/// Each kind of object limits three keys of its own.
fn kinds(count: usize) -> Source {
    let condition = |kind: usize| {
        let limit = |key| (format!("k{kind}_{key}"), json!({"type": "integer"}));
        let properties: Map<_, _> = (0..3).map(limit).collect();
        json!({"if": {"properties": {"kind": {"const": kind}}}, "then": {"properties": properties}})
    };
    schema(&json!({
        "type": "object",
        "properties": {"kind": {"enum": Vec::from_iter(0..count)}},
        "required": ["kind"],
        "allOf": Vec::from_iter((0..count).map(condition)),
    }))
}

#[test]
fn keys_in_blocks_have_exact_masks() {
    let texts = [
        r#"{"kind":27,"k0_1":"a", "k4_2":[],"k5_0":1,"k22_0":{},"k27_1":5,"k29_2":"","x":1}"#,
        r#"{"kind":27,"k9_0":null}"#,
        r#"{"kind":27,"k9_0":null,"k27_0":"a"}"#,
        r#"{"kind":27,"k9_0":null,"k8_2":1}"#,
        r#"{"kind":27,"k9_0":null,}"#,
    ];
    let accepted = assert_exact(&kinds(30), &Options::default(), &texts.map(Into::into));
    assert_eq!(accepted, [true, true, false, false, false]);
}

#[test]
fn many_kinds_of_object_take_states_in_proportion() {
    let compiler = Compiler::without_tokenizer();
    let [few, many] = [30, 120].map(|it| compile(&kinds(it), compiler.vocabulary()).stats().states);
    assert!(many < 7 * few, "{few} and {many}");
}

#[test]
fn a_count_before_an_optional_ending_takes_no_states() {
    let source =
        schema(&json!({"type": "string", "pattern": r"^(?=.{2,70}\.?$)[a-z]+(\.[a-z]*)*$"}));
    let texts = [(1, ""), (1, "."), (70, ""), (70, "."), (71, ""), (70, ".a")];
    let texts = texts.map(|(count, end)| format!("\"{}{end}\"", "a".repeat(count)));
    let accepted = assert_exact(&source, &Options::default(), &texts);
    assert_eq!(accepted, [false, true, true, true, false, false]);
    assert!(compile(&source, &vocabulary()).stats().states < 30);
}

#[test]
fn imported_tools_have_exact_masks() {
    let call = r#"{"name": "tool_1_go", "arguments": {"p1": "2024-02-29", "note": "a\"b"}}"#;
    let other = r#"{"name": "tool_13_go", "arguments": {"p13": {"a": [1.5, "x"]}}}"#;
    let source = tools([1, 10, 13].into_iter());
    let texts = [call.into(), other.into(), call.replace("2024", "2023")];
    assert_eq!(assert_exact(&source, &Options::default(), &texts), [true, true, false]);
}

#[test]
fn comments_that_can_end_anywhere_have_exact_masks() {
    let rules = r##"
        root ::= gap (word "=" gap sum)*
        sum ::= (word | "(" gap sum ")" gap) ("+" gap sum)?
        word ::= [a-z]+ gap
        gap ::= ([ \n] | "#" [^\n]* "\n"?)*
    "##;
    let texts = ["a = (the # and (so\n + on) # b = c", "a = the #\n)"].map(Into::into);
    let source = Source::new("test", Format::Gbnf, rules);
    assert_eq!(assert_exact(&source, &Options::default(), &texts), [true, false]);
}

#[test]
fn a_long_minimum_counts_on_long_tokens() {
    let bytes = (0..=u8::MAX).map(|byte| vec![byte]);
    let words = ["so far, ", "then", "on", "-"].map(|word| word.as_bytes().to_vec());
    let end = Token::Special("<end>".into());
    let vocabulary =
        Vocabulary::new([end].into_iter().chain(bytes.chain(words).map(Token::Text)), &[0]);
    let vocabulary = vocabulary.unwrap();
    let grammar = compile(&schema(&json!({"type": "string", "minLength": 1000})), &vocabulary);
    // That is two quotes, 125 tokens of eight characters, and the end.
    assert_eq!(grammar.min_tokens(), 128);
    let exact = json!({"type": "string", "minLength": 45, "maxLength": 45});
    let grammar = compile(&schema(&exact), &vocabulary);
    for seed in 0..4 {
        let budget = grammar.min_tokens() + seed as usize;
        assert!(spend_budget(&grammar, &vocabulary, budget, seed, &mut Rng::with_seed(seed)) > 0);
    }
}

#[test]
fn distinct_long_strings_are_within_a_modest_limit() {
    let items = json!({"type": "string", "minLength": 300});
    let source =
        schema(&json!({"type": "array", "uniqueItems": true, "minItems": 20, "items": items}));
    let mut options = Options::default();
    options.limits.states = 100_000;
    let compiled = Compiler::new(&vocabulary()).compile(&source, &options).unwrap();
    assert!(compiled.grammar().min_tokens() > 20);
}
