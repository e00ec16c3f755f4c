//! Runs the manual's examples. An `sh` block must succeed. In a `console` block each `$` line must
//! print what follows it, where `...` stands for any text.

use crate::sandbox::{Sandbox, repository};

/// A folder of this name stands in for the hub.
const MODEL: &str = "HuggingFaceTB/SmolLM2-135M-Instruct";

fn matches(pattern: &str, text: &str) -> bool {
    match pattern.split_once("...") {
        None => pattern == text,
        Some((start, rest)) => text.strip_prefix(start).is_some_and(|text| {
            (0..=text.len()).filter_map(|at| text.get(at..)).any(|text| matches(rest, text))
        }),
    }
}

/// The language and the text of each code block.
fn blocks(page: &str) -> Vec<(String, String)> {
    let text = std::fs::read_to_string(repository(page)).unwrap();
    let blocks =
        text.split("\n```").skip(1).step_by(2).map(|block| block.split_once('\n').unwrap());
    blocks.map(|(language, code)| (language.into(), code.into())).collect()
}

fn follow(page: &str) -> Sandbox {
    let s = Sandbox::new();
    s.copy("fixtures/tokenizers/byte-level", MODEL);
    s.copy("fixtures/models/llama", MODEL);
    let mut commands = 0;
    for (language, code) in blocks(page) {
        if language == "sh" {
            s.shell(&format!("set -e\n{code}")).exits(0);
        }
        for step in format!("\n{code}").split("\n$ ").skip(1).filter(|_| language == "console") {
            let (command, expected) = step.split_once('\n').unwrap_or((step, ""));
            let run = s.shell(&format!("exec 2>&1; {command}"));
            assert!(matches(expected, run.stdout.trim_end()), "$ {command}\n{}", run.stdout);
            let is_finding =
                ["error[", "gate fails", "rejected at"].iter().any(|it| expected.contains(it));
            run.exits(is_finding.into());
            commands += 1;
        }
    }
    assert!(commands > 2, "{page} has lost its examples");
    s
}

#[test]
fn the_command_page() {
    follow("docs/cli.md");
}

#[test]
fn the_tools_page() {
    follow("docs/tools.md");
}

#[test]
#[cfg(feature = "generate")]
fn the_debugging_page() {
    follow("docs/debugging.md");
}

#[test]
fn the_openapi_page() {
    follow("docs/openapi.md");
}

#[test]
#[ignore = "it needs the Python package, so `python/test` runs it"]
fn the_pydantic_page() {
    follow("docs/pydantic.md");
}

#[test]
#[ignore = "it needs npm and its registry, so `.ci/run zod` runs it"]
fn the_zod_page() {
    follow("docs/zod.md");
}

#[test]
fn the_ci_page() {
    let s = follow("docs/ci.md");
    s.shell("git add -f target/sgc/*.sgc && git diff --cached").exits(0).says("+<start> ::= root");

    let (_, manifest) = blocks("docs/ci.md").into_iter().find(|block| block.0 == "toml").unwrap();
    s.write("sgc.toml", manifest);
    s.copy("fixtures/tokenizers/sentencepiece", "models/mistral");
    s.write("schemas/legacy/set.json", r#"{"type": "array", "not": {"uniqueItems": true}}"#);
    s.sgc("build").exits(0).says("target/sgc/mistral.sgc").says("target/sgc/smol.sgc");
}
