//! Lists all the values of a term that has only a few, such as the integers from 1 to 5 or the
//! strings that match `^[ab]$`.

use super::{Scalars, StringSet, strings};
use crate::base::Code;
use crate::frontend::regular::{Dfa, Regex, RegexDialect};
use crate::frontend::schema::algebra::{Algebra, Result, Term, Type, ValueCase};
use sgc_spec::json::{Decimal, ValueKind};

/// The greatest `maxLength` that is built into an automaton to see whether few strings are left.
/// That takes a copy of the automaton for each character, and a greater length seldom leaves few.
const MAX_LISTED_LENGTH: u64 = 100;

/// All the values of `term`, sorted, if they are scalars and at most `limit` in number.
pub fn enumerate(
    algebra: &mut Algebra<'_>,
    term: Term,
    limit: usize,
) -> Result<Option<Vec<ValueKind>>> {
    let mut values = Vec::new();
    // Arrays and objects go first, since either of them settles the answer.
    for kind in Type::ALL.into_iter().rev() {
        if !kind.is_scalar() && algebra.project(term, kind)? != Term::FALSE {
            return Ok(None);
        }
        for case in algebra.all_cases(term, kind)? {
            match list_case(algebra, &case, limit)? {
                Some(listed) => values.extend(listed),
                None => return Ok(None),
            }
        }
    }
    values.sort_unstable();
    values.dedup();
    if values.len() > limit {
        return Ok(None);
    }
    // An automaton holds only the numbers with a bounded count of digits, so there may be others.
    let listed = algebra.among(values.iter().cloned());
    let unlisted = algebra.and(&[term, !listed]);
    let is_complete = algebra.all_cases(unlisted, Type::Number)?.is_empty();
    Ok(is_complete.then_some(values))
}

fn list_case(
    algebra: &mut Algebra<'_>,
    case: &ValueCase,
    limit: usize,
) -> Result<Option<Vec<ValueKind>>> {
    let scalars = match algebra.scalars(case) {
        Err(error) if error.kind() == Code::PatternTooLarge => return Ok(None),
        scalars => scalars?,
    };
    match &*scalars {
        Scalars::Listed(values) => Ok(Some(values.clone())),
        Scalars::Numbers(dfa) => Ok(list_numbers(dfa, limit)),
        Scalars::Strings(set) => {
            let Some(texts) = list_strings(algebra, set, limit)? else { return Ok(None) };
            Ok(Some(texts.into_iter().map(|text| ValueKind::String(text.into())).collect()))
        }
    }
}

fn list_numbers(dfa: &Dfa, limit: usize) -> Option<Vec<ValueKind>> {
    let numerals = dfa.list(limit)?;
    numerals.iter().map(|numeral| Decimal::parse(numeral).map(ValueKind::Number)).collect()
}

/// A list of at most `limit` strings that includes all those of `set`, if there is one.
fn list_strings(
    algebra: &mut Algebra<'_>,
    set: &StringSet,
    limit: usize,
) -> Result<Option<Vec<String>>> {
    if let Some(texts) = set.dfa.list(limit) {
        return Ok(Some(texts));
    }
    let Some(max @ ..=MAX_LISTED_LENGTH) = set.length.max else { return Ok(None) };
    let allowance = algebra.allowance();
    let pattern = format!("[^]{{{},{max}}}", set.length.min);
    let of_length = Regex::parse(&pattern, RegexDialect::Ecma, allowance)?.whole(allowance);
    match of_length.and_then(|of_length| strings::intersect(algebra, &set.dfa, &of_length)) {
        Err(error) if error.kind() == Code::PatternTooLarge => Ok(None),
        bounded => Ok(bounded?.list(limit)),
    }
}
