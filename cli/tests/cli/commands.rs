//! `compile`, `check`, `sample`, `inspect`, `cache` and `completions`.

use crate::sandbox::{REVIEW, Run, SGC, Sandbox};
use serde_json::{Value, json};
use std::collections::BTreeSet;

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("review.json", REVIEW);
    sandbox.write("list.gbnf", "root ::= \"[\" ([0-9]+ | root) (\",\" root)* \"]\"\n");
    sandbox
}

fn texts(run: &Run) -> Vec<String> {
    run.json().iter().map(|line| line["text"].as_str().unwrap().into()).collect()
}

#[test]
fn an_artifact_does_not_depend_on_order_threads_folder_or_cache() {
    let s = sandbox();
    s.sgc("compile review.json list.gbnf -t bpe -o cold.sgc").exits(0).says("0 cache hits");
    s.sgc("compile list.gbnf ./review.json -t bpe -o new/warm.sgc").exits(0).says("2 cache hits");
    s.sgc("compile review.json list.gbnf -t bpe -o plain.sgc --no-cache -j 1").exits(0);
    assert!(
        s.bytes("cold.sgc") == s.bytes("new/warm.sgc")
            && s.bytes("cold.sgc") == s.bytes("plain.sgc")
    );
    s.sgc("check cold.sgc --text [1]").exits(2).says("--name: list, review");
    s.sgc("check cold.sgc --name list --text [1]").exits(0);

    s.sgc_with("compile - --name review -t bpe -o piped.sgc", &[], REVIEW.as_bytes()).exits(0);
    s.sgc("compile review.json -t bpe -o file.sgc").exits(0);
    assert!(s.bytes("piped.sgc") == s.bytes("file.sgc"));
}

#[test]
fn a_failed_compile_names_every_bad_source_and_keeps_the_output() {
    let s = sandbox();
    s.write("a.gbnf", "root ::= missing");
    s.write("b.json", "{\"type\": \"strnig\"}");
    s.write("out.sgc", "old");
    let run = s.sgc("compile a.gbnf review.json b.json absent.json -t bpe -o out.sgc").exits(2);
    run.says("a.gbnf:1:10").says("b.json:1:").says("absent.json");
    assert_eq!(s.read("out.sgc"), "old");
    s.sgc("compile review.json -t bpe -o review.json").exits(2);
    assert_eq!(s.read("review.json"), REVIEW);
    s.write("review.gbnf", "root ::= \"a\"");
    s.sgc("compile review.json review.gbnf -t bpe -o out.sgc").exits(2).says("both be named");
}

#[test]
fn a_bad_artifact_or_tokenizer_is_named() {
    let s = sandbox();
    s.sgc("compile list.gbnf -t bpe -o full.sgc").exits(0);
    s.sgc("compile list.gbnf -t bpe -o thin.sgc --thin").exits(0);
    s.sgc("check full.sgc -t spm --text [1]").exits(2).says("wrong tokenizer");
    s.sgc("check thin.sgc --text [1]").exits(2).says("with -t");
    s.sgc("check thin.sgc -t bpe --text [1]").exits(0);
    s.sgc("inspect thin.sgc").exits(0).says("thin");

    let mut bytes = s.bytes("full.sgc");
    let middle = bytes.len() / 2;
    s.write("cut.sgc", &bytes[..middle]);
    s.sgc("inspect cut.sgc").exits(2).says("truncated").says("cut.sgc");
    bytes[middle] ^= 1;
    s.write("flipped.sgc", bytes);
    s.sgc("inspect flipped.sgc").exits(2).says("damaged");
}

#[test]
fn check_takes_text_exactly_and_trims_json_files() {
    let s = sandbox();
    let padded = "\u{feff} {\"mood\": \"good\"}\r\n";
    s.write("padded.json", padded);
    s.write("list.txt", "[1]\n");
    s.sgc("check review.json padded.json").exits(0);
    s.sgc_with("check review.json", &[], padded.as_bytes()).exits(0);
    s.sgc_with("check review.json --text", &["{\"mood\": \"good\"}\n"], b"").exits(1);
    s.sgc("check list.gbnf list.txt").exits(1).says("without its last line break");
    s.sgc_with("check - --format gbnf --text -12", &[], b"root ::= [-] [0-9]+").exits(0);
    s.sgc_with("check - -", &[], b"root ::= \"a\"").exits(2).says("only once");

    let lines = s.sgc("check list.gbnf --text [1] --text [1x --output-format json").exits(1).json();
    assert_eq!(lines.iter().map(|line| &line["accepted"]).collect::<Vec<_>>(), [true, false]);
    assert_eq!((&lines[1]["offset"], &lines[1]["column"]), (&json!(2), &json!(3)));
    let run = s.sgc("check list.gbnf list.txt --output-format github").exits(1);
    assert!(run.stdout.starts_with("::error file=list.txt,line=1,col=4,"), "{}", run.stdout);
}

#[test]
fn samples_are_valid_varied_and_repeatable() {
    let s = sandbox();
    let validator = jsonschema::validator_for(&serde_json::from_str(REVIEW).unwrap()).unwrap();
    for tokenizer in ["", " -t bpe", " -t spm"] {
        let line = format!("sample review.json -n 60 --seed 7 --output-format json{tokenizer}");
        let drawn = texts(&s.sgc(&line).exits(0));
        assert_eq!(drawn, texts(&s.sgc(&line)));
        assert!(drawn.iter().collect::<BTreeSet<_>>().len() >= 50, "{drawn:#?}");
        let values: Vec<Value> =
            drawn.iter().map(|text| serde_json::from_str(text).unwrap()).collect();
        assert!(values.iter().all(|value| validator.is_valid(value)));
        for key in ["stars", "tags"] {
            assert!(values.iter().any(|value| value.get(key).is_some()), "no {key}: {drawn:#?}");
        }
    }
}

#[test]
fn samples_finish_within_the_budget() {
    let s = sandbox();
    let run = s.sgc("sample list.gbnf -n 40 --seed 1 --max-tokens 9 --output-format json").exits(0);
    for text in texts(&run) {
        // With no tokenizer a token is a byte, and the end token counts.
        assert!(text.len() < 9, "{text}");
        s.sgc_with("check list.gbnf --text", &[&text], b"").exits(0);
    }
    s.sgc("sample list.gbnf --max-tokens 3").exits(2).says("needs 4");
    s.write("endless.gbnf", format!("root ::= \"a\"{}", "{2}".repeat(80)));
    s.sgc("sample endless.gbnf").exits(2).says("a budget of 2000000 tokens is too small");
}

#[test]
fn samples_reach_what_a_tag_starts() {
    let s = Sandbox::new();
    let call = r#"{"begin": "<call>", "schema": {"const": 7}, "end": "</call>"}"#;
    s.write("calls.json", format!(r#"{{"structures": [{call}], "triggers": ["<call>"]}}"#));
    s.sgc("sample calls.json --format structural-tag -n 30 --seed 1").exits(0).says("7</call>");
}

#[test]
fn a_sampled_special_token_checks() {
    let s = sandbox();
    s.write("think.gbnf", "root ::= <think> [a-z]{1,9} </think> \"ok\"");
    let text = texts(&s.sgc("sample think.gbnf -t bpe --output-format json").exits(0)).remove(0);
    assert!(text.starts_with("<think>") && text.ends_with("</think>ok"), "{text}");
    s.sgc_with("check think.gbnf -t bpe --text", &[&text], b"").exits(0);
    s.sgc("check think.gbnf -t bpe --text <think>a1").exits(1).says("found `1`");
}

#[test]
fn an_artifact_dumps_as_its_source_does() {
    let s = sandbox();
    s.write("schemas/order.json", r#"{"items": {"$ref": "../review.json"}, "type": "array"}"#);
    let dump = s.sgc("inspect schemas/order.json --dump --closed-objects").exits(0).stdout;
    s.sgc("compile schemas/order.json -t bpe -o order.sgc --closed-objects").exits(0);
    s.write("review.json", "gone");
    assert_eq!(s.sgc("inspect --dump order.sgc").exits(0).stdout, dump);
    let summary = s.sgc("inspect order.sgc --output-format json").exits(0).json().remove(0);
    assert_eq!(summary["grammars"][0]["fallback"], false);
    assert_eq!(summary["bytes"], s.bytes("order.sgc").len());
}

#[test]
fn compile_options_with_only_artifacts_get_a_warning() {
    let s = sandbox();
    s.sgc("compile list.gbnf -t bpe -o a.sgc").exits(0);
    for line in ["check a.sgc --text [1]", "inspect a.sgc --dump", "diff a.sgc a.sgc"] {
        s.sgc(&format!("{line} --lenient")).exits(0).says("warning[unused-option]");
    }
    assert_eq!(s.sgc("diff a.sgc list.gbnf --lenient").exits(0).stderr, "");
}

#[test]
fn a_fallback_is_reported_or_refused() {
    let s = sandbox();
    let compile = "compile review.json -t bpe -o out.sgc --max-table-steps 1";
    s.sgc(compile).exits(0).says("warning[fallback]");
    s.sgc(compile).exits(0).says("1 cache hit").says("warning[fallback]");
    s.sgc("inspect out.sgc").exits(0).says("computed while decoding");
    s.sgc(&format!("{compile} --deny-fallback")).exits(2).says("error[fallback]");
}

#[test]
fn a_source_stays_text_in_a_graph() {
    let s = sandbox();
    s.write("markup.gbnf", r#"root ::= "</text><script>&\x01" [<>]"#);
    s.sgc("inspect markup.gbnf --graph markup.svg").exits(0);
    let svg = s.read("markup.svg");
    assert!(svg.starts_with("<svg") && svg.contains("&lt;script&gt;&amp;"), "{svg}");
    assert!(!svg.contains("<script") && !svg.contains('\x01'));
}

#[test]
fn a_closed_pipe_keeps_the_exit_status() {
    let s = sandbox();
    for (line, status) in [("sample list.gbnf -n 99999999", 0), ("check list.gbnf --text x", 1)] {
        let (_, closed) = std::io::pipe().unwrap();
        let run = Run::from(s.command(SGC).args(line.split(' ')).stdout(closed).output().unwrap());
        assert_eq!(run.exits(status).stderr, "");
    }
}

#[test]
fn colour_is_for_terminals() {
    let s = sandbox();
    assert!(!s.sgc("check absent.gbnf --text a").exits(2).stderr.contains('\x1b'));
    assert!(s.sgc("check absent.gbnf --text a --color always").stderr.contains('\x1b'));
}

#[test]
fn the_cache_is_counted_pruned_and_cleared() {
    let s = sandbox();
    let counts = |line: &str| {
        let stats = s.sgc(&format!("cache {line} --output-format json")).exits(0).json().remove(0);
        ["entries", "hits", "misses"].map(|key| stats[key].as_u64().unwrap())
    };
    assert_eq!(counts("stats"), [0, 0, 0]);
    for flag in ["", "", " --no-cache"] {
        s.sgc(&format!("check list.gbnf --text [1]{flag}")).exits(0);
    }
    assert_eq!(counts("prune"), [1, 1, 1]);
    assert_eq!(counts("prune --expiry-hours 0"), [0, 1, 1]);
    assert_eq!(counts("clear"), [0, 0, 0]);

    std::fs::remove_dir(s.path(".cache")).unwrap();
    s.write(".cache", "not a folder");
    s.sgc("check list.gbnf --text [1]").exits(0).says("warning[cache-unwritable]");
}

#[test]
fn every_shell_has_completions() {
    let s = Sandbox::new();
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        s.sgc(&format!("completions {shell}")).exits(0).says("closed-objects");
    }
}

#[test]
fn no_output_replaces_an_input() {
    let s = Sandbox::new();
    s.write("s.json", "{}");
    s.sgc("inspect s.json --graph s.json").exits(2).says("would overwrite the input");
    s.sgc("compile s.json -t bpe -o bpe/tokenizer.json").exits(2).says("would overwrite the input");
    assert_eq!(s.read("s.json"), "{}");
}

#[test]
fn a_document_with_no_keyword_is_refused_unless_it_is_a_map_of_schemas() {
    let s = Sandbox::new();
    s.write("part.json", r#"{"maxlength": 1}"#);
    s.sgc("check part.json --text 3").exits(2).says("did you mean `maxLength`?");
    s.write("part.json", r#"{"age": {"type": "integer"}}"#);
    s.sgc("check part.json --text 3").exits(0).says("this schema allows any JSON");
}

#[test]
fn a_file_is_taken_exactly_if_a_request_asks_for_a_pattern() {
    let s = Sandbox::new();
    s.write("request.json", r#"{"structured_outputs": {"regex": "[a-z]+\\n"}}"#);
    s.write("answer.txt", "abc\n");
    s.sgc("check request.json answer.txt").exits(0);
    s.edit("request.json", r"\\n", "");
    s.sgc("compile request.json -t bpe -o request.sgc").exits(0);
    for grammar in ["request.json", "request.sgc"] {
        s.sgc(&format!("check {grammar} answer.txt")).exits(1).says("without its last line break");
    }
}

#[test]
fn adding_reasoning_to_a_schema_is_a_change() {
    let s = Sandbox::new();
    s.write("s.json", r#"{"enum": ["a"]}"#);
    s.sgc("compile s.json -t bpe -o a.sgc").exits(0);
    s.sgc("compile s.json -t bpe -o b.sgc --reasoning-end END").exits(0);
    s.sgc("diff a.sgc b.sgc --fail-on wider").exits(1).says("incomparable");
}
