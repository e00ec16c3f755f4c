//! The lazy DFA that walks run on, with what a walk needs to know of each of its states.
//!
//! A walk starts from one frame over an empty stack, which stands for the unknown frames below.
//! That frame is the walk's *first frame*. Facts are worked out when a state is first asked about.

use super::collection_guards::CollectionGuards;
use super::guards;
use super::open_states::Openness;
use super::subtrees::TextFacts;
use crate::backend::lower::{Lowered, SymbolSet};
use crate::base::{Id, IdVec};
use sgc_runtime::internal::automaton::{Call, EdgeTarget, StateCost, StateId};
use sgc_runtime::internal::cost::{NEVER, add_costs};
use sgc_runtime::internal::frame::Frame;
use sgc_runtime::internal::lazy_dfa::{LazyDfa, LazyStateId};
use sgc_runtime::internal::stack::{StackId, StacksEnd};
use sgc_runtime::internal::stepper::Stepper;
use sgc_runtime::internal::table::Guard;
use std::rc::Rc;

/// What it means for a token to end with certain frames on the stack.
#[derive(Clone)]
pub(super) struct TokenEnding {
    /// The token is allowed if any of these holds.
    pub guards: Rc<[Guard]>,
    /// The most that returning from the walk's first frame can then cost.
    pub worst_cost: u32,
}

/// How a state can return from the walk's first frame.
pub(super) struct ReturnFacts {
    /// It can return if any of these holds.
    pub guards: Vec<Guard>,
    /// The symbols that can come next in the frames below.
    pub follow: SymbolSet,
}

pub(super) struct StateFacts {
    pub ending: TokenEnding,
    /// Absent if the state cannot return, or if nothing can come after that.
    pub returning: Option<Box<ReturnFacts>>,
    pub text: TextFacts,
    pub openness: Openness,
    /// Whether it can be [split](AnnotatedDfa::split_call) into a module's state and its caller.
    pub calls_module: bool,
    /// Present if a separator of distinct members has just been read. It says whether only the
    /// walk's first frame has read one.
    pub follows_separator: Option<bool>,
}

/// A state with one head that was called during the walk, or that can only make one call, taken
/// apart.
pub(super) struct CallParts {
    /// The state of that head alone, as if a walk had started in it.
    pub callee: LazyStateId,
    /// The state that it returns to.
    pub caller: LazyStateId,
}

pub(super) struct AnnotatedDfa<'a> {
    pub lowered: &'a Lowered,
    pub dfa: LazyDfa<'a>,
    /// The facts of the first states of `dfa`. [`facts`](Self::facts) adds those of later ones.
    pub known_facts: IdVec<LazyStateId, StateFacts>,
    pub collection_guards: CollectionGuards,
    /// The endings of the first stacks of `dfa`.
    stack_endings: IdVec<StackId, TokenEnding>,
    empty_stack_ending: TokenEnding,
    /// Space for the heads of a state.
    heads: Vec<Frame>,
}

impl<'a> AnnotatedDfa<'a> {
    pub fn new(lowered: &'a Lowered) -> Self {
        Self {
            lowered,
            dfa: LazyDfa::new(&lowered.automaton, Stepper::default()),
            known_facts: IdVec::default(),
            collection_guards: CollectionGuards::default(),
            stack_endings: IdVec::default(),
            empty_stack_ending: TokenEnding { guards: [Guard::ALWAYS].into(), worst_cost: 0 },
            heads: Vec::new(),
        }
    }

    /// Forgets every state and stack.
    pub fn clear(&mut self) {
        self.dfa.clear();
        self.dfa.stepper.stacks.truncate(StacksEnd::default());
        self.known_facts.as_mut_vec().clear();
        self.stack_endings.as_mut_vec().clear();
    }

    /// The frame in `state` that stands for every count and all contents.
    pub fn first_frame(&mut self, state: StateId) -> Frame {
        match self.lowered.automaton.state(state).cost() {
            StateCost::Fixed(_) => Frame::uncounted(state),
            StateCost::Counted(_) => Frame::with_unknown_count(state),
            StateCost::Collected(_) => {
                let contents = self.dfa.stepper.stacks.contents.unknown();
                Frame { contents, ..Frame::uncounted(state) }
            }
        }
    }

    #[inline]
    pub fn facts(&mut self, state: LazyStateId) -> &StateFacts {
        if self.known_facts.try_get(state).is_none() {
            self.work_out_facts_through(state);
        }
        &self.known_facts[state]
    }

    #[inline(never)]
    fn work_out_facts_through(&mut self, last: LazyStateId) {
        // A stack refers only to earlier ones, whose endings are known by then.
        let end_of_stacks = self.dfa.stepper.stacks.next_id();
        for stack in StackId::each_in(self.stack_endings.next_id()..end_of_stacks) {
            let stacks = &self.dfa.stepper.stacks;
            let ending = match stacks.top(stack) {
                Some(frame) => self.frame_ending(&frame),
                None => any_of(stacks.members(stack).map(|member| self.stack_ending(member))),
            };
            self.stack_endings.push(ending);
        }
        let mut heads = std::mem::take(&mut self.heads);
        for state in LazyStateId::each_in(self.known_facts.next_id()..last.plus(1)) {
            heads.clear();
            heads.extend(self.dfa.heads(state));
            let ending = any_of(heads.iter().map(|head| self.frame_ending(head)));
            let returning = self.return_facts(&heads);
            let text = TextFacts::new(returning.as_deref());
            let follows_separator = self.follows_separator(&heads);
            let (openness, calls_module) = (Openness::Unknown, self.calls_module(&heads));
            self.known_facts.push(StateFacts {
                ending,
                returning,
                text,
                openness,
                calls_module,
                follows_separator,
            });
        }
        self.heads = heads;
    }

    /// See [`StateFacts::follows_separator`].
    fn follows_separator(&self, heads: &[Frame]) -> Option<bool> {
        let collections = self.lowered.automaton.collections();
        if !collections.has_distinct_members() {
            return None;
        }
        let is_after_separator = |head: &&Frame| {
            self.lowered.unit(head.state).collection.as_ref().is_some_and(|facts| {
                facts.after_separator == Some(head.state)
                    && collections.collection(facts.id).has_distinct_members()
            })
        };
        let contents = &self.dfa.stepper.stacks.contents;
        let is_first_frame = |head: &Frame| contents.goals_reached(head.contents).is_some();
        heads.iter().filter(is_after_separator).map(is_first_frame).min()
    }

    /// The guards of a token that leaves `frame` as it is, if the frame's contents are unknown.
    fn guards_on_contents(&mut self, frame: &Frame) -> Option<Rc<[Guard]>> {
        let path = self.dfa.stepper.stacks.contents.goals_reached(frame.contents)?;
        Some(self.collection_guards.for_token(self.lowered, path, frame.state))
    }

    fn stack_ending(&self, stack: StackId) -> TokenEnding {
        self.stack_endings.try_get(stack).unwrap_or(&self.empty_stack_ending).clone()
    }

    fn frame_ending(&mut self, frame: &Frame) -> TokenEnding {
        let automaton = &self.lowered.automaton;
        // Only the walk's first frame can have an unknown count, so it alone gives the guard.
        if frame.count_is_unknown()
            && let Some(costs) = automaton.tick_costs(frame.state)
        {
            let guard = guards::for_finishing(frame, costs, self.lowered.unit(frame.state));
            let finite_costs = costs.listed.iter().copied().filter(|&cost| cost != NEVER);
            let worst_cost = finite_costs.max().unwrap_or(0);
            return TokenEnding { guards: [guard].into(), worst_cost };
        }
        let own_cost = self.dfa.stepper.stacks.frame_cost(automaton, frame);
        if let Some(guards) = self.guards_on_contents(frame) {
            return TokenEnding { guards, worst_cost: own_cost };
        }
        let below = self.stack_ending(frame.below);
        TokenEnding { worst_cost: add_costs(below.worst_cost, own_cost), ..below }
    }

    fn return_facts(&mut self, heads: &[Frame]) -> Option<Box<ReturnFacts>> {
        let automaton = &self.lowered.automaton;
        if !heads.iter().any(|head| automaton.can_return(head)) {
            return None;
        }
        let mut facts = ReturnFacts { guards: Vec::new(), follow: SymbolSet::default() };
        for frame in self.dfa.stepper.active_frames(automaton, heads).to_vec() {
            let is_first_frame =
                self.dfa.stepper.stacks.members(frame.below).any(|stack| stack == StackId::EMPTY);
            if automaton.can_return(&frame) && is_first_frame {
                let unit = self.lowered.unit(frame.state);
                facts.follow.absorb(&unit.follow);
                match self.guards_on_contents(&frame) {
                    Some(guards) => facts.guards.extend_from_slice(&guards),
                    None => facts.guards.push(guards::for_returning(&frame, unit)),
                }
            }
        }
        if facts.follow.is_empty() { None } else { Some(Box::new(facts)) }
    }

    /// Takes `state` apart, if it has one head, and that can only make one call or has one frame
    /// directly below it.
    pub fn split_call(&mut self, state: LazyStateId) -> Option<CallParts> {
        let [head] = self.dfa.heads(state)[..] else { return None };
        let (callee, caller) = match self.only_call(head.state) {
            Some(call) => {
                (Frame::called(call, StackId::EMPTY), Frame { state: call.resume, ..head })
            }
            None => {
                (Frame { below: StackId::EMPTY, ..head }, self.dfa.stepper.stacks.top(head.below)?)
            }
        };
        Some(CallParts {
            callee: self.dfa.state_of(&[callee]),
            caller: self.dfa.state_of(&[caller]),
        })
    }

    /// The call that every edge of `state` makes, if the state does nothing else and its frame
    /// can always finish afterwards. An entry is passed over, since a chain of those can be long.
    pub fn only_call(&self, id: StateId) -> Option<&'a Call> {
        let automaton = &self.lowered.automaton;
        let (first, others) = automaton.edges(id).split_first()?;
        let EdgeTarget::Call(call) = first.action.target() else { return None };
        let call = automaton.call(call);
        let is_alone = !automaton.state(id).returns()
            && !automaton.state(id).is_entry()
            && call.resume != Call::TAIL
            && automaton.state(call.resume).always_finishes()
            && others.iter().all(|edge| edge.action == first.action);
        is_alone.then_some(call)
    }

    /// See [`StateFacts::calls_module`].
    fn calls_module(&self, heads: &[Frame]) -> bool {
        let [head] = heads else { return false };
        let is_imported = |state: StateId| state.index() >= self.lowered.root.state_count();
        match self.only_call(head.state) {
            Some(call) => is_imported(call.entry),
            None => is_imported(head.state) && self.dfa.stepper.stacks.top(head.below).is_some(),
        }
    }
}

/// The ending of a choice between frames. Which is the cheapest can depend on the guards, so the
/// bound on the cost is that of the dearest.
fn any_of(mut endings: impl Iterator<Item = TokenEnding>) -> TokenEnding {
    let Some(mut all) = endings.next() else {
        return TokenEnding { guards: [].into(), worst_cost: 0 };
    };
    for ending in endings {
        all.worst_cost = all.worst_cost.max(ending.worst_cost);
        if all.guards != ending.guards {
            let mut guards = [&all.guards[..], &ending.guards].concat();
            guards.sort_unstable();
            // Whoever has room for more ticks has room for fewer, so the least is enough.
            guards.dedup_by(|later, earlier| match (*earlier, *later) {
                (Guard::Room { .. }, Guard::Room { .. }) => true,
                (earlier, later) => earlier == later,
            });
            all.guards = guards.into();
        }
    }
    all
}
