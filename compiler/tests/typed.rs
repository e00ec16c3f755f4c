//! Grammars of Rust types, against serde.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use sgc_compiler::{Compiler, Options, Typed};
use sgc_runtime::{Error, Grammar};
use std::collections::{BTreeMap, BTreeSet};

#[derive(Debug, Deserialize, JsonSchema, PartialEq, Eq, PartialOrd, Ord)]
#[serde(rename_all = "lowercase")]
enum Size {
    Small,
    Large,
}

#[derive(Debug, Deserialize, JsonSchema, PartialEq)]
#[serde(tag = "kind")]
enum Payment {
    Card { digits: u16 },
    Cash,
}

#[derive(Debug, Deserialize, JsonSchema, PartialEq)]
struct Numbers(i8, u32, i64, usize, i128, f32, f64, std::num::NonZero<i16>);

#[derive(Debug, Deserialize, JsonSchema, PartialEq)]
struct Order {
    size: Size,
    count: u8,
    note: Option<String>,
    #[serde(flatten)]
    payment: Payment,
    #[serde(default)]
    parts: Vec<Order>,
    #[serde(default)]
    data: Value,
}

fn typed<T: JsonSchema + serde::de::DeserializeOwned>() -> Typed<T> {
    Compiler::without_tokenizer().typed(&Options::default()).unwrap()
}

fn random_output(grammar: &Grammar, rng: &mut fastrand::Rng) -> String {
    let mut matcher = grammar.matcher();
    matcher.set_token_budget(Some(grammar.min_tokens() + rng.usize(..150))).unwrap();
    let mut mask = vec![0; grammar.vocabulary().mask_words()];
    let mut text = Vec::new();
    while !matcher.is_finished() {
        matcher.fill_bitmask(&mut mask).unwrap();
        let allowed: Vec<_> =
            (0..=256).filter(|id| mask[*id as usize / 32] >> (id % 32) & 1 == 1).collect();
        let token = rng.choice(allowed).unwrap();
        matcher.accept_token(token).unwrap();
        text.extend(u8::try_from(token));
    }
    String::from_utf8(text).unwrap()
}

fn assert_outputs_parse<T: JsonSchema + serde::de::DeserializeOwned>(warnings: &[&str]) {
    let typed = typed::<T>();
    assert_eq!(typed.warnings().iter().map(|it| it.code()).collect::<Vec<_>>(), warnings);
    let mut rng = fastrand::Rng::with_seed(0);
    for _ in 0..200 {
        let text = random_output(typed.grammar(), &mut rng);
        assert_eq!(serde_json::from_str::<T>(&text).err().map(|it| it.to_string()), None, "{text}");
    }
}

#[test]
fn every_output_parses() {
    assert_outputs_parse::<Order>(&[]);
    assert_outputs_parse::<Numbers>(&[]);
    assert_outputs_parse::<(char, [bool; 2], BTreeSet<Size>, Result<u8, ()>)>(&[]);
    assert_outputs_parse::<(std::net::IpAddr, std::time::Duration, std::time::SystemTime)>(&[]);
    assert_outputs_parse::<(BTreeMap<Size, u8>, BTreeMap<String, Value>)>(&[]);
    assert_outputs_parse::<(BTreeMap<i32, u8>, BTreeMap<u64, u8>)>(&["unvalidated"]);
}

#[test]
fn a_struct_is_closed_and_any_value_stays_open() {
    let order = typed::<Order>();
    let text = r#"{"size": "small", "count": 2, "data": {"a": [{"b": 1}]}, "kind": "Cash"}"#;
    assert_eq!(order.parse(text).unwrap().data, json!({"a": [{"b": 1}]}));
    let with_junk = text.replace(r#""Cash""#, r#""Cash", "junk": 1"#);
    assert!(matches!(order.parse(&with_junk), Err(Error::TextRefused { .. })));
}

#[test]
fn a_partial_value_shows_no_unfinished_number_or_enum() {
    let order = typed::<Order>();
    let text = r#"{"size": "large", "count": 20, "note": "Hi"#;
    let mut values: Vec<_> =
        (1..=text.len()).map(|end| order.parse_partial(&text[..end]).unwrap().unwrap()).collect();
    values.dedup();
    let with_note = |note| json!({"size": "large", "count": 20, "note": note});
    let start = [json!({}), json!({"size": "large"}), json!({"size": "large", "count": 20})];
    assert_eq!(values, [start, ["", "H", "Hi"].map(with_note)].concat());
}
