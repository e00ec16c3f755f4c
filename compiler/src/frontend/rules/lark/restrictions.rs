//! Expresses the longest match as a condition on the text that follows a terminal.
//!
//! A terminal ends only where it could not have gone on. So each match leaves a *restriction*: a
//! set of prefixes that the rest of the text must not begin with. After `12`, a number leaves "no
//! digit, no point, and no exponent such as `e5`".
//!
//! A restriction can outlive a short terminal. If the terminal `"e"` follows that number, then "no
//! digit, and nothing such as `-5`" still holds after it. So a terminal is read with the automaton
//! of the forbidden prefixes running beside its own. The match fails if it completes one of them,
//! and otherwise leaves what remains of them together with the terminal's own.

use super::terminals::{LarkTerminal, LarkTerminals, PatternTerminal, TerminalId};
use crate::base::grammar::{GrammarForm, Graph, RangeSet};
use crate::base::{Allowance, Diagnostic, IdVec, Interner, Work, define_id};
use crate::frontend::regular::Dfa;
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use std::hash::Hash;
use std::rc::Rc;

/// The state in which every [`Dfa`] starts.
const DFA_START: u32 = 0;

/// The steps charged for each state of a graph that is made into a [`Dfa`]. One terminal may need
/// many such automata, each of them within the limit, so their sum is estimated beforehand.
const STEPS_PER_GRAPH_STATE: usize = 50;

define_id! {
    /// A set of forbidden prefixes. Equal sets have equal ids.
    pub(super) struct RestrictionId;
}

impl RestrictionId {
    /// Forbids nothing.
    pub const FREE: Self = Self(0);
}

/// The non-empty texts that a terminal can match under some restriction, grouped by the restriction
/// that each leaves.
pub(super) type TerminalMatches = BTreeMap<RestrictionId, Dfa>;

/// The restrictions found so far, and what the terminals match under them.
pub(super) struct Restrictions<'a> {
    terminals: &'a LarkTerminals,
    allowance: Allowance<'a>,
    /// The prefixes that each restriction forbids. None is empty, and none begins with another.
    forbidden: Interner<RestrictionId, Dfa>,
    known_matches: FxHashMap<RestrictedTerminal, Rc<TerminalMatches>>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct RestrictedTerminal {
    terminal: TerminalId,
    restriction: RestrictionId,
}

/// How far a terminal and the forbidden prefixes have got on the same text.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct PairedState {
    in_terminal: u32,
    /// `None` once the text can no longer become a forbidden prefix.
    in_forbidden: Option<u32>,
}

impl<'a> Restrictions<'a> {
    pub fn new(terminals: &'a LarkTerminals, allowance: Allowance<'a>) -> Self {
        let mut forbidden = Interner::default();
        let free: RestrictionId = forbidden.intern(Dfa::none());
        debug_assert_eq!(free, RestrictionId::FREE);
        Self { terminals, allowance, forbidden, known_matches: FxHashMap::default() }
    }

    /// What `terminal` can match under `restriction`.
    pub fn matches(
        &mut self,
        terminal: TerminalId,
        restriction: RestrictionId,
    ) -> Result<Rc<TerminalMatches>, Diagnostic> {
        let key = RestrictedTerminal { terminal, restriction };
        if let Some(known) = self.known_matches.get(&key) {
            return Ok(Rc::clone(known));
        }
        let matches = match &self.terminals.all[terminal] {
            // Only the restriction is of use here. The texts are a placeholder.
            LarkTerminal::Opaque(_) => Rc::new([(RestrictionId::FREE, Dfa::any())].into()),
            LarkTerminal::Pattern(pattern) => {
                if restriction == RestrictionId::FREE || self.can_affect(restriction, pattern) {
                    let found = self.find_matches(pattern, restriction);
                    Rc::new(found.map_err(|error| error.at(pattern.span.clone()))?)
                } else {
                    self.matches(terminal, RestrictionId::FREE)?
                }
            }
        };
        self.known_matches.insert(key, Rc::clone(&matches));
        Ok(matches)
    }

    /// Whether some forbidden prefix and some text of `terminal` begin with the same character.
    fn can_affect(&self, restriction: RestrictionId, terminal: &PatternTerminal) -> bool {
        for (forbidden_first, _) in self.forbidden[restriction].edges(DFA_START) {
            for (terminal_first, _) in terminal.texts.edges(DFA_START) {
                if !forbidden_first.intersect(terminal_first).is_empty() {
                    return true;
                }
            }
        }
        false
    }

    fn find_matches(
        &mut self,
        terminal: &PatternTerminal,
        restriction: RestrictionId,
    ) -> Result<TerminalMatches, Diagnostic> {
        let texts = &terminal.texts;
        let forbidden = self.forbidden[restriction].clone();
        let start = PairedState { in_terminal: DFA_START, in_forbidden: Some(DFA_START) };
        let paired = ReachableGraph::explore(start, |state| paired_edges(texts, &forbidden, state));

        let mut ends_by_restriction = BTreeMap::<RestrictionId, Vec<ReachedId>>::new();
        for id in paired.states.ids() {
            let state = paired.states[id];
            if texts.is_accepting(state.in_terminal) {
                let left = self.restriction_left(texts, &forbidden, state)?;
                ends_by_restriction.entry(left).or_default().push(id);
            }
        }
        // With nothing forbidden and nothing to tell apart, the automaton needs no rebuilding.
        if restriction == RestrictionId::FREE && ends_by_restriction.len() == 1 {
            return Ok(ends_by_restriction.into_keys().map(|left| (left, texts.clone())).collect());
        }

        let mut meter = self.allowance.meter(Work::Pattern);
        meter.check_states(self.forbidden.len())?;
        meter.spend(ends_by_restriction.len() * paired.states.len() * STEPS_PER_GRAPH_STATE)?;
        let mut matches = TerminalMatches::new();
        for (left, ends) in ends_by_restriction {
            matches.insert(left, paired.texts_ending_in(&ends, self.allowance)?);
        }
        Ok(matches)
    }

    /// The restriction that a match leaves if it ends in `state`.
    fn restriction_left(
        &mut self,
        texts: &Dfa,
        forbidden: &Dfa,
        state: PairedState,
    ) -> Result<RestrictionId, Diagnostic> {
        let allowance = self.allowance;
        let mut prefixes = shortest_continuations(texts, state.in_terminal, allowance)?;
        if let Some(in_forbidden) = state.in_forbidden {
            let remaining = shortest_continuations(forbidden, in_forbidden, allowance)?;
            let both = prefixes.or(&remaining, allowance)?;
            prefixes = shortest_continuations(&both, DFA_START, allowance)?;
        }
        Ok(self.forbidden.intern(prefixes))
    }
}

/// The edges from `state` on which `texts` goes on and no forbidden prefix is completed.
fn paired_edges(texts: &Dfa, forbidden: &Dfa, state: PairedState) -> Vec<EdgeTo<PairedState>> {
    let forbidden_edges = state.in_forbidden.map_or(&[][..], |from| forbidden.edges(from));
    let mut edges = Vec::new();
    for &(ref chars, in_terminal) in texts.edges(state.in_terminal) {
        let mut unrestricted = chars.clone();
        for &(ref forbidden_chars, in_forbidden) in forbidden_edges {
            unrestricted = unrestricted.minus(forbidden_chars);
            if !forbidden.is_accepting(in_forbidden) {
                let target = PairedState { in_terminal, in_forbidden: Some(in_forbidden) };
                edges.push(EdgeTo { chars: chars.intersect(forbidden_chars), target });
            }
        }
        let target = PairedState { in_terminal, in_forbidden: None };
        edges.push(EdgeTo { chars: unrestricted, target });
    }
    edges
}

/// The non-empty texts that lead from `start` to an accepting state without passing through one.
fn shortest_continuations(
    dfa: &Dfa,
    start: u32,
    allowance: Allowance<'_>,
) -> Result<Dfa, Diagnostic> {
    // Every accepting state is replaced by `None`, which has no edges.
    let graph = ReachableGraph::explore(Some(start), |state| {
        let Some(state) = state else { return Vec::new() };
        let mut edges = Vec::new();
        for &(ref chars, next) in dfa.edges(state) {
            let target = if dfa.is_accepting(next) { None } else { Some(next) };
            edges.push(EdgeTo { chars: chars.clone(), target });
        }
        edges
    });
    match graph.states.find(&None) {
        Some(end) => graph.texts_ending_in(&[end], allowance),
        None => Ok(Dfa::none()),
    }
}

define_id! {
    /// A state of a [`ReachableGraph`]. The first is the start.
    struct ReachedId;
}

struct EdgeTo<S> {
    chars: RangeSet,
    target: S,
}

/// The states that can be reached from a start, and the edges between them.
struct ReachableGraph<S> {
    states: Interner<ReachedId, S>,
    edges: IdVec<ReachedId, Vec<EdgeTo<ReachedId>>>,
}

impl<S: Copy + Eq + Hash> ReachableGraph<S> {
    fn explore(start: S, edges_from: impl Fn(S) -> Vec<EdgeTo<S>>) -> Self {
        let mut states = Interner::default();
        let mut edges = IdVec::default();
        states.intern(start);
        while edges.len() < states.len() {
            let mut numbered = Vec::new();
            for EdgeTo { chars, target } in edges_from(states[edges.next_id()]) {
                if !chars.is_empty() {
                    numbered.push(EdgeTo { chars, target: states.intern(target) });
                }
            }
            edges.push(numbered);
        }
        Self { states, edges }
    }

    /// The texts that lead from the start to one of `ends`.
    fn texts_ending_in(
        &self,
        ends: &[ReachedId],
        allowance: Allowance<'_>,
    ) -> Result<Dfa, Diagnostic> {
        let mut grammar = GrammarForm::default();
        let accepting = ends.iter().map(|end| end.0).collect();
        let mut graph = Graph { edges: Vec::new(), accepting };
        for (from, edges) in self.edges.enumerate() {
            for edge in edges {
                graph.edges.push((from.0, grammar.chars(&edge.chars), edge.target.0));
            }
        }
        let expr = grammar.graph(graph);
        Dfa::from_expr(&grammar, expr, allowance)
    }
}
