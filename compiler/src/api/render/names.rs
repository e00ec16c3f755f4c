//! Gives rules and states names that differ, and that stay the same under edits elsewhere.
//!
//! Where several would have one name, the later ones get a number: `item`, `item#2`, `item#3`.

use super::gbnf::escape_invisible;
use crate::base::grammar::{Expr, ExprKind, GrammarForm, Graph, RuleId};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

/// The characters of a word that go into a state's name, so that two names and a label fit a line.
const MAX_WORD_LENGTH: usize = 30;

pub(super) struct NamedRule {
    pub name: String,
    pub id: RuleId,
}

/// Counts how often each name has been given.
#[derive(Default)]
struct DistinctNames(FxHashMap<String, usize>);

impl DistinctNames {
    fn give(&mut self, name: &str) -> String {
        let count = self.0.entry(name.to_owned()).or_default();
        *count += 1;
        if *count == 1 { name.to_owned() } else { format!("{name}#{count}") }
    }
}

/// The rules in use: the start rule, and then the others by name.
pub(super) fn reachable_rules(grammar: &GrammarForm) -> Vec<NamedRule> {
    let mut rules = Vec::new();
    for expr in grammar.reachable() {
        if let ExprKind::Rule(id) = *grammar.node(expr) {
            rules.push(NamedRule { name: escape_invisible(&grammar.rule(id).name), id });
        }
    }
    rules.sort_by(|a, b| a.name.cmp(&b.name).then(a.id.cmp(&b.id)));
    let mut names = DistinctNames::default();
    for rule in &mut rules {
        rule.name = names.give(&rule.name);
    }
    let is_start = |rule: &NamedRule| *grammar.node(grammar.start) == ExprKind::Rule(rule.id);
    rules.sort_by_key(|rule| !is_start(rule));
    rules
}

/// Names each state after a word that leaves or enters it, such as an object's key. Unlike its
/// number, that stays the same when states are added elsewhere.
pub(super) fn state_names(grammar: &GrammarForm, graph: &Graph) -> BTreeMap<u32, String> {
    let mut names = BTreeMap::new();
    let mut distinct = DistinctNames::default();
    // A state keeps the first name that it is offered.
    let mut offer = |state: u32, name: &str| {
        names.entry(state).or_insert_with(|| distinct.give(name));
    };
    offer(Graph::START, "start");
    for &(from, label, _) in &graph.edges {
        if let Some(word) = first_word(grammar, label) {
            offer(from, &format!("at-{word}"));
        }
    }
    for &(_, label, to) in &graph.edges {
        if let Some(word) = first_word(grammar, label) {
            offer(to, &format!("after-{word}"));
        }
    }
    for &state in &graph.accepting {
        offer(state, "end");
    }
    for &(from, _, to) in &graph.edges {
        offer(from, "state");
        offer(to, "state");
    }
    names
}

/// The letters, digits and underscores of the text that `label` begins with, if there are any.
fn first_word(grammar: &GrammarForm, label: Expr) -> Option<String> {
    let mut first = label;
    while let ExprKind::Seq(items) = grammar.node(first) {
        first = items[0];
    }
    let ExprKind::Text(text) = grammar.node(first) else { return None };
    let letters = text.chars().filter(|&c| c.is_ascii_alphanumeric() || c == '_');
    let word: String = letters.take(MAX_WORD_LENGTH).collect();
    if word.is_empty() { None } else { Some(word) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_new_key_renames_no_state() {
        let names = |keys: &[&str]| {
            let mut grammar = GrammarForm::default();
            let edges = (0..).zip(keys).map(|(state, key)| (state, grammar.text(key), state + 1));
            let graph = Graph { edges: edges.collect(), accepting: vec![keys.len() as u32] };
            state_names(&grammar, &graph).into_values().collect::<Vec<_>>()
        };
        assert_eq!(names(&["{", "\"a\"", "\"b\""]), ["start", "at-a", "at-b", "after-b"]);
        assert_eq!(
            names(&["{", "\"z\"", "\"a\"", "\"b\""]),
            ["start", "at-z", "at-a", "at-b", "after-b"]
        );
    }
}
