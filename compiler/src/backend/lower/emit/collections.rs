//! Writes the collections of an automaton: their rules, their marks, and each state's outlook.

use super::live::{LiveUnits, StateInUnit};
use crate::backend::lower::costs::SolvedCollection;
use crate::backend::lower::unit::UnitId;
use crate::base::grammar::collection::{Marking, MemberId, Punctuation};
use crate::base::{IdVec, Interner};
use sgc_runtime::internal::automaton::{StateId, UNBOUNDED};
use sgc_runtime::internal::collection::{
    Collection, CollectionArrays, CollectionId, Goal, Mark, MarkId, Outlook, OutlookId, Route, Span,
};
use sgc_runtime::internal::cost::add_costs;

/// What the later passes need to know of a unit that is a collection.
#[derive(Clone)]
pub(crate) struct CollectionFacts {
    pub id: CollectionId,
    /// The goal of each member that can be written.
    pub goals: IdVec<MemberId, Option<Goal>>,
    /// Where every separator leads, if there can be one.
    pub after_separator: Option<StateId>,
    /// The goals that all contents admit.
    pub always_admitted: Vec<Goal>,
}

/// An [`Outlook`], before it is stored.
#[derive(PartialEq, Eq, Hash)]
struct OwnedOutlook {
    routes: Vec<Route>,
    worst_cost: u32,
}

#[derive(Default)]
pub(super) struct CollectionWriter {
    arrays: CollectionArrays,
    marks: Interner<MarkId, Mark>,
    outlooks: Interner<OutlookId, OwnedOutlook>,
}

impl CollectionWriter {
    /// Writes the rules of `unit`, if it is a collection.
    pub fn add(&mut self, live: &LiveUnits<'_>, unit: UnitId) -> Option<CollectionFacts> {
        let solved = live.costs.units[unit].collection.as_ref()?;
        let arrays = &mut self.arrays;
        let id = arrays.collections.push(Collection {
            members: Span::append(&mut arrays.members, solved.members.iter().copied()),
            diagram: Span::append(&mut arrays.diagram_edges, solved.diagram.iter().copied()),
            ..solved.collection
        });
        let after_separator = solved.after_separator.filter(|_| !solved.members.is_empty());
        Some(CollectionFacts {
            id,
            goals: solved.goals.clone(),
            after_separator: after_separator.map(|state| live.id(StateInUnit { unit, state })),
            always_admitted: always_admitted(solved),
        })
    }

    pub fn mark(&mut self, facts: &CollectionFacts, marking: Marking, target: StateId) -> MarkId {
        self.marks.intern(Mark {
            target,
            collection: facts.id,
            member: marking.member.and_then(|member| facts.goals[member]).unwrap_or(Goal::NONE),
            punctuation: match marking.punctuation {
                Some(Punctuation::Separator) => Goal::SEPARATOR,
                Some(Punctuation::Close) => Goal::CLOSE,
                Some(Punctuation::Open) | None => Goal::NONE,
            },
        })
    }

    pub fn outlook(&mut self, solved: &SolvedCollection, routes: &[Route]) -> OutlookId {
        let mut worst_cost = routes.iter().map(|route| route.cost).max().unwrap_or(0);
        // With no way to close before the next separator, one more member has to be written.
        if routes[0].goal == Goal::SEPARATOR {
            let heaviest = solved.members.iter().map(|member| member.weight).max();
            worst_cost = add_costs(worst_cost, heaviest.unwrap_or(0));
        }
        self.outlooks.intern(OwnedOutlook { routes: routes.to_vec(), worst_cost })
    }

    pub fn finish(self) -> CollectionArrays {
        let mut arrays = self.arrays;
        arrays.marks = self.marks.values().copied().collect();
        for &OwnedOutlook { ref routes, worst_cost } in self.outlooks.values() {
            let routes = Span::append(&mut arrays.routes, routes.iter().copied());
            arrays.outlooks.push(Outlook { routes, worst_cost });
        }
        arrays
    }
}

/// The members that nothing limits, as the undeclared keys of most objects. If there is one, then a
/// separator is always admitted too.
fn always_admitted(solved: &SolvedCollection) -> Vec<Goal> {
    let members = &solved.members;
    let has_ranks = members.windows(2).any(|pair| pair[0].rank != pair[1].rank);
    if has_ranks || solved.collection.max_size != UNBOUNDED {
        return Vec::new();
    }
    let mut is_limited = vec![false; solved.collection.slots as usize];
    for edge in &solved.diagram {
        is_limited[edge.slot as usize] |= edge.least > 0 || edge.most != UNBOUNDED;
    }
    let mut goals = Vec::new();
    for (position, member) in members.iter().enumerate() {
        if member.is_distinct() && is_limited.get(member.slot as usize) != Some(&true) {
            goals.push(Goal::member(position));
        }
    }
    if !goals.is_empty() {
        goals.push(Goal::SEPARATOR);
    }
    goals
}

/// Whether some contents could admit none of the goals of a state's `routes`.
pub(super) fn is_selective(
    solved: &SolvedCollection,
    facts: &CollectionFacts,
    routes: &[Route],
) -> bool {
    let leads_to = |goal: Goal| routes.binary_search_by_key(&goal, |route| route.goal).is_ok();
    let member_count = routes.iter().filter(|route| route.goal.member_position().is_some()).count();
    // Contents always admit closing or some member, and a separator only before some member.
    let leads_to_either_punctuation = leads_to(Goal::CLOSE) && leads_to(Goal::SEPARATOR);
    let leads_to_every_member = solved.starts_with_room && member_count == solved.members.len();
    !leads_to_either_punctuation
        && !leads_to_every_member
        && !facts.always_admitted.iter().copied().any(leads_to)
}
