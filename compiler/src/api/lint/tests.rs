use super::Provider::{self, Anthropic, Gemini, OpenAi};
use super::{check, fix};
use crate::diff::{Side, Verdict, compare};
use crate::{Format, Options, Source};
use serde_json::{Map, Value, json};

fn source(schema: &Value) -> Source {
    Source::new("test", Format::JsonSchema, schema.to_string())
}

/// Each finding as "class code pointer".
fn findings(schema: &Value, provider: Provider) -> Vec<String> {
    let findings = check(&source(schema), provider).unwrap();
    let lines = findings.iter().map(|finding| {
        let found = finding.diagnostic();
        assert!(found.help().is_some() && found.span().is_some(), "{found}");
        format!(
            "{} {} #{}",
            finding.class().name(),
            found.code(),
            found.pointer().unwrap_or_default()
        )
    });
    lines.collect()
}

fn strict(properties: Value) -> Value {
    let names = Vec::from_iter(properties.as_object().unwrap().keys().cloned());
    json!({"type": "object", "properties": properties, "required": names, "additionalProperties": false})
}

fn numbered(count: usize, schema: &Value) -> Value {
    Map::from_iter((0..count).map(|i| (format!("p{i}"), schema.clone()))).into()
}

#[test]
fn each_provider_judges_by_its_own_table() {
    let (keyword, string) = ("unsupported-keyword", json!({"type": "string"}));
    // A property's schema, the code and place of the finding, and its class for each provider.
    for (mut schema, code, place, classes) in [
        (json!({"type": "string", "title": "t", "format": "date"}), "", "", ["", "", ""]),
        (strict(json!({"not": string, "minimum": string})), "", "", ["", "", ""]),
        (json!({"minimum": 1}), keyword, "/minimum", ["", "rejected", ""]),
        (
            json!({"maxLength": 9}),
            keyword,
            "/maxLength",
            ["undocumented", "rejected", "unenforced"],
        ),
        (json!({"minItems": 1}), "", "", ["", "", ""]),
        (json!({"minItems": 2}), keyword, "/minItems", ["", "rejected", ""]),
        (json!({"not": string}), keyword, "/not", ["rejected", "rejected", "unenforced"]),
        (json!({"oneOf": [string]}), keyword, "/oneOf", ["rejected", "rejected", "unenforced"]),
        (json!({"allOf": [string]}), keyword, "/allOf", ["rejected", "", "unenforced"]),
        (json!({"pattern": "[(?=\\b]\\\\b"}), keyword, "/pattern", ["", "", "unenforced"]),
        (json!({"default": {"not": 1}}), "unknown-keyword", "/default", ["undocumented", "", ""]),
        (json!({"format": "uri"}), "unsupported-format", "/format", ["rejected", "", ""]),
        (json!({"type": "object"}), "open-object", "", ["rejected", "rejected", ""]),
        (json!({"items": {"$ref": "#"}}), "recursion", "/items/$ref", ["", "rejected", "rejected"]),
        (json!({"$ref": "other.json"}), "external-ref", "/$ref", ["rejected"; 3]),
        (
            json!({"type": "string", "anyOf": [string]}),
            "unsupported-combination",
            "/anyOf",
            ["", "rejected", ""],
        ),
    ] {
        if schema.get("type").or(schema.get("$ref")).is_none() {
            schema["type"] = "null".into();
        }
        for (&provider, class) in Provider::ALL.iter().zip(classes) {
            let expected =
                (!class.is_empty()).then(|| format!("{class} {code} #/properties/a{place}"));
            assert_eq!(
                findings(&strict(json!({"a": schema})), provider),
                Vec::from_iter(expected),
                "{provider}"
            );
        }
    }
}

#[test]
fn structure_is_checked() {
    let tree = json!({"properties": {"next": {"$ref": "#"}}, "additionalProperties": false});
    assert_eq!(findings(&tree, Gemini), [""; 0]);
    assert_eq!(
        findings(&tree, OpenAi),
        ["rejected root-not-object #", "rejected optional-property #/properties/next"]
    );
    let described =
        json!({"$ref": "#/$defs/a%20b", "title": "t", "$defs": {"a b": {"enum": [[]]}}});
    assert_eq!(
        findings(&described, Gemini),
        [
            "rejected unsupported-combination #/title",
            "undocumented unsupported-value #/$defs/a b/enum/0"
        ]
    );
    assert_eq!(findings(&described, Anthropic), ["rejected unsupported-value #/$defs/a b/enum"]);
    for pattern in ["(a)\\1", "\\bx", "(?<!a)b"] {
        assert_eq!(
            findings(&json!({"pattern": pattern}), Anthropic),
            ["rejected unsupported-pattern #/pattern"]
        );
    }
    assert_eq!(findings(&json!(true), OpenAi), ["rejected root-not-object #"]);
    assert_eq!(findings(&json!({"regex": "a"}), OpenAi), ["rejected not-a-schema #"]);
    assert_eq!(
        check(&source(&json!({"type": "strng"})), OpenAi).unwrap_err().code(),
        "invalid-schema"
    );
}

#[test]
fn limits_hold_up_to_their_last_value() {
    let string = json!({"type": "string"});
    let tool =
        |i| json!({"name": format!("t{i}"), "strict": true, "input_schema": strict(json!({}))});
    let values = |count, width| {
        strict(json!({"a": {"enum": Vec::from_iter((0..count).map(|i| format!("{i:width$}")))}}))
    };
    type OfSize<'a> = &'a dyn Fn(usize) -> Value;
    let cases: [(Provider, usize, OfSize); 8] = [
        (OpenAi, 10, &|n| (0..n).fold(string.clone(), |inner, _| strict(json!({"a": inner})))),
        (OpenAi, 5_000, &|n| strict(numbered(n, &string))),
        (OpenAi, 1_000, &|n| values(n, 1)),
        (OpenAi, 250, &|n| values(n, 61)),
        (OpenAi, 120_000, &|n| strict(json!({"a": {"const": "é".repeat(n - 1)}}))),
        (Anthropic, 20, &|n| (0..n).map(tool).collect()),
        (
            Anthropic,
            24,
            &|n| json!({"properties": numbered(n, &string), "additionalProperties": false}),
        ),
        (Anthropic, 16, &|n| strict(numbered(n, &json!({"type": ["string", "null"]})))),
    ];
    for (provider, limit, schema) in cases {
        assert_eq!(findings(&schema(limit), provider), [""; 0], "{limit}");
        assert!(
            findings(&schema(limit + 1), provider)[0].starts_with("rejected over-limit"),
            "{limit}"
        );
    }
}

#[test]
fn a_fix_makes_a_request_strict() {
    let pet = |kind| json!({"type": "object", "properties": {"kind": {"const": kind}}, "required": ["kind"]});
    let schema = json!({"type": "object", "$defs": {"cat": pet("cat")}, "properties": {
        "size": {"type": "string", "enum": ["s", "l"]},
        "cat": {"$ref": "#/$defs/cat", "description": "d"},
        "pet": {"oneOf": [{"$ref": "#/$defs/cat"}, pet("dog")]},
    }});
    let fixed =
        fix(&source(&json!({"name": "n", "schema": schema})), &[OpenAi, Anthropic]).unwrap();
    let request: Value = fixed.source().text().parse().unwrap();
    assert_eq!([OpenAi, Anthropic].map(|provider| findings(&request, provider).len()), [0, 0]);
    assert!(
        fixed
            .changes()
            .contains(&"#/schema: `size` is now required, and null where it was left out".into())
    );
    assert!(fix(fixed.source(), &[OpenAi]).unwrap().changes().is_empty());
    for (value, is_valid) in [
        (json!({"size": null, "cat": null, "pet": null}), true),
        (json!({"size": "s", "cat": {"kind": "cat"}, "pet": {"kind": "dog"}}), true),
        (json!({"size": "m", "cat": null, "pet": null}), false),
        (json!({"size": null, "cat": null, "pet": {"kind": "dog", "age": 1}}), false),
        (json!({}), false),
    ] {
        assert_eq!(jsonschema::is_valid(&request["schema"], &value), is_valid, "{value}");
    }
}

#[test]
fn a_fix_leaves_alone_what_it_would_break() {
    let part = |name: &str| json!({"properties": {name: {}}});
    for schema in [
        json!({"type": "object"}),
        json!({"type": "object", "additionalProperties": {"type": "integer"}}),
        json!({"allOf": [{"$ref": "#/$defs/a"}, part("b")], "$defs": {"a": part("a")}}),
        json!({"not": part("a")}),
        json!({"oneOf": [{"type": "integer"}, {"type": "number"}]}),
        json!({"minimum": 1, "format": "uri"}),
        json!({"oneOf": [{"enum": [1]}, {"enum": [1.0]}]}),
        json!({"properties": {"a": {}}, "enum": [{}, {"b": 1}]}),
    ] {
        let fixed = fix(&source(&schema), Provider::ALL).unwrap();
        assert_eq!(
            (fixed.source().text().parse::<Value>().unwrap(), fixed.changes()),
            (schema, &[][..])
        );
    }
    let precise = Source::new("test", Format::JsonSchema, r#"{"minimum": 0.10000000000000000001}"#);
    assert_eq!(fix(&precise, &[OpenAi]).err().unwrap().code(), "cannot-fix");
}

fn fixed(schema: &Value, provider: Provider) -> (Value, Vec<String>) {
    let fixed = fix(&source(schema), &[provider]).unwrap();
    (fixed.source().text().parse().unwrap(), fixed.changes().to_vec())
}

#[test]
fn a_reference_stands_alone() {
    let mut schema = strict(json!({"a": {"$ref": "#/$defs/a", "description": "d"}}));
    schema["$defs"] = json!({"a": {"type": "string"}});
    for provider in [OpenAi, Gemini] {
        let expected = "rejected unsupported-combination #/properties/a/description";
        assert_eq!(findings(&schema, provider), [expected]);
        let wrapped = json!({"anyOf": [{"$ref": "#/$defs/a"}], "description": "d"});
        assert_eq!(fixed(&schema, provider).0["properties"]["a"], wrapped);
    }
}

#[test]
fn an_object_is_closed_behind_an_all_of_with_one_branch() {
    let mut schema = strict(json!({"a": {"allOf": [{"$ref": "#/definitions/a"}], "title": "t"}}));
    schema["definitions"] = json!({"a": {"type": "object", "properties": {"b": {"type": "null"}}}});
    assert_eq!(findings(&fixed(&schema, Anthropic).0, Anthropic), [""; 0]);
}

#[test]
fn geminis_spelling_is_changed_only_for_others_and_never_in_silence() {
    let request = json!({"responseSchema": {"type": "OBJECT", "required": ["a"], "properties": {
        "a": {"any_of": [{"type": "STRING", "format": "enum", "enum": ["x"]}], "nullable": true},
    }}});
    assert_eq!(fixed(&request, Gemini), (request.clone(), Vec::new()));
    let expected = "rejected unsupported-spelling #/responseSchema/type";
    assert!(findings(&request, OpenAi).contains(&expected.into()));
    let (respelled, changes) = fixed(&request, OpenAi);
    assert!(changes.contains(&"#: Gemini's spelling of schemas is now JSON Schema's".into()));
    assert!(findings(&respelled, OpenAi).iter().all(|line| line.starts_with("undocumented")));

    let nullable = json!({"type": "STRING", "enum": ["x"], "nullable": true});
    assert_eq!(findings(&nullable, Gemini), [""; 0]);

    let ordered = json!({"properties": {"a": {}, "b": {}}, "propertyOrdering": ["b", "a"]});
    assert_eq!(fixed(&ordered, Gemini).0.to_string(), ordered.to_string());
}

#[test]
fn tools_are_checked_whichever_is_chosen() {
    let tool = |name, schema| json!({"name": name, "strict": true, "input_schema": schema});
    let request = json!({"tools": [tool("f", strict(json!({})))], "tool_choice": {"type": "none"}});
    assert_eq!(findings(&request, Anthropic), [""; 0]);
    let tools = [tool("f", strict(json!({}))), tool("g", json!({"properties": [{}]}))];
    let request = source(&json!({"tools": tools, "tool_choice": {"type": "tool", "name": "f"}}));
    assert_eq!(fix(&request, &[OpenAi]).unwrap_err().code(), "invalid-schema");
}

#[test]
fn a_tool_that_is_not_strict_counts_towards_no_limit() {
    let mut schema = strict(numbered(25, &json!({"type": "null"})));
    schema["required"] = json!([]);
    let tool = json!({"name": "f", "strict": false, "input_schema": schema});
    assert_eq!(findings(&tool, Anthropic), ["unenforced not-strict #/strict"]);
}

#[test]
fn a_fix_reaches_into_unions() {
    let branch = |tag: &str, key: &str| {
        let properties = json!({"kind": {"const": tag}, key: {"type": "integer"}});
        json!({"type": "object", "properties": properties, "required": [key]})
    };
    let union = json!([{"$ref": "#/$defs/Cat"}, {"$ref": "#/$defs/Dog"}, {"type": "null"}]);
    let schema = json!({
        "type": "object",
        "properties": {"pet": {"oneOf": union}},
        "required": ["pet"],
        "$defs": {"Cat": branch("cat", "lives"), "Dog": branch("dog", "tricks")},
    });
    let side = |source: &Source| Side::source(source, &Options::default()).unwrap();
    let original = source(&schema);
    for provider in [OpenAi, Anthropic] {
        let fixed = fix(&original, &[provider]).unwrap();
        assert!(check(fixed.source(), provider).unwrap().is_empty(), "{}", fixed.source().text());
        let diff = compare(&side(&original), &side(fixed.source())).unwrap();
        assert_eq!(diff.verdict(), Verdict::Narrower);
    }

    // Requiring the tag of a schema that is negated elsewhere would allow more.
    let mut negated = schema;
    negated["properties"]["other"] = json!({"not": {"$ref": "#/$defs/Cat"}});
    assert!(fix(&source(&negated), &[Anthropic]).unwrap().source().text().contains("oneOf"));
}

#[test]
fn what_an_sdk_refuses_is_rejected() {
    let holding = |inner: Value| json!({"type": "object", "properties": {"a": inner}, "required": ["a"], "additionalProperties": false});
    let list = |keyword: &str, value: Value| {
        holding(json!({"type": "array", "items": {"type": "null"}, keyword: value}))
    };
    let mut undeclared = holding(json!({"type": "null"}));
    undeclared["required"] = json!(["a", "b"]);
    let tool = |schema: Value| json!([{"name": "f", "strict": true, "input_schema": schema}]);
    let own =
        |schema: Value| json!({"responseSchema": {"type": "OBJECT", "properties": {"a": schema}}});
    for (provider, schema, code) in [
        (OpenAi, holding(json!(true)), "missing-type"),
        (OpenAi, holding(json!({"type": ["array", "null"]})), "missing-type"),
        (OpenAi, holding(json!({"oneOf": [{"type": "null"}]})), "unsupported-keyword"),
        (OpenAi, list("uniqueItems", json!(true)), "unsupported-keyword"),
        (OpenAi, list("contains", json!({"type": "null"})), "unsupported-keyword"),
        (OpenAi, list("required", Value::Null), "unsupported-value"),
        (OpenAi, undeclared, "undeclared-key"),
        (Anthropic, holding(json!({"description": "Anything"})), "missing-type"),
        (Anthropic, tool(json!({"anyOf": [{"type": "null"}]})), "root-not-object"),
        (Gemini, tool(json!({"type": "array"})), "root-not-object"),
        (Gemini, own(json!({"type": ["string", "null"]})), "unsupported-value"),
        (Gemini, own(json!({"type": "integer", "enum": [1]})), "unsupported-value"),
        (Gemini, own(json!({"type": "number", "exclusiveMinimum": 0})), "unsupported-keyword"),
        (Gemini, own(json!(true)), "unsupported-value"),
        (
            Gemini,
            json!([{"functionDeclarations": [{"name": "f", "parameters": holding(json!({"const": "a"}))}]}]),
            "unsupported-keyword",
        ),
        (Gemini, own(json!({"oneOf": [{"type": "string"}]})), "unsupported-keyword"),
    ] {
        let found = findings(&schema, provider);
        assert!(
            found.len() == 1 && found[0].starts_with(&format!("rejected {code} ")),
            "{schema}: {found:?}"
        );
    }
    let quoted = own(json!({"type": "INTEGER", "format": "enum", "enum": ["1"]}));
    assert_eq!(findings(&quoted, Gemini), [""; 0]);
}
