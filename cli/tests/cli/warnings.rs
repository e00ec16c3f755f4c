//! Warnings that are allowed or denied by their codes.

use crate::sandbox::Sandbox;

const WARNED: &str = r#"{"type": "string", "format": "colour"}"#;

#[test]
fn a_flag_hides_a_warning_or_makes_it_an_error() {
    let s = Sandbox::new();
    s.write("a.json", WARNED);
    let compile = |flags: &str| s.sgc(&format!("compile a.json -t bpe -o a.sgc -q {flags}"));
    compile("--deny unknown-format").exits(2).says("error[unknown-format]");
    compile("--deny warnings").exits(2);
    assert!(!s.path("a.sgc").exists());
    compile("--deny fallback,unused-rule").exits(0).says("warning[unknown-format]");
    assert_eq!(compile("--deny warnings --allow unknown-format").exits(0).stderr, "");
    compile("--allow unknown-formats").exits(2).says("the nearest is `unknown-format`");
    s.sgc(r#"check a.json --text "" --deny warnings"#).exits(2);
    s.sgc(r#"check a.sgc --text "" --lenient --deny unused-option"#).exits(2);

    s.write("bad.gbnf", "root ::= missing");
    s.sgc("check bad.gbnf --text a --allow undefined-rule").exits(2).says("error[undefined-rule]");
}

#[test]
fn the_manifest_sets_levels_and_a_flag_wins() {
    let s = Sandbox::new();
    s.write("old/a.json", WARNED);
    let manifest = "sources = [\"old\", \"new/*\"]\n[tokenizers]\nbpe = \"bpe\"\n";
    s.write("sgc.toml", manifest);
    s.sgc("build").exits(0).says("warning[unknown-format]").says("warning[manifest]");
    // The last build is still fresh, but has to be judged again.
    s.sgc("build --deny unknown-format").exits(2);

    s.write("sgc.toml", format!("{manifest}[warnings]\ndeny = [\"warnings\"]\n"));
    s.sgc("build").exits(2).says("error[manifest]");
    s.write("new/b.json", "true");
    s.sgc("build").exits(2).says("error[unknown-format]");
    let exception = "[[overrides]]\nsources = \"old\"\nallow = [\"unknown-format\"]\n";
    s.write("sgc.toml", s.read("sgc.toml") + exception);
    assert_eq!(s.sgc("build -q").exits(0).stderr, "");
    s.sgc("build --deny unknown-format").exits(2);
    s.write("new/b.json", WARNED);
    s.sgc("build").exits(2).says("new/b.json");
    s.edit("sgc.toml", "unknown-format", "unknown");
    s.sgc("build").exits(2).says("sgc.toml:8:");
}

#[test]
fn no_warning_suggests_a_pattern_where_there_is_one() {
    let s = Sandbox::new();
    s.write("a.json", WARNED);
    s.sgc("sample a.json").exits(0).says("a `pattern` would be enforced");
    s.edit("a.json", "}", r#", "pattern": "^red$"}"#);
    let run = s.sgc("sample a.json").exits(0).says("warning[unknown-format]");
    assert!(!run.stderr.contains("`pattern`"), "{}", run.stderr);
}
