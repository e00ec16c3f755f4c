//! Drops what is dead, numbers the states and writes the automaton's arrays.
//!
//! A call becomes an edge on each symbol that its callee can begin with. Entries are numbered
//! callers first, which is how the runtime knows that a chain of calls ends.

use super::Meter;
use super::costs::Costs;
use super::network::{self, Callee, Label, Unit, post_order};
use super::symbols::{self, SymbolSet, TokenClasses};
use crate::Diagnostic;
use rustc_hash::FxHashMap;
use sgc_runtime::internal::automaton::{Automaton, Call, Edge, NEVER, Parts, State};

/// An automaton, with what the mask table needs to know of its shape.
pub(crate) struct Lowered {
    pub automaton: Automaton,
    /// The unit of each state.
    pub unit_of: Vec<u32>,
    pub units: Vec<UnitFacts>,
}

impl Lowered {
    pub fn unit(&self, state: u32) -> &UnitFacts {
        &self.units[self.unit_of[state as usize] as usize]
    }
}

/// How a unit is used.
#[derive(Clone, Default)]
pub(crate) struct UnitFacts {
    /// The symbols that can come after it.
    pub follow: SymbolSet,
    /// The states that its callers go on from.
    pub resumes: Vec<u32>,
    /// The units that end by calling it, so that it returns to their callers.
    pub tail_callers: Vec<u32>,
    /// The most ticks that a call of it needs.
    pub greatest_min: u32,
    /// The least `max - min` of the calls that need any.
    pub least_slack: Option<u32>,
    /// It is counted, and every few bytes are a tick, as the characters of a string are.
    pub counts_text: bool,
}

const UNUSED: u32 = u32::MAX;

struct Emitter<'a> {
    units: &'a [Unit],
    costs: &'a Costs,
    /// The `(unit, state)` of each id.
    order: Vec<(u32, u32)>,
    /// The id of each unit's each state.
    ids: Vec<Vec<u32>>,
    first: Vec<SymbolSet>,
}

pub(super) fn emit(
    units: &[Unit],
    costs: &Costs,
    classes: &TokenClasses,
    meter: &mut Meter<'_>,
) -> Result<Lowered, Diagnostic> {
    if !costs.units[0].is_live(0) {
        return Err(Diagnostic::new(
            "empty-language",
            "the grammar matches no text that this tokenizer can write",
        ));
    }
    let (order, ids, first) = (Vec::new(), Vec::new(), vec![SymbolSet::default(); units.len()]);
    let mut emitter = Emitter { units, costs, order, ids, first };
    emitter.number();
    let facts = emitter.facts();
    let mut parts = emitter.parts(&facts, meter)?;
    parts.token_ranges.clone_from(&classes.0);
    let automaton = Automaton::new(&parts)
        .map_err(|flaw| Diagnostic::new("internal", format!("the automaton {flaw}")))?;
    Ok(Lowered { automaton, unit_of: emitter.order.iter().map(|id| id.0).collect(), units: facts })
}

impl<'a> Emitter<'a> {
    fn live_edges(
        &self,
        unit: u32,
        state: u32,
    ) -> impl Iterator<Item = &'a network::Edge> + use<'a> {
        let costs = self.costs;
        let edges = self.units[unit as usize].states[state as usize].edges.iter();
        edges
            .filter(move |e| costs.units[unit as usize].is_live(e.to) && costs.of(e.label) != NEVER)
    }

    fn live_calls(&self, unit: u32, state: u32) -> impl Iterator<Item = (Callee, u32)> + use<'a> {
        self.live_edges(unit, state).filter_map(|edge| Some((edge.label.callee()?, edge.to)))
    }

    /// Whether a frame in this state has nothing left to do but return.
    fn is_spent(&self, unit: u32, state: u32) -> bool {
        !self.units[unit as usize].counted && self.live_edges(unit, state).next().is_none()
    }

    fn first_of(&self, unit: u32, state: u32) -> SymbolSet {
        let mut set = SymbolSet::default();
        for edge in self.live_edges(unit, state) {
            match edge.label {
                Label::Symbols(lo, hi) => set.insert(lo, hi),
                Label::Call(callee) => drop(set.absorb(&self.first[callee.unit as usize])),
            }
        }
        set
    }

    /// Numbers the reachable states, and finds what each unit begins with.
    fn number(&mut self) {
        let mut ids: Vec<_> =
            self.units.iter().map(|unit| vec![UNUSED; unit.states.len()]).collect();
        let (mut reached, mut next) = (vec![(0, 0)], 0);
        while let Some(&(unit, state)) = reached.get(next) {
            next += 1;
            for edge in self.live_edges(unit, state) {
                let entry = edge.label.callee().map(|callee| (callee.unit, 0));
                for (unit, state) in entry.into_iter().chain([(unit, edge.to)]) {
                    if std::mem::replace(&mut ids[unit as usize][state as usize], 0) == UNUSED {
                        reached.push((unit, state));
                    }
                }
            }
        }
        let used = reached.iter().filter(|id| id.1 == 0).map(|id| id.0);
        let openers = |unit| self.live_calls(unit, 0).map(|call| call.0.unit);
        let mut entries = post_order(self.units.len(), used, openers);
        entries.retain(|&unit| unit != 0);
        for &unit in &entries {
            self.first[unit as usize] = self.first_of(unit, 0);
        }
        reached.retain(|id| id.1 != 0);
        reached.sort_unstable();
        let entries = [0].into_iter().chain(entries.into_iter().rev()).map(|unit| (unit, 0));
        self.order = entries.chain(reached).collect();
        for (id, &(unit, state)) in (0..).zip(&self.order) {
            ids[unit as usize][state as usize] = id;
        }
        self.ids = ids;
    }

    fn facts(&self) -> Vec<UnitFacts> {
        let mut facts = vec![UnitFacts::default(); self.units.len()];
        // The units that inherit each unit's followers.
        let mut heirs = vec![Vec::new(); self.units.len()];
        for &(unit, state) in &self.order {
            for (Callee { unit: callee, min, max }, resume) in self.live_calls(unit, state) {
                let facts = &mut facts[callee as usize];
                facts.follow.absorb(&self.first_of(unit, resume));
                match self.is_spent(unit, resume) {
                    true => facts.tail_callers.push(unit),
                    false => facts.resumes.push(self.ids[unit as usize][resume as usize]),
                }
                facts.greatest_min = facts.greatest_min.max(min);
                let slacks = facts.least_slack.into_iter().chain((min > 0).then_some(max - min));
                facts.least_slack = slacks.min();
                if self.units[unit as usize].states[resume as usize].accepting {
                    heirs[unit as usize].push(callee as usize);
                }
            }
        }
        let mut stale: Vec<_> = (0..facts.len()).rev().collect();
        while let Some(unit) = stale.pop() {
            let follow = facts[unit].follow;
            stale.extend(heirs[unit].iter().filter(|&&heir| facts[heir].follow.absorb(&follow)));
        }
        for (facts, unit) in facts.iter_mut().zip(self.units) {
            for list in [&mut facts.resumes, &mut facts.tail_callers] {
                list.sort_unstable();
                list.dedup();
            }
            facts.counts_text = unit.counted && counts_text(unit);
        }
        facts
    }

    fn parts(&self, facts: &[UnitFacts], meter: &mut Meter<'_>) -> Result<Parts, Diagnostic> {
        let mut parts = Parts::default();
        let (mut calls, mut rows, mut moves) =
            (FxHashMap::default(), FxHashMap::default(), Vec::new());
        let first: Vec<_> = self.first.iter().map(SymbolSet::ranges).collect();
        for &(unit, state) in &self.order {
            let (ids, costs) = (&self.ids[unit as usize], &self.costs.units[unit as usize]);
            let counted = self.units[unit as usize].counted;
            let returns = self.units[unit as usize].states[state as usize].accepting;
            let cost = if counted {
                let key = (costs.row(state).collect::<Vec<_>>(), costs.lengths(0));
                *rows.entry(key).or_insert_with(|| {
                    parts.lengths.push(costs.lengths(parts.costs.len() as u32));
                    parts.costs.extend(costs.row(state));
                    parts.lengths.len() as u32 - 1
                })
            } else {
                costs.row(state).sum()
            };
            let flags = flag(returns, State::RETURNS)
                | flag(state == 0 && unit != 0, State::ENTRY)
                | flag(counted, State::COUNTED)
                | flag(self.is_spent(unit, state), State::SPENT);
            parts.states.push(State { first_edge: parts.edges.len() as u32, flags, cost });

            for edge in self.live_edges(unit, state) {
                let (tick, to) = (flag(edge.tick, Edge::TICK), ids[edge.to as usize]);
                match edge.label {
                    Label::Symbols(lo, hi) => moves.push((lo, hi, tick | to)),
                    Label::Call(Callee { unit: callee, min, max }) => {
                        let resume = if self.is_spent(unit, edge.to) { Call::TAIL } else { to };
                        let call = Call { entry: self.ids[callee as usize][0], resume, min, max };
                        let index = *calls.entry(call).or_insert_with(|| {
                            parts.calls.push(call);
                            parts.calls.len() as u32 - 1
                        });
                        let ranges = first[callee as usize].iter();
                        moves.extend(ranges.map(|&(lo, hi)| (lo, hi, Edge::CALL | tick | index)));
                    }
                }
            }
            symbols::align(&mut moves);
            meter.spend(moves.len())?;
            for alike in moves.chunk_by(|a, b| a.0 == b.0) {
                let (lo, hi, _) = alike[0];
                let contested = returns && facts[unit as usize].follow.overlaps(lo, hi);
                let sole = flag(alike.len() == 1 && !contested, Edge::SOLE);
                parts.edges.extend(alike.iter().map(|m| Edge { lo, hi, action: m.2 | sole }));
            }
            moves.clear();
        }
        parts.states.push(State { first_edge: parts.edges.len() as u32, flags: 0, cost: 0 });
        Ok(parts)
    }
}

fn flag(on: bool, flag: u32) -> u32 {
    if on { flag } else { 0 }
}

/// Whether `unit` has no call, and no loop without a tick.
fn counts_text(unit: &Unit) -> bool {
    let count = unit.states.len();
    let free =
        |state: u32| unit.states[state as usize].edges.iter().filter(|e| !e.tick).map(|e| e.to);
    let mut done = vec![false; count];
    let acyclic = post_order(count, 0..count as u32, free).into_iter().all(|state| {
        done[state as usize] = free(state).all(|to| done[to as usize]);
        done[state as usize]
    });
    acyclic && unit.callees().next().is_none()
}
