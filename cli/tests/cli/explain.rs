//! `sgc explain`, and the causes that `sgc check` names.

use crate::sandbox::{Sandbox, repository};
use serde_json::{Value, json};

const ORDER: &str = r##"{
  "type": "object",
  "properties": {
    "id": {"type": "integer", "maximum": 99},
    "items": {"type": "array", "maxItems": 2, "items": {"$ref": "#/$defs/Item"}},
    "pay": {"anyOf": [
      {"properties": {"by": {"const": "card"}, "pin": {"type": "integer"}}},
      {"properties": {"by": {"const": "cash"}, "note": {"maxLength": 2}}}]}
  },
  "required": ["id"],
  "$defs": {"Item": {"type": "object", "additionalProperties": false, "properties": {
    "sku": {"type": "string", "pattern": "^[A-Z]+$"}}}}
}"##;

fn sandbox() -> Sandbox {
    let s = Sandbox::new();
    s.write("order.json", ORDER);
    s
}

fn json_of(s: &Sandbox, command: &str, text: &str) -> Value {
    s.sgc_with(command, &["--output-format", "json", "--text", text], b"").json().remove(0)
}

fn column(rows: &Value, key: &str) -> Value {
    rows.as_array().unwrap().iter().map(|row| row[key].clone()).collect()
}

#[test]
fn a_json_text_has_a_path_with_source_lines() {
    let s = sandbox();
    s.sgc("compile order.json -t bpe -o order.sgc").exits(0);
    for grammar in ["order.json", "order.sgc"] {
        let found = json_of(&s, &format!("explain {grammar}"), r#"{"id":1,"items":[{},{"sku":"A"#);
        assert_eq!([&found["status"], &found["path"]], ["unfinished", "$.items[1].sku"]);
        assert_eq!(column(&found["stack"], "line"), json!([1, 5, 11, 12]));
        assert_eq!(found["expected"], json!([r#"one of ["A-Z]"#]));
    }
}

#[test]
fn another_text_has_a_stack_of_rules() {
    let s = Sandbox::new();
    s.write(
        "a.gbnf",
        "root ::= list\nlist ::= \"(\" (list | word)* \")\"\nword ::= \"yes\" | \"no\"",
    );
    let found = json_of(&s, "explain a.gbnf", "((no)(y");
    assert_eq!(column(&found["stack"], "name"), json!(["root", "list", "list", "word"]));
    assert_eq!(column(&found["stack"], "line"), json!([1, 2, 2, 3]));

    s.write(
        "b.lark",
        "start: sum\nsum: NUMBER | sum \"+\" NUMBER\nNUMBER: /[0-9]+/\n%ignore \" \"",
    );
    let names = |text| column(&json_of(&s, "explain b.lark", text)["stack"], "name");
    assert_eq!(names("1 + 2"), json!(["start", "sum", "NUMBER"]));
    assert_eq!(names("1 + "), json!(["start", "sum"]));
    s.sgc_with("explain a.gbnf --text", &[&"(".repeat(20_000)], b"").exits(0).says(" more)");
}

#[test]
fn a_rejection_names_its_keyword_or_its_only_fault() {
    let s = sandbox();
    for (text, keyword, causes) in [
        (r#"{"id":100}"#, "maximum", "keyword"),
        (r#"{"id":"1"}"#, "type", "keyword"),
        (r#"{"items":[]}"#, "required", "keyword"),
        (r#"{"id":1,"items":[{},{},{}]}"#, "maxItems", "keyword"),
        (r#"{"id":1,"items":[{"sku":"a"}]}"#, "pattern", "keyword"),
        (r#"{"id":1,"items":[{"x":1}]}"#, "additionalProperties", "keyword"),
        (r#"{"id":1,"pay":{"by":"cash","note":"abc"}}"#, "maxLength", "keyword"),
        (r#"{"id":1,"pay":{"by":"cheque"}}"#, "anyOf", "keyword"),
        (r#"{"items":[],"id":1}"#, "", "key-order"),
        (r#"{"id":   1}"#, "", "whitespace"),
        (r#"{"items":  [],"id":1}"#, "", "key-order whitespace"),
        (r#"{"id":1,"junk":2}"#, "", "closed-objects"),
        (r#"{"id":1,"id":2}"#, "", "repeated-key"),
        (r#"{"id":1e1}"#, "", "spelling"),
        (r#"{'id':1}"#, "", "not-json"),
    ] {
        let found = json_of(&s, "check order.json --closed-objects", text);
        assert_eq!(found["keyword"].as_str().unwrap_or_default(), keyword, "{text}: {found}");
        assert_eq!(found["causes"], causes.split(' ').collect::<Value>(), "{text}: {found}");
    }
    let check = |text| s.sgc_with("check order.json --text", &[text], b"").exits(1);
    check(r#"{"items":[],"id":1}"#).says("only key order is at fault");
    check(r#"{"id":100}"#).says("$.id breaks `maximum`").says("order.json:4: ");
    assert!(!check(r#"{"items":[],"id":100}"#).stdout.contains("only"));
}

#[test]
fn a_rejection_shows_whole_words_and_the_rule() {
    let sql = repository("grammars/sql-select.gbnf");
    let run =
        Sandbox::new().sgc_with("check", &[sql.to_str().unwrap(), "--text", "SELECT DAY"], b"");
    run.exits(1).says("expected `DISTINCT`, found `DAY`, in the rule `select`");
}

#[test]
fn a_tool_call_is_explained_by_its_own_schema() {
    let s = Sandbox::new();
    s.write(
        "tools.json",
        format!(r#"[{{"name": "ping"}}, {{"name": "buy", "parameters": {ORDER}}}]"#),
    );
    let call = r#"{"name": "buy", "arguments": {"id": 100}}"#;
    assert_eq!(json_of(&s, "check tools.json", call)["keyword"], "maximum");
    let turn =
        json_of(&s, "explain tools.json --tool-format hermes", &format!("<tool_call>\n{call}"));
    assert_eq!(turn["path"], "$.tool_calls[0].function.arguments.id");
    assert!(column(&turn["stack"], "name").to_string().contains("call-buy"), "{turn}");
}

#[test]
fn a_token_is_named_by_its_text_or_its_id() {
    let s = sandbox();
    let token = |flags: &str| {
        json_of(&s, &format!("explain order.json {flags}"), r#"{"id":1"#)["token"].take()
    };
    assert_eq!(token("--token 7")["allowed"], true);
    let masked = token("--token 23");
    assert_eq!(
        (&masked["allowed"], &masked["rejection"]["keyword"]),
        (&json!(false), &json!("maximum"))
    );
    assert!(masked["rejection"]["message"].as_str().unwrap().starts_with("`2` fits, but then"));

    let id = token("-t bpe --token-text 7")["id"].take();
    assert_eq!(token(&format!("-t bpe --token {id}"))["text"], "7");
    s.sgc("compile order.json -t bpe -o order.sgc").exits(0);
    let end = s.sgc("inspect order.sgc --output-format json").json()[0]["end_tokens"][0].take();
    s.sgc(&format!("explain order.sgc --text {{ --token {end}")).exits(0).says("not complete yet");
    s.sgc("explain order.sgc --token 999999").exits(2).says("no token 999999");
    s.sgc("explain order.sgc --text x").exits(1).says("rejected at byte 0");
}
