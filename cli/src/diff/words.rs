//! What a report says of a [`ChangeSet`], in any format.

use super::changes::{ChangeKind, ChangeSet, FailOn, GrammarChange};
use super::comparison::{Comparison, verdict_of};
use crate::output::{count, printable};
use clap::ValueEnum;
use sgc_compiler::diff::{Diff, Verdict};

/// The characters shown of an example output.
const MAX_EXAMPLE_LENGTH: usize = 200;

/// What a report opens with.
pub(super) struct Summary<'a> {
    pub sentence: String,
    /// The changes that fail the gate or, with no gate, those that are breaking.
    pub named: Vec<&'a GrammarChange>,
}

impl ChangeSet {
    /// There is none if nothing changed, or if a lone grammar's verdict says it all.
    pub(super) fn summary(&self) -> Option<Summary<'_>> {
        let mut changed: Vec<_> =
            self.grammars.iter().filter(|it| !self.is_unchanged(it)).collect();
        let is_lone = self.tokenizers.is_empty() && self.grammars.len() == 1;
        if changed.is_empty() || (is_lone && self.gate.is_none()) {
            return None;
        }
        let mut named = changed.clone();
        named.retain(|change| change.kind.fails(self.gate.unwrap_or(FailOn::Breaking)));
        changed.dedup_by_key(|change| &change.name);
        let start = format!("{} changed", count(changed.len(), "grammar"));
        let sentence = match (self.gate_name(), named.is_empty()) {
            (Some(gate), false) => format!("{start}. The `{gate}` gate fails on:"),
            (Some(gate), true) => format!("{start}. The `{gate}` gate passes."),
            (None, false) => format!("{start}. Breaking for the code that reads the output:"),
            (None, true) => format!("{start}."),
        };
        Some(Summary { sentence, named })
    }

    pub(super) fn gate_name(&self) -> Option<String> {
        Some(self.gate?.to_possible_value()?.get_name().to_owned())
    }

    /// The grammar's name, and its tokenizers unless they are all of the project's.
    pub(super) fn title(&self, change: &GrammarChange) -> String {
        if change.tokenizers == self.tokenizers {
            change.name.clone()
        } else {
            format!("{} (for {})", change.name, change.tokenizers.join(", "))
        }
    }

    /// Two grammars that allow the same values may still differ, as in the order of their keys.
    pub(super) fn is_unchanged(&self, change: &GrammarChange) -> bool {
        change.kind.verdict(self.gate) == Verdict::Equal && self.details(change).is_empty()
    }

    /// The verdict, and what it means.
    pub(super) fn headline(&self, change: &GrammarChange) -> String {
        if matches!(change.kind, ChangeKind::Added | ChangeKind::Removed) {
            return status(&change.kind).into();
        }
        explained(change.kind.verdict(self.gate))
    }

    /// One line for each path, example and other change.
    pub(super) fn details(&self, change: &GrammarChange) -> Vec<String> {
        let ChangeKind::Compared(comparison) = &change.kind else { return Vec::new() };
        let diff = match comparison.judged_by(self.gate) {
            Ok(diff) => diff,
            Err(cause) => return vec![printable(cause)],
        };
        let mut lines: Vec<_> = diff.paths().iter().map(|path| printable(path)).collect();
        let declared = verdict_of(comparison.declared());
        if declared != diff.verdict() {
            let breaking = if declared.may_break_readers() { "breaking" } else { "not breaking" };
            lines.push(format!("by declared keys: {}, so it is {breaking}", explained(declared)));
        }
        let examples = with_declared_examples(comparison).unwrap_or(diff);
        lines.extend(examples.only_old().iter().map(|it| format!("- only old: {}", example(it))));
        lines.extend(examples.only_new().iter().map(|it| format!("+ only new: {}", example(it))));
        lines.extend(other_changes(comparison).iter().map(|sentence| printable(sentence)));
        lines.extend(comparison.descriptions.iter().map(|sentence| printable(sentence)));
        lines
    }
}

/// With open objects, a side's only examples may be of a key that just the other side declares,
/// which reads backwards.
fn with_declared_examples(comparison: &Comparison) -> Option<&Diff> {
    let diff = comparison.declared().as_ref().ok()?;
    (diff.only_old().len() + diff.only_new().len() > 0).then_some(diff)
}

/// These are of the options as they are, whatever the gate.
pub(super) fn other_changes(comparison: &Comparison) -> &[String] {
    match comparison.allowed() {
        Ok(diff) => diff.changes(),
        Err(cause) => std::slice::from_ref(cause),
    }
}

pub(super) fn status(kind: &ChangeKind) -> &'static str {
    match kind {
        ChangeKind::Added => "added",
        ChangeKind::Removed => "removed",
        ChangeKind::Compared(_) => "compared",
    }
}

fn explained(verdict: Verdict) -> String {
    let meaning = match verdict {
        Verdict::Equal => return verdict.to_string(),
        Verdict::Narrower => "allows fewer outputs",
        Verdict::Wider => "allows outputs that it did not",
        Verdict::Incomparable => "allows new outputs and drops old ones",
        _ => "could not be decided",
    };
    format!("{verdict} ({meaning})")
}

/// An example on one line. It is quoted if it is empty or has white space that would not show.
fn example(text: &str) -> String {
    let start: String = text.chars().take(MAX_EXAMPLE_LENGTH).collect();
    let is_plain = !text.is_empty() && text.trim() == text && !text.contains(char::is_control);
    let shown = if is_plain { start } else { format!("{start:?}") };
    let length = text.chars().count();
    if length > MAX_EXAMPLE_LENGTH { format!("{shown}... ({length} characters)") } else { shown }
}
