//! Random schemas of objects and arrays, and values for them. The sets of keys and of items are
//! small, so that they often run out.

use fastrand::Rng;
use serde_json::{Map, Value, json};

const KEYS: [&str; 4] = ["a", "b", "ab", "c"];
const STRINGS: [&str; 7] = ["", "a", "b", "ab", "aa", "é", "a,"];
const PATTERNS: [&str; 7] =
    ["^[ab]$", "^[abc]$", "^[ab]{0,2}$", "^a+$", "^a", "^(b|ab|cc)$", "^[aé\"]$"];

pub fn pick<T: Copy>(rng: &mut Rng, options: &[T]) -> T {
    options[rng.usize(..options.len())]
}

fn one_in(rng: &mut Rng, count: u8) -> bool {
    rng.u8(..count) == 0
}

fn several(rng: &mut Rng, most: u8, mut draw: impl FnMut(&mut Rng) -> Value) -> Value {
    (0..rng.u8(1..=most)).map(|_| draw(rng)).collect()
}

fn some_keys(rng: &mut Rng) -> Value {
    KEYS.into_iter().filter(|_| one_in(rng, 3)).collect()
}

/// An object, an array, or a union of such.
pub fn container(rng: &mut Rng, depth: u32) -> Value {
    match rng.u8(..9) {
        0..4 => object(rng, depth),
        4..8 => array(rng, depth),
        _ => {
            let draw = pick(rng, &[object, array]);
            json!({pick(rng, &["anyOf", "anyOf", "oneOf"]): [draw(rng, depth), draw(rng, 0)]})
        }
    }
}

/// The schema of an item or of a member's value.
fn part(rng: &mut Rng, depth: u32) -> Value {
    if depth > 0 && rng.bool() {
        return container(rng, depth - 1);
    }
    match rng.u8(..16) {
        0 => json!({"$ref": "#"}),
        1 => json!({}),
        2 | 3 => json!({"type": "boolean"}),
        4 => json!({"const": any_value(rng, 1)}),
        5 | 6 => json!({"enum": several(rng, 4, |rng| any_value(rng, 1))}),
        7 | 8 => json!({"type": "integer", "minimum": rng.i8(-1..2), "maximum": rng.i8(1..3)}),
        9 => json!({"type": "number", "minimum": 0, "maximum": 1, "multipleOf": 0.5}),
        10 => json!({"type": pick(rng, &["number", "integer", "string"])}),
        11 | 12 => json!({"type": "string", "minLength": rng.u8(..2), "maxLength": rng.u8(1..3)}),
        13 => json!({"type": ["string", "null"], "maxLength": 0}),
        _ => json!({"type": "string", "pattern": pick(rng, &PATTERNS)}),
    }
}

fn array(rng: &mut Rng, depth: u32) -> Value {
    let mut schema = json!({"type": "array", "uniqueItems": !one_in(rng, 6)});
    schema["items"] = part(rng, depth);
    if one_in(rng, 5) {
        schema["prefixItems"] = several(rng, 2, |rng| part(rng, 0));
    }
    if one_in(rng, 8) {
        schema["contains"] = part(rng, 0);
        schema[pick(rng, &["minContains", "maxContains"])] = rng.u8(1..3).into();
    }
    add_size(rng, &mut schema, "minItems", "maxItems");
    schema
}

fn object(rng: &mut Rng, depth: u32) -> Value {
    let mut schema = json!({"type": "object", "properties": {}});
    for _ in 0..rng.u8(..4) {
        schema["properties"][pick(rng, &KEYS)] = part(rng, depth);
    }
    if rng.bool() {
        schema["required"] = some_keys(rng);
    }
    match rng.u8(..5) {
        0 => {}
        1 => schema["additionalProperties"] = part(rng, 0),
        _ => schema["additionalProperties"] = false.into(),
    }
    if one_in(rng, 4) {
        schema["patternProperties"] = json!({pick(rng, &PATTERNS): part(rng, 0)});
    }
    if one_in(rng, 8) {
        schema["propertyNames"] = match rng.bool() {
            true => json!({"pattern": pick(rng, &PATTERNS)}),
            false => json!({"maxLength": rng.u8(1..3)}),
        };
    }
    if rng.bool() {
        add_size(rng, &mut schema, "minProperties", "maxProperties");
    }
    if rng.bool() {
        add_condition(rng, &mut schema);
    }
    schema
}

fn add_size(rng: &mut Rng, schema: &mut Value, min_keyword: &str, max_keyword: &str) {
    let min = pick(rng, &[0, 0, 0, 1, 2, 2, 3, 4]);
    schema[min_keyword] = min.into();
    if one_in(rng, 3) {
        schema[max_keyword] = (min + rng.u8(..3)).into();
    }
}

fn add_condition(rng: &mut Rng, schema: &mut Value) {
    match rng.u8(..6) {
        0 => schema["dependentRequired"] = json!({pick(rng, &KEYS): some_keys(rng)}),
        1 => schema["oneOf"] = several(rng, 3, test_of_keys),
        2 => schema["anyOf"] = several(rng, 3, test_of_keys),
        3 => schema["not"] = test_of_keys(rng),
        _ => {
            for keyword in &["if", "then", "else"][..rng.usize(2..4)] {
                schema[keyword] = test_of_keys(rng);
            }
        }
    }
}

fn test_of_keys(rng: &mut Rng) -> Value {
    let key = pick(rng, &KEYS);
    match rng.u8(..9) {
        0..3 => json!({"required": [key]}),
        3 => json!({"required": some_keys(rng)}),
        4 | 5 => json!({"required": [key], "properties": {key: part(rng, 0)}}),
        6 => json!({"properties": {key: part(rng, 0)}}),
        7 => json!({pick(rng, &["minProperties", "maxProperties"]): rng.u8(1..3)}),
        _ => json!({"additionalProperties": part(rng, 0)}),
    }
}

fn any_value(rng: &mut Rng, depth: u32) -> Value {
    match rng.u8(..if depth == 0 { 7 } else { 9 }) {
        0 => Value::Null,
        1 => rng.bool().into(),
        2 | 3 => pick(rng, &[-1, 0, 1, 2, 10]).into(),
        4 if rng.bool() => 0.5.into(),
        4..7 => pick(rng, &STRINGS).into(),
        7 => (0..rng.u8(..3)).map(|_| any_value(rng, depth - 1)).collect(),
        _ => {
            sorted((0..rng.u8(..3)).map(|_| (pick(rng, &KEYS).into(), any_value(rng, 0))).collect())
        }
    }
}

/// The validator takes two orders of the same keys for two values, so it is shown only one.
fn sorted(mut members: Map<String, Value>) -> Value {
    members.sort_keys();
    members.into()
}

/// A value that has a fair chance of being valid.
pub fn likely_value(rng: &mut Rng, schema: &Value) -> Value {
    if let Some(values) = schema["enum"].as_array() {
        return values[rng.usize(..values.len())].clone();
    }
    if let Some(value) = schema.get("const") {
        return value.clone();
    }
    match schema["type"].as_str() {
        Some("boolean") => rng.bool().into(),
        Some("integer" | "number") => rng.u8(..3).into(),
        Some("string") => pick(rng, &STRINGS).into(),
        Some("array") => {
            let item = |index| schema["prefixItems"].get(index).unwrap_or(&schema["items"]);
            (0..rng.usize(..5)).map(|index| likely_value(rng, item(index))).collect()
        }
        Some("object") => {
            let mut members = Map::new();
            for key in KEYS.into_iter().chain(["aa"]) {
                let declared = schema["properties"].get(key);
                if one_in(rng, 3) != declared.is_some() {
                    let value = declared.unwrap_or(&schema["additionalProperties"]);
                    members.insert(key.into(), likely_value(rng, value));
                }
            }
            sorted(members)
        }
        _ => match schema.get("anyOf").or(schema.get("oneOf")) {
            Some(branches) => {
                let branch = &branches[rng.usize(..2)];
                likely_value(rng, branch)
            }
            None => any_value(rng, 1),
        },
    }
}

/// The value's text, with the keys of each object in a random order and `gap` after each comma and
/// colon.
pub fn shuffled_text(rng: &mut Rng, value: &Value, gap: &str) -> String {
    let separator = format!(",{gap}");
    match value {
        Value::Array(items) => {
            let items: Vec<_> = items.iter().map(|item| shuffled_text(rng, item, gap)).collect();
            format!("[{}]", items.join(&separator))
        }
        Value::Object(members) => {
            let mut texts = Vec::new();
            for (key, value) in members {
                texts.push(format!("\"{key}\":{gap}{}", shuffled_text(rng, value, gap)));
            }
            rng.shuffle(&mut texts);
            format!("{{{}}}", texts.join(&separator))
        }
        scalar => scalar.to_string(),
    }
}
