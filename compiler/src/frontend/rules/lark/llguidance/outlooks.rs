//! Finds the lexer's *outlook* at each point of a text: all that matters of what it expects there.
//!
//! The points are the states of an automaton over the lexer's results, which the subset construction
//! makes of the [walk](super::walk). Most often every use of a terminal is followed by one outlook,
//! whatever came before. If not, and the automaton is exact and small, each state is an outlook of
//! its own, and rules are written once for each that reaches them. Failing that, a use is followed
//! by the union of its outlooks. A name seldom matches together with a keyword, so a use has a second
//! union for its fewest winners, which leaves out what only the keyword is followed by.

use super::scanner::Scanners;
use super::terminals::{Lexeme, LexemeKind, Lexemes};
use super::walk::{Expected, RuleWalker, Step};
use crate::base::grammar::RangeSet;
use crate::base::{Code, Diagnostic, Id, IdVec, Interner, Meter, Work, define_id};
use crate::frontend::context::Context;
use crate::frontend::regular::Dfa;
use crate::frontend::rules::lark::LarkGrammar;
use crate::frontend::rules::lark::terminals::{LarkTerminal, LarkTerminals, TerminalId};
use crate::frontend::syntax::lark::{LarkStatements, ScopeId};
use crate::frontend::syntax::tree::SyntaxId;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::{BTreeMap, BTreeSet};

/// The most points for which the rules are written apart. Each can make a copy of a rule.
const MAX_SEPARATE_POINTS: usize = 80;

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(super) struct Outlook {
    /// The expected terminals that can begin as another does, in order. Ignored text counts too.
    pub rivals: Vec<TerminalId>,
    /// What may be ignored here.
    pub ignored: Option<TerminalId>,
    pub ignores_once: bool,
    /// Whether ignored text here needs a terminal after it.
    pub needs_more: bool,
    /// The terminal whose `stop` has just been written, if that also begins the next terminal.
    pub shared_stop: Option<TerminalId>,
    /// Whether an end token has been written.
    pub is_over: bool,
}

define_id! {
    pub(super) struct OutlookId;
}

impl OutlookId {
    pub const START: Self = Self(0);
}

pub(super) struct Outlooks {
    pub all: IdVec<OutlookId, Outlook>,
    /// For each terminal, the characters that anything after it can begin with. Only these need to
    /// be forbidden, which keeps the restrictions few.
    pub next_chars: IdVec<TerminalId, RangeSet>,
    successors: Successors,
}

/// What comes after each set of terminals that can match together.
type NextPoints = BTreeMap<Vec<TerminalId>, OutlookId>;

#[derive(Clone, PartialEq, Eq, Hash)]
struct AfterAlias {
    /// The outlook that holds whatever the winners are.
    any: OutlookId,
    /// The fewest winners and their outlook, if that is another one.
    fewest: Option<(Vec<TerminalId>, OutlookId)>,
}

enum Successors {
    /// Each use of a terminal is an alias, and what comes before it makes no difference.
    OfAlias(FxHashMap<TerminalId, AfterAlias>),
    /// Each outlook is a point of its own.
    OfWinners(IdVec<OutlookId, NextPoints>),
}

impl Outlooks {
    /// Finds the outlooks. It may replace the uses of `terminals` with aliases.
    pub fn find(
        cx: &mut Context<'_>,
        grammar: &LarkGrammar<'_>,
        terminals: &mut LarkTerminals,
        scanners: &mut Scanners<'_>,
    ) -> Result<Self, Diagnostic> {
        let lexemes = scanners.lexemes;
        let start_span = &grammar.rules.tree.definitions[grammar.start].name_span;
        let points = match Points::explore(grammar, terminals, scanners, true) {
            Ok(points) => points,
            // Stacks can be exponentially many.
            Err(_) => {
                cx.interrupt.check()?;
                let points = Points::explore(grammar, terminals, scanners, false);
                points.map_err(|error| {
                    if error.span().is_some() { error } else { error.at(start_span.clone()) }
                })?
            }
        };
        let mut next_chars = IdVec::filled(RangeSet::default(), lexemes.all.len());
        for &ignored in lexemes.ignored.iter().flatten() {
            next_chars[ignored] = RangeSet::any_char();
        }
        for (&node, after) in &points.after_node {
            let terminal = terminal_at(terminals, node);
            points.check_use(cx, &lexemes.all[terminal], &after.all)?;
            for &point in &after.all {
                next_chars[terminal] = next_chars[terminal].union(&points.facts[point].first);
            }
        }

        let differ = |after: &PointsAfterUse| {
            let mut outlooks = after.all.iter().map(|&point| &points.outlooks[point]);
            let first = outlooks.next();
            outlooks.any(|other| Some(other) != first)
        };
        if points.is_exact
            && points.after_node.values().any(differ)
            && let Some(merged) = points.merged()
        {
            let all = merged.values().map(|(outlook, _)| (*outlook).clone()).collect();
            let next = merged.values().map(|(_, next)| next.clone()).collect();
            return Ok(Self { all, next_chars, successors: Successors::OfWinners(next) });
        }

        let mut all = Interner::<OutlookId, Outlook>::default();
        all.intern(points.outlooks[OutlookId::START].clone());
        let mut aliases = FxHashMap::default();
        for (&node, after) in &points.after_node {
            let any = all.intern(points.united(node, &after.all));
            let outlook = all.intern(points.united(node, &after.after_fewest));
            let fewest = (outlook != any).then(|| (after.fewest_winners.clone(), outlook));
            let original = terminal_at(terminals, node);
            let alias = aliases.entry((original, AfterAlias { any, fewest }));
            let alias = alias.or_insert_with(|| terminals.all.push(LarkTerminal::Alias(original)));
            terminals.of_node[node] = Some(*alias);
        }
        let of_alias = aliases.into_iter().map(|((_, after), alias)| (alias, after)).collect();
        Ok(Self {
            all: all.values().cloned().collect(),
            next_chars,
            successors: Successors::OfAlias(of_alias),
        })
    }

    /// The outlook after `terminal`, where that is one of the `winners` under the outlook `before`.
    /// There is none if the terminal is not expected there.
    pub fn after(
        &self,
        before: OutlookId,
        terminal: TerminalId,
        winners: &[TerminalId],
    ) -> Option<OutlookId> {
        match &self.successors {
            Successors::OfAlias(aliases) => {
                aliases.get(&terminal).map(|after| match &after.fewest {
                    Some((fewest, outlook)) if fewest == winners => *outlook,
                    _ => after.any,
                })
            }
            Successors::OfWinners(outlooks) => outlooks[before].get(winners).copied(),
        }
    }
}

fn terminal_at(terminals: &LarkTerminals, node: SyntaxId) -> TerminalId {
    terminals.of_node[node].expect("only terminals are expected")
}

/// What is known of a point beside its outlook.
struct PointFacts {
    may_end: bool,
    expects_nothing: bool,
    /// The characters that an expected terminal, or ignored text, can begin with.
    first: RangeSet,
}

/// The points that can follow one use of a terminal.
#[derive(Default)]
struct PointsAfterUse {
    all: BTreeSet<OutlookId>,
    /// The fewest winners that the use is among.
    fewest_winners: Vec<TerminalId>,
    after_fewest: BTreeSet<OutlookId>,
}

impl PointsAfterUse {
    fn add(&mut self, winners: &[TerminalId], point: OutlookId) {
        if self.all.is_empty() || winners.len() < self.fewest_winners.len() {
            self.fewest_winners = winners.to_vec();
            self.after_fewest.clear();
        }
        if self.fewest_winners == winners {
            self.after_fewest.insert(point);
        }
        self.all.insert(point);
    }
}

/// The automaton over the lexer's results. Each point has the id of its outlook.
#[derive(Default)]
struct Points {
    outlooks: IdVec<OutlookId, Outlook>,
    facts: IdVec<OutlookId, PointFacts>,
    next: IdVec<OutlookId, NextPoints>,
    after_node: BTreeMap<SyntaxId, PointsAfterUse>,
    is_exact: bool,
    closing_nodes: FxHashSet<SyntaxId>,
}

impl Points {
    fn explore(
        grammar: &LarkGrammar<'_>,
        terminals: &LarkTerminals,
        scanners: &mut Scanners<'_>,
        has_stacks: bool,
    ) -> Result<Self, Diagnostic> {
        let mut explorer = PointExplorer {
            statements: grammar.statements,
            terminals,
            lexemes: scanners.lexemes,
            walker: RuleWalker::new(grammar, terminals, scanners.lexemes, has_stacks),
            meter: scanners.allowance.meter(Work::Pattern),
            scanners,
            found: Interner::default(),
            by_arrival: FxHashMap::default(),
        };
        explorer.point_after(BTreeSet::from([explorer.walker.first_step()]), &[])?;
        let mut points = Self::default();
        while points.next.len() < explorer.found.len() {
            explorer.visit_next(&mut points)?;
        }
        points.is_exact = explorer.walker.is_exact;
        points.closing_nodes = explorer.walker.closing_nodes();
        Ok(points)
    }

    /// Reports what cannot be done as llguidance does it, for a use of `lexeme` before these points.
    fn check_use(
        &self,
        cx: &mut Context<'_>,
        lexeme: &Lexeme,
        after: &BTreeSet<OutlookId>,
    ) -> Result<(), Diagnostic> {
        if lexeme.kind == LexemeKind::EndToken
            && !after.iter().any(|&point| self.facts[point].may_end)
        {
            let message = "this is an end token, which ends the output, but more has to follow it";
            return Err(Diagnostic::new(Code::EndToken, message).at(lexeme.span.clone()));
        }
        if lexeme.options.has_stop
            && after.iter().any(|&point| self.outlooks[point].shared_stop.is_none())
        {
            let message =
                "the `stop` of this rule stays in the output, since no token is taken back";
            let help = "write `suffix` for `stop`";
            cx.warnings.push(
                Diagnostic::new(Code::AmbiguousDialect, message)
                    .at(lexeme.span.clone())
                    .with_help(help),
            );
        }
        Ok(())
    }

    /// The points that some text tells apart, unless they are too many. This is Moore's algorithm,
    /// which splits classes of points until their members lead to the same classes.
    fn merged(&self) -> Option<Interner<OutlookId, (&Outlook, NextPoints)>> {
        let mut class_of = IdVec::<OutlookId, _>::filled(OutlookId::START, self.next.len());
        loop {
            let mut classes = Interner::default();
            let mut finer = IdVec::default();
            for (point, next) in self.next.enumerate() {
                let next = next.iter().map(|(winners, &to)| (winners.clone(), class_of[to]));
                finer.push(classes.intern((&self.outlooks[point], next.collect())));
            }
            if classes.len() > MAX_SEPARATE_POINTS {
                return None;
            }
            if finer.iter().eq(class_of.iter()) {
                return Some(classes);
            }
            class_of = finer;
        }
    }

    /// One outlook for all the points that come `after` the terminal at `node`.
    fn united(&self, node: SyntaxId, after: &BTreeSet<OutlookId>) -> Outlook {
        let outlooks = || after.iter().map(|&point| &self.outlooks[point]);
        let rivals: BTreeSet<_> = outlooks().flat_map(|outlook| &outlook.rivals).copied().collect();
        // llguidance ignores text only where some terminal is expected.
        let expects_nothing = |&point: &OutlookId| self.facts[point].expects_nothing;
        let expecting = after.iter().filter(|point| !expects_nothing(point));
        let mut each_ignored = expecting.map(|&point| self.outlooks[point].ignored);
        let first_ignored = each_ignored.next().flatten();
        let ignored = first_ignored.filter(|_| each_ignored.all(|other| other == first_ignored));
        let may_close = if self.is_exact {
            after.iter().any(expects_nothing)
        } else {
            self.closing_nodes.contains(&node)
        };
        Outlook {
            rivals: rivals.into_iter().collect(),
            ignored,
            ignores_once: outlooks().any(|outlook| outlook.ignores_once),
            needs_more: ignored.is_some() && may_close,
            // `None` is the least, so the stop is shared only if it is at every point.
            shared_stop: outlooks().map(|outlook| outlook.shared_stop).min().flatten(),
            is_over: outlooks().any(|outlook| outlook.is_over),
        }
    }
}

/// All that the next point depends on.
#[derive(PartialEq, Eq, Hash)]
struct Arrival {
    steps: BTreeSet<Step>,
    /// The scope of the last terminal, if there has been one.
    scope: Option<ScopeId>,
    /// The last terminal, if it has a `stop`.
    stopped: Option<TerminalId>,
    is_over: bool,
}

struct PointExplorer<'a, 's> {
    statements: &'a LarkStatements,
    terminals: &'a LarkTerminals,
    lexemes: &'a Lexemes,
    walker: RuleWalker<'a>,
    scanners: &'a mut Scanners<'s>,
    meter: Meter<'a>,
    found: Interner<OutlookId, (Expected, Outlook)>,
    by_arrival: FxHashMap<Arrival, OutlookId>,
}

impl PointExplorer<'_, '_> {
    /// Adds the first point that has been found and is not in `points` yet.
    fn visit_next(&mut self, points: &mut Points) -> Result<(), Diagnostic> {
        let (expected, outlook) = self.found[OutlookId::from_index(points.next.len())].clone();
        let mut positions_of = BTreeMap::<_, Vec<_>>::new();
        for &position in &expected.positions {
            positions_of
                .entry(terminal_at(self.terminals, position.node))
                .or_default()
                .push(position);
        }
        let unrivalled = positions_of.keys().filter(|id| outlook.rivals.binary_search(id).is_err());
        let mut results: BTreeSet<_> = unrivalled.map(|&terminal| vec![terminal]).collect();
        if !outlook.rivals.is_empty() {
            let scanner = self.scanners.of(&outlook.rivals)?;
            self.meter.spend(scanner.len())?;
            let with_winners = scanner.iter().filter(|state| !state.winners.is_empty());
            results.extend(with_winners.map(|state| state.winners.clone()));
        }

        let mut next = BTreeMap::new();
        for winners in results {
            let positions = || winners.iter().flat_map(|winner| &positions_of[winner]);
            self.meter.spend(positions().count())?;
            let steps = positions().map(|&position| self.walker.step_after(position)).collect();
            let point = self.point_after(steps, &winners)?;
            for position in positions() {
                points.after_node.entry(position.node).or_default().add(&winners, point);
            }
            next.insert(winners, point);
        }
        points.next.push(next);
        let may_come = positions_of.keys().chain(&outlook.ignored);
        let first = may_come.flat_map(|&terminal| self.lexemes.all[terminal].first.ranges());
        points.facts.push(PointFacts {
            may_end: expected.may_end,
            expects_nothing: positions_of.is_empty(),
            first: RangeSet::new(first.copied()),
        });
        points.outlooks.push(outlook);
        Ok(())
    }

    /// The point that `steps` lead to, once the `winners` have matched.
    fn point_after(
        &mut self,
        steps: BTreeSet<Step>,
        winners: &[TerminalId],
    ) -> Result<OutlookId, Diagnostic> {
        let lexemes = &self.lexemes.all;
        let arrival = Arrival {
            steps,
            scope: winners.iter().map(|&winner| lexemes[winner].scope).max(),
            stopped: winners.first().copied().filter(|&winner| lexemes[winner].stop.is_some()),
            is_over: winners.iter().any(|&winner| lexemes[winner].kind == LexemeKind::EndToken),
        };
        if let Some(&known) = self.by_arrival.get(&arrival) {
            return Ok(known);
        }
        let expected = self.walker.follow(&arrival.steps, &mut self.meter)?;
        let outlook = self.outlook(&arrival, &expected);
        let point = self.found.intern((expected, outlook));
        self.by_arrival.insert(arrival, point);
        Ok(point)
    }

    fn outlook(&self, arrival: &Arrival, expected: &Expected) -> Outlook {
        let lexemes = &self.lexemes.all;
        let nodes = expected.positions.iter().map(|position| position.node);
        let mut terminals: BTreeSet<_> =
            nodes.map(|node| terminal_at(self.terminals, node)).collect();
        let shared_stop = arrival.stopped.filter(|&stopped| {
            let stop = lexemes[stopped].stop.as_deref().unwrap_or_default();
            !terminals.is_empty()
                && terminals.iter().all(|&next| begins_with(&lexemes[next].texts, stop))
        });
        let scope =
            self.ignoring_scope(arrival.scope, &terminals).filter(|_| shared_stop.is_none());
        let ignored = scope.and_then(|scope| self.lexemes.ignored[scope]);
        terminals.extend(ignored);
        Outlook {
            rivals: self.scanners.rivals_among(&Vec::from_iter(terminals)),
            ignored,
            ignores_once: scope.is_some_and(|scope| self.statements.scopes[scope].ignores_once),
            needs_more: false,
            shared_stop,
            is_over: arrival.is_over,
        }
    }

    /// The scope whose `%ignore` holds after a terminal of the scope `last`. It is the innermost one
    /// around that terminal which expects a terminal of its own. A `%json` value is not one.
    fn ignoring_scope(
        &self,
        last: Option<ScopeId>,
        expected: &BTreeSet<TerminalId>,
    ) -> Option<ScopeId> {
        let scopes = &self.statements.scopes;
        let at_start =
            || scopes.iter().any(|scope| scope.ignores_at_start).then_some(ScopeId::ROOT);
        // llguidance takes two scopes for one if they ignore the same.
        let ignored_by = |scope: ScopeId| {
            let texts = self.lexemes.ignored[scope].map(|ignored| &self.lexemes.all[ignored].texts);
            (texts, scopes[scope].ignores_once)
        };
        let lexemes = expected.iter().map(|&terminal| &self.lexemes.all[terminal]);
        let expecting: BTreeSet<_> = lexemes
            .filter(|lexeme| lexeme.kind != LexemeKind::Json)
            .map(|lexeme| lexeme.scope)
            .collect();
        let mut outwards =
            std::iter::successors(last.or_else(at_start), |&scope| scopes[scope].parent);
        outwards
            .find(|&scope| expecting.iter().any(|&other| ignored_by(other) == ignored_by(scope)))
    }
}

/// Whether there are `texts`, and they all begin with `prefix`.
fn begins_with(texts: &Dfa, prefix: &str) -> bool {
    let only_step = |state, symbol: char| match texts.edges(state) {
        [(chars, _)] if chars.count() == 1 && !texts.is_accepting(state) => {
            texts.step(state, symbol)
        }
        _ => None,
    };
    prefix.chars().try_fold(Dfa::START, only_step).is_some()
}
