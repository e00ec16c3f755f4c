//! The fields of `--output-format json`. One may be added, but none removed or changed in type.

use crate::sandbox::{REVIEW, Sandbox, repository};
use crate::snapshots::assert_snapshot;
use serde_json::Value;
use std::collections::BTreeSet;

/// Adds the path and type of each value within `value`.
fn collect(path: &str, value: &Value, fields: &mut BTreeSet<(String, &'static str)>) {
    let kind = match value {
        Value::Object(members) if !path.ends_with(".options") => {
            return members.iter().for_each(|(k, v)| collect(&format!("{path}.{k}"), v, fields));
        }
        Value::Array(items) if items.first().is_some_and(Value::is_object) => {
            return items.iter().for_each(|item| collect(path, item, fields));
        }
        Value::Object(_) => "object",
        Value::Array(_) => "list",
        Value::String(_) => "string",
        Value::Number(_) => "number",
        Value::Bool(_) => "boolean",
        Value::Null => "null",
    };
    fields.insert((path.into(), kind));
}

#[test]
fn every_field_is_in_the_manual_and_in_the_snapshots() {
    let s = Sandbox::new();
    s.write("g/review.json", REVIEW);
    s.sgc("init -t bpe").exits(0);
    s.sgc("build").exits(0);
    s.edit("g/review.json", r#""bad""#, r#""bad", "mixed""#);
    let manual = std::fs::read_to_string(repository("docs/cli.md")).unwrap();
    let manual = manual.split("\n## ").find(|part| part.starts_with("JSON output")).unwrap();

    let mut listing = String::new();
    for line in [
        "compile g/review.json -t bpe -o a.sgc",
        r#"check a.sgc --text {"mood":"bad"} --text {"stars":1}"#,
        r#"explain a.sgc --text {"mood":" --token x"#,
        "sample a.sgc",
        "inspect a.sgc",
        "inspect a.sgc --dump",
        "diff target/sgc/bpe.sgc a.sgc",
        "build --check",
        "lint g/review.json --provider anthropic --fix",
        "cache stats",
    ] {
        let mut fields = BTreeSet::new();
        for object in s.sgc(&format!("{line} --output-format json")).json() {
            collect(object["kind"].as_str().unwrap_or(""), &object, &mut fields);
        }
        assert!(!fields.is_empty(), "`{line}` printed nothing");
        listing += &format!("$ sgc {line}\n");
        for (path, kind) in fields {
            let name = path.rsplit('.').next().unwrap();
            assert!(manual.contains(&format!("`{name}`")), "{line}: `{name}` is not documented");
            listing += &format!("{path}: {kind}\n");
        }
    }
    assert_snapshot("json-fields", &listing);
}
