//! Chooses which rules of two grammars a proof reads as the same letter.
//!
//! Any pairing gives a sound proof. These two make it likely that the proof succeeds.

use crate::api::diff::flatten::{BothSides, RulePairs};
use crate::base::grammar::{Expr, ExprKind, GrammarForm, RuleId};
use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;
use rustc_hash::{FxHashMap, FxHashSet};

/// Pairs all the rules that share a name.
pub(super) fn pair_all_by_name(grammars: BothSides<&GrammarForm>) -> RulePairs {
    let rules = grammars.map(|grammar| grammar.rules().map(|(id, _)| id).collect());
    pair_by_name(grammars, &rules)
}

/// Pairs only the recursive rules: by name, or else in order of use.
pub(super) fn pair_recursive(grammars: BothSides<&GrammarForm>) -> RulePairs {
    let mut rules = grammars.map(recursive_rules);
    let mut pairs = pair_by_name(grammars, &rules);
    let paired: BothSides<FxHashSet<_>> =
        BothSides::from_fn(|side| pairs.iter().map(|pair| pair[side]).collect());
    rules.old.retain(|rule| !paired.old.contains(rule));
    rules.new.retain(|rule| !paired.new.contains(rule));
    for (old, new) in rules.old.into_iter().zip(rules.new) {
        pairs.push(BothSides { old, new });
    }
    pairs
}

/// Where several rules of one side share a name, the last of them is paired.
fn pair_by_name(grammars: BothSides<&GrammarForm>, rules: &BothSides<Vec<RuleId>>) -> RulePairs {
    let mut unpaired_new: FxHashMap<&str, RuleId> =
        rules.new.iter().map(|&rule| (grammars.new.rule(rule).name.as_str(), rule)).collect();
    let mut pairs = RulePairs::default();
    for &old in rules.old.iter().rev() {
        if let Some(new) = unpaired_new.remove(grammars.old.rule(old).name.as_str()) {
            pairs.push(BothSides { old, new });
        }
    }
    pairs
}

/// The rules that lead back to themselves, in the order that a walk from the start meets them.
fn recursive_rules(grammar: &GrammarForm) -> Vec<RuleId> {
    let reachable = grammar.reachable();
    let mut edges = Vec::new();
    for &expr in &reachable {
        grammar.for_each_operand(expr, |operand| edges.push((expr.index(), operand.index())));
    }
    let components = kosaraju_scc(&DiGraph::<(), (), usize>::from_edges(edges));
    let cycles = components.into_iter().filter(|component| component.len() > 1);
    let on_a_cycle: FxHashSet<_> = cycles.flatten().map(|node| node.index()).collect();
    let recursive_rule = |expr: Expr| match grammar.node(expr) {
        ExprKind::Rule(rule) if on_a_cycle.contains(&expr.index()) => Some(*rule),
        _ => None,
    };
    reachable.into_iter().filter_map(recursive_rule).collect()
}
