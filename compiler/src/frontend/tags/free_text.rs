//! Free text that runs until one of some strings appears.
//!
//! The automaton is Aho and Corasick's: a state is the longest end of the text that could still
//! become a trigger. Once a trigger is complete the text is no longer free, and can only go on to
//! the opening of a branch. A special token steps through the automaton as its name would.

use super::markers::Special;
use crate::Diagnostic;
use crate::frontend::Context;
use crate::grammar::{Expr, Graph, RangeSet};
use std::collections::{BTreeMap, VecDeque};

/// What may follow a trigger.
#[derive(Clone, Copy)]
pub(super) struct Branch<'a> {
    /// Starts with a trigger.
    pub opening: &'a str,
    /// What follows the opening.
    pub rest: Expr,
    /// What may follow it instead, and then ends the whole.
    pub last: Expr,
}

#[derive(Default)]
pub(super) struct FreeText<'a> {
    pub triggers: Vec<&'a str>,
    pub branches: Vec<Branch<'a>>,
    /// What the free text may not hold.
    pub excluded: Vec<&'a str>,
    /// The special tokens that may spell a part of an opening.
    pub specials: Vec<Special<'a>>,
    /// Whether those tokens may also stand in the free text.
    pub specials_are_free: bool,
    /// Whether free text resumes after a branch.
    pub resumes: bool,
    /// Whether the whole may end in free text.
    pub may_end: bool,
    /// Whether each character is a [tick](crate::grammar::Node::Tick).
    pub counted: bool,
}

#[derive(Clone, Default)]
struct Node {
    next: BTreeMap<char, usize>,
    is_trigger: bool,
    is_excluded: bool,
    /// Whether the text is still free here. Then a character missing from `next` leads to the root.
    is_free: bool,
}

const ROOT: usize = 0;

impl FreeText<'_> {
    pub fn build(&self, cx: &mut Context<'_>) -> Result<Expr, Diagnostic> {
        let mut nodes = vec![Node::default()];
        for (texts, is_trigger) in [(&self.triggers, true), (&self.excluded, false)] {
            for text in texts.iter().filter(|text| !text.is_empty()) {
                let node = insert(&mut nodes, text);
                nodes[node].is_trigger |= is_trigger;
                nodes[node].is_excluded |= !is_trigger;
            }
        }
        let openings: Vec<_> =
            self.branches.iter().map(|b| insert(&mut nodes, b.opening)).collect();
        link(&mut nodes, cx)?;

        let end = nodes.len() as u32;
        let mut graph = Graph { edges: Vec::new(), accepting: vec![end] };
        for (from, node) in (0..).zip(&nodes) {
            let mut targets: BTreeMap<usize, String> = BTreeMap::new();
            node.next.iter().for_each(|(&symbol, &to)| targets.entry(to).or_default().push(symbol));
            let others = RangeSet::any_char()
                .minus(&RangeSet::of_chars(&String::from_iter(node.next.keys())));
            let sets = targets.iter().map(|(&to, symbols)| (RangeSet::of_chars(symbols), to));
            for (set, to) in sets.chain(node.is_free.then_some((others, ROOT))) {
                let label = cx.grammar.chars(&set);
                let label = if self.counted { cx.grammar.tick(label) } else { label };
                graph.edges.push((from, label, to as u32));
            }
            for special in &self.specials {
                let to = special.name.chars().try_fold(from as usize, |at, symbol| {
                    nodes[at].next.get(&symbol).copied().or(nodes[at].is_free.then_some(ROOT))
                });
                if let Some(to) = to.filter(|&to| to != ROOT || self.specials_are_free) {
                    graph.edges.push((from, special.token(cx), to as u32));
                }
            }
            graph.accepting.extend((node.is_free && self.may_end).then_some(from));
        }
        for (branch, from) in self.branches.iter().zip(openings) {
            let after = if self.resumes { ROOT as u32 } else { end };
            graph
                .edges
                .extend([(from as u32, branch.rest, after), (from as u32, branch.last, end)]);
        }
        Ok(cx.grammar.graph(graph))
    }
}

fn insert(nodes: &mut Vec<Node>, text: &str) -> usize {
    text.chars().fold(ROOT, |at, symbol| {
        let fresh = nodes.len();
        let next = *nodes[at].next.entry(symbol).or_insert(fresh);
        nodes.resize(nodes.len().max(next + 1), Node::default());
        next
    })
}

/// Completes the edges of the free nodes of a trie. An excluded string leads to a dead end.
fn link(nodes: &mut Vec<Node>, cx: &Context<'_>) -> Result<(), Diagnostic> {
    let (dead, mut edges) = (nodes.len(), 0);
    nodes.push(Node::default());
    // Each node comes with the node of its longest proper suffix.
    let mut queue = VecDeque::from([(ROOT, None::<usize>)]);
    while let Some((at, suffix)) = queue.pop_front() {
        let mut next = suffix.map(|suffix| nodes[suffix].next.clone()).unwrap_or_default();
        for (&symbol, &child) in &nodes[at].next {
            let shorter = next.get(&symbol).copied().unwrap_or(ROOT);
            let target = match &nodes[child] {
                Node { is_trigger: true, .. } => child,
                _ if nodes[shorter].is_trigger || shorter == dead => shorter,
                Node { is_excluded: true, .. } => dead,
                _ => {
                    queue.push_back((child, Some(shorter)));
                    child
                }
            };
            next.insert(symbol, target);
        }
        edges += next.len();
        (nodes[at].next, nodes[at].is_free) = (next, true);
        cx.interrupt.check()?;
        if edges > cx.options.limits.states {
            let message = "the triggers and excluded strings need more states than the limit";
            return Err(Diagnostic::new("too-many-states", message));
        }
    }
    Ok(())
}
