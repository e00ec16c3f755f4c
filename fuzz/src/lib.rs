//! What the fuzz targets share: a small vocabulary, a quick compile and a walk through the masks.
//!
//! Any input may be refused. A finding is a panic, a hang, a runaway allocation or a broken promise.

use fastrand::Rng;
use sgc_compiler::{Compiler, Interrupt, KeyOrder, Options, Source, Whitespace};
use sgc_runtime::{Artifact, ArtifactWriter, Grammar, Token, Vocabulary};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

/// A compiler for every single byte, some tokens that cross rules, and some special tokens.
pub static COMPILER: LazyLock<Compiler> = LazyLock::new(|| {
    let words =
        ["{\"", "\":", "\",", "\"}", "\"]}", "[[", "]]", "))", "ab", "aaa", "12", "  ", "é"];
    let specials = ["<|end|>", "<think>", "</think>", "<tool_call>"];
    let tokens = (0..=255).map(|byte| vec![byte]).chain(words.map(Vec::from)).map(Token::Text);
    let tokens = tokens.chain(specials.map(|name| Token::Special(name.into())));
    Compiler::new(&Vocabulary::new(tokens, &[256 + words.len() as u32]).unwrap())
});

/// Compiles a file in the named format, or the one that its content implies, and walks the result.
pub fn source(data: &[u8], format: Option<&str>) {
    let format = format.map(|name| name.parse().unwrap());
    let Ok(source) = Source::from_bytes("-", data, format) else { return };
    // The length picks the options, so that any file is a seed.
    let mut rng = Rng::with_seed(data.len() as u64);
    let mut options = Options::default();
    let modes = [Whitespace::Compact, Whitespace::Spaced, Whitespace::Flexible, Whitespace::Any];
    options.whitespace = modes[rng.usize(..modes.len())];
    (options.lenient, options.closed_objects) = (rng.bool(), rng.bool());
    options.key_order = rng.bool().then_some(KeyOrder::Any);
    options.limits.pattern_states = 300;
    options.limits.states = 3_000;
    options.limits.table_steps = 100_000;
    let interrupt = Interrupt::at(Instant::now() + Duration::from_millis(500));
    let compiled = COMPILER.compile_until(&source, &options, &interrupt);
    let diagnostics = match &compiled {
        Ok(compiled) => compiled.warnings(),
        Err(error) => std::slice::from_ref(error),
    };
    for diagnostic in diagnostics {
        let span = diagnostic.span().unwrap_or_default();
        assert!(
            source.text().get(span).is_some(),
            "the place of {diagnostic:?} is not in the text"
        );
        assert!(!diagnostic.report(&source, "input").to_string().is_empty());
    }
    if let Ok(compiled) = compiled {
        let grammar = compiled.grammar();
        let loaded = Artifact::from_bytes(save(grammar, true)).unwrap();
        let loaded = loaded.with_vocabulary(grammar.vocabulary()).unwrap();
        walk(&loaded.grammar(grammar.name()).unwrap(), &mut rng, true);
    }
}

/// The artifact of one grammar.
pub fn save(grammar: &Grammar, thin: bool) -> Vec<u8> {
    let mut writer = ArtifactWriter::new(grammar.vocabulary()).thin(thin);
    writer.add(grammar).unwrap();
    writer.to_bytes()
}

/// Drives a matcher through its whole interface. A grammar that is `sound`, as the compiler's are,
/// must also have no empty mask and accept exactly what its masks allow.
pub fn walk(grammar: &Grammar, rng: &mut Rng, sound: bool) {
    let tokens = grammar.vocabulary().len() as u32;
    let mut mask = vec![0; grammar.vocabulary().mask_words()];
    let mut matcher = grammar.matcher();
    if rng.bool() {
        let budget = grammar.min_tokens().saturating_add(rng.usize(..20));
        let set = matcher.set_token_budget(Some(budget));
        assert!(set.is_ok() || !sound, "the smallest budget is refused");
    }
    for _ in 0..30 {
        let filled = matcher.fill_bitmask(&mut mask);
        let allows = |token: &u32| mask[*token as usize / 32] >> (token % 32) & 1 == 1;
        let allowed: Vec<u32> = (0..tokens).filter(allows).collect();
        assert!(filled.is_ok() && !allowed.is_empty() || !sound, "a dead end");
        let Some(&token) = rng.choice(&allowed) else { return };
        let other = rng.u32(..tokens);
        let fits = matcher.validate_tokens(&[other]) == 1;
        assert!(fits == allows(&other) || !sound, "the mask and the matcher differ on {other}");
        assert!(matcher.accept_token(token).is_ok() || !sound, "allowed token {token} is refused");
        match rng.u8(..12) {
            0 => _ = matcher.rollback(rng.usize(..3)),
            1 => _ = matcher.next_bytes(),
            2 => {
                let forced = matcher.forced_bytes();
                _ = matcher.clone().accept_bytes(&forced);
            }
            3 if matcher.is_finished() => matcher.reset(),
            _ => _ = (matcher.is_accepting(), matcher.tokens_to_finish()),
        }
    }
}
