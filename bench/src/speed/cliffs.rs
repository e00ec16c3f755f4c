//! The steps that have many readings, or that lie at the edge of a token budget.

use super::scaling::drive;
use super::{Sorted, figure};
use anyhow::{Context, Result};
use serde_json::{Map, Value, json};
use sgc_bench_harness::clock::Laps;
use sgc_compiler::{Compiler, Format, Options, Source};
use sgc_runtime::Grammar;
use sgc_tokenizer::Tokenizer;
use std::path::Path;

/// How often each output is timed, with a new matcher each time.
const ROUNDS: usize = 20;
const SENTENCE: &str =
    "the quarterly report for the northern region describes extraordinary growth ";

pub fn run(tokenizer: &Path) -> Result<()> {
    let tokenizer = Tokenizer::from_path(tokenizer)?;
    let compiler = Compiler::new(tokenizer.vocabulary());
    let compile = |format, text: &str| -> Result<Grammar> {
        let source = Source::new("cliff", format, text);
        Ok(compiler.compile(&source, &Options::default())?.into_grammar())
    };

    println!("| source | step, median (µs) | p99 |");
    println!("|---|--:|--:|");
    let prose = tokenizer.encode_continuation(&SENTENCE.repeat(5))?;
    for (format, text) in [
        (Format::Regex, r"(\w{1,15} ?){1,50}"),
        (Format::Regex, r"(.{1,80}\n?){1,10}"),
        (Format::Gbnf, r#"root ::= root root | [a-z]+ " ""#),
    ] {
        let title = format!("`{}`", text.replace('|', r"\|"));
        print_row(&title, &times_of_text(&compile(format, text)?, &prose)?);
    }
    let field = |number| (format!("field_{number}"), json!({"type": "string", "minLength": 20}));
    let fields: Map<String, Value> = (0..20).map(field).collect();
    let required = Vec::from_iter(fields.keys());
    let schema = json!({"type": "object", "properties": fields, "required": required});
    let grammar = compile(Format::JsonSchema, &schema.to_string())?;
    print_row("twenty `minLength` fields, on the smallest budget", &times_at_the_edge(&grammar)?);
    let long = compile(Format::JsonSchema, r#"{"type": "string", "minLength": 1000}"#)?;
    println!("\nThe smallest budget for `minLength: 1000` is {} tokens.", long.min_tokens());
    Ok(())
}

fn times_of_text(grammar: &Grammar, tokens: &[u32]) -> Result<Vec<u32>> {
    let mut mask = vec![0; grammar.vocabulary().mask_words()];
    let mut times = Vec::with_capacity(ROUNDS * tokens.len());
    for _ in 0..ROUNDS {
        let (mut matcher, mut laps) = (grammar.matcher(), Laps::start());
        drive(&mut matcher, &mut mask, tokens, || times.push(laps.lap()))?;
    }
    Ok(times)
}

/// Times the steps whose masks the budget narrows. Each takes the lowest id that it can, which is
/// nearly always a single character, and so stays at the edge.
fn times_at_the_edge(grammar: &Grammar) -> Result<Vec<u32>> {
    let mut mask = vec![0; grammar.vocabulary().mask_words()];
    let mut times = Vec::new();
    for _ in 0..ROUNDS {
        let mut matcher = grammar.matcher();
        matcher.set_token_budget(Some(grammar.min_tokens()))?;
        while !matcher.is_finished() {
            let mut laps = Laps::start();
            matcher.fill_bitmask(&mut mask)?;
            let is_at_edge = matcher.budget_narrowed();
            let word = mask.iter().position(|&word| word != 0).context("a dead end")?;
            matcher.accept_token(word as u32 * u32::BITS + mask[word].trailing_zeros())?;
            let time = laps.lap();
            times.extend(is_at_edge.then_some(time));
        }
    }
    Ok(times)
}

fn print_row(title: &str, times: &[u32]) {
    let steps = Sorted::of_steps(times);
    let [median, p99] = [0.5, 0.99].map(|share| figure(steps.quantile(share).unwrap_or_default()));
    println!("| {title} | {median} | {p99} |");
}
