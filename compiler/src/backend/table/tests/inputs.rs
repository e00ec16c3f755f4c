//! Random grammars and vocabularies, in two sizes.

use crate::base::grammar::module::{Contract, Module};
use crate::base::grammar::{Expr, GrammarForm, Graph, RangeSet};
use fastrand::Rng;
use sgc_runtime::{Token, Vocabulary};
use std::mem::take;
use std::ops::Range;

const ALPHABET: [char; 7] = ['a', 'b', 'g', '"', '1', 'é', '語'];
/// The end token, two other special tokens and an unused id come first.
pub const END: u32 = 0;
/// How many small inputs are tried for each large one, so that both sizes take about as long.
const SMALL_PER_LARGE: u64 = 10;

#[derive(Clone, Copy)]
pub enum Size {
    /// A few rules, and up to 150 tokens.
    Small,
    /// Thousands of tokens, and a long run of optional items before the rules. With these, the
    /// product's thresholds are passed too.
    Large,
}

impl Size {
    /// The seeds to try. Setting `SGC_TEST_SEEDS` makes a longer run.
    pub fn seeds(self) -> Range<u64> {
        let count = std::env::var("SGC_TEST_SEEDS").map_or(300, |count| count.parse().unwrap());
        match self {
            Self::Small => 0..count,
            Self::Large => 0..count / SMALL_PER_LARGE,
        }
    }

    /// Limits on the table's steps that give no table, part of one, and nearly always a whole one.
    pub fn table_limits(self) -> [u64; 3] {
        match self {
            Self::Small => [0, 8_000, 5_000_000],
            Self::Large => [0, 200_000, 50_000_000],
        }
    }

    pub fn random_input(self, rng: &mut Rng) -> (Vocabulary, GrammarForm) {
        self.input(rng, false)
    }

    /// The same language either way. A grammar that `has_modules` serves for one limit on steps only.
    pub fn input(self, rng: &mut Rng, has_modules: bool) -> (Vocabulary, GrammarForm) {
        let (token_count, optional_items) = match self {
            Self::Small => (0..150, 0),
            Self::Large => (2_000..3_000, 24),
        };
        (random_vocabulary(rng, token_count), Generator::grammar(rng, optional_items, has_modules))
    }
}

pub fn random_text(rng: &mut Rng, longest: usize) -> String {
    let letters = rng.usize(1..=ALPHABET.len());
    (0..rng.usize(1..=longest)).map(|_| ALPHABET[rng.usize(..letters)]).collect()
}

/// Tokens may repeat, and may start or end inside a character. Sometimes a byte has no token.
fn random_vocabulary(rng: &mut Rng, token_count: Range<usize>) -> Vocabulary {
    let missing = rng.choice([0, 0, 0, b'g']).unwrap();
    let mut texts: Vec<_> = String::from_iter(ALPHABET).bytes().map(|byte| vec![byte]).collect();
    for _ in 0..rng.usize(token_count) {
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
    grammar: GrammarForm,
    rules: Vec<Expr>,
    /// Expressions to use again, and counted bodies to use again with other bounds.
    made: Vec<Expr>,
    bodies: Vec<Expr>,
    /// Whether the parts that could be modules are.
    has_modules: bool,
    /// How many more such parts may lie one inside another.
    module_depth: u32,
}

impl Generator<'_> {
    /// Some rules. The first is matched after this many optional items, as an object's keys are.
    fn grammar(rng: &mut Rng, optional_items: usize, has_modules: bool) -> GrammarForm {
        let module_depth = if optional_items == 0 { 2 } else { 1 };
        let mut this =
            Generator::with_rules(rng, GrammarForm::default(), has_modules, module_depth, 5);
        let mut items = Vec::new();
        for _ in 0..optional_items {
            let key = this.grammar.text(&random_text(this.rng, 3));
            let value = if this.rng.u8(..4) == 0 { this.counted(0) } else { this.chars() };
            let item = this.grammar.seq([key, value]);
            items.push(this.grammar.optional(item));
        }
        items.push(this.rules[0]);
        this.grammar.start = this.grammar.seq(items);
        this.grammar
    }

    /// A generator that has added fewer than `size` rules to `grammar`, each less deep than that.
    fn with_rules(
        rng: &mut Rng,
        mut grammar: GrammarForm,
        has_modules: bool,
        module_depth: u32,
        size: u32,
    ) -> Generator<'_> {
        let ids: Vec<_> =
            (0..rng.u32(1..size)).map(|i| grammar.declare(format!("r{i}"), None)).collect();
        let rules = ids.iter().map(|&id| grammar.reference(id)).collect();
        let (made, bodies) = (Vec::new(), Vec::new());
        let mut this = Generator { rng, grammar, rules, made, bodies, has_modules, module_depth };
        for id in ids {
            let depth = this.rng.u32(1..size);
            let body = this.expr(depth);
            this.grammar.define(id, body);
        }
        this
    }

    /// A part with rules of its own, which is a count's body if `is_counted`.
    fn module(&mut self, is_counted: bool) -> Expr {
        let is_common = self.rng.u8(..4) > 0;
        let grammar =
            if self.has_modules { GrammarForm::default() } else { take(&mut self.grammar) };
        let depth = self.module_depth - 1;
        let mut inner = Generator::with_rules(self.rng, grammar, self.has_modules, depth, 3);
        let start = if is_counted { inner.counted_body(1) } else { inner.rules[0] };
        let mut form = inner.grammar;
        if !self.has_modules {
            self.grammar = form;
            return start;
        }
        form.start = start;
        let contract = Contract { is_common, ..Contract::common() };
        let contract = if is_counted { contract.counted(true, None) } else { contract };
        self.grammar.import(&Module::new(form, contract))
    }

    fn exprs(&mut self, depth: u32) -> Vec<Expr> {
        (0..self.rng.usize(2..4)).map(|_| self.expr(depth)).collect()
    }

    fn chars(&mut self) -> Expr {
        let set = RangeSet::of_chars(&random_text(self.rng, 6));
        // A state that takes all plain text has shortcuts of its own.
        let set = match self.rng.u8(..8) {
            0..4 => set,
            4 => RangeSet::any_char().minus(&RangeSet::of_chars("\"")),
            _ => RangeSet::any_char().minus(&set),
        };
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

    fn counted_body(&mut self, depth: u32) -> Expr {
        let of_text = self.rng.bool();
        let graph = self.graph(|this| {
            let item = if of_text { this.chars() } else { this.expr(depth.min(1)) };
            if of_text || this.rng.u8(..4) > 0 { this.grammar.tick(item) } else { item }
        });
        let quote = self.grammar.text("\"");
        let open = if of_text && self.rng.bool() { Expr::EMPTY } else { quote };
        let close = if self.rng.bool() { Expr::EMPTY } else { quote };
        self.grammar.seq([open, graph, close])
    }

    fn counted(&mut self, depth: u32) -> Expr {
        if self.bodies.is_empty() || self.rng.bool() {
            let is_module = self.module_depth > 0 && self.rng.u8(..3) == 0;
            let body = if is_module { self.module(true) } else { self.counted_body(depth) };
            self.bodies.push(body);
        }
        let (min, max) = self.bounds();
        self.grammar.counted(*self.rng.choice(&self.bodies).unwrap(), min, max)
    }

    fn expr(&mut self, depth: u32) -> Expr {
        let expr = match self.rng.u8(if depth == 0 { 0..12 } else { 8..30 }) {
            2 | 28 if self.module_depth > 0 => self.module(false),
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
