//! Solves the costs of a unit that is a collection, and numbers its members by them.
//!
//! A state's cost depends on the members that the frame still needs, so the state gets a *route* to
//! each goal that can come next: the tokens up to and including that goal's mark. Each goal's routes
//! are found by Dijkstra's algorithm, backwards from its marks and never across another mark. The
//! route to a member also pays for the rest of its value, and for the punctuation after that.
//!
//! A member's *weight* is its route from just after a separator, plus its [margin](Margins).
//! The runtime's rules add up the weights of the members that are needed.

use super::routes::{Arrival, Routes};
use super::{Costs, UnitCosts};
use crate::backend::lower::unit::{EdgeLabel, UnitId, UnitStateId};
use crate::base::grammar::collection::{
    CollectionRules, MAX_STEPS_TO_LOOP, Marking, MemberId, Punctuation,
};
use crate::base::{Diagnostic, IdVec, Meter};
use rustc_hash::FxHashMap;
use sgc_runtime::internal::bitset;
use sgc_runtime::internal::collection::rules::Rules;
use sgc_runtime::internal::collection::{Collection, DiagramEdge, Goal, Member, Route};
use sgc_runtime::internal::cost::{MAX_COST, NEVER, add_costs};
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// The bytes that get an endless string away from all others: up to 11 that finish an escape, those
/// that lead to its loop, and 10 of the loop's ten characters, which give more strings than a text
/// can hold. Its usual cost can rise by as many on the way.
const BYTES_TO_NEW_STRING: u32 = 2 * (11 + MAX_STEPS_TO_LOOP as u32 + 10);

/// What a distinct member may cost beyond its route, because the cheapest values are taken.
pub(in crate::backend::lower) type Margins = FxHashMap<(UnitId, MemberId), u32>;

/// A collection as it will be stored, less the members that cannot be written.
#[derive(Clone)]
pub(in crate::backend::lower) struct SolvedCollection {
    /// Its spans are not filled in yet.
    pub collection: Collection,
    pub members: Vec<Member>,
    pub diagram: Vec<DiagramEdge>,
    /// The goal of each member that can be written.
    pub goals: IdVec<MemberId, Option<Goal>>,
    /// Sorted by goal. The states before the opening mark and after the closing one have none.
    pub routes: IdVec<UnitStateId, Vec<Route>>,
    pub after_separator: Option<UnitStateId>,
    /// Whether empty contents admit some member.
    pub starts_with_room: bool,
}

impl SolvedCollection {
    fn rules(&self) -> Rules<'_> {
        Rules { collection: &self.collection, members: &self.members, diagram: &self.diagram }
    }

    fn route_cost(&self, state: UnitStateId, goal: Goal) -> u32 {
        let route = self.routes[state].iter().find(|route| route.goal == goal);
        route.map_or(NEVER, |route| route.cost)
    }

    fn add_routes(&mut self, goal: Goal, costs: &[CostedState]) {
        for &CostedState { state, cost } in costs {
            self.routes[state].push(Route { goal, cost });
        }
    }

    /// The cost from the state `opened`, with no member yet. The runtime reckons it in the same way.
    fn start_cost(&mut self, opened: UnitStateId) -> u32 {
        let mut words = vec![0; self.rules().word_count()];
        let totals = self.rules().start(&mut words);
        self.starts_with_room = bitset::contains(&words, Goal::SEPARATOR.bit());
        if totals.rest_cost == NEVER {
            return NEVER;
        }
        let rest_cost = self.rules().rest_cost_after(&totals, &words, totals.plan);
        add_costs(self.route_cost(opened, totals.plan), rest_cost)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct CostedState {
    cost: u32,
    state: UnitStateId,
}

/// A way into a state that ends on a marked symbol.
struct MarkedArrival {
    from: UnitStateId,
    marking: Marking,
    to: UnitStateId,
}

/// Finds the routes to one goal after another.
struct RouteFinder<'a, 'm> {
    routes: &'a Routes<'a>,
    costs: &'a Costs,
    meter: &'a mut Meter<'m>,
    /// The least cost found for each state. It is [`NEVER`] between two goals.
    best: IdVec<UnitStateId, u32>,
}

impl RouteFinder<'_, '_> {
    /// The states from which edges with no mark lead to one of `ends`, with their costs.
    fn spread_from(
        &mut self,
        ends: impl IntoIterator<Item = CostedState>,
    ) -> Result<Vec<CostedState>, Diagnostic> {
        let mut found = Vec::new();
        let mut queue: BinaryHeap<_> = ends.into_iter().map(Reverse).collect();
        while let Some(Reverse(next)) = queue.pop() {
            if next.cost >= self.best[next.state] {
                continue;
            }
            self.best[next.state] = next.cost;
            found.push(next);
            let arrivals = self.routes.arrivals_at(next.state);
            self.meter.spend(1 + arrivals.len())?;
            for &Arrival { from, edge } in arrivals {
                let cost = add_costs(next.cost, self.costs.of_label(edge.label));
                if cost < self.best[from] && !matches!(edge.label, EdgeLabel::Marked(..)) {
                    queue.push(Reverse(CostedState { cost, state: from }));
                }
            }
        }
        for reached in &found {
            self.best[reached.state] = NEVER;
        }
        Ok(found)
    }
}

pub(super) fn solve(
    routes: &Routes<'_>,
    rules: &CollectionRules,
    costs: &Costs,
    margin_of: impl Fn(MemberId) -> u32,
    meter: &mut Meter<'_>,
) -> Result<UnitCosts, Diagnostic> {
    let state_count = routes.state_count();
    let marked = marked_arrivals(routes);
    let with_punctuation = |punctuation: Punctuation| {
        marked.iter().filter(move |arrival| arrival.marking.punctuation == Some(punctuation))
    };
    let mut finder = RouteFinder { routes, costs, meter, best: IdVec::filled(NEVER, state_count) };
    let mut solved = SolvedCollection {
        collection: rules.stored_bounds(),
        members: Vec::new(),
        diagram: Vec::new(),
        goals: IdVec::filled(None, rules.members.len()),
        routes: IdVec::filled(Vec::new(), state_count),
        after_separator: with_punctuation(Punctuation::Separator).next().map(|arrival| arrival.to),
        starts_with_room: false,
    };
    for (goal, kind) in
        [(Goal::CLOSE, Punctuation::Close), (Goal::SEPARATOR, Punctuation::Separator)]
    {
        let alone = with_punctuation(kind).filter(|arrival| arrival.marking.member.is_none());
        let ends = alone.map(|arrival| CostedState { cost: 1, state: arrival.from });
        solved.add_routes(goal, &finder.spread_from(ends)?);
    }
    let member_routes = find_member_routes(&mut finder, &solved, &marked)?;
    number_members(&mut solved, rules, member_routes, margin_of);
    let mut members = rules.members.enumerate();
    let can_be_satisfied =
        members.all(|(id, rule)| solved.goals[id].is_some() || !rule.is_required);

    let mut state_costs: IdVec<UnitStateId, u32> = IdVec::default();
    for (state, routes) in routes.unit.states.iter().zip(solved.routes.iter()) {
        let dearest = routes.iter().map(|route| route.cost).max();
        state_costs.push(if state.returns { 0 } else { dearest.unwrap_or(NEVER) });
    }
    if let Some(opening) = with_punctuation(Punctuation::Open).next().filter(|_| can_be_satisfied) {
        let start_cost = add_costs(1, solved.start_cost(opening.to));
        let ends = with_punctuation(Punctuation::Open);
        let ends = ends.map(|arrival| CostedState { cost: start_cost, state: arrival.from });
        for CostedState { state, cost } in finder.spread_from(ends)? {
            state_costs[state] = cost;
        }
    }
    Ok(UnitCosts { collection: Some(solved), ..UnitCosts::without_ticks(state_costs) })
}

fn marked_arrivals(routes: &Routes<'_>) -> Vec<MarkedArrival> {
    let mut marked = Vec::new();
    for &Arrival { from, edge } in routes.arrivals() {
        if let EdgeLabel::Marked(_, marking) = edge.label {
            marked.push(MarkedArrival { from, marking, to: edge.to });
        }
    }
    marked
}

/// The routes to each member. `solved` must have those to the punctuation.
fn find_member_routes(
    finder: &mut RouteFinder<'_, '_>,
    solved: &SolvedCollection,
    marked: &[MarkedArrival],
) -> Result<IdVec<MemberId, Vec<CostedState>>, Diagnostic> {
    let mut ends = IdVec::filled(Vec::new(), solved.goals.len());
    for &MarkedArrival { from, marking, to } in marked {
        let Some(member) = marking.member else { continue };
        let cost_after = match marking.punctuation {
            Some(_) => 0,
            None => solved.route_cost(to, Goal::CLOSE).max(solved.route_cost(to, Goal::SEPARATOR)),
        };
        ends[member].push(CostedState { cost: add_costs(1, cost_after), state: from });
    }
    ends.into_vec().into_iter().map(|ends| finder.spread_from(ends)).collect()
}

/// Gives each member that can be written its goal, its weight and its routes.
fn number_members(
    solved: &mut SolvedCollection,
    rules: &CollectionRules,
    routes: IdVec<MemberId, Vec<CostedState>>,
    margin_of: impl Fn(MemberId) -> u32,
) {
    let mut weights = Vec::new();
    for (id, costs) in routes.enumerate() {
        if let Some(found) = costs.iter().find(|found| Some(found.state) == solved.after_separator)
        {
            weights.push((id, add_costs(found.cost, margin_of(id))));
        }
    }
    weights.sort_by_key(|&(id, weight)| (!rules.members[id].is_required, weight));
    for (id, weight) in weights {
        let rule = &rules.members[id];
        let goal = Goal::member(solved.members.len());
        solved.goals[id] = Some(goal);
        solved.add_routes(goal, &routes[id]);
        solved.members.push(Member::new(weight, rule.slot, rule.rank, rule.is_distinct));
        solved.collection.required += u32::from(rule.is_required);
    }
    solved.diagram = rules.stored_diagram(|member| solved.goals[member]);
    set_bounds_on_costs(solved, rules);
}

fn set_bounds_on_costs(solved: &mut SolvedCollection, rules: &CollectionRules) {
    let heaviest = solved.members.iter().map(|member| member.weight).max().unwrap_or(0);
    let mut ceiling = 0;
    if !solved.diagram.is_empty() {
        let mut dearest_by_slot = vec![0; solved.collection.slots as usize];
        for edge in &solved.diagram {
            let weight = solved.rules().member(edge.member).map_or(0, |member| member.weight);
            let dearest = &mut dearest_by_slot[edge.slot as usize];
            *dearest = weight.saturating_mul(edge.least).max(*dearest);
        }
        let for_size = heaviest.saturating_mul(solved.collection.min_size);
        ceiling = dearest_by_slot.into_iter().fold(for_size, u32::saturating_add).min(MAX_COST);
    }
    let has_distinct_member = solved.members.iter().any(Member::is_distinct);
    let slack = add_costs(BYTES_TO_NEW_STRING, add_costs(heaviest, ceiling));
    solved.collection.cost_ceiling = ceiling;
    solved.collection.plenty = if has_distinct_member { rules.plenty.max(1) } else { 0 };
    solved.collection.slack = if rules.has_endless_strings { slack } else { Collection::NO_SLACK };
}
