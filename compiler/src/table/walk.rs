//! Walks the trie from one state of the automaton, with nothing known of the stack below.
//!
//! Three things keep this far cheaper than the size of the vocabulary. A subtree whose tokens all
//! stay in a loop or chain of states is taken whole. What a large subtree gave from a state is
//! remembered, since most states lead into the same few after a byte or two. And inside a call, the
//! callee is walked alone, once for all its callers, and only its exits are walked on from each.

use super::facts::{Explorer, Guard};
use crate::Interrupt;
use crate::grammar::RangeSet;
use crate::lexicon::Lexicon;
use crate::lexicon::trie::{Node, Trie};
use crate::lower::Lowered;
use rustc_hash::FxHashMap;
use sgc_runtime::internal::automaton::{State, TOKEN_SYMBOLS, add_costs};
use sgc_runtime::internal::machine::UNKNOWN_ROOM;
use sgc_runtime::internal::stack::Frame;
use std::ops::Range;

/// The result is remembered for subtrees of at least this many tokens, to this many levels. The
/// tests' vocabularies are tiny.
const MEMO_TOKENS: u32 = if cfg!(test) { 2 } else { 12 };
const MEMO_LEVELS: u32 = 3;
/// Past these sizes the DFA and the memo start afresh, which bounds their memory.
const MAX_DFA_STATES: usize = 1 << 16;
const MAX_MEMO_ITEMS: usize = 1 << 23;
/// The steps charged for moving one head, where visiting one trie node is one.
const STEPS_PER_HEAD: u64 = 32;
const STEPS_PER_CHECK: u64 = 1 << 16;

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
}

impl Found {
    fn clear(&mut self) {
        self.spans.clear();
        self.exits.clear();
        self.worst = 0;
    }

    #[inline]
    fn allow(&mut self, guard: Guard, start: u32, end: u32) {
        match self.spans.last_mut() {
            Some(last) if last.end == start && last.guard == guard => last.end = end,
            _ => self.spans.push(Span { guard, start, end }),
        }
    }
}

/// A subtree's result, as ranges of [`Walker::remembered`].
#[derive(Clone)]
struct Memo {
    spans: Range<usize>,
    exits: Range<usize>,
    worst: u32,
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
    /// Buffers for the results of subtrees.
    spare: Vec<Found>,
    /// The children still to visit of each node above, and its state.
    stack: Vec<(Range<u32>, u32)>,
    /// Whether guards are put as so many ticks per character.
    per_char: bool,
    steps: u64,
    interrupt: &'a Interrupt,
    /// The steps at which to look at the interrupt next, and at which to give up.
    check_at: u64,
    stop_at: u64,
}

impl<'a> Walker<'a> {
    pub fn new(lowered: &'a Lowered, lexicon: &'a Lexicon, interrupt: &'a Interrupt) -> Self {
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
            spare: Vec::new(),
            stack: Vec::new(),
            per_char: false,
            steps: 0,
            interrupt,
            check_at: 0,
            stop_at: 0,
        }
    }

    pub fn steps(&self) -> u64 {
        self.steps + STEPS_PER_HEAD * self.explorer.dfa.work
    }

    /// Walks on from each of `nodes`. If they are the roots, tokens may also match as a whole.
    ///
    /// It gives up after `allowance` steps or on an interrupt, and must not be used again then.
    pub fn walk(
        &mut self,
        nodes: &[u32],
        state: u32,
        from_roots: bool,
        allowance: u64,
    ) -> Option<&mut Found> {
        self.stop_at = self.steps().saturating_add(allowance);
        self.check_at = self.check_at.min(self.stop_at);
        let remembered = self.remembered.spans.len() + self.remembered.exits.len();
        if self.explorer.dfa.state_count() > MAX_DFA_STATES || remembered > MAX_MEMO_ITEMS {
            self.explorer.clear();
            self.memos.clear();
            self.remembered = Found::default();
        }
        self.found.clear();

        let automaton = &self.lowered.automaton;
        let Some(last_edge) = automaton.edges(state).last() else { return Some(&mut self.found) };
        let mut first = Frame { state, ..Frame::START };
        if automaton.state(state).is(State::COUNTED) {
            first.room = UNKNOWN_ROOM;
        }
        self.per_char = self.lowered.unit(state).counts_text;
        let start = self.explorer.dfa.state_of(&[first]);
        nodes.iter().for_each(|&node| self.descend(node, start, MEMO_LEVELS));
        if from_roots && last_edge.hi >= TOKEN_SYMBOLS {
            self.take_whole_tokens(start);
        }
        self.steps += (self.found.spans.len() + self.found.exits.len()) as u64;
        (!self.must_stop()).then_some(&mut self.found)
    }

    #[inline]
    fn must_stop(&mut self) -> bool {
        let steps = self.steps();
        if steps >= self.check_at && self.interrupt.check().is_ok() {
            self.check_at = (steps + STEPS_PER_CHECK).min(self.stop_at);
        }
        steps >= self.check_at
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

    /// Finds what lies below `node`. It recurses only through the `levels` that are remembered.
    fn descend(&mut self, node: u32, mut state: u32, levels: u32) {
        let (trie, base) = (self.trie, self.stack.len());
        let mut children = trie.nodes[node as usize].children();
        self.steps += children.len() as u64;
        loop {
            let bytes = &trie.bytes[children.start as usize..children.end as usize];
            let Some((skipped, next)) = self.explorer.dfa.first_live(state, bytes) else {
                if self.stack.len() == base {
                    return;
                }
                (children, state) = self.stack.pop().expect("the stack is above its base");
                continue;
            };
            let child = children.start + skipped as u32;
            children.start = child + 1;
            let node = &trie.nodes[child as usize];
            if !self.arrive(child, node, next) {
                continue;
            }
            if self.must_stop() {
                return self.stack.truncate(base);
            }
            if levels > 0 && node.end - node.own_end >= MEMO_TOKENS {
                let memo = self.memo(child, next, levels - 1);
                self.recall(memo);
            } else {
                self.steps += u64::from(node.child_count);
                self.stack.push((children, state));
                (children, state) = (node.children(), next);
            }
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
        let Some(sweep) = self.explorer.sweep(state, node) else {
            self.offer_exit(id, state);
            return true;
        };
        found.worst = found.worst.max(sweep.worst);
        for &guard in &*self.explorer.facts(state).ending.guards {
            let guard = match guard {
                Guard::Room(ticks) if sweep.ticks => per_char(ticks),
                _ => guard,
            };
            found.allow(guard, node.own_end, node.end);
        }
        false
    }

    /// Records an exit at `node`, if `state` has one that some token there could go on from.
    #[inline]
    fn offer_exit(&mut self, node: u32, state: u32) {
        let Some(exit) = &self.explorer.facts(state).exit else { return };
        let bytes = self.trie.next_bytes(&self.trie.nodes[node as usize]);
        if bytes.iter().any(|&byte| exit.follow.contains(byte.into())) {
            self.found.exits.extend(exit.guards.iter().map(|&guard| (guard, node)));
        }
    }

    /// What lies below `node`, worked out at most once.
    fn memo(&mut self, node: u32, state: u32, levels: u32) -> Memo {
        if let Some(memo) = self.memos.get(&(node, state)) {
            return memo.clone();
        }
        let outer = std::mem::replace(&mut self.found, self.spare.pop().unwrap_or_default());
        match self.explorer.split(state) {
            Some((callee, caller)) => self.descend_apart(node, callee, caller, levels),
            None => self.descend(node, state, levels),
        }
        let mut found = std::mem::replace(&mut self.found, outer);
        let Found { spans, exits, .. } = &mut self.remembered;
        let memo = Memo {
            spans: spans.len()..spans.len() + found.spans.len(),
            exits: exits.len()..exits.len() + found.exits.len(),
            worst: found.worst,
        };
        spans.extend_from_slice(&found.spans);
        exits.extend_from_slice(&found.exits);
        self.steps += (found.spans.len() + found.exits.len()) as u64;
        found.clear();
        self.spare.push(found);
        self.memos.insert((node, state), memo.clone());
        memo
    }

    #[inline]
    fn recall(&mut self, memo: Memo) {
        if let [first, rest @ ..] = &self.remembered.spans[memo.spans] {
            self.found.allow(first.guard, first.start, first.end);
            self.found.spans.extend_from_slice(rest);
        }
        self.found.exits.extend_from_slice(&self.remembered.exits[memo.exits]);
        self.found.worst = self.found.worst.max(memo.worst);
    }

    /// Descends in the state `callee` alone, and then in `caller` from wherever that can return.
    fn descend_apart(&mut self, node: u32, callee: u32, caller: u32, levels: u32) {
        let inner = self.memo(node, callee, levels);
        let ending = &self.explorer.facts(caller).ending;
        if !inner.spans.is_empty() {
            self.found.worst = add_costs(inner.worst, ending.worst);
        }
        for &guard in &*ending.guards {
            let spans = self.remembered.spans[inner.spans.clone()].iter();
            self.found.spans.extend(spans.map(|span| Span { guard, ..*span }));
        }
        let count = self.found.spans.len();
        if self.explorer.facts(callee).exit.is_some() {
            self.descend(node, caller, levels);
        }
        for exit in inner.exits {
            let node = self.remembered.exits[exit].1;
            self.offer_exit(node, caller);
            self.descend(node, caller, levels);
        }
        if self.found.spans.len() > count {
            self.found.spans.sort();
            self.found.spans.dedup_by(|next, kept| {
                let joins = next.guard == kept.guard && next.start <= kept.end;
                kept.end = if joins { kept.end.max(next.end) } else { kept.end };
                joins
            });
        }
    }
}
