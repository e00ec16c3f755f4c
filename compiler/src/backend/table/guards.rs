//! Chooses the guards under which tokens are allowed.
//!
//! A walk that starts in a counted state does not know the count, so it allows every token that
//! some count would, and counts the ticks. The guard then says which counts those are. Simpler
//! guards are better, because tokens with equal guards share a case.

use crate::backend::lower::UnitFacts;
use sgc_runtime::internal::automaton::Automaton;
use sgc_runtime::internal::cost::{NEVER, TickCosts};
use sgc_runtime::internal::frame::Frame;
use sgc_runtime::internal::table::Guard;

/// The costs of a frame that must return at once, with no further tick.
const RETURN_AT_ONCE: TickCosts<'_> = TickCosts { listed: &[0, NEVER], period: 1, growth: 0 };

/// The guard under which `frame`, a frame of `unit` in a state that returns, may return here.
pub(super) fn for_returning(frame: &Frame, unit: &UnitFacts) -> Guard {
    if frame.count_is_unknown() {
        for_finishing(frame, RETURN_AT_ONCE, unit)
    } else {
        Guard::ALWAYS
    }
}

/// The simplest guard under which `frame` can finish. Its count is unknown, `costs` are those of
/// its state, and `unit` says with which bounds it can have been called.
pub(super) fn for_finishing(frame: &Frame, costs: TickCosts<'_>, unit: &UnitFacts) -> Guard {
    let ticks = frame.ticks_taken();
    let general_guard = Guard::Finishes { ticks, state: frame.state };

    // The frame can finish if one of these totals is in the `need..=room` that it began the walk
    // with. Going through the period twice shows every gap that there is between totals.
    let period = &costs.listed[costs.prefix() as usize..];
    let mut totals = Vec::new();
    for (total, &cost) in (ticks..).zip(costs.listed.iter().chain(period)) {
        if cost != NEVER {
            totals.push(total);
        }
    }
    let Some(&least) = totals.first() else { return general_guard };
    let most = totals[totals.len() - 1];

    // Room for the least total is enough if no call needs more than that. It is also enough if the
    // totals reach what any call needs, and no call's range is narrow enough to fall in a gap.
    let goes_on_for_ever = (most - ticks) as usize >= costs.listed.len();
    let reaches_every_min = goes_on_for_ever || most >= unit.greatest_min;
    let no_range_fits_a_gap = match unit.least_slack {
        Some(slack) => totals.windows(2).all(|pair| pair[1] - pair[0] - 1 <= slack),
        None => true,
    };
    if least >= unit.greatest_min || (reaches_every_min && no_range_fits_a_gap) {
        Guard::Room { ticks: least }
    } else if least == most {
        Guard::Exact { ticks: least }
    } else {
        general_guard
    }
}

/// The room with which `guard` surely holds for a frame that needs no more ticks.
pub(super) fn sufficient_room(guard: Guard, automaton: &Automaton) -> u32 {
    match guard {
        Guard::Room { ticks } | Guard::Exact { ticks } | Guard::Summary { ticks, .. } => ticks,
        Guard::Finishes { ticks, state } => {
            let Some(costs) = automaton.tick_costs(state) else { return ticks };
            let fewest_more = costs.listed.iter().take_while(|&&cost| cost == NEVER).count();
            ticks + fewest_more as u32
        }
        _ => unreachable!("a summary never stands for such a case"),
    }
}
