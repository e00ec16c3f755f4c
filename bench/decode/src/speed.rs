//! An extraction under its schema, against the same tokens decoded one by one with no grammar.
//!
//! The two alternate, and the prompt is read beforehand for both.

use std::time::Instant;

use serde_json::json;
use sgc_compiler::{Compiler, Format, Options, Source, Whitespace};
use sgc_decode::{Chat, Decoder, Model, SamplingParams, Transformer, format_instruction};
use sgc_tokenizer::Tokenizer;

use crate::{Result, median};

const PROMPT: &str = "Extract the order from this message: Hello, I am Maria Lopez. I ordered 3 \
    desk lamps for 120 dollars in all, to be shipped to Austin. I paid by card, and they have not \
    arrived yet.";

#[derive(clap::Args)]
pub struct Args {
    #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u32).range(1..))]
    rounds: u32,
    /// Count this thread's CPU time, for a busy Linux machine. Needs RAYON_NUM_THREADS=1
    #[arg(long)]
    cpu_time: bool,
}

fn schema() -> String {
    let properties = json!({
        "customer_name": {"type": "string"},
        "product_name": {"type": "string"},
        "quantity": {"type": "integer"},
        "total_price": {"type": "number"},
        "shipping_city": {"type": "string"},
        "payment_method": {"enum": ["card", "cash", "bank_transfer"]},
        "is_delivered": {"type": "boolean"},
    });
    let required: Vec<_> = properties.as_object().into_iter().flat_map(|all| all.keys()).collect();
    json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false})
        .to_string()
}

pub fn run(args: &Args, model: &Transformer, tokenizer: &Tokenizer) -> Result<()> {
    let start = Instant::now();
    let now = || -> Result<f64> {
        if !args.cpu_time {
            return Ok(start.elapsed().as_secs_f64());
        }
        let fields = std::fs::read_to_string("/proc/thread-self/schedstat")?;
        Ok(fields.split(' ').next().unwrap_or_default().parse::<f64>()? / 1e9)
    };
    let compiler = Compiler::new(tokenizer.vocabulary());
    let mut params = SamplingParams::default();
    (params.temperature, params.max_tokens) = (0.0, Some(128));

    println!(
        "| whitespace | tokens | passes | one by one (s) | sgc (s) | saved | masks | finding forced text |"
    );
    println!("|---|---|---|---|---|---|---|---|");
    for whitespace in [Whitespace::Flexible, Whitespace::Spaced, Whitespace::Compact] {
        let mut options = Options::default();
        options.whitespace = whitespace;
        let source = Source::new("order", Format::JsonSchema, schema());
        let grammar = compiler.compile(&source, &options)?.into_grammar();
        let prompt =
            Chat::new().user(PROMPT).format(format_instruction(&grammar)?).encode(tokenizer)?;
        let (known, last) = prompt.split_at(prompt.len() - 1);
        let mut decoder = Decoder::new(model, tokenizer);
        decoder.cache_prefix(&prompt)?;
        let mut cache = model.new_cache();
        model.forward(known, &mut cache)?;

        let mut rounds = Vec::new();
        let mut output = Default::default();
        for _ in 0..args.rounds {
            let before = now()?;
            output = decoder.generate(&prompt, Some(&grammar), &params)?;
            let between = now()?;
            let (tokens, mut cache) = (&output.completions[0].tokens, cache.clone());
            for &token in last.iter().chain(&tokens[..tokens.len() - 1]) {
                model.forward(&[token], &mut cache)?.argmax(0)?.to_scalar::<u32>()?;
            }
            let (ours, plain) = (between - before, now()? - between);
            let share = |part: std::time::Duration| part.as_secs_f64() / ours;
            let (masks, forced) = (output.stats.mask_time, output.stats.fast_forward_time);
            rounds.push([plain, ours, 1.0 - ours / plain, share(masks), share(forced)]);
        }
        let [plain, ours, saved, masks, forced] =
            std::array::from_fn(|column| median(rounds.iter().map(|row| row[column]).collect()));
        eprintln!("{}", output.completions[0].text);
        println!(
            "| {} | {} | {} | {plain:.2} | {ours:.2} | {:.0}% | {:.3}% | {:.3}% |",
            whitespace.name(),
            output.stats.output_tokens,
            output.stats.passes,
            saved * 100.0,
            masks * 100.0,
            forced * 100.0,
        );
    }
    Ok(())
}
