//! Turns what a walk found into the cases of an entry: one for each guard, behind a summary that
//! stands for them all while the count is far from its bounds.

use super::Overhangs;
use super::facts::Guard;
use super::sets::Sets;
use super::walk::{Found, Span};
use crate::grammar::RangeSet;
use sgc_runtime::internal::automaton::{Automaton, NEVER};
use sgc_runtime::internal::table::Case;

/// The case that always holds and adds nothing.
pub(super) const NOTHING: Case = Case {
    guard: Case::ROOM,
    dense: Case::NO_DENSE,
    ticks: 0,
    argument: 0,
    first_id: 0,
    end_id: 0,
    overhang: Case::NO_OVERHANG,
};

pub(super) fn of(
    found: &mut Found,
    automaton: &Automaton,
    sets: &mut Sets<'_>,
    overhangs: &mut Overhangs,
) -> Vec<Case> {
    let mut cases = per_char_cases(&mut found.spans, sets);
    let Found { spans, exits, .. } = found;
    exits.sort_unstable();
    exits.dedup();

    let by_tokens = spans.chunk_by(|a, b| a.guard == b.guard);
    let by_tokens = by_tokens.map(|alike| (alike[0].guard, sets.case_of(ranks(alike)))).collect();
    let tokens = summarised(by_tokens, automaton, || sets.case_of(ranks(&*spans)));

    let mut overhang_of = |exits: &[(Guard, u32)]| {
        let mut nodes: Vec<_> = exits.iter().map(|exit| exit.1).collect();
        nodes.sort_unstable();
        nodes.dedup();
        Case { overhang: overhangs.id_of(&nodes), ..NOTHING }
    };
    let by_exits = exits.chunk_by(|a, b| a.0 == b.0);
    let by_exits = by_exits.map(|alike| (alike[0].0, overhang_of(alike))).collect();
    let exits = summarised(by_exits, automaton, || overhang_of(exits));

    match (&tokens[..], &exits[..]) {
        ([a], [b]) if (a.guard, a.ticks, a.argument) == (b.guard, b.ticks, b.argument) => {
            cases.push(Case { overhang: b.overhang, ..*a });
        }
        _ => cases.extend(tokens.into_iter().chain(exits)),
    }
    cases
}

fn ranks<'a>(spans: impl IntoIterator<Item = &'a Span>) -> RangeSet {
    RangeSet::new(spans.into_iter().map(|span| (span.start, span.end - 1)))
}

/// Makes a case of each large group of tokens that tick once per character. The other such tokens
/// get plain guards. Leaves `spans` sorted.
fn per_char_cases(spans: &mut Vec<Span>, sets: &mut Sets<'_>) -> Vec<Case> {
    spans.sort();
    let count = spans.partition_point(|span| matches!(span.guard, Guard::PerChar(_)));
    if count == 0 {
        return Vec::new();
    }
    let per_char: Vec<_> = spans.drain(..count).collect();
    let anyway = ranks(spans.iter().take_while(|span| span.guard == Guard::ALWAYS));
    let mut cases = Vec::new();
    for alike in per_char.chunk_by(|a, b| a.guard == b.guard) {
        let Guard::PerChar(ticks) = alike[0].guard else { continue };
        let (dense, rest) = sets.split(ranks(alike), &anyway);
        cases.extend(dense.map(|dense| Case { guard: Case::PER_CHAR, ticks, dense, ..NOTHING }));
        spans.extend(rest.values().map(|rank| {
            let guard = Guard::Room(sets.chars_at(rank).saturating_add_signed(ticks));
            Span { guard, start: rank, end: rank + 1 }
        }));
    }
    spans.sort();
    cases
}

fn summarised(
    cases: Vec<(Guard, Case)>,
    automaton: &Automaton,
    all: impl FnOnce() -> Case,
) -> Vec<Case> {
    // The room in which a guard surely holds, if no more ticks are needed.
    let reach = |guard| match guard {
        Guard::Room(ticks) | Guard::Exact(ticks) => ticks,
        Guard::Finishes(ticks, state) => {
            let row =
                automaton.lengths(state).map_or(&[][..], |(lengths, costs)| lengths.row(costs));
            ticks + row.iter().take_while(|&&cost| cost == NEVER).count() as u32
        }
        Guard::PerChar(_) => unreachable!("those have become cases already"),
    };
    let summary = (cases.len() > 1).then(|| Case {
        guard: Case::SUMMARY,
        ticks: cases.iter().map(|case| reach(case.0)).max().unwrap_or(0) as i32,
        argument: cases.len() as u32,
        ..all()
    });
    let guarded = cases.iter().map(|&(guard, case)| match guard {
        Guard::Exact(ticks) => Case { guard: Case::EXACT, ticks: ticks as i32, ..case },
        Guard::Finishes(ticks, argument) => {
            Case { guard: Case::FINISHES, ticks: ticks as i32, argument, ..case }
        }
        _ => Case { guard: Case::ROOM, ticks: reach(guard) as i32, ..case },
    });
    summary.into_iter().chain(guarded).collect()
}
