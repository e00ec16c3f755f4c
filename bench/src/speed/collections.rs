//! The steps that are hardest where keys come in any order, or items have to differ.

use super::scaling::drive;
use super::{SgcAnyOrder, Sorted, figure};
use anyhow::{Result, anyhow};
use serde_json::{Value, json};
use sgc_bench_harness::clock::Laps;
use sgc_bench_harness::{Engine, Language};
use sgc_tokenizer::Tokenizer;

/// How often each text is timed, with a new matcher each time.
const ROUNDS: usize = 200;

/// A schema, the text that leads up to the timed steps, and their own text.
struct Workload {
    title: &'static str,
    schema: Value,
    lead: String,
    timed: String,
}

/// Every branch has the same keys before its tag, so all of them live until the last value.
fn union_with_last_tag(title: &'static str, is_closed: bool) -> Workload {
    let branch = |number: usize| {
        json!({
            "type": "object",
            "properties": {
                "id": {"type": "integer"},
                "title": {"type": "string"},
                "labels": {"type": "array", "items": {"type": "string"}},
                format!("detail_{number}"): {"type": "string"},
                "kind": {"const": format!("event_{number}")},
            },
            "required": ["id", "title", "kind"],
            "additionalProperties": !is_closed,
        })
    };
    let timed = r#"{"id": 1207, "title": "Quarterly report for the northern region", "#.to_owned()
        + r#""labels": ["finance", "draft"], "kind": "event_37"}"#;
    let schema = json!({"anyOf": Vec::from_iter((0..50).map(branch))});
    Workload { title, schema, lead: String::new(), timed }
}

/// The strings differ only near their ends, so the last one could be a duplicate until then.
fn thousandth_string() -> Workload {
    let item = |number: usize| format!(r#""customer order number {number}""#);
    let earlier: Vec<_> = (0..999).map(item).collect();
    Workload {
        title: "the 1,000th distinct string of a list",
        schema: json!({"type": "array", "items": {"type": "string"}, "uniqueItems": true}),
        lead: format!("[{},", earlier.join(", ")),
        timed: format!(" {}]", item(999)),
    }
}

pub fn run(tokenizer: &Tokenizer) -> Result<()> {
    let engine = SgcAnyOrder::new(super::tokens(tokenizer));
    println!("\n| with keys in any order | step, median (µs) | mean | p99 |");
    println!("|---|--:|--:|--:|");
    for workload in [
        union_with_last_tag("a union of 50 closed objects whose tag comes last", true),
        union_with_last_tag("the same with open objects", false),
        thousandth_string(),
    ] {
        let compiled = engine.compile(Language::JsonSchema, &workload.schema.to_string());
        let grammar = compiled.map_err(|error| anyhow!(error))?;
        let mut mask = vec![0; grammar.vocabulary().mask_words()];
        let mut start = grammar.matcher();
        drive(&mut start, &mut mask, &tokenizer.encode_continuation(&workload.lead)?, || ())?;

        let timed = tokenizer.encode_continuation(&workload.timed)?;
        let mut times = Vec::with_capacity(ROUNDS * timed.len());
        for _ in 0..ROUNDS {
            let mut matcher = start.clone();
            let mut laps = Laps::start();
            drive(&mut matcher, &mut mask, &timed, || times.push(laps.lap()))?;
        }
        let steps = Sorted::of_steps(&times);
        let figures = [steps.quantile(0.5), steps.mean(), steps.quantile(0.99)];
        let cells = figures.map(|it| figure(it.unwrap_or_default())).join(" | ");
        println!("| {} | {cells} |", workload.title);
    }
    Ok(())
}
