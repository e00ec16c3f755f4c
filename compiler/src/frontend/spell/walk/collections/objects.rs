//! Plans an object as a collection.
//!
//! A named key is a member that comes at most once. Each class of undeclared keys is a distinct
//! member. A class with few keys, such as those of `^[ab]$`, gets a limit in the diagram if the
//! least size could otherwise count on more keys than there are.

use super::{Container, SlotRules};
use crate::base::grammar::Bounds;
use crate::base::{Code, Diagnostic};
use crate::frontend::schema::algebra::diagram::{self, Diagram, DiagramRequest};
use crate::frontend::schema::algebra::{
    Layout, PLENTY, Result, SlotKey, Term, Type, TypedTerm, enumerate,
};
use crate::frontend::spell::walk::labels::LabelledExpr;
use crate::frontend::spell::walk::layout_graph::wanted_members;
use crate::frontend::spell::walk::{Speller, Strategy};

/// The fewest branches of a union that are merged into one collection. Fewer are cheap to follow
/// side by side.
const MIN_MERGED_BRANCHES: usize = 8;
/// The values that a class of keys is measured for, if a condition can ask for another key of it
/// after any number of them. Far more keys than this would have to be written before the cheapest
/// that is left cost more than the dearest of these.
const VALUES_FOR_SHARED_CLASS: u64 = 200;

const KEPT_ORDER: &str = "this object's keys keep their declared order, and its undeclared keys can \
                          repeat: its conditions and bounds cannot be followed in any order";
const LOST_ORDER: &str = "this object's keys may come in any order: its branches are too many to \
                          follow in their declared orders";

/// Why an object is a collection. Only for the first do its keys leave their declared order.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::frontend::spell::walk) enum ObjectPurpose {
    AnyOrder,
    DistinctKeys,
    /// A snapshot does not show this one, since it changes no value that can be written.
    FewerStates,
}

impl Speller<'_, '_, '_> {
    /// The object as a collection, if the options or the notation call for one and there is one.
    pub(in crate::frontend::spell::walk) fn object_if_unordered(
        &mut self,
        container: Container<'_>,
        branch: TypedTerm,
    ) -> Result<Option<LabelledExpr>> {
        let Container { case, layout, site, .. } = container;
        let notation = self.notation(site);
        let has_tail = !layout.tail.is_empty();
        let is_any_asked = self.cx.options.has_any_order();
        let is_unordered = is_any_asked || self.merged.contains(&branch);
        let is_compared = has_tail && notation.is_compared;
        let is_constrained =
            layout.conditions != Term::TRUE || case.size != (Bounds { min: 0, max: None });
        let has_distinct_keys = has_tail && notation.compares_keys();
        let has_orders = layout.slots.len() + usize::from(has_tail) > 1;
        let purpose = if is_unordered && (has_distinct_keys || has_orders) {
            ObjectPurpose::AnyOrder
        } else if is_compared || (is_constrained && self.strategy == Strategy::Compact) {
            ObjectPurpose::DistinctKeys
        } else {
            return Ok(None);
        };
        let named = match purpose {
            ObjectPurpose::AnyOrder => layout.with_few_keys_named(self.algebra)?,
            _ => None,
        };
        let layout = named.as_ref().unwrap_or(layout);
        let object = self.object_collection(Container { layout, ..container }, purpose)?;
        if object.is_none()
            && let Some(array) = self.comparing.filter(|_| is_compared)
        {
            self.refuse_unique(array, "an item may hold an object whose keys could repeat")?;
        }
        if purpose == ObjectPurpose::AnyOrder && object.is_some() != is_any_asked {
            self.warn_of_order(if is_any_asked { KEPT_ORDER } else { LOST_ORDER });
        }
        Ok(object)
    }

    fn warn_of_order(&mut self, message: &str) {
        let warning = Diagnostic::new(Code::KeyOrder, message)
            .with_help("simplify the object's conditions, or its bounds on the number of keys");
        self.warn(warning);
    }

    /// The object as a collection, unless that would be too large or could not be exact.
    pub(in crate::frontend::spell::walk) fn object_collection(
        &mut self,
        container: Container<'_>,
        purpose: ObjectPurpose,
    ) -> Result<Option<LabelledExpr>> {
        let Container { case, layout, site, .. } = container;
        let notation = self.notation(site);
        let has_tail = !layout.tail.is_empty();
        if !notation.can_mark(Type::Object) {
            return Ok(None);
        }
        let size = binding_size(layout, case.size);
        let capacities = self.capacities(layout, size.min)?;
        let request =
            DiagramRequest { layout, conditions: layout.conditions, capacities: &capacities };
        let Some(diagram) = diagram::build(self.algebra, &request)? else { return Ok(None) };
        if diagram.is_unsatisfiable {
            return Ok(Some(self.leave_out_for_size(case, "keys")));
        }
        let Some(values_needed) = self.keys_needed(layout, &diagram, &capacities, size.min)? else {
            return Ok(None);
        };
        let compares_keys = notation.compares_keys();
        if !compares_keys && values_needed.iter().any(|&count| count > 0) {
            return Ok(None);
        }
        let is_ordered = purpose != ObjectPurpose::AnyOrder;
        let slot_rules =
            SlotRules { size, is_ordered, compares_keys, values_needed: &values_needed };
        let Some(plan) = self.plan_collection(layout, diagram, &slot_rules)? else {
            return Ok(None);
        };
        let suffix = match purpose {
            ObjectPurpose::AnyOrder => "(any order)",
            ObjectPurpose::DistinctKeys if has_tail && compares_keys => "(distinct keys)",
            ObjectPurpose::DistinctKeys | ObjectPurpose::FewerStates => "",
        };
        self.spell_collection(container, plan, suffix).map(Some)
    }

    /// For each class of the tail, how many keys it has, if that is less than `min_size`.
    fn capacities(&mut self, layout: &Layout, min_size: u64) -> Result<Vec<Option<u64>>> {
        let mut capacities = Vec::new();
        for slot in &layout.tail {
            let mut listed = None;
            if let SlotKey::Class(keys) = slot.key
                && min_size > 1
            {
                let keys = self.algebra.strings_of(keys);
                if self.algebra.count_values(keys)? < min_size {
                    listed = enumerate(self.algebra, keys, min_size as usize - 1)?;
                }
            }
            capacities.push(listed.map(|keys| keys.len() as u64));
        }
        Ok(capacities)
    }

    /// The [values needed](SlotRules::values_needed), or `None` if some class may run out of keys.
    fn keys_needed(
        &mut self,
        layout: &Layout,
        diagram: &Diagram,
        capacities: &[Option<u64>],
        min_size: u64,
    ) -> Result<Option<Vec<u64>>> {
        let wants_members = !wanted_members(self.algebra, layout.conditions).is_empty();
        let mut needed = Vec::new();
        for members in diagram.members.chunk_by(|a, b| a.position == b.position) {
            let position = members[0].position;
            let mut count = 0;
            if let SlotKey::Class(keys) = layout.slot_at(position).key
                && (wants_members || min_size > 1)
            {
                // The cells of a class take their keys from one supply.
                let is_shared = members.len() > 1;
                let capacity = capacities[position - layout.slots.len()];
                count = capacity.unwrap_or(min_size.max(1));
                let mut enough = count;
                if is_shared && wants_members {
                    count = count.max(VALUES_FOR_SHARED_CLASS);
                    enough = PLENTY;
                }
                let keys = self.algebra.strings_of(keys);
                if (is_shared && capacity.is_some()) || self.algebra.count_values(keys)? < enough {
                    return Ok(None);
                }
            }
            needed.extend(members.iter().map(|_| count));
        }
        Ok(Some(needed))
    }

    /// Makes one collection of the `branches` of a union of objects, if each of them would have to
    /// follow the keys of most others, to tell that those do not hold. It says whether it did.
    pub(in crate::frontend::spell::walk) fn merges_union(
        &mut self,
        union: TypedTerm,
        branches: &[Term],
    ) -> Result<bool> {
        let may_merge = self.cx.options.has_any_order() || self.strategy == Strategy::Compact;
        if union.kind != Type::Object || !may_merge || branches.len() < MIN_MERGED_BRANCHES {
            return Ok(false);
        }
        if self.merged.contains(&union) {
            return Ok(true);
        }
        for branch in [branches[0], branches[branches.len() - 1]] {
            let branch = self.algebra.without_implied(branch, union.kind)?;
            let conjuncts = self.algebra.conjuncts(branch);
            let conditions = conjuncts.iter().filter(|&&part| self.algebra.is_compound(part));
            if conditions.count() < branches.len() / 2 {
                return Ok(false);
            }
        }
        for case in self.algebra.cases(union.term, union.kind)?.iter() {
            let layout = self.algebra.layout(case)?;
            let capacities = &vec![None; layout.tail.len()];
            let request =
                DiagramRequest { layout: &layout, conditions: layout.conditions, capacities };
            if diagram::build(self.algebra, &request)?.is_none() {
                return Ok(false);
            }
        }
        self.merged.insert(union);
        Ok(true)
    }
}

/// `size` without the bounds that the slots keep to anyway.
fn binding_size(layout: &Layout, size: Bounds) -> Bounds {
    let required = layout.slots.iter().filter(|slot| slot.required).count() as u64;
    let can_pass = |&max: &u64| !layout.tail.is_empty() || max < layout.slots.len() as u64;
    Bounds { min: if size.min > required { size.min } else { 0 }, max: size.max.filter(can_pass) }
}
