//! Checks every grammar in `grammars/` on real tokenizers. Each must compile with no fallback, and
//! along each of its examples every mask must equal the naive recogniser's.
//!
//!     tokenizer/fetch-vocabularies.py target/vocabularies
//!     cargo run -p sgc --no-default-features --example library -- target/vocabularies/*

use sgc_compiler::reference::{Reference, library};
use sgc_compiler::{Compiler, Options};
use sgc_tokenizer::Tokenizer;
use std::error::Error;

fn main() -> Result<(), Box<dyn Error>> {
    let mut options = Options::default();
    options.deny_fallback = true;
    for spec in std::env::args().skip(1) {
        let tokenizer = Tokenizer::load(&spec)?;
        let compiler = Compiler::new(tokenizer.vocabulary());
        for entry in library::entries()? {
            let context = format!("{spec}: {}", entry.source.name());
            let compiled =
                compiler.compile(&entry.source, &options).map_err(|e| format!("{context}: {e}"))?;
            let mut reference =
                Reference::new(&entry.source, &options, Some(tokenizer.vocabulary()))?;
            let mut masks = 0;
            for text in entry.accept.iter().chain(&entry.reject) {
                let tokens = tokenizer.encode_continuation(text)?;
                let compared = reference.compare_masks(compiled.grammar(), &tokens);
                masks += compared.map_err(|fault| format!("{context}: {text:?}: {fault}"))?;
            }
            println!("{context}: {masks} masks agree");
        }
    }
    Ok(())
}
