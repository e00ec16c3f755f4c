//! The official JSON Schema test suite, for drafts 4, 7 and 2020-12.
//!
//! A generator may reject a valid instance for its spelling, so each instance is tried as written,
//! as serde_json writes it, and in any order of its keys. It counts as accepted if any of these is.

use super::judge::{Case, Verdict};
use super::{Findings, Run, Tally, refusal_cause};
use crate::corpus::{self, Data, Instance};
use crate::json;
use anyhow::{Context, Result};
use std::path::{Path, PathBuf};

const DRAFTS: [(&str, &str); 3] = [
    ("draft4", "http://json-schema.org/draft-04/schema#"),
    ("draft7", "http://json-schema.org/draft-07/schema#"),
    ("draft2020-12", "https://json-schema.org/draft/2020-12/schema"),
];

/// Runs the suite's required and optional tests.
pub fn run(run: &Run, data: &Data) -> Result<Tally> {
    let root = data.folder.join("json-schema-test-suite/tests");
    let mut cases = Vec::new();
    for (draft, uri) in DRAFTS {
        for path in files(&root.join(draft))? {
            let name = path.strip_prefix(&root)?.display().to_string();
            for group in json::parts(&corpus::read(&path)?) {
                cases.push(case(&name, uri, group).with_context(|| format!("{name} is damaged"))?);
            }
        }
    }
    let mut findings = Findings::default();
    let (mut right, mut total) = (0, 0);
    for (case, outcome) in cases.iter().zip(run.judge(&cases)?) {
        let (path, _) = case.id.split_once(' ').expect("an id starts with its file");
        let (_, file) = path.split_once('/').expect("a file is in its draft's folder");
        let optional = file.starts_with("optional");
        total += case.instances.len() / 2;
        let judgement = match outcome {
            Ok(judgement) => judgement,
            Err(cause) => {
                findings.add("crashed or ran out", cause, &case.id, "");
                continue;
            }
        };
        if let Some(refusal) = &judgement.refusal {
            findings.add("refused schema", refusal_cause(refusal), &case.id, &refusal.full);
            continue;
        }
        for (spellings, verdicts) in case.instances.chunks(2).zip(judgement.verdicts.chunks(2)) {
            let accepted = verdicts.iter().any(|verdict| !matches!(verdict, Verdict::Rejected(_)));
            let kind = match (spellings[0].valid, accepted) {
                (true, false) => "valid instance rejected",
                (false, true) if optional => "wrong accept, optional",
                (false, true) => "wrong accept",
                _ => {
                    right += 1;
                    continue;
                }
            };
            findings.add(kind, file, &case.id, &spellings[1].text);
        }
    }
    findings.print(run.verbose);
    println!("Test suite: {} schemas; {right} of {total} instances judged rightly", cases.len());
    let kinds = ["crashed or ran out", "wrong accept", "wrong accept, optional"];
    let mut tally = findings.tally(&kinds);
    tally.insert("instances refused or judged wrongly".into(), total - right);
    Ok(tally)
}

fn files(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    for entry in folder.read_dir().with_context(|| format!("cannot read {}", folder.display()))? {
        let path = entry?.path();
        found.extend(if path.is_dir() { files(&path)? } else { vec![path] });
    }
    found.sort();
    Ok(found)
}

/// A group of tests, with its draft named in the schema and two spellings of each instance.
fn case(file: &str, draft: &str, group: &str) -> Option<Case> {
    let mut source = json::get(group, "schema")?.to_owned();
    if source.starts_with('{') && json::get(&source, "$schema").is_none() {
        let comma = if json::parts(&source).is_empty() { "" } else { "," };
        source.insert_str(1, &format!(r#""$schema": "{draft}"{comma}"#));
    }
    let mut instances = Vec::new();
    for test in json::parts(json::get(group, "tests")?) {
        let (valid, written) = (json::get(test, "valid")? == "true", json::get(test, "data")?);
        let respelled = respell(written).unwrap_or_else(|| written.to_owned());
        instances.extend([written.to_owned(), respelled].map(|text| Instance { valid, text }));
    }
    let id = format!("{file} {}", json::get(group, "description")?);
    let format = "json-schema".into();
    Some(Case { id, format, source, instances, reorder: true, ..Case::default() })
}

/// The value with no needless escapes. Numbers stay as written, since `f64` would change some.
fn respell(value: &str) -> Option<String> {
    let list = |parts: Option<Vec<String>>| Some(parts?.join(", "));
    Some(match value.as_bytes().first()? {
        b'"' => serde_json::from_str::<serde_json::Value>(value).ok()?.to_string(),
        b'[' => format!("[{}]", list(json::parts(value).into_iter().map(respell).collect())?),
        b'{' => {
            let member = |(key, value)| Some(format!("{}: {}", respell(key)?, respell(value)?));
            format!("{{{}}}", list(json::members(value).into_iter().map(member).collect())?)
        }
        _ => value.to_owned(),
    })
}
