//! Finds the [open states](super::open_states) that have one and the same entry.
//!
//! An open state allows all of the trie's first root. What is left is the second root, and few of its
//! tokens begin with a letter. So most states of an undeclared key have the same edges on the bytes
//! that matter. They have one *likeness*, and only the first of them is walked.

use crate::backend::lexicon::trie::{ROOTS, Trie};
use crate::base::{SlicePool, define_id};
use sgc_runtime::internal::automaton::{Action, Edge, FIRST_TOKEN_SYMBOL};

define_id! {
    /// What decides the entry of an open state for the whole trie, among the states of one unit.
    pub(super) struct Likeness;
}

/// An action, and the first and last of the bytes that matter which it is taken on.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Move {
    action: Action,
    first: u8,
    last: u8,
}

#[derive(Default)]
pub(super) struct Likenesses {
    known: SlicePool<Likeness, Move>,
    /// Space for the moves of one state.
    moves: Vec<Move>,
}

impl Likenesses {
    /// The likeness of an open state with these `edges`. One that takes whole tokens has none.
    pub fn of(&mut self, edges: &[Edge], trie: &Trie) -> Option<Likeness> {
        if edges.last()?.hi >= FIRST_TOKEN_SYMBOL {
            return None;
        }
        let bytes = trie.next_bytes(&trie.nodes[ROOTS[1]]);
        self.moves.clear();
        for &Edge { lo, hi, action } in edges {
            let (earlier, rest) = bytes.split_at(bytes.partition_point(|&it| u16::from(it) < lo));
            let taken = &rest[..rest.partition_point(|&it| u16::from(it) <= hi)];
            let Some((&first, &last)) = taken.first().zip(taken.last()) else { continue };
            match self.moves.last_mut() {
                Some(known) if known.action == action && earlier.last() == Some(&known.last) => {
                    known.last = last;
                }
                _ => self.moves.push(Move { action, first, last }),
            }
        }
        Some(self.known.intern(&self.moves))
    }
}
