use super::{Prebuilt, Wanted};
use crate::{Compiler, Format, Interrupt, Source};
use sgc_spec::json::quote;

const SCHEMA: &str = r#"{"type": "object", "required": ["b"], "properties": {
    "b": {"type": "integer", "description": "A count."}, "a": {"enum": ["x", "y"]}}}"#;

fn wanted(format: Format, text: &str, given: &[(&str, &str)]) -> Wanted {
    let given = given.iter().map(|&(name, value)| (name.into(), value.into()));
    Wanted::new(Source::new("order", format, text), given.collect()).unwrap()
}

/// A request with these fields under `structured_outputs`.
fn request(fields: &str) -> Wanted {
    wanted(Format::JsonSchema, &format!(r#"{{"structured_outputs": {{{fields}}}}}"#), &[])
}

fn bare(wanted: &Wanted) -> Wanted {
    wanted.bare(&Interrupt::default()).unwrap()
}

fn built(wanted: &Wanted) -> Prebuilt {
    let compiled = Compiler::without_tokenizer().compile(wanted.source(), wanted.options());
    let mut prebuilt = Prebuilt::default();
    prebuilt.add(compiled.unwrap().grammar()).unwrap();
    prebuilt
}

fn answers(prebuilt: &Prebuilt, wanted: &Wanted) -> bool {
    prebuilt.find(&Compiler::without_tokenizer(), wanted).is_some()
}

#[test]
fn a_bare_constraint_allows_what_its_request_does() {
    let tag = r#"{"triggers": ["<f"], "structures": [{"begin": "<f>", "schema": {}, "end": "."}]}"#;
    let texts = [
        r#"{"b":1}"#,
        r#"{"b": 1}"#,
        "{\n\"b\":1}",
        r#"{"b":1,"c":2}"#,
        "a",
        "a\n",
        "aa",
        "1",
        "1.0",
        "<f>[1, 2].",
        "<f>[1,2].",
        "<f>x",
    ];
    for (constraint, format) in [
        (format!(r#""json": {SCHEMA}"#), Format::JsonSchema),
        (format!(r#""json": {}"#, quote(SCHEMA)), Format::JsonSchema),
        (r#""json": {"const": 1.0}"#.into(), Format::JsonSchema),
        (r#""json_object": true"#.into(), Format::Json),
        (r#""regex": "a\n""#.into(), Format::Regex),
        (r#""choice": ["a", "1"]"#.into(), Format::Choice),
        (r#""grammar": "root ::= \"a\"+""#.into(), Format::Ebnf),
        (r#""grammar": "start: /a+/""#.into(), Format::Llguidance),
        (format!(r#""structural_tag": {}"#, quote(tag)), Format::StructuralTag),
    ] {
        for option in [
            r#""disable_any_whitespace": false"#,
            r#""disable_any_whitespace": true"#,
            r#""disable_additional_properties": true"#,
            r#""whitespace_pattern": " ?""#,
        ] {
            let whole = request(&format!("{constraint}, {option}"));
            let bare = bare(&whole);
            assert_eq!(bare.source().format(), format);
            assert!(!bare.source().text().contains("structured_outputs"));
            let [of_whole, of_bare] = [whole, bare].map(|it| {
                let compiled = Compiler::without_tokenizer().compile(it.source(), it.options());
                let grammar = compiled.unwrap().into_grammar();
                texts.map(|text| {
                    let mut matcher = grammar.matcher();
                    matcher.accept_bytes(text.as_bytes()).is_ok() && matcher.is_accepting()
                })
            });
            assert_eq!(of_whole, of_bare, "{constraint}, {option}");
            assert!(of_bare.contains(&true));
        }
    }
}

#[test]
fn a_wrapper_in_a_string_is_never_taken_for_any_json() {
    let wrapper = format!(r#"{{"name": "order", "schema": {SCHEMA}}}"#);
    let whole = request(&format!(r#""json": {}"#, quote(&wrapper)));
    let compile = |it: &Wanted| Compiler::without_tokenizer().compile(it.source(), it.options());
    assert_eq!(compile(&whole).unwrap_err().code(), "invalid-request");
    assert!(compile(&bare(&whole)).unwrap().grammar().matcher().accept_bytes(b"1").is_err());
}

#[test]
fn a_request_does_not_answer_for_a_schema_that_means_more_by_itself() {
    let whole = request(r#""json": {"regex": "a"}"#);
    assert!(!answers(&built(&whole), &bare(&whole)));
}

#[test]
fn a_whitespace_pattern_means_nothing_to_a_text_that_is_not_json() {
    for constraint in [r#""regex": "a""#, r#""choice": ["a"]"#, r#""grammar": "start: /a/""#] {
        let whole = request(&format!(r#"{constraint}, "whitespace_pattern": "x+""#));
        assert!(answers(&built(&whole), &bare(&whole)), "{constraint}");
    }
}

#[test]
fn a_request_finds_a_grammar_from_any_wrapper() {
    let format = format!(r#"{{"type": "json_schema", "json_schema": {{"schema": {SCHEMA}}}}}"#);
    let asked = bare(&request(&format!(r#""json": {}"#, quote(SCHEMA))));
    for text in [SCHEMA, &format, &format!(r#"{{"response_format": {format}}}"#)] {
        let file = wanted(Format::JsonSchema, text, &[]);
        let prebuilt = built(&file);
        assert!(answers(&prebuilt, &asked) && answers(&prebuilt, &file), "{text}");
    }
    let newer_shape = format!(r#"{{"prompt": "", "json_schema": {SCHEMA}}}"#);
    assert!(!answers(&built(&wanted(Format::JsonSchema, &newer_shape, &[])), &asked));
    let prebuilt = built(&wanted(Format::Gbnf, "root ::= [a-z]+", &[]));
    assert!(answers(&prebuilt, &bare(&request(r#""grammar": "root ::= [a-z]+""#))));
}

#[test]
fn a_deployments_options_hold_for_all_but_a_clients_only_for_those_who_ask() {
    let plain = request(&format!(r#""json": {SCHEMA}"#));
    let compact = request(&format!(r#""json": {SCHEMA}, "disable_any_whitespace": true"#));
    let of_deployment = built(&wanted(Format::JsonSchema, SCHEMA, &[("whitespace", "compact")]));
    assert!(answers(&of_deployment, &bare(&plain)) && answers(&of_deployment, &bare(&compact)));
    assert!(answers(&built(&compact), &bare(&compact)));
    assert!(!answers(&built(&compact), &bare(&plain)));
    assert!(!answers(&built(&plain), &bare(&compact)));
}

#[test]
fn a_near_miss_has_its_reason() {
    let prebuilt = built(&wanted(Format::JsonSchema, SCHEMA, &[]));
    let near_miss =
        |text: &str, given| prebuilt.near_miss(&wanted(Format::JsonSchema, text, given));
    let sorted = r#"{"properties": {"a": {"enum": ["x", "y"]}, "b": {"type": "integer"}},
        "required": ["b"], "type": "object"}"#;
    let closed = SCHEMA.replacen('{', r#"{"additionalProperties": false, "#, 1);
    for (text, reason) in [
        (sorted, "it has the keys of `#` in another order"),
        (&closed, "it adds `#/additionalProperties`"),
        (&SCHEMA.replace(r#""required": ["b"],"#, ""), "it has no `#/required`"),
        (&SCHEMA.replace("integer", "number"), "it has another value at `#/properties/b/type`"),
    ] {
        let expected = format!("it is close to the prebuilt grammar `order`, but {reason}");
        assert_eq!(near_miss(text, &[]), Some(expected));
    }
    let by_options = near_miss(SCHEMA, &[("whitespace", "compact")]).unwrap();
    assert!(by_options.ends_with("`whitespace=compact`, and that has `whitespace=flexible`"));
    assert_eq!(near_miss(r#"{"type": "object", "required": ["c"]}"#, &[]), None);
}
