//! Finds the *open* states: those that take any plain text, wherever it leads them.
//!
//! In a key of an object that takes undeclared keys, each letter may lead somewhere else, but no
//! plain character is ever refused. So the whole of the trie's first root is allowed there.
//!
//! One reading that takes the text is enough. So a search follows a single head, and has no regard
//! for returns: what a token could do in the frames below adds nothing once it is allowed.

use super::annotated_dfa::AnnotatedDfa;
use rustc_hash::FxHashSet;
use sgc_runtime::internal::automaton::{Action, EdgeTarget, StateId, Symbol, UNBOUNDED};
use sgc_runtime::internal::cost::add_costs;
use sgc_runtime::internal::frame::Frame;
use sgc_runtime::internal::lazy_dfa::LazyStateId;
use sgc_runtime::internal::table::Guard;

/// How many states beyond twice the automaton's one search may visit. Calls can make ever new ones.
const EXTRA_STATES_VISITED: usize = 64;

/// Where a text stands in the UTF-8 of a plain character.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Phase {
    Between,
    OneLeft,
    TwoLeft,
    ThreeLeft,
    AfterE0,
    AfterEd,
    AfterF0,
    AfterF4,
}

impl Phase {
    /// The ranges of bytes that may come next, and where each leads.
    fn moves(self) -> &'static [(u8, u8, Self)] {
        match self {
            Self::Between => &[
                (b' ', b'!', Self::Between),
                (b'#', b'[', Self::Between),
                (b']', 0x7F, Self::Between),
                (0xC2, 0xDF, Self::OneLeft),
                (0xE0, 0xE0, Self::AfterE0),
                (0xE1, 0xEC, Self::TwoLeft),
                (0xED, 0xED, Self::AfterEd),
                (0xEE, 0xEF, Self::TwoLeft),
                (0xF0, 0xF0, Self::AfterF0),
                (0xF1, 0xF3, Self::ThreeLeft),
                (0xF4, 0xF4, Self::AfterF4),
            ],
            Self::OneLeft => &[(0x80, 0xBF, Self::Between)],
            Self::TwoLeft => &[(0x80, 0xBF, Self::OneLeft)],
            Self::ThreeLeft => &[(0x80, 0xBF, Self::TwoLeft)],
            Self::AfterE0 => &[(0xA0, 0xBF, Self::OneLeft)],
            Self::AfterEd => &[(0x80, 0x9F, Self::OneLeft)],
            Self::AfterF0 => &[(0x90, 0xBF, Self::TwoLeft)],
            Self::AfterF4 => &[(0x80, 0x8F, Self::TwoLeft)],
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Openness {
    Unknown,
    /// A search has reached it in this phase, and is not over. That search may split calls, or not.
    Searching(Phase, bool),
    /// It is open in this phase, and no plain text leads from it to a higher cost.
    Open(Phase, u32),
    /// It is not open, or a search that reached it has failed.
    Closed,
}

/// A search for a state that is not open, among those that plain text leads to.
struct Search {
    reached: Vec<(LazyStateId, Phase)>,
    /// The calls on characters beyond ASCII that have been followed. The states of a key share one.
    long_calls: FxHashSet<(Frame, Action)>,
    worst_cost: u32,
    /// Whether a callee may be searched on its own. A search for one does not do so in turn.
    may_split: bool,
}

impl AnnotatedDfa<'_> {
    /// If `state` is open, the most that returning can cost after plain text. Its facts must be known.
    #[inline]
    pub fn cost_if_open(&mut self, state: LazyStateId) -> Option<u32> {
        self.cost_if_open_in(state, Phase::Between, true)
    }

    #[inline]
    fn cost_if_open_in(
        &mut self,
        state: LazyStateId,
        phase: Phase,
        may_split: bool,
    ) -> Option<u32> {
        if self.known_facts[state].openness == Openness::Unknown {
            self.search(state, phase, may_split);
        }
        match self.known_facts[state].openness {
            Openness::Open(known_phase, cost) if known_phase == phase => Some(cost),
            _ => None,
        }
    }

    /// Settles the openness of `start`, and of all the states that are met on the way.
    #[inline(never)]
    fn search(&mut self, start: LazyStateId, phase: Phase, may_split: bool) {
        if self.dfa.heads(start).len() > 1 {
            let cost = self.dfa.heads(start).to_vec().into_iter().find_map(|head| {
                let alone = self.dfa.state_of(&[head]);
                self.facts(alone);
                self.cost_if_open_in(alone, phase, may_split)
            });
            self.known_facts[start].openness =
                cost.map_or(Openness::Closed, |cost| Openness::Open(phase, cost));
            return;
        }
        let mut search = Search {
            reached: Vec::new(),
            long_calls: FxHashSet::default(),
            worst_cost: 0,
            may_split,
        };
        let most_states = 2 * self.lowered.automaton.state_count() + EXTRA_STATES_VISITED;
        let mut is_open = self.reach(start, phase, &mut search);
        let mut done = 0;
        while is_open && let Some(&(state, phase)) = search.reached.get(done) {
            is_open = done < most_states && self.follow_moves(state, phase, &mut search);
            done += 1;
        }
        for (state, phase) in search.reached {
            self.known_facts[state].openness =
                if is_open { Openness::Open(phase, search.worst_cost) } else { Openness::Closed };
        }
    }

    /// Adds `state` to the search, and says whether it can still be open.
    fn reach(&mut self, state: LazyStateId, phase: Phase, search: &mut Search) -> bool {
        match self.facts(state).openness {
            Openness::Unknown => {}
            // The search for a callee cannot count on the outcome of the one that it is part of.
            Openness::Searching(known_phase, may_split) => {
                return known_phase == phase && may_split == search.may_split;
            }
            Openness::Open(known_phase, cost) => {
                search.worst_cost = search.worst_cost.max(cost);
                return known_phase == phase;
            }
            Openness::Closed => return false,
        }
        let facts = &mut self.known_facts[state];
        facts.openness = Openness::Searching(phase, search.may_split);
        search.reached.push((state, phase));
        search.worst_cost = search.worst_cost.max(facts.ending.worst_cost);
        *facts.ending.guards == [Guard::ALWAYS]
            && facts.follows_separator.is_none()
            && self.dfa.heads(state).iter().all(|head| head.need == 0 && head.room == UNBOUNDED)
    }

    /// The state of one head of `target`. One that has stayed in the frame of `source` is best, since
    /// calls could go on making new states.
    fn one_head_of(&mut self, target: LazyStateId, source: LazyStateId) -> Option<LazyStateId> {
        let heads = self.dfa.heads(target);
        if heads.len() == 1 {
            return Some(target);
        }
        let below = self.dfa.heads(source)[0].below;
        let head = *heads.iter().find(|head| head.below == below).or(heads.first())?;
        Some(self.dfa.state_of(&[head]))
    }

    /// If one call takes all the characters beyond ASCII in `state`, all that decides where they lead.
    fn call_for_long_characters(&self, state: LazyStateId) -> Option<(Frame, Action)> {
        let [head] = self.dfa.heads(state)[..] else { return None };
        let automaton = &self.lowered.automaton;
        let edge = automaton.edges(head.state).last()?;
        let takes_all = edge.lo <= 0xC2 && edge.hi >= 0xF4 && edge.action.is_sole();
        let is_call = matches!(edge.action.target(), EdgeTarget::Call(_));
        let frame = Frame { state: StateId::START, ..head };
        (takes_all && is_call && !automaton.state(head.state).returns())
            .then_some((frame, edge.action))
    }

    /// Reaches all that one byte of plain text leads to from `state`.
    fn follow_moves(&mut self, state: LazyStateId, phase: Phase, search: &mut Search) -> bool {
        // The caller of an open callee makes no difference.
        if search.may_split
            && self.known_facts[state].calls_module
            && let Some(call) = self.split_call(state)
        {
            self.facts(call.callee);
            if let Some(cost) = self.cost_if_open_in(call.callee, phase, false) {
                let cost = add_costs(cost, self.facts(call.caller).ending.worst_cost);
                search.worst_cost = search.worst_cost.max(cost);
                return true;
            }
        }
        let mut moves = phase.moves();
        if phase == Phase::Between
            && let Some(call) = self.call_for_long_characters(state)
            && !search.long_calls.insert(call)
        {
            moves = &moves[..moves.partition_point(|(lo, ..)| lo.is_ascii())];
        }
        for &(lo, hi, next_phase) in moves {
            let mut byte = Symbol::from(lo);
            while byte <= hi.into() {
                let (target, alike) = self.dfa.step(state, byte);
                let Some(target) = self.one_head_of(target, state) else { return false };
                if !self.reach(target, next_phase, search) {
                    return false;
                }
                byte = alike.hi.saturating_add(1);
            }
        }
        true
    }
}
