//! Lists of cases in any source language, each with texts to accept and to reject: the cases
//! modelled on reports against other engines, and the large or extreme ones of the stress set.

use super::judge::{Case, Verdict};
use super::{Findings, Outcome, Run, Tally, excerpt};
use crate::corpus::{self, Data, Instance};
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
    /// What it is about, in a list that has several topics.
    topic: String,
    file: Option<String>,
    /// Flags of the command, such as `["--key-order", "any"]`.
    options: Vec<String>,
    accept: Vec<String>,
    reject: Vec<String>,
    /// Words that the compile error must contain.
    error: Option<Vec<String>>,
    /// Words that the warnings must contain.
    warning: Vec<String>,
    /// `works` forbids the fallback; `works-or-refuses` allows that and a compile error.
    expect: String,
}

/// The names and values of `flags`. A flag with no value is a switch that is on.
fn options_of(flags: &[String]) -> Vec<(String, String)> {
    let mut options: Vec<(String, String)> = Vec::new();
    for word in flags {
        if let Some(name) = word.strip_prefix("--") {
            options.push((name.to_owned(), "true".to_owned()));
        } else if let Some((_, value)) = options.last_mut() {
            value.clone_from(word);
        }
    }
    options
}

fn read(list: &Path) -> Result<Vec<(Line, Case)>> {
    let case = |text: &str| -> Result<(Line, Case)> {
        let line: Line = serde_json::from_str(text)?;
        let source = match json::get(text, "source") {
            Some(source) => serde_json::from_str(source).unwrap_or_else(|_| source.to_owned()),
            None => {
                let file = line.file.as_ref().context("a case has no source")?;
                corpus::read(&list.with_file_name(file))?
            }
        };
        let instances = [(true, &line.accept), (false, &line.reject)]
            .into_iter()
            .flat_map(|(valid, all)| all.iter().map(move |it| Instance { valid, text: it.clone() }))
            .collect();
        let (id, format) = (line.id.clone(), line.format.clone());
        let options = options_of(&line.options);
        let file = line.file.clone();
        Ok((line, Case { id, format, source, file, options, instances, ..Case::default() }))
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
    let warnings = judgement.warnings.concat();
    if let Some(word) = line.warning.iter().find(|word| !warnings.contains(*word)) {
        return Some(("no warning", format!("no {word:?} in: {warnings}")));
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

/// The lists of cases that are modelled on reports.
const REPORTED_LISTS: [&str; 2] = ["reported-cases.jsonl", "reported-cases-2.jsonl"];

/// Runs the reported cases: those of `topics`, or all if that is empty.
pub fn reported(run: &Run, data: &Data, topics: &[String]) -> Result<Tally> {
    let mut lines = Vec::new();
    let mut cases = Vec::new();
    for list in REPORTED_LISTS {
        for (line, case) in read(&data.folder.join(list))? {
            if topics.is_empty() || topics.contains(&line.topic) {
                lines.push(line);
                cases.push(case);
            }
        }
    }
    let mut findings = Findings::default();
    let mut tally = Tally::new();
    for ((line, case), outcome) in lines.iter().zip(&cases).zip(run.judge(&cases)?) {
        let name = format!("wrong {}", line.topic);
        let wrong = tally.entry(name.trim_end().to_owned()).or_default();
        if let Some((cause, detail)) = fault(line, case, &outcome) {
            *wrong += 1;
            findings.add("wrong", cause, &case.id, &detail);
        }
    }
    findings.print(run.verbose);
    println!("Cases: {} of {} right", cases.len() - findings.count("wrong"), cases.len());
    Ok(tally)
}

/// Runs each case whose id contains one of `ids` in a process of its own, and prints its costs.
pub fn stress(run: &Run, list: &Path, ids: &[String]) -> Result<Tally> {
    let mut wrong = 0;
    println!("| case | compile (s) | with texts (s) | peak MiB | states | KiB | result |");
    println!("|---|--:|--:|--:|--:|--:|---|");
    for (line, case) in &read(list)? {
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
