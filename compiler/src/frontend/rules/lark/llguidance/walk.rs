//! Steps through the rules, from the end of one terminal to those that can follow it.
//!
//! A position is a node and a stack of the calls and counts around it. To keep the positions finite,
//! a call within a group of rules that lead to each other pushes nothing, and such a rule returns to
//! every call of it in the group. A large count is taken for any count. Both can only add to what is
//! expected.

use super::terminals::{LexemeKind, Lexemes};
use crate::base::grammar::Bounds;
use crate::base::{Diagnostic, IdVec, Interner, Meter, define_id};
use crate::frontend::rules::analysis::recursion_groups;
use crate::frontend::rules::lark::terminals::LarkTerminals;
use crate::frontend::rules::lark::{IGNORE_RULE, LarkGrammar};
use crate::frontend::syntax::names::ResolvedRules;
use crate::frontend::syntax::tree::{DefinitionId, SyntaxId, SyntaxKind};
use rustc_hash::FxHashSet;
use std::collections::BTreeSet;

/// The largest count that is followed exactly.
const MAX_COUNT: u64 = 16;

/// The most steps that a walk with stacks may take. Past that, one with none is made instead.
const MAX_STEPS_WITH_STACKS: u64 = 1_000_000;

define_id! {
    pub(super) struct StackId;
}

/// The top of a stack.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct StackEntry {
    /// The name that was called, or the repetition that is counted.
    node: SyntaxId,
    /// The matches of the repetition, with the one in progress.
    count: u64,
    below: Option<StackId>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct Position {
    pub node: SyntaxId,
    stack: Option<StackId>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum Step {
    Enter(Position),
    Leave(Position),
}

/// What can come next at some point of a text.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(super) struct Expected {
    /// The positions of terminals.
    pub positions: BTreeSet<Position>,
    pub may_end: bool,
}

/// Where a node stands in its rule.
#[derive(Clone, Copy)]
struct NodePlace {
    rule: DefinitionId,
    parent: Option<SyntaxId>,
    /// The item after it, in a sequence.
    next: Option<SyntaxId>,
    /// Whether no terminal of the rule can come before it.
    is_first: bool,
    /// Whether it can be the last that the rule has room for.
    is_last: bool,
    is_repeated: bool,
}

pub(super) struct RuleWalker<'a> {
    rules: &'a ResolvedRules,
    terminals: &'a LarkTerminals,
    lexemes: &'a Lexemes,
    start: DefinitionId,
    places: IdVec<SyntaxId, NodePlace>,
    /// The number of each rule's group.
    groups: IdVec<DefinitionId, usize>,
    /// The calls of each rule from its own group.
    inner_calls: IdVec<DefinitionId, Vec<SyntaxId>>,
    /// The nodes that hold such a call. None is counted, since the counts would pile up.
    around_inner_calls: FxHashSet<SyntaxId>,
    has_stacks: bool,
    stacks: Interner<StackId, StackEntry>,
    /// Whether nothing has been expected so far that llguidance would not expect.
    pub is_exact: bool,
}

impl<'a> RuleWalker<'a> {
    /// A walker with no stacks takes all the rules for one group. It has far fewer positions.
    pub fn new(
        grammar: &'a LarkGrammar<'_>,
        terminals: &'a LarkTerminals,
        lexemes: &'a Lexemes,
        has_stacks: bool,
    ) -> Self {
        let rules = &grammar.rules;
        let definitions = &rules.tree.definitions;
        let mut walker = Self {
            rules,
            terminals,
            lexemes,
            start: grammar.start,
            places: IdVec::default(),
            groups: IdVec::filled(0, definitions.len()),
            inner_calls: IdVec::filled(Vec::new(), definitions.len()),
            around_inner_calls: FxHashSet::default(),
            has_stacks,
            stacks: Interner::default(),
            is_exact: has_stacks,
        };
        walker.find_places();
        let groups =
            if has_stacks { recursion_groups(rules) } else { vec![definitions.ids().collect()] };
        for (number, group) in groups.iter().enumerate() {
            group.iter().for_each(|&rule| walker.groups[rule] = number);
        }
        for group in &groups {
            let used = group.iter().filter(|rule| grammar.unreached.binary_search(rule).is_err());
            walker.find_inner_calls(used.flat_map(|&rule| definitions[rule].nodes()));
        }
        walker
    }

    fn find_places(&mut self) {
        let tree = &self.rules.tree;
        for (rule, definition) in tree.definitions.enumerate() {
            let body = NodePlace {
                rule,
                parent: None,
                next: None,
                is_first: true,
                is_last: true,
                is_repeated: false,
            };
            for _ in definition.nodes() {
                self.places.push(body);
            }
            for node in definition.nodes().rev() {
                let kind = &tree.nodes[node].kind;
                let parts = kind.parts();
                let last_with_text = parts.iter().rposition(|&part| !self.is_silent(part));
                for (index, &part) in parts.iter().enumerate() {
                    let mut place =
                        NodePlace { parent: Some(node), next: None, ..self.places[node] };
                    match kind {
                        SyntaxKind::Sequence(_) => {
                            place.next = parts.get(index + 1).copied();
                            place.is_first &= index == 0;
                            place.is_last &= Some(index) >= last_with_text;
                        }
                        SyntaxKind::Repeat { bounds, .. } => {
                            place.is_last &= bounds.max.is_some();
                            place.is_repeated |= bounds.max != Some(1);
                        }
                        _ => {}
                    }
                    self.places[part] = place;
                }
            }
        }
    }

    /// Notes the calls among the `nodes` of one group that stay in it. Nothing is lost by returning
    /// to all of them if they all begin their rules, or all end them.
    fn find_inner_calls(&mut self, nodes: impl Iterator<Item = SyntaxId>) {
        let mut places = Vec::new();
        for node in nodes {
            let place = self.places[node];
            if let Some(callee) = self.callee(node)
                && self.groups[callee] == self.groups[place.rule]
            {
                self.inner_calls[callee].push(node);
                places.push(place);
                let mut around = place.parent;
                while let Some(holder) = around.filter(|&id| self.around_inner_calls.insert(id)) {
                    around = self.places[holder].parent;
                }
            }
        }
        self.is_exact &= places.iter().all(|place| !place.is_repeated)
            && (places.iter().all(|place| place.is_first)
                || places.iter().all(|place| place.is_last));
    }

    /// Whether the parser sees nothing of `node`, which is so for ignored text and for `""`.
    fn is_silent(&self, node: SyntaxId) -> bool {
        if let Some(terminal) = self.terminals.of_node[node] {
            let lexeme = &self.lexemes.all[terminal];
            return lexeme.kind == LexemeKind::Ignored
                || (lexeme.is_pattern() && lexeme.texts.is_empty());
        }
        self.rules.targets[node]
            .is_some_and(|rule| self.rules.tree.definitions[rule].name == IGNORE_RULE)
    }

    /// The rule that `node` calls.
    fn callee(&self, node: SyntaxId) -> Option<DefinitionId> {
        let is_call = self.terminals.of_node[node].is_none() && !self.is_silent(node);
        self.rules.targets[node].filter(|_| is_call)
    }

    /// The nodes after which a text may be complete with no terminal expected.
    pub fn closing_nodes(&self) -> FxHashSet<SyntaxId> {
        let mut closing = FxHashSet::default();
        let mut seen = FxHashSet::default();
        let mut pending = vec![self.start];
        while let Some(rule) = pending.pop() {
            // A rule that can begin with itself can always go on.
            let begins_it = |&call: &SyntaxId| {
                let place = self.places[call];
                place.rule == rule && place.is_first && !place.is_last
            };
            if !seen.insert(rule) || self.inner_calls[rule].iter().any(begins_it) {
                continue;
            }
            for node in
                self.rules.tree.definitions[rule].nodes().filter(|&node| self.places[node].is_last)
            {
                closing.insert(node);
                pending.extend(self.callee(node));
            }
        }
        closing
    }

    pub fn first_step(&self) -> Step {
        Step::Enter(Position { node: self.rules.tree.definitions[self.start].body, stack: None })
    }

    /// The step after the terminal at `position`. It leaves all that ends with that terminal, so
    /// that the alternatives of a choice take the same step.
    pub fn step_after(&self, mut position: Position) -> Step {
        loop {
            let NodePlace { parent, next, .. } = self.places[position.node];
            position.node = match (next, parent) {
                (Some(next), _) if self.is_silent(next) => next,
                (None, Some(parent)) if self.bounds_of(parent).is_none() => parent,
                _ => return Step::Leave(position),
            };
        }
    }

    /// What is expected after any of `steps`.
    pub fn follow(
        &mut self,
        steps: &BTreeSet<Step>,
        meter: &mut Meter<'_>,
    ) -> Result<Expected, Diagnostic> {
        let mut expected = Expected::default();
        let mut seen = FxHashSet::default();
        let mut pending: Vec<_> = steps.iter().copied().collect();
        while let Some(step) = pending.pop() {
            meter.spend(1)?;
            if self.has_stacks && meter.steps() > MAX_STEPS_WITH_STACKS {
                return Err(meter.over_limit());
            }
            match step {
                _ if !seen.insert(step) => {}
                Step::Enter(position) => self.enter(position, &mut expected, &mut pending),
                Step::Leave(position) => self.leave(position, &mut expected, &mut pending),
            }
        }
        Ok(expected)
    }

    fn enter(&mut self, position: Position, expected: &mut Expected, pending: &mut Vec<Step>) {
        let Position { node, stack } = position;
        let tree = &self.rules.tree;
        let enter = |&node: &SyntaxId| Step::Enter(Position { node, stack });
        if self.is_silent(node) {
            pending.push(Step::Leave(position));
        } else if let Some(can_be_empty) = self.terminals.can_be_empty(node) {
            expected.positions.insert(position);
            pending.extend(can_be_empty.then_some(Step::Leave(position)));
        } else if let Some(callee) = self.callee(node) {
            let is_inner = self.groups[callee] == self.groups[self.places[node].rule];
            let stack = if is_inner { stack } else { self.push(node, 0, stack) };
            pending.push(Step::Enter(Position { node: tree.definitions[callee].body, stack }));
        } else {
            match &tree.nodes[node].kind {
                SyntaxKind::Repeat { item, bounds } => {
                    self.repeat(position, *item, *bounds, 0, pending)
                }
                SyntaxKind::Choice(branches) => pending.extend(branches.iter().map(enter)),
                sequence => {
                    pending.push(sequence.parts().first().map_or(Step::Leave(position), enter))
                }
            }
        }
    }

    fn leave(&mut self, position: Position, expected: &mut Expected, pending: &mut Vec<Step>) {
        let Position { node, stack } = position;
        let NodePlace { rule, parent, next, .. } = self.places[node];
        let top = stack.map(|stack| self.stacks[stack]);
        let leave = |&node: &SyntaxId| Step::Leave(Position { node, stack });
        if let Some(node) = next {
            pending.push(Step::Enter(Position { node, stack }));
        } else if let Some(parent) = parent {
            let Some(bounds) = self.bounds_of(parent) else { return pending.push(leave(&parent)) };
            let (count, stack) = match top {
                Some(top) if top.node == parent => (top.count, top.below),
                _ => (bounds.min.max(1), stack),
            };
            self.repeat(Position { node: parent, stack }, node, bounds, count, pending);
        } else {
            pending.extend(self.inner_calls[rule].iter().map(leave));
            match top {
                Some(top) if self.callee(top.node) == Some(rule) => {
                    pending.push(Step::Leave(Position { node: top.node, stack: top.below }));
                }
                Some(_) => {}
                None => expected.may_end |= rule == self.start,
            }
        }
    }

    /// Goes on with the repetition at `position`, after `count` matches of `item`.
    fn repeat(
        &mut self,
        position: Position,
        item: SyntaxId,
        bounds: Bounds,
        count: u64,
        pending: &mut Vec<Step>,
    ) {
        let highest = bounds.max.unwrap_or(bounds.min);
        let is_recursive = self.around_inner_calls.contains(&position.node);
        let needs_count = highest > 1;
        let is_counted = needs_count && self.has_stacks && !is_recursive && highest <= MAX_COUNT;
        let is_loose = needs_count && !is_counted;
        self.is_exact &= !is_loose;
        if count >= bounds.min {
            pending.push(Step::Leave(position));
        }
        if is_loose || bounds.max.is_none_or(|max| count < max) {
            let mut stack = position.stack;
            if is_counted {
                stack = self.push(position.node, highest.min(count + 1), stack);
            }
            pending.push(Step::Enter(Position { node: item, stack }));
        }
    }

    fn push(&mut self, node: SyntaxId, count: u64, below: Option<StackId>) -> Option<StackId> {
        Some(self.stacks.intern(StackEntry { node, count, below }))
    }

    fn bounds_of(&self, node: SyntaxId) -> Option<Bounds> {
        match self.rules.tree.nodes[node].kind {
            SyntaxKind::Repeat { bounds, .. } => Some(bounds),
            _ => None,
        }
    }
}
