//! Whether sgc's step gets dearer with the output's length, its depth or a second thread, and how
//! often it allocates.

use super::{Sgc, Sorted, collections, figure};
use anyhow::{Result, anyhow, ensure};
use sgc_bench_harness::clock::{Laps, thread_time};
use sgc_bench_harness::{Counting, Engine, Language};
use sgc_runtime::{Grammar, Matcher};
use sgc_tokenizer::Tokenizer;
use std::path::Path;
use std::time::Instant;

const SCHEMA: &str = r##"{"type": "object", "additionalProperties": false,
    "required": ["id", "title", "children"],
    "properties": {"id": {"type": "integer"}, "title": {"type": "string"},
                   "children": {"type": "array", "items": {"$ref": "#"}}}}"##;
const OPEN: &str =
    r#"{"id": 1207, "title": "Quarterly report for the northern region", "children": ["#;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

pub fn run(tokenizer: &Path) -> Result<()> {
    let tokenizer = Tokenizer::from_path(tokenizer)?;
    let engine = Sgc::new(super::tokens(&tokenizer));
    let grammar = engine.compile(Language::JsonSchema, SCHEMA).map_err(|error| anyhow!(error))?;
    let open = tokenizer.encode_continuation(OPEN)?;
    let leaf = tokenizer.encode_continuation(&format!("{OPEN}]}}, "))?;
    let timed = leaf.repeat(10_000 / leaf.len());
    let mut mask = vec![0; grammar.vocabulary().mask_words()];

    println!("| before the {} timed steps | step, mean (µs) | p99 | allocations |", timed.len());
    println!("|---|--:|--:|--:|");
    let lengths = [100, 10_000, 1_000_000]
        .map(|tokens| (format!("{} tokens", figure(tokens as f64)), 1, tokens / leaf.len()));
    let depths = [100, 10_000].map(|depth| (format!("{} levels", figure(depth as f64)), depth, 1));
    for (title, depth, leaves) in lengths.into_iter().chain(depths) {
        let mut matcher = grammar.matcher();
        drive(&mut matcher, &mut mask, &[open.repeat(depth), leaf.repeat(leaves)].concat(), || ())?;
        let mut times = vec![u32::MAX; timed.len()];
        let (mut slots, mut laps) = (times.iter_mut(), Laps::start());
        let lap = || _ = slots.next().map(|it| *it = laps.lap());
        let (driven, allocations) =
            ALLOCATOR.during(|| drive(&mut matcher, &mut mask, &timed, lap));
        driven?;
        let steps = Sorted::of_steps(&times);
        let [mean, p99] = [steps.mean(), steps.quantile(0.99)].map(|it| figure(it.unwrap_or(0.0)));
        println!("| {title} | {mean} | {p99} | {allocations} |");
    }

    println!(
        "\n| threads on one grammar | CPU time a step (µs) | million steps a second | cores had |"
    );
    println!("|---|--:|--:|--:|");
    let text = [open, leaf.repeat(10)].concat();
    for threads in [1, 2] {
        let start = Instant::now();
        let cpu: Result<f64> = std::thread::scope(|scope| {
            let work = || decode_texts(&grammar, &text);
            let handles: Vec<_> = (0..threads).map(|_| scope.spawn(work)).collect();
            handles.into_iter().map(|it| it.join().expect("decoding does not panic")).sum()
        });
        let (cpu, wall) = (cpu?, start.elapsed().as_secs_f64());
        let millions = (threads * TEXTS * text.len()) as f64 / 1e6;
        let cells = [cpu / millions, millions / wall, cpu / wall].map(figure).join(" | ");
        println!("| {threads} | {cells} |");
    }
    collections::run(&tokenizer)
}

const TEXTS: usize = 10_000;

/// The CPU seconds that this thread takes for many texts, each with a new matcher.
fn decode_texts(grammar: &Grammar, text: &[u32]) -> Result<f64> {
    let mut mask = vec![0; grammar.vocabulary().mask_words()];
    let start = thread_time();
    (0..TEXTS).try_for_each(|_| drive(&mut grammar.matcher(), &mut mask, text, || ()))?;
    Ok((thread_time() - start).as_secs_f64())
}

pub(super) fn drive(
    matcher: &mut Matcher,
    mask: &mut [u32],
    tokens: &[u32],
    mut after_step: impl FnMut(),
) -> Result<()> {
    for &token in tokens {
        ensure!(
            Sgc::allows(matcher, mask, token) && Sgc::accept(matcher, token),
            "a token is refused"
        );
        after_step();
    }
    Ok(())
}
