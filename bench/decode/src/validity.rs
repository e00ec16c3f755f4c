//! Real generations for real schemas, judged by the jsonschema crate.
//!
//! Each result goes to standard output as a line of JSON, and the totals to standard error.

use std::collections::BTreeMap;
use std::ops::ControlFlow;

use serde_json::{Value, json};
use sgc_compiler::{Compiler, Format, Options, Source};
use sgc_decode::{Chat, Decoder, Error, Request, SamplingParams, Transformer, format_instruction};
use sgc_runtime::Grammar;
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
    /// Pass over the schemas that have more tokens than this
    #[arg(long, default_value_t = 512)]
    max_schema: usize,
    #[arg(long, default_value_t = 32)]
    batch_size: usize,
}

struct Case {
    id: Value,
    validator: jsonschema::Validator,
    grammar: Grammar,
    prompt: Vec<u32>,
    params: SamplingParams,
}

impl Case {
    fn accepts(&self, text: &str) -> bool {
        serde_json::from_str(text).is_ok_and(|value| self.validator.is_valid(&value))
    }
}

/// How often each outcome was seen.
#[derive(Default)]
struct Totals(BTreeMap<String, usize>);

impl Totals {
    fn record(&mut self, id: &Value, outcome: &str, detail: &str) {
        println!("{}", json!({"id": id, "outcome": outcome, "detail": detail}));
        *self.0.entry(outcome.into()).or_default() += 1;
    }
}

pub fn run(args: &Args, model: &Transformer, tokenizer: &Tokenizer) -> Result<()> {
    let mut totals = Totals::default();
    let cases = read_cases(args, tokenizer, &mut totals)?;
    let constrained = cases.iter().map(|case| (case, Some(&case.grammar)));
    let free = cases.iter().take(args.unconstrained).map(|case| (case, None));
    let runs: Vec<_> = constrained.chain(free).collect();
    let requests =
        runs.iter().map(|&(case, grammar)| Request::new(&case.prompt, grammar, &case.params));
    Decoder::new(model, tokenizer).generate_all(requests, args.batch_size, |index, result| {
        let (case, grammar) = runs[index];
        let (outcome, detail) = match result.map(|mut output| output.completions.remove(0)) {
            Err(error @ Error::BudgetTooSmall { .. }) => ("refused".into(), error.to_string()),
            Err(error) => ("FAILED".into(), error.to_string()),
            Ok(output) => {
                let valid = case.accepts(&output.text) && output.tokens.len() <= args.max_tokens;
                let verdict = match (valid, grammar) {
                    (true, _) => "valid",
                    (false, Some(_)) => "FAILED",
                    (false, None) if case.accepts(first_json(&output.text)) => {
                        "valid JSON in prose"
                    }
                    (false, None) => "invalid",
                };
                (format!("{verdict}, {}", output.finish_reason.name()), output.text)
            }
        };
        let mode = if grammar.is_some() { "sgc" } else { "unconstrained" };
        totals.record(&case.id, &format!("{mode}: {outcome}"), &detail);
        ControlFlow::Continue(())
    })?;
    totals.0.iter().for_each(|(outcome, count)| eprintln!("{count:>5}  {outcome}"));
    if totals.0.keys().any(|outcome| outcome.contains("FAILED")) {
        return Err("some generations failed".into());
    }
    Ok(())
}

/// Reads schemas until `count` of them fit the budget. Those that do not are kept too.
fn read_cases(args: &Args, tokenizer: &Tokenizer, totals: &mut Totals) -> Result<Vec<Case>> {
    let compiler = Compiler::new(tokenizer.vocabulary());
    let (mut cases, mut fitting) = (Vec::new(), 0);
    let mut lines = std::io::stdin().lines();
    while fitting < args.count
        && let Some(line) = lines.next()
    {
        let entry: Value = serde_json::from_str(&line?)?;
        let (id, schema) = (entry["id"].clone(), &entry["schema"]);
        let source = Source::new("case", Format::JsonSchema, schema.to_string());
        // No token is that long, so a huge schema need not be encoded.
        if source.text().len() > 100 * args.max_schema
            || tokenizer.encode_chat(source.text())?.len() > args.max_schema
        {
            totals.record(&id, "skipped: long schema", "");
            continue;
        }
        let validator = jsonschema::options().should_validate_formats(true).build(schema);
        let (validator, grammar) = match (validator, compiler.compile(&source, &Options::default()))
        {
            (Ok(validator), Ok(compiled)) => (validator, compiled.into_grammar()),
            (_, Err(error)) => {
                totals.record(&id, "skipped: does not compile", &error.to_string());
                continue;
            }
            (Err(error), _) => {
                totals.record(&id, "skipped: no validator", &error.to_string());
                continue;
            }
        };
        let prompt =
            Chat::new().user(PROMPT).format(format_instruction(&grammar)?).encode(tokenizer)?;
        let mut params = SamplingParams::default();
        (params.temperature, params.seed) = (0.7, Some(cases.len() as i64));
        params.max_tokens = Some(args.max_tokens);
        fitting += usize::from(grammar.min_tokens() <= args.max_tokens);
        cases.push(Case { id, validator, grammar, prompt, params });
    }
    Ok(cases)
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
