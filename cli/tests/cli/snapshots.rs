//! Compiled grammars and error messages, as insta snapshots in the repository's `snapshots/`.

use crate::sandbox::{REVIEW, Sandbox, repository};

pub fn assert_snapshot(name: &str, text: &str) {
    let mut settings = insta::Settings::clone_current();
    settings.set_snapshot_path(repository("snapshots"));
    settings.set_prepend_module_to_snapshot(false);
    settings.set_omit_expression(true);
    settings.bind(|| insta::assert_snapshot!(name, text));
}

/// Each command, with all that it prints.
fn transcript(sandbox: &Sandbox, status: i32, commands: impl Iterator<Item = String>) -> String {
    let runs = commands.map(|line| {
        let run = sandbox.sgc(&line).exits(status);
        format!("$ sgc {line}\n{}{}\n", run.stdout, run.stderr)
    });
    runs.collect()
}

#[test]
fn compiled_grammars() {
    let s = Sandbox::new();
    let tree = r##"{"$defs": {"node": {"type": "object", "additionalProperties": false,
        "required": ["id"], "properties": {"id": {"type": "string", "format": "uuid"},
        "children": {"type": "array", "maxItems": 1000, "items": {"$ref": "#/$defs/node"}}}}},
        "$ref": "#/$defs/node"}"##;
    let words: Vec<_> = (1..20).map(|n| format!("\"w{n}\"")).collect();
    let notation = format!(
        "root ::= <think> [^<]* </think> sum\nsum ::= sum (\"+\" | \"\\t\") word{{2,5}} | .\n\
         word ::= ({}) [\\x00\\-\\]é-ü]?\nunused ::= \"x\"",
        words.join(" | ")
    );
    let sources = [
        ("review.json", REVIEW),
        ("tree.json", tree),
        ("notation.gbnf", &notation),
        ("version.regex", r"v(0|[1-9][0-9]*)(\.[0-9]+){2}"),
    ];
    for (file, text) in sources {
        s.write(file, text);
        s.sgc(&format!("compile {file} -t bpe -o out.sgc")).exits(0);
        let dump = s.sgc("inspect --dump out.sgc").exits(0).stdout;
        assert_snapshot(&format!("grammar-{}", file.replace('.', "-")), &dump);
    }
}

#[test]
fn source_errors() {
    let s = Sandbox::new();
    s.write("parts/item.json", "{\n  \"minLength\": -1\n}");
    let long = format!(r#"{{"enum": [{}0], "maximum": "9"}}"#, "1, ".repeat(400_000));
    let sources = [
        ("undefined.gbnf", "root ::= itme+\nitem ::= [a-z]\n"),
        ("unclosed.gbnf", "root ::= \"yes\" | \"no\n"),
        ("comma.json", "{\n  \"type\": \"object\"\n  \"required\": []\n}\n"),
        ("type.json", "{\n\t\"properties\": {\"이름\": {\"type\": \"strnig\"}}\n}\n"),
        ("unique.json", r#"{"type": "array", "not": {"uniqueItems": true}}"#),
        ("empty.json", r#"{"type": "integer", "minimum": 5, "maximum": 1}"#),
        ("reference.json", r#"{"$ref": "parts/item.json"}"#),
        ("long.json", &long),
    ];
    let commands = sources.iter().map(|(file, text)| {
        s.write(file, text);
        format!("compile {file} -t bpe -o out.sgc")
    });
    assert_snapshot("source-errors", &transcript(&s, 2, commands));
}

#[test]
fn manifest_errors() {
    let s = Sandbox::new();
    s.write("a.gbnf", "root ::= \"a\"");
    let tokenizers = "[tokenizers]\nsmall = \"bpe\"\n";
    let manifests = [
        ("key", format!("soures = [\"a.gbnf\"]\n{tokenizers}")),
        ("option", format!("sources = [\"a.gbnf\"]\n{tokenizers}[options]\nclosed_objects = true")),
        ("misplaced", format!("sources = [\"a.gbnf\"]\nlenient = true\n{tokenizers}")),
        ("value", format!("sources = [\"a.gbnf\"]\n{tokenizers}[options]\nwhitespace = \"tight\"")),
        ("type", format!("sources = [\"a.gbnf\"]\n{tokenizers}[options]\nreasoning-end = false")),
        ("syntax", format!("sources = [\"a.gbnf\"\n{tokenizers}")),
        ("absent", format!("sources = [\"a.gbnf\", \"b.gbnf\"]\n{tokenizers}")),
        ("list", "sources = [\"a.gbnf\"]\ntokenizers = [\"bpe\"]".into()),
        ("newer", "version = 2\nfuture = true".into()),
    ];
    let commands = manifests.iter().map(|(name, text)| {
        s.write(&format!("{name}.toml"), text);
        format!("build --manifest-path {name}.toml")
    });
    assert_snapshot("manifest-errors", &transcript(&s, 2, commands));
}

#[test]
fn rejected_texts() {
    let s = Sandbox::new();
    s.write("review.json", REVIEW);
    s.write("greeting.gbnf", r#"root ::= ("안녕" | "아니" | "hello") [a-z0-9]*"#);
    s.write("wide.json", "{\n  \"mood\":  \"good\"\n}\n");
    s.write("latin1.txt", b"hello\xe9t\xe9");
    let arguments = [
        r#"review.json --text {"mood":"fine"}"#,
        r#"review.json --text {"mood":"good","stars":6}"#,
        r#"review.json --text {"mood":"good""#,
        r#"review.json --text {"stars":1,"mood":"good"}"#,
        "review.json wide.json",
        "greeting.gbnf --text 안뇽 --text 앗 --text hello!",
        "greeting.gbnf latin1.txt",
    ];
    let commands = arguments.iter().map(|arguments| format!("check {arguments}"));
    assert_snapshot("rejected-texts", &transcript(&s, 1, commands));
}
