//! A model whose logits are a function of its history, and what the tests share.

use std::cell::RefCell;
use std::path::PathBuf;
use std::sync::LazyLock;

use sgc_compiler::{Compiler, Format, Options, Source};
use sgc_decode::candle::{Device, Result, Tensor};
use sgc_decode::{Completion, Decoder, Error, Generation, Model, SamplingParams};
use sgc_runtime::Grammar;
use sgc_tokenizer::Tokenizer;

/// Wider than the vocabulary, and no multiple of 32.
pub const WIDTH: usize = 1001;
pub const PROMPT: [u32; 2] = [700, 701];

pub static TOKENIZER: LazyLock<Tokenizer> =
    LazyLock::new(|| Tokenizer::from_path(fixture("tokenizers/byte-level")).unwrap());
static COMPILER: LazyLock<Compiler> = LazyLock::new(|| Compiler::new(TOKENIZER.vocabulary()));

pub fn fixture(path: &str) -> PathBuf {
    [env!("CARGO_MANIFEST_DIR"), "../fixtures", path].iter().collect()
}

pub fn compile(format: Format, text: &str, options: &Options) -> Grammar {
    COMPILER.compile(&Source::new("test", format, text), options).unwrap().into_grammar()
}

/// A GBNF grammar, from its root's body.
pub fn gbnf(root: &str) -> Grammar {
    compile(Format::Gbnf, &format!("root ::= {root}"), &Options::default())
}

/// The one token that spells `text`.
pub fn id(text: &str) -> u32 {
    let tokens = TOKENIZER.encode_chat(text).unwrap();
    assert_eq!(tokens.len(), 1, "{text:?} is not one token");
    tokens[0]
}

pub fn end() -> u32 {
    TOKENIZER.vocabulary().end_tokens()[0]
}

pub fn greedy(change: impl FnOnce(&mut SamplingParams)) -> SamplingParams {
    let mut params = SamplingParams::default();
    params.temperature = 0.0;
    change(&mut params);
    params
}

/// These logits, and a very low one for every other token.
pub fn favour(logits: &[(u32, f32)]) -> Vec<f32> {
    let mut row = vec![-100.0; WIDTH];
    logits.iter().for_each(|&(token, logit)| row[token as usize] = logit);
    row
}

/// Random numbers that depend on every token of `history`.
pub fn rng_of(history: &[u32], seed: u64) -> fastrand::Rng {
    let mix = |state: u64, &token| fastrand::Rng::with_seed(state ^ u64::from(token)).u64(..);
    fastrand::Rng::with_seed(history.iter().fold(fastrand::Rng::with_seed(seed).u64(..), mix))
}

type Logits = dyn Fn(&[u32]) -> Vec<f32>;

pub struct Toy {
    /// The logits that follow an output.
    pub logits: Box<Logits>,
    pub shortest_run: usize,
    pub context: Option<usize>,
    /// The tokens of each pass.
    pub passes: RefCell<Vec<Vec<u32>>>,
}

impl Toy {
    pub fn new(logits: impl Fn(&[u32]) -> Vec<f32> + 'static) -> Self {
        Self {
            logits: Box::new(logits),
            shortest_run: 2,
            context: None,
            passes: RefCell::default(),
        }
    }

    pub fn fixed(logits: &[(u32, f32)]) -> Self {
        let row = favour(logits);
        Self::new(move |_| row.clone())
    }

    /// Wants to write these tokens, and then to end.
    pub fn reciting(tokens: Vec<u32>) -> Self {
        Self::new(move |output| {
            favour(&[(tokens.get(output.len()).copied().unwrap_or(end()), 0.0)])
        })
    }

    /// Wants to write `text` a character at a time.
    pub fn spelling(text: &str) -> Self {
        Self::reciting(text.chars().map(|c| id(&c.to_string())).collect())
    }

    /// Decodes, and checks that the streamed pieces join to the texts.
    pub fn run(
        &self,
        grammar: Option<&Grammar>,
        params: &SamplingParams,
    ) -> std::result::Result<Generation, Error> {
        let mut streamed = vec![String::new(); params.n];
        let output =
            Decoder::new(self, &TOKENIZER).stream(&PROMPT, grammar, params, |i, text| {
                streamed[i] += text;
                std::ops::ControlFlow::Continue(())
            })?;
        assert!(output.completions.iter().zip(&streamed).all(|(each, text)| each.text == *text));
        Ok(output)
    }

    /// The first output under a GBNF grammar, greedy unless `change` says otherwise.
    pub fn complete(&self, root: &str, change: impl FnOnce(&mut SamplingParams)) -> Completion {
        self.run(Some(&gbnf(root)), &greedy(change)).unwrap().completions.remove(0)
    }
}

impl Model for Toy {
    type Cache = Vec<u32>;

    fn new_cache(&self) -> Vec<u32> {
        Vec::new()
    }

    fn forward(&self, tokens: &[u32], history: &mut Vec<u32>) -> Result<Tensor> {
        self.passes.borrow_mut().push(tokens.to_vec());
        history.extend(tokens);
        Tensor::new((self.logits)(history.get(PROMPT.len()..).unwrap_or_default()), &Device::Cpu)
    }

    fn context_length(&self) -> Option<usize> {
        self.context
    }

    fn shortest_run(&self) -> usize {
        self.shortest_run
    }
}
