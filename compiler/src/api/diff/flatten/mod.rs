//! Copies expressions of two grammars into one that has no rules and no counters, so that each copy
//! is a regular language.
//!
//! What cannot be written out becomes a [letter](letters): one character that stands for its whole
//! language. The body of `root ::= "(" root ")" | "a"` is copied as `"(" R ")" | "a"`, where `R` is
//! the letter for `root`. The copies are interned together, so parts that the two grammars write
//! alike are the same expression.

mod letters;
mod sides;

use crate::base::grammar::collection::MarkedSymbol;
use crate::base::grammar::{Bounds, Expr, ExprKind, GrammarForm, Graph, RangeSet, RuleId};
use crate::base::{Allowance, IdVec, Work, define_id};
use crate::frontend::regular::Dfa;
use letters::{Alphabet, Letter};
use rustc_hash::{FxHashMap, FxHashSet};
pub(super) use sides::{BothSides, WhichSide};

define_id! {
    /// One of some [`RulePairs`].
    pub(super) struct RulePairId;
}

/// Rules, one from each side, that are read as the same letter.
pub(super) type RulePairs = IdVec<RulePairId, BothSides<RuleId>>;

/// Makes the copies. Its methods give `None` if a grammar names tokens or the letters run out.
pub(super) struct Flattener<'a> {
    sides: BothSides<CopiedSide<'a>>,
    allowance: Allowance<'a>,
    alphabet: Alphabet,
    /// The grammar that holds the copies.
    flat: GrammarForm,
}

/// One of the two grammars, and what has been copied of it.
struct CopiedSide<'a> {
    grammar: &'a GrammarForm,
    pair_of_rule: FxHashMap<RuleId, RulePairId>,
    copies: FxHashMap<Expr, Expr>,
    /// The pairs whose letters are in the copies, in the order met.
    pairs_used: Vec<RulePairId>,
    /// Whether the copies hold no letter, and so match just what their originals do.
    is_exact: bool,
}

#[derive(Clone, Copy)]
enum FlattenTask {
    /// Queue the expression's operands.
    Enter(Expr),
    /// Copy the expression, whose operands have been copied.
    Rebuild(Expr),
}

impl<'a> Flattener<'a> {
    pub fn new(
        grammars: BothSides<&'a GrammarForm>,
        pairs: &RulePairs,
        allowance: Allowance<'a>,
    ) -> Self {
        let sides = BothSides::from_fn(|side| CopiedSide {
            grammar: grammars[side],
            pair_of_rule: pairs.enumerate().map(|(id, rules)| (rules[side], id)).collect(),
            copies: FxHashMap::default(),
            pairs_used: Vec::new(),
            is_exact: true,
        });
        Self { sides, allowance, alphabet: Alphabet::new(grammars), flat: GrammarForm::default() }
    }

    /// Whether the copies of `side` so far hold no letter.
    pub fn is_exact(&self, side: WhichSide) -> bool {
        self.sides[side].is_exact
    }

    /// The pairs whose letters are in the copies of `side` so far, in the order met.
    pub fn pairs_used(&self, side: WhichSide) -> &[RulePairId] {
        &self.sides[side].pairs_used
    }

    /// The automaton of a copy, unless it is too large.
    pub fn automaton(&self, copy: Expr) -> Option<Dfa> {
        Dfa::from_expr(&self.flat, copy, self.allowance).ok()
    }

    /// The copy of `root`, which is an expression of `side`.
    pub fn copy(&mut self, side: WhichSide, root: Expr) -> Option<Expr> {
        let grammar = self.sides[side].grammar;
        let mut entered_rules = FxHashSet::default();
        let mut tasks = vec![FlattenTask::Enter(root)];
        while let Some(task) = tasks.pop() {
            let (FlattenTask::Enter(expr) | FlattenTask::Rebuild(expr)) = task;
            if self.sides[side].copies.contains_key(&expr) {
                continue;
            }
            let copy = if let FlattenTask::Rebuild(_) = task {
                self.rebuild(side, grammar.node(expr))?
            } else if let ExprKind::Rule(rule) = *grammar.node(expr)
                && let Some(letter) = self.enter_rule(side, rule, &mut entered_rules)
            {
                self.letter(side, letter)?
            } else {
                tasks.push(FlattenTask::Rebuild(expr));
                grammar.for_each_operand(expr, |operand| tasks.push(FlattenTask::Enter(operand)));
                continue;
            };
            self.sides[side].copies.insert(expr, copy);
        }
        Some(self.sides[side].copies[&root])
    }

    /// The letter for a rule that has no copy yet, or `None` if its body is to be written out.
    fn enter_rule(
        &mut self,
        side: WhichSide,
        rule: RuleId,
        entered_rules: &mut FxHashSet<RuleId>,
    ) -> Option<Letter> {
        if let Some(&pair) = self.sides[side].pair_of_rule.get(&rule) {
            self.sides[side].pairs_used.push(pair);
            return Some(Letter::Pair(pair));
        }
        // A rule that is met inside itself stays a letter wherever else it is used, too.
        let is_inside_itself = !entered_rules.insert(rule);
        is_inside_itself.then_some(Letter::Rule(side, rule))
    }

    fn letter(&mut self, side: WhichSide, letter: Letter) -> Option<Expr> {
        if letter != Letter::Tick {
            self.sides[side].is_exact = false;
        }
        let code_point = self.alphabet.code_point(letter)?;
        Some(self.flat.chars(&RangeSet::of_values([code_point])))
    }

    /// The copy of an expression whose operands have been copied.
    fn rebuild(&mut self, side: WhichSide, kind: &ExprKind) -> Option<Expr> {
        let CopiedSide { grammar, copies, .. } = &self.sides[side];
        let copy_of = |operand: &Expr| copies[operand];
        Some(match kind {
            ExprKind::Text(text) => self.flat.text(text),
            ExprKind::Chars(set) => self.flat.chars(&self.alphabet.ordinary_chars(set)),
            ExprKind::Tokens(_)
            | ExprKind::TickedBytes(_)
            | ExprKind::Mark(MarkedSymbol::Token(_), _) => return None,
            // Equal rules allow the same marks, so a body that has more paths has more texts.
            ExprKind::Collection(body, rules) => {
                let body = copy_of(body);
                let start = self.letter(side, Letter::Collection(rules.without_estimates()))?;
                self.flat.seq([start, body])
            }
            &ExprKind::Mark(MarkedSymbol::Byte(byte), marking) => {
                let mark = self.letter(side, Letter::Mark(marking))?;
                let character = self.flat.chars(&RangeSet::of_values([byte.into()]));
                self.flat.seq([character, mark])
            }
            ExprKind::Seq(items) => self.flat.seq(items.iter().map(copy_of)),
            ExprKind::Alt(items) => self.flat.alt(items.iter().map(copy_of)),
            ExprKind::Repeat(item, bounds) => {
                self.flat.repeat(copy_of(item), bounds.min, bounds.max)
            }
            ExprKind::Rule(rule) => copy_of(&grammar.rule(*rule).body),
            ExprKind::Import(_) => unreachable!("only a compile has modules"),
            ExprKind::Shared(item) | ExprKind::Described(item, _) => copy_of(item),
            ExprKind::Graph(graph) => {
                let mut graph = graph.clone();
                for (_, label, _) in &mut graph.edges {
                    *label = copy_of(label);
                }
                self.flat.graph(graph)
            }
            ExprKind::Tick(item) => self.marked_tick(side, copy_of(item))?,
            ExprKind::Counted(body, bounds) => {
                let body = copy_of(body);
                match self.unroll(body, *bounds) {
                    Some(unrolled) => unrolled,
                    None => self.letter(side, Letter::Counted(body, *bounds))?,
                }
            }
        })
    }

    /// The letter for a tick, and then a non-empty match of the copy `item`.
    fn marked_tick(&mut self, side: WhichSide, item: Expr) -> Option<Expr> {
        let non_empty = match self.without_empty_text(item) {
            Some(non_empty) => non_empty,
            None => self.letter(side, Letter::NonEmpty(item))?,
        };
        let mark = self.letter(side, Letter::Tick)?;
        Some(self.flat.seq([mark, non_empty]))
    }

    fn without_empty_text(&mut self, item: Expr) -> Option<Expr> {
        let non_empty = self.automaton(item)?.minus(&Dfa::words([""]), self.allowance).ok()?;
        Some(non_empty.to_expr(&mut self.flat))
    }

    /// The automaton of the copy `body`, with the number of ticks so far in its states and the
    /// letters for ticks gone. It is `None` if that has too many states.
    fn unroll(&mut self, body: Expr, bounds: Bounds) -> Option<Expr> {
        let dfa = self.automaton(body)?;
        // With no maximum, all counts from the minimum on are alike.
        let last_count = u32::try_from(bounds.max.unwrap_or(bounds.min)).ok()?;
        let mut meter = self.allowance.meter(Work::Pattern);
        meter.check_states(dfa.states().checked_mul(last_count as usize + 1)?).ok()?;
        meter.check_interrupt().ok()?;

        let tick = self.alphabet.code_point(Letter::Tick)?;
        let state_count = dfa.states() as u32;
        let with_count = |state: u32, count: u32| count * state_count + state;
        let mut graph = Graph::default();
        for from in 0..state_count {
            for &(ref chars, to) in dfa.edges(from) {
                let label = self.flat.chars(&chars.minus(&RangeSet::of_values([tick])));
                for count in 0..=last_count {
                    graph.edges.push((with_count(from, count), label, with_count(to, count)));
                }
                if !chars.contains(tick) {
                    continue;
                }
                for count in 0..=last_count {
                    if count < last_count || bounds.max.is_none() {
                        let target = with_count(to, last_count.min(count + 1));
                        graph.edges.push((with_count(from, count), Expr::EMPTY, target));
                    }
                }
            }
            if dfa.is_accepting(from) {
                let allowed_counts = bounds.min as u32..=last_count;
                graph.accepting.extend(allowed_counts.map(|count| with_count(from, count)));
            }
        }
        Some(self.flat.graph(graph))
    }
}
