//! `sgc diff` on sources and artifacts.

use crate::sandbox::{REVIEW, Sandbox};
use serde_json::json;

#[test]
fn the_verdict_sets_the_status_only_when_asked() {
    let sandbox = Sandbox::new();
    sandbox.write("old.gbnf", r#"root ::= "yes" | "no""#);
    sandbox.write("new.lark", r#"start: "yes" | "no" | "```\n""#);
    let text = sandbox.sgc("diff old.gbnf new.lark").exits(0).stdout;
    let lines = ["new: wider (allows outputs that it did not)", r#"  + only new: "```\n""#];
    assert_eq!(text, format!("{}\n  format: gbnf -> lark\n", lines.join("\n")));
    sandbox.sgc("diff old.gbnf new.lark --fail-on wider").exits(1);
    sandbox.sgc("diff new.lark old.gbnf --fail-on wider").exits(0).says("narrower");
    sandbox.sgc("diff new.lark old.gbnf --fail-on any").exits(1);
    sandbox.sgc("diff old.gbnf old.gbnf --fail-on any").exits(0).says("old: equal");
    sandbox.sgc("diff old.gbnf new.lark --output-format github").says("::warning file=new.lark,");
    sandbox.sgc("diff old.gbnf new.lark --output-format markdown").says("\n````diff\n+ only new");

    sandbox.write("left.gbnf", r#"root ::= (root "(" root ")")?"#);
    sandbox.write("right.gbnf", r#"root ::= ("(" root ")" root)?"#);
    sandbox.sgc("diff left.gbnf right.gbnf --fail-on wider").exits(1).says("unknown");
    sandbox.write("bad.gbnf", "root ::= missing");
    sandbox.sgc("diff old.gbnf bad.gbnf").exits(2).says("bad.gbnf:1:10");
}

#[test]
fn artifacts_are_compared_grammar_by_grammar() {
    let sandbox = Sandbox::new();
    sandbox.write("review.json", REVIEW);
    sandbox.write("gone.gbnf", r#"root ::= "a""#);
    sandbox.write("fresh.gbnf", r#"root ::= "b""#);
    sandbox.sgc("compile review.json gone.gbnf -t bpe -o old.sgc").exits(0);
    sandbox.edit("review.json", r#""maximum": 5"#, r#""maximum": 6"#);
    sandbox.sgc("compile review.json fresh.gbnf -t spm -o new.sgc --thin").exits(0);

    let lines = sandbox.sgc("diff old.sgc new.sgc --output-format json").exits(0).json();
    let line = |name: &str| lines.iter().find(|line| line["name"] == name).unwrap();
    assert_eq!([&line("fresh")["status"], &line("gone")["status"]], ["added", "removed"]);
    let review = line("review");
    assert_eq!((&review["verdict"], &review["only_old"]), (&json!("wider"), &json!([])));
    assert!(review["only_new"][0].as_str().unwrap().contains(r#""stars":6"#), "{review}");
    assert!(review["paths"][0].as_str().unwrap().contains("stars"), "{review}");
    assert!(review["changes"][0].as_str().unwrap().starts_with("tokenizer: "), "{review}");

    sandbox.sgc("diff new.sgc review.json --fail-on any").exits(0).says("review: equal");
    sandbox.sgc("diff old.sgc fresh.gbnf").exits(2).says("--name");
    sandbox.sgc("diff old.sgc fresh.gbnf --name gone").exits(0).says("incomparable");
}
