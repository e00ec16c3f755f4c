//! One nondeterministic machine per expression, by Thompson's construction.
//!
//! A machine calls the machines of its operands. Once built, every edge lies on a way to
//! [`END`] that some text can take, and a call stands for a non-empty match only.

use crate::grammar::{Bounds, Expr, Grammar, Node, RangeSet};
use regex_syntax::utf8::Utf8Sequences;
use rustc_hash::FxHashMap;
use sgc_runtime::Vocabulary;

pub(super) const START: usize = 0;
pub(super) const END: usize = 1;

#[derive(Clone, Debug)]
pub(super) enum Label {
    Free,
    Bytes(Vec<u8>),
    Tokens(RangeSet),
    /// A non-empty match of this machine.
    Call(usize),
    /// While building: the empty match of this machine, if it has one.
    Skip(usize),
    /// While building: a call that counts.
    Tick(usize),
}

/// The edges of each state, as `(label, target)`.
#[derive(Debug)]
struct Machine(Vec<Vec<(Label, usize)>>);

impl Machine {
    fn new() -> Self {
        Self(vec![Vec::new(); 2])
    }

    fn state(&mut self) -> usize {
        self.0.push(Vec::new());
        self.0.len() - 1
    }

    fn edge(&mut self, from: usize, label: Label, to: usize) {
        self.0[from].push((label, to));
    }

    /// Which states have a way to `END` over `usable` edges.
    fn finishing(&self, usable: impl Fn(&Label) -> bool) -> Vec<bool> {
        let mut sources = vec![Vec::new(); self.0.len()];
        for (from, edges) in self.0.iter().enumerate() {
            edges.iter().filter(|edge| usable(&edge.0)).for_each(|edge| sources[edge.1].push(from));
        }
        let (mut finishing, mut pending) = (vec![false; self.0.len()], vec![END]);
        while let Some(state) = pending.pop() {
            finishing[state] = true;
            pending.append(&mut sources[state]);
        }
        finishing
    }

    /// Whether some way from `START` to `END` over `usable` edges reads something.
    fn reads(&self, usable: impl Fn(&Label) -> bool) -> bool {
        let finishing = self.finishing(&usable);
        let (mut seen, mut pending) = (vec![false; self.0.len()], vec![START]);
        while let Some(state) = pending.pop() {
            for (label, to) in self.0[state].iter().filter(|e| usable(&e.0) && finishing[e.1]) {
                if !matches!(label, Label::Free | Label::Skip(_)) {
                    return true;
                }
                if !std::mem::replace(&mut seen[*to], true) {
                    pending.push(*to);
                }
            }
        }
        false
    }

    /// The machine whose states also hold the number of ticks so far.
    fn counted(&self, Bounds { min, max }: Bounds) -> Self {
        let mut product = Self::new();
        let (mut states, mut pending) = (FxHashMap::default(), vec![(START, 0)]);
        states.insert((START, 0), START);
        while let Some((state, count)) = pending.pop() {
            let from = states[&(state, count)];
            if state == END && count >= min {
                product.edge(from, Label::Free, END);
            }
            for (label, to) in &self.0[state] {
                let (label, count) = match *label {
                    Label::Tick(_) if max == Some(count) => continue,
                    Label::Tick(callee) => {
                        (Label::Call(callee), (count + 1).min(max.unwrap_or(min)))
                    }
                    _ => (label.clone(), count),
                };
                let to = *states.entry((*to, count)).or_insert_with(|| {
                    pending.push((*to, count));
                    product.state()
                });
                product.edge(from, label, to);
            }
        }
        product
    }
}

/// All the machines of a grammar. Machine 0 matches the whole text.
pub(super) struct Machines {
    machines: Vec<Machine>,
    pub has_tokens: bool,
}

impl Machines {
    pub fn new(grammar: &Grammar, vocabulary: Option<&Vocabulary>) -> Self {
        let mut builder = Builder::new(grammar, vocabulary);
        builder.index(grammar.start);
        let mut machines = Vec::new();
        while let Some(&expr) = builder.exprs.get(machines.len()) {
            let mut machine = Machine::new();
            machines.push(if let Node::Counted(body, bounds) = grammar.node(expr) {
                builder.operand(&mut machine, *body, START, END);
                machine.counted(*bounds)
            } else {
                builder.expand(&mut machine, expr, START, END);
                machine
            });
        }
        trim(&mut machines);
        let mut edges = machines.iter().flat_map(|machine| &machine.0).flatten();
        let has_tokens = edges.any(|edge| matches!(edge.0, Label::Tokens(_)));
        Self { machines, has_tokens }
    }

    pub fn edges(&self, machine: usize, state: usize) -> &[(Label, usize)] {
        &self.machines[machine].0[state]
    }
}

/// Removes every edge that no text takes to an end, and settles the skips.
fn trim(machines: &mut [Machine]) {
    // Whether each machine has an empty match, and whether it has a longer one.
    let mut facts = vec![(false, false); machines.len()];
    let usable = |facts: &[(bool, bool)], label: &Label| match label {
        Label::Free => true,
        Label::Bytes(bytes) => !bytes.is_empty(),
        Label::Tokens(ids) => !ids.is_empty(),
        Label::Skip(callee) => facts[*callee].0,
        Label::Call(callee) => facts[*callee].1,
        Label::Tick(_) => unreachable!("a tick stands outside any count"),
    };
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for (index, machine) in machines.iter().enumerate().rev() {
            let silent = |label: &Label| matches!(label, Label::Free | Label::Skip(_));
            let empty = machine.finishing(|label| silent(label) && usable(&facts, label))[START];
            let found = (empty, machine.reads(|label| usable(&facts, label)));
            changed |= std::mem::replace(&mut facts[index], found) != found;
        }
    }
    for machine in machines {
        let finishing = machine.finishing(|label| usable(&facts, label));
        for edges in &mut machine.0 {
            edges.retain(|(label, to)| usable(&facts, label) && finishing[*to]);
            let skips = edges.iter_mut().filter(|edge| matches!(edge.0, Label::Skip(_)));
            skips.for_each(|edge| edge.0 = Label::Free);
        }
    }
}

struct Builder<'a> {
    grammar: &'a Grammar,
    /// The bytes and the tokens that can be written at all.
    bytes: [bool; 256],
    tokens: RangeSet,
    /// Whether each expression holds a tick that counts for something around it.
    ticks: Vec<bool>,
    /// The expression of each machine.
    exprs: Vec<Expr>,
    indices: FxHashMap<Expr, usize>,
}

impl<'a> Builder<'a> {
    fn new(grammar: &'a Grammar, vocabulary: Option<&Vocabulary>) -> Self {
        let (mut bytes, mut tokens) = ([vocabulary.is_none(); 256], Vec::new());
        if let Some(vocabulary) = vocabulary {
            for id in
                (0..vocabulary.len() as u32).filter(|id| !vocabulary.end_tokens().contains(id))
            {
                let in_use =
                    vocabulary.token_bytes(id).is_some() || vocabulary.special_name(id).is_some();
                tokens.extend(in_use.then_some((id, id)));
                if let Some(&[byte]) = vocabulary.token_bytes(id) {
                    bytes[usize::from(byte)] = true;
                }
            }
        }
        let mut ticks: Vec<bool> = Vec::new();
        for expr in grammar.exprs() {
            let mut has_tick = matches!(grammar.node(expr), Node::Tick(_));
            if !matches!(grammar.node(expr), Node::Rule(_) | Node::Counted(..)) {
                grammar.for_each_operand(expr, |operand| has_tick |= ticks[operand.index()]);
            }
            ticks.push(has_tick);
        }
        let tokens = RangeSet::new(tokens);
        Self { grammar, bytes, tokens, ticks, exprs: Vec::new(), indices: FxHashMap::default() }
    }

    fn index(&mut self, expr: Expr) -> usize {
        *self.indices.entry(expr).or_insert_with(|| {
            self.exprs.push(expr);
            self.exprs.len() - 1
        })
    }

    /// Joins two states by `expr`: in place if it has ticks for this machine, else by a call.
    fn operand(&mut self, machine: &mut Machine, expr: Expr, from: usize, to: usize) {
        if self.ticks[expr.index()] {
            return self.expand(machine, expr, from, to);
        }
        let callee = self.index(expr);
        machine.edge(from, Label::Call(callee), to);
        machine.edge(from, Label::Skip(callee), to);
    }

    /// Joins two states by the parts of `expr`. It adds no edge into `from` or out of `to`.
    fn expand(&mut self, machine: &mut Machine, expr: Expr, from: usize, to: usize) {
        match self.grammar.node(expr) {
            Node::Text(text) => {
                self.spell(machine, text.bytes().map(|byte| (byte, byte)), from, to)
            }
            Node::Chars(set) => {
                let ends = |&(low, high)| char::from_u32(low).zip(char::from_u32(high));
                let ranges = set.ranges().iter().filter_map(ends);
                for bytes in ranges.flat_map(|(low, high)| Utf8Sequences::new(low, high)) {
                    self.spell(machine, bytes.into_iter().map(|r| (r.start, r.end)), from, to);
                }
            }
            Node::Tokens(ids) => machine.edge(from, Label::Tokens(ids.intersect(&self.tokens)), to),
            Node::Seq(items) => {
                let last = items.iter().fold(from, |at, &item| self.then(machine, at, item));
                machine.edge(last, Label::Free, to);
            }
            Node::Alt(items) => {
                items.iter().for_each(|&item| self.operand(machine, item, from, to))
            }
            &Node::Repeat(item, Bounds { min, max }) => {
                let mut at = (0..min).fold(from, |at, _| self.then(machine, at, item));
                for _ in min..max.unwrap_or(min) {
                    machine.edge(at, Label::Free, to);
                    at = self.then(machine, at, item);
                }
                let last = machine.state();
                machine.edge(at, Label::Free, last);
                machine.edge(last, Label::Free, to);
                if max.is_none() {
                    let again = self.then(machine, last, item);
                    machine.edge(again, Label::Free, last);
                }
            }
            Node::Graph(graph) => {
                let mut states = FxHashMap::default();
                let mut state =
                    |m: &mut Machine, id| *states.entry(id).or_insert_with(|| m.state());
                let start = state(machine, 0);
                machine.edge(from, Label::Free, start);
                for &(source, item, target) in &graph.edges {
                    let (source, target) = (state(machine, source), state(machine, target));
                    self.operand(machine, item, source, target);
                }
                for &accepting in &graph.accepting {
                    let accepting = state(machine, accepting);
                    machine.edge(accepting, Label::Free, to);
                }
            }
            Node::Tick(item) => machine.edge(from, Label::Tick(self.index(*item)), to),
            Node::Rule(rule) => self.operand(machine, self.grammar.rule(*rule).body, from, to),
            Node::Counted(..) => self.operand(machine, expr, from, to),
            Node::Shared(item) | Node::Described(item, _) => self.operand(machine, *item, from, to),
        }
    }

    /// A new state that `item` leads to from `from`.
    fn then(&mut self, machine: &mut Machine, from: usize, item: Expr) -> usize {
        let to = machine.state();
        self.operand(machine, item, from, to);
        to
    }

    /// Joins two states by one byte of each range in turn.
    fn spell(
        &self,
        machine: &mut Machine,
        ranges: impl Iterator<Item = (u8, u8)>,
        mut from: usize,
        to: usize,
    ) {
        for (low, high) in ranges {
            let bytes = (low..=high).filter(|&byte| self.bytes[usize::from(byte)]).collect();
            let next = machine.state();
            machine.edge(std::mem::replace(&mut from, next), Label::Bytes(bytes), next);
        }
        machine.edge(from, Label::Free, to);
    }
}
