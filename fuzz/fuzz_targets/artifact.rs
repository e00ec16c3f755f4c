//! The artifact loader, and matchers on whatever it lets through.
//!
//! The input is a list of edits to a real artifact, since inserting a byte would only misalign the
//! rest. The checksums are then recomputed, so that the validation behind them is reached.
#![no_main]

use sgc_compiler::{Format, KeyOrder, Options, Source};
use sgc_fuzz::{COMPILER, save, walk};
use sgc_runtime::Artifact;
use std::sync::LazyLock;

/// Between them: calls, counters, ambiguity, special tokens, look-ahead, collections with and without
/// a diagram, distinct members and a partial table.
const SOURCES: [(Format, &str); 8] = [
    (Format::Gbnf, r#"root ::= "(" root* ")" | [ab]{2,900} "!" | <think>"#),
    (Format::Gbnf, r#"root ::= root "+" root | "[" root "]" | [12]+"#),
    (Format::Lark, "start: WORD+ (\"[\" start \"]\")?\nWORD: /[ab]+/\n%ignore \" \"\n"),
    (
        Format::JsonSchema,
        r#"{"type": "string", "pattern": "^(ab)+$", "minLength": 5, "maxLength": 900}"#,
    ),
    (Format::JsonSchema, r#"{"type": "array", "items": {"enum": [1, "ab"]}, "maxItems": 900}"#),
    (Format::JsonSchema, r#"{"items": {"maxLength": 2}, "uniqueItems": true, "minItems": 2}"#),
    (
        Format::JsonSchema,
        r#"{"type": "object", "properties": {"a": {"const": 1}, "ab": {"type": "null"}},
            "required": ["a"], "additionalProperties": false}"#,
    ),
    (
        Format::JsonSchema,
        r#"{"type": "object", "dependentRequired": {"a": ["b"]}, "minProperties": 2,
            "maxProperties": 3, "additionalProperties": {"const": 1}}"#,
    ),
];

static ORIGINALS: LazyLock<Vec<Vec<u8>>> = LazyLock::new(|| {
    let mut whole = Options::default();
    whole.key_order = Some(KeyOrder::Any);
    let mut partial = whole.clone();
    partial.limits.table_steps = 100;
    let mut files = Vec::new();
    for (format, text) in SOURCES {
        for options in [&whole, &partial] {
            let compiled = COMPILER.compile(&Source::new("fuzz", format, text), options).unwrap();
            files.extend([true, false].map(|thin| save(compiled.grammar(), thin)));
        }
    }
    files
});

/// Changes the word that the first two bytes pick, in the way that the other two say.
fn edit(file: &mut Vec<u8>, &[low, high, how, value]: &[u8; 4]) {
    let (words, _) = file.as_chunks_mut::<4>();
    let at = usize::from(u16::from_le_bytes([low, high])) % words.len();
    let (old, amount) = (u32::from_le_bytes(words[at]), u32::from(value));
    let new = match how % 8 {
        0 => amount,
        1 => !amount,
        2 => old.wrapping_add(amount % 8),
        3 => old.wrapping_sub(amount % 8),
        4 => old ^ (1 << (amount % 32)),
        5 => old ^ (amount << (how / 8 % 4 * 8)),
        6 if how == 6 => return file.truncate(at * 4 + 4 + usize::from(value % 4)),
        _ => u32::from_le_bytes(words[at.saturating_sub(usize::from(value % 16))]),
    };
    words[at] = new.to_le_bytes();
}

libfuzzer_sys::fuzz_target!(init: LazyLock::force(&ORIGINALS), |data: &[u8]| {
    let [original, seed, edits @ ..] = data else { return };
    let mut file = ORIGINALS[usize::from(*original) % ORIGINALS.len()].clone();
    edits.as_chunks().0.iter().for_each(|change| edit(&mut file, change));
    sgc_runtime::internal::recompute_checksums(&mut file);
    let mut loaded = Artifact::from_bytes(file);
    if loaded.as_ref().is_ok_and(Artifact::is_thin) {
        loaded = loaded.and_then(|thin| thin.with_vocabulary(COMPILER.vocabulary()));
    }
    let Ok(artifact) = loaded else { return };
    _ = artifact.verify();
    for grammar in artifact.names().filter_map(|name| artifact.grammar(name).ok()) {
        _ = (grammar.info(), grammar.stats());
        walk(&grammar, &mut fastrand::Rng::with_seed((*seed).into()), false);
    }
});
