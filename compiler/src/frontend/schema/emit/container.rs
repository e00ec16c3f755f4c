//! The grammar of a case of arrays or objects: its machine as a graph.
//!
//! Each point of the machine gives two states: one where a member must follow, and one just after
//! a member. Optional members are skipped by empty edges, so the graph is linear in the machine.

use super::counter::unroll;
use super::machine::{Machine, wanted_members};
use super::{Emitter, Piece, Syntax};
use crate::frontend::schema::algebra::{
    Case, Key, Layout, MAX_UNROLLED, Node, Result, Slot, Term, Type, child_path, size_label,
};
use crate::grammar::{Bounds, Expr, Graph};
use crate::json::quote;
use std::collections::BTreeSet;
use std::rc::Rc;

/// About the fewest states that an item and a member are lowered to, with their commas.
const STATES_PER_ITEM: usize = 4;
const STATES_PER_MEMBER: usize = 8;
/// A size of up to this many commas is kept in the states, if the slots are many times more.
const MAX_UNROLLED_COMMAS: u64 = 8;
const MANY_SLOTS: u64 = 200;

const START: u32 = 0;
const OPENED: u32 = 1;
const CLOSED: u32 = 2;
/// After a member that has to be the last.
const LAST: u32 = 3;

fn before(point: usize) -> u32 {
    4 + 2 * point as u32
}

fn after(point: usize) -> u32 {
    before(point) + 1
}

impl Emitter<'_, '_, '_> {
    /// `formula` is the branch that `case` is from, and `path` names the rules below it. The label
    /// is empty if the piece has conditions that cannot be put in a few words.
    pub(super) fn container(&mut self, case: &Case, formula: Term, path: &str) -> Result<Piece> {
        let (layout, within) = (self.algebra.layout(case)?, (formula, case.kind));
        let machine = self.machine(&layout, within)?;
        let (fewest, most) = machine.slots_filled(&layout);
        let mut tail = machine.points.iter().filter(|p| p.state.position == layout.slots.len());
        let is_open = tail.any(|point| !point.steps.is_empty());
        if case.kind == Type::Object && is_open && case.size.min > fewest + 1 {
            let minimum = self.algebra.atom(Node::AtLeast(case.size.min));
            self.refuse(within, minimum, "it would count undeclared keys, which can repeat")?;
        }
        // A minimum of one only takes away the edge between the brackets.
        let too_few = case.size.min > fewest.max(1);
        let too_many = case.size.max.is_some_and(|max| is_open || most > max);
        // A tally implies the minimum that the slots do not.
        let counted = layout.tally.is_none() && (too_few || too_many);

        let brackets = if case.kind == Type::Array { ["[", "]"] } else { ["{", "}"] };
        let [open, close] = brackets.map(|bracket| self.cx.grammar.text(bracket));
        let open = self.cx.grammar.seq([open, self.syntax.pad]);
        // Counting the commas, rather than the items, lets the items be inlined.
        let comma = if counted { self.syntax.counted_comma } else { self.syntax.comma };
        let starts = 0..layout.starts.len();
        let may_be_empty =
            case.size.min == 0 && starts.clone().any(|at| machine.points[at].can_end);
        let mut edges = vec![(START, open, OPENED)];
        if case.size.max != Some(0) {
            edges.extend(starts.map(|at| (OPENED, Expr::EMPTY, before(at))));
        }
        edges.extend(may_be_empty.then_some((OPENED, close, CLOSED)));
        // What each slot can hold, and after them the tail.
        let mut labels = vec![BTreeSet::new(); layout.slots.len() + 1];
        for (at, point) in machine.points.iter().enumerate().filter(|p| !layout.is_end(p.1.state)) {
            let skip = point.skip.filter(|&to| !layout.is_end(machine.points[to].state));
            edges.extend(skip.map(|to| (before(at), Expr::EMPTY, before(to))));
            edges.extend(point.can_end.then_some((after(at), close, CLOSED)));
            edges.push((after(at), comma, before(at)));
            for step in &point.steps {
                let slot = &layout.slots_at(point.state)[step.slot];
                let to = if step.is_last { LAST } else { after(step.to) };
                for (value, ticks) in self.split_by_tally(&layout, step.value)? {
                    let Piece { expr, label } = self.member(&layout, slot, value, path)?;
                    edges.push((
                        before(at),
                        if ticks { self.cx.grammar.tick(expr) } else { expr },
                        to,
                    ));
                    labels[point.state.position].insert(label);
                }
                edges.extend(step.is_last.then_some((LAST, close, CLOSED)));
            }
        }
        if self.left_out.is_some() && !can_close(&edges) {
            return Ok(Piece::new(Expr::NEVER, ""));
        }
        let graph = Graph { edges, accepting: vec![CLOSED] };
        let mut expr = if counted {
            // The longest run of commas that no loop can stand in for.
            let chain = if is_open { fewest } else { most };
            let members: usize = machine.points.iter().map(|point| point.steps.len()).sum();
            let each = if case.kind == Type::Array { STATES_PER_ITEM } else { STATES_PER_MEMBER };
            self.sized(case, graph, too_few, (members * each, chain))?
        } else {
            self.cx.grammar.graph(graph)
        };
        let mut conditions = layout.conditions;
        if let Some(tally) = &layout.tally {
            expr = self.cx.grammar.counted(expr, tally.bounds.min, tally.bounds.max);
            conditions = self.algebra.and(&[conditions, tally.formula]);
        }
        Ok(match self.algebra.describe_conditions(conditions)? {
            Some(conditions) => {
                let label = label(case, &layout, &labels, &conditions);
                Piece::new(self.cx.grammar.described(expr, &label), label)
            }
            None => Piece::new(expr, ""),
        })
    }

    /// `graph`, held to the size of `case` by its counted commas. `cost` is its states and chain.
    fn sized(
        &mut self,
        case: &Case,
        graph: Graph,
        too_few: bool,
        cost: (usize, u64),
    ) -> Result<Expr> {
        let commas = |size: u64| size.saturating_sub(1);
        let bounds = Bounds { min: commas(case.size.min), max: case.size.max.map(commas) };
        if cost.1 >= MANY_SLOTS && bounds.max.unwrap_or(bounds.min) <= MAX_UNROLLED_COMMAS {
            let commas = [self.syntax.counted_comma, self.syntax.comma];
            return Ok(self.cx.grammar.graph(unroll(&graph, commas, bounds)));
        }
        if let Some(error) = self.counter_fault(case, too_few, cost) {
            return Err(error);
        }
        let body = self.cx.grammar.graph(graph);
        Ok(self.cx.grammar.counted(body, bounds.min, bounds.max))
    }

    /// The parts of an item's values, each with whether the layout's tally counts it.
    fn split_by_tally(&mut self, layout: &Layout, value: Term) -> Result<Vec<(Term, bool)>> {
        let Some(tally) = &layout.tally else { return Ok(vec![(value, false)]) };
        let mut parts = Vec::new();
        for matches in [true, false] {
            let part = self.algebra.and(&[value, tally.matches.signed(matches)]);
            parts.extend(self.algebra.inhabited(part)?.then_some((part, matches)));
        }
        Ok(parts)
    }

    /// The machine of a layout, once all that it cannot enforce has been refused.
    fn machine(&mut self, layout: &Layout, within: (Term, Type)) -> Result<Machine> {
        for &literal in &layout.undecided {
            let why = match *self.algebra.node(literal) {
                Node::Unique => {
                    "the items must come from a short list, such as an `enum` of twelve"
                }
                Node::Misses { .. } => &format!(
                    "a count over {MAX_UNROLLED} needs the array's one counter, which a bound on \
                     its size or another `contains` needs too"
                ),
                _ => "it cannot be decided for one of the declared keys",
            };
            self.refuse(within, literal, why)?;
        }
        let machine = Machine::explore(self.algebra, layout, true)?;
        if !machine.needs_distinct_keys {
            return Ok(machine);
        }
        for literal in wanted_members(self.algebra, layout.conditions) {
            let why = "its negation needs two undeclared keys that differ, and those can repeat";
            self.refuse(within, literal, why)?;
        }
        Machine::explore(self.algebra, layout, false)
    }

    /// An item or member with the gap after it.
    fn member(&mut self, layout: &Layout, slot: &Slot, value: Term, path: &str) -> Result<Piece> {
        let optional = if slot.required { "" } else { "?" };
        let (key, path) = match &slot.key {
            Key::Index(index) if *index < layout.slots.len() => (None, format!("{path}[{index}]")),
            Key::Index(_) => (None, format!("{path}[]")),
            Key::Name(name) => {
                let text = quote(name);
                let key = Piece::new(self.cx.grammar.text(&text), format!("{text}{optional}"));
                (Some(key), child_path(path, name))
            }
            Key::Class(class) => (Some(self.extra_key(layout, *class)?), format!("{path}.*")),
        };
        let value = self.value(value, &path)?;
        let (g, Syntax { colon, pad, .. }) = (&mut self.cx.grammar, self.syntax);
        let is_tail = matches!(slot.key, Key::Index(index) if index == layout.slots.len());
        Ok(match key {
            Some(key) => {
                let label = format!("{}: {}", key.label, value.label);
                Piece::new(g.seq([key.expr, colon, value.expr, pad]), label)
            }
            None => {
                let label = format!("{}{}", value.label, if is_tail { "" } else { optional });
                Piece::new(g.seq([value.expr, pad]), label)
            }
        })
    }

    fn extra_key(&mut self, layout: &Layout, class: Term) -> Result<Piece> {
        if let Some(piece) = self.keys.get(&class) {
            return Ok(piece.clone());
        }
        let named = self.algebra.names(layout.slots.iter().filter_map(|slot| slot.key.name()));
        let formula = self.algebra.project(class, Type::String)?;
        let pieces = self.scalars(formula, Type::String, named)?;
        let piece = self.union(&pieces);
        Ok(self.keys.entry(class).or_insert(piece).clone())
    }
}

/// Whether some path leads to the closing bracket.
fn can_close(edges: &[(u32, Expr, u32)]) -> bool {
    let open = edges.iter().filter(|edge| edge.1 != Expr::NEVER);
    let open: BTreeSet<_> = open.map(|edge| (edge.0, edge.2)).collect();
    let (mut reached, mut pending) = (BTreeSet::from([START]), vec![START]);
    while let Some(from) = pending.pop() {
        let next = open.range((from, 0)..=(from, u32::MAX)).map(|edge| edge.1);
        pending.extend(next.filter(|&to| reached.insert(to)));
    }
    reached.contains(&CLOSED)
}

/// An object with a line for each member and condition, or an array on one line.
fn label(
    case: &Case,
    layout: &Layout,
    labels: &[BTreeSet<Rc<str>>],
    conditions: &[String],
) -> String {
    let (tail, mut lines) = (&labels[layout.slots.len()], Vec::new());
    for (slot, labels) in layout.slots.iter().zip(labels) {
        let barred = slot.key.name().filter(|_| labels.is_empty() && !tail.is_empty());
        lines.extend(barred.map(|name| format!("{}?: never", quote(name))));
        lines.extend(labels.iter().map(|label| label.to_string()));
    }
    lines.extend(tail.iter().map(|label| format!("...{label}")));
    lines.extend(conditions.iter().map(|condition| format!("where {condition}")));
    let size = size_label(case.size).map_or_else(String::new, |size| format!("(size {size})"));
    match case.kind {
        Type::Array => format!("[{}]{size}", lines.join(", ")),
        _ if lines.is_empty() => format!("{{}}{size}"),
        _ => format!("{{\n  {}\n}}{size}", lines.join("\n  ")),
    }
}
