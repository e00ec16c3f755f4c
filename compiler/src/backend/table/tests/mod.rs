//! Random grammars and vocabularies, through the whole engine and the reference recogniser.
//!
//! Small inputs find the most faults for their time, but take the shortcuts only under small
//! thresholds. So each check also runs with the product's thresholds, on inputs of both sizes.

mod cliffs;
mod collections;
mod inputs;
mod large_sources;
mod modules;
mod shortcuts;

use crate::backend::{self, Lexicon, Thresholds};
use crate::base::grammar::{GrammarForm, Graph};
use crate::base::{Allowance, Code, Diagnostic};
use crate::reference::Reference;
use crate::{Compiler, Interrupt, Limits};
use fastrand::Rng;
use inputs::{END, Size};
use sgc_runtime::{Artifact, ArtifactWriter, Error, Info, Matcher, Vocabulary};

/// The grammar with this limit on the table's steps, after a trip through a file; `None` if it matches nothing.
fn compile(
    grammar: &GrammarForm,
    vocabulary: &Vocabulary,
    table_steps: u64,
    thresholds: Thresholds,
) -> Option<sgc_runtime::Grammar> {
    match try_compile(grammar, vocabulary, table_steps, thresholds) {
        Err(error) if error.kind() == Code::EmptyLanguage => None,
        compiled => Some(compiled.unwrap()),
    }
}

fn try_compile(
    grammar: &GrammarForm,
    vocabulary: &Vocabulary,
    table_steps: u64,
    thresholds: Thresholds,
) -> Result<sgc_runtime::Grammar, Diagnostic> {
    let limits = Limits { table_steps, ..Limits::default() };
    let (info, interrupt) = (Info::default(), Interrupt::default());
    let lexicon = Lexicon::new(vocabulary);
    let allowance = Allowance::new(&limits, &interrupt);
    let built = backend::compile("g", &info, grammar, &lexicon, allowance, thresholds)?;
    let (built, _) = built.expect("the random modules allow any use");
    let mut writer = ArtifactWriter::new(vocabulary);
    writer.add(&built).unwrap();
    Ok(Artifact::from_bytes(writer.to_bytes()).unwrap().grammar("g").unwrap())
}

fn allowed(matcher: &mut Matcher, vocabulary: &Vocabulary) -> Vec<u32> {
    let mut mask = vec![u32::MAX; vocabulary.mask_words() + 1];
    matcher.fill_bitmask(&mut mask).unwrap();
    ids(&mask)
}

fn ids(mask: &[u32]) -> Vec<u32> {
    (0..mask.len() as u32 * 32).filter(|id| mask[*id as usize / 32] >> (id % 32) & 1 == 1).collect()
}

#[test]
fn masks_equal_the_reference_with_small_thresholds() {
    compare_masks_across_rollback_and_clone(Thresholds::SMALL, Size::Small);
}

#[test]
fn masks_equal_the_reference_with_the_products_thresholds() {
    compare_masks_across_rollback_and_clone(Thresholds::PRODUCT, Size::Small);
}

#[test]
fn masks_of_large_inputs_equal_the_reference() {
    compare_masks_across_rollback_and_clone(Thresholds::PRODUCT, Size::Large);
}

fn compare_masks_across_rollback_and_clone(thresholds: Thresholds, size: Size) {
    let (mut compared, mut whole_tables) = (0, 0);
    for seed in size.seeds() {
        let rng = &mut Rng::with_seed(seed);
        let mut with_modules = size.table_limits().map(|_| size.input(&mut rng.clone(), true).1);
        let (vocabulary, grammar) = size.random_input(rng);
        let mut reference = Reference::of_grammar(&grammar, Some(&vocabulary));
        if seed % 2 == 0 {
            with_modules.fill(grammar.clone());
        }
        let compiled = [0, 1, 2]
            .map(|it| compile(&with_modules[it], &vocabulary, size.table_limits()[it], thresholds));
        assert_eq!(compiled[0].is_some(), reference.start().is_some(), "seed {seed}");
        let Some(start) = reference.start() else { continue };
        let compiled = compiled.map(Option::unwrap);
        assert!(compiled[0].stats().has_fallback || compiled[0].stats().edges == 0);
        whole_tables += u64::from(!compiled[2].stats().has_fallback);

        let mut matchers = compiled.map(|grammar| grammar.matcher());
        let mut prefixes = vec![start];
        for _ in 0..25 {
            let prefix = prefixes[prefixes.len() - 1];
            let expected = ids(&reference.mask(prefix));
            assert!(!expected.is_empty(), "seed {seed}: a dead end");
            let probe = rng.u32(..vocabulary.len() as u32);
            for (matcher, steps) in matchers.iter_mut().zip(size.table_limits()) {
                assert_eq!(allowed(matcher, &vocabulary), expected, "seed {seed}, {steps} steps");
                assert_eq!(matcher.is_accepting(), reference.is_complete(prefix), "seed {seed}");
                assert_eq!(
                    matcher.validate_tokens(&[probe]) == 1,
                    expected.contains(&probe),
                    "seed {seed}"
                );
                *matcher = if rng.u8(..4) == 0 { matcher.clone() } else { continue };
            }
            compared += 1;
            let token = *rng.choice(&expected).unwrap();
            if token == END || prefixes.len() > 8 || rng.u8(..8) == 0 {
                let steps = rng.usize(..prefixes.len());
                prefixes.truncate(prefixes.len() - steps);
                matchers.iter_mut().for_each(|matcher| matcher.rollback(steps).unwrap());
            } else {
                prefixes.push(reference.after_token(prefix, token).unwrap());
                matchers.iter_mut().for_each(|matcher| matcher.accept_token(token).unwrap());
            }
        }
    }
    assert!(compared > size.seeds().end * 10 && whole_tables > size.seeds().end / 2);
}

#[test]
fn budgets_are_exact_with_small_thresholds() {
    check_budgets(Thresholds::SMALL, Size::Small);
}

#[test]
fn budgets_are_exact_with_the_products_thresholds() {
    check_budgets(Thresholds::PRODUCT, Size::Small);
}

#[test]
fn budgets_of_large_inputs_are_exact() {
    check_budgets(Thresholds::PRODUCT, Size::Large);
}

/// Checks that a budget ends the text in time, and drops only the tokens after which it could not.
fn check_budgets(thresholds: Thresholds, size: Size) {
    let [.., whole_table] = size.table_limits();
    let mut narrowed = 0;
    for seed in size.seeds() {
        let rng = &mut Rng::with_seed(seed);
        let (vocabulary, grammar) = size.input(rng, seed % 2 == 1);
        let Some(compiled) = compile(&grammar, &vocabulary, whole_table, thresholds) else {
            continue;
        };
        let least = compiled.min_tokens();
        let refusal = compiled.matcher().set_token_budget(Some(least - 1));
        assert!(matches!(refusal, Err(Error::BudgetTooSmall { needed, .. }) if needed == least));
        for budget in [least, least + 1, least + 4].into_iter().filter(|&budget| budget < 16) {
            narrowed += spend_budget(&compiled, &vocabulary, budget, seed, rng);
        }
    }
    assert!(narrowed > size.seeds().end);
}

/// Spends a budget, checks each mask on the way, and says how many the budget narrowed.
fn spend_budget(
    compiled: &sgc_runtime::Grammar,
    vocabulary: &Vocabulary,
    budget: usize,
    seed: u64,
    rng: &mut Rng,
) -> u64 {
    let mut narrowed = 0;
    let (mut matcher, mut distant) = (compiled.matcher(), compiled.matcher());
    let mut free = compiled.matcher();
    matcher.set_token_budget(Some(budget)).unwrap();
    distant.set_token_budget(Some(1_000_000)).unwrap();
    for left in (1..=budget).rev() {
        let unlimited = allowed(&mut free, vocabulary);
        assert_eq!(allowed(&mut distant, vocabulary), unlimited, "seed {seed}");
        let mut fitting = Vec::new();
        for token in unlimited {
            free.accept_token(token).unwrap();
            fitting
                .extend((free.tokens_to_finish() < left).then(|| (free.tokens_to_finish(), token)));
            free.rollback(1).unwrap();
        }
        let expected: Vec<_> = fitting.iter().map(|fit| fit.1).collect();
        assert_eq!(allowed(&mut matcher, vocabulary), expected, "seed {seed}");
        narrowed += u64::from(matcher.budget_narrowed());
        // An adversary takes whatever is furthest from finishing.
        rng.shuffle(&mut fitting);
        let (_, token) = *fitting.iter().max_by_key(|fit| fit.0).expect("a dead end");
        for matcher in [&mut matcher, &mut distant, &mut free] {
            matcher.accept_token(token).unwrap();
        }
        if token == END {
            break;
        }
    }
    assert!(matcher.is_finished(), "seed {seed}");
    narrowed
}

#[test]
fn a_count_that_may_hold_itself_has_its_true_smallest_budget() {
    // `root` is a quote and then seven or more ticks: `a` and `b` in pairs, or `root` itself.
    let mut grammar = GrammarForm::default();
    let id = grammar.declare("root".to_owned(), None);
    let root = grammar.reference(id);
    let [a, b, quote] = ["a", "b", "\""].map(|text| grammar.text(text));
    let [a, b, nested] = [a, b, root].map(|item| grammar.tick(item));
    let edges = vec![(0, a, 1), (1, b, 0), (0, nested, 0)];
    let ticks = grammar.graph(Graph { edges, accepting: vec![0] });
    let counted = grammar.counted(ticks, 7, None);
    let body = grammar.seq([quote, counted]);
    grammar.define(id, body);
    grammar.start = root;
    let compiler = Compiler::without_tokenizer();
    for thresholds in [Thresholds::SMALL, Thresholds::PRODUCT] {
        let compiled = compile(&grammar, compiler.vocabulary(), u64::MAX, thresholds).unwrap();
        assert_eq!(compiled.min_tokens(), "\"abababab".len() + 1);
    }
}
