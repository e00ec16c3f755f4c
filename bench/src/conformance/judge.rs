//! The worker that compiles one source with sgc and judges texts with it.

use super::reorder::accepts_reordered;
use super::sample::{self, Sampler, allows};
use crate::corpus::Instance;
use serde::{Deserialize, Serialize};
use sgc_bench_harness::{clock, worker};
use sgc_compiler::{Compiled, Compiler, Diagnostic, Options, Source};
use sgc_runtime::Grammar;
use sgc_tokenizer::Tokenizer;
use std::path::PathBuf;
use std::time::Duration;

/// A source with its texts.
#[derive(Default, Serialize, Deserialize)]
pub struct Case {
    pub id: String,
    pub format: String,
    pub source: String,
    /// The name of the source's file, if that matters.
    pub file: Option<String>,
    /// The names and values of the options that are not at their defaults.
    pub options: Vec<(String, String)>,
    pub instances: Vec<Instance>,
    /// Whether to try a rejected text again with its keys in other orders.
    pub reorder: bool,
    /// How many outputs to draw and validate.
    pub samples: usize,
}

/// Why a source did not compile.
#[derive(Serialize, Deserialize)]
pub struct Refusal {
    pub code: String,
    pub message: String,
    /// The message with its place and fix.
    pub full: String,
}

/// What a grammar made of a text.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Verdict {
    Accepted,
    /// Rejected as written, but accepted with its keys in another order.
    Reordered,
    /// Rejected at this byte, or at the token that starts there.
    Rejected(usize),
}

/// What happened to a [`Case`].
#[derive(Default, Serialize, Deserialize)]
pub struct Judgement {
    pub refusal: Option<Refusal>,
    /// Each with its code, place and fix.
    pub warnings: Vec<String>,
    pub verdicts: Vec<Verdict>,
    /// The samples that were validated: none if the validator refuses the schema.
    pub samples: usize,
    pub invalid_samples: Vec<String>,
    pub fallback: bool,
    pub states: usize,
    pub bytes: usize,
    pub compile_time: Duration,
    pub total_time: Duration,
    pub peak_memory: u64,
}

struct Judge {
    tokenizer: Option<Tokenizer>,
    compiler: Compiler,
    sampler: Sampler,
}

/// Answers cases. The set-up message is the tokenizer's path, or none for a token per byte.
pub fn serve() {
    let prepare = |path: Option<PathBuf>| {
        let tokenizer = path.map(|path| Tokenizer::from_path(&path).expect("the tokenizer loads"));
        let compiler = match &tokenizer {
            Some(tokenizer) => Compiler::new(tokenizer.vocabulary()),
            None => Compiler::without_tokenizer(),
        };
        Judge { sampler: Sampler::new(compiler.vocabulary()), tokenizer, compiler }
    };
    worker::serve(prepare, |judge, case: Case| {
        let (judgement, total_time) = clock::timed(|| judge.judge(&case));
        Judgement { total_time, peak_memory: clock::peak_memory(), ..judgement }
    });
}

impl Judge {
    fn compile(&self, case: &Case) -> Result<Compiled, Diagnostic> {
        let mut options = Options::default();
        for (name, value) in &case.options {
            options.set(name, value)?;
        }
        let format = case.format.parse()?;
        let source = match &case.file {
            Some(file) => Source::from_bytes(file, case.source.as_bytes(), Some(format))?,
            None => Source::new("case", format, case.source.as_str()),
        };
        self.compiler.compile(&source, &options)
    }

    fn judge(&self, case: &Case) -> Judgement {
        let (compiled, compile_time) = clock::timed(|| self.compile(case));
        let mut judgement = Judgement { compile_time, ..Judgement::default() };
        let grammar = match compiled {
            Ok(compiled) => {
                judgement.warnings = compiled.warnings().iter().map(ToString::to_string).collect();
                compiled.into_grammar()
            }
            Err(error) => {
                let (code, message) = (error.code().to_owned(), error.message().to_owned());
                judgement.refusal = Some(Refusal { code, message, full: error.to_string() });
                return judgement;
            }
        };
        let stats = grammar.stats();
        (judgement.fallback, judgement.states, judgement.bytes) =
            (stats.has_fallback, stats.states, stats.bytes);
        let mut valid = Vec::new();
        for instance in &case.instances {
            let tokens = self.encode(&instance.text);
            let mut verdict = run(&grammar, &tokens);
            // As for `sgc check`, the name of a special token may stand for that token.
            if verdict != Verdict::Accepted
                && let Some(tokenizer) =
                    self.tokenizer.as_ref().filter(|_| case.format != "json-schema")
                && tokenizer
                    .encode_chat(&instance.text)
                    .is_ok_and(|it| run(&grammar, &it) == Verdict::Accepted)
            {
                verdict = Verdict::Accepted;
            }
            // A search that fails uses all its tries, and for an invalid text it should fail.
            let tries = if instance.valid { 20_000 } else { 200 };
            if case.reorder
                && verdict != Verdict::Accepted
                && accepts_reordered(&grammar.matcher(), &instance.text, tries)
            {
                verdict = Verdict::Reordered;
            }
            judgement.verdicts.push(verdict);
            valid.extend(instance.valid.then_some(tokens));
        }
        let validator = (case.samples > 0).then(|| sample::validator(&case.source)).flatten();
        if let Some(validator) = validator {
            judgement.samples = case.samples;
            for seed in 0..case.samples {
                let mut rng = fastrand::Rng::with_seed((case.source.len() * 1000 + seed) as u64);
                let guide = rng.choice(&valid).filter(|_| seed % 2 == 1);
                let prefix = guide.map_or(&[][..], |tokens| &tokens[..rng.usize(..=tokens.len())]);
                let text = self.sampler.draw(&grammar, prefix, &mut rng);
                let checked = text.and_then(|text| sample::validate(&validator, &text));
                judgement.invalid_samples.extend(checked.err());
            }
        }
        judgement
    }

    fn encode(&self, text: &str) -> Vec<u32> {
        match &self.tokenizer {
            Some(tokenizer) => tokenizer.encode_continuation(text).expect("the text is encoded"),
            None => text.bytes().map(u32::from).collect(),
        }
    }
}

/// Passes `tokens` and the end token through the masks, which the matcher must agree with.
fn run(grammar: &Grammar, tokens: &[u32]) -> Verdict {
    let vocabulary = grammar.vocabulary();
    let mut matcher = grammar.matcher();
    let mut mask = vec![0; vocabulary.mask_words()];
    let mut offset = 0;
    for &token in tokens.iter().chain(&vocabulary.end_tokens()[..1]) {
        matcher.fill_bitmask(&mut mask).expect("the mask is as wide as the vocabulary");
        assert!(mask.iter().any(|&word| word != 0), "the mask at byte {offset} is empty");
        let accepted = matcher.accept_token(token).is_ok();
        assert_eq!(allows(&mask, token), accepted, "mask and matcher differ at byte {offset}");
        if !accepted {
            return Verdict::Rejected(offset);
        }
        offset += vocabulary.token_bytes(token).map_or(0, <[u8]>::len);
    }
    Verdict::Accepted
}
