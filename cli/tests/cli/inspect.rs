//! `inspect --automaton`.

use crate::sandbox::{REVIEW, Run, SGC, Sandbox};

const NESTED: &str = r#"root ::= "(" root* ")""#;

#[test]
fn a_source_prints_as_its_artifact_does() {
    let s = Sandbox::new();
    s.write("review.json", REVIEW);
    s.sgc("compile review.json -t bpe -o full.sgc").exits(0);
    s.sgc("compile review.json -t bpe -o thin.sgc --thin").exits(0);
    let full = s.sgc("inspect full.sgc --automaton").exits(0);
    let full = full.says("How to read this").says("\ngrammar review\n").says(" tokens, such as '");
    let full = full.says("tick ").says("if there is room for ").says("hand down overhang ").stdout;
    assert!(!full.contains("left out"), "{full}");
    assert_eq!(s.sgc("inspect review.json -t bpe --automaton").exits(0).stdout, full);
    assert_eq!(s.sgc("inspect thin.sgc -t bpe --automaton").exits(0).stdout, full);

    let summary = s.sgc("inspect full.sgc --output-format json").json().remove(0);
    let lines_from = |start| full.lines().filter(|line| line.starts_with(start)).count();
    assert_eq!(summary["grammars"][0]["states"], lines_from("state "));
    // The legend has one such line too.
    assert_eq!(summary["grammars"][0]["entries"], lines_from("  mask") - 1);
}

#[test]
fn a_thin_artifact_prints_its_automaton_alone() {
    let s = Sandbox::new();
    s.write("nested.gbnf", NESTED);
    s.sgc("compile nested.gbnf -t bpe -o thin.sgc --thin").exits(0);
    let run = s.sgc("inspect thin.sgc --automaton").exits(0);
    let text = run.says("it needs the tokenizer").says("state 0: start").stdout;
    assert!(!text.contains("allow '"), "{text}");
}

#[test]
fn an_incomplete_table_says_where_it_stops() {
    let s = Sandbox::new();
    s.write("nested.gbnf", NESTED);
    let run = s.sgc("inspect nested.gbnf --automaton --max-table-steps 1").exits(0);
    run.says("The mask table passed its work limit").says("  mask\n    the rest is left out\n");
}

#[test]
fn json_has_one_line_for_each_grammar_and_no_legend() {
    let s = Sandbox::new();
    s.write("nested.gbnf", NESTED);
    s.write("yes.gbnf", r#"root ::= "yes""#);
    s.sgc("compile nested.gbnf yes.gbnf -t bpe -o both.sgc").exits(0);
    let lines = s.sgc("inspect both.sgc --automaton --output-format json").exits(0).json();
    assert_eq!(lines.len(), 2);
    assert_eq!(lines[1]["name"], "yes");
    let text = s.sgc("inspect both.sgc --automaton --name yes").exits(0).stdout;
    assert_eq!(lines[1]["text"], text.split_once("\ngrammar yes\n").unwrap().1);
    s.sgc("inspect both.sgc --automaton --name no").exits(2).says("no grammar named `no`");
    s.sgc("inspect both.sgc --automaton --dump").exits(2).says("cannot be used with");
}

#[test]
fn control_characters_are_escaped() {
    let s = Sandbox::new();
    s.write("escape.gbnf", r#"root ::= "\x1b" "é""#);
    let run = s.sgc("inspect escape.gbnf --automaton").exits(0);
    let text = run.says(r"[\x1b] -> ").says(r"allow '\u{1b}'").says(r"allow '\xc3'").stdout;
    assert!(!text.contains('\x1b'));
}

#[test]
fn a_closed_pipe_is_no_error() {
    let s = Sandbox::new();
    s.write("review.json", REVIEW);
    let (_, closed) = std::io::pipe().unwrap();
    let mut command = s.command(SGC);
    command.args(["inspect", "review.json", "--automaton"]).stdout(closed);
    assert_eq!(Run::from(command.output().unwrap()).exits(0).stderr, "");
}
