//! What a step allocates. The test is here because the counting allocator is.

use sgc_bench_harness::Counting;
use sgc_compiler::{Compiler, Format, Options, Source};
use sgc_runtime::{Token, Vocabulary};

#[global_allocator]
static ALLOCATOR: Counting = Counting;

#[test]
fn a_step_allocates_only_to_grow_the_rollback_history() {
    let texts = ["((", "ab", "aaa", ")", ",a", ",", "(", "a", "b"];
    let vocabulary = Vocabulary::new(texts.map(|text| Token::Text(text.into())), &[]).unwrap();
    let gbnf = "root ::= \"(\" item (\",\" item)* \")\"\nitem ::= [a-z]{1,40} | root";
    let source = Source::new("lists", Format::Gbnf, gbnf);
    let compiled = Compiler::new(&vocabulary).compile(&source, &Options::default()).unwrap();
    let (mut matcher, mut mask) = (compiled.grammar().matcher(), [0]);
    let mut run = || {
        matcher.reset();
        for token in (0..6).cycle().take(60_000) {
            matcher.fill_bitmask(&mut mask).unwrap();
            matcher.accept_token(token).unwrap();
        }
    };
    assert!(ALLOCATOR.during(&mut run).1 < 64, "the history doubles, so it grows only a few times");
    assert_eq!(ALLOCATOR.during(&mut run).1, 0);
}
