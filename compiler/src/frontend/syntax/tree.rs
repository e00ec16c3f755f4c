//! The syntax tree that all rule languages share.
//!
//! The nodes lie in one list. Each comes after its operands, and the nodes of one definition are
//! contiguous, with the body last. A pass over the tree is therefore a loop, never a recursion.
//! The rule `pair ::= "(" item*` is stored as:
//!
//! ```text
//! 0 Text("(")   1 Name("item")   2 Repeat(1, 0..)   3 Sequence(0, 2)
//! ```

use super::Span;
use super::lark::library::LibraryTerminal;
use super::lark::{InlineSchema, TerminalOptions};
use super::tokens::TokenReference;
use crate::base::grammar::{Bounds, RangeSet};
use crate::base::{Id, IdVec, define_id};
use rustc_hash::FxHashSet;
use std::sync::Arc;

define_id! {
    /// A node of a [`SyntaxTree`].
    pub(crate) struct SyntaxId;
}

define_id! {
    /// A definition of a [`SyntaxTree`], numbered in the order written.
    pub(crate) struct DefinitionId;
}

/// What a node matches.
#[derive(Clone, Debug)]
pub(crate) enum SyntaxKind {
    Text(String),
    /// One character of the set.
    Chars(RangeSet),
    Token(TokenReference),
    /// The rule with this name.
    Name(String),
    /// Each operand in turn. A pair of round brackets is a sequence of one.
    Sequence(Vec<SyntaxId>),
    /// Any one operand.
    Choice(Vec<SyntaxId>),
    Repeat {
        item: SyntaxId,
        bounds: Bounds,
    },
    /// EBNF's `kept - removed`.
    Difference {
        kept: SyntaxId,
        removed: SyntaxId,
    },
    /// Lark's `/pattern/flags`, in the syntax of Python, or for llguidance that of Rust. In GBNF
    /// it is XGrammar's `Regex("pattern")`.
    Pattern {
        pattern: String,
        flags: String,
    },
    /// A terminal that Lark's `%import` brings in.
    Imported(&'static LibraryTerminal),
    /// Lark's `%json {…}`.
    Schema(Arc<InlineSchema>),
    /// Lark's `template{arguments}`.
    TemplateCall {
        template: String,
        arguments: Vec<SyntaxId>,
    },
    /// llguidance's `a & b`.
    Intersection(Vec<SyntaxId>),
    /// llguidance's `~a`.
    Complement(SyntaxId),
    /// llguidance's `%regex {…}`: any run of neighbouring chunks.
    Substrings(Vec<String>),
    /// The body of a rule whose attributes make it one terminal, and then its suffix if it has one.
    Attributed {
        parts: Vec<SyntaxId>,
        options: TerminalOptions,
    },
}

impl SyntaxKind {
    /// The operands that a match of this node is made of. What a difference removes is not one.
    pub fn parts(&self) -> &[SyntaxId] {
        match self {
            Self::Sequence(items)
            | Self::Choice(items)
            | Self::Intersection(items)
            | Self::Attributed { parts: items, .. } => items,
            Self::Repeat { item: part, .. }
            | Self::Difference { kept: part, .. }
            | Self::Complement(part) => std::slice::from_ref(part),
            _ => &[],
        }
    }

    /// Whether the node says outright what it matches, with no operands and no name to look up.
    pub fn is_literal(&self) -> bool {
        match self {
            Self::Text(_)
            | Self::Chars(_)
            | Self::Token(_)
            | Self::Pattern { .. }
            | Self::Imported(_)
            | Self::Schema(_)
            | Self::Substrings(_) => true,
            Self::Name(_)
            | Self::Sequence(_)
            | Self::Choice(_)
            | Self::Repeat { .. }
            | Self::Difference { .. }
            | Self::TemplateCall { .. }
            | Self::Intersection(_)
            | Self::Complement(_)
            | Self::Attributed { .. } => false,
        }
    }

    /// Whether the node and its parts make one terminal, even where they stand in a rule.
    pub fn is_compound_terminal(&self) -> bool {
        matches!(self, Self::Intersection(_) | Self::Complement(_) | Self::Attributed { .. })
    }

    /// Any number of matches of `item`.
    pub fn star(item: SyntaxId) -> Self {
        Self::Repeat { item, bounds: Bounds { min: 0, max: None } }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct SyntaxNode {
    pub kind: SyntaxKind,
    pub span: Span,
}

/// A name and its body.
#[derive(Clone, Debug)]
pub(crate) struct RuleDefinition {
    pub name: String,
    pub name_span: Span,
    /// The definition's nodes run from this one to `body`.
    pub first_node: SyntaxId,
    pub body: SyntaxId,
}

impl RuleDefinition {
    /// Every node of the definition, operands first.
    pub fn nodes(&self) -> impl DoubleEndedIterator<Item = SyntaxId> + use<> {
        (self.first_node.index()..self.body.index() + 1).map(SyntaxId::from_index)
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct SyntaxTree {
    pub nodes: IdVec<SyntaxId, SyntaxNode>,
    pub definitions: IdVec<DefinitionId, RuleDefinition>,
}

impl SyntaxTree {
    pub fn push(&mut self, kind: SyntaxKind, span: Span) -> SyntaxId {
        self.nodes.push(SyntaxNode { kind, span })
    }

    /// Makes a definition of the nodes added since the last one. The newest node is its body.
    pub fn define(&mut self, name: String, name_span: Span) {
        let first_index = self.definitions.last().map_or(0, |last| last.body.index() + 1);
        debug_assert!(first_index < self.nodes.len(), "a definition needs a body");
        let first_node = SyntaxId::from_index(first_index);
        let body = self.newest_node();
        self.definitions.push(RuleDefinition { name, name_span, first_node, body });
    }

    pub fn newest_node(&self) -> SyntaxId {
        SyntaxId::from_index(self.nodes.len() - 1)
    }

    /// The last definition called `name`.
    pub fn find(&self, name: &str) -> Option<DefinitionId> {
        self.definitions.ids().rev().find(|&id| self.definitions[id].name == name)
    }

    /// The name of every definition, in order.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.definitions.iter().map(|definition| definition.name.as_str())
    }

    /// The definition that `node` is a part of.
    pub fn definition_of(&self, node: SyntaxId) -> &RuleDefinition {
        let index = self.definitions.partition_point(|definition| definition.body < node);
        &self.definitions[DefinitionId::from_index(index)]
    }

    /// The nodes of `definition` that lie inside a compound terminal.
    pub fn inside_compound_terminals(&self, definition: &RuleDefinition) -> FxHashSet<SyntaxId> {
        let mut inside = FxHashSet::default();
        for node in definition.nodes().rev() {
            let kind = &self.nodes[node].kind;
            if kind.is_compound_terminal() || inside.contains(&node) {
                inside.extend(kind.parts());
            }
        }
        inside
    }

    /// The bytes from a definition's name to the end of its body.
    pub fn whole_span(&self, definition: &RuleDefinition) -> Span {
        let body_end = self.nodes[definition.body].span.end;
        definition.name_span.start..body_end.max(definition.name_span.end)
    }
}
