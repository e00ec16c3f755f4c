//! Random schemas against the jsonschema crate, in both directions.

use super::{accepts, compile_source, source};
use crate::frontend::schema::{Examples, Side, compare};
use crate::{Interrupt, Options};
use fastrand::Rng;
use jsonschema::Validator;
use serde_json::{Map, Value, json};
use sgc_runtime::Grammar;
use sgc_spec::json::Document;

const KEYS: [&str; 4] = ["a", "b", "ab", "c"];
const STRINGS: [&str; 8] = ["", "a", "b", "ab", "ba", "abc", "é\n", "2024-02-29"];
const PATTERNS: [&str; 5] = ["^a", "b$", "^[ab]*$", "^.{2}$", "c"];
const TYPES: [&str; 7] = ["null", "boolean", "integer", "number", "string", "array", "object"];

/// `SGC_TEST_SEEDS=first..last` runs other or more seeds.
fn seeds(count: u64) -> std::ops::Range<u64> {
    let given = std::env::var("SGC_TEST_SEEDS").ok().and_then(|text| {
        let (first, last) = text.split_once("..")?;
        Some(first.parse().ok()?..last.parse().ok()?)
    });
    given.unwrap_or(0..count)
}

fn pick<T: Copy>(rng: &mut Rng, options: &[T]) -> T {
    options[rng.usize(..options.len())]
}

fn number(rng: &mut Rng) -> Value {
    if rng.u8(..3) == 0 { json!(f64::from(rng.i8(-2..3)) + 0.5) } else { json!(rng.i8(-2..5)) }
}

fn value(rng: &mut Rng, depth: u32) -> Value {
    match rng.u8(..if depth == 0 { 6 } else { 13 }) {
        0 => Value::Null,
        1 => rng.bool().into(),
        2 | 3 => number(rng),
        4 | 5 => pick(rng, &STRINGS).into(),
        6..=8 => (0..rng.u8(..4)).map(|_| value(rng, depth - 1)).collect(),
        _ => (0..rng.u8(..4)).map(|_| (pick(rng, &KEYS), value(rng, depth - 1))).collect(),
    }
}

fn keys(rng: &mut Rng) -> Value {
    KEYS.into_iter().filter(|_| rng.u8(..3) == 0).collect()
}

/// `inside` is whether the schema is about a part of the value, and so may refer to the root.
fn schema(rng: &mut Rng, depth: u32, inside: bool) -> Value {
    match rng.u8(..20) {
        0 => return rng.bool().into(),
        1 if inside => return json!({"$ref": "#"}),
        _ => {}
    }
    let mut map = Map::new();
    // Keywords about one type meet more often than chance would have it.
    let theme = rng.u8(..if depth == 0 { 3 } else { 8 });
    for _ in 0..rng.u8(1..4) {
        let theme = if depth > 0 && rng.u8(..3) == 0 { 8 } else { theme };
        add_keyword(rng, &mut map, theme, depth.saturating_sub(1), inside);
    }
    if rng.u8(..3) == 0 && theme > 0 {
        let name = ["integer", "string", "array", "array", "object", "object", "object"];
        map.insert("type".into(), name[usize::from(theme) - 1].into());
    }
    map.into()
}

fn add_keyword(rng: &mut Rng, map: &mut Map<String, Value>, theme: u8, depth: u32, inside: bool) {
    let names = match theme {
        0 => "type type enum const",
        1 => "minimum maximum exclusiveMinimum exclusiveMaximum multipleOf",
        2 => "minLength maxLength pattern pattern format",
        3 | 4 => {
            "items items prefixItems minItems maxItems contains minContains maxContains \
             uniqueItems unevaluatedItems"
        }
        5..=7 => {
            "properties properties properties required required additionalProperties \
             patternProperties propertyNames minProperties maxProperties dependentRequired \
             dependentSchemas unevaluatedProperties"
        }
        _ => "allOf anyOf oneOf not if",
    };
    let name = pick(rng, &names.split(' ').collect::<Vec<_>>());
    let several =
        |rng: &mut Rng, inside| (0..rng.u8(1..4)).map(|_| schema(rng, depth, inside)).collect();
    let by_key = |rng: &mut Rng, keys: &[&str], inside| {
        (0..rng.u8(1..3)).map(|_| (pick(rng, keys), schema(rng, depth, inside))).collect()
    };
    let argument = match name {
        "type" if rng.bool() => json!([pick(rng, &TYPES[..4]), pick(rng, &TYPES[4..])]),
        "type" => pick(rng, &TYPES).into(),
        "enum" => (0..rng.u8(1..5)).map(|_| value(rng, 1)).collect(),
        "const" => value(rng, 1),
        "multipleOf" => json!(pick(rng, &[0.5, 1.5, 2.0, 3.0])),
        "pattern" => pick(rng, &PATTERNS).into(),
        "format" => "date".into(),
        "uniqueItems" => true.into(),
        "required" => keys(rng),
        "dependentRequired" => json!({pick(rng, &KEYS): keys(rng)}),
        "dependentSchemas" => by_key(rng, &KEYS, inside),
        "properties" => by_key(rng, &KEYS, true),
        "patternProperties" => by_key(rng, &PATTERNS, true),
        "propertyNames" => schema(rng, 0, true),
        "prefixItems" => several(rng, true),
        "allOf" | "anyOf" | "oneOf" => several(rng, inside),
        "not" => schema(rng, depth, inside),
        "if" => {
            for branch in &["then", "else"][..rng.usize(1..3)] {
                map.insert((*branch).into(), schema(rng, depth, inside));
            }
            schema(rng, depth, inside)
        }
        _ if name.ends_with("imum") => number(rng),
        _ if name.starts_with('m') => rng.u8(..4).into(),
        _ if rng.u8(..3) == 0 => false.into(),
        _ => schema(rng, depth, true),
    };
    map.insert(name.into(), argument);
}

fn validator(schema: &Value) -> Validator {
    jsonschema::draft202012::options().should_validate_formats(true).build(schema).unwrap()
}

/// The value's compact text in every order of its keys.
fn spellings(value: &Value) -> Vec<String> {
    fn lists(parts: &[Vec<String>], any_order: bool) -> Vec<String> {
        let firsts = 0..if any_order { parts.len() } else { parts.len().min(1) };
        let mut texts = Vec::from_iter(parts.is_empty().then(String::new));
        for first in firsts {
            for rest in lists(&[&parts[..first], &parts[first + 1..]].concat(), any_order) {
                let comma = if rest.is_empty() { "" } else { "," };
                texts.extend(parts[first].iter().map(|text| format!("{text}{comma}{rest}")));
            }
        }
        texts
    }
    match value {
        Value::Array(items) => {
            let parts: Vec<_> = items.iter().map(spellings).collect();
            lists(&parts, false).iter().map(|list| format!("[{list}]")).collect()
        }
        Value::Object(members) => {
            let member =
                |(key, value)| spellings(value).iter().map(|v| format!("\"{key}\":{v}")).collect();
            let parts: Vec<_> = members.iter().map(member).collect();
            lists(&parts, true).iter().map(|list| format!("{{{list}}}")).collect()
        }
        scalar => vec![scalar.to_string()],
    }
}

/// A text of the grammar. It favours a few bytes, so that keys and values repeat.
fn sample(grammar: &Grammar, rng: &mut Rng) -> Option<String> {
    let (mut matcher, mut text) = (grammar.matcher(), Vec::new());
    while text.len() < 200 {
        let next = matcher.next_bytes();
        if matcher.is_accepting() && (next.is_empty() || rng.bool()) {
            return Some(String::from_utf8(text).unwrap());
        }
        let favoured = b"\"\"\"]}ab,,:{[012.-tn".iter().copied().filter(|byte| next.contains(byte));
        let favoured: Vec<u8> = favoured.collect();
        let byte = if favoured.is_empty() || rng.u8(..8) == 0 {
            pick(rng, &next)
        } else {
            pick(rng, &favoured)
        };
        matcher.accept_bytes(&[byte]).unwrap();
        text.push(byte);
    }
    None
}

/// An object whose conditions wait for its key `ab`, which is neither its first nor its last.
fn late_tag(rng: &mut Rng) -> Value {
    let mut condition = || {
        let tags: Value = (0..rng.u8(1..3)).map(|_| value(rng, 0)).collect();
        let required = if rng.u8(..4) == 0 { keys(rng) } else { json!(["ab"]) };
        let then = json!({pick(rng, &KEYS[..2]): schema(rng, 1, true)});
        let mut condition = json!({
            "if": {"properties": {"ab": {"enum": tags}}, "required": required},
            "then": {"properties": then, "required": keys(rng)},
        });
        if rng.u8(..4) == 0 {
            condition["else"] = schema(rng, 1, false);
        }
        condition
    };
    let conditions: Value = (0..4).map(|_| condition()).collect();
    let mut root =
        json!({"allOf": conditions, "properties": {"a": {}, "b": {}, "ab": {}, "c": {}}});
    if let (Some(map), 0) = (root.as_object_mut(), rng.u8(..3)) {
        add_keyword(rng, map, 5, 0, false);
    }
    root
}

#[test]
fn grammars_agree_with_the_validator() {
    agree(1_500, false, |rng, seed| schema(rng, 2 + u32::from(seed % 4 == 0), false));
}

#[test]
fn guessed_tags_agree_with_the_validator() {
    agree(100, false, |rng, _| late_tag(rng));
}

#[test]
fn closing_never_widens() {
    agree(400, true, |rng, seed| if seed % 8 == 0 { late_tag(rng) } else { schema(rng, 3, false) });
}

fn agree(count: u64, closed_objects: bool, draw: impl Fn(&mut Rng, u64) -> Value) {
    let options = Options { closed_objects, ..Options::default() };
    let (mut compiled, mut accepted, mut sampled) = (0, 0, 0);
    for seed in seeds(count) {
        let rng = &mut Rng::with_seed(seed);
        let schema = draw(rng, seed);
        let validator = validator(&schema);
        let grammar = match compile_source(&source(&schema.to_string()), &options) {
            Ok(grammar) => Some(grammar.into_grammar()),
            Err(error) if error.code() == "unenforceable" => continue,
            Err(error) if error.code() == "unsatisfiable" => None,
            Err(error) => panic!("seed {seed}: {schema}: {error}"),
        };
        for value in (0..60).map(|_| value(rng, 2)) {
            let allowed =
                grammar.as_ref().is_some_and(|g| spellings(&value).iter().any(|t| accepts(g, t)));
            let expected = validator.is_valid(&value) && (allowed || !closed_objects);
            assert_eq!(allowed, expected, "seed {seed}: {value} under {schema}");
            accepted += u64::from(allowed);
        }
        let Some(grammar) = grammar else { continue };
        compiled += 1;
        for text in (0..20).filter_map(|_| sample(&grammar, rng)) {
            let value = serde_json::from_str(&text).unwrap();
            assert!(validator.is_valid(&value), "seed {seed}: sampled {text} under {schema}");
            sampled += 1;
        }
    }
    let count = seeds(count).count() as u64;
    assert!(compiled * 10 > count * 7 && accepted > count * 10 && sampled > count * 10);
}

#[test]
fn comparisons_agree_with_the_validator() {
    let (options, mut unknown) = (Options::default(), 0);
    for seed in seeds(1_000) {
        let rng = &mut Rng::with_seed(seed);
        let old = schema(rng, 2, false);
        let mut new = old.as_object().cloned().unwrap_or_default();
        let theme = rng.u8(..9);
        add_keyword(rng, &mut new, theme, 1, false);
        let new = Value::from(new);
        let sources = [&old, &new].map(|schema| source(&schema.to_string()));
        let documents = sources.each_ref().map(|s| Document::parse(s.text(), usize::MAX).unwrap());
        let before = Side { source: &sources[0], root: documents[0].root(), options: &options };
        let after = Side { source: &sources[1], root: documents[1].root(), options: &options };
        let found = compare(before, after, &Interrupt::default()).unwrap();
        let differs =
            [&found.only_old, &found.only_new].iter().any(|e| matches!(e, Examples::Some(_)));
        assert!(!differs || !found.paths.is_empty(), "seed {seed}: no path from {old} to {new}");
        for (examples, side, other) in [(found.only_old, &old, &new), (found.only_new, &new, &old)]
        {
            let validators = [side, other].map(validator);
            let only_here =
                |value: &Value| validators[0].is_valid(value) && !validators[1].is_valid(value);
            let wrong = match examples {
                Examples::None => (0..100).map(|_| value(rng, 2)).find(only_here),
                Examples::Some(texts) => {
                    texts.iter().map(|t| serde_json::from_str(t).unwrap()).find(|v| !only_here(v))
                }
                Examples::Unknown => {
                    unknown += 1;
                    None
                }
            };
            assert_eq!(wrong, None, "seed {seed}: only in {side}, not in {other}");
        }
    }
    assert!(unknown * 50 < seeds(1_000).count(), "{unknown} are unknown");
}
