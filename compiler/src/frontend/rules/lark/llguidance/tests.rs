//! `tools/compare-llguidance.py` checks the lexer against llguidance itself, on random grammars.

use crate::Format::{self, JsonSchema, Lark, Llguidance, StructuralTag};
use crate::frontend::rules::tests::{check, fails, warns};
use crate::{Compiler, Diagnostic, Options, Source};
use sgc_runtime::internal::rejection;
use sgc_runtime::{Grammar, Token, Vocabulary};

/// Compiles for single bytes, a few words, `<s>`, `</s>` and the end token `<eom>`.
fn compile(format: Format, source: &str) -> Result<Grammar, Diagnostic> {
    let words = ["hello", "he", "o<", "ox"].map(Vec::from);
    let texts = (0..=255).map(|byte| vec![byte]).chain(words).map(Token::Text);
    let specials = ["<eom>", "<s>", "</s>"].map(|name| Token::Special(name.into()));
    let vocabulary = Vocabulary::new(specials.into_iter().chain(texts), &[0]).unwrap();
    let source = Source::new("test", format, source);
    Ok(Compiler::new(&vocabulary).compile(&source, &Options::default())?.grammar().clone())
}

#[track_caller]
fn check_with_tokens(format: Format, source: &str, accept: &[&str], reject: &[&str]) {
    let grammar = compile(format, source).unwrap();
    let accepts = |text: &str| rejection(&grammar, text.as_bytes()).is_none();
    accept.iter().for_each(|text| assert!(accepts(text), "{text:?} is refused"));
    reject.iter().for_each(|text| assert!(!accepts(text), "{text:?} is accepted"));
}

#[test]
fn a_terminal_is_a_regular_language() {
    check(Llguidance, "start: /<|<=/", &["<", "<="], &["="]);
    check(Llguidance, "start: T\nT: /a|b/ \"c\"", &["ac", "bc"], &["a"]);
    check(Llguidance, r#"start: /^[0-9]+$/ /\x2e/ "\/\b\x41""#, &["12./\u{8}A"], &["1x/\u{8}A"]);
    check(Llguidance, "start: /[a-z&&[^x]]/", &["a"], &["x", "&"]);
    check(Llguidance, "start: T\nT: /[a-z]+/ & ~/.*x.*/ | \"x\"", &["ab", "x"], &["axb"]);
    check(Llguidance, "start: C+\n%import common.C_COMMENT -> C", &["/*a*//***/"], &["/**/a*/"]);
    let words = r#"start: %regex {"substring_words": "to be, or"}"#;
    check(Llguidance, words, &["", "be, or", " be"], &["b", "to or"]);
    check(Llguidance, r#"start: %regex {"substring_chunks": ["ab", "c"]}"#, &["abc"], &["bc"]);
    warns(Llguidance, "start: /a.*?b/", &[("ambiguous-dialect", "/a.*?b/")]);
}

#[test]
fn the_lexer_reads_on_while_any_expected_terminal_can() {
    check(Llguidance, r#"start: "a" "bc" | "ab" "d""#, &["abd"], &["abc"]);
    check(Llguidance, "start: /1(a1)?/ \"ab\"", &["1a1ab"], &["1ab"]);
    // The same rule has a rival in only one of its places.
    let reused = "start: \"1\" (x | \"abd\") | \"2\" x\nx: \"a\" \"bc\"";
    check(Llguidance, reused, &["2abc", "1abd"], &["1abc"]);
    let nested = "start: \"(\" start \")\" | \"a\" \"bc\" | \"ab\"";
    check(Llguidance, nested, &["((ab))"], &["(abc)"]);
    fails(Llguidance, "start: /.+/ \"!\"", "empty-language", "start", "runs on");
}

#[test]
fn what_follows_a_keyword_is_no_rival_after_other_names() {
    let sums = r#"start: CNAME | SIGNED_INT | start "-" start | "(" start ")" | "not" start
        %import common (CNAME, SIGNED_INT)
        %ignore " ""#;
    check(Llguidance, sums, &["price-1", "a -1", "not -1", "(a-1)"], &["a 1"]);
    let blocks = r#"start: ("say" /[^;]+/ ";" | CNAME "=" INT ";" | "{" start "}")+
        %import common (CNAME, INT)
        %ignore " ""#;
    check(Llguidance, blocks, &["x=1;", "{x = 1;say a=b;}"], &["x=y;"]);
}

#[test]
fn a_lazy_terminal_ends_its_rivals_too() {
    let calls = "start: call* TEXT\nTEXT: /(.|\\n)*/\nhead[lazy]: TEXT \"<f\"\ncall: head \"=1>\"";
    check(Llguidance, calls, &["", "a<g", "a<f=1>b<f=1>"], &["a<f", "a<f=2>", "<f=1><fx"]);
    let note = "start: note \"!\"\nnote[capture, suffix=END]: /(?s:.*)/\nEND: /<[ab]>/";
    check(Llguidance, note, &["<a>!", "x<\n<b>!"], &["x!", "<a><a>!"]);
}

#[test]
fn a_stop_is_written_once() {
    let shared = "start: x (\"END\" | \"END!\")\nx[stop=\"END\"]: /.*/";
    check(Llguidance, shared, &["aEND", "END!"], &["a", "aENDEND"]);
    warns(Llguidance, shared, &[]);
    let kept = "start: x \"b\"\nx[stop=\";\"]: /a*/";
    check(Llguidance, kept, &["a;b"], &["ab"]);
    warns(Llguidance, kept, &[("ambiguous-dialect", "/a*/")]);
}

#[test]
fn max_tokens_counts_tokens() {
    let source = "start: word \"!\"\nword[max_tokens=2]: /[a-z]+/";
    check_with_tokens(
        Llguidance,
        source,
        &["ab!", "hellohello!", "hex!"],
        &["abc!", "hehehe!", "!"],
    );
    check(Llguidance, "start: word \"!\"\nword[max_tokens=0]: /[a-z]+/", &["!"], &["a!"]);
}

#[test]
fn text_is_ignored_only_where_a_terminal_is_expected() {
    check(Llguidance, "start: \"a\" \"b\"\n%ignore \" \"", &["a  b"], &[" ab", "ab "]);
    check(Llguidance, "start: \"a\"+\n%ignore \" \"", &["a a "], &[" a"]);
    let options = r#"%llguidance {"ignore_once": true, "allow_initial_skip": true}"#;
    let once = format!("{options}\nstart: \"a\" \"b\"\n%ignore / {{1,2}}/");
    check(Llguidance, &once, &[" a  b"], &["a   b"]);
    let lists = "start: \"[\" start* \"]\"\n%ignore \" \"";
    check(Llguidance, lists, &["[ [ ] ]"], &["[[]] "]);
    let sums = "start: start \"+\" term | term\nterm: \"1\" | \"(\" start \")\"\n%ignore \" \"";
    check(Llguidance, sums, &["( 1 + 1 ) "], &[" 1"]);
}

#[test]
fn a_nested_grammar_has_its_own_names_and_ignores() {
    let source =
        "start: %lark {\n start: A A\n A: \"a\"\n %ignore \"_\"\n} A A\nA: \"b\"\n%ignore \" \"";
    check(Llguidance, source, &["a_a b b"], &["a abb", "aa_bb", "aab_b", "bbbb"]);
    fails(Llguidance, "start: %lark { start: \"a\"", "syntax", "%lark {", "never closed");
}

#[test]
fn x_guidance_lays_json_out() {
    let source = |options: &str| format!(r#"start: %json {{"x-guidance": {{{options}}}}}"#);
    let compact = source(r#""whitespace_flexible": false"#);
    check(Llguidance, &compact, &["[1,2]"], &["[1, 2]"]);
    check(Lark, &compact, &["[1,2]"], &["[1, 2]"]);
    let spaced = r#""whitespace_flexible": false, "item_separator": ", ", "key_separator": ": ""#;
    check(Llguidance, &source(spaced), &[r#"{"a": [1, 2]}"#], &["[1,2]", "[ 1]"]);
    check(Llguidance, &source(r#""whitespace_pattern": " {2}""#), &["[1,  2]"], &["[1, 2]"]);
    let odd = r#""item_separator": ";""#;
    fails(Llguidance, &source(odd), "unsupported-construct", "\"x-guidance\"", "separator");
}

#[test]
fn an_end_token_may_close_the_output() {
    let source = "start: <s> /[0-9]+/ (<eom> \"x\"? | \"!\")";
    check_with_tokens(Llguidance, source, &["<s>3", "<s>3!"], &["3", "<s>3x"]);
    check_with_tokens(Lark, source, &["<s>3"], &["<s>3x"]);
    assert_eq!(compile(Llguidance, "start: <eom> \"x\"").unwrap_err().code(), "end-token");
}

#[test]
fn a_text_is_cut_into_the_tokens_that_fit() {
    let between = "root ::= <s> !</s>* </s> \"x\"";
    check_with_tokens(Format::Gbnf, between, &["<s>hello</s>x", "<s>go</s>x"], &["<s>go</s>y"]);
    check_with_tokens(Format::Gbnf, "root ::= !</s> \"xy\"", &["oxy", "helloxy"], &["abxy"]);
}

#[test]
fn requests_and_tags_are_in_this_dialect() {
    check(JsonSchema, r#"{"structured_outputs": {"grammar": "start: /<|<=/"}}"#, &["<="], &["="]);
    let tag = |grammar: &str| {
        let format = format!(r#"{{"type": "grammar", "syntax": "lark", "grammar": "{grammar}"}}"#);
        format!(r#"{{"type": "structural_tag", "format": {format}}}"#)
    };
    check(StructuralTag, &tag("start: /<|<=/"), &["<="], &["="]);
    let error = compile(StructuralTag, &tag("start: /a/ <eom>")).unwrap_err();
    assert_eq!(error.code(), "unsupported-construct");
}

#[test]
fn what_cannot_be_enforced_is_named() {
    let refuses =
        |source, place, words| fails(Llguidance, source, "unsupported-construct", place, words);
    refuses("start: @other", "@other", "another grammar");
    refuses("start: list::0x0", "list::", "parametric");
    refuses("start: %int_ranges {}", "%int_ranges", "%int_ranges");
    refuses("start[greedy]: /a/", "greedy", "attribute");
    refuses("start[max_tokens=9]: %json {}", "max_tokens=9", "%json");
    refuses("start: /a(?=b)/", "/a(?=b)/", "look-ahead");
    refuses(r#"%llguidance {"allow_invalid_utf8": true}"#, r#""allow_invalid_utf8": true"#, "utf8");
    fails(Llguidance, "start: \"a\" & \"b\"", "syntax", "\"a\" & \"b\"", "only a terminal");
    fails(Llguidance, "start: T\nT: \"a\" ~", "syntax", "~", "nothing after");
    fails(Llguidance, "start[lazy]: x\nx: \"a\"", "invalid-terminal", "x", "the rule `x`");
}

#[test]
fn rules_that_unfold_without_measure_are_still_read() {
    let doubling: String = (0..40).map(|i| format!("r{}: r{i} | r{i} r{i}\n", i + 1)).collect();
    warns(Llguidance, &format!("start: r40\nr0: \"a\" | /a+b/\n{doubling}"), &[]);
}
