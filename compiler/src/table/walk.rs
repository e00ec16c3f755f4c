//! Walks the trie from one state of the automaton, with nothing known of the stack below.
//!
//! Two things keep this far cheaper than the size of the vocabulary. A subtree whose bytes all loop
//! in the current state is taken whole. And what a large subtree gave from a state is remembered,
//! since most states lead into the same few after a byte or two.

use super::facts::{Explorer, Guard};
use crate::grammar::RangeSet;
use crate::lexicon::Lexicon;
use crate::lexicon::trie::{NON_ASCII, Node, Trie};
use crate::lower::Lowered;
use rustc_hash::FxHashMap;
use sgc_runtime::internal::automaton::{State, TOKEN_SYMBOLS};
use sgc_runtime::internal::machine::UNKNOWN_ROOM;
use sgc_runtime::internal::stack::Frame;
use std::ops::Range;

/// The result is remembered for subtrees of at least this many tokens, this near the start.
const MEMO_TOKENS: u32 = 12;
const MEMO_DEPTH: usize = 3;
/// Past these sizes the DFA and the memo start afresh, which bounds their memory.
const MAX_DFA_STATES: usize = 1 << 16;
const MAX_MEMO_ITEMS: usize = 1 << 23;
/// The steps charged for moving one head, where visiting one trie node is one.
const STEPS_PER_HEAD: u64 = 32;

/// The tokens with ranks in `start..end`, allowed if `guard` holds.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Span {
    pub guard: Guard,
    pub start: u32,
    pub end: u32,
}

/// What a walk found.
#[derive(Default)]
pub(super) struct Found {
    pub spans: Vec<Span>,
    /// The trie nodes at which the first frame can return, if the guard holds.
    pub exits: Vec<(Guard, u32)>,
    /// The most that returning from the first frame can cost after an allowed token.
    pub worst: u32,
    /// Spans before this one belong to another subtree's result, so must not be extended.
    floor: usize,
}

impl Found {
    #[inline]
    fn allow(&mut self, guard: Guard, start: u32, end: u32) {
        match self.spans[self.floor..].last_mut() {
            Some(last) if last.end == start && last.guard == guard => last.end = end,
            _ => self.spans.push(Span { guard, start, end }),
        }
    }
}

/// A subtree's result, as ranges of [`Walker::remembered`].
struct Memo {
    spans: Range<usize>,
    exits: Range<usize>,
    worst: u32,
}

/// A node whose children are being visited.
struct Visit {
    children: Range<u32>,
    state: u32,
    /// If its result is to be remembered: the node, and what had been found before it.
    memo: Option<(u32, Memo)>,
}

pub(super) struct Walker<'a> {
    lowered: &'a Lowered,
    trie: &'a Trie,
    explorer: Explorer<'a>,
    /// Each token symbol, with the ranks of its tokens.
    token_classes: Vec<(u16, RangeSet)>,
    memos: FxHashMap<(u32, u32), Memo>,
    remembered: Found,
    found: Found,
    stack: Vec<Visit>,
    /// Whether guards are put as so many ticks per character.
    per_char: bool,
    steps: u64,
}

impl<'a> Walker<'a> {
    pub fn new(lowered: &'a Lowered, lexicon: &'a Lexicon) -> Self {
        let (automaton, trie) = (&lowered.automaton, &lexicon.trie);
        let mut ranks = vec![Vec::new(); automaton.token_ranges().len()];
        if !ranks.is_empty() {
            for (rank, &id) in (0..).zip(&trie.ids) {
                if let Some(symbol) = automaton.token_symbol(id) {
                    ranks[usize::from(symbol - TOKEN_SYMBOLS)].push(rank);
                }
            }
        }
        Self {
            lowered,
            trie,
            explorer: Explorer::new(lowered),
            token_classes: (TOKEN_SYMBOLS..=u16::MAX)
                .zip(ranks.into_iter().map(RangeSet::of_values))
                .collect(),
            memos: FxHashMap::default(),
            remembered: Found::default(),
            found: Found::default(),
            stack: Vec::new(),
            per_char: false,
            steps: 0,
        }
    }

    pub fn steps(&self) -> u64 {
        self.steps + STEPS_PER_HEAD * self.explorer.dfa.work
    }

    /// Walks on from each of `nodes`. If they are the roots, tokens may also match as a whole.
    pub fn walk(&mut self, nodes: &[u32], state: u32, from_roots: bool) -> &mut Found {
        let remembered = self.remembered.spans.len() + self.remembered.exits.len();
        if self.explorer.dfa.state_count() > MAX_DFA_STATES || remembered > MAX_MEMO_ITEMS {
            self.explorer.clear();
            self.memos.clear();
            self.remembered = Found::default();
        }
        self.found.spans.clear();
        self.found.exits.clear();
        (self.found.worst, self.found.floor) = (0, 0);

        let Lowered { automaton, unit_of, units } = self.lowered;
        let Some(last_edge) = automaton.edges(state).last() else { return &mut self.found };
        let mut first = Frame { state, ..Frame::START };
        if automaton.state(state).is(State::COUNTED) {
            first.room = UNKNOWN_ROOM;
        }
        self.per_char = units[unit_of[state as usize] as usize].counts_text;
        let start = self.explorer.dfa.state_of(&[first]);
        nodes.iter().for_each(|&node| self.descend(node, start));
        if from_roots && last_edge.hi >= TOKEN_SYMBOLS {
            self.take_whole_tokens(start);
        }
        self.steps += (self.found.spans.len() + self.found.exits.len()) as u64;
        &mut self.found
    }

    fn take_whole_tokens(&mut self, start: u32) {
        for (symbol, ranks) in &self.token_classes {
            let state = self.explorer.dfa.on_symbol(start, *symbol);
            let ending = &self.explorer.facts(state).ending;
            self.found.worst = self.found.worst.max(ending.worst);
            for &guard in &*ending.guards {
                ranks.ranges().iter().for_each(|&(lo, hi)| self.found.allow(guard, lo, hi + 1));
            }
        }
    }

    fn descend(&mut self, node: u32, state: u32) {
        let trie = self.trie;
        let mut visit = Visit { children: trie.nodes[node as usize].children(), state, memo: None };
        self.steps += visit.children.len() as u64;
        loop {
            let Range { start, end } = visit.children;
            let bytes = &trie.bytes[start as usize..end as usize];
            let Some((skipped, state)) = self.explorer.dfa.first_live(visit.state, bytes) else {
                if let Some((node, before)) = visit.memo {
                    self.remember(node, visit.state, before);
                }
                match self.stack.pop() {
                    Some(parent) => visit = parent,
                    None => return,
                }
                continue;
            };
            let child = start + skipped as u32;
            visit.children.start = child + 1;
            let node = &trie.nodes[child as usize];
            if !self.arrive(child, node, state) {
                continue;
            }
            let mut memo = None;
            if node.end - node.own_end >= MEMO_TOKENS && self.stack.len() < MEMO_DEPTH {
                if self.recall(child, state) {
                    continue;
                }
                let Found { spans, exits, worst, floor } = &mut self.found;
                *floor = spans.len();
                let worst = std::mem::take(worst);
                memo = Some((child, Memo { spans: 0..spans.len(), exits: 0..exits.len(), worst }));
            }
            self.steps += u64::from(node.child_count);
            self.stack.push(std::mem::replace(
                &mut visit,
                Visit { children: node.children(), state, memo },
            ));
        }
    }

    /// Records what reaching `node` in `state` allows. Says whether its children need a visit.
    #[inline]
    fn arrive(&mut self, id: u32, node: &Node, state: u32) -> bool {
        let found = &mut self.found;
        let ending = &self.explorer.facts(state).ending;
        let per_char = |ticks: u32| Guard::PerChar(ticks as i32 - node.chars as i32);
        if node.own_end > node.start {
            found.worst = found.worst.max(ending.worst);
            for &guard in &*ending.guards {
                let guard = match guard {
                    Guard::Room(ticks @ 1..) if self.per_char => per_char(ticks),
                    _ => guard,
                };
                found.allow(guard, node.start, node.own_end);
            }
        }
        if node.child_count == 0 {
            return false;
        }
        let loops = self.explorer.loops_on(state, node.below);
        let facts = self.explorer.facts(state);
        if let Some(ticking) = loops {
            let inside = if node.below & NON_ASCII == 0 { 0 } else { facts.worst_inside };
            found.worst = found.worst.max(facts.ending.worst).max(inside);
            for &guard in &*facts.ending.guards {
                let guard = match guard {
                    Guard::Room(ticks) if ticking => per_char(ticks),
                    _ => guard,
                };
                found.allow(guard, node.own_end, node.end);
            }
        } else if let Some(exit) = &facts.exit
            && self.trie.next_bytes(node).iter().any(|&byte| exit.follow.contains(byte.into()))
        {
            found.exits.extend(exit.guards.iter().map(|&guard| (guard, id)));
        }
        loops.is_none()
    }

    fn recall(&mut self, node: u32, state: u32) -> bool {
        let Some(memo) = self.memos.get(&(node, state)) else { return false };
        if let [first, rest @ ..] = &self.remembered.spans[memo.spans.clone()] {
            self.found.allow(first.guard, first.start, first.end);
            self.found.spans.extend_from_slice(rest);
        }
        self.found.exits.extend_from_slice(&self.remembered.exits[memo.exits.clone()]);
        self.found.worst = self.found.worst.max(memo.worst);
        true
    }

    fn remember(&mut self, node: u32, state: u32, before: Memo) {
        let Found { spans, exits, .. } = &mut self.remembered;
        let (first_span, first_exit) = (spans.len(), exits.len());
        spans.extend_from_slice(&self.found.spans[before.spans.end..]);
        exits.extend_from_slice(&self.found.exits[before.exits.end..]);
        let (spans, exits) = (first_span..spans.len(), first_exit..exits.len());
        self.memos.insert((node, state), Memo { spans, exits, worst: self.found.worst });
        self.found.worst = self.found.worst.max(before.worst);
    }
}
