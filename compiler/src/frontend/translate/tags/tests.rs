use crate::Format::{Regex, StructuralTag};
use crate::frontend::rules::tests::{check, fails};
use crate::{Compiler, Options, Source};
use fastrand::Rng;
use serde_json::json;
use sgc_runtime::{Matcher, Token, Vocabulary};

const END: u32 = 256;

/// The bytes, an end token `<end>`, and `more` from id 257 on.
fn matcher(source: &Source, options: &Options, more: impl IntoIterator<Item = Token>) -> Matcher {
    let bytes = (0..=255).map(|byte| Token::Text(vec![byte]));
    let vocabulary = Vocabulary::new(bytes.chain([special("<end>")]).chain(more), &[END]).unwrap();
    Compiler::new(&vocabulary).compile(source, options).unwrap().grammar().matcher()
}

fn special(name: &str) -> Token {
    Token::Special(name.into())
}

fn tag_matcher(tag: serde_json::Value, specials: &[&str]) -> Matcher {
    let source = Source::new("test", StructuralTag, tag.to_string());
    matcher(&source, &Options::default(), specials.iter().map(|name| special(name)))
}

/// Whether the masks allow `text` and then the end. A digit after `#` is the token 257 + digit.
fn allows(matcher: &Matcher, text: &str) -> bool {
    let (mut bytes, mut tokens) = (text.bytes().map(u32::from), Vec::new());
    while let Some(byte) = bytes.next() {
        tokens.push(if byte == u32::from(b'#') {
            257 + bytes.next().unwrap() - u32::from(b'0')
        } else {
            byte
        });
    }
    let (mut matcher, mut mask) = (matcher.clone(), [0; 9]);
    tokens.into_iter().chain([END]).all(|token| {
        matcher.fill_bitmask(&mut mask).unwrap();
        let allowed = mask[token as usize / 32] >> (token % 32) & 1 == 1;
        assert_eq!(matcher.accept_token(token).is_ok(), allowed, "{text}");
        allowed
    })
}

#[track_caller]
fn judge(matcher: &Matcher, accepted: &[&str], refused: &[&str]) {
    accepted.iter().for_each(|text| assert!(allows(matcher, text), "{text:?} is refused"));
    refused.iter().for_each(|text| assert!(!allows(matcher, text), "{text:?} is accepted"));
}

#[track_caller]
fn format(format: serde_json::Value, accepted: &[&str], refused: &[&str]) {
    check(
        StructuralTag,
        &json!({"type": "structural_tag", "format": format}).to_string(),
        accepted,
        refused,
    );
}

fn digit_tag(begin: &str, end: &str) -> serde_json::Value {
    json!({"begin": begin, "content": {"type": "regex", "pattern": "[0-9]"}, "end": end})
}

#[test]
fn both_shapes_give_free_text_around_calls() {
    let schema = json!({"type": "integer"});
    let old = json!({"triggers": ["<f="], "structures": [{"begin": "<f=a>", "schema": schema, "end": "</f>"}]});
    let tag = json!({"begin": "<f=a>", "content": {"type": "json_schema", "json_schema": schema}, "end": "</f>"});
    let new = json!({"type": "structural_tag", "format": {"type": "triggered_tags", "triggers": ["<f="], "tags": [tag]}});
    for source in [json!({"response_format": new}), old, new] {
        let accepted = ["", "1 < 2 <f", "é<<f=a>1</f> and <f=a>2</f></f>"];
        check(
            StructuralTag,
            &source.to_string(),
            &accepted,
            &["<f=", "<f=b>1</f>", "<f<f=a>x</f>", "<f=a>1"],
        );
    }
}

#[test]
fn a_trigger_may_be_split_at_every_byte() {
    let tag = json!({"type": "triggered_tags", "triggers": ["<함수="], "tags": [digit_tag("<함수=a>", ";")]});
    let source = Source::new("test", StructuralTag, tag.to_string());
    let (good, bad) = ("x <<함수=a>1; y".as_bytes(), "x <<함수=b>1; y".as_bytes());
    for at in 1..good.len() {
        let halves = [&good[..at], &good[at..], &bad[..at], &bad[at..]];
        let matcher =
            matcher(&source, &Options::default(), halves.map(|half| Token::Text(half.into())));
        judge(&matcher, &["#0#1"], &["#2#3"]);
    }
}

#[test]
fn overlapping_triggers_agree_with_a_scan() {
    let mut rng = Rng::with_seed(1);
    let mut word = |alphabet: &str, lengths: std::ops::Range<usize>| -> String {
        (0..rng.usize(lengths))
            .map(|_| rng.choice(alphabet.as_bytes()).map(|&b| b as char).unwrap())
            .collect()
    };
    for _ in 0..40 {
        let (triggers, excluded) = ([word("ab", 1..4), word("ab", 3..5)], word("abc", 2..4));
        let tags: Vec<_> = triggers.iter().map(|trigger| digit_tag(trigger, "")).collect();
        let tag = json!({"type": "triggered_tags", "triggers": triggers, "tags": tags, "excludes": [excluded]});
        let matcher = tag_matcher(tag, &[]);
        for text in (0..300).map(|_| word("aabbc1", 0..8)) {
            let (mut free, mut open) = (String::new(), None::<String>);
            let fits = text.chars().all(|symbol| match open.take() {
                Some(opening) if symbol == '1' => triggers.contains(&opening),
                Some(opening) => open.replace(format!("{opening}{symbol}")).is_none(),
                None => {
                    free.push(symbol);
                    open = triggers
                        .iter()
                        .filter(|t| free.ends_with(*t))
                        .max_by_key(|t| t.len())
                        .cloned();
                    // An excluded string that is a trigger too is there to be written.
                    let is_excluded = free.ends_with(&excluded) && open.as_ref() != Some(&excluded);
                    free.truncate(if open.is_some() { 0 } else { free.len() });
                    !is_excluded
                }
            });
            assert_eq!(
                allows(&matcher, &text),
                fits && open.is_none(),
                "{triggers:?} {excluded} {text}"
            );
        }
    }
}

#[test]
fn markers_may_be_special_tokens() {
    for trigger in ["<call>", "<ca", "<call>f"] {
        let tag = json!({"type": "triggered_tags", "triggers": [trigger], "tags": [digit_tag("<call>f", "</call>")]});
        check(StructuralTag, &tag.to_string(), &["a<call>f1</call>b"], &["<call>fx"]);
        let matcher = tag_matcher(tag, &["<call>", "</call>", "<other>"]);
        judge(
            &matcher,
            &["a<#0f1#1b", "<call>f1#1", "#0f1</call>"],
            &["#0fx", "<call>fx", "#0f1", "#1", "#2"],
        );
    }
}

#[test]
fn a_tag_may_close_with_an_end_token() {
    let tag = json!({"type": "triggered_tags", "triggers": ["<f>"], "tags": [digit_tag("<f>", ";<end>")]});
    judge(&tag_matcher(tag.clone(), &[]), &["a<f>1;", "<f>1;<end>b"], &["<f>1", "<f>1;b"]);
    let followed =
        json!({"type": "sequence", "elements": [tag, {"type": "const_string", "value": "!"}]});
    judge(&tag_matcher(followed, &[]), &["<f>1;<end>!"], &["<f>1;!", "<f>1;"]);
}

#[test]
fn an_end_token_ends_the_output_wherever_nothing_has_to_follow() {
    let text = |value| json!({"type": "const_string", "value": value});
    let around = |kind, content| json!({"type": kind, "content": content});
    let sequence = |a, b| json!({"type": "sequence", "elements": [a, b]});
    let judge = |tag, accepted: &[&str], refused: &[&str]| {
        judge(&tag_matcher(tag, &[]), accepted, refused);
    };
    judge(sequence(text("a"), json!({"type": "token", "token": "<end>"})), &["a"], &["", "a<end>"]);
    judge(sequence(text("a<end>"), around("optional", text("b"))), &["a", "a<end>b"], &["ab"]);
    judge(around("plus", text("a<end>")), &["a", "a<end>a"], &["", "aa"]);
    let twice = json!({"type": "repeat", "min": 2, "max": 2, "content": text("a<end>")});
    judge(twice, &["a<end>a"], &["a", "a<end>a<end>a"]);
    let open = json!({"begin": "<f>", "content": text("a<end>"), "end": ""});
    let triggered = json!({"type": "triggered_tags", "triggers": ["<f>"], "tags": [open]});
    judge(triggered, &["x<f>a", "<f>a<end>x"], &["<f>ax"]);
    let separated = json!({"type": "tags_with_separator", "separator": ",", "tags": [open]});
    judge(separated, &["", "<f>a<end>,<f>a"], &["<f>a,<f>a"]);
    judge(json!({"type": "dispatch", "rules": [["!", text("a<end>")]]}), &["x!a"], &["!ax"]);
}

#[test]
fn token_formats_match_whole_tokens() {
    let token = |token| json!({"type": "token", "token": token});
    let tag = json!({"begin": token(json!("<a>")), "content": {"type": "any_tokens", "max_tokens": 2}, "end": token(json!(258))});
    let tags = json!({"type": "token_triggered_tags", "trigger_tokens": [257], "tags": [tag], "exclude_tokens": ["x"]});
    judge(
        &tag_matcher(tags, &["<a>", "<b>", "<c>"]),
        &["y#2#0x#2#1", "<a>"],
        &["x", "#0", "#0abc#1"],
    );
    let rules = json!({"type": "token_dispatch", "rules": [["<a>", {"type": "const_string", "value": "1"}]], "loop": false});
    judge(&tag_matcher(rules.clone(), &["<a>"]), &["y#01"], &["#02", "#01y"]);
    format(rules, &["y<a>1"], &["<a>2"]);
    judge(
        &tag_matcher(json!({"type": "exclude_token", "exclude_tokens": ["x"]}), &["<a>"]),
        &["y", "#0"],
        &["x", "yy", ""],
    );
}

#[test]
fn formats_combine() {
    let (a, tag) = (json!({"type": "const_string", "value": "a"}), digit_tag("<", ">"));
    format(
        json!({"type": "or", "elements": [a, {"type": "grammar", "grammar": "root ::= [0-9]"}]}),
        &["a", "7"],
        &[""],
    );
    format(json!({"type": "repeat", "min": 2, "max": -1, "content": a}), &["aa", "aaa"], &["a"]);
    format(
        json!({"type": "any_text", "excludes": ["no"], "max_chars": 3}),
        &["", "éon"],
        &["no", "abcd"],
    );
    format(json!({"type": "any_text", "max_chars": 2, "max_tokens": 8}), &["éé"], &["abc"]);
    format(
        json!({"begin": "[", "content": {"type": "any_text"}, "end": ["]", ")"]}),
        &["[a[]", "[)"],
        &["[a)]", "[a"],
    );
    format(json!({"type": "dispatch", "rules": [["!", a]]}), &["x!a!ay"], &["x!"]);
    format(
        json!({"begin": "[", "content": {"type": "dispatch", "rules": []}, "end": "]"}),
        &["[]]"],
        &["["],
    );
    for (first, stop, separated, triggered) in [
        (false, false, "0 1 2", "0 1 2 3 4"),
        (true, false, "1 2", "1 2 4"),
        (false, true, "0 1", "0 1 3"),
        (true, true, "1", "1"),
    ] {
        for (mut tags, allowed) in [
            (json!({"type": "tags_with_separator", "separator": ","}), separated),
            (json!({"type": "triggered_tags", "triggers": ["<"]}), triggered),
        ] {
            (tags["tags"], tags["at_least_one"], tags["stop_after_first"]) =
                (json!([tag]), json!(first), json!(stop));
            let texts = ["", "<1>", "<1>,<2>", "x<1>", "<1>x"].into_iter().enumerate();
            let those = |wanted| {
                Vec::from_iter(
                    texts
                        .clone()
                        .filter(|t| allowed.contains(&t.0.to_string()) == wanted)
                        .map(|t| t.1),
                )
            };
            format(tags, &those(true), &those(false));
        }
    }
}

#[test]
fn reasoning_is_free_up_to_its_closing_tag() {
    let source = Source::new("test", Regex, "[0-9]");
    let options = Options { reasoning_end: Some("</think>".into()), ..Options::default() };
    let refused = ["1", "a</think>", "a</think>b</think>1", "</think>\n\n\n1"];
    judge(&matcher(&source, &options, []), &["<think>a</b<</think>1", "</think>\n\n1"], &refused);
    let specials = ["<think>", "</think>", "<other>"].map(special);
    judge(&matcher(&source, &options, specials), &["#0a#11", "a</think>1"], &["#2#11", "#1#11"]);
}

#[test]
fn faults_are_placed() {
    let deep = format!("{}{{}}{}", r#"{"type": "star", "content": "#.repeat(900), "}".repeat(900));
    for (source, code, place, words) in [
        (
            r#"{"triggers": ["<a"], "structures": [{"begin": "<b>", "schema": {}, "end": ""}]}"#,
            "invalid-request",
            r#""<b>""#,
            "no trigger",
        ),
        (r#"{"triggers": [""], "structures": []}"#, "invalid-request", r#""""#, "empty"),
        (r#"{"format": {"type": "any_txt"}}"#, "unsupported-construct", r#""any_txt""#, "any_text"),
        (
            r#"{"type": "any_text", "exclude": ["a"]}"#,
            "invalid-request",
            r#""exclude""#,
            "excludes",
        ),
        (
            r#"{"type": "any_text", "max_tokens": 5, "max_chars": 6}"#,
            "unenforceable",
            "6",
            "max_chars",
        ),
        (
            r#"{"type": "json_schema", "json_schema": {}, "style": "keywords"}"#,
            "unsupported-construct",
            r#""keywords""#,
            "style",
        ),
        (r#"{"type": "token", "token": 7}"#, "needs-tokenizer", "7", "tokenizer"),
        (r#"{"type": "any_tokens", "max_tokens": 5}"#, "needs-tokenizer", "5", "counted"),
        (
            r#"{"format": {"type": "any_text"}, "excludes": ["a"]}"#,
            "invalid-request",
            r#""excludes""#,
            "not a field",
        ),
        (
            r#"{"type": "repeat", "min": 3, "max": 2, "content": {"type": "any_text"}}"#,
            "reversed-bounds",
            "2",
            "minimum 3",
        ),
        (
            r#"{"type": "repeat", "min": 2e9, "max": -1, "content": {"type": "any_text"}}"#,
            "count-too-large",
            "2e9",
            "limit",
        ),
        (
            r#"{"type": "tag", "begin": "a", "content": {"type": "any_text"}, "end": []}"#,
            "invalid-request",
            r#""end""#,
            "no way to end",
        ),
        (
            r#"{"type": "tag", "begin": "", "content": {"type": "any_text"}, "schema": true, "end": ""}"#,
            "invalid-request",
            "true",
            "not both",
        ),
        (&deep, "too-deep", r#""content""#, "nested"),
    ] {
        fails(StructuralTag, source, code, place, words);
    }
}

fn styled(style: &str, schema: serde_json::Value) -> serde_json::Value {
    json!({"type": "json_schema", "style": style, "json_schema": schema})
}

#[test]
fn each_style_writes_arguments_in_its_own_way() {
    let schema = json!({"properties": {"a": {"type": "string", "minLength": 2}}, "required": ["a"], "type": "object"});
    for (style, text) in [
        ("json", r#"{"a": "xy"}"#),
        ("qwen_xml", "<parameter=a>\nxy\n</parameter>"),
        ("glm_xml", "<arg_key>a</arg_key><arg_value>xy</arg_value>"),
        ("minimax_xml", r#"<parameter name="a">xy</parameter>"#),
        ("deepseek_xml", r#"<｜DSML｜parameter name="a" string="true">xy</｜DSML｜parameter>"#),
        (
            "deepseek_v4_1_xml",
            r#"<｜DSML｜ parameter name="a" string="true">xy</｜DSML｜ parameter>"#,
        ),
        ("minimax_m3_xml", "]<]minimax[>[<a>xy]<]minimax[>[</a>"),
        (
            "kimi_k3_xml",
            r#"<|open|>argument key="a" type="string"<|sep|>xy<|close|>argument<|sep|>"#,
        ),
        ("cohere_xml", r#"<cofl:value name="a" type="raw">xy</cofl:value>"#),
        ("gemma", r#"{a:<|"|>xy<|"|>}"#),
    ] {
        format(
            styled(style, schema.clone()),
            &[text],
            &["", &text.replace("xy", "x"), &text.repeat(2)],
        );
        format(styled(style, json!(true)), &[text], &[]);
    }
    let older = json!({"type": "qwen_xml_parameter", "json_schema": schema});
    format(older, &["<parameter=a>xy</parameter>"], &["<parameter=a>\n\n</parameter>"]);
}

#[test]
fn excludes_hold_in_every_string_and_key_beside_the_other_keywords() {
    let schema =
        json!({"additionalProperties": {"type": "string", "pattern": "^[a-z]*$", "maxLength": 3}});
    let tag = json!({"type": "json_schema", "json_schema": schema, "excludes": ["no"]});
    format(
        tag,
        &[r#"{"on": "onn"}"#],
        &[r#"{"no": ""}"#, r#"{"a": "ano"}"#, r#"{"a": "aaaa"}"#, r#"["\u006eo"]"#],
    );
}

#[test]
fn objects_are_closed_unless_the_option_opens_them() {
    let tag = styled("json", json!({"properties": {"a": {"type": "object"}}}));
    format(tag.clone(), &[r#"{"a": {"b": 1}}"#], &[r#"{"b": 1}"#]);
    let source = Source::new("test", StructuralTag, tag.to_string());
    let options = Options { open_objects: true, ..Options::default() };
    judge(&matcher(&source, &options, []), &[r#"{"b": 1}"#], &[]);
}

#[test]
fn max_tokens_counts_tokens_and_never_too_few() {
    let content = json!({"type": "any_text", "max_tokens": 2});
    let tag = json!({"type": "tag", "begin": "(", "content": content, "end": "))"});
    let source = Source::new("test", StructuralTag, tag.to_string());
    let words = ["word", "é", "x))"].map(|word| Token::Text(word.into()));
    let matcher = matcher(&source, &Options::default(), words);
    judge(
        &matcher,
        &["())", "(#0#0))", "(#1a))", "(é))", "(#0#2"],
        &["(#0#0a))", "(éa))", "(#0#0#2", "(#2))"],
    );
}

#[test]
fn an_exclusion_that_ends_where_a_trigger_does_is_enforced() {
    let empty = json!({"type": "const_string", "value": ""});
    format(
        json!({"type": "dispatch", "rules": [["c", empty]], "excludes": ["bc"]}),
        &["ac"],
        &["bc"],
    );
    format(
        json!({"type": "dispatch", "rules": [["bc", empty]], "excludes": ["bc"]}),
        &["abc"],
        &[],
    );
}

#[test]
fn a_tag_that_another_trigger_interrupts_is_warned_of() {
    for (triggers, is_reachable) in
        [(["<ab>", "a"], false), (["<ab>", "b>"], true), (["<ab>", "<a"], true)]
    {
        let tags = triggers.map(|trigger| digit_tag(trigger, "."));
        let tag = json!({"type": "triggered_tags", "triggers": triggers, "tags": tags});
        let source = Source::new("test", StructuralTag, tag.to_string());
        let compiled = Compiler::without_tokenizer().compile(&source, &Options::default()).unwrap();
        assert_eq!(compiled.grammar().parse("<ab>1.").is_ok(), is_reachable, "{triggers:?}");
        let codes = Vec::from_iter(compiled.warnings().iter().map(|warning| warning.code()));
        assert_eq!(codes, ["unreachable-tag"][..usize::from(!is_reachable)], "{triggers:?}");
    }
}
