//! A depth-first walk of any graph, with no recursion.

use crate::base::{Id, IdVec};

/// The nodes that `roots` lead to, each after its `successors` except where they close a cycle.
///
/// With the edges `0 -> 1`, `0 -> 2` and `2 -> 0`, the root 0 gives `1, 2, 0`.
pub(super) fn post_order<I: Id, Successors: Iterator<Item = I>>(
    node_count: usize,
    roots: impl IntoIterator<Item = I>,
    successors: impl Fn(I) -> Successors,
) -> Vec<I> {
    let mut is_seen = IdVec::filled(false, node_count);
    let mut order = Vec::new();
    // The nodes from the root to the current one, each with the successors that it has yet to try.
    let mut path = Vec::new();
    for root in roots {
        if is_seen[root] {
            continue;
        }
        is_seen[root] = true;
        path.push((root, successors(root)));
        while let Some((node, untried)) = path.last_mut() {
            if let Some(next) = untried.find(|&next| !is_seen[next]) {
                is_seen[next] = true;
                path.push((next, successors(next)));
            } else {
                order.push(*node);
                path.pop();
            }
        }
    }
    order
}

/// Whether the graph has no cycle.
pub(super) fn is_acyclic<I: Id, Successors: Iterator<Item = I>>(
    node_count: usize,
    successors: impl Fn(I) -> Successors,
) -> bool {
    // Only an edge that closes a cycle leads to a node that is no earlier in the order.
    let mut is_earlier = IdVec::filled(false, node_count);
    for node in post_order(node_count, I::all(node_count), &successors) {
        if successors(node).any(|next| !is_earlier[next]) {
            return false;
        }
        is_earlier[node] = true;
    }
    true
}
