//! Sources with equal meanings must compile alike, and rewording a source must keep its meaning.

use super::RuleLanguage::{self, Ebnf, EbnfIso, EbnfW3c, Gbnf, Lark, Llguidance};
use super::{ParsedRules, parse};
use crate::base::{Allowance, Diagnostic, Interrupt, Limits, Options};
use crate::{Compiler, Format, Source};
use fastrand::Rng;
use sgc_spec::{Meaning, PlacedText};
use std::collections::HashMap;

fn placed(language: RuleLanguage, text: &str) -> Result<PlacedText<'_>, Diagnostic> {
    let limits = Limits::default();
    let interrupt = Interrupt::default();
    let rules = parse(text, language, Allowance::new(&limits, &interrupt))?;
    let mut meaning = Meaning::with_places();
    rules.write_meaning(text, &mut meaning);
    Ok(PlacedText { text, meaning })
}

#[track_caller]
fn meaning(language: RuleLanguage, text: &str) -> String {
    placed(language, text).unwrap().meaning.into_text()
}

#[track_caller]
fn all_equal(language: RuleLanguage, sources: &[&str]) {
    for source in sources {
        assert_eq!(meaning(language, source), meaning(language, sources[0]), "{source}");
    }
}

#[track_caller]
fn all_differ(language: RuleLanguage, sources: &[&str]) {
    let mut seen = HashMap::new();
    for source in sources {
        let earlier = seen.insert(meaning(language, source), source);
        assert_eq!(earlier, None, "{source}");
    }
}

#[test]
fn parsed_rules_can_be_shared_between_threads() {
    fn assert_shareable<T: Send + Sync + 'static>() {}
    assert_shareable::<ParsedRules>();
}

#[test]
fn rewordings_have_equal_meanings() {
    let gbnf = [
        "root ::= \"a\" b* | [xy]\nb ::= \"b\"",
        "# why\nroot  ::=  \"a\"  b*  # and\n  | [xy]\r\n\nb ::= \"b\"\n",
        "root ::= ((\"a\") (b)*) | ([xy])\nb ::= ((\"b\"))",
        "root ::= \"\\x61\" b{0,} | [x-y]\nb ::= \"b\"",
    ];
    all_equal(Gbnf, &gbnf);
    all_equal(EbnfW3c, &["a ::= 'x' - 'y'", "/* why */ [1] a ::= (#x78) - \"y\";"]);
    all_equal(EbnfIso, &["a b = {'x'}, ['y'];", "(* why *) a  b := (: 'x' :), (/ ('y') /)."]);
    let lark = [
        "start: A b{A}\nA: \"a\"..\"c\"\nb{x}: x | /b+/\n%ignore \" \"",
        "// why\n?start.2 : A  b{ A } -> alias\nA: \"a\" .. \"c\"\nb{x}: x\n  | /b+/\n%ignore ' '",
    ];
    all_equal(Lark, &lark);
    let schemas = [
        r#"start: %json {"type": "null"}"#,
        r#"start: %json{ "description": "nothing", "type":"null" }"#,
    ];
    all_equal(Lark, &schemas);
}

#[test]
fn edits_to_ebnf_change_the_meaning() {
    let gbnf = [
        r#"root ::= "a" "b" "c""#,
        r#"root ::= ("a" "b") "c""#,
        r#"root ::= "a" ("b" "c")"#,
        r#"root ::= "a" | "b" | "c""#,
        r#"root ::= "b" "a" "c""#,
        r#"root ::= "ab" "c""#,
        r#"root ::= "a" "bc""#,
        r#"root ::= "a""#,
        r#"root ::= "a" (="b")"#,
        r#"root ::= "a"?"#,
        r#"root ::= "a"*"#,
        r#"root ::= "a"+"#,
        r#"root ::= "a"{1,2}"#,
        "root ::= [a]",
        "root ::= [^a]",
        "root ::= <a>",
        "root ::= !<a>",
        "root ::= <[97]>",
        "root ::= a\na ::= [a]",
        "root ::= b\nb ::= [a]",
        "a ::= [a]\nroot ::= a",
    ];
    all_differ(Gbnf, &gbnf);
    all_differ(EbnfW3c, &["a ::= 'x' - 'y'", "a ::= 'y' - 'x'", "a ::= 'x' 'y'"]);
    // The first is read as GBNF, and the second as W3C EBNF.
    all_differ(Ebnf, &["root ::= \"a\"", "root ::= \"a\" /* */"]);
    assert_ne!(meaning(Ebnf, r"a = '\n';"), meaning(EbnfIso, r"a = '\n';"));
}

#[test]
fn edits_to_lark_change_the_meaning() {
    let sources = [
        "start: /a/",
        "start: /a/i",
        "start: /ai/",
        "start: \"a\"",
        "start: /a./",
        r"start: /a\x2e/",
        "start: A\nA: \"a\"\nA: \"b\"",
        "start: A\nA: \"a\"\n%extend A: \"b\"",
        "start: A\nA: \"a\"\n%override A: \"b\"",
        "start: A\n%import common.INT -> A",
        "start: A\n%import common.WS -> A",
        "start: t{A, B}\nt{x, y}: x",
        "start: t{A, B}\nt{y, x}: x",
        r#"start: %json {"const": 1}"#,
        r#"start: %json {"const": 1.0}"#,
    ];
    all_differ(Lark, &sources);
    all_differ(Lark, &[r#"start: %json {"const": }"#, r#"start: %json {"type": }"#]);
}

#[test]
fn edits_to_llguidance_change_the_meaning() {
    let sources = [
        "start: /a/",
        "start[lazy]: /a/",
        "start[max_tokens=1]: /a/",
        "start[max_tokens=2]: /a/",
        "start[stop=/b/]: /a/",
        "start[suffix=/b/]: /a/",
        "start: ~/a/",
        "start: /a/ & /b/",
        "start: /a/\n%llguidance {\"ignore_once\": true}",
        "start: /a/\n%llguidance {\"allow_initial_skip\": true}",
        "start: %lark {start: /a/ %ignore /b/}",
        "start: %lark {start: /a/} %ignore /b/",
        r#"start: %regex {"substring_chars": "ab"}"#,
        r#"start: %regex {"substring_words": "ab"}"#,
        r#"start: %json {"x-guidance": {"whitespace_flexible": true}}"#,
        r#"start: %json {"x-guidance": {"whitespace_flexible": false}}"#,
    ];
    all_differ(Llguidance, &sources);
    assert_ne!(meaning(Lark, sources[0]), meaning(Llguidance, sources[0]));
    // Lark decodes these alike, but the anchor has them read as llguidance does.
    all_differ(Lark, &[r#"start: /^a/ "\b""#, r#"start: /^a/ "\\b""#]);
}

#[test]
fn the_spellings_that_lark_reads_are_part_of_the_meaning() {
    // One terminal, or two.
    all_differ(Lark, &["start: \"a\" \"a\"", "start: \"a\" 'a'"]);
    all_differ(Lark, &["start: %json {} %json {}", "start: %json {} %json { }"]);
    // The name of the instance.
    all_differ(Lark, &["start: t{\"a\"}\nt{x}: x", "start: t{'a'}\nt{x}: x"]);
    // Whether the ignored text gets a terminal of its own.
    all_differ(Lark, &["start: A\nA: /a/\n%ignore A", "start: A\nA: /a/\n%ignore (A)"]);
}

#[test]
fn a_broken_schema_is_an_error_only_if_it_is_used() {
    let source = Source::new("test", Format::Lark, "start: \"a\"\nspare: %json {\"type\": }");
    assert_eq!(warnings_of(&source).unwrap().len(), 1);
}

fn warnings_of(source: &Source) -> Result<Vec<Diagnostic>, Diagnostic> {
    let options = Options::default();
    let interrupt = Interrupt::default();
    Ok(crate::frontend::translate::read(source, &options, None, &interrupt)?.warnings)
}

/// Sources whose words are separated by spaces, and the words to put into them. Many of those are
/// other spellings of each other.
struct MutationSeeds {
    language: RuleLanguage,
    format: Format,
    sources: &'static [&'static str],
    words: &'static str,
    gaps: &'static [&'static str],
}

const SEEDS: [MutationSeeds; 3] = [
    MutationSeeds {
        language: Ebnf,
        format: Format::Ebnf,
        sources: &[
            r#"root ::= "a" b * | !<t> b ::= [ab] (="a") "\n" spare ::= "a""#,
            r#"root ::= [b] "a" #x61 b ::= 'a' '\n'"#,
        ],
        words: r#""a" 'a' "\x61" #x61 [a] [ab] [a-b] [b] b * {0,} + | !<t> <t> '\n' "\n""#,
        gaps: &["  ", "\n", " # note\n", " /* note */ "],
    },
    MutationSeeds {
        language: EbnfIso,
        format: Format::EbnfIso,
        sources: &["a = { b } - 'x' , [ 'y' ] , 2* b ; b = 'x' | 'y' ; spare = 'x' ;"],
        words: r#"'x' "x" #x78 'y' b , | / - 2* {'x'}- 'x'..'y' ;"#,
        gaps: &["  ", "\n", " (* note *) "],
    },
    MutationSeeds {
        language: Lark,
        format: Format::Lark,
        sources: &[
            r#"start: /a*/ /a*/ "a" t{ "b" } t{x}: x "b" spare: "a" %ignore "_""#,
            r#"start: A /a\x2e/ A: B "b" | "a" B: /a|b/ %extend A: "ab" %ignore B"#,
            r#"start: %json{"const":1,"x":1} b b: %json{"const":1,"x":1} /\\"/"#,
        ],
        words: r#""a" 'a' "\x61" "b" 'b' /a*/ /\x61*/ /a./ /a\x2e/ /a|b/ /"/ /\\"/ A B | * {0,}
            %json{"const":1,"x":1} %json{"const":1,"title":"t","x":1} %json{"const":1.0,"x":1}"#,
        gaps: &["  ", "\n", " // note\n"],
    },
];

fn mutated_source(seeds: &MutationSeeds, rng: &mut Rng) -> String {
    let source = rng.choice(seeds.sources).unwrap();
    let mut words: Vec<_> = source.split(' ').map(str::to_owned).collect();
    let replacements: Vec<_> = seeds.words.split_whitespace().collect();
    for _ in 0..rng.usize(0..3) {
        let first = rng.usize(..words.len());
        let replacement = rng.choice(&replacements).unwrap().to_string();
        match rng.u8(0..4) {
            0 => {
                let last = rng.usize(first..words.len().min(first + 3));
                words[first].insert(0, '(');
                words[last].push(')');
            }
            1 => words.insert(first, replacement),
            _ => words[first] = replacement,
        }
    }
    let mut text = String::new();
    for word in words {
        text += &word;
        text += if rng.u8(0..8) == 0 { rng.choice(seeds.gaps).unwrap() } else { " " };
    }
    text
}

/// Checks that two sources give the same dump, and the same warnings at corresponding places.
/// Gives the number of warnings that could be moved from the one to the other.
fn check_alike(seeds: &MutationSeeds, first: &str, second: &str) -> usize {
    let compiler = Compiler::without_tokenizer();
    let sources = [first, second].map(|text| Source::new("test", seeds.format, text));
    let [first_dump, second_dump] = sources
        .each_ref()
        .map(|source| compiler.dump(source, &Options::default()).map_err(|error| error.kind()));
    assert_eq!(first_dump, second_dump, "{first}\n{second}");

    let first_warnings = warnings_of(&sources[0]).unwrap_or_default();
    let second_warnings = warnings_of(&sources[1]).unwrap_or_default();
    assert_eq!(first_warnings.len(), second_warnings.len(), "{first}\n{second}");
    let first_placed = placed(seeds.language, first).unwrap();
    let second_placed = placed(seeds.language, second).unwrap();
    let mut moved_count = 0;
    for (stored, expected) in first_warnings.into_iter().zip(second_warnings) {
        let span = stored.span().unwrap();
        assert_eq!(first_placed.move_span(&span, &first_placed), Some(span.clone()), "{first}");
        let moved = first_placed.move_span(&span, &second_placed);
        moved_count += usize::from(moved.is_some());
        let span = moved.or(expected.span()).unwrap();
        assert_eq!(stored.at(span), expected, "{first}\n{second}");
    }
    moved_count
}

#[test]
fn sources_with_equal_meanings_compile_alike() {
    let mut rng = Rng::with_seed(12);
    for seeds in &SEEDS {
        let mut first_with_meaning = HashMap::<String, String>::new();
        let mut moved_count = 0;
        for _ in 0..2_000 {
            let text = mutated_source(seeds, &mut rng);
            let Ok(parsed) = placed(seeds.language, &text) else { continue };
            let meaning = parsed.meaning.into_text();
            match first_with_meaning.get(&meaning) {
                Some(first) => moved_count += check_alike(seeds, first, &text),
                None => _ = first_with_meaning.insert(meaning, text),
            }
        }
        assert!(first_with_meaning.len() > 100 && moved_count > 100, "{:?}", seeds.language);
    }
}
