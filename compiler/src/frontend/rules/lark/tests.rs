//! `tools/compare-lark.py` checks the same behaviour against the `lark` package, on random grammars.

use crate::Format::Lark;
use crate::frontend::rules::tests::{check, fails, warns};
use crate::{Interrupt, Options, Source};

#[test]
fn rules_and_their_operators() {
    let source = "// comment\n?start: _pair~2..3 [\"!\"] -> shout # comment\n  \n  | word{2}\n\
                  !_pair.2: \"a\"i (\"0\"..\"1\" | /\\//)?\nword: \"\\\"\\\\\\x41\\d\"";
    check(Lark, source, &["aA", "a0a/a!", r#""\A\d"\A\d"#], &["a", "aaaa", "a2a"]);
}

#[test]
fn a_terminal_takes_all_that_it_can() {
    let sql = "start: \"SELECT\" item \"FROM\" NAME\nitem: NAME | \"(\" item \")\" | item \"+\" item\n\
               %import common.CNAME -> NAME\n%import common.WS\n%ignore WS";
    let accept = ["SELECT a FROM b", " SELECTa FROMb ", "SELECT(a)FROM b", "SELECT a+b\nFROM c"];
    check(Lark, sql, &accept, &["SELECT aFROMb", "SELECT (a)+bFROM c", "SELECT a FROM b c"]);
    check(Lark, "start: W~2\nW: /[a-z]+/\n%ignore \" \"", &["ab c"], &["abc", "a b c"]);
    check(Lark, "start: /a{1,2}/+ \"ab\"", &["aaab", "aaaaab"], &["aab", "aaaab"]);
    fails(Lark, "start: /.+/ \"!\"", "empty-language", "start", "runs on");
    warns(Lark, "start: \"<t>\" /.*/ \"</t>\" /a*/ \"\"", &[("blank-pattern", "/.*/")]);
}

#[test]
fn a_guard_sees_past_the_next_terminal() {
    let source = "start: N (\".\" | \"..\") /[0-9a-z]/\nN: /[0-9]+(\\.[0-9]+)?/";
    check(Lark, source, &["1..2", "1.a", "1.2.3"], &["1.2"]);
}

#[test]
fn python_decides_where_a_match_ends() {
    check(Lark, "start: /a|ab/ \"c\"", &["ac"], &["abc"]);
    check(Lark, "start: T \"b\"?\nT: \"a\" | \"ab\" | \"abb\"", &["ab", "abbb"], &["abbbb"]);
    check(Lark, "start: /<.*?>/s", &["<a\n>"], &["<a>b>"]);
    check(Lark, r#"start: /".*?(?<!\\)"/"#, &[r#""a\"b""#], &[r#""a"b""#]);
    check(Lark, "start: /\\d \\w # why\n/x", &["٣é"], &["1 a"]);
    check(Lark, "start: \"a\" /b*/ \"c\"", &["ac", "abbc"], &["a"]);
    let lost = r#"start: /[^\\"]/"#;
    check(Lark, lost, &["\\"], &["\""]);
    warns(Lark, lost, &[("lost-backslash", r#"\\""#)]);
}

#[test]
fn alternatives_of_a_terminal_are_in_the_order_that_lark_gives_them() {
    let terminal = |body: &str| format!("start: T\nT: {body}\n%import common (WORD, CNAME)");
    check(Lark, &terminal("/[0-9]+/ | /[0-9a-f]+/"), &["12", "1f"], &[]);
    check(Lark, &terminal("(\"0\"..\"9\")+ | /[0-9a-fA-F]+/"), &["1f"], &[]);
    check(Lark, &terminal("/[0-9a-f]+/ | (\"0\" | \"1\")+"), &["11", "f1"], &["1f"]);
    check(Lark, &terminal("WORD | CNAME"), &["a1"], &[]);
    check(Lark, &terminal("/[a-z0-9]+/ | WORD"), &["1a"], &["a1"]);
    check(Lark, &terminal("\"a\" | \"abc\"\n%extend T: \"ab\""), &["a", "ab", "abc"], &[]);
}

#[test]
fn patterns_that_llguidance_reads_otherwise_say_so() {
    let bar = "start: T\nT: M \"-\" M\nM: /1|2/";
    check(Lark, bar, &["1", "2-1"], &["1-1"]);
    warns(Lark, bar, &[("ambiguous-dialect", "/1|2/")]);
    warns(Lark, "start: T /1|2/ \"-\"\nT: /(1|2)/ /a|b/i /[|]/ /a|b/+ | /a|b/", &[]);
    check(Lark, r"start: /a\x2e/", &["ab"], &[]);
    warns(Lark, r"start: /[#-\x5B\x5D-~]/", &[("lost-backslash", r"/[#-\x5B\x5D-~]/")]);
    warns(Lark, r#"start: /[^\x00-\x1F\"\n]\u00e9/"#, &[]);
}

#[test]
fn patterns_that_only_llguidance_can_read_are_read_its_way() {
    check(Lark, r"start: /[^\x22\x5C]/", &["a"], &["\\", "\""]);
    check(Lark, r"start: /\x28\u{e9}\x{2e}/", &["(é."], &["(éa"]);
    check(Lark, "start: /[[:alpha:]_]+/", &["a_Z"], &["a_]"]);
}

#[test]
fn imports_templates_and_extensions() {
    let source = "start: list{pair{KEY, SIGNED_NUMBER}, \";\"}\nlist{x, sep}: x (sep list{x, sep})?\n\
                  pair{k, v}: k \"=\" v\nKEY: \"a\"\n%override KEY: \"b\"\n%extend KEY: ESCAPED_STRING\n\
                  %import common (SIGNED_NUMBER, ESCAPED_STRING, C_COMMENT, INT)\n\
                  %ignore C_COMMENT\n%ignore /[ ]+/\nspare: \"x\"";
    check(Lark, source, &["b=1; /* ; */ \"\\\"\" = -.5e3"], &["a=1", "b=1;", "b=1/**/*/"]);
    warns(Lark, source, &[("unused-rule", "spare")]);
}

#[test]
fn schemas_and_tokens_stand_in_rules() {
    let source = "%llguidance {}\nstart: <call> args\nargs[capture]: %json {\"type\": \"array\", \n\
                  \"items\": {\"enum\": [\"}\"]}} \".\"";
    check(Lark, source, &["<call>[\"}\"]."], &["<call>[1].", "<call>[]"]);
    fails(Lark, "start: %json {\"type\": }", "invalid-json", "}", "");
}

#[test]
fn faults_are_named() {
    let refused = |source, place, words| fails(Lark, source, "unsupported-construct", place, words);
    refused("start: A\n%declare A", "%declare", "post-lexer");
    refused("%import .other.A", ".other.A", "only `common`");
    refused("start[eager]: /a+/", "eager", "attribute");
    refused("start: /if\\b/", "/if\\b/", "outside its terminal");
    refused("start: A\nA: /(?<!x)a/", "A", "outside its terminal");
    let fails = |source, code, place, words| fails(Lark, source, code, place, words);
    fails("start: /(a)\\1/", "unsupported-regex", "/(a)\\1/", "");
    fails("start: /(/", "invalid-regex", "/(/", "");
    fails("start: NAM\nNAME: \"a\"", "undefined-rule", "NAM", "`NAME`");
    fails("%import common.NUMBR", "undefined-rule", "common.NUMBR", "`NUMBER`");
    fails("start: \"a\"\nstart: \"b\"", "duplicate-rule", "start", "line 1");
    fails("start: \"a\" start", "never-ending-rule", "start", "never ends");
    fails("top: \"a\"", "no-start-rule", "top", "`start`");
    fails("start: A\nA: \"a\" A?", "invalid-terminal", "A", "recursive");
    fails("start: A\nA: b\nb: \"b\"", "invalid-terminal", "b", "cannot use the rule");
    fails("start: t{\"a\"}\nt{x}: x | t{t{x}}", "template-too-large", "t", "without end");
    fails("start: t{\"a\", \"b\"}\nt{x}: x", "syntax", "t{\"a\", \"b\"}", "takes 1");
    fails("start: t\nt{x}: x", "syntax", "t", "needs arguments");
    fails("start: \"a\", \"b\"", "syntax", ",", "unexpected");
    fails("start: \"a\"~3..2", "reversed-bounds", "~3..2", "minimum 3");
    fails("root ::= \"a\"", "syntax", "::=", "--format ebnf");
    let doubling: String = (0..60).map(|i| format!("T{}: T{i} T{i}\n", i + 1)).collect();
    let source = Source::new("test", Lark, format!("start: T60\nT0: \"a\"\n{doubling}"));
    let error =
        crate::frontend::translate::read(&source, &Options::default(), None, &Interrupt::default())
            .err();
    assert_eq!(error.unwrap().code(), "pattern-too-large");
}

#[test]
fn depth_does_not_use_the_stack() {
    let nested =
        |depth| format!("start: {}/a+/{}", "(\"b\" | ".repeat(depth), ")? \"c\"".repeat(depth));
    check(Lark, &nested(40), &["c", "bc"], &["a"]);
    warns(Lark, &nested(1_000), &[]);
    fails(Lark, &nested(100_000), "too-deep", "(", "1000");
}

#[test]
fn terminals_that_cannot_clash_make_no_variants() {
    let source = Source::new("test", Lark, include_str!("../../../../../grammars/arithmetic.lark"));
    let (options, interrupt) = (Options::default(), Interrupt::default());
    let cx = crate::frontend::translate::read(&source, &options, None, &interrupt).unwrap();
    let mut names: Vec<_> = cx.grammar.rules().map(|(_, rule)| rule.name.as_str()).collect();
    names.sort_unstable();
    let expected = "%ignore CONSTANT FUNCTION IGNORED.1 NUMBER atom power product start sum unary";
    assert_eq!(names.join(" "), expected);
}

#[test]
fn an_alternative_that_never_wins_is_reported() {
    check(Lark, "start: /<|<=/", &["<"], &["<="]);
    for pattern in ["/<|<=/", "/<|<=?/", "/[0-9]|[0-9]{1,3}/", r"/\d+|\d+(\.\d+)?/"] {
        warns(Lark, &format!("start: {pattern}"), &[("ambiguous-dialect", pattern)]);
    }
    warns(Lark, "start: N\nN: \"x\" /([1-9]|1[0-2])/", &[("ambiguous-dialect", "N")]);
    for source in ["start: /<=|</", "start: /(a|ab)c/", "start: /a+?/", "start: /a|a/ /(b|bc)d.*?/"]
    {
        warns(Lark, source, &[]);
    }
}

#[test]
fn a_source_that_needs_llguidance_is_read_as_that() {
    for needs in ["\"!\" & /./", "/^!$/", "/[!&&[^a]]/", "%regex {\"substring_chars\": \"!\"}"] {
        check(Lark, &format!("start: /<|<=/ END\nEND: {needs}"), &["<!", "<=!"], &["=!"]);
    }
    check(Lark, "%llguidance {}\nstart: /<|<=/", &["<"], &["<="]);
}

#[test]
fn a_terminal_may_list_thousands_of_words() {
    let rng = &mut fastrand::Rng::with_seed(0);
    let mut word = || (0..rng.usize(2..9)).map(|_| rng.char('a'..='y')).collect::<String>();
    let words: Vec<_> = (0..6_000).map(|_| format!("\"{}\"", word())).collect();
    let terminal = format!("WORD: \"z\" | \"zz\" | \"z-z\" | {}", words.join(" | "));
    let source = format!("start: WORD ((\" \" | \"-\") WORD)* | WORD \"z!\"\n{terminal}");
    let listed = words[77].trim_matches('"');
    let accept = [&format!("{listed} z-z"), "zz-z", "zzz!"];
    // The longer word always wins, so nothing is left here for `z!`.
    check(Lark, &source, &accept, &["zz!", "z zzz", &format!("{listed}z")]);
}

#[test]
fn a_long_terminal_gets_no_more_steps_than_a_short_one() {
    let doubled = Vec::from_iter((0..14).map(|n| format!("A{}: A{n} A{n}", n + 1))).join("\n");
    let source = format!("start: T\nT: /a*a{{9000}}/ | A14\nA0: \"bbbbbbbb\"\n{doubled}");
    let mut options = Options::default();
    options.limits.pattern_states = 10_000;
    let (source, interrupt) = (Source::new("test", Lark, source), Interrupt::default());
    let read = crate::frontend::translate::read(&source, &options, None, &interrupt);
    assert_eq!(read.err().map(|error| error.kind()), Some(crate::base::Code::PatternTooLarge));
}
