//! Writes the beginnings of random matches, from a fixed seed.
//!
//! It keeps a stack of what is still to be matched, so a deep grammar cannot overflow the call
//! stack, and it can stop at any point.

use super::MAX_LENGTH;
use super::shortest::ShortestMatches;
use crate::base::grammar::collection::MarkedSymbol;
use crate::base::grammar::{Expr, ExprKind, GrammarForm, Graph, RangeSet};

/// The steps that are allowed for each byte wanted. Many steps write nothing, and a recursion may
/// go on like that for ever.
const STEPS_PER_BYTE: usize = 32;

pub(super) struct TextSampler<'a> {
    grammar: &'a GrammarForm,
    shortest: &'a ShortestMatches<'a>,
    pub rng: fastrand::Rng,
}

/// An expression that is being matched.
#[derive(Clone, Copy)]
struct PartialMatch {
    expr: Expr,
    /// The items done of a sequence, the rounds done of a repetition, or the state of a graph.
    progress: usize,
}

/// A text that is being written.
struct Sample {
    text: String,
    /// What is still to be matched, with the next thing last.
    stack: Vec<PartialMatch>,
    /// The chance of going on where a repetition or a graph could stop.
    chance_to_go_on: f64,
}

impl Sample {
    fn new(expr: Expr, chance_to_go_on: f64) -> Self {
        let stack = vec![PartialMatch { expr, progress: 0 }];
        Self { text: String::new(), stack, chance_to_go_on }
    }

    /// Makes `expr` the next thing to match.
    fn begin(&mut self, expr: Expr) {
        self.stack.push(PartialMatch { expr, progress: 0 });
    }

    /// Matches `operand` next, and then takes `outer` up again at `progress`.
    fn begin_within(&mut self, operand: Expr, outer: Expr, progress: usize) {
        self.stack.push(PartialMatch { expr: outer, progress });
        self.begin(operand);
    }
}

impl<'a> TextSampler<'a> {
    pub fn new(grammar: &'a GrammarForm, shortest: &'a ShortestMatches<'a>) -> Self {
        Self { grammar, shortest, rng: fastrand::Rng::with_seed(0) }
    }

    /// About the first `length` bytes of a match of `expr`.
    pub fn beginning(&mut self, expr: Expr, length: usize) -> String {
        let mut sample = Sample::new(expr, self.rng.f64());
        for _ in 0..length * STEPS_PER_BYTE {
            match sample.stack.pop() {
                Some(next) if sample.text.len() < length => self.step(next, &mut sample),
                _ => break,
            }
        }
        sample.text
    }

    /// A beginning of a match of `body` that has `count` ticks, each with a short text. It does
    /// not take the edges that end a graph, such as a closing bracket.
    pub fn with_ticks(&mut self, body: Expr, count: u64) -> String {
        let mut sample = Sample::new(body, 1.0);
        let mut ticks = 0;
        for _ in 0..MAX_LENGTH * STEPS_PER_BYTE {
            if ticks == count || sample.text.len() >= MAX_LENGTH {
                break;
            }
            let Some(next) = sample.stack.pop() else { break };
            match self.grammar.node(next.expr) {
                // Neither holds a tick of this counter, and either could go on for ever.
                ExprKind::Rule(_) | ExprKind::Shared(_) => {
                    sample.text.extend(self.shortest.of(next.expr));
                }
                ExprKind::Tick(_) | ExprKind::TickedBytes(_) => {
                    sample.text.extend(self.shortest.of(next.expr));
                    ticks += 1;
                }
                ExprKind::Graph(graph) => {
                    let does_not_end = |to| !graph.accepting.contains(&to);
                    if !self.take_edge(next, graph, does_not_end, &mut sample) {
                        break;
                    }
                }
                _ => self.step(next, &mut sample),
            }
        }
        sample.text
    }

    /// Takes one random step in `next`, which adds to the text or to the stack.
    fn step(&mut self, next: PartialMatch, sample: &mut Sample) {
        let PartialMatch { expr, progress } = next;
        match self.grammar.node(expr) {
            ExprKind::Text(text) => sample.text.push_str(text),
            &ExprKind::Mark(MarkedSymbol::Byte(byte), _) => sample.text.push(byte.into()),
            ExprKind::Chars(set) | ExprKind::TickedBytes(set) => {
                if self.rng.bool() {
                    sample.text.extend(self.end_of_a_range(set));
                } else {
                    sample.text.extend(self.shortest.of(expr));
                }
            }
            ExprKind::Seq(items) => {
                if let Some(&item) = items.get(progress) {
                    sample.begin_within(item, expr, progress + 1);
                }
            }
            ExprKind::Alt(items) => {
                if let Some(&item) = self.rng.choice(items) {
                    sample.begin(item);
                }
            }
            ExprKind::Repeat(item, bounds) => {
                let rounds = progress as u64;
                let may_go_on = bounds.max != Some(rounds);
                if rounds < bounds.min || (may_go_on && self.wants_to_go_on(sample)) {
                    sample.begin_within(*item, expr, progress + 1);
                }
            }
            ExprKind::Graph(graph) => {
                let may_stop = graph.accepting.contains(&(progress as u32));
                if !may_stop || self.wants_to_go_on(sample) {
                    self.take_edge(next, graph, |_| true, sample);
                }
            }
            _ => self.grammar.for_each_operand(expr, |operand| sample.begin(operand)),
        }
    }

    fn wants_to_go_on(&mut self, sample: &Sample) -> bool {
        self.rng.f64() < sample.chance_to_go_on
    }

    /// The first or last character of one range of `set`. Two classes that differ are likeliest to
    /// do so there.
    fn end_of_a_range(&mut self, set: &RangeSet) -> Option<char> {
        let (first, last) = set.ranges()[self.rng.usize(..set.ranges().len())];
        char::from_u32(if self.rng.bool() { first } else { last })
    }

    /// Leaves the state that `at` is in, by a random edge to a state that `may_enter` allows.
    /// Returns whether there was such an edge.
    fn take_edge(
        &mut self,
        at: PartialMatch,
        graph: &Graph,
        may_enter: impl Fn(u32) -> bool,
        sample: &mut Sample,
    ) -> bool {
        let state = at.progress as u32;
        let edges: Vec<_> =
            graph.edges.iter().filter(|&&(from, _, to)| from == state && may_enter(to)).collect();
        let Some(&(_, label, to)) = self.rng.choice(edges) else { return false };
        sample.begin_within(label, at.expr, to as usize);
        true
    }
}
