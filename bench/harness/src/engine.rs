//! The measurements that are taken of every engine, by the same code.

use crate::clock::{Laps, process_time, timed};
use crate::worker;
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};
use std::time::Duration;

/// A vocabulary.
#[derive(Serialize, Deserialize)]
pub struct Tokens {
    /// The bytes of each id, or `None` for a special token.
    pub bytes: Vec<Option<Vec<u8>>>,
    /// The token that ends a text.
    pub end: u32,
}

/// The language of a source.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Language {
    /// JSON Schema.
    JsonSchema,
    /// Lark.
    Lark,
    /// GBNF, which only sgc reads.
    Gbnf,
}

/// A source, and the texts to run through it.
#[derive(Serialize, Deserialize)]
pub struct Job {
    /// The language of `source`.
    pub language: Language,
    /// The schema or grammar.
    pub source: String,
    /// The texts.
    pub texts: Vec<Text>,
    /// A file to write the saved grammar to.
    pub save_to: Option<PathBuf>,
}

/// A tokenized text.
#[derive(Serialize, Deserialize)]
pub struct Text {
    /// Whether the source allows it.
    pub valid: bool,
    /// Its tokens, with no end token.
    pub tokens: Vec<u32>,
}

/// What an engine did with a [`Job`] that it compiled.
#[derive(Default, Serialize, Deserialize)]
pub struct Measured {
    /// From the source's text to a grammar.
    pub compile: Duration,
    /// From what the engine can save to the first mask.
    pub first_mask: Duration,
    /// The size of the saved grammar, if the engine saves one.
    pub saved_bytes: Option<usize>,
    /// The nanoseconds of each step of the valid texts.
    pub steps: Vec<u32>,
    /// Whether an invalid text was accepted.
    pub wrong_accept: bool,
    /// Whether a valid text was rejected.
    pub wrong_reject: bool,
}

/// A constrained-decoding engine, prepared for one vocabulary.
pub trait Engine: Sized {
    /// A compiled source.
    type Grammar;
    /// One text in progress.
    type Matcher<'g>;

    /// Prepares what depends on the vocabulary alone.
    fn new(tokens: Tokens) -> Self;
    /// Compiles a source, or gives the reason for refusing it.
    fn compile(&self, language: Language, source: &str) -> Result<Self::Grammar, String>;
    /// The grammar without its vocabulary, or `None` if the engine compiles on every use.
    fn save(&self, grammar: &Self::Grammar) -> Option<Vec<u8>>;
    /// Reads what [`save`](Self::save) gave.
    fn load(&self, saved: Vec<u8>) -> Self::Grammar;
    /// Starts a text.
    fn start(grammar: &Self::Grammar) -> Self::Matcher<'_>;
    /// Computes the whole mask and says whether it allows `token`. An engine that fills a caller's
    /// buffer uses `mask`; one that returns its own is not made to copy it.
    fn allows(matcher: &mut Self::Matcher<'_>, mask: &mut [u32], token: u32) -> bool;
    /// Advances by a token.
    fn accept(matcher: &mut Self::Matcher<'_>, token: u32) -> bool;
    /// Whether the text may end here.
    fn is_complete(matcher: &mut Self::Matcher<'_>) -> bool;

    /// Answers jobs from `sgc-bench` until it has no more.
    fn serve() {
        let prepare = |tokens: Tokens| {
            let mut mask = vec![0; tokens.bytes.len().div_ceil(32)];
            let engine = Self::new(tokens);
            // Engines build some of their vocabulary's tables during the first compile.
            let (language, source) = (Language::JsonSchema, WARM_UP.to_owned());
            let job = Job { language, source, texts: Vec::new(), save_to: None };
            measure(&engine, &mut mask, &job).expect("every engine takes the warm-up schema");
            (engine, mask)
        };
        worker::serve(prepare, |(engine, mask), job| measure(engine, mask, &job));
    }
}

const WARM_UP: &str = r#"{"type": "object", "required": ["a"], "properties": {
    "a": {"type": "string"}, "b": {"type": "array", "items": {"type": "number"}},
    "c": {"type": "string", "maxLength": 100}, "d": {"type": "string", "pattern": "^[a-z]+$"}}}"#;

fn measure<E: Engine>(engine: &E, mask: &mut [u32], job: &Job) -> Result<Measured, String> {
    let (grammar, compile) = timed(|| engine.compile(job.language, &job.source));
    let grammar = grammar?;
    let mut first_mask = |grammar: &E::Grammar| E::allows(&mut E::start(grammar), mask, 0);
    let saved = engine.save(&grammar);
    if let Some(path) = &job.save_to {
        let bytes = saved.as_deref().unwrap_or(job.source.as_bytes());
        std::fs::write(path, bytes).map_err(|error| error.to_string())?;
    }
    let saved_bytes = saved.as_ref().map(Vec::len);
    let first_mask = match saved {
        // The loaded grammar is returned so that freeing it is not timed.
        Some(saved) => timed(|| Some(engine.load(saved)).inspect(|it| _ = first_mask(it))).1,
        None => compile + timed(|| first_mask(&grammar)).1,
    };
    let mut measured = Measured { compile, first_mask, saved_bytes, ..Measured::default() };
    // The valid texts go first, so that the others warm no cache for them.
    for text in job.texts.iter().filter(|text| text.valid) {
        measured.wrong_reject |= !run::<E>(&grammar, mask, &text.tokens, &mut measured.steps);
    }
    for text in job.texts.iter().filter(|text| !text.valid) {
        measured.wrong_accept |= run::<E>(&grammar, mask, &text.tokens, &mut Vec::new());
    }
    Ok(measured)
}

/// Whether the masks let the whole text through. Adds the time of each step to `steps`.
fn run<E: Engine>(
    grammar: &E::Grammar,
    mask: &mut [u32],
    tokens: &[u32],
    steps: &mut Vec<u32>,
) -> bool {
    let mut matcher = E::start(grammar);
    let first = steps.len();
    // Written now, so that no page fault falls in a step.
    steps.resize(first + tokens.len(), u32::MAX);
    let mut laps = Laps::start();
    for (index, &token) in tokens.iter().enumerate() {
        if !(E::allows(&mut matcher, mask, token) && E::accept(&mut matcher, token)) {
            steps.truncate(first + index);
            return false;
        }
        steps[first + index] = laps.lap();
    }
    E::is_complete(&mut matcher)
}

/// Prints the nanoseconds of CPU time since this process began, and ends it.
pub fn report_first_mask() -> ! {
    println!("{}", process_time().as_nanos());
    std::process::exit(0)
}

/// The `main` of a peer. With no arguments it serves jobs. With a `tokenizer.json`, which `read`
/// parses, and a file that [`Job::save_to`] wrote for a schema, it times a new process's first mask.
pub fn engine_main<E: Engine>(read: impl FnOnce(&Path) -> Tokens) {
    let arguments: Vec<PathBuf> = std::env::args_os().skip(1).map(PathBuf::from).collect();
    let [tokenizer, saved] = arguments.as_slice() else { return E::serve() };
    let tokens = read(tokenizer);
    let mut mask = vec![0; tokens.bytes.len().div_ceil(32)];
    let engine = E::new(tokens);
    let grammar = engine.load(std::fs::read(saved).expect("the saved grammar can be read"));
    std::hint::black_box(E::allows(&mut E::start(&grammar), &mut mask, 0));
    report_first_mask()
}
