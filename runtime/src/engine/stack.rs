//! Graph-structured stacks.
//!
//! A stack is the id of a node in an arena, and a node is a frame or a union of stacks. Nodes refer
//! only to earlier ones and never change, so readings of an ambiguous text share what lies below
//! them, and going back is truncating the arena.

use super::automaton::{Automaton, UNBOUNDED, add_costs};
use rustc_hash::FxHashMap;

/// The empty stack.
pub const BOTTOM: u32 = u32::MAX;
/// The state of a union node, whose `need` is one member and whose `below` is the others.
const UNION: u32 = u32::MAX;

/// A place in a rule, and the stack that it returns to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Frame {
    pub state: u32,
    /// The ticks still needed before returning.
    pub need: u32,
    /// The ticks still allowed.
    pub room: u32,
    pub below: u32,
}

impl Frame {
    /// Where every text begins.
    pub const START: Self = Self { state: 0, need: 0, room: UNBOUNDED, below: BOTTOM };

    /// The frame after `ticks` more ticks, if it has room for them.
    #[inline]
    pub fn ticked(self, ticks: u32) -> Option<Self> {
        let room = if self.room == UNBOUNDED { UNBOUNDED } else { self.room.checked_sub(ticks)? };
        Some(Self { need: self.need.saturating_sub(ticks), room, ..self })
    }
}

/// The arena of stack nodes.
#[derive(Default)]
pub struct Stacks {
    /// Each node, with the tokens that suffice to unwind it.
    nodes: Vec<(Frame, u32)>,
    /// Only a hint: truncating leaves stale ids in it.
    interned: FxHashMap<Frame, u32>,
    flat: Vec<u32>,
}

impl Clone for Stacks {
    fn clone(&self) -> Self {
        Self { nodes: self.nodes.clone(), ..Self::default() }
    }
}

impl Stacks {
    /// The number of nodes.
    pub fn size(&self) -> u32 {
        self.nodes.len() as u32
    }

    #[inline]
    pub fn truncate(&mut self, size: u32) {
        self.nodes.truncate(size as usize);
        if self.interned.len() > 2 * self.nodes.len() + 4096 {
            self.interned.clear();
        }
    }

    /// The top frame of `stack`, unless it is empty or a union.
    #[inline]
    pub fn top(&self, stack: u32) -> Option<Frame> {
        self.nodes.get(stack as usize).map(|node| node.0).filter(|frame| frame.state != UNION)
    }

    /// The stacks that `stack` stands for, none of them a union.
    #[inline]
    pub fn members(&self, stack: u32) -> impl Iterator<Item = u32> {
        let mut rest = Some(stack);
        std::iter::from_fn(move || {
            let stack = rest.take()?;
            match self.nodes.get(stack as usize) {
                Some((union, _)) if union.state == UNION => {
                    rest = Some(union.below);
                    Some(union.need)
                }
                _ => Some(stack),
            }
        })
    }

    /// The tokens that suffice to unwind `stack`.
    #[inline]
    pub fn cost(&self, stack: u32) -> u32 {
        self.nodes.get(stack as usize).map_or(0, |node| node.1)
    }

    #[inline]
    pub fn push(&mut self, automaton: &Automaton, frame: Frame) -> u32 {
        let cost = match frame.state {
            UNION => self.cost(frame.need).min(self.cost(frame.below)),
            _ => add_costs(automaton.cost(&frame), self.cost(frame.below)),
        };
        self.nodes.push((frame, cost));
        self.size() - 1
    }

    /// Pushes `frame` unless an equal node is known, so that equal stacks get equal ids.
    pub fn intern(&mut self, automaton: &Automaton, frame: Frame) -> u32 {
        let is_current = |id: &&u32| self.nodes.get(**id as usize).is_some_and(|n| n.0 == frame);
        if let Some(&id) = self.interned.get(&frame).filter(is_current) {
            return id;
        }
        let id = self.push(automaton, frame);
        self.interned.insert(frame, id);
        id
    }

    /// The stack that stands for all of `stacks`, of which there is at least one.
    pub fn union(&mut self, automaton: &Automaton, stacks: impl Iterator<Item = u32>) -> u32 {
        let mut flat = std::mem::take(&mut self.flat);
        flat.clear();
        stacks.for_each(|stack| flat.extend(self.members(stack)));
        // Oldest first, so that a union shares its tail with the one that it grew from.
        flat.sort_unstable_by_key(|stack| stack.wrapping_add(1));
        flat.dedup();
        let union = flat[1..].iter().fold(flat[0], |below, &member| {
            self.intern(automaton, Frame { state: UNION, need: member, room: 0, below })
        });
        self.flat = flat;
        union
    }
}
