//! Builds the automaton of an expression of the grammar form, if that expression is regular.
//!
//! This is Thompson's construction, driven by a work list, since a chain of rules can be of any
//! depth. Each operand gets an empty fork at once, and is built behind that fork later.

use super::nfa::{CharNfa, CharNfaStateId};
use super::subsets::MatchKind;
use super::{Allowance, Dfa, Result, singleton};
use crate::base::grammar::{Bounds, Expr, ExprKind, GrammarForm, Graph};
use crate::base::{Code, Diagnostic};
use rustc_hash::FxHashMap;

impl Dfa {
    /// The language of `expr`, which may hold no recursion, whole token or counter.
    pub fn from_expr(grammar: &GrammarForm, expr: Expr, allowance: Allowance) -> Result<Self> {
        let written = written_characters(grammar, expr)?;
        let nfa = CharNfa::new(allowance.for_written_characters(written));
        let mut builder = ExprNfaBuilder { grammar, nfa, pending: Vec::new() };
        let start = builder.defer(expr, CharNfaStateId::ACCEPT)?;
        while let Some(PendingBranch { fork, expr, next }) = builder.pending.pop() {
            let entry = builder.expand(expr, next)?;
            builder.nfa.add_branch(fork, entry);
        }
        builder.nfa.determinise(start, MatchKind::All)
    }
}

/// What the depth-first search for a recursion has yet to do.
#[derive(Clone, Copy)]
enum RecursionVisit {
    Enter(Expr),
    Leave(Expr),
}

/// How many characters the distinct texts under `root` have. It fails if `root` is recursive.
fn written_characters(grammar: &GrammarForm, root: Expr) -> Result<usize> {
    let mut written = 0;
    // Every expression that has been entered, and whether it has also been left.
    let mut is_finished = FxHashMap::default();
    let mut stack = vec![RecursionVisit::Enter(root)];
    while let Some(visit) = stack.pop() {
        match visit {
            RecursionVisit::Leave(expr) => {
                is_finished.insert(expr, true);
            }
            RecursionVisit::Enter(expr) => match is_finished.get(&expr) {
                Some(true) => {}
                Some(false) => {
                    let message = format!("`{}` is recursive", innermost_rule(grammar, &stack));
                    return Err(Diagnostic::new(Code::NotRegular, message));
                }
                None => {
                    if let ExprKind::Text(text) = grammar.node(expr) {
                        written += text.chars().count();
                    }
                    is_finished.insert(expr, false);
                    stack.push(RecursionVisit::Leave(expr));
                    grammar.for_each_operand(expr, |operand| {
                        stack.push(RecursionVisit::Enter(operand));
                    });
                }
            },
        }
    }
    Ok(written)
}

/// The name of the last rule that the search has entered and not left.
fn innermost_rule<'g>(grammar: &'g GrammarForm, stack: &[RecursionVisit]) -> &'g str {
    for visit in stack.iter().rev() {
        if let RecursionVisit::Leave(expr) = *visit
            && let ExprKind::Rule(rule) = grammar.node(expr)
        {
            return &grammar.rule(*rule).name;
        }
    }
    ""
}

struct ExprNfaBuilder<'a> {
    grammar: &'a GrammarForm,
    nfa: CharNfa<'a>,
    pending: Vec<PendingBranch>,
}

/// A branch that `fork` has yet to be given, which matches `expr` and goes on at `next`.
struct PendingBranch {
    fork: CharNfaStateId,
    expr: Expr,
    next: CharNfaStateId,
}

impl ExprNfaBuilder<'_> {
    /// A state that will match `expr` and go on at `next`, once the work list is empty.
    fn defer(&mut self, expr: Expr, next: CharNfaStateId) -> Result<CharNfaStateId> {
        let fork = self.nfa.add_fork(Vec::new())?;
        self.pending.push(PendingBranch { fork, expr, next });
        Ok(fork)
    }

    /// Builds the outermost part of `expr`, defers its operands, and gives its first state.
    fn expand(&mut self, expr: Expr, next: CharNfaStateId) -> Result<CharNfaStateId> {
        match self.grammar.node(expr) {
            ExprKind::Text(text) => {
                let mut entry = next;
                for symbol in text.chars().rev() {
                    entry = self.nfa.add_read(&singleton(symbol), entry)?;
                }
                Ok(entry)
            }
            ExprKind::Chars(set) => self.nfa.add_read(set, next),
            ExprKind::Seq(items) => {
                items.iter().try_rfold(next, |next, &item| self.defer(item, next))
            }
            ExprKind::Alt(items) => {
                let branches = items.iter().map(|&item| self.defer(item, next));
                let branches = branches.collect::<Result<_>>()?;
                self.nfa.add_fork(branches)
            }
            ExprKind::Repeat(item, bounds) => self.expand_repeat(*item, *bounds, next),
            ExprKind::Rule(rule) => self.defer(self.grammar.rule(*rule).body, next),
            ExprKind::Import(_) => unreachable!("rules and patterns have no modules"),
            ExprKind::Shared(inner) | ExprKind::Described(inner, _) => self.defer(*inner, next),
            ExprKind::Graph(graph) => self.expand_graph(graph, next),
            ExprKind::Tokens(_) => {
                Err(Diagnostic::new(Code::NotRegular, "a whole token is not text"))
            }
            ExprKind::Collection(..) | ExprKind::Mark(..) => {
                let message = "keys in any order and distinct items cannot be combined here";
                Err(Diagnostic::new(Code::NotRegular, message))
            }
            ExprKind::Counted(..) | ExprKind::Tick(_) | ExprKind::TickedBytes(_) => {
                Err(Diagnostic::new(Code::NotRegular, "a length limit cannot be combined here"))
            }
        }
    }

    /// Builds the optional copies of `item`, or else its loop, and then the required copies.
    fn expand_repeat(
        &mut self,
        item: Expr,
        bounds: Bounds,
        next: CharNfaStateId,
    ) -> Result<CharNfaStateId> {
        let mut entry = next;
        if let Some(max) = bounds.max {
            for _ in bounds.min..max {
                let fork = self.nfa.add_fork(vec![next])?;
                self.pending.push(PendingBranch { fork, expr: item, next: entry });
                entry = fork;
            }
        } else {
            entry = self.nfa.add_fork(vec![next])?;
            self.pending.push(PendingBranch { fork: entry, expr: item, next: entry });
        }
        for _ in 0..bounds.min {
            entry = self.defer(item, entry)?;
        }
        Ok(entry)
    }

    /// Makes a fork of each of the graph's states.
    fn expand_graph(&mut self, graph: &Graph, next: CharNfaStateId) -> Result<CharNfaStateId> {
        let edge_ends = graph.edges.iter().flat_map(|&(from, _, to)| [from, to]);
        let last_state = edge_ends.chain(graph.accepting.iter().copied()).max().unwrap_or(0);
        let mut forks = Vec::new();
        for _ in 0..=last_state {
            forks.push(self.nfa.add_fork(Vec::new())?);
        }
        let fork_of = |state: u32| forks[state as usize];
        for &(from, expr, to) in &graph.edges {
            self.pending.push(PendingBranch { fork: fork_of(from), expr, next: fork_of(to) });
        }
        for &state in &graph.accepting {
            self.nfa.add_branch(fork_of(state), next);
        }
        Ok(fork_of(0))
    }
}
