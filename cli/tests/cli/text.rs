//! Names and values from users stay text, and help names what its reader would type.

use crate::sandbox::{REVIEW, Sandbox};

#[test]
fn no_name_or_value_starts_a_command_or_drives_a_terminal() {
    let s = Sandbox::new();
    let schema =
        r#"{"format": "\u001b[31m\n::error::", "properties": {"\u001b\n::error::": {"const": 1}}}"#;
    s.write("old.json", REVIEW);
    for name in ["::error::a", "b\n::error::\u{1b}[2J"] {
        let [source, artifact, text] = ["json", "sgc", "txt"].map(|it| format!("{name}.{it}"));
        s.write(&source, schema);
        s.write(&text, "1");
        s.write("sgc.toml", "sources = [\"*.json\"]\n[tokenizers]\nbpe = \"bpe\"");
        for format in ["text", "github", "markdown"] {
            for words in [
                &["compile", &source, "-t", "bpe", "-o", &artifact][..],
                &["check", &source, &text],
                &["check", "old.json", &text],
                &["explain", &source, "--text", r#"{"\u001b\n::error::":"#],
                &["inspect", &artifact],
                &["diff", "old.json", &source, "--fail-on", "any"],
                &["lint", &source, "--provider", "gemini"],
                &["build", "--check"],
                &["build"],
            ] {
                let run = s.sgc_with(&format!("--output-format {format}"), words, b"");
                let all = run.stdout + &run.stderr;
                let is_forged = |line: &str| line.trim_start().starts_with("::error::");
                assert!(!all.contains('\u{1b}') && !all.lines().any(is_forged), "{words:?}\n{all}");
            }
        }
    }
}

#[test]
fn a_limit_is_named_as_a_flag_or_as_a_key_of_the_manifest() {
    let s = Sandbox::new();
    s.write("review.json", REVIEW);
    for limit in ["max-nesting", "max-schema-steps", "max-states", "max-source-size"] {
        s.sgc(&format!("sample review.json --{limit} 2"))
            .exits(2)
            .says(&format!("raise `--{limit}`"));
        let manifest =
            format!("sources = [\"*.json\"]\ntokenizers.bpe = \"bpe\"\noptions.{limit} = 2");
        s.write("sgc.toml", manifest);
        s.sgc("build").exits(2).says(&format!("raise `{limit}`"));
    }
}

#[test]
fn a_source_is_refused_by_its_parts_as_well_as_its_length() {
    let s = Sandbox::new();
    s.write("long.json", format!(r#"{{"description": "{}"}}"#, "x".repeat(5_000)));
    s.write("dense.json", format!(r#"{{"default": [{}0]}}"#, "0,".repeat(1_000)));
    s.write("outer.json", r#"{"$ref": "dense.json"}"#);
    s.sgc("sample long.json --max-source-size 10000").exits(0);
    for name in ["dense", "outer"] {
        s.sgc(&format!("sample {name}.json --max-source-size 10000"))
            .exits(2)
            .says("error[too-large]");
        s.sgc(&format!("sample {name}.json --max-source-size 40000")).exits(0);
    }
}

#[test]
fn a_yaml_file_may_be_in_flow_style() {
    let s = Sandbox::new();
    s.write("a.yaml", "{type: array, items: {$ref: b.yml}}\n");
    s.write("b.yml", "\n{type: string, maxLength: 2}\n");
    s.sgc("compile a.yaml -t bpe -o a.sgc").exits(0);
    s.sgc(r#"check a.sgc --text ["ab"]"#).exits(0);
    s.sgc(r#"check a.sgc --text ["abc"]"#).exits(1).says("breaks `maxLength`");
    s.write("a.json", "{type: string}");
    s.sgc("sample a.json").exits(2).says("error[invalid-json]");
}

#[test]
fn a_reference_to_a_map_of_schemas_does_not_get_anothers_grammar() {
    let s = Sandbox::new();
    for title in ["a", "b"] {
        let value = format!(r#"{{"title":"{title}"}}"#);
        s.write("a.json", format!(r##"{{"$ref": "#/$defs", "$defs": {{"const": {value}}}}}"##));
        s.sgc(&format!("check a.json --text {value}")).exits(0);
    }
}
