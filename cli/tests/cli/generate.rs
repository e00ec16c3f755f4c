//! `sgc generate` on a tiny model with random weights, which knows nothing of any format.

use crate::sandbox::{REVIEW, Run, Sandbox};
use serde_json::{Value, json};

/// The model is in `bpe`, beside its tokenizer.
fn sandbox() -> Sandbox {
    let s = Sandbox::new();
    s.copy("fixtures/models/llama", "bpe");
    s.write("review.json", REVIEW);
    s.write("word.gbnf", "root ::= [a-z]{20} # Some letters.");
    s
}

fn generate(s: &Sandbox, rest: &str) -> Run {
    s.sgc(&format!("generate -m bpe --device cpu {rest}"))
}

#[track_caller]
fn assert_review(text: &str) {
    let schema = serde_json::from_str(REVIEW).unwrap();
    assert!(jsonschema::is_valid(&schema, &serde_json::from_str(text).unwrap()), "{text}");
}

#[test]
fn a_source_and_its_artifacts_give_the_same_valid_text() {
    let s = sandbox();
    s.sgc("compile review.json -t bpe -o full.sgc").exits(0);
    s.sgc("compile review.json -t bpe -o thin.sgc --thin").exits(0);
    let text = generate(&s, "review.json -p Hi --max-tokens 40").exits(0).stdout;
    assert_review(&text);
    for artifact in ["full.sgc", "thin.sgc"] {
        let run = generate(&s, &format!("{artifact} -p Hi --max-tokens 40 --output-format json"));
        assert_eq!(run.exits(0).json()[0]["text"], text.trim_end());
    }
}

#[test]
fn the_budget_closes_a_text_that_max_tokens_would_cut() {
    let s = sandbox();
    s.write("long.gbnf", r#"root ::= "(" [a-z]* ")""#);
    let flags = "long.gbnf -p Hi --max-tokens 6 --min-tokens 6";
    let closed = generate(&s, flags).exits(0).says("closed early to fit --max-tokens");
    assert!(closed.stdout.ends_with(")\n"));
    let cut = generate(&s, "word.gbnf -p Hi --max-tokens 2 --no-token-budget --output-format json");
    assert_eq!(cut.exits(1).json()[0]["finish_reason"], "length");
    generate(&s, "review.json -p Hi --max-tokens 2").exits(2).says("help: pass --max-tokens ");
}

#[test]
fn settings_reach_the_decoder() {
    let s = sandbox();
    let texts = |flags: &str| generate(&s, &format!("word.gbnf -p Hi {flags}")).exits(0).stdout;
    let three = texts("-n 3 --seed -5 --top-k -1 --presence-penalty -0.5");
    assert_eq!(three, texts("--n 3 --seed -5 --temperature 1 --presence-penalty -0.5"));
    assert_eq!(three.lines().collect::<std::collections::BTreeSet<_>>().len(), 3);
    assert_eq!(texts("--beam-width 3 -n 2 --length-penalty 0.5").lines().count(), 2);

    let first: Value = serde_json::from_str(&texts("--logprobs 2")).unwrap();
    let entry = &first["logprobs"][0];
    assert_eq!(entry["top"].as_array().unwrap().len(), 2);
    let (id, text) = (&entry["token"], entry["text"].as_str().unwrap());
    let copies = text.repeat(20 / text.len());
    assert!(texts(&format!("--logit-bias {id}=100")).starts_with(&copies));
    assert!(texts(&format!("--allowed-token-ids {id}")).starts_with(&copies));
}

#[test]
fn the_prompt_holds_the_template_the_system_prompt_and_the_format() {
    let s = sandbox();
    let prompt = |grammar_and_flags: &str| -> String {
        let run =
            generate(&s, &format!("{grammar_and_flags} -p Hi --max-tokens 30 --prompt-logprobs 0"));
        let entries = run.exits(0).json().remove(0)["prompt_logprobs"].take();
        entries.as_array().unwrap().iter().map(|entry| entry["text"].as_str().unwrap()).collect()
    };
    assert_eq!(
        prompt("word.gbnf --system Be. --no-format-hint"),
        "system\nBe.<|im_end|>\n<|im_start|>user\nHi<|im_end|>\n<|im_start|>assistant\n"
    );
    assert!(prompt("word.gbnf --no-chat-template").ends_with("# Some letters.\n\nHi"));
    assert!(prompt("review.json").contains("A review\n- mood (\"good\" or \"bad\")\n"));
    // The cache ignores descriptions, but the model must not get the old one.
    s.edit("review.json", "A review", "A verdict");
    assert!(prompt("review.json").contains("A verdict"));
}

#[test]
fn a_thought_is_closed_at_its_budget() {
    let s = sandbox();
    let flags = "word.gbnf -p Hi --reasoning-end </think> --thinking-token-budget 0";
    assert!(generate(&s, flags).exits(0).stdout.starts_with("</think>"));
}

#[test]
fn a_bad_line_does_not_lose_the_others() {
    let s = sandbox();
    let lines: [&[u8]; 9] = [
        b"\xef\xbb\xbf\"One\"",
        b"{\"prompt\": ",
        b"",
        br#"{"id": "b", "prompt": "Two", "n": 2, "seed": 1, "label": 7}"#,
        br#"{"id": 5, "prompt": "Three", "max_tokens": 1}"#,
        br#"{"prompt": "Four", "top_k": "many"}"#,
        br#"{"messages": [{"role": "user", "content": "One"}]}"#,
        b"\"caf\xe9\"",
        br#"{"text": "Five"}"#,
    ];
    s.write("prompts.jsonl", lines.join(&b"\r\n"[..]));
    let run =
        generate(&s, "review.json --prompts prompts.jsonl --max-tokens 30 --batch-size 2 --stats");
    let results =
        run.exits(2).says("prompts.jsonl:2").says("top_k: invalid type").says("masks").json();
    let summary = results.iter().map(|r| json!([r["line"], r["id"], r["error"].is_string()]));
    let expected = json!([
        [1, null, false],
        [2, null, true],
        [4, "b", false],
        [4, "b", false],
        [5, 5, true],
        [6, null, true],
        [7, null, false],
        [8, null, true],
        [9, null, true],
    ]);
    assert_eq!(summary.collect::<Value>(), expected);
    results.iter().filter_map(|result| result["text"].as_str()).for_each(assert_review);
    assert_eq!(results[0]["text"], results[6]["text"]);
}

#[test]
fn mistakes_are_named() {
    let s = sandbox();
    s.sgc("compile review.json -t spm -o other.sgc").exits(0);
    generate(&s, "other.sgc -p Hi").exits(2).says("wrong tokenizer");
    generate(&s, "review.json -p Hi --top-p 2")
        .exits(2)
        .says("top_p must be in (0, 1], got 2")
        .says("`--top-p`");
    generate(&s, "review.json -p Hi --temperature nan").exits(2).says("expected a number");
    generate(&s, "review.json").exits(2).says("--prompt");
    s.sgc("generate review.json -m bpe -p Hi --device tpu").exits(2).says("expected auto, cpu");
    s.sgc("generate review.json -m spm -p Hi").exits(2).says("cannot load the model spm");
}

#[test]
fn weights_can_be_named_by_their_file() {
    let s = sandbox();
    let expected = generate(&s, "word.gbnf -p Hi").exits(0).stdout;
    std::fs::rename(s.path("bpe/model.safetensors"), s.path("bpe/tuned.safetensors")).unwrap();
    let named = s.sgc("generate word.gbnf -p Hi --device cpu -m bpe/tuned.safetensors");
    assert_eq!(named.exits(0).stdout, expected);
    // This one has no tokenizer in it, and too few tokens for the prompt.
    s.copy("fixtures/models", "models");
    let run = s.sgc("generate word.gbnf -p Hi -m models --gguf qwen2.gguf -t bpe");
    run.exits(2).says("the model has 64 tokens");
}

#[test]
fn an_overruled_output_says_from_which_byte_and_field() {
    let s = sandbox();
    s.write(
        "note.json",
        r#"{"properties": {"note": {"type": "string"}}, "required": ["note"], "type": "object"}"#,
    );
    s.write("prompts.jsonl", "\"Hi\"\n");
    let flags = "note.json --whitespace compact --closed-objects --max-tokens 16";
    let result =
        generate(&s, &format!("{flags} -p Hi --output-format json")).exits(0).json().remove(0);
    let offset = result["overruled_at"].as_u64().unwrap() as usize;
    assert_eq!(result["overruled_field"], "$.note");
    let words = format!("overruled the model from byte {offset}, in $.note");
    generate(&s, &format!("{flags} -p Hi")).exits(0).says(&words);
    let batch = generate(&s, &format!("{flags} --prompts prompts.jsonl")).exits(0);
    assert!(batch.stderr.contains(&words) && batch.stderr.contains("prompts.jsonl:1"));
    generate(&s, &format!("{flags} -p Hi --deny budget")).exits(2);

    // With no budget, the model writes the same up to that byte, and then something else.
    let free = generate(&s, &format!("{flags} -p Hi --no-token-budget --output-format json"));
    let free = &free.exits(1).json()[0];
    let [tight, free_text] = [&result, free].map(|it| it["text"].as_str().unwrap().as_bytes());
    assert_eq!(tight[..offset], free_text[..offset]);
    assert_ne!(tight, free_text);
    assert_eq!(free.get("overruled_at"), Some(&Value::Null));
}

#[test]
fn a_turn_has_no_budget_unless_asked_and_an_overruled_one_is_no_message() {
    let s = sandbox();
    let parameters = r#"{"properties": {"text": {"type": "string"}}, "required": ["text"]}"#;
    let tools = format!(r#"[{{"name": "say", "parameters": {parameters}}}]"#);
    s.write("say.json", format!(r#"{{"tools": {tools}, "tool_choice": "required"}}"#));
    let flags = "say.json --tool-format hermes -p Hi --max-tokens 70 --output-format json";
    for (flag, reason) in [("", "length"), (" --token-budget", "budget")] {
        let result = generate(&s, &format!("{flags}{flag}")).exits(1).json().remove(0);
        assert_eq!((&result["finish_reason"], &result["message"]), (&json!(reason), &Value::Null));
        assert_eq!(result["overruled_at"].is_u64(), reason == "budget");
    }
}

#[test]
fn a_mask_report_agrees_with_the_models_own_probabilities() {
    let s = sandbox();
    s.write("bit.gbnf", r#"root ::= [01]{3}"#);
    let result =
        generate(&s, "bit.gbnf -p Hi --mask-report --logprobs -1").exits(0).json().remove(0);
    let report = &result["mask_report"];
    let mut offset = 0;
    for (position, entry) in result["logprobs"].as_array().unwrap().iter().enumerate() {
        let top = entry["top"].as_array().unwrap();
        let choice = &report["overruled"][position];
        assert_eq!((&choice["offset"], &choice["wanted"]), (&json!(offset), &top[0]["token"]));
        if offset < 3 {
            let is_bit = |c: char| "01".contains(c);
            let fits =
                |text: &str| (1..=3 - offset).contains(&text.len()) && text.chars().all(is_bit);
            let allowed = top.iter().filter(|entry| entry["text"].as_str().is_some_and(fits));
            let kept: f64 = allowed.map(|entry| entry["logprob"].as_f64().unwrap().exp()).sum();
            assert!((report["removed"][position].as_f64().unwrap() + kept - 1.0).abs() < 1e-6);
        }
        offset += entry["text"].as_str().unwrap().len();
    }
    assert!(offset > 3, "the end token is the last");
    generate(&s, "review.json -p Hi --mask-report --max-tokens 40")
        .exits(0)
        .says("byte 0, in $: wanted");
}
