//! Beginnings of texts that between them visit every part of a grammar.
//!
//! Each expression has a shortest match and a shortest *lead*, the text before it. The first
//! probes put every operand after its lead, and run every count to its bound. The rest go on at
//! random from some lead. Counters are ignored: the engine stops a probe that passes one.

use crate::grammar::{Expr, Grammar, Graph, Node};
use rustc_hash::FxHashMap;
use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap};

/// No probe is longer than about this many bytes.
const LONGEST: usize = 10_000;

/// An expression and how far into it a match is: an index, a count or a state.
type Position = (Expr, usize);

pub(super) struct Probes<'a> {
    grammar: &'a Grammar,
    shortest: Vec<Option<String>>,
    rng: fastrand::Rng,
}

impl<'a> Probes<'a> {
    /// The probes of `grammar`, always the same.
    pub fn of(grammar: &'a Grammar) -> Vec<String> {
        const PLANNED: usize = 20_000;
        const RANDOM: usize = 300;
        let shortest = vec![None; grammar.exprs().len()];
        let mut probes = Self { grammar, shortest, rng: fastrand::Rng::with_seed(0) };
        probes.find_shortest();

        let (mut leads, mut planned) = (Vec::new(), BTreeSet::new());
        let mut seen = vec![false; grammar.exprs().len()];
        let mut pending = BinaryHeap::from([Reverse((0, String::new(), grammar.start))]);
        while let Some(Reverse((_, lead, expr))) = pending.pop().filter(|_| planned.len() < PLANNED)
        {
            planned.extend(probes.text(expr).map(|text| format!("{lead}{text}")));
            if !std::mem::replace(&mut seen[expr.index()], true) {
                planned.extend(probes.run_to_bound(expr).map(|text| format!("{lead}{text}")));
                let operands = probes.leads_within(expr).into_iter();
                let operands =
                    operands.map(|(before, operand)| (format!("{lead}{before}"), operand));
                let operands = operands.filter(|(lead, _)| lead.len() <= LONGEST);
                pending
                    .extend(operands.map(|(lead, operand)| Reverse((lead.len(), lead, operand))));
                leads.push((lead, expr));
            }
        }
        let mut texts = Vec::from_iter(planned);
        texts.sort_by_key(String::len);
        for round in 0..RANDOM {
            let (lead, expr) =
                &leads[if round % 3 == 0 { 0 } else { probes.rng.usize(..leads.len()) }];
            let eagerness = probes.rng.f64();
            texts.push(format!("{lead}{}", probes.random(*expr, 8 + round / 10, eagerness)));
        }
        texts
    }

    fn text(&self, expr: Expr) -> Option<&str> {
        self.shortest[expr.index()].as_deref()
    }

    fn find_shortest(&mut self) {
        let mut users = vec![Vec::new(); self.shortest.len()];
        for expr in self.grammar.exprs() {
            self.grammar.for_each_operand(expr, |operand| users[operand.index()].push(expr));
        }
        let mut pending: BTreeSet<_> = self.grammar.exprs().collect();
        while let Some(expr) = pending.pop_first() {
            let bound = self.text(expr).map_or(LONGEST, str::len);
            if let Some(text) = self.candidate(expr).filter(|text| text.len() < bound) {
                self.shortest[expr.index()] = Some(text);
                pending.extend(&users[expr.index()]);
            }
        }
    }

    /// The shortest match of `expr` that its operands are known to give.
    fn candidate(&self, expr: Expr) -> Option<String> {
        let mut options = Vec::new();
        match self.grammar.node(expr) {
            Node::Text(text) => return Some(text.to_string()),
            Node::Chars(set) => {
                let legible =
                    ('a'..='z').chain('0'..='9').chain(' '..='~').find(|&c| set.contains(c.into()));
                return legible.or(char::from_u32(set.ranges()[0].0)).map(String::from);
            }
            Node::Seq(items) => return items.iter().map(|&item| self.text(item)).collect(),
            Node::Repeat(item, bounds) => return self.repeated(*item, bounds.min),
            Node::Graph(graph) => {
                let mut paths = self.paths(graph);
                let ends = graph.accepting.iter().filter_map(|state| paths.remove(state));
                return ends.min_by_key(String::len);
            }
            _ => self.grammar.for_each_operand(expr, |operand| options.extend(self.text(operand))),
        }
        options.into_iter().min_by_key(|text| text.len()).map(str::to_owned)
    }

    fn repeated(&self, item: Expr, count: u64) -> Option<String> {
        let text = if count == 0 { "" } else { self.text(item)? };
        Some(text.repeat(count.min((LONGEST / text.len().max(1) + 1) as u64) as usize))
    }

    /// A short text to each state of a graph.
    fn paths(&self, graph: &Graph) -> FxHashMap<u32, String> {
        let mut edges = graph.edges.clone();
        edges.sort_unstable();
        let (mut paths, mut pending) =
            (FxHashMap::default(), BinaryHeap::from([Reverse((0, String::new(), 0))]));
        while let Some(Reverse((_, path, state))) = pending.pop() {
            if paths.contains_key(&state) || path.len() > LONGEST {
                continue;
            }
            let own = edges[edges.partition_point(|edge| edge.0 < state)..].iter();
            for &(_, label, to) in own.take_while(|edge| edge.0 == state) {
                let longer = self.text(label).map(|text| format!("{path}{text}"));
                pending.extend(longer.map(|path| Reverse((path.len(), path, to))));
            }
            paths.insert(state, path);
        }
        paths
    }

    /// Each operand of `expr`, with the shortest text that comes before it there.
    fn leads_within(&self, expr: Expr) -> Vec<(String, Expr)> {
        let mut leads = Vec::new();
        match self.grammar.node(expr) {
            Node::Seq(items) => {
                let mut before = String::new();
                for &item in items {
                    leads.push((before.clone(), item));
                    let Some(text) = self.text(item).filter(|_| before.len() <= LONGEST) else {
                        break;
                    };
                    before += text;
                }
            }
            Node::Graph(graph) => {
                let paths = self.paths(graph);
                leads.extend(
                    graph
                        .edges
                        .iter()
                        .filter_map(|edge| Some((paths.get(&edge.0)?.clone(), edge.1))),
                );
            }
            _ => {
                self.grammar.for_each_operand(expr, |operand| leads.push((String::new(), operand)))
            }
        }
        leads
    }

    /// A match that repeats as often as it may, or a few times if there is no bound.
    fn run_to_bound(&mut self, expr: Expr) -> Option<String> {
        match *self.grammar.node(expr) {
            Node::Repeat(item, bounds) => {
                self.repeated(item, bounds.max.unwrap_or(bounds.min.saturating_add(3)))
            }
            Node::Counted(body, bounds) => Some(self.ticks(body, bounds.max.unwrap_or(bounds.min))),
            _ => None,
        }
    }

    /// A beginning of a match of `body` that has `count` ticks, each with a short text. It does
    /// not take the edges that end a graph, such as a closing bracket.
    fn ticks(&mut self, body: Expr, count: u64) -> String {
        let (mut text, mut ticks, mut stack) = (String::new(), 0, vec![(body, 0)]);
        for _ in 0..LONGEST * 32 {
            let Some((expr, at)) = stack.pop() else { break };
            match self.grammar.node(expr) {
                _ if ticks == count || text.len() >= LONGEST => break,
                // Neither holds a tick of this counter, and either could go on for ever.
                Node::Rule(_) | Node::Shared(_) => text.extend(self.text(expr)),
                Node::Tick(_) => {
                    text.extend(self.text(expr));
                    ticks += 1;
                }
                Node::Graph(Graph { edges, accepting }) => {
                    let own = edges.iter().filter(|edge| edge.0 as usize == at);
                    let own: Vec<_> = own.filter(|edge| !accepting.contains(&edge.2)).collect();
                    let Some(&(_, item, to)) = self.rng.choice(own) else { break };
                    stack.extend([(expr, to as usize), (item, 0)]);
                }
                _ => self.step((expr, at), 1.0, &mut text, &mut stack),
            }
        }
        text
    }

    /// Up to `length` bytes of a match of `expr`. `eagerness` is the chance of going on in a loop.
    fn random(&mut self, expr: Expr, length: usize, eagerness: f64) -> String {
        let (mut text, mut stack) = (String::new(), vec![(expr, 0)]);
        for _ in 0..length * 32 {
            let Some(top) = stack.pop().filter(|_| text.len() < length) else { break };
            self.step(top, eagerness, &mut text, &mut stack);
        }
        text
    }

    /// Takes one random step, which adds to `text` or to the `stack` of what is still to match.
    fn step(
        &mut self,
        (expr, at): Position,
        eagerness: f64,
        text: &mut String,
        stack: &mut Vec<Position>,
    ) {
        let (grammar, rng) = (self.grammar, &mut self.rng);
        match grammar.node(expr) {
            Node::Text(part) => text.push_str(part),
            Node::Chars(set) if rng.bool() => {
                let &(low, high) = &set.ranges()[rng.usize(..set.ranges().len())];
                text.extend(char::from_u32(if rng.bool() { low } else { high }));
            }
            Node::Chars(_) => text.extend(self.shortest[expr.index()].as_deref()),
            Node::Seq(items) => {
                stack.extend(
                    items.get(at).into_iter().flat_map(|&item| [(expr, at + 1), (item, 0)]),
                );
            }
            Node::Alt(items) => stack.extend(rng.choice(items).map(|&item| (item, 0))),
            Node::Repeat(item, bounds) => {
                let may_go_on = bounds.max != Some(at as u64);
                if (at as u64) < bounds.min || (may_go_on && rng.f64() < eagerness) {
                    stack.extend([(expr, at + 1), (*item, 0)]);
                }
            }
            Node::Graph(graph) => {
                let stops = graph.accepting.contains(&(at as u32)) && rng.f64() >= eagerness;
                let edges = graph.edges.iter().filter(|edge| !stops && edge.0 as usize == at);
                if let Some(&(_, item, to)) = rng.choice(Vec::from_iter(edges)) {
                    stack.extend([(expr, to as usize), (item, 0)]);
                }
            }
            _ => grammar.for_each_operand(expr, |operand| stack.push((operand, 0))),
        }
    }
}
