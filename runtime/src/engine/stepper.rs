//! Moves a set of heads over one symbol.
//!
//! A step has three parts. Each head returns as far as it may. All the frames so reached follow
//! calls until some edge shifts the symbol. Then the new heads are merged. Each stack is returned
//! to once and each rule is entered once, so a step takes polynomial time however ambiguous the
//! grammar is.
//!
//! A head that could not finish within its count, or with its contents, is dropped at once. So the
//! heads are never a dead end: if there are any, the text can be completed. Only
//! [`distinct`](super::distinct) can know better.

use super::automaton::{Automaton, Call, Edge, EdgeTarget, Symbol};
use super::collection::MarkId;
use super::cost::{NEVER, add_costs};
use super::frame::Frame;
use super::small_set::SmallSet;
use super::stack::{StackId, Stacks};
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// The symbols `lo..=hi`.
#[derive(Clone, Copy)]
pub struct SymbolRange {
    pub lo: Symbol,
    pub hi: Symbol,
}

/// The stacks, and the space that steps work in.
#[derive(Default)]
pub struct Stepper {
    pub stacks: Stacks,
    /// The result of the last [`active_frames`](Self::active_frames).
    active: Vec<Frame>,
    /// The stacks whose top frames are in `active`.
    returned_to: SmallSet<StackId>,
    /// The first frames of the rules that have been called, lowest state first. An entry state
    /// calls only higher ones, so all the calls of a rule are here by the time that it is entered.
    called: BinaryHeap<Reverse<Frame>>,
    /// Space for the stacks of the calls that are being merged.
    caller_stacks: Vec<StackId>,
    /// The `unread` of the current [step](Self::step_in_text).
    unread: usize,
}

impl Clone for Stepper {
    fn clone(&self) -> Self {
        Self { stacks: self.stacks.clone(), ..Self::default() }
    }
}

/// What taking an edge leads to.
enum EdgeOutcome {
    /// The symbol is consumed, and this is the new head.
    Shifted(Frame),
    /// This frame of a called rule has yet to meet the symbol.
    Called(Frame),
}

impl Stepper {
    /// The frames that can meet the next symbol: `heads`, and all that they can return to.
    pub fn active_frames(&mut self, automaton: &Automaton, heads: &[Frame]) -> &[Frame] {
        self.active.clear();
        self.active.extend_from_slice(heads);
        self.returned_to.clear();
        let mut next = 0;
        while let Some(frame) = self.active.get(next) {
            next += 1;
            if !automaton.can_return(frame) {
                continue;
            }
            for stack in self.stacks.members(frame.below) {
                if self.returned_to.insert(stack)
                    && let Some(caller) = self.stacks.top(stack)
                {
                    self.active.push(caller);
                }
            }
        }
        &self.active
    }

    /// How many frames met the last symbol, which is a measure of the step's work.
    pub fn active_count(&self) -> usize {
        self.active.len()
    }

    /// The tokens that suffice to finish from `heads`. Zero means that the text is complete.
    #[inline]
    pub fn cost(&self, automaton: &Automaton, heads: &[Frame]) -> u32 {
        let stacks = &self.stacks;
        let cost =
            |head: &Frame| add_costs(stacks.frame_cost(automaton, head), stacks.cost(head.below));
        heads.iter().map(cost).min().unwrap_or(NEVER)
    }

    /// Whether the text is complete, which is to say that the cost is zero.
    #[inline]
    pub fn is_accepting(&self, automaton: &Automaton, heads: &[Frame]) -> bool {
        heads.iter().any(|head| automaton.can_return(head) && self.stacks.cost(head.below) == 0)
    }

    /// Sets `next_heads` to the heads after `symbol`, and gives a range of symbols around it that
    /// all lead to the same heads. The step is [blind](super::collection::contents).
    #[inline]
    pub fn step(
        &mut self,
        automaton: &Automaton,
        heads: &[Frame],
        symbol: Symbol,
        next_heads: &mut Vec<Frame>,
    ) -> SymbolRange {
        self.step_in_text(automaton, heads, symbol, 0, next_heads)
    }

    /// As [`step`](Self::step), for the first of the `unread` last bytes of the text.
    pub fn step_in_text(
        &mut self,
        automaton: &Automaton,
        heads: &[Frame],
        symbol: Symbol,
        unread: usize,
        next_heads: &mut Vec<Frame>,
    ) -> SymbolRange {
        self.unread = unread;
        next_heads.clear();
        let mut alike = SymbolRange { lo: 0, hi: Symbol::MAX };
        for index in 0..self.active_frames(automaton, heads).len() {
            self.take_edges(automaton, self.active[index], symbol, next_heads, &mut alike);
        }
        while let Some(frame) = self.next_called(automaton) {
            self.take_edges(automaton, frame, symbol, next_heads, &mut alike);
        }
        self.merge(automaton, next_heads);
        alike
    }

    /// Takes the next frame out of `called`, merged with those that differ only in their stacks.
    #[inline]
    fn next_called(&mut self, automaton: &Automaton) -> Option<Frame> {
        let Reverse(mut frame) = self.called.pop()?;
        self.caller_stacks.clear();
        while let Some(Reverse(other)) = self.called.peek()
            && other.equals_apart_from_stack(&frame)
        {
            self.caller_stacks.push(other.below);
            self.called.pop();
        }
        if !self.caller_stacks.is_empty() {
            let stacks = self.caller_stacks.iter().copied().chain([frame.below]);
            frame.below = self.stacks.union(automaton, stacks);
        }
        Some(frame)
    }

    /// Takes each edge of `frame` on `symbol`, and narrows `alike` to the symbols with those edges.
    fn take_edges(
        &mut self,
        automaton: &Automaton,
        frame: Frame,
        symbol: Symbol,
        next_heads: &mut Vec<Frame>,
        alike: &mut SymbolRange,
    ) {
        let edges = automaton.edges(frame.state);
        let (lower, rest) = edges.split_at(edges.partition_point(|edge| edge.hi < symbol));
        let same_edges = match rest.first() {
            Some(edge) if edge.lo <= symbol => SymbolRange { lo: edge.lo, hi: edge.hi },
            // The symbol lies in a gap between edges.
            higher => SymbolRange {
                lo: lower.last().map_or(0, |edge| edge.hi.saturating_add(1)),
                hi: higher.map_or(Symbol::MAX, |edge| edge.lo - 1),
            },
        };
        // The range keeps `symbol` even if a damaged file has its edges out of order.
        alike.lo = alike.lo.max(same_edges.lo).min(symbol);
        alike.hi = alike.hi.min(same_edges.hi).max(symbol);

        for edge in rest.iter().take_while(|edge| edge.lo <= symbol) {
            match self.take_edge(automaton, frame, edge, self.unread, Stacks::intern) {
                Some(EdgeOutcome::Shifted(head)) => next_heads.push(head),
                Some(EdgeOutcome::Called(entry)) => self.called.push(Reverse(entry)),
                None => {}
            }
        }
    }

    /// Takes `edge`, unless the frame could then not finish. A call saves its caller with `push`.
    #[inline(always)]
    fn take_edge(
        &mut self,
        automaton: &Automaton,
        frame: Frame,
        edge: &Edge,
        unread: usize,
        push: impl FnOnce(&mut Stacks, &Automaton, Frame) -> StackId,
    ) -> Option<EdgeOutcome> {
        let frame = if edge.action.ticks() { frame.ticked(1)? } else { frame };
        let head = match edge.action.target() {
            EdgeTarget::Shift(state) => Frame { state, ..frame },
            EdgeTarget::Mark(mark) => self.after_mark(automaton, frame, mark, unread)?,
            EdgeTarget::Call(call) => {
                let call = automaton.call(call);
                let caller = Frame { state: call.resume, ..frame };
                let below = match call.resume {
                    Call::TAIL => frame.below,
                    _ if !self.stacks.can_finish(automaton, &caller) => return None,
                    _ => push(&mut self.stacks, automaton, caller),
                };
                return Some(EdgeOutcome::Called(Frame::called(call, below)));
            }
        };
        if !self.stacks.can_finish(automaton, &head) {
            return None;
        }
        if automaton.state(head.state).only_returns()
            && let Some(caller) = self.stacks.top(head.below)
        {
            return Some(EdgeOutcome::Shifted(caller));
        }
        Some(EdgeOutcome::Shifted(head))
    }

    #[inline(never)]
    fn after_mark(
        &mut self,
        automaton: &Automaton,
        frame: Frame,
        mark: MarkId,
        unread: usize,
    ) -> Option<Frame> {
        let collections = automaton.collections();
        let mark = collections.mark(mark);
        let contents =
            self.stacks.contents.after_mark(collections, frame.contents, mark, unread)?;
        Some(Frame { state: mark.target, contents, ..frame })
    }

    /// The frame that stands for both `first` and `second`, which sorts after it, if there is one.
    #[inline]
    fn joined(&mut self, automaton: &Automaton, first: &Frame, second: &Frame) -> Option<Frame> {
        if first.contents == second.contents {
            return first.with_counts_joined(second);
        }
        if first.state != second.state || first.below != second.below {
            return None;
        }
        let store = &mut self.stacks.contents;
        let contents = store.joined(automaton.collections(), first.contents, second.contents)?;
        Some(Frame { contents, ..*first })
    }

    /// Sorts `heads`, and merges those that [`Frame`] says can be merged.
    pub fn merge(&mut self, automaton: &Automaton, heads: &mut Vec<Frame>) {
        if heads.len() < 2 {
            return;
        }
        heads.sort_unstable();
        // The result is built in `heads[..kept]`, from what is left in `heads[next..]`.
        let mut kept = 0;
        let mut next = 0;
        while let Some(mut head) = heads.get(next).copied() {
            let rest = &heads[next..];
            let count =
                rest.iter().take_while(|other| other.equals_apart_from_stack(&head)).count();
            if count > 1 {
                let stacks = rest[..count].iter().map(|head| head.below);
                head.below = self.stacks.union(automaton, stacks);
            }
            next += count;
            if let Some(last) = heads[..kept].last_mut()
                && let Some(joined) = self.joined(automaton, last, &head)
            {
                *last = joined;
            } else {
                heads[kept] = head;
                kept += 1;
            }
        }
        heads.truncate(kept);
        self.stacks.drop_covered_heads(heads);
    }

    /// Moves `heads` over `bytes`, or gives the offset of the first byte that none can take.
    /// `spare` is space to work in. If the grammar has distinct members, the text must end with
    /// `bytes`.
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
            self.step_in_text(automaton, heads, byte.into(), bytes.len() - offset, spare);
            if spare.is_empty() {
                return Err(offset);
            }
            std::mem::swap(heads, spare);
            offset += 1;
        }
        Ok(())
    }

    /// The fast path: moves a lone head for as long as it has just one way to go, and gives the
    /// number of bytes that it passed.
    #[inline]
    fn advance_alone(&mut self, automaton: &Automaton, head: &mut Frame, bytes: &[u8]) -> usize {
        let mut frame = *head;
        let mut offset = 0;
        while let Some(&byte) = bytes.get(offset) {
            let symbol = Symbol::from(byte);
            let nearest = automaton.edges(frame.state).iter().find(|edge| edge.hi >= symbol);
            let Some(edge) = nearest.filter(|edge| edge.lo <= symbol) else {
                // No edge takes the byte, so the only way is to return.
                if automaton.can_return(&frame)
                    && let Some(caller) = self.stacks.top(frame.below)
                {
                    frame = caller;
                    continue;
                }
                break;
            };
            if !edge.action.is_sole() {
                break;
            }
            match self.take_edge(automaton, frame, edge, bytes.len() - offset, Stacks::push) {
                Some(EdgeOutcome::Shifted(next)) => {
                    frame = next;
                    offset += 1;
                }
                Some(EdgeOutcome::Called(entry)) => frame = entry,
                None => break,
            }
        }
        *head = frame;
        offset
    }
}
