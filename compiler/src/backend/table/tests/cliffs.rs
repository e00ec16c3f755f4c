//! Sources that would take milliseconds a step without the shortcuts that are made for them.

use super::inputs::{END, random_text};
use super::{allowed, compile, ids, spend_budget};
use crate::backend::lower::lower;
use crate::backend::{Lexicon, Thresholds};
use crate::base::Allowance;
use crate::base::grammar::GrammarForm;
use crate::frontend::translate;
use crate::reference::Reference;
use crate::{Compiler, Format, Interrupt, Limits, Options, Source};
use fastrand::Rng;
use sgc_runtime::internal::frame::Frame;
use sgc_runtime::internal::stepper::Stepper;
use sgc_runtime::{Token, Vocabulary};

fn read(format: Format, source: &str) -> GrammarForm {
    let source = Source::new("test", format, source);
    translate::read(&source, &Options::default(), None, &Interrupt::default()).unwrap().grammar
}

/// Every byte, and random tokens, of which some end inside a character.
fn vocabulary(rng: &mut Rng) -> Vocabulary {
    let mut texts: Vec<_> = (0..=u8::MAX).map(|byte| vec![byte]).collect();
    for _ in 0..600 {
        let mut text = random_text(rng, 12).into_bytes();
        text.truncate(rng.usize(1..=2 * text.len()));
        texts.push(text);
    }
    let end = Token::Special("<end>".into());
    Vocabulary::new([end].into_iter().chain(texts.into_iter().map(Token::Text)), &[END]).unwrap()
}

/// Follows random outputs, with the longer of two tokens at each step.
fn assert_masks_equal_the_reference(format: Format, source: &str) {
    let grammar = read(format, source);
    let rng = &mut Rng::with_seed(0);
    let vocabulary = vocabulary(rng);
    let mut reference = Reference::of_grammar(&grammar, Some(&vocabulary));
    for thresholds in [Thresholds::SMALL, Thresholds::PRODUCT] {
        let compiled = compile(&grammar, &vocabulary, u64::MAX, thresholds).unwrap();
        for _ in 0..4 {
            let (mut matcher, mut prefix) = (compiled.matcher(), reference.start().unwrap());
            for _ in 0..10 {
                let mut expected = ids(&reference.mask(prefix));
                assert_eq!(allowed(&mut matcher, &vocabulary), expected, "{source}");
                expected.retain(|&token| token != END);
                let Some(&token) = rng.choice(&expected).max(rng.choice(&expected)) else { break };
                prefix = reference.after_token(prefix, token).unwrap();
                matcher.accept_token(token).unwrap();
            }
        }
    }
}

/// How many frames can take the next symbol after `text`.
fn readings_after(format: Format, source: &str, text: &str) -> usize {
    let (limits, interrupt) = (Limits::default(), Interrupt::default());
    let lexicon = Lexicon::new(Compiler::without_tokenizer().vocabulary());
    let allowance = Allowance::new(&limits, &interrupt);
    let lowered = lower(&read(format, source), &lexicon, allowance, Thresholds::PRODUCT).unwrap();
    let (mut stepper, mut heads) = (Stepper::default(), vec![Frame::START]);
    stepper.advance(&lowered.automaton, &mut heads, &mut Vec::new(), text.as_bytes()).unwrap();
    stepper.active_frames(&lowered.automaton, &heads).len()
}

#[test]
fn nested_counts_keep_few_readings() {
    let text = "internationalisation of the catalogue ".repeat(4);
    for source in [r"(\w{1,15} ?){1,50}", r"(.{1,80}\n?){1,10}", r"((\w{1,9} ?){1,9},?){1,9}"] {
        let readings = readings_after(Format::Regex, source, &text);
        assert!(readings <= 12, "{source}: {readings}");
    }
}

#[test]
fn nested_counts_have_exact_masks() {
    for source in [r"(\w{1,20}é?){1,3}", r#"([ab]{2,19}"?){2,4}1"#, r"((.{1,18}g?){1,2}1?){2}"] {
        assert_masks_equal_the_reference(Format::Regex, source);
    }
}

const SEQUENCE: &str = r#"root ::= root root | [ab]+ "1""#;
const SUM: &str = r#"root ::= root "g" root | root "1" root | [ab] | "é" root "語""#;
const TRIPLES: &str = "root ::= \"1\" triple\ntriple ::= triple triple triple | [ab]";

#[test]
fn a_rule_that_joins_two_of_itself_keeps_few_readings() {
    for (source, item) in [(SEQUENCE, "ab1"), (SUM, "éagb語1a")] {
        let joint = if source == SUM { "g" } else { "" };
        let readings = |count| readings_after(Format::Gbnf, source, &vec![item; count].join(joint));
        assert_eq!(readings(200), readings(2), "{source}");
    }
}

#[test]
fn ambiguous_rules_have_exact_masks() {
    for source in [SEQUENCE, SUM, TRIPLES] {
        assert_masks_equal_the_reference(Format::Gbnf, source);
    }
}

#[test]
fn only_a_rule_that_stays_ambiguous_gets_a_warning() {
    let warnings = |source| {
        let source = Source::new("test", Format::Gbnf, source);
        let compiled = Compiler::without_tokenizer().compile(&source, &Options::default()).unwrap();
        compiled.warnings().to_vec()
    };
    assert!(warnings(SEQUENCE).is_empty() && warnings(SUM).is_empty());
    let [warning] = &warnings(TRIPLES)[..] else { panic!("there is not just one warning") };
    assert_eq!(warning.code(), "ambiguous-rule");
    assert!(warning.message().contains("`triple`"));
    assert!(TRIPLES[warning.span().unwrap()].starts_with("triple ::="));
}

#[test]
fn a_budget_that_ends_inside_a_string_is_exact() {
    let schemas = [
        r#"{"type": "string"}"#,
        r#"{"type": "string", "minLength": 9}"#,
        r#"{"type": "string", "minLength": 4, "maxLength": 7}"#,
        r#"{"type": "array", "minItems": 2, "items": {"type": "string", "minLength": 5}}"#,
        r#"{"type": "string", "anyOf": [{"maxLength": 2}, {"minLength": 8, "maxLength": 10}]}"#,
    ];
    for schema in schemas {
        let grammar = read(Format::JsonSchema, schema);
        let mut narrowed = 0;
        for seed in 0..6 {
            let rng = &mut Rng::with_seed(seed);
            let vocabulary = vocabulary(rng);
            let compiled = compile(&grammar, &vocabulary, u64::MAX, Thresholds::PRODUCT).unwrap();
            let budget = compiled.min_tokens() + seed as usize;
            narrowed += spend_budget(&compiled, &vocabulary, budget, seed, rng);
        }
        assert!(narrowed > 0, "{schema}");
    }
}
