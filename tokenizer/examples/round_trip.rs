//! Checks on real tokenizers that the bytes of a text's tokens are that text.
//!
//!     tokenizer/fetch-vocabularies.py target/vocabularies
//!     cargo run -p sgc-tokenizer --example round_trip -- target/vocabularies/*

use sgc_tokenizer::Tokenizer;
use std::error::Error;
use std::time::Instant;

const TEXT: &str = concat!(
    include_str!("../../fixtures/tokenizers/corpus.txt"),
    "뷁 똠방각하, 🦀 👨‍👩‍👧 🇰🇷, e\u{301}, עברית, \0, ▁, <0x41>, </s>, <|endoftext|>\r\n",
);

fn main() -> Result<(), Box<dyn Error>> {
    for spec in std::env::args().skip(1) {
        let start = Instant::now();
        let tokenizer = Tokenizer::load(&spec)?;
        let loading = start.elapsed();
        let vocabulary = tokenizer.vocabulary();
        let tokens = tokenizer.encode_continuation(TEXT)?;
        let spelled = tokens.iter().flat_map(|&id| vocabulary.token_bytes(id).unwrap_or_default());
        if !spelled.copied().eq(TEXT.bytes()) {
            return Err(format!("{spec}: the text came back changed").into());
        }
        let ends = vocabulary.end_tokens().iter().filter_map(|&id| vocabulary.special_name(id));
        println!(
            "{spec}: {} ids, fingerprint {}, ends {}; loaded in {loading:.0?}; {} bytes round-trip \
             as {} tokens",
            vocabulary.len(),
            vocabulary.fingerprint(),
            ends.collect::<Vec<_>>().join(" "),
            TEXT.len(),
            tokens.len(),
        );
    }
    Ok(())
}
