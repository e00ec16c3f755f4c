//! The changes to any number of grammars, and whether they fail a run.

use super::comparison::{Comparison, verdict_of};
use sgc_compiler::diff::Verdict;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum FailOn {
    /// The verdict is wider, incomparable or unknown
    Wider,
    /// The verdict is not equal, or a grammar was added or removed
    Any,
    /// As wider, but by declared keys, as the code that reads the output sees it
    Breaking,
}

#[derive(Default)]
pub struct ChangeSet {
    pub(super) grammars: Vec<GrammarChange>,
    /// The names of all of a project's tokenizers. `sgc diff` has none.
    pub(super) tokenizers: Vec<String>,
    /// A sentence for each change to a tokenizer.
    pub tokenizer_changes: Vec<String>,
    pub(super) gate: Option<FailOn>,
}

pub(super) struct GrammarChange {
    pub name: String,
    /// The file that has the grammar, or had it.
    pub file: String,
    /// The tokenizers whose artifacts have this change.
    pub tokenizers: Vec<String>,
    pub kind: ChangeKind,
}

pub enum ChangeKind {
    Added,
    Removed,
    /// Both sides have the grammar.
    Compared(Box<Comparison>),
}

impl ChangeSet {
    pub fn for_tokenizers(tokenizers: Vec<String>) -> Self {
        Self { tokenizers, ..Self::default() }
    }

    pub fn with_gate(self, gate: Option<FailOn>) -> Self {
        Self { gate, ..self }
    }

    pub fn push(&mut self, name: &str, file: &str, kind: ChangeKind) {
        let tokenizers = self.tokenizers.clone();
        self.grammars.push(GrammarChange {
            name: name.into(),
            file: file.into(),
            tokenizers,
            kind,
        });
    }

    /// Adds a comparison that holds for only some `tokenizers`. If the grammar already has one with
    /// the same verdicts, they join that one instead. A grammar's calls must follow each other.
    pub fn push_for(&mut self, tokenizers: &[&str], name: &str, file: &str, kind: ChangeKind) {
        let verdicts =
            |kind: &ChangeKind| [None, Some(FailOn::Breaking)].map(|it| kind.verdict(it));
        let tokenizers: Vec<_> = tokenizers.iter().map(|&name| name.to_owned()).collect();
        for earlier in self.grammars.iter_mut().rev().take_while(|change| change.name == name) {
            if verdicts(&earlier.kind) == verdicts(&kind) {
                earlier.tokenizers.extend(tokenizers);
                earlier.tokenizers.sort();
                return;
            }
        }
        self.grammars.push(GrammarChange {
            name: name.into(),
            file: file.into(),
            tokenizers,
            kind,
        });
    }

    pub fn fails(&self) -> bool {
        self.grammars.iter().any(|change| self.is_failed_by(change))
    }

    pub(super) fn is_failed_by(&self, change: &GrammarChange) -> bool {
        self.gate.is_some_and(|gate| change.kind.fails(gate))
    }
}

impl From<Comparison> for ChangeKind {
    fn from(comparison: Comparison) -> Self {
        Self::Compared(Box::new(comparison))
    }
}

impl ChangeKind {
    /// The verdict that `gate` goes by. A grammar that one side lacks allows nothing there.
    pub(super) fn verdict(&self, gate: Option<FailOn>) -> Verdict {
        match self {
            Self::Added => Verdict::Wider,
            Self::Removed => Verdict::Narrower,
            Self::Compared(comparison) => verdict_of(comparison.judged_by(gate)),
        }
    }

    /// An added grammar has no reader yet that it could break.
    pub(super) fn fails(&self, gate: FailOn) -> bool {
        let verdict = self.verdict(Some(gate));
        match gate {
            FailOn::Any => verdict != Verdict::Equal,
            FailOn::Wider | FailOn::Breaking => {
                !matches!(self, Self::Added) && verdict.may_break_readers()
            }
        }
    }
}
