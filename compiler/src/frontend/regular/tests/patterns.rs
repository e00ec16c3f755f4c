use super::{all_texts, allowance, of_length, random_pattern, regex, whole};
use crate::base::Allowance;
use crate::base::grammar::{Bounds, GrammarForm};
use crate::frontend::regular::{Dfa, Regex, RegexDialect, escape};
use crate::{Interrupt, Limits};
use fastrand::Rng;

fn oracle(pattern: &str) -> regress::Regex {
    regress::Regex::with_flags(pattern, "u").unwrap_or_else(|e| panic!("{pattern}: {e}"))
}

#[test]
fn random_patterns_agree_with_regress() {
    let (mut rng, texts) = (Rng::with_seed(3), all_texts("ab-", 5));
    for _ in 0..1_000 {
        let pattern = random_pattern(&mut rng, 4, true);
        let (searched, anchored) = (regex(&pattern).search(allowance()).unwrap(), whole(&pattern));
        let (anywhere, all) = (oracle(&pattern), oracle(&format!("^(?:{pattern})$")));
        for text in &texts {
            assert_eq!(searched.matches(text), anywhere.find(text).is_some(), "{pattern} {text}");
            assert_eq!(anchored.matches(text), all.find(text).is_some(), "{pattern} {text}");
        }
        let mut grammar = GrammarForm::default();
        let expr = regex(&pattern).to_expr(&mut grammar, allowance()).unwrap();
        assert_eq!(Dfa::from_expr(&grammar, expr, allowance()), Ok(anchored), "{pattern}");
    }
}

#[test]
fn the_preferred_match_is_the_one_that_backtracking_finds() {
    let texts = all_texts("ab-", 5);
    for pattern in [
        "a|ab",
        "ab|a",
        "a.*?b",
        "a*?",
        "(a|ab)(-|b-b)",
        r"-.*?(?<!a)(aa)*?-",
        "a(?=b-)|ab.?",
        "a(?!b)|.+",
    ] {
        let (dfa, oracle) = (regex(pattern).preferred(allowance()).unwrap(), oracle(pattern));
        for text in &texts {
            let is_whole = oracle.find(text).is_some_and(|found| found.range == (0..text.len()));
            assert_eq!(dfa.matches(text), is_whole, "{pattern} {text}");
        }
    }
}

#[test]
fn escapes_and_classes_agree_with_regress() {
    let symbols = (0..0x3100).chain([0xFEFF, 0x1F98A]).filter_map(char::from_u32);
    let patterns = r". [^] [] \s \S \w \W \d [^\D] \cJ \0 [\b] \x41 \u00e9 \u{1F98A} \ud83e\udd8a \/ [\s\S] [a-c-e] [--0] [[a] [a&&b] \p{Script=Greek} [^\P{Ll}]";
    for pattern in patterns.split(' ') {
        let (dfa, oracle) = (whole(pattern), oracle(&format!("^{pattern}$")));
        // The two engines may have different versions of Unicode.
        let known = |c: &char| !pattern.contains(['p', 'P']) || *c < '\u{250}' || *c == 'Ω';
        for text in symbols.clone().filter(known).map(String::from) {
            assert_eq!(dfa.matches(&text), oracle.find(&text).is_some(), "{pattern} {text:?}");
        }
    }
}

#[test]
fn other_engines_spellings_are_read() {
    use RegexDialect::{Common, Ecma, Python};
    for (dialect, pattern, same) in [
        (Ecma, r"[\w-.]\:\!a{x}]", r"[\w.\-]:!a\{x\}\]"),
        (Ecma, r"\A(?P<a>x)(?<b>y){,2}(?#note)\Z", "xy?y?"),
        (Ecma, "(?i)o[^q](?-i)a|b", "[oO][^qQ]a|b"),
        (Ecma, "(?i:a)b((?s).).", r"[aA]b[^][^\n\r\u2028\u2029]"),
        (Ecma, "(?x) a + # note\n [ ] \\  b", "a+  b"),
        (Ecma, r"(?m)a$\s^b", r"a[\n\r\u2028\u2029]b"),
        (Ecma, r"\x{e9}\U0001F98A\012[\101]\pL", r"é🦊\nA\p{Letter}"),
        (Ecma, "[^]]", r"[^]\]"),
        (Common, "[^]][]a][[:digit:]x]a{1, 2}[^]*", r"[^\]][\]a][0-9x]aa?[^]*"),
        (Common, r"[[:^digit:]][&&\d][+--\d]", r"[^0-9][&0-9][+,\-0-9]"),
        (Python, r"\d\w.$\n?", r"\p{Nd}[\p{L}\p{N}_][^\n]\n?"),
        (Python, "a{,}b{}", r"a*b\{\}"),
        (Python, r"(?a)\d\s", r"[0-9][\t-\r ]"),
    ] {
        let dfa = Regex::parse(pattern, dialect, allowance()).unwrap().whole(allowance()).unwrap();
        assert_eq!(dfa, whole(same), "{pattern}");
    }
    let text = r"a.b*[c]{1}\ #-&~^$|()?+";
    assert_eq!(whole(&format!("(?x){}", escape(text))), Dfa::words([text]));
}

#[test]
fn faults_are_named_and_placed() {
    for (pattern, place, words) in [
        (r"(a+)=\1", r"\1", "backreference"),
        (r"(?<x>a)\k<x>", r"\k<x>", "backreference"),
        ("(?P<x>a)(?P=x)", "(?P=x)", "backreference"),
        ("gate(7|9", "(", "`(` is never closed"),
        ("é[a", "[", "`[` is never closed"),
        ("a)", ")", "closes no group"),
        ("a**", "*", "nothing to repeat"),
        ("a++", "++", "possessive"),
        ("(?>a)", "(?>", "atomic"),
        ("[z-a]", "z-a", "out of order"),
        ("a{3,2}", "{3,2}", "out of order"),
        ("a{99999999999999999999}", "{99999999999999999999}", "too large"),
        (r"\p{Klingon}", r"\p{Klingon}", "not a Unicode property"),
        (r"\xé", r"\x", "not a valid escape"),
        (r"\h", r"\h", "not a valid escape"),
        ("a\\", "\\", "ends with"),
        ("[a-z&&[^b]]", "&&[", "class operation"),
        (r"[\p{L}--[a-z]]", "--[", "class operation"),
        (r"[\p{L}&&\p{ASCII}]", r"&&\p", "class operation"),
        (r"[\w--\d]", r"--\d", "class operation"),
        (&"(".repeat(100_000), "(", "nested"),
    ] {
        let error = Regex::parse(pattern, RegexDialect::Common, allowance()).unwrap_err();
        assert_eq!(&pattern[error.span().unwrap()], place, "{error}");
        assert!(error.message().contains(words), "{error}");
    }
}

#[test]
fn counts_that_only_limit_the_length_need_no_states() {
    for (pattern, min, max) in [
        ("^[a-z]{1,40}$", 1, Some(40)),
        ("^x(ab){20,}-$", 42, None),
        ("^(?=.{2,30}$)[a-z]+(-[a-z]+)*$", 2, Some(30)),
        ("^(?!0)[0-9]{18}$", 18, Some(18)),
        ("^a{1,40}b+$", 0, None),
        ("^a{1,40}", 0, None),
    ] {
        let (dfa, length) = regex(pattern).search_counted(allowance()).unwrap();
        assert_eq!(length, Bounds { min, max }, "{pattern}");
        let within = of_length(min, max);
        assert_eq!(dfa.and(&within, allowance()), regex(pattern).search(allowance()), "{pattern}");
    }
    assert_eq!(regex("^.{0,1000000}$").search_counted(allowance()).unwrap().0.states(), 1);
}

#[test]
fn overlapping_counts_stay_small() {
    for pattern in ["a.{0,200}b", "^([a-z]{1,20} ?){1,20}$", "@[a-z@]{100,}x"] {
        assert!(regex(pattern).search(allowance()).unwrap().states() <= 500, "{pattern}");
    }
}

#[test]
fn extreme_patterns_stop_at_the_limit() {
    let (interrupt, limits) =
        (Interrupt::default(), Limits { pattern_states: 500, ..Limits::default() });
    let allowance = Allowance::new(&limits, &interrupt);
    let checks: String = (0..40).map(|i| format!("(?:(?=.*{i})|)")).collect();
    for pattern in [
        "[ab]*a[ab]{30}",
        "((a{1000}){1000}){1000}",
        "((){99999}){99999}",
        "(a{0}){1073741824}",
        &checks,
    ] {
        assert_eq!(regex(pattern).whole(allowance).unwrap_err().code(), "pattern-too-large");
    }
    interrupt.cancel();
    assert_eq!(regex("a").whole(allowance).unwrap_err().code(), "cancelled");
}

#[test]
fn the_deepest_pattern_fits_a_small_stack() {
    let pattern = format!("{}a{}", "(?:b|c(?=".repeat(64), "))*".repeat(64));
    let thread = std::thread::Builder::new().stack_size(1 << 20);
    let run = thread.spawn(move || whole(&pattern).matches("bb"));
    assert!(run.unwrap().join().unwrap());
}
