//! Links each name in a [`SyntaxTree`] to its definition, and finds the rule to start from.

use super::errors::{duplicate_rule, undefined_rule};
use super::tree::{DefinitionId, SyntaxId, SyntaxKind, SyntaxTree};
use crate::base::{Code, Diagnostic, Id, IdVec};
use rustc_hash::FxHashMap;

/// How many rules are tried as the top rule. Each try walks the whole grammar, so without a bound
/// a source of many unused rules would take quadratic time.
const MAX_TOP_RULE_CANDIDATES: usize = 64;

/// What a second definition of a name does.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Redefinition {
    Fails,
    /// The earlier one stays in the tree, and nothing refers to it.
    Replaces,
}

/// A syntax tree in which every name refers to exactly one definition.
#[derive(Clone, Debug)]
pub(crate) struct ResolvedRules {
    pub tree: SyntaxTree,
    /// For each node that is a name, the definition that it refers to.
    pub targets: IdVec<SyntaxId, Option<DefinitionId>>,
}

impl ResolvedRules {
    /// Fails if a name is used and never defined.
    pub fn new(
        tree: SyntaxTree,
        text: &str,
        redefinition: Redefinition,
    ) -> Result<Self, Diagnostic> {
        let mut by_name = FxHashMap::default();
        for (id, definition) in tree.definitions.enumerate() {
            if let Some(first) = by_name.insert(definition.name.as_str(), id)
                && redefinition == Redefinition::Fails
            {
                let first_span = &tree.definitions[first].name_span;
                let second_span = &definition.name_span;
                return Err(duplicate_rule(&definition.name, text, first_span, second_span));
            }
        }
        let mut targets = IdVec::filled(None, tree.nodes.len());
        for (id, node) in tree.nodes.enumerate() {
            if let SyntaxKind::Name(name) = &node.kind {
                let Some(&target) = by_name.get(name.as_str()) else {
                    return Err(undefined_rule(name, &node.span, tree.names()));
                };
                targets[id] = Some(target);
            }
        }
        Ok(Self { tree, targets })
    }

    /// The definitions that the body of `caller` names, once for each mention.
    pub fn callees(&self, caller: DefinitionId) -> impl Iterator<Item = DefinitionId> {
        self.tree.definitions[caller].nodes().filter_map(|node| self.targets[node])
    }

    /// The start rule of a language in which it must be called `name`.
    pub fn start_named(&self, name: &str) -> Result<DefinitionId, Diagnostic> {
        if let Some(start) = self.tree.find(name) {
            return Ok(start);
        }
        let message = format!("the grammar has no rule named `{name}` to start from");
        let error = Diagnostic::new(Code::NoStartRule, message);
        let Some(top) = self.top_rule() else {
            return Err(error.at(0..0));
        };
        let top = &self.tree.definitions[top];
        let help = format!("rename `{}` to `{name}`", top.name);
        Err(error.at(top.name_span.clone()).with_help(help))
    }

    /// The rule that a reader would take for the start. It is the first rule, unless more of the
    /// grammar can be reached from some rule that no other uses.
    pub fn top_rule(&self) -> Option<DefinitionId> {
        let definitions = &self.tree.definitions;
        let mut is_used = IdVec::filled(false, definitions.len());
        for caller in definitions.ids() {
            for callee in self.callees(caller).filter(|&callee| callee != caller) {
                is_used[callee] = true;
            }
        }
        definitions
            .ids()
            .filter(|&id| id.index() == 0 || !is_used[id])
            .take(MAX_TOP_RULE_CANDIDATES)
            .min_by_key(|&id| self.unreached(&[id]).len())
    }

    /// The definitions that none of `roots` leads to, in order.
    pub fn unreached(&self, roots: &[DefinitionId]) -> Vec<DefinitionId> {
        let mut is_reached = IdVec::filled(false, self.tree.definitions.len());
        let mut pending = roots.to_vec();
        while let Some(definition) = pending.pop() {
            if !is_reached[definition] {
                is_reached[definition] = true;
                pending.extend(self.callees(definition));
            }
        }
        is_reached.ids().filter(|&id| !is_reached[id]).collect()
    }
}
