//! What a walk needs to know of each state of its DFA, worked out when the state is first met.

use crate::lexicon::trie::{Classes, IRREGULAR, NON_ASCII, class_of};
use crate::lower::{Lowered, SymbolSet};
use regex_syntax::utf8::Utf8Sequences;
use sgc_runtime::internal::automaton::{NEVER, add_costs};
use sgc_runtime::internal::dfa::{DEAD, Dfa};
use sgc_runtime::internal::machine::{Machine, UNKNOWN_ROOM, count_is_unknown};
use sgc_runtime::internal::stack::{BOTTOM, Frame};
use std::rc::Rc;

/// A condition on the count of the frame that a walk starts in. See the runtime's `Case`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Guard {
    /// There is room for this many ticks plus the token's characters.
    PerChar(i32),
    Room(u32),
    Exact(u32),
    /// After the ticks, the frame can finish from the state.
    Finishes(u32, u32),
}

impl Guard {
    pub const ALWAYS: Self = Self::Room(0);
}

/// What it means for a token to end with some frames on the stack.
#[derive(Clone)]
pub(super) struct Ending {
    /// The token is allowed if any of these holds.
    pub guards: Rc<[Guard]>,
    /// The most that returning from the walk's first frame can then cost.
    pub worst: u32,
}

/// How a state can return from the walk's first frame.
pub(super) struct Exit {
    pub guards: Vec<Guard>,
    pub follow: SymbolSet,
}

pub(super) struct Facts {
    pub ending: Ending,
    pub exit: Option<Box<Exit>>,
    /// The state that a character must lead to for it to count as a loop: this one, or this one
    /// after a tick of unknown count.
    loops_to: Option<u32>,
    /// The classes known to loop with no exit, and those known not to.
    loops: Classes,
    stops: Classes,
    /// The worst of the states inside a looping character.
    pub worst_inside: u32,
}

/// A DFA, and the facts of its states.
pub(super) struct Explorer<'a> {
    lowered: &'a Lowered,
    pub dfa: Dfa<'a>,
    facts: Vec<Facts>,
    /// The ending of each stack node.
    stacks: Vec<Ending>,
    bottom: Ending,
}

impl<'a> Explorer<'a> {
    pub fn new(lowered: &'a Lowered) -> Self {
        let dfa = Dfa::new(&lowered.automaton, Machine::default());
        let bottom = Ending { guards: [Guard::ALWAYS].into(), worst: 0 };
        Self { lowered, dfa, facts: Vec::new(), stacks: Vec::new(), bottom }
    }

    pub fn clear(&mut self) {
        self.dfa.clear();
        self.dfa.machine.stacks.truncate(0);
        self.facts.clear();
        self.stacks.clear();
    }

    #[inline]
    pub fn facts(&mut self, state: u32) -> &Facts {
        if state as usize >= self.facts.len() {
            self.catch_up(state);
        }
        &self.facts[state as usize]
    }

    #[inline(never)]
    fn catch_up(&mut self, last: u32) {
        for stack in self.stacks.len() as u32..self.dfa.machine.stacks.size() {
            let stacks = &self.dfa.machine.stacks;
            self.stacks.push(match stacks.top(stack) {
                Some(frame) => self.ending_of(&frame),
                None => {
                    either(stacks.members(stack).map(|member| self.stack_ending(member).clone()))
                }
            });
        }
        for state in self.facts.len() as u32..=last {
            let heads = Rc::clone(self.dfa.heads(state));
            let ending = either(heads.iter().map(|head| self.ending_of(head)));
            let exit = self.exit_of(&heads);
            let follow =
                exit.iter().flat_map(|exit| (0..=255).filter(|&b| exit.follow.contains(b.into())));
            let stops = follow.fold(IRREGULAR, |classes, byte| classes | class_of(byte));
            self.facts.push(Facts {
                ending,
                exit,
                loops_to: None,
                loops: 0,
                stops,
                worst_inside: 0,
            });
        }
    }

    fn stack_ending(&self, stack: u32) -> &Ending {
        self.stacks.get(stack as usize).unwrap_or(&self.bottom)
    }

    fn ending_of(&self, frame: &Frame) -> Ending {
        let automaton = &self.lowered.automaton;
        match automaton.lengths(frame.state).filter(|_| count_is_unknown(frame)) {
            Some((lengths, costs)) => {
                let row = lengths.row(costs);
                let worst = row.iter().copied().filter(|&cost| cost != NEVER).max().unwrap_or(0);
                Ending { guards: [self.guard_of(frame, row, lengths.period)].into(), worst }
            }
            None => {
                let Ending { guards, worst } = self.stack_ending(frame.below).clone();
                Ending { guards, worst: add_costs(worst, automaton.cost(frame)) }
            }
        }
    }

    /// The simplest guard that says whether `frame` can finish, given how its unit is called.
    fn guard_of(&self, frame: &Frame, row: &[u32], period: u32) -> Guard {
        let unit = &self.lowered.units[self.lowered.unit_of[frame.state as usize] as usize];
        let ticks = UNKNOWN_ROOM - frame.room;
        let two_laps = row.iter().chain(&row[row.len() - period as usize..]);
        let totals: Vec<_> =
            (ticks..).zip(two_laps).filter(|t| *t.1 != NEVER).map(|t| t.0).collect();
        let (Some(&least), Some(&most)) = (totals.first(), totals.last()) else {
            return Guard::Finishes(ticks, frame.state);
        };
        let reaches_any_min = most >= unit.greatest_min || (most - ticks) as usize >= row.len();
        let hits_any_window =
            totals.is_sorted_by(|a, b| unit.least_slack.is_none_or(|s| b - a - 1 <= s));
        if least >= unit.greatest_min || (reaches_any_min && hits_any_window) {
            Guard::Room(least)
        } else if least == most {
            Guard::Exact(least)
        } else {
            Guard::Finishes(ticks, frame.state)
        }
    }

    fn exit_of(&mut self, heads: &[Frame]) -> Option<Box<Exit>> {
        let Lowered { automaton, unit_of, units } = self.lowered;
        if !heads.iter().any(|head| automaton.can_return(head)) {
            return None;
        }
        let mut exit = Exit { guards: Vec::new(), follow: SymbolSet::default() };
        for frame in self.dfa.machine.active(automaton, heads).to_vec() {
            let mut below = self.dfa.machine.stacks.members(frame.below);
            if automaton.can_return(&frame) && below.any(|stack| stack == BOTTOM) {
                let unit = &units[unit_of[frame.state as usize] as usize];
                exit.follow.absorb(&unit.follow);
                exit.guards.push(match count_is_unknown(&frame) {
                    true => self.guard_of(&frame, &[0, NEVER], 1),
                    false => Guard::ALWAYS,
                });
            }
        }
        (exit.follow != SymbolSet::default()).then(|| Box::new(exit))
    }

    /// Whether all text over `classes` keeps `state` as it is, but for a tick per character, and
    /// offers no exit. If so, says whether it ticks.
    #[inline]
    pub fn loops_on(&mut self, state: u32, classes: Classes) -> Option<bool> {
        loop {
            let facts = &self.facts[state as usize];
            if classes & facts.stops != 0 {
                return None;
            }
            match classes & !facts.loops {
                0 => return Some(facts.loops_to != Some(state)),
                unknown => self.test_class(state, 1 << unknown.trailing_zeros()),
            }
        }
    }

    #[inline(never)]
    fn test_class(&mut self, state: u32, class: Classes) {
        let target = self.facts[state as usize].loops_to.unwrap_or_else(|| self.loop_target(state));
        let loops = match class {
            NON_ASCII => self.characters_loop(state, target),
            _ => (0..0x80)
                .filter(|&b| class_of(b) == class)
                .all(|b| self.dfa.next(state, b) == target),
        };
        let facts = &mut self.facts[state as usize];
        facts.loops_to = Some(target);
        *(if loops { &mut facts.loops } else { &mut facts.stops }) |= class;
    }

    fn loop_target(&mut self, state: u32) -> u32 {
        if let [head] = self.dfa.heads(state)[..]
            && count_is_unknown(&head)
            && self.lowered.units[self.lowered.unit_of[head.state as usize] as usize].counts_text
            && let [Guard::Room(_)] = self.facts[state as usize].ending.guards[..]
            && let Some(ticked) = head.ticked(1)
        {
            return self.dfa.state_of(&[ticked]);
        }
        state
    }

    /// Whether every character beyond ASCII leads to `target`, and may be cut short on the way.
    fn characters_loop(&mut self, state: u32, target: u32) -> bool {
        let guards = Rc::clone(&self.facts(target).ending.guards);
        for sequence in Utf8Sequences::new('\u{80}', char::MAX) {
            let mut at = state;
            for (index, bytes) in sequence.as_slice().iter().enumerate() {
                let next = self.dfa.next(at, bytes.start);
                if next == DEAD || (bytes.start..=bytes.end).any(|b| self.dfa.next(at, b) != next) {
                    return false;
                }
                let Facts { ending, exit, .. } = self.facts(next);
                if index + 1 < sequence.len() && (exit.is_some() || ending.guards != guards) {
                    return false;
                }
                let (worst, inside) = (ending.worst, &mut self.facts[state as usize].worst_inside);
                *inside = worst.max(*inside);
                at = next;
            }
            if at != target {
                return false;
            }
        }
        true
    }
}

/// The ending of a choice between frames. Which is the cheapest can depend on the guards, so the
/// bound is that of the dearest.
fn either(endings: impl Iterator<Item = Ending>) -> Ending {
    let join = |a: Ending, b: Ending| {
        let worst = a.worst.max(b.worst);
        if a.guards == b.guards {
            return Ending { worst, ..a };
        }
        let mut guards = [&a.guards[..], &b.guards].concat();
        guards.sort_unstable();
        guards.dedup();
        Ending { guards: guards.into(), worst }
    };
    endings.reduce(join).unwrap_or_else(|| Ending { guards: [].into(), worst: 0 })
}
