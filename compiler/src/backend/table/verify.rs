//! Checks, in debug builds, that a finished table has the shape that look-ups rely on.
//!
//! Loading a table checks only that its ids are in range, which rules out a panic. A table that
//! breaks one of the rules here would load, and then give wrong masks. Each case of each entry is
//! read a fixed number of times, and no token is read.

use super::guards::sufficient_room;
use crate::base::Id;
use rustc_hash::FxHashSet;
use sgc_runtime::internal::automaton::{Automaton, StateCost, StateId};
use sgc_runtime::internal::table::{Guard, MaskCase, OverhangId, TableArrays, TableEntry};

/// A broken rule, worded to follow the name of an entry.
type Violation = &'static str;

/// Panics if the table is malformed. It does nothing in a release build.
pub(super) fn verify(table: &TableArrays, automaton: &Automaton) {
    if cfg!(debug_assertions)
        && let Err(message) = check_table(table, automaton)
    {
        panic!("malformed mask table: {message}");
    }
}

fn check_table(table: &TableArrays, automaton: &Automaton) -> Result<(), String> {
    let handed_down = table.cases.iter().map(|case| case.overhang).collect();
    let checker = EntryChecker { table, automaton, handed_down };
    for state in automaton.state_ids() {
        let ids = table.first_entries[state]..table.first_entries[state.plus(1)];
        let mut previous = None;
        for entry in table.entries.range(ids) {
            let overhang = entry.overhang;
            if let Err(violation) = checker.check(state, entry, previous) {
                return Err(format!(
                    "the entry for state {state}, overhang {overhang} {violation}"
                ));
            }
            previous = Some(overhang);
        }
    }
    Ok(())
}

struct EntryChecker<'a> {
    table: &'a TableArrays,
    automaton: &'a Automaton,
    /// The overhang of every case.
    handed_down: FxHashSet<OverhangId>,
}

impl EntryChecker<'_> {
    /// Checks an entry of `state`. `previous` is the overhang of the one before it, if any.
    fn check(
        &self,
        state: StateId,
        entry: &TableEntry,
        previous: Option<OverhangId>,
    ) -> Result<(), Violation> {
        // A look-up finds an entry by binary search.
        ensure(previous < Some(entry.overhang), "is out of order")?;
        ensure(self.may_be_looked_up(entry.overhang), "has an overhang that no case hands down")?;
        let state = self.automaton.state(state);
        ensure(!state.is_entry(), "belongs to a state in which no frame rests")?;

        let cases = self.table.cases.range(entry.first_case..entry.end_case);
        ensure(!cases.is_empty(), "has no case")?;
        let fits_state = |case: &MaskCase| match case.guard() {
            Guard::ALWAYS | Guard::Watch(_) => true,
            guard if guard.is_about_contents() => matches!(state.cost(), StateCost::Collected(_)),
            _ => state.is_counted(),
        };
        ensure(cases.iter().all(fits_state), "has guards, though its state has no count")?;
        for (position, case) in cases.iter().enumerate() {
            self.check_case(case, &cases[position + 1..])?;
        }
        Ok(())
    }

    fn may_be_looked_up(&self, overhang: OverhangId) -> bool {
        // Marking an overhang as missing leaves behind the entries that it already had.
        let is_incomplete = self.handed_down.contains(&OverhangId::MISSING);
        match overhang {
            OverhangId::WHOLE => true,
            OverhangId::NONE | OverhangId::MISSING => false,
            _ => is_incomplete || self.handed_down.contains(&overhang),
        }
    }

    fn check_case(&self, case: &MaskCase, later_cases: &[MaskCase]) -> Result<(), Violation> {
        ensure(case.has_tokens() || hands_down(case), "has a case that adds nothing")?;
        // A frame that can return hands the whole trie down by itself.
        ensure(case.overhang != OverhangId::WHOLE, "has a case that hands down every token")?;
        match case.guard() {
            Guard::Room { .. } | Guard::Exact { .. } => Ok(()),
            Guard::Admits { .. } | Guard::Reaches { .. } | Guard::After { .. } => Ok(()),
            Guard::Watch(_) => {
                let is_only_list = case.dense_set().is_none() && !hands_down(case);
                ensure(is_only_list, "watches more than a list of tokens")
            }
            Guard::Finishes { state, .. } => {
                let is_counted = self.automaton.state(state).is_counted();
                ensure(is_counted, "asks whether a state with no count can finish")
            }
            Guard::PerChar { .. } => {
                // A mask narrows only the dense set to the tokens that fit.
                let is_only_dense = case.first_listed == case.end_listed && !hands_down(case);
                ensure(is_only_dense, "has a guard by the character on more than a dense set")
            }
            Guard::Summary { ticks, covered } => {
                let covered = later_cases.get(..covered as usize);
                self.check_summary(case, ticks, covered.ok_or("has a summary past its end")?)
            }
        }
    }

    /// Checks that the `covered` cases can be skipped whenever there is `room` for the `summary`.
    fn check_summary(
        &self,
        summary: &MaskCase,
        room: u32,
        covered: &[MaskCase],
    ) -> Result<(), Violation> {
        for case in covered {
            let guard = case.guard();
            let can_be_covered = !matches!(guard, Guard::PerChar { .. });
            let holds = can_be_covered && sufficient_room(guard, self.automaton) <= room;
            ensure(holds, "has a summary of a case that may not hold")?;
            let loses_tokens = case.has_tokens() && !summary.has_tokens();
            let loses_overhang = hands_down(case) && !hands_down(summary);
            ensure(!loses_tokens && !loses_overhang, "has a summary that drops what a case adds")?;
        }
        Ok(())
    }
}

fn hands_down(case: &MaskCase) -> bool {
    case.overhang != OverhangId::NONE
}

fn ensure(condition: bool, violation: Violation) -> Result<(), Violation> {
    if condition { Ok(()) } else { Err(violation) }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::backend::{Lexicon, Thresholds, lower, table};
    use crate::base::Allowance;
    use crate::base::grammar::{GrammarForm, RangeSet};
    use crate::{Interrupt, Limits};
    use sgc_runtime::{Token, Vocabulary};

    /// Two counted words of `a` and `b`, each ended by a full stop. Tokens run from one to the next.
    fn two_words() -> (TableArrays, Automaton) {
        let mut grammar = GrammarForm::default();
        let letter = grammar.chars(&RangeSet::of_chars("ab"));
        let letter = grammar.tick(letter);
        let letters = grammar.star(letter);
        let stop = grammar.text(".");
        let body = grammar.seq([letters, stop]);
        let first = grammar.counted(body, 20, Some(40));
        let second = grammar.counted(body, 30, Some(50));
        grammar.start = grammar.seq([first, second, stop]);

        let texts = ["a", "b", ".", "ab", "a.", "ab.", "a.b", "ab.a", ".."];
        let vocabulary = Vocabulary::new(texts.map(|text| Token::Text(text.into())), &[]).unwrap();
        let lexicon = Lexicon::new(&vocabulary);
        let (limits, interrupt) = (Limits::default(), Interrupt::default());
        let allowance = Allowance::new(&limits, &interrupt);
        let lowered = lower::lower(&grammar, &lexicon, allowance, Thresholds::PRODUCT).unwrap();
        let table = table::tabulate(
            &lowered,
            &Default::default(),
            &lexicon,
            allowance,
            Thresholds::PRODUCT,
        )
        .unwrap();
        (table, lowered.automaton)
    }

    #[track_caller]
    fn assert_caught(damage: impl FnOnce(&mut TableArrays), violation: &str) {
        let (mut table, automaton) = two_words();
        assert_eq!(check_table(&table, &automaton), Ok(()));
        damage(&mut table);
        let message = check_table(&table, &automaton).unwrap_err();
        assert!(message.ends_with(violation), "{message}");
    }

    fn first_summary(table: &mut TableArrays) -> &mut MaskCase {
        let mut cases = table.cases.iter_mut();
        cases.find(|case| matches!(case.guard(), Guard::Summary { .. })).unwrap()
    }

    fn first_entry_for_an_overhang(table: &mut TableArrays) -> &mut TableEntry {
        table.entries.iter_mut().find(|entry| entry.overhang != OverhangId::WHOLE).unwrap()
    }

    #[test]
    fn a_misplaced_entry_is_caught() {
        assert_caught(
            |table| first_entry_for_an_overhang(table).overhang = OverhangId::WHOLE,
            "is out of order",
        );
        assert_caught(
            |table| first_entry_for_an_overhang(table).overhang = OverhangId::from_index(99),
            "no case hands down",
        );
    }

    #[test]
    fn a_guard_on_a_state_with_no_count_is_caught() {
        let guard_every_case = |table: &mut TableArrays| {
            for case in table.cases.iter_mut() {
                *case = case.with_guard(Guard::Room { ticks: 1 });
            }
        };
        assert_caught(guard_every_case, "its state has no count");
    }

    #[test]
    fn a_wrong_summary_is_caught() {
        for (guard, violation) in [
            (Guard::Summary { ticks: 0, covered: 2 }, "a case that may not hold"),
            (Guard::Summary { ticks: 9, covered: 99 }, "past its end"),
        ] {
            let replace_guard = |table: &mut TableArrays| {
                let summary = first_summary(table);
                *summary = summary.with_guard(guard);
            };
            assert_caught(replace_guard, violation);
        }
        let empty_summary = |table: &mut TableArrays| {
            let summary = first_summary(table);
            *summary = MaskCase::EMPTY.with_guard(summary.guard());
        };
        assert_caught(empty_summary, "adds nothing");
    }
}
