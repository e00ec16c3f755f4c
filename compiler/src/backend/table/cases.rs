//! Turns what a walk found into the cases of an entry.
//!
//! The tokens get one case for each guard, and so do the return points, which become overhangs.
//! Where there are several, a summary comes first. It stands for them all while the count is far
//! from its bounds, so that a look-up usually takes one case.

use super::findings::{ReturnPoint, TokenRun, WalkFindings};
use super::guards::sufficient_room;
use super::part::{Overhangs, first_overhangs};
use super::sets::{TokenSetStore, ranks_of, token_count};
use super::watches::Watches;
use crate::backend::Thresholds;
use crate::backend::lexicon::Lexicon;
use crate::backend::lexicon::trie::Trie;
use crate::backend::lower::UnitFacts;
use crate::base::Id;
use sgc_runtime::internal::automaton::{Automaton, UNBOUNDED};
use sgc_runtime::internal::table::{Guard, MaskCase};

/// Makes cases, and keeps the sets and overhangs that they name.
pub(super) struct CaseMaker<'a> {
    /// The cases that were made last.
    pub cases: Vec<MaskCase>,
    pub sets: TokenSetStore<'a>,
    pub overhangs: Overhangs,
    watches: Watches<'a>,
    trie: &'a Trie,
    thresholds: Thresholds,
}

impl<'a> CaseMaker<'a> {
    /// A maker with space for about this many entries.
    pub fn new(lexicon: &'a Lexicon, thresholds: Thresholds, entry_count: usize) -> Self {
        Self {
            cases: Vec::new(),
            sets: TokenSetStore::new(lexicon, entry_count),
            overhangs: first_overhangs(),
            watches: Watches::new(&lexicon.trie),
            trie: &lexicon.trie,
            thresholds,
        }
    }

    /// The bytes that the sets and overhangs take.
    pub fn size(&self) -> usize {
        self.sets.size() + size_of_val(self.overhangs.items())
    }

    /// Makes the cases for the `findings` of a state of `unit`.
    pub fn make(&mut self, findings: &mut WalkFindings, automaton: &Automaton, unit: &UnitFacts) {
        let watch_cases = self.watches.cases(findings, &mut self.sets);
        findings.join_runs();
        let WalkFindings { runs, return_points, .. } = findings;
        drop_needless_returns(return_points, runs, self.trie);
        self.cases.clear();
        self.cases.extend(take_per_char_cases(runs, &mut self.sets));
        if unit.greatest_max != UNBOUNDED {
            let can_hold = |guard| sufficient_room(guard, automaton) <= unit.greatest_max;
            runs.retain(|run| can_hold(run.guard));
            return_points.retain(|point| can_hold(point.guard));
        }

        let first_for_tokens = self.cases.len();
        self.add_token_cases(runs, automaton);
        let many = self.thresholds.many_returns;
        let for_overhangs = overhang_cases(return_points, automaton, &mut self.overhangs, many);
        // One case can hold both tokens and an overhang. Every uncounted state's entry is like this.
        if let [tokens, ..] = &mut self.cases[first_for_tokens..]
            && let [overhang] = for_overhangs[..]
            && tokens.guard() == overhang.guard()
        {
            tokens.overhang = overhang.overhang;
        } else {
            self.cases.extend(for_overhangs);
        }
        self.cases.extend(watch_cases);
    }

    /// Adds the cases for sorted `runs`.
    fn add_token_cases(&mut self, runs: &[TokenRun], automaton: &Automaton) {
        let groups = runs.chunk_by(|a, b| a.guard == b.guard);
        let Some(guard) = summary_guard(groups.clone().map(|group| group[0].guard), automaton)
        else {
            for group in groups {
                self.sets.add_cases(group, group[0].guard, &mut self.cases);
            }
            return;
        };
        if !self.sets.are_few(runs) {
            self.cases.push(self.sets.case_allowing(runs).with_guard(guard));
            let case_of = |group| self.sets.case_allowing(group).with_guard(group[0].guard);
            self.cases.extend(groups.map(case_of));
            return;
        }
        // The summary's list is those of the other cases, end to end.
        let mut case = self.sets.case_listing(runs.iter().map(|run| run.start..run.end));
        self.cases.push(case.with_guard(guard));
        for group in groups {
            case.end_listed = case.first_listed.plus(token_count(group) as usize);
            self.cases.push(case.with_guard(group[0].guard));
            case.first_listed = case.end_listed;
        }
    }
}

/// Drops the `points` whose tokens are all allowed anyway, by the sorted and joined `runs`.
fn drop_needless_returns(points: &mut Vec<ReturnPoint>, runs: &[TokenRun], trie: &Trie) {
    points.retain(|point| {
        let below = trie.nodes[point.node].ranks_below();
        let count =
            runs.partition_point(|run| (run.guard, run.start) <= (Guard::ALWAYS, below.start));
        !runs[..count].last().is_some_and(|run| run.guard == Guard::ALWAYS && run.end >= below.end)
    });
}

/// Removes those of the sorted `runs` whose guard is [`Guard::PerChar`].
///
/// Such a guard works only on a dense set. So each large group of these tokens becomes a case, and
/// the others go back into `runs`, each under the room that its own characters need.
fn take_per_char_cases(runs: &mut Vec<TokenRun>, sets: &mut TokenSetStore<'_>) -> Vec<MaskCase> {
    let count = runs.partition_point(|run| matches!(run.guard, Guard::PerChar { .. }));
    if count == 0 {
        return Vec::new();
    }
    let per_char_runs: Vec<_> = runs.drain(..count).collect();
    let always_count = runs.partition_point(|run| run.guard == Guard::ALWAYS);
    let always_allowed = ranks_of(&runs[..always_count]);

    let mut cases = Vec::new();
    for group in per_char_runs.chunk_by(|a, b| a.guard == b.guard) {
        let guard @ Guard::PerChar { ticks } = group[0].guard else { continue };
        let split = sets.split(ranks_of(group), &always_allowed);
        if split.dense.is_some() {
            cases.push(MaskCase::EMPTY.with_guard(guard).with_dense_set(split.dense));
        }
        for rank in split.rest.ranks() {
            let guard = Guard::Room { ticks: sets.char_count(rank).saturating_add_signed(ticks) };
            runs.push(TokenRun { guard, start: rank, end: rank.plus(1) });
        }
    }
    runs.sort();
    cases
}

/// The cases for `points`. With at least `many` of them, those that need little room get summaries
/// of their own, inside the one for all. Each overhang of that size can add a dense set to a mask.
fn overhang_cases(
    points: &mut Vec<ReturnPoint>,
    automaton: &Automaton,
    overhangs: &mut Overhangs,
    many: usize,
) -> Vec<MaskCase> {
    if points.is_empty() {
        return Vec::new();
    }
    points.sort_unstable();
    points.dedup();
    let is_counted = points.iter().all(|point| !point.guard.is_about_contents());
    let has_inner_summaries = is_counted && points.len() >= many;
    let room_of = |point: &ReturnPoint| sufficient_room(point.guard, automaton);
    if has_inner_summaries {
        points.sort_by_key(room_of);
    }
    // The cases are made from the least room up, and each summary goes before all that it covers.
    let mut cases = Vec::new();
    let mut done = 0;
    for group in points.chunk_by(|a, b| a.guard == b.guard) {
        cases.push(case_handing_down(group, overhangs).with_guard(group[0].guard));
        done += group.len();
        let wants_summary = match points.get(done) {
            Some(next) if has_inner_summaries => {
                let room = room_of(&group[0]);
                room.is_power_of_two() && room < room_of(next)
            }
            Some(_) => false,
            None => true,
        };
        if wants_summary
            && let Some(guard) = summary_guard(cases.iter().map(MaskCase::guard), automaton)
        {
            cases.insert(0, case_handing_down(&points[..done], overhangs).with_guard(guard));
        }
    }
    cases
}

fn case_handing_down(points: &[ReturnPoint], overhangs: &mut Overhangs) -> MaskCase {
    let mut nodes: Vec<_> = points.iter().map(|point| point.node).collect();
    nodes.sort_unstable();
    nodes.dedup();
    MaskCase::EMPTY.with_overhang(overhangs.intern(&nodes))
}

/// The guard of a case that stands for the cases with these `guards`, if there are several.
fn summary_guard(guards: impl Iterator<Item = Guard>, automaton: &Automaton) -> Option<Guard> {
    let (mut ticks, mut covered) = (0, 0);
    for guard in guards {
        if guard.is_about_contents() {
            return None;
        }
        ticks = sufficient_room(guard, automaton).max(ticks);
        covered += 1;
    }
    (covered > 1).then_some(Guard::Summary { ticks, covered })
}
