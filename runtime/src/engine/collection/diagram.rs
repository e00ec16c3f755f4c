//! The rules of a collection whose members depend on each other, or have to keep an order.
//!
//! They are a *decision diagram*: a graph with no cycle, in which each path from the first node to
//! the last is one way to be valid. A path has one edge for each slot, which says how often the slot
//! is filled, and by which member. "If there is `a`, there is `b`" has these edges:
//!
//! ```text
//! 0 ── no a ──> 1 ── no b, or one b ──> 3
//! 0 ── one a ─> 2 ── one b ───────────> 3
//! ```
//!
//! The members so far rule some edges out. A member is admitted if a path is left that asks for it,
//! keeps the size within its bounds, and asks for no member of a lower rank. One pass in each
//! direction finds all such members, and the cheapest path too. So a step takes time in proportion
//! to the diagram, and not to the sets of members.
//!
//! The words of the contents are the admitted goals, the members that are there, and then how often
//! each slot is filled.

use super::records::{DiagramEdge, Goal, Member};
use super::rules::{Rules, Totals};
use crate::bitset;
use crate::engine::cost::{MAX_COST, NEVER, add_costs};

/// The most that [`work`] may be. It bounds the time and the memory of a step, whatever a file held.
pub const MAX_DIAGRAM_WORK: u64 = 1 << 24;

/// The [`Paths::lowest_rank`] of a path that asks for no member.
const NO_RANK: u32 = u32::MAX;

pub(super) fn is_valid(rules: &Rules<'_>) -> bool {
    let slots = rules.collection.slots;
    let Some(last) = rules.diagram.last() else { return false };
    let is_valid_edge = |edge: &DiagramEdge| {
        let has_member = edge.most == 0 || rules.member(edge.member).is_some();
        has_member && edge.from < edge.to && edge.to <= last.to && edge.slot < slots
    };
    rules.collection.required == 0
        && slots.max(last.to) as usize <= rules.diagram.len()
        && rules.members.iter().all(|member| member.slot < slots)
        && rules.diagram.iter().all(is_valid_edge)
        && rules.diagram.is_sorted_by_key(|edge| edge.from)
        && rules.work() <= MAX_DIAGRAM_WORK
}

impl Rules<'_> {
    /// The most choices that one pass through the diagram can have to try.
    pub fn work(&self) -> u64 {
        let collection = self.collection;
        let most_needed = u64::from(collection.min_size) + u64::from(collection.most_asked);
        let most_counted = match collection.max_size {
            u32::MAX => collection.min_size.into(),
            max_size => most_needed.min(max_size.into()),
        };
        let choices = |edge: &DiagramEdge| u64::from(edge.most).min(most_counted) + 2;
        let all_choices = self.diagram.iter().map(choices).fold(0, u64::saturating_add);
        all_choices.saturating_mul(most_counted + 1)
    }
}

pub(super) fn word_count(rules: &Rules<'_>) -> usize {
    2 * rules.goal_words() + rules.collection.slots as usize
}

pub(super) fn add(rules: &Rules<'_>, words: &mut [u32], goal: Goal, member: &Member) {
    let (present, fills) = words[rules.goal_words()..].split_at_mut(rules.goal_words());
    bitset::insert(present, goal.bit());
    let count = &mut fills[member.slot as usize];
    *count = count.saturating_add(1);
}

pub(super) fn join(rules: &Rules<'_>, words: &mut [u32], other: &[u32]) {
    let present = rules.goal_words()..2 * rules.goal_words();
    bitset::insert_all(&mut words[present.clone()], &other[present]);
}

/// Brings the admitted goals, the plan and the cost up to date with the members that are there.
pub(super) fn solve(rules: &Rules<'_>, mut totals: Totals, words: &mut [u32]) -> Totals {
    let (admitted, rest) = words.split_at_mut(rules.goal_words());
    let (present, fills) = rest.split_at(rules.goal_words());
    let solver = Solver::new(rules, &totals, present, fills);
    let onward = solver.paths_to_end();
    admitted.fill(0);
    solver.admit_members(&onward, admitted);

    totals.rest_cost = onward[0].cost;
    totals.plan = solver.plan(&onward);
    let admits_member = admitted.iter().any(|&word| word != 0);
    bitset::set(admitted, Goal::SEPARATOR.bit(), admits_member);
    bitset::set(admitted, Goal::CLOSE.bit(), totals.rest_cost == 0);
    totals
}

/// What is best about the paths from one place to the end.
#[derive(Clone, Copy)]
struct Paths {
    /// The least weight of the members that one of them asks for, or [`NEVER`] if there is none.
    cost: u32,
    /// Each path has a lowest rank among the members that it asks for. This is the highest of those.
    lowest_rank: u32,
}

/// One way to follow an edge. A *place* is a node with the number of members asked for so far.
struct Choice {
    from: usize,
    to: usize,
    member: Goal,
    /// The rank of `member`, or [`NO_RANK`] if it is not asked for.
    rank: u32,
    cost: u32,
}

struct Solver<'a> {
    rules: &'a Rules<'a>,
    present: &'a [u32],
    fills: &'a [u32],
    /// No member of a lower rank may be added.
    rank: u32,
    /// The members that the least size asks for.
    need: u32,
    /// The most members that places count.
    most_counted: u32,
    /// Whether more are too many. Otherwise they count as that many.
    is_bounded: bool,
}

impl<'a> Solver<'a> {
    fn new(rules: &'a Rules<'a>, totals: &Totals, present: &'a [u32], fills: &'a [u32]) -> Self {
        let collection = rules.collection;
        let need = collection.min_size.saturating_sub(totals.size);
        let room = collection.max_size.saturating_sub(totals.size);
        // With more room than this, no path that asks for as little as it may can run out of it.
        let is_bounded =
            collection.max_size != u32::MAX && room <= need.saturating_add(collection.most_asked);
        let most_counted = if is_bounded { room } else { need };
        Self { rules, present, fills, rank: totals.rank, need, most_counted, is_bounded }
    }

    fn place(&self, node: u32, asked: u32) -> usize {
        node as usize * (self.most_counted as usize + 1) + asked as usize
    }

    fn end(&self) -> u32 {
        self.rules.diagram.last().map_or(0, |edge| edge.to)
    }

    fn for_each_choice(&self, edge: &DiagramEdge, mut visit: impl FnMut(Choice)) {
        let filled = self.fills[edge.slot as usize];
        let has_other_member = filled > 0 && !bitset::contains(self.present, edge.member.bit());
        if filled > edge.most || has_other_member {
            return;
        }
        let member = self.rules.member(edge.member).filter(|member| member.rank >= self.rank);
        let (rank, weight) = member.map_or((NO_RANK, 0), |member| (member.rank, member.weight));
        let fewest = edge.least.saturating_sub(filled);
        let most = if member.is_some() { edge.most - filled } else { 0 };
        for before in 0..=self.most_counted {
            let countable = self.most_counted - before;
            // Past the last count, one more member shows all that any number of them would.
            let most_useful =
                if self.is_bounded { countable } else { countable.max(fewest).max(1) };
            for asked in fewest..=most.min(most_useful) {
                visit(Choice {
                    from: self.place(edge.from, before),
                    to: self.place(edge.to, before + asked.min(countable)),
                    member: edge.member,
                    rank: if asked > 0 { rank } else { NO_RANK },
                    cost: weight.max(1).saturating_mul(asked).min(MAX_COST),
                });
            }
        }
    }

    /// The paths from each place.
    fn paths_to_end(&self) -> Vec<Paths> {
        let no_paths = Paths { cost: NEVER, lowest_rank: 0 };
        let mut onward = vec![no_paths; self.place(self.end() + 1, 0)];
        for asked in self.need..=self.most_counted {
            onward[self.place(self.end(), asked)] = Paths { cost: 0, lowest_rank: NO_RANK };
        }
        for edge in self.rules.diagram.iter().rev() {
            self.for_each_choice(edge, |choice| {
                let after = onward[choice.to];
                if after.cost != NEVER {
                    let paths = &mut onward[choice.from];
                    paths.cost = paths.cost.min(add_costs(choice.cost, after.cost));
                    paths.lowest_rank = paths.lowest_rank.max(after.lowest_rank.min(choice.rank));
                }
            });
        }
        onward
    }

    fn admit_members(&self, onward: &[Paths], admitted: &mut [u32]) {
        // As `Paths::lowest_rank`, but for the paths from the start to each place.
        let mut lowest_ranks = vec![None; onward.len()];
        lowest_ranks[0] = Some(NO_RANK);
        for edge in self.rules.diagram {
            self.for_each_choice(edge, |choice| {
                let after = onward[choice.to];
                let Some(before) = lowest_ranks[choice.from].filter(|_| after.cost != NEVER) else {
                    return;
                };
                if choice.rank != NO_RANK && choice.rank <= before.min(after.lowest_rank) {
                    bitset::insert(admitted, choice.member.bit());
                }
                let through = Some(before.min(choice.rank));
                lowest_ranks[choice.to] = lowest_ranks[choice.to].max(through);
            });
        }
    }

    /// The member of the lowest rank that a cheapest path asks for, or else closing.
    fn plan(&self, onward: &[Paths]) -> Goal {
        if onward[0].cost == NEVER {
            return Goal::NONE;
        }
        let mut plan = Goal::CLOSE;
        let mut plan_rank = NO_RANK;
        let mut node = 0;
        let mut place = 0;
        for edge in self.rules.diagram {
            if edge.from != node || onward[place].cost == 0 {
                continue;
            }
            self.for_each_choice(edge, |choice| {
                let cost = add_costs(choice.cost, onward[choice.to].cost);
                if choice.from == place && cost == onward[place].cost {
                    node = edge.to;
                    place = choice.to;
                    if choice.rank < plan_rank {
                        plan = choice.member;
                        plan_rank = choice.rank;
                    }
                }
            });
        }
        plan
    }
}
