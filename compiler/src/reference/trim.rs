//! Removes the dead ends of a grammar's automata.
//!
//! Whether a call can be taken depends on what the callee matches, and automata call each other in
//! circles. So each is first taken to match nothing, and all are looked at again until no more is
//! learnt. Afterwards every edge lies on a way to the end that some text can take.

use super::nfa::{ExprNfa, ExprNfaId, ExprNfaLabel, ExprNfaState, ExprNfas};
use crate::base::IdVec;

/// The kinds of text that an automaton is known to match.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct KnownMatches {
    empty: bool,
    non_empty: bool,
}

/// Removes every edge that no text takes to an end, and turns the skips that are left into free
/// edges.
pub(super) fn trim(automata: &mut ExprNfas) {
    let known = find_matches(automata);
    for automaton in automata.iter_mut() {
        let leads_to_end = leads_to_end(automaton, |label| is_usable(label, &known));
        for edges in automaton.edges.iter_mut() {
            edges.retain(|edge| is_usable(&edge.label, &known) && leads_to_end[edge.to]);
            for edge in edges {
                if let ExprNfaLabel::Skip(_) = edge.label {
                    edge.label = ExprNfaLabel::Free;
                }
            }
        }
    }
}

fn find_matches(automata: &ExprNfas) -> IdVec<ExprNfaId, KnownMatches> {
    let mut known = IdVec::filled(KnownMatches::default(), automata.len());
    let mut has_changed = true;
    while has_changed {
        has_changed = false;
        // A callee mostly comes after its caller, so going backwards takes fewer rounds.
        for (id, automaton) in automata.enumerate().rev() {
            let found = KnownMatches {
                empty: matches_empty_text(automaton, &known),
                non_empty: matches_non_empty_text(automaton, &known),
            };
            has_changed |= found != known[id];
            known[id] = found;
        }
    }
    known
}

/// Whether some text is known to match `label`.
fn is_usable(label: &ExprNfaLabel, known: &IdVec<ExprNfaId, KnownMatches>) -> bool {
    match label {
        ExprNfaLabel::Free | ExprNfaLabel::CommaBeforeNewValue => true,
        ExprNfaLabel::Bytes(bytes) => !bytes.is_empty(),
        ExprNfaLabel::Tokens(ids) => !ids.is_empty(),
        ExprNfaLabel::Skip(callee) => known[*callee].empty,
        ExprNfaLabel::Call(callee) => known[*callee].non_empty,
        ExprNfaLabel::Tick(_) => unreachable!("a tick stands outside any count"),
        ExprNfaLabel::Mark(..) => unreachable!("a mark stands outside any collection"),
    }
}

fn matches_empty_text(automaton: &ExprNfa, known: &IdVec<ExprNfaId, KnownMatches>) -> bool {
    let may_take = |label: &ExprNfaLabel| label.reads_nothing() && is_usable(label, known);
    leads_to_end(automaton, may_take)[ExprNfaState::START]
}

/// Whether some way from the start to the end reads something.
fn matches_non_empty_text(automaton: &ExprNfa, known: &IdVec<ExprNfaId, KnownMatches>) -> bool {
    let leads_to_end = leads_to_end(automaton, |label| is_usable(label, known));
    let mut is_seen = IdVec::filled(false, automaton.edges.len());
    let mut pending = vec![ExprNfaState::START];
    while let Some(state) = pending.pop() {
        for edge in &automaton.edges[state] {
            if !is_usable(&edge.label, known) || !leads_to_end[edge.to] {
                continue;
            }
            if !edge.label.reads_nothing() {
                return true;
            }
            if !is_seen[edge.to] {
                is_seen[edge.to] = true;
                pending.push(edge.to);
            }
        }
    }
    false
}

/// Whether each state has a way to the end over the edges that `may_take` allows.
fn leads_to_end(
    automaton: &ExprNfa,
    may_take: impl Fn(&ExprNfaLabel) -> bool,
) -> IdVec<ExprNfaState, bool> {
    let state_count = automaton.edges.len();
    let mut predecessors = IdVec::filled(Vec::new(), state_count);
    for (from, edges) in automaton.edges.enumerate() {
        for edge in edges.iter().filter(|edge| may_take(&edge.label)) {
            predecessors[edge.to].push(from);
        }
    }
    let mut leads_to_end = IdVec::filled(false, state_count);
    let mut pending = vec![ExprNfaState::END];
    while let Some(state) = pending.pop() {
        leads_to_end[state] = true;
        // This empties the list, so a state that comes up again adds nothing.
        pending.append(&mut predecessors[state]);
    }
    leads_to_end
}
