//! Builds each unit as a nondeterministic automaton over symbols and calls.
//!
//! An expression is built between two given states. `"a" ("b" | "c")` between 0 and 1 adds a state
//! 2, and then the edges `0 -a-> 2`, `2 -b-> 1` and `2 -c-> 1`. No expression adds an edge into its
//! first state or out of its second, so alternatives can share both. A work list stands in for
//! recursion, so depth costs no stack.
//!
//! Counts, ticks and repetitions are built in [`counts`](super::counts).

use super::{Nfa, NfaLabel, NfaStateId, NfaUnit};
use crate::backend::lexicon::Lexicon;
use crate::backend::lower::plan::Plan;
use crate::backend::lower::symbols::SymbolInterval;
use crate::backend::lower::token_classes::TokenClasses;
use crate::backend::lower::unit::{Callee, EdgeLabel, TickBounds, UnitId};
use crate::base::grammar::collection::{MarkedSymbol, Marking};
use crate::base::grammar::module::Contract;
use crate::base::grammar::{Expr, ExprKind, GrammarForm, Graph, RangeSet};
use crate::base::{Diagnostic, Interner, Meter};
use regex_syntax::utf8::{Utf8Sequence, Utf8Sequences};
use rustc_hash::FxHashMap;

/// The states allowed here for each state of the limit. Many of them have only empty edges, and
/// will not be in the finished automaton.
const NFA_STATES_PER_STATE: usize = 2;

/// What a unit matches. Calls with equal bodies share one unit.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum UnitBody {
    /// The grammar's start.
    Root,
    /// An expression that is called, not inlined.
    Outlined(Expr),
    /// The body of an [`ExprKind::Counted`].
    Counted(Expr),
    /// Any number of this item, with one tick each.
    Repeated(Expr),
    /// This [`ExprKind::Collection`].
    Collection(Expr),
    /// This [`ExprKind::Import`].
    Import(Expr),
}

/// An expression that is still to be built between two states.
struct UnbuiltExpr {
    expr: Expr,
    from: NfaStateId,
    to: NfaStateId,
}

pub(super) struct NfaBuilder<'a, 'm> {
    grammar: &'a GrammarForm,
    pub plan: &'a Plan,
    lexicon: &'a Lexicon,
    classes: &'a TokenClasses,
    pub meter: &'a mut Meter<'m>,
    pub nfa: Nfa,
    bodies: Interner<UnitId, UnitBody>,
    unbuilt_units: Vec<UnitId>,
    /// What is left to do of the current unit.
    unbuilt_exprs: Vec<UnbuiltExpr>,
    /// The start of the one copy of a large expression that leads to a given state.
    shared_copies: FxHashMap<(Expr, NfaStateId), NfaStateId>,
    /// The state from which some bytes lead to a given state. Characters share their endings so.
    char_endings: FxHashMap<(SymbolInterval, NfaStateId), NfaStateId>,
}

/// `contract` is present if `grammar` is that of a module.
pub(in crate::backend::lower) fn build(
    grammar: &GrammarForm,
    contract: Option<&Contract>,
    plan: &Plan,
    lexicon: &Lexicon,
    classes: &TokenClasses,
    meter: &mut Meter<'_>,
) -> Result<Nfa, Diagnostic> {
    let mut builder = NfaBuilder {
        grammar,
        plan,
        lexicon,
        classes,
        meter,
        nfa: Nfa::default(),
        bodies: Interner::default(),
        unbuilt_units: Vec::new(),
        unbuilt_exprs: Vec::new(),
        shared_copies: FxHashMap::default(),
        char_endings: FxHashMap::default(),
    };
    builder.nfa.is_module = contract.is_some();
    builder.unit_for(match contract {
        None => UnitBody::Root,
        Some(Contract { ticks: None, .. }) => UnitBody::Outlined(grammar.start),
        Some(_) => UnitBody::Counted(grammar.start),
    });
    while let Some(unit) = builder.unbuilt_units.pop() {
        builder.build_unit(unit)?;
    }
    Ok(builder.nfa)
}

impl NfaBuilder<'_, '_> {
    /// The unit that matches `body`. If it is new, it is built later.
    fn unit_for(&mut self, body: UnitBody) -> UnitId {
        let unit = self.bodies.intern(body);
        if unit == self.nfa.units.next_id() {
            let mut is_counted = matches!(body, UnitBody::Counted(_) | UnitBody::Repeated(_));
            if let UnitBody::Import(expr) = body
                && let ExprKind::Import(module) = self.grammar.node(expr)
            {
                is_counted = module.contract.ticks.is_some();
                self.nfa.imports.insert(unit, module.clone());
            }
            self.nfa.add_unit(is_counted);
            self.unbuilt_units.push(unit);
        }
        unit
    }

    fn build_unit(&mut self, unit: UnitId) -> Result<(), Diagnostic> {
        let NfaUnit { start, end, .. } = self.nfa.units[unit];
        match self.bodies[unit] {
            UnitBody::Root => self.add_expr(self.grammar.start, start, end),
            UnitBody::Outlined(expr) => {
                if let ExprKind::Rule(rule) = self.grammar.node(expr) {
                    self.nfa.rules.insert(unit, *rule);
                }
                self.add_inline(expr, start, end);
            }
            UnitBody::Counted(body) => self.add_expr(body, start, end),
            UnitBody::Collection(expr) => {
                if let ExprKind::Collection(body, rules) = self.grammar.node(expr) {
                    self.nfa.collections.insert(unit, rules.clone());
                    self.add_inline(*body, start, end);
                }
            }
            UnitBody::Import(_) => {}
            UnitBody::Repeated(item) => {
                self.add_tick(item, start, start);
                self.nfa.add_empty_edge(start, end);
            }
        }
        let states_before = self.nfa.state_count();
        while let Some(unbuilt) = self.unbuilt_exprs.pop() {
            self.build_expr(unbuilt)?;
            self.meter.spend(1)?;
            self.meter.check_states(self.nfa.state_count() / NFA_STATES_PER_STATE)?;
        }
        self.nfa.units[unit].state_count = self.nfa.state_count() - states_before;
        Ok(())
    }

    /// Makes `expr` lead from one state to another, by a call or inline as the plan says.
    pub fn add_expr(&mut self, expr: Expr, from: NfaStateId, to: NfaStateId) {
        if self.plan.is_outlined(expr) {
            self.add_plain_call(expr, from, to);
            if self.plan.is_nullable(expr) {
                self.nfa.add_empty_edge(from, to);
            }
        } else if self.plan.is_small(expr) {
            self.add_inline(expr, from, to);
        } else {
            let start = *self.shared_copies.entry((expr, to)).or_insert_with(|| {
                let start = self.nfa.add_state();
                self.unbuilt_exprs.push(UnbuiltExpr { expr, from: start, to });
                start
            });
            self.nfa.add_empty_edge(from, start);
        }
    }

    /// Adds a copy of `expr`, whatever the plan says.
    pub fn add_inline(&mut self, expr: Expr, from: NfaStateId, to: NfaStateId) {
        self.unbuilt_exprs.push(UnbuiltExpr { expr, from, to });
    }

    /// Adds a call of `expr`, whatever the plan says. It leaves out the empty match.
    pub fn add_plain_call(&mut self, expr: Expr, from: NfaStateId, to: NfaStateId) {
        self.add_call(UnitBody::Outlined(expr), TickBounds::ANY, from, to);
    }

    pub fn add_call(
        &mut self,
        mut body: UnitBody,
        bounds: TickBounds,
        from: NfaStateId,
        to: NfaStateId,
    ) {
        // A module is a unit already.
        match body {
            UnitBody::Outlined(expr) if self.ticks_of_import(expr) == Some(false) => {
                body = UnitBody::Import(expr);
            }
            UnitBody::Counted(expr) if self.ticks_of_import(expr) == Some(true) => {
                body = UnitBody::Import(expr);
            }
            _ => {}
        }
        let callee = Callee { unit: self.unit_for(body), bounds };
        self.nfa.add_edge(from, NfaLabel::Match(EdgeLabel::Call(callee)), to);
    }

    /// If `expr` is an import, whether its module has ticks.
    fn ticks_of_import(&self, expr: Expr) -> Option<bool> {
        match self.grammar.node(expr) {
            ExprKind::Import(module) => Some(module.contract.ticks.is_some()),
            _ => None,
        }
    }

    /// Builds the top level of an expression, and leaves its operands on the work list.
    fn build_expr(
        &mut self,
        UnbuiltExpr { expr, from, to }: UnbuiltExpr,
    ) -> Result<(), Diagnostic> {
        match self.grammar.node(expr) {
            ExprKind::Text(text) => self.add_text(text, from, to),
            ExprKind::Chars(set) => self.add_chars(set, from, to),
            ExprKind::Tokens(ids) => {
                for symbols in self.classes.symbols(ids) {
                    self.add_symbols(symbols, from, to);
                }
            }
            ExprKind::Seq(items) => self.add_in_turn(items, from, to, Self::add_expr),
            ExprKind::Alt(items) => {
                for &item in items {
                    self.add_expr(item, from, to);
                }
            }
            ExprKind::Rule(rule) => self.add_expr(self.grammar.rule(*rule).body, from, to),
            ExprKind::Shared(inner) | ExprKind::Described(inner, _) => {
                self.add_expr(*inner, from, to)
            }
            ExprKind::Graph(graph) => self.add_graph(graph, from, to),
            ExprKind::Repeat(item, bounds) => self.add_repetition(*item, *bounds, from, to)?,
            ExprKind::Counted(body, bounds) => self.add_counted(*body, *bounds, from, to)?,
            ExprKind::Tick(item) => self.add_tick(*item, from, to),
            ExprKind::TickedBytes(set) => self.add_ticked_bytes(set, from, to),
            ExprKind::Collection(..) => {
                self.add_call(UnitBody::Collection(expr), TickBounds::ANY, from, to);
            }
            &ExprKind::Mark(symbol, marking) => self.add_mark(symbol, marking, from, to),
            ExprKind::Import(_) => {
                self.add_plain_call(expr, from, to);
                if self.plan.is_nullable(expr) {
                    self.nfa.add_empty_edge(from, to);
                }
            }
        }
        Ok(())
    }

    /// Adds a marked symbol, unless the vocabulary cannot write it.
    fn add_mark(
        &mut self,
        symbol: MarkedSymbol,
        marking: Marking,
        from: NfaStateId,
        to: NfaStateId,
    ) {
        let symbol = match symbol {
            MarkedSymbol::Byte(byte) => {
                self.lexicon.spellable.contains(byte.into()).then_some(byte.into())
            }
            MarkedSymbol::Token(id) => {
                self.classes.symbols(&RangeSet::of_values([id])).next().map(|symbols| symbols.lo)
            }
        };
        if let Some(symbol) = symbol {
            self.nfa.add_edge(from, NfaLabel::Match(EdgeLabel::Marked(symbol, marking)), to);
        }
    }

    /// Adds `items`, of which there is at least one, end to end.
    fn add_in_turn<T: Copy>(
        &mut self,
        items: &[T],
        mut from: NfaStateId,
        to: NfaStateId,
        add_item: impl Fn(&mut Self, T, NfaStateId, NfaStateId),
    ) {
        for (index, &item) in items.iter().enumerate() {
            let is_last = index + 1 == items.len();
            let next = if is_last { to } else { self.nfa.add_state() };
            add_item(self, item, from, next);
            from = next;
        }
    }

    fn add_graph(&mut self, graph: &Graph, from: NfaStateId, to: NfaStateId) {
        let edge_ends = graph.edges.iter().flat_map(|&(source, _, target)| [source, target]);
        let highest =
            edge_ends.chain(graph.accepting.iter().copied()).max().unwrap_or(Graph::START);
        let states: Vec<_> = (0..=highest).map(|_| self.nfa.add_state()).collect();
        let state = |number: u32| states[number as usize];
        self.nfa.add_empty_edge(from, state(Graph::START));
        for &(source, label, target) in &graph.edges {
            self.add_expr(label, state(source), state(target));
        }
        for &accepting in &graph.accepting {
            self.nfa.add_empty_edge(state(accepting), to);
        }
    }

    /// Adds the bytes of `text`, unless the vocabulary cannot write it.
    fn add_text(&mut self, text: &str, from: NfaStateId, to: NfaStateId) {
        if text.is_empty() {
            self.nfa.add_empty_edge(from, to);
        } else if text.chars().all(|char| self.lexicon.spellable.contains(char.into())) {
            self.add_in_turn(text.as_bytes(), from, to, |builder, byte, from, to| {
                builder.add_symbols(SymbolInterval::of_bytes(byte, byte), from, to);
            });
        }
    }

    /// Adds the UTF-8 of each character in `set` that the vocabulary can write.
    fn add_chars(&mut self, set: &RangeSet, from: NfaStateId, to: NfaStateId) {
        for sequence in utf8_of(&set.intersect(&self.lexicon.spellable)) {
            let [first, rest @ ..] = sequence.as_slice() else { continue };
            let mut next = to;
            for bytes in rest.iter().rev() {
                next = self.state_before(SymbolInterval::of_bytes(bytes.start, bytes.end), next);
            }
            self.add_symbols(SymbolInterval::of_bytes(first.start, first.end), from, next);
        }
    }

    /// The same, with a tick before each byte.
    fn add_ticked_bytes(&mut self, set: &RangeSet, from: NfaStateId, to: NfaStateId) {
        for sequence in utf8_of(&set.intersect(&self.lexicon.spellable)) {
            self.add_in_turn(sequence.as_slice(), from, to, |builder, bytes, from, to| {
                let after_tick = builder.nfa.add_state();
                builder.nfa.add_edge(from, NfaLabel::Tick, after_tick);
                builder.add_symbols(
                    SymbolInterval::of_bytes(bytes.start, bytes.end),
                    after_tick,
                    to,
                );
            });
        }
    }

    /// A state whose only edge matches `bytes` and leads to `to`.
    fn state_before(&mut self, bytes: SymbolInterval, to: NfaStateId) -> NfaStateId {
        *self.char_endings.entry((bytes, to)).or_insert_with(|| {
            let state = self.nfa.add_state();
            self.nfa.add_edge(state, NfaLabel::Match(EdgeLabel::Symbols(bytes)), to);
            state
        })
    }

    fn add_symbols(&mut self, symbols: SymbolInterval, from: NfaStateId, to: NfaStateId) {
        self.nfa.add_edge(from, NfaLabel::Match(EdgeLabel::Symbols(symbols)), to);
    }
}

/// The ways in which the characters of `set` are encoded.
fn utf8_of(set: &RangeSet) -> impl Iterator<Item = Utf8Sequence> {
    let ranges =
        set.ranges().iter().filter_map(|&(lo, hi)| char::from_u32(lo).zip(char::from_u32(hi)));
    ranges.flat_map(|(lo, hi)| Utf8Sequences::new(lo, hi))
}
