//! What walks have found inside a common module, kept for all the grammars that import it.
//!
//! Each finding is worked out by a walker of its own, in the module's own automaton. So neither it nor
//! its steps depend on what was asked before, and a grammar's table is the same whether it was here.

use super::findings::WalkFindings;
use crate::backend::lexicon::trie::TrieNodeId;
use crate::backend::lower::Lowered;
use crate::base::parallel::Metered;
use rustc_hash::FxHashMap;
use sgc_runtime::internal::frame::Frame;
use std::sync::{Arc, RwLock};

/// About what an item of some findings takes.
const BYTES_PER_ITEM: usize = 20;
/// How many items the bookkeeping of some findings counts for.
const ITEMS_PER_FINDINGS: usize = 10;

/// A node of the trie, and a frame of the module with nothing below it.
pub(super) type SharedPosition = (TrieNodeId, Frame);
pub(super) type Shared = Arc<Metered<WalkFindings>>;

pub(super) struct SharedFindings {
    /// The module, linked with its imports alone.
    pub lowered: Lowered,
    /// Nobody waits for this lock, since a process may have been forked while it was held.
    known: RwLock<KnownFindings>,
}

#[derive(Default)]
struct KnownFindings {
    by_position: FxHashMap<SharedPosition, Shared>,
    size: usize,
}

impl SharedFindings {
    /// Past this many bytes, all is forgotten.
    pub const MAX_SIZE: usize = 1 << 20;

    pub fn new(lowered: Lowered) -> Self {
        Self { lowered, known: RwLock::default() }
    }

    pub fn get(&self, position: SharedPosition) -> Option<Shared> {
        self.known.try_read().ok()?.by_position.get(&position).cloned()
    }

    pub fn keep(&self, position: SharedPosition, findings: &Shared) {
        let Ok(mut known) = self.known.try_write() else { return };
        if known.size > Self::MAX_SIZE {
            *known = KnownFindings::default();
        }
        known.size += BYTES_PER_ITEM * (ITEMS_PER_FINDINGS + findings.value.item_count());
        known.by_position.insert(position, Arc::clone(findings));
    }
}
