//! Checks that sgc still has all that its releases made public. `compat/README.md` is the overview.
//!
//! A test describes one part of the present build as an [`Inventory`]: subjects, each with facts.
//! Each release has a frozen list of the same kind, with a line for each subject:
//!
//! ```text
//! sgc compile --tokenizer: short -t; takes one value
//! ```
//!
//! Every frozen subject and fact must still be in the inventory. New ones are free to appear.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

/// The environment variable that makes the tests write a new release's lists. It holds a number.
const RECORD_VARIABLE: &str = "SGC_RECORD_RELEASE";

/// What a build offers its users. No subject may contain `": "`, and no fact `"; "`.
#[derive(Default)]
pub struct Inventory {
    facts: BTreeMap<String, BTreeSet<String>>,
}

impl Inventory {
    /// Notes that `subject` exists, and that these facts hold of it.
    pub fn add(&mut self, subject: impl Into<String>, facts: impl IntoIterator<Item = String>) {
        self.facts.entry(subject.into()).or_default().extend(facts);
    }

    /// Panics unless this inventory has all that each release's list called `file_name` has.
    /// If `SGC_RECORD_RELEASE` is set, it first writes that release's list.
    #[track_caller]
    pub fn assert_keeps_releases(&self, file_name: &str) {
        if let Ok(release) = std::env::var(RECORD_VARIABLE) {
            self.record(&release, file_name);
        }
        let mut losses = Vec::new();
        for list in frozen_lists(file_name) {
            for loss in self.losses_since(&list.text) {
                losses.push(format!("{}: {loss}", list.release));
            }
        }
        assert!(
            losses.is_empty(),
            "this build breaks a promise of {file_name}; see compat/README.md\n{}",
            losses.join("\n")
        );
    }

    /// A sentence for each subject or fact of `frozen` that this inventory lacks.
    fn losses_since(&self, frozen: &str) -> Vec<String> {
        let mut losses = Vec::new();
        for line in frozen.lines() {
            let (subject, frozen_facts) = line.split_once(": ").unwrap_or((line, ""));
            let Some(facts) = self.facts.get(subject) else {
                losses.push(format!("`{subject}` is gone"));
                continue;
            };
            for fact in frozen_facts.split_terminator("; ") {
                if !facts.contains(fact) {
                    losses.push(format!("`{subject}` has lost `{fact}`, and has {facts:?}"));
                }
            }
        }
        losses
    }

    /// Writes a release's list, which must not exist yet.
    fn record(&self, release: &str, file_name: &str) {
        let folder = compat_folder().join(format!("release-{release}"));
        let path = folder.join(file_name);
        let written = fs::create_dir_all(&folder)
            .and_then(|()| File::create_new(&path))
            .and_then(|mut file| write!(file, "{self}"));
        if let Err(error) = written {
            panic!("cannot create {}: {error}", path.display());
        }
    }
}

/// The form of a frozen list.
impl fmt::Display for Inventory {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (subject, facts) in &self.facts {
            let facts: Vec<&str> = facts.iter().map(String::as_str).collect();
            if facts.is_empty() {
                writeln!(f, "{subject}")?;
            } else {
                writeln!(f, "{subject}: {}", facts.join("; "))?;
            }
        }
        Ok(())
    }
}

/// One of a release's frozen files.
pub struct FrozenList {
    /// The name of the release's folder, such as `release-1`.
    pub release: String,
    /// The file's contents.
    pub text: String,
}

/// The file called `file_name` of every release that has one. Panics if none has.
pub fn frozen_lists(file_name: &str) -> Vec<FrozenList> {
    let mut lists = Vec::new();
    for entry in fs::read_dir(compat_folder()).expect("the folder is readable") {
        let entry = entry.expect("the folder is readable");
        let release = entry.file_name().display().to_string();
        let path = entry.path().join(file_name);
        if release.starts_with("release-") && path.exists() {
            let text = fs::read_to_string(path).expect("the list is readable");
            lists.push(FrozenList { release, text });
        }
    }
    assert!(!lists.is_empty(), "no release has a file called {file_name}");
    lists
}

fn compat_folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).to_owned()
}

/// Compiles only if the argument has the type `T`, and can be moved out of where it is.
pub fn has_type<T>(_: T) {}

/// Compiles only if a type has these traits: `implements!(String: Clone + From<char>)`.
#[macro_export]
macro_rules! implements {
    ($subject:ty: $($traits:tt)+) => {
        const _: fn() = || {
            fn has_traits<T: $($traits)+>() {}
            has_traits::<$subject>();
        };
    };
}

#[cfg(test)]
mod tests {
    use super::*;

    fn inventory() -> Inventory {
        let mut inventory = Inventory::default();
        inventory.add("sgc", []);
        inventory.add("sgc --color", ["default auto".to_owned(), "optional".to_owned()]);
        inventory
    }

    #[test]
    fn an_inventory_keeps_its_own_list() {
        let list = inventory().to_string();
        assert_eq!(list, "sgc\nsgc --color: default auto; optional\n");
        assert!(inventory().losses_since(&list).is_empty());
    }

    #[test]
    fn new_subjects_and_facts_are_no_loss() {
        assert!(inventory().losses_since("sgc --color: optional\n").is_empty());
    }

    #[test]
    fn a_missing_subject_or_fact_is_a_loss() {
        let losses = inventory().losses_since("sgc --quiet\nsgc: optional\n");
        assert_eq!(losses, ["`sgc --quiet` is gone", "`sgc` has lost `optional`, and has {}"]);
    }
}
