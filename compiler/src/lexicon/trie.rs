//! The text tokens as a trie, laid out for walks that skip whole subtrees.
//!
//! A token's *rank* is its place in depth-first order, so a subtree is a range of ranks and large
//! token sets are short lists of ranges. There are two roots: one for the tokens that are plain
//! text in a JSON string, which most string states accept wholesale, and one for the few others.
//! Tokens that are not text rank last.

use crate::grammar::RangeSet;
use sgc_runtime::Vocabulary;
use std::ops::Range;

/// The nodes for the empty prefix.
pub const ROOTS: [u32; 2] = [0, 1];

/// A set of byte classes, one bit each.
pub type Classes = u64;
/// The class of the bytes of well-formed characters beyond ASCII.
pub const NON_ASCII: Classes = 1 << 62;
/// Marks a subtree that is never taken whole, such as one that starts inside a character.
pub const IRREGULAR: Classes = 1 << 63;

/// The class of a byte: each punctuation mark has its own, and letters and digits share a few.
pub const fn class_of(byte: u8) -> Classes {
    1 << match byte {
        b' '..=b'/' => byte - b' ',
        b':'..=b'@' => byte - b':' + 16,
        b'['..=b'`' => byte - b'[' + 23,
        b'{'..=0x7F => byte - b'{' + 29,
        b'0'..=b'9' => 34,
        b'a'..=b'f' => 35,
        b'g'..=b'z' => 36,
        b'A'..=b'F' => 37,
        b'G'..=b'Z' => 38,
        b'\t' => 39,
        b'\n' => 40,
        b'\r' => 41,
        0..0x20 => 42,
        0x80.. => 62,
    }
}

/// The ASCII bytes of each class, one bit each.
pub const ASCII_OF_CLASS: [u128; 64] = {
    let (mut sets, mut byte) = ([0; 64], 0);
    while byte < 0x80 {
        sets[class_of(byte).trailing_zeros() as usize] |= 1 << byte;
        byte += 1;
    }
    sets
};

/// A prefix of some tokens.
#[derive(Clone, Copy, Default)]
pub struct Node {
    /// The classes of the bytes after this prefix in its tokens.
    pub below: Classes,
    pub first_child: u32,
    /// The rank of its first token.
    pub start: u32,
    /// The end of the ranks of the tokens that are exactly this prefix.
    pub own_end: u32,
    pub end: u32,
    /// The characters that start in this prefix.
    pub chars: u32,
    pub child_count: u16,
    /// The most characters that start after this prefix in one of its tokens, up to `u16::MAX`.
    pub height: u16,
}

impl Node {
    pub fn children(&self) -> Range<u32> {
        self.first_child..self.first_child + u32::from(self.child_count)
    }
}

pub struct Trie {
    /// In breadth-first order, so that siblings are adjacent and sorted by byte.
    pub nodes: Vec<Node>,
    /// The last byte of each node's prefix.
    pub bytes: Vec<u8>,
    /// The token at each rank.
    pub ids: Vec<u32>,
}

impl Trie {
    pub fn new(vocabulary: &Vocabulary, is_plain: impl Fn(u32) -> bool) -> Self {
        let all = 0..vocabulary.len() as u32;
        let text = |id| Some((!is_plain(id), vocabulary.token_bytes(id)?, id));
        let mut tokens: Vec<_> = all.clone().filter_map(text).collect();
        tokens.sort_unstable();
        let plain = tokens.partition_point(|token| !token.0) as u32;

        let root = |start, end| Node { start, end, ..Node::default() };
        let mut nodes = vec![root(0, plain), root(plain, tokens.len() as u32)];
        let (mut bytes, mut depths) = (vec![0; 2], vec![0; 2]);
        let mut next = 0;
        while let Some(&Node { start, end, chars, .. }) = nodes.get(next) {
            let (depth, first_child) = (depths[next], nodes.len() as u32);
            let (mut rank, mut own_end) = (start, start);
            let under = &tokens[start as usize..end as usize];
            for group in under.chunk_by(|a, b| a.1.get(depth) == b.1.get(depth)) {
                let end = rank + group.len() as u32;
                match group[0].1.get(depth) {
                    None => own_end = end,
                    Some(&byte) => {
                        let chars = chars + u32::from(!is_continuation(byte));
                        nodes.push(Node { start: rank, end, chars, ..Node::default() });
                        bytes.push(byte);
                        depths.push(depth + 1);
                    }
                }
                rank = end;
            }
            let child_count = (nodes.len() as u32 - first_child) as u16;
            nodes[next] = Node { first_child, child_count, own_end, ..nodes[next] };
            next += 1;
        }

        for index in (0..nodes.len()).rev() {
            let children = nodes[index].children().map(|child| child as usize);
            let (mut below, mut height, mut irregular) = (0, 0, false);
            for child in children {
                below |= nodes[child].below | class_of(bytes[child]);
                irregular |= is_continuation(bytes[child]);
                let starts = u16::from(!is_continuation(bytes[child]));
                height = nodes[child].height.saturating_add(starts).max(height);
            }
            irregular |=
                height == u16::MAX || (nodes[index].start >= plain && below & NON_ASCII != 0);
            nodes[index].height = height;
            nodes[index].below = (below & !IRREGULAR) | if irregular { IRREGULAR } else { 0 };
        }
        let others = all.filter(|&id| vocabulary.token_bytes(id).is_none());
        Self { nodes, bytes, ids: tokens.iter().map(|token| token.2).chain(others).collect() }
    }

    /// The bytes that can follow `node`'s prefix, in the order of its children.
    pub fn next_bytes(&self, node: &Node) -> &[u8] {
        &self.bytes[node.first_child as usize..][..node.child_count.into()]
    }

    /// The ranks of the tokens that `keep` picks by id.
    pub fn ranks_of(&self, keep: impl Fn(u32) -> bool) -> RangeSet {
        RangeSet::of_values((0..).zip(&self.ids).filter(|&(_, &id)| keep(id)).map(|(rank, _)| rank))
    }
}

fn is_continuation(byte: u8) -> bool {
    byte & 0xC0 == 0x80
}
