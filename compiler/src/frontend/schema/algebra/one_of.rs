//! Rewrites "exactly one of these branches" as a plain choice.
//!
//! In general `One(a, b, c)` is `(a and !b and !c) or (b and !a and !c) or …`, whose size is the
//! square of the number of branches. But most branches evidently share no value, and such a pair
//! needs no negation. Two signs of that are cheap to find:
//!
//! - The branches have different *tags*: they allow different constants, either as the value itself
//!   or for one required key, as `{"kind": "cat", …}` and `{"kind": "dog", …}` do.
//! - One branch forbids a key that the other requires.

use super::{Algebra, Result, Term, TermKind};
use sgc_spec::json::ValueKind;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

/// How many levels of a term are searched for a tag's constants. A tag that lies deeper is missed,
/// which costs negations but changes no value.
const TAG_DEPTH: usize = 4;

/// The choice among `branches`, each less the others that may share a value with it.
pub(super) fn exactly_one(algebra: &mut Algebra<'_>, branches: &[Term]) -> Result<Term> {
    let tags = best_tags(algebra, branches);
    let all_branches = 0..branches.len();
    let untagged: Vec<usize> = all_branches.clone().filter(|at| !tags.contains_key(at)).collect();
    let mut branches_by_tag: BTreeMap<&ValueKind, Vec<usize>> = BTreeMap::new();
    for (&index, constants) in &tags {
        for constant in constants {
            branches_by_tag.entry(constant).or_default().push(index);
        }
    }
    let keys: Vec<_> = branches.iter().map(|&branch| BranchKeys::of(algebra, branch)).collect();

    let mut exclusive = Vec::with_capacity(branches.len());
    for (index, &branch) in branches.iter().enumerate() {
        // The branches that the tags do not tell from this one.
        let rivals: Vec<usize> = match tags.get(&index) {
            Some(constants) => {
                let same_tag = constants.iter().flat_map(|constant| &branches_by_tag[constant]);
                same_tag.chain(&untagged).copied().collect()
            }
            None => all_branches.clone().collect(),
        };
        algebra.spend(rivals.len())?;
        let mut parts = vec![branch];
        for rival in rivals {
            if rival != index && !keys[index].conflicts_with(&keys[rival]) {
                parts.push(!branches[rival]);
            }
        }
        exclusive.push(algebra.and(&parts));
    }
    Ok(algebra.or(&exclusive))
}

/// What a branch of objects says outright about its keys.
#[derive(Default)]
struct BranchKeys {
    required: Vec<ValueKind>,
    /// All the keys that it allows, sorted, if it forbids the rest.
    allowed: Option<Vec<ValueKind>>,
}

impl BranchKeys {
    fn of(algebra: &Algebra<'_>, branch: Term) -> Self {
        let mut found = Self::default();
        for part in positive_conjuncts(algebra, branch) {
            match &*algebra.node(part) {
                TermKind::Has(key) => found.required.push(ValueKind::String((**key).into())),
                TermKind::Members { keys, values: Term::FALSE } if found.allowed.is_none() => {
                    found.allowed = algebra.listed(!*keys).map(<[ValueKind]>::to_vec);
                }
                _ => {}
            }
        }
        found
    }

    /// Whether one of the two forbids a key that the other requires.
    fn conflicts_with(&self, other: &Self) -> bool {
        self.forbids_any(&other.required) || other.forbids_any(&self.required)
    }

    fn forbids_any(&self, keys: &[ValueKind]) -> bool {
        let Some(allowed) = &self.allowed else { return false };
        keys.iter().any(|key| allowed.binary_search(key).is_err())
    }
}

/// A place in a value where a tag may stand.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum TagPlace {
    WholeValue,
    RequiredKey(Rc<str>),
}

/// The constants that each branch allows in one place, by the index of the branch. A branch that
/// lists no constants there has no entry.
type TagsByBranch = BTreeMap<usize, Vec<ValueKind>>;

/// The tags in the place that tells the most branches apart.
fn best_tags(algebra: &Algebra<'_>, branches: &[Term]) -> TagsByBranch {
    let mut places: BTreeMap<TagPlace, TagsByBranch> = BTreeMap::new();
    for (index, &branch) in branches.iter().enumerate() {
        let mut note = |place: TagPlace, values: Term| {
            if let Some(constants) = algebra.constants(values, TAG_DEPTH) {
                places.entry(place).or_default().insert(index, constants);
            }
        };
        note(TagPlace::WholeValue, branch);
        let required = required_keys(algebra, branch);
        for part in positive_conjuncts(algebra, branch) {
            if let TermKind::Member(key, values) = &*algebra.node(part)
                && required.contains(key)
            {
                note(TagPlace::RequiredKey(Rc::clone(key)), *values);
            }
        }
    }
    let distinct_tags = |tags: &TagsByBranch| BTreeSet::from_iter(tags.values()).len();
    places.into_values().max_by_key(distinct_tags).unwrap_or_default()
}

fn required_keys(algebra: &Algebra<'_>, branch: Term) -> BTreeSet<Rc<str>> {
    let mut required = BTreeSet::new();
    for part in positive_conjuncts(algebra, branch) {
        if let TermKind::Has(key) = &*algebra.node(part) {
            required.insert(Rc::clone(key));
        }
    }
    required
}

fn positive_conjuncts(algebra: &Algebra<'_>, branch: Term) -> impl Iterator<Item = Term> + use<> {
    algebra.conjuncts(branch).into_iter().filter(|part| part.is_positive())
}
