//! Makes one random edit to each MaskBench schema, and checks what `diff` says of it.
//!
//! An example must be valid under its own side alone, by the jsonschema crate, and its side's
//! grammar must accept it. Where a side is said to allow nothing more, its sampled outputs and the
//! schema's own instances must bear that out.

use super::Findings;
use super::sample::{self, Sampler};
use crate::corpus::{Schema, Selection};
use anyhow::{Result, ensure};
use fastrand::Rng;
use jsonschema::Validator;
use serde_json::{Map, Value, json};
use sgc_compiler::diff::{self, Verdict};
use sgc_compiler::{Compiler, Format, Options, Source};
use sgc_runtime::Grammar;
use std::collections::BTreeMap;
use std::time::Instant;

const SAMPLES: usize = 20;

/// A schema that both sgc and the validator take.
struct Side {
    diff: diff::Side,
    grammar: Grammar,
    validator: Validator,
}

impl Side {
    fn new(compiler: &Compiler, schema: &Value) -> Option<Self> {
        let (text, options) = (schema.to_string(), Options::default());
        let source = Source::new("schema", Format::JsonSchema, text.as_str());
        let grammar = compiler.compile(&source, &options).ok()?.into_grammar();
        let diff = diff::Side::source(&source, &options).ok()?;
        Some(Self { diff, grammar, validator: sample::validator(&text)? })
    }

    fn is_valid(&self, text: &str) -> bool {
        sample::validate(&self.validator, text).is_ok()
    }
}

/// Fails on any wrong answer, or if more than 2% of the verdicts are unknown.
pub fn run(selection: &Selection, verbose: bool) -> Result<()> {
    let compiler = Compiler::without_tokenizer();
    let sampler = Sampler::new(compiler.vocabulary());
    let (mut findings, mut verdicts, mut times) = (Findings::default(), BTreeMap::new(), vec![]);
    for schema in selection.schemas(true)? {
        let rng = &mut Rng::with_seed(schema.text.len() as u64);
        let old: Value = serde_json::from_str(&schema.text)?;
        let Some((kind, place, new)) = (0..50).find_map(|_| edit(&old, rng)) else { continue };
        let Some(old) = Side::new(&compiler, &old) else { continue };
        let Some(new) = Side::new(&compiler, &new) else { continue };
        let start = Instant::now();
        let found = diff::compare(&old.diff, &new.diff)?;
        times.push((start.elapsed(), schema.id.clone()));
        *verdicts.entry(found.verdict().name()).or_insert(0) += 1;
        let mut add =
            |fault, text: &str| findings.add(fault, kind, &schema.id, &format!("#{place} {text}"));
        let is_known = found.verdict() != Verdict::Unknown;
        if !is_known {
            add("unknown", "");
        } else if found.paths().is_empty() != (found.verdict() == Verdict::Equal) {
            add("wrong paths", &found.paths().join("; "));
        }
        for (examples, side, other) in
            [(found.only_old(), &old, &new), (found.only_new(), &new, &old)]
        {
            let only_here = |text: &str| side.is_valid(text) && !other.is_valid(text);
            for example in examples {
                let mut matcher = side.grammar.matcher();
                if !only_here(example) {
                    add("wrong example", example);
                } else if matcher.accept_bytes(example.as_bytes()).is_err()
                    || !matcher.is_accepting()
                {
                    add("example is no output", example);
                }
            }
            if is_known && examples.is_empty() {
                let texts = texts(&schema, &sampler, &side.grammar, rng);
                texts.iter().find(|text| only_here(text)).inspect(|text| add("contradicted", text));
            }
        }
    }
    findings.print(verbose);
    times.sort();
    let (Some(median), Some(slowest)) = (times.get(times.len() / 2), times.last()) else {
        anyhow::bail!("no schema was selected");
    };
    println!("Edits: {}; verdicts: {verdicts:?}", times.len());
    println!("  median time {:.1?}; slowest {:.1?} ({})", median.0, slowest.0, slowest.1);
    let wrong =
        findings.tally(&["wrong example", "example is no output", "contradicted", "wrong paths"]);
    ensure!(wrong.values().all(|&count| count == 0), "some answers are wrong");
    ensure!(findings.count("unknown") * 50 <= times.len(), "more than 2% are unknown");
    Ok(())
}

/// The schema's instances, and outputs of `grammar` that start like them.
fn texts(schema: &Schema, sampler: &Sampler, grammar: &Grammar, rng: &mut Rng) -> Vec<String> {
    let mut texts: Vec<_> = schema.instances.iter().map(|instance| instance.text.clone()).collect();
    for index in 0..SAMPLES {
        let guide = schema.instances[index % schema.instances.len()].text.bytes();
        let prefix: Vec<_> = guide.clone().take(rng.usize(..=guide.len())).map(u32::from).collect();
        texts.extend(sampler.draw(grammar, &prefix, rng));
    }
    texts
}

/// The pointers of `schema` and of the subschemas in it.
fn subschemas(schema: &Value, pointer: String, found: &mut Vec<String>) {
    let Some(keywords) = schema.as_object() else { return };
    for (keyword, value) in keywords {
        let mut visit =
            |step: String, child| subschemas(child, format!("{pointer}/{keyword}{step}"), found);
        match (keyword.as_str(), value) {
            ("properties" | "patternProperties" | "definitions" | "$defs", Value::Object(map)) => {
                for (key, child) in map {
                    visit(format!("/{}", key.replace('~', "~0").replace('/', "~1")), child);
                }
            }
            ("allOf" | "anyOf" | "oneOf" | "items" | "prefixItems", Value::Array(list)) => {
                list.iter()
                    .enumerate()
                    .for_each(|(index, child)| visit(format!("/{index}"), child));
            }
            ("items" | "additionalProperties" | "not" | "if" | "then" | "else", _) => {
                visit(String::new(), value);
            }
            _ => {}
        }
    }
    found.push(pointer);
}

/// The kind of edit, its place and its result; `None` if the edit drawn does not fit its place.
fn edit(schema: &Value, rng: &mut Rng) -> Option<(&'static str, String, Value)> {
    let (mut places, mut edited) = (Vec::new(), schema.clone());
    subschemas(schema, String::new(), &mut places);
    let place = rng.choice(places)?;
    let kind = edit_keywords(edited.pointer_mut(&place)?.as_object_mut()?, rng)?;
    (edited != *schema).then_some((kind, place, edited))
}

fn edit_keywords(schema: &mut Map<String, Value>, rng: &mut Rng) -> Option<&'static str> {
    let property = schema.get("properties").and_then(Value::as_object);
    let property = property.and_then(|properties| rng.choice(properties.keys()).cloned());
    let present: Vec<_> = schema.keys().cloned().collect();
    let keyword = rng.choice(present)?;
    Some(match rng.u8(..10) {
        0 => schema.shift_remove(&keyword).map(|_| "remove a keyword")?,
        1 => {
            let list = schema.get_mut(&keyword)?.as_array_mut()?;
            list.remove(rng.choice(0..list.len())?);
            "remove from a list"
        }
        2 => {
            let required = schema.entry("required").or_insert(json!([]));
            required.as_array_mut()?.push(property?.into());
            "require a property"
        }
        3 => {
            let properties = schema.get_mut("properties")?.as_object_mut()?;
            properties.insert("added".into(), json!({"type": "string"}));
            "add a property"
        }
        4 => {
            schema.get_mut("properties")?.as_object_mut()?.shift_remove(&property?);
            "remove a property"
        }
        5 => {
            schema.get_mut("enum")?.as_array_mut()?.push("added".into());
            "add to an enum"
        }
        6 => {
            let number = schema[&keyword].as_i64()?;
            schema[&keyword] = number.saturating_add(rng.choice([-1, 1, 10])?).into();
            "move a bound"
        }
        7 => {
            let nullable = json!([schema.get("type")?, "null"]);
            schema["type"] =
                rng.choice([nullable, "string".into(), "integer".into(), "number".into()])?;
            "change the type"
        }
        8 => {
            let open = schema.get("additionalProperties") != Some(&false.into());
            property?;
            schema.insert("additionalProperties".into(), (!open).into());
            "open or close an object"
        }
        _ => {
            let options = match schema.get("type")?.as_str()? {
                "string" => json!({"maxLength": 8, "pattern": "^[a-z]+$", "format": "date-time"}),
                "integer" | "number" => json!({"minimum": 1, "maximum": 100, "multipleOf": 5}),
                "array" => json!({"minItems": 1, "maxItems": 3}),
                _ => json!({"minProperties": 1, "maxProperties": 3}),
            };
            let (keyword, value) = rng.choice(options.as_object()?)?;
            schema.insert(keyword.clone(), value.clone());
            "add a constraint"
        }
    })
}
