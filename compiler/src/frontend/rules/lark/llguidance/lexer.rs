//! Expresses llguidance's lexer as restrictions on the text that follows a terminal.
//!
//! The lexer looks only one character ahead. So a restriction is the characters that cannot come
//! next, because some rival would have read on, together with the [outlook](super::outlooks).

use super::outlooks::{OutlookId, Outlooks};
use super::scanner::{ScanId, Scanners};
use super::terminals::LexemeKind;
use crate::base::grammar::RangeSet;
use crate::base::{Diagnostic, Interner, Work};
use crate::frontend::regular::Dfa;
use crate::frontend::rules::lark::reachable::{EdgeTo, ReachableGraph, STEPS_PER_GRAPH_STATE};
use crate::frontend::rules::lark::restrictions::{Lexer, RestrictionId, TerminalMatches};
use crate::frontend::rules::lark::terminals::{LarkTerminals, TerminalId};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use std::rc::Rc;

#[derive(Clone, PartialEq, Eq, Hash)]
struct Restriction {
    outlook: OutlookId,
    forbidden: RangeSet,
    /// Whether text has been ignored under this outlook. It is set only where that matters.
    has_ignored: bool,
}

/// All that the matches of a terminal depend on.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Reading {
    /// It may be an alias.
    terminal: TerminalId,
    /// An alias leaves the same outlooks after any other, so it is always read under the first.
    outlook: OutlookId,
    /// The outlook that lists the terminal's rivals, if it has any.
    rivals_of: Option<OutlookId>,
    /// What may be ignored, if the terminal has rivals. No other ignored text is one of them.
    ignored: Option<TerminalId>,
    /// Those of the terminal's first characters that cannot come next.
    forbidden: RangeSet,
    /// The terminal whose `stop` has been written as the beginning of this one.
    shared_stop: Option<TerminalId>,
}

/// A state of the scanner, and whether the terminal's own text starts in it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct ReadingState {
    scan: ScanId,
    is_start: bool,
}

pub(super) struct LlguidanceLexer<'a> {
    terminals: &'a LarkTerminals,
    scanners: Scanners<'a>,
    outlooks: Outlooks,
    restrictions: Interner<RestrictionId, Restriction>,
    by_restriction: FxHashMap<(TerminalId, RestrictionId), Rc<TerminalMatches>>,
    by_reading: FxHashMap<Reading, Rc<TerminalMatches>>,
}

impl Lexer for LlguidanceLexer<'_> {
    fn matches(
        &mut self,
        terminal: TerminalId,
        restriction: RestrictionId,
    ) -> Result<Rc<TerminalMatches>, Diagnostic> {
        if let Some(known) = self.by_restriction.get(&(terminal, restriction)) {
            return Ok(Rc::clone(known));
        }
        let matches = match self.reading(terminal, restriction) {
            Some(reading) => self.matches_of(reading)?,
            None => Rc::default(),
        };
        self.by_restriction.insert((terminal, restriction), Rc::clone(&matches));
        Ok(matches)
    }

    fn may_end(&self, restriction: RestrictionId) -> bool {
        let Restriction { outlook, has_ignored, .. } = self.restrictions[restriction];
        !(has_ignored && self.outlooks.all[outlook].needs_more)
    }
}

impl<'a> LlguidanceLexer<'a> {
    pub fn new(terminals: &'a LarkTerminals, scanners: Scanners<'a>, outlooks: Outlooks) -> Self {
        let mut restrictions = Interner::default();
        let start = Restriction {
            outlook: OutlookId::START,
            forbidden: RangeSet::default(),
            has_ignored: false,
        };
        let free: RestrictionId = restrictions.intern(start);
        debug_assert_eq!(free, RestrictionId::FREE);
        Self {
            terminals,
            scanners,
            outlooks,
            restrictions,
            by_restriction: FxHashMap::default(),
            by_reading: FxHashMap::default(),
        }
    }

    /// How `terminal` is read under `restriction`, unless it cannot come there.
    fn reading(&self, terminal: TerminalId, restriction: RestrictionId) -> Option<Reading> {
        let restriction = &self.restrictions[restriction];
        let outlook = &self.outlooks.all[restriction.outlook];
        let original = self.terminals.original(terminal);
        let lexeme = &self.scanners.lexemes.all[original];

        let ignored =
            outlook.ignored.filter(|_| !(restriction.has_ignored && outlook.ignores_once));
        if outlook.is_over || (lexeme.kind == LexemeKind::Ignored && ignored != Some(original)) {
            return None;
        }
        let has_rivals = outlook.rivals.binary_search(&original).is_ok();
        let is_alias = terminal != original;
        Some(Reading {
            terminal,
            outlook: if is_alias { OutlookId::START } else { restriction.outlook },
            rivals_of: has_rivals.then_some(restriction.outlook),
            ignored: ignored.filter(|_| has_rivals),
            forbidden: restriction.forbidden.intersect(&lexeme.first),
            shared_stop: outlook.shared_stop,
        })
    }

    fn matches_of(&mut self, reading: Reading) -> Result<Rc<TerminalMatches>, Diagnostic> {
        if let Some(known) = self.by_reading.get(&reading) {
            return Ok(Rc::clone(known));
        }
        let matches = Rc::new(match self.terminals.pattern(reading.terminal) {
            Some(pattern) => self.scan(&reading).map_err(|error| error.at(pattern.span.clone()))?,
            None => {
                let left = self.left_by(&reading, &[reading.terminal], RangeSet::default());
                // Only the restriction is of use here. The texts are a placeholder.
                left.into_iter().map(|left| (left, Dfa::any())).collect()
            }
        });
        self.by_reading.insert(reading, Rc::clone(&matches));
        Ok(matches)
    }

    fn scan(&mut self, reading: &Reading) -> Result<TerminalMatches, Diagnostic> {
        let allowance = self.scanners.allowance;
        let lexemes = &self.scanners.lexemes.all;
        let original = self.terminals.original(reading.terminal);
        let lexeme = &lexemes[original];
        let mut scanned = match reading.rivals_of {
            Some(outlook) => self.outlooks.all[outlook].rivals.clone(),
            None => vec![original],
        };
        scanned.retain(|&id| {
            lexemes[id].kind != LexemeKind::Ignored || id == original || reading.ignored == Some(id)
        });
        let scanner = self.scanners.of(&scanned)?;

        let written = reading.shared_stop.and_then(|stopped| lexemes[stopped].stop.as_deref());
        let step = |from: ScanId, symbol: char| {
            let edge = scanner[from].edges.iter().find(|edge| edge.chars.contains(symbol.into()));
            edge.map(|edge| edge.target)
        };
        let Some(scan) = written.unwrap_or_default().chars().try_fold(ScanId::START, step) else {
            return Ok(TerminalMatches::new());
        };
        let graph = ReachableGraph::explore(ReadingState { scan, is_start: true }, |from| {
            let edges = scanner[from.scan]
                .edges
                .iter()
                .filter(|edge| scanner[edge.target].is_live(original));
            let allowed = |chars: &RangeSet| {
                if from.is_start { chars.minus(&reading.forbidden) } else { chars.clone() }
            };
            let target = |scan| ReadingState { scan, is_start: false };
            edges
                .map(|edge| EdgeTo { chars: allowed(&edge.chars), target: target(edge.target) })
                .collect()
        });

        let mut ends_by_restriction = BTreeMap::<_, Vec<_>>::new();
        for id in graph.states.ids() {
            let state = &scanner[graph.states[id].scan];
            let wins = match lexeme.kind {
                LexemeKind::Ignored => state.is_ignored,
                _ => !state.is_ignored && state.winners.binary_search(&original).is_ok(),
            };
            if !wins {
                continue;
            }
            // A terminal may run out of tokens before any character.
            let edges = state.edges.iter().filter(|_| lexeme.options.max_tokens.is_none());
            let forbidden = RangeSet::new(edges.flat_map(|edge| edge.chars.ranges()).copied());
            let forbidden = forbidden.intersect(&self.outlooks.next_chars[original]);
            if let Some(left) = self.left_by(reading, &state.winners, forbidden) {
                ends_by_restriction.entry(left).or_default().push(id);
            }
        }

        let mut meter = allowance.meter(Work::Pattern);
        meter.check_states(self.restrictions.len())?;
        meter.spend(ends_by_restriction.len() * graph.states.len() * STEPS_PER_GRAPH_STATE)?;
        let mut matches = TerminalMatches::new();
        for (left, ends) in ends_by_restriction {
            matches.insert(left, graph.texts_ending_in(&ends, allowance)?);
        }
        Ok(matches)
    }

    /// The restriction after a reading that ends with these `winners`, if it can end so.
    fn left_by(
        &mut self,
        reading: &Reading,
        winners: &[TerminalId],
        forbidden: RangeSet,
    ) -> Option<RestrictionId> {
        let outlook = &self.outlooks.all[reading.outlook];
        let restriction = if outlook.ignored == Some(reading.terminal) {
            let has_ignored = outlook.ignores_once || outlook.needs_more;
            Restriction { outlook: reading.outlook, forbidden, has_ignored }
        } else {
            let outlook = self.outlooks.after(reading.outlook, reading.terminal, winners)?;
            Restriction { outlook, forbidden, has_ignored: false }
        };
        Some(self.restrictions.intern(restriction))
    }
}
