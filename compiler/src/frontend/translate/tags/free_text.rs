//! Free text that runs until one of some strings appears.
//!
//! The automaton is Aho and Corasick's: a state is the longest end of the text that could still
//! become a trigger. With the trigger `<f`, the text `a<<` is in the state `<`. Once a trigger is
//! complete the text is no longer free, and can only go on to the opening of a branch. A special
//! token steps through the automaton as its name would.

use super::Result;
use super::markers::SpecialToken;
use crate::base::grammar::{Expr, Graph, RangeSet};
use crate::base::{Code, Diagnostic, IdVec, define_id};
use crate::frontend::context::Context;
use std::collections::{BTreeMap, VecDeque};

/// What may follow a trigger.
#[derive(Clone, Copy)]
pub(super) struct TextBranch<'a> {
    /// It starts with a trigger.
    pub opening: &'a str,
    /// What follows the opening.
    pub rest: Expr,
    /// What may follow the opening instead, and then ends the whole.
    pub final_rest: Expr,
}

#[derive(Default)]
pub(super) struct FreeText<'a> {
    pub triggers: Vec<&'a str>,
    pub branches: Vec<TextBranch<'a>>,
    /// What the free text may not hold.
    pub excluded: Vec<&'a str>,
    /// The special tokens that may spell a part of an opening.
    pub specials: Vec<SpecialToken<'a>>,
    /// Whether those tokens may also stand in the free text.
    pub specials_are_free: bool,
    /// Whether free text resumes after a branch.
    pub resumes: bool,
    /// Whether the whole may end in free text.
    pub may_end: bool,
    /// What is a [tick](crate::base::grammar::ExprKind::Tick), if the text is counted.
    pub unit: Option<TextUnit>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum TextUnit {
    Character,
    /// There are at least as many of these as characters, and as tokens.
    Byte,
    /// A token that is whole characters and leaves no excluded string begun. Any other counts as
    /// its bytes, so the count is never too low.
    Token,
}

define_id! {
    /// A state of a [`TriggerAutomaton`]. It has the same number in the graph that is made of it.
    struct TriggerStateId;
}

/// The state in which no end of the text starts a trigger.
const START: TriggerStateId = TriggerStateId(0);

#[derive(Clone, Default)]
struct TriggerState {
    next: BTreeMap<char, TriggerStateId>,
    ends_trigger: bool,
    ends_excluded: bool,
    /// Whether the text is still free here. Then a character missing from `next` leads to [`START`].
    is_free: bool,
}

/// It starts as a trie of the triggers, the excluded strings and the openings.
struct TriggerAutomaton {
    states: IdVec<TriggerStateId, TriggerState>,
}

impl FreeText<'_> {
    pub fn build(&self, cx: &mut Context<'_>) -> Result<Expr> {
        let mut automaton = TriggerAutomaton { states: IdVec::filled(TriggerState::default(), 1) };
        for trigger in self.triggers.iter().filter(|text| !text.is_empty()) {
            let state = automaton.insert(trigger);
            automaton.states[state].ends_trigger = true;
        }
        for excluded in self.excluded.iter().filter(|text| !text.is_empty()) {
            let state = automaton.insert(excluded);
            automaton.states[state].ends_excluded = true;
        }
        let opened: Vec<_> =
            self.branches.iter().map(|branch| automaton.insert(branch.opening)).collect();
        automaton.complete(cx)?;

        let end = automaton.states.next_id();
        let mut graph = Graph { edges: Vec::new(), accepting: vec![end.0] };
        for (id, state) in automaton.states.enumerate() {
            self.add_edges(cx, &automaton, id, &mut graph);
            if state.is_free && self.may_end {
                graph.accepting.push(id.0);
            }
        }
        let after_branch = if self.resumes { START } else { end };
        for (branch, from) in self.branches.iter().zip(opened) {
            graph.edges.push((from.0, branch.rest, after_branch.0));
            graph.edges.push((from.0, branch.final_rest, end.0));
        }
        Ok(cx.grammar.graph(graph))
    }

    /// Adds the edges on characters and on special tokens that leave one state.
    fn add_edges(
        &self,
        cx: &mut Context<'_>,
        automaton: &TriggerAutomaton,
        from: TriggerStateId,
        graph: &mut Graph,
    ) {
        for (characters, to) in automaton.states[from].edges() {
            let character = cx.grammar.chars(&characters);
            let label = match self.unit {
                None => character,
                Some(TextUnit::Character) => cx.grammar.tick(character),
                Some(TextUnit::Byte | TextUnit::Token) => cx.grammar.ticked_bytes(&characters),
            };
            graph.edges.push((from.0, label, to.0));
        }
        if let (Some(TextUnit::Token), Some(vocabulary), START) = (self.unit, cx.vocabulary, from) {
            let is_plain = |&id: &u32| {
                let text = vocabulary.token_bytes(id).and_then(|bytes| str::from_utf8(bytes).ok());
                text.is_some_and(|text| {
                    !text.is_empty() && automaton.follow(START, text) == Some(START)
                })
            };
            let plain = RangeSet::of_values((0..vocabulary.len() as u32).filter(is_plain));
            let token = cx.grammar.tokens(plain);
            graph.edges.push((START.0, cx.grammar.tick(token), START.0));
        }
        for special in &self.specials {
            if let Some(to) = automaton.follow(from, special.name)
                && (to != START || self.specials_are_free)
            {
                graph.edges.push((from.0, special.expr(cx), to.0));
            }
        }
    }
}

impl TriggerState {
    /// The characters that lead to each next state.
    fn edges(&self) -> Vec<(RangeSet, TriggerStateId)> {
        let mut by_target: BTreeMap<TriggerStateId, String> = BTreeMap::new();
        for (&character, &to) in &self.next {
            by_target.entry(to).or_default().push(character);
        }
        let mut edges: Vec<_> =
            by_target.iter().map(|(&to, listed)| (RangeSet::of_chars(listed), to)).collect();
        if self.is_free {
            let listed = RangeSet::of_chars(&String::from_iter(self.next.keys()));
            edges.push((RangeSet::any_char().minus(&listed), START));
        }
        edges
    }
}

impl TriggerAutomaton {
    /// Adds `text` to the trie, and gives the state at its end.
    fn insert(&mut self, text: &str) -> TriggerStateId {
        let mut at = START;
        for character in text.chars() {
            let fresh = self.states.next_id();
            at = *self.states[at].next.entry(character).or_insert(fresh);
            if at == fresh {
                self.states.push(TriggerState::default());
            }
        }
        at
    }

    /// The state after `text`, if that can be written in the state `from`.
    fn follow(&self, from: TriggerStateId, text: &str) -> Option<TriggerStateId> {
        let mut at = from;
        for character in text.chars() {
            let state = &self.states[at];
            at = match state.next.get(&character) {
                Some(&next) => next,
                None if state.is_free => START,
                None => return None,
            };
        }
        Some(at)
    }

    /// Marks the states in which text is free, and gives each the edges of its longest proper
    /// suffix where it has none of its own. An excluded string leads to a dead end.
    fn complete(&mut self, cx: &Context<'_>) -> Result<()> {
        let dead_end = self.states.push(TriggerState::default());
        let mut edge_count = 0;
        // The search goes by length, so a state's suffix is complete before the state is reached.
        let mut queue = VecDeque::from([(START, None)]);
        while let Some((at, suffix)) = queue.pop_front() {
            let mut next = match suffix {
                Some(suffix) => self.states[suffix].next.clone(),
                None => BTreeMap::new(),
            };
            for (&character, &child) in &self.states[at].next {
                let child_suffix = next.get(&character).copied().unwrap_or(START);
                let TriggerState { ends_trigger, ends_excluded, .. } = self.states[child];
                // An excluded string that is a trigger too is there to be written.
                let target = if ends_trigger && child_suffix != dead_end {
                    child
                } else if ends_excluded || child_suffix == dead_end {
                    dead_end
                } else if self.states[child_suffix].ends_trigger {
                    child_suffix
                } else {
                    queue.push_back((child, Some(child_suffix)));
                    child
                };
                next.insert(character, target);
            }
            edge_count += next.len();
            self.states[at].next = next;
            self.states[at].is_free = true;
            cx.interrupt.check()?;
            if edge_count > cx.options.limits.states {
                let message = "the triggers and excluded strings need more states than the limit";
                return Err(Diagnostic::new(Code::TooManyStates, message));
            }
        }
        Ok(())
    }
}
