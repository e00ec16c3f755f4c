//! GLRMask with its default strategy, which builds the fastest masks that fit.

use glrmask::{Constraint, ConstraintState, Grammar, Vocab};
use sgc_bench_harness::{Engine, Language, Tokens, engine_main};
use std::collections::HashMap;
use std::path::Path;

struct GlrMask(Vocab);

impl Engine for GlrMask {
    type Grammar = Constraint;
    type Matcher<'g> = ConstraintState<'g>;

    fn new(tokens: Tokens) -> Self {
        let text = (0..).zip(tokens.bytes).filter_map(|(id, bytes)| Some((id, bytes?)));
        Self(Vocab::new(text.collect()))
    }

    fn compile(&self, language: Language, source: &str) -> Result<Constraint, String> {
        let grammar = match language {
            Language::JsonSchema => Grammar::from_json_schema(source),
            Language::Lark => Grammar::from_lark(source),
            Language::Gbnf => return Err("GBNF is not supported".into()),
        };
        grammar.and_then(|grammar| grammar.compile(&self.0)).map_err(|error| error.to_string())
    }

    fn save(&self, grammar: &Constraint) -> Option<Vec<u8>> {
        Some(grammar.save())
    }

    fn load(&self, saved: Vec<u8>) -> Constraint {
        Constraint::load(saved, &self.0).expect("GLRMask loads what it saved")
    }

    fn start(grammar: &Constraint) -> ConstraintState<'_> {
        grammar.start()
    }

    fn allows(matcher: &mut ConstraintState<'_>, mask: &mut [u32], token: u32) -> bool {
        matcher.fill_mask(mask);
        mask[token as usize / 32] >> (token % 32) & 1 == 1
    }

    fn accept(matcher: &mut ConstraintState<'_>, token: u32) -> bool {
        matcher.commit_token(token)
    }

    fn is_complete(matcher: &mut ConstraintState<'_>) -> bool {
        matcher.is_accepting()
    }
}

/// The crate reads no tokenizer file, so this does the least that a byte-level one needs.
fn read_tokenizer(path: &Path) -> Tokens {
    #[derive(serde::Deserialize)]
    struct File {
        model: Model,
    }
    #[derive(serde::Deserialize)]
    struct Model {
        vocab: HashMap<String, usize>,
    }
    let text = std::fs::read_to_string(path).expect("the tokenizer can be read");
    let file: File = serde_json::from_str(&text).expect("the tokenizer is a BPE tokenizer.json");
    // Printable bytes stand for themselves; the others take the code points from 256 on, in order.
    let moved: Vec<u8> = (0..=32).chain(127..=160).chain([173]).collect();
    let byte = |c: char| u8::try_from(c).unwrap_or_else(|_| moved[c as usize - 256]);
    let mut bytes = vec![None; file.model.vocab.len()];
    for (spelling, id) in file.model.vocab {
        bytes[id] = Some(spelling.chars().map(byte).collect());
    }
    // GLRMask has no end token.
    Tokens { bytes, end: 0 }
}

fn main() {
    engine_main::<GlrMask>(read_tokenizer);
}
