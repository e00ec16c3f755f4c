//! Random grammars and vocabularies, through the whole engine and the reference recogniser.

use crate::grammar::{Expr, Grammar, Graph, RangeSet};
use crate::reference::Reference;
use crate::{Compiler, Interrupt, Limits};
use fastrand::Rng;
use sgc_runtime::{Artifact, ArtifactWriter, Error, Info, Matcher, Token, Vocabulary};

const ALPHABET: [char; 7] = ['a', 'b', 'g', '"', '1', 'é', '語'];
/// The end token, two other special tokens and an unused id come first.
const END: u32 = 0;

/// How many seeds to try. Setting `SGC_TEST_SEEDS` makes a longer run.
fn seeds() -> std::ops::Range<u64> {
    0..std::env::var("SGC_TEST_SEEDS").map_or(300, |count| count.parse().unwrap())
}

fn random_text(rng: &mut Rng, longest: usize) -> String {
    let letters = rng.usize(1..=ALPHABET.len());
    (0..rng.usize(1..=longest)).map(|_| ALPHABET[rng.usize(..letters)]).collect()
}

/// Tokens may repeat, and may start or end inside a character. Sometimes a byte has no token.
fn random_vocabulary(rng: &mut Rng) -> Vocabulary {
    let missing = rng.choice([0, 0, 0, b'g']).unwrap();
    let mut texts: Vec<_> = String::from_iter(ALPHABET).bytes().map(|byte| vec![byte]).collect();
    for _ in 0..rng.usize(0..150) {
        let text = random_text(rng, 6).into_bytes();
        let (from, to) = (rng.usize(..text.len()), rng.usize(1..=text.len()));
        texts.push(if from < to && rng.u8(..4) == 0 { text[from..to].to_vec() } else { text });
    }
    texts.retain(|text| !text.contains(&missing));
    rng.shuffle(&mut texts);
    let special = ["<end>", "<x>", "", "<y>"].map(|name| Token::Special(name.into()));
    Vocabulary::new(special.into_iter().chain(texts.into_iter().map(Token::Text)), &[END]).unwrap()
}

struct Generator<'a> {
    rng: &'a mut Rng,
    grammar: Grammar,
    rules: Vec<Expr>,
    /// Expressions to use again, and counted bodies to use again with other bounds.
    made: Vec<Expr>,
    bodies: Vec<Expr>,
}

impl Generator<'_> {
    fn grammar(rng: &mut Rng) -> Grammar {
        let mut grammar = Grammar::default();
        let ids: Vec<_> =
            (0..rng.usize(1..5)).map(|i| grammar.declare(format!("r{i}"), None)).collect();
        let rules = ids.iter().map(|&id| grammar.reference(id)).collect();
        let mut this = Generator { rng, grammar, rules, made: Vec::new(), bodies: Vec::new() };
        for id in ids {
            let depth = this.rng.u32(1..5);
            let body = this.expr(depth);
            this.grammar.define(id, body);
        }
        this.grammar.start = this.rules[0];
        this.grammar
    }

    fn exprs(&mut self, depth: u32) -> Vec<Expr> {
        (0..self.rng.usize(2..4)).map(|_| self.expr(depth)).collect()
    }

    fn chars(&mut self) -> Expr {
        let set = RangeSet::of_chars(&random_text(self.rng, 6));
        let set = if self.rng.bool() { set } else { RangeSet::any_char().minus(&set) };
        self.grammar.chars(&set)
    }

    fn bounds(&mut self) -> (u64, Option<u64>) {
        let min = self.rng.choice([0, 0, 1, 1, 2, 4, 7]).unwrap();
        (
            min,
            self.rng
                .choice([None, None, Some(0), Some(1), Some(3), Some(9)])
                .unwrap()
                .map(|n| min + n),
        )
    }

    fn graph(&mut self, mut label: impl FnMut(&mut Self) -> Expr) -> Expr {
        let states = self.rng.u32(1..5);
        let edges = (0..states + self.rng.u32(..4))
            .map(|i| {
                (
                    i % states,
                    label(self),
                    if self.rng.bool() { (i + 1) % states } else { self.rng.u32(..states) },
                )
            })
            .collect();
        self.grammar.graph(Graph { edges, accepting: vec![self.rng.u32(..states)] })
    }

    fn counted(&mut self, depth: u32) -> Expr {
        if self.bodies.is_empty() || self.rng.bool() {
            let of_text = self.rng.bool();
            let graph = self.graph(|this| {
                let item = if of_text { this.chars() } else { this.expr(depth.min(1)) };
                if of_text || this.rng.u8(..4) > 0 { this.grammar.tick(item) } else { item }
            });
            let quote = self.grammar.text("\"");
            let open = if of_text && self.rng.bool() { Expr::EMPTY } else { quote };
            let close = if self.rng.bool() { Expr::EMPTY } else { quote };
            let body = self.grammar.seq([open, graph, close]);
            self.bodies.push(body);
        }
        let (min, max) = self.bounds();
        self.grammar.counted(*self.rng.choice(&self.bodies).unwrap(), min, max)
    }

    fn expr(&mut self, depth: u32) -> Expr {
        let expr = match self.rng.u8(if depth == 0 { 0..12 } else { 8..30 }) {
            0..3 => self.grammar.text(&random_text(self.rng, 3)),
            3..6 => self.chars(),
            6 if self.rng.bool() => Expr::EMPTY,
            6 => self.grammar.tokens(RangeSet::new([(self.rng.u32(..5), self.rng.u32(1..9))])),
            7 | 8 => self.rng.choice(&self.made).copied().unwrap_or(Expr::EMPTY),
            9..12 => *self.rng.choice(&self.rules).unwrap(),
            12..17 => {
                let items = self.exprs(depth - 1);
                self.grammar.seq(items)
            }
            17..22 => {
                let items = self.exprs(depth - 1);
                self.grammar.alt(items)
            }
            22..25 => {
                let (item, (min, max)) = (self.expr(depth.min(2) - 1), self.bounds());
                self.grammar.repeat(item, min, max)
            }
            25 => self.graph(|this| this.expr(depth.min(2) - 1)),
            26 | 27 => self.counted(depth - 1),
            _ => {
                let item = self.expr(depth - 1);
                self.grammar.shared(item)
            }
        };
        self.made.push(expr);
        expr
    }
}

/// The grammar with this table budget, after a trip through a file; `None` if it matches nothing.
fn compile(
    grammar: &Grammar,
    vocabulary: &Vocabulary,
    table_steps: u64,
) -> Option<sgc_runtime::Grammar> {
    let limits = Limits { table_steps, ..Limits::default() };
    let (info, interrupt) = (Info::default(), Interrupt::default());
    let built = match Compiler::new(vocabulary).build("g", grammar, &info, &limits, &interrupt) {
        Err(error) if error.code() == "empty-language" => return None,
        built => built.unwrap(),
    };
    let mut writer = ArtifactWriter::new(vocabulary);
    writer.add(&built).unwrap();
    Some(Artifact::from_bytes(writer.to_bytes()).unwrap().grammar("g").unwrap())
}

fn allowed(matcher: &mut Matcher, vocabulary: &Vocabulary) -> Vec<u32> {
    let mut mask = vec![u32::MAX; vocabulary.mask_words() + 1];
    matcher.fill_bitmask(&mut mask).unwrap();
    ids(&mask)
}

fn ids(mask: &[u32]) -> Vec<u32> {
    (0..mask.len() as u32 * 32).filter(|id| mask[*id as usize / 32] >> (id % 32) & 1 == 1).collect()
}

/// No table, part of one, and (unless the grammar is extreme) a whole one.
const TABLE_BUDGETS: [u64; 3] = [0, 8_000, 5_000_000];

#[test]
fn masks_equal_the_reference_across_rollback_and_clone() {
    let (mut compared, mut whole_tables) = (0, 0);
    for seed in seeds() {
        let rng = &mut Rng::with_seed(seed);
        let (vocabulary, grammar) = (random_vocabulary(rng), Generator::grammar(rng));
        let mut reference = Reference::of_grammar(&grammar, Some(&vocabulary));
        let compiled = TABLE_BUDGETS.map(|steps| compile(&grammar, &vocabulary, steps));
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
            for (matcher, steps) in matchers.iter_mut().zip(TABLE_BUDGETS) {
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
    assert!(compared > seeds().end * 10 && whole_tables > seeds().end / 2);
}

#[test]
fn a_budget_always_ends_in_time_and_only_drops_what_would_not() {
    let mut narrowed = 0;
    for seed in seeds() {
        let rng = &mut Rng::with_seed(seed);
        let (vocabulary, grammar) = (random_vocabulary(rng), Generator::grammar(rng));
        let Some(compiled) = compile(&grammar, &vocabulary, TABLE_BUDGETS[2]) else { continue };
        let least = compiled.min_tokens();
        let refusal = compiled.matcher().set_token_budget(Some(least - 1));
        assert!(matches!(refusal, Err(Error::BudgetTooSmall { needed, .. }) if needed == least));
        for budget in [least, least + 1, least + 4].into_iter().filter(|&budget| budget < 16) {
            let (mut matcher, mut distant) = (compiled.matcher(), compiled.matcher());
            let mut free = compiled.matcher();
            matcher.set_token_budget(Some(budget)).unwrap();
            distant.set_token_budget(Some(1_000_000)).unwrap();
            for left in (1..=budget).rev() {
                let unlimited = allowed(&mut free, &vocabulary);
                assert_eq!(allowed(&mut distant, &vocabulary), unlimited, "seed {seed}");
                let mut fitting = Vec::new();
                for token in unlimited {
                    free.accept_token(token).unwrap();
                    fitting.extend(
                        (free.tokens_to_finish() < left).then(|| (free.tokens_to_finish(), token)),
                    );
                    free.rollback(1).unwrap();
                }
                let expected: Vec<_> = fitting.iter().map(|fit| fit.1).collect();
                assert_eq!(allowed(&mut matcher, &vocabulary), expected, "seed {seed}");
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
        }
    }
    assert!(narrowed > seeds().end);
}

#[test]
fn a_count_that_may_hold_itself_has_its_true_smallest_budget() {
    // `root` is a quote and then seven or more ticks: `a` and `b` in pairs, or `root` itself.
    let mut grammar = Grammar::default();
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
    let compiled = compile(&grammar, compiler.vocabulary(), TABLE_BUDGETS[2]).unwrap();
    assert_eq!(compiled.min_tokens(), "\"abababab".len() + 1);
}
