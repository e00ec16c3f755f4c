//! Explores a layout into a finite machine, keeping only the states that can reach its end.
//!
//! An extra key can be written twice, and then only its last value counts. So if a condition needs
//! some extra member to have a certain value, that member has to come last.

use crate::frontend::schema::algebra::{Algebra, Layout, Node, Result, State, Term, Type};
use rustc_hash::FxHashMap;

/// The steps on terms that an edge is charged, for the states that it will become.
const STEPS_PER_EDGE: usize = 150;

/// Reading one item or member.
pub struct Step {
    /// The index among the slots that can be filled next.
    pub slot: usize,
    pub value: Term,
    pub to: usize,
    /// Whether nothing may be read after it.
    pub is_last: bool,
}

/// A state, and what can be done in it.
pub struct Point {
    pub state: State,
    pub skip: Option<usize>,
    pub steps: Vec<Step>,
    /// Whether skips alone reach the end.
    pub can_end: bool,
}

/// Points by number; the layout's starts come first.
pub struct Machine {
    pub points: Vec<Point>,
    /// Whether some value needs two extra members to count, which cannot be ensured.
    pub needs_distinct_keys: bool,
}

/// The literals of `formula` that ask for some member to break a rule for its keys.
pub fn wanted_members(a: &mut Algebra<'_>, formula: Term) -> Vec<Term> {
    let mut literals = a.literals(formula);
    literals.retain(|&l| !l.is_positive() && matches!(*a.node(l), Node::Members { .. }));
    literals
}

impl Machine {
    /// Without `guard_repeats`, extra keys are taken to be distinct.
    pub fn explore(a: &mut Algebra<'_>, layout: &Layout, guard_repeats: bool) -> Result<Self> {
        // The starts run side by side until their tag is read.
        a.spend(STEPS_PER_EDGE * layout.starts.len().pow(2) * layout.dependents)?;
        let (mut states, mut points) = (layout.starts.clone(), Vec::new());
        let mut numbers = FxHashMap::from_iter(states.iter().copied().zip(0..));
        while let Some(&state) = states.get(points.len()) {
            let mut number = |state: State| {
                *numbers.entry(state).or_insert_with(|| {
                    states.push(state);
                    states.len() - 1
                })
            };
            let (skip, mut steps) = (a.skip(layout, state)?.map(&mut number), Vec::new());
            let may_repeat = layout.kind == Type::Object && state.position == layout.slots.len();
            let wants_member =
                guard_repeats && may_repeat && !wanted_members(a, state.formula).is_empty();
            for (slot, entry) in layout.slots_at(state).iter().enumerate() {
                let ways = a.fill(layout, state, entry, true)?;
                a.spend(STEPS_PER_EDGE * ways.len())?;
                for &(value, mut next) in &ways {
                    if wants_member && ways.iter().any(|way| way.1 != next) && next != state {
                        steps.push(Step { slot, value, to: number(next), is_last: true });
                        // What follows must make up for this member if it replaces it.
                        next.formula = a.and(&[next.formula, state.formula]);
                    }
                    if next.formula != Term::FALSE {
                        steps.push(Step { slot, value, to: number(next), is_last: false });
                    }
                }
            }
            points.push(Point { state, skip, steps, can_end: layout.is_end(state) });
        }
        let mut machine = Self { points, needs_distinct_keys: false };
        machine.trim();
        Ok(machine)
    }

    /// The numbers of the points, by position. Only the tail has edges that do not lead onward.
    pub fn in_order(&self) -> Vec<usize> {
        let mut order: Vec<usize> = (0..self.points.len()).collect();
        order.sort_by_key(|&at| self.points[at].state.position);
        order
    }

    fn trim(&mut self) {
        let mut sources = vec![Vec::new(); self.points.len()];
        for at in self.in_order().into_iter().rev() {
            let point = &self.points[at];
            let targets = point.skip.into_iter().chain(point.steps.iter().map(|step| step.to));
            targets.for_each(|to| sources[to].push(at));
            self.points[at].can_end |= point.skip.is_some_and(|to| self.points[to].can_end);
        }
        let can_end: Vec<bool> = self.points.iter().map(|point| point.can_end).collect();
        let mut live = can_end.clone();
        let mut pending: Vec<usize> = (0..live.len()).filter(|&at| live[at]).collect();
        while let Some(at) = pending.pop() {
            pending.extend(
                sources[at].iter().filter(|&&from| !std::mem::replace(&mut live[from], true)),
            );
        }
        for point in &mut self.points {
            point.skip = point.skip.filter(|&to| live[to]);
            point.steps.retain(|step| live[step.to]);
            self.needs_distinct_keys |= point.steps.iter().any(|s| s.is_last && !can_end[s.to]);
            point.steps.retain(|step| !step.is_last || can_end[step.to]);
        }
    }

    /// The fewest and the most slots filled on the way to the tail or the end.
    pub fn slots_filled(&self, layout: &Layout) -> (u64, u64) {
        let mut counts = vec![(u64::MAX, 0); self.points.len()];
        let mut overall = (u64::MAX, 0);
        counts[..layout.starts.len()].fill((0, 0));
        let widen =
            |own: &mut (u64, u64), (fewest, most)| *own = (own.0.min(fewest), own.1.max(most));
        for at in self.in_order() {
            let (point, (fewest, most)) = (&self.points[at], counts[at]);
            if point.state.position >= layout.slots.len() {
                widen(&mut overall, (fewest, most));
            } else if fewest != u64::MAX {
                point.skip.into_iter().for_each(|to| widen(&mut counts[to], (fewest, most)));
                point.steps.iter().for_each(|s| widen(&mut counts[s.to], (fewest + 1, most + 1)));
            }
        }
        overall
    }
}
