use super::Verdict::{Equal, Incomparable, Narrower, Unknown, Wider};
use super::{Diff, Side, Verdict, compare};
use crate::Format::{self, Choice, Gbnf, JsonSchema, Lark, Regex};
use crate::reference::Reference;
use crate::{Compiler, Options, Source, Whitespace};

const SQL: &str = include_str!("../../../../grammars/sql-select.gbnf");

fn diff(old: &Source, new: &Source) -> Diff {
    let [old, new] = [old, new].map(|source| Side::source(source, &Options::default()).unwrap());
    compare(&old, &new).unwrap()
}

/// Checks the verdict, and the first example of each side.
#[track_caller]
fn check(old: (Format, &str), new: (Format, &str), verdict: Verdict, examples: [Option<&str>; 2]) {
    let [old, new] = [old, new].map(|(format, text)| Source::new("test", format, text));
    let found = diff(&old, &new);
    let firsts =
        [found.only_old(), found.only_new()].map(|texts| texts.first().map(String::as_str));
    assert_eq!((found.verdict(), firsts), (verdict, examples));
}

#[test]
fn regular_languages_are_compared_exactly() {
    check((Regex, "(ab)*a"), (Gbnf, "root ::= \"a\" more*\nmore ::= \"ba\""), Equal, [None; 2]);
    check((Choice, r#"["a", "b"]"#), (Regex, "a|c"), Incomparable, [Some("b"), Some("c")]);
    check((Regex, "a{1,900}"), (Regex, "a{1,901}"), Wider, [None, Some(&"a".repeat(901))]);
    check((Regex, "(?=.{1,40}$)a+"), (Regex, "a{1,39}"), Narrower, [Some(&"a".repeat(40)), None]);
    check((Regex, "[^x]"), (Regex, r"[^x\u{50000}]"), Narrower, [Some("\u{50000}"), None]);
    check((Lark, "start: /a+/ /[ab]/"), (Regex, "a+[ab]"), Wider, [None, Some("aa")]);
    check((JsonSchema, r#"{"type": "boolean"}"#), (Regex, "true"), Narrower, [Some("false"), None]);
}

#[test]
fn recursive_grammars_are_proved_or_refuted() {
    let old = (Gbnf, r#"root ::= "(" root ")" | [a-b]"#);
    let renamed = "root ::= e\ne ::= leaf | \"(\" e \")\"\nleaf ::= \"b\" | \"a\"";
    check(old, (Gbnf, renamed), Equal, [None; 2]);
    let lists = "root ::= \"(\" root \")\" | [a-b] | list\nlist ::= \"[\" list? \"]\"";
    check(old, (Gbnf, lists), Wider, [None, Some("[]")]);
    check(old, (Gbnf, r#"root ::= "(" root ")" | [b-c]"#), Incomparable, [Some("a"), Some("c")]);
    check(old, (Choice, r#"["a", "((b))"]"#), Narrower, [Some("b"), None]);
    check((Regex, r"\(*[ab]\)*"), (Regex, "a"), Narrower, [Some("b"), None]);
}

#[test]
fn what_is_neither_proved_nor_refuted_is_unknown() {
    let old = (Gbnf, r#"root ::= ("(" root ")" root)?"#);
    check(old, (Gbnf, r#"root ::= (root "(" root ")")?"#), Unknown, [None; 2]);
    check((Gbnf, "root ::= !<a>"), (Gbnf, "root ::= !<b>"), Unknown, [None; 2]);
    check((Gbnf, "root ::= <[1]>"), (Gbnf, "root ::= <[1]>"), Equal, [None; 2]);
}

#[test]
fn a_grammar_with_token_ids_is_equal_only_if_its_files_are() {
    let compiler = Compiler::new(Compiler::without_tokenizer().vocabulary());
    let source = |schema: &str| {
        Source::new("test", Lark, r#"start: <[97]> %json {"$ref": "a.json"}"#)
            .with_files([("a.json".into(), schema.into())])
    };
    let [old, new] = [r#"{"enum": [1]}"#, r#"{"enum": [1, 2]}"#].map(source);
    assert_eq!(diff(&old, &new).verdict(), Unknown);
    let [old, new] = [old, new].map(|source| {
        Side::grammar(compiler.compile(&source, &Options::default()).unwrap().grammar()).unwrap()
    });
    assert_eq!([&old, &new].map(|new| compare(&old, new).unwrap().verdict()), [Equal, Unknown]);
}

#[test]
fn an_edit_deep_in_a_real_grammar_is_found() {
    for (from, to, verdict, word) in [
        (r#""LENGTH""#, r#""LENGTH" | "TRIM""#, Wider, "TRIM("),
        (r#" (sp "OUTER")?"#, "", Narrower, "OUTER"),
        ("{0,16}", "{0,15}", Narrower, "\n                "),
        (r#"sp "OFFSET""#, r#"sp "SKIP""#, Incomparable, "OFFSET"),
    ] {
        let found =
            diff(&Source::new("a", Gbnf, SQL), &Source::new("b", Gbnf, SQL.replace(from, to)));
        assert_eq!(found.verdict(), verdict, "{from}");
        let example = found.only_old().iter().chain(found.only_new()).next().unwrap();
        assert!(example.contains(word) && example.len() < 60, "{example}");
    }
}

fn random_rule(rng: &mut fastrand::Rng, name: &str) -> String {
    let mut item = || {
        let atom = ["\"a\"", "\"b\"", "[ab]", "\"ab\"", "x", "y"][rng.usize(..6)];
        format!("{atom}{}", ["", "", "", "?", "*", "{2}"][rng.usize(..6)])
    };
    format!(
        "{name} ::= {} {} | {} | {}\n",
        item(),
        item(),
        item(),
        ["\"a\"", "\"bb\""][name.len() % 2]
    )
}

#[test]
fn no_short_text_contradicts_a_verdict() {
    let texts = (1..128_u32)
        .map(|code| (0..code.ilog2()).map(move |bit| ['a', 'b'][code as usize >> bit & 1]));
    let texts: Vec<String> = texts.map(String::from_iter).collect();
    let (mut rng, mut verdicts) = (fastrand::Rng::with_seed(5), Vec::new());
    for round in 0..24 {
        let mut rules = ["root", "x", "y"].map(|name| random_rule(&mut rng, name));
        let old = Source::new("old", Gbnf, rules.concat());
        let edited = rng.usize(..3);
        let other = random_rule(&mut rng, ["root", "x", "y"][edited]);
        // Replace the rule, or add the other's alternatives to it.
        let added = other.split_once("::=").map(|(_, body)| format!("{} |{body}", rules[edited]));
        rules[edited] = added.filter(|_| round % 3 > 0).unwrap_or(other);
        let new = Source::new("new", Gbnf, rules.concat());
        let (old, new) = if round % 2 == 0 { (old, new) } else { (new, old) };
        let found = diff(&old, &new);
        let [mut a, mut b] =
            [&old, &new].map(|s| Reference::new(s, &Options::default(), None).unwrap());
        let context = format!("{}\n{}\n{found:?}", old.text(), new.text());
        assert!(
            found.only_old().iter().all(|text| a.accepts(text) && !b.accepts(text)),
            "{context}"
        );
        assert!(
            found.only_new().iter().all(|text| b.accepts(text) && !a.accepts(text)),
            "{context}"
        );
        let lost = texts.iter().any(|text| a.accepts(text) && !b.accepts(text));
        let gained = texts.iter().any(|text| b.accepts(text) && !a.accepts(text));
        assert!(!lost || !found.only_old().is_empty(), "{context}");
        assert!(!gained || !found.only_new().is_empty(), "{context}");
        verdicts.push(found.verdict());
    }
    assert!([Narrower, Wider].iter().all(|verdict| verdicts.contains(verdict)), "{verdicts:?}");
}

#[test]
fn compiled_schemas_are_compared_by_value_and_the_rest_is_listed() {
    let side = |properties: &str, whitespace| {
        let schema = format!(r#"{{"properties": {{{properties}}}, "type": "object"}}"#);
        let options = Options { whitespace, closed_objects: true, ..Options::default() };
        let compiled =
            Compiler::without_tokenizer().compile(&Source::new("s", JsonSchema, schema), &options);
        Side::grammar(compiled.unwrap().grammar()).unwrap()
    };
    let old = side(r#""a": {"const": 1}, "b": {"const": 2}"#, Whitespace::Flexible);
    let found =
        compare(&old, &side(r#""b": {"const": 2}, "a": {"const": 1}"#, Whitespace::Compact))
            .unwrap();
    let topics: Vec<_> = found.changes().iter().filter_map(|line| line.split(':').next()).collect();
    assert_eq!(
        (found.verdict(), &topics[..]),
        (Equal, &["key order", "option whitespace", "size"][..])
    );
    let found =
        compare(&old, &side(r#""a": {"enum": [1, 3]}, "b": {"const": 2}"#, Whitespace::Flexible))
            .unwrap();
    assert_eq!((found.verdict(), found.paths().len()), (Wider, 1));
    assert!(found.only_new()[0].contains('3'));
}

#[test]
fn a_schema_is_found_inside_a_request_or_yaml() {
    let request =
        r#"{"type": "json_schema", "json_schema": {"name": "n", "schema": {"enum": [1, 2]}}}"#;
    check((JsonSchema, request), (JsonSchema, "enum: [1]"), Narrower, [Some("2"), None]);
    check((JsonSchema, "false"), (JsonSchema, "const: 1"), Wider, [None, Some("1")]);
}

#[test]
fn a_count_of_recursive_items_is_run_to_its_bound() {
    let [old, new] = [3, 4].map(|most| {
        let list = format!(r#"{{"type": "array", "maxItems": {most}}}"#);
        let tool = format!(r#"{{"name": "f", "parameters": {{"properties": {{"a": {list}}}}}}}"#);
        Source::new("tool", JsonSchema, tool)
    });
    assert_eq!([diff(&old, &new).verdict(), diff(&new, &old).verdict()], [Wider, Narrower]);
}

#[test]
fn tools_with_collections_are_compared() {
    let tool = |levels: &str, description: &str| {
        let text = format!(
            r#"[{{"name": "f", "description": "{description}", "parameters": {{"properties": {{
                "tags": {{"type": "array", "items": {{"type": "string"}}, "uniqueItems": true}},
                "level": {{"enum": {levels}}}}}, "additionalProperties": false}}}}]"#
        );
        Source::new("test", JsonSchema, text)
    };
    for order in ["declared", "any"] {
        let mut options = Options::default();
        options.set("key-order", order).unwrap();
        let side = |source: &Source| Side::source(source, &options).unwrap();
        let verdict =
            |new: Source| compare(&side(&tool("[1, 2]", "")), &side(&new)).unwrap().verdict();
        assert_eq!(verdict(tool("[1, 2]", "Reworded.")), Equal);
        assert_eq!(verdict(tool("[1]", "")), Narrower);
    }
}
