//! A layout as a decision diagram, which does not depend on the order in which members are written.
//!
//! The states of a layout follow the text, so conditions between keys that stand far apart multiply
//! them. A diagram is only consulted. It can therefore ask about the keys in whatever order keeps it
//! small, which is the order in which the conditions mention them. With `a0 → b0, a1 → b1`, that is
//! `a0, b0, a1, b1`, and no level has more than two nodes.
//!
//! A node is the part of the conditions that is still open, as a layout's state is. Each level asks
//! about one slot: for a key or an index, whether it is there and which of its values it has. The
//! tail is cut into *cells*, whose members pass and fail the same tests, and a level asks how many
//! members a cell has.

use super::transitions::{fill_slot, given_absent_key, given_end, given_filled_slot};
use super::{Filling, IdleTests, Layout, LayoutState, Slot};
use crate::base::grammar::Bounds;
use crate::base::grammar::collection::{DiagramStep, MemberId};
use crate::base::{Id, IdVec, Interner};
use crate::frontend::schema::algebra::{Algebra, Result, Term, TermKind, deeper};
use rustc_hash::FxHashMap;

/// The most steps that a diagram may have, beside a few for each slot. A matcher goes through all of
/// them for each member.
const MAX_STEPS: usize = 50_000;
const STEPS_PER_SLOT: usize = 2;

/// A slot of the layout, with some of its values.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct DiagramMember {
    /// The slot's index among the layout's slots, followed by those of its tail.
    pub position: usize,
    /// The level that asks about it.
    pub level: u32,
    pub values: Term,
}

pub struct Diagram {
    /// Sorted by position. Each is on some path from the first node to the last.
    pub members: IdVec<MemberId, DiagramMember>,
    pub steps: Vec<DiagramStep>,
    /// Whether no path leads to the end. It then has no steps.
    pub is_unsatisfiable: bool,
}

/// What a diagram is made for.
pub struct DiagramRequest<'r> {
    pub layout: &'r Layout,
    /// The layout's conditions, and perhaps more of them.
    pub conditions: Term,
    /// The most members that each slot of the tail can have, where that is limited.
    pub capacities: &'r [Option<u64>],
}

impl Layout {
    /// The slot at a [position](DiagramMember::position).
    pub fn slot_at(&self, position: usize) -> &Slot {
        self.slots.get(position).unwrap_or_else(|| &self.tail[position - self.slots.len()])
    }
}

/// What is still open after some levels.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum DiagramNode {
    Open(Term),
    /// An array has ended, and was valid.
    Ended,
}

/// The values of a slot of the tail that pass and fail the same tests.
#[derive(Clone)]
struct Cell {
    values: Term,
    /// Whether they are in each term that is tested for.
    passes: FxHashMap<Term, bool>,
}

/// A way to go on from a node.
struct Branch {
    values: Option<Term>,
    count: Bounds,
    to: DiagramNode,
}

struct DiagramBuilder {
    members: Interner<MemberId, DiagramMember>,
    steps: Vec<DiagramStep>,
    level: u32,
    /// The nodes before the current level, and the number of the first.
    nodes: Vec<DiagramNode>,
    first_node: u32,
}

/// The diagram of `request`, unless it has too many steps.
pub fn build(algebra: &mut Algebra<'_>, request: &DiagramRequest<'_>) -> Result<Option<Diagram>> {
    let DiagramRequest { layout, conditions, capacities } = *request;
    let max_steps = MAX_STEPS + STEPS_PER_SLOT * layout.slots.len();
    let literals = algebra.literals(conditions);
    let mut builder = DiagramBuilder {
        members: Interner::default(),
        steps: Vec::new(),
        level: 0,
        nodes: vec![DiagramNode::Open(conditions)],
        first_node: 0,
    };
    for position in order_of_slots(algebra, layout, &literals) {
        let slot = &layout.slots[position];
        builder.add_level(position, |node| slot_branches(algebra, slot, node))?;
        if builder.steps.len() > max_steps {
            return Ok(None);
        }
    }
    for (index, slot) in layout.tail.iter().enumerate() {
        for cell in cells_of(algebra, slot, &literals)? {
            let branches = |node| cell_branches(algebra, slot, &cell, capacities[index], node);
            builder.add_level(layout.slots.len() + index, branches)?;
            if builder.steps.len() > max_steps {
                return Ok(None);
            }
        }
    }
    builder.finish(algebra).map(Some)
}

/// The positions of the slots in the order in which the diagram asks about them.
fn order_of_slots(algebra: &Algebra<'_>, layout: &Layout, literals: &[Term]) -> Vec<usize> {
    let mut positions: Vec<_> = (0..layout.slots.len()).collect();
    let mut first_mentions = FxHashMap::default();
    let mut has_rule_for_keys = false;
    for (index, &literal) in literals.iter().enumerate() {
        match &*algebra.node(literal) {
            TermKind::Has(key) | TermKind::Member(key, _) => {
                first_mentions.entry(key.clone()).or_insert(index + 1);
            }
            TermKind::Members { .. } => has_rule_for_keys = true,
            _ => {}
        }
    }
    // The keys that no condition names go first, where there is only one node. But a rule for a set
    // of keys can test them too, and should by then be known to apply or not.
    let unmentioned = if has_rule_for_keys { usize::MAX } else { 0 };
    positions.sort_by_key(|&position| {
        let name = layout.slots[position].key.name();
        name.and_then(|name| first_mentions.get(name).copied()).unwrap_or(unmentioned)
    });
    positions
}

fn slot_branches(algebra: &mut Algebra<'_>, slot: &Slot, node: DiagramNode) -> Result<Vec<Branch>> {
    let empty = |to| Branch { values: None, count: Bounds { min: 0, max: Some(0) }, to };
    let DiagramNode::Open(formula) = node else { return Ok(vec![empty(node)]) };
    let mut branches = Vec::new();
    let state = LayoutState { position: 0, formula };
    for Filling { value, next } in fill_slot(algebra, slot, state, IdleTests::Drop)? {
        let count = Bounds { min: 1, max: Some(1) };
        branches.push(Branch { values: Some(value), count, to: DiagramNode::Open(next.formula) });
    }
    if slot.required {
        return Ok(branches);
    }
    let if_empty = match slot.key.name() {
        Some(name) => DiagramNode::Open(given_absent_key(algebra, formula, name)?),
        None if given_end(algebra, formula)? == Term::TRUE => DiagramNode::Ended,
        None => DiagramNode::Open(Term::FALSE),
    };
    match branches.iter_mut().find(|branch| branch.to == if_empty) {
        Some(branch) => branch.count.min = 0,
        None => branches.push(empty(if_empty)),
    }
    Ok(branches)
}

/// Cuts the values of `slot` by each test that `literals` make of it.
fn cells_of(algebra: &mut Algebra<'_>, slot: &Slot, literals: &[Term]) -> Result<Vec<Cell>> {
    let mut cells = Vec::new();
    if algebra.inhabited(slot.value)? {
        cells.push(Cell { values: slot.value, passes: FxHashMap::default() });
    }
    for &literal in literals {
        let Some(test) = slot.test(&algebra.node(literal)).map(Term::positive) else { continue };
        for mut cell in std::mem::take(&mut cells) {
            algebra.spend(1 + cell.passes.len())?;
            let [passing, failing] = [test, !test].map(|test| algebra.and(&[cell.values, test]));
            let can_pass = deeper(|| algebra.inhabited(passing))?;
            if can_pass && deeper(|| algebra.inhabited(failing))? {
                let mut other = Cell { values: failing, ..cell.clone() };
                other.passes.insert(test, false);
                cells.push(other);
                cell.values = passing;
            }
            cell.passes.insert(test, can_pass);
            cells.push(cell);
        }
    }
    Ok(cells)
}

/// A branch for each number of members in `cell`, until a further one changes nothing.
fn cell_branches(
    algebra: &mut Algebra<'_>,
    slot: &Slot,
    cell: &Cell,
    capacity: Option<u64>,
    node: DiagramNode,
) -> Result<Vec<Branch>> {
    let none = Branch { values: None, count: Bounds { min: 0, max: Some(0) }, to: node };
    let mut branches = vec![none];
    let DiagramNode::Open(mut formula) = node else { return Ok(branches) };
    for count in 1..=capacity.unwrap_or(u64::MAX) {
        let with_tests = algebra.substitute(formula, |algebra, atom, node| {
            Ok(given_filled_slot(algebra, slot, atom, node))
        })?;
        let next = algebra.substitute(with_tests, |_, atom, node| match node {
            TermKind::Test(test) => Ok(Term::constant(cell.passes[test])),
            _ => Ok(atom),
        })?;
        if let Some(last) = branches.last_mut().filter(|_| next == formula) {
            last.values = Some(cell.values);
            last.count.max = capacity;
            break;
        }
        if next == Term::FALSE {
            break;
        }
        let count = Bounds { min: count, max: Some(count) };
        branches.push(Branch { values: Some(cell.values), count, to: DiagramNode::Open(next) });
        formula = next;
    }
    Ok(branches)
}

impl DiagramBuilder {
    /// Adds the steps that ask about the slot at `position`.
    fn add_level(
        &mut self,
        position: usize,
        mut branches_of: impl FnMut(DiagramNode) -> Result<Vec<Branch>>,
    ) -> Result<()> {
        let level = self.level;
        let first_next = self.first_node + self.nodes.len() as u32;
        let mut next_nodes = Vec::new();
        let mut numbers = FxHashMap::default();
        for (from, &node) in (self.first_node..).zip(&self.nodes) {
            for Branch { values, count, to } in branches_of(node)? {
                if to == DiagramNode::Open(Term::FALSE) {
                    continue;
                }
                let to = *numbers.entry(to).or_insert_with(|| {
                    next_nodes.push(to);
                    first_next + next_nodes.len() as u32 - 1
                });
                let member = values.map(|values| DiagramMember { position, level, values });
                let member = member.map(|member| self.members.intern(member));
                self.steps.push(DiagramStep { from, to, slot: level, member, count });
            }
        }
        self.nodes = next_nodes;
        self.first_node = first_next;
        self.level += 1;
        Ok(())
    }

    /// Makes one end of the last nodes that are valid, and drops whatever does not lead there.
    fn finish(mut self, algebra: &mut Algebra<'_>) -> Result<Diagram> {
        let end = self.first_node;
        // The number of each node that leads to the end, counted from the end.
        let mut from_end = vec![None; end as usize];
        for &node in &self.nodes {
            let is_valid = match node {
                DiagramNode::Open(formula) => given_end(algebra, formula)? == Term::TRUE,
                DiagramNode::Ended => true,
            };
            from_end.push(is_valid.then_some(0));
        }
        let mut live_nodes = 0;
        for step in self.steps.iter().rev() {
            if from_end[step.to as usize].is_some() && from_end[step.from as usize].is_none() {
                live_nodes += 1;
                from_end[step.from as usize] = Some(live_nodes);
            }
        }
        self.steps.retain(|step| from_end[step.to as usize].is_some());

        let mut used: Vec<_> = self.steps.iter().filter_map(|step| step.member).collect();
        used.sort_by_key(|&member| (self.members[member].position, member));
        used.dedup();
        let new_ids: FxHashMap<_, _> =
            used.iter().copied().zip(MemberId::all(used.len())).collect();
        let renumber = |node: u32| live_nodes - from_end[node as usize].unwrap_or(0);
        for step in &mut self.steps {
            step.from = renumber(step.from);
            step.to = renumber(step.to);
            step.member = step.member.map(|member| new_ids[&member]);
        }
        let members = used.into_iter().map(|member| self.members[member]).collect();
        let is_unsatisfiable = from_end.first().is_none_or(Option::is_none);
        Ok(Diagram { members, steps: self.steps, is_unsatisfiable })
    }
}
