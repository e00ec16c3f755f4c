//! Takes a large count out of a pattern where it only limits the length of the text.
//!
//! `^[a-z]{1,500}$` has 501 states. `^[a-z]*$` has one, and together with a length of 1 to 500 it
//! says the same. The back end enforces a length with a counter, which costs no states.

use super::Regex;
use super::tree::{Lookaround, RegexNode};
use crate::base::Allowance;
use crate::base::grammar::Bounds;
use crate::frontend::regular::{Dfa, Result};

/// The largest count that is left in the pattern. A few states cost less than a counter.
const MAX_UNROLLED_COUNT: u64 = 16;

/// The least count for which a pattern is taken apart, and the most variants that it may give.
const MIN_COUNT_FOR_VARIANTS: u64 = 64;
const MAX_VARIANTS: usize = 4;

/// The bounds that every length and every count is within.
pub(super) const NO_BOUNDS: Bounds = Bounds { min: 0, max: None };

impl Regex {
    /// The same texts as [`search`](Self::search) gives, as those texts of an automaton whose
    /// length is within bounds.
    pub fn search_counted(&self, allowance: Allowance) -> Result<(Dfa, Bounds)> {
        let mut items = self.root.items().to_vec();
        let length = lift_counts(&mut items);
        if length.max.is_some_and(|max| max < length.min) {
            return Ok((Dfa::none(), NO_BOUNDS));
        }
        // Without its count the pattern can have more states, so the original is worth a try.
        if length != NO_BOUNDS
            && let Ok(dfa) = Self::from_items(items).search(allowance)
        {
            return Ok((dfa, length));
        }
        Ok((self.search(allowance)?, NO_BOUNDS))
    }

    /// Patterns that together match what this one does, if a large count would limit the length in each
    /// of them and cannot in this one. `^.{1,253}\.?$` gives `^.{1,253}$` and `^.{1,253}\.$`.
    pub fn variants_to_count(&self) -> Option<Vec<Self>> {
        let [first, rest @ ..] = self.root.items() else { return None };
        if *first != RegexNode::start() {
            return None;
        }
        let mut variants = variants_of(rest);
        for (position, node) in rest.iter().enumerate() {
            let RegexNode::Look { kind, item } = node else { break };
            if *kind == Lookaround::Ahead && variants.is_none() {
                let with_look_ahead = |inner| {
                    let mut items = rest.to_vec();
                    items[position] = kind.of(RegexNode::Seq(inner));
                    items
                };
                variants = variants_of(item.items())
                    .map(|all| all.into_iter().map(with_look_ahead).collect());
            }
        }
        let pattern_of = |rest| Self::from_items([vec![first.clone()], rest].concat());
        Some(variants?.into_iter().map(pattern_of).collect())
    }
}

/// `items` with and without each of the optional ones, if that lets a large count be lifted from all.
fn variants_of(items: &[RegexNode]) -> Option<Vec<Vec<RegexNode>>> {
    if items.iter().all(|item| largest_count(item) < MIN_COUNT_FOR_VARIANTS) {
        return None;
    }
    let mut variants = vec![Vec::new()];
    for node in items {
        let mut longer = Vec::new();
        match node {
            RegexNode::Repeat { item, bounds: Bounds { min: 0, max: Some(1) }, .. } => {
                longer.extend(variants.iter().map(|start| [start, item.items()].concat()));
            }
            _ => variants.iter_mut().for_each(|start| start.push(node.clone())),
        }
        variants.extend(longer);
        if variants.len() > MAX_VARIANTS {
            return None;
        }
    }
    let are_counted = variants.iter().all(|variant| lift_count(&mut variant.clone()).is_some());
    (variants.len() > 1 && are_counted).then_some(variants)
}

/// Removes the counts that set the length of the whole text from a pattern's `items`, and gives
/// that length. They can be in the pattern itself and in look-aheads at its start, as in
/// `^(?=.{8,64}$)\w+$`.
fn lift_counts(items: &mut [RegexNode]) -> Bounds {
    let [first, rest @ ..] = items else { return NO_BOUNDS };
    if *first != RegexNode::start() {
        return NO_BOUNDS;
    }
    let mut length = lift_count(rest).unwrap_or(NO_BOUNDS);
    for node in rest {
        let RegexNode::Look { kind, item } = node else { break };
        if *kind == Lookaround::Ahead
            && let RegexNode::Seq(items) = &mut **item
            && let Some(Bounds { min, max }) = lift_count(items)
        {
            length.min = length.min.max(min);
            length.max = [length.max, max].into_iter().flatten().min();
        }
    }
    length
}

/// If `items` run to the end of the text, and one large count alone sets their length, removes
/// that count and gives the length.
fn lift_count(items: &mut [RegexNode]) -> Option<Bounds> {
    if items.last() != Some(&RegexNode::end()) {
        return None;
    }
    // The candidate is the item whose width varies, or else the one with the largest count.
    let (position, candidate) = items
        .iter()
        .enumerate()
        .max_by_key(|(_, item)| (item.fixed_width().is_none(), largest_count(item)))?;
    if largest_count(candidate) <= MAX_UNROLLED_COUNT {
        return None;
    }
    let mut width_of_others: u64 = 0;
    for other in items[..position].iter().chain(&items[position + 1..]) {
        width_of_others = width_of_others.checked_add(other.fixed_width()?)?;
    }

    let RegexNode::Repeat { item, bounds, .. } = &mut items[position] else { return None };
    let item_width = item.fixed_width()?;
    if item_width == 0 {
        return None;
    }
    let length_at = |count: u64| count.checked_mul(item_width)?.checked_add(width_of_others);
    let length = Bounds { min: length_at(bounds.min)?, max: bounds.max.and_then(length_at) };
    *bounds = NO_BOUNDS;
    Some(length)
}

/// The largest count that is written on `node`, which is zero if it is no repetition.
fn largest_count(node: &RegexNode) -> u64 {
    match node {
        RegexNode::Repeat { bounds, .. } => bounds.max.unwrap_or(bounds.min),
        _ => 0,
    }
}
