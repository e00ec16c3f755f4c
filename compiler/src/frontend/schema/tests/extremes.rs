//! Huge numbers and long lists: enforced, or refused with the keyword and its place.

use super::{check, check_source, compile, compile_source, list, source};
use crate::{Limits, Options};

/// An array of `count` ones, each followed by a twelve.
fn ones(count: usize) -> String {
    format!("[{}]", list(count, |_| "1,12".to_owned()))
}

#[test]
fn large_bounds_on_matches_use_the_counter() {
    let limits = Limits { schema_steps: 100_000, states: 10_000, ..Limits::default() };
    let options = Options { limits, ..Options::default() };
    for (bounds, accept, reject) in [
        (r#""maxContains": 2000"#, [1, 2_000], [0, 2_001]),
        (r#""minContains": 2000"#, [2_000, 2_001], [0, 1_999]),
        (r#""minContains": 900, "maxContains": 2000"#, [900, 2_000], [899, 2_001]),
        (r#""maxContains": 1e18, "minItems": 5"#, [3, 3_000], [0, 2]),
        (r#""minContains": 2000, "minItems": 2000"#, [2_000, 3_000], [1, 1_999]),
        (r#""not": {"contains": {"const": 1}, "maxContains": 2000}"#, [2_001, 3_000], [0, 2_000]),
    ] {
        let schema = format!(r#"{{"type": "array", "contains": {{"const": 1}}, {bounds}}}"#);
        let [accept, reject] = [accept, reject].map(|counts| counts.map(ones).join(" ; "));
        check_source(&source(&schema), &options, &accept, &reject);
    }
    let nested = r##"{"items": {"$ref": "#"}, "contains": {"const": 1}, "maxContains": 2000}"##;
    check(nested, &format!("[{0},1,{0}]", ones(2_000)), &format!("[1,{}]", ones(2_001)));
}

#[test]
fn counts_that_cannot_be_enforced_name_their_keyword() {
    let (too_large, refused, empty) = ("count-too-large", "unenforceable", "unsatisfiable");
    for (keywords, code, pointer) in [
        (r#""type": "string", "minLength": 1e18"#, too_large, "/minLength"),
        (r#""type": "string", "not": {"maxLength": 1e18}"#, too_large, "/not/maxLength"),
        (r#""type": "string", "pattern": "a{2000000000}""#, too_large, "/pattern"),
        (r#""maxLength": 1999999999, "minItems": 2e9"#, too_large, "/minItems"),
        (r#""contains": {"const": 1}, "minContains": 1e30"#, too_large, "/minContains"),
        (
            r#""contains": {"const": 1}, "maxContains": 1e6, "maxItems": 1e7"#,
            refused,
            "/maxContains",
        ),
        (
            r#""contains": {"const": 1}, "minContains": 1e6, "not": {"contains": {"const": 2}, "minContains": 1e6}"#,
            refused,
            "/minContains",
        ),
        (r#""minLength": 2, "minItems": 2, "minProperties": 3000"#, refused, "/minProperties"),
        (r#""type": "array", "contains": {}, "minContains": 1e6, "maxContains": 1e5"#, empty, ""),
        (r#""type": "array", "contains": {}, "minContains": 1e6, "maxItems": 1e5"#, empty, ""),
        (
            r#""type": "array", "prefixItems": [{}], "items": {"const": 2}, "contains": {"const": 1}, "minContains": 1e6"#,
            empty,
            "",
        ),
    ] {
        let schema = format!(
            r#"{{"type": "object", "properties": {{"a": {{{keywords}}}}}, "required": ["a"]}}"#
        );
        let Err(error) = compile(&schema) else { panic!("{schema} compiled") };
        let place = format!("/properties/a{pointer}");
        assert_eq!((error.code(), error.pointer()), (code, Some(&*place)), "{error}");
        assert!(error.message().contains(pointer.rsplit('/').next().unwrap()), "{error}");
    }
}

#[test]
fn the_negation_of_a_huge_maximum_is_left_out() {
    check(
        r#"{"oneOf": [{"type": "string", "maxLength": 2147483647}, {"pattern": "^a"}]}"#,
        r#""b" ; 1"#,
        r#""a""#,
    );
}

#[test]
fn the_step_limit_names_the_keyword_that_took_the_steps() {
    let each = list(30, |i| format!(r#"{{"contains": {{"const": {i}}}}}"#));
    let open = list(1_000, |i| format!(r#"{{"required": ["k{i}"]}}"#));
    let patterns = list(30, |i| format!(r#"{{"patternProperties": {{"^{i}-": {{"const": 1}}}}}}"#));
    for (keywords, pointer, words) in [
        (format!(r#""type": "array", "allOf": [{each}]"#), "/allOf", "`allOf` takes"),
        (format!(r#""type": "object", "oneOf": [{open}]"#), "/oneOf", "`oneOf` takes"),
        (
            format!(r#""anyOf": [{patterns}], "unevaluatedProperties": false"#),
            "",
            "`anyOf` and `unevaluatedProperties` take",
        ),
    ] {
        let schema = format!(
            r#"{{"type": "object", "properties": {{"a": {{{keywords}}}}}, "required": ["a"], "not": {{"required": ["b"]}}}}"#
        );
        for closed_objects in [false, true] {
            let limits = Limits { schema_steps: 200_000, ..Limits::default() };
            let options = Options { limits, closed_objects, ..Options::default() };
            let Err(error) = compile_source(&source(&schema), &options) else { panic!("{words}") };
            let place = format!("/properties/a{pointer}");
            assert_eq!((error.code(), error.pointer()), ("schema-too-complex", Some(&*place)));
            assert!(error.message().starts_with(words), "{error}");
        }
    }
}

#[test]
fn a_size_over_many_places_is_unrolled_or_named() {
    let keys = list(1_000, |i| format!(r#""k{i}": {{"type": "null"}}"#));
    let object =
        |size| format!(r#"{{"properties": {{{keys}}}, "additionalProperties": false, {size}}}"#);
    let [one, two, three] = [1, 2, 3]
        .map(|count| format!("{{{}}}", list(count, |i| format!(r#""k{}":null"#, 499 * i))));
    check(&object(r#""maxProperties": 2"#), &format!("{{}} ; {one} ; {two}"), &three);
    check(&object(r#""minProperties": 2"#), &format!("{two} ; {three}"), &format!("{{}} ; {one}"));
    let [half, one_more] =
        [500, 501].map(|count| format!("{{{}}}", list(count, |i| format!(r#""k{i}":null"#))));
    check(&object(r#""maxProperties": 500"#), &half, &one_more);
    let error = compile(&object(r#""minProperties": 501"#)).unwrap_err();
    assert_eq!((error.code(), error.pointer()), ("too-many-states", Some("/minProperties")));
    let error = compile(r#"{"pattern": "^a{1,2100}b{0,2}$", "maxLength": 100}"#).unwrap_err();
    assert_eq!((error.code(), error.pointer()), ("too-many-states", Some("/maxLength")));
}

#[test]
fn numbers_too_long_to_write_name_their_keyword() {
    for (keywords, pointer) in [
        (r#""type": "integer", "minimum": 1, "multipleOf": 1e18"#, "/multipleOf"),
        (r#""type": "number", "minimum": 1e400"#, "/minimum"),
    ] {
        let error = compile(&format!("{{{keywords}}}")).unwrap_err();
        assert_eq!((error.code(), error.pointer()), ("unsatisfiable", Some(pointer)), "{error}");
    }
}

#[test]
fn closed_branches_are_told_apart_by_their_keys() {
    let variants = list(1_000, |i| {
        let keys = format!(r#""properties": {{"k{i}": {{"const": 1}}}}, "required": ["k{i}"]"#);
        format!(r#"{{"type": "object", {keys}, "additionalProperties": false}}"#)
    });
    check(
        &format!(r#"{{"oneOf": [{variants}, {{"required": ["k7"]}}]}}"#),
        r#"{"k999":1} ; {"k7":2}"#,
        r#"{} ; {"k7":1} ; {"k1":1,"k2":1}"#,
    );
}

#[test]
fn any_twelve_values_can_be_unique() {
    let values = list(12, |i| i.to_string());
    let schema = format!(r#"{{"items": {{"enum": [{values}]}}, "uniqueItems": true}}"#);
    check(&schema, &format!("[{values}] ; [11,0]"), &format!("[{values},5] ; [3,3]"));
}

#[test]
fn the_search_gives_up_on_a_minimum_that_the_slots_left_cannot_reach() {
    let keys = list(2_000, |i| format!(r#""k{i}": {{}}"#));
    let schema = format!(
        r#"{{"type": "object", "properties": {{{keys}}}, "additionalProperties": false, "minProperties": 1000}}"#
    );
    let limits = Limits { schema_steps: 1_000_000, ..Limits::default() };
    let options = Options { limits, ..Options::default() };
    let error = compile_source(&source(&schema), &options).unwrap_err();
    assert_eq!((error.code(), error.pointer()), ("too-many-states", Some("/minProperties")));
}
