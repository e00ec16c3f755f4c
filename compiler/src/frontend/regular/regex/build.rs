//! Builds the automaton of a parsed pattern, by Thompson's construction, from its end to its start.
//!
//! A counted repetition is unrolled into copies of its item. The states of each copy are given a
//! [`RepeatPosition`], which lets the subset construction drop the copies that add nothing.

use super::tree::RegexNode;
use crate::base::grammar::{Bounds, RangeSet};
use crate::base::{Allowance, Interner};
use crate::frontend::regular::nfa::{
    AssertionId, CharNfa, CharNfaState, CharNfaStateId, CopyFamilyId, MARK, RepeatPosition,
};
use crate::frontend::regular::subsets::MatchKind;
use crate::frontend::regular::{Dfa, Result, singleton};

pub(super) struct RegexNfaBuilder<'a> {
    pub nfa: CharNfa<'a>,
    /// What each of the automaton's assertions is about, so that equal ones are built once.
    assertions: Interner<AssertionId, AssertionPattern<'a>>,
    families: Interner<CopyFamilyId, CopyFamily>,
    /// The copy that is being built of each repetition around the current node, outermost first.
    open_copies: Vec<RepeatCopy>,
}

/// A pattern that has to match right before a position, or right after it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct AssertionPattern<'a> {
    item: &'a RegexNode,
    is_behind: bool,
}

/// The copies of one node that differ only in their ranks.
#[derive(PartialEq, Eq, Hash)]
struct CopyFamily {
    /// The node's address, since an equal node elsewhere in the pattern is followed by other text.
    node: *const RegexNode,
    /// The [`RepeatCopy::number`] in each repetition around it.
    numbers: Vec<u64>,
}

/// How one copy of a repeated item relates to the other copies. At most one field is not zero.
#[derive(Clone, Copy)]
struct RepeatCopy {
    /// Sets the copy apart, if it can be compared with no other.
    number: u64,
    /// Orders the copies that can be compared. A lower rank accepts all that a higher one does.
    rank: u64,
}

impl RepeatCopy {
    /// Describes the `copy`th of `copies`, counted from one.
    fn new(copy: u64, copies: u64, bounds: Bounds) -> Self {
        match bounds.max {
            _ if copies == 1 => Self { number: 0, rank: 0 },
            // With no maximum, a later copy leaves less that has to be matched.
            None => Self { number: 0, rank: copies - copy + 1 },
            // Once the minimum is met, an earlier copy leaves more room.
            Some(max) if copy >= bounds.min && max > bounds.min => Self { number: 0, rank: copy },
            Some(_) => Self { number: copy, rank: 0 },
        }
    }
}

impl<'a> RegexNfaBuilder<'a> {
    pub fn new(allowance: Allowance<'a>) -> Self {
        Self {
            nfa: CharNfa::new(allowance),
            assertions: Interner::default(),
            families: Interner::default(),
            open_copies: Vec::new(),
        }
    }

    /// A state that matches `node` and goes on at `next`.
    pub fn add(&mut self, node: &'a RegexNode, next: CharNfaStateId) -> Result<CharNfaStateId> {
        match node {
            RegexNode::Chars(set) => self.add_chars(node, set, next),
            // Even an empty node adds a state, so that the limit on states bounds all unrolling.
            RegexNode::Seq(items) if items.is_empty() => self.nfa.add_fork(vec![next]),
            RegexNode::Seq(items) => self.add_sequence(items, next),
            RegexNode::Alt(items) => {
                let branches = items.iter().map(|item| self.add(item, next));
                let branches = branches.collect::<Result<_>>()?;
                self.nfa.add_fork(branches)
            }
            RegexNode::Repeat { item, bounds, lazy } => self.add_repeat(item, *bounds, *lazy, next),
            RegexNode::Look { kind, item } => {
                let pattern = AssertionPattern { item, is_behind: kind.is_behind() };
                let assertion = self.assertions.intern(pattern);
                if assertion == self.nfa.assertions.next_id() {
                    let automaton = pattern.marked_texts(self.nfa.allowance())?;
                    self.nfa.assertions.push(automaton);
                }
                self.nfa.add(CharNfaState::Check { assertion, negated: kind.is_negated(), next })
            }
        }
    }

    /// A state that matches `items` in order and goes on at `next`.
    pub fn add_sequence(
        &mut self,
        items: &'a [RegexNode],
        next: CharNfaStateId,
    ) -> Result<CharNfaStateId> {
        items.iter().try_rfold(next, |next, item| self.add(item, next))
    }

    fn add_chars(
        &mut self,
        node: &RegexNode,
        set: &RangeSet,
        next: CharNfaStateId,
    ) -> Result<CharNfaStateId> {
        let state = self.nfa.add_read(set, next)?;
        if self.open_copies.iter().any(|copy| copy.rank > 0) {
            let numbers = self.open_copies.iter().map(|copy| copy.number).collect();
            let ranks = self.open_copies.iter().map(|copy| copy.rank).collect();
            let family = self.families.intern(CopyFamily { node, numbers });
            self.nfa.repeat_positions[state] = Some(RepeatPosition { family, ranks });
        }
        Ok(state)
    }

    /// Unrolls a repetition. With no maximum, the last copy loops.
    fn add_repeat(
        &mut self,
        item: &'a RegexNode,
        bounds: Bounds,
        lazy: bool,
        next: CharNfaStateId,
    ) -> Result<CharNfaStateId> {
        let copies = bounds.max.unwrap_or(bounds.min.max(1));
        if copies == 0 {
            return self.nfa.add_fork(vec![next]);
        }
        let enter_or_leave = |copy_entry| {
            CharNfaState::Fork(if lazy { vec![next, copy_entry] } else { vec![copy_entry, next] })
        };

        let mut entry = next;
        for copy in (1..=copies).rev() {
            self.open_copies.push(RepeatCopy::new(copy, copies, bounds));
            if copy == copies && bounds.max.is_none() {
                let loop_fork = self.nfa.add_fork(Vec::new())?;
                entry = self.add(item, loop_fork)?;
                self.nfa.states[loop_fork] = enter_or_leave(entry);
            } else {
                entry = self.add(item, entry)?;
            }
            self.open_copies.pop();
            if copy > bounds.min {
                entry = self.nfa.add(enter_or_leave(entry))?;
            }
        }
        Ok(entry)
    }
}

impl AssertionPattern<'_> {
    /// The texts that have a [`MARK`] at a position where the assertion holds.
    fn marked_texts(self, allowance: Allowance) -> Result<Dfa> {
        let mark = singleton(MARK);
        let mut builder = RegexNfaBuilder::new(allowance);
        let mut entry = builder.nfa.add_any_text(CharNfaStateId::ACCEPT)?;
        if self.is_behind {
            entry = builder.nfa.add_read(&mark, entry)?;
            entry = builder.add(self.item, entry)?;
        } else {
            entry = builder.add(self.item, entry)?;
            entry = builder.nfa.add_read(&mark, entry)?;
        }
        entry = builder.nfa.add_any_text(entry)?;
        builder.nfa.determinise(entry, MatchKind::All)
    }
}
