//! Searches for a way on from a text that is at risk of a duplicate.
//!
//! A frame is *blocked* while its member is at risk and its route leads to that member. Some reading
//! of the text is *safe* if none of its frames is blocked: the automaton has no dead end, so that
//! reading can be finished at its usual cost. The search tries bytes, depth first, until one is.
//!
//! It tries only one spelling of what follows, and goes on only while an earlier value does. So it
//! seldom needs more than one byte, and visits at most about the bytes of the earlier values.
//!
//! # Cost
//!
//! Each byte of a way counts as a token. The way's cost is the highest, over its places, of the
//! bytes so far plus the usual cost from there. That is never below the usual cost, and the way's
//! first byte lowers it by one, which is all that a token budget needs.

use super::cursor::{Cursor, Novelty};
use super::facts::{ReadingMode, SEPARATOR, is_whitespace};
use super::values::ByteSet;
use crate::engine::automaton::{Automaton, StateCost};
use crate::engine::collection::CollectionId;
use crate::engine::collection::contents::ContentsId;
use crate::engine::cost::{NEVER, add_costs};
use crate::engine::frame::Frame;
use crate::engine::stack::{StackId, StacksEnd};
use crate::engine::stepper::Stepper;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::RangeInclusive;

/// The places that one search may visit, beside [`PLACES_PER_TEXT_BYTE`] for each byte of the text.
/// Only an object of many constant keys in any order, under conditions, comes near it. A search that
/// gives up has found no way, which can refuse a token but never allows a duplicate or a dead end.
const MAX_PLACES: usize = 20_000;
/// A byte of an earlier value is a place, and a number has a few more spellings around it.
const PLACES_PER_TEXT_BYTE: usize = 16;

/// What it costs to finish from some frames.
#[derive(Clone, Copy)]
struct ReadingCosts {
    /// The usual cost of the cheapest reading that has no duplicate yet.
    least: u32,
    /// That of the cheapest safe reading.
    safe: u32,
}

impl ReadingCosts {
    const NO_READING: Self = Self { least: NEVER, safe: NEVER };

    fn plus(self, cost: u32) -> Self {
        Self { least: add_costs(self.least, cost), safe: add_costs(self.safe, cost) }
    }

    fn or(self, other: Self) -> Self {
        Self { least: self.least.min(other.least), safe: self.safe.min(other.safe) }
    }
}

/// The cursor of a member that is being written.
#[derive(Clone)]
pub(super) struct WatchedMember {
    contents: ContentsId,
    pub collection: CollectionId,
    pub cursor: Cursor,
}

/// The heads at the end of the text, with what is known of their risks.
#[derive(Clone)]
pub struct Place {
    pub heads: Vec<Frame>,
    pub(super) members: Vec<WatchedMember>,
    costs: ReadingCosts,
}

impl Place {
    /// The cursors of the members that are at risk.
    pub(super) fn at_risk(&self) -> impl Iterator<Item = &WatchedMember> {
        self.members.iter().filter(|member| member.cursor.novelty == Novelty::AtRisk)
    }

    pub(super) fn has_duplicate(&self) -> bool {
        self.members.iter().any(|member| member.cursor.novelty == Novelty::Duplicate)
    }

    pub(super) fn is_in(&self, is_wanted: impl Fn(ReadingMode) -> bool) -> bool {
        self.at_risk().any(|member| is_wanted(member.cursor.mode()))
    }

    pub(super) fn is_in_string(&self) -> bool {
        self.is_in(|mode| matches!(mode, ReadingMode::InString | ReadingMode::InEscape))
    }
}

/// Some bytes after which the text is safe.
pub struct Way {
    pub bytes: Vec<u8>,
    pub cost: u32,
}

/// Which digits a search tries once further digits can only decide between two `f64`. The least
/// digits give the one, and the greatest the other, so nothing in between has to be tried.
#[derive(Clone, Copy, PartialEq)]
enum LateDigits {
    Either,
    Least,
    Greatest,
}

#[derive(Clone, Copy)]
struct NextByte {
    byte: u8,
    /// The digits to try after it.
    late_digits: LateDigits,
}

impl NextByte {
    fn new(byte: u8) -> Self {
        Self { byte, late_digits: LateDigits::Either }
    }
}

/// A place that is still to be gone on from.
struct Visit {
    place: Place,
    /// How many bytes lead to it, and the last of them.
    depth: u32,
    byte: u8,
    /// The cost of the way so far.
    cost: u32,
    late_digits: LateDigits,
    /// The stacks that it and its siblings use.
    stacks_end: StacksEnd,
}

/// Steps through texts that have not been accepted. It leaves stacks behind for its user to drop.
pub struct Explorer<'a> {
    pub automaton: &'a Automaton,
    pub stepper: &'a mut Stepper,
}

impl Explorer<'_> {
    /// The place of `heads`, which must stand at the end of the text.
    pub fn place(&self, heads: &[Frame]) -> Place {
        self.assess(heads.to_vec(), None)
    }

    /// Adds `byte` to the text, and gives the place after it. That has no heads if none can take it.
    pub fn step(&mut self, from: &Place, byte: u8) -> Place {
        self.stepper.stacks.contents.text.push(byte);
        let mut heads = Vec::new();
        self.stepper.step_in_text(self.automaton, &from.heads, byte.into(), 1, &mut heads);
        self.assess(heads, Some((from, byte)))
    }

    /// The first run of bytes, from `lowest` on, that the automaton takes alike.
    pub fn next_live_bytes(&mut self, heads: &[Frame], lowest: u32) -> Option<RangeInclusive<u8>> {
        let mut lo = u8::try_from(lowest).ok()?;
        let mut next_heads = Vec::new();
        loop {
            let alike = self.stepper.step(self.automaton, heads, lo.into(), &mut next_heads);
            let hi = u8::try_from(alike.hi).unwrap_or(u8::MAX);
            if !next_heads.is_empty() {
                return Some(lo..=hi);
            }
            lo = hi.checked_add(1)?;
        }
    }

    /// A set of bytes outside which every byte makes all the members at risk new.
    pub(super) fn risky_bytes(&self, place: &Place) -> ByteSet {
        let mut bytes = ByteSet::NONE;
        for member in place.at_risk() {
            bytes.insert_all(&member.cursor.risky_bytes(&self.stepper.stacks.contents.values));
        }
        bytes
    }

    /// The bytes that the automaton takes at `place`, but after which there is no way on, in order.
    pub fn dead_bytes(&mut self, place: &Place) -> Vec<u8> {
        let mut doubtful =
            if place.has_duplicate() { ByteSet::ALL } else { self.risky_bytes(place) };
        doubtful.insert(SEPARATOR);
        let mut dead = Vec::new();
        let mut lowest = 0;
        while let Some(bytes) = self.next_live_bytes(&place.heads, lowest) {
            lowest = u32::from(*bytes.end()) + 1;
            for byte in bytes.filter(|&byte| doubtful.contains(byte)) {
                let stacks_end = self.stepper.stacks.end();
                let next = self.step(place, byte);
                if !self.has_way(&next, NEVER) {
                    dead.push(byte);
                }
                self.stepper.stacks.truncate(stacks_end);
            }
        }
        dead
    }

    /// The least cost of any way from `place`, or the cost of the first that is found to be within
    /// `good_enough`.
    pub fn least_cost(&mut self, place: &Place, good_enough: u32) -> u32 {
        let mut least = NEVER;
        while least > good_enough.min(NEVER - 1)
            && let Some(way) = self.find_way(place, least - 1)
        {
            least = way.cost;
        }
        least
    }

    /// Whether some way from `place` costs at most `limit`.
    pub fn has_way(&mut self, place: &Place, limit: u32) -> bool {
        self.surely_has_way(place, limit) || self.find_way(place, limit).is_some()
    }

    /// Whether the compiler has shown that there is such a way, so that no search is needed.
    pub(super) fn surely_has_way(&self, place: &Place, limit: u32) -> bool {
        let collections = self.automaton.collections();
        let has_plenty = |member: &WatchedMember| {
            member.cursor.has_only_opened_among(collections.collection(member.collection).plenty)
        };
        let cost = place.costs.least;
        cost != NEVER
            && (self.has_slack(place, cost, limit)
                || (limit == NEVER && place.at_risk().all(has_plenty)))
    }

    /// Whether the members at risk are all strings that can get away from the earlier ones within
    /// `limit`, where finishing usually costs at most `cost`.
    pub(super) fn has_slack(&self, place: &Place, cost: u32, limit: u32) -> bool {
        let collections = self.automaton.collections();
        let mut at_risk = place.at_risk().map(|member| collections.collection(member.collection));
        cost <= limit && at_risk.all(|collection| collection.has_slack(cost, limit))
    }

    /// Some way from `place` that costs at most `limit`. The text and the stacks are left as they are.
    pub fn find_way(&mut self, place: &Place, limit: u32) -> Option<Way> {
        let limit = limit.min(NEVER - 1);
        if place.costs.safe <= limit {
            return Some(Way { bytes: Vec::new(), cost: place.costs.safe });
        }
        if place.costs.least > limit {
            return None;
        }
        let stacks_end = self.stepper.stacks.end();
        let text_length = self.stepper.stacks.contents.text.len();
        let cost = self.search(place, limit, text_length);
        let way = cost.map(|cost| {
            let bytes = self.stepper.stacks.contents.text[text_length..].to_vec();
            Way { bytes, cost }
        });
        self.stepper.stacks.truncate(stacks_end);
        way
    }

    /// Gives the cost of a way, and leaves its bytes in the text after `text_length`.
    fn search(&mut self, start: &Place, limit: u32, text_length: usize) -> Option<u32> {
        let mut visit = Visit {
            place: start.clone(),
            depth: 0,
            byte: 0,
            cost: start.costs.least,
            late_digits: LateDigits::Either,
            stacks_end: self.stepper.stacks.end(),
        };
        let mut pending = Vec::new();
        for _ in 0..MAX_PLACES + PLACES_PER_TEXT_BYTE * text_length {
            let first_child = pending.len();
            if let Some(cost) = self.try_next_bytes(&visit, limit, &mut pending) {
                return Some(cost);
            }
            let children = &mut pending[first_child..];
            children.sort_by_key(|child| Reverse(child.place.costs.least));
            for child in children {
                child.stacks_end = self.stepper.stacks.end();
            }
            visit = pending.pop()?;
            // That end has the text of the visit's parent.
            self.stepper.stacks.truncate(visit.stacks_end);
            self.stepper.stacks.contents.text.push(visit.byte);
        }
        None
    }

    /// Gives the cost of a way that ends one byte after `from`. Failing that, it adds to `pending`
    /// the places there that are at risk.
    fn try_next_bytes(
        &mut self,
        from: &Visit,
        limit: u32,
        pending: &mut Vec<Visit>,
    ) -> Option<u32> {
        let risky = self.risky_bytes(&from.place);
        let mut risky_and_live = Vec::new();
        let mut lowest = 0;
        while let Some(bytes) = self.next_live_bytes(&from.place.heads, lowest) {
            lowest = u32::from(*bytes.end()) + 1;
            // One byte that makes everything new is as good as any other of its run.
            if let Some(byte) = bytes.clone().find(|&byte| !risky.contains(byte))
                && let Some(cost) = self.try_byte(from, NextByte::new(byte), limit, pending)
            {
                return Some(cost);
            }
            risky_and_live.extend(bytes.filter(|&byte| risky.contains(byte)));
        }
        let chosen = choose_spellings(from, risky_and_live);
        chosen.into_iter().find_map(|next| self.try_byte(from, next, limit, pending))
    }

    fn try_byte(
        &mut self,
        from: &Visit,
        NextByte { byte, late_digits }: NextByte,
        limit: u32,
        pending: &mut Vec<Visit>,
    ) -> Option<u32> {
        let place = self.step(&from.place, byte);
        let depth = from.depth + 1;
        let costs = place.costs.plus(depth);
        if costs.safe <= limit {
            return Some(costs.safe.max(from.cost));
        }
        self.stepper.stacks.contents.text.pop();
        if costs.least <= limit && !self.only_reorders(&from.place, &place) {
            let cost = costs.least.max(from.cost);
            pending.push(Visit { place, depth, byte, cost, late_digits, ..*from });
        }
        None
    }

    /// Whether the byte between two places turns from a key that is required to another key. The
    /// required one would come later, which gives no value that writing it first does not.
    fn only_reorders(&self, from: &Place, to: &Place) -> bool {
        let ([before], [after]) = (&from.heads[..], &to.heads[..]) else { return false };
        let is_due = |frame: &Frame| match self.automaton.state(frame.state).cost() {
            StateCost::Collected(outlook) => {
                let store = &self.stepper.stacks.contents;
                store.leads_to_required(self.automaton.collections(), frame.contents, outlook)
            }
            _ => false,
        };
        let is_watched = to.members.iter().any(|member| member.contents == after.contents);
        before.contents == after.contents && !is_watched && is_due(before) && !is_due(after)
    }

    /// Works out the risks of `heads`. If they lie one byte after another place, its cursors save
    /// reading the members again.
    fn assess(&self, heads: Vec<Frame>, last_step: Option<(&Place, u8)>) -> Place {
        let mut assessor = Assessor {
            explorer: self,
            last_step,
            members: Vec::new(),
            watched_stacks: BTreeMap::new(),
        };
        let costs = assessor.costs_of_heads(&heads);
        Place { heads, members: assessor.members, costs }
    }
}

/// Those of the sorted `bytes` that are worth trying after `from`. The others could only lead to the
/// same values in another spelling.
fn choose_spellings(from: &Visit, mut bytes: Vec<u8>) -> Vec<NextByte> {
    if !from.place.is_in_string() && !bytes.iter().copied().all(is_whitespace) {
        bytes.retain(|&byte| !is_whitespace(byte));
    }
    let mut chosen = Vec::with_capacity(bytes.len());
    if from.place.is_in(ReadingMode::is_past_precision) {
        let digits = || bytes.iter().copied().filter(u8::is_ascii_digit);
        let extremes =
            [(digits().min(), LateDigits::Least), (digits().max(), LateDigits::Greatest)];
        for (byte, late_digits) in extremes {
            if from.late_digits == late_digits || from.late_digits == LateDigits::Either {
                chosen.extend(byte.map(|byte| NextByte { byte, late_digits }));
            }
        }
        bytes.retain(|byte| !byte.is_ascii_digit());
    }
    chosen.extend(bytes.into_iter().map(NextByte::new));
    chosen
}

/// Works out the costs of one place.
struct Assessor<'e> {
    explorer: &'e Explorer<'e>,
    last_step: Option<(&'e Place, u8)>,
    members: Vec<WatchedMember>,
    /// The costs of each [watched](crate::engine::stack::Stacks::nearest_watched) stack.
    watched_stacks: BTreeMap<StackId, ReadingCosts>,
}

impl Assessor<'_> {
    fn costs_of_heads(&mut self, heads: &[Frame]) -> ReadingCosts {
        let stacks = &self.explorer.stepper.stacks;
        let mut pending: Vec<_> =
            heads.iter().filter_map(|head| stacks.nearest_watched(head.below)).collect();
        while let Some(stack) = pending.pop() {
            if self.watched_stacks.insert(stack, ReadingCosts::NO_READING).is_none() {
                let below = stacks.directly_below(stack).into_iter();
                pending.extend(below.filter_map(|below| stacks.nearest_watched(below)));
            }
        }
        // A stack lies only on earlier ones, whose costs are known by then.
        pending.extend(self.watched_stacks.keys());
        for stack in pending {
            let costs = match stacks.top(stack) {
                Some(frame) => self.costs_of_frame(&frame),
                None => {
                    let [member, others] = stacks.directly_below(stack);
                    self.costs_of_stack(member).or(self.costs_of_stack(others))
                }
            };
            self.watched_stacks.insert(stack, costs);
        }
        let each = heads.iter().map(|head| self.costs_of_frame(head));
        each.fold(ReadingCosts::NO_READING, ReadingCosts::or)
    }

    fn costs_of_stack(&self, stack: StackId) -> ReadingCosts {
        let stacks = &self.explorer.stepper.stacks;
        let cost = stacks.cost(stack);
        match stacks.nearest_watched(stack) {
            Some(watched) => {
                self.watched_stacks[&watched].plus(cost.saturating_sub(stacks.cost(watched)))
            }
            None => ReadingCosts { least: cost, safe: cost },
        }
    }

    fn costs_of_frame(&mut self, frame: &Frame) -> ReadingCosts {
        let Explorer { automaton, stepper } = self.explorer;
        let own_cost = stepper.stacks.frame_cost(automaton, frame);
        let costs = self.costs_of_stack(frame.below).plus(own_cost);
        match self.watch(frame.contents) {
            Some((Novelty::Duplicate, _)) => ReadingCosts::NO_READING,
            Some((Novelty::AtRisk, collection)) if self.leads_to_distinct(frame, collection) => {
                ReadingCosts { safe: NEVER, ..costs }
            }
            _ => costs,
        }
    }

    /// Whether the route of `frame` leads to a distinct member, rather than to a declared key or to
    /// the closing bracket.
    fn leads_to_distinct(&self, frame: &Frame, collection: CollectionId) -> bool {
        let Explorer { automaton, stepper } = self.explorer;
        let StateCost::Collected(outlook) = automaton.state(frame.state).cost() else {
            return false;
        };
        let collections = automaton.collections();
        let route = stepper.stacks.contents.route(collections, frame.contents, outlook);
        let rules = collections.rules(collection);
        route.and_then(|route| rules.member(route.goal)).is_some_and(|member| member.is_distinct())
    }

    /// Follows the open member of `contents`, if there is one.
    fn watch(&mut self, contents: ContentsId) -> Option<(Novelty, CollectionId)> {
        let store = &self.explorer.stepper.stacks.contents;
        let open = store.open_member(contents)?;
        let is_same = |member: &&WatchedMember| member.contents == contents;
        if let Some(known) = self.members.iter().rev().find(is_same) {
            return Some((known.cursor.novelty, open.collection));
        }
        let moved = self.last_step.and_then(|(before, byte)| {
            let member = before.members.iter().find(is_same)?;
            Some(member.cursor.after(&store.values, byte))
        });
        let cursor = moved.unwrap_or_else(|| {
            let text = store.text.get(open.start as usize..).unwrap_or_default();
            Cursor::new(&store.values, open.values, text)
        });
        let novelty = cursor.novelty;
        self.members.push(WatchedMember { contents, collection: open.collection, cursor });
        Some((novelty, open.collection))
    }
}
