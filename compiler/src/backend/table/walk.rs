//! Walks the trie from one state of the automaton, with nothing known of the stack below.
//!
//! The walk goes depth first, and follows only the bytes that the state can take. At each node it
//! allows the tokens that end there, and notes whether the first frame can return there.
//!
//! Three things keep this far cheaper than the size of the vocabulary:
//!
//! - A subtree whose tokens all stay in a loop or chain of states is [taken whole](super::subtrees).
//! - What a large subtree gave from a state is remembered, because most states lead into the same
//!   few after a byte or two.
//! - Inside a call, the callee is walked alone, once for all its callers. Each caller is then
//!   walked only from the nodes at which the callee can return. What a common module gave is
//!   even [kept](super::shared_findings) for later compiles.

use super::annotated_dfa::{AnnotatedDfa, CallParts};
use super::findings::{KeptFindings, ReturnPoint, TokenRun, WalkFindings, WatchPoint};
use super::part::ModuleTable;
use super::shared_findings::{Shared, SharedFindings, SharedPosition};
use crate::backend::Thresholds;
use crate::backend::lexicon::ranks::RankSet;
use crate::backend::lexicon::trie::{ROOTS, Trie, TrieNode, TrieNodeId};
use crate::backend::lower::Lowered;
use crate::base::parallel::Metered;
use crate::base::{Id, Meter, Work};
use rustc_hash::FxHashMap;
use sgc_runtime::internal::automaton::{FIRST_TOKEN_SYMBOL, StateId, TokenClassId};
use sgc_runtime::internal::collection::Goal;
use sgc_runtime::internal::collection::contents::ContentsId;
use sgc_runtime::internal::cost::add_costs;
use sgc_runtime::internal::frame::Frame;
use sgc_runtime::internal::lazy_dfa::LazyStateId;
use sgc_runtime::internal::stack::StackId;
use sgc_runtime::internal::table::Guard;
use std::mem;
use std::ops::Range;
use std::sync::Arc;

/// For how many bytes from the start of a walk subtrees are remembered. Each level keeps its own
/// copy of the findings, so more levels would trade memory for fewer visits.
const MEMO_LEVELS: u32 = 3;
/// Past this many states the DFA and the memo start afresh. At up to 1 KiB each, they take 64 MiB.
const MAX_DFA_STATES: usize = 1 << 16;
/// The same for the items that the memo holds. At 20 bytes each, they take 160 MiB.
const MAX_MEMO_ITEMS: usize = 1 << 23;
/// The steps charged for moving one frame over a symbol, which takes far longer than the one step
/// of visiting a trie node.
const STEPS_PER_FRAME: usize = 32;

/// A walk has reached the work limit, or has been interrupted.
pub(super) struct Stopped;

/// A node of the trie, and the state that its prefix leads to.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct WalkPosition {
    node: TrieNodeId,
    state: LazyStateId,
}

/// The children of a node that are still to be visited, and the state at that node.
struct UnvisitedChildren {
    nodes: Range<TrieNodeId>,
    state: LazyStateId,
}

pub(super) struct TrieWalker<'a> {
    pub meter: Meter<'a>,
    thresholds: Thresholds,
    trie: &'a Trie,
    states: AnnotatedDfa<'a>,
    /// The tokens of each class that has been met.
    class_ranks: FxHashMap<TokenClassId, RankSet>,
    /// What lies below each position that has been remembered, as kept in `memo_store`.
    memo: FxHashMap<WalkPosition, KeptFindings>,
    memo_store: WalkFindings,
    /// What has been found in the current walk, or in the subtree that is being remembered.
    findings: WalkFindings,
    /// Empty findings, kept for their memory.
    spare_findings: Vec<WalkFindings>,
    /// What remains to be visited below each ancestor of the current node.
    unvisited: Vec<UnvisitedChildren>,
    /// Whether the walk's first frame ticks for each character, as a bounded string does.
    counts_text: bool,
}

impl<'a> TrieWalker<'a> {
    pub fn new(
        lowered: &'a Lowered,
        trie: &'a Trie,
        meter: Meter<'a>,
        thresholds: Thresholds,
    ) -> Self {
        Self {
            meter,
            trie,
            thresholds,
            states: AnnotatedDfa::new(lowered),
            class_ranks: FxHashMap::default(),
            memo: FxHashMap::default(),
            memo_store: WalkFindings::default(),
            findings: WalkFindings::default(),
            spare_findings: Vec::new(),
            unvisited: Vec::new(),
            counts_text: false,
        }
    }

    /// Makes space for this many states of the DFA.
    pub fn reserve(&mut self, count: usize) {
        self.states.dfa.reserve(count);
        self.states.known_facts.as_mut_vec().reserve(count);
    }

    /// If `state` is [open](super::open_states), the most that returning can cost after plain text.
    #[inline]
    pub fn cost_if_open(&mut self, state: StateId) -> Result<Option<u32>, Stopped> {
        if !self.is_wide(state) {
            return Ok(None);
        }
        self.bound_memory();
        let start = self.start_in(state);
        let cost = self.states.cost_if_open(start);
        if self.must_stop() { Err(Stopped) } else { Ok(cost) }
    }

    /// Whether the edges of `state` go all the way from a space to the last characters.
    #[inline]
    fn is_wide(&self, state: StateId) -> bool {
        const LAST_LEADING_BYTE: u16 = 0xF4;
        let edges = self.states.lowered.automaton.edges(state);
        edges.first().is_some_and(|edge| edge.lo <= b' '.into())
            && edges.last().is_some_and(|edge| edge.hi >= LAST_LEADING_BYTE)
    }

    /// The DFA's state for a walk from `state`, with its facts known.
    #[inline]
    fn start_in(&mut self, state: StateId) -> LazyStateId {
        let first_frame = self.states.first_frame(state);
        let start = self.states.dfa.state_of(&[first_frame]);
        self.states.facts(start);
        start
    }

    /// Walks on from each node of `overhang`. A walker that has stopped must not be used again,
    /// because it may have remembered part of a subtree as the whole.
    pub fn walk(
        &mut self,
        overhang: &[TrieNodeId],
        state: StateId,
    ) -> Result<&mut WalkFindings, Stopped> {
        self.bound_memory();
        self.findings.clear();
        let lowered = self.states.lowered;
        let Some(last_edge) = lowered.automaton.edges(state).last() else {
            return Ok(&mut self.findings);
        };

        self.counts_text = lowered.unit(state).counts_text;
        let start = self.start_in(state);
        let is_whole = overhang == ROOTS;
        let is_wide = is_whole && self.is_wide(state);
        let is_call = overhang.len() <= ROOTS.len() && self.states.only_call(state).is_some();
        for &node in overhang {
            let from = WalkPosition { node, state: start };
            if is_wide && self.allow_whole_subtree(&self.trie.nodes[node], start) {
                continue;
            }
            if is_call {
                let kept = self.remembered(from, MEMO_LEVELS);
                self.findings.add_kept(&self.memo_store, kept);
            } else {
                self.descend(from, MEMO_LEVELS);
            }
        }
        // A token can match as a whole only if none of its bytes has been matched.
        if last_edge.hi >= FIRST_TOKEN_SYMBOL && is_whole {
            self.take_token_classes(start);
        }

        self.meter.add(self.findings.item_count());
        if self.must_stop() {
            return Err(Stopped);
        }
        Ok(&mut self.findings)
    }

    /// The table's array of goals, which the guards of all walks so far refer to.
    pub fn into_goals(self) -> Vec<Goal> {
        self.states.collection_guards.goals
    }

    fn bound_memory(&mut self) {
        if self.states.dfa.state_count() > MAX_DFA_STATES
            || self.memo_store.item_count() > MAX_MEMO_ITEMS
        {
            self.states.clear();
            self.memo.clear();
            self.memo_store = WalkFindings::default();
        }
    }

    /// Charges the DFA's work. Once this is true, it stays true.
    #[inline]
    fn must_stop(&mut self) -> bool {
        self.meter.add(STEPS_PER_FRAME * self.states.dfa.take_frames_stepped());
        self.meter.is_exhausted() || self.meter.check_interrupt().is_err()
    }

    /// Allows the tokens that match as a whole from `start`.
    fn take_token_classes(&mut self, start: LazyStateId) {
        for range in self.states.lowered.automaton.token_ranges() {
            let (state, _) = self.states.dfa.step(start, range.class().symbol());
            if state == LazyStateId::DEAD {
                continue;
            }
            let ranks = self.class_ranks.entry(range.class());
            let ranks = ranks.or_insert_with(|| self.trie.ranks_of_range(range.lo, range.hi));
            let ending = &self.states.facts(state).ending;
            self.findings.note_cost(ending.worst_cost);
            for &guard in ending.guards.iter() {
                for range in ranks.ranges() {
                    self.findings.allow(guard, range);
                }
            }
        }
    }

    /// Finds what lies below `from`. Only the `memo_levels` that are remembered use recursion, so a
    /// long token cannot overflow the call stack.
    fn descend(&mut self, from: WalkPosition, memo_levels: u32) {
        let trie = self.trie;
        let outer_ancestors = self.unvisited.len();
        let mut children = self.children_of(&trie.nodes[from.node], from.state);
        loop {
            let bytes = trie.last_bytes.range(children.nodes.clone());
            let Some(live) = self.states.dfa.first_live(children.state, bytes) else {
                if self.unvisited.len() == outer_ancestors {
                    return;
                }
                children = self.unvisited.pop().expect("this call has pushed an ancestor");
                continue;
            };
            let child =
                WalkPosition { node: children.nodes.start.plus(live.position), state: live.target };
            children.nodes.start = child.node.plus(1);

            let node = &trie.nodes[child.node];
            self.allow_own_tokens(child);
            // A module knows its own shortcuts, so they are not looked for again with each caller.
            let asks_module = memo_levels > 0 && self.states.known_facts[child.state].calls_module;
            if node.child_count() == 0
                || !asks_module && self.allow_whole_subtree(node, child.state)
            {
                continue;
            }
            self.note_return(child);
            if self.must_stop() {
                self.unvisited.truncate(outer_ancestors);
                return;
            }
            if memo_levels > 0 && node.token_count_below() >= self.thresholds.memo_tokens {
                let kept = self.remembered(child, memo_levels - 1);
                self.findings.add_kept(&self.memo_store, kept);
            } else {
                self.unvisited.push(children);
                children = self.children_of(node, child.state);
            }
        }
    }

    /// The children of `node`, which are charged for as if all were visited.
    #[inline]
    fn children_of(&mut self, node: &TrieNode, state: LazyStateId) -> UnvisitedChildren {
        self.meter.add(node.child_count());
        UnvisitedChildren { nodes: node.children(), state }
    }

    /// Allows the tokens that end at `position`, and notes if a separator has led there. This also
    /// makes the facts of its state known.
    #[inline]
    fn allow_own_tokens(&mut self, position: WalkPosition) {
        let facts = self.states.facts(position.state);
        if let Some(is_in_first_frame) = facts.follows_separator {
            self.findings.watch_points.push(WatchPoint { node: position.node, is_in_first_frame });
        }
        let ending = &facts.ending;
        let node = &self.trie.nodes[position.node];
        if !node.is_token() {
            return;
        }
        self.findings.note_cost(ending.worst_cost);
        for &guard in ending.guards.iter() {
            let guard = match guard {
                Guard::Room { ticks: ticks @ 1.. } if self.counts_text => per_char(ticks, node),
                _ => guard,
            };
            self.findings.allow(guard, node.own_ranks());
        }
    }

    /// Allows all the tokens below `node` at once, or says that this cannot be done.
    #[inline]
    fn allow_whole_subtree(&mut self, node: &TrieNode, state: LazyStateId) -> bool {
        if node.child_count() == 0 {
            return true;
        }
        let Some(whole) = self.states.take_whole(state, node) else { return false };
        self.findings.note_cost(whole.worst_cost);
        for &guard in self.states.facts(state).ending.guards.iter() {
            let guard = match guard {
                Guard::Room { ticks } if whole.ticks_per_char => per_char(ticks, node),
                _ => guard,
            };
            self.findings.allow(guard, node.ranks_below());
        }
        true
    }

    /// Records that the first frame can return at `position`, if it can, and if some token there
    /// could go on in a frame below.
    #[inline]
    fn note_return(&mut self, position: WalkPosition) {
        let WalkPosition { node, state } = position;
        let Some(returning) = &self.states.facts(state).returning else { return };
        let next_bytes = self.trie.next_bytes(&self.trie.nodes[node]);
        if next_bytes.iter().any(|&byte| returning.follow.contains(byte.into())) {
            let points = returning.guards.iter().map(|&guard| ReturnPoint { guard, node });
            self.findings.return_points.extend(points);
        }
    }

    /// What lies below `from`, which is worked out only the first time.
    fn remembered(&mut self, from: WalkPosition, memo_levels: u32) -> KeptFindings {
        if let Some(kept) = self.memo.get(&from) {
            return kept.clone();
        }
        if let Some(shared) = self.found_in_module(from) {
            let kept = self.memo_store.keep(&shared.value);
            self.memo.insert(from, kept.clone());
            self.meter.add(shared.steps as usize);
            return kept;
        }
        let empty = self.spare_findings.pop().unwrap_or_default();
        let outer_findings = mem::replace(&mut self.findings, empty);
        match self.states.split_call(from.state) {
            Some(call) => self.descend_in_call(from.node, call, memo_levels),
            None => self.descend(from, memo_levels),
        }
        let mut findings = mem::replace(&mut self.findings, outer_findings);

        let kept = self.memo_store.keep(&findings);
        self.memo.insert(from, kept.clone());
        self.meter.add(findings.item_count());
        findings.clear();
        self.spare_findings.push(findings);
        kept
    }

    /// What lies below `from`, if its one frame is in a common module.
    fn found_in_module(&mut self, from: WalkPosition) -> Option<Shared> {
        let [head @ Frame { below: StackId::EMPTY, contents: ContentsId::NONE, .. }] =
            self.states.dfa.heads(from.state)[..]
        else {
            return None;
        };
        let placed = self.states.lowered.module_of(head.state)?;
        let shared = ModuleTable::of(&placed.module).findings.as_ref()?;
        let state = StateId::from_index(head.state.index() - placed.first_state.index());
        let position = (from.node, Frame { state, ..head });
        Some(shared.get(position).unwrap_or_else(|| self.walk_in_module(shared, position)))
    }

    #[inline(never)]
    fn walk_in_module(&self, shared: &SharedFindings, position: SharedPosition) -> Shared {
        let meter = self.meter.allowance().meter(Work::Table);
        let mut walker = TrieWalker::new(&shared.lowered, self.trie, meter, self.thresholds);
        let (node, frame) = position;
        let state = walker.states.dfa.state_of(&[frame]);
        walker.states.facts(state);
        if !walker.allow_whole_subtree(&self.trie.nodes[node], state) {
            walker.descend(WalkPosition { node, state }, MEMO_LEVELS);
        }
        walker.meter.add(walker.findings.item_count());
        if walker.must_stop() {
            // These findings are not whole. Their steps stop the walk that asked for them.
            let steps = self.meter.steps_left().saturating_add(1).min(u64::MAX / 4);
            return Arc::new(Metered { value: WalkFindings::default(), steps });
        }
        let found = Arc::new(Metered { steps: walker.meter.steps(), value: walker.findings });
        shared.keep(position, &found);
        found
    }

    /// Descends in the callee alone, and then in the caller from wherever the callee can return.
    /// The findings must be empty.
    fn descend_in_call(&mut self, node: TrieNodeId, call: CallParts, memo_levels: u32) {
        let in_callee = self.remembered(WalkPosition { node, state: call.callee }, memo_levels);

        self.findings.watch_points.extend(&self.memo_store.watch_points[in_callee.watch_points]);

        // A token that ends in the callee leaves the caller waiting, so it has the caller's guards.
        let ending = &self.states.facts(call.caller).ending;
        let callee_runs = &self.memo_store.runs[in_callee.runs];
        if !callee_runs.is_empty() {
            self.findings.worst_cost = add_costs(in_callee.worst_cost, ending.worst_cost);
        }
        for &guard in ending.guards.iter() {
            self.findings.runs.extend(callee_runs.iter().map(|run| TokenRun { guard, ..*run }));
        }

        let runs_before = self.findings.runs.len();
        if self.states.facts(call.callee).returning.is_some() {
            self.descend(WalkPosition { node, state: call.caller }, memo_levels);
        }
        for index in in_callee.return_points {
            let node = self.memo_store.return_points[index].node;
            let returned = WalkPosition { node, state: call.caller };
            self.note_return(returned);
            self.descend(returned, memo_levels);
        }
        if self.findings.runs.len() > runs_before {
            self.findings.join_runs();
        }
    }
}

/// Restates a need for `ticks` at `node` by the character, so that tokens of all lengths share it.
#[inline]
fn per_char(ticks: u32, node: &TrieNode) -> Guard {
    Guard::PerChar { ticks: ticks as i32 - node.chars as i32 }
}
