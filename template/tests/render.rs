//! Templates give the bytes that they give under transformers. Each expected text is Python's.

use serde_json::{Value, json};
use sgc_template::{ChatTemplate, Clock};

fn render(source: &str, value: &Value) -> Result<String, String> {
    // Thursday 29 February 2024, 13:05:09.
    let clock = Clock { unix_seconds: 1_709_211_909 };
    let template = ChatTemplate::new(source).map_err(|error| error.to_string())?;
    template.render(&json!({"x": value}), Some(clock)).map_err(|error| error.to_string())
}

#[track_caller]
fn check(value: Value, cases: &[(&str, &str)]) {
    for &(source, expected) in cases {
        assert_eq!(render(source, &value).as_deref(), Ok(expected), "{source}");
    }
}

#[test]
fn tojson_is_pythons() {
    check(
        json!({"z": "<é>&'\n😀", "a": [true, null, {}, []]}),
        &[
            ("{{ x | tojson }}", r#"{"z": "<é>&'\n😀", "a": [true, null, {}, []]}"#),
            ("{{ x.z | tojson(ensure_ascii=True) }}", r#""<\u00e9>&'\n\ud83d\ude00""#),
            ("{{ x.z | tojson(true) }}", r#""<\u00e9>&'\n\ud83d\ude00""#),
            (
                "{{ x | tojson(sort_keys=true, separators=(',', ':')) }}",
                r#"{"a":[true,null,{},[]],"z":"<é>&'\n😀"}"#,
            ),
            ("{{ {'a': x.a[2:]} | tojson(indent=1) }}", "{\n \"a\": [\n  {},\n  []\n ]\n}"),
            ("{{ {1: 2, none: 3} | tojson(indent='\t') }}", "{\n\t\"1\": 2,\n\t\"null\": 3\n}"),
            (r#"{{ '{"b": 1, "a": 2}' | from_json | tojson }}"#, r#"{"b": 1, "a": 2}"#),
        ],
    );
}

#[test]
fn values_are_printed_as_in_python() {
    let numbers = "[1.0, -0.0, 0.0001, 1e-05, 1.5e+16, 1e+100, 18446744073709551615]";
    check(
        serde_json::from_str(numbers).unwrap(),
        &[("{{ x }}", numbers), ("{{ x | tojson }}", numbers), ("{{ x[3] | string }}", "1e-05")],
    );
    let expected = r#"{'b': [True, None], 'a': ["it's", '\'"\\\n\xa0\u200bé']}"#;
    check(
        json!({"b": [true, null], "a": ["it's", "'\"\\\n\u{a0}\u{200b}é"]}),
        &[
            ("{{ x }}", expected),
            ("{{ x | string }}", expected),
            ("{{ '%s' | format(x) }}", expected),
            ("{{ x.b[0] ~ x.b[1] ~ x.c }} {{ (1,) }}", "TrueNone (1,)"),
        ],
    );
}

#[test]
fn values_have_pythons_kinds_and_methods() {
    check(
        json!("a.b.c"),
        &[
            ("{% if tools is iterable and tools | length %}T{% endif %}{{ tools }}", "None"),
            ("{{ [x is sequence, {} is sequence, 1 is iterable] }}", "[True, True, False]"),
            ("{{ x.split('.', maxsplit=1) }}{{ x.rsplit('.', 1) }}", "['a', 'b.c']['a.b', 'c']"),
            ("{{ ' a b'.split() }}{{ x.rpartition('.') }}", "['a', 'b']('a.b', '.', 'c')"),
            ("{{ x.removeprefix('a.').upper() }}{{ x.index('b') }}{{ [5].index(5) }}", "B.C20"),
            (
                "{% set n = namespace(ids=[]) %}{% set _ = n.ids.append(x) %}\
                 {% set _ = n.ids.append(2) %}{{ n.ids.pop(0) }}{{ n.ids }}",
                "a.b.c[2]",
            ),
        ],
    );
}

#[test]
fn a_string_that_is_added_to_a_safe_one_is_escaped() {
    check(
        json!("<'/"),
        &[
            ("{{- '<+}}'|safe + x + (x + '') -}}", "<+}}&lt;&#39;/&lt;&#39;/"),
            ("{{ '<'|safe ~ x }}", "<<'/"),
            ("{{ x|safe + x if false else x }}", "<'/"),
        ],
    );
}

#[test]
fn tags_are_read_as_in_transformers() {
    check(
        json!(1),
        &[
            ("a\r\n  {% if x %}\r\nb\r\n  {% endif %}\r\nc\r\n", "a\nb\nc"),
            ("a {%-generation-%} b {%+ endgeneration\n%}{%generation%}c{%endgeneration%}", "ab c"),
            ("{# ' #}{{ '{% generation %}' }}", "{% generation %}"),
            ("{% raw %}{{ ' {% generation %}{% endraw %}", "{{ ' {% generation %}"),
        ],
    );
}

#[test]
fn the_time_is_the_callers() {
    let source = "{{ strftime_now('%a %d %b %Y, %B %-m, %F %T %I%p %j %% %é') }}";
    check(json!(0), &[(source, "Thu 29 Feb 2024, February 2, 2024-02-29 13:05:09 01PM 060 % %é")]);
    let template = ChatTemplate::new("{{ strftime_now is defined }}").unwrap();
    assert_eq!(template.render(&json!({}), None).unwrap(), "False");
}

#[test]
fn a_bad_template_is_an_error() {
    let doubling = |step: &str| {
        let start = "{% set n = namespace(a='a') %}{% for _ in range(99) %}";
        format!("{start}{{% set n.a = {step} %}}{{% endfor %}}{{{{ n.a | tojson }}}}")
    };
    let loops = "{% for a in range(9999) %}{% for b in range(9999) %}{% endfor %}{% endfor %}";
    for (source, problem) in [
        ("\n{{ raise_exception('no ' ~ x) }}", "no 1 (line 2)"),
        ("{{ 'é", "syntax error"),
        ("{%}", "syntax error"),
        ("{{ y | tojson }}", "cannot write"),
        ("{{ x | tojson(indent=10**12) }}", "small integer"),
        ("{{ '{' | from_json }}", "no JSON"),
        ("{% include 'other' %}", "not found"),
        ("{% macro f() %}{{ f() }}{% endmacro %}{{ f() }}", "recursion limit"),
        ("{% set n = namespace() %}{% set n.a = n %}{{ n }}", "too deeply nested"),
        (loops, "too many steps"),
        (&doubling("n.a + n.a"), "too many steps"),
        (&doubling("[n.a, n.a]"), "too large"),
    ] {
        let error = render(source, &json!(1)).unwrap_err();
        assert!(error.contains(problem), "{source}: {error}");
    }
}
