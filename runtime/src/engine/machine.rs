//! Moves a set of heads (top frames) over one symbol.
//!
//! A step returns as far as each head may, follows calls until some edge shifts the symbol, and
//! merges the heads that end in the same place. Each stack node is left once and each rule entered
//! once, so a step is polynomial however ambiguous the grammar. A head that could not finish within
//! its count is dropped at once, which is why no set of heads is a dead end.

use super::automaton::{Automaton, Call, Edge, MAX_BOUND, NEVER, State, UNBOUNDED, add_costs};
use super::seen::Seen;
use super::stack::{BOTTOM, Frame, Stacks};
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// The room given to a frame whose count is unknown. What it loses is the ticks taken.
pub const UNKNOWN_ROOM: u32 = 3 * MAX_BOUND;

/// Whether `frame` began with [`UNKNOWN_ROOM`].
pub fn count_is_unknown(frame: &Frame) -> bool {
    frame.room > MAX_BOUND && frame.room != UNBOUNDED
}

/// The stacks, and the space that steps work in.
#[derive(Default)]
pub struct Machine {
    pub stacks: Stacks,
    active: Vec<Frame>,
    /// Frames about to be entered, lowest entry state first.
    entering: BinaryHeap<Reverse<Frame>>,
    same: Vec<u32>,
    seen: Seen,
}

impl Clone for Machine {
    fn clone(&self) -> Self {
        Self { stacks: self.stacks.clone(), ..Self::default() }
    }
}

/// What taking an edge leads to.
enum Move {
    Shift(Frame),
    Enter(Frame),
}

impl Machine {
    /// The frames that can meet the next symbol: `heads`, and all that they can return to.
    pub fn active(&mut self, automaton: &Automaton, heads: &[Frame]) -> &[Frame] {
        self.active.clear();
        self.active.extend_from_slice(heads);
        self.seen.clear();
        let mut next = 0;
        while let Some(frame) = self.active.get(next) {
            next += 1;
            if automaton.can_return(frame) {
                let new = self.stacks.members(frame.below).filter(|&s| self.seen.insert(s.into()));
                self.active.extend(new.filter_map(|stack| self.stacks.top(stack)));
            }
        }
        &self.active
    }

    /// How many frames met the last symbol.
    pub fn active_count(&self) -> usize {
        self.active.len()
    }

    /// The tokens that suffice to finish from `heads`. Zero means that the text is complete.
    #[inline]
    pub fn cost(&self, automaton: &Automaton, heads: &[Frame]) -> u32 {
        let cost = |head: &Frame| add_costs(automaton.cost(head), self.stacks.cost(head.below));
        heads.iter().map(cost).min().unwrap_or(NEVER)
    }

    /// Sets `out` to the heads after `symbol`, and gives the range of symbols that do the same.
    pub fn step(
        &mut self,
        automaton: &Automaton,
        heads: &[Frame],
        symbol: u16,
        out: &mut Vec<Frame>,
    ) -> (u16, u16) {
        out.clear();
        let mut alike = (0, u16::MAX);
        for index in 0..self.active(automaton, heads).len() {
            self.expand(automaton, self.active[index], symbol, out, &mut alike);
        }
        while let Some(Reverse(mut frame)) = self.entering.pop() {
            self.same.clear();
            while let Some(other) = self.entering.peek().filter(|o| same_place(&o.0, &frame)) {
                self.same.push(other.0.below);
                self.entering.pop();
            }
            if !self.same.is_empty() {
                let stacks = self.same.iter().copied().chain([frame.below]);
                frame.below = self.stacks.union(automaton, stacks);
            }
            self.expand(automaton, frame, symbol, out, &mut alike);
        }
        self.merge(automaton, out);
        alike
    }

    /// Takes each edge of `frame` on `symbol`, and narrows `alike` to the symbols with those edges.
    fn expand(
        &mut self,
        automaton: &Automaton,
        frame: Frame,
        symbol: u16,
        out: &mut Vec<Frame>,
        alike: &mut (u16, u16),
    ) {
        let edges = automaton.edges(frame.state);
        let (before, after) = edges.split_at(edges.partition_point(|edge| edge.hi < symbol));
        let (lo, hi) = match after.first() {
            Some(edge) if edge.lo <= symbol => (edge.lo, edge.hi),
            next => (
                before.last().map_or(0, |edge| edge.hi.saturating_add(1)),
                next.map_or(u16::MAX, |edge| edge.lo - 1),
            ),
        };
        *alike = (alike.0.max(lo).min(symbol), alike.1.min(hi).max(symbol));
        for edge in after.iter().take_while(|edge| edge.lo <= symbol) {
            match self.take(automaton, frame, edge, Stacks::intern) {
                Some(Move::Shift(head)) => out.push(head),
                Some(Move::Enter(entry)) => self.entering.push(Reverse(entry)),
                None => {}
            }
        }
    }

    #[inline(always)]
    fn take(
        &mut self,
        automaton: &Automaton,
        frame: Frame,
        edge: &Edge,
        push: impl FnOnce(&mut Stacks, &Automaton, Frame) -> u32,
    ) -> Option<Move> {
        let frame = if edge.is(Edge::TICK) { frame.ticked(1)? } else { frame };
        let moved = |state| Some(Frame { state, ..frame }).filter(|to| automaton.can_finish(to));
        if edge.is(Edge::CALL) {
            let call = automaton.call(edge);
            let below = match call.resume {
                Call::TAIL => frame.below,
                resume => push(&mut self.stacks, automaton, moved(resume)?),
            };
            return Some(Move::Enter(Frame {
                state: call.entry,
                need: call.min,
                room: call.max,
                below,
            }));
        }
        let head = moved(edge.target())?;
        let spent = automaton.state(head.state).is(State::SPENT);
        Some(Move::Shift(if spent { self.stacks.top(head.below).unwrap_or(head) } else { head }))
    }

    /// Sorts `heads`, and joins the stacks of those in the same place.
    pub fn merge(&mut self, automaton: &Automaton, heads: &mut Vec<Frame>) {
        if heads.len() < 2 {
            return;
        }
        heads.sort_unstable();
        let (mut kept, mut from) = (0, 0);
        while let Some(mut head) = heads.get(from).copied() {
            let count = heads[from..].iter().take_while(|other| same_place(other, &head)).count();
            if count > 1 {
                let stacks = heads[from..][..count].iter().map(|head| head.below);
                head.below = self.stacks.union(automaton, stacks);
            }
            from += count;
            // A frame stands for any count of ticks in `need..=room`, so two whose ranges meet
            // are one. That keeps an ambiguous repetition to a few heads.
            let meets = |last: &&Frame| {
                (last.state, last.below) == (head.state, head.below)
                    && head.need <= last.room.saturating_add(1)
                    && !(count_is_unknown(last) || count_is_unknown(&head))
            };
            if let Some(last) = heads[..kept].last().filter(meets) {
                head = Frame { need: last.need, room: last.room.max(head.room), ..head };
                kept -= 1;
            }
            heads[kept] = head;
            kept += 1;
        }
        heads.truncate(kept);
    }

    /// Moves `heads` over `bytes`, or gives the offset of the byte that none can take.
    #[inline]
    pub fn advance(
        &mut self,
        automaton: &Automaton,
        heads: &mut Vec<Frame>,
        spare: &mut Vec<Frame>,
        bytes: &[u8],
    ) -> Result<(), usize> {
        let mut offset = 0;
        while offset < bytes.len() {
            if let [head] = &mut heads[..] {
                offset += self.advance_alone(automaton, head, &bytes[offset..]);
            }
            let Some(&byte) = bytes.get(offset) else { break };
            self.step(automaton, heads, byte.into(), spare);
            if spare.is_empty() {
                return Err(offset);
            }
            std::mem::swap(heads, spare);
            offset += 1;
        }
        Ok(())
    }

    /// Moves a lone head for as long as it has just one way to go, and gives the bytes passed.
    #[inline]
    fn advance_alone(&mut self, automaton: &Automaton, head: &mut Frame, bytes: &[u8]) -> usize {
        let mut frame = *head;
        let mut offset = 0;
        while let Some(&byte) = bytes.get(offset) {
            let symbol = u16::from(byte);
            let edge = automaton.edges(frame.state).iter().find(|edge| edge.hi >= symbol);
            frame = match edge.filter(|edge| edge.lo <= symbol) {
                Some(edge) if edge.is(Edge::SOLE) => {
                    match self.take(automaton, frame, edge, Stacks::push) {
                        Some(Move::Shift(next)) => {
                            offset += 1;
                            next
                        }
                        Some(Move::Enter(entry)) => entry,
                        None => break,
                    }
                }
                None if frame.below != BOTTOM && automaton.can_return(&frame) => {
                    let Some(caller) = self.stacks.top(frame.below) else { break };
                    caller
                }
                _ => break,
            };
        }
        *head = frame;
        offset
    }
}

fn same_place(a: &Frame, b: &Frame) -> bool {
    (a.state, a.need, a.room) == (b.state, b.need, b.room)
}
