//! Every format against its makers' own encodings, and as people save or damage it.

use serde_json::{Value, json};
use sgc_runtime::Vocabulary;
use sgc_tokenizer::{ErrorKind, Repository, Tokenizer};
use std::fs;
use std::path::{Path, PathBuf};

const FORMATS: [&str; 7] = [
    "byte-level",
    "byte-level.gguf",
    "ranks.tiktoken",
    "tekken.json",
    "sentencepiece",
    "sentencepiece.gguf",
    "sentencepiece.model",
];

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../fixtures/tokenizers").join(name)
}

fn load(name: &str) -> Tokenizer {
    Tokenizer::from_path(fixture(name)).unwrap()
}

fn load_bytes(name: &str, bytes: impl AsRef<[u8]>) -> Result<Tokenizer, sgc_tokenizer::Error> {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join(name), bytes).unwrap();
    Tokenizer::from_path(folder.path().join(name))
}

fn spell(vocabulary: &Vocabulary, tokens: &[u32]) -> Vec<u8> {
    tokens.iter().flat_map(|&token| vocabulary.token_bytes(token).unwrap()).copied().collect()
}

fn end_names(vocabulary: &Vocabulary) -> Vec<&str> {
    vocabulary.end_tokens().iter().map(|&id| vocabulary.special_name(id).unwrap()).collect()
}

#[test]
fn prompts_are_encoded_as_by_each_formats_own_library() {
    let expected: Value =
        serde_json::from_slice(&fs::read(fixture("expected.json")).unwrap()).unwrap();
    for name in FORMATS {
        let tokenizer = load(name);
        for (index, text) in expected["texts"].as_array().unwrap().iter().enumerate() {
            let tokens = tokenizer.encode(text.as_str().unwrap()).unwrap();
            assert_eq!(Value::from(tokens), expected["tokens"][name][index], "{name}: {text}");
        }
    }
}

#[test]
fn a_continuations_bytes_are_exactly_its_text() {
    let corpus = fs::read_to_string(fixture("corpus.txt")).unwrap();
    let latin: String = ('\0'..='\u{17F}').collect();
    let odd = ["", " ", "positive", " a", "a▁b ▁", "<0x41>", "</s><|im_end|><think> <tool_call>x"];
    for name in FORMATS {
        let tokenizer = load(name);
        for text in odd.into_iter().chain([corpus.as_str(), &latin, "e\u{301} 뷁🦀"]) {
            let tokens = tokenizer.encode_continuation(text).unwrap();
            assert_eq!(spell(tokenizer.vocabulary(), &tokens), text.as_bytes(), "{name}");
        }
    }
}

#[test]
fn a_normalizer_changes_prompts_but_neither_continuations_nor_the_vocabulary() {
    let text = " The café, cafe\u{301}: ﬁne 한글 <tool_call> ";
    let normalizers = [
        json!({"type": "NFD"}),
        json!({"type": "NFKC"}),
        json!({"type": "Lowercase"}),
        json!({"type": "Strip", "strip_left": true, "strip_right": true}),
        json!({"type": "Replace", "pattern": {"String": "e"}, "content": "a"}),
        json!({"type": "Sequence", "normalizers": [{"type": "NFD"}, {"type": "StripAccents"}]}),
    ];
    for name in ["byte-level/tokenizer.json", "sentencepiece/tokenizer.json"] {
        let file: Value = serde_json::from_slice(&fs::read(fixture(name)).unwrap()).unwrap();
        let plain = Tokenizer::from_json(&file.to_string(), &[]).unwrap();
        for normalizer in &normalizers {
            let steps = [normalizer, &file["normalizer"]].into_iter().filter(|s| !s.is_null());
            let mut changed = file.clone();
            changed["normalizer"] =
                json!({"type": "Sequence", "normalizers": steps.collect::<Vec<_>>()});
            let changed = Tokenizer::from_json(&changed.to_string(), &[]).unwrap();
            let case = format!("{name}: {normalizer}");
            assert_ne!(changed.encode(text).unwrap(), plain.encode(text).unwrap(), "{case}");
            changed.vocabulary().check_matches(plain.vocabulary()).unwrap();
            let tokens = changed.encode_continuation(text).unwrap();
            assert_eq!(tokens, plain.encode_continuation(text).unwrap(), "{case}");
            assert_eq!(spell(changed.vocabulary(), &tokens), text.as_bytes(), "{case}");
        }
    }
}

#[test]
fn a_continuation_merges_as_a_prompt_does() {
    let text = "the product arrived <tool_call>";
    let tokenizer = load("byte-level");
    assert_eq!(tokenizer.encode_continuation(text).unwrap(), tokenizer.encode(text).unwrap());
    for name in &FORMATS[4..] {
        let tokenizer = load(name);
        assert!(tokenizer.adds_prefix_space());
        let spaced = tokenizer.encode_continuation(&format!(" {text}")).unwrap();
        assert_eq!(spaced, tokenizer.encode_chat(text).unwrap(), "{name}");
    }
}

#[test]
fn one_tokenizer_has_one_vocabulary_in_every_format() {
    let groups: [&[&str]; 2] = [
        &["byte-level", "byte-level/tokenizer.json", "byte-level.gguf"],
        &["sentencepiece", "sentencepiece.gguf", "sentencepiece.model"],
    ];
    for names in groups {
        let first = load(names[0]);
        for other in names.iter().map(|name| load(name)) {
            assert_eq!(other.vocabulary().fingerprint(), first.vocabulary().fingerprint());
            assert_eq!(other.vocabulary().end_tokens(), first.vocabulary().end_tokens());
            assert_eq!(other.eos_token(), first.eos_token());
            assert_eq!(other.bos_token(), first.bos_token());
        }
        assert!(first.chat_template().is_some());
        assert_eq!(load(names[1]).chat_template(), first.chat_template());
    }
}

#[test]
fn each_format_knows_its_end_tokens() {
    assert_eq!(end_names(load("byte-level").vocabulary()), ["<|endoftext|>", "<|im_end|>"]);
    assert_eq!(end_names(load("ranks.tiktoken").vocabulary()), ["<|endoftext|>"]);
    assert_eq!(end_names(load("sentencepiece").vocabulary()), ["</s>"]);
    let tekken = load("tekken.json");
    assert_eq!((tekken.vocabulary().end_tokens(), tekken.vocabulary().len()), (&[2][..], 432));
}

#[test]
fn special_names_become_tokens_in_prompts_and_the_start_token_comes_once() {
    let tokenizer = load("sentencepiece");
    let inst = tokenizer.vocabulary().special_token("[INST]").unwrap();
    assert_eq!(tokenizer.encode_chat("[INST]").unwrap(), [inst]);
    assert_eq!(tokenizer.encode("[INST]").unwrap(), [1, inst]);
    assert_eq!(tokenizer.encode("<s>[INST]").unwrap(), [1, inst]);
}

#[test]
fn text_files_read_alike_however_they_were_saved() {
    for name in ["byte-level/tokenizer.json", "ranks.tiktoken", "tekken.json"] {
        let text = fs::read_to_string(fixture(name)).unwrap();
        let marked = format!("\u{FEFF}{text}");
        let saved = [
            marked.clone().into_bytes(),
            text.replace('\n', "\r\n").into_bytes(),
            text.trim_end().into(),
            format!("\n{text}\n\n").into_bytes(),
            marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        ];
        for bytes in saved {
            let tokenizer = load_bytes("ANY.NAME", bytes).unwrap();
            load(name).vocabulary().check_matches(tokenizer.vocabulary()).unwrap();
        }
    }
}

#[test]
fn a_cut_file_is_an_error_and_a_damaged_one_never_panics() {
    let names = ["sentencepiece/tokenizer.json", "tekken.json", "byte-level.gguf", FORMATS[6]];
    for name in names {
        let bytes = fs::read(fixture(name)).unwrap();
        for at in (0..40).chain((40..bytes.len() - 200).step_by(997)) {
            let error = load_bytes("cut", &bytes[..at]).unwrap_err();
            assert_eq!(error.kind(), ErrorKind::Malformed, "{name} cut at {at}: {error}");
            let mut damaged = bytes.clone();
            damaged[at] ^= 0x55;
            if let Ok(tokenizer) = load_bytes("damaged", damaged)
                && let Ok(tokens) = tokenizer.encode_continuation("a b")
            {
                assert_eq!(spell(tokenizer.vocabulary(), &tokens), b"a b");
            }
        }
    }
}

#[test]
fn other_files_are_refused_with_their_name_and_the_cause() {
    let cases: [(&[u8], &str); 8] = [
        (b"", "empty"),
        (b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        (b"{\"eos_token\": \"</s>\"}", "give tokenizer.json"),
        (b"{\"model\": {\"vocab\": 3}}", "line 1 column"),
        (b"YQ== 0\nYg== 1\n!! 2\n", "line 3"),
        (b"YQ== 0\nYg== 4000000000\n", "past the limit"),
        (b"GGUF\0\0\0\x03", "big-endian"),
        (b"\x89PNG\r\n", "not a tokenizer"),
    ];
    for (bytes, cause) in cases {
        let message = load_bytes("input", bytes).unwrap_err().to_string();
        assert!(message.contains("input: ") && message.contains(cause), "{message}");
    }
    let error = Tokenizer::load("./no/such/folder").unwrap_err();
    assert_eq!(error.to_string(), "./no/such/folder: no such file or folder");
}

#[test]
fn a_folders_tokenizer_is_found_unless_there_is_a_choice() {
    let folder = tempfile::tempdir().unwrap();
    let copy = |from, to| fs::copy(fixture(from), folder.path().join(to)).unwrap();
    let open = || Tokenizer::from_path(folder.path());
    assert_eq!(open().unwrap_err().kind(), ErrorKind::NotFound);
    copy("byte-level.gguf", "a.GGUF");
    copy("corpus.txt", "mmproj-a.gguf");
    assert_eq!(open().unwrap().eos_token(), Some("<|im_end|>"));
    copy("sentencepiece.gguf", "b.gguf");
    assert!(open().unwrap_err().to_string().ends_with("give the file: a.GGUF, b.gguf"));
    copy("sentencepiece.model", "tokenizer.model");
    copy("sentencepiece/generation_config.json", "config.json");
    assert_eq!(open().unwrap().eos_token(), Some("</s>"));

    let repository = Repository::from_path(folder.path()).unwrap();
    fs::write(folder.path().join("added_tokens.json"), "{}").unwrap();
    let files = ["tokenizer.model", "config.json", "added_tokens.json"];
    assert_eq!(Tokenizer::files(&repository).unwrap(), files.map(|name| folder.path().join(name)));
    let gguf = folder.path().join("b.gguf");
    assert_eq!(Tokenizer::files(&Repository::from_path(&gguf).unwrap()).unwrap(), [gguf]);
}
