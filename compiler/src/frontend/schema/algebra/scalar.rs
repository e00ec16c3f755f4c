//! The values of a scalar case, as a list or an automaton.
//!
//! A format is known only from both sides, and a number has a bounded count of digits. So
//! [`Algebra::scalars`] gives values that are surely in the case, while
//! [`Algebra::scalar_inhabited`] says no only if the case is surely empty.

use super::evaluate::holds;
use super::{Algebra, Case, Node, Result, Term, Type};
use crate::grammar::Bounds;
use crate::json::{Decimal, Kind};
use crate::regular::{Budget, Dfa, Dialect, Numbers, Regex, StringFormat};
use std::ops::{Bound, RangeBounds};
use std::rc::Rc;

/// Integers with more digits than this may not be exact as `f64`.
const EXACT_DIGITS: i64 = 15;
/// A greater bound on length is not used to find that a pattern has only a few strings.
const MAX_LISTED_LENGTH: u64 = 100;

/// The values of a scalar [`Case`], apart from its [`Node::Opaque`] literals.
pub enum Scalars {
    Listed(Vec<Kind>),
    /// The strings that the automaton accepts, within the bounds on their length.
    Strings(Dfa, Bounds),
    /// The plain decimals that the automaton accepts.
    Numbers(Dfa),
}

/// Which way to err where an atom is not decided exactly.
#[derive(Clone, Copy, PartialEq)]
enum Side {
    Sure,
    Possible,
}

impl Algebra<'_> {
    pub fn scalars(&mut self, case: &Case) -> Result<Rc<Scalars>> {
        if let Some(scalars) = case.scalars.get() {
            return Ok(Rc::clone(scalars));
        }
        let scalars = if let Some(values) = self.filter_list(case, Side::Sure)? {
            Scalars::Listed(values)
        } else if case.kind == Type::String {
            let (dfa, length) = self.strings(case, Side::Sure)?;
            Scalars::Strings(dfa, length)
        } else {
            let mut dfa = Dfa::none();
            for range in self.ranges(case) {
                let part = spell_numbers(range, self.budget())?;
                self.spend(part.states() + dfa.states())?;
                dfa = if dfa.is_empty() { part } else { dfa.or(&part, self.budget())? };
            }
            Scalars::Numbers(dfa)
        };
        Ok(Rc::clone(case.scalars.get_or_init(|| Rc::new(scalars))))
    }

    pub(super) fn scalar_inhabited(&mut self, case: &Case) -> Result<bool> {
        match self.try_scalar_inhabited(case) {
            Err(error) if error.code() == "pattern-too-large" => Ok(true),
            result => result,
        }
    }

    fn try_scalar_inhabited(&mut self, case: &Case) -> Result<bool> {
        if let Some(values) = self.filter_list(case, Side::Possible)? {
            return Ok(!values.is_empty());
        }
        if case.kind == Type::Number {
            let verdicts: Vec<_> = self.ranges(case).iter().map(evidently_inhabited).collect();
            return Ok(verdicts.contains(&Some(true))
                || verdicts.contains(&None)
                    && matches!(&*self.scalars(case)?, Scalars::Numbers(dfa) if !dfa.is_empty()));
        }
        let is_regular = |&l: &Term| matches!(*self.node(l), Node::Matches(..) | Node::Format(_));
        if case.size.max != Some(0) && !case.literals.iter().any(is_regular) {
            // No list of excluded strings is long enough to use up a length.
            return Ok(true);
        }
        let budget = self.budget();
        let any_within = |dfa: &Dfa, Bounds { min, max }| dfa.has_length(min, max, budget);
        if let Scalars::Strings(dfa, length) = &*self.scalars(case)?
            && any_within(dfa, *length)?
        {
            return Ok(true);
        }
        let (dfa, length) = self.strings(case, Side::Possible)?;
        any_within(&dfa, length)
    }

    /// The values of a case that is limited to a list.
    fn filter_list(&mut self, case: &Case, side: Side) -> Result<Option<Vec<Kind>>> {
        let lists = case.literals.iter().filter_map(|&literal| self.listed(literal));
        let mut values = match (lists.min_by_key(|list| list.len()), case.kind) {
            (Some(list), _) => list.to_vec(),
            (None, Type::Null) => vec![Kind::Null],
            (None, Type::Boolean) => vec![Kind::Bool(false), Kind::Bool(true)],
            (None, _) => return Ok(None),
        };
        for &literal in &case.literals {
            self.spend(values.len())?;
            let atom = self.node(literal);
            let undecided = side == Side::Possible || matches!(*atom, Node::Opaque(_));
            values.retain(|v| holds(&atom, v).map_or(undecided, |h| h == literal.is_positive()));
        }
        Ok(Some(values))
    }

    fn strings(&mut self, case: &Case, side: Side) -> Result<(Dfa, Bounds)> {
        let (mut dfa, mut length, mut excluded) = (Dfa::any(), case.size, Vec::new());
        for &literal in &case.literals {
            let (atom, positive) = (self.node(literal), literal.is_positive());
            let language = match &*atom {
                Node::Matches(_, language) => language,
                Node::Format(name) => {
                    let Some(format) = StringFormat::named(name) else { continue };
                    match (side == Side::Sure, positive, format.max_length()) {
                        (true, true, max) => {
                            length.max = length.max.into_iter().chain(max).min();
                            format.valid()
                        }
                        (false, false, None) => format.valid(),
                        (false, false, Some(_)) => continue,
                        _ => format.possible(),
                    }
                }
                Node::Among(_) => {
                    excluded.push(atom);
                    continue;
                }
                _ => continue,
            };
            dfa = self.narrow(&dfa, language, positive)?;
        }
        let words = excluded.iter().flat_map(|atom| strings_in(atom));
        let words: Vec<&str> = words.filter(|word| dfa.matches(word)).collect();
        if !words.is_empty() {
            dfa = self.narrow(&dfa, &Dfa::words(words), false)?;
        }
        if length.max.is_some_and(|max| max < length.min) {
            return Ok((Dfa::none(), case.size));
        }
        Ok((dfa, length))
    }

    /// The words of `dfa` that are in `language`, or that are not unless `inside`.
    fn narrow(&mut self, dfa: &Dfa, language: &Dfa, inside: bool) -> Result<Dfa> {
        let narrowed = match (dfa.is_any(), inside) {
            (true, true) => return Ok(language.clone()),
            (true, false) => language.not(),
            (false, true) => dfa.and(language, self.budget())?,
            (false, false) => dfa.minus(language, self.budget())?,
        };
        // A state of an automaton costs about as much as ten steps on terms.
        self.spend(10 * (dfa.states() + narrowed.states()))?;
        Ok(narrowed)
    }

    /// A numeric case as ranges, cut at the numbers that it excludes.
    fn ranges(&self, case: &Case) -> Vec<Numbers> {
        let mut range = Numbers { fraction: true, ..Numbers::default() };
        // A bound is a limit and whether it lies just past that limit.
        let (mut lower, mut upper, mut holes) = (None, None, Vec::new());
        for &literal in &case.literals {
            match (&*self.node(literal), literal.is_positive()) {
                (Node::Integer, true) => range.fraction = false,
                (Node::Integer, false) => range.not_multiple_of.push(1.into()),
                (Node::MultipleOf(step), true) => range.multiple_of.push(step.clone()),
                (Node::MultipleOf(step), false) => range.not_multiple_of.push(step.clone()),
                (Node::Above { limit, or_equal }, positive) => {
                    let bound = Some((limit.clone(), !or_equal));
                    if positive {
                        lower = lower.max(bound);
                    } else if upper.is_none() || bound < upper {
                        upper = bound;
                    }
                }
                (Node::Among(values), _) => holes.extend(values.iter().filter_map(|value| {
                    if let Kind::Number(number) = value { Some(number.clone()) } else { None }
                })),
                _ => {}
            }
        }
        holes.sort_unstable();
        let mut ranges = Vec::new();
        for hole in holes.into_iter().map(Some).chain([None]) {
            let end = upper.iter().cloned().chain(hole.clone().map(|hole| (hole, false))).min();
            if end.is_none() || lower < end {
                let bound = |bound: Option<(Decimal, bool)>, included_if_past| match bound {
                    Some((limit, past)) if past == included_if_past => Bound::Included(limit),
                    Some((limit, _)) => Bound::Excluded(limit),
                    None => Bound::Unbounded,
                };
                let (lower, upper) = (bound(lower.clone(), false), bound(end, true));
                ranges.push(Numbers { lower, upper, ..range.clone() });
            }
            lower = lower.max(hole.map(|hole| (hole, true)));
        }
        ranges
    }

    /// The strings of `dfa` within the bounds, if they are at most `limit` in number.
    fn list_strings(
        &mut self,
        dfa: &Dfa,
        length: Bounds,
        limit: usize,
    ) -> Result<Option<Vec<Kind>>> {
        let mut words = dfa.list(limit);
        if let (None, Some(max @ ..=MAX_LISTED_LENGTH)) = (&words, length.max) {
            let budget = self.budget();
            let within =
                Regex::parse(&format!("[^]{{{},{max}}}", length.min), Dialect::Ecma, budget)?;
            words = match within.whole(budget).and_then(|within| self.narrow(dfa, &within, true)) {
                Err(error) if error.code() == "pattern-too-large" => None,
                narrowed => narrowed?.list(limit),
            };
        }
        Ok(words.map(|words| words.into_iter().map(|word| Kind::String(word.into())).collect()))
    }

    /// All the values of `term`, if they are scalars and at most `limit` in number.
    pub(super) fn enumerate(&mut self, term: Term, limit: usize) -> Result<Option<Vec<Kind>>> {
        let mut values = Vec::new();
        for kind in Type::ALL.into_iter().rev() {
            if !kind.is_scalar() && self.project(term, kind)? != Term::FALSE {
                return Ok(None);
            }
            for case in self.all_cases(term, kind)? {
                let scalars = match self.scalars(&case) {
                    Err(error) if error.code() == "pattern-too-large" => return Ok(None),
                    scalars => scalars?,
                };
                let listed = match &*scalars {
                    Scalars::Listed(listed) => Some(listed.clone()),
                    Scalars::Strings(dfa, length) => self.list_strings(dfa, *length, limit)?,
                    Scalars::Numbers(dfa) => dfa.list(limit).and_then(|texts| {
                        texts.iter().map(|text| Decimal::parse(text).map(Kind::Number)).collect()
                    }),
                };
                let Some(listed) = listed else { return Ok(None) };
                values.extend(listed);
            }
        }
        values.sort_unstable();
        values.dedup();
        if values.len() > limit {
            return Ok(None);
        }
        // An automaton lists the numbers of bounded length, and there may be longer ones.
        let listed = self.among(values.iter().cloned());
        let rest = self.and(&[term, !listed]);
        Ok(self.all_cases(rest, Type::Number)?.is_empty().then_some(values))
    }
}

/// The spellings of a range. Readers take `-0`, and whatever does not fit 64 bits, for a float. So
/// an integer is never the first, and is the second only if a bound says so.
pub fn spell_numbers(mut range: Numbers, budget: Budget<'_>) -> Result<Dfa> {
    if range.fraction {
        return range.dfa(budget);
    }
    let (least, most) = (Decimal::from(i64::MIN), Decimal::new(false, &u64::MAX.to_string(), 0));
    let bounds = (range.lower.clone(), range.upper.clone());
    if range.lower == Bound::Unbounded && bounds.contains(&least) {
        range.lower = Bound::Included(least);
    }
    if range.upper == Bound::Unbounded && bounds.contains(&most) {
        range.upper = Bound::Included(most);
    }
    let dfa = range.dfa(budget)?;
    if dfa.matches("-0") { dfa.minus(&Dfa::words(["-0"]), budget) } else { Ok(dfa) }
}

fn strings_in(atom: &Node) -> impl Iterator<Item = &str> {
    let values: &[Kind] = if let Node::Among(values) = atom { values } else { &[] };
    values
        .iter()
        .filter_map(|value| if let Kind::String(text) = value { Some(&**text) } else { None })
}

/// Whether a non-empty interval may hold one of its numbers, or `None` if its automaton can tell.
fn evidently_inhabited(range: &Numbers) -> Option<bool> {
    let one = Decimal::from(1);
    let mut steps = range.multiple_of.iter().chain((!range.fraction).then_some(&one));
    let forbidden =
        |number: &Decimal| range.not_multiple_of.iter().any(|n| number.is_multiple_of(n));
    if steps.clone().any(forbidden) {
        return Some(false);
    }
    let is_small = |bound: &Bound<Decimal>| match bound {
        Bound::Included(limit) | Bound::Excluded(limit) => limit.magnitude() <= EXACT_DIGITS,
        Bound::Unbounded => false,
    };
    match (&range.lower, &range.upper) {
        (Bound::Included(only), Bound::Included(same)) if only == same => {
            Some(steps.all(|step| only.is_multiple_of(step)) && !forbidden(only))
        }
        (lower, upper) if steps.next().is_some() && is_small(lower) && is_small(upper) => None,
        _ => Some(true),
    }
}
