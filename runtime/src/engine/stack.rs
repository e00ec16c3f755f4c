//! Stacks of frames, which share what they have in common.
//!
//! A stack is the id of a node in an arena. A node is either a frame, which names the stack below
//! it, or a *union*, which stands for several stacks at once. Nodes refer only to earlier ones and
//! never change. So the readings of an ambiguous text share what lies below them, and going back
//! is truncating the arena.

use super::automaton::{Automaton, StateCost};
use super::collection::contents::{ContentsEnd, ContentsStore};
use super::cost::add_costs;
use super::frame::Frame;
use crate::define_id;
use crate::ids::{Id, IdVec};
use rustc_hash::FxHashMap;

/// How many more entries than twice the nodes [`Stacks::interned`] may hold before it is cleared.
/// More would keep more stale entries, and fewer would clear a small map more often.
const STALE_ENTRY_SLACK: usize = 4096;

define_id! {
    /// A stack, named by its top node.
    #[derive(Default)]
    pub struct StackId;
}

impl StackId {
    /// The stack with no frames. It has no node.
    pub const EMPTY: Self = Self(u32::MAX);

    /// A key that sorts older stacks first, beginning with [`EMPTY`](Self::EMPTY).
    fn age_order(self) -> u32 {
        self.0.wrapping_add(1)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum StackTop {
    Frame(Frame),
    /// One stack that is not a union, and the stack that stands for the other members.
    Union {
        member: StackId,
        others: StackId,
    },
}

#[derive(Clone, Copy)]
struct StackNode {
    top: StackTop,
    /// The tokens that suffice to return from every frame. A union has its cheapest member's.
    cost: u32,
    /// See [`Stacks::nearest_watched`]. It is [`StackId::EMPTY`] if there is none.
    nearest_watched: StackId,
}

/// How long the arenas of some [`Stacks`] are.
#[derive(Clone, Copy, Default)]
pub struct StacksEnd {
    first_dropped: StackId,
    contents: ContentsEnd,
}

/// The arena of stack nodes, and that of their frames' contents.
#[derive(Default)]
pub struct Stacks {
    nodes: IdVec<StackId, StackNode>,
    pub contents: ContentsStore,
    /// Where each node was last seen. This is only a hint, because truncating leaves stale ids.
    interned: FxHashMap<StackTop, StackId>,
    /// Space for the members of a union that is being made.
    members: Vec<StackId>,
}

impl Clone for Stacks {
    fn clone(&self) -> Self {
        Self { nodes: self.nodes.clone(), contents: self.contents.clone(), ..Self::default() }
    }
}

impl Stacks {
    /// The id that the next new stack will get.
    #[inline]
    pub fn next_id(&self) -> StackId {
        self.nodes.next_id()
    }

    #[inline]
    pub fn end(&self) -> StacksEnd {
        StacksEnd { first_dropped: self.next_id(), contents: self.contents.end() }
    }

    /// Forgets all that has been added since the arenas had this `end`.
    #[inline]
    pub fn truncate(&mut self, end: StacksEnd) {
        self.nodes.as_mut_vec().truncate(end.first_dropped.index());
        self.contents.truncate(end.contents);
        if self.interned.len() > 2 * self.nodes.len() + STALE_ENTRY_SLACK {
            self.interned.clear();
        }
    }

    /// The top frame of `stack`, unless it is empty or a union.
    #[inline]
    pub fn top(&self, stack: StackId) -> Option<Frame> {
        match self.nodes.try_get(stack)?.top {
            StackTop::Frame(frame) => Some(frame),
            StackTop::Union { .. } => None,
        }
    }

    /// The stacks that `stack` stands for. None of them is a union.
    #[inline]
    pub fn members(&self, stack: StackId) -> impl Iterator<Item = StackId> {
        let mut rest = Some(stack);
        std::iter::from_fn(move || {
            let stack = rest.take()?;
            if let Some(node) = self.nodes.try_get(stack)
                && let StackTop::Union { member, others } = node.top
            {
                rest = Some(others);
                return Some(member);
            }
            Some(stack)
        })
    }

    /// The tokens that suffice to return from every frame of `stack`.
    #[inline]
    pub fn cost(&self, stack: StackId) -> u32 {
        self.nodes.try_get(stack).map_or(0, |node| node.cost)
    }

    /// The tokens that suffice to return from `frame`, if its distinct members turn out to be new.
    #[inline]
    pub fn frame_cost(&self, automaton: &Automaton, frame: &Frame) -> u32 {
        match automaton.state(frame.state).cost() {
            StateCost::Collected(outlook) => {
                self.contents.cost(automaton.collections(), frame.contents, outlook)
            }
            _ => automaton.cost(frame),
        }
    }

    /// Whether `frame` has some way to return that fits its count or its contents.
    #[inline]
    pub fn can_finish(&self, automaton: &Automaton, frame: &Frame) -> bool {
        let state = automaton.state(frame.state);
        if state.always_finishes() {
            return true;
        }
        match state.cost() {
            StateCost::Collected(outlook) => {
                self.contents.route(automaton.collections(), frame.contents, outlook).is_some()
            }
            _ => automaton.can_finish(frame),
        }
    }

    /// The first *watched* stack from `stack` down. That is one whose top frame is in a member that
    /// could be a duplicate, or a union that has a watched stack in it.
    #[inline]
    pub fn nearest_watched(&self, stack: StackId) -> Option<StackId> {
        let nearest = self.nodes.try_get(stack)?.nearest_watched;
        if nearest == StackId::EMPTY { None } else { Some(nearest) }
    }

    /// Whether any of `heads`, or any frame below them, is in a member that could be a duplicate.
    #[inline]
    pub fn watches(&self, heads: &[Frame]) -> bool {
        heads.iter().any(|head| {
            self.contents.open_member(head.contents).is_some()
                || self.nearest_watched(head.below).is_some()
        })
    }

    /// The two stacks of a union, or the stack below a frame and [`StackId::EMPTY`].
    pub fn directly_below(&self, stack: StackId) -> [StackId; 2] {
        match self.nodes[stack].top {
            StackTop::Frame(frame) => [frame.below, StackId::EMPTY],
            StackTop::Union { member, others } => [member, others],
        }
    }

    /// A new stack with `frame` on top.
    #[inline]
    pub fn push(&mut self, automaton: &Automaton, frame: Frame) -> StackId {
        self.push_node(automaton, StackTop::Frame(frame))
    }

    /// As [`push`](Self::push), but equal stacks get equal ids, so that heads can be compared.
    #[inline]
    pub fn intern(&mut self, automaton: &Automaton, frame: Frame) -> StackId {
        self.intern_node(automaton, StackTop::Frame(frame))
    }

    /// The stack that stands for all of `stacks`, of which there must be at least one.
    pub fn union(
        &mut self,
        automaton: &Automaton,
        stacks: impl Iterator<Item = StackId>,
    ) -> StackId {
        let mut members = std::mem::take(&mut self.members);
        members.clear();
        for stack in stacks {
            members.extend(self.members(stack));
        }
        // With the oldest members first, a union shares its nodes with the one that it grew from.
        members.sort_unstable_by_key(|stack| stack.age_order());
        members.dedup();
        if automaton.has_counts() {
            self.drop_covered_members(&mut members);
        }
        let mut union = members[0];
        for &member in &members[1..] {
            union = self.intern_node(automaton, StackTop::Union { member, others: union });
        }
        self.members = members;
        union
    }

    #[inline]
    fn push_node(&mut self, automaton: &Automaton, top: StackTop) -> StackId {
        let itself = self.next_id();
        let (cost, nearest_watched) = match top {
            StackTop::Frame(frame) => {
                let cost = add_costs(self.frame_cost(automaton, &frame), self.cost(frame.below));
                let is_watched = self.contents.open_member(frame.contents).is_some();
                (cost, if is_watched { Some(itself) } else { self.nearest_watched(frame.below) })
            }
            StackTop::Union { member, others } => {
                let watched = self.nearest_watched(member).or(self.nearest_watched(others));
                (self.cost(member).min(self.cost(others)), watched.map(|_| itself))
            }
        };
        let nearest_watched = nearest_watched.unwrap_or(StackId::EMPTY);
        self.nodes.push(StackNode { top, cost, nearest_watched })
    }

    fn intern_node(&mut self, automaton: &Automaton, top: StackTop) -> StackId {
        if let Some(&id) = self.interned.get(&top)
            && self.nodes.try_get(id).is_some_and(|node| node.top == top)
        {
            return id;
        }
        let id = self.push_node(automaton, top);
        self.interned.insert(top, id);
        id
    }
}
