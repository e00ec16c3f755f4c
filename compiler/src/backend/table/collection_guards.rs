//! Chooses the guards of tokens that begin inside a collection.
//!
//! Such a walk does not know the frame's contents, so it takes every mark and records the goals
//! that it reached. The guard asks that the real contents admit those goals in turn, and then some
//! goal of the state in which the token ends. Most of that goes without saying: in an object that
//! takes undeclared keys, only the tokens that finish a declared key need a guard at all.

use crate::backend::lower::{CollectionFacts, Lowered};
use rustc_hash::FxHashMap;
use sgc_runtime::internal::automaton::{StateCost, StateId};
use sgc_runtime::internal::collection::Goal;
use sgc_runtime::internal::table::Guard;
use std::rc::Rc;

#[derive(Default)]
pub(super) struct CollectionGuards {
    /// The table's array of goals.
    pub goals: Vec<Goal>,
    /// Where each path begins in that array.
    paths: FxHashMap<Vec<Goal>, u32>,
    /// The first state met that has each set of goals ahead. It stands for the others in guards.
    states: FxHashMap<Vec<Goal>, StateId>,
}

impl CollectionGuards {
    /// The guards for a token that reaches the goals of `path` and ends in `state`. It is allowed if
    /// any of them holds.
    pub fn for_token(
        &mut self,
        lowered: &Lowered,
        mut path: Vec<Goal>,
        state: StateId,
    ) -> Rc<[Guard]> {
        let Some(facts) = &lowered.unit(state).collection else { return [Guard::ALWAYS].into() };
        let rules = lowered.automaton.collections().rules(facts.id);
        path.retain(|&goal| !changes_nothing(goal, facts, rules.collection.min_size));
        let ahead = goals_to_check(lowered, state);
        let guard = match (&path[..], &ahead[..]) {
            ([], []) => Guard::ALWAYS,
            (&[goal], []) | ([], &[goal]) => Guard::Admits { goal },
            ([], _) => {
                // Nearly all of a vocabulary can begin an undeclared key. A guard of their own keeps
                // those tokens together, as one of the vocabulary's common sets.
                let is_distinct =
                    |goal: &Goal| rules.member(*goal).is_some_and(|m| m.is_distinct());
                let distinct = ahead.iter().copied().filter(is_distinct).take(1);
                let mut guards: Vec<_> = distinct.map(|goal| Guard::Admits { goal }).collect();
                guards.push(Guard::Reaches { state: self.state_with(ahead, state) });
                return guards.into();
            }
            // The start stands for any state that needs no check.
            (_, []) => Guard::After { path: self.path(path), state: StateId::START },
            _ => Guard::After { path: self.path(path), state: self.state_with(ahead, state) },
        };
        [guard].into()
    }

    fn state_with(&mut self, goals: Vec<Goal>, state: StateId) -> StateId {
        *self.states.entry(goals).or_insert(state)
    }

    fn path(&mut self, path: Vec<Goal>) -> u32 {
        *self.paths.entry(path).or_insert_with_key(|path| {
            let start = self.goals.len() as u32;
            self.goals.extend(path);
            self.goals.push(Goal::NONE);
            start
        })
    }
}

/// Whether `goal` is always admitted, and has no say in which goals are admitted after it.
fn changes_nothing(goal: Goal, facts: &CollectionFacts, min_size: u32) -> bool {
    facts.always_admitted.contains(&goal) && (goal == Goal::SEPARATOR || min_size == 0)
}

/// The goals of which one has to be admitted in `state`, or none if one always is.
fn goals_to_check(lowered: &Lowered, state: StateId) -> Vec<Goal> {
    let state = lowered.automaton.state(state);
    match state.cost() {
        StateCost::Collected(outlook) if state.is_selective() => {
            let routes = lowered.automaton.collections().routes(outlook);
            routes.iter().map(|route| route.goal).collect()
        }
        _ => Vec::new(),
    }
}
