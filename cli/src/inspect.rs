//! `sgc inspect`: what an artifact holds, and its grammars as text or as a diagram.

use crate::error::{Error, Result, Status};
use crate::input::{self, GrammarArgs, Input, SourceFile, TokenizerArg};
use crate::output::{Output, OutputFormat, count, printable, size};
use serde_json::json;
use sgc_compiler::internal::recorded_options;
use sgc_compiler::{Compiler, Options, Source};
use sgc_runtime::{Artifact, Stats, Vocabulary};
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
#[command(mut_arg("grammar", |arg| arg.value_name("ARTIFACT")
    .help("An .sgc artifact; --dump and --graph also take a source")))]
pub struct Args {
    /// Print the grammars' rules as stable text, as snapshots hold them
    #[arg(long, conflicts_with_all = ["graph", "source"])]
    dump: bool,
    /// Draw the grammars' rules as railroad diagrams (`-` is standard output)
    #[arg(long, value_name = "FILE.svg", conflicts_with = "source")]
    graph: Option<PathBuf>,
    /// Print the sources that the artifact records
    #[arg(long)]
    source: bool,
    #[command(flatten)]
    tokenizer: TokenizerArg,
    #[command(flatten)]
    input: GrammarArgs,
}

pub fn run(args: Args, out: &Output) -> Result<Status> {
    let path = input::shown(&args.input.grammar);
    let input = Input::open(&args.input.grammar, args.input.format.format)?;
    let vocabulary = args.tokenizer.vocabulary(out)?;
    match input {
        Input::Artifact(artifact) => {
            args.input.compile.warn_if_given(out);
            inspect(&args, artifact, vocabulary, out).map_err(|error| error.or_in_file(path))?;
        }
        Input::Source(file) if args.dump || args.graph.is_some() => {
            show(&args, &[(file, args.input.compile.options())], vocabulary.as_ref(), out)?;
        }
        Input::Source(_) => {
            let error = Error::new("usage", "this is a source, not an artifact").in_file(path);
            return Err(error.with_help("compile it first, or pass --dump or --graph"));
        }
    }
    Ok(Status::Success)
}

fn inspect(
    args: &Args,
    mut artifact: Artifact,
    vocabulary: Option<Vocabulary>,
    out: &Output,
) -> Result<()> {
    if let Some(vocabulary) = vocabulary {
        artifact = artifact.with_vocabulary(&vocabulary)?;
    }
    artifact.verify()?;
    let names: Vec<_> = match &args.input.name {
        Some(name) => vec![name.as_str()],
        None => artifact.names().collect(),
    };
    if !(args.dump || args.source || args.graph.is_some()) {
        return summarise(&artifact, &names, out);
    }
    let recorded = names.iter().map(|&name| {
        let (source, options) = Source::recorded(&artifact.info(name)?)?;
        Ok((SourceFile { path: name.into(), source: source.with_name(name) }, options))
    });
    show(args, &recorded.collect::<Result<Vec<_>>>()?, artifact.vocabulary(), out)
}

fn show(
    args: &Args,
    files: &[(SourceFile, Options)],
    vocabulary: Option<&Vocabulary>,
    out: &Output,
) -> Result<()> {
    let compiler = vocabulary.map_or_else(Compiler::without_tokenizer, Compiler::new);
    if let Some(destination) = &args.graph {
        let [(file, options)] = files else {
            let error = Error::new("usage", "a graph shows one grammar");
            return Err(error.with_help("pick one with --name"));
        };
        let svg = compiler.graph(&file.source, options).map_err(|e| file.report(&e))?;
        if destination == Path::new("-") {
            return out.write(svg.as_bytes());
        }
        crate::files::protect(destination, [&args.input.grammar])?;
        crate::files::replace(destination, svg.as_bytes())?;
        out.status("Wrote", destination.display());
        return Ok(());
    }
    for (index, (file, options)) in files.iter().enumerate() {
        let text = match args.dump {
            true => compiler.dump(&file.source, options).map_err(|e| file.report(&e))?,
            false => file.source.text().into(),
        };
        match out.format {
            OutputFormat::Json => out.line(json!({"name": file.source.name(), "text": text}))?,
            _ => out.write(format!("{}{text}", if index > 0 { "\n" } else { "" }).as_bytes())?,
        }
    }
    Ok(())
}

fn summarise(artifact: &Artifact, names: &[&str], out: &Output) -> Result<()> {
    let vocabulary = artifact.vocabulary();
    let mut grammars = Vec::new();
    for &name in names {
        let stats = vocabulary.map(|_| artifact.grammar(name)).transpose()?;
        let stats = stats.map(|grammar| (grammar.stats(), grammar.min_tokens()));
        grammars.push((name, artifact.info(name)?, stats));
    }
    if out.format == OutputFormat::Json {
        let grammars = grammars.iter().map(|(name, info, stats)| {
            let options = recorded_options(info).map(|(name, value)| (name.clone(), json!(value)));
            json!({
                "name": name,
                "format": info.format,
                "options": options.collect::<serde_json::Map<_, _>>(),
                "unenforced": info.unenforced,
                "files": info.files.iter().map(|(path, _)| path).collect::<Vec<_>>(),
                "compiler": info.compiler,
                "states": stats.map(|s| s.0.states),
                "edges": stats.map(|s| s.0.edges),
                "entries": stats.map(|s| s.0.entries),
                "bytes": stats.map(|s| s.0.bytes),
                "fallback": stats.map(|s| s.0.has_fallback),
                "min_tokens": stats.map(|s| s.1),
            })
        });
        return out.line(json!({
            "bytes": artifact.size(),
            "thin": artifact.is_thin(),
            "fingerprint": artifact.fingerprint().to_string(),
            "vocabulary_size": vocabulary.map(Vocabulary::len),
            "end_tokens": vocabulary.map(Vocabulary::end_tokens),
            "grammars": grammars.collect::<Vec<_>>(),
        }));
    }

    let field = |name: &str, value: &str| out.line(format!("{name:<15}{}", printable(value)));
    let thin = if artifact.is_thin() { ", thin" } else { "" };
    let contents = count(artifact.names().len(), "grammar");
    field("artifact", &format!("{contents}, {}{thin}", size(artifact.size())))?;
    field("fingerprint", &artifact.fingerprint().to_string())?;
    field("vocabulary", &vocabulary.map_or("left out; pass -t for sizes".into(), describe))?;
    for (name, info, stats) in &grammars {
        out.line(format!("\n{}", printable(name)))?;
        field("  format", &format!("{}, compiled by sgc {}", info.format, info.compiler))?;
        let options = recorded_options(info).map(|(name, value)| format!("{name}={value}"));
        field("  options", &options.collect::<Vec<_>>().join(" "))?;
        if let Some((Stats { states, edges, entries, bytes, has_fallback, .. }, shortest)) = *stats
        {
            field("  size", &size(bytes))?;
            field("  automaton", &format!("{states} states, {edges} edges"))?;
            field("  mask table", &format!("{entries} entries"))?;
            let slow = "yes: some masks are computed while decoding";
            field("  fallback", if has_fallback { slow } else { "none" })?;
            field("  least budget", &count(shortest, "token"))?;
        }
        info.files.iter().try_for_each(|(path, _)| field("  refers to", path))?;
        info.unenforced.iter().try_for_each(|what| field("  unenforced", what))?;
    }
    Ok(())
}

fn describe(vocabulary: &Vocabulary) -> String {
    let ends = vocabulary.end_tokens().iter().map(|&token| {
        let text = || String::from_utf8_lossy(vocabulary.token_bytes(token).unwrap_or_default());
        format!("{} ({token})", vocabulary.special_name(token).map_or_else(text, Into::into))
    });
    format!(
        "{}; ends with {}",
        count(vocabulary.len(), "token"),
        ends.collect::<Vec<_>>().join(", ")
    )
}
