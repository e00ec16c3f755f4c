//! Items and undeclared keys that have to differ, in both key orders.

use super::{check_in_any_order, check_in_both_orders, compile_source, list, source};
use crate::{Options, Whitespace};
use sgc_runtime::Matcher;

fn set_of(items: &str) -> String {
    format!(r#"{{"type": "array", "uniqueItems": true, "items": {items}}}"#)
}

/// A matcher that allows no whitespace, and has taken `prefix`.
#[track_caller]
fn matcher_after(schema: &str, prefix: &str) -> Matcher {
    let options = Options { whitespace: Whitespace::Compact, ..Options::default() };
    let mut matcher = compile_source(&source(schema), &options).unwrap().grammar().matcher();
    matcher.accept_bytes(prefix.as_bytes()).unwrap();
    matcher
}

#[track_caller]
fn next_after(schema: &str, prefix: &str) -> String {
    String::from_utf8(matcher_after(schema, prefix).next_bytes()).unwrap()
}

#[test]
fn two_escapes_of_one_string_are_duplicates() {
    check_in_both_orders(
        &set_of(r#"{"type": "string"}"#),
        r#"[] ; ["a","A","aa",""] ; ["\\n","\n"] ; ["😀","\ud83d\ude01"]"#,
        r#"["a","b","a"] ; ["",""] ; ["é","\u00E9"] ; ["/","\/"] ; ["😀","\ud83d\ude00"]"#,
    );
}

#[test]
fn two_spellings_of_one_number_are_duplicates() {
    check_in_both_orders(
        &set_of(r#"{"type": "number"}"#),
        "[1,10,1.5,-1,0.1] ; [1,1.0000000000000002] ; [1e2,1e3]",
        "[1,1.0] ; [100,1e2] ; [0,-0] ; [0.5, 5E-1 ] ; [0,0e7]",
    );
}

#[test]
fn two_decimals_that_are_one_f64_are_duplicates() {
    let twins = "[0.3,0.30000000000000000001] ; [1,0.99999999999999999999]";
    check_in_both_orders(&set_of(r#"{"type": "number"}"#), "[0.3,0.30000000000000004]", twins);
    check_in_both_orders(
        &set_of(r#"{"enum": [0.3, 0.30000000000000000001, 2]}"#),
        "[0.3,2] ; [2,0.30000000000000000001]",
        "[0.3,0.30000000000000000001] ; [0.30000000000000000001,0.3]",
    );
}

#[test]
fn values_of_different_types_differ() {
    check_in_both_orders(
        &set_of("{}"),
        r#"[0,"0",false,null,[],{},"",[0],{"0":0},"null"]"#,
        "[null,0,null] ; [true,true] ; [{},[],{ }]",
    );
}

#[test]
fn arrays_are_compared_item_by_item() {
    check_in_both_orders(
        &set_of(r#"{"type": "array"}"#),
        r#"[[1,2],[2,1],[1],[1,2,2],[[1,2]],["1,2"]]"#,
        r#"[[1,2],[1.0, 2]] ; [[["a"]],[["\u0061"]]]"#,
    );
}

#[test]
fn two_orders_of_the_same_keys_are_duplicates() {
    check_in_both_orders(
        &set_of(r#"{"type": "object"}"#),
        r#"[{"a":1,"b":2},{"b":1,"a":2},{"a":1},{"a":1,"b":2,"c":3}]"#,
        r#"[{"a":1,"b":2},{"b":2,"a":1}] ; [{"a":1},{"a":0,"a":1}]"#,
    );
    check_in_any_order(
        &set_of(r#"{"enum": [{"x": 1, "y": 2}, {"x": 2, "y": 1}]}"#),
        r#"[{"x":1,"y":2},{"y":1,"x":2}]"#,
        r#"[{"x":1,"y":2},{"y":2,"x":1}]"#,
    );
}

#[test]
fn an_enum_may_have_any_size() {
    let all = list(1_000, |index| format!(r#""v{index}""#));
    let schema = set_of(&format!(r#"{{"enum": [{all}]}}"#));
    check_in_both_orders(&schema, &format!("[{all}]"), r#"["v999","v99","v999"]"#);
    assert_eq!(next_after(&schema, &format!("[{all}")), "]");
}

#[test]
fn a_prefix_that_can_only_become_a_duplicate_is_refused() {
    let words = set_of(r#"{"type": "string", "pattern": "^[ab]{1,2}$"}"#);
    assert_eq!(next_after(&words, r#"["ab","a"#), "\"a");
    assert_eq!(next_after(&words, r#"["a","aa","ab",""#), "b");
    assert_eq!(next_after(&words, r#"["a","aa","ab","b","ba","bb""#), "]");
    let numbers = set_of(r#"{"type": "integer", "minimum": 1, "maximum": 11}"#);
    assert_eq!(next_after(&numbers, "[1,10,1"), "1");
    assert_eq!(next_after(&numbers, "[1,10,11,5,"), "2346789");
}

#[test]
fn the_last_value_that_is_left_is_forced() {
    let pairs =
        set_of(r#"{"type": "array", "items": {"type": "boolean"}, "minItems": 2, "maxItems": 2}"#);
    let mut matcher = matcher_after(&pairs, "[[true,true],[false,true],[false,false],");
    assert_eq!(matcher.forced_bytes(), b"[true,false]]");
    matcher.rollback(1).unwrap();
    matcher.accept_bytes(b"[[true,false],[t").unwrap();
    assert_eq!(matcher.forced_bytes(), b"rue,true]");
}

#[test]
fn an_item_leaves_a_value_for_the_later_one_that_needs_it() {
    let schema = r#"{
        "type": "array", "uniqueItems": true, "minItems": 2,
        "prefixItems": [{"enum": [1, 2]}, {"const": 1}]
    }"#;
    assert_eq!(next_after(schema, "["), "2");
}

#[test]
fn a_list_that_needs_more_values_than_there_are_is_refused() {
    let schema =
        r#"{"type": "array", "uniqueItems": true, "items": {"type": "boolean"}, "minItems": 3}"#;
    let error = compile_source(&source(schema), &Options::default()).unwrap_err();
    assert_eq!(error.code(), "unsatisfiable");
}

#[test]
fn the_smallest_budget_has_room_for_values_that_differ() {
    let schema =
        r#"{"type": "array", "uniqueItems": true, "items": {"type": "string"}, "minItems": 3}"#;
    let mut matcher = matcher_after(schema, "");
    let budget = matcher.tokens_to_finish();
    matcher.set_token_budget(Some(budget)).unwrap();
    // Each byte is a token, and 256 is the end token.
    let tokens: Vec<_> = br#"["","a","b"]"#.map(u32::from).into_iter().chain([256]).collect();
    assert_eq!(matcher.validate_tokens(&tokens), tokens.len());
}

#[test]
fn a_repeated_key_does_not_count_towards_the_least_size() {
    check_in_both_orders(
        r#"{"type": "object", "minProperties": 2}"#,
        r#"{"a":1,"b":1}"#,
        r#"{"a":1} ; {"a":1,"a":2} ; {"a":1,"\u0061":2}"#,
    );
}

#[test]
fn a_repeated_key_cannot_undo_a_negation() {
    let no_integer = r#"{"not": {"additionalProperties": {"type": "integer"}}}"#;
    let no_string = r#"{"not": {"additionalProperties": {"type": "string"}}}"#;
    check_in_any_order(no_integer, r#"{"a":"x","b":1}"#, r#"{"a":1} ; {"a":"x","a":1}"#);
    check_in_both_orders(
        &format!(r#"{{"allOf": [{no_integer}, {no_string}]}}"#),
        r#"{"a":"x","b":1} ; {"a":1,"b":"x"} ; {"a":null}"#,
        r#"{} ; {"a":1,"b":1} ; {"a":"x","a":1}"#,
    );
    check_in_both_orders(
        r#"{"type": "object", "not": {"maxProperties": 1}}"#,
        r#"{"a":1,"b":1}"#,
        r#"{"a":1,"a":1}"#,
    );
}
