//! Prints a mask table: each entry on a line, and below it a line for each of its cases.

use super::automaton::shown_cost;
use super::collections::shown_goal;
use super::tokens::TokenSet;
use crate::Vocabulary;
use crate::engine::automaton::StateId;
use crate::engine::collection::Goal;
use crate::engine::table::{Guard, MaskCase, MaskTable, OverhangId, TableEntry};
use std::fmt::{self, Display, Formatter};

pub(super) struct TablePrinter<'a> {
    pub table: &'a MaskTable,
    pub vocabulary: &'a Vocabulary,
}

impl TablePrinter<'_> {
    /// Warns of an incomplete table, and writes nothing for a complete one.
    pub fn write_summary(&self, out: &mut Formatter<'_>) -> fmt::Result {
        if self.table.is_complete() {
            return Ok(());
        }
        writeln!(out, "The mask table passed its work limit. A mask that meets the words")?;
        writeln!(out, "`left out` is computed while decoding.")
    }

    pub fn write_entries(&self, out: &mut Formatter<'_>, state: StateId) -> fmt::Result {
        for entry in self.table.entries(state) {
            self.write_entry(out, entry)?;
        }
        Ok(())
    }

    fn write_entry(&self, out: &mut Formatter<'_>, entry: &TableEntry) -> fmt::Result {
        let cases = self.table.cases(entry);
        write!(out, "  mask")?;
        if entry.overhang != OverhangId::WHOLE {
            write!(out, " for overhang {}", entry.overhang)?;
        }
        if cases.iter().any(MaskCase::has_tokens) {
            write!(out, " (cost after: at most {})", shown_cost(entry.worst_cost))?;
        }
        writeln!(out)?;

        // The cases that a summary stands for are indented below it.
        let mut covered_left = 0;
        for case in cases {
            let indent = if covered_left > 0 { "      " } else { "    " };
            covered_left = match case.guard() {
                Guard::Summary { covered, .. } if covered_left == 0 => covered,
                _ => covered_left.saturating_sub(1),
            };
            write!(out, "{indent}")?;
            write_guard(out, case.guard(), &self.table.goals)?;
            self.write_effects(out, case)?;
            if let Guard::Summary { .. } = case.guard() {
                write!(out, "; otherwise")?;
            }
            writeln!(out)?;
        }
        Ok(())
    }

    fn write_effects(&self, out: &mut Formatter<'_>, case: &MaskCase) -> fmt::Result {
        let mut separator = "";
        if case.has_tokens() {
            let bitset = match case.dense_set() {
                Some(set) => self.table.bitset(self.vocabulary, set),
                None => &[],
            };
            let listed = self.table.listed_tokens(case);
            let is_watched = matches!(case.guard(), Guard::Watch(_));
            let verb = if is_watched { "check for duplicates" } else { "allow" };
            write!(out, "{verb} {}", TokenSet { vocabulary: self.vocabulary, bitset, listed })?;
            separator = "; ";
        }
        match case.overhang {
            OverhangId::NONE => Ok(()),
            OverhangId::MISSING => write!(out, "{separator}the rest is left out"),
            overhang => write!(out, "{separator}hand down overhang {overhang}"),
        }
    }
}

/// Writes a guard as a condition that ends in a colon, or nothing if it always holds.
fn write_guard(out: &mut Formatter<'_>, guard: Guard, goals: &[Goal]) -> fmt::Result {
    match guard {
        Guard::ALWAYS | Guard::Watch(_) => Ok(()),
        Guard::Admits { goal } => write!(out, "if {} is admitted: ", shown_goal(goal)),
        Guard::Reaches { state } => write!(out, "if the rule can finish from state {state}: "),
        Guard::After { path, state } => {
            write!(out, "if these are admitted in turn")?;
            for &goal in goals.iter().skip(path as usize).take_while(|&&goal| goal != Goal::NONE) {
                write!(out, ", {}", shown_goal(goal))?;
            }
            if state != StateId::START {
                write!(out, ", and the rule can then finish from state {state}")?;
            }
            write!(out, ": ")
        }
        Guard::Room { ticks } => write!(out, "if there is room for {}: ", shown_ticks(ticks)),
        Guard::Exact { ticks } => write!(out, "if the rule may end after {}: ", shown_ticks(ticks)),
        Guard::Finishes { ticks, state } => {
            write!(out, "if the rule can finish from state {state} after {}: ", shown_ticks(ticks))
        }
        Guard::Summary { ticks, .. } => {
            write!(out, "if no tick is needed and there is room for {}: ", shown_ticks(ticks))
        }
        Guard::PerChar { ticks: 0 } => write!(out, "if there is room for the token's characters: "),
        Guard::PerChar { ticks } => {
            write!(out, "if there is room for the token's characters {ticks:+}: ")
        }
    }
}

fn shown_ticks(ticks: u32) -> impl Display {
    let noun = if ticks == 1 { "tick" } else { "ticks" };
    fmt::from_fn(move |out| write!(out, "{ticks} {noun}"))
}
