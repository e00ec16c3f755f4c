//! The text tokens as a trie, laid out for walks that skip whole subtrees.
//!
//! Tokens are [ranked](Rank) in depth-first order. With the tokens `a`, `ab`, `ac` and `b`, the
//! node for `a` has the rank 0 as its own, and the ranks `1..3` below it. Tokens that are not text
//! rank last.
//!
//! There are two roots. The first holds the tokens that are plain text in a JSON string, which most
//! states of a string accept all at once. The second holds the few others.

use super::byte_classes::{ByteClass, ByteClasses};
use super::ranks::{Rank, RankSet};
use crate::base::{Id, IdVec, define_id};
use sgc_runtime::Vocabulary;
use sgc_runtime::internal::{CommonSetId, bitset, common_set, is_continuation};
use std::ops::Range;

define_id! {
    /// A node of the [`Trie`].
    #[derive(Default)]
    pub struct TrieNodeId;
}

/// The nodes for the empty prefix.
pub const ROOTS: [TrieNodeId; 2] = [TrieNodeId(0), TrieNodeId(1)];

/// A prefix of some tokens.
#[derive(Clone, Copy, Default)]
pub struct TrieNode {
    /// The classes of the bytes that come after this prefix in its tokens.
    pub classes_below: ByteClasses,
    first_child: TrieNodeId,
    first_rank: Rank,
    /// The rank of the first token that is longer than this prefix.
    first_rank_below: Rank,
    end_rank: Rank,
    /// The characters that start in this prefix.
    pub chars: u32,
    child_count: u16,
    /// The most characters that start after this prefix in one of its tokens, up to `u16::MAX`.
    pub height: u16,
}

impl TrieNode {
    #[inline]
    pub fn child_count(&self) -> usize {
        self.child_count.into()
    }

    #[inline]
    pub fn children(&self) -> Range<TrieNodeId> {
        self.first_child..self.first_child.plus(self.child_count())
    }

    /// Whether some token is exactly this prefix.
    #[inline]
    pub fn is_token(&self) -> bool {
        self.first_rank < self.first_rank_below
    }

    /// The tokens that are exactly this prefix. Several tokens can have the same bytes.
    #[inline]
    pub fn own_ranks(&self) -> Range<Rank> {
        self.first_rank..self.first_rank_below
    }

    /// The longer tokens that begin with this prefix.
    #[inline]
    pub fn ranks_below(&self) -> Range<Rank> {
        self.first_rank_below..self.end_rank
    }

    #[inline]
    pub fn token_count_below(&self) -> usize {
        self.end_rank.index() - self.first_rank_below.index()
    }
}

pub struct Trie {
    /// In breadth-first order, so that siblings are adjacent and sorted by byte.
    pub nodes: IdVec<TrieNodeId, TrieNode>,
    /// The last byte of each node's prefix.
    pub last_bytes: IdVec<TrieNodeId, u8>,
    /// The token at each rank.
    pub tokens: IdVec<Rank, u32>,
    /// The rank of each token.
    ranks: Vec<Rank>,
    /// The child of each root for each byte. A root has so many that searching them is slow.
    children_of_roots: Vec<[Option<TrieNodeId>; 256]>,
}

/// A text token. These sort in the order of their ranks.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct TextToken<'a> {
    is_under_second_root: bool,
    bytes: &'a [u8],
    id: u32,
}

impl Trie {
    pub fn new(vocabulary: &Vocabulary) -> Self {
        let plain_text = common_set(vocabulary, CommonSetId::PLAIN_TEXT);
        let mut texts = Vec::new();
        let mut other_tokens = Vec::new();
        for id in 0..vocabulary.len() as u32 {
            match vocabulary.token_bytes(id) {
                Some(bytes) => {
                    let is_under_second_root = !bitset::contains(plain_text, id);
                    texts.push(TextToken { is_under_second_root, bytes, id });
                }
                None => other_tokens.push(id),
            }
        }
        texts.sort_unstable();
        let end_of_plain = Rank::from_index(texts.partition_point(|t| !t.is_under_second_root));
        let texts = IdVec::from(texts);

        let tokens: IdVec<_, _> = texts.iter().map(|text| text.id).chain(other_tokens).collect();
        let mut ranks = vec![Rank::default(); tokens.len()];
        for (rank, &token) in tokens.enumerate() {
            ranks[token as usize] = rank;
        }
        let (nodes, last_bytes, children_of_roots) = Default::default();
        let mut trie = Self { nodes, last_bytes, tokens, ranks, children_of_roots };
        trie.add_node(0, Rank::default()..end_of_plain, 0);
        trie.add_node(0, end_of_plain..texts.next_id(), 0);
        trie.add_descendants(&texts);
        for id in trie.nodes.ids().rev() {
            trie.summarise_children(id, end_of_plain);
        }
        let children_of = |root| std::array::from_fn(|byte| trie.child(root, byte as u8));
        trie.children_of_roots = ROOTS.map(children_of).into();
        trie
    }

    fn add_node(&mut self, last_byte: u8, ranks: Range<Rank>, chars: u32) {
        self.last_bytes.push(last_byte);
        self.nodes.push(TrieNode {
            first_rank: ranks.start,
            first_rank_below: ranks.start,
            end_rank: ranks.end,
            chars,
            ..TrieNode::default()
        });
    }

    /// Gives each node its children, by grouping its tokens by the byte after its prefix.
    fn add_descendants(&mut self, texts: &IdVec<Rank, TextToken<'_>>) {
        let mut depths: IdVec<TrieNodeId, usize> = IdVec::filled(0, ROOTS.len());
        let mut id = ROOTS[0];
        while let Some(&parent) = self.nodes.try_get(id) {
            let depth = depths[id];
            let first_child = self.nodes.next_id();
            let tokens = texts.range(parent.first_rank..parent.end_rank);
            let mut start = parent.first_rank;
            for group in tokens.chunk_by(|a, b| a.bytes.get(depth) == b.bytes.get(depth)) {
                let end = start.plus(group.len());
                match group[0].bytes.get(depth) {
                    None => self.nodes[id].first_rank_below = end,
                    Some(&byte) => {
                        let chars = parent.chars + u32::from(!is_continuation(byte));
                        self.add_node(byte, start..end, chars);
                        depths.push(depth + 1);
                    }
                }
                start = end;
            }
            self.nodes[id].first_child = first_child;
            self.nodes[id].child_count = (self.nodes.len() - first_child.index()) as u16;
            id = id.plus(1);
        }
    }

    /// Works out a node's height and the classes below it, from those of its children.
    fn summarise_children(&mut self, id: TrieNodeId, end_of_plain: Rank) {
        let mut classes = ByteClasses::NONE;
        let mut height = 0;
        let mut is_inside_char = false;
        for child_id in TrieNodeId::each_in(self.nodes[id].children()) {
            let child = &self.nodes[child_id];
            let byte = self.last_bytes[child_id];
            classes |= child.classes_below | ByteClasses::only(ByteClass::of(byte));
            height = child.height.saturating_add(u16::from(!is_continuation(byte))).max(height);
            is_inside_char |= is_continuation(byte);
        }

        // A subtree is taken whole by following it character by character. That cannot be done
        // from inside a character, nor where the bytes need not be UTF-8, nor without a height.
        let node = &mut self.nodes[id];
        let may_be_malformed =
            node.first_rank >= end_of_plain && classes.overlaps(ByteClasses::NON_ASCII);
        node.height = height;
        node.classes_below = classes.without(ByteClasses::IRREGULAR);
        if is_inside_char || may_be_malformed || height == u16::MAX {
            node.classes_below |= ByteClasses::IRREGULAR;
        }
    }

    /// The bytes that can follow the prefix of `node`, in the order of its children.
    #[inline]
    pub fn next_bytes(&self, node: &TrieNode) -> &[u8] {
        self.last_bytes.range(node.children())
    }

    /// The node for the prefix of `node` followed by `byte`, if some token begins so.
    #[inline]
    pub fn child(&self, node: TrieNodeId, byte: u8) -> Option<TrieNodeId> {
        if let Some(children) = self.children_of_roots.get(node.index()) {
            return children[usize::from(byte)];
        }
        let node = &self.nodes[node];
        let position = self.next_bytes(node).binary_search(&byte).ok()?;
        Some(node.first_child.plus(position))
    }

    /// The ranks of the tokens `lo..=hi`.
    pub fn ranks_of_range(&self, lo: u32, hi: u32) -> RankSet {
        RankSet::of_ranks(self.ranks[lo as usize..=hi as usize].iter().copied())
    }

    /// The ranks of the tokens for which `is_wanted` is true.
    pub fn ranks_of(&self, is_wanted: impl Fn(u32) -> bool) -> RankSet {
        let wanted = self.tokens.enumerate().filter(|&(_, &token)| is_wanted(token));
        RankSet::of_ranks(wanted.map(|(rank, _)| rank))
    }
}
