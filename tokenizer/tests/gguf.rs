//! The kinds of tokenizer in GGUF files, on small files with one trap each.

use sgc_tokenizer::{Error, Tokenizer};

/// The codes for the kinds of token.
const TRAINED: u32 = 1;
const CONTROL: u32 = 3;
const ADDED: u32 = 4;
const BYTE: u32 = 6;

/// The codes for the types of value.
const U32: u32 = 4;
const STRING: u32 = 8;
const LIST: u32 = 9;

/// SentencePiece text. `Ġ` and `é` are letters here, and would be other bytes in GPT-2's alphabet.
const PIECES: [(&str, u32); 13] = [
    ("<eos>", CONTROL),
    ("<bos>", CONTROL),
    ("<0x0A>", BYTE),
    ("<0x21>", TRAINED),
    ("▁", TRAINED),
    ("a", TRAINED),
    ("b", TRAINED),
    ("ab", TRAINED),
    ("▁a", TRAINED),
    ("é", TRAINED),
    ("Ġ", TRAINED),
    ("▁▁", ADDED),
    ("▁b", TRAINED),
];
const PIECE_BYTES: [&str; 11] = ["\n", "!", " ", "a", "b", "ab", " a", "é", "Ġ", "  ", " b"];

/// The metadata of a file that is being written.
#[derive(Default)]
struct Gguf {
    count: u64,
    entries: Vec<u8>,
}

impl Gguf {
    fn new(kind: &str, pre_tokenizer: &str, tokens: &[(&str, u32)]) -> Self {
        let texts = tokens.iter().map(|(text, _)| string(text));
        let kinds = tokens.iter().map(|(_, kind)| kind.to_le_bytes().to_vec());
        Self::default()
            .with("model", STRING, &string(kind))
            .with("pre", STRING, &string(pre_tokenizer))
            .with("tokens", LIST, &list(STRING, texts.collect()))
            .with("token_type", LIST, &list(U32, kinds.collect()))
    }

    fn with(mut self, key: &str, value_type: u32, value: &[u8]) -> Self {
        self.count += 1;
        self.entries.extend(string(&format!("tokenizer.ggml.{key}")));
        self.entries.extend(value_type.to_le_bytes());
        self.entries.extend(value);
        self
    }

    fn with_number(self, key: &str, number: u32) -> Self {
        self.with(key, U32, &number.to_le_bytes())
    }

    fn with_merges(self, merges: &[&str]) -> Self {
        self.with("merges", LIST, &list(STRING, merges.iter().copied().map(string).collect()))
    }

    fn load(self) -> Result<Tokenizer, Error> {
        let version = 3_u32.to_le_bytes();
        let tensor_count = 0_u64.to_le_bytes();
        let parts: [&[u8]; 5] =
            [b"GGUF", &version, &tensor_count, &self.count.to_le_bytes(), &self.entries];
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, parts.concat()).unwrap();
        Tokenizer::from_path(&file)
    }
}

fn string(text: &str) -> Vec<u8> {
    [&(text.len() as u64).to_le_bytes(), text.as_bytes()].concat()
}

fn list(item_type: u32, items: Vec<Vec<u8>>) -> Vec<u8> {
    let length = items.len() as u64;
    [&item_type.to_le_bytes()[..], &length.to_le_bytes(), &items.concat()].concat()
}

/// The text tokens, in the order of their ids.
fn texts(tokenizer: &Tokenizer) -> Vec<&str> {
    let vocabulary = tokenizer.vocabulary();
    let tokens = (0..vocabulary.len() as u32).filter_map(|id| vocabulary.token_bytes(id));
    tokens.map(|bytes| str::from_utf8(bytes).unwrap()).collect()
}

#[test]
fn merged_sentencepiece_text_has_its_bytes_and_follows_its_merges() {
    for (kind, pre_tokenizer) in [("gemma4", ""), ("gpt2", "gemma4"), ("gpt2", "sarvam-moe")] {
        let load = |merges| Gguf::new(kind, pre_tokenizer, &PIECES).with_merges(merges).load();
        let tokenizer = load(&["a b", "▁ a", "<eos> a"]).unwrap();
        assert_eq!(texts(&tokenizer), PIECE_BYTES);
        assert!(!tokenizer.adds_prefix_space());
        assert_eq!(tokenizer.encode_chat("a ab\né!<eos>").unwrap(), [5, 4, 7, 2, 9, 3, 0]);
        assert_eq!(load(&["▁ a", "a b"]).unwrap().encode_continuation(" ab").unwrap(), [8, 6]);
    }
}

#[test]
fn sentencepiece_text_is_known_by_its_tokens_under_any_name() {
    for pre_tokenizer in ["", "default", "llama-bpe", "of-next-year"] {
        let tokenizer = Gguf::new("gpt2", pre_tokenizer, &PIECES).load().unwrap();
        assert_eq!(texts(&tokenizer), PIECE_BYTES);
        let error = tokenizer.encode("a").unwrap_err().to_string();
        assert!(error.contains(&format!("pre-tokenizer {pre_tokenizer:?}")), "{error}");
    }
}

#[test]
fn a_byte_level_file_may_have_byte_tokens_and_stray_marks() {
    let tokens = [
        ("<eos>", CONTROL),
        ("Ġ", TRAINED),
        ("ĠÃ©", TRAINED),
        ("▁", TRAINED),
        ("▁▁", ADDED),
        ("<0x41>", BYTE),
        ("<0x42>", TRAINED),
    ];
    let tokenizer = Gguf::new("gpt2", "gpt-2", &tokens).load().unwrap();
    assert_eq!(texts(&tokenizer), [" ", " é", "▁", "▁▁", "A", "<0x42>"]);
}

#[test]
fn merged_tokens_in_neither_spelling_are_refused() {
    let tokens = [("<eos>", CONTROL), ("é", TRAINED), ("語", TRAINED)];
    for (pre_tokenizer, cause) in [("other", "\"語\" is not in the"), ("whitespace", "word-level")]
    {
        let error = Gguf::new("gpt2", pre_tokenizer, &tokens).load().unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn gemma_4_has_its_start_and_end_tokens_however_they_are_marked() {
    let tokens = [
        ("<eos>", TRAINED),
        ("<bos>", CONTROL),
        ("<turn|>", CONTROL),
        ("<|tool_response>", ADDED),
        ("</s>", ADDED),
        ("a", TRAINED),
    ];
    let file = Gguf::new("gemma4", "", &tokens).with_number("add_bos_token", 0);
    let tokenizer =
        file.with_number("bos_token_id", 1).with_number("eos_token_id", 2).load().unwrap();
    assert_eq!(tokenizer.vocabulary().end_tokens(), [0, 2, 3]);
    assert_eq!(texts(&tokenizer), ["</s>", "a"]);
    assert_eq!(tokenizer.encode("a").unwrap(), [1, 5]);
}

#[test]
fn an_end_token_past_the_last_token_is_an_error() {
    let load = |id| Gguf::new("llama", "", &PIECES).with_number("eot_token_id", id).load();
    let error = load(13).unwrap_err().to_string();
    assert!(error.ends_with("its eot_token_id is 13, but it has only 13 tokens"), "{error}");
    // This is -1, which stands for none.
    assert_eq!(load(u32::MAX).unwrap().vocabulary().end_tokens(), [0]);
}
