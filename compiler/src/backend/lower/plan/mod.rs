//! Decides which expressions become units of their own, and which repetitions are counted.
//!
//! An expression is either *inlined*, which lays its states into the unit that uses it, or
//! *outlined*, which makes it a unit that its uses call. Inlining lets determinisation merge
//! alternatives and keeps stacks shallow, so an expression is outlined only if it closes a cycle,
//! is marked `Shared`, or is large and would be copied (see [`continuations`]). In
//! `list ::= "[" (digit | list)* "]"`, `list` is outlined and `digit` is inlined.
//!
//! Every cycle of the grammar passes through a call, so inlining ends. Nothing that holds a tick of
//! an enclosing count is outlined, so a tick is always in the unit that counts it. The same goes for
//! a mark and its collection.

mod continuations;
mod nullable;

use crate::base::IdVec;
use crate::base::grammar::{Bounds, Expr, ExprKind, GrammarForm};

/// An expression up to this [size](ExprFacts::size) is copied freely.
const SMALL_SIZE: u32 = 24;
/// The body of a loop up to this size is copied too: it is often one character of a string.
const SMALL_LOOP_SIZE: u32 = 128;
/// The bytes of a fixed text that add one to its size. They count for little, since their states
/// allow few tokens.
const TEXT_BYTES_PER_SIZE: u32 = 8;
/// The ranges of a set of characters that add one to its size.
const CHAR_RANGES_PER_SIZE: u32 = 4;
/// A set of more characters than this matches much of any vocabulary.
const MAX_NARROW_CHARS: u64 = 24;
/// A repetition of up to this many items is always unrolled, since a count would save little.
const FEW_COPIES: u64 = 3;
/// A repetition of up to this many items is unrolled if the item is small and has cheap masks.
const MAX_CHEAP_COPIES: u64 = 32;

/// What is known of one expression.
#[derive(Clone, Copy, Default)]
struct ExprFacts {
    /// A rough measure of the states that one copy takes.
    size: u32,
    /// It holds a large set of characters or a loop, so each copy has costly masks of its own.
    is_wide: bool,
    /// It is or holds a call that no inlining could avoid.
    has_call: bool,
    /// It is or holds a tick of an enclosing count, or a mark of an enclosing collection.
    has_tick: bool,
    /// It leads to a cycle of the grammar.
    is_recursive: bool,
    is_outlined: bool,
}

/// How each expression that the start leads to is lowered.
pub(super) struct Plan {
    facts: IdVec<Expr, ExprFacts>,
    is_nullable: IdVec<Expr, bool>,
}

impl Plan {
    pub fn new(grammar: &GrammarForm) -> Self {
        let order = OperandsFirst::new(grammar);
        let mut plan = Self {
            facts: grammar.table_of(ExprFacts::default()),
            is_nullable: nullable::find(grammar, &order),
        };
        for &expr in &order.exprs {
            plan.facts[expr].is_outlined = order.closes_cycle[expr];
            plan.facts[expr].is_recursive = order.closes_cycle[expr];
        }
        for &expr in &order.exprs {
            plan.facts[expr] = plan.measure(grammar, expr);
        }
        continuations::outline_what_would_be_copied(&mut plan, grammar, &order.exprs);
        plan
    }

    /// Whether `expr` matches the empty text.
    pub fn is_nullable(&self, expr: Expr) -> bool {
        self.is_nullable[expr]
    }

    pub fn is_outlined(&self, expr: Expr) -> bool {
        self.facts[expr].is_outlined
    }

    pub fn is_small(&self, expr: Expr) -> bool {
        self.facts[expr].size <= SMALL_SIZE
    }

    pub fn is_recursive(&self, expr: Expr) -> bool {
        self.facts[expr].is_recursive
    }

    /// Whether `item` is inlined where it is the body of a loop, even if it is outlined elsewhere.
    pub fn fits_loop(&self, item: Expr) -> bool {
        let facts = self.facts[item];
        !facts.has_call && facts.size <= SMALL_LOOP_SIZE
    }

    /// Whether a tick of `item` is a call. A call is never empty, as a tick must not be.
    pub fn ticks_by_call(&self, item: Expr) -> bool {
        self.is_nullable(item) || !self.fits_loop(item)
    }

    /// The copies of `item` that its repetition is unrolled to, or `None` if it is counted. With no
    /// upper bound, the last copy is a loop.
    pub fn unrolled_copies(&self, item: Expr, bounds: Bounds) -> Option<u64> {
        let required = if self.is_nullable(item) { 0 } else { bounds.min };
        let copies = bounds.max.unwrap_or(required).max(1);
        let facts = self.facts[item];
        let is_cheap = !facts.is_wide && !facts.has_call && self.is_small(item);
        let most_copies = if is_cheap { MAX_CHEAP_COPIES } else { FEW_COPIES };
        // A count of its own would take the item's ticks away from the enclosing count.
        if copies <= most_copies || facts.has_tick { Some(copies) } else { None }
    }

    /// The facts of `expr`, from those of its operands.
    fn measure(&self, grammar: &GrammarForm, expr: Expr) -> ExprFacts {
        let mut facts = self.facts[expr];
        grammar.for_each_operand(expr, |operand| facts.add_operand(self.facts[operand]));
        match grammar.node(expr) {
            ExprKind::Text(text) => facts.size = (text.len() as u32).div_ceil(TEXT_BYTES_PER_SIZE),
            ExprKind::Chars(set) => {
                let range_count = set.ranges().len() as u32;
                facts.size = (1 + range_count / CHAR_RANGES_PER_SIZE).min(SMALL_SIZE);
                facts.is_wide = set.count() > MAX_NARROW_CHARS;
            }
            ExprKind::Repeat(item, bounds) => match self.unrolled_copies(*item, *bounds) {
                Some(copies) => {
                    facts.size = facts.size.saturating_mul(copies.try_into().unwrap_or(u32::MAX));
                    facts.is_wide |= bounds.max.is_none();
                }
                None => facts.become_counted_call(),
            },
            ExprKind::Counted(..) | ExprKind::Collection(..) => facts.become_counted_call(),
            ExprKind::Tick(_) | ExprKind::TickedBytes(_) | ExprKind::Mark(..) => {
                facts.has_tick = true
            }
            ExprKind::Shared(_) => facts.is_outlined = true,
            ExprKind::Import(_) => facts.has_call = true,
            ExprKind::Tokens(_)
            | ExprKind::Seq(_)
            | ExprKind::Alt(_)
            | ExprKind::Rule(_)
            | ExprKind::Graph(_)
            | ExprKind::Described(..) => {}
        }
        // A cycle through a tick also passes through its count, which is a call.
        facts.is_outlined &= !facts.has_tick;
        facts.has_call |= facts.is_outlined;
        facts.size = facts.size.max(1);
        facts
    }
}

impl ExprFacts {
    fn add_operand(&mut self, operand: Self) {
        let added_size = if operand.is_outlined { 1 } else { operand.size };
        self.size = self.size.saturating_add(added_size);
        self.is_wide |= operand.is_wide;
        self.has_call |= operand.has_call || operand.is_outlined;
        self.has_tick |= operand.has_tick;
        self.is_recursive |= operand.is_recursive;
    }

    /// The operands go into a counted unit, with their ticks, and one call stands for them.
    fn become_counted_call(&mut self) {
        self.size = 1;
        self.has_call = true;
        self.has_tick = false;
    }
}

/// The result of a depth-first walk from the grammar's start.
struct OperandsFirst {
    /// The expressions reached, each after its operands except for those that close a cycle.
    exprs: Vec<Expr>,
    /// Whether the walk met the expression again while it was inside it.
    closes_cycle: IdVec<Expr, bool>,
}

impl OperandsFirst {
    fn new(grammar: &GrammarForm) -> Self {
        enum WalkTask {
            Enter(Expr),
            Leave(Expr),
        }
        let mut order = Self { exprs: Vec::new(), closes_cycle: grammar.table_of(false) };
        let mut is_entered = grammar.table_of(false);
        let mut is_left = grammar.table_of(false);
        let mut tasks = vec![WalkTask::Enter(grammar.start)];
        while let Some(task) = tasks.pop() {
            match task {
                WalkTask::Enter(expr) if is_entered[expr] => {
                    order.closes_cycle[expr] |= !is_left[expr];
                }
                WalkTask::Enter(expr) => {
                    is_entered[expr] = true;
                    tasks.push(WalkTask::Leave(expr));
                    grammar.for_each_operand(expr, |operand| tasks.push(WalkTask::Enter(operand)));
                }
                WalkTask::Leave(expr) => {
                    is_left[expr] = true;
                    order.exprs.push(expr);
                }
            }
        }
        order
    }
}
