//! Says where two schemas differ, in lines such as `$.user.age: now required`.
//!
//! It walks the old and the new term in step. At each path it compares what the values themselves
//! may be, pairs the branches of arrays and objects, and goes on into the slots that a pair shares.
//! A difference that none of this explains is reported as a change of conditions. Each pair of terms
//! is visited once, at the first path that leads to it.

use crate::frontend::schema::algebra::{
    Algebra, Layout, Result, Slot, SlotKey, Term, Type, deeper,
};
use crate::frontend::schema::wording::{branch_suffix, child_path, describe_alternatives};
use rustc_hash::{FxHashMap, FxHashSet};

/// How many constants or cases a line lists before it only counts the rest, so that it stays short.
const MAX_LISTED: usize = 5;

/// One thing, as each of the two schemas has it.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
struct OldAndNew<T> {
    old: T,
    new: T,
}

/// What is reported about a pair of terms.
#[derive(Clone, Copy, PartialEq)]
enum Reporting {
    Everything,
    /// The values around this pair are the same in both schemas, so no difference in it can show.
    KeyOrderOnly,
}

/// The changed branches of each schema that have one [suffix](branch_suffix).
struct BranchGroup {
    suffix: String,
    branches: OldAndNew<Vec<Term>>,
}

pub(super) struct ChangeFinder<'a> {
    algebra: Algebra<'a>,
    visited: FxHashSet<OldAndNew<Term>>,
    /// A line for each change found so far.
    pub changes: Vec<String>,
    /// The paths of the objects whose keys come in another order.
    pub reordered: Vec<String>,
}

impl<'a> ChangeFinder<'a> {
    pub fn new(algebra: Algebra<'a>) -> Self {
        Self { algebra, visited: FxHashSet::default(), changes: Vec::new(), reordered: Vec::new() }
    }

    /// Notes all the changes from `old` to `new`, which stand at `path`.
    pub fn find(&mut self, path: &str, old: Term, new: Term) -> Result<()> {
        self.compare_terms(path, OldAndNew { old, new }, Reporting::Everything)?;
        Ok(())
    }

    pub fn note_changed_conditions(&mut self, path: &str) {
        self.note(path, "its conditions changed");
    }

    fn note(&mut self, path: &str, change: &str) {
        self.changes.push(format!("{path}: {change}"));
    }

    /// Returns whether there is a difference to report.
    fn compare_terms(
        &mut self,
        path: &str,
        terms: OldAndNew<Term>,
        reporting: Reporting,
    ) -> Result<bool> {
        if terms.old == terms.new {
            return Ok(false);
        }
        let only_old = self.algebra.and(&[terms.old, !terms.new]);
        let only_new = self.algebra.and(&[terms.new, !terms.old]);
        let differs = reporting == Reporting::Everything
            && (self.algebra.inhabited(only_old)? || self.algebra.inhabited(only_new)?);
        if !self.visited.insert(terms) {
            return Ok(differs);
        }
        let mut is_explained = differs && self.compare_alternatives(path, terms)?;
        let reporting = if differs { Reporting::Everything } else { Reporting::KeyOrderOnly };
        for kind in Type::CONTAINERS {
            for group in self.group_changed_branches(terms, kind)? {
                is_explained |= self.compare_branches(path, &group, kind, reporting)?;
            }
        }
        if differs && !is_explained {
            self.note_changed_conditions(path);
        }
        Ok(differs)
    }

    /// Notes what changed in the values themselves, as opposed to their items or members. Returns
    /// whether anything did.
    fn compare_alternatives(&mut self, path: &str, terms: OldAndNew<Term>) -> Result<bool> {
        let old = describe_alternatives(&mut self.algebra, terms.old)?;
        let new = describe_alternatives(&mut self.algebra, terms.new)?;
        let change = match (list_difference(&old, &new), list_difference(&new, &old)) {
            (None, None) => return Ok(false),
            (Some(removed), None) => format!("no longer {removed}"),
            (None, Some(added)) => format!("now also {added}"),
            (Some(removed), Some(added)) => format!("was {removed}, now {added}"),
        };
        self.note(path, &change);
        Ok(true)
    }

    /// The branches that only one of the terms has, grouped by their suffixes.
    fn group_changed_branches(
        &mut self,
        terms: OldAndNew<Term>,
        kind: Type,
    ) -> Result<Vec<BranchGroup>> {
        let old_formula = self.algebra.project(terms.old, kind)?;
        let old = self.algebra.branches(old_formula)?;
        let new_formula = self.algebra.project(terms.new, kind)?;
        let new = self.algebra.branches(new_formula)?;
        let branch_count = old.len().max(new.len());
        let mut groups = Vec::new();
        for &branch in difference(&old, &new) {
            self.group_of(branch, branch_count, &mut groups)?.old.push(branch);
        }
        for &branch in difference(&new, &old) {
            self.group_of(branch, branch_count, &mut groups)?.new.push(branch);
        }
        Ok(groups)
    }

    /// The branches of the group that `branch` belongs in, which is added if it is new.
    fn group_of<'g>(
        &mut self,
        branch: Term,
        branch_count: usize,
        groups: &'g mut Vec<BranchGroup>,
    ) -> Result<&'g mut OldAndNew<Vec<Term>>> {
        self.algebra.spend(groups.len())?;
        let suffix = branch_suffix(&self.algebra, branch, branch_count);
        let index = groups.iter().position(|group| group.suffix == suffix).unwrap_or(groups.len());
        if index == groups.len() {
            groups.push(BranchGroup { suffix, branches: OldAndNew::default() });
        }
        Ok(&mut groups[index].branches)
    }

    /// Pairs the branches of a group by their order, if both schemas have as many, and compares the
    /// pairs that have one case each. Returns whether some item or member differs.
    fn compare_branches(
        &mut self,
        path: &str,
        group: &BranchGroup,
        kind: Type,
        reporting: Reporting,
    ) -> Result<bool> {
        let OldAndNew { old: old_branches, new: new_branches } = &group.branches;
        if old_branches.len() != new_branches.len() {
            return Ok(false);
        }
        let path = format!("{path}{}", group.suffix);
        let mut differs = false;
        for (&old_branch, &new_branch) in old_branches.iter().zip(new_branches) {
            let old_cases = self.algebra.cases(old_branch, kind)?;
            let new_cases = self.algebra.cases(new_branch, kind)?;
            if let ([old_case], [new_case]) = (&old_cases[..], &new_cases[..]) {
                let old_layout = self.algebra.layout(old_case)?;
                let new_layout = self.algebra.layout(new_case)?;
                let old = SlotsByPath::new(&path, &old_layout);
                let new = SlotsByPath::new(&path, &new_layout);
                if !old.key_paths_shared_with(&new).eq(new.key_paths_shared_with(&old)) {
                    self.reordered.push(path.clone());
                }
                differs |= deeper(|| self.compare_slots(&old, &new, reporting))?;
            }
        }
        Ok(differs)
    }

    /// Returns whether some item or member differs.
    fn compare_slots(
        &mut self,
        old: &SlotsByPath<'_>,
        new: &SlotsByPath<'_>,
        reporting: Reporting,
    ) -> Result<bool> {
        let removed = old.paths.iter().filter(|&path| !new.slots.contains_key(path));
        let mut differs = false;
        for path in removed.chain(&new.paths) {
            let old_slot = old.slots.get(path).copied();
            let new_slot = new.slots.get(path).copied();
            if let (Some(old_slot), Some(new_slot)) = (old_slot, new_slot) {
                let values = OldAndNew { old: old_slot.value, new: new_slot.value };
                differs |= self.compare_terms(path, values, reporting)?;
            }
            if let Some(change) = describe_slot_change(path, old_slot, new_slot) {
                differs = true;
                if reporting == Reporting::Everything {
                    self.note(path, change);
                }
            }
        }
        Ok(differs)
    }
}

/// What became of the slot at `path`, apart from its values.
fn describe_slot_change(
    path: &str,
    old: Option<&Slot>,
    new: Option<&Slot>,
) -> Option<&'static str> {
    let is_undeclared_keys = path.ends_with(".*");
    match (old, new) {
        (Some(old), Some(new)) if old.required == new.required => None,
        (Some(_), Some(new)) if new.required => Some("now required"),
        (Some(_), Some(_)) => Some("now optional"),
        (None, Some(new)) if new.required => Some("added, required"),
        (None, _) if is_undeclared_keys => Some("undeclared keys are now allowed"),
        (None, _) => Some("added"),
        (_, None) if is_undeclared_keys => Some("undeclared keys are no longer allowed"),
        (_, None) => Some("removed"),
    }
}

/// The items of `list` that are not in `other`, in order.
fn difference<'l, T: Eq + std::hash::Hash>(list: &'l [T], other: &[T]) -> Vec<&'l T> {
    let other: FxHashSet<&T> = other.iter().collect();
    list.iter().filter(|item| !other.contains(item)).collect()
}

/// The alternatives of `list` that are not in `other`, as one phrase, if there are any.
fn list_difference(list: &[String], other: &[String]) -> Option<String> {
    let words = difference(list, other);
    let listed: Vec<&str> = words.iter().take(MAX_LISTED).map(|word| word.as_str()).collect();
    let listed = listed.join(" | ");
    match words.len() {
        0 => None,
        1..=MAX_LISTED => Some(listed),
        count => Some(format!("{listed} and {} more", count - MAX_LISTED)),
    }
}

/// The slots of a layout that can be filled. The slots of two layouts correspond if their paths are
/// the same.
#[derive(Default)]
struct SlotsByPath<'l> {
    /// In the order of the layout.
    paths: Vec<String>,
    slots: FxHashMap<String, &'l Slot>,
}

impl<'l> SlotsByPath<'l> {
    fn new(parent: &str, layout: &'l Layout) -> Self {
        let mut found = Self::default();
        let tail_start = layout.slots.len();
        let slot_count = tail_start + layout.tail.len();
        for (index, slot) in layout.slots.iter().chain(&layout.tail).enumerate() {
            if slot.value == Term::FALSE {
                continue;
            }
            let path = match &slot.key {
                SlotKey::Name(name) => child_path(parent, name),
                SlotKey::Index(_) if index < tail_start => format!("{parent}[{index}]"),
                SlotKey::Index(_) => format!("{parent}[]"),
                // The last class is the most general, and the others are numbered from 1.
                SlotKey::Class(_) if index + 1 == slot_count => format!("{parent}.*"),
                SlotKey::Class(_) => format!("{parent}.*{}", index - tail_start + 1),
            };
            found.slots.insert(path.clone(), slot);
            found.paths.push(path);
        }
        found
    }

    /// The paths of the named keys that `other` has too, in the order of this layout.
    fn key_paths_shared_with(&self, other: &Self) -> impl Iterator<Item = &String> {
        let is_named = |path: &String| self.slots[path].key.name().is_some();
        self.paths.iter().filter(move |&path| is_named(path) && other.slots.contains_key(path))
    }
}
