//! Spells an object or array as a [collection](crate::base::grammar::collection), whose frame
//! remembers its members.
//!
//! That is what keys in any order need, and keys or items that have to differ. It also keeps
//! conditions between many keys from multiplying the states. [`objects`] and [`arrays`] decide when
//! to use one and plan its rules, and this file writes the plan down.

mod arrays;
mod objects;

pub(super) use objects::ObjectPurpose;

use super::Speller;
use super::labels::{LabelledExpr, SlotLabels, describe_conditions};
use super::site::Site;
use crate::base::grammar::collection::{CollectionRules, DiagramStep, MemberId, MemberRule};
use crate::base::grammar::{Bounds, Expr, ExprKind};
use crate::base::{Code, Id};
use crate::frontend::schema::algebra::diagram::{Diagram, DiagramMember};
use crate::frontend::schema::algebra::{Layout, Result, SlotKey, TermKind, Type, ValueCase};
use crate::frontend::spell::collection_body::CollectionBody;

/// The most choices that a matcher may have to try for each member. It is about a millisecond.
const MAX_WORK_PER_MEMBER: u64 = 1 << 19;
/// The most values that a distinct member may be needed to have. Lowering writes so many.
const MAX_VALUES_NEEDED: u64 = 2_000;
/// With more members for one slot than this, their values are called and not inlined. They may
/// overlap, and telling many such values apart in one automaton can take very many states.
const MAX_INLINED_MEMBERS: usize = 4;

/// An array or object that is to be spelled.
#[derive(Clone, Copy)]
pub(super) struct Container<'c> {
    pub case: &'c ValueCase,
    pub layout: &'c Layout,
    pub site: Site,
    /// What the names of the rules for its items or members start with.
    pub path: &'c str,
}

/// A collection whose rules are known.
struct CollectionPlan {
    members: Vec<DiagramMember>,
    rules: CollectionRules,
}

/// How the slots of a collection are to be filled.
struct SlotRules<'r> {
    size: Bounds,
    /// Whether the slots have to be filled in their order, with the tail last.
    is_ordered: bool,
    /// Whether the matcher can tell undeclared keys apart. If not, they may repeat.
    compares_keys: bool,
    /// The [values needed](MemberRule::values_needed) of each member of the diagram.
    values_needed: &'r [u64],
}

impl Speller<'_, '_, '_> {
    /// The plan for `diagram`, unless a matcher could not follow it in good time.
    fn plan_collection(
        &mut self,
        layout: &Layout,
        diagram: Diagram,
        slot_rules: &SlotRules<'_>,
    ) -> Result<Option<CollectionPlan>> {
        let rank_of = |position: usize| position.min(layout.slots.len()) as u32;
        let mut ranks = diagram.members.iter().map(|member| rank_of(member.position));
        let has_ranks = slot_rules.is_ordered && ranks.clone().min() != ranks.next_back();
        // With no diagram, only a distinct member can come more than once.
        let has_repeats = !slot_rules.compares_keys && !layout.tail.is_empty();
        let is_plain = !has_ranks && !has_repeats && is_plain(layout, &diagram);
        let mut rules = CollectionRules {
            size: slot_rules.size,
            members: Vec::new().into(),
            diagram: Vec::new(),
            plenty: u32::MAX,
            has_endless_strings: true,
        };
        for (member, &values_needed) in diagram.members.iter().zip(slot_rules.values_needed) {
            let slot = layout.slot_at(member.position);
            let compared = match slot.key {
                SlotKey::Name(_) => None,
                SlotKey::Class(keys) => {
                    slot_rules.compares_keys.then(|| self.algebra.strings_of(keys))
                }
                SlotKey::Index(_) => Some(member.values),
            };
            if let Some(values) = compared
                && !self.algebra.is_endless(values)?
            {
                rules.has_endless_strings = false;
                rules.plenty = rules.plenty.min(self.algebra.count_opened_values(values)? as u32);
            }
            rules.members.push(MemberRule {
                slot: member.level,
                rank: if has_ranks { rank_of(member.position) } else { 0 },
                is_required: is_plain && slot.required,
                is_distinct: compared.is_some(),
                values_needed: values_needed.min(MAX_VALUES_NEEDED) as u32,
            });
        }
        if !is_plain {
            rules.diagram = diagram.steps;
        }
        let needs_too_many =
            slot_rules.values_needed.iter().any(|&count| count > MAX_VALUES_NEEDED);
        if needs_too_many || rules.work_per_member() > MAX_WORK_PER_MEMBER {
            return Ok(None);
        }
        Ok(Some(CollectionPlan { members: diagram.members.into_vec(), rules }))
    }

    /// Notes that `case` has no value, since it needs more distinct `things` than there are.
    fn leave_out_for_size(&mut self, case: &ValueCase, things: &str) -> LabelledExpr {
        let literal = match case.kind {
            Type::Array => self.algebra.atom(TermKind::Unique),
            _ => self.algebra.atom(TermKind::AtLeast(case.size.min)),
        };
        let does = format!("needs more distinct {things} than there are");
        let (reason, _) = self.schema.fault(literal, case.kind, Code::Unsatisfiable, &does);
        self.left_out.get_or_insert(reason);
        LabelledExpr::unlabelled(Expr::NEVER)
    }

    /// Spells `plan`. Its label says what an ordered one would, and then `suffix`.
    fn spell_collection(
        &mut self,
        container: Container<'_>,
        plan: CollectionPlan,
        suffix: &str,
    ) -> Result<LabelledExpr> {
        let Container { case, layout, site, path } = container;
        if !plan.rules.can_be_satisfied() {
            let things = if case.kind == Type::Array { "items" } else { "keys" };
            return Ok(self.leave_out_for_size(case, things));
        }
        let notation = self.notation(site);
        let shared = self.shared(site);
        let mut body = CollectionBody::new(&mut self.cx.grammar, notation, case.kind, &shared);
        let can_mark_late = notation.has_short_punctuation(case.kind);
        let mut labels = SlotLabels::new(layout);
        let mut ids = MemberId::all(plan.members.len());
        for members in plan.members.chunk_by(|a, b| a.position == b.position) {
            let position = members[0].position;
            let slot = layout.slot_at(position);
            let mut can_be_written = false;
            for (member, id) in members.iter().zip(&mut ids) {
                let parts = self.member_parts(layout, slot, member.values, site, path)?;
                labels.insert(position.min(layout.slots.len()), parts.label.into());
                can_be_written |= parts.value != Expr::NEVER && parts.key != Some(Expr::NEVER);
                let grammar = &mut self.cx.grammar;
                let is_text = matches!(grammar.node(parts.value), ExprKind::Text(_));
                let is_called = members.len() > MAX_INLINED_MEMBERS && !is_text;
                let value = if is_called { grammar.shared(parts.value) } else { parts.value };
                match parts.key {
                    Some(key) if members.len() == 1 || !can_mark_late => {
                        body.add_keyed(grammar, id, key, value)
                    }
                    key => body.add_valued(grammar, id, key, value),
                }
            }
            if slot.required && !can_be_written {
                return Ok(LabelledExpr::unlabelled(Expr::NEVER));
            }
        }
        let expr = body.finish(&mut self.cx.grammar, plan.rules);
        let Some(conditions) = describe_conditions(self.algebra, layout.conditions)? else {
            return Ok(LabelledExpr::unlabelled(expr));
        };
        let label = labels.container_label(layout, &conditions, case.size)
            + suffix
            + &self.notation_label(site);
        Ok(LabelledExpr::described(&mut self.cx.grammar, expr, label))
    }
}

/// Whether `diagram` says no more than the slots do: each has one step, with no limit of its own.
fn is_plain(layout: &Layout, diagram: &Diagram) -> bool {
    let has_usual_count = |step: &DiagramStep| {
        let Some(member) = step.member else { return true };
        let position = diagram.members[member].position;
        let slot = layout.slot_at(position);
        let max = match slot.key {
            SlotKey::Name(_) => Some(1),
            // An item is distinct, so with no diagram it could come any number of times.
            _ => None,
        };
        step.count == Bounds { min: slot.required.into(), max }
    };
    let has_one_step_each = diagram.steps.windows(2).all(|pair| pair[0].slot != pair[1].slot);
    has_one_step_each && diagram.steps.iter().all(has_usual_count)
}
