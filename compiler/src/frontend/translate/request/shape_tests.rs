//! The shapes of each provider's and server's requests, and the refusal of those that are unknown.

use crate::frontend::rules::tests::{check, fails, warns};
use crate::frontend::source::Format::JsonSchema;

const SCHEMA: &str =
    r#"{"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"]}"#;

/// `shape` with [`SCHEMA`] for each `@`, and that as a string for each `%`.
fn filled(shape: &str) -> String {
    shape.replace('@', SCHEMA).replace('%', &format!("{SCHEMA:?}"))
}

fn call(name: &str, arguments: &str) -> String {
    format!(r#"{{"name": "{name}", "arguments": {arguments}}}"#)
}

#[test]
fn every_providers_answer_is_read() {
    for shape in [
        r#"{"generationConfig": {"responseMimeType": "application/json", "responseFormat": [{"image": {}}, {"text": {"mimeType": "APPLICATION_JSON", "schema": @}}]}}"#,
        r#"{"generationConfig": {"responseFormat": {"text": {"mimeType": "application/json", "schema": @}}}}"#,
        r#"{"config": {"response_format": [{"text": {"mime_type": "APPLICATION_JSON", "jsonSchema": @}}]}}"#,
        r#"{"input": "x", "response_mime_type": "application/json", "response_format": @}"#,
        r#"{"input": "x", "response_format": [{"type": "audio"}, {"type": "text", "mime_type": "application/json", "schema": @}]}"#,
        r#"{"key": "1", "request": {"generation_config": {"response_json_schema": @}}}"#,
        r#"{"custom_id": "1", "url": "/v1/responses", "body": {"text": {"format": {"type": "json_schema", "schema": @}}}}"#,
        r#"{"requests": [{"custom_id": "1", "params": {"output_config": {"format": {"type": "json_schema", "schema": @}}}}]}"#,
        r#"{"recordId": "1", "modelInput": {"outputConfig": {"textFormat": {"type": "json_schema", "structure": {"jsonSchema": {"name": "a", "schema": %}}}}}}"#,
        r#"{"model": "m", "response_format": {"type": "json_object", "json_schema": @}}"#,
        r#"{"model": "m", "format": @, "options": {"seed": 1}}"#,
        r#"{"prompt": "x", "grammar": "", "json_schema": @}"#,
        r#"{"text": "x", "sampling_params": {"temperature": 0, "regex": null, "json_schema": %}}"#,
        r#"{"json_schema": {"name": "a", "schema": @}}"#,
        r#"{"schema": @}"#,
        r#"{"name": "saved", "model": "m", "parameters": {"top_k": 1}, "completion_args": {"response_format": @}}"#,
        r#"{"structured_outputs": {"json": @, "json_object": null, "_backend": "x", "_backend_was_auto": false}}"#,
    ] {
        check(JsonSchema, &filled(shape), &[r#"{"n": 1}"#], &["{}", "1"]);
    }
    for (source, accepted, refused) in [
        (r#"{"model": "m", "format": "json"}"#, "{}", "[]"),
        (r#"{"responseFormat": [{"text": {"mimeType": "APPLICATION_JSON"}}]}"#, "[]", "x"),
        (r#"{"prompt": "x", "grammar": "root ::= \"a\""}"#, "a", "b"),
        (r#"{"model": "m", "extra_body": {"top_k": 1, "ebnf": "root ::= \"a\""}}"#, "a", "b"),
        (r#"{"model": "m", "regex": "a"}"#, "a", "b"),
    ] {
        check(JsonSchema, source, &[accepted], &[refused]);
    }
}

#[test]
fn bedrocks_tools_are_read_with_their_choice() {
    let spec = |name| {
        filled(&format!(r#"{{"toolSpec": {{"name": "{name}", "inputSchema": {{"json": @}}}}}}"#))
    };
    let tools = format!(
        r#""tools": [{}, {{"cachePoint": {{"type": "default"}}}}, {}]"#,
        spec("f"),
        spec("g")
    );
    let [f, g] = ["f", "g"].map(|name| call(name, r#"{"n": 1}"#));
    let all = format!(r#"{{"modelId": "m", "toolConfig": {{{tools}}}}}"#);
    check(JsonSchema, &all, &[&f, &g], &[&call("f", "{}")]);
    warns(JsonSchema, &all, &[]);
    let only_g =
        format!(r#"{{"toolConfig": {{{tools}, "toolChoice": {{"tool": {{"name": "g"}}}}}}}}"#);
    check(JsonSchema, &only_g, &[&g], &[&f]);
    check(JsonSchema, &spec("f"), &[&f], &[&g]);
}

#[test]
fn a_custom_tool_gives_the_texts_of_its_grammar() {
    let lark = r#"{"type": "custom", "name": "a", "format": {"type": "grammar", "syntax": "lark", "definition": "start: \"go\""}}"#;
    let regex = r#"{"type": "custom", "custom": {"name": "b", "format": {"type": "grammar", "grammar": {"syntax": "regex", "definition": "[0-9]+"}}}}"#;
    let request = |choice| {
        format!(r#"{{"tools": [{lark}, {regex}, {{"name": "f"}}], "tool_choice": {choice}}}"#)
    };
    let f = call("f", "{}");
    check(JsonSchema, lark, &["go"], &["1"]);
    check(JsonSchema, &request(r#""auto""#), &["go", "12", &f], &["stop"]);
    check(JsonSchema, &request(r#"{"type": "custom", "name": "a"}"#), &["go"], &["12", &f]);
    check(JsonSchema, &request(r#"{"type": "custom", "custom": {"name": "b"}}"#), &["12"], &["go"]);
    fails(JsonSchema, &lark.replace("lark", "peg"), "invalid-request", r#""peg""#, "`regex`");
}

#[test]
fn namespaces_and_searches_bring_tools() {
    let space = |name| {
        format!(
            r#"{{"type": "namespace", "name": "{name}", "tools": [{{"name": "get"}}, {{"name": "{name}_only"}}]}}"#
        )
    };
    let search = filled(r#"{"type": "tool_search", "execution": "client", "parameters": @}"#);
    let found = format!(
        r#"[{{"type": "tool_search_output", "tools": [{}, {{"name": "late"}}]}}]"#,
        space("a")
    );
    let names = ["a.get", "a_only", "b.get", "b_only", "late", "tool_search"];
    for (choice, allowed) in [
        (r#""auto""#, 0..6),
        (r#"{"type": "function", "name": "get", "namespace": "b"}"#, 2..3),
        (
            r#"{"type": "allowed_tools", "mode": "auto", "tools": [{"type": "namespace", "name": "a"}]}"#,
            0..2,
        ),
        (r#"{"type": "tool_search"}"#, 5..6),
    ] {
        let tools = format!("[{}, {}, {search}]", space("a"), space("b"));
        let source = format!(r#"{{"tools": {tools}, "input": {found}, "tool_choice": {choice}}}"#);
        let calls =
            names.map(|name| call(name, if name == "tool_search" { r#"{"n": 1}"# } else { "{}" }));
        let calls = calls.each_ref().map(String::as_str);
        check(
            JsonSchema,
            &source,
            &calls[allowed.clone()],
            &[&calls[..allowed.start], &calls[allowed.end..]].concat(),
        );
    }
}

#[test]
fn geminis_keywords_count_in_lower_case_and_beside_a_reference() {
    let parameters = r##"{"type": "object", "defs": {"P": {"type": "integer"}},
        "properties": {"a": {"type": "array", "max_items": 1}, "p": {"ref": "#/defs/P", "nullable": true}}}"##;
    let source =
        format!(r#"[{{"functionDeclarations": [{{"name": "f", "parameters": {parameters}}}]}}]"#);
    let [good, null, long, text] =
        [r#"{"a": [1], "p": 1}"#, r#"{"p": null}"#, r#"{"a": [1, 2]}"#, r#"{"p": ""}"#]
            .map(|it| call("f", it));
    check(JsonSchema, &source, &[&good, &null], &[&long, &text]);
    warns(JsonSchema, &source, &[]);
}

#[test]
fn what_is_not_understood_is_refused_by_its_key() {
    for (shape, key, words) in [
        (r#"[{"name": "f", "paramters": @}]"#, "paramters", "no arguments"),
        (r#"[{"name": "f", "args": [{"name": "n"}]}]"#, "args", "no arguments"),
        (r#"[{"name": "f", "schema": %}]"#, "schema", "no arguments"),
        (
            r#"[{"type": "function", "function": {"name": "f"}, "parameters": @}]"#,
            "parameters",
            "beside the name",
        ),
        (r#"{"name": "f", "arguments": @}"#, "arguments", "neither a keyword"),
        (r#"{"job": 1, "payload": {"response_format": @}}"#, "payload", "neither a keyword"),
        (r#"[{"name": "f", "args": ["n"]}]"#, "args", "no arguments"),
        (
            r#"{"name": "f", "parameters": @, "additionalProperties": false}"#,
            "parameters",
            "itself read as one",
        ),
        (
            r#"{"type": "json_schema", "json_schema": {"schema": @, "additionalProperties": false}}"#,
            "schema",
            "inner schema",
        ),
        (
            r#"{"structured_outputs": {"json": {"name": "a", "schema": @}}}"#,
            "schema",
            "inner schema",
        ),
        (
            r#"{"model": "m", "tools": [{"name": "f"}], "text": {"formt": @}}"#,
            "formt",
            "holds a schema",
        ),
        (
            r#"{"tools": [{"name": "f"}], "toolConfig": {"functionCallConfig": {"mode": "NONE"}}}"#,
            "functionCallConfig",
            "not a field",
        ),
        (r#"{"name": "app", "version": "1"}"#, "name", "neither a keyword"),
        (
            r#"{"tools": [{"name": "f"}], "respose_format": @}"#,
            "respose_format",
            "`response_format`",
        ),
        (
            r#"{"responseMimeType": "application/json", "answerShape": @}"#,
            "answerShape",
            "holds a schema",
        ),
        (r#"{"response_format": {"type": "json_object", "value": @}}"#, "value", "holds a schema"),
        (
            r#"{"tools": [{"name": "f"}], "response_format": {"value": @}}"#,
            "value",
            "holds a schema",
        ),
        (r#"{"requests": [{"params": {}}, {"params": {}}]}"#, "requests", "#/requests/0"),
        (
            r#"{"openapi": "3.1.0", "components": {"schemas": {"A": @}}}"#,
            "openapi",
            "#/components/schemas/A",
        ),
        (r#"{"swagger": "2.0", "definitions": {"A": @}}"#, "swagger", "#/definitions/A"),
    ] {
        fails(JsonSchema, &filled(shape), "invalid-request", &format!("{key:?}"), words);
    }
    let noted =
        filled(r#"[{"name": "f", "annotations": {"a": 1}, "outputSchema": @, "x-a": {"b": 1}}]"#);
    check(JsonSchema, &noted, &[&call("f", "{}")], &[]);
}

#[test]
fn a_schema_that_says_less_than_it_seems_to_gets_a_warning() {
    let time = r#"{"type": "string", "format": "time", "pattern": "^..:..$"}"#;
    let closed_base = r#"{"allOf": [{"additionalProperties": false}, {"properties": {"a": {}}}]}"#;
    for (source, code, place) in [
        (
            r#"[{"name": "f", "parameters": {"a": {"type": "string"}}}]"#,
            "ignored-keyword",
            r#""a""#,
        ),
        (r#"[{"name": "f", "parameters": {"a": "string"}}]"#, "ignored-keyword", r#""string""#),
        (r#"{"$defs": {"A": {"type": "string"}}}"#, "ignored-keyword", r#""$defs""#),
        (r#"{"type": "string", "enum": ["a"], "nullable": true}"#, "ignored-keyword", "true"),
        (&format!(r#"{{"properties": {{"a": {time}}}}}"#), "empty-property", r#""a""#),
        (closed_base, "empty-property", closed_base),
    ] {
        warns(JsonSchema, source, &[(code, place)]);
    }
    warns(JsonSchema, r#"{"properties": {"a": false, "b": {"not": {}}}}"#, &[]);
}

#[test]
fn what_common_generators_write_is_taken_with_a_warning() {
    let draft = |name| format!(r#""$schema": "http://json-schema.org/{name}/schema#""#);
    let [four, seven] = ["draft-04", "draft-07"].map(draft);
    for (keywords, place, accepted, refused) in [
        (r#""type": "object", "required": null"#, "null", "{}", "1"),
        (r#""type": "object", "properties": []"#, r#""properties""#, "{}", "1"),
        (r#""type": "array", "items": null"#, "null", "[1]", "1"),
        (&format!(r#"{seven}, "minimum": 0, "exclusiveMinimum": true"#), "true", "0.5", "0"),
        (&format!(r#"{four}, "exclusiveMaximum": 7"#), "7", "6", "7"),
    ] {
        let source = format!("{{{keywords}}}");
        check(JsonSchema, &source, &[accepted], &[refused]);
        warns(JsonSchema, &source, &[("nonstandard-keyword", place)]);
    }
}
