//! Turns what a walk found into the cases of an entry.
//!
//! The tokens get one case for each guard, and so do the return points, which become overhangs.
//! Where there are several, a summary comes first. It stands for them all while the count is far
//! from its bounds, so that a look-up usually takes one case.

use super::Overhangs;
use super::findings::{ReturnPoint, TokenRun, WalkFindings};
use super::guards::sufficient_room;
use super::sets::TokenSetStore;
use crate::backend::Thresholds;
use crate::backend::lexicon::ranks::RankSet;
use crate::base::Id;
use sgc_runtime::internal::automaton::Automaton;
use sgc_runtime::internal::table::{Guard, MaskCase};

pub(super) fn from_findings(
    findings: &mut WalkFindings,
    automaton: &Automaton,
    sets: &mut TokenSetStore<'_>,
    overhangs: &mut Overhangs,
    thresholds: Thresholds,
) -> Vec<MaskCase> {
    let mut cases = take_per_char_cases(&mut findings.runs, sets);
    let for_tokens = token_cases(&findings.runs, automaton, sets);
    let points = &mut findings.return_points;
    let for_overhangs = overhang_cases(points, automaton, overhangs, thresholds.many_returns);
    // One case can hold both tokens and an overhang. Every uncounted state's entry is like this.
    if let [tokens] = for_tokens[..]
        && let [overhang] = for_overhangs[..]
        && tokens.guard() == overhang.guard()
    {
        cases.push(tokens.with_overhang(overhang.overhang));
    } else {
        cases.extend(for_tokens.into_iter().chain(for_overhangs));
    }
    cases
}

/// Removes the runs whose guard is [`Guard::PerChar`], and leaves the rest sorted.
///
/// Such a guard works only on a dense set. So each large group of these tokens becomes a case, and
/// the others go back into `runs`, each under the room that its own characters need.
fn take_per_char_cases(runs: &mut Vec<TokenRun>, sets: &mut TokenSetStore<'_>) -> Vec<MaskCase> {
    runs.sort();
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

/// The cases for sorted `runs`.
fn token_cases(
    runs: &[TokenRun],
    automaton: &Automaton,
    sets: &mut TokenSetStore<'_>,
) -> Vec<MaskCase> {
    let mut cases = Vec::new();
    for group in runs.chunk_by(|a, b| a.guard == b.guard) {
        cases.push(sets.case_allowing(ranks_of(group)).with_guard(group[0].guard));
    }
    if let Some(guard) = summary_guard(&cases, automaton) {
        cases.insert(0, sets.case_allowing(ranks_of(runs)).with_guard(guard));
    }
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
        if wants_summary && let Some(guard) = summary_guard(&cases, automaton) {
            cases.insert(0, case_handing_down(&points[..done], overhangs).with_guard(guard));
        }
    }
    cases
}

fn case_handing_down(points: &[ReturnPoint], overhangs: &mut Overhangs) -> MaskCase {
    let mut nodes: Vec<_> = points.iter().map(|point| point.node).collect();
    nodes.sort_unstable();
    nodes.dedup();
    MaskCase::EMPTY.with_overhang(overhangs.id_of(&nodes))
}

/// The guard of a case that stands for all of `cases`, if there are several.
fn summary_guard(cases: &[MaskCase], automaton: &Automaton) -> Option<Guard> {
    if cases.len() < 2 || cases.iter().any(|case| case.guard().is_about_contents()) {
        return None;
    }
    let ticks = cases.iter().map(|case| sufficient_room(case.guard(), automaton)).max()?;
    Some(Guard::Summary { ticks, covered: cases.len() as u32 })
}

fn ranks_of(runs: &[TokenRun]) -> RankSet {
    RankSet::of_ranges(runs.iter().map(|run| run.start..run.end))
}
