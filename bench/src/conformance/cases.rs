//! Lists of cases in any source language, each with texts to accept and to reject: the cases
//! modelled on reports against other engines, and the large or extreme ones of the stress set.

use super::judge::{Case, Verdict};
use super::{Findings, Outcome, Run, Tally, excerpt};
use crate::corpus::{self, Instance};
use crate::json;
use anyhow::{Context, Result};
use serde::Deserialize;
use std::path::Path;

/// A line of a list. The source is in its `source` member, or in `file` beside the list.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Line {
    id: String,
    format: String,
    file: Option<String>,
    accept: Vec<String>,
    reject: Vec<String>,
    /// Words that the compile error must contain.
    error: Option<Vec<String>>,
    /// `works` forbids the fallback; `works-or-refuses` allows that and a compile error.
    expect: String,
}

fn read(list: &Path) -> Result<(Vec<Line>, Vec<Case>)> {
    let case = |text: &str| -> Result<(Line, Case)> {
        let line: Line = serde_json::from_str(text)?;
        let source = match &line.file {
            Some(file) => corpus::read(&list.with_file_name(file))?,
            None => {
                let source = json::get(text, "source").context("a case has no source")?;
                serde_json::from_str(source).unwrap_or_else(|_| source.to_owned())
            }
        };
        let instances = [(true, &line.accept), (false, &line.reject)]
            .into_iter()
            .flat_map(|(valid, all)| all.iter().map(move |it| Instance { valid, text: it.clone() }))
            .collect();
        let (id, format) = (line.id.clone(), line.format.clone());
        Ok((line, Case { id, format, source, instances, reorder: false, samples: 0 }))
    };
    corpus::read(list)?.lines().map(case).collect()
}

/// The cause and the details of what went wrong, if anything did.
fn fault(line: &Line, case: &Case, outcome: &Outcome) -> Option<(&'static str, String)> {
    let judgement = match outcome {
        Ok(judgement) => judgement,
        Err(cause) => return Some(("crashed or ran out", cause.clone())),
    };
    match (&judgement.refusal, &line.error) {
        (Some(refusal), Some(words)) => {
            let word = words.iter().find(|word| !refusal.full.contains(*word))?;
            return Some(("unclear error", format!("no {word:?} in: {}", refusal.full)));
        }
        (Some(_), None) if line.expect == "works-or-refuses" => return None,
        (Some(refusal), None) => return Some(("refused", refusal.full.clone())),
        (None, Some(_)) => return Some(("no error", String::new())),
        (None, None) => {}
    }
    let misjudged =
        case.instances.iter().zip(&judgement.verdicts).find_map(|(it, verdict)| {
            match (it.valid, verdict) {
                (true, &Verdict::Rejected(at)) => Some(("wrong reject", excerpt(&it.text, at))),
                (false, Verdict::Accepted) => {
                    Some(("wrong accept", excerpt(&it.text, it.text.len())))
                }
                _ => None,
            }
        });
    let fallback = judgement.fallback && line.expect == "works";
    misjudged.or_else(|| fallback.then(|| ("used the fallback", String::new())))
}

/// Runs a list of small cases.
pub fn run(run: &Run, list: &Path) -> Result<Tally> {
    let (lines, cases) = read(list)?;
    let mut findings = Findings::default();
    for ((line, case), outcome) in lines.iter().zip(&cases).zip(run.judge(&cases)?) {
        if let Some((cause, detail)) = fault(line, case, &outcome) {
            findings.add("wrong", cause, &case.id, &detail);
        }
    }
    findings.print(run.verbose);
    println!("Cases: {} of {} right", cases.len() - findings.count("wrong"), cases.len());
    Ok(findings.tally(&["wrong"]))
}

/// Runs each case whose id contains one of `ids` in a process of its own, and prints its costs.
pub fn stress(run: &Run, list: &Path, ids: &[String]) -> Result<Tally> {
    let (lines, cases) = read(list)?;
    let mut wrong = 0;
    println!("| case | compile (s) | with texts (s) | peak MiB | states | KiB | result |");
    println!("|---|--:|--:|--:|--:|--:|---|");
    for (line, case) in lines.iter().zip(&cases) {
        if !ids.is_empty() && !ids.iter().any(|id| case.id.contains(id)) {
            continue;
        }
        let outcome = run.judge(std::slice::from_ref(case))?.remove(0);
        let fault = fault(line, case, &outcome);
        wrong += usize::from(fault.is_some());
        let result = match (fault, outcome.as_ref().map(|it| (&it.refusal, it.fallback))) {
            (Some((cause, detail)), _) => format!("WRONG, {cause}: {detail}"),
            (None, Ok((Some(refusal), _))) => format!("refused: {}", refusal.message),
            (None, Ok((None, true))) => "right, with the fallback".to_owned(),
            (None, _) => "right".to_owned(),
        };
        let costs = outcome.map_or(" | | | | ".to_owned(), |it| {
            let (compile, total) = (it.compile_time.as_secs_f64(), it.total_time.as_secs_f64());
            let (peak, size) = (it.peak_memory >> 20, it.bytes.div_ceil(1024));
            format!("{compile:.3} | {total:.3} | {peak} | {} | {size}", it.states)
        });
        println!("| {} | {costs} | {result} |", case.id);
    }
    Ok(Tally::from([("wrong".to_owned(), wrong)]))
}
