//! The strings of a case: the intersection of its patterns and formats, less the strings that it
//! excludes.
//!
//! The bounds on length stay beside the automaton, because `maxLength: 1000` inside it would take a
//! thousand copies of its states.

use super::{Certainty, Scalars};
use crate::base::Allowance;
use crate::base::grammar::Bounds;
use crate::frontend::regular::{Dfa, StringFormat};
use crate::frontend::schema::algebra::{Algebra, Result, Term, TermKind, ValueCase};
use sgc_spec::json::ValueKind;

/// The steps charged for a state of an automaton, which is about ten times the work of a step on
/// terms.
const STEPS_PER_STATE: usize = 10;

/// The strings that an automaton accepts, within bounds on their number of characters.
pub struct StringSet {
    pub dfa: Dfa,
    pub length: Bounds,
}

impl StringSet {
    fn has_string(&self, allowance: Allowance<'_>) -> Result<bool> {
        self.dfa.has_length(self.length.min, self.length.max, allowance)
    }
}

/// The strings of a case that no list limits.
pub(super) fn string_set(
    algebra: &mut Algebra<'_>,
    case: &ValueCase,
    certainty: Certainty,
) -> Result<StringSet> {
    let mut dfa = Dfa::any();
    let mut length = case.size;
    for &literal in &case.literals {
        let atom = algebra.node(literal);
        let language = match &*atom {
            TermKind::Matches(_, language) => Some(language),
            TermKind::Format(name) => {
                format_language(algebra, name, literal, certainty, &mut length)
            }
            _ => None,
        };
        match language {
            Some(language) if literal.is_positive() => dfa = intersect(algebra, &dfa, language)?,
            Some(language) => dfa = subtract(algebra, &dfa, language)?,
            None => {}
        }
    }
    dfa = without_excluded(algebra, case, dfa)?;
    if length.max.is_some_and(|max| max < length.min) {
        return Ok(StringSet { dfa: Dfa::none(), length: case.size });
    }
    Ok(StringSet { dfa, length })
}

/// The automaton that stands for the format `name` in `literal`, or `None` if the literal should
/// rule out nothing. A format with a greatest length may also lower the maximum of `length`.
fn format_language(
    algebra: &Algebra<'_>,
    name: &str,
    literal: Term,
    certainty: Certainty,
    length: &mut Bounds,
) -> Option<&'static Dfa> {
    let format = StringFormat::named(name)?;
    match (certainty, literal.is_positive()) {
        (Certainty::Sure, true) => {
            length.max = length.max.into_iter().chain(format.max_length()).min();
            Some(if algebra.has_portable_formats { format.portable() } else { format.valid() })
        }
        // A string surely lacks the format if it cannot possibly have it.
        (Certainty::Sure, false) | (Certainty::Possible, true) => Some(format.possible()),
        // The automaton also accepts strings that are too long to have the format.
        (Certainty::Possible, false) if format.max_length().is_some() => None,
        (Certainty::Possible, false) => Some(format.valid()),
    }
}

/// `dfa`, less the strings in the case's lists, all of which are negated.
fn without_excluded(algebra: &mut Algebra<'_>, case: &ValueCase, dfa: Dfa) -> Result<Dfa> {
    let mut excluded: Vec<&str> = Vec::new();
    for &literal in &case.literals {
        for value in algebra.listed(literal.positive()).unwrap_or_default() {
            if let ValueKind::String(text) = value
                && dfa.matches(text)
            {
                excluded.push(text);
            }
        }
    }
    if excluded.is_empty() {
        return Ok(dfa);
    }
    let excluded = Dfa::words(excluded);
    subtract(algebra, &dfa, &excluded)
}

pub(super) fn intersect(algebra: &mut Algebra<'_>, dfa: &Dfa, language: &Dfa) -> Result<Dfa> {
    if dfa.is_any() {
        return Ok(language.clone());
    }
    let result = dfa.and(language, algebra.allowance())?;
    algebra.spend(STEPS_PER_STATE * (dfa.states() + result.states()))?;
    Ok(result)
}

fn subtract(algebra: &mut Algebra<'_>, dfa: &Dfa, language: &Dfa) -> Result<Dfa> {
    let result =
        if dfa.is_any() { language.not() } else { dfa.minus(language, algebra.allowance())? };
    algebra.spend(STEPS_PER_STATE * (dfa.states() + result.states()))?;
    Ok(result)
}

/// False only if a case of strings that no list limits is surely empty.
pub(super) fn may_have_string(algebra: &mut Algebra<'_>, case: &ValueCase) -> Result<bool> {
    let has_automaton = |&literal: &Term| {
        matches!(*algebra.node(literal), TermKind::Matches(..) | TermKind::Format(_))
    };
    if case.size.max != Some(0) && !case.literals.iter().any(has_automaton) {
        // Only lists exclude strings here, and no list holds all the strings of some length.
        return Ok(true);
    }
    // The sure strings are tried first because they are remembered, and will be needed anyway.
    if let Scalars::Strings(sure) = &*algebra.scalars(case)?
        && sure.has_string(algebra.allowance())?
    {
        return Ok(true);
    }
    string_set(algebra, case, Certainty::Possible)?.has_string(algebra.allowance())
}

/// Whether a string satisfies an atom, if that can be decided.
pub(super) fn satisfies(text: &str, atom: &TermKind) -> Option<bool> {
    let length = || text.chars().count() as u64;
    match atom {
        TermKind::AtLeast(count) => Some(length() >= *count),
        TermKind::Matches(_, dfa) => Some(dfa.matches(text)),
        TermKind::Format(name) => {
            let format = StringFormat::named(name)?;
            let fits = format.max_length().is_none_or(|max| length() <= max);
            if fits && format.valid().matches(text) {
                Some(true)
            } else if format.possible().matches(text) {
                None
            } else {
                Some(false)
            }
        }
        _ => None,
    }
}
