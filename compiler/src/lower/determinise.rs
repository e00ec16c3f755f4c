//! The subset construction, within each unit, with a call counted as one more symbol.
//!
//! Subsets can be exponentially many. Once those of several states outnumber the unit's NFA states
//! a few times over, no new ones are made: an edge is repeated for each of its targets instead, and
//! the matcher follows them all.

use super::closure::{Closure, moves};
use super::minimise::minimise;
use super::network::{Edge, Label, State, Unit};
use super::nfa::Nfa;
use super::{Meter, symbols};
use crate::Diagnostic;
use rustc_hash::FxHashMap;
use std::rc::Rc;

/// Builds the units that unit 0 can reach.
pub(super) fn determinise(
    nfa: &Nfa,
    openings: &[Rc<[Edge]>],
    meter: &mut Meter<'_>,
) -> Result<Vec<Unit>, Diagnostic> {
    let mut units: Vec<_> = nfa.units.iter().map(|_| Unit::default()).collect();
    let mut closure = Closure::new(nfa);
    let (mut wanted, mut total) = (vec![0], 0);
    while let Some(index) = wanted.pop() {
        if !units[index].states.is_empty() {
            continue;
        }
        let mut subsets = Subsets {
            nfa,
            accept: nfa.units[index].accept,
            closure: &mut closure,
            meter,
            states: vec![State::default()],
            items: vec![Rc::default()],
            known: FxHashMap::default(),
            of_single: FxHashMap::default(),
            spare: 256 + 4 * nfa.units[index].size,
        };
        if index == 0 {
            subsets.closure.run(nfa, [nfa.units[0].start].into_iter());
            subsets.states[0].accepting = subsets.closure.reached(subsets.accept);
        }
        let states = subsets.build(&openings[index], total)?;
        total += states.len();
        units[index] = Unit { counted: nfa.units[index].counted, states: minimise(states) };
        wanted.extend(units[index].callees().map(|callee| callee.unit as usize));
    }
    Ok(units)
}

struct Subsets<'a, 'm> {
    nfa: &'a Nfa,
    accept: u32,
    closure: &'a mut Closure,
    meter: &'a mut Meter<'m>,
    states: Vec<State>,
    items: Vec<Rc<[u32]>>,
    /// The state for each set of items, which end in [`ACCEPTS`] if it is accepting.
    known: FxHashMap<Rc<[u32]>, u32>,
    of_single: FxHashMap<u32, u32>,
    /// How many more states may stand for several targets.
    spare: usize,
}

const ACCEPTS: u32 = u32::MAX;

impl Subsets<'_, '_> {
    fn build(mut self, opening: &[Edge], built_before: usize) -> Result<Vec<State>, Diagnostic> {
        let (mut edges, mut ranges) = (opening.to_vec(), Vec::new());
        for state in 0.. {
            // Cut the ranges, so that edges that overlap have equal labels.
            edges.retain(|edge| match edge.label {
                Label::Symbols(lo, hi) => {
                    ranges.push((lo, hi, (edge.tick, edge.to)));
                    false
                }
                Label::Call(_) => true,
            });
            edges.sort_unstable();
            edges.dedup();
            symbols::align(&mut ranges);
            let edge = |(lo, hi, (tick, to))| Edge { tick, label: Label::Symbols(lo, hi), to };
            edges.extend(ranges.drain(..).map(edge));
            self.meter.spend(edges.len())?;
            self.meter.hold(built_before + self.states.len())?;

            let mut out = Vec::new();
            for alike in edges.chunk_by(|a, b| (a.tick, a.label) == (b.tick, b.label)) {
                if let Some(to) = self.target(alike)? {
                    out.push(Edge { to, ..alike[0] });
                    continue;
                }
                for edge in alike {
                    out.extend(self.target(&[*edge])?.map(|to| Edge { to, ..*edge }));
                }
            }
            self.states[state].edges = out;

            let Some(items) = self.items.get(state + 1) else { break };
            edges.clear();
            edges.extend(moves(self.nfa, items.strip_suffix(&[ACCEPTS]).unwrap_or(items)));
        }
        Ok(self.states)
    }

    /// The state for the targets of `edges`, unless they are several and no more may be made.
    fn target(&mut self, edges: &[Edge]) -> Result<Option<u32>, Diagnostic> {
        let single = if let [only] = edges { Some(only.to) } else { None };
        if let Some(&state) = single.and_then(|to| self.of_single.get(&to)) {
            return Ok(Some(state));
        }
        self.meter.spend(self.closure.run(self.nfa, edges.iter().map(|edge| edge.to)))?;
        let accepting = self.closure.reached(self.accept);
        self.closure.items.extend(accepting.then_some(ACCEPTS));
        let state = match self.known.get(&self.closure.items[..]) {
            Some(&state) => state,
            None if single.is_none() && self.spare == 0 => return Ok(None),
            None => {
                let (state, items) = (self.states.len() as u32, Rc::from(&self.closure.items[..]));
                self.spare -= usize::from(single.is_none());
                self.states.push(State { accepting, edges: Vec::new() });
                self.items.push(Rc::clone(&items));
                self.known.insert(items, state);
                state
            }
        };
        self.of_single.extend(single.map(|to| (to, state)));
        Ok(Some(state))
    }
}
