//! Turns in tool formats: what the masks allow, and what the parser makes of it.

mod random;

use crate::{Compiled, Compiler, Diagnostic, Format, Options, Source};
use serde_json::{Value as Json, json};
use sgc_runtime::{Error, Grammar, Token, Vocabulary};

fn tool(name: &str, properties: Json, required: &[&str]) -> Json {
    let parameters = json!({"type": "object", "properties": properties, "required": required});
    json!({"name": name, "parameters": parameters})
}

fn weather() -> Json {
    let properties = json!({"city": {"type": "string"}, "days": {"type": "integer"}});
    json!([tool("weather", properties, &["city"]), {"name": "now"}])
}

/// `flags` are the format, and then any other options as `name=value`.
fn options(flags: &[&str]) -> Options {
    let mut options = Options { tool_format: Some(flags[0].into()), ..Options::default() };
    for flag in &flags[1..] {
        let (name, value) = flag.split_once('=').unwrap();
        options.set(name, value).unwrap();
    }
    options
}

fn source(request: &Json) -> Source {
    Source::new("test", Format::JsonSchema, request.to_string())
}

fn try_compile(request: &Json, flags: &[&str]) -> Result<Compiled, Diagnostic> {
    Compiler::without_tokenizer().compile(&source(request), &options(flags))
}

fn compile(request: &Json, flags: &[&str]) -> Grammar {
    try_compile(request, flags).unwrap().into_grammar()
}

#[track_caller]
fn message(grammar: &Grammar, text: &str) -> Json {
    let parsed = grammar.parse(text).unwrap_or_else(|error| panic!("{text:?}: {error}"));
    serde_json::from_str(&parsed.to_json()).unwrap()
}

/// The name and the arguments of each call.
#[track_caller]
fn calls(grammar: &Grammar, text: &str) -> Json {
    let message = message(grammar, text);
    let calls = message["tool_calls"].as_array().into_iter().flatten();
    calls.map(|call| json!([call["function"]["name"], call["function"]["arguments"]])).collect()
}

#[track_caller]
fn refuses(grammar: &Grammar, texts: &[&str]) {
    for text in texts {
        assert!(grammar.parse(text).is_err(), "{text:?} is accepted");
    }
}

const NOW: &str = "<tool_call>\n{\"name\": \"now\", \"arguments\": {}}\n</tool_call>";
const OSLO: &str =
    "<tool_call>\n{\"name\": \"weather\", \"arguments\": {\"city\": \"Oslo\"}}\n</tool_call>";

#[test]
fn each_family_of_syntax_reads_back() {
    for (format, text) in [
        (
            "hermes",
            "<tool_call>\n{\"name\": \"weather\", \"arguments\": {\"days\": 2, \"city\": \"7\"}}\n</tool_call>",
        ),
        ("llama3-json", r#"{"name": "weather", "parameters": {"city": "7", "days": 2}}"#),
        ("mistral", r#"[TOOL_CALLS]weather[ARGS]{"city": "7", "days": 2}"#),
        (
            "qwen3-coder",
            "<tool_call>\n<function=weather>\n<parameter=days>\n2\n</parameter>\n<parameter=city>\n7\n</parameter>\n</function>\n</tool_call>",
        ),
        (
            "glm",
            "<tool_call>weather<arg_key>city</arg_key><arg_value>7</arg_value><arg_key>days</arg_key><arg_value>2</arg_value></tool_call>",
        ),
        ("gemma4", r#"<|tool_call>call:weather{city:<|"|>7<|"|>,days:2}<tool_call|>"#),
        ("pythonic", "[weather(days=2, city='7')]"),
    ] {
        let grammar = compile(&weather(), &[format]);
        assert_eq!(
            calls(&grammar, text),
            json!([["weather", {"city": "7", "days": 2}]]),
            "{format}"
        );
        refuses(
            &grammar,
            &[
                &text.replace("days", "city"),
                &text.replace("days", "dais"),
                &text.replace("weather", "feather"),
            ],
        );
        // Only a start that is too short to be a call may pass, as prose.
        for (length, _) in text.char_indices() {
            match grammar.parse(&text[..length]) {
                Ok(_) => assert_eq!(calls(&grammar, &text[..length]), json!([]), "{format}"),
                Err(error) => assert!(matches!(error, Error::Unfinished), "{format}: {error}"),
            }
        }
    }
}

#[test]
fn a_turn_has_reasoning_and_prose_and_several_calls() {
    let grammar = compile(&weather(), &["hermes"]);
    let text = format!("<think>\nIt is cold.\n</think>\n\nI will look.\n{OSLO}\n{NOW}");
    let call = |name, arguments| json!({"type": "function", "function": {"name": name, "arguments": arguments}});
    let expected = json!({
        "role": "assistant",
        "content": "I will look.",
        "reasoning_content": "It is cold.",
        "tool_calls": [call("weather", json!({"city": "Oslo"})), call("now", json!({}))],
    });
    assert_eq!(message(&grammar, &text), expected);
    assert_eq!(message(&grammar, "1 < 2"), json!({"role": "assistant", "content": "1 < 2"}));
    refuses(&grammar, &["<tool_call><function=now>", "Yes.<think>", &format!("{NOW} Done.")]);
}

#[test]
fn reasoning_is_off_or_optional_or_open() {
    for (mode, accepted) in [
        ("off", [true, false, false]),
        ("optional", [true, true, false]),
        ("open", [false, true, true]),
    ] {
        let grammar = compile(&weather(), &["hermes", &format!("reasoning={mode}")]);
        let texts = ["Yes.", "<think>Hm.</think>Yes.", "Hm.</think>Yes."];
        assert_eq!(texts.map(|text| grammar.parse(text).is_ok()), accepted, "{mode}");
    }
    assert_eq!(
        try_compile(&weather(), &["llama3-json", "reasoning=open"]).unwrap_err().code(),
        "invalid-option"
    );
}

#[test]
fn the_choice_and_the_number_of_calls_are_honoured() {
    let named = json!({"type": "function", "function": {"name": "now"}});
    let texts = ["Yes.", NOW, OSLO, &format!("{NOW}\n{NOW}"), &format!("Yes.{NOW}")];
    for (fields, accepted) in [
        (json!({}), [true, true, true, true, true]),
        (json!({"tool_choice": "none"}), [true, false, false, false, false]),
        (json!({"tool_choice": "required"}), [false, true, true, true, false]),
        (json!({"tool_choice": named}), [false, true, false, false, false]),
        (json!({"toolChoice": {"auto": {}}}), [true, true, true, true, true]),
        (json!({"toolChoice": {"any": {}}}), [false, true, true, true, false]),
        (json!({"toolChoice": {"tool": {"name": "now"}}}), [false, true, false, false, false]),
        (
            json!({"tool_choice": {"type": "allowed_tools", "mode": "auto", "tools": []}}),
            [true, false, false, false, false],
        ),
        (json!({"parallel_tool_calls": false}), [true, true, true, false, true]),
        (
            json!({"tool_choice": {"type": "any", "disable_parallel_tool_use": true}}),
            [false, true, true, false, false],
        ),
        (
            json!({"tool_choice": {"type": "allowed_tools", "mode": "auto", "tools": [named]}}),
            [true, true, false, true, true],
        ),
    ] {
        let mut request = fields.clone();
        request["tools"] = weather();
        let grammar = compile(&request, &["hermes"]);
        assert_eq!(texts.map(|text| grammar.parse(text).is_ok()), accepted, "{fields}");
    }
    let misspelt = json!({"tools": weather(), "tool_choice": {"funtcion": {"name": "now"}}});
    assert!(try_compile(&misspelt, &["hermes"]).unwrap_err().message().contains("`funtcion`"));
}

#[test]
fn a_leading_space_is_no_part_of_the_turn() {
    let grammar = compile(&weather(), &["pythonic", "leading-space=true"]);
    assert_eq!(calls(&grammar, " [now()]"), json!([["now", {}]]));
    let grammar = compile(&weather(), &["hermes", "leading-space=true"]);
    let expected = json!({"role": "assistant", "content": "Yes.", "reasoning_content": "Hm."});
    assert_eq!(message(&grammar, " <think>Hm.</think>Yes."), expected);
}

#[test]
fn the_markers_around_an_answer_are_no_part_of_it() {
    for choice in ["auto", "none"] {
        let grammar = compile(&json!({"tools": weather(), "tool_choice": choice}), &["cohere-xml"]);
        assert_eq!(message(&grammar, "<|START_TEXT|>Yes.<|END_TEXT|>")["content"], "Yes.");
    }
}

#[test]
fn a_response_format_stands_beside_the_tools_and_never_passes_for_a_call() {
    let request = json!({"tools": weather(), "response_format": {"type": "json_object"}});
    let grammar = compile(&request, &["hermes"]);
    assert_eq!(message(&grammar, r#"<think>Hm.</think> {"a": 1}"#)["content"], r#" {"a": 1}"#);
    assert_eq!(calls(&grammar, NOW), json!([["now", {}]]));
    refuses(&grammar, &["Yes.", r#"{"a": "<tool_call>"}"#]);
    let grammar = compile(&request, &["llama3-json"]);
    assert_eq!(calls(&grammar, r#"{"name": "Ann", "parameters": {}}"#), json!([]));
    let call = r#"{"name": "weather", "parameters": {}}"#;
    refuses(&grammar, &[call]);
    // A server would take this for a call even though the choice rules its tool out.
    let mut narrowed = request;
    narrowed["tool_choice"] = json!({"type": "allowed_tools", "mode": "auto", "tools": ["now"]});
    refuses(&compile(&narrowed, &["llama3-json"]), &[call]);
}

#[test]
fn an_answer_that_is_not_json_cannot_stand_beside_the_tools() {
    let mut request = json!({"tools": weather(), "structured_outputs": {"regex": ".*"}});
    assert_eq!(try_compile(&request, &["hermes"]).unwrap_err().code(), "unsupported-construct");
    request["tool_choice"] = "none".into();
    assert_eq!(message(&compile(&request, &["hermes"]), "<tool_call>")["content"], "<tool_call>");
}

/// A call in GLM's format, with one argument.
fn glm_call(value: &str) -> String {
    format!("<tool_call>f<arg_key>a</arg_key><arg_value>{value}</arg_value></tool_call>")
}

#[test]
fn every_keyword_holds_inside_a_raw_string_and_none_reads_as_another_type() {
    for (schema, accepted, refused) in [
        (
            json!({"type": "string"}),
            json!({" a\n\"\\": " a\n\"\\", "null": "null", "": ""}),
            &["a</arg_value>", "</tool_call>"][..],
        ),
        (
            json!({"type": "string", "minLength": 2, "maxLength": 3}),
            json!({"é<": "é<"}),
            &["a", "abcd"],
        ),
        (json!({"type": "string", "pattern": "^[0-9]+$"}), json!({"12": "12"}), &["1a", " 12"]),
        (
            json!({"type": "string", "format": "date"}),
            json!({"0001-01-01": "0001-01-01"}),
            &["0000-01-01", "2026-02-30"],
        ),
        (
            json!({"type": "string", "format": "date-time"}),
            json!({"2016-12-31T23:59:59Z": "2016-12-31T23:59:59Z"}),
            &["0000-12-31T23:59:59Z", "2016-12-31T23:59:60Z"],
        ),
        (json!({"enum": ["a b", 1]}), json!({"a b": "a b", "1": 1}), &[" a b", "\"a b\""]),
        (
            json!({"type": ["string", "null"]}),
            json!({"null": null, "12": "12"}),
            &["NULL", " null"],
        ),
        (
            json!({"type": ["string", "integer"], "minimum": 20}),
            json!({"20": 20, "1a": "1a"}),
            &["12", "+7"],
        ),
        (
            json!({"type": "array", "items": {"type": "string"}, "uniqueItems": true}),
            json!({r#"["a", "b"]"#: ["a", "b"]}),
            &[r#"["a", "a"]"#, r#"["</arg_value>"]"#],
        ),
        (json!({}), json!({"12": 12, "[1": "[1", "{}": {}}), &["</arg_value>"]),
    ] {
        let grammar = compile(&json!([tool("f", json!({"a": schema}), &["a"])]), &["glm"]);
        for (text, value) in accepted.as_object().unwrap() {
            assert_eq!(calls(&grammar, &glm_call(text)), json!([["f", {"a": value}]]), "{schema}");
        }
        refused.iter().for_each(|text| refuses(&grammar, &[&glm_call(text)]));
    }
}

#[test]
fn a_string_in_a_cdata_section_cannot_look_like_another_type() {
    let properties = json!({"x": {"type": ["string", "boolean", "array"]}});
    let grammar = compile(&json!([tool("f", properties, &["x"])]), &["minicpm5"]);
    let call = |text: &str| {
        format!(r#"<function name="f"><param name="x"><![CDATA[{text}]]></param></function>"#)
    };
    assert_eq!(calls(&grammar, &call("a < b")), json!([["f", {"x": "a < b"}]]));
    refuses(&grammar, &[&call("true"), &call("\n[\"a\"]")]);
}

#[test]
fn objects_are_closed_but_dictionaries_are_not() {
    for (schema, is_open) in [
        (json!({"type": "object", "properties": {"x": {}}}), false),
        (json!({"allOf": [{"type": "object"}, {"properties": {"x": {}}}]}), false),
        (json!({"type": "object", "properties": {"x": {}}, "additionalProperties": true}), true),
        (json!({"type": "object"}), true),
        (json!({"type": "object", "required": ["x"]}), true),
        (json!({"type": "object", "propertyNames": {"maxLength": 1}}), true),
    ] {
        let tools = json!([tool("f", json!({"a": schema}), &["a"])]);
        let text = glm_call(r#"{"y": 1, "x": 2}"#);
        assert_eq!(compile(&tools, &["glm"]).parse(&text).is_ok(), is_open, "{schema}");
        assert!(compile(&tools, &["glm", "open-objects=true"]).parse(&text).is_ok(), "{schema}");
    }
    refuses(&compile(&json!([tool("f", json!({}), &[])]), &["glm"]), &[&glm_call("1")]);
}

#[test]
fn the_declared_order_can_be_asked_for_and_is_recorded() {
    let grammar = compile(&weather(), &["pythonic", "key-order=declared"]);
    refuses(&grammar, &["[weather(days=2, city='a')]"]);
    let (_, recorded) = Source::recorded(&grammar.info().unwrap()).unwrap();
    assert!(!recorded.has_any_order());
}

#[test]
fn an_error_names_its_tool_and_lenient_keeps_the_others() {
    for bad in [
        tool("bad", json!({"a": {"type": "strnig"}}), &[]),
        tool("bad", json!({"a": {"const": "</tool_call>"}}), &["a"]),
        json!({"name": "bad", "parameters": {"type": "string"}}),
        json!({"name": "bad\"name"}),
    ] {
        let tools = json!([bad, {"name": "now"}]);
        let error = try_compile(&tools, &["hermes"]).unwrap_err();
        assert!(
            error.message().starts_with("in the tool `bad") && error.span().is_some(),
            "{error}"
        );
        let compiled = try_compile(&tools, &["hermes", "lenient=true"]).unwrap();
        assert_eq!(
            Vec::from_iter(compiled.warnings().iter().map(|it| it.code())),
            ["tool-left-out"]
        );
        assert_eq!(calls(compiled.grammar(), NOW), json!([["now", {}]]));
        assert!(try_compile(&json!([bad]), &["hermes", "lenient=true"]).is_err());
    }
}

#[test]
fn what_a_notation_cannot_write_is_left_out_with_a_warning() {
    for key in ["user-name", "from"] {
        let tools = json!([tool("f", json!({key: {}, "size": {}}), &[])]);
        let compiled = try_compile(&tools, &["pythonic"]).unwrap();
        assert_eq!(Vec::from_iter(compiled.warnings().iter().map(|it| it.code())), ["unwritable"]);
        assert_eq!(calls(compiled.grammar(), "[f(size=None)]"), json!([["f", {"size": null}]]));
    }
    for (name, is_writable) in [("import", false), ("a.del", false), ("imports.delete", true)] {
        let compiled = try_compile(&json!([{"name": name}]), &["pythonic"]);
        assert_eq!(compiled.is_ok(), is_writable, "{name}");
    }
}

#[test]
fn a_marker_that_is_a_token_has_to_be_that_token() {
    let bytes = (0..=255).map(|byte| Token::Text(vec![byte]));
    let markers = [
        Token::Special("<end>".into()),
        Token::Text("<tool_call>".into()),
        Token::Special("</tool_call>".into()),
    ];
    let vocabulary = Vocabulary::new(bytes.chain(markers), &[256]).unwrap();
    let compiled = Compiler::new(&vocabulary).compile(&source(&weather()), &options(&["glm"]));
    let grammar = compiled.unwrap().into_grammar();
    let mut matcher = grammar.matcher();
    assert!(matcher.accept_bytes(b"<tool_call>").is_err());
    matcher.accept_token(257).unwrap();
    matcher.accept_bytes(b"now").unwrap();
    assert!(matcher.accept_bytes(b"</").is_err() && matcher.accept_token(258).is_ok());
    assert_eq!(calls(&grammar, "<tool_call>now</tool_call><end>"), json!([["now", {}]]));
}

#[test]
fn a_new_format_is_a_short_description() {
    let description = r#"
call: "<invoke name=\"${name}\">${arguments}</invoke>"
arguments:
  object: "${members}"
  member: "<arg name=\"${key}\">${value}</arg>"
  separator: "\n"
  keys: "${text}"
  strings: "${text}"
  nested: json
"#;
    let text = "Look: <invoke name=\"weather\"><arg name=\"days\">2</arg>\n<arg name=\"city\">Oslo</arg></invoke>";
    let grammar = compile(&weather(), &[description]);
    assert_eq!(calls(&grammar, text), json!([["weather", {"city": "Oslo", "days": 2}]]));
    for (from, to, words) in [
        ("${name}", "name", "line 2: the pattern"),
        ("nested: json", "nested: jsno", "line 9: nothing that is built in"),
        ("separator", "seperator", "line 6"),
        ("${value}</arg>", "${value}", "nothing ends this raw string"),
    ] {
        let error = try_compile(&weather(), &[&description.replace(from, to)]).unwrap_err();
        assert!(error.message().contains(words), "{error}");
    }
    assert!(try_compile(&weather(), &["hermse"]).unwrap_err().help().unwrap().contains("hermes"));
}

#[test]
fn a_description_that_could_be_misread_is_refused() {
    for (fields, words) in [
        (r#"arguments: {separator: " "}"#, "`separator` needs some text"),
        (r#"arguments: {member: "${key}:${value};", separator: ""}"#, "`item` needs some text"),
        (r#"arguments: {"true": "1"}"#, "`true` has a word"),
        (r#"arguments: {"false": "no", "null": "no"}"#, "`null` has a word"),
        (r#"arguments: {object: "${members}"}"#, "`object` needs an opening"),
        (r#"arguments: {object: "[${members}]"}"#, "`object` needs an opening"),
        (r#"calls: "<calls>${calls}${text}""#, "have to begin with fixed text"),
    ] {
        let description =
            ["call: ${name}(${arguments})", "content: ''", "answer: <a>${text}", fields];
        let error = try_compile(&weather(), &[&description.join("\n")]).unwrap_err();
        assert!(error.message().contains(words), "{fields}: {error}");
    }
}

#[test]
fn prose_after_the_calls_cannot_pass_for_another() {
    let description = "call: <f>${name}${arguments}\ncalls: <calls>${calls}${text}";
    let grammar = compile(&weather(), &[description]);
    assert_eq!(message(&grammar, "<calls><f>now{} Done.")["content"], " Done.");
    refuses(&grammar, &["<calls><f>now{}<f>weather{}"]);
}

/// A template that writes each call as `call`, and ends its prompt with `prompt`.
fn template(call: &str, prompt: &str) -> String {
    let call = call
        .replace("NAME", "{{ c.function.name }}")
        .replace("ARGUMENTS", "{{ c.function.arguments | tojson }}");
    let calls = ["{% for c in m.tool_calls or [] %}", &call, "{% endfor %}"].concat();
    let prompt = ["{% if add_generation_prompt %}<|assistant|>", prompt, "{% endif %}"].concat();
    [
        "{% for m in messages %}<|{{ m.role }}|>{{ m.content }}",
        &calls,
        "<|stop|>{% endfor %}",
        &prompt,
    ]
    .concat()
}

#[test]
fn auto_goes_by_what_the_template_writes() {
    let settled = |template: &str| {
        let compiler = Compiler::without_tokenizer().with_chat_template(Some(template));
        let compiled = compiler.compile(&source(&weather()), &options(&["auto"]));
        let info = compiled.map_err(|error| error.code().to_owned())?.grammar().info().unwrap();
        let (_, options) = Source::recorded(&info).unwrap();
        Ok(format!("{} {}", options.tool_format.unwrap(), options.reasoning))
    };
    let hermes = r#"<tool_call>{"name": "NAME", "arguments": ARGUMENTS}</tool_call>"#;
    for (call, prompt, expected) in [
        (hermes, "", Ok("hermes off")),
        (hermes, "{# <think></think> #}", Ok("hermes optional")),
        (hermes, "<think>", Ok("hermes open")),
        (hermes, "<think></think>", Ok("hermes off")),
        ("[TOOL_CALLS]NAME[ARGS]ARGUMENTS", "", Ok("mistral off")),
        (&hermes.replace("arguments", "args"), "", Err("unknown-tool-format")),
        (&format!("<calls>{hermes}"), "", Err("unknown-tool-format")),
        (&format!("{hermes}</calls>"), "", Err("unknown-tool-format")),
        ("", "", Err("unknown-tool-format")),
        ("{% broken", "", Err("unknown-tool-format")),
    ] {
        assert_eq!(
            settled(&template(call, prompt)).as_deref().map_err(String::as_str),
            expected,
            "{call} {prompt}"
        );
    }
    assert_eq!(try_compile(&weather(), &["auto"]).unwrap_err().code(), "needs-tokenizer");
}
