//! How alike two sources are, and where they first differ.
//!
//! A source in JSON is a set of *facts*: its scalars, each with the path to it. Its wording is left
//! out, as in a cache key. Any other source is a single fact.

use crate::frontend::source::{Format, Source};
use rustc_hash::{FxBuildHasher, FxHashSet};
use sgc_spec::Meaning;
use sgc_spec::json::{Document, Value, parse_any};
use std::hash::BuildHasher;

/// A pointer in a message is cut after this many characters, since a client chose its keys.
const LONGEST_POINTER: usize = 200;

pub(super) struct Likeness {
    format: Format,
    /// The source without its wording, if it is JSON or YAML.
    document: Option<Document>,
    /// The hash of each fact.
    facts: FxHashSet<u64>,
}

impl Likeness {
    pub fn of(source: &Source) -> Self {
        let document = without_wording(source);
        let facts = match &document {
            Some(document) => facts_of(document.root()),
            None => FxHashSet::from_iter([FxBuildHasher.hash_one(source.text().trim())]),
        };
        Self { format: source.format(), document, facts }
    }

    /// The share of all their facts that both have.
    pub fn share_in_common(&self, other: &Self) -> f64 {
        let common = self.facts.intersection(&other.facts).count();
        common as f64 / (self.facts.len() + other.facts.len() - common) as f64
    }

    /// How this source differs from a similar one that was built, as a clause.
    pub fn difference_from(&self, built: &Self) -> Option<String> {
        if self.format != built.format {
            let (asked, built) = (self.format.name(), built.format.name());
            return Some(format!("it is read as `{asked}`, and that was built as `{built}`"));
        }
        first_difference(self.document.as_ref()?.root(), built.document.as_ref()?.root())
    }
}

fn without_wording(source: &Source) -> Option<Document> {
    if !matches!(source.format(), Format::JsonSchema | Format::StructuralTag | Format::Choice) {
        return None;
    }
    let mut meaning = Meaning::default();
    meaning.add_schema(parse_any(source.text(), usize::MAX).ok()?.root());
    Document::parse(&meaning.into_text(), usize::MAX).ok()
}

/// The items of a list all have one path, so that moving one changes no fact.
fn facts_of(root: Value<'_>) -> FxHashSet<u64> {
    let mut facts = FxHashSet::default();
    let mut pending = vec![(root, 0)];
    while let Some((value, outer_path)) = pending.pop() {
        let path = FxBuildHasher.hash_one((outer_path, value.key()));
        if value.children().len() == 0 {
            facts.insert(FxBuildHasher.hash_one((path, value.kind())));
        }
        pending.extend(value.children().map(|child| (child, path)));
    }
    facts
}

/// A difference of content is told before one of order.
fn first_difference(asked: Value<'_>, built: Value<'_>) -> Option<String> {
    let mut reordered = None;
    let mut pending = vec![(asked, built)];
    while let Some((asked, built)) = pending.pop() {
        let first_child = pending.len();
        if asked.is_object() && built.is_object() {
            if let Some((_, lacked)) = built.members().find(|(key, _)| asked.get(key).is_none()) {
                return Some(format!("it has no {}", place(lacked)));
            }
            for (key, member) in asked.members() {
                let Some(counterpart) = built.get(key) else {
                    return Some(format!("it adds {}", place(member)));
                };
                pending.push((member, counterpart));
            }
            if !asked.children().map(Value::key).eq(built.children().map(Value::key)) {
                reordered.get_or_insert(asked);
            }
        } else if asked.kind() == built.kind() && asked.children().len() == built.children().len() {
            pending.extend(asked.children().zip(built.children()));
        } else {
            return Some(format!("it has another value at {}", place(asked)));
        }
        pending[first_child..].reverse();
    }
    Some(format!("it has the keys of {} in another order", place(reordered?)))
}

fn place(value: Value<'_>) -> String {
    format!("`#{:.LONGEST_POINTER$}`", value.pointer())
}
