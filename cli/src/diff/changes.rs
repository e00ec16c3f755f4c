//! The changes to any number of grammars, and whether they fail a run.

use sgc_compiler::diff::{Diff, Verdict};

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum FailOn {
    /// The verdict is wider, incomparable or unknown
    Wider,
    /// The verdict is not equal, or a grammar was added or removed
    Any,
}

#[derive(Default)]
pub struct ChangeSet {
    pub(super) grammars: Vec<GrammarChange>,
    /// The names of all of a project's tokenizers. `sgc diff` has none.
    pub(super) tokenizers: Vec<String>,
    /// A sentence for each change to a tokenizer.
    pub tokenizer_changes: Vec<String>,
}

pub(super) struct GrammarChange {
    pub name: String,
    /// The tokenizers whose artifacts have this change.
    pub tokenizers: Vec<String>,
    pub kind: ChangeKind,
}

pub(super) enum ChangeKind {
    Added,
    Removed,
    /// Both sides have the grammar.
    Compared {
        /// The file that an annotation is put on.
        file: String,
        /// An error says why the two could not be compared.
        diff: Result<Diff, String>,
    },
}

impl ChangeSet {
    pub fn for_tokenizers(tokenizers: Vec<String>) -> Self {
        Self { tokenizers, ..Self::default() }
    }

    pub fn push_added(&mut self, name: &str) {
        self.push(name, ChangeKind::Added);
    }

    pub fn push_removed(&mut self, name: &str) {
        self.push(name, ChangeKind::Removed);
    }

    pub fn push_compared(&mut self, name: &str, file: &str, diff: Diff) {
        self.push(name, ChangeKind::Compared { file: file.into(), diff: Ok(diff) });
    }

    /// Adds a comparison that holds for only some `tokenizers`. If the grammar already has one with
    /// the same verdict, they join that one instead. A grammar's calls must follow each other.
    pub fn push_compared_for(
        &mut self,
        tokenizers: &[&str],
        name: &str,
        file: &str,
        diff: Result<Diff, String>,
    ) {
        let kind = ChangeKind::Compared { file: file.into(), diff };
        let tokenizers: Vec<_> = tokenizers.iter().map(|&name| name.to_owned()).collect();
        for earlier in self.grammars.iter_mut().rev().take_while(|change| change.name == name) {
            if earlier.kind.verdict() == kind.verdict() {
                earlier.tokenizers.extend(tokenizers);
                earlier.tokenizers.sort();
                return;
            }
        }
        self.grammars.push(GrammarChange { name: name.into(), tokenizers, kind });
    }

    fn push(&mut self, name: &str, kind: ChangeKind) {
        let tokenizers = self.tokenizers.clone();
        self.grammars.push(GrammarChange { name: name.into(), tokenizers, kind });
    }

    pub fn fails(&self, fail_on: FailOn) -> bool {
        self.grammars.iter().any(|change| match fail_on {
            FailOn::Wider => change.kind.is_breaking(),
            FailOn::Any => change.kind.verdict() != Verdict::Equal,
        })
    }
}

impl ChangeKind {
    /// A grammar that one side lacks counts there as allowing nothing.
    pub fn verdict(&self) -> Verdict {
        match self {
            Self::Added => Verdict::Wider,
            Self::Removed => Verdict::Narrower,
            Self::Compared { diff: Ok(diff), .. } => diff.verdict(),
            Self::Compared { diff: Err(_), .. } => Verdict::Unknown,
        }
    }

    /// Whether a program that read the old outputs may fail on the new. An added grammar has none.
    pub fn is_breaking(&self) -> bool {
        !matches!(self, Self::Added) && self.verdict().may_break_readers()
    }
}
