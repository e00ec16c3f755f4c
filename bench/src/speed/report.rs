//! Turns the measurements of a MaskBench run into tables.
//!
//! Outcomes are counted over all schemas. Times and sizes are over the schemas that every engine
//! in the run passes, so each engine's figures cover the same sources and the same steps.

use super::{Name, Outcome, Sorted, figure, plot};
use crate::corpus;
use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use sgc_bench_harness::Measured;
use std::path::Path;
use std::time::Duration;

/// The first line of a log.
#[derive(Serialize, Deserialize)]
pub struct Header {
    pub engines: Vec<Name>,
    pub tokens: usize,
    /// The microseconds of an empty step, which every other step includes.
    pub clock: f64,
    /// The microseconds of a step that only copies a mask.
    pub copy: f64,
}

/// One schema. The lists follow [`Header::engines`].
#[derive(Serialize, Deserialize)]
pub struct Row {
    pub id: String,
    /// The steps of the first valid instance.
    #[serde(default)]
    pub first_steps: usize,
    pub(super) outcomes: Vec<Outcome>,
    pub new_process: Vec<Option<Duration>>,
}

/// One figure of each engine.
pub struct Measure {
    pub name: &'static str,
    pub unit: &'static str,
    pub plotted: bool,
    pub values: Vec<Option<f64>>,
}

/// Reports on the whole lines of a log.
pub fn from_log(path: &Path, plot: Option<&Path>) -> Result<()> {
    let log = corpus::read(path)?;
    let mut lines = log.lines();
    let header = serde_json::from_str(lines.next().context("the log is empty")?)?;
    let rows: Vec<Row> = lines.map_while(|line| serde_json::from_str(line).ok()).collect();
    print(&header, &rows, plot)
}

pub fn print(header: &Header, rows: &[Row], plot: Option<&Path>) -> Result<()> {
    let names = &header.engines;
    let heading = |first: &str| {
        let labels: Vec<_> = names.iter().map(|name| name.label()).collect();
        println!("\n| {first} | {} |\n|---|{}", labels.join(" | "), "--:|".repeat(names.len()));
    };
    heading(&format!("{} schemas", rows.len()));
    for kind in ["pass", "refused", "wrong accept", "wrong reject", "crashed or ran out"] {
        let count =
            |engine| rows.iter().filter(|row| kind_of(&row.outcomes[engine]) == kind).count();
        let counts: Vec<_> = (0..names.len()).map(|engine| count(engine).to_string()).collect();
        println!("| {kind} | {} |", counts.join(" | "));
    }

    let passed = |row: &&Row| row.outcomes.iter().all(|outcome| outcome.passed().is_some());
    let common: Vec<&Row> = rows.iter().filter(passed).collect();
    let steps: usize = measured(&common, 0).map(|it| it.steps.len()).sum();
    heading(&format!("{} schemas that all pass, {steps} steps", common.len()));
    let measures = measures(&common, names.len());
    for Measure { name, unit, values, .. } in &measures {
        let cell = |(engine, value): (usize, &Option<f64>)| match (value, values[0]) {
            (Some(value), Some(first)) if engine > 0 => {
                format!("{} ({}×)", figure(*value), figure(value / first))
            }
            _ => value.map(figure).unwrap_or_default(),
        };
        let cells: Vec<_> = values.iter().enumerate().map(cell).collect();
        println!("| {name} ({unit}) | {} |", cells.join(" | "));
    }
    let ratio = measures[0].values[0].unwrap_or_default() / header.copy;
    println!(
        "\nA bare copy of the {}-token mask takes {:.3} µs, and {}'s mean step is {ratio:.1} times \
         that. Reading the clock, which every step includes, takes {:.3} µs.",
        header.tokens,
        header.copy,
        names[0].label(),
        header.clock,
    );
    if let Some(peer) = names.iter().position(|&name| name == Name::Llguidance) {
        print_new_schemas(&common, names[0], peer);
    }
    print_slowest(rows, names[0]);
    if let Some(path) = plot {
        let caption = format!(
            "{} MaskBench schemas that every engine passes, {} tokens, one thread. Shorter is better.",
            figure(common.len() as f64),
            figure(header.tokens as f64),
        );
        std::fs::write(path, plot::draw(names, &measures, &caption))?;
    }
    Ok(())
}

/// The milliseconds that an engine takes to compile a row's schema and to mask one instance.
fn one_output(row: &Row, engine: usize) -> Option<f64> {
    let measured = row.outcomes[engine].passed()?;
    let steps = measured.steps.iter().take(row.first_steps).map(|&it| f64::from(it) / 1e6);
    (row.first_steps > 0).then(|| measured.compile.as_secs_f64() * 1e3 + steps.sum::<f64>())
}

/// Sets the first engine beside llguidance, which is engine `peer`, on schemas that are used once.
fn print_new_schemas(rows: &[&Row], name: Name, peer: usize) {
    let own: Sorted = measured(rows, 0).map(|it| it.compile.as_secs_f64()).collect();
    let theirs: Sorted = measured(rows, peer).map(|it| it.first_mask.as_secs_f64()).collect();
    let ratio = |share| Some(own.quantile(share)? / theirs.quantile(share)?);
    let [median, p99] = [0.5, 0.99].map(|share| ratio(share).unwrap_or_default());
    let outputs = rows.iter().filter_map(|row| one_output(row, 0).zip(one_output(row, peer)));
    let wins = outputs.clone().filter(|(own, theirs)| own < theirs).count();
    println!(
        "\n{}'s compile takes {median:.2} times llguidance's compile and first mask at the median, \
         and {p99:.2} times at p99. With one output, it is the quicker on {:.1}% of the schemas.",
        name.label(),
        100.0 * wins as f64 / outputs.count().max(1) as f64,
    );
}

fn kind_of(outcome: &Outcome) -> &'static str {
    match outcome {
        Outcome::Compiled(it) if it.wrong_accept => "wrong accept",
        Outcome::Compiled(it) if it.wrong_reject => "wrong reject",
        Outcome::Compiled(_) => "pass",
        Outcome::Refused(_) => "refused",
        Outcome::Died(_) => "crashed or ran out",
    }
}

fn measured<'a>(rows: &[&'a Row], engine: usize) -> impl Iterator<Item = &'a Measured> {
    rows.iter().filter_map(move |row| row.outcomes[engine].passed())
}

fn measures(rows: &[&Row], engines: usize) -> Vec<Measure> {
    let each = |value: &dyn Fn(&Measured) -> Option<f64>| -> Vec<Sorted> {
        (0..engines).map(|engine| measured(rows, engine).filter_map(value).collect()).collect()
    };
    let steps = |engine| Sorted::of_steps(measured(rows, engine).flat_map(|it| &it.steps));
    let steps: Vec<_> = (0..engines).map(steps).collect();
    let first_mask = each(&|it| Some(it.first_mask.as_secs_f64() * 1e6));
    let compile = each(&|it| Some(it.compile.as_secs_f64() * 1e3));
    let size = each(&|it| Some(it.saved_bytes? as f64 / 1024.0));
    let process = |engine: usize| {
        rows.iter().filter_map(|row| Some(row.new_process[engine]?.as_secs_f64() * 1e3)).collect()
    };
    let output = |engine| rows.iter().filter_map(|row| one_output(row, engine)).collect();
    let output: Vec<Sorted> = (0..engines).map(output).collect();
    let process: Vec<Sorted> = (0..engines).map(process).collect();
    [
        ("step, mean", "µs", true, &steps, None),
        ("step, p50", "µs", false, &steps, Some(0.5)),
        ("step, p99", "µs", false, &steps, Some(0.99)),
        ("step, p99.9", "µs", true, &steps, Some(0.999)),
        ("first mask, median", "µs", true, &first_mask, Some(0.5)),
        ("first mask, p99", "µs", false, &first_mask, Some(0.99)),
        ("new process to first mask, median", "ms", true, &process, Some(0.5)),
        ("compile, median", "ms", true, &compile, Some(0.5)),
        ("compile, p99", "ms", false, &compile, Some(0.99)),
        ("compile and one output, median", "ms", true, &output, Some(0.5)),
        ("saved without vocabulary, median", "KiB", true, &size, Some(0.5)),
        ("saved without vocabulary, p99", "KiB", false, &size, Some(0.99)),
    ]
    .into_iter()
    .map(|(name, unit, plotted, samples, share)| {
        let value = |it: &Sorted| share.map_or_else(|| it.mean(), |share| it.quantile(share));
        Measure { name, unit, plotted, values: samples.iter().map(value).collect() }
    })
    .collect()
}

/// Where the first engine's time goes, over all the schemas that it compiled.
fn print_slowest(rows: &[Row], name: Name) {
    let list = |title: &str, cost: &dyn Fn(&Measured) -> f64| {
        let mut costs: Vec<_> = (rows.iter())
            .filter_map(|row| match &row.outcomes[0] {
                Outcome::Compiled(it) => Some((cost(it), it.steps.len(), &row.id)),
                _ => None,
            })
            .collect();
        costs.sort_by(|a, b| b.0.total_cmp(&a.0));
        println!("\n{}, {title}:", name.label());
        for (cost, steps, id) in costs.iter().take(6) {
            println!("{:>10}  {id} ({steps} steps)", figure(*cost));
        }
    };
    list("most time in steps (µs)", &|it| Sorted::of_steps(&it.steps).0.iter().sum());
    list("slowest compiles (ms)", &|it| it.compile.as_secs_f64() * 1e3);
    list("largest (KiB)", &|it| it.saved_bytes.unwrap_or_default() as f64 / 1024.0);
    for row in rows {
        if let Outcome::Died(cause) = &row.outcomes[0] {
            println!("{}: {cause}", row.id);
        }
    }
}
