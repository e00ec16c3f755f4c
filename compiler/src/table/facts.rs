//! What a walk needs to know of each state of its DFA, worked out when the state is first met.

use crate::lexicon::trie::{ASCII_OF_CLASS, Classes, IRREGULAR, NON_ASCII, Node};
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
    drift: Option<Drift>,
    /// The classes known to follow the drift with no exit on offer, and those known not to.
    follows: Classes,
    strays: Classes,
}

/// Where ordinary text takes a state: to itself in a loop, or one step along a chain.
#[derive(Clone, Copy)]
struct Drift {
    to: u32,
    /// The guard asks for one more tick there. Otherwise it is the same.
    ticks: bool,
    /// Every later step is like this one.
    endless: bool,
    /// The worst of the state there, and of those inside a character on the way.
    worst: u32,
    worst_inside: u32,
}

/// How every token of a subtree ends.
pub(super) struct Sweep {
    /// Each character adds a tick to the guard.
    pub ticks: bool,
    pub worst: u32,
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
            let strays = IRREGULAR | exit.as_ref().map_or(0, |exit| classes_of(&exit.follow));
            self.facts.push(Facts { ending, exit, drift: None, follows: 0, strays });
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
        let unit = self.lowered.unit(frame.state);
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
        // The frame can finish if some total is in its `need..=room`. Room for the least is enough
        // if no call needs more than that, or if no call's range can miss every greater total.
        if least >= unit.greatest_min || (reaches_any_min && hits_any_window) {
            Guard::Room(least)
        } else if least == most {
            Guard::Exact(least)
        } else {
            Guard::Finishes(ticks, frame.state)
        }
    }

    fn exit_of(&mut self, heads: &[Frame]) -> Option<Box<Exit>> {
        let automaton = &self.lowered.automaton;
        if !heads.iter().any(|head| automaton.can_return(head)) {
            return None;
        }
        let mut exit = Exit { guards: Vec::new(), follow: SymbolSet::default() };
        for frame in self.dfa.machine.active(automaton, heads).to_vec() {
            let mut below = self.dfa.machine.stacks.members(frame.below);
            if automaton.can_return(&frame) && below.any(|stack| stack == BOTTOM) {
                exit.follow.absorb(&self.lowered.unit(frame.state).follow);
                exit.guards.push(match count_is_unknown(&frame) {
                    true => self.guard_of(&frame, &[0, NEVER], 1),
                    false => Guard::ALWAYS,
                });
            }
        }
        (exit.follow != SymbolSet::default()).then(|| Box::new(exit))
    }

    /// For a state with one head that was pushed during the walk: the state of that head alone,
    /// and the state that it returns to.
    pub fn split(&mut self, state: u32) -> Option<(u32, u32)> {
        let [head] = self.dfa.heads(state)[..] else { return None };
        let caller = self.dfa.machine.stacks.top(head.below)?;
        Some((self.dfa.state_of(&[Frame { below: BOTTOM, ..head }]), self.dfa.state_of(&[caller])))
    }

    /// Finds whether all the tokens below `node` just drift from `state`, so that all are allowed.
    #[inline]
    pub fn sweep(&mut self, mut state: u32, node: &Node) -> Option<Sweep> {
        let mut sweep = None::<Sweep>;
        for _ in 0..node.height {
            let drift = self.drift_on(state, node.below)?;
            let sweep = sweep.get_or_insert(Sweep { ticks: drift.ticks, worst: 0 });
            if sweep.ticks != drift.ticks {
                return None;
            }
            let inside = if node.below & NON_ASCII == 0 { 0 } else { drift.worst_inside };
            sweep.worst = sweep.worst.max(drift.worst).max(inside);
            if drift.endless {
                break;
            }
            state = drift.to;
        }
        sweep
    }

    /// The drift of `state`, if every character of `classes` follows it.
    #[inline]
    fn drift_on(&mut self, state: u32, classes: Classes) -> Option<Drift> {
        loop {
            let facts = &self.facts[state as usize];
            if classes & facts.strays != 0 {
                return None;
            }
            match classes & !facts.follows {
                0 => return facts.drift,
                unknown => self.test_class(state, unknown.trailing_zeros()),
            }
        }
    }

    #[inline(never)]
    fn test_class(&mut self, state: u32, index: u32) {
        let Some(mut drift) = self.facts[state as usize].drift.or_else(|| self.drift_of(state))
        else {
            self.facts[state as usize].strays = Classes::MAX;
            return;
        };
        let class = 1 << index;
        let mut bytes = ASCII_OF_CLASS[index as usize];
        while bytes != 0 && self.dfa.next(state, bytes.trailing_zeros() as u8) == drift.to {
            bytes &= bytes - 1;
        }
        let follows =
            bytes == 0 && (class != NON_ASCII || self.characters_follow(state, &mut drift));
        let facts = &mut self.facts[state as usize];
        facts.drift = Some(drift);
        *(if follows { &mut facts.follows } else { &mut facts.strays }) |= class;
    }

    fn drift_of(&mut self, state: u32) -> Option<Drift> {
        let to = b"gaGA0 ".iter().map(|&byte| self.dfa.next(state, byte)).find(|&to| to != DEAD)?;
        let Ending { guards, worst } = self.facts(to).ending.clone();
        let (here, there) = (self.dfa.heads(state), self.dfa.heads(to));
        let ticks = match (&self.facts[state as usize].ending.guards[..], &guards[..]) {
            (before, after) if before == after => false,
            ([Guard::Room(before)], [Guard::Room(after)])
                if *after == before + 1 && self.lowered.unit(here[0].state).counts_text =>
            {
                true
            }
            _ => return None,
        };
        let shifted = |(a, b): (&Frame, &Frame)| count_is_unknown(a) && a.ticked(1) == Some(*b);
        let endless = to == state
            || (ticks && here.len() == there.len() && here.iter().zip(&**there).all(shifted));
        Some(Drift { to, ticks, endless, worst, worst_inside: 0 })
    }

    /// Whether every character beyond ASCII follows `drift`, and may be cut short on the way.
    fn characters_follow(&mut self, state: u32, drift: &mut Drift) -> bool {
        let guards = Rc::clone(&self.facts(drift.to).ending.guards);
        Utf8Sequences::new('\u{80}', char::MAX).all(|sequence| {
            let mut at = state;
            for (index, bytes) in sequence.as_slice().iter().enumerate() {
                let Some(next) = self.dfa.next_on_all(at, bytes.start, bytes.end) else {
                    return false;
                };
                let Facts { ending, exit, .. } = self.facts(next);
                if index + 1 < sequence.len() && (exit.is_some() || ending.guards != guards) {
                    return false;
                }
                drift.worst_inside = drift.worst_inside.max(ending.worst);
                at = next;
            }
            at == drift.to
        })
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

fn classes_of(symbols: &SymbolSet) -> Classes {
    let (ascii, others) = symbols.halves();
    let classes = (0..).zip(ASCII_OF_CLASS).filter(|class| class.1 & ascii != 0);
    classes
        .fold(if others == 0 { 0 } else { NON_ASCII }, |classes, (index, _)| classes | 1 << index)
}
