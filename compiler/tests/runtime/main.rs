//! The runtime's public behaviour, on grammars compiled here.

mod artifact;
mod draft;
mod matcher;

use sgc_compiler::{Compiler, Format, Options, Source};
use sgc_runtime::{Grammar, Matcher, Token, Vocabulary};

const WORDS: [&str; 10] = ["yes", "no", "ab", "aaa", "((", "))", ",a", "\"a", "a\"", "é"];
const END: u32 = 256 + WORDS.len() as u32;
/// A special token, in a mask word of its own.
const STOP: u32 = 300;

/// The bytes, then [`WORDS`], then special tokens.
fn vocabulary() -> Vocabulary {
    let texts = (0..=255).map(|byte| vec![byte]).chain(WORDS.map(Vec::from)).map(Token::Text);
    let special = (END..=STOP).map(|id| Token::Special(format!("<{id}>")));
    Vocabulary::new(texts.chain(special), &[END]).unwrap()
}

fn token(text: &str) -> u32 {
    match WORDS.iter().position(|word| *word == text) {
        Some(index) => 256 + index as u32,
        None => text.parse::<char>().unwrap().into(),
    }
}

fn compile(name: &str, gbnf: &str) -> Grammar {
    let source = Source::new(name, Format::Gbnf, gbnf);
    Compiler::new(&vocabulary()).compile(&source, &Options::default()).unwrap().into_grammar()
}

fn allowed(matcher: &mut Matcher) -> Vec<u32> {
    let mut mask = [u32::MAX; 12];
    matcher.fill_bitmask(&mut mask).unwrap();
    (0..12 * 32).filter(|id| mask[*id as usize / 32] >> (id % 32) & 1 == 1).collect()
}
