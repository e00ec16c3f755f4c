//! The grammar of a case of arrays or objects: its machine as a graph.
//!
//! Each point of the machine gives two states: one where a member must follow, and one just after
//! a member. Optional members are skipped by empty edges, so the graph is linear in the machine.

use super::machine::Machine;
use super::{Emitter, Piece, Syntax};
use crate::frontend::schema::algebra::{
    Case, Key, Layout, Node, Result, Slot, Term, Type, child_path, size_label,
};
use crate::grammar::{Expr, Graph};
use crate::json::quote;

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
    /// is empty if the piece has conditions, which a list of members would not show.
    pub(super) fn container(&mut self, case: &Case, formula: Term, path: &str) -> Result<Piece> {
        let layout = self.algebra.layout(case)?;
        let machine = Machine::explore(self.algebra, &layout)?;
        let (fewest, most) = machine.slots_filled(&layout);
        let in_tail = |position: usize| position == layout.slots.len();
        let is_open =
            machine.points.iter().any(|p| in_tail(p.state.position) && !p.steps.is_empty());
        let too_many = case.size.max.is_some_and(|max| is_open || most > max);
        // A minimum of one only takes away the edge between the brackets.
        let counted = too_many || case.size.min > fewest.max(1);
        self.refuse_undecided(
            case,
            formula,
            &layout,
            &machine,
            is_open && case.size.min > fewest + 1,
        )?;

        let brackets = if case.kind == Type::Array { ["[", "]"] } else { ["{", "}"] };
        let [open, close] = brackets.map(|bracket| self.cx.grammar.text(bracket));
        let open = self.cx.grammar.seq([open, self.syntax.pad]);
        // Counting the commas, rather than the items, lets the items be inlined.
        let comma = if counted { self.syntax.counted_comma } else { self.syntax.comma };
        let mut edges = vec![(START, open, OPENED)];
        edges.extend((case.size.max != Some(0)).then_some((OPENED, Expr::EMPTY, before(0))));
        edges.extend(
            (machine.points[0].can_end && case.size.min == 0).then_some((OPENED, close, CLOSED)),
        );
        let mut lines = Vec::new();
        for (at, point) in machine.points.iter().enumerate().filter(|p| !layout.is_end(p.1.state)) {
            let skip = point.skip.filter(|&to| !layout.is_end(machine.points[to].state));
            edges.extend(skip.map(|to| (before(at), Expr::EMPTY, before(to))));
            edges.extend(point.can_end.then_some((after(at), close, CLOSED)));
            edges.push((after(at), comma, before(at)));
            for step in &point.steps {
                let slot = &layout.slots_at(point.state)[step.slot];
                let member = self.member(&layout, slot, step.value, path)?;
                edges.push((
                    before(at),
                    member.expr,
                    if step.is_last { LAST } else { after(step.to) },
                ));
                edges.extend(step.is_last.then_some((LAST, close, CLOSED)));
                lines.push(if in_tail(point.state.position) {
                    format!("...{}", member.label)
                } else {
                    member.label.to_string()
                });
            }
            if let (Some(name), true) = (layout.slots.get(at).and_then(|s| s.key.name()), is_open) {
                lines.extend(point.steps.is_empty().then(|| format!("{}?: never", quote(name))));
            }
        }
        let g = &mut self.cx.grammar;
        let graph = g.graph(Graph { edges, accepting: vec![CLOSED] });
        let commas = |size: u64| size.saturating_sub(1);
        let expr = match counted {
            true => g.counted(graph, commas(case.size.min), case.size.max.map(commas)),
            false => graph,
        };
        if layout.start.formula != Term::TRUE {
            return Ok(Piece::new(expr, ""));
        }
        let size = size_label(case.size).map_or_else(String::new, |size| format!("(size {size})"));
        let label = match case.kind == Type::Array || lines.is_empty() {
            true => format!("{}{}{}{size}", brackets[0], lines.join(", "), brackets[1]),
            false => format!("{{\n  {}\n}}{size}", lines.join("\n  ")),
        };
        Ok(Piece::new(g.described(expr, &label), label))
    }

    fn refuse_undecided(
        &mut self,
        case: &Case,
        formula: Term,
        layout: &Layout,
        machine: &Machine,
        counts_extra_keys: bool,
    ) -> Result<()> {
        let within = (formula, case.kind);
        for &literal in &layout.undecided {
            let why = match *self.algebra.node(literal) {
                Node::Unique => {
                    "the items must come from a short list, such as an `enum` of twelve"
                }
                _ => "it cannot be decided for one of the declared keys",
            };
            self.refuse(within, literal, why)?;
        }
        if case.kind == Type::Object && counts_extra_keys {
            let minimum = self.algebra.atom(Node::AtLeast(case.size.min));
            self.refuse(within, minimum, "it would count undeclared keys, which can repeat")?;
        }
        if machine.needs_distinct_keys && !self.cx.options.lenient {
            let message = "this negation of `additionalProperties` or `patternProperties` cannot be \
                           enforced: it needs two undeclared keys that differ, and those can repeat";
            return Err(crate::Diagnostic::new("unenforceable", message));
        }
        Ok(())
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
