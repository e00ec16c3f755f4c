//! Runs rival terminals side by side, as llguidance's lexer does.

use super::terminals::{LexemeKind, Lexemes};
use crate::base::grammar::RangeSet;
use crate::base::{Allowance, Diagnostic, Id, IdVec, Interner, Work, define_id};
use crate::frontend::regular::Dfa;
use crate::frontend::rules::lark::reachable::EdgeTo;
use crate::frontend::rules::lark::terminals::TerminalId;
use rustc_hash::FxHashMap;
use std::rc::Rc;

define_id! {
    /// A state of a [`Scanner`].
    pub(super) struct ScanId;
}

impl ScanId {
    pub const START: Self = Self(0);
}

/// The terminals that can still match, in order, each with the state of its own automaton.
type LiveTerminals = Vec<(TerminalId, u32)>;

pub(super) struct ScanState {
    live: LiveTerminals,
    /// The terminals that match if the reading ends here, in order. Ignored text is not among them.
    pub winners: Vec<TerminalId>,
    /// Whether the text is ignored if the reading ends here, whatever else matches.
    pub is_ignored: bool,
    /// The reading cannot end before a character that has an edge.
    pub edges: Vec<EdgeTo<ScanId>>,
}

impl ScanState {
    pub fn is_live(&self, terminal: TerminalId) -> bool {
        self.live.binary_search_by_key(&terminal, |&(live, _)| live).is_ok()
    }
}

pub(super) type Scanner = IdVec<ScanId, ScanState>;

/// The scanners that have been built.
pub(super) struct Scanners<'a> {
    pub lexemes: &'a Lexemes,
    pub allowance: Allowance<'a>,
    known: FxHashMap<Rc<[TerminalId]>, Rc<Scanner>>,
}

impl<'a> Scanners<'a> {
    pub fn new(lexemes: &'a Lexemes, allowance: Allowance<'a>) -> Self {
        Self { lexemes, allowance, known: FxHashMap::default() }
    }

    /// Those of `expected` that can begin with the same character as another.
    pub fn rivals_among(&self, expected: &[TerminalId]) -> Vec<TerminalId> {
        let first_of = |terminal: TerminalId| &self.lexemes.all[terminal].first;
        let mut seen = RangeSet::default();
        let mut shared = RangeSet::default();
        for &terminal in expected {
            shared = shared.union(&seen.intersect(first_of(terminal)));
            seen = seen.union(first_of(terminal));
        }
        let is_rival = |&terminal: &TerminalId| !shared.intersect(first_of(terminal)).is_empty();
        expected.iter().copied().filter(is_rival).collect()
    }

    /// The scanner for `terminals`, which are sorted.
    pub fn of(&mut self, terminals: &[TerminalId]) -> Result<Rc<Scanner>, Diagnostic> {
        if let Some(known) = self.known.get(terminals) {
            return Ok(Rc::clone(known));
        }
        let place = |error: Diagnostic| error.at(self.lexemes.all[terminals[0]].span.clone());
        let scanner = Rc::new(self.build(terminals).map_err(place)?);
        self.known.insert(terminals.into(), Rc::clone(&scanner));
        Ok(scanner)
    }

    fn build(&self, terminals: &[TerminalId]) -> Result<Scanner, Diagnostic> {
        let lexemes = &self.lexemes.all;
        // The terminals exist already, so a scanner of their joint size is always allowed.
        let joint_size: usize = terminals.iter().map(|&id| lexemes[id].texts.states()).sum();
        let pattern_states = self.allowance.pattern_states.saturating_add(joint_size);
        let mut meter = Allowance { pattern_states, ..self.allowance }.meter(Work::Pattern);

        let mut found = Interner::<ScanId, LiveTerminals>::default();
        found.intern(terminals.iter().map(|&terminal| (terminal, Dfa::START)).collect());
        let mut scanner = Scanner::default();
        while scanner.len() < found.len() {
            let live = found[ScanId::from_index(scanner.len())].clone();
            let matching = |kind| -> Vec<_> {
                let of_kind = live.iter().filter(|&&(id, _)| lexemes[id].kind == kind);
                of_kind
                    .filter(|&&(id, state)| lexemes[id].texts.is_accepting(state))
                    .map(|&(id, _)| id)
                    .collect()
            };
            let mut winners = matching(LexemeKind::Lazy);
            let mut is_ignored = false;
            let mut edges = Vec::new();
            if winners.is_empty() {
                winners = matching(LexemeKind::Greedy);
                is_ignored = !matching(LexemeKind::Ignored).is_empty();
                for EdgeTo { chars, target } in self.steps_from(&live) {
                    meter.add(live.len());
                    edges.push(EdgeTo { chars, target: found.intern(target) });
                }
            }
            meter.spend(1)?;
            meter.check_states(found.len())?;
            scanner.push(ScanState { live, winners, is_ignored, edges });
        }
        Ok(scanner)
    }

    /// What becomes of `live` on each character, where no two steps share one.
    fn steps_from(&self, live: &LiveTerminals) -> Vec<EdgeTo<LiveTerminals>> {
        let mut steps: Vec<EdgeTo<LiveTerminals>> = Vec::new();
        for &(terminal, state) in live {
            for &(ref chars, next) in self.lexemes.all[terminal].texts.edges(state) {
                let mut unclaimed = chars.clone();
                let mut split_off = Vec::new();
                for step in &mut steps {
                    let shared = step.chars.intersect(chars);
                    if shared.is_empty() {
                        continue;
                    }
                    if shared != step.chars {
                        split_off.push(EdgeTo {
                            chars: step.chars.minus(&shared),
                            target: step.target.clone(),
                        });
                    }
                    unclaimed = unclaimed.minus(&shared);
                    step.chars = shared;
                    step.target.push((terminal, next));
                }
                steps.append(&mut split_off);
                if !unclaimed.is_empty() {
                    steps.push(EdgeTo { chars: unclaimed, target: vec![(terminal, next)] });
                }
            }
        }
        steps
    }
}
