//! `sgc generate`: constrained decoding on a candle model.

mod lines;
mod mask_report;
mod prompts;
mod results;
mod settings;
mod stats;

use crate::error::{Code, Error, Result, Status};
use crate::input::{self, GrammarArgs};
use crate::output::{Output, OutputFormat};
use lines::Line;
use prompts::{Prompter, Request};
use results::{Answer, Results};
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
    /// The type of the weights, and on a GPU of the activations too [default: bf16 for safetensors on a GPU, otherwise f32]
    #[arg(long, value_parser = ["f32", "f16", "bf16"])]
    dtype: Option<String>,
    /// Print token counts and times to standard error
    #[arg(long)]
    stats: bool,
    /// Report how much probability the masks removed, and where they overruled the model
    #[arg(long)]
    mask_report: bool,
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
        (Some(path), _) => lines::read_lines(path)?,
        (None, Some("-")) => vec![Line::single(lines::read_text("-".as_ref())?.trim_end())],
        (None, prompt) => vec![Line::single(prompt.unwrap_or_default())],
    };
    let mut model_files = input::repository(&args.model, out)?;
    if let Some(name) = &args.gguf {
        model_files = Repository::open(&model_files.require(name)?.to_string_lossy())?;
    }
    let tokenizer = load_tokenizer(&args, &model_files, out)?;
    let grammar = args.grammar.load(Some(&input::compiler_for(&tokenizer)), out)?;
    let prompter = Prompter::new(&args, settings, &grammar, &tokenizer)?;
    let requests: Vec<_> = lines.iter().map(|line| (line, prompter.request(line))).collect();

    let dtype = args.dtype.as_deref().and_then(|name| name.parse::<DType>().ok());
    let model = Transformer::load(&model_files, &device, dtype)?;
    let decoder = Decoder::new(&model, &tokenizer);
    let mut results = Results::new(&grammar, out)?;
    if let Some(path) = &args.prompts {
        let file = input::shown(path);
        answer_all(decoder, &grammar, requests, &args, &file, &mut results)?;
    } else {
        for (_, request) in requests {
            answer(&decoder, &grammar, &request?, &args, &mut results)?;
        }
    }
    if args.stats {
        stats::print(&results.stats, &device, model.dtype(), out);
    }
    Ok(results.status)
}

fn load_tokenizer(args: &Args, model_files: &Repository, out: &Output) -> Result<Tokenizer> {
    if let Some(id_or_path) = &args.tokenizer {
        return Ok(Tokenizer::from_repository(&input::repository(id_or_path, out)?)?);
    }
    // Unlike a GGUF file, a safetensors file holds no tokenizer, so the one beside it is used.
    if let Some(file) = model_files.file()
        && file.extension().is_some_and(|extension| extension == "safetensors")
    {
        return Ok(Tokenizer::from_path(file.with_file_name("."))?);
    }
    Ok(Tokenizer::from_repository(model_files)?)
}

/// Answers one prompt. A single text is printed as it is written.
fn answer(
    decoder: &Decoder<Transformer>,
    grammar: &Grammar,
    request: &Request,
    args: &Args,
    results: &mut Results,
) -> Result<()> {
    let Request { prompt, params } = request;
    let out = results.out;
    // Text has no place for log probabilities.
    let has_logprobs = params.logprobs.is_some() || params.prompt_logprobs.is_some();
    let as_json = out.format == OutputFormat::Json || has_logprobs;
    let is_streamed = params.n == 1 && !as_json && !results.has_messages;
    let mut written = Ok(());
    let generation = decoder.stream(prompt, Some(grammar), params, |_, text| {
        if is_streamed {
            written = out.write(text.as_bytes());
        }
        continue_if_read(&written, out)
    })?;
    written?;
    let answer = with_mask_reports(decoder, request.under(grammar), generation, args)?;
    if as_json {
        results.print_json(&answer, &json!({}), None)
    } else {
        results.print_text(&answer, is_streamed)
    }
}

fn with_mask_reports(
    decoder: &Decoder<Transformer>,
    request: sgc_decode::Request<'_>,
    generation: Generation,
    args: &Args,
) -> Result<Answer> {
    let mut mask_reports = Vec::new();
    if args.mask_report {
        for completion in &generation.completions {
            mask_reports.push(decoder.mask_report(request, completion)?);
        }
    }
    Ok(Answer { generation, mask_reports })
}

/// Answers a file of prompts, and prints the results in its order. A line that fails gets an `error`.
fn answer_all(
    mut decoder: Decoder<Transformer>,
    grammar: &Grammar,
    lines: Vec<(&Line, Result<Request>)>,
    args: &Args,
    file: &str,
    results: &mut Results,
) -> Result<()> {
    let out = results.out;
    let bar = out.progress_bar("Generating", lines.len() as u64, "{pos}/{len}, {eta} left");
    let mut valid_lines = Vec::new();
    let mut requests = Vec::new();
    let mut invalid_lines = VecDeque::new();
    for (line, request) in lines {
        match request {
            Ok(request) => {
                valid_lines.push(line);
                requests.push(request);
            }
            Err(error) => invalid_lines.push_back((line, error)),
        }
    }

    let mut print = |line: &Line, result: Result<Answer>| {
        bar.inc(1);
        let place = format!("{file}:{}", line.number);
        bar.suspend(|| match result {
            Ok(answer) => results.print_json(&answer, &line.label(), Some(&place)),
            Err(error) => results.print_error(error.in_file(place), line.label()),
        })
    };
    // The error of an invalid line is held back until the lines above it are printed.
    let mut print_in_order = |line: &Line, result: Result<Answer>| {
        let earlier = invalid_lines.partition_point(|(invalid, _)| invalid.number < line.number);
        for (invalid, error) in invalid_lines.drain(..earlier) {
            print(invalid, Err(error))?;
        }
        print(line, result)
    };

    decoder.cache_prefix(prompts::common_prefix(&requests))?;
    let decoder_requests: Vec<_> = requests.iter().map(|request| request.under(grammar)).collect();
    let mut written = Ok(());
    decoder.generate_all(decoder_requests.iter().copied(), args.batch_size, |index, result| {
        let answer = result.map_err(Error::from).and_then(|generation| {
            with_mask_reports(&decoder, decoder_requests[index], generation, args)
        });
        written = print_in_order(valid_lines[index], answer);
        continue_if_read(&written, out)
    })?;
    written?;
    for (invalid, error) in invalid_lines {
        print(invalid, Err(error))?;
    }
    bar.finish_and_clear();
    Ok(())
}

/// Decoding stops once its results have nowhere to go.
fn continue_if_read(written: &Result<()>, out: &Output) -> ControlFlow<()> {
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
            Cause::BudgetTooSmall { needed, .. } => Self::new(Code::Budget, error)
                .with_help(format!("pass --max-tokens {needed} or more")),
            Cause::Setting { name, .. } => {
                Self::new(Code::Usage, &error).with_help(settings::flag_help(name))
            }
            Cause::Device { .. } => Self::new(Code::Usage, error),
            Cause::Prompt { .. } => Self::new(Code::Prompt, error),
            Cause::Template { .. } => {
                Self::new(Code::Model, error).with_help("--no-chat-template does without it")
            }
            _ => Self::new(Code::Model, error),
        }
    }
}
