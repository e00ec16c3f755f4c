//! The `breaking` gate, what reports open with, and what `sgc init` starts a project with.

use crate::sandbox::Sandbox;
use serde_json::{Value, json};

/// An open object with a string for each key. A key that ends in `?` is optional.
fn object(keys: &str) -> Value {
    let mut schema = json!({"type": "object", "properties": {}, "required": []});
    for key in keys.split(' ') {
        schema["properties"][key.trim_end_matches('?')] = json!({"type": "string"});
    }
    schema["required"] = keys.split(' ').filter(|key| !key.ends_with('?')).collect();
    schema
}

fn pair(old: &Value, new: &Value) -> Sandbox {
    let s = Sandbox::new();
    s.write("old.json", old.to_string());
    s.write("new.json", new.to_string());
    s
}

#[test]
fn breaking_is_wider_with_both_sides_closed() {
    for (old, new, wider, breaking) in [
        ("a", "a b", 0, 1),
        ("a", "a b?", 0, 1),
        ("a b", "a", 1, 1),
        ("a b?", "a", 1, 0),
        ("a b?", "a b", 0, 0),
        ("a", "b", 1, 1),
    ] {
        let [old, new] = [old, new].map(object);
        let as_tools = |schema: &Value| json!([{"name": "f", "parameters": schema}]);
        let s = pair(&old, &new);
        s.sgc("diff old.json new.json --fail-on wider").exits(wider);
        s.sgc("diff old.json new.json --fail-on wider --closed-objects").exits(breaking);
        s.sgc("diff old.json new.json --fail-on breaking").exits(breaking);
        let line = &s.sgc("diff old.json new.json --output-format json").json()[0];
        assert_eq!(line["breaking"], breaking == 1);

        s.sgc("compile old.json -t bpe -o old.sgc").exits(0);
        s.sgc("diff old.sgc new.json --fail-on breaking").exits(breaking);
        let tools = pair(&as_tools(&old), &as_tools(&new));
        tools.sgc("diff old.json new.json --fail-on breaking").exits(breaking);
    }
}

#[test]
fn the_examples_of_a_rename_have_each_sides_own_keys() {
    for (old, new) in [("id name", "id label"), ("id name?", "id label?")] {
        let s = pair(&object(old), &object(new));
        let text = s.sgc("diff old.json new.json").exits(0).stdout;
        let examples: Vec<_> = text.lines().filter(|line| line.contains(" only ")).collect();
        let expected =
            [r#"  - only old: {"id":"","name":""}"#, r#"  + only new: {"id":"","label":""}"#];
        assert_eq!(examples, expected, "{text}");
        // In JSON each example stays one that the other side refuses.
        let line = &s.sgc("diff old.json new.json --output-format json").json()[0];
        let example = serde_json::from_str(line["only_new"][0].as_str().unwrap()).unwrap();
        assert!(jsonschema::is_valid(&object(new), &example));
        assert!(!jsonschema::is_valid(&object(old), &example));
        assert_eq!(line["declared"]["only_new"], json!([r#"{"id":"","label":""}"#]));
    }
}

#[test]
#[cfg(unix)]
fn a_report_opens_with_what_failed_and_mentions_descriptions() {
    let s = Sandbox::new();
    s.write("sgc.toml", "sources = [\"schemas\"]\n[tokenizers]\nbpe = \"bpe\"");
    s.write("schemas/a.json", r#"{"$ref": "../shared.json", "description": "First"}"#);
    s.write("shared.json", r#"{"properties": {"x": {"description": "In euros"}}}"#);
    s.write("schemas/b.json", object("id").to_string());
    s.shell("sgc build && git init -q && git add -A && git commit -qm start").exits(0);
    s.edit("schemas/a.json", "First", "Second");
    s.edit("shared.json", "euros", "cents");
    let gate = "build --quiet --against HEAD --fail-on breaking";
    s.sgc(&format!("{gate} --check"))
        .exits(0)
        .says("1 grammar changed. The `breaking` gate passes.")
        .says(r#"description of #: "First" -> "Second""#)
        .says(r#"shared.json#/properties/x: "In euros" -> "In cents""#);

    s.write("schemas/b.json", object("id reason").to_string());
    let text = s.sgc(gate).exits(1).stdout;
    assert!(
        text.starts_with(
            "2 grammars changed. The `breaking` gate fails on:\n  b in schemas/b.json\n"
        ),
        "{text}"
    );
    let markdown = s.sgc(&format!("{gate} --output-format markdown")).exits(1).stdout;
    assert_eq!(markdown.lines().nth(3), Some("- ` b ` in ` schemas/b.json `"));
    let github = s.sgc(&format!("{gate} --output-format github")).exits(1).stdout;
    assert!(github.starts_with("::error file=schemas/b.json,title=sgc gate::"), "{github}");
    let lines = s.sgc(&format!("{gate} --output-format json")).exits(1).json();
    let failed: Vec<_> = lines.iter().filter(|line| line["fails_gate"] == true).collect();
    assert_eq!((failed.len(), &failed[0]["file"]), (1, &json!("schemas/b.json")));
    s.sgc("build --against HEAD --fail-on wider").exits(0).says("so it is breaking");
}

#[test]
fn init_closes_objects_and_closing_warns_where_it_empties_one() {
    let s = Sandbox::new();
    s.write("schemas/a.json", r#"{"type": "object", "properties": {"meta": {"type": "object"}}}"#);
    s.sgc("init -t bpe").exits(0);
    s.sgc("build").exits(0).says("warning[empty-object]").says("#/properties/meta");
    s.sgc(r#"check target/sgc/bpe.sgc --text {"junk":1}"#).exits(1);
    s.edit("schemas/a.json", r#""object"}}"#, r#""object", "additionalProperties": true}}"#);
    s.sgc("build --deny warnings").exits(0);
}

#[test]
fn init_gives_every_source_a_name_of_its_own() {
    let s = Sandbox::new();
    for path in ["a/order.json", "b/order.json", "b/Order.yaml", "order.json", "a-order.json"] {
        s.write(path, object("id").to_string());
    }
    s.write("order.gbnf", r#"root ::= "x""#);
    s.write(
        "api.yaml",
        "openapi: 3.1.0\ncomponents: {schemas: {order: {const: 1}, Id: {const: 2}}}",
    );
    s.sgc("init -t bpe").exits(0).says("8 sources");
    let names = s.sgc("build --output-format json").exits(0).json()[0]["grammars"].take();
    let expected = [
        "a-order",
        "a-order-2",
        "Id",
        "api-order",
        "b-Order",
        "b-order-2",
        "order-gbnf",
        "order-json",
    ];
    assert_eq!(names, json!(expected));
}
