use crate::Format::JsonSchema;
use crate::frontend::rules::tests::{check, fails, warns};

const SCHEMA: &str = r##"{"type": "object", "properties": {"n": {"$ref": "#/$defs/n"}}, "required": ["n"],
    "$defs": {"n": {"type": "integer"}}}"##;

#[test]
fn every_wrapper_gives_the_schema_inside_it() {
    for shape in [
        "@",
        r#"{"model": "m", "response_format": {"type": "json_schema", "json_schema": {"name": "a", "schema": @}}}"#,
        r#"{"type": "json_schema", "json_schema": {"name": "a", "strict": true, "schema": @}}"#,
        r#"{"name": "a", "strict": true, "schema": @}"#,
        r#"{"text": {"format": {"type": "json_schema", "name": "a", "schema": @}}}"#,
        r#"{"messages": [], "output_config": {"format": {"type": "json_schema", "schema": @}}}"#,
        r#"{"format": {"type": "json_schema", "schema": @}}"#,
        r#"{"generationConfig": {"responseMimeType": "application/json", "responseJsonSchema": @}}"#,
        r#"{"response_mime_type": "application/json", "response_schema": @}"#,
        r#"{"extra_body": {"structured_outputs": {"json": @, "regex": null}}}"#,
        r#"{"json": @}"#,
        r#"{"model": "m", "response_format": {"type": "text", "schema": @}}"#,
        "# saved by hand\nresponse_format:\n  type: json_schema\n  json_schema:\n    schema: @",
    ] {
        let source = shape.replace('@', &SCHEMA.replace('\n', ""));
        check(JsonSchema, &source, &[r#"{"n": 1}"#], &["{}", r#"{"n": "1"}"#]);
    }
}

#[test]
fn a_list_of_tools_is_one_call_of_any_of_them() {
    for shape in [
        r#"{"tools": [{"type": "function", "function": {"name": "f", "parameters": @}}, {"type": "function", "function": {"name": "g"}}]}"#,
        r#"[{"type": "function", "name": "f", "parameters": @}, {"type": "function", "name": "g"}]"#,
        r#"{"tools": [{"name": "f", "input_schema": @}, {"name": "g", "input_schema": {"const": {}}}]}"#,
        r#"{"tools": {"function_declarations": [{"name": "f", "parameters": @}, {"name": "g"}]}}"#,
        r#"{"jsonrpc": "2.0", "result": {"tools": [{"name": "f", "inputSchema": @}, {"name": "g"}]}}"#,
        r#"{"tools": [{"functionDeclarations": [{"name": "f", "parametersJsonSchema": @}, {"name": "g"}]}]}"#,
    ] {
        check(
            JsonSchema,
            &shape.replace('@', SCHEMA),
            &[r#"{"name": "f", "arguments": {"n": 1}}"#, r#"{"name":"g","arguments":{}}"#],
            &[
                r#"{"name": "f", "arguments": {}}"#,
                r#"{"name": "h", "arguments": {}}"#,
                r#"{"n": 1}"#,
            ],
        );
    }
    warns(
        JsonSchema,
        r#"[{"name": "f"}, {"type": "web_search"}]"#,
        &[("tool-left-out", r#"{"type": "web_search"}"#)],
    );
}

#[test]
fn tool_choice_narrows_the_request() {
    let texts = [r#"{"name": "f", "arguments": {}}"#, r#"{"name": "g", "arguments": {}}"#, "yes"];
    for (choice, allowed) in [
        (r#""tool_choice": "auto""#, 0..3),
        (r#""tool_choice": "required""#, 0..2),
        (r#""toolChoice": {"mode": "none"}"#, 2..3),
        (r#""tool_config": {"function_calling_config": {"mode": "MODE_UNSPECIFIED"}}"#, 0..3),
        (r#""tool_choice": {"type": "none"}"#, 2..3),
        (r#""tool_choice": {"type": "function", "function": {"name": "g"}}"#, 1..2),
        (r#""tool_choice": {"type": "tool", "name": "f"}"#, 0..1),
        (
            r#""toolConfig": {"functionCallingConfig": {"mode": "ANY", "allowedFunctionNames": ["g"]}}"#,
            1..2,
        ),
    ] {
        let tools = r#""tools": [{"name": "f"}, {"name": "g"}]"#;
        let source =
            format!(r#"{{{tools}, {choice}, "structured_outputs": {{"choice": ["yes"]}}}}"#);
        let refused = [&texts[..allowed.start], &texts[allowed.end..]].concat();
        check(JsonSchema, &source, &texts[allowed], &refused);
    }
}

#[test]
fn vllm_takes_every_kind_of_constraint() {
    for (settings, accepted, refused) in [
        (r#""regex": "[0-9]+""#, "12", "a"),
        (r#""grammar": "root ::= \"a\"+""#, "aa", "b"),
        (r#""grammar": "start: \"a\"+""#, "aa", "b"),
        (r#""json_object": true"#, "{}", "[]"),
        (r#""json": "{\"type\": \"null\"}""#, "null", "1"),
        (
            r#""structural_tag": "{\"format\": {\"type\": \"const_string\", \"value\": \"x\"}}""#,
            "x",
            "",
        ),
        (r#""json": {"type": "array"}, "disable_any_whitespace": true"#, "[1,2]", "[1, 2]"),
        (r#""json": {"type": "array"}, "whitespace_pattern": """#, "[1,2]", "[1, 2]"),
        (r#""json": {"type": "array"}, "whitespace_pattern": "\\s*""#, "[\n 1]", "[x]"),
        (
            r#""json": {"properties": {"a": {}}}, "disable_additional_properties": true"#,
            "{}",
            r#"{"b": 1}"#,
        ),
    ] {
        check(
            JsonSchema,
            &format!(r#"{{"structured_outputs": {{{settings}}}}}"#),
            &[accepted],
            &[refused],
        );
    }
    check(JsonSchema, r#"{"response_format": {"type": "json_object"}}"#, &["{}"], &["1"]);
}

#[test]
fn geminis_own_spelling_is_read() {
    let source = r#"{"generationConfig": {"responseSchema": {"type": "OBJECT", "pattern": null,
        "properties": {"type": {"type": "ARRAY", "max_items": "1"}, "b": {"type": "STRING", "nullable": true}},
        "required": ["type", "b"], "propertyOrdering": ["b", "type"]}}}"#;
    let refused = [r#"{"type": [], "b": null}"#, r#"{"b": "", "type": [1, 2]}"#];
    check(JsonSchema, source, &[r#"{"b": null, "type": [1]}"#], &refused);
    let source = r#"{"responseMimeType": "text/x.enum", "responseSchema": {"type": "STRING", "enum": ["a"]}}"#;
    check(JsonSchema, source, &["a"], &["\"a\""]);
}

#[test]
fn a_schema_with_a_requests_words_is_still_a_schema() {
    check(
        JsonSchema,
        r#"{"type": "null", "name": "a", "parameters": {}, "tools": []}"#,
        &["null"],
        &["{}"],
    );
    check(JsonSchema, r#"{"format": "date"}"#, &["1"], &["\"x\""]);
    check(JsonSchema, "{}", &["1"], &[""]);
}

#[test]
fn faults_are_placed_in_the_request() {
    for (source, code, place, words) in [
        (
            r#"{"model": "m", "guided_regex": "a"}"#,
            "removed-field",
            r#""guided_regex""#,
            r#""structured_outputs": {"regex""#,
        ),
        (
            r#"{"extra_body": {"guided_json": {}}}"#,
            "removed-field",
            r#""guided_json""#,
            r#"{"json""#,
        ),
        (
            r#"{"structured_outputs": {"regex": "a", "choice": ["a"]}}"#,
            "invalid-request",
            r#""structured_outputs""#,
            "exactly one",
        ),
        (r#"{"structured_outputs": {"regexp": "a"}}"#, "invalid-request", r#""regexp""#, "regex"),
        (
            r#"{"structured_outputs": {"regex": "\u00e9\\d(a)\\1"}}"#,
            "unsupported-regex",
            r"\\1",
            "#/structured_outputs/regex",
        ),
        ("structured_outputs:\n  regex: a**\n", "invalid-regex", "*", "repeat"),
        (r#"{"grammar": "root ::= \"a\"\n  item"}"#, "undefined-rule", "item", "item"),
        (
            r#"{"model": "m", "messages": []}"#,
            "invalid-request",
            r#"{"model": "m", "messages": []}"#,
            "does not constrain",
        ),
        (
            r#"{"tools": [{"name": "f"}], "response_format": {"type": "json-schema"}}"#,
            "invalid-request",
            r#""json-schema""#,
            "not a response format",
        ),
        (
            r#"{"responseJsonSchema": {}, "responseSchema": {}}"#,
            "invalid-request",
            r#""responseSchema""#,
            "twice",
        ),
        (r#"[{"name": "f"}, {"name": "f"}]"#, "invalid-request", r#""f""#, "two tools"),
        (
            r#"{"tools": [{"name": "f"}], "tool_choice": {"name": "g"}}"#,
            "invalid-request",
            r#""g""#,
            "no tool",
        ),
        (
            r#"{"type": "json_schema", "json_schema": {"name": "a"}}"#,
            "invalid-request",
            r#""json_schema""#,
            "`schema` is missing",
        ),
    ] {
        fails(JsonSchema, source, code, place, words);
    }
}

#[test]
fn built_in_tools_count_in_a_choice() {
    let request = |choice: &str| {
        let built_in = r#"{"type": "web_search"}, {"type": "bash_20250124", "name": "bash"}"#;
        let tools = format!(r#""tools": [{{"name": "f"}}, {{"name": "g"}}, {built_in}]"#);
        format!(r#"{{{tools}, "tool_choice": {choice}}}"#)
    };
    let allowed = r#"{"type": "allowed_tools", "mode": "auto",
        "tools": [{"type": "function", "name": "f"}, {"type": "web_search"}]}"#;
    let [f, g] = [r#"{"name":"f","arguments":{}}"#, r#"{"name":"g","arguments":{}}"#];
    check(JsonSchema, &request(allowed), &[f], &[g]);
    for choice in [r#"{"type": "web_search"}"#, r#"{"type": "tool", "name": "bash"}"#] {
        fails(
            JsonSchema,
            &request(choice),
            "unsupported-construct",
            r#""tool_choice""#,
            "no output",
        );
    }
    let demanded = r#"{"tools": [{"type": "web_search"}], "tool_choice": "required",
        "text": {"format": {"type": "json_object"}}}"#;
    fails(JsonSchema, demanded, "unsupported-construct", r#""required""#, "no output");
    fails(JsonSchema, &request(r#""nome""#), "invalid-request", r#""nome""#, "none");
    let unnamed = request(r#"{"type": "function"}"#);
    fails(JsonSchema, &unnamed, "invalid-request", r#""tool_choice""#, "`name` is missing");
}

#[test]
fn arguments_are_always_an_object() {
    for schema in ["{}", "true", r#"{"properties": {"a": {}}}"#] {
        check(
            JsonSchema,
            &format!(r#"{{"name": "f", "type": null, "input_schema": {schema}}}"#),
            &[r#"{"name": "f", "arguments": {"a": 1}}"#],
            &[r#"{"name": "f", "arguments": 1}"#],
        );
    }
}

#[test]
fn every_part_of_geminis_spelling_is_read() {
    for (schema, accepted, refused) in [
        (r#""type": "INTEGER", "format": "enum", "enum": ["101"]"#, "101", "\"101\""),
        (r#""type": "STRING", "enum": ["101"]"#, "\"101\"", "null"),
        (r#""type": "STRING", "enum": ["a"], "nullable": true"#, "null", "\"b\""),
        (r#""any_of": [{"type": "STRING"}], "nullable": true"#, "null", "1"),
        (r#""type": "NUMBER", "enum": [1.0]"#, "1.0", "2"),
        (r#""additional_properties": {"type": "STRING"}"#, r#"{"a":""}"#, r#"{"a":1}"#),
    ] {
        check(
            JsonSchema,
            &format!(r#"{{"responseSchema": {{{schema}}}}}"#),
            &[accepted],
            &[refused],
        );
    }
}
