//! MaskBench: real schemas with valid and invalid instances, and outputs sampled from each.
//!
//! A schema passes when it compiles, every valid instance is accepted and no invalid one is, as
//! written or in the other orders of its keys that a short search tries. Where keys may come in any
//! order, no search is needed: each instance must also be judged rightly with its keys shuffled.

use super::judge::{Case, Judgement, Verdict};
use super::{Findings, Run, Tally, excerpt, refusal_cause};
use crate::corpus::{Instance, Schema, Selection};
use crate::json;
use anyhow::Result;
use sgc_compiler::KeyOrder;

fn case_of(schema: Schema, samples: usize, key_order: KeyOrder) -> Case {
    let mut instances = schema.instances;
    if key_order == KeyOrder::Any {
        let mut rng = fastrand::Rng::with_seed(schema.text.len() as u64);
        for Instance { valid, text } in instances.clone() {
            instances.push(Instance { valid, text: json::shuffled(&text, &mut rng) });
        }
    }
    Case {
        id: schema.id,
        format: "json-schema".into(),
        source: schema.text,
        file: None,
        options: vec![("key-order".to_owned(), key_order.to_string())],
        instances,
        reorder: key_order == KeyOrder::Declared,
        samples,
    }
}

/// Judges the selected schemas. With `samples`, also those that have no instances.
pub fn run(run: &Run, selection: &Selection, samples: usize, key_order: KeyOrder) -> Result<Tally> {
    let schemas = selection.schemas(samples == 0)?;
    let cases: Vec<_> = schemas.into_iter().map(|it| case_of(it, samples, key_order)).collect();
    let mut findings = Findings::default();
    let (mut total, mut passed, mut sampled) = (0, 0, 0);
    let mut times = Vec::new();
    for (case, outcome) in cases.iter().zip(run.judge(&cases)?) {
        let has_instances = !case.instances.is_empty();
        total += usize::from(has_instances);
        let judgement = match outcome {
            Ok(judgement) => judgement,
            Err(cause) => {
                findings.add("crashed or ran out", cause, &case.id, "");
                continue;
            }
        };
        times.push((judgement.compile_time, &case.id));
        if let Some(refusal) = &judgement.refusal {
            let kind = if has_instances { "refused" } else { "refused, with no instances" };
            findings.add(kind, refusal_cause(refusal), &case.id, &refusal.full);
            continue;
        }
        passed += usize::from(has_instances && passes(case, &judgement, &mut findings));
        sampled += judgement.samples;
        if judgement.samples < samples {
            findings.add("not sampled", "the validator refuses the schema", &case.id, "");
        }
        if let Some(fault) = judgement.invalid_samples.iter().min_by_key(|fault| fault.len()) {
            let path = fault.split(' ').next().unwrap_or_default();
            findings.add(
                "invalid sample",
                path.rsplit('/').next().unwrap_or(path),
                &case.id,
                fault,
            );
        }
        if let Some(warning) = judgement.warnings.iter().find(|it| it.contains("[key-order]")) {
            findings.add("warned", "some keys keep their order", &case.id, warning);
        }
        if judgement.fallback {
            findings.add("fallback", "the mask table is incomplete", &case.id, "");
        }
    }
    findings.print(run.verbose);
    times.sort();
    for (time, id) in times.iter().rev().take(5) {
        println!("slow compile: {time:>10.1?}  {id}");
    }
    let reordered = passed + findings.count("key order only");
    let share =
        |count: usize| format!("{count} ({:.2}%)", 100.0 * count as f64 / total.max(1) as f64);
    println!("MaskBench: {total} schemas with instances, {sampled} samples validated");
    println!("  pass: {}; setting key order aside: {}", share(passed), share(reordered));
    let mut tally = findings.tally(&["crashed or ran out", "wrong accept", "invalid sample"]);
    tally.insert("failed".into(), total - passed);
    tally.insert("failed, key order aside".into(), total - reordered);
    Ok(tally)
}

/// Whether a compiled schema judged every instance rightly. If not, adds its worst fault.
fn passes(case: &Case, judgement: &Judgement, findings: &mut Findings) -> bool {
    let faults =
        case.instances.iter().zip(&judgement.verdicts).filter_map(|(instance, verdict)| {
            let text = &instance.text;
            Some(match (instance.valid, *verdict) {
                (false, Verdict::Accepted) => (0, "wrong accept", "as written", text.clone()),
                (false, Verdict::Reordered) => {
                    (1, "wrong accept", "in another order", text.clone())
                }
                (true, Verdict::Rejected(at)) => {
                    (2, "wrong reject", place(text, at), excerpt(text, at))
                }
                (true, Verdict::Reordered) => {
                    (3, "key order only", "undeclared order", String::new())
                }
                (true, Verdict::Accepted) | (false, Verdict::Rejected(_)) => return None,
            })
        });
    let Some((_, kind, cause, detail)) = faults.min() else { return true };
    findings.add(kind, cause, &case.id, &detail);
    false
}

/// The kind of JSON token that holds the byte at `offset`.
fn place(text: &str, offset: usize) -> &'static str {
    let bytes = text.as_bytes();
    let mut start = 0;
    while start <= offset && start < bytes.len() {
        let mut end = start + 1;
        if bytes[start] == b'"' {
            while end < bytes.len() && bytes[end] != b'"' {
                end += if bytes[end] == b'\\' { 2 } else { 1 };
            }
            end += 1;
            if offset < end {
                return if bytes.get(end) == Some(&b':') { "in a key" } else { "in a string" };
            }
        }
        start = end;
    }
    match bytes.get(offset) {
        Some(b'0'..=b'9' | b'-' | b'+' | b'.' | b'e' | b'E') => "in a number",
        _ => "between values",
    }
}
