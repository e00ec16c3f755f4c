//! Copies expressions of two grammars into one that has no rules and no counters.
//!
//! What cannot be written out, such as a recursion, becomes a *letter*: one character that stands
//! for its whole language. Letters come from a run of characters that neither grammar tells apart
//! from its first, and are taken out of every class, which changes no comparison. The copies are
//! interned together, so parts that are written alike are the same expression.

use crate::grammar::{Bounds, Expr, Grammar, Graph, Node, RangeSet, RuleId};
use crate::regular::{Budget, Dfa};
use rustc_hash::{FxHashMap, FxHashSet};

/// What a letter stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Letter {
    /// The two rules with this index, one from each side.
    Pair(usize),
    /// A rule of one side.
    Rule(usize, RuleId),
    /// A copy that is too large to unroll under these bounds, or to make non-empty.
    Whole(Expr, Option<Bounds>),
    /// Marks where a counter counts, until it is unrolled.
    Tick,
}

pub(super) struct Flattener<'a> {
    sides: [&'a Grammar; 2],
    /// The rules of each side that stay letters, with the index of their pair.
    paired: [FxHashMap<RuleId, usize>; 2],
    budget: Budget<'a>,
    pub out: Grammar,
    reserved: (u32, u32),
    pub letters: FxHashMap<Letter, u32>,
    copies: [FxHashMap<Expr, Expr>; 2],
    /// The pairs that each side's copies have named, in order.
    pub named: [Vec<usize>; 2],
    /// Whether each side's copies so far hold no letter.
    pub exact: [bool; 2],
}

impl<'a> Flattener<'a> {
    pub fn new(sides: [&'a Grammar; 2], pairs: &[[RuleId; 2]], budget: Budget<'a>) -> Self {
        Self {
            sides,
            paired: [0, 1].map(|side| pairs.iter().map(|pair| pair[side]).zip(0..).collect()),
            budget,
            out: Grammar::default(),
            reserved: unremarkable(sides),
            letters: FxHashMap::default(),
            copies: Default::default(),
            named: Default::default(),
            exact: [true; 2],
        }
    }

    /// `None` if the letters run out.
    pub fn copy(&mut self, side: usize, root: Expr) -> Option<Expr> {
        let grammar = self.sides[side];
        let (mut open, mut stack) = (FxHashSet::default(), vec![(root, true)]);
        while let Some((expr, entering)) = stack.pop() {
            if self.copies[side].contains_key(&expr) {
                continue;
            }
            let rule = if let Node::Rule(rule) = grammar.node(expr) { Some(*rule) } else { None };
            let pair = rule.and_then(|rule| self.paired[side].get(&rule)).copied();
            let copy = match (pair, rule) {
                (Some(pair), _) => {
                    self.named[side].push(pair);
                    self.letter(side, Letter::Pair(pair))?
                }
                _ if !entering => self.rebuild(side, grammar.node(expr))?,
                // A rule met inside itself. It stays a letter wherever else it is used, too.
                (_, Some(rule)) if !open.insert(rule) => {
                    self.letter(side, Letter::Rule(side, rule))?
                }
                _ => {
                    stack.push((expr, false));
                    grammar.for_each_operand(expr, |operand| stack.push((operand, true)));
                    continue;
                }
            };
            self.copies[side].insert(expr, copy);
        }
        Some(self.copies[side][&root])
    }

    fn code(&mut self, letter: Letter) -> Option<u32> {
        let next = self.reserved.0 + self.letters.len() as u32;
        Some(*self.letters.entry(letter).or_insert(next)).filter(|&code| code <= self.reserved.1)
    }

    fn letter(&mut self, side: usize, letter: Letter) -> Option<Expr> {
        self.exact[side] &= letter == Letter::Tick;
        let code = self.code(letter)?;
        Some(self.out.chars(&RangeSet::new([(code, code)])))
    }

    /// The copy of a node whose operands have been copied.
    fn rebuild(&mut self, side: usize, node: &Node) -> Option<Expr> {
        let copied = |expr: &Expr| self.copies[side][expr];
        Some(match node {
            Node::Text(text) => self.out.text(text),
            Node::Chars(set) => self.out.chars(&set.minus(&RangeSet::new([self.reserved]))),
            Node::Tokens(_) => return None,
            Node::Seq(items) => self.out.seq(items.iter().map(copied)),
            Node::Alt(items) => self.out.alt(items.iter().map(copied)),
            Node::Repeat(item, bounds) => self.out.repeat(copied(item), bounds.min, bounds.max),
            Node::Rule(rule) => copied(&self.sides[side].rule(*rule).body),
            Node::Shared(item) | Node::Described(item, _) => copied(item),
            Node::Graph(Graph { edges, accepting }) => {
                let edges =
                    edges.iter().map(|(from, item, to)| (*from, copied(item), *to)).collect();
                self.out.graph(Graph { edges, accepting: accepting.clone() })
            }
            Node::Tick(item) => {
                let item = copied(item);
                let whole = Letter::Whole(item, None);
                let item = self.non_empty(item).or_else(|| self.letter(side, whole))?;
                let mark = self.letter(side, Letter::Tick)?;
                self.out.seq([mark, item])
            }
            Node::Counted(body, bounds) => {
                let body = copied(body);
                let whole = Letter::Whole(body, Some(*bounds));
                self.unroll(body, *bounds).or_else(|| self.letter(side, whole))?
            }
        })
    }

    fn non_empty(&mut self, item: Expr) -> Option<Expr> {
        let dfa = Dfa::from_expr(&self.out, item, self.budget).ok()?;
        Some(dfa.minus(&Dfa::words([""]), self.budget).ok()?.to_expr(&mut self.out))
    }

    /// The automaton of `body` with the count of its marks in its states, and the marks gone.
    fn unroll(&mut self, body: Expr, Bounds { min, max }: Bounds) -> Option<Expr> {
        let dfa = Dfa::from_expr(&self.out, body, self.budget).ok()?;
        let (states, top) = (dfa.states() as u32, u32::try_from(max.unwrap_or(min)).ok()?);
        self.budget.check(dfa.states().checked_mul(top as usize + 1)?, 0).ok()?;
        let mark = self.code(Letter::Tick)?;
        let mut graph = Graph::default();
        for state in 0..states {
            let at = |count: u32, state: u32| count * states + state;
            for (set, to) in dfa.edges(state) {
                let label = self.out.chars(&set.minus(&RangeSet::new([(mark, mark)])));
                graph
                    .edges
                    .extend((0..=top).map(|count| (at(count, state), label, at(count, *to))));
                let marked =
                    (0..=top).filter(|&count| set.contains(mark) && (count < top || max.is_none()));
                graph
                    .edges
                    .extend(marked.map(|n| (at(n, state), Expr::EMPTY, at(top.min(n + 1), *to))));
            }
            let ends = (min as u32..=top).filter(|_| dfa.is_accepting(state));
            graph.accepting.extend(ends.map(|count| at(count, state)));
        }
        Some(self.out.graph(graph))
    }
}

/// The longest run of characters past the first plane that both grammars treat just as they do
/// the character before it.
fn unremarkable(sides: [&Grammar; 2]) -> (u32, u32) {
    let mut cuts = vec![0x1_0000, 0x11_0000];
    for (grammar, expr) in
        sides.iter().flat_map(|grammar| grammar.exprs().map(move |e| (grammar, e)))
    {
        match grammar.node(expr) {
            Node::Text(text) => cuts.extend(text.chars().map(u32::from).flat_map(|c| [c, c + 1])),
            Node::Chars(set) => cuts.extend(set.ranges().iter().flat_map(|r| [r.0, r.1 + 1])),
            _ => {}
        }
    }
    cuts.retain(|&cut| cut >= 0x1_0000);
    cuts.sort_unstable();
    let widest = cuts.windows(2).max_by_key(|pair| pair[1] - pair[0]);
    widest.map_or((1, 0), |pair| (pair[0] + 1, pair[1] - 1))
}
