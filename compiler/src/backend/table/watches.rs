//! Lists the tokens that go on into the next member of a collection with distinct members.
//!
//! The table allows them, but one could begin a duplicate. So each entry lists them again, by
//! [how far](Watch) they go, and the runtime tries those that it cannot tell to be harmless.

use super::findings::{WalkFindings, WatchPoint};
use super::sets::TokenSetStore;
use crate::backend::lexicon::ranks::RankSet;
use crate::backend::lexicon::trie::{Trie, TrieNodeId};
use crate::base::Id;
use rustc_hash::FxHashMap;
use sgc_runtime::internal::distinct::{ESCAPE, QUOTE, SEPARATOR, is_whitespace};
use sgc_runtime::internal::table::{Guard, MaskCase, Watch};

/// The tokens for each of [`Watch::ALL`].
type TokensByWatch = [RankSet; Watch::ALL.len()];

/// What the bytes of a token after a separator have come to.
#[derive(Clone, Copy, PartialEq)]
enum Progress {
    Nothing,
    OpenedObject,
    /// An opening bracket, or the opening quote of an object's first key.
    Opened,
    OpenedString,
    InString,
    InMember,
    PastMember,
}

impl Progress {
    fn after(self, byte: u8) -> Self {
        match (self, byte) {
            (Self::Nothing | Self::OpenedObject, _) if is_whitespace(byte) => self,
            (Self::Nothing, QUOTE) => Self::OpenedString,
            (Self::Nothing, b'{') => Self::OpenedObject,
            (Self::Nothing, b'[') | (Self::OpenedObject, QUOTE) => Self::Opened,
            (Self::OpenedString | Self::InString, QUOTE | ESCAPE) => Self::InMember,
            (Self::OpenedString | Self::InString, _) => Self::InString,
            (Self::PastMember, _) | (_, SEPARATOR) => Self::PastMember,
            _ => Self::InMember,
        }
    }

    fn watch(self) -> Watch {
        match self {
            Self::Nothing | Self::OpenedObject | Self::Opened | Self::OpenedString => {
                Watch::Opening
            }
            Self::InString => Watch::OpenString,
            Self::InMember => Watch::OneMember,
            Self::PastMember => Watch::Anything,
        }
    }
}

pub(super) struct Watches<'a> {
    trie: &'a Trie,
    /// The tokens at and below each node that a separator has led to.
    by_node: FxHashMap<TrieNodeId, TokensByWatch>,
}

impl<'a> Watches<'a> {
    pub fn new(trie: &'a Trie) -> Self {
        Self { trie, by_node: FxHashMap::default() }
    }

    /// The cases for the watch points of `findings`.
    pub fn cases(
        &mut self,
        findings: &WalkFindings,
        sets: &mut TokenSetStore<'_>,
    ) -> Vec<MaskCase> {
        if findings.watch_points.is_empty() {
            return Vec::new();
        }
        let mut ranges: [Vec<_>; Watch::ALL.len()] = Default::default();
        for &WatchPoint { node, is_in_first_frame } in &findings.watch_points {
            let tokens = self.by_node.entry(node).or_insert_with(|| sort_subtree(self.trie, node));
            for (watch, tokens) in Watch::ALL.into_iter().zip(tokens) {
                let watch = if is_in_first_frame { watch } else { Watch::Anything };
                ranges[watch as usize].extend(tokens.ranges());
            }
        }
        // Only the tokens that end in this frame, or go on below it, can be in a mask.
        let ending = findings.runs.iter().map(|run| run.start..run.end);
        let points = findings.return_points.iter();
        let going_on = points.map(|point| self.trie.nodes[point.node].ranks_below());
        let possible = RankSet::of_ranges(ending.chain(going_on));

        let mut cases = Vec::new();
        for (watch, ranges) in Watch::ALL.into_iter().zip(ranges) {
            let tokens = RankSet::of_ranges(ranges.into_iter()).intersect(&possible);
            if !tokens.is_empty() {
                cases.push(sets.case_listing(tokens.ranges()).with_guard(Guard::Watch(watch)));
            }
        }
        cases
    }
}

/// Sorts the tokens at and below `root`, whose last byte is a separator.
fn sort_subtree(trie: &Trie, root: TrieNodeId) -> TokensByWatch {
    let mut ranges: [Vec<_>; Watch::ALL.len()] = Default::default();
    let mut pending = vec![(root, Progress::Nothing)];
    while let Some((id, progress)) = pending.pop() {
        let node = &trie.nodes[id];
        if node.is_token() {
            ranges[progress.watch() as usize].push(node.own_ranks());
        }
        for child in TrieNodeId::each_in(node.children()) {
            pending.push((child, progress.after(trie.last_bytes[child])));
        }
    }
    ranges.map(|ranges| RankSet::of_ranges(ranges.into_iter()))
}
