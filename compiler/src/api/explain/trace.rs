//! Finds the rules that a text stands in. The automaton has lost their names, so this is Earley's
//! algorithm over the grammar form.
//!
//! The real matcher has already taken the text. So counts and collections are not checked again,
//! which at worst names a rule that one of them has ruled out.

use crate::base::grammar::collection::MarkedSymbol;
use crate::base::grammar::{Expr, ExprKind, GrammarForm, RuleId};
use crate::frontend::rules::IGNORE_RULE;
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use sgc_runtime::Vocabulary;
use sgc_runtime::internal::shown_bytes;
use std::rc::Rc;

/// A text that takes more steps than this gets no rules.
const MAX_STEPS: usize = 5_000_000;
/// A repetition is counted only this far.
const MAX_COUNT: u64 = 64;
/// The most parses that are compared at the end of the text.
const MAX_PARSES: usize = 256;
/// A larger set of tokens is taken to match any characters.
const MAX_NAMED_TOKENS: u64 = 512;

/// An expression that began at the byte `origin`, and has come as far as `dot`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Item {
    expr: Expr,
    /// An index, a count or a state, by the kind of the expression.
    dot: u32,
    origin: usize,
}

/// The items at one byte of the text.
#[derive(Default)]
struct Column {
    items: IndexSet<Item, FxBuildHasher>,
    /// For each expression that begins here, the items that follow once it has matched.
    resumed: FxHashMap<Expr, Vec<Item>>,
    /// The expressions that have matched the empty text here.
    empty: FxHashSet<Expr>,
}

/// What an expression can do at one dot.
#[derive(Default)]
struct Moves {
    /// Each operand that may come next, with the dot after it.
    operands: Vec<(Expr, u32)>,
    can_end: bool,
    /// Whether it reads from the text itself.
    reads: bool,
}

/// The rules that are open at the end of `text`, outermost first.
pub(super) fn open_rules(form: &GrammarForm, vocabulary: &Vocabulary, text: &str) -> Vec<RuleId> {
    let columns = FxHashMap::default();
    let mut chart =
        Chart { form, vocabulary, text, columns, moves: FxHashMap::default(), steps: 0 };
    chart.add(0, Item { expr: form.start, dot: 0, origin: 0 });
    for offset in 0..=text.len() {
        let mut index = 0;
        while let Some(&item) = chart.columns.get(&offset).and_then(|it| it.items.get_index(index))
        {
            if chart.steps > MAX_STEPS {
                return Vec::new();
            }
            chart.process(offset, item);
            index += 1;
        }
    }
    chart.likeliest_stack()
}

struct Chart<'a> {
    form: &'a GrammarForm,
    vocabulary: &'a Vocabulary,
    text: &'a str,
    columns: FxHashMap<usize, Column>,
    moves: FxHashMap<(Expr, u32), Rc<Moves>>,
    steps: usize,
}

impl Chart<'_> {
    fn add(&mut self, offset: usize, item: Item) {
        self.steps += 1;
        self.columns.entry(offset).or_default().items.insert(item);
    }

    fn process(&mut self, offset: usize, item: Item) {
        let moves = self.moves(item);
        for &(expr, dot) in &moves.operands {
            let after = Item { dot, ..item };
            let column = self.columns.entry(offset).or_default();
            column.resumed.entry(expr).or_default().push(after);
            if column.empty.contains(&expr) {
                self.add(offset, after);
            }
            self.add(offset, Item { expr, dot: 0, origin: offset });
        }
        if moves.can_end {
            let start = self.columns.entry(item.origin).or_default();
            if item.origin == offset {
                start.empty.insert(item.expr);
            }
            for after in start.resumed.get(&item.expr).cloned().unwrap_or_default() {
                self.add(offset, after);
            }
        }
        if moves.reads {
            for (length, dot) in self.read(offset, item) {
                self.add(offset + length, Item { dot, ..item });
            }
        }
    }

    fn moves(&mut self, Item { expr, dot, .. }: Item) -> Rc<Moves> {
        let moves = self.moves.entry((expr, dot)).or_insert_with(|| {
            if let ExprKind::Graph(graph) = self.form.node(expr) {
                // Its edges are searched, which takes far less than a step each.
                self.steps += graph.edges.len() / 64;
            }
            Rc::new(moves_at(self.form, expr, dot))
        });
        Rc::clone(moves)
    }

    /// Each way in which `item` can read from `offset`: how many bytes, and the dot after them.
    fn read(&self, offset: usize, item: Item) -> Vec<(usize, u32)> {
        let rest = &self.text.as_bytes()[offset..];
        let character = self.text.get(offset..).and_then(|rest| rest.chars().next());
        let token_length = |id: u32| {
            let name = shown_bytes(self.vocabulary, id)?;
            rest.starts_with(name).then_some(name.len())
        };
        let byte_length = |byte: u8| (rest.first() == Some(&byte)).then_some(1);
        let length = match self.form.node(item.expr) {
            ExprKind::Text(text) => {
                let length = byte_length(text.as_bytes()[item.dot as usize]);
                return length.map(|length| (length, item.dot + 1)).into_iter().collect();
            }
            ExprKind::Tokens(set) if set.count() <= MAX_NAMED_TOKENS => {
                return set.values().filter_map(token_length).map(|length| (length, 1)).collect();
            }
            ExprKind::Tokens(_) => character.map(char::len_utf8),
            ExprKind::Chars(set) | ExprKind::TickedBytes(set) => {
                character.filter(|&c| set.contains(c.into())).map(char::len_utf8)
            }
            ExprKind::Mark(MarkedSymbol::Byte(byte), _) => byte_length(*byte),
            ExprKind::Mark(MarkedSymbol::Token(id), _) => token_length(*id),
            _ => None,
        };
        length.map(|length| (length, 1)).into_iter().collect()
    }

    /// Of the parses that can go on, takes the one whose innermost rule began last. The rules that
    /// have read nothing yet are added as far as all the parses like it agree.
    fn likeliest_stack(&self) -> Vec<RuleId> {
        let end = self.text.len();
        let Some(last) = self.columns.get(&end) else { return Vec::new() };
        let reads = |item: &&Item| self.moves[&(item.expr, item.dot)].reads;
        let is_over = !last.items.iter().any(|item| reads(&item));
        let mut items: Vec<_> = last.items.iter().filter(|item| is_over || reads(item)).collect();
        // A word that is half written says most.
        if items.iter().any(|item| item.origin < end) {
            items.retain(|item| item.origin < end);
        }
        let stacks: Vec<_> = items.iter().take(MAX_PARSES).map(|&&item| self.stack(item)).collect();
        let begun = stacks.iter().map(|stack| &stack[..stack.partition_point(|it| it.1 < end)]);
        let best = begun.rev().max_by_key(|stack| (stack.last().map(|it| it.1), stack.len()));
        let mut alike = stacks.iter().filter(|stack| stack.starts_with(best.unwrap_or_default()));
        let mut common = alike.next().cloned().unwrap_or_default();
        for stack in alike {
            common.truncate(common.iter().zip(stack).take_while(|(a, b)| a == b).count());
        }
        common.into_iter().map(|(rule, _)| rule).collect()
    }

    /// The rules around `item` with the bytes at which they began, outermost first.
    fn stack(&self, item: Item) -> Vec<(RuleId, usize)> {
        // The first to wait for an expression was there before it, so this cannot go in a circle.
        let parent = |item: &Item| {
            let is_start = item.expr == self.form.start && item.origin == 0;
            let resumed = self.columns[&item.origin].resumed.get(&item.expr);
            resumed.filter(|_| !is_start)?.first().copied()
        };
        let mut stack = Vec::new();
        for item in std::iter::successors(Some(item), parent) {
            if let ExprKind::Rule(rule) = self.form.node(item.expr) {
                stack.push((*rule, item.origin));
                // What Lark skips between terminals says nothing of where a text stands.
                if self.form.rule(*rule).name.starts_with(IGNORE_RULE) {
                    stack.clear();
                }
            }
        }
        stack.reverse();
        stack
    }
}

fn moves_at(form: &GrammarForm, expr: Expr, dot: u32) -> Moves {
    let mut moves = Moves { can_end: dot > 0, ..Moves::default() };
    match form.node(expr) {
        ExprKind::Text(text) => {
            moves.can_end = dot as usize == text.len();
            moves.reads = !moves.can_end;
        }
        ExprKind::Tokens(set) if set.count() > MAX_NAMED_TOKENS => moves.reads = true,
        ExprKind::Chars(_)
        | ExprKind::TickedBytes(_)
        | ExprKind::Tokens(_)
        | ExprKind::Mark(..) => {
            moves.reads = dot == 0;
        }
        ExprKind::Seq(items) => {
            moves.can_end = dot as usize == items.len();
            moves.operands.extend(items.get(dot as usize).map(|&item| (item, dot + 1)));
        }
        ExprKind::Repeat(inner, bounds) => {
            let min = bounds.min.min(MAX_COUNT) as u32;
            moves.can_end = dot >= min;
            match bounds.max.filter(|&max| max <= MAX_COUNT) {
                Some(max) if max == u64::from(dot) => {}
                Some(_) => moves.operands.push((*inner, dot + 1)),
                None => moves.operands.push((*inner, min.min(dot + 1))),
            }
        }
        ExprKind::Graph(graph) => {
            moves.can_end = graph.accepting.contains(&dot);
            let edges = graph.edges.iter().filter(|(from, _, _)| *from == dot);
            moves.operands.extend(edges.map(|&(_, label, to)| (label, to)));
        }
        // The rest match any one of their operands.
        _ if dot == 0 => form.for_each_operand(expr, |operand| moves.operands.push((operand, 1))),
        _ => {}
    }
    moves
}
