//! The numbers of a case, as intervals and as an automaton over their decimal numerals.
//!
//! The bounds of a case give one interval, which is cut at each number that the case excludes.
//! `>= 0`, `<= 9` and `not 5` give `[0, 5)` and `(5, 9]`.
//!
//! The automaton is the algebra's only means to tell whether an interval holds a multiple of some
//! numbers and of none of some others. That is why numerals are made here and not in `spell`.

use super::Scalars;
use crate::base::Allowance;
use crate::frontend::regular::{Dfa, Numbers};
use crate::frontend::schema::algebra::{Algebra, Result, TermKind, ValueCase};
use sgc_spec::json::{Decimal, ValueKind};
use std::ops::{Bound, RangeBounds};

/// An `f64` holds every integer of up to this many digits. Between bounds that short an automaton
/// leaves out no multiple, so an empty automaton proves that there is none.
const EXACT_DIGITS: i64 = 15;

/// A place on the number line, just before or just after a number. Cuts compare by that place.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct NumberCut {
    number: Decimal,
    is_after: bool,
}

/// The numerals of a case of numbers that no list limits.
pub(super) fn automaton(algebra: &mut Algebra<'_>, case: &ValueCase) -> Result<Dfa> {
    let mut dfa = Dfa::none();
    for interval in intervals(algebra, case) {
        let part = decimal_numerals(interval, algebra.allowance())?;
        algebra.spend(part.states() + dfa.states())?;
        dfa = dfa.or(&part, algebra.allowance())?;
    }
    Ok(dfa)
}

/// The decimal numerals of a set of numbers, with no exponent.
///
/// Readers take `-0` for a float, and likewise whatever does not fit 64 bits. So an integer is never
/// written `-0`, and it passes 64 bits only where a bound of the set does.
pub fn decimal_numerals(mut numbers: Numbers, allowance: Allowance<'_>) -> Result<Dfa> {
    if numbers.fraction {
        return numbers.dfa(allowance);
    }
    let least = Decimal::from(i64::MIN);
    let greatest = Decimal::new(false, &u64::MAX.to_string(), 0);
    let stated_bounds = (numbers.lower.clone(), numbers.upper.clone());
    if numbers.lower == Bound::Unbounded && stated_bounds.contains(&least) {
        numbers.lower = Bound::Included(least);
    }
    if numbers.upper == Bound::Unbounded && stated_bounds.contains(&greatest) {
        numbers.upper = Bound::Included(greatest);
    }
    let dfa = numbers.dfa(allowance)?;
    if dfa.matches("-0") { dfa.minus(&Dfa::words(["-0"]), allowance) } else { Ok(dfa) }
}

/// The intervals of a case that are not empty, in order, each with the case's divisors.
fn intervals(algebra: &Algebra<'_>, case: &ValueCase) -> Vec<Numbers> {
    let mut unbounded = Numbers { fraction: true, ..Numbers::default() };
    let mut lower: Option<NumberCut> = None;
    let mut upper: Option<NumberCut> = None;
    let mut excluded = Vec::new();
    for &literal in &case.literals {
        match (&*algebra.node(literal), literal.is_positive()) {
            (TermKind::Integer, true) => unbounded.fraction = false,
            (TermKind::Integer, false) => unbounded.not_multiple_of.push(1.into()),
            (TermKind::MultipleOf(step), true) => unbounded.multiple_of.push(step.clone()),
            (TermKind::MultipleOf(step), false) => unbounded.not_multiple_of.push(step.clone()),
            (TermKind::Above { limit, or_equal }, is_lower) => {
                let cut = NumberCut { number: limit.clone(), is_after: !or_equal };
                if is_lower {
                    lower = lower.max(Some(cut));
                } else {
                    upper = Some(tighter_upper(upper, cut));
                }
            }
            (TermKind::Among(values), _) => excluded.extend(values.iter().filter_map(as_number)),
            _ => {}
        }
    }
    excluded.sort_unstable();
    let mut intervals = Vec::new();
    for number in excluded {
        let before = NumberCut { number: number.clone(), is_after: false };
        let end = tighter_upper(upper.clone(), before);
        intervals.extend(between(&unbounded, lower.clone(), Some(end)));
        lower = lower.max(Some(NumberCut { number, is_after: true }));
    }
    intervals.extend(between(&unbounded, lower, upper));
    intervals
}

fn as_number(value: &ValueKind) -> Option<Decimal> {
    match value {
        ValueKind::Number(number) => Some(number.clone()),
        _ => None,
    }
}

fn tighter_upper(upper: Option<NumberCut>, cut: NumberCut) -> NumberCut {
    match upper {
        Some(upper) => upper.min(cut),
        None => cut,
    }
}

/// `numbers` with two cuts as its bounds, unless nothing lies between them.
fn between(
    numbers: &Numbers,
    lower: Option<NumberCut>,
    upper: Option<NumberCut>,
) -> Option<Numbers> {
    if upper.is_some() && lower >= upper {
        return None;
    }
    let lower = match lower {
        Some(NumberCut { number, is_after: false }) => Bound::Included(number),
        Some(NumberCut { number, is_after: true }) => Bound::Excluded(number),
        None => Bound::Unbounded,
    };
    let upper = match upper {
        Some(NumberCut { number, is_after: false }) => Bound::Excluded(number),
        Some(NumberCut { number, is_after: true }) => Bound::Included(number),
        None => Bound::Unbounded,
    };
    Some(Numbers { lower, upper, ..numbers.clone() })
}

/// False only if a case of numbers that no list limits is surely empty.
pub(super) fn may_have_number(algebra: &mut Algebra<'_>, case: &ValueCase) -> Result<bool> {
    let mut needs_automaton = false;
    for interval in intervals(algebra, case) {
        match evident_answer(&interval) {
            Some(true) => return Ok(true),
            Some(false) => {}
            None => needs_automaton = true,
        }
    }
    if !needs_automaton {
        return Ok(false);
    }
    Ok(matches!(&*algebra.scalars(case)?, Scalars::Numbers(dfa) if !dfa.is_empty()))
}

/// Whether an interval may hold a number that suits its divisors, or `None` if its automaton has to
/// tell.
fn evident_answer(interval: &Numbers) -> Option<bool> {
    let one = Decimal::from(1);
    let mut divisors: Vec<&Decimal> = interval.multiple_of.iter().collect();
    if !interval.fraction {
        divisors.push(&one);
    }
    let is_forbidden = |number: &Decimal| {
        interval.not_multiple_of.iter().any(|forbidden| number.is_multiple_of(forbidden))
    };
    if divisors.iter().any(|divisor| is_forbidden(divisor)) {
        return Some(false);
    }
    if let (Bound::Included(only), Bound::Included(upper)) = (&interval.lower, &interval.upper)
        && only == upper
    {
        let is_multiple = divisors.iter().all(|divisor| only.is_multiple_of(divisor));
        return Some(is_multiple && !is_forbidden(only));
    }
    if !divisors.is_empty() && is_short(&interval.lower) && is_short(&interval.upper) {
        return None;
    }
    Some(true)
}

fn is_short(bound: &Bound<Decimal>) -> bool {
    match bound {
        Bound::Included(limit) | Bound::Excluded(limit) => limit.magnitude() <= EXACT_DIGITS,
        Bound::Unbounded => false,
    }
}

/// Whether a number satisfies an atom, if that can be decided.
pub(super) fn satisfies(number: &Decimal, atom: &TermKind) -> Option<bool> {
    match atom {
        TermKind::Integer => Some(number.is_integer()),
        TermKind::Above { limit, or_equal: true } => Some(number >= limit),
        TermKind::Above { limit, or_equal: false } => Some(number > limit),
        TermKind::MultipleOf(step) => Some(number.is_multiple_of(step)),
        _ => None,
    }
}
