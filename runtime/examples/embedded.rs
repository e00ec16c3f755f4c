//! Drives an embedded artifact with `sgc-runtime` alone, and prints the JSON that comes out.
//!
//!     cargo run -p sgc-runtime --example embedded

use sgc_runtime::{Artifact, Error, include_artifact};

static ARTIFACT: &[u8] = include_artifact!("../../fixtures/golden/v1-full.sgc");

/// Stands in for a model: it likes long tokens, and would go on for ever.
fn score(bytes: &[u8]) -> usize {
    2 * bytes.trim_ascii().len() + usize::from(bytes.trim_ascii() == bytes)
}

fn generate() -> Result<String, Error> {
    let grammar = Artifact::from_static(ARTIFACT)?.grammar("answer")?;
    let vocabulary = grammar.vocabulary();
    let bytes = |token| vocabulary.token_bytes(token).unwrap_or_default();

    let mut matcher = grammar.matcher();
    matcher.set_token_budget(Some(64))?;
    let (mut mask, mut text) = (vec![0; vocabulary.mask_words()], Vec::new());
    while !matcher.is_finished() {
        matcher.fill_bitmask(&mut mask)?;
        let is_allowed = |token: &u32| mask[*token as usize / 32] >> (token % 32) & 1 == 1;
        let allowed = (0..vocabulary.len() as u32).filter(is_allowed);
        let token = allowed.max_by_key(|&token| score(bytes(token))).expect("no mask is empty");
        matcher.accept_token(token)?;
        text.extend_from_slice(bytes(token));
    }
    Ok(String::from_utf8_lossy(&text).into_owned())
}

fn main() -> Result<(), Error> {
    generate().map(|text| println!("{text}"))
}

#[test]
fn it_writes_a_whole_object() {
    let text = generate().unwrap();
    assert!(text.starts_with('{') && text.contains("\"scores\"") && text.ends_with('}'), "{text}");
}
