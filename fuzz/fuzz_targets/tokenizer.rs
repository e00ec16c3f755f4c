//! Tokenizer files: tokenizer.json, GGUF, tiktoken ranks and Tekken, told apart by their content.
#![no_main]

use sgc_tokenizer::Tokenizer;
use std::sync::LazyLock;
use tempfile::TempDir;

/// A folder of its own, because the loader reads the files beside a tokenizer.
static FOLDER: LazyLock<TempDir> = LazyLock::new(|| TempDir::new().unwrap());

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let path = FOLDER.path().join("input");
    // Overwriting would make some file systems flush to disk, and the fuzzer wait.
    _ = std::fs::remove_file(&path);
    std::fs::write(&path, data).unwrap();
    let Ok(tokenizer) = Tokenizer::from_path(&path) else { return };
    let text = "ab a";
    if let Ok(tokens) = tokenizer.encode_continuation(text) {
        let bytes = tokens.iter().map(|&token| tokenizer.vocabulary().token_bytes(token).unwrap());
        assert_eq!(bytes.collect::<Vec<_>>().concat(), text.as_bytes());
    }
});
