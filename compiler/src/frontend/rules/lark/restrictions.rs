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
//!
//! A terminal needs one automaton for each restriction that it can leave. In a long list of words,
//! each word that begins another leaves its own. Where that makes too many, restrictions keep only
//! the prefixes whose first character the rules can have next. Doing so everywhere would allow the
//! same texts, but could change the snapshots that users have stored.

use super::LarkGrammar;
use super::followers::next_chars;
use super::reachable::{
    EdgeTo, ReachableGraph, ReachedId, STEPS_PER_GRAPH_STATE, shortest_continuations,
};
use super::terminals::{LarkTerminals, PatternTerminal, TerminalId};
use crate::base::grammar::RangeSet;
use crate::base::{Allowance, Diagnostic, IdVec, Interner, Work, define_id};
use crate::frontend::regular::Dfa;
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use std::rc::Rc;

/// The state in which every [`Dfa`] starts.
const DFA_START: u32 = 0;

define_id! {
    /// A set of forbidden prefixes. Equal sets have equal ids.
    pub(super) struct RestrictionId;
}

impl RestrictionId {
    /// The one that a text starts under. In plain Lark it forbids nothing.
    pub const FREE: Self = Self(0);
}

/// The non-empty texts that a terminal can match under some restriction, grouped by the restriction
/// that each leaves.
pub(super) type TerminalMatches = BTreeMap<RestrictionId, Dfa>;

/// Says where terminals end, in one dialect's way.
pub(super) trait Lexer {
    /// What `terminal` can match under `restriction`.
    fn matches(
        &mut self,
        terminal: TerminalId,
        restriction: RestrictionId,
    ) -> Result<Rc<TerminalMatches>, Diagnostic>;

    /// Whether a text may end under `restriction`.
    fn may_end(&self, restriction: RestrictionId) -> bool;
}

/// The restrictions found so far, and what the terminals match under them.
pub(super) struct Restrictions<'a> {
    grammar: &'a LarkGrammar<'a>,
    terminals: &'a LarkTerminals,
    allowance: Allowance<'a>,
    /// The characters that can follow each terminal, once they have been needed.
    next_chars: Option<IdVec<TerminalId, RangeSet>>,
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
    pub fn new(
        grammar: &'a LarkGrammar<'a>,
        terminals: &'a LarkTerminals,
        allowance: Allowance<'a>,
    ) -> Self {
        let mut forbidden = Interner::default();
        let free: RestrictionId = forbidden.intern(Dfa::none());
        debug_assert_eq!(free, RestrictionId::FREE);
        let known_matches = FxHashMap::default();
        Self { grammar, terminals, allowance, next_chars: None, forbidden, known_matches }
    }
}

impl Lexer for Restrictions<'_> {
    fn matches(
        &mut self,
        terminal: TerminalId,
        restriction: RestrictionId,
    ) -> Result<Rc<TerminalMatches>, Diagnostic> {
        let key = RestrictedTerminal { terminal, restriction };
        if let Some(known) = self.known_matches.get(&key) {
            return Ok(Rc::clone(known));
        }
        let matches = match self.terminals.pattern(terminal) {
            // Only the restriction is of use here. The texts are a placeholder.
            None => Rc::new([(RestrictionId::FREE, Dfa::any())].into()),
            Some(pattern) => {
                if restriction == RestrictionId::FREE || self.can_affect(restriction, pattern) {
                    let found = self.find_matches(key, &pattern.texts);
                    Rc::new(found.map_err(|error| error.at(pattern.span.clone()))?)
                } else {
                    self.matches(terminal, RestrictionId::FREE)?
                }
            }
        };
        self.known_matches.insert(key, Rc::clone(&matches));
        Ok(matches)
    }

    fn may_end(&self, _: RestrictionId) -> bool {
        true
    }
}

impl Restrictions<'_> {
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
        RestrictedTerminal { terminal, restriction }: RestrictedTerminal,
        texts: &Dfa,
    ) -> Result<TerminalMatches, Diagnostic> {
        let forbidden = self.forbidden[restriction].clone();
        let start = PairedState { in_terminal: DFA_START, in_forbidden: Some(DFA_START) };
        let paired = ReachableGraph::explore(start, |state| paired_edges(texts, &forbidden, state));
        let steps_each = paired.states.len() * STEPS_PER_GRAPH_STATE;

        let mut kinds = Interner::<RestrictionId, Dfa>::default();
        let mut ends_by_kind = BTreeMap::<RestrictionId, Vec<ReachedId>>::new();
        for id in paired.states.ids() {
            let state = paired.states[id];
            if texts.is_accepting(state.in_terminal) {
                let kind = kinds.intern(prefixes_left(texts, &forbidden, state, self.allowance)?);
                ends_by_kind.entry(kind).or_default().push(id);
            }
        }
        let mut trial = self.allowance.meter(Work::Pattern);
        trial.add(kinds.len() * steps_each);
        let next_texts = trial.is_exhausted().then(|| self.texts_after(terminal)).transpose()?;
        let mut ends_by_restriction = BTreeMap::<RestrictionId, Vec<ReachedId>>::new();
        for (kind, ends) in ends_by_kind {
            let prefixes = match &next_texts {
                Some(next_texts) => kinds[kind].and(next_texts, self.allowance)?,
                None => kinds[kind].clone(),
            };
            ends_by_restriction.entry(self.forbidden.intern(prefixes)).or_default().extend(ends);
        }
        // With nothing forbidden and nothing to tell apart, the automaton needs no rebuilding.
        if restriction == RestrictionId::FREE && ends_by_restriction.len() == 1 {
            return Ok(ends_by_restriction.into_keys().map(|left| (left, texts.clone())).collect());
        }

        let mut meter = self.allowance.meter(Work::Pattern);
        meter.check_states(self.forbidden.len())?;
        meter.spend(ends_by_restriction.len() * steps_each)?;
        let mut matches = TerminalMatches::new();
        for (left, ends) in ends_by_restriction {
            matches.insert(left, paired.texts_ending_in(&ends, self.allowance)?);
        }
        Ok(matches)
    }

    /// The texts that begin with a character which can follow `terminal`.
    fn texts_after(&mut self, terminal: TerminalId) -> Result<Dfa, Diagnostic> {
        let next_chars = match &mut self.next_chars {
            Some(known) => known,
            unknown => {
                let (rules, whole_text) = (&self.grammar.rules, self.grammar.whole_text());
                unknown.insert(next_chars(rules, self.terminals, &whole_text, self.allowance)?)
            }
        };
        let graph = ReachableGraph::explore(false, |has_begun| {
            let chars = if has_begun { RangeSet::any_char() } else { next_chars[terminal].clone() };
            vec![EdgeTo { chars, target: true }]
        });
        graph.texts_ending_in(graph.states.find(&true).as_slice(), self.allowance)
    }
}

/// The prefixes that a match forbids if it ends in `state`.
fn prefixes_left(
    texts: &Dfa,
    forbidden: &Dfa,
    state: PairedState,
    allowance: Allowance<'_>,
) -> Result<Dfa, Diagnostic> {
    let own = shortest_continuations(texts, state.in_terminal, allowance)?;
    let Some(in_forbidden) = state.in_forbidden else { return Ok(own) };
    let remaining = shortest_continuations(forbidden, in_forbidden, allowance)?;
    shortest_continuations(&own.or(&remaining, allowance)?, DFA_START, allowance)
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
