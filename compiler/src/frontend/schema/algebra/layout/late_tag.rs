//! Chooses the first states of a layout, guessing a tag that comes after the members that depend
//! on it.
//!
//! Say that an object has the keys `value` and then `kind`, and `n` conditions of the form "if
//! `kind` is `"k1"` then `value` is in `V1`". After reading `value`, a layout has to remember which
//! of `V1` to `Vn` it was in, and there are `2^n` such sets.
//!
//! So the layout guesses the tag instead. It has one start for "`kind` will be `"k1"`, and `value`
//! is in `V1`", one for `"k2"` and so on, one for any other tag, and one for none. Each start has
//! only its own conditions, and the wrong guesses die when the tag is read.

use super::transitions::given_absent_key;
use super::{Layout, LayoutState};
use crate::frontend::schema::algebra::{Algebra, Result, Term, TermKind};
use rustc_hash::FxHashMap;
use sgc_spec::json::ValueKind;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

/// The fewest tests to remember for which a tag is guessed. With fewer, the sets of them are no
/// more than the guesses would be.
const MIN_REMEMBERED_TESTS: usize = 3;
/// How many levels of a term are searched for a tag's constants. A tag that lies deeper is not
/// guessed, which costs states but changes no value.
const TAG_DEPTH: usize = 4;

/// The key whose value is guessed.
struct LateTag {
    key: Rc<str>,
    /// The index of its slot.
    position: usize,
    /// How many earlier members depend on it.
    dependents: usize,
}

/// A test on one member, whose outcome has to be kept until a later tag is read.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct RememberedTest {
    /// The index of the member's slot.
    position: usize,
    /// `None` for a test against constants. Those count as one test for each key, because a value
    /// is only one constant.
    atom: Option<Term>,
}

/// Some values of the tag, and what the conditions come to if it is one of them.
struct TagGuess {
    values: Term,
    conditions: Term,
}

/// Gives the layout one or more starts, whose formulas are disjoint and together its conditions.
pub(super) fn choose_starts(algebra: &mut Algebra<'_>, layout: &mut Layout) -> Result<()> {
    let formulas = match find_late_tag(algebra, layout) {
        Some(tag) => {
            layout.tag_dependents = tag.dependents;
            split_on_tag(algebra, layout, &tag)?
        }
        None => vec![layout.conditions],
    };
    for formula in formulas {
        layout.starts.push(LayoutState { position: 0, formula });
    }
    Ok(())
}

/// The key for which the most has to be remembered, if that is enough to guess it.
fn find_late_tag(algebra: &mut Algebra<'_>, layout: &Layout) -> Option<LateTag> {
    let mut conditions = algebra.conjuncts(layout.conditions);
    conditions.retain(|&condition| algebra.is_compound(condition));
    if conditions.len() < MIN_REMEMBERED_TESTS {
        return None;
    }
    let tests_by_tag = remembered_tests(algebra, layout, &conditions);
    let (position, tests) = tests_by_tag.into_iter().max_by_key(|(_, tests)| tests.len())?;
    if tests.len() < MIN_REMEMBERED_TESTS {
        return None;
    }
    let key = layout.slots[position].key.name()?.into();
    let dependents = BTreeSet::from_iter(tests.iter().map(|test| test.position)).len();
    Some(LateTag { key, position, dependents })
}

/// For the position of each tag, the tests on earlier members that wait for it.
///
/// The tag of a condition is the first key whose constants set it off. "If `kind` is `"k1"` then …"
/// is `!(Member(kind, "k1") and …)`, so that is a key whose test against constants is negated.
fn remembered_tests(
    algebra: &mut Algebra<'_>,
    layout: &Layout,
    conditions: &[Term],
) -> BTreeMap<usize, BTreeSet<RememberedTest>> {
    let positions: FxHashMap<&str, usize> = layout.key_names().zip(0..).collect();
    let mut tests_by_tag: BTreeMap<usize, BTreeSet<RememberedTest>> = BTreeMap::new();
    for &condition in conditions {
        let mut tests = Vec::new();
        let mut tag_positions = Vec::new();
        for literal in algebra.literals(condition) {
            let atom = algebra.node(literal);
            let (key, is_against_constants) = match &*atom {
                TermKind::Has(key) => (key, false),
                TermKind::Member(key, test) => (key, algebra.constants(*test, TAG_DEPTH).is_some()),
                _ => continue,
            };
            let position = positions[&**key];
            if !is_against_constants {
                tests.push(RememberedTest { position, atom: Some(literal.positive()) });
                continue;
            }
            tests.push(RememberedTest { position, atom: None });
            if !literal.is_positive() {
                tag_positions.push(position);
            }
        }
        if let Some(tag_position) = tag_positions.into_iter().min() {
            tests.retain(|test| test.position < tag_position);
            tests_by_tag.entry(tag_position).or_default().extend(tests);
        }
    }
    tests_by_tag
}

/// The formula of each guess at the tag. There is at least one.
fn split_on_tag(algebra: &mut Algebra<'_>, layout: &Layout, tag: &LateTag) -> Result<Vec<Term>> {
    let guesses = guess_values(algebra, layout, tag)?;
    let has_tag = algebra.atom(TermKind::Has(Rc::clone(&tag.key)));
    let mut formulas = Vec::new();
    for guess in guesses {
        let tag_is_as_guessed = algebra.atom(TermKind::Member(Rc::clone(&tag.key), guess.values));
        formulas.push(algebra.and(&[has_tag, tag_is_as_guessed, guess.conditions]));
    }
    if !layout.slots[tag.position].required {
        let conditions = given_absent_key(algebra, layout.conditions, &tag.key)?;
        formulas.push(algebra.and(&[!has_tag, conditions]));
    }
    formulas.retain(|&formula| formula != Term::FALSE);
    if formulas.is_empty() {
        formulas.push(Term::FALSE);
    }
    Ok(formulas)
}

/// Guesses that cover every value of the tag: groups of the constants that the conditions test it
/// against, and last all other values.
fn guess_values(
    algebra: &mut Algebra<'_>,
    layout: &Layout,
    tag: &LateTag,
) -> Result<Vec<TagGuess>> {
    let mut constants = BTreeSet::new();
    let mut atoms_with_constants = BTreeSet::new();
    for literal in algebra.literals(layout.conditions) {
        if let TermKind::Member(key, test) = &*algebra.node(literal)
            && *key == tag.key
            && let Some(listed) = algebra.constants(test.positive(), TAG_DEPTH)
        {
            constants.extend(listed);
            atoms_with_constants.insert(literal.positive());
        }
    }
    let mut guesses = guess_constants(algebra, layout, tag, &constants)?;
    let conditions = given_tag(algebra, layout, tag, |_, atom, test| {
        // Any other value fails each test for some constants, and passes each test against them.
        Ok(atoms_with_constants.contains(&atom).then_some(!test.is_positive()))
    })?;
    guesses.push(TagGuess { values: !algebra.among(constants), conditions });
    Ok(guesses)
}

/// One guess for each group of the constants that leave the same conditions.
fn guess_constants(
    algebra: &mut Algebra<'_>,
    layout: &Layout,
    tag: &LateTag,
    constants: &BTreeSet<ValueKind>,
) -> Result<Vec<TagGuess>> {
    let mut groups: BTreeMap<Term, Vec<ValueKind>> = BTreeMap::new();
    for constant in constants {
        if algebra.evaluate_scalar(layout.slots[tag.position].value, constant)? == Term::FALSE {
            continue;
        }
        let conditions = given_tag(algebra, layout, tag, |algebra, _, test| {
            algebra.contains_scalar(test, constant)
        })?;
        groups.entry(conditions).or_default().push(constant.clone());
    }
    // The order of the constants, unlike that of terms, does not depend on the rest of the schema.
    let mut groups = Vec::from_iter(groups);
    groups.sort_by(|(_, left), (_, right)| left.cmp(right));
    let mut guesses = Vec::new();
    for (conditions, group) in groups {
        guesses.push(TagGuess { values: algebra.among(group), conditions });
    }
    Ok(guesses)
}

/// The layout's conditions, given that the tag is present. `passes` is called with each atom about
/// the tag's value and the term that it tests for, and says whether the tag passes, if it knows.
fn given_tag(
    algebra: &mut Algebra<'_>,
    layout: &Layout,
    tag: &LateTag,
    passes: impl Fn(&mut Algebra<'_>, Term, Term) -> Result<Option<bool>>,
) -> Result<Term> {
    algebra.substitute(layout.conditions, |algebra, atom, node| match node {
        TermKind::Has(key) if *key == tag.key => Ok(Term::TRUE),
        TermKind::Member(key, test) if *key == tag.key => {
            Ok(passes(algebra, atom, *test)?.map_or(atom, Term::constant))
        }
        _ => Ok(atom),
    })
}
