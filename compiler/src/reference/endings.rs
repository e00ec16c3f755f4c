//! Finds a short way to end a text, with no regard to repeated values. It only guides the
//! [search](super::search), whose answers do not depend on it.

use super::earley::{EarleyChart, EarleyItem, EarleyOrigin, EarleySetId};
use super::nfa::{ExprNfaId, ExprNfaLabel, ExprNfaState, ExprNfas};
use crate::base::IdVec;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeSet;

/// The shortest text from each state of each automaton to its end, if one is known.
type StateEndings = IdVec<ExprNfaId, IdVec<ExprNfaState, Option<Vec<u8>>>>;

pub(super) struct ShortEndings {
    of_states: StateEndings,
    of_sets: FxHashMap<EarleySetId, Vec<u8>>,
}

impl ShortEndings {
    pub fn new(automata: &ExprNfas) -> Self {
        let mut of_states = StateEndings::default();
        for automaton in automata.iter() {
            let id = of_states.push(IdVec::filled(None, automaton.edges.len()));
            of_states[id][ExprNfaState::END] = Some(Vec::new());
        }
        while shorten(&mut of_states, automata) {}
        Self { of_states, of_sets: FxHashMap::default() }
    }

    /// A short text that ends `set`. Whole tokens are left out of it.
    pub fn of_set(&mut self, chart: &EarleyChart, set: EarleySetId) -> &[u8] {
        self.of_sets.entry(set).or_insert_with(|| shortest_ending(&self.of_states, chart, set))
    }
}

/// Tries every edge once, and says whether any gave a shorter ending.
fn shorten(endings: &mut StateEndings, automata: &ExprNfas) -> bool {
    let mut has_changed = false;
    for (id, automaton) in automata.enumerate().rev() {
        for (from, edges) in automaton.edges.enumerate().rev() {
            for edge in edges {
                let first = match &edge.label {
                    ExprNfaLabel::Bytes(bytes) => Some(&bytes[..1]),
                    ExprNfaLabel::CommaBeforeNewValue => Some(&b","[..]),
                    ExprNfaLabel::Call(callee) => endings[*callee][ExprNfaState::START].as_deref(),
                    _ => Some(&[][..]),
                };
                let (Some(first), Some(rest)) = (first, &endings[id][edge.to]) else { continue };
                let known = &endings[id][from];
                if known.as_ref().is_none_or(|known| first.len() + rest.len() < known.len()) {
                    endings[id][from] = Some([first, rest].concat());
                    has_changed = true;
                }
            }
        }
    }
    has_changed
}

/// Dijkstra's algorithm, from the items of `set` out through their callers.
fn shortest_ending(endings: &StateEndings, chart: &EarleyChart, set: EarleySetId) -> Vec<u8> {
    if chart.is_complete(set) {
        return Vec::new();
    }
    let ended = |text: &[u8], item: EarleyItem| {
        let rest = endings[item.automaton][item.state].as_deref().expect("no state is a dead end");
        (text.len() + rest.len(), [text, rest].concat(), item)
    };
    let mut pending: BTreeSet<_> = chart.items(set).map(|item| ended(&[], item)).collect();
    let mut seen = FxHashSet::default();
    loop {
        let (_, text, item) = pending.pop_first().expect("every item has a way out");
        let EarleyOrigin::Earlier(origin) = item.origin else { return text };
        if seen.insert((origin, item.automaton)) {
            let callers = chart.advanced(origin, |label| label.calls(item.automaton));
            pending.extend(callers.into_iter().map(|caller| ended(&text, caller)));
        }
    }
}
