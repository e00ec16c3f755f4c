//! Decoding with drafts, against one whole pass for each token of the same output.
//!
//! The two alternate on each prompt of `prompts.json`, and the prompt is read beforehand for both.
//! The tables go to standard error. Standard output gets a line of JSON for each prompt, which
//! `llama_cpp.py` reads.

use std::ops::ControlFlow;

use serde_json::{Value, json};
use sgc_compiler::{Compiler, Format, Options, Source};
use sgc_decode::{
    Chat, Decoder, Generation, Model, Request, SamplingParams, Stats, Transformer,
    format_instruction,
};
use sgc_runtime::Grammar;
use sgc_tokenizer::Tokenizer;

use crate::{Result, median};

const KINDS: [&str; 3] = ["extraction", "tool calls", "free prose"];

#[derive(clap::Args)]
pub struct Args {
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..))]
    rounds: u32,
    /// Also time each kind's prompts in batches of this size
    #[arg(long, default_value_t = 8)]
    batch_size: usize,
    /// Above 0, outputs are sampled with a seed
    #[arg(long, default_value_t = 0.0)]
    temperature: f64,
    /// A file like prompts.json, in its place
    #[arg(long)]
    prompts: Option<std::path::PathBuf>,
}

struct Case {
    kind: String,
    /// The entry of the file that the prompt is from.
    group: Value,
    grammar: Grammar,
    prompt: Vec<u32>,
}

/// Some outputs, decoded both ways.
#[derive(Default)]
struct Comparison {
    plain: Stats,
    drafted: Stats,
    /// How many outputs were not the same.
    differing: usize,
}

impl Comparison {
    fn add(&mut self, plain: &Generation, drafted: &Generation) {
        self.plain += plain.stats;
        self.drafted += drafted.stats;
        self.differing += usize::from(plain.completions[0].tokens != drafted.completions[0].tokens);
    }

    fn speedup(&self) -> f64 {
        self.plain.decode_time.div_duration_f64(self.drafted.decode_time)
    }
}

pub fn run(args: &Args, model: &Transformer, tokenizer: &Tokenizer) -> Result<()> {
    eprintln!("{}\n", pass_costs(model)?);
    let cases = read_cases(args, tokenizer)?;
    let settings = [false, true].map(|fast_forward| {
        let mut params = SamplingParams::default();
        (params.temperature, params.seed) = (args.temperature, Some(1));
        (params.max_tokens, params.fast_forward) = (Some(200), fast_forward);
        params
    });

    eprintln!(
        "| kind | prompts | tokens | passes | drafts right | a pass each (tokens/s) | sgc (tokens/s) \
         | speed-up | least | in batches | masks | guessing | other outputs |"
    );
    eprintln!("|---|{}", "--:|".repeat(12));
    for kind in KINDS {
        let cases: Vec<_> = cases.iter().filter(|case| case.kind == kind).collect();
        if cases.is_empty() {
            continue;
        }
        let (total, least) = one_at_a_time(args, &cases, &settings, model, tokenizer)?;
        let batched = in_batches(args, &cases, &settings, model, tokenizer)?;
        let Comparison { plain, drafted, .. } = &total;
        let rate = |stats: &Stats| stats.output_tokens as f64 / stats.decode_time.as_secs_f64();
        let percent =
            |part: std::time::Duration| 100.0 * part.div_duration_f64(drafted.decode_time);
        eprintln!(
            "| {kind} | {} | {} | {} | {:.0}% | {:.0} | {:.0} | {:.2} | {least:.2} | {:.2} | {:.2}% | {:.2}% | {} |",
            cases.len(),
            drafted.output_tokens,
            drafted.passes,
            100.0 * drafted.accepted_tokens as f64 / drafted.drafted_tokens.max(1) as f64,
            rate(plain),
            rate(drafted),
            total.speedup(),
            batched.speedup(),
            percent(drafted.mask_time),
            percent(drafted.fast_forward_time),
            total.differing + batched.differing,
        );
    }
    Ok(())
}

/// The sum over the prompts of each one's median round, and the least speed-up of any prompt.
fn one_at_a_time(
    args: &Args,
    cases: &[&Case],
    settings: &[SamplingParams; 2],
    model: &Transformer,
    tokenizer: &Tokenizer,
) -> Result<(Comparison, f64)> {
    let (mut total, mut least) = (Comparison::default(), f64::INFINITY);
    let mut decoder = Decoder::new(model, tokenizer);
    for case in cases {
        decoder.cache_prefix(&case.prompt)?;
        let mut rounds = [Vec::new(), Vec::new()];
        for _ in 0..args.rounds {
            for (params, runs) in settings.iter().zip(&mut rounds) {
                runs.push(decoder.generate(&case.prompt, Some(&case.grammar), params)?);
            }
        }
        let [plain, drafted] = rounds.map(|mut runs| {
            runs.sort_by_key(|run| run.stats.decode_time);
            runs.swap_remove(runs.len() / 2)
        });
        total.add(&plain, &drafted);
        let speedup = plain.stats.decode_time.div_duration_f64(drafted.stats.decode_time);
        least = least.min(speedup);
        let line = json!({
            "kind": case.kind,
            "text": drafted.completions[0].text,
            "tokens": drafted.stats.output_tokens,
            "passes": drafted.stats.passes,
            "speedup": speedup,
            "schema": case.group["schema"],
            "prompt": case.prompt,
        });
        println!("{line}");
    }
    Ok((total, least))
}

fn in_batches(
    args: &Args,
    cases: &[&Case],
    settings: &[SamplingParams; 2],
    model: &Transformer,
    tokenizer: &Tokenizer,
) -> Result<Comparison> {
    let decoder = Decoder::new(model, tokenizer);
    let mut results = [Vec::new(), Vec::new()];
    for (params, results) in settings.iter().zip(&mut results) {
        let requests =
            cases.iter().map(|case| Request::new(&case.prompt, Some(&case.grammar), params));
        decoder.generate_all(requests, args.batch_size, |_, result| {
            results.push(result);
            ControlFlow::Continue(())
        })?;
    }
    let mut total = Comparison::default();
    let [plain, drafted] = results;
    for (plain, drafted) in plain.into_iter().zip(drafted) {
        total.add(&plain?, &drafted?);
    }
    Ok(total)
}

fn read_cases(args: &Args, tokenizer: &Tokenizer) -> Result<Vec<Case>> {
    let groups: Vec<Value> = match &args.prompts {
        Some(path) => serde_json::from_slice(&std::fs::read(path)?)?,
        None => serde_json::from_str(include_str!("../prompts.json"))?,
    };
    let compiler = Compiler::new(tokenizer.vocabulary());
    let mut cases = Vec::new();
    for group in groups {
        let kind = group["kind"].as_str().filter(|kind| KINDS.contains(kind));
        let kind = kind.ok_or_else(|| format!("each `kind` must be one of {KINDS:?}"))?;
        let source = match group["regex"].as_str() {
            Some(regex) => Source::new(kind, Format::Regex, regex),
            None => Source::new(kind, Format::JsonSchema, group["schema"].to_string()),
        };
        let mut options = Options::default();
        options.tool_format = group["schema"].get("tools").map(|_| "hermes".to_owned());
        let grammar = compiler.compile(&source, &options)?.into_grammar();
        for text in group["prompts"].as_array().into_iter().flatten().filter_map(Value::as_str) {
            let mut chat = Chat::new().user(text);
            if options.tool_format.is_some() {
                chat = chat.tools_of(&grammar)?;
            } else if group["regex"].is_null() {
                chat = chat.format(format_instruction(&grammar)?);
            }
            let (kind, prompt) = (kind.to_owned(), chat.encode(tokenizer)?);
            cases.push(Case { kind, group: group.clone(), grammar: grammar.clone(), prompt });
        }
    }
    Ok(cases)
}

/// Times passes over a few tokens, with every logit after each, against a pass over one.
pub fn pass_costs(model: &Transformer) -> Result<String> {
    const LENGTHS: [usize; 7] = [1, 2, 3, 4, 8, 16, 32];
    let mut cache = model.new_cache();
    model.forward(&[1; 200], &mut cache)?;
    let verifier = model.verifier().ok_or("the model checks no drafts")?;
    let mut seconds = LENGTHS.map(|_| Vec::new());
    for _ in 0..15 {
        for (length, seconds) in LENGTHS.into_iter().zip(&mut seconds) {
            let started = std::time::Instant::now();
            model.forward_each(&vec![1; length], &mut cache)?.device().synchronize()?;
            seconds.push(started.elapsed().as_secs_f64());
            verifier.rewind(&mut cache, length);
        }
    }
    let medians = seconds.map(median);
    let ratios = medians.map(|seconds| format!("{:.2}", seconds / medians[0]));
    let (one, ratios) = (medians[0] * 1e3, ratios.join(", "));
    Ok(format!(
        "A pass over one token takes {one:.2} ms. Over {LENGTHS:?}, it takes {ratios} times that."
    ))
}
