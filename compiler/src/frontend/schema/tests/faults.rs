//! What is refused, and where the refusal points.

use super::{check, check_source, compile, compile_source, list, source};
use crate::{Interrupt, KeyOrder, Options};
use serde_json::{Value, json};
use sgc_spec::keywords::KEYWORDS;

#[test]
fn refusals_name_their_keyword_and_place() {
    for (schema, code, pointer, words) in [
        (r#"{"items": {"required": true}}"#, "invalid-schema", "/items/required", "`required`"),
        (r#"{"$defs": {"a": {"type": "str"}}}"#, "invalid-schema", "/$defs/a/type", "\"string\"?"),
        (r#"{"properties": {"a": "string"}}"#, "invalid-schema", "/properties/a", "{\"type\""),
        (
            r#"{"$schema": "http://json-schema.org/draft-03/schema#"}"#,
            "unsupported-draft",
            "/$schema",
            "draft-03",
        ),
        (
            r##"{"$defs": {"Row": {}}, "items": {"$ref": "#/$defs/Rows"}}"##,
            "unresolved-ref",
            "/items/$ref",
            "`#/$defs/Row`?",
        ),
        (r#"{"$defs": {"a": {}}, "$ref": "/$defs/a"}"#, "unresolved-ref", "/$ref", "`#/$defs/a`?"),
        (
            r#"{"$ref": "https://example.com/a.json"}"#,
            "unresolved-ref",
            "/$ref",
            "nothing is fetched",
        ),
        (r##"{"allOf": [{"$ref": "#"}]}"##, "ref-cycle", "", "itself"),
        (
            r#"{"properties": {"a": {"uniqueItems": true}, "b": {"uniqueItems": true, "minItems": 3000}}}"#,
            "unenforceable",
            "/properties/b/uniqueItems",
            "`uniqueItems`",
        ),
        (
            r#"{"type": "object", "not": {"anyOf": [{"additionalProperties": {"type": "null"}},
                {"additionalProperties": {"not": {"type": "null"}}}]},
                "propertyNames": {"pattern": "^[a-c]$"}}"#,
            "unenforceable",
            "/not/anyOf/0/additionalProperties",
            "may run out",
        ),
        (
            r#"{"$schema": "https://json-schema.org/draft/2019-09/schema", "exclusiveMinimum": true}"#,
            "invalid-schema",
            "/exclusiveMinimum",
            "the bound itself",
        ),
        (r#"{"minProperties": 3000}"#, "unenforceable", "/minProperties", "`minProperties`"),
        (r#"{"pattern": "(a)\\1"}"#, "unsupported-regex", "/pattern", "`pattern`"),
        (
            r#"{"patternProperties": {"(": false}}"#,
            "invalid-regex",
            "/patternProperties/(",
            "`patternProperties`",
        ),
        (r#"{"multipleOf": 1234567}"#, "unenforceable", "/multipleOf", "`multipleOf`"),
        ("false", "unsatisfiable", "", "`false`"),
        (
            r#"{"type": "object", "required": ["pin"], "properties": {"pin": {"type": "string", "pattern": "^\\d{6}$", "maxLength": 3}}}"#,
            "unsatisfiable",
            "/properties/pin",
            "\"pin\"",
        ),
        (
            r#"{"type": "object", "required": ["a"], "additionalProperties": false}"#,
            "unsatisfiable",
            "",
            "\"a\"",
        ),
        (
            r##"{"type": "object", "required": ["a"], "properties": {"a": {"$ref": "#"}}}"##,
            "unsatisfiable",
            "/properties/a",
            "without end",
        ),
    ] {
        let Err(error) = compile(schema) else { panic!("{schema} compiled") };
        assert_eq!((error.code(), error.pointer()), (code, Some(pointer)), "{error}");
        assert!(error.to_string().contains(words) && error.span().is_some(), "{error}");
    }
}

#[test]
fn what_no_value_can_reach_is_no_fault() {
    check(
        r#"{"properties": {"a": {"type": "integer", "minimum": 2, "maximum": 1}}}"#,
        "{}",
        r#"{"a":1}"#,
    );
    check(
        r#"{"type": "string", "uniqueItems": true, "$defs": {"a": {"pattern": "(a)\\1"}}}"#,
        r#""""#,
        "[]",
    );
}

#[test]
fn lenient_widens_records_and_keeps_the_rest() {
    let lenient = Options { lenient: true, ..Options::default() };
    let schema = source(
        r#"{"items": {"type": "string", "pattern": "(a)\\1", "maxLength": 1}, "not": {"uniqueItems": true}}"#,
    );
    check_source(&schema, &lenient, r#"["b","c"]"#, r#"["bb"]"#);
    let compiled = compile_source(&schema, &lenient).unwrap();
    let recorded = compiled.grammar().info().unwrap().unenforced;
    let places: Vec<_> = recorded.iter().filter_map(|line| line.split(':').next()).collect();
    assert_eq!(
        (places, compiled.warnings().len()),
        (vec!["#/not/uniqueItems", "#/items/pattern"], 2)
    );
    // Dropping the keyword itself would leave `not` with nothing to allow.
    check_source(
        &source(r#"{"type": "array", "not": {"uniqueItems": true}}"#),
        &lenient,
        "[1,1]",
        "1",
    );
}

#[test]
fn an_unknown_format_warns_once() {
    let compiled = compile(r#"{"items": {"format": "int32"}, "format": "int32"}"#).unwrap();
    assert_eq!(Vec::from_iter(compiled.warnings().iter().map(|w| w.code())), ["unknown-format"]);
}

#[test]
fn shapes_agree_with_the_meta_schemas() {
    let read = |text: &str| {
        let (source, options, interrupt) = (source(text), Options::default(), Interrupt::default());
        crate::frontend::translate::read(&source, &options, None, &interrupt).map(|cx| cx.warnings)
    };
    let arguments = json!([
        null, true, -1, 0, 2, 1.5, "string", [], ["null"], ["null", "null"], [{}], [1], {},
        {"a": {}}, {"a": ["b"]}, {"a": []}, {"a": 1}, {"a": true}, {"type": 1}
    ]);
    let mut wrong = Vec::new();
    for draft in ["draft-04", "draft-06", "draft-07", "draft/2019-09", "draft/2020-12"] {
        let scheme = if draft.contains('/') { "https" } else { "http" };
        // 2020-12 reserves the names that it has retired, but gives them no meaning.
        let retired = |name: &str| draft == "draft/2020-12" && name.starts_with("$recursive");
        let names = KEYWORDS.iter().map(|keyword| keyword.name);
        for name in names.filter(|&name| name != "$schema" && !retired(name)) {
            for argument in arguments.as_array().unwrap() {
                let schema: Value = json!({"$schema": format!("{scheme}://json-schema.org/{draft}/schema"), name: argument});
                let refused = match read(&schema.to_string()) {
                    Ok(warnings) => warnings.iter().any(|it| it.code() == "nonstandard-keyword"),
                    Err(error) => error.code() == "invalid-schema",
                };
                // Draft 4's meta-schema leaves out `$ref`, which its text requires to be a string.
                let broken =
                    !jsonschema::meta::is_valid(&schema) || name == "$ref" && !argument.is_string();
                wrong.extend((refused != broken).then(|| schema.to_string()));
            }
        }
    }
    assert_eq!(wrong, [""; 0]);
}

#[test]
fn closing_an_object_keeps_its_refusals() {
    let closed = Options { closed_objects: true, ..Options::default() };
    for keys in [
        r#""propertyNames": {"pattern": "^(?!(.)\\1)"}"#,
        r#""patternProperties": {"^(.)\\1": false}"#,
    ] {
        let schema = format!(r#"{{"type": "object", "properties": {{"aa": {{}}}}, {keys}}}"#);
        assert_eq!(
            compile_source(&source(&schema), &closed).unwrap_err().code(),
            "unsupported-regex"
        );
    }
}

#[test]
fn a_list_ends_when_the_numbers_that_can_be_written_run_out() {
    let items = r#"{"type": "integer", "multipleOf": 2, "minimum": 999999999999990}"#;
    let schema = format!(r#"{{"type": "array", "uniqueItems": true, "items": {items}}}"#);
    let all = [0, 2, 4, 6, 8].map(|digit| format!("99999999999999{digit}")).join(",");
    check(&schema, &format!("[{all}]"), "[999999999999990,999999999999990]");
    let mut matcher = compile(&schema).unwrap().grammar().matcher();
    matcher.accept_bytes(format!("[{all}").as_bytes()).unwrap();
    assert!(matcher.accept_bytes(b",").is_err());
    // Longer numbers would do, so the schema is not unsatisfiable.
    assert_eq!(compile(&unique(items, 6)).unwrap_err().code(), "unenforceable");
}

fn unique(items: &str, min_items: usize) -> String {
    format!(
        r#"{{"type": "array", "uniqueItems": true, "items": {items}, "minItems": {min_items}}}"#
    )
}

#[test]
fn items_are_not_compared_if_their_keys_can_repeat() {
    let items = r#"{"type": "object", "propertyNames": {"pattern": "^[a-c]$"},
        "not": {"additionalProperties": {"type": "string"}}}"#;
    assert_eq!(compile(&unique(items, 0)).unwrap_err().pointer(), Some("/uniqueItems"));
}

#[test]
fn numbers_that_are_one_f64_are_no_duplicate_for_a_negation() {
    let items = r#"{"enum": [9007199254740992, 9007199254740993]}"#;
    check(&unique(items, 0), "[9007199254740993]", "[9007199254740992,9007199254740993]");
    let negated =
        format!(r#"{{"type": "array", "items": {items}, "not": {{"uniqueItems": true}}}}"#);
    assert_eq!(compile(&negated).unwrap_err().code(), "unenforceable");
}

#[test]
fn large_numbers_have_enough_distinct_values() {
    let large = unique(r#"{"type": "integer", "minimum": 1000000000000000}"#, 2);
    check(&large, "[1000000000000000,1000000000000001]", "[1000000000000000]");
    let close = unique(r#"{"type": "number", "minimum": 100000, "maximum": 100001}"#, 3);
    check(&close, "[100000,100000.5,100001]", "[100000,100000.0,100001]");
}

#[test]
fn many_distinct_integers_are_priced_by_the_shortest() {
    let compiled = compile(&unique(r#"{"type": "integer"}"#, 1000)).unwrap();
    assert!(compiled.grammar().min_tokens() < 7000, "{}", compiled.grammar().min_tokens());
}

#[test]
fn a_new_item_is_found_whatever_order_its_constant_keys_could_take() {
    let constants = list(10, |index| format!(r#""f{index}": {{"const": "c"}}"#));
    let required = list(10, |index| format!(r#""f{index}""#));
    let items = format!(
        r#"{{"type": "object", "additionalProperties": false, "required": ["y", "z", {required}],
            "properties": {{"y": {{"type": "boolean"}}, "z": {{"type": "boolean"}}, {constants}}}}}"#
    );
    let written = list(10, |index| format!(r#""f{index}":"c""#));
    let item = |bits: usize| format!(r#"{{{written},"y":{},"z":{}}}"#, bits < 2, bits & 1 == 0);
    let options = Options { key_order: Some(KeyOrder::Any), ..Options::default() };
    let [all, too_many] = [4, 5].map(|count| format!("[{}]", list(count, |bits| item(bits % 4))));
    check_source(&source(&unique(&items, 0)), &options, &all, &too_many);
}

#[test]
fn a_format_never_drops_a_listed_value_in_silence() {
    let schema = r#"{"format": "hostname", "enum": ["xn--bcher-kva.example", "a.b"]}"#;
    assert_eq!(compile(schema).unwrap_err().pointer(), Some("/format"));
    check(r#"{"format": "hostname", "enum": ["a b", "a.b"]}"#, r#""a.b""#, r#""a b""#);
}

#[test]
fn a_bound_on_matches_that_the_length_implies_costs_nothing() {
    let schema =
        r#"{"type": "array", "maxItems": 3, "contains": {"const": 1}, "maxContains": 100000}"#;
    check(schema, "[1,1,1] ; [2,1]", "[2] ; [1,1,1,1]");
}

#[test]
fn additional_items_beside_prefix_items_gets_a_warning() {
    let compiled = compile(r#"{"prefixItems": [{}], "additionalItems": false}"#).unwrap();
    assert_eq!(compiled.warnings()[0].pointer(), Some("/additionalItems"));
}
