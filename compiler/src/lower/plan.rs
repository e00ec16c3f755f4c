//! Decides which expressions become units of their own, and which repetitions become counters.
//!
//! Inlining lets determinisation merge alternatives and keeps stacks shallow, so everything is
//! inlined unless that would copy something large. What counts is not how often an expression is
//! used but how many different things follow it: uses with one continuation share one copy.

use crate::grammar::{Bounds, Expr, Grammar, Graph, Node};
use std::collections::BTreeSet;

/// An expression up to this size is copied freely.
const SMALL: u32 = 24;
/// The body of a loop up to this size is copied too: it is often one character of a string.
const SMALL_LOOP: u32 = 128;
/// A class of more characters than this matches much of any vocabulary.
const WIDE: u64 = 24;

/// What is known of one expression.
#[derive(Clone, Copy, Default)]
struct Facts {
    nullable: bool,
    /// Roughly its states when fully inlined.
    size: u32,
    /// Holds a wide class or a loop, so that each copy has masks of its own to compute.
    wide: bool,
    /// Holds a call that has to be one, or is one.
    calls: bool,
    /// Holds a tick of an enclosing count.
    ticks: bool,
    /// Leads to a recursion.
    recursive: bool,
    outlined: bool,
}

/// What follows the uses of an expression.
#[derive(Clone, Copy, PartialEq)]
enum Continuation {
    /// One place: a slot of the given expression.
    One(Expr, u32),
    Many,
    /// Some use has to be a call.
    Called,
}

/// The slots for the end of an expression that has a unit, a tick or a count to itself. The other
/// slots are the places in a sequence and the states of a graph.
const END_OF_UNIT: u32 = u32::MAX;
const END_OF_TICK: u32 = u32::MAX - 1;
const END_OF_COUNT: u32 = u32::MAX - 2;

pub(super) struct Plan {
    facts: Vec<Facts>,
}

impl Plan {
    pub fn new(grammar: &Grammar) -> Self {
        let mut plan = Self { facts: vec![Facts::default(); grammar.exprs().len()] };
        let order = plan.order_and_break_cycles(grammar);
        plan.find_nullable(grammar, &order);
        order.iter().for_each(|&expr| plan.measure(grammar, expr));
        plan.outline_what_would_be_copied(grammar, &order);
        plan
    }

    pub fn is_nullable(&self, expr: Expr) -> bool {
        self.of(expr).nullable
    }

    pub fn is_outlined(&self, expr: Expr) -> bool {
        self.of(expr).outlined
    }

    pub fn is_small(&self, expr: Expr) -> bool {
        self.of(expr).size <= SMALL
    }

    pub fn is_recursive(&self, expr: Expr) -> bool {
        self.of(expr).recursive
    }

    /// Whether `item` is inlined where it is the body of a loop, even if it is outlined elsewhere.
    pub fn fits_loop(&self, item: Expr) -> bool {
        !self.of(item).calls && self.of(item).size <= SMALL_LOOP
    }

    /// Whether a tick of `item` is a call. A call is never empty, as a tick must not be.
    pub fn ticks_by_call(&self, item: Expr) -> bool {
        self.is_nullable(item) || !self.fits_loop(item)
    }

    /// The copies of `item` that its repetition is unrolled to, or `None` if it is counted.
    pub fn copies(&self, item: Expr, bounds: Bounds) -> Option<u64> {
        let Facts { nullable, size, wide, calls, ticks, .. } = *self.of(item);
        let copies = bounds.max.unwrap_or(if nullable { 0 } else { bounds.min }).max(1);
        let cheap = !wide && !calls && size <= SMALL && copies <= 32;
        (copies <= 3 || cheap || ticks).then_some(copies)
    }

    fn of(&self, expr: Expr) -> &Facts {
        &self.facts[expr.index()]
    }

    /// The reachable expressions, operands first. Those that close a cycle are outlined.
    fn order_and_break_cycles(&mut self, grammar: &Grammar) -> Vec<Expr> {
        let (mut entered, mut left) =
            (vec![false; self.facts.len()], vec![false; self.facts.len()]);
        let (mut order, mut stack) = (Vec::new(), vec![(grammar.start, false)]);
        while let Some((expr, leaving)) = stack.pop() {
            if leaving {
                left[expr.index()] = true;
                order.push(expr);
            } else if !std::mem::replace(&mut entered[expr.index()], true) {
                stack.push((expr, true));
                grammar.for_each_operand(expr, |operand| stack.push((operand, false)));
            } else if !left[expr.index()] {
                let facts = &mut self.facts[expr.index()];
                (facts.outlined, facts.recursive) = (true, true);
            }
        }
        order
    }

    fn find_nullable(&mut self, grammar: &Grammar, order: &[Expr]) {
        let mut users = Vec::new();
        for (place, &expr) in order.iter().enumerate() {
            self.facts[expr.index()].nullable = self.matches_empty(grammar, expr);
            grammar.for_each_operand(expr, |operand| users.push((operand, place)));
        }
        // Only what closes a cycle was looked at before it was known.
        let late =
            |&&(operand, _): &&(Expr, _)| self.is_outlined(operand) && self.is_nullable(operand);
        let mut stale: BTreeSet<_> = users.iter().filter(late).map(|user| user.1).collect();
        if !stale.is_empty() {
            users.sort_unstable();
        }
        while let Some(expr) = stale.pop_first().map(|place| order[place]) {
            if !self.is_nullable(expr) && self.matches_empty(grammar, expr) {
                self.facts[expr.index()].nullable = true;
                let users = users[users.partition_point(|user| user.0 < expr)..].iter();
                stale.extend(users.take_while(|user| user.0 == expr).map(|user| user.1));
            }
        }
    }

    fn matches_empty(&self, grammar: &Grammar, expr: Expr) -> bool {
        match grammar.node(expr) {
            Node::Text(text) => text.is_empty(),
            Node::Chars(_) | Node::Tokens(_) | Node::Tick(_) => false,
            Node::Seq(items) => items.iter().all(|&item| self.is_nullable(item)),
            Node::Alt(items) => items.iter().any(|&item| self.is_nullable(item)),
            Node::Repeat(item, bounds) => bounds.min == 0 || self.is_nullable(*item),
            Node::Counted(body, bounds) => bounds.min == 0 && self.is_nullable(*body),
            Node::Rule(rule) => self.is_nullable(grammar.rule(*rule).body),
            Node::Shared(inner) | Node::Described(inner, _) => self.is_nullable(*inner),
            Node::Graph(graph) => self.has_empty_path(graph),
        }
    }

    fn has_empty_path(&self, graph: &Graph) -> bool {
        let empty = graph.edges.iter().filter(|edge| self.is_nullable(edge.1));
        let empty: BTreeSet<_> = empty.map(|edge| (edge.0, edge.2)).collect();
        let (mut reached, mut stack) = (BTreeSet::from([0]), vec![0]);
        while let Some(from) = stack.pop() {
            let next = empty.range((from, 0)..=(from, u32::MAX)).map(|edge| edge.1);
            stack.extend(next.filter(|&to| reached.insert(to)));
        }
        graph.accepting.iter().any(|state| reached.contains(state))
    }

    fn measure(&mut self, grammar: &Grammar, expr: Expr) {
        let mut facts = *self.of(expr);
        grammar.for_each_operand(expr, |operand| {
            let operand = self.of(operand);
            facts.size = facts.size.saturating_add(if operand.outlined { 1 } else { operand.size });
            facts.wide |= operand.wide;
            facts.calls |= operand.calls || operand.outlined;
            facts.ticks |= operand.ticks;
            facts.recursive |= operand.recursive;
        });
        let call = Facts { size: 1, calls: true, ticks: false, ..facts };
        facts = match grammar.node(expr) {
            Node::Text(text) => Facts { size: (text.len() as u32).div_ceil(8), ..facts },
            Node::Chars(set) => {
                let size = (1 + set.ranges().len() as u32 / 4).min(SMALL);
                Facts { size, wide: set.count() > WIDE, ..facts }
            }
            Node::Tokens(_) => Facts { size: 1, ..facts },
            Node::Repeat(item, bounds) => match self.copies(*item, *bounds) {
                Some(copies) => Facts {
                    size: facts.size.saturating_mul(copies.try_into().unwrap_or(u32::MAX)),
                    wide: facts.wide || bounds.max.is_none(),
                    ..facts
                },
                None => call,
            },
            Node::Counted(..) => call,
            Node::Tick(_) => Facts { ticks: true, ..facts },
            Node::Shared(_) => Facts { outlined: true, ..facts },
            _ => facts,
        };
        // A cycle through a tick also passes through its count, which is a call.
        facts.outlined &= !facts.ticks;
        facts.calls |= facts.outlined;
        facts.size = facts.size.max(1);
        self.facts[expr.index()] = facts;
    }

    fn outline_what_would_be_copied(&mut self, grammar: &Grammar, order: &[Expr]) {
        use Continuation::{Called, Many, One};
        let mut follows = vec![None; self.facts.len()];
        for &expr in order.iter().rev() {
            let mut after = follows[expr.index()].unwrap_or(One(expr, END_OF_UNIT));
            let copied = after == Called || (after == Many && !opens_with_key(grammar, expr));
            let facts = &mut self.facts[expr.index()];
            facts.outlined |= copied && facts.size > SMALL && !facts.ticks;
            if facts.outlined {
                after = One(expr, END_OF_UNIT);
            }
            let slot = |slot| if matches!(after, One(..)) { One(expr, slot) } else { Called };
            let ticked = |item, inline| if self.ticks_by_call(item) { Called } else { inline };
            let mut add = |operand: Expr, next| {
                let known = &mut follows[operand.index()];
                *known = Some(match *known {
                    Some(Called) => Called,
                    Some(other) if other != next && next != Called => Many,
                    _ => next,
                });
            };
            match grammar.node(expr) {
                Node::Seq(items) => {
                    for (index, &item) in (1..).zip(items) {
                        let is_tail = index as usize == items.len() && after != Many;
                        add(item, if is_tail { after } else { slot(index) });
                    }
                }
                Node::Graph(graph) => graph.edges.iter().for_each(|edge| add(edge.1, slot(edge.2))),
                Node::Repeat(item, bounds) => match (self.copies(*item, *bounds), bounds.max) {
                    (Some(1), Some(_)) => add(*item, after),
                    (Some(1), None) => add(*item, slot(0)),
                    (Some(_), _) => add(*item, Called),
                    (None, _) => add(*item, ticked(*item, One(*item, END_OF_TICK))),
                },
                Node::Counted(body, _) => add(*body, One(*body, END_OF_COUNT)),
                Node::Tick(item) => add(*item, ticked(*item, One(*item, END_OF_TICK))),
                _ => grammar.for_each_operand(expr, |operand| add(operand, after)),
            }
        }
    }
}

/// Whether `expr` is a short sequence led by a word. Copying that much, and calling the rest, lets
/// it be told from its neighbours without trying each in a frame of its own.
fn opens_with_key(grammar: &Grammar, mut expr: Expr) -> bool {
    const SHORT: usize = 8;
    for _ in 0..SHORT {
        expr = match grammar.node(expr) {
            Node::Rule(rule) => grammar.rule(*rule).body,
            Node::Described(inner, _) => *inner,
            Node::Seq(items) if items.len() <= SHORT => {
                return matches!(grammar.node(items[0]), Node::Text(text) if text.len() > 1);
            }
            _ => break,
        };
    }
    false
}
