//! `sgc generate`: constrained decoding on a candle model.

mod prompts;
mod results;
mod settings;

use crate::error::{Error, Result, Status};
use crate::input::{self, GrammarArgs};
use crate::output::{Output, OutputFormat};
use prompts::{Line, Prompter, Request};
use results::Results;
use serde_json::json;
use sgc_decode::candle::DType;
use sgc_decode::{Decoder, Generation, Transformer};
use sgc_runtime::Grammar;
use sgc_tokenizer::{Repository, Tokenizer};
use std::collections::VecDeque;
use std::ops::ControlFlow;
use std::path::PathBuf;

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("input").required(true).args(["prompt", "prompts"]))]
pub struct Args {
    /// A Hugging Face id (with optional @revision), a folder, or a GGUF or safetensors file
    #[arg(short, long)]
    model: String,
    /// What to ask the model (`-` is standard input)
    #[arg(short, long, allow_hyphen_values = true)]
    prompt: Option<String>,
    /// A JSON Lines file of prompts; prints a JSON result for each
    #[arg(long, value_name = "FILE")]
    prompts: Option<PathBuf>,
    /// How many of the file's outputs to write at a time
    #[arg(long, value_name = "N", default_value_t = 16, conflicts_with = "prompt")]
    batch_size: usize,
    /// The system prompt
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    system: Option<String>,
    /// Do not show the model the schema or grammar
    #[arg(long)]
    no_format_hint: bool,
    /// Do not apply the model's chat template
    #[arg(long)]
    no_chat_template: bool,
    /// The tokenizer, if it is not the model's own
    #[arg(short, long)]
    tokenizer: Option<String>,
    /// Which of the model's GGUF files to run
    #[arg(long, value_name = "FILE")]
    gguf: Option<String>,
    /// auto, cpu, cuda[:N] or metal[:N]
    #[arg(long, default_value = "auto")]
    device: String,
    /// The type of the weights and activations [default: bf16 for safetensors on a GPU, otherwise f32]
    #[arg(long, value_parser = ["f32", "f16", "bf16"])]
    dtype: Option<String>,
    /// Print token counts and times to standard error
    #[arg(long)]
    stats: bool,
    #[command(flatten)]
    grammar: GrammarArgs,
    #[command(flatten)]
    settings: settings::Args,
}

pub fn run(args: Args, out: &Output) -> Result<Status> {
    // Whatever can be refused is refused before the weights are fetched.
    let settings = args.settings.to_map();
    settings::params(settings.clone())?;
    let device = sgc_decode::open_device(&args.device)?;
    let lines = match (&args.prompts, args.prompt.as_deref()) {
        (Some(path), _) => prompts::read_lines(path)?,
        (None, Some("-")) => vec![Line::single(prompts::read_text("-".as_ref())?.trim_end())],
        (None, prompt) => vec![Line::single(prompt.unwrap_or_default())],
    };
    let mut files = input::repository(&args.model, out)?;
    if let Some(name) = &args.gguf {
        files = Repository::open(&files.require(name)?.to_string_lossy())?;
    }
    // Unlike a GGUF file, a safetensors file holds no tokenizer.
    let safetensors =
        files.file().filter(|file| file.extension().is_some_and(|e| e == "safetensors"));
    let tokenizer = match (&args.tokenizer, safetensors) {
        (Some(spec), _) => Tokenizer::from_repository(&input::repository(spec, out)?)?,
        (None, Some(file)) => Tokenizer::from_path(file.with_file_name("."))?,
        (None, None) => Tokenizer::from_repository(&files)?,
    };
    let grammar = args.grammar.load(Some(tokenizer.vocabulary()), out)?;
    let prompter = Prompter::new(&args, settings, &grammar, &tokenizer)?;
    let requests: Vec<_> = lines.iter().map(|line| (line, prompter.request(line))).collect();

    let dtype = args.dtype.as_deref().and_then(|name| name.parse::<DType>().ok());
    let model = Transformer::load(&files, &device, dtype)?;
    let decoder = Decoder::new(&model, &tokenizer);
    let mut results = Results::new(grammar.vocabulary(), out);
    if let Some(path) = &args.prompts {
        answer_all(
            decoder,
            &grammar,
            requests,
            args.batch_size,
            &input::shown(path),
            &mut results,
        )?;
    } else {
        for (_, request) in requests {
            answer(&decoder, &grammar, &request?, &mut results)?;
        }
    }
    if args.stats {
        results.print_stats(&device, model.dtype());
    }
    Ok(results.status)
}

/// One prompt. A single text is printed as it is written.
fn answer(
    decoder: &Decoder<Transformer>,
    grammar: &Grammar,
    Request { prompt, params }: &Request,
    results: &mut Results,
) -> Result<()> {
    let out = results.out;
    // Text has no place for log probabilities.
    let as_json =
        out.format == OutputFormat::Json || params.logprobs.or(params.prompt_logprobs).is_some();
    let streams = params.n == 1 && !as_json;
    let mut written = Ok(());
    let generation = decoder.stream(prompt, Some(grammar), params, |_, text| {
        if streams {
            written = out.write(text.as_bytes());
        }
        go_on(&written, out)
    })?;
    written?;
    match as_json {
        true => results.print_json(&generation, &json!({})),
        false => results.print_text(&generation, streams),
    }
}

/// A file of prompts, with results in its order. A line that fails gets an `error`.
fn answer_all(
    mut decoder: Decoder<Transformer>,
    grammar: &Grammar,
    lines: Vec<(&Line, Result<Request>)>,
    batch_size: usize,
    file: &str,
    results: &mut Results,
) -> Result<()> {
    let out = results.out;
    let bar = out.progress("Generating", lines.len() as u64, "{pos}/{len}, {eta} left");
    let (mut good, mut bad) = (Vec::new(), VecDeque::new());
    for (line, request) in lines {
        match request {
            Ok(request) => good.push((line, request)),
            Err(error) => bad.push_back((line, Err(error))),
        }
    }
    let mut print = |(line, result): (&Line, Result<Generation>)| {
        bar.inc(1);
        bar.suspend(|| match result {
            Ok(generation) => results.print_json(&generation, &line.label()),
            Err(error) => {
                results.print_error(error.in_file(format!("{file}:{}", line.number)), line.label())
            }
        })
    };

    decoder.cache_prefix(prompts::common_prefix(good.iter().map(|(_, each)| &each.prompt[..])))?;
    let requests = good
        .iter()
        .map(|(_, each)| sgc_decode::Request::new(&each.prompt, Some(grammar), &each.params));
    let mut written = Ok(());
    decoder.generate_all(requests, batch_size, |index, result| {
        let line = good[index].0;
        let earlier = bad.drain(..bad.partition_point(|(bad, _)| bad.number < line.number));
        written = earlier.chain([(line, result.map_err(Error::from))]).try_for_each(&mut print);
        go_on(&written, out)
    })?;
    written?;
    bad.into_iter().try_for_each(print)?;
    bar.finish_and_clear();
    Ok(())
}

/// Decoding stops once its results have nowhere to go.
fn go_on(written: &Result<()>, out: &Output) -> ControlFlow<()> {
    if written.is_ok() && !out.is_closed() {
        ControlFlow::Continue(())
    } else {
        ControlFlow::Break(())
    }
}

impl From<sgc_decode::Error> for Error {
    fn from(error: sgc_decode::Error) -> Self {
        use sgc_decode::Error as Cause;
        match error {
            Cause::Grammar(error) => error.into(),
            Cause::Tokenizer(error) => error.into(),
            Cause::BudgetTooSmall { needed, .. } => {
                Self::new("budget", error).with_help(format!("pass --max-tokens {needed} or more"))
            }
            Cause::Setting { .. } | Cause::Device { .. } => Self::new("usage", error),
            Cause::Prompt { .. } => Self::new("prompt", error),
            Cause::Template { .. } => {
                Self::new("model", error).with_help("--no-chat-template does without it")
            }
            _ => Self::new("model", error),
        }
    }
}
