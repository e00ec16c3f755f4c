//! `sgc compile`: sources to one artifact.

use crate::batch::{Batch, Job, JobsArg};
use crate::error::{Code, Error, Result, Status};
use crate::input::{self, SourceFile};
use crate::options::{CompileArgs, FormatArg};
use crate::output::{Output, OutputFormat, count, size};
use serde_json::json;
use sgc_runtime::Grammar;
use sgc_tokenizer::Tokenizer;
use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use std::time::Instant;

#[derive(clap::Args)]
pub struct Args {
    /// Schemas and grammars; each is named after its file (`-` is standard input)
    #[arg(required = true, value_name = "SOURCE")]
    sources: Vec<PathBuf>,
    /// A Hugging Face id (with optional @revision), a folder or a file
    #[arg(short, long)]
    tokenizer: String,
    /// The artifact to write (`-` is standard output)
    #[arg(short, long, value_name = "OUT.sgc")]
    output: PathBuf,
    /// The grammar's name, if there is one source
    #[arg(long)]
    name: Option<String>,
    /// Leave the vocabulary out of the artifact, and name it by its fingerprint
    #[arg(long)]
    thin: bool,
    #[command(flatten)]
    jobs: JobsArg,
    #[command(flatten)]
    format: FormatArg,
    #[command(flatten)]
    compile: CompileArgs,
}

pub fn run(args: Args, out: &Output) -> Result<Status> {
    let start = Instant::now();
    check_usage(&args)?;
    let files = read_sources(&args, out);
    if files.is_empty() {
        return Ok(Status::Error);
    }
    input::check_names(&files)?;

    let repository = input::repository(&args.tokenizer, out)?;
    crate::files::protect(&args.output, Tokenizer::files(&repository)?)?;
    let compiler = input::compiler_for(&Tokenizer::from_repository(&repository)?);
    let mut batch = Batch::new(args.compile.cache(), &args.jobs)?;
    let jobs: Vec<_> = files
        .iter()
        .map(|file| Job { file, options: args.compile.options(), levels: &out.levels })
        .collect();
    let results = batch.compile(&compiler, &jobs, out.compile_bar(jobs.len()));
    for report in &results.reports {
        out.report(report);
    }
    let grammars: Vec<_> = results.grammars.into_iter().flatten().collect();
    if grammars.len() < args.sources.len() {
        return Ok(Status::Error);
    }

    let artifact = crate::files::artifact(compiler.vocabulary(), &grammars, args.thin)?;
    if args.output == Path::new("-") {
        out.write(&artifact)?;
        return Ok(Status::Success);
    }
    crate::files::replace(&args.output, &artifact)?;
    let path = args.output.display();
    let bytes = artifact.len();
    let cached = batch.hits();
    let seconds = start.elapsed().as_secs_f64();
    if out.format == OutputFormat::Json {
        out.line(json!({
            "artifact": path.to_string(),
            "bytes": bytes,
            "grammars": grammars.iter().map(Grammar::name).collect::<Vec<_>>(),
            "cached": cached,
            "seconds": seconds,
        }))?;
    }
    let what = count(grammars.len(), "grammar");
    let hits = count(cached, "cache hit");
    out.status("Compiled", format!("{what} ({hits}) in {seconds:.2}s"));
    out.status("Wrote", format!("{path} ({})", size(bytes)));
    Ok(Status::Success)
}

/// The sources that can be read. The errors of the others are printed.
fn read_sources(args: &Args, out: &Output) -> Vec<SourceFile> {
    let mut files = Vec::new();
    for path in &args.sources {
        match SourceFile::open(path, args.format.format, &args.compile.options().limits) {
            Ok(mut file) => {
                if let Some(name) = &args.name {
                    file.source = file.source.with_name(name);
                }
                files.push(file);
            }
            Err(error) => out.report(&error.into_report()),
        }
    }
    files
}

fn check_usage(args: &Args) -> Result<()> {
    if args.name.is_some() && args.sources.len() > 1 {
        return Err(Error::new(Code::Usage, "--name takes a single source"));
    }
    if args.output == Path::new("-") && std::io::stdout().is_terminal() {
        return Err(Error::new(
            Code::Usage,
            "an artifact is binary, and standard output is a terminal",
        ));
    }
    crate::files::protect(&args.output, &args.sources)
}
