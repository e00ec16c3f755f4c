//! Which goals a collection admits, given its members so far, and what the rest will cost.
//!
//! Most collections are *plain*: each member comes at most once unless it is distinct, some are
//! required, and the size has bounds. That takes a bit for each member and a few totals. Any other
//! collection has a [`diagram`](super::diagram).
//!
//! Both kinds keep their state in some words, which begin with the set of the admitted goals.

use super::diagram;
use super::records::{Collection, DiagramEdge, Goal, Member};
use crate::bitset;
use crate::engine::cost::{MAX_COST, NEVER, add_costs};
use crate::ids::Id;

/// A collection with its two lists.
#[derive(Clone, Copy)]
pub struct Rules<'a> {
    pub collection: &'a Collection,
    pub members: &'a [Member],
    pub diagram: &'a [DiagramEdge],
}

/// What is known of some contents, beside their words.
#[derive(Clone, Copy, Default)]
pub struct Totals {
    /// How many members there are.
    pub size: u32,
    /// The tokens that suffice for the members that are still needed. It is [`NEVER`] only for the
    /// empty contents of a collection that nothing can satisfy.
    pub rest_cost: u32,
    /// The first goal on the way that `rest_cost` is for.
    pub plan: Goal,
    /// With a diagram, the rank of the last member.
    pub(super) rank: u32,
    /// With no diagram, how many required members are missing, and the sum of their weights.
    missing: u32,
    missing_weight: u64,
}

impl Rules<'_> {
    pub(super) fn are_valid(&self) -> bool {
        let is_plain = self.diagram.is_empty() && self.collection.slots == 0;
        self.collection.required as usize <= self.members.len()
            && (is_plain || diagram::is_valid(self))
    }

    /// The width of a set of goals.
    #[inline]
    pub(super) fn goal_words(&self) -> usize {
        bitset::words_for(Goal::member(self.members.len()).bit() as usize)
    }

    /// How many words the contents take.
    #[inline]
    pub fn word_count(&self) -> usize {
        if self.diagram.is_empty() { self.goal_words() } else { diagram::word_count(self) }
    }

    /// The member that an admitted goal adds, if it adds one.
    #[inline]
    pub fn member(&self, goal: Goal) -> Option<&Member> {
        self.members.get(goal.member_position()?)
    }

    /// Turns `words`, which are all 0, into those of empty contents.
    pub fn start(&self, words: &mut [u32]) -> Totals {
        if !self.diagram.is_empty() {
            return diagram::solve(self, Totals::default(), words);
        }
        let goal_count = Goal::member(self.members.len()).bit();
        words.fill(u32::MAX);
        bitset::remove_from(words, goal_count);
        let required = &self.members[..self.collection.required as usize];
        let missing_weight = required.iter().map(|member| u64::from(member.weight)).sum();
        let totals = Totals { missing: required.len() as u32, missing_weight, ..Totals::default() };
        self.solve_plain(totals, words)
    }

    /// Adds the member of `goal`, which `words` must admit.
    pub fn add(&self, mut totals: Totals, words: &mut [u32], goal: Goal) -> Totals {
        let Some(member) = self.member(goal) else { return totals };
        totals.size = totals.size.saturating_add(1);
        if !self.diagram.is_empty() {
            diagram::add(self, words, goal, member);
            return diagram::solve(self, Totals { rank: member.rank, ..totals }, words);
        }
        if self.is_required(goal) {
            totals.missing -= 1;
            totals.missing_weight -= u64::from(member.weight);
        }
        if self.is_required(goal) || !member.is_distinct() {
            bitset::remove(words, goal.bit());
        }
        self.solve_plain(totals, words)
    }

    /// Merges the words of `other` into `words`. The two must differ only in which member of one
    /// slot they have last added, so that the same text has turned out to be both.
    pub fn join(&self, totals: Totals, words: &mut [u32], other: &[u32]) -> Totals {
        diagram::join(self, words, other);
        diagram::solve(self, totals, words)
    }

    /// The `rest_cost` that there would be after the admitted `goal`.
    #[inline]
    pub fn rest_cost_after(&self, totals: &Totals, words: &[u32], goal: Goal) -> u32 {
        if goal == Goal::SEPARATOR && totals.plan == Goal::CLOSE {
            return self.cost_of_one_more(totals, words);
        }
        let Some(member) = self.member(goal) else { return totals.rest_cost };
        if totals.rest_cost == MAX_COST {
            return MAX_COST;
        }
        if goal == totals.plan || self.is_required(goal) {
            return totals.rest_cost.saturating_sub(member.weight);
        }
        if self.diagram.is_empty() && self.shortfall(totals) == 0 {
            return totals.rest_cost;
        }
        self.add(*totals, &mut words.to_vec(), goal).rest_cost
    }

    /// What it costs to go on with the first admitted member, where the collection could be closed.
    /// A frame has to do so once it has begun a separator that is longer than one symbol.
    #[cold]
    fn cost_of_one_more(&self, totals: &Totals, words: &[u32]) -> u32 {
        let first = bitset::first_from(&words[..self.goal_words()], Goal::member(0).bit());
        let goal = first.map_or(Goal::NONE, goal_of_bit);
        let Some(member) = self.member(goal) else { return NEVER };
        add_costs(member.weight, self.rest_cost_after(totals, words, goal))
    }

    /// The most that `rest_cost` can be after any further members.
    #[inline]
    pub fn cost_ceiling(&self, totals: &Totals) -> u32 {
        if self.diagram.is_empty() { totals.rest_cost } else { self.collection.cost_ceiling }
    }

    fn first_optional(&self) -> Goal {
        Goal::member(self.collection.required as usize)
    }

    pub(super) fn is_required(&self, member: Goal) -> bool {
        member < self.first_optional()
    }

    /// How many members the least size asks for beside the required ones.
    fn shortfall(&self, totals: &Totals) -> u32 {
        self.collection.min_size.saturating_sub(totals.size.saturating_add(totals.missing))
    }

    /// Brings the admitted goals, the plan and the cost up to date with the other totals.
    fn solve_plain(&self, totals: Totals, words: &mut [u32]) -> Totals {
        let least_size = totals.size.saturating_add(totals.missing);
        if least_size >= self.collection.max_size {
            // What room there is goes to the required members.
            bitset::remove_from(words, self.first_optional().bit());
        }
        let first_member = bitset::first_from(words, Goal::member(0).bit()).map(goal_of_bit);
        let shortfall = self.shortfall(&totals);
        let can_close = totals.missing == 0 && shortfall == 0;
        bitset::set(words, Goal::CLOSE.bit(), can_close);
        bitset::set(words, Goal::SEPARATOR.bit(), first_member.is_some());

        let fits = least_size.max(self.collection.min_size) <= self.collection.max_size;
        let rest_cost = match self.lightest_optional(words, shortfall) {
            Some(weight) if fits => {
                totals.missing_weight.saturating_add(weight).min(MAX_COST.into()) as u32
            }
            _ => NEVER,
        };
        let plan = if can_close { Goal::CLOSE } else { first_member.unwrap_or(Goal::NONE) };
        Totals { rest_cost, plan, ..totals }
    }

    /// The weight of the `count` lightest optional members that are admitted, if there are so many.
    fn lightest_optional(&self, words: &[u32], mut count: u32) -> Option<u64> {
        let mut weight = 0u64;
        let mut next_bit = self.first_optional().bit();
        while count > 0 {
            let bit = bitset::first_from(words, next_bit)?;
            let member = self.member(goal_of_bit(bit))?;
            let taken = if member.is_distinct() { count } else { 1 };
            weight = weight.saturating_add(u64::from(member.weight) * u64::from(taken));
            count -= taken;
            next_bit = bit + 1;
        }
        Some(weight)
    }
}

fn goal_of_bit(bit: u32) -> Goal {
    Goal::from_index(bit as usize)
}
