//! Unrolls a collection into a plain automaton, whose states hold the members so far.
//!
//! That takes a state for each subset of an object's keys, so it is only for small collections. It
//! settles every rule but one: whether a value is new depends on the text. For that, the text comes
//! with its [repeats](super::repeats) noted, and no distinct member may follow such a comma.

use super::nfa::{ExprNfa, ExprNfaLabel, ExprNfaState, TextSymbol};
use crate::base::IdVec;
use crate::base::grammar::Bounds;
use crate::base::grammar::collection::{CollectionRules, DiagramStep, MemberId, Punctuation};
use rustc_hash::FxHashMap;

/// How many times each member has come. Counts that no rule tells apart are stored as one.
type MemberCounts = IdVec<MemberId, u64>;

/// A state of a collection's body, after some members.
#[derive(Clone, PartialEq, Eq, Hash)]
struct StateAfterMembers {
    state: ExprNfaState,
    counts: MemberCounts,
    /// Whether the member in progress may have the value of an earlier one.
    may_repeat: bool,
}

/// The automaton of the matches of `body` that keep to `rules`.
pub(super) fn unrolled(body: &ExprNfa, rules: &CollectionRules) -> ExprNfa {
    let counts = IdVec::filled(0, rules.members.len());
    let start = StateAfterMembers { state: ExprNfaState::START, counts, may_repeat: false };
    let mut product = ExprNfa::new();
    let mut product_states = FxHashMap::from_iter([(start.clone(), ExprNfaState::START)]);
    let mut pending = vec![start];
    while let Some(current) = pending.pop() {
        let from = product_states[&current];
        if current.state == ExprNfaState::END && is_legal(rules, &current.counts) {
            product.add_free_edge(from, ExprNfaState::END);
        }
        for edge in &body.edges[current.state] {
            let next = StateAfterMembers { state: edge.to, ..current.clone() };
            for (label, next) in plain_edges(rules, &edge.label, next) {
                let to = *product_states.entry(next.clone()).or_insert_with(|| {
                    pending.push(next);
                    product.add_state()
                });
                product.add_edge(from, label, to);
            }
        }
    }
    product
}

/// The edges that stand for one of the body. `next` is where it leads if it has no mark.
fn plain_edges(
    rules: &CollectionRules,
    label: &ExprNfaLabel,
    mut next: StateAfterMembers,
) -> Vec<(ExprNfaLabel, StateAfterMembers)> {
    let &ExprNfaLabel::Mark(ref symbol, marking) = label else {
        return vec![(label.clone(), next)];
    };
    if let Some(member) = marking.member {
        let is_repeat = next.may_repeat && rules.members[member].is_distinct;
        if is_repeat || !may_add(rules, &next.counts, member) {
            return Vec::new();
        }
        next.counts[member] = highest_count(rules, member).min(next.counts[member] + 1);
        next.may_repeat = false;
    }
    let symbol = (**symbol).clone();
    let has_distinct_members = rules.members.iter().any(|rule| rule.is_distinct);
    if marking.punctuation != Some(Punctuation::Separator) || !has_distinct_members {
        return vec![(symbol, next)];
    }
    assert!(symbol.takes_symbol(TextSymbol::Byte(b',')), "only JSON has distinct members");
    let before_any_value = StateAfterMembers { may_repeat: true, ..next.clone() };
    vec![(ExprNfaLabel::CommaBeforeNewValue, next), (symbol, before_any_value)]
}

/// Whether `member` may come next. What is still missing is judged at the end.
fn may_add(rules: &CollectionRules, counts: &MemberCounts, member: MemberId) -> bool {
    let rule = &rules.members[member];
    for (other, other_rule) in rules.members.enumerate() {
        let has_taken_slot =
            !rules.diagram.is_empty() && other != member && other_rule.slot == rule.slot;
        if counts[other] > 0 && (other_rule.rank > rule.rank || has_taken_slot) {
            return false;
        }
    }
    if rules.size.max == Some(counts.iter().sum()) {
        return false;
    }
    if rules.diagram.is_empty() {
        return rule.is_distinct || counts[member] == 0;
    }
    steps_of(rules, member).any(|step| step.count.max.is_none_or(|max| counts[member] < max))
}

/// The count of `member` from which on all are alike.
fn highest_count(rules: &CollectionRules, member: MemberId) -> u64 {
    let mut highest = rules.size.max.unwrap_or(rules.size.min).max(1);
    for step in steps_of(rules, member) {
        highest = highest.max(step.count.max.map_or(step.count.min, |max| max + 1));
    }
    highest
}

fn steps_of(rules: &CollectionRules, member: MemberId) -> impl Iterator<Item = &DiagramStep> {
    rules.diagram.iter().filter(move |step| step.member == Some(member))
}

/// Whether the collection may end with these members.
fn is_legal(rules: &CollectionRules, counts: &MemberCounts) -> bool {
    let lacks_one = rules.members.enumerate().any(|(id, rule)| rule.is_required && counts[id] == 0);
    if lacks_one || !is_within(counts.iter().sum(), rules.size) {
        return false;
    }
    let mut reached = vec![0];
    for step in &rules.diagram {
        if reached.contains(&step.from) && follows(rules, counts, step) {
            reached.push(step.to);
        }
    }
    let last_node = rules.diagram.iter().map(|step| step.to).max().unwrap_or(0);
    reached.contains(&last_node)
}

/// Whether the step's slot is filled as often as it says, and by its member alone.
fn follows(rules: &CollectionRules, counts: &MemberCounts, step: &DiagramStep) -> bool {
    let has_other_member = rules
        .members
        .enumerate()
        .any(|(id, rule)| rule.slot == step.slot && counts[id] > 0 && step.member != Some(id));
    let count = step.member.map_or(0, |member| counts[member]);
    !has_other_member && is_within(count, step.count)
}

fn is_within(count: u64, bounds: Bounds) -> bool {
    bounds.min <= count && bounds.max.is_none_or(|max| count <= max)
}
