//! `sgc compile`: sources to one artifact.

use crate::batch::{Batch, JobsArg};
use crate::error::{Error, Result, Status};
use crate::input::{self, SourceFile};
use crate::options::{CompileArgs, FormatArg};
use crate::output::{Output, OutputFormat, count, size};
use serde_json::json;
use sgc_compiler::Compiler;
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
    let files = args.sources.iter().map(|path| SourceFile::open(path, args.format.format));
    let mut files = out.sift(files);
    if let Some((name, file)) = args.name.as_ref().zip(files.first_mut()) {
        file.source = file.source.clone().with_name(name);
    }
    if files.is_empty() {
        return Ok(Status::Error);
    }
    input::check_names(&files)?;

    let repository = input::repository(&args.tokenizer, out)?;
    crate::files::protect(&args.output, Tokenizer::files(&repository)?)?;
    let vocabulary = Tokenizer::from_repository(&repository)?.vocabulary().clone();
    let mut batch = Batch::new(args.compile.cache(), &args.jobs)?;
    let jobs: Vec<_> = files.iter().map(|file| (file, args.compile.options())).collect();
    let grammars = batch.compile(&Compiler::new(&vocabulary), &jobs, out);
    let grammars: Vec<_> = grammars.into_iter().flatten().collect();
    if grammars.len() < args.sources.len() {
        return Ok(Status::Error);
    }

    let artifact = crate::files::artifact(&vocabulary, &grammars, args.thin)?;
    if args.output == Path::new("-") {
        out.write(&artifact)?;
        return Ok(Status::Success);
    }
    crate::files::replace(&args.output, &artifact)?;
    let (path, bytes, cached) = (args.output.display(), artifact.len(), batch.hits());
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
    let (what, hits) = (count(grammars.len(), "grammar"), count(cached as usize, "cache hit"));
    out.status("Compiled", format!("{what} ({hits}) in {seconds:.2}s"));
    out.status("Wrote", format!("{path} ({})", size(bytes)));
    Ok(Status::Success)
}

fn check_usage(args: &Args) -> Result<()> {
    if args.name.is_some() && args.sources.len() > 1 {
        return Err(Error::new("usage", "--name takes a single source"));
    }
    if args.output == Path::new("-") && std::io::stdout().is_terminal() {
        return Err(Error::new(
            "usage",
            "an artifact is binary, and standard output is a terminal",
        ));
    }
    crate::files::protect(&args.output, &args.sources)
}
