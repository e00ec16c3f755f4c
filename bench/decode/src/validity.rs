//! Real generations for real schemas, judged by the jsonschema crate.
//!
//! Each result goes to standard output as a line of JSON, and the totals to standard error.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use sgc_compiler::{Compiler, Format, Options, Source};
use sgc_decode::{Chat, Decoder, Error, SamplingParams, Transformer, format_instruction};
use sgc_tokenizer::Tokenizer;

use crate::Result;

const PROMPT: &str = "Give one realistic example.";

#[derive(clap::Args)]
pub struct Args {
    /// Stop after this many generations
    #[arg(long, default_value_t = 200)]
    count: usize,
    /// Also run the first N of them with no grammar
    #[arg(long, value_name = "N", default_value_t = 50)]
    unconstrained: usize,
    #[arg(long, default_value_t = 128)]
    max_tokens: usize,
    /// Pass over the schemas that make a longer prompt than this
    #[arg(long, default_value_t = 512)]
    max_prompt: usize,
}

pub fn run(args: &Args, model: &Transformer, tokenizer: &Tokenizer) -> Result<()> {
    let compiler = Compiler::new(tokenizer.vocabulary());
    let mut decoder = Decoder::new(model, tokenizer);
    let mut params = SamplingParams::default();
    (params.temperature, params.max_tokens) = (0.7, Some(args.max_tokens));
    let mut totals = BTreeMap::<String, usize>::new();
    let mut record = |id: &Value, outcome: String, detail: &str| {
        println!("{}", json!({"id": id, "outcome": outcome, "detail": detail}));
        *totals.entry(outcome).or_default() += 1;
    };

    let mut generated = 0;
    for line in std::io::stdin().lines() {
        if generated == args.count {
            break;
        }
        let case: Value = serde_json::from_str(&line?)?;
        let (id, text) = (&case["id"], case["schema"].to_string());
        // Long schemas are passed over before they cost a compile.
        if tokenizer.encode_chat(&text)?.len() > args.max_prompt {
            record(id, "skipped: long prompt".into(), "");
            continue;
        }
        let Ok(validator) =
            jsonschema::options().should_validate_formats(true).build(&case["schema"])
        else {
            record(id, "skipped: no validator".into(), "");
            continue;
        };
        let source = Source::new("case", Format::JsonSchema, text);
        let grammar = match compiler.compile(&source, &Options::default()) {
            Ok(compiled) => compiled.into_grammar(),
            Err(error) => {
                record(id, "skipped: does not compile".into(), &error.to_string());
                continue;
            }
        };
        let verdict = |text: &str| match serde_json::from_str(text) {
            Ok(value) if validator.is_valid(&value) => "valid",
            _ => "invalid",
        };

        let prompt =
            Chat::new().system(format_instruction(&grammar)?).user(PROMPT).encode(tokenizer)?;
        let compares = generated < args.unconstrained;
        if compares {
            decoder.cache_prefix(&prompt[..prompt.len() - 1])?;
        }
        params.seed = Some(generated as i64);
        let output = match decoder.generate(&prompt, Some(&grammar), &params) {
            Ok(mut output) => output.completions.remove(0),
            Err(error @ Error::BudgetTooSmall { .. }) => {
                record(id, "refused: needs a larger budget".into(), &error.to_string());
                continue;
            }
            Err(error) => return Err(format!("{id}: {error}").into()),
        };
        generated += 1;
        let timely = if output.tokens.len() <= args.max_tokens { "" } else { ", late" };
        let reason = output.finish_reason.name();
        record(id, format!("sgc: {}, {reason}{timely}", verdict(&output.text)), &output.text);
        if compares {
            let text = decoder.generate(&prompt, None, &params)?.completions.remove(0).text;
            let outcome = match (verdict(&text), verdict(first_json(&text))) {
                ("invalid", "valid") => "valid once cut out of its prose",
                (whole, _) => whole,
            };
            record(id, format!("unconstrained: {outcome}"), &text);
        }
    }
    totals.iter().for_each(|(outcome, count)| eprintln!("{count:>5}  {outcome}"));
    if totals.keys().any(|outcome| outcome.starts_with("sgc: invalid") || outcome.ends_with("late"))
    {
        return Err("a constrained output was invalid or late".into());
    }
    Ok(())
}

/// The JSON value that starts at the first bracket, or nothing.
fn first_json(text: &str) -> &str {
    let rest = &text[text.find(['{', '[']).unwrap_or(text.len())..];
    let mut values = serde_json::Deserializer::from_str(rest).into_iter::<Value>();
    if values.next().is_some_and(|value| value.is_ok()) {
        &rest[..values.byte_offset()]
    } else {
        ""
    }
}
