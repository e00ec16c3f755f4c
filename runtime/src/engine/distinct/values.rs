//! Sets of values, each kept as the sorted [`facts`](super::facts) of all its values.
//!
//! A set is a search tree whose nodes never change. Adding a fact copies the path to it and shares
//! the rest, so every earlier set stays valid, and going back is truncating the arena. The tree is a
//! treap: each node has a priority that looks random, and lies above those with lower ones. So a
//! set of `n` facts is about `2 ln n` nodes deep, whatever the text was.

use super::cursor::Cursor;
use super::facts::{FactReader, ReadingMode};
use crate::define_id;
use crate::ids::IdVec;
use std::cmp::Ordering;
use std::ops::{ControlFlow, RangeInclusive};
use xxhash_rust::xxh3::xxh3_64;

define_id! {
    /// A [`FactNode`], which also stands for the tree below it.
    struct FactNodeId;
}

impl FactNodeId {
    const EMPTY: Self = Self(u32::MAX);
}

/// The position of a value in its set, in the order of adding.
pub(super) type ValueNumber = u32;

#[derive(Clone, Copy)]
struct FactNode {
    /// Where the fact's bytes are.
    start: u32,
    end: u32,
    value: ValueNumber,
    priority: u32,
    lower: FactNodeId,
    higher: FactNodeId,
}

/// Some values of a [`ValueStore`].
#[derive(Clone, Copy)]
pub struct ValueSet {
    root: FactNodeId,
    count: u32,
}

impl ValueSet {
    pub const EMPTY: Self = Self { root: FactNodeId::EMPTY, count: 0 };

    pub fn len(self) -> u32 {
        self.count
    }

    pub fn is_empty(self) -> bool {
        self.count == 0
    }
}

/// How long a [`ValueStore`] is.
#[derive(Clone, Copy, Default)]
pub struct ValueStoreEnd {
    nodes: u32,
    bytes: u32,
}

/// The arena of the nodes and facts of all sets.
#[derive(Clone, Default)]
pub struct ValueStore {
    nodes: IdVec<FactNodeId, FactNode>,
    bytes: Vec<u8>,
}

/// The bytes that the facts on either side of a subtree have after some prefix, if they begin so.
#[derive(Clone, Copy, Default)]
struct Neighbours {
    lower: Option<u8>,
    higher: Option<u8>,
}

impl ValueStore {
    pub fn end(&self) -> ValueStoreEnd {
        ValueStoreEnd { nodes: self.nodes.len() as u32, bytes: self.bytes.len() as u32 }
    }

    pub fn truncate(&mut self, end: ValueStoreEnd) {
        self.nodes.as_mut_vec().truncate(end.nodes as usize);
        self.bytes.truncate(end.bytes as usize);
    }

    /// `set` with the value that `text` begins with, or `None` if it has that value already.
    pub fn with_value(&mut self, set: ValueSet, text: &[u8]) -> Option<ValueSet> {
        if !set.is_empty() && Cursor::is_duplicate(self, set, text) {
            return None;
        }
        let mut root = set.root;
        let mut add = |fact: &[u8]| {
            let node = self.new_node(fact, set.count);
            root = self.insert(root, node);
        };
        let mut reader = FactReader::new(true);
        reader.fact.reserve(text.len());
        for &byte in text {
            reader.read(byte, &mut add);
            if reader.mode == ReadingMode::Done {
                break;
            }
        }
        reader.end_number(&mut add);
        Some(ValueSet { root, count: set.count + 1 })
    }

    fn new_node(&mut self, fact: &[u8], value: ValueNumber) -> FactNode {
        let start = self.bytes.len() as u32;
        self.bytes.extend_from_slice(fact);
        FactNode {
            start,
            end: self.bytes.len() as u32,
            value,
            priority: xxh3_64(&start.to_le_bytes()) as u32,
            lower: FactNodeId::EMPTY,
            higher: FactNodeId::EMPTY,
        }
    }

    fn fact(&self, node: &FactNode) -> &[u8] {
        &self.bytes[node.start as usize..node.end as usize]
    }

    /// A new fact goes after the equal ones, so those stay in the order of their values.
    fn goes_below(&self, new: &FactNode, old: &FactNode) -> bool {
        self.fact(new) < self.fact(old)
    }

    fn insert(&mut self, root: FactNodeId, mut new: FactNode) -> FactNodeId {
        match self.nodes.try_get(root).copied() {
            Some(mut top) if top.priority >= new.priority => {
                if self.goes_below(&new, &top) {
                    top.lower = self.insert(top.lower, new);
                } else {
                    top.higher = self.insert(top.higher, new);
                }
                self.nodes.push(top)
            }
            _ => {
                (new.lower, new.higher) = self.split(root, &new);
                self.nodes.push(new)
            }
        }
    }

    /// The trees of the facts that go before `new`, and of those that go after it.
    fn split(&mut self, root: FactNodeId, new: &FactNode) -> (FactNodeId, FactNodeId) {
        let Some(&top) = self.nodes.try_get(root) else { return (root, root) };
        if self.goes_below(new, &top) {
            let (lower, between) = self.split(top.lower, new);
            (lower, self.nodes.push(FactNode { lower: between, ..top }))
        } else {
            let (between, higher) = self.split(top.higher, new);
            (self.nodes.push(FactNode { higher: between, ..top }), higher)
        }
    }

    /// How a fact stands to those that begin with `prefix`.
    fn compare(&self, node: &FactNode, prefix: &[u8]) -> Ordering {
        let fact = self.fact(node);
        fact[..fact.len().min(prefix.len())].cmp(prefix)
    }

    /// Calls `visit` with the value of each fact that begins with `prefix`, in order, until it breaks.
    pub(super) fn for_each_match(
        &self,
        set: ValueSet,
        prefix: &[u8],
        visit: &mut impl FnMut(ValueNumber) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        let mut root = set.root;
        while let Some(node) = self.nodes.try_get(root) {
            match self.compare(node, prefix) {
                Ordering::Less => root = node.higher,
                Ordering::Greater => root = node.lower,
                Ordering::Equal => {
                    self.for_each_match(ValueSet { root: node.lower, ..set }, prefix, visit)?;
                    visit(node.value)?;
                    root = node.higher;
                }
            }
        }
        ControlFlow::Continue(())
    }

    /// The bytes that come after `prefix` in the facts of the values that are `wanted`.
    pub(super) fn bytes_after(
        &self,
        set: ValueSet,
        prefix: &[u8],
        wanted: &impl Fn(ValueNumber) -> bool,
    ) -> ByteSet {
        let mut found = ByteSet::NONE;
        self.find_bytes_after(set.root, prefix, wanted, Neighbours::default(), &mut found);
        found
    }

    fn find_bytes_after(
        &self,
        root: FactNodeId,
        prefix: &[u8],
        wanted: &impl Fn(ValueNumber) -> bool,
        mut around: Neighbours,
        found: &mut ByteSet,
    ) {
        let Some(node) = self.nodes.try_get(root) else { return };
        // Between two facts with the same next byte, every fact has that one.
        if around.lower == around.higher && around.lower.is_some_and(|byte| found.contains(byte)) {
            return;
        }
        match self.compare(node, prefix) {
            Ordering::Less => self.find_bytes_after(node.higher, prefix, wanted, around, found),
            Ordering::Greater => self.find_bytes_after(node.lower, prefix, wanted, around, found),
            Ordering::Equal => {
                let next = self.fact(node).get(prefix.len()).copied();
                if let Some(byte) = next.filter(|_| wanted(node.value)) {
                    found.insert(byte);
                }
                let below = Neighbours { higher: next, ..around };
                self.find_bytes_after(node.lower, prefix, wanted, below, found);
                around.lower = next;
                self.find_bytes_after(node.higher, prefix, wanted, around, found);
            }
        }
    }
}

/// A set of bytes, with a bit for each.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct ByteSet([u32; 8]);

impl ByteSet {
    pub const NONE: Self = Self([0; 8]);
    pub const ALL: Self = Self([u32::MAX; 8]);

    pub fn contains(&self, byte: u8) -> bool {
        crate::bitset::contains(&self.0, byte.into())
    }

    pub fn insert(&mut self, byte: u8) {
        self.set(byte, true);
    }

    pub fn set(&mut self, byte: u8, is_in: bool) {
        crate::bitset::set(&mut self.0, byte.into(), is_in);
    }

    pub fn insert_all(&mut self, other: &Self) {
        crate::bitset::insert_all(&mut self.0, &other.0);
    }

    /// Whether the set has some byte of `range`.
    pub fn meets(&self, range: RangeInclusive<u8>) -> bool {
        self.first_from((*range.start()).into()).is_some_and(|byte| range.contains(&byte))
    }

    /// The least byte of the set that is `lowest` or above.
    pub fn first_from(&self, lowest: u32) -> Option<u8> {
        crate::bitset::first_from(&self.0, lowest).map(|byte| byte as u8)
    }
}

impl FromIterator<u8> for ByteSet {
    fn from_iter<I: IntoIterator<Item = u8>>(bytes: I) -> Self {
        let mut set = Self::NONE;
        bytes.into_iter().for_each(|byte| set.insert(byte));
        set
    }
}
