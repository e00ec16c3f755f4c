//! Searches a layout for a path to its end, which is the outline of one array or object.
//!
//! The search is depth first, and tries to leave a slot out before it tries to fill it. So the first
//! value that it finds is a small one, with few keys but the required ones. A state is visited once
//! for each size up to the case's minimum, and again only if a smaller size reaches it while there
//! is a maximum to stay under.
//!
//! The search ignores the layout's tally and its undecided literals, so it errs towards finding a
//! path.

use super::{IdleTests, Layout, LayoutState, SlotKey};
use crate::base::{IdVec, define_id};
use crate::frontend::schema::algebra::{Algebra, Result, Term, TermKind, ValueCase};
use rustc_hash::FxHashMap;

/// A larger minimum size is taken to be this one, which errs towards finding a path. The search
/// makes a visit for each size up to the minimum, and this bounds that work.
const MAX_SEARCHED_SIZE: u64 = 20_000;

/// One item or member on a path through a layout.
#[derive(Clone)]
pub struct ProofPart {
    pub key: SlotKey,
    /// Any value of this term will do.
    pub value: Term,
}

define_id! {
    struct LayoutVisitId;
}

/// A state that the search has reached, and how.
struct LayoutVisit {
    state: LayoutState,
    /// How many items or members were read on the way.
    size: u64,
    /// The visit that led here. A start has none.
    parent: Option<LayoutVisitId>,
    /// What was read since the parent, if anything.
    part: Option<ProofPart>,
}

/// What is still to be tried from a visit.
#[derive(Clone, Copy)]
enum Attempt {
    Skip(LayoutVisitId),
    Fill(LayoutVisitId),
}

/// Two visits with the same key can go on in the same ways, unless they meet the maximum size.
#[derive(PartialEq, Eq, Hash)]
struct LayoutVisitKey {
    state: LayoutState,
    /// The size, or the minimum size if that is less.
    capped_size: u64,
}

struct LayoutSearch<'l> {
    layout: &'l Layout,
    min_size: u64,
    max_size: Option<u64>,
    visits: IdVec<LayoutVisitId, LayoutVisit>,
    /// The smallest size of the visits with each key.
    smallest_sizes: FxHashMap<LayoutVisitKey, u64>,
    /// The last of these is tried first.
    pending: Vec<Attempt>,
}

/// The items or members of one value of a case, or `None` if the case is surely empty.
pub fn find_parts(algebra: &mut Algebra<'_>, case: &ValueCase) -> Result<Option<Vec<ProofPart>>> {
    let layout = algebra.layout(case)?;
    let mut min_size = case.size.min.min(MAX_SEARCHED_SIZE);
    let has_repeat = !algebra.atom(TermKind::Unique);
    if case.literals.contains(&has_repeat) {
        min_size = min_size.max(2);
    }
    let start = |&state| LayoutVisit { state, size: 0, parent: None, part: None };
    let visits: IdVec<_, _> = layout.starts.iter().map(start).collect();
    let search = LayoutSearch {
        layout: &layout,
        min_size,
        max_size: case.size.max,
        pending: visits.ids().rev().map(Attempt::Skip).collect(),
        visits,
        smallest_sizes: FxHashMap::default(),
    };
    search.run(algebra)
}

impl LayoutSearch<'_> {
    fn run(mut self, algebra: &mut Algebra<'_>) -> Result<Option<Vec<ProofPart>>> {
        while let Some(attempt) = self.pending.pop() {
            let (Attempt::Skip(id) | Attempt::Fill(id)) = attempt;
            let LayoutVisit { state, size, .. } = self.visits[id];
            if !self.can_reach_min_size(state, size) {
                continue;
            }
            if self.layout.is_end(state) && size >= self.min_size {
                return Ok(Some(self.parts_on_way_to(id)));
            }
            match attempt {
                Attempt::Skip(_) => self.try_skipping(algebra, id)?,
                Attempt::Fill(_) => self.try_filling(algebra, id)?,
            }
        }
        Ok(None)
    }

    fn can_reach_min_size(&self, state: LayoutState, size: u64) -> bool {
        let slots_left = self.layout.slots.len().saturating_sub(state.position) as u64;
        !self.layout.tail.is_empty() || size + slots_left >= self.min_size
    }

    fn try_skipping(&mut self, algebra: &mut Algebra<'_>, id: LayoutVisitId) -> Result<()> {
        let LayoutVisit { state, size, .. } = self.visits[id];
        self.pending.push(Attempt::Fill(id));
        if let Some(state) = self.layout.skip(algebra, state)? {
            self.add(LayoutVisit { state, size, parent: Some(id), part: None });
        }
        Ok(())
    }

    fn try_filling(&mut self, algebra: &mut Algebra<'_>, id: LayoutVisitId) -> Result<()> {
        let LayoutVisit { state, size, .. } = self.visits[id];
        if self.max_size == Some(size) {
            return Ok(());
        }
        let mut successors = Vec::new();
        for slot in self.layout.slots_at(state) {
            for filling in self.layout.fill(algebra, state, slot, IdleTests::Keep)? {
                successors.push(LayoutVisit {
                    state: filling.next,
                    size: size + 1,
                    parent: Some(id),
                    part: Some(ProofPart { key: slot.key.clone(), value: filling.value }),
                });
            }
        }
        // A state with no conditions left is added last, so that it is tried first.
        successors.sort_by_key(|visit| visit.state.formula == Term::TRUE);
        for visit in successors {
            self.add(visit);
        }
        Ok(())
    }

    /// Adds a visit, unless an earlier one is as good.
    fn add(&mut self, visit: LayoutVisit) {
        let key = LayoutVisitKey { state: visit.state, capped_size: visit.size.min(self.min_size) };
        let is_worth_trying = match self.smallest_sizes.get(&key) {
            Some(&smallest) => visit.size < smallest && self.max_size.is_some(),
            None => true,
        };
        if is_worth_trying {
            self.smallest_sizes.insert(key, visit.size);
            let id = self.visits.push(visit);
            self.pending.push(Attempt::Skip(id));
        }
    }

    fn parts_on_way_to(&self, last: LayoutVisitId) -> Vec<ProofPart> {
        let way_back = std::iter::successors(Some(last), |&id| self.visits[id].parent);
        let mut parts: Vec<_> = way_back.filter_map(|id| self.visits[id].part.clone()).collect();
        parts.reverse();
        parts
    }
}
