//! Tests that the command keeps each release's JSON fields and exit statuses, and that its errors
//! keep their codes. See `compat/README.md`.
//!
//! Each case runs the command once, and the frozen lists go by the case's name. So add cases, but
//! do not rename or remove one. Together they reach every field, those that are conditional too.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;
use sgc_compat::Inventory;

use crate::sandbox::{Run, Sandbox};

/// The fields that hold one of a fixed set of words, which scripts compare them with.
const WORD_FIELDS: [&str; 5] = ["finish_reason", "format", "provider", "status", "verdict"];

const GOOD_OR_BAD: &str =
    r#"{"properties": {"mood": {"enum": ["good", "bad"]}}, "type": "object"}"#;
const GOOD: &str = r#"{"properties": {"mood": {"enum": ["good"]}}, "type": "object"}"#;
const GOOD_OR_FAIR: &str =
    r#"{"properties": {"mood": {"enum": ["good", "fair"]}}, "type": "object"}"#;

#[test]
fn compat_of_json_output() {
    let mut cases = Cases { sandbox: Sandbox::new(), inventory: Inventory::default() };
    cases.sandbox.write("mood.json", GOOD_OR_BAD);
    artifact_cases(&mut cases);
    diff_cases(&mut cases);
    lint_cases(&mut cases);
    generate_cases(&mut cases);
    build_cases(&mut cases);
    error_cases(&mut cases);
    cases.inventory.assert_keeps_releases("json.txt");
}

fn artifact_cases(cases: &mut Cases) {
    cases.run("compile", "compile mood.json -t bpe -o mood.sgc");
    cases.run("check accepted", r#"check mood.sgc --text {"mood":"bad"}"#);
    cases.run("check rejected", r#"check mood.sgc --text {"mood":"bad"}}"#);
    cases.sandbox.write("indented.txt", format!("{{{}}}", " ".repeat(100)));
    cases.run("check rejected with help", "check mood.sgc indented.txt");
    cases.run("sample", "sample mood.sgc --seed 1");
    cases.run("inspect --dump", "inspect mood.sgc --dump");
    cases.run("inspect --source", "inspect mood.sgc --source");

    // A second file and a backreference fill the lists `files` and `unenforced`.
    let pair = r#"{"prefixItems": [{"$ref": "mood.json"}, {"pattern": "(a+)\\1"}]}"#;
    cases.sandbox.write("pair.json", pair);
    let compile = "compile pair.json -t bpe --lenient --closed-objects --leading-space";
    cases.sandbox.sgc(&format!("{compile} --reasoning-end </think> -o pair.sgc")).exits(0);
    cases.sandbox.sgc("compile mood.json -t bpe --thin -o thin.sgc").exits(0);
    cases.run("inspect", "inspect pair.sgc");
    cases.run("inspect thin", "inspect thin.sgc");

    for action in ["stats", "prune", "clear"] {
        cases.run(&format!("cache {action}"), &format!("cache {action}"));
    }
}

fn diff_cases(cases: &mut Cases) {
    cases.sandbox.write("good.json", GOOD);
    cases.sandbox.write("fair.json", GOOD_OR_FAIR);
    cases.run("diff equal", "diff mood.json mood.json");
    cases.run("diff narrower", "diff mood.json good.json");
    cases.run("diff wider", "diff good.json mood.json --fail-on wider");
    cases.run("diff incomparable", "diff mood.json fair.json");

    // Between these artifacts one grammar is added, one is removed, and one gets other options.
    cases.sandbox.sgc("compile mood.json good.json -t bpe -o old.sgc").exits(0);
    cases.sandbox.sgc("compile mood.json fair.json -t bpe -o new.sgc --whitespace any").exits(0);
    cases.run("diff artifacts", "diff old.sgc new.sgc");
}

fn lint_cases(cases: &mut Cases) {
    let schema = r#"{"type": "object", "properties": {"a": {"not": {"type": "null"}}}}"#;
    cases.sandbox.write("negation.json", schema);
    cases.run("lint", "lint negation.json --provider openai anthropic gemini");
    cases.run("lint --fix", "lint mood.json --provider anthropic --fix");
}

fn generate_cases(cases: &mut Cases) {
    cases.sandbox.copy("fixtures/models/llama", "bpe");
    cases.sandbox.write("word.gbnf", "root ::= [a-z]{20}");
    cases.sandbox.write("prompts.jsonl", "{\"prompt\": \"Hi\", \"id\": \"a\"}\n");
    cases.sandbox.write("bad.jsonl", "{\"id\": \"a\"}\n");
    let mut generate = |name: &str, arguments: &str| {
        cases.run(name, &format!("generate -m bpe --device cpu {arguments}"));
    };
    generate("generate", "word.gbnf -p Hi");
    generate("generate --stats", "word.gbnf -p Hi --stats");
    generate("generate --logprobs", "word.gbnf -p Hi --logprobs 1 --prompt-logprobs 1");
    generate("generate --prompts", "word.gbnf --prompts prompts.jsonl");
    generate("generate --prompts failed", "word.gbnf --prompts bad.jsonl");
    generate("generate cut short", "word.gbnf -p Hi --max-tokens 1 --no-token-budget");
}

fn build_cases(cases: &mut Cases) {
    cases.sandbox.copy("fixtures/tokenizers/byte-level", "project/bpe");
    cases.sandbox.write("project/grammars/mood.json", GOOD_OR_BAD);
    cases.sandbox.sgc("init project -t project/bpe").exits(0);
    let build = "build --manifest-path project/sgc.toml";
    cases.run("build", build);
    cases.run("build --check", &format!("{build} --check"));

    cases.sandbox.write("project/grammars/mood.json", GOOD_OR_FAIR);
    cases.run("build --check stale", &format!("{build} --check"));

    cases.sandbox.write("project/grammars/mood.json", GOOD_OR_BAD);
    cases.sandbox.copy("fixtures/tokenizers/sentencepiece", "project/bpe");
    cases.run("build --check new tokenizer", &format!("{build} --check"));
    cases.run("build --against outside git", &format!("{build} --against main"));

    cases.sandbox.write("project/sgc.lock", "[");
    cases.run("build bad lock", &format!("{build} --check"));
    cases.sandbox.write("project/sgc.toml", "[");
    cases.run("build bad manifest", build);
}

/// The codes that only the command gives, and that no case above does.
fn error_cases(cases: &mut Cases) {
    cases.sandbox.write("mood.gbnf", r#"root ::= "a""#);
    cases.run("error usage", "compile mood.json good.json -t bpe -o a.sgc --name a");
    cases.run("error duplicate name", "compile mood.json mood.gbnf -t bpe -o a.sgc");
    cases.run("error missing file", "sample missing.json");
    cases.run("error bad tokenizer", "compile mood.json -t mood.gbnf -o a.sgc");
    cases.run("error no weights", "generate mood.gbnf -m spm -p Hi");
    cases.run("warning unused option", "sample mood.sgc --lenient");
}

/// Runs cases in one folder, and notes what each shows.
struct Cases {
    sandbox: Sandbox,
    inventory: Inventory,
}

impl Cases {
    fn run(&mut self, name: &str, arguments: &str) {
        let run = self.sandbox.sgc(&format!("{arguments} --output-format json"));
        self.inventory.add(name, outcome_of(&run));

        let mut objects = run.json();
        // `generate --stats` prints its object to standard error.
        objects.extend(run.stderr.lines().filter_map(|line| serde_json::from_str(line).ok()));
        let mut types = FieldTypes::new();
        for object in &objects {
            let line = match object["kind"].as_str() {
                Some(kind) => format!("{name}, kind {kind}, "),
                None => format!("{name}, "),
            };
            self.add_value(&line, object, &mut types);
        }
        // All of a field's types make one fact, since a reader would not expect another type.
        for (path, types) in types {
            self.inventory.add(path, [Vec::from_iter(types).join(" or ")]);
        }
    }

    /// Notes the type of each value within `value`, under a path such as `.grammars[].name`.
    fn add_value(&mut self, path: &str, value: &Value, types: &mut FieldTypes) {
        let children: Vec<(String, &Value)> = match value {
            Value::Object(members) => {
                members.iter().map(|(key, member)| (format!("{path}.{key}"), member)).collect()
            }
            Value::Array(items) => items.iter().map(|item| (format!("{path}[]"), item)).collect(),
            _ => Vec::new(),
        };
        for (path, child) in children {
            types.entry(path.clone()).or_default().insert(type_of(child));
            let field = path.rsplit('.').next().unwrap();
            if WORD_FIELDS.contains(&field) {
                self.inventory.add(&path, [format!("is {child}")]);
            }
            self.add_value(&path, child, types);
        }
    }
}

/// The types that were seen at each path.
type FieldTypes = BTreeMap<String, BTreeSet<&'static str>>;

/// A run's exit status, and the codes of the errors, warnings and findings that it printed.
fn outcome_of(run: &Run) -> Vec<String> {
    let mut facts = vec![format!("exits with {}", run.status.unwrap())];
    for line in run.stderr.lines() {
        // A report starts as in `error[usage]: ...`.
        if let Some((start, _)) = line.split_once("]: ")
            && (start.starts_with("error[") || start.starts_with("warning["))
        {
            facts.push(format!("prints {start}]"));
        }
    }
    for object in run.json() {
        // The findings of `lint` follow the providers' rules, which change.
        if let Some(code) = object["code"].as_str()
            && object["provider"].is_null()
        {
            facts.push(format!("finds {code}"));
        }
    }
    facts
}

fn type_of(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(number) if number.is_f64() => "number",
        Value::Number(_) => "integer",
        Value::String(_) => "string",
        Value::Array(_) => "list",
        Value::Object(_) => "object",
    }
}
