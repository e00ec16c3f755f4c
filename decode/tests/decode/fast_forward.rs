//! Which tokens are forced, and how they reach the model.

use crate::toy::*;

const TEXT: &str = "one of the things in the world";

fn spelled(text: &str) -> Vec<u32> {
    TOKENIZER.encode_continuation(text).unwrap()
}

fn choosing() -> Toy {
    Toy::fixed(&[(id("1"), 1.0), (id("h"), 0.0)])
}

#[test]
fn forced_text_is_fed_in_one_pass_as_the_tokenizer_spells_it() {
    let toy = choosing();
    let grammar = gbnf(&format!(r#"[1-2] "{TEXT}" [1-2] "{TEXT}""#));
    let output = toy.run(Some(&grammar), &greedy(|_| {})).unwrap();
    let half = [vec![id("1")], spelled(TEXT)].concat();
    assert_eq!(output.completions[0].tokens, [&half[..], &half, &[end()]].concat());
    // The second run ends the text, so the model is not asked again.
    assert_eq!(*toy.passes.borrow(), [&PROMPT[..1], &PROMPT[1..], &half]);
    assert_eq!((output.stats.passes, output.stats.forced_tokens), (2, 2 * half.len() - 1));
}

#[test]
fn a_tail_that_a_longer_token_could_span_is_left_to_the_model() {
    let toy = Toy::fixed(&[(id(" the"), 0.0)]);
    let output = toy.complete(r#""one of t" ("he" | "x")"#, |_| {});
    assert_eq!(output.tokens, [spelled("one of the"), vec![end()]].concat());
    assert_eq!(toy.passes.borrow()[1], [&PROMPT[1..], &spelled("one of")].concat());
}

#[test]
fn half_a_forced_character_is_left_to_the_model() {
    let output = choosing().complete(&format!(r#""{TEXT}" [😀😁]"#), |_| {});
    assert!(output.tokens.starts_with(&spelled(TEXT)));
    assert!([format!("{TEXT}😀"), format!("{TEXT}😁")].contains(&output.text));
}

#[test]
fn a_run_that_does_not_pay_is_not_taken() {
    let root = format!(r#""{TEXT}" [1-2]"#);
    let longest_pass = |shortest_run, fast_forward| {
        let toy = Toy { shortest_run, ..choosing() };
        assert_eq!(toy.complete(&root, |p| p.fast_forward = fast_forward).text, format!("{TEXT}1"));
        toy.passes.borrow().iter().map(Vec::len).max().unwrap()
    };
    let run = spelled(TEXT).len() + 1;
    assert_eq!(longest_pass(run, true), run);
    assert_eq!(longest_pass(run, false), 1);
    assert_eq!(longest_pass(TEXT.len() + 2, true), 1);
}

#[test]
fn a_discouraged_token_is_not_forced() {
    let the = id(" the");
    let root = format!(r#""{TEXT}""#);
    assert!(choosing().complete(&root, |_| {}).tokens.contains(&the));
    let output = choosing().complete(&root, |p| p.logit_bias = [(the, -100.0)].into());
    assert!(output.text == TEXT && !output.tokens.contains(&the));
}
