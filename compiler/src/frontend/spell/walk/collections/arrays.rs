//! Plans an array under `uniqueItems` as a collection.
//!
//! Items from a list are members that come at most once each, like the keys of an object. Any other
//! items are distinct members, which the matcher compares by value.
//!
//! An item that the array may *have* to write must not find all its values taken. Most have more
//! values than there can be items before them. Where one has too few, as the second of
//! `[enum(1, 2), const 1]`, each of its values gets the condition that it is there at most once. The
//! diagram then knows which are left, and does not let the first item be 1.

use super::{Container, SlotRules};
use crate::base::Id;
use crate::base::grammar::collection::{CollectionRules, MemberId, MemberRule};
use crate::base::grammar::{Expr, ExprKind};
use crate::frontend::schema::algebra::diagram::{self, DiagramMember, DiagramRequest};
use crate::frontend::schema::algebra::{
    Layout, Result, Term, TermKind, Type, TypedTerm, at_most_one_of_each, enumerate, equal_groups,
};
use crate::frontend::spell::collection_body::CollectionBody;
use crate::frontend::spell::walk::Speller;
use crate::frontend::spell::walk::labels::{LabelledExpr, SlotLabels};
use crate::frontend::spell::walk::site::Site;
use sgc_spec::json::ValueKind;
use std::collections::BTreeSet;

/// What a label says of such an array.
const LABEL_SUFFIX: &str = "(distinct items)";
const NOT_COMPARED: &str = "in this notation, only items from a short list can be kept distinct";

impl Speller<'_, '_, '_> {
    /// The array as a collection, if its items have to differ and that has not been refused.
    pub(in crate::frontend::spell::walk) fn array_if_distinct(
        &mut self,
        container: Container<'_>,
        branch: TypedTerm,
    ) -> Result<Option<LabelledExpr>> {
        if !container.layout.undecided.contains(&self.algebra.atom(TermKind::Unique)) {
            return Ok(None);
        }
        let notation = self.notation(container.site);
        if !notation.can_mark(Type::Array) || !notation.has_short_punctuation(Type::Array) {
            self.refuse_unique(branch, NOT_COMPARED)?;
            return Ok(None);
        }
        let outer = self.comparing.replace(branch);
        let array = self.array_collection(container);
        self.comparing = outer;
        if let Ok(None) = array {
            let why = "some item that the array needs may find all its values taken, or its counts \
                       and conditions are too large";
            self.refuse_unique(
                branch,
                if notation.is_compared || notation.compared.is_some() {
                    why
                } else {
                    NOT_COMPARED
                },
            )?;
        }
        array
    }

    /// The array with all its items distinct, unless some item may run out of values unnoticed.
    fn array_collection(&mut self, container: Container<'_>) -> Result<Option<LabelledExpr>> {
        let Container { case, layout, site, .. } = container;
        if let Some(values) = self.listed_items(layout, case.size.min)? {
            return self.array_of_listed_items(container, &values).map(Some);
        }
        let site = Site { is_compared: true, ..site };
        if !self.notation(site).is_compared || layout.tally.is_some() {
            return Ok(None);
        }
        let mut tracked = BTreeSet::new();
        loop {
            let tracked_values = Vec::from_iter(tracked.iter().cloned());
            let each_at_most_once = at_most_one_of_each(self.algebra, &tracked_values);
            let conditions = self.algebra.and(&[layout.conditions, each_at_most_once]);
            let request = DiagramRequest { layout, conditions, capacities: &[None] };
            let Some(diagram) = diagram::build(self.algebra, &request)? else { return Ok(None) };
            if diagram.is_unsatisfiable {
                return Ok(Some(self.leave_out_for_size(case, "items")));
            }
            let mut values_needed = Vec::new();
            for member in diagram.members.iter() {
                let needed = self.items_needed(layout, member, case.size.min);
                if needed <= 1 || self.algebra.count_values(member.values)? >= needed {
                    values_needed.push(needed);
                } else if let Some(values) =
                    enumerate(self.algebra, member.values, 2 * needed as usize)?
                {
                    values_needed.push(needed.min(equal_groups(&values).count() as u64));
                    tracked.extend(values);
                } else {
                    return Ok(None);
                }
            }
            if tracked.len() == tracked_values.len() {
                let slot_rules = SlotRules {
                    size: case.size,
                    is_ordered: true,
                    compares_keys: true,
                    values_needed: &values_needed,
                };
                let Some(plan) = self.plan_collection(layout, diagram, &slot_rules)? else {
                    return Ok(None);
                };
                let container = Container { site, ..container };
                return self.spell_collection(container, plan, LABEL_SUFFIX).map(Some);
            }
        }
    }

    /// One more than the items of `member`'s values that can come before one that has to be written,
    /// or 0 if none has to be written after another item.
    fn items_needed(&mut self, layout: &Layout, member: &DiagramMember, min_size: u64) -> u64 {
        let mut most_matches_wanted = 0;
        for literal in self.algebra.literals(layout.conditions) {
            if let TermKind::Misses { most, .. } = *self.algebra.node(literal)
                && !literal.is_positive()
            {
                most_matches_wanted = most_matches_wanted.max(most + 1);
            }
        }
        let index = member.position as u64;
        if member.position < layout.slots.len() {
            let may_be_forced = index < min_size || layout.conditions != Term::TRUE;
            return if may_be_forced && index > 0 { index + 1 } else { 0 };
        }
        if most_matches_wanted > 0 {
            index + most_matches_wanted.max(min_size)
        } else if min_size > index.max(1) {
            min_size
        } else {
            0
        }
    }

    /// The values of the items, if all are alike and come from a list. Too few values for
    /// `min_size` are listed in any case.
    fn listed_items(&mut self, layout: &Layout, min_size: u64) -> Result<Option<Vec<ValueKind>>> {
        let is_uniform = layout.slots.is_empty() && layout.conditions == Term::TRUE;
        let [item] = &layout.tail[..] else { return Ok(None) };
        if !is_uniform || layout.tally.is_some() {
            return Ok(None);
        }
        if min_size > 1 && self.algebra.count_values(item.value)? < min_size {
            return enumerate(self.algebra, item.value, 2 * min_size as usize);
        }
        self.algebra.constants_in_full(item.value)
    }

    fn array_of_listed_items(
        &mut self,
        Container { case, layout, site, path }: Container<'_>,
        values: &[ValueKind],
    ) -> Result<LabelledExpr> {
        let notation = self.notation(site);
        let shared = self.shared(site);
        let mut body = CollectionBody::new(&mut self.cx.grammar, notation, Type::Array, &shared);
        let mut items = Vec::new();
        for group in equal_groups(values) {
            let member = MemberId::from_index(items.len());
            let listed = self.algebra.among(group.iter().cloned());
            let term = self.algebra.and(&[listed, layout.tail[0].value]);
            let item = self.value(term, self.slot_site(site, layout, &layout.tail[0]), path)?;
            let grammar = &mut self.cx.grammar;
            match grammar.node(item.expr) {
                // A number could go on, but any other constant of JSON ends where it is complete.
                ExprKind::Text(text)
                    if notation.is_plain_json && !matches!(group[0], ValueKind::Number(_)) =>
                {
                    let text = text.clone();
                    body.add_constant(grammar, member, &text);
                }
                _ => body.add_valued(grammar, member, None, item.expr),
            }
            items.push(item);
        }
        let item_rule = MemberRule {
            slot: 0,
            rank: 0,
            is_required: false,
            is_distinct: false,
            values_needed: 0,
        };
        let rules = CollectionRules {
            size: case.size,
            members: vec![item_rule; items.len()].into(),
            diagram: Vec::new(),
            plenty: 0,
            has_endless_strings: false,
        };
        if !rules.can_be_satisfied() {
            return Ok(self.leave_out_for_size(case, "items"));
        }
        let expr = body.finish(&mut self.cx.grammar, rules);
        let item_labels =
            items.iter().filter(|item| item.expr != Expr::NEVER).map(|item| &*item.label);
        let mut labels = SlotLabels::new(layout);
        labels.insert(0, Vec::from_iter(item_labels).join(" | ").into());
        let label = labels.container_label(layout, &[], case.size)
            + LABEL_SUFFIX
            + &self.notation_label(site);
        Ok(LabelledExpr::described(&mut self.cx.grammar, expr, label))
    }
}
