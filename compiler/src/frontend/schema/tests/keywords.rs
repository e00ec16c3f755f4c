//! What each keyword and option allows, in the spellings that matter.

use super::{check, check_source, compile, compile_source, list, source};
use crate::{Format, Options, Source, Whitespace};
use sgc_spec::normalised;

#[test]
fn plain_json_takes_every_valid_spelling() {
    check_source(
        &Source::new("test", Format::Json, ""),
        &Options::default(),
        r#"{"\u0061\/": [1.5e+10, -0, true, null, {}]} ; "\ud83e\udd8a" ; 1e307 ; 2E-100 ; 18446744073709551615"#,
        r#""\ud83e" ; "\udd8a" ; "\q" ; 01 ; 1. ; 1e ; 1e309 ; 99999999999999999999e290 ; [1,] ; {"a"} ; nul"#,
    );
    check_source(
        &Source::new("test", Format::Json, "object"),
        &Options::default(),
        r#"{"a":[]}"#,
        "[] ; 1",
    );
}

#[test]
fn whitespace_modes_fill_each_gap() {
    let schema =
        source(r#"{"type": "object", "properties": {"a": {"type": "array", "maxItems": 9}}}"#);
    let indented = |count| format!("{{\n{}\"a\":[]\r\n}}", " ".repeat(count));
    let (compact, spaced, loose) =
        (r#"{"a":[1,2]}"#, r#"{"a": [1, 2]}"#, r#"{ "a" : [ 1 , { } ] }"#);
    for (whitespace, accept, reject) in [
        (Whitespace::Compact, vec![compact], vec![spaced]),
        (Whitespace::Spaced, vec![spaced, "{}"], vec![compact, loose]),
        (
            Whitespace::Flexible,
            vec![compact, spaced, loose, &indented(64)],
            vec![&indented(65), "{  }", "{\n\n}", " {}"],
        ),
        (Whitespace::Any, vec![loose, &indented(500), "{\n\n}"], vec!["{} "]),
    ] {
        let options = Options { whitespace, ..Options::default() };
        check_source(&schema, &options, &accept.join(" ; "), &reject.join(" ; "));
    }
}

#[test]
fn numbers_are_judged_by_value() {
    check(
        r#"{"type": "number", "exclusiveMinimum": 0, "maximum": 2.5}"#,
        "0.001 ; 2.50",
        "0 ; -0.0 ; 2.51 ; 1e1",
    );
    check(
        r#"{"type": ["integer", "null"], "multipleOf": 7, "minimum": -14}"#,
        "-14 ; 0 ; null",
        "-21 ; 07 ; 8",
    );
    check(r#"{"type": "number", "not": {"type": "integer"}}"#, "0.5", "1 ; 1.0 ; 1e2");
    check(r#"{"type": "integer", "not": {"enum": [1.0, 3]}}"#, "0 ; 2 ; 4", "1 ; 3");
    check(r#"{"enum": [1.0, 2, 0.50]}"#, "1 ; 1.0 ; 2 ; 0.5", "3");
    check(r#"{"oneOf": [{"type": "number"}, {"minimum": 1e30, "multipleOf": 10}]}"#, "5", "1e40");
}

#[test]
fn integers_are_read_back_as_integers() {
    let (fit, floats) = (
        "0 ; -9223372036854775808 ; 18446744073709551615",
        "-0 ; -9223372036854775809 ; 18446744073709551616",
    );
    check(r#"{"type": "integer"}"#, fit, floats);
    check(r#"{"type": "integer", "not": {"const": 7}}"#, fit, floats);
    check(r#"{"type": "integer", "minimum": -1, "maximum": 1}"#, "0", "-0");
    check(r#"{"type": "integer", "minimum": 1e20}"#, "100000000000000000000", "1");
}

#[test]
fn lengths_count_decoded_characters() {
    let schema = r#"{"type": "string", "minLength": 2, "maxLength": 3}"#;
    check(schema, r#""\n\"" ; "🦊🦊🦊" ; "\ud83e\udd8aab""#, r#""\ud83e\udd8a" ; "abcd""#);
    check(schema, "", "\"a\tb\"");
    let long = |count| format!("\"{}\"", "é".repeat(count));
    check(r#"{"type": "string", "maxLength": 100000}"#, &long(100_000), &long(100_001));
}

#[test]
fn patterns_formats_and_lengths_all_apply() {
    check(
        r#"{"type": "string", "pattern": "\\bx\\d"}"#,
        r#""a x1\n""#,
        r#""ax1" ; "x٣" ; "\u00781""#,
    );
    check(
        r#"{"type": "string", "pattern": "^(none|[0-9]+)$", "minLength": 5}"#,
        r#""12345""#,
        r#""none""#,
    );
    check(
        r#"{"format": "date", "pattern": "-02-"}"#,
        r#""2024-02-29" ; 1"#,
        r#""2023-02-29" ; "2024-03-01""#,
    );
    check(r#"{"type": "string", "not": {"format": "ipv4"}}"#, r#""1.2.3""#, r#""1.2.3.4""#);
}

#[test]
fn keys_come_in_order_and_extra_keys_cannot_shadow_them() {
    check(
        r#"{"properties": {"b": {"type": "integer"}, "a": true, "no": false}, "required": ["z", "a"]}"#,
        r#"{"a":0,"z":0} ; {"b":1,"a":0,"z":0,"bb":"","":[]}"#,
        r#"{"a":0} ; {"a":0,"b":1,"z":0} ; {"a":0,"z":0,"\u0062":""} ; {"a":0,"z":0,"a":0} ; {"a":0,"z":0,"no":0}"#,
    );
}

#[test]
fn a_member_that_a_negation_needs_cannot_be_overwritten() {
    let schema = r#"{"type": "object", "not": {"additionalProperties": {"type": "string"}}}"#;
    check(schema, r#"{"a":1} ; {"a":"","b":1} ; {"a":1,"b":2}"#, r#"{} ; {"a":1,"a":""}"#);
}

#[test]
fn sizes_hold_at_each_level() {
    let schema = r#"{"items": {"minItems": 2, "maxItems": 3}, "minItems": 1, "maxItems": 2}"#;
    check(schema, "[[1,2]] ; [[1,2,3],[[],[]]]", "[] ; [[1]] ; [[1,2,3,4]] ; [0,0,0]");
    check(
        r#"{"minProperties": 1, "maxProperties": 2}"#,
        r#"{"a":{}}"#,
        r#"{} ; {"a":1,"b":2,"c":3}"#,
    );
    check(
        r#"{"dependentSchemas": {"error": {"maxProperties": 1}}}"#,
        r#"{"error":1} ; {"a":1,"b":2}"#,
        r#"{"error":1,"b":2}"#,
    );
    check(r#"{"maxProperties": 0, "maxItems": 0}"#, "{} ; []", r#"{"a":1} ; [1]"#);
}

#[test]
fn unique_items_are_enforced_over_a_small_set() {
    check(
        r#"{"items": {"enum": ["a", "b", 1]}, "uniqueItems": true}"#,
        r#"[] ; [1,"b","a"]"#,
        r#"["a",1,"a"]"#,
    );
    let schema = r#"{"items": {"type": "integer", "minimum": 1, "maximum": 20}, "uniqueItems": true, "maxItems": 2}"#;
    check(schema, "[20,2]", "[2,2] ; [1,2,3]");
    let short = r#"{"items": {"type": "string", "pattern": "^[ab]+$", "maxLength": 2}, "uniqueItems": true}"#;
    check(short, r#"["ab","a","ba"]"#, r#"["ab","ab"] ; ["aba"]"#);
    check(r#"{"uniqueItems": true, "maxItems": 1}"#, "[{}]", "[1,2]");
}

#[test]
fn the_draft_decides_what_a_keyword_means() {
    let draft = |name: &str, rest: &str| {
        format!(r#"{{"$schema": "http://json-schema.org/{name}/schema#", {rest}}}"#)
    };
    let exclusive = r#""minimum": 1, "exclusiveMinimum": true"#;
    let tuple = r#""items": [{"type": "null"}], "additionalItems": false"#;
    let sibling =
        r##""definitions": {"n": {"type": "integer"}}, "$ref": "#/definitions/n", "maximum": 1"##;
    check(&draft("draft-04", exclusive), "2", "1");
    check(&format!("{{{exclusive}, {tuple}}}"), "2 ; [null]", "1 ; [null,null]");
    check(&draft("draft-07", tuple), "[] ; [null]", "[1] ; [null,null]");
    check(&draft("draft-07", sibling), "2", "null");
    check(&draft("draft/2019-09", sibling), "1", "2");
    check(r#"{"type": "string", "nullable": true}"#, r#"null ; """#, "1");
    for ignored in [
        draft("draft-07", sibling),
        draft("draft-04", r#""const": 1"#),
        r#"{"type": "string", "maxlength": 1}"#.into(),
        r#"{"nullable": true, "allOf": [{"type": "object"}]}"#.into(),
    ] {
        let codes: Vec<_> =
            compile(&ignored).unwrap().warnings().iter().map(|w| w.code().to_owned()).collect();
        assert_eq!(codes, ["ignored-keyword"]);
    }
}

#[test]
fn references_follow_pointers_anchors_and_identifiers() {
    let schema = r##"{"$id": "https://example.com/root.json", "prefixItems": [
        {"$ref": "#/$defs/a~1b%20c"}, {"$ref": "#two"}, {"$ref": "inner.json#/$defs/n"}, {"$ref": "#/x/0"}],
        "$defs": {"a/b c": {"const": 1}, "n": {"$anchor": "two", "const": 2},
                  "inner": {"$id": "inner.json", "$defs": {"n": {"$ref": "#/$defs/m"}, "m": {"const": 3}}},
                  "unused": {"$ref": "#/nowhere"}},
        "x": [{"const": 4}]}"##;
    check(schema, "[1,2,3,4]", "[0] ; [1,0] ; [1,2,2] ; [1,2,3,0]");
    let dynamic = r##"{"$id": "https://example.com/strict", "$dynamicAnchor": "node", "$ref": "tree",
        "unevaluatedProperties": false, "$defs": {"tree": {"$id": "tree", "$dynamicAnchor": "node",
        "properties": {"child": {"$dynamicRef": "#node"}}}}}"##;
    check(dynamic, r#"{"child":{"child":{}}}"#, r#"{"child":{"other":1}}"#);
}

#[test]
fn files_are_read_through_the_resolver_and_recorded() {
    let schema = r#"{"$id": "https://example.com/s/main.json", "items": {"$ref": "types/a%20b.json#/$defs/id"}}"#;
    let source = source(schema).with_resolver(|path| match path {
        "types/a b.json" => Ok(br#"{"$defs": {"id": {"$ref": "../../up.json"}}}"#.into()),
        "../up.json" => Ok(br#"{"type": "integer"}"#.into()),
        _ => Err(std::io::ErrorKind::NotFound.into()),
    });
    check_source(&source, &Options::default(), "[1]", "[null]");
    let compiled = compile_source(&source, &Options::default()).unwrap();
    assert_eq!(compiled.grammar().info().unwrap().files.len(), 2);
}

#[test]
fn objects_close_after_merging_and_never_under_a_negation() {
    let closed = Options { closed_objects: true, ..Options::default() };
    for (schema, accept, reject) in [
        (
            r#"{"allOf": [{"properties": {"a": {"properties": {"x": {}}}}}, {"properties": {"a": {"required": ["y"]}, "b": {}}}]}"#,
            r#"{"a":{"x":1,"y":2},"b":{"free":1}}"#,
            r#"{"c":1} ; {"a":{"y":2,"z":3}}"#,
        ),
        (
            r#"{"properties": {"a": {}, "b": {}}, "not": {"properties": {"a": {"const": 1}}, "required": ["a"]}}"#,
            r#"{"a":2,"b":1}"#,
            r#"{"a":1,"b":1} ; {"c":1}"#,
        ),
        (r#"{"items": {"patternProperties": {"^x": true}}}"#, r#"[{"xy":1}]"#, r#"[{"y":1}]"#),
        (r#"{"additionalProperties": {"type": "object"}}"#, r#"{"a":{}}"#, r#"{"a":{"b":1}}"#),
        (
            r##"{"properties": {"next": {"$ref": "#"}}}"##,
            r#"{"next":{"next":{}}}"#,
            r#"{"next":{"b":1}}"#,
        ),
    ] {
        check_source(&source(schema), &closed, accept, reject);
    }
}

#[test]
fn combinators_are_not_multiplied_out() {
    let keys = list(40, |i| format!(r#""a{i}": {{}}, "b{i}": {{}}"#));
    let either = list(40, |i| {
        format!(r#"{{"anyOf": [{{"required": ["a{i}"]}}, {{"required": ["b{i}"]}}]}}"#)
    });
    let text = |count| format!("{{{}}}", list(count, |i| format!(r#""b{i}":0"#)));
    check(&format!(r#"{{"properties": {{{keys}}}, "allOf": [{either}]}}"#), &text(40), &text(39));

    let open = list(20, |i| {
        format!(r#"{{"properties": {{"a{i}": {{"type": "null"}}}}, "required": ["a{i}"]}}"#)
    });
    check(
        &format!(r#"{{"oneOf": [{open}]}}"#),
        r#"{"a7":null,"a9":1}"#,
        r#"{"a7":null,"a9":null}"#,
    );
    let constants = list(5_000, |i| format!(r#"{{"const": {i}}}"#));
    check(&format!(r#"{{"oneOf": [{constants}, {{"const": 7}}]}}"#), "4999", "7");
}

#[test]
fn depth_needs_no_large_stack() {
    let chain = (0..3_000).map(|i| {
        format!(
            r##""d{i}": {{"type": "array", "minItems": 1, "items": {{"$ref": "#/$defs/d{}"}}}},"##,
            i + 1
        )
    });
    let schema = format!(
        r##"{{"$ref": "#/$defs/d0", "$defs": {{{} "d3000": {{"const": 1}}}}}}"##,
        chain.collect::<String>()
    );
    let nested = |depth| format!("{}1{}", "[".repeat(depth), "]".repeat(depth));
    check(&schema, &nested(3_000), &nested(2_999));
    check(&format!(r#"{}{{"const": 1}}{}"#, r#"{"not": "#.repeat(900), "}".repeat(900)), "1", "2");
}

#[test]
fn normalising_drops_only_annotations() {
    let schema = r#"{"title": "t", "properties": {"description": {"description": "d", "const": {"title": "c"}},
        "title": {"enum": [1.0, {"description": "e"}], "examples": ["x"]}}, /* note */ "description": 1}"#;
    let expected = r#"{"properties":{"description":{"const":{"title":"c"}},"title":{"enum":[1.0,{"description":"e"}]}},"description":1}"#;
    assert_eq!(normalised(schema).as_deref(), Some(expected));
}

#[test]
fn one_new_field_changes_one_line_of_the_dump() {
    let dump = |field: &str| {
        let schema = format!(
            r#"{{"type": "object", "properties": {{"a": {{"type": "string", "maxLength": 9}}, {field}
            "b": {{"enum": [1, 2]}}, "c": {{"properties": {{"d": {{"format": "date"}}}}}}}},
            "oneOf": [{{"required": ["a"]}}, {{"required": ["c"]}}],
            "if": {{"properties": {{"b": {{"const": 1}}}}}}, "then": {{"required": ["c"]}}}}"#
        );
        crate::Compiler::without_tokenizer().dump(&source(&schema), &Options::default()).unwrap()
    };
    let (old, new) = (dump(""), dump(r#""new": {"type": "null"},"#));
    assert_eq!(
        new.lines().filter(|line| !line.contains(r#""new"?: null"#)).collect::<Vec<_>>(),
        old.lines().collect::<Vec<_>>()
    );
    assert_eq!(new.lines().count(), old.lines().count() + 1, "{new}");
}
