//! Nondeterministic automata with assertions, and their construction from the grammar form.

use super::explore::Interner;
use super::subsets::Choice;
use super::{Budget, Dfa, Result};
use crate::Diagnostic;
use crate::grammar::{Bounds, Expr, Grammar, Node, RangeSet};

/// A symbol that is no character. It marks the position that an assertion is about.
pub(super) const MARK: u32 = char::MAX as u32 + 1;

#[derive(Clone, Debug)]
pub(super) enum Step {
    /// Reads a symbol of the set with this id.
    Read(u32, u32),
    /// Goes on at any of these, the first being preferred.
    Fork(Vec<u32>),
    /// Goes on if the assertion with this index holds, or, when negated, if it does not.
    Check {
        assertion: u32,
        negated: bool,
        next: u32,
    },
    Accept,
}

/// Says which copies of a counted repetition a state lies in. Of two states of one family, the one
/// whose every rank is no higher accepts all that the other does.
#[derive(Clone, Debug)]
pub(super) struct Standing {
    pub family: u32,
    pub ranks: Vec<u64>,
}

pub(super) struct Nfa<'a> {
    pub sets: Interner<RangeSet>,
    pub steps: Vec<Step>,
    pub standings: Vec<Option<Standing>>,
    /// Each accepts the texts that have a [`MARK`] at a position where it holds.
    pub assertions: Vec<Dfa>,
    /// A reading state after which every text is accepted.
    pub tail: Option<u32>,
    pub budget: Budget<'a>,
}

impl<'a> Nfa<'a> {
    pub const ACCEPT: u32 = 0;
    /// How many states may stand for each state of the budget, most being forks and joins.
    const SLACK: usize = 8;

    pub fn new(budget: Budget<'a>) -> Self {
        let (sets, assertions) = (Interner::default(), Vec::new());
        Self {
            sets,
            steps: vec![Step::Accept],
            standings: vec![None],
            assertions,
            tail: None,
            budget,
        }
    }

    pub fn add(&mut self, step: Step) -> Result<u32> {
        if self.steps.len().is_multiple_of(Self::SLACK) {
            self.budget.check(self.steps.len() / Self::SLACK, 0)?;
        }
        self.steps.push(step);
        self.standings.push(None);
        Ok(self.steps.len() as u32 - 1)
    }

    pub fn read(&mut self, set: &RangeSet, next: u32) -> Result<u32> {
        let set = self.sets.id(set);
        self.add(Step::Read(set, next))
    }

    /// A fork with no branches yet.
    pub fn fork(&mut self) -> Result<u32> {
        self.add(Step::Fork(Vec::new()))
    }

    pub fn branch(&mut self, fork: u32, to: u32) {
        if let Step::Fork(branches) = &mut self.steps[fork as usize] {
            branches.push(to);
        }
    }

    /// Reads any text, and goes on at `next`.
    pub fn skip(&mut self, next: u32) -> Result<u32> {
        let fork = self.fork()?;
        let again = self.read(&RangeSet::any_char(), fork)?;
        self.steps[fork as usize] = Step::Fork(vec![next, again]);
        self.tail = self.tail.or((next == Self::ACCEPT).then_some(again));
        Ok(fork)
    }
}

impl Dfa {
    /// The language of `expr`, which may hold no recursion, whole token or counter.
    pub fn from_expr(grammar: &Grammar, expr: Expr, budget: Budget) -> Result<Self> {
        refuse_recursion(grammar, expr)?;
        let mut builder = Builder { nfa: Nfa::new(budget), pending: Vec::new() };
        let start = builder.later(expr, Nfa::ACCEPT)?;
        while let Some((fork, expr, next)) = builder.pending.pop() {
            let entry = builder.expand(grammar.node(expr), grammar, next)?;
            builder.nfa.branch(fork, entry);
        }
        builder.nfa.determinize(start, Choice::Any)
    }
}

fn refuse_recursion(grammar: &Grammar, root: Expr) -> Result<()> {
    // The value says whether the expression is still being visited.
    let mut open = rustc_hash::FxHashMap::default();
    let mut stack = vec![(root, true)];
    while let Some((expr, entering)) = stack.pop() {
        match open.get(&expr) {
            _ if !entering => _ = open.insert(expr, false),
            Some(false) => {}
            Some(true) => {
                let rule =
                    stack.iter().rev().find_map(|&(expr, entering)| match grammar.node(expr) {
                        Node::Rule(rule) if !entering => Some(grammar.rule(*rule).name.as_str()),
                        _ => None,
                    });
                let message = format!("`{}` is recursive", rule.unwrap_or_default());
                return Err(Diagnostic::new("not-regular", message));
            }
            None => {
                open.insert(expr, true);
                stack.push((expr, false));
                grammar.for_each_operand(expr, |operand| stack.push((operand, true)));
            }
        }
    }
    Ok(())
}

/// Expands expressions from a work list, since a chain of rules can be of any depth.
struct Builder<'a> {
    nfa: Nfa<'a>,
    /// `(fork, expr, next)`: the fork has yet to be made to read `expr` and go on at `next`.
    pending: Vec<(u32, Expr, u32)>,
}

impl Builder<'_> {
    fn later(&mut self, expr: Expr, next: u32) -> Result<u32> {
        let fork = self.nfa.fork()?;
        self.pending.push((fork, expr, next));
        Ok(fork)
    }

    fn expand(&mut self, node: &Node, grammar: &Grammar, next: u32) -> Result<u32> {
        match node {
            Node::Text(text) => text.chars().map(u32::from).try_rfold(next, |next, symbol| {
                self.nfa.read(&RangeSet::new([(symbol, symbol)]), next)
            }),
            Node::Chars(set) => self.nfa.read(set, next),
            Node::Seq(items) => items.iter().try_rfold(next, |next, &item| self.later(item, next)),
            Node::Alt(items) => {
                let branches = items.iter().map(|&item| self.later(item, next));
                let fork = Step::Fork(branches.collect::<Result<_>>()?);
                self.nfa.add(fork)
            }
            Node::Repeat(item, bounds) => self.repeat(*item, *bounds, next),
            Node::Rule(rule) => self.later(grammar.rule(*rule).body, next),
            Node::Shared(inner) | Node::Described(inner, _) => self.later(*inner, next),
            Node::Graph(graph) => {
                let ends = graph.edges.iter().flat_map(|edge| [edge.0, edge.2]);
                let last = ends.chain(graph.accepting.iter().copied()).max().unwrap_or(0);
                let forks = (0..=last).map(|_| self.nfa.fork()).collect::<Result<Vec<_>>>()?;
                for &(from, label, to) in &graph.edges {
                    self.pending.push((forks[from as usize], label, forks[to as usize]));
                }
                graph.accepting.iter().for_each(|&end| self.nfa.branch(forks[end as usize], next));
                Ok(forks[0])
            }
            Node::Tokens(_) => Err(Diagnostic::new("not-regular", "a whole token is not text")),
            Node::Counted(..) | Node::Tick(_) => {
                Err(Diagnostic::new("not-regular", "a length limit cannot be combined here"))
            }
        }
    }

    fn repeat(&mut self, item: Expr, Bounds { min, max }: Bounds, next: u32) -> Result<u32> {
        let mut entry = next;
        for _ in min..max.unwrap_or(min.saturating_add(1)) {
            let fork = self.nfa.add(Step::Fork(vec![next]))?;
            self.pending.push((fork, item, if max.is_some() { entry } else { fork }));
            entry = fork;
        }
        (0..min).try_fold(entry, |next, _| self.later(item, next))
    }
}
