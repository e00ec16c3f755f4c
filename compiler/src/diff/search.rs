//! Looks for short texts that one grammar allows and another does not.
//!
//! Beginnings of texts are derived from the grammar form, favouring the choices made least so
//! far. Both engines follow each, and wherever only ours allows some byte, that byte and the
//! shortest way to finish make an example. The search is seeded and bounded in steps.

use crate::grammar::{Expr, Grammar, Node};
use crate::{Diagnostic, Interrupt};
use rustc_hash::FxHashMap;
use sgc_runtime::Matcher;

/// How many examples are shown for each side.
pub(super) const EXAMPLES: usize = 3;

pub(super) struct Search<'a> {
    /// Compiled for single bytes.
    own: &'a sgc_runtime::Grammar,
    other: &'a sgc_runtime::Grammar,
    interrupt: &'a Interrupt,
}

impl<'a> Search<'a> {
    pub fn new(
        own: &'a sgc_runtime::Grammar,
        other: &'a sgc_runtime::Grammar,
        interrupt: &'a Interrupt,
    ) -> Self {
        Self { own, other, interrupt }
    }

    /// The shortest few of `texts` that only our side allows.
    pub fn confirmed(&self, texts: &[String]) -> Vec<String> {
        let mut found: Vec<_> =
            texts.iter().filter(|text| self.is_example(text)).cloned().collect();
        found.sort_by_cached_key(|text| (text.len(), text.clone()));
        found.dedup();
        found.truncate(EXAMPLES);
        found
    }

    fn is_example(&self, text: &str) -> bool {
        let accepts = |grammar: &sgc_runtime::Grammar| {
            let mut matcher = grammar.matcher();
            matcher.accept_bytes(text.as_bytes()).is_ok() && matcher.is_accepting()
        };
        accepts(self.own) && !accepts(self.other)
    }

    /// Examples derived from `grammar`, which is our side.
    pub fn run(&self, grammar: &Grammar) -> Result<Vec<String>, Diagnostic> {
        const ROUNDS: usize = 600;
        const LONGEST: u64 = 10_000;
        const ENOUGH: usize = 4 * EXAMPLES;
        let (rng, uses) = (fastrand::Rng::with_seed(0), FxHashMap::default());
        let (mut deriver, mut found) = (Deriver { grammar, rng, uses }, Vec::new());
        // Long texts are slow in an ambiguous grammar, so they are tried only to pass a large count.
        let counts = grammar.exprs().filter_map(|expr| match grammar.node(expr) {
            Node::Repeat(_, bounds) | Node::Counted(_, bounds) => bounds.max.or(Some(bounds.min)),
            _ => None,
        });
        let long = 100 + counts.max().unwrap_or(0).min(LONGEST) as usize;
        for round in 0..ROUNDS {
            self.interrupt.check()?;
            let length = if round % 20 == 19 { long } else { 8 + round / 12 };
            found.extend(
                self.follow(deriver.beginning(length).as_bytes()).map(|text| self.shrink(text)),
            );
            if found.len() == ENOUGH {
                break;
            }
        }
        Ok(self.confirmed(&found))
    }

    /// An example that begins as some part of `bytes` does.
    fn follow(&self, bytes: &[u8]) -> Option<String> {
        let (mut own, mut other) = (self.own.matcher(), self.other.matcher());
        let mut text = Vec::new();
        for next in bytes.iter().map(Some).chain([None]) {
            if own.is_accepting() && !other.is_accepting() {
                break;
            }
            let theirs = other.next_bytes();
            let only_ours =
                own.next_bytes().into_iter().filter(|byte| theirs.binary_search(byte).is_err());
            if let Some(byte) = most_legible(only_ours) {
                own.accept_bytes(&[byte]).ok()?;
                text.push(byte);
                break;
            }
            let Some(&byte) = next.filter(|&&byte| own.accept_bytes(&[byte]).is_ok()) else {
                break;
            };
            other.accept_bytes(&[byte]).ok()?;
            text.push(byte);
        }
        finish(own, text).filter(|text| self.is_example(text))
    }

    /// Keeps only a run of characters, or cuts one out, for as long as the text stays an example.
    fn shrink(&self, mut text: String) -> String {
        /// Every run is tried, which is cubic in the length.
        const LONGEST: usize = 64;
        while text.len() <= LONGEST {
            let cuts: Vec<_> = text.char_indices().map(|(at, _)| at).chain([text.len()]).collect();
            let runs = (1..cuts.len()).rev().flat_map(|length| cuts.windows(length + 1));
            let (text_of, end) = (|run: &[usize]| &text[run[0]..run[run.len() - 1]], text.len());
            let without =
                runs.clone().map(|run| [&text[..run[0]], &text[run[run.len() - 1]..]].concat());
            let only = runs.rev().map(text_of).filter(|part| part.len() < end).map(str::to_owned);
            let mut shorter = only.chain(without);
            match shorter.find(|text| self.is_example(text)) {
                Some(shorter) => text = shorter,
                None => break,
            }
        }
        text
    }
}

fn most_legible(bytes: impl Iterator<Item = u8>) -> Option<u8> {
    bytes.min_by_key(|byte| {
        (!byte.is_ascii_lowercase(), !byte.is_ascii_alphanumeric(), !(b' '..=b'~').contains(byte))
    })
}

/// `text`, which `matcher` has read, finished by the shortest way.
fn finish(mut matcher: Matcher, mut text: Vec<u8>) -> Option<String> {
    const LONGEST: usize = 100_000;
    while !matcher.is_accepting() {
        let distance = Some(matcher.tokens_to_finish()).filter(|&bytes| bytes <= LONGEST)?;
        let bytes = matcher.next_bytes();
        let is_nearer = |&byte: &u8| {
            let mut next = matcher.clone();
            next.accept_bytes(&[byte]).is_ok() && next.tokens_to_finish() < distance
        };
        let byte = most_legible(bytes.into_iter().filter(is_nearer))?;
        matcher.accept_bytes(&[byte]).ok()?;
        text.push(byte);
    }
    String::from_utf8(text).ok()
}

/// Derives beginnings of texts. It pays counters no heed: the engine stops where one is passed.
struct Deriver<'a> {
    grammar: &'a Grammar,
    rng: fastrand::Rng,
    /// How often each branch of each expression has been taken.
    uses: FxHashMap<(Expr, usize), u32>,
}

impl Deriver<'_> {
    fn beginning(&mut self, length: usize) -> String {
        let grammar = self.grammar;
        // Each entry is an expression and how far into it we are: an index, a count or a state.
        let (mut text, mut stack) = (String::new(), vec![(grammar.start, 0)]);
        let eagerness = [0.3, 0.5, 0.7, 1.0][self.rng.usize(..4)];
        for _ in 0..length * 32 {
            let Some((expr, at)) = stack.pop().filter(|_| text.len() < length) else { break };
            match grammar.node(expr) {
                Node::Text(part) => text += part,
                Node::Chars(set) => {
                    let (low, high) =
                        set.ranges()[self.choose(expr, 0..set.ranges().len()).unwrap_or(0)];
                    let legible = low.max('a'.into()).min(high);
                    text.extend(char::from_u32([legible, legible, low, high][self.rng.usize(..4)]));
                }
                Node::Seq(items) => {
                    stack.extend(
                        items.get(at).into_iter().flat_map(|&item| [(expr, at + 1), (item, 0)]),
                    );
                }
                Node::Alt(items) => {
                    stack.extend(self.choose(expr, 0..items.len()).map(|at| (items[at], 0)))
                }
                Node::Repeat(item, bounds) => {
                    let may_go_on = bounds.max != Some(at as u64);
                    if (at as u64) < bounds.min || (may_go_on && self.rng.f64() < eagerness) {
                        stack.extend([(expr, at + 1), (*item, 0)]);
                    }
                }
                Node::Graph(graph) => {
                    let stops =
                        graph.accepting.contains(&(at as u32)) && self.rng.f64() >= eagerness;
                    let edges = (0..graph.edges.len())
                        .filter(|&e| !stops && graph.edges[e].0 as usize == at);
                    if let Some((_, item, to)) =
                        self.choose(expr, edges).map(|edge| graph.edges[edge])
                    {
                        stack.extend([(expr, to as usize), (item, 0)]);
                    }
                }
                _ => grammar.for_each_operand(expr, |operand| stack.push((operand, 0))),
            }
        }
        text
    }

    /// One of the branches, the less used of two drawn at random.
    fn choose(&mut self, expr: Expr, branches: impl Iterator<Item = usize>) -> Option<usize> {
        let branches: Vec<_> = branches.collect();
        let drawn = [*self.rng.choice(&branches)?, *self.rng.choice(&branches)?];
        let branch = drawn.into_iter().min_by_key(|&branch| self.uses.get(&(expr, branch)))?;
        *self.uses.entry((expr, branch)).or_default() += 1;
        Some(branch)
    }
}
