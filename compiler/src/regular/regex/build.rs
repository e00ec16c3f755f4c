//! Thompson's construction, from the end of a pattern to its start.

use super::Ast;
use crate::grammar::{Bounds, RangeSet};
use crate::regular::explore::Interner;
use crate::regular::nfa::{MARK, Nfa, Standing, Step};
use crate::regular::subsets::Choice;
use crate::regular::{Budget, Dfa, Result};
use rustc_hash::FxHashMap;

pub(super) struct Builder<'a> {
    pub nfa: Nfa<'a>,
    /// The index of each assertion, by its operand and whether it looks behind.
    assertions: FxHashMap<(&'a Ast, bool), u32>,
    /// For each counted repetition being unrolled, which copy this is: by number if that sets it
    /// apart from all others, and otherwise by [rank](Standing).
    numbers: Vec<u64>,
    ranks: Vec<u64>,
    families: Interner<(*const Ast, Vec<u64>)>,
}

impl<'a> Builder<'a> {
    pub fn new(budget: Budget<'a>) -> Self {
        Self {
            nfa: Nfa::new(budget),
            assertions: FxHashMap::default(),
            numbers: Vec::new(),
            ranks: Vec::new(),
            families: Interner::default(),
        }
    }

    /// A state that matches `ast` and goes on at `next`.
    pub fn add(&mut self, ast: &'a Ast, next: u32) -> Result<u32> {
        match ast {
            Ast::Chars(set) => {
                let state = self.nfa.read(set, next)?;
                if self.ranks.iter().any(|&rank| rank > 0) {
                    let family = self.families.id(&(ast, self.numbers.clone()));
                    let ranks = self.ranks.clone();
                    self.nfa.standings[state as usize] = Some(Standing { family, ranks });
                }
                Ok(state)
            }
            Ast::Seq(items) if items.is_empty() => self.nfa.add(Step::Fork(vec![next])),
            Ast::Seq(items) => items.iter().try_rfold(next, |next, item| self.add(item, next)),
            Ast::Alt(items) => {
                let branches = items.iter().map(|item| self.add(item, next));
                let fork = Step::Fork(branches.collect::<Result<_>>()?);
                self.nfa.add(fork)
            }
            Ast::Repeat { item, bounds, lazy } => self.repeat(item, *bounds, *lazy, next),
            &Ast::Look { ref item, behind, negated } => {
                let fresh = self.nfa.assertions.len() as u32;
                let assertion = *self.assertions.entry((item, behind)).or_insert(fresh);
                if assertion == fresh {
                    self.nfa.assertions.push(marked(item, behind, self.nfa.budget)?);
                }
                self.nfa.add(Step::Check { assertion, negated, next })
            }
        }
    }

    fn repeat(&mut self, item: &'a Ast, bounds: Bounds, lazy: bool, next: u32) -> Result<u32> {
        let Bounds { min, max } = bounds;
        let choose = |again| Step::Fork(if lazy { vec![next, again] } else { vec![again, next] });
        let copies = max.unwrap_or(min.max(1));
        let looping = max.is_none().then(|| self.nfa.fork()).transpose()?;
        let mut entry = looping.unwrap_or(next);
        for copy in (1..=copies).rev() {
            // Past the minimum, an earlier copy leaves more room. With no maximum, a later one
            // leaves less to do.
            let (number, rank) = match max {
                _ if copies == 1 => (0, 0),
                None => (0, copies - copy + 1),
                Some(max) if copy >= min && max > min => (0, copy),
                Some(_) => (copy, 0),
            };
            self.numbers.push(number);
            self.ranks.push(rank);
            entry = self.add(item, entry)?;
            self.numbers.pop();
            self.ranks.pop();
            if let Some(looping) = looping.filter(|_| copy == copies) {
                self.nfa.steps[looping as usize] = choose(entry);
            }
            if copy > min {
                entry = self.nfa.add(choose(entry))?;
            }
        }
        if copies == 0 { self.nfa.add(Step::Fork(vec![next])) } else { Ok(entry) }
    }
}

/// The texts with a mark right after, or else right before, a match of `item`.
fn marked(item: &Ast, behind: bool, budget: Budget) -> Result<Dfa> {
    let (mut builder, mark) = (Builder::new(budget), RangeSet::new([(MARK, MARK)]));
    let mut entry = builder.nfa.skip(Nfa::ACCEPT)?;
    if behind {
        entry = builder.nfa.read(&mark, entry)?;
    }
    entry = builder.add(item, entry)?;
    if !behind {
        entry = builder.nfa.read(&mark, entry)?;
    }
    let start = builder.nfa.skip(entry)?;
    builder.nfa.determinize(start, Choice::Any)
}
