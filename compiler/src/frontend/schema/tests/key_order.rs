//! Objects whose keys may come in any order.

use super::{
    check, check_in_any_order, check_in_both_orders, check_source, compile_source, list, source,
    with_order,
};
use crate::base::Code;
use crate::{Format, KeyOrder, Options, Source, Whitespace};

const PAGE: &str = r#"{
    "type": "object",
    "properties": {"offset": {"type": "integer"}, "limit": {"type": "integer"}},
    "required": ["limit"]
}"#;

/// The members `"k0":0`, `"k1":0` and so on, from the last to the first.
fn members_backwards(count: usize) -> String {
    list(count, |index| format!(r#""k{}":0"#, count - 1 - index))
}

#[test]
fn the_declared_order_is_the_default() {
    check(PAGE, r#"{"offset":1,"limit":2}"#, r#"{"limit":2,"offset":1}"#);
}

#[test]
fn each_key_comes_at_most_once_and_the_required_ones_are_there() {
    check_in_any_order(
        PAGE,
        r#"{"offset":1,"limit":2} ; {"limit":2,"offset":1} ; {"limit":2}"#,
        r#"{} ; {"offset":1} ; {"limit":2,"limit":2} ; {"offset":1,"limit":2,"offset":3}"#,
    );
}

#[test]
fn undeclared_keys_may_stand_anywhere_but_not_twice() {
    check_in_any_order(
        PAGE,
        r#"{"x":1,"limit":2,"lim":3,"offset":4,"limits":5} ; {"limit":2,"x":{"x":1,"y":{"x":1}}}"#,
        r#"{"x":1,"limit":2,"x":1} ; {"limit":2,"x":{"y":1,"y":2}} ; {"limit":2,"\u006cimit":"x"}"#,
    );
    check_in_any_order("{}", r#"[{"a":1},{"a":1}]"#, r#"[{"a":1,"b":2,"\u0061":3}]"#);
}

#[test]
fn the_few_keys_of_a_pattern_or_a_list_come_once_each() {
    let lines = r#"{"properties": {"city": {}}, "additionalProperties": false, "minProperties": 2,
        "patternProperties": {"^line[1-3]$": {"type": "integer"}}}"#;
    check_in_any_order(
        lines,
        r#"{"line3":1,"city":"a","line1":2} ; {"line2":1,"line1":1}"#,
        r#"{"line1":1,"line1":2} ; {"line4":1,"city":1} ; {"line1":"a","city":1} ; {"line1":1}"#,
    );
    let short = r#"{"propertyNames": {"pattern": "^(a|b|ccc)$", "maxLength": 2}}"#;
    check_in_any_order(short, r#"{"b":1,"a":2} ; {}"#, r#"{"ccc":1} ; {"a":1,"a":1}"#);
}

#[test]
fn a_closed_object_forces_its_last_key_and_then_ends() {
    let schema = r#"{"const": {"one": 1, "other": true}}"#;
    let options = Options { whitespace: Whitespace::Compact, ..with_order(KeyOrder::Any) };
    let compiled = compile_source(&source(schema), &options).unwrap();
    let mut matcher = compiled.grammar().matcher();
    matcher.accept_bytes(br#"{"other":true"#).unwrap();
    assert_eq!(matcher.forced_bytes(), br#","one":1}"#);
}

#[test]
fn an_object_may_have_hundreds_of_keys() {
    let properties = list(300, |index| format!(r#""k{index}": {{"const": 0}}"#));
    let schema = format!(r#"{{"properties": {{{properties}}}, "required": ["k0", "k299"]}}"#);
    let all = members_backwards(300);
    let reject = format!(r#"{{{}}} ; {{{all},"k200":0}}"#, members_backwards(299));
    check_in_any_order(&schema, &format!("{{{all}}}"), &reject);
}

#[test]
fn the_tag_of_a_union_may_come_last() {
    check_in_any_order(
        r#"{"anyOf": [
            {"properties": {"tag": {"const": "n"}, "v": {"type": "integer"}}, "required": ["tag"]},
            {"properties": {"tag": {"const": "s"}, "v": {"type": "string"}}, "required": ["v"]}
        ]}"#,
        r#"{"v":1,"tag":"n"} ; {"v":"1","tag":"s"} ; {"tag":"s","v":"1"} ; {"v":"1"}"#,
        r#"{"v":1,"tag":"s"} ; {"v":1} ; {"tag":"s"} ; {"tag":"n","v":1,"tag":"n"}"#,
    );
}

#[test]
fn each_level_of_a_recursion_has_its_own_keys() {
    check_in_any_order(
        r##"{"type": "object", "properties": {"id": {}, "next": {"$ref": "#"}}, "required": ["id"]}"##,
        r#"{"next":{"id":2,"next":{"id":3}},"id":1}"#,
        r#"{"next":{"id":2}} ; {"id":1,"next":{}} ; {"id":1,"next":{"id":2},"id":1}"#,
    );
}

#[test]
fn size_bounds_count_every_key() {
    check_in_any_order(
        r#"{"properties": {"a": {}, "b": {}}, "required": ["a"], "minProperties": 2, "maxProperties": 3}"#,
        r#"{"b":0,"a":0} ; {"x":0,"y":0,"a":0}"#,
        r#"{"a":0} ; {"x":0,"y":0,"b":0} ; {"x":0,"b":0,"a":0,"y":0}"#,
    );
}

#[test]
fn a_condition_holds_whichever_of_its_keys_comes_first() {
    let schema = r#"{
        "if": {"properties": {"kind": {"const": "file"}}, "required": ["kind"]},
        "then": {"properties": {"size": {"type": "integer"}}, "required": ["size"]},
        "dependentRequired": {"owner": ["kind"]}
    }"#;
    check_in_any_order(
        schema,
        r#"{"size":1,"kind":"file"} ; {"kind":"file","size":1} ; {"owner":0,"size":"x","kind":0}"#,
        r#"{"size":"x","kind":"file"} ; {"kind":"file"} ; {"size":1,"owner":0}"#,
    );
    let compiled = compile_source(&source(schema), &with_order(KeyOrder::Any)).unwrap();
    assert_eq!(compiled.warnings(), []);
}

#[test]
fn an_object_that_keeps_its_order_says_so() {
    // Three keys that are shared between two sets of values could run out unnoticed.
    let schema = r#"{
        "properties": {"a": {}, "b": {}},
        "propertyNames": {"pattern": "^[a-e]$"},
        "not": {"patternProperties": {"^[c-e]$": {"type": "integer"}}}
    }"#;
    let compiled = compile_source(&source(schema), &with_order(KeyOrder::Any)).unwrap();
    let codes: Vec<_> = compiled.warnings().iter().map(|warning| warning.kind()).collect();
    assert_eq!(codes, [Code::KeyOrder]);
    check_in_any_order(schema, r#"{"a":0,"b":0,"c":"x"}"#, r#"{"a":0,"c":1}"#);
}

#[test]
fn a_structural_tag_can_ask_for_any_order() {
    let tag = |any_order: bool| {
        let content = format!(
            r#"{{"type": "json_schema", "json_schema": {PAGE}, "any_order": {any_order}}}"#
        );
        let format =
            format!(r#"{{"type": "tag", "begin": "<", "content": {content}, "end": ">"}}"#);
        let text = format!(r#"{{"type": "structural_tag", "format": {format}}}"#);
        Source::new("test", Format::StructuralTag, text)
    };
    let (reordered, repeated) = (r#"<{"limit":2,"offset":1}>"#, r#"<{"limit":2,"limit":2}>"#);
    check_source(&tag(true), &Options::default(), reordered, repeated);
    check_source(&tag(false), &Options::default(), r#"<{"offset":1,"limit":2}>"#, reordered);
}

#[test]
fn many_dependencies_between_keys_stay_small() {
    let properties = list(48, |index| format!(r#""k{index}": {{"const": 0}}"#));
    let dependencies = list(24, |index| format!(r#""k{index}": ["k{}"]"#, index + 24));
    check_in_both_orders(
        &format!(r#"{{"properties": {{{properties}}}, "dependentRequired": {{{dependencies}}}}}"#),
        r#"{} ; {"k3":0,"k23":0,"k27":0,"k47":0} ; {"k30":0}"#,
        r#"{"k3":0} ; {"k3":0,"k23":0,"k27":0,"k46":0}"#,
    );
}

#[test]
fn one_of_many_objects_with_no_tag_stays_small() {
    let branch = |index| {
        let properties =
            format!(r#"{{"k{index}": {{"type": "integer"}}, "o{index}": {{"type": "null"}}}}"#);
        format!(r#"{{"type": "object", "properties": {properties}, "required": ["k{index}"]}}"#)
    };
    check_in_both_orders(
        &format!(r#"{{"oneOf": [{}]}}"#, list(30, branch)),
        r#"{"k7":1} ; {"k7":1,"o7":null} ; {"k7":1,"k9":"x"} ; {"k7":1,"k9":1,"o9":1}"#,
        r#"{} ; {"k7":"x"} ; {"k7":1,"k9":1} ; {"k7":1,"o7":1}"#,
    );
}
