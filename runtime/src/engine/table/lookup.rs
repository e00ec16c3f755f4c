//! Follows the overhangs down the stacks, to find the cases of the table that make up a mask.

use super::{Guard, MaskCase, MaskTable, OverhangId, TableEntry, Watch};
use crate::engine::automaton::Automaton;
use crate::engine::collection::contents::ContentsId;
use crate::engine::cost::{MAX_COST, add_costs};
use crate::engine::frame::Frame;
use crate::engine::small_set::SmallSet;
use crate::engine::stack::{StackId, Stacks};

/// Up to this many parts, writing one twice costs less than looking for equal ones.
const FEW_PARTS: usize = 16;

/// A case that holds for the current heads, and allows some tokens.
#[derive(Clone, Copy)]
pub(crate) struct MaskPart {
    pub case: MaskCase,
    /// The room of the frame that it holds for.
    pub room: u32,
    /// The most that finishing the text can cost after one of its tokens.
    pub worst_cost: u32,
}

/// A case whose tokens may be duplicates, and the contents of the frame that it was found for.
pub(crate) struct WatchedPart {
    pub case: MaskCase,
    pub watch: Watch,
    pub contents: ContentsId,
}

/// An overhang that has reached a frame.
struct Visit {
    overhang: OverhangId,
    frame: Frame,
}

/// The result of the last look-up, and the space that look-ups work in.
#[derive(Default)]
pub(crate) struct TableLookup {
    pub parts: Vec<MaskPart>,
    pub watched: Vec<WatchedPart>,
    pending: Vec<Visit>,
    /// Each stack is given each overhang only once, however many frames lie on it.
    handed_down: SmallSet<(OverhangId, StackId)>,
}

impl TableLookup {
    /// Gathers the parts of the mask for `heads`, and says whether the table has them all. It may
    /// leave contents in `stacks` that nothing needs.
    #[inline]
    pub fn gather(
        &mut self,
        table: &MaskTable,
        automaton: &Automaton,
        stacks: &mut Stacks,
        heads: &[Frame],
    ) -> bool {
        self.parts.clear();
        self.watched.clear();
        self.handed_down.clear();
        self.pending.clear();
        self.pending
            .extend(heads.iter().map(|&frame| Visit { overhang: OverhangId::WHOLE, frame }));
        while let Some(Visit { overhang, frame }) = self.pending.pop() {
            if automaton.can_return(&frame) {
                self.hand_down(stacks, overhang, frame.below);
            }
            let Some(entry) = table.entry(frame.state, overhang) else { continue };
            let worst_cost = worst_cost(automaton, stacks, entry, &frame);
            let mut cases = table.cases(entry).iter();
            while let Some(&case) = cases.next() {
                let guard = case.guard();
                if !guard.holds(automaton, stacks, &table.goals, &frame) {
                    if let Guard::Watch(watch) = guard {
                        self.watched.push(WatchedPart { case, watch, contents: frame.contents });
                    }
                    continue;
                }
                if let Guard::Summary { covered: covered @ 1.., .. } = guard {
                    // This skips the cases that the summary stands for.
                    cases.nth(covered as usize - 1);
                }
                if case.has_tokens() {
                    self.parts.push(MaskPart { case, room: frame.room, worst_cost });
                }
                match case.overhang {
                    OverhangId::NONE => {}
                    OverhangId::MISSING => return false,
                    overhang => self.hand_down(stacks, overhang, frame.below),
                }
            }
        }
        if self.parts.len() > FEW_PARTS {
            self.merge_equal_parts();
        }
        true
    }

    /// Keeps one of the parts that have the same tokens, as the heads of a union of objects give.
    #[cold]
    fn merge_equal_parts(&mut self) {
        let tokens_of = |part: &MaskPart| {
            let room_for_characters = match part.case.guard() {
                Guard::PerChar { ticks } => Some((ticks, part.room)),
                _ => None,
            };
            let MaskCase { first_listed, end_listed, .. } = part.case;
            (first_listed, end_listed, part.case.dense_set(), room_for_characters)
        };
        // The cheapest of equal parts comes first, and is kept.
        self.parts.sort_unstable_by_key(|part| (tokens_of(part), part.worst_cost));
        self.parts.dedup_by_key(|part| tokens_of(part));
    }

    #[inline]
    fn hand_down(&mut self, stacks: &Stacks, overhang: OverhangId, below: StackId) {
        for stack in stacks.members(below) {
            if let Some(frame) = stacks.top(stack)
                && self.handed_down.insert((overhang, stack))
            {
                self.pending.push(Visit { overhang, frame });
            }
        }
    }
}

/// The most that finishing the text can cost after a token that `entry` allows in `frame`.
#[inline]
fn worst_cost(automaton: &Automaton, stacks: &Stacks, entry: &TableEntry, frame: &Frame) -> u32 {
    let mut frame_cost = entry.worst_cost;
    if frame.need > 0
        && let Some(costs) = automaton.tick_costs(frame.state)
    {
        let periods = frame.need.div_ceil(costs.period);
        frame_cost = frame_cost.saturating_add(costs.growth.saturating_mul(periods));
    }
    if frame.contents != ContentsId::NONE {
        let ceiling = stacks.contents.cost_ceiling(automaton.collections(), frame.contents);
        frame_cost = frame_cost.saturating_add(ceiling);
    }
    add_costs(frame_cost.min(MAX_COST), stacks.cost(frame.below))
}
