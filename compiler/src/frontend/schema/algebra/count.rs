//! Counts the values of a term, for keys and items that have to differ.
//!
//! A count is a lower bound that stops at [`PLENTY`]. It is exact for a list of scalars. An array or
//! object is counted along a few paths through its layout, each of another size.

use super::{
    Algebra, ProofPart, Result, Scalars, SlotKey, StringSet, Term, TermKind, Type, ValueCase,
    equal_groups,
};
use crate::base::grammar::collection::MAX_STEPS_TO_LOOP;
use crate::base::grammar::{Bounds, RangeSet};
use crate::base::{Allowance, Code, Interrupt, Limits};
use crate::frontend::regular::{Dfa, Regex, RegexDialect};
use rustc_hash::FxHashMap;
use sgc_spec::json::ValueKind;
use std::rc::Rc;
use std::sync::LazyLock;

/// More values than this are not counted.
pub const PLENTY: u64 = 1 << 20;
/// How many arrays and objects deep values are counted. Anything deeper counts as one value.
const MAX_DEPTH: usize = 3;
/// How many sizes of an array or object are counted.
const MAX_SIZES: usize = 8;
/// The longest texts that are counted.
const MAX_COUNTED_LENGTH: u64 = 1_000;
/// The characters that a loop must have for its strings to be [endless](Algebra::is_endless).
const MIN_LOOP_CHARS: u64 = 10;

/// One numeral for each of many numbers. With at most 15 significant digits, no two are one `f64`.
static DISTINCT_NUMERALS: LazyLock<Dfa> = LazyLock::new(|| {
    let pattern = concat!(
        r"0|-?[1-9][0-9]{0,14}0{0,5}|-?(0|[1-9][0-9]{0,4})\.[0-9]{0,9}[1-9]",
        r"|-?[1-9][0-9]{5,9}\.[0-9]{0,4}[1-9]|-?[1-9][0-9]{10,12}\.[0-9]?[1-9]",
    );
    let (limits, interrupt) = (Limits::default(), Interrupt::default());
    let allowance = Allowance::new(&limits, &interrupt);
    let regex = Regex::parse(pattern, RegexDialect::Ecma, allowance);
    regex.and_then(|regex| regex.whole(allowance)).expect("the pattern is small")
});

impl Algebra<'_> {
    /// At least how many values `term` has.
    pub fn count_values(&mut self, term: Term) -> Result<u64> {
        self.count_to_depth(term, MAX_DEPTH)
    }

    /// At least how many values `term` has once their opening quote or bracket is written, or in all
    /// if none has one.
    pub fn count_opened_values(&mut self, term: Term) -> Result<u64> {
        let mut fewest = self.count_values(term)?;
        for kind in [Type::String, Type::Array, Type::Object] {
            if !self.all_cases(term, kind)?.is_empty() {
                // The quote of a first key leaves out the empty object.
                let count = self.count_of_type(term, kind, MAX_DEPTH)?;
                fewest = fewest.min(count.saturating_sub(1));
            }
        }
        Ok(fewest)
    }

    /// The values of `term`, sorted, if it is a list of scalars.
    pub fn constants_in_full(&mut self, term: Term) -> Result<Option<Vec<ValueKind>>> {
        let mut values = Vec::new();
        for kind in Type::ALL.into_iter().rev() {
            for case in self.all_cases(term, kind)? {
                let is_list = matches!(kind, Type::Boolean | Type::Null)
                    || (kind.is_scalar() && self.shortest_list(&case.literals).is_some());
                if !is_list {
                    return Ok(None);
                }
                if let Scalars::Listed(listed) = &*self.scalars(&case)? {
                    values.extend_from_slice(listed);
                }
            }
        }
        values.sort_unstable();
        values.dedup();
        Ok(Some(values))
    }

    /// Whether `term` has only strings, all of which can go on for ever in many ways, wherever they
    /// stand.
    pub fn is_endless(&mut self, term: Term) -> Result<bool> {
        for kind in Type::ALL.into_iter().rev() {
            for case in self.all_cases(term, kind)? {
                if kind != Type::String {
                    return Ok(false);
                }
                match self.scalars_if_small(&case)?.as_deref() {
                    Some(Scalars::Strings(StringSet { dfa, length }))
                        if length.max.is_none() && always_nears_loop(dfa) => {}
                    _ => return Ok(false),
                }
            }
        }
        Ok(true)
    }

    fn scalars_if_small(&mut self, case: &ValueCase) -> Result<Option<Rc<Scalars>>> {
        match self.scalars(case) {
            Err(error) if error.kind() == Code::PatternTooLarge => Ok(None),
            scalars => scalars.map(Some),
        }
    }

    fn count_to_depth(&mut self, term: Term, depth: usize) -> Result<u64> {
        let mut count = 0;
        for kind in Type::ALL {
            count += self.count_of_type(term, kind, depth)?;
            if count >= PLENTY {
                return Ok(PLENTY);
            }
        }
        Ok(count)
    }

    fn count_of_type(&mut self, term: Term, kind: Type, depth: usize) -> Result<u64> {
        if !kind.is_scalar() {
            return self.count_containers(term, kind, depth);
        }
        // Cases may overlap, so only their lists are added up.
        let mut most = 0;
        let mut listed = Vec::new();
        for case in self.all_cases(term, kind)? {
            match self.scalars_if_small(&case)?.as_deref() {
                Some(Scalars::Listed(values)) => listed.extend_from_slice(values),
                Some(Scalars::Strings(set)) => {
                    most = most.max(self.count_texts(&set.dfa, set.length)?)
                }
                Some(Scalars::Numbers(dfa)) => most = most.max(self.count_numbers(dfa)?),
                None => most = most.max(1),
            }
        }
        listed.sort_unstable();
        listed.dedup();
        Ok(most.max(equal_groups(&listed).count() as u64))
    }

    fn count_numbers(&mut self, numerals: &Dfa) -> Result<u64> {
        match numerals.and(&DISTINCT_NUMERALS, self.allowance()) {
            Ok(distinct) => {
                let count = self.count_texts(&distinct, Bounds { min: 0, max: None })?;
                Ok(count.max((!numerals.is_empty()).into()))
            }
            Err(error) if error.kind() == Code::PatternTooLarge => Ok(1),
            Err(error) => Err(error),
        }
    }

    /// Counts the paths of each length through `dfa`.
    fn count_texts(&mut self, dfa: &Dfa, length: Bounds) -> Result<u64> {
        if length.min > MAX_COUNTED_LENGTH {
            return Ok(if dfa.is_any() { PLENTY } else { 1 });
        }
        let mut count = 0;
        let mut paths = vec![(0, 1u64)];
        for characters in 0..=length.max.unwrap_or(u64::MAX).min(MAX_COUNTED_LENGTH) {
            let mut longer = FxHashMap::<u32, u64>::default();
            for (state, ways) in paths {
                self.spend(1 + dfa.edges(state).len())?;
                if characters >= length.min && dfa.is_accepting(state) {
                    count += ways;
                }
                for (set, target) in dfa.edges(state) {
                    let total = longer.entry(*target).or_default();
                    *total = (*total + ways * set.count()).min(PLENTY);
                }
            }
            paths = longer.into_iter().collect();
            if count >= PLENTY || paths.is_empty() {
                break;
            }
        }
        Ok(count.min(PLENTY))
    }

    fn count_containers(&mut self, term: Term, kind: Type, depth: usize) -> Result<u64> {
        let formula = self.project(term, kind)?;
        let mut count = 0;
        let mut min_size = 0;
        for _ in 0..MAX_SIZES {
            let is_large_enough = self.atom(TermKind::AtLeast(min_size));
            let sized = self.and(&[formula, is_large_enough]);
            let sized = self.typed(kind, sized);
            let Some(proof) = self.prove(sized)? else { break };
            if depth == 0 {
                return Ok(1);
            }
            let layout = self.layout(&proof.case)?;
            count += self.count_along(&proof.parts, layout.undecided.is_empty(), depth - 1)?;
            let has_every_size = kind == Type::Array
                && proof.case.size.max.is_none()
                && layout.conditions == Term::TRUE
                && layout.undecided.is_empty()
                && layout.tally.is_none()
                && proof.parts.len() > layout.slots.len();
            if count >= PLENTY || has_every_size {
                return Ok(PLENTY);
            }
            min_size = proof.parts.len().max(min_size as usize) as u64 + 1;
        }
        Ok(count)
    }

    /// Counts the values that have these `parts`. If they are not `independent`, as under
    /// `uniqueItems`, only the last is varied, and it may be none of the others.
    fn count_along(&mut self, parts: &[ProofPart], independent: bool, depth: usize) -> Result<u64> {
        if let Some(last) = parts.last().filter(|_| !independent) {
            let others = parts.len() as u64 - 1;
            return Ok(self.count_to_depth(last.value, depth)?.saturating_sub(others));
        }
        let mut product = 1;
        let mut classes = Vec::new();
        for part in parts {
            product = PLENTY.min(product * self.count_to_depth(part.value, depth)?);
            if let SlotKey::Class(keys) = part.key {
                classes.push(keys);
            }
        }
        // With two undeclared keys, one object would be counted once for each of their orders.
        if let [keys] = classes[..] {
            product *= self.count_of_type(keys, Type::String, 0)?;
        }
        Ok(product)
    }
}

/// Whether a few plain characters lead from every state to one that accepts, and loops on many.
fn always_nears_loop(dfa: &Dfa) -> bool {
    let plain = RangeSet::new([(0x20, 0x7E)]).minus(&RangeSet::of_chars("\"\\"));
    let states = || 0..dfa.states() as u32;
    let has_plain_edge = |state: u32, fewest: u64, leads_on: &dyn Fn(u32) -> bool| {
        let mut edges = dfa.edges(state).iter();
        edges.any(|(set, target)| leads_on(*target) && set.intersect(&plain).count() >= fewest)
    };
    let loops = |state| has_plain_edge(state, MIN_LOOP_CHARS, &|target| target == state);
    let mut is_near: Vec<_> =
        states().map(|state| dfa.is_accepting(state) && loops(state)).collect();
    for _ in 0..MAX_STEPS_TO_LOOP {
        if is_near.iter().all(|&is_near| is_near) {
            break;
        }
        let nears = |state: u32| has_plain_edge(state, 1, &|target| is_near[target as usize]);
        is_near = states().map(|state| is_near[state as usize] || nears(state)).collect();
    }
    is_near.iter().all(|&is_near| is_near)
}
