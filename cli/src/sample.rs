//! `sgc sample`: random valid outputs, drawn through the real masks with no model.

mod writer;

use crate::error::{Error, Result, Status};
use crate::input::{GrammarArgs, SourceFile, TokenizerArg};
use crate::output::{Output, OutputFormat};
use serde_json::json;
use sgc_compiler::{Cache, Compiler, Format, Source, Whitespace};
use sgc_runtime::Grammar;
use std::collections::HashSet;
use writer::Writer;

/// How often a text that was already printed is drawn again.
const REDRAWS: usize = 3;
/// With no `--max-tokens`, a text gets eight times the smallest budget, kept within this range.
const DEFAULT_BUDGET: (usize, usize) = (4_000, 2_000_000);

#[derive(clap::Args)]
pub struct Args {
    /// How many outputs to print
    #[arg(short, long, value_name = "N", default_value_t = 1)]
    n: usize,
    /// Gives the same outputs every time
    #[arg(long, value_name = "S")]
    seed: Option<u64>,
    /// Finish each output within this many tokens, the end token included
    #[arg(long, value_name = "N")]
    max_tokens: Option<usize>,
    #[command(flatten)]
    tokenizer: TokenizerArg,
    #[command(flatten)]
    grammar: GrammarArgs,
}

pub fn run(args: Args, out: &Output) -> Result<Status> {
    let grammar = args.grammar.load(args.tokenizer.vocabulary(out)?.as_ref(), out)?;
    let ample = grammar.min_tokens().saturating_mul(8).clamp(DEFAULT_BUDGET.0, DEFAULT_BUDGET.1);
    let mut start = grammar.matcher();
    start
        .set_token_budget(args.max_tokens.or(Some(ample)))
        .map_err(|error| Error::from(error).with_help("pass a larger --max-tokens"))?;
    let guide = guide(&grammar, args.grammar.compile.cache().as_ref());
    let source = grammar.info()?.source;
    let writer = Writer::new(grammar.vocabulary(), &opening_tags(&source));
    let mut rng = args.seed.map_or_else(fastrand::Rng::new, fastrand::Rng::with_seed);

    let mut printed = HashSet::new();
    for index in 0..args.n {
        let mut attempt = 0;
        let (text, tokens) = loop {
            // Some outputs go unguided, to show what else the grammar allows.
            let guide = guide.as_ref().filter(|_| index % 5 != 4 && attempt < REDRAWS - 1);
            let drawn = writer.write(start.clone(), guide.map(Grammar::matcher), &mut rng)?;
            if printed.insert(xxhash_rust::xxh3::xxh3_64(&drawn.0)) || attempt == REDRAWS {
                break drawn;
            }
            attempt += 1;
        };
        let text = String::from_utf8_lossy(&text);
        match out.format {
            OutputFormat::Json => out.line(json!({"text": text, "tokens": tokens}))?,
            _ => out.line(text)?,
        }
        if out.is_closed() {
            break;
        }
    }
    Ok(Status::Success)
}

/// The quoted texts of a source that look like opening tags, which chance would never spell.
fn opening_tags(source: &str) -> Vec<&str> {
    let is_tag = |text: &&str| text.starts_with('<') && !text.starts_with("</") && text.len() < 60;
    source.split(['"', '\\']).filter(is_tag).collect()
}

/// A schema with only its declared keys and even spacing. Left alone, a random writer would fill
/// open objects with made-up keys and never hit on a declared one.
fn guide(grammar: &Grammar, cache: Option<&Cache>) -> Option<Grammar> {
    let (source, mut options) = Source::recorded(&grammar.info().ok()?).ok()?;
    if !matches!(source.format(), Format::JsonSchema | Format::Json) {
        return None;
    }
    (options.closed_objects, options.leading_space, options.deny_fallback) = (true, false, false);
    // The guide is only ever given bytes, so it needs no masks.
    options.limits.table_steps = 0;
    if options.whitespace != Whitespace::Compact {
        options.whitespace = Whitespace::Spaced;
    }
    let file = SourceFile { path: String::new(), source };
    Some(file.compile(cache, &Compiler::without_tokenizer(), &options).ok()?.into_grammar())
}
