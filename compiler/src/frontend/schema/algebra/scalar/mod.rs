//! The values of a case of scalars, as a list or an automaton.
//!
//! A case with an `enum`, or of Booleans or null, is a list that each literal filters. Any other is
//! an automaton: over the characters of its [`strings`], or over the digits of its [`numbers`].
//!
//! Neither is always exact. A format has one automaton for the strings that surely have it and
//! another for those that may, and an automaton of numbers bounds their digits. So there are two
//! questions, which err in opposite ways: [`sure_values`] gives only values that are in the case,
//! and [`may_have_value`] says no only if there is none.

mod enumerate;
mod numbers;
mod strings;

pub use enumerate::enumerate;
pub use numbers::decimal_numerals;
pub use strings::StringSet;

use super::{Algebra, Result, TermKind, Type, ValueCase};
use crate::base::Code;
use crate::frontend::regular::Dfa;
use sgc_spec::json::ValueKind;

/// The values of a scalar [`ValueCase`], apart from its [`TermKind::Opaque`] literals.
pub enum Scalars {
    Listed(Vec<ValueKind>),
    Strings(StringSet),
    /// The numbers whose [decimal numerals](decimal_numerals) the automaton accepts.
    Numbers(Dfa),
}

/// Which values are wanted where an atom cannot be decided exactly.
#[derive(Clone, Copy, PartialEq)]
enum Certainty {
    /// Only those that are surely in the case.
    Sure,
    /// All that may be in the case.
    Possible,
}

/// The values that are surely in a case. [`Algebra::scalars`] remembers the result.
pub(super) fn sure_values(algebra: &mut Algebra<'_>, case: &ValueCase) -> Result<Scalars> {
    if let Some(values) = listed_values(algebra, case, Certainty::Sure)? {
        Ok(Scalars::Listed(values))
    } else if case.kind == Type::String {
        strings::string_set(algebra, case, Certainty::Sure).map(Scalars::Strings)
    } else {
        numbers::automaton(algebra, case).map(Scalars::Numbers)
    }
}

/// False only if a case is surely empty.
pub(super) fn may_have_value(algebra: &mut Algebra<'_>, case: &ValueCase) -> Result<bool> {
    let answer = if let Some(values) = listed_values(algebra, case, Certainty::Possible)? {
        Ok(!values.is_empty())
    } else if case.kind == Type::String {
        strings::may_have_string(algebra, case)
    } else {
        numbers::may_have_number(algebra, case)
    };
    match answer {
        Err(error) if error.kind() == Code::PatternTooLarge => Ok(true),
        answer => answer,
    }
}

/// The values of a case, if a list or its type limits it to a few.
fn listed_values(
    algebra: &mut Algebra<'_>,
    case: &ValueCase,
    certainty: Certainty,
) -> Result<Option<Vec<ValueKind>>> {
    let mut values = match (algebra.shortest_list(&case.literals), case.kind) {
        (Some(list), _) => list.to_vec(),
        (None, Type::Null) => vec![ValueKind::Null],
        (None, Type::Boolean) => vec![ValueKind::Bool(false), ValueKind::Bool(true)],
        (None, _) => return Ok(None),
    };
    for &literal in &case.literals {
        algebra.spend(values.len())?;
        let atom = algebra.node(literal);
        let keeps_undecided =
            certainty == Certainty::Possible || matches!(*atom, TermKind::Opaque(_));
        values.retain(|value| match satisfies(value, &atom) {
            Some(truth) => truth == literal.is_positive(),
            None => keeps_undecided,
        });
    }
    Ok(Some(values))
}

/// Whether a scalar satisfies an atom of its type, if that can be decided.
pub(super) fn satisfies(value: &ValueKind, atom: &TermKind) -> Option<bool> {
    match (atom, value) {
        (TermKind::Among(values), _) => Some(values.binary_search(value).is_ok()),
        (_, ValueKind::Number(number)) => numbers::satisfies(number, atom),
        (_, ValueKind::String(text)) => strings::satisfies(text, atom),
        _ => None,
    }
}
