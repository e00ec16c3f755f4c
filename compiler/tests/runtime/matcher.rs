use crate::{END, STOP, allowed, compile, token};
use sgc_compiler::{Compiler, Format, Interrupt, Options, Source, Whitespace};
use sgc_runtime::{Error, Grammar, Matcher, Token, Vocabulary};

fn matcher(gbnf: &str) -> Matcher {
    compile("g", gbnf).matcher()
}

#[test]
fn grammars_and_matchers_cross_threads() {
    fn shared<T: Send + Sync + Clone + 'static>() {}
    shared::<Grammar>();
    shared::<Matcher>();
    let mut matcher = matcher(r#"root ::= "no""#);
    let mask = std::thread::spawn(move || allowed(&mut matcher)).join().unwrap();
    assert_eq!(mask, [token("n"), token("no")]);
}

#[test]
fn a_refusal_changes_nothing() {
    let mut matcher = matcher(r#"root ::= "(" root ")" | "a""#);
    matcher.accept_token(token("(")).unwrap();
    let before = allowed(&mut matcher);
    assert!(matches!(matcher.accept_token(token("ab")), Err(Error::TokenRefused { .. })));
    assert!(matches!(matcher.accept_token(END), Err(Error::TokenRefused { .. })));
    assert!(matches!(matcher.accept_token(9999), Err(Error::UnknownToken { token: 9999, .. })));
    assert!(matches!(matcher.accept_bytes(b"((a)x"), Err(Error::TextRefused { offset: 4, .. })));
    assert!(matches!(matcher.rollback(2), Err(Error::RollbackTooFar { available: 1, .. })));
    assert_eq!(matcher.validate_tokens(&["(", "a", "))", ")"].map(token)), 3);
    assert_eq!(allowed(&mut matcher), before);
}

#[test]
fn a_finished_matcher_allows_only_end_tokens() {
    let mut matcher = matcher(r#"root ::= "b"+"#);
    matcher.accept_bytes(b"bb").unwrap();
    assert_eq!(allowed(&mut matcher), [token("b"), END]);
    assert!(matcher.is_accepting() && !matcher.is_finished());
    matcher.accept_token(END).unwrap();
    assert!(matcher.is_finished() && matcher.next_bytes().is_empty());
    assert_eq!(allowed(&mut matcher), [END]);
    assert!(matcher.accept_token(token("b")).is_err() && matcher.accept_bytes(b"b").is_err());
    matcher.accept_token(END).unwrap();
    matcher.rollback(2).unwrap();
    assert_eq!(allowed(&mut matcher), [token("b"), END]);
    matcher.reset();
    assert_eq!(allowed(&mut matcher), [token("b")]);
}

#[test]
fn end_tokens_can_be_replaced() {
    let mut matcher = matcher(r#"root ::= [bc]+"#);
    matcher.set_end_tokens(&[STOP, token("c")]).unwrap();
    assert_eq!(allowed(&mut matcher), [token("b")]);
    matcher.accept_token(token("b")).unwrap();
    assert_eq!(allowed(&mut matcher), [token("b"), token("c"), STOP]);
    assert!(matcher.accept_token(END).is_err() && matcher.set_end_tokens(&[9999]).is_err());
    matcher.accept_token(token("c")).unwrap();
    assert!(matcher.is_finished());
}

#[test]
fn a_mask_may_cut_off_only_special_tokens() {
    let mut matcher = matcher("root ::= .*");
    let (mut whole, mut cut) = ([0; 10], [0; 9]);
    matcher.fill_bitmask(&mut whole).unwrap();
    matcher.fill_bitmask(&mut cut).unwrap();
    assert_eq!(whole[..9], cut);
    let refusal = matcher.fill_bitmask(&mut [0; 8]);
    assert!(matches!(refusal, Err(Error::MaskTooNarrow { needed: 9, found: 8, .. })));
}

#[test]
fn forced_bytes_stop_at_the_first_choice() {
    let mut matcher = matcher(r#"root ::= "name: " ("é" | "è") "!" "?"?"#);
    assert_eq!(matcher.forced_bytes(), b"name: \xC3");
    matcher.accept_bytes(b"name: \xC3").unwrap();
    assert_eq!((matcher.forced_bytes(), matcher.next_bytes()), (vec![], vec![0xA8, 0xA9]));
    matcher.accept_bytes(b"\xA9").unwrap();
    assert_eq!(matcher.forced_bytes(), b"!");
    assert_eq!(self::matcher(r#"root ::= "x"{1000000}"#).forced_bytes().len(), 4096);
}

#[test]
fn forced_bytes_stop_early_where_readings_multiply() {
    assert_eq!(matcher(r#"root ::= "a"{5000}"#).forced_bytes(), [b'a'; 4096]);
    let forced = matcher("root ::= e \"a\"{5000}\ne ::= e e e | \"a\"").forced_bytes();
    assert!((100..1000).contains(&forced.len()), "{} bytes", forced.len());
    assert!(forced.iter().all(|&byte| byte == b'a'));
}

#[test]
fn a_minimum_length_makes_no_dead_end() {
    let mut matcher = matcher(r#"root ::= ("bc"){40,41} | "d"{100}"#);
    matcher.accept_bytes("bc".repeat(39).as_bytes()).unwrap();
    assert_eq!(allowed(&mut matcher), [token("b")]);
    matcher.accept_bytes(b"bc").unwrap();
    assert_eq!(allowed(&mut matcher), [token("b"), END]);
    matcher.accept_bytes(b"bc").unwrap();
    assert_eq!(allowed(&mut matcher), [END]);
}

#[test]
fn a_budget_counts_the_end_token_and_survives_rollback() {
    let grammar = compile("g", r#"root ::= "(" root ")" | "yes""#);
    let mut matcher = grammar.matcher();
    assert_eq!(grammar.min_tokens(), 2);
    let refusal = matcher.set_token_budget(Some(1)).unwrap_err();
    assert!(refusal.to_string().contains("needs 2"), "{refusal}");
    matcher.set_token_budget(Some(4)).unwrap();
    assert_eq!(allowed(&mut matcher), ["(", "y", "yes"].map(token));
    assert!(matcher.budget_narrowed() && matcher.accept_token(token("((")).is_err());
    assert!(matches!(matcher.accept_bytes(b"(((("), Err(Error::BudgetTooSmall { needed: 6, .. })));
    matcher.accept_token(token("(")).unwrap();
    assert_eq!((allowed(&mut matcher), matcher.tokens_left()), (vec![token("yes")], Some(3)));
    matcher.rollback(1).unwrap();
    assert_eq!(matcher.tokens_left(), Some(4));
    matcher.set_token_budget(None).unwrap();
    matcher.accept_token(token("((")).unwrap();
}

#[test]
fn ambiguous_and_deep_texts_stay_cheap() {
    let mut stars = matcher("root ::= i+\ni ::= [a-z ] | \"*\" i+ \"*\" | \"**\" i+ \"**\"");
    stars.accept_bytes(format!("{0}a{0}", "*".repeat(80)).as_bytes()).unwrap();
    assert!(stars.is_accepting());
    let mut nested = matcher(r#"root ::= "(" root ")" | "a""#);
    let (open, close) = ("(".repeat(200_000), ")".repeat(200_000));
    nested.accept_bytes(format!("{open}a{close}").as_bytes()).unwrap();
    assert_eq!(allowed(&mut nested), [END]);
}

#[test]
fn a_character_with_only_a_whole_token_can_be_written() {
    let texts = ["a", "é"].map(|text| Token::Text(text.into()));
    let vocabulary = Vocabulary::new(texts.into_iter().chain([Token::Special("$".into())]), &[2]);
    let compiler = Compiler::new(&vocabulary.unwrap());
    let compile =
        |gbnf| compiler.compile(&Source::new("g", Format::Gbnf, gbnf), &Options::default());
    let grammar = compile(r#"root ::= "aè" | [à-ÿ]"#).unwrap().into_grammar();
    assert_eq!(allowed(&mut grammar.matcher()), [1]);
    assert_eq!(compile(r#"root ::= "aè""#).unwrap_err().code(), "empty-language");
}

#[test]
fn a_character_that_a_token_cuts_short_needs_its_bytes() {
    let texts = [&b"a"[..], b"\xC3", "é".as_bytes()].map(|text| Token::Text(text.into()));
    let compiler = Compiler::new(&Vocabulary::new(texts, &[]).unwrap());
    let source = Source::new("g", Format::Gbnf, "root ::= [aé]");
    let grammar = compiler.compile(&source, &Options::default()).unwrap().into_grammar();
    assert_eq!(allowed(&mut grammar.matcher()), [0]);
}

#[test]
fn the_smallest_budget_counts_tokens_beyond_ascii() {
    assert_eq!(compile("g", r#"root ::= "ééé""#).min_tokens(), 4);
}

#[test]
fn a_very_long_token_needs_no_deep_stack() {
    let tokens = [1, 100_000].map(|length| Token::Text(vec![b'\\'; length]));
    let compiler = Compiler::new(&Vocabulary::new(tokens, &[]).unwrap());
    let source = Source::new("g", Format::Gbnf, r#"root ::= ("\\\\")*"#);
    let grammar = compiler.compile(&source, &Options::default()).unwrap().into_grammar();
    assert_eq!(allowed(&mut grammar.matcher()), [0, 1]);
}

#[test]
fn copies_and_subsets_stay_in_proportion() {
    let doubling = (1..=40).map(|n| format!("r{n} ::= r{0} r{0}\n", n - 1)).collect::<String>();
    assert!(matcher(&format!("root ::= r40\nr0 ::= \"\"\n{doubling}")).is_accepting());
    let states = |rules: usize| {
        let uses = (0..rules).map(|n| format!("r{n} \",\" r{n} \";\" ")).collect::<String>();
        let rules = (0..rules).map(|n| format!("r{n} ::= [ab]* \"a\" {}\n", "[ab] ".repeat(30)));
        compile("g", &format!("root ::= {uses}\n{}", rules.collect::<String>())).stats().states
    };
    assert!(states(8) < 5 * states(2));
}

#[test]
fn many_optional_keys_take_linear_work() {
    let keys = (0..3_000).map(|n| format!(r#""k{n}": {{"type": "null"}}"#)).collect::<Vec<_>>();
    let schema = format!(r#"{{"type": "object", "properties": {{{}}}}}"#, keys.join(", "));
    // The states fit this limit, and the steps that come with it are too few for quadratic work.
    let mut options = Options::default();
    (options.whitespace, options.limits.states) = (Whitespace::Compact, 50_000);
    let source = Source::new("g", Format::JsonSchema, schema);
    let compiled = Compiler::without_tokenizer().compile(&source, &options).unwrap();
    let accepts = |text: &str| compiled.grammar().matcher().accept_bytes(text.as_bytes()).is_ok();
    assert!(accepts(r#"{"k7":null,"k70":null,"k2999":null,"k3000":1}"#));
    assert!(!accepts(r#"{"k70":null,"k7":null}"#) && !accepts(r#"{"k2999":1}"#));
}

#[test]
fn limits_and_interrupts_stop_a_compile() {
    let (compiler, mut options) = (Compiler::without_tokenizer(), Options::default());
    let source = Source::new("g", Format::Gbnf, format!("root ::= \"{}\"", "ab".repeat(100)));
    let code = |options: &Options, interrupt: &Interrupt| {
        compiler.compile_until(&source, options, interrupt).unwrap_err().code().to_owned()
    };
    let interrupt = Interrupt::default();
    options.limits.table_steps = 100;
    assert_eq!(compiler.compile(&source, &options).unwrap().warnings()[0].code(), "fallback");
    options.deny_fallback = true;
    assert_eq!(code(&options, &interrupt), "fallback");
    options.limits.states = 100;
    assert_eq!(code(&options, &interrupt), "too-many-states");
    interrupt.clone().cancel();
    assert_eq!(code(&options, &interrupt), "cancelled");
    assert_eq!(code(&options, &Interrupt::at(std::time::Instant::now())), "deadline");
}
