//! Runs a sample of MaskBench and the official suite, and fails if a count of faults is above its record.

use super::{Run, Tally, maskbench, suite};
use crate::corpus::{self, Data, Selection};
use anyhow::{Result, ensure};
use sgc_compiler::KeyOrder;
use std::collections::BTreeMap;
use std::path::Path;

const SCHEMAS: usize = 1_000;
const SAMPLES: usize = 20;

/// Compares the counts with the file `record`, or with `update` writes them there.
pub fn run(run: &Run, data: &Data, record: &Path, update: bool) -> Result<()> {
    let selection = Selection { data: data.clone(), limit: Some(SCHEMAS), skip: 0, id: Vec::new() };
    let found = BTreeMap::from([
        ("maskbench", maskbench::run(run, &selection, SAMPLES, KeyOrder::Declared)?),
        ("maskbench, any order", maskbench::run(run, &selection, SAMPLES, KeyOrder::Any)?),
        ("suite", suite::run(run, data)?),
    ]);
    if update {
        return Ok(std::fs::write(record, serde_json::to_string_pretty(&found)? + "\n")?);
    }
    let recorded: BTreeMap<String, Tally> = serde_json::from_str(&corpus::read(record)?)?;
    let mut worse = Vec::new();
    for (corpus, tally) in found {
        for (name, count) in tally {
            let allowed = recorded.get(corpus).and_then(|it| it.get(&name)).copied().unwrap_or(0);
            if count > allowed {
                worse.push(format!("{corpus}, {name}: {count}, recorded {allowed}"));
            } else if count < allowed {
                println!(
                    "better: {corpus}, {name}: {count}, recorded {allowed}; run with --update"
                );
            }
        }
    }
    ensure!(worse.is_empty(), "worse than {}:\n  {}", record.display(), worse.join("\n  "));
    println!("No count is worse than {}", record.display());
    Ok(())
}
