//! Probes: beginnings of texts that between them visit every part of a grammar.
//!
//! Each expression has a shortest match and a shortest *lead*, the text that comes before it. The
//! planned probes put every operand after its lead, and run every count to its bound. For
//! `"x" ("a" | "bc")` they are `x`, `xa` and `xbc`. The other probes go on at random from some
//! lead. A probe may pass the bound of a counter, since the engine stops it there.

mod sampler;
mod shortest;

use crate::base::grammar::{Expr, ExprKind, GrammarForm};
use sampler::TextSampler;
use shortest::ShortestMatches;
use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap};

// These limits trade the time of a search against the differences that it can find.

/// No part of a probe is built beyond about this many bytes.
const MAX_LENGTH: usize = 10_000;
/// Planning stops at this many probes. The parts with the shortest leads come first.
const MAX_PLANNED: usize = 20_000;
/// How many random probes there are.
const RANDOM_PROBES: usize = 300;
/// One random probe in this many starts at the grammar's start, and the others at any expression.
const ROUNDS_PER_START_PROBE: usize = 3;
/// The bytes that the first random probe adds to its lead.
const FIRST_RANDOM_LENGTH: usize = 8;
/// That length grows by a byte after this many probes, so that short examples are found first.
const ROUNDS_PER_BYTE: usize = 10;
/// A repetition with no maximum is run this many times past its minimum.
const EXTRA_REPEATS: u64 = 3;

/// An expression, after a text that leads to it. The shortest text is the least.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Lead {
    length: usize,
    text: String,
    expr: Expr,
}

impl Lead {
    fn new(text: String, expr: Expr) -> Self {
        Self { length: text.len(), text, expr }
    }

    fn followed_by(&self, rest: &str) -> String {
        [&self.text, rest].concat()
    }
}

struct ProbePlan {
    /// The shortest come first.
    probes: Vec<String>,
    /// The shortest lead of each expression that was reached. The start's is first.
    leads: Vec<Lead>,
}

/// The probes of `grammar`, which are always the same.
pub(super) fn probes(grammar: &GrammarForm) -> Vec<String> {
    let shortest = ShortestMatches::new(grammar);
    let sampler = TextSampler::new(grammar, &shortest);
    let mut planner = ProbePlanner { grammar, shortest: &shortest, sampler };
    let ProbePlan { mut probes, leads } = planner.plan();
    for round in 0..RANDOM_PROBES {
        probes.push(planner.random_probe(&leads, round));
    }
    probes
}

struct ProbePlanner<'a> {
    grammar: &'a GrammarForm,
    shortest: &'a ShortestMatches<'a>,
    sampler: TextSampler<'a>,
}

impl ProbePlanner<'_> {
    /// Visits the expressions in order of their leads, as Dijkstra's algorithm does.
    fn plan(&mut self) -> ProbePlan {
        let mut probes = BTreeSet::new();
        let mut leads = Vec::new();
        let mut is_visited = self.grammar.table_of(false);
        let mut pending = BinaryHeap::from([Reverse(Lead::new(String::new(), self.grammar.start))]);
        while probes.len() < MAX_PLANNED
            && let Some(Reverse(lead)) = pending.pop()
        {
            if let Some(text) = self.shortest.of(lead.expr) {
                probes.insert(lead.followed_by(text));
            }
            if is_visited[lead.expr] {
                continue;
            }
            is_visited[lead.expr] = true;
            if let Some(text) = self.run_to_bound(lead.expr) {
                probes.insert(lead.followed_by(&text));
            }
            for inner in self.leads_within(lead.expr) {
                if lead.length + inner.length <= MAX_LENGTH {
                    pending.push(Reverse(Lead::new(lead.followed_by(&inner.text), inner.expr)));
                }
            }
            leads.push(lead);
        }
        let mut probes = Vec::from_iter(probes);
        probes.sort_by_key(String::len);
        ProbePlan { probes, leads }
    }

    /// Each operand of `expr`, with the shortest text that comes before it there.
    fn leads_within(&self, expr: Expr) -> Vec<Lead> {
        let mut leads = Vec::new();
        match self.grammar.node(expr) {
            ExprKind::Seq(items) => {
                let mut before = String::new();
                for &item in items {
                    leads.push(Lead::new(before.clone(), item));
                    match self.shortest.of(item) {
                        Some(text) if before.len() <= MAX_LENGTH => before += text,
                        _ => break,
                    }
                }
            }
            ExprKind::Graph(graph) => {
                let paths = self.shortest.paths(graph);
                for &(from, label, _) in &graph.edges {
                    if let Some(path) = paths.get(&from) {
                        leads.push(Lead::new(path.clone(), label));
                    }
                }
            }
            _ => self.grammar.for_each_operand(expr, |operand| {
                leads.push(Lead::new(String::new(), operand));
            }),
        }
        leads
    }

    /// For a repetition or a count, a match that goes on for as long as it may.
    fn run_to_bound(&mut self, expr: Expr) -> Option<String> {
        match *self.grammar.node(expr) {
            ExprKind::Repeat(item, bounds) => {
                let count = bounds.max.unwrap_or(bounds.min.saturating_add(EXTRA_REPEATS));
                self.shortest.repeated(item, count)
            }
            ExprKind::Counted(body, bounds) => {
                Some(self.sampler.with_ticks(body, bounds.max.unwrap_or(bounds.min)))
            }
            _ => None,
        }
    }

    fn random_probe(&mut self, leads: &[Lead], round: usize) -> String {
        let is_from_start = round.is_multiple_of(ROUNDS_PER_START_PROBE);
        let position = if is_from_start { 0 } else { self.sampler.rng.usize(..leads.len()) };
        let lead = &leads[position];
        let length = FIRST_RANDOM_LENGTH + round / ROUNDS_PER_BYTE;
        lead.followed_by(&self.sampler.beginning(lead.expr, length))
    }
}
