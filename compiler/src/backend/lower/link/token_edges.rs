//! Rewrites a state's edges on whole tokens for other classes of tokens.
//!
//! Each fragment numbers the classes that it names. The linked automaton has those of all, so one
//! class of a fragment may be cut into several. A call whose callee can begin with a token has an
//! edge on every class, and so also gets those that its own fragment does not know.

use sgc_runtime::internal::automaton::{Edge, FIRST_TOKEN_SYMBOL, Symbol, TokenRange};

pub(super) fn takes_tokens(edge: &Edge) -> bool {
    edge.hi >= FIRST_TOKEN_SYMBOL
}

/// Turns the edges from `first` on, which are one state's, from the classes `old` to `new`.
pub(super) fn renumber(
    edges: &mut Vec<Edge>,
    first: usize,
    old: &[TokenRange],
    new: &[TokenRange],
) {
    // UTF-8 has no byte 255, so no edge takes both bytes and tokens.
    let byte_edge_count = edges[first..].partition_point(|edge| !takes_tokens(edge));
    let old_edges = edges.split_off(first + byte_edge_count);
    let old_edges_on = |class: &TokenRange| {
        let position = old.partition_point(|range| range.hi < class.lo);
        let old_class = old.get(position).filter(|range| range.lo <= class.lo);
        let symbol = old_class.map_or(Symbol::MAX, |range| range.class().symbol());
        let start = old_edges.partition_point(|edge| edge.hi < symbol);
        start..start + old_edges[start..].partition_point(|edge| edge.lo <= symbol)
    };
    for alike in new.chunk_by(|a, b| old_edges_on(a) == old_edges_on(b)) {
        let [lo, hi] = [0, alike.len() - 1].map(|position| alike[position].class().symbol());
        let taken = &old_edges[old_edges_on(&alike[0])];
        edges.extend(taken.iter().map(|&edge| Edge { lo, hi, ..edge }));
    }
}
