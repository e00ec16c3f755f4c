//! What each token stands for, on small hand-written tokenizers with one trap each.

use serde_json::{Value, json};
use sgc_tokenizer::{Error, ErrorKind, Tokenizer};

fn load(files: &[(&str, Value)]) -> Result<Tokenizer, Error> {
    let folder = tempfile::tempdir().unwrap();
    for (name, content) in files {
        let text = content.as_str().map_or_else(|| content.to_string(), str::to_owned);
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }
    Tokenizer::from_path(folder.path())
}

/// A byte-level tokenizer of `a`, `b`, a space, NUL and half of `é`, with these added tokens.
fn byte_level(added: &[(u32, &str, bool)]) -> (&'static str, Value) {
    let added: Vec<_> = added
        .iter()
        .map(|(id, content, special)| json!({"id": id, "content": content, "special": special}))
        .collect();
    let vocab = json!({"a": 0, "b": 1, "Ġ": 2, "Ā": 3, "Ã": 4});
    let json = json!({
        "added_tokens": added,
        "pre_tokenizer": {"type": "ByteLevel", "add_prefix_space": true, "trim_offsets": true},
        "model": {"type": "BPE", "vocab": vocab, "merges": []},
    });
    ("tokenizer.json", json)
}

/// Each id as its escaped bytes, `[name]` if special, or `-` if unused.
fn listing(tokenizer: &Tokenizer) -> String {
    let vocabulary = tokenizer.vocabulary();
    let show = |id| match (vocabulary.token_bytes(id), vocabulary.special_name(id)) {
        (Some(bytes), _) => bytes.escape_ascii().to_string(),
        (_, Some(name)) => format!("[{name}]"),
        _ => "-".to_owned(),
    };
    (0..vocabulary.len() as u32).map(show).collect::<Vec<_>>().join("|")
}

#[test]
fn added_tokens_are_plain_text_unless_marked_and_keep_their_ids() {
    let added = [(5, "<think>", false), (6, "é", false), (9, "</s>", true), (10, "", false)];
    let tokenizer = load(&[byte_level(&added)]).unwrap();
    assert_eq!(listing(&tokenizer), r"a|b| |\x00|\xc3|<think>|\xc3\xa9|-|-|[</s>]");
    assert_eq!(tokenizer.encode("a<think></s>").unwrap(), [2, 0, 5, 9]);
    assert_eq!(tokenizer.encode_continuation("a<think>é").unwrap(), [0, 5, 6]);
}

#[test]
fn a_byte_with_no_token_cannot_be_continued_with() {
    let tokenizer = load(&[byte_level(&[(5, "</s>", true)])]).unwrap();
    let error = tokenizer.encode_continuation("abcab").unwrap_err();
    assert_eq!(error.to_string(), "no token spells the byte 0x63 of \"c\"");
}

#[test]
fn a_normalizer_with_a_broken_table_is_an_error() {
    let (name, mut file) = byte_level(&[(5, "</s>", true)]);
    file["normalizer"] = json!({"type": "Precompiled", "precompiled_charsmap": "AAAAAA=="});
    let error = load(&[(name, file)]).unwrap().encode("a").unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Malformed);
}

#[test]
fn end_tokens_come_from_all_configs_and_become_special() {
    let added = [(5, "<a>", true), (6, "<b>", false), (7, "<c>", true), (8, "</s>", true)];
    let decoder = json!({"9": {"content": "<d>", "special": true}});
    let config = json!({"eos_token": {"content": "<a>"}, "added_tokens_decoder": decoder});
    let tokenizer = load(&[
        byte_level(&added),
        ("tokenizer_config.json", config),
        ("generation_config.json", json!({"eos_token_id": [9, 6]})),
        // 2 is the architecture's default, and here a space.
        (
            "config.json",
            json!(r#"{"eos_token_id": 2, "text_config": {"eos_token_id": 7}, "x": Infinity}"#),
        ),
    ])
    .unwrap();
    assert_eq!(tokenizer.vocabulary().end_tokens(), [5, 6, 7, 9]);
    assert_eq!(listing(&tokenizer), r"a|b| |\x00|\xc3|[<a>]|[<b>]|[<c>]|[</s>]|[<d>]");
    assert_eq!(tokenizer.eos_token(), Some("<a>"));
    assert_eq!(tokenizer.with_end_tokens(&[8]).unwrap().vocabulary().end_tokens(), [8]);
    let error = tokenizer.with_end_tokens(&[99]).unwrap_err();
    assert_eq!(error.to_string(), "the end token 99 is not in this tokenizer of 10 tokens");
}

#[test]
fn with_no_config_end_tokens_go_by_name() {
    let ends = |names: [&str; 2]| {
        let tokenizer = load(&[byte_level(&[(5, names[0], true), (6, names[1], true)])]);
        tokenizer.map(|tokenizer| tokenizer.vocabulary().end_tokens().to_vec())
    };
    assert_eq!(ends(["<|end|>", "<|endoftext|>"]).unwrap(), [5, 6]);
    assert_eq!(ends(["<|end|>", "<|return|>"]).unwrap(), [6]);
    assert!(ends(["<a>", "<b>"]).unwrap_err().to_string().contains("eos_token_id"));
}

#[test]
fn added_tokens_json_gives_tokens_to_a_config_that_lists_none() {
    // The tokenizer file has `</s>` under another id, and another token under the id 0.
    let added =
        json!({"<|im_end|>": 6, "<sep>": 7, "<x>": 8, "<y>": 9, "</s>": 10, "c": 0, "b": 1});
    let config = json!({"eos_token": "<|im_end|>", "sep_token": {"content": "<sep>"}});
    let mut files = [
        byte_level(&[(5, "</s>", true)]),
        ("added_tokens.json", added),
        ("special_tokens_map.json", json!({"additional_special_tokens": ["<x>", "b"]})),
        ("tokenizer_config.json", config),
    ];
    let tokenizer = load(&files).unwrap();
    assert_eq!(listing(&tokenizer), r"a|[b]| |\x00|\xc3|[</s>]|[<|im_end|>]|[<sep>]|[<x>]|<y>");
    assert_eq!(tokenizer.vocabulary().end_tokens(), [6]);
    assert_eq!(tokenizer.encode_chat("<y><|im_end|>").unwrap(), [9, 6]);

    files[3].1 = json!({"added_tokens_decoder": {}});
    assert_eq!(listing(&load(&files).unwrap()), r"a|b| |\x00|\xc3|[</s>]");
    files[3].1 = json!({});
    for added in [r#"{"<y>": -1}"#, r#"{"<y>": NaN}"#, "[]"] {
        files[1].1 = json!(added);
        let message = load(&files).unwrap_err().to_string();
        assert!(message.contains("added_tokens.json: invalid"), "{message}");
    }
}

#[test]
fn added_tokens_json_overrules_a_rank_files_guess() {
    let listing_with = |added| {
        let ranks = ("tiktoken.model", json!("YQ== 0\nAA== 1\n"));
        listing(&load(&[ranks, ("added_tokens.json", added)]).unwrap())
    };
    assert_eq!(listing_with(json!({"</s>": 2})), r"a|\x00|[</s>]");
    assert_eq!(listing_with(json!({"<x>": 3})), r"a|\x00|[<|endoftext|>]|<x>");
}

#[test]
fn beside_a_config_that_lists_no_tokens_both_eos_tokens_count() {
    let with_config = |config| {
        let map = ("special_tokens_map.json", json!({"eos_token": "<b>"}));
        let file = byte_level(&[(5, "<a>", true), (6, "<b>", true)]);
        load(&[file, map, ("tokenizer_config.json", config)]).unwrap()
    };
    let tokenizer = with_config(json!({"eos_token": "<a>"}));
    assert_eq!(tokenizer.vocabulary().end_tokens(), [5, 6]);
    assert_eq!(tokenizer.eos_token(), Some("<b>"));
    let tokenizer = with_config(json!({"eos_token": "<a>", "added_tokens_decoder": {}}));
    assert_eq!(tokenizer.vocabulary().end_tokens(), [5]);
}

#[test]
fn an_eos_token_that_the_tokenizer_lacks_is_an_error() {
    let with_eos = |name, token| {
        let generation = ("generation_config.json", json!({"eos_token_id": 5}));
        load(&[byte_level(&[(5, "</s>", true)]), generation, (name, json!({"eos_token": token}))])
    };
    for name in ["tokenizer_config.json", "special_tokens_map.json"] {
        let message = with_eos(name, json!("<|im_end|>")).unwrap_err().to_string();
        assert!(
            message.contains(&format!(r#"{name} has the "eos_token" "<|im_end|>""#)),
            "{message}"
        );
        let message = with_eos(name, json!(5)).unwrap_err().to_string();
        assert!(message.contains(&format!("in {name} holds 5")), "{message}");
        assert_eq!(with_eos(name, json!("")).unwrap().vocabulary().end_tokens(), [5]);
        assert_eq!(with_eos(name, json!("Ġ")).unwrap().vocabulary().end_tokens(), [2, 5]);
    }
}

#[test]
fn bad_configs_are_named() {
    let cases = [
        (json!({"eos_token_id": 99}), "the end token 99 is not in this tokenizer"),
        (json!({"eos_token_id": "</s>"}), "in generation_config.json holds \"</s>\""),
        (json!("{\"eos_token_id\": 5,}"), "generation_config.json: invalid JSON"),
    ];
    for (config, cause) in cases {
        let files = [byte_level(&[(5, "</s>", true)]), ("generation_config.json", config)];
        let message = load(&files).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn the_config_decides_the_start_token_and_the_template_file_wins() {
    let templates =
        json!([{"name": "tool_use", "template": "T"}, {"name": "default", "template": "D"}]);
    let config = json!({"bos_token": "<s>", "add_bos_token": true, "chat_template": templates});
    let mut files =
        vec![byte_level(&[(5, "<s>", true), (6, "</s>", true)]), ("tokenizer_config.json", config)];
    let tokenizer = load(&files).unwrap();
    assert_eq!(tokenizer.encode("a").unwrap(), [5, 2, 0]);
    assert_eq!(tokenizer.chat_template(), Some("D"));
    assert_eq!(tokenizer.tool_chat_template(), Some("T"));
    files.push(("chat_template.jinja", json!("F")));
    assert_eq!(load(&files).unwrap().chat_template(), Some("F"));
    assert_eq!(load(&files).unwrap().tool_chat_template(), Some("F"));
    files.push(("additional_chat_templates/tool_use.jinja", json!("U")));
    assert_eq!(load(&files).unwrap().tool_chat_template(), Some("U"));
}

#[test]
fn a_config_that_asks_for_a_start_token_need_not_name_it() {
    let (name, mut file) = byte_level(&[(5, "<s>", true), (6, "</s>", true)]);
    file["post_processor"] = json!({"type": "RobertaProcessing", "cls": ["<s>", 5]});
    let config = ("tokenizer_config.json", json!({"add_bos_token": true}));
    assert_eq!(load(&[(name, file), config]).unwrap().encode("a").unwrap(), [5, 2, 0]);
}

#[test]
fn sentencepiece_ids_may_have_equal_bytes_and_added_spaces() {
    let spaces = json!({"type": "Replace", "pattern": {"String": " "}, "content": "▁"});
    let vocab = json!({"<unk>": 0, "</s>": 1, "<0x61>": 2, "<0xFF>": 3, "a": 4, "▁": 5, "▁a": 6});
    let json = json!({
        "added_tokens": [{"id": 7, "content": "▁▁"}],
        "truncation": {"max_length": 1, "strategy": "LongestFirst", "stride": 0},
        "normalizer": {"type": "Sequence", "normalizers": [{"type": "Prepend", "prepend": "▁"}, spaces]},
        "model": {"vocab": vocab, "merges": ["▁ a"], "unk_token": "<unk>", "byte_fallback": true},
    });
    let tokenizer = load(&[("tokenizer.json", json)]).unwrap();
    assert_eq!(listing(&tokenizer), r"[<unk>]|[</s>]|a|\xff|a| | a|  ");
    assert_eq!(tokenizer.encode("aa").unwrap(), [6, 4]);
    assert_eq!(tokenizer.encode_continuation("aa a").unwrap(), [4, 4, 6]);
}

fn replace(kind: &str, pattern: &str, content: &str) -> Value {
    json!({"type": "Replace", "pattern": {kind: pattern}, "content": content})
}

fn step(kind: &str) -> Value {
    json!({"type": kind})
}

/// A tokenizer whose decoder has these steps, and alone says how its tokens are spelled.
fn with_decoder(steps: &[Value]) -> Result<Tokenizer, Error> {
    let vocab = json!({"</s>": 0, "▁a": 1, "_b": 2, "<n>": 3, "<0x41>": 4, "Ġ": 5});
    let decoder = json!({"type": "Sequence", "decoders": steps});
    load(&[("tokenizer.json", json!({"decoder": decoder, "model": {"vocab": vocab}}))])
}

#[test]
fn each_replacement_of_a_decoder_applies_in_its_order() {
    let spaces = replace("String", "▁", " ");
    let strip = json!({"type": "Strip", "content": " ", "start": 1, "stop": 0});
    let cases = [
        (vec![replace("Regex", "▁", " ")], " a|_b|<n>|<0x41>"),
        (vec![spaces.clone(), replace("String", "<n>", "\n")], r" a|_b|\n|<0x41>"),
        (vec![replace("String", "_", " "), step("ByteFallback")], r"\xe2\x96\x81a| b|<n>|A"),
        (vec![replace("String", "▁", "_"), replace("Regex", "_", " ")], " a| b|<n>|<0x41>"),
        (vec![step("Metaspace"), replace("String", " ", "-")], "-a|_b|<n>|<0x41>"),
        (vec![step("ByteFallback"), step("Fuse"), spaces, strip], " a|_b|<n>|A"),
    ];
    for (steps, expected) in cases {
        assert_eq!(listing(&with_decoder(&steps).unwrap()), format!(r"[</s>]|{expected}|\xc4\xa0"));
    }
}

#[test]
fn a_decoder_that_leaves_the_bytes_unknown_is_refused() {
    let strip = json!({"type": "Strip", "content": "_", "start": 1, "stop": 0});
    let cases = [
        (vec![replace("Regex", "▁+", " ")], "\"▁+\""),
        (vec![replace("String", "", " ")], "one fixed text"),
        (vec![replace("String", "a", "aa")], "makes tokens longer"),
        (vec![replace("String", "a", "b"); 17], "16 other replacements"),
        (vec![step("Fuse"), replace("String", "a_", "")], "after Fuse"),
        (vec![step("ByteFallback"), replace("String", "A", " ")], "after ByteFallback"),
        (vec![step("ByteLevel"), step("Fuse"), step("Metaspace")], "after ByteLevel"),
        (vec![replace("String", "<n>", "n"), step("ByteLevel")], "in byte-level tokens"),
        (vec![step("ByteFallback"), strip], "strips each token"),
    ];
    for (steps, cause) in cases {
        let error = with_decoder(&steps).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Unsupported);
        assert!(error.to_string().contains(cause), "{error}");
    }
}

#[test]
fn unigram_models_have_bytes_too() {
    let split =
        [json!({"type": "WhitespaceSplit"}), json!({"type": "Metaspace", "replacement": "▁"})];
    let vocab = json!([["</s>", 0], ["<unk>", 0], ["▁a", -1], ["a", -2], ["▁", -2]]);
    let json = json!({
        "pre_tokenizer": {"type": "Sequence", "pretokenizers": split},
        "model": {"type": "Unigram", "unk_id": 1, "vocab": vocab},
    });
    let tokenizer = load(&[("tokenizer.json", json)]).unwrap();
    assert_eq!(listing(&tokenizer), "[</s>]|[<unk>]| a|a| ");
    assert_eq!(tokenizer.encode_continuation("a  a").unwrap(), [3, 4, 2]);
}

#[test]
fn vocab_and_merges_files_are_byte_level() {
    let vocab = json!({"a": 0, "Ġ": 1, "Ġa": 2, "<|endoftext|>": 3});
    let tokenizer =
        load(&[("vocab.json", vocab), ("merges.txt", json!("#version: 0.2\nĠ a\n"))]).unwrap();
    assert_eq!(listing(&tokenizer), "a| | a|[<|endoftext|>]");
    assert_eq!(tokenizer.encode("a a").unwrap(), [0, 2]);
}

#[test]
fn byte_level_tokens_in_another_normal_form_or_encoding_are_refused() {
    let with_space = |space: &str| {
        let (name, mut file) = byte_level(&[(2, "<｜end▁of▁sentence｜>", true)]);
        file["model"]["vocab"] = json!({"a": 0, space: 1, "<｜end▁of▁sentence｜>": 2});
        [(name, file)]
    };
    // Decomposed, read as Latin-1, and not byte-level at all.
    for space in ["G\u{307}", "Ä\u{A0}", "▁"] {
        let pair = [("vocab.json", json!({space: 0, "</s>": 1})), ("merges.txt", json!(""))];
        for error in [load(&with_space(space)).unwrap_err(), load(&pair).unwrap_err()] {
            assert!(error.to_string().contains("not in the byte-level alphabet"), "{error}");
        }
    }
    assert_eq!(listing(&load(&with_space("b")).unwrap()), "a|b|[<｜end▁of▁sentence｜>]");
}

#[test]
fn a_rank_file_takes_its_special_tokens_from_the_config_beside_it() {
    let decoder = json!({"3": {"content": "[EOS]", "special": true}});
    let tokenizer = load(&[
        ("tiktoken.model", json!("YQ== 0\nAA== 1\n")),
        ("tokenizer_config.json", json!({"added_tokens_decoder": decoder})),
    ]);
    assert_eq!(listing(&tokenizer.unwrap()), r"a|\x00|-|[[EOS]]");
}

#[test]
fn tokenizers_whose_spaces_belong_to_no_token_are_refused() {
    let vocab = json!({"a": 0, "</s>": 1});
    let cases = [
        (json!({"type": "WordPiece", "vocab": vocab}), "WordPiece"),
        (json!({"continuing_subword_prefix": "##", "vocab": vocab}), "WordPiece"),
        (json!({"type": "BPE", "end_of_word_suffix": "</w>", "vocab": vocab}), "word-suffix"),
        (json!({"type": "WordLevel", "vocab": vocab}), "word-level"),
    ];
    let cases = cases.map(|(model, kind)| (("tokenizer.json", json!({"model": model})), kind));
    for (file, kind) in cases.into_iter().chain([(("vocab.txt", json!("[PAD]\n")), "WordPiece")]) {
        let error = load(&[file]).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Unsupported);
        assert!(error.to_string().contains(kind), "{error}");
    }
}
