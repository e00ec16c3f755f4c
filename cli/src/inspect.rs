//! `sgc inspect`: what an artifact holds, and its grammars as text, diagrams or automata.

mod summary;

use crate::error::{Code, Error, Result, Status};
use crate::input::{self, GrammarArgs, Input, SourceFile, TokenizerArg};
use crate::output::{Output, OutputFormat, printable};
use serde_json::json;
use sgc_compiler::{Compiler, Options, Source};
use sgc_runtime::internal::{LEGEND, Listing};
use sgc_runtime::{Artifact, Vocabulary};
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
#[command(mut_arg("grammar", |arg| arg.value_name("ARTIFACT")
    .help("An .sgc artifact; --dump, --graph and --automaton also take a source")))]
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
    /// Print the grammars' automata and mask tables, with a legend
    #[arg(long, conflicts_with_all = ["dump", "graph", "source"])]
    automaton: bool,
    #[command(flatten)]
    tokenizer: TokenizerArg,
    #[command(flatten)]
    input: GrammarArgs,
}

pub fn run(args: Args, out: &Output) -> Result<Status> {
    let path = input::shown(&args.input.grammar);
    let input = Input::open(
        &args.input.grammar,
        args.input.format.format,
        &args.input.compile.options().limits,
    )?;
    let compiler = args.tokenizer.compiler(out)?;
    match input {
        Input::Artifact(artifact) => {
            args.input.compile.warn_if_given(out);
            inspect(&args, artifact, compiler.as_ref().map(Compiler::vocabulary), out)
                .map_err(|error| error.or_in_file(path))?;
        }
        Input::Source(file) if args.automaton => {
            let grammar = args.input.compile_source(&file, compiler.as_ref(), out)?;
            print_automata(&[(grammar.name(), Listing::of_grammar(&grammar))], out)?;
        }
        Input::Source(file) if args.dump || args.graph.is_some() => {
            show(&args, &[(file, args.input.compile.options())], compiler, out)?;
        }
        Input::Source(_) => {
            let error = Error::new(Code::Usage, "this is a source, not an artifact").in_file(path);
            return Err(error.with_help("compile it first, or pass --dump or --graph"));
        }
    }
    Ok(Status::Success)
}

fn inspect(
    args: &Args,
    mut artifact: Artifact,
    vocabulary: Option<&Vocabulary>,
    out: &Output,
) -> Result<()> {
    if let Some(vocabulary) = vocabulary {
        artifact = artifact.with_vocabulary(vocabulary)?;
    }
    artifact.verify()?;
    let names: Vec<_> = match &args.input.name {
        Some(name) => vec![name.as_str()],
        None => artifact.names().collect(),
    };
    if args.automaton {
        let mut listings = Vec::new();
        for name in names {
            listings.push((name, Listing::of_stored(&artifact, name)?));
        }
        return print_automata(&listings, out);
    }
    if !(args.dump || args.source || args.graph.is_some()) {
        return summary::print(&artifact, &names, out);
    }
    let mut files = Vec::new();
    for name in names {
        let (source, options) = Source::recorded(&artifact.info(name)?)?;
        files.push((SourceFile { path: name.into(), source: source.with_name(name) }, options));
    }
    show(args, &files, artifact.vocabulary().map(Compiler::new), out)
}

/// Prints the graph, the rules or the text of each source, as the flags ask.
fn show(
    args: &Args,
    files: &[(SourceFile, Options)],
    compiler: Option<Compiler>,
    out: &Output,
) -> Result<()> {
    let compiler = compiler.unwrap_or_else(Compiler::without_tokenizer);
    if let Some(destination) = &args.graph {
        let [(file, options)] = files else {
            let error = Error::new(Code::Usage, "a graph shows one grammar");
            return Err(error.with_help("pick one with --name"));
        };
        let svg = compiler.graph(&file.source, options).map_err(|error| file.report(&error))?;
        if destination == Path::new("-") {
            return out.write(svg.as_bytes());
        }
        crate::files::protect(destination, [&args.input.grammar])?;
        crate::files::replace(destination, svg.as_bytes())?;
        out.status("Wrote", destination.display());
        return Ok(());
    }
    for (index, (file, options)) in files.iter().enumerate() {
        let text = if args.dump {
            compiler.dump(&file.source, options).map_err(|error| file.report(&error))?
        } else {
            file.source.text().into()
        };
        match out.format {
            OutputFormat::Json => out.line(json!({"name": file.source.name(), "text": text}))?,
            _ => out.write(format!("{}{text}", if index > 0 { "\n" } else { "" }).as_bytes())?,
        }
    }
    Ok(())
}

/// Prints the legend, and then each grammar's name and listing.
fn print_automata(listings: &[(&str, Listing)], out: &Output) -> Result<()> {
    if out.format == OutputFormat::Json {
        for (name, listing) in listings {
            out.line(json!({"name": name, "text": listing.pieces().collect::<String>()}))?;
        }
        return Ok(());
    }
    out.write(LEGEND.as_bytes())?;
    for (name, listing) in listings {
        out.line(format!("\ngrammar {}", printable(name)))?;
        for piece in listing.pieces() {
            if out.is_closed() {
                return Ok(());
            }
            out.write(piece.as_bytes())?;
        }
    }
    Ok(())
}
