//! `sgc sample`: random valid outputs, drawn through the real masks with no model.

mod writer;

use crate::error::{Error, Result, Status};
use crate::input::{GrammarArgs, SourceFile, TokenizerArg};
use crate::output::{Output, OutputFormat};
use serde_json::json;
use sgc_compiler::{Cache, Compiler, Format, Source, Whitespace};
use sgc_runtime::Grammar;
use sgc_runtime::internal::turn_syntax;
use std::collections::HashSet;
use writer::Writer;

/// How many times a text is drawn again if it was already printed.
const MAX_REDRAWS: usize = 3;
/// The draws of one output that may use the guide. Later ones do without, as it may allow few texts.
const GUIDED_DRAWS: usize = 2;
/// One output in this many is drawn with no guide, to show what else the grammar allows.
const UNGUIDED_PERIOD: usize = 5;
/// With no `--max-tokens`, a text gets this many times the grammar's smallest budget.
const BUDGET_FACTOR: usize = 8;
/// That budget is raised to this many tokens, so that it does not shape a small grammar's texts.
const MIN_DEFAULT_BUDGET: usize = 4_000;
/// It is also lowered to this many, so that a grammar whose every text is huge is refused.
const MAX_DEFAULT_BUDGET: usize = 2_000_000;
/// A quoted text of this many bytes is too long to be taken for a tag.
const TAG_LENGTH_LIMIT: usize = 60;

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
    let grammar = args.grammar.load(args.tokenizer.compiler(out)?.as_ref(), out)?;
    let budget = args.max_tokens.unwrap_or_else(|| {
        let ample = grammar.min_tokens().saturating_mul(BUDGET_FACTOR);
        ample.clamp(MIN_DEFAULT_BUDGET, MAX_DEFAULT_BUDGET)
    });
    let mut start = grammar.matcher();
    start
        .set_token_budget(Some(budget))
        .map_err(|error| Error::from(error).with_help("pass a larger --max-tokens"))?;
    let guide = guide(&grammar, args.grammar.compile.cache().as_ref());
    let source = grammar.info()?.source;
    let turn = turn_syntax(&grammar)?;
    let tags = match &turn {
        Some(turn) => Vec::from_iter(turn.opening()),
        None => opening_tags(&source),
    };
    let writer = Writer::new(grammar.vocabulary(), &tags);
    let mut rng = args.seed.map_or_else(fastrand::Rng::new, fastrand::Rng::with_seed);

    let mut printed_digests = HashSet::new();
    for number in 1..=args.n {
        let mut redraws = 0;
        let sample = loop {
            let is_guided = number % UNGUIDED_PERIOD != 0 && redraws < GUIDED_DRAWS;
            let guide = if is_guided { guide.as_ref().map(Grammar::matcher) } else { None };
            let sample = writer.write(start.clone(), guide, &mut rng)?;
            let is_new = printed_digests.insert(xxhash_rust::xxh3::xxh3_64(&sample.text));
            if is_new || redraws == MAX_REDRAWS {
                break sample;
            }
            redraws += 1;
        };
        let text = String::from_utf8_lossy(&sample.text);
        match out.format {
            OutputFormat::Json => out.line(json!({"text": text, "tokens": sample.tokens}))?,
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
    let is_tag = |text: &&str| {
        text.starts_with('<') && !text.starts_with("</") && text.len() < TAG_LENGTH_LIMIT
    };
    source.split(['"', '\\']).filter(is_tag).collect()
}

/// For a schema, a narrower grammar with only its declared keys and with even spacing. Without
/// one, a random writer would fill open objects with made-up keys and never hit on a declared one.
fn guide(grammar: &Grammar, cache: Option<&Cache>) -> Option<Grammar> {
    let (source, mut options) = Source::recorded(&grammar.info().ok()?).ok()?;
    if !matches!(source.format(), Format::JsonSchema | Format::Json) {
        return None;
    }
    options.closed_objects = true;
    options.leading_space = false;
    // The guide is only ever given bytes, so it needs no masks.
    options.limits.table_steps = 0;
    options.deny_fallback = false;
    if options.whitespace != Whitespace::Compact {
        options.whitespace = Whitespace::Spaced;
    }
    let file = SourceFile { path: String::new(), source };
    let compiled = file.compile(cache, &Compiler::without_tokenizer(), &options).ok()?;
    Some(compiled.into_grammar())
}
