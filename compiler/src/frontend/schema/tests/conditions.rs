//! Keys under conditions: their order, their cost, and what closing makes of them.

use super::{check, check_source, list, source};
use crate::Options;

/// `count` conditions, each on one value of the key `tag`.
fn by_tag(count: usize, then: impl Fn(usize) -> String) -> String {
    list(count, |i| {
        let condition =
            format!(r#"{{"properties": {{"tag": {{"const": {i}}}}}, "required": ["tag"]}}"#);
        format!(r#"{{"if": {condition}, "then": {}}}"#, then(i))
    })
}

fn settings(i: usize) -> String {
    format!(r#"{{"properties": {{"with": {{"properties": {{"k{i}": {{"type": "null"}}}}}}}}}}"#)
}

#[test]
fn a_key_that_an_if_tests_comes_before_the_keys_of_its_then() {
    for required in ["[]", r#"["tag"]"#] {
        let all = by_tag(30, settings);
        check(
            &format!(
                r#"{{"allOf": [{all}], "properties": {{"id": {{}}}}, "required": {required}}}"#
            ),
            r#"{"id":1,"tag":7,"with":{"k7":null,"k8":1}} ; {"tag":"other","with":1}"#,
            r#"{"tag":7,"with":{"k7":1}} ; {"with":{},"tag":7} ; {"tag":7,"id":1}"#,
        );
    }
}

#[test]
fn a_tag_after_the_members_that_depend_on_it_is_not_exponential() {
    let all = by_tag(30, settings);
    check(
        &format!(r#"{{"properties": {{"with": {{}}, "tag": {{}}}}, "allOf": [{all}]}}"#),
        r#"{} ; {"with":{"k7":1}} ; {"with":{"k7":null,"k8":1},"tag":7} ; {"with":{"k7":1},"tag":[]}"#,
        r#"{"with":{"k7":1},"tag":7} ; {"with":{"k29":1},"tag":29}"#,
    );
    let keys = list(20, |i| format!(r#""k{i}": {{"type": "null"}}"#));
    let all = by_tag(20, |i| format!(r#"{{"required": ["k{i}"]}}"#));
    check(
        &format!(
            r#"{{"properties": {{{keys}, "tag": {{"maximum": 30}}}}, "required": ["tag"], "allOf": [{all}]}}"#
        ),
        r#"{"k3":null,"k9":null,"tag":9} ; {"tag":30}"#,
        r#"{} ; {"k3":null} ; {"k3":null,"tag":9} ; {"tag":31}"#,
    );
}

#[test]
fn closing_allows_the_nested_keys_that_a_condition_declares() {
    let closed = Options { closed_objects: true, ..Options::default() };
    for (schema, accept, reject) in [
        (
            r#"{"properties": {"paid": {}, "to": {"properties": {"name": {}}}},
                "if": {"properties": {"paid": {"const": true}}},
                "then": {"properties": {"to": {"properties": {"iban": {"type": "string"}}, "required": ["iban"]}}},
                "else": {"properties": {"to": {"patternProperties": {"^x": {"type": "null"}}}}}}"#,
            r#"{"paid":true,"to":{"name":1,"iban":""}} ; {"paid":false,"to":{"x1":null}}"#,
            r#"{"paid":true,"to":{}} ; {"paid":true,"to":{"iban":1}} ; {"paid":false,"to":{"x1":1}} ; {"paid":true,"to":{"iban":"","z":1}}"#,
        ),
        (
            r#"{"items": {"properties": {"id": {}}}, "contains": {"required": ["main"]}}"#,
            r#"[{"id":1},{"id":2,"main":true}]"#,
            r#"[{"id":1}] ; [{"main":true,"z":1}]"#,
        ),
        (
            r#"{"properties": {"a": {}, "rows": {"items": {"properties": {"cell": {"type": "object"}}}}},
                "dependentSchemas": {"a": {"properties": {"rows": {"contains":
                    {"properties": {"cell": {"required": ["x"]}}, "required": ["cell"]}}}}}}"#,
            r#"{"a":1,"rows":[{},{"cell":{"x":1}}]}"#,
            r#"{"a":1,"rows":[{"cell":{}}]} ; {"rows":[{"cell":{"y":1}}]} ; {"rows":[{"x":1}]}"#,
        ),
        (
            r#"{"properties": {"a": {"type": "object"}}, "then": {"required": ["b"]},
                "if": {"properties": {"a": {"required": ["x"]}}, "required": ["a", "c"]}}"#,
            r#"{"a":{"x":1},"c":1,"b":1}"#,
            r#"{"a":{"x":1},"c":1} ; {"a":{"y":1}}"#,
        ),
        (
            r##"{"properties": {"next": {"$ref": "#"}, "deep": {}},
                "dependentSchemas": {"deep": {"properties": {"next": {"required": ["mark"]}}}}}"##,
            r#"{"next":{"next":{"mark":1},"deep":1,"mark":1},"deep":1}"#,
            r#"{"next":{},"deep":1} ; {"mark":1}"#,
        ),
        // A negation declares nothing, and no declaration lifts `additionalProperties`.
        (
            r#"{"properties": {"a": {"type": "object"}},
                "not": {"properties": {"a": {"properties": {"x": {"const": 1}}, "required": ["x"]}}}}"#,
            r#"{"a":{}}"#,
            r#"{"a":{"x":1}} ; {"a":{"x":2}}"#,
        ),
        (
            r#"{"properties": {"a": {"additionalProperties": false}, "b": {}},
                "dependentSchemas": {"b": {"properties": {"a": {"properties": {"x": {}}}}}}}"#,
            r#"{"a":{},"b":1}"#,
            r#"{"a":{"x":1},"b":1}"#,
        ),
    ] {
        check_source(&source(schema), &closed, accept, reject);
    }
}
