//! Writes a variant of a repetition.
//!
//! Each match of the item starts under the restriction that the one before it left. Usually that
//! makes no difference, and the repetition stays a repetition. In `/a{1,2}/+` it does: another match
//! can follow `aa`, but not `a`. Then the repetition becomes a graph whose edges are variants of the
//! item, and whose states hold the count so far and what matters about the restriction.

use super::VariantWriter;
use crate::base::grammar::{Bounds, Expr, Graph};
use crate::base::{Diagnostic, Id, Interner, define_id};
use crate::frontend::rules::lark::endings::{MatchEnding, MatchEndings};
use crate::frontend::rules::lark::restrictions::RestrictionId;
use crate::frontend::syntax::tree::SyntaxId;
use std::collections::BTreeMap;

/// All that matters about a restriction between two matches of the item.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
struct RestrictionClass {
    /// Stands for the restrictions that have the same effect on the next match.
    representative: RestrictionId,
    /// Whether the repetition may end here, if its count is high enough.
    may_end: bool,
}

/// A repetition to be written.
struct RestrictedRepetition {
    item: SyntaxId,
    /// The bounds on the number of non-empty matches.
    bounds: Bounds,
    /// The restriction that the first match starts under, and its class.
    first_restriction: RestrictionId,
    first_class: RestrictionClass,
    /// The class of each restriction that a match can leave.
    classes: BTreeMap<RestrictionId, RestrictionClass>,
}

define_id! {
    struct RepetitionStateId;
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct RepetitionState {
    /// The matches so far. With no maximum, counting stops at the minimum.
    count: u64,
    class: RestrictionClass,
}

/// A state whose edges have still to be added, and one of the restrictions of its class.
struct UnvisitedState {
    id: RepetitionStateId,
    restriction: RestrictionId,
}

impl VariantWriter<'_, '_> {
    /// The repetitions of `item` under `restriction` that end as one of `endings`.
    pub(super) fn write_repetition(
        &mut self,
        item: SyntaxId,
        mut bounds: Bounds,
        restriction: RestrictionId,
        endings: &MatchEndings,
    ) -> Result<Expr, Diagnostic> {
        let can_be_empty = endings.contains(&MatchEnding::Empty);
        if bounds.max == Some(1) {
            let mut non_empty = endings.clone();
            non_empty.remove(&MatchEnding::Empty);
            let once = self.write_node(item, restriction, &non_empty)?;
            return Ok(if can_be_empty { self.cx.grammar.optional(once) } else { once });
        }
        // Only non-empty matches are counted. Empty ones can make up any minimum.
        if self.analysis.can_be_empty[item] {
            bounds.min = 0;
        }

        let mut classes = BTreeMap::new();
        for left in self.analysis.left_by_repeating(item, restriction)? {
            let representative = self.analysis.representative(item, left)?;
            let may_end = endings.contains(&MatchEnding::Leaves(left));
            classes.insert(left, RestrictionClass { representative, may_end });
        }
        let representative = self.analysis.representative(item, restriction)?;
        let like_the_first = RestrictionClass { representative, may_end: true };
        if classes.values().all(|&class| class == like_the_first) {
            let non_empty = classes.into_keys().map(MatchEnding::Leaves).collect();
            let once = self.write_node(item, restriction, &non_empty)?;
            let min = if can_be_empty { bounds.min } else { bounds.min.max(1) };
            return Ok(self.cx.grammar.repeat(once, min, bounds.max));
        }
        self.write_repetition_graph(&RestrictedRepetition {
            item,
            bounds,
            first_restriction: restriction,
            first_class: RestrictionClass { representative, may_end: can_be_empty },
            classes,
        })
    }

    fn write_repetition_graph(
        &mut self,
        repetition: &RestrictedRepetition,
    ) -> Result<Expr, Diagnostic> {
        let RestrictedRepetition { item, bounds, .. } = *repetition;
        let highest_count = bounds.max.unwrap_or(bounds.min);
        let mut graph = Graph::default();
        let mut states = Interner::<RepetitionStateId, RepetitionState>::default();
        let start = states.intern(RepetitionState { count: 0, class: repetition.first_class });
        let mut unvisited =
            vec![UnvisitedState { id: start, restriction: repetition.first_restriction }];
        while let Some(UnvisitedState { id: from, restriction }) = unvisited.pop() {
            self.check_size(states.len() + graph.edges.len(), item)?;
            let RepetitionState { count, class } = states[from];
            if class.may_end && count >= bounds.min {
                graph.accepting.push(from.0);
            }
            if bounds.max == Some(count) {
                continue;
            }
            let count = highest_count.min(count + 1);
            for (class, left) in self.left_by_class(repetition, restriction)? {
                let known_count = states.len();
                let to = states.intern(RepetitionState { count, class });
                if to.index() == known_count {
                    unvisited.push(UnvisitedState { id: to, restriction: left[0] });
                }
                let endings = left.into_iter().map(MatchEnding::Leaves).collect();
                let label = self.write_node(item, restriction, &endings)?;
                graph.edges.push((from.0, label, to.0));
            }
        }
        Ok(self.cx.grammar.graph(graph))
    }

    /// The restrictions that one non-empty match under `restriction` can leave, grouped by class.
    fn left_by_class(
        &mut self,
        repetition: &RestrictedRepetition,
        restriction: RestrictionId,
    ) -> Result<BTreeMap<RestrictionClass, Vec<RestrictionId>>, Diagnostic> {
        let endings = self.analysis.endings(repetition.item, restriction)?;
        let mut by_class = BTreeMap::<_, Vec<_>>::new();
        for left in endings.into_iter().filter_map(MatchEnding::left) {
            by_class.entry(repetition.classes[&left]).or_default().push(left);
        }
        Ok(by_class)
    }
}
