//! Finds which rules are recursive and which never end, in time linear in the size of the grammar.

use crate::base::grammar::Bounds;
use crate::base::{Code, Diagnostic, Id, IdVec};
use crate::frontend::syntax::names::ResolvedRules;
use crate::frontend::syntax::tree::{DefinitionId, RuleDefinition, SyntaxId, SyntaxKind};
use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};

/// The parts of `node`, or the body of the rule that it names.
pub(super) fn operands(rules: &ResolvedRules, node: SyntaxId) -> impl Iterator<Item = SyntaxId> {
    let named_body = rules.targets[node].map(|target| rules.tree.definitions[target].body);
    rules.tree.nodes[node].kind.parts().iter().copied().chain(named_body)
}

/// The definitions in groups whose members all lead to each other. Each group comes after the
/// groups that it names.
pub(super) fn recursion_groups(rules: &ResolvedRules) -> Vec<Vec<DefinitionId>> {
    let definitions = &rules.tree.definitions;
    let mut graph = DiGraph::<(), (), usize>::default();
    for _ in definitions.ids() {
        graph.add_node(());
    }
    for caller in definitions.ids() {
        let calls = rules.callees(caller).map(|callee| (caller.index(), callee.index()));
        graph.extend_with_edges(calls);
    }
    let definition_at = |node: &NodeIndex<usize>| DefinitionId::from_index(node.index());
    kosaraju_scc(&graph).iter().map(|group| group.iter().map(definition_at).collect()).collect()
}

/// Which nodes have a finite match, if `given` settles the answer for some nodes and every other
/// literal has one. Giving "yes" only for the literals that can be empty finds the nodes that can.
///
/// Each node counts the operands that it still needs: all of a sequence, one of a choice, and none
/// of an optional part. A node whose count reaches zero lowers the counts of its users.
pub(super) fn nodes_with_a_match(
    rules: &ResolvedRules,
    given: impl Fn(SyntaxId) -> Option<bool>,
) -> IdVec<SyntaxId, bool> {
    let nodes = &rules.tree.nodes;
    let mut users = IdVec::filled(Vec::new(), nodes.len());
    let mut needed = IdVec::<SyntaxId, usize>::default();
    for (id, node) in nodes.enumerate() {
        for operand in operands(rules, id) {
            users[operand].push(id);
        }
        needed.push(match (given(id), &node.kind) {
            (Some(true), _) => 0,
            (Some(false), _) => usize::MAX,
            (None, SyntaxKind::Repeat { bounds: Bounds { min: 0, .. }, .. }) => 0,
            (None, SyntaxKind::Choice(_)) => 1,
            (None, _) => operands(rules, id).count(),
        });
    }
    let mut newly_matched: Vec<_> = nodes.ids().filter(|&id| needed[id] == 0).collect();
    while let Some(operand) = newly_matched.pop() {
        for &user in &users[operand] {
            if needed[user] == 1 {
                newly_matched.push(user);
            }
            needed[user] = needed[user].saturating_sub(1);
        }
    }
    needed.iter().map(|&count| count == 0).collect()
}

/// Fails if some rule has no finite match, unless it is one of the sorted rules `excused`. Gives
/// those of them that have none, in order.
pub(super) fn check_rules_end(
    rules: &ResolvedRules,
    excused: &[DefinitionId],
) -> Result<Vec<DefinitionId>, Diagnostic> {
    let definitions = &rules.tree.definitions;
    let has_match = nodes_with_a_match(rules, |_| None);
    let endless: Vec<_> =
        definitions.ids().filter(|&id| !has_match[definitions[id].body]).collect();
    let Some(&at_fault) = endless.iter().find(|id| excused.binary_search(id).is_err()) else {
        return Ok(endless);
    };
    // That rule may only use the one at fault. A node that never ends has an operand that never
    // ends, and following such operands comes round to a rule that needs itself.
    let mut is_visited = IdVec::filled(false, definitions.len());
    let mut node = definitions[at_fault].body;
    loop {
        if let Some(target) = rules.targets[node] {
            if is_visited[target] {
                return Err(never_ending_rule(&definitions[target]));
            }
            is_visited[target] = true;
        }
        node = operands(rules, node).find(|&operand| !has_match[operand]).unwrap_or(node);
    }
}

fn never_ending_rule(definition: &RuleDefinition) -> Diagnostic {
    let name = &definition.name;
    let message = format!("the rule `{name}` never ends: every match needs another");
    Diagnostic::new(Code::NeverEndingRule, message)
        .at(definition.name_span.clone())
        .with_help(format!("add an alternative that does not lead back to `{name}`"))
}

/// The warning for an unused definition that has no finite match.
pub(super) fn unused_endless_rule(definition: &RuleDefinition) -> Diagnostic {
    let message = format!("the rule `{}` is never used, and it never ends", definition.name);
    Diagnostic::new(Code::UnusedRule, message).at(definition.name_span.clone())
}

/// The warning for a definition that the start rule does not lead to.
pub(super) fn unused_rule(definition: &RuleDefinition) -> Diagnostic {
    let message = format!("the rule `{}` is never used", definition.name);
    Diagnostic::new(Code::UnusedRule, message).at(definition.name_span.clone())
}
