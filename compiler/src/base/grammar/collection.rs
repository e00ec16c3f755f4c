//! The rules of a [collection](super::ExprKind::Collection): which members it may hold together.
//!
//! The body of a collection is a loop that takes any member at any time, with a [`Marking`] on some
//! of its symbols. A match of the body is a match of the collection if the members that it marks keep
//! to the rules. For an object with a required `a` and an optional `b`, the body is:
//!
//! ```text
//! {/open  ( member ( ,/separator member )* )?  }/close
//! where member = "a" :/member 0  A  |  "b" :/member 1  B
//! ```
//!
//! Every path through the body has this shape. Each member is marked once: either before its value
//! ends, or on the separator or bracket after it. All separators lead to one place.

use super::Bounds;
use crate::base::{Id, IdVec, define_id};
use sgc_runtime::internal::automaton::{MAX_BOUND, UNBOUNDED};
use sgc_runtime::internal::collection::rules::Rules;
use sgc_runtime::internal::collection::{Collection, DiagramEdge, Goal, Member};
use sgc_runtime::internal::cost::NEVER;

define_id! {
    /// A [`MemberRule`] of one collection.
    pub(crate) struct MemberId;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Punctuation {
    Open,
    Separator,
    Close,
}

/// What carries a mark.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum MarkedSymbol {
    /// An ASCII character.
    Byte(u8),
    /// The whole token with this id.
    Token(u32),
}

/// What one symbol does to its collection: it adds a member, is punctuation, or both in that order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Marking {
    pub member: Option<MemberId>,
    pub punctuation: Option<Punctuation>,
}

impl From<Punctuation> for Marking {
    fn from(punctuation: Punctuation) -> Self {
        Self { member: None, punctuation: Some(punctuation) }
    }
}

impl From<MemberId> for Marking {
    fn from(member: MemberId) -> Self {
        Self { member: Some(member), punctuation: None }
    }
}

/// One kind of member.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct MemberRule {
    /// What it fills. Members share a slot only under a diagram, and only if they are one key or one
    /// index, with different sets of values.
    pub slot: u32,
    /// No member may come after one of a higher rank. With no diagram, all ranks are equal.
    pub rank: u32,
    /// Whether it has to be there. With a diagram this is false, since the diagram says it.
    pub is_required: bool,
    /// Whether the JSON value that its text begins with, its key or the item itself, has to differ
    /// from that of every other distinct member. With no diagram, such a member may come any number
    /// of times, and any other at most once.
    pub is_distinct: bool,
    /// If a distinct member may have to be written after others, how many values it must have so
    /// that one is surely left. Lowering checks that, and measures what they cost.
    pub values_needed: u32,
}

/// An edge of a diagram. A collection follows it if `slot` is filled `count` times, by `member`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct DiagramStep {
    pub from: u32,
    pub to: u32,
    pub slot: u32,
    /// `None` if the count is 0.
    pub member: Option<MemberId>,
    pub count: Bounds,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct CollectionRules {
    /// The bounds on the number of members.
    pub size: Bounds,
    pub members: IdVec<MemberId, MemberRule>,
    /// If there is a diagram, the members must follow a path of it from node 0 to the highest node.
    /// The steps are sorted by `from`, which is below `to`, and each path has one for every slot.
    pub diagram: Vec<DiagramStep>,
    /// At least how many values each distinct member has, even once its opening quote or bracket
    /// is written. Like the next field, this only saves work while decoding.
    pub plenty: u32,
    /// Whether every distinct member is a string that, wherever it stands, can reach a loop over ten
    /// plain characters within [`MAX_STEPS_TO_LOOP`] more.
    pub has_endless_strings: bool,
}

/// See [`CollectionRules::has_endless_strings`].
pub(crate) const MAX_STEPS_TO_LOOP: usize = 8;

impl CollectionRules {
    /// These rules with all that does not change the matches set to nothing.
    pub fn without_estimates(&self) -> Self {
        let mut rules = Self { plenty: 0, has_endless_strings: false, ..self.clone() };
        for member in rules.members.iter_mut() {
            member.values_needed = 0;
        }
        rules
    }

    /// A stored collection with these bounds and this diagram's measures. The rest is left at zero.
    pub fn stored_bounds(&self) -> Collection {
        let mut most_asked_before = vec![0u32; self.diagram.len() + 1];
        for step in &self.diagram {
            let asked = most_asked_before[step.from as usize].saturating_add(bound(step.count.min));
            let after = &mut most_asked_before[step.to as usize];
            *after = asked.max(*after);
        }
        Collection {
            min_size: bound(self.size.min),
            max_size: self.size.max.map_or(UNBOUNDED, bound),
            slots: self.diagram.iter().map(|step| step.slot + 1).max().unwrap_or(0),
            most_asked: most_asked_before.into_iter().max().unwrap_or(0),
            ..Collection::default()
        }
    }

    /// The diagram as it is stored. `goal_of` gives no goal for a member that cannot be written,
    /// whose steps can then be followed only by leaving the slot empty.
    pub fn stored_diagram(&self, goal_of: impl Fn(MemberId) -> Option<Goal>) -> Vec<DiagramEdge> {
        let store = |&DiagramStep { from, to, slot, member, count }: &DiagramStep| {
            let goal = member.and_then(&goal_of);
            let most = if goal.is_some() { count.max.map_or(UNBOUNDED, bound) } else { 0 };
            let member = goal.unwrap_or(Goal::NONE);
            DiagramEdge { from, to, slot, member, least: bound(count.min), most }
        };
        self.diagram.iter().map(store).collect()
    }

    /// Whether any members keep to the rules, supposing that each can be written.
    pub fn can_be_satisfied(&self) -> bool {
        let mut rules: Vec<_> = self.members.iter().collect();
        // Only with no diagram does the order matter, and only then is any member required.
        rules.sort_by_key(|rule| !rule.is_required);
        let store = |rule: &&MemberRule| Member::new(1, rule.slot, rule.rank, rule.is_distinct);
        let members: Vec<_> = rules.iter().map(store).collect();
        let required = rules.iter().filter(|rule| rule.is_required).count() as u32;
        let collection = Collection { required, ..self.stored_bounds() };
        let diagram = self.stored_diagram(|member| Some(Goal::member(member.index())));
        let rules = Rules { collection: &collection, members: &members, diagram: &diagram };
        rules.start(&mut vec![0; rules.word_count()]).rest_cost != NEVER
    }

    /// The most choices that a matcher has to try, each time that a member is added.
    pub fn work_per_member(&self) -> u64 {
        let diagram = self.stored_diagram(|member| Some(Goal::member(member.index())));
        Rules { collection: &self.stored_bounds(), members: &[], diagram: &diagram }.work()
    }
}

/// No output comes near [`MAX_BOUND`] members, so a greater count is lowered to it.
fn bound(count: u64) -> u32 {
    count.min(MAX_BOUND.into()) as u32
}
