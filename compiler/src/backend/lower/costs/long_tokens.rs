//! Finds some tokens that span several edges of a unit. Missing one only makes a cost higher than it
//! could be, so each search is short.

use super::routes::{Arrival, Leap};
use crate::backend::lexicon::trie::{ROOTS, Trie, TrieNodeId};
use crate::backend::lower::unit::{EdgeLabel, MatchEdge, Unit, UnitStateId};
use crate::base::Id;

/// About how many trie nodes are looked at from each state, for arrivals.
const TRIE_NODES_PER_STATE: usize = 48;
/// The same for leaps.
const TRIE_NODES_FOR_LEAPS: usize = 512;
/// A unit with more states than this gets no leaps, since they give each state many more costs.
const MAX_LEAPING_STATES: usize = 128;

/// Adds an arrival for some tokens that span several edges. It walks the unit and the trie side by
/// side from each state, trying only the first byte of each edge.
pub(super) fn add_arrivals(unit: &Unit, trie: &Trie, arrivals: &mut Vec<Arrival>) {
    let mut pending = Vec::new();
    for from in unit.states.ids() {
        pending.clear();
        pending.extend(ROOTS.map(|root| (root, from)));
        let mut nodes_seen = 0;
        while nodes_seen < TRIE_NODES_PER_STATE
            && let Some((node, state)) = pending.pop()
        {
            let is_first_byte = ROOTS.contains(&node);
            for &edge in &unit.states[state].edges {
                let Some(byte) = byte_in_long_token(edge.label) else { continue };
                let Some(child) = trie.child(node, byte) else { continue };
                nodes_seen += 1;
                if !is_first_byte && trie.nodes[child].is_token() {
                    arrivals.push(Arrival { from, edge: MatchEdge { ticks: false, ..edge } });
                }
                // Going round a loop brings the end no nearer, and a mark ends a token.
                if edge.to != state && matches!(edge.label, EdgeLabel::Symbols(_)) {
                    pending.push((child, edge.to));
                }
            }
        }
    }
}

/// The byte of an edge that long tokens are tried with.
fn byte_in_long_token(label: EdgeLabel) -> Option<u8> {
    match label {
        EdgeLabel::Symbols(symbols) => symbols.lo.try_into().ok(),
        // A member that is marked on its punctuation must cost the same, whichever that is.
        EdgeLabel::Marked(_, marking) if marking.member.and(marking.punctuation).is_some() => None,
        EdgeLabel::Marked(symbol, _) => symbol.try_into().ok(),
        EdgeLabel::Call(_) => None,
    }
}

/// Some tokens that take from two to `most_ticks` ticks. The search goes first where the longest
/// tokens lie, and looks for one token for each number of ticks and each state that it ends in.
pub(super) fn leaps(unit: &Unit, trie: &Trie, most_ticks: usize) -> Vec<Leap> {
    let mut leaps: Vec<Leap> = Vec::new();
    if most_ticks < 2 || unit.states.len() > MAX_LEAPING_STATES {
        return leaps;
    }
    let mut pending: Vec<(TrieNodeId, UnitStateId, usize)> = Vec::new();
    for from in unit.states.ids() {
        let first_leap = leaps.len();
        pending.clear();
        pending.extend(ROOTS.map(|root| (root, from, 0)).into_iter().rev());
        for _ in 0..TRIE_NODES_FOR_LEAPS {
            let Some((node, to, ticks)) = pending.pop() else { break };
            let node = &trie.nodes[node];
            let is_known = |leap: &Leap| leap.to == to && leap.ticks == ticks;
            if ticks >= 2 && node.is_token() && !leaps[first_leap..].iter().any(is_known) {
                leaps.push(Leap { from, to, ticks });
            }
            let first_child = pending.len();
            for edge in &unit.states[to].edges {
                let EdgeLabel::Symbols(symbols) = edge.label else { continue };
                let ticks = ticks + usize::from(edge.ticks);
                let children = TrieNodeId::each_in(node.children());
                let is_taken = |&child: &TrieNodeId| {
                    (symbols.lo..=symbols.hi).contains(&trie.last_bytes[child].into())
                };
                if ticks <= most_ticks {
                    pending.extend(children.filter(is_taken).map(|child| (child, edge.to, ticks)));
                }
            }
            pending[first_child..].sort_by_key(|&(child, ..)| trie.nodes[child].height);
        }
    }
    leaps
}
