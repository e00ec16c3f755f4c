//! Sources in, verdicts on texts or diagnostics out, judged by the reference recogniser.

use crate::reference::Reference;
use crate::{Diagnostic, Format, Interrupt, Options, Source};
use sgc_runtime::{Token, Vocabulary};

#[track_caller]
pub(crate) fn check(format: Format, source: &str, accept: &[&str], reject: &[&str]) {
    let source = Source::new("test", format, source);
    let mut reference = Reference::new(&source, &Options::default(), None).unwrap();
    accept.iter().for_each(|text| assert!(reference.accepts(text), "{text:?} is refused"));
    reject.iter().for_each(|text| assert!(!reference.accepts(text), "{text:?} is accepted"));
}

fn warnings(format: Format, source: &str) -> Result<Vec<Diagnostic>, Diagnostic> {
    let source = Source::new("test", format, source);
    Ok(crate::frontend::translate::read(&source, &Options::default(), None, &Interrupt::default())?
        .warnings)
}

/// Checks an error's code, the text that it points at, and words of its message or fix.
#[track_caller]
pub(crate) fn fails(format: Format, source: &str, code: &str, place: &str, words: &str) {
    let error = warnings(format, source).unwrap_err();
    assert_eq!((error.code(), &source[error.span().unwrap()]), (code, place), "{error}");
    assert!(error.to_string().contains(words), "{error}");
}

/// Checks the code of each warning and the text that it points at.
#[track_caller]
pub(crate) fn warns(format: Format, source: &str, expected: &[(&str, &str)]) {
    let warnings = warnings(format, source).unwrap();
    let found: Vec<_> = warnings.iter().map(|w| (w.code(), &source[w.span().unwrap()])).collect();
    assert_eq!(found, expected);
}

/// Checks a source both as GBNF and as EBNF of no stated dialect.
#[track_caller]
fn gbnf(source: &str, accept: &[&str], reject: &[&str]) {
    check(Format::Gbnf, source, accept, reject);
    check(Format::Ebnf, source, accept, reject);
}

#[test]
fn layout_is_free() {
    gbnf("root ::= \"a\"\n  | my_rule # why\n  \"!\"\r\nmy_rule ::=\n \"b\"", &["a", "b!"], &["b"]);
    gbnf("  root ::= s \"1\"\n  s ::= | \"+\"\n", &["1", "+1"], &["|1"]);
    gbnf("root ::= \"a\" e\ne ::=\n", &["a"], &[""]);
    gbnf(r##"root ::= "#" [#:|] "//" "::=" # a ::= "b""##, &["#|//::="], &["#", "b"]);
}

#[test]
fn escapes_and_classes() {
    gbnf(r#"root ::= "\\\"\n\t\x41\u00e9\U0001F600\uD83D\uDE00""#, &["\\\"\n\tAé😀😀"], &[]);
    gbnf(r"root ::= [a\-c]", &["a", "-", "c"], &["b", "\\"]);
    gbnf(r"root ::= [-+\]] [x-] [\^]", &["-x^", "]-^"], &[",x^"]);
    gbnf(r"root ::= [^\x00-\x1F\u3042-\u30ff] . [^]", &["é\n😀"], &["\naa", "ヿaa", "あaa"]);
    gbnf("root ::= \"a\r\nb\"", &["a\nb"], &["a\r\nb"]);
}

#[test]
fn repetition() {
    let source = r#"root ::= "a"{2} "b"{1,} "c"{ 0, 2 } "d"{,1} "e"{0, -1}"#;
    gbnf(source, &["aab", "aabbbccdee"], &["ab", "aa", "aabccc", "aabdd"]);
    gbnf(r#"root ::= ("a"* "b"? | "")* "c"+?"#, &["", "abba", "bcc"], &["ca"]);
    gbnf(r#"root ::= "a"{2500,2501}"#, &[&"a".repeat(2501)], &[&"a".repeat(2502), "a"]);
}

#[test]
fn any_context_free_grammar_and_any_split() {
    gbnf(r#"root ::= root "+" root | "(" root ")" | [0-9]"#, &["1+(2+3)+4"], &["1+", "(1"]);
    gbnf(r#"root ::= [a-z]+ "end" ("ab" | "a") "b"?"#, &["endendab", "xenda"], &["enda"]);
}

#[test]
fn xgrammar_hints_are_reported() {
    let source = "root ::= a \"!\"\na ::= (\"x\") (=(\"!\"))";
    gbnf(source, &["x!"], &["x!!"]);
    warns(Format::Gbnf, source, &[("ignored-hint", "(=(\"!\"))")]);
    let dispatch = "root ::= TagDispatch((\"a\", b))";
    fails(Format::Ebnf, dispatch, "unsupported-construct", "TagDispatch", "structural tag");
}

#[test]
fn xgrammars_regex_macro_is_a_pattern() {
    gbnf(r#"root ::= "<" Regex("^\\d.$")+"#, &["<1a", "<1\"2\\"], &["<", "<1", "<a1"]);
    let in_string = r#"root ::= Regex( "a." , json_string=true )"#;
    gbnf(in_string, &["ab", "aé"], &["a\"", "a\\", "a\t", "a\\n", "abc"]);
    let flagged = r#"root ::= Regex("a", flags="i")"#;
    fails(Format::Gbnf, flagged, "unsupported-construct", "Regex", "json_string");
    fails(Format::Gbnf, r#"root ::= Regex("(a")"#, "invalid-regex", r#"Regex("(a")"#, "(");
    let ambiguous = "root ::= Regex(\"a\")\nRegex ::= \"b\"";
    fails(Format::Gbnf, ambiguous, "unsupported-construct", "Regex(\"a\")", "a space");
}

#[test]
fn faults_of_rules() {
    let fails = |source, code, place, words| fails(Format::Gbnf, source, code, place, words);
    fails("root ::= numbr\nnumber ::= [0-9]", "undefined-rule", "numbr", "mean `number`");
    fails("root ::= hello", "undefined-rule", "hello", "in quotes");
    fails("root ::= [x] | a\na ::= [x] b\nb ::= [y] b+", "never-ending-rule", "b", "`b` never");
    fails("word ::= [a]\nentry ::= word", "no-start-rule", "entry", "`entry` to `root`");
    fails("# nothing\n", "no-start-rule", "", "`root`");
    let unused = [("unused-rule", "a"), ("unused-rule", "b")];
    warns(Format::Gbnf, "root ::= [x]\na ::= b\nb ::= a?", &unused);
}

#[test]
fn faults_of_syntax() {
    for format in [Format::Gbnf, Format::Ebnf] {
        let fails = |source, code, place, words| fails(format, source, code, place, words);
        fails("root ::= \"a\nb ::= \"c\"", "syntax", "\"", "literal is never closed");
        fails("root ::= [a-z", "syntax", "[", "class is never closed");
        fails("root ::= (\"a\"\nb ::= \"c\"", "syntax", "(", "never closed");
        fails("root ::= \"a\")", "syntax", ")", "closes nothing");
        fails("root ::= * \"a\"", "syntax", "*", "nothing to repeat");
        fails("root ::= “a”", "syntax", "“", "straight quotes");
        fails(
            "root ::= \"a\"{9,3}",
            "reversed-bounds",
            "{9,3}",
            "minimum 9 is above its maximum 3",
        );
        fails("root ::= \"a\"{99999999999999999999}", "syntax", "{99999999999999999999}", "64");
        fails("root ::= \"a\"{2000000000,}", "count-too-large", "{2000000000,}", "limit");
        fails("root ::= [z-a]", "reversed-range", "z-a", "backwards");
        fails("root ::= []", "empty-class", "[]", "no character");
        fails(r"root ::= [\d]", "invalid-escape", r"\d", "[0-9]");
        fails(r#"root ::= "\x4""#, "invalid-escape", r"\x", "2 hex digits");
        fails(r#"root ::= "\uD800""#, "invalid-escape", r"\uD800", "not a Unicode character");
        fails("start: \"a\"", "syntax", "start", "--format lark");
    }
}

#[test]
fn depth_and_length_do_not_use_the_stack() {
    let nested = |depth| format!("root ::= {}\"a\"{}", "(".repeat(depth), ")?".repeat(depth));
    fails(Format::Gbnf, &nested(100_000), "too-deep", "(", "1000");
    check(Format::Gbnf, &nested(1_000), &["a"], &["aa"]);
    let chain: String = (0..20_000).map(|i| format!("r{i} ::= \"a\" r{}\n", i + 1)).collect();
    warns(Format::Gbnf, &format!("root ::= r0\n{chain}r20000 ::= \"b\""), &[]);
    let comments = format!("a = {}{} \"a\";", "(* ".repeat(50_000), "*) ".repeat(50_000));
    check(Format::Ebnf, &comments, &["a"], &[""]);
    fails(Format::Ebnf, &format!("a = {}", "/* ".repeat(50_000)), "syntax", "/", "never closed");
}

fn first_mask(source: &str) -> Result<u32, Diagnostic> {
    let (text, special) = (|t: &str| Token::Text(t.into()), |t: &str| Token::Special(t.into()));
    let tokens = [text("a"), text("<b>"), special("<think>"), special("<end>"), special("")];
    let vocabulary = Vocabulary::new(tokens, &[3]).unwrap();
    let source = Source::new("test", Format::Gbnf, format!("root ::= {source}"));
    let mut reference = Reference::new(&source, &Options::default(), Some(&vocabulary))?;
    let start = reference.start().unwrap();
    Ok(reference.mask(start)[0])
}

#[test]
fn token_references() {
    assert_eq!(first_mask("<think>"), Ok(0b100));
    assert_eq!(first_mask("<b>"), Ok(0b010));
    assert_eq!(first_mask("!<think>"), Ok(0b011));
    assert_eq!(first_mask("<[0, 2-3]>"), Ok(0b101));
    assert_eq!(first_mask("!<[0-1]>"), Ok(0b100));
    let error = |source| first_mask(source).unwrap_err().to_string();
    assert!(error("<thnk>").contains("did you mean `<think>`"));
    assert!(error("<[5]>").contains("no token 5"));
    assert!(error("<[2-1]>").contains("not a list of token ids"));
    assert!(error("\"a\" <end>").contains("end token"));
    check(Format::Gbnf, "root ::= <t> !</t>* </t>", &["<t>hm</t>"], &["hm</t>"]);
    fails(Format::Gbnf, "root ::= <[1]>", "needs-tokenizer", "<[1]>", "`-t`");
}

#[test]
fn w3c_notation() {
    let source = "/* a tag */\n[1] Tag ::= '<' Name (#x20 | '\\')? \"'>\"\n\
                  [2a] Name ::= [#x61-#x63_]+ [^#x0-#x7F]*";
    check(Format::Ebnf, source, &["<ab_'>", "<cé '>", "<a\\'>"], &["<d'>", "<#'>"]);
    warns(Format::Ebnf, source, &[]);
    check(Format::Ebnf, "<bit> ::= '0' | '1'\n<a bit-list> ::= <bit>+", &["01"], &["2"]);
    fails(Format::Gbnf, "<bit> ::= '0'", "syntax", "<bit>", "--format ebnf");
    check(Format::Ebnf, "a ::= [0-9] b;\nb ::= 'x';", &["1x"], &["x"]);
    let constraint = "a ::= 'x' [WFC: Unique Att Spec]";
    fails(Format::Ebnf, constraint, "unsupported-construct", "[WFC: Unique Att Spec]", "remove");
    fails(Format::Ebnf, "/* */ a ::= 'x' b", "undefined-rule", "b", "not defined");
}

#[test]
fn iso_notation() {
    let source = "(* nested (* comment *) *)\nnon zero digit = '1' | '2';\n\
                  digit = '0' | non zero digit;\n\
                  number = ['-'], non zero digit, {digit}, ('.', 2 * digit | ), '\\';";
    check(Format::Ebnf, source, &["-120\\", "1.00\\"], &["01\\", "1.0\\", "1"]);
    warns(Format::Ebnf, source, &[]);
    check(Format::Ebnf, "a = (/ 'x' /), (: 'y' :), {'z'}- / 'w'.", &["xyyz", "w"], &["xy"]);
    let decimal = "a = {'1'}-, '.', {'1'}-, 2 * '0';";
    check(Format::Ebnf, decimal, &["11.100"], &["100", ".100", "1.00"]);
    check(Format::Ebnf, "a = b? b? .\nb = 'a' | ... | 'c' | '0' .. '1' .", &["b", "c1"], &["d"]);
    check(Format::Ebnf, "a ::= 'x' { 'y' } ;", &["xyy"], &["y"]);
    fails(Format::Ebnf, "a = ? any char ?;", "unsupported-construct", "? any char ?", "special");
    fails(Format::Ebnf, "a = [a-z];", "undefined-rule", "a-z", "optional part");
    fails(Format::Ebnf, "a = ['x'};", "syntax", "}", "cannot close `[`");
    fails(Format::Ebnf, "a = 'x'; (* open", "syntax", "(", "comment is never closed");
}

#[test]
fn a_source_with_two_readings_says_so() {
    let two_ways = |source, place, taken: &str, format, other: &str| {
        warns(Format::Ebnf, source, &[("ambiguous-dialect", place)]);
        assert!(warnings(Format::Ebnf, source).unwrap()[0].to_string().contains("--format"));
        check(Format::Ebnf, source, &[taken], &[other]);
        check(format, source, &[other], &[taken]);
    };
    two_ways(r"root ::= '\n'", r"'\n'", "\n", Format::EbnfW3c, r"\n");
    two_ways("root ::= \"a\" #x42", "#x", "aB", Format::Gbnf, "a");
    two_ways("root ::= [\"-\"] \"1\"", "[\"-\"]", "\"1", Format::EbnfIso, "-1");
    two_ways("a ::= ['-'] '1';", "['-']", "-1", Format::EbnfW3c, "'1");
    two_ways("root ::= [sign] \"1\"\nsign ::= \"-\"", "[sign]", "-1", Format::Gbnf, "s1");
    warns(Format::Ebnf, r#"a = "\n";"#, &[("ambiguous-dialect", r#""\n""#)]);
    warns(Format::Ebnf, r#"root ::= "\n" [a-z]"#, &[]);
}

#[test]
fn differences() {
    let comment =
        "Comment ::= '<!--' (Char* - (Char* '--' Char*)) '-->'\nChar ::= [#x20-#x7E] - '!'";
    check(Format::Ebnf, comment, &["<!--a-b-->"], &["<!--a--b-->", "<!--!-->"]);
    warns(Format::Ebnf, comment, &[]);
    check(Format::Ebnf, "name = {'a' | 'b'} - key, '.'; key = 'ab';", &["ba.", "."], &["ab."]);
    fails(Format::Ebnf, "a ::= ('x' a?) - 'x'", "not-regular", "('x' a?) - 'x'", "recursive");
    fails(Format::Ebnf, "a ::= b - 'x'\nb ::= '(' b? ')'", "not-regular", "b - 'x'", "recursive");
    fails(Format::Ebnf, "a ::= 'x' - [a-z]", "empty-difference", "'x' - [a-z]", "nothing");
}

#[test]
fn gbnf_takes_what_llama_cpp_takes() {
    let redefined = "root ::= \"0\"\na ::= \"x\"\na ::= \"y\"\nroot ::= a";
    check(Format::Gbnf, redefined, &["y"], &["x", "0"]);
    warns(Format::Gbnf, redefined, &[("duplicate-rule", "root"), ("duplicate-rule", "a")]);
    fails(Format::Ebnf, redefined, "duplicate-rule", "a", "line 2");

    let endless = "root ::= \"a\"\nx ::= \"b\" x";
    check(Format::Gbnf, endless, &["a"], &["b"]);
    warns(Format::Gbnf, endless, &[("unused-rule", "x")]);
}

#[test]
fn a_hash_comment_does_not_change_the_dialect() {
    for (rules, accepted, rejected) in [
        ("root ::= [#x61-#x7A]+", "abc", "#6"),
        ("root ::= [a-c] - 'b'", "a", "b"),
        ("root = 'a', ['b'];", "a", "b"),
        ("root ::= \"\\n\" [a-c]", "\na", "\\na"),
    ] {
        let spaced = format!("# it's x ::= y\n#1. a = b\n{rules} # why\n#");
        let unspaced = format!("#xenon\n#1 # it's x ::= y\n{rules} #why\n#1. a = b\n#");
        for source in [spaced, unspaced] {
            check(Format::Ebnf, &source, &[accepted], &[rejected]);
        }
    }
    for mistyped in ["#41", "#xZZ", "#X41", "#U+0041", "#u0041", "#\\x41"] {
        fails(Format::EbnfW3c, &format!("root ::= 'a' {mistyped}"), "syntax", "#", "unexpected");
    }
}
