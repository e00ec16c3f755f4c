//! Which guards each term can leave, given the guard that it starts under.
//!
//! This is a least fixed point over *units*: the bodies of rules, and every so often a term inside
//! a deep one, which bounds the recursion within a unit. Guards that do the same to each terminal
//! that a term can begin with are one guard to that term. Most guards touch none of them.

use super::guards::{Effect, Guard, Guards};
use super::terminals::{Terminal, Terminals};
use crate::Diagnostic;
use crate::frontend::rules::names::Resolved;
use crate::frontend::rules::syntax::{Kind, TermId};
use crate::regular::Budget;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeSet;
use std::rc::Rc;

/// How a match ends: with the guard that it leaves, or `None` if it is empty and so leaves the
/// guard that it found.
pub(super) type Exit = Option<Guard>;
pub(super) type Exits = BTreeSet<Exit>;

/// A term under a guard.
type Entry = (TermId, Guard);

pub(super) struct Flow<'a> {
    pub rules: &'a Resolved,
    pub terminals: &'a Terminals,
    pub guards: Guards<'a>,
    pub nullable: Vec<bool>,
    pub is_unit: Vec<bool>,
    budget: Budget<'a>,
    firsts: FxHashMap<TermId, Rc<[usize]>>,
    stand_ins: FxHashMap<Entry, Guard>,
    by_effects: FxHashMap<(TermId, Vec<(usize, Effect)>), Guard>,
    /// What is known so far of each unit, and the units that have relied on it.
    units: FxHashMap<Entry, (Exits, BTreeSet<Entry>)>,
    pending: BTreeSet<Entry>,
    current: Option<Entry>,
    /// Valid until some unit's exits grow.
    memo: FxHashMap<Entry, Exits>,
}

impl<'a> Flow<'a> {
    pub fn new(rules: &'a Resolved, terminals: &'a Terminals, budget: Budget<'a>) -> Self {
        const TALLEST_UNIT: usize = 32;
        let mut heights: Vec<usize> = Vec::new();
        for term in &rules.syntax.terms {
            let below = term.kind.parts().iter().map(|&part| heights[part] % TALLEST_UNIT);
            heights.push(1 + below.max().unwrap_or(0));
        }
        let mut is_unit: Vec<_> = heights.iter().map(|&height| height == TALLEST_UNIT).collect();
        rules.syntax.definitions.iter().for_each(|definition| is_unit[definition.body()] = true);
        let nullable = rules.matchable(|term| {
            let terminal = &terminals.all[terminals.of_term[term]?];
            Some(matches!(terminal, Terminal::Lexeme(lexeme) if lexeme.optional))
        });
        Self {
            rules,
            terminals,
            guards: Guards::new(terminals, budget),
            nullable,
            is_unit,
            budget,
            firsts: FxHashMap::default(),
            stand_ins: FxHashMap::default(),
            by_effects: FxHashMap::default(),
            units: FxHashMap::default(),
            pending: BTreeSet::new(),
            current: None,
            memo: FxHashMap::default(),
        }
    }

    /// Works out every unit that the sequence `top` leads to, and gives its exits.
    pub fn settle(&mut self, top: &[TermId]) -> Result<Exits, Diagnostic> {
        loop {
            (self.current, self.memo) = Default::default();
            let exits = self.along(top, Guard::FREE)?.pop().unwrap_or_default();
            if self.pending.is_empty() {
                return Ok(exits);
            }
            while let Some(unit) = self.pending.pop_last() {
                self.budget.check(0, self.units.len())?;
                (self.current, self.memo) = (Some(unit), FxHashMap::default());
                let exits = self.inside(unit.0, unit.1)?;
                let (known, users) = self.units.entry(unit).or_default();
                if *known != exits {
                    *known = exits;
                    self.pending.extend(users.iter());
                }
            }
        }
    }

    /// The ways that a match of `term` can end. There may be more than any text takes.
    pub fn exits(&mut self, term: TermId, guard: Guard) -> Result<Exits, Diagnostic> {
        if self.is_unit[term] {
            let unit = (term, self.stand_in(term, guard)?);
            let (exits, users) = self.units.entry(unit).or_insert_with(|| {
                self.pending.insert(unit);
                Default::default()
            });
            users.extend(self.current);
            return Ok(exits.clone());
        }
        if let Some(known) = self.memo.get(&(term, guard)) {
            return Ok(known.clone());
        }
        let exits = self.inside(term, guard)?;
        self.memo.insert((term, guard), exits.clone());
        Ok(exits)
    }

    fn inside(&mut self, term: TermId, guard: Guard) -> Result<Exits, Diagnostic> {
        let (rules, mut exits) = (self.rules, Exits::new());
        exits.extend(self.nullable[term].then_some(None));
        match (self.terminals.of_term[term], &rules.syntax.terms[term].kind) {
            (Some(terminal), _) => {
                exits.extend(self.guards.effect(guard, terminal)?.keys().copied().map(Some));
            }
            (_, Kind::Seq(items)) => {
                exits.extend(self.along(items, guard)?.pop().into_iter().flatten())
            }
            (_, &Kind::Repeat(item, _, max)) if max != Some(1) => {
                exits.extend(self.repeated(item, guard)?.into_iter().map(Some));
            }
            _ => {
                for operand in rules.operands(term) {
                    exits.append(&mut self.exits(operand, guard)?);
                }
            }
        }
        Ok(exits)
    }

    /// The exits of each prefix of a sequence, from the empty one to the whole.
    pub fn along(&mut self, items: &[TermId], guard: Guard) -> Result<Vec<Exits>, Diagnostic> {
        let mut prefixes = vec![Exits::from([None])];
        for (at, &item) in items.iter().enumerate() {
            let mut next = Exits::new();
            for &before in &prefixes[at] {
                let exits = self.exits(item, before.unwrap_or(guard))?;
                next.extend(exits.into_iter().map(|exit| exit.or(before)));
            }
            prefixes.push(next);
        }
        Ok(prefixes)
    }

    /// The guards that one or more non-empty matches of `item` can leave.
    pub fn repeated(&mut self, item: TermId, guard: Guard) -> Result<BTreeSet<Guard>, Diagnostic> {
        let (mut found, mut pending) = (BTreeSet::new(), vec![guard]);
        while let Some(guard) = pending.pop() {
            pending.extend(
                self.exits(item, guard)?.into_iter().flatten().filter(|&g| found.insert(g)),
            );
        }
        Ok(found)
    }

    /// The one guard that stands for all those which `term` cannot tell from `guard`.
    pub fn stand_in(&mut self, term: TermId, guard: Guard) -> Result<Guard, Diagnostic> {
        if guard == Guard::FREE {
            return Ok(guard);
        }
        if let Some(&known) = self.stand_ins.get(&(term, guard)) {
            return Ok(known);
        }
        self.budget.check(0, self.stand_ins.len())?;
        let mut changed = Vec::new();
        for &terminal in self.first_terminals(term).iter() {
            let effect = self.guards.effect(guard, terminal)?;
            if effect != self.guards.effect(Guard::FREE, terminal)? {
                changed.push((terminal, effect));
            }
        }
        let stand_in = match changed.is_empty() {
            true => Guard::FREE,
            false => *self.by_effects.entry((term, changed)).or_insert(guard),
        };
        self.stand_ins.insert((term, guard), stand_in);
        Ok(stand_in)
    }

    /// The terminals that a match of `term` can begin with.
    fn first_terminals(&mut self, term: TermId) -> Rc<[usize]> {
        if let Some(known) = self.firsts.get(&term) {
            return Rc::clone(known);
        }
        let (mut found, mut seen, mut pending) =
            (BTreeSet::new(), FxHashSet::default(), vec![term]);
        while let Some(term) = pending.pop() {
            if let Some(terminal) = self.terminals.of_term[term] {
                found.insert(terminal);
                continue;
            }
            let is_sequence = matches!(self.rules.syntax.terms[term].kind, Kind::Seq(_));
            for operand in self.rules.operands(term) {
                pending.extend(seen.insert(operand).then_some(operand));
                if is_sequence && !self.nullable[operand] {
                    break;
                }
            }
        }
        Rc::clone(self.firsts.entry(term).or_insert(found.into_iter().collect()))
    }
}
