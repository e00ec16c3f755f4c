//! A vocabulary is the same from disk and from memory. The tests of `sgc-tokenizer` cover what
//! each format means, since they can compare it with an encoder.

use sgc_vocabulary::{ErrorKind, Vocabulary, from_bytes, from_files, from_path};
use std::fs;
use std::path::{Path, PathBuf};

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../fixtures/tokenizers").join(name)
}

fn assert_same(vocabulary: &Vocabulary, expected: &Vocabulary) {
    assert_eq!(vocabulary.fingerprint(), expected.fingerprint());
    assert_eq!(vocabulary.end_tokens(), expected.end_tokens());
}

#[test]
fn a_file_reads_alike_from_its_bytes() {
    let names = [
        "byte-level.gguf",
        "ranks.tiktoken",
        "tekken.json",
        "sentencepiece.gguf",
        "sentencepiece.model",
    ];
    for path in names.map(fixture) {
        let vocabulary = from_bytes(&fs::read(&path).unwrap(), &[]).unwrap();
        assert_same(&vocabulary, &from_path(path).unwrap());
    }
}

#[test]
fn a_folder_reads_alike_from_its_files() {
    for folder in ["byte-level", "sentencepiece"].map(fixture) {
        let mut contents = Vec::new();
        for entry in folder.read_dir().unwrap().map(Result::unwrap) {
            contents
                .push((entry.file_name().into_string().unwrap(), fs::read(entry.path()).unwrap()));
        }
        let files: Vec<_> = contents.iter().map(|(name, bytes)| (&name[..], &bytes[..])).collect();
        assert_same(&from_files(&files).unwrap(), &from_path(folder).unwrap());
    }
}

#[test]
fn errors_name_the_file_if_it_has_a_name() {
    assert_eq!(from_bytes(b" ", &[]).unwrap_err().to_string(), "the file is empty");
    let error = from_files(&[("tokenizer.json", b" ")]).unwrap_err();
    assert_eq!(error.to_string(), "tokenizer.json: the file is empty");
    let error = from_files(&[("vocab.json", b"{}")]).unwrap_err();
    assert_eq!(error.to_string(), "the given files: there is no merges.txt");
    assert_eq!(from_files(&[]).unwrap_err().kind(), ErrorKind::NotFound);
}
