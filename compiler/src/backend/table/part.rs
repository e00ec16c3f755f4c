//! Parts of a mask table, as they are before they are [linked](super::link).
//!
//! A part numbers its own lists, sets and overhangs, and its states are those of its fragment.

use super::shared_findings::SharedFindings;
use crate::backend::lexicon::trie::{ROOTS, TrieNodeId};
use crate::backend::lower::UnitId;
use crate::base::grammar::module::Module;
use crate::base::{SlicePool, define_id};
use rustc_hash::FxHashMap;
use sgc_runtime::internal::automaton::StateId;
use sgc_runtime::internal::collection::Goal;
use sgc_runtime::internal::table::{MaskCase, OverhangId, OwnSetId};
use std::cmp::Reverse;

define_id! {
    /// A list of tokens. A case names all of one, or some run of it.
    pub(super) struct TokenListId;
}

define_id! {
    /// The cases of some entries.
    pub(super) struct CaseListId;
}

/// What an entry is for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct EntryKey {
    pub state: StateId,
    pub overhang: OverhangId,
}

#[derive(Clone, Copy)]
pub(super) struct PartEntry {
    pub key: EntryKey,
    pub cases: CaseListId,
    pub worst_cost: u32,
}

/// Each overhang is a sorted list of trie nodes.
pub(super) type Overhangs = SlicePool<OverhangId, TrieNodeId>;

/// A pool that has only [`OverhangId::WHOLE`].
pub(super) fn first_overhangs() -> Overhangs {
    let mut overhangs = Overhangs::default();
    let whole = overhangs.intern(&ROOTS);
    debug_assert_eq!(whole, OverhangId::WHOLE);
    overhangs
}

pub(super) struct TablePart {
    pub entries: Vec<PartEntry>,
    pub cases: SlicePool<CaseListId, MaskCase>,
    /// The list that each of the items of `cases` takes its tokens from, if it lists any.
    pub list_of_case: Vec<Option<TokenListId>>,
    pub lists: SlicePool<TokenListId, u32>,
    /// The lists that need no space of their own, each with a longer one and where it lies in that.
    pub inner_lists: FxHashMap<TokenListId, (TokenListId, usize)>,
    pub own_sets: SlicePool<OwnSetId, u32>,
    pub overhangs: Overhangs,
    pub goals: Vec<Goal>,
    /// The overhangs that leave a unit, and whose entries in its callers are left to another part.
    pub exits: Vec<(OverhangId, UnitId)>,
    /// The overhangs that the work limit has left without some of their entries.
    pub unfinished: Vec<OverhangId>,
}

impl TablePart {
    /// Finds the lists that are a run of a longer one, as the digits are of the digits and signs. That
    /// takes a while, so it is worth it only in a part that many tables have.
    pub fn find_inner_lists(&mut self) {
        const FEWEST_TOKENS: usize = 8;
        let lists = &self.lists;
        let mut longest_first: Vec<_> =
            lists.ids().filter(|&id| lists[id].len() >= FEWEST_TOKENS).collect();
        longest_first.sort_by_key(|&id| Reverse(lists[id].len()));
        let mut places_of_token: FxHashMap<u32, Vec<(TokenListId, usize)>> = FxHashMap::default();
        for id in longest_first {
            let mut places = places_of_token.get(&lists[id][0]).into_iter().flatten();
            match places.find(|&&(outer, offset)| lists[outer][offset..].starts_with(&lists[id])) {
                Some(&place) => _ = self.inner_lists.insert(id, place),
                None => {
                    for (offset, &token) in lists[id].iter().enumerate() {
                        places_of_token.entry(token).or_default().push((id, offset));
                    }
                }
            }
        }
    }
}

/// All the parts of one fragment.
pub(in crate::backend) struct ModuleTable {
    /// The exits of the last are those of the module.
    pub(super) parts: Vec<TablePart>,
    pub steps: u64,
    /// Present if the module is a common one.
    pub(super) findings: Option<SharedFindings>,
}

impl ModuleTable {
    /// The table of a module that has been tabulated.
    pub(super) fn of(module: &Module) -> &Self {
        module.table.get().expect("a module is tabulated before its importers")
    }

    /// The bytes that it holds, roughly.
    pub fn size(&self) -> usize {
        let size_of_part = |part: &TablePart| {
            let sets = part.lists.size() + part.own_sets.size() + part.overhangs.size();
            size_of_val(&*part.entries) + part.cases.size() + sets
        };
        let findings = self.findings.as_ref().map_or(0, |_| SharedFindings::MAX_SIZE);
        self.parts.iter().map(size_of_part).sum::<usize>() + findings
    }
}
