//! Tokenizer files: tokenizer.json, GGUF, tiktoken ranks and Tekken, told apart by their content.
//! After a form feed, each further part of a text input is one of the configs beside the tokenizer.
#![no_main]

use sgc_tokenizer::Tokenizer;
use std::sync::LazyLock;
use tempfile::TempDir;

/// A folder of its own, because the loader reads the files beside a tokenizer.
static FOLDER: LazyLock<TempDir> = LazyLock::new(|| TempDir::new().unwrap());

const FILES: [&str; 6] = [
    "input",
    "added_tokens.json",
    "tokenizer_config.json",
    "special_tokens_map.json",
    "generation_config.json",
    "config.json",
];

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    // A binary file can have any byte, so only JSON is cut into parts.
    let part_count = if data.starts_with(b"{") { FILES.len() } else { 1 };
    let mut parts = data.splitn(part_count, |&byte| byte == b'\x0C');
    for name in FILES {
        let path = FOLDER.path().join(name);
        // Overwriting would make some file systems flush to disk, and the fuzzer wait.
        _ = std::fs::remove_file(&path);
        if let Some(part) = parts.next() {
            std::fs::write(&path, part).unwrap();
        }
    }
    let Ok(tokenizer) = Tokenizer::from_path(FOLDER.path().join(FILES[0])) else { return };
    let text = "ab a";
    if let Ok(tokens) = tokenizer.encode_continuation(text) {
        let bytes = tokens.iter().map(|&token| tokenizer.vocabulary().token_bytes(token).unwrap());
        assert_eq!(bytes.collect::<Vec<_>>().concat(), text.as_bytes());
    }
});
