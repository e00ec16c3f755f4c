//! Drops the readings of a text that can do nothing which another cannot.
//!
//! Under `(\w{1,15} ?){1,50}`, a word can be cut into items in many ways, and each leaves other
//! counts. But a frame *covers* another in the same state if it needs no more ticks, has at least
//! as much room, and lies on a stack that covers the other's. Whatever may follow the covered frame
//! may follow the first too, and at no greater cost. Only two or three readings are then left.
//!
//! Keeping a covered frame is never wrong. So the search for them is bounded, and may miss some.

use super::frame::Frame;
use super::stack::{StackId, Stacks};

/// With how many of its neighbours each frame or stack is compared.
const NEIGHBOURS: usize = 4;
/// How many pairs of stacks one comparison may look at. This also bounds its recursion.
const PAIRS_PER_COMPARISON: u32 = 24;

impl Stacks {
    /// Removes covered frames from `heads`, which are sorted and stay so.
    #[inline]
    pub(super) fn drop_covered_heads(&self, heads: &mut Vec<Frame>) {
        if heads.windows(2).any(|pair| pair[0].state == pair[1].state) {
            drop_covered(heads, |a, b| self.frame_covers(a, b, &mut { PAIRS_PER_COMPARISON }));
        }
    }

    /// Removes covered stacks from the `members` of a union, and keeps the order of the rest.
    pub(super) fn drop_covered_members(&self, members: &mut Vec<StackId>) {
        drop_covered(members, |&a, &b| self.member_covers(a, b, &mut { PAIRS_PER_COMPARISON }));
    }

    fn frame_covers(&self, wide: &Frame, narrow: &Frame, pairs_left: &mut u32) -> bool {
        if wide.state != narrow.state || wide.contents != narrow.contents {
            return false;
        }
        // An unknown count may still need ticks, so having taken fewer is not always better.
        let covers_count = if wide.count_is_unknown() || narrow.count_is_unknown() {
            wide.room == narrow.room
        } else {
            wide.need <= narrow.need && wide.room >= narrow.room
        };
        covers_count && self.stack_covers(wide.below, narrow.below, pairs_left)
    }

    fn stack_covers(&self, wide: StackId, narrow: StackId, pairs_left: &mut u32) -> bool {
        let is_covered = |narrow| {
            for wide in self.members(wide) {
                if *pairs_left == 0 {
                    break;
                }
                *pairs_left -= 1;
                if self.member_covers(wide, narrow, pairs_left) {
                    return true;
                }
            }
            false
        };
        wide == narrow || self.members(narrow).all(is_covered)
    }

    /// Neither stack is a union.
    fn member_covers(&self, wide: StackId, narrow: StackId, pairs_left: &mut u32) -> bool {
        match (self.top(wide), self.top(narrow)) {
            _ if wide == narrow => true,
            (Some(wide), Some(narrow)) => self.frame_covers(&wide, &narrow, pairs_left),
            _ => false,
        }
    }
}

fn drop_covered<T: Copy>(items: &mut Vec<T>, covers: impl Fn(&T, &T) -> bool) {
    // The result is built in `items[..kept]`.
    let mut kept: usize = 0;
    for next in 0..items.len() {
        let item = items[next];
        let neighbours = kept.saturating_sub(NEIGHBOURS)..kept;
        if items[neighbours.clone()].iter().any(|other| covers(other, &item)) {
            continue;
        }
        kept = neighbours.start;
        for index in neighbours {
            if !covers(&item, &items[index]) {
                items[kept] = items[index];
                kept += 1;
            }
        }
        items[kept] = item;
        kept += 1;
    }
    items.truncate(kept);
}
