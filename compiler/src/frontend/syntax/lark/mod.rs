//! Parses a Lark grammar into its statements, as they are written.
//!
//! Templates, `%extend`, `%override` and `%ignore` are only recorded here. Translation applies
//! them, and only then can the names be resolved.
//!
//! llguidance's `%lark { … }` holds a grammar with names of its own. Its statements join the others
//! as a further [scope](LarkScope), and each of its names gets the scope's number, as in `start@1`.
//!
//! | module | job |
//! |---|---|
//! | [`read`] | reads the statements |
//! | [`attributes`] | reads llguidance's `[lazy]`, `[max_tokens=5]` and the like |
//! | [`directives`] | reads the JSON of `%llguidance` and `%regex` |
//! | [`literal`] | decodes strings and patterns |
//! | [`library`] | lists the terminals that `%import` knows |

mod attributes;
mod directives;
pub(crate) mod library;
mod literal;
mod read;

pub(crate) use literal::with_flags;
pub(super) use read::{parse, parse_in_either_dialect};

use super::Span;
use super::tree::{DefinitionId, SyntaxTree};
use crate::base::{Id, IdVec, define_id};
use sgc_spec::json::Document;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum LarkDialect {
    /// That of the `lark` package.
    Plain,
    Llguidance,
}

/// The statements of a Lark grammar. Each is one definition of the tree, with one head.
#[derive(Clone, Debug)]
pub(crate) struct LarkStatements {
    pub dialect: LarkDialect,
    /// The definition of an `%ignore` has an empty name, and that of an import has the imported
    /// terminal as its body. A name may have several definitions.
    pub tree: SyntaxTree,
    pub heads: IdVec<DefinitionId, StatementHead>,
    /// Each comes after the one that holds it.
    pub scopes: IdVec<ScopeId, LarkScope>,
}

impl LarkStatements {
    /// The innermost scope around `span`.
    pub fn scope_at(&self, span: &Span) -> ScopeId {
        let mut innermost_first = self.scopes.ids().rev();
        innermost_first
            .find(|&id| self.scopes[id].span.contains(&span.start))
            .unwrap_or(ScopeId::ROOT)
    }
}

define_id! {
    pub(crate) struct ScopeId;
}

impl ScopeId {
    /// The whole source.
    pub const ROOT: Self = Self(0);

    /// The one name in the whole source for what this scope calls `name`.
    pub fn qualify(self, name: &str) -> String {
        if self == Self::ROOT { name.to_owned() } else { format!("{name}@{}", self.index()) }
    }
}

/// The whole grammar or one that is nested in it, with the options of its `%llguidance`.
#[derive(Clone, Debug, Default)]
pub(crate) struct LarkScope {
    pub parent: Option<ScopeId>,
    pub span: Span,
    /// Whether one match of `%ignore` cannot follow another.
    pub ignores_once: bool,
    /// Whether the output may begin with ignored text.
    pub ignores_at_start: bool,
}

/// What a rule's attributes say of the terminal that they make of it.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct TerminalOptions {
    /// Whether it ends at its first match.
    pub is_lazy: bool,
    /// Whether its suffix is a `stop`, which the terminals after it may spell again.
    pub has_stop: bool,
    pub max_tokens: Option<u64>,
}

/// What a statement says besides its name and body.
#[derive(Clone, Debug)]
pub(crate) struct StatementHead {
    pub kind: StatementKind,
    /// The parameters of a template. Any other statement has none.
    pub parameters: Vec<String>,
    pub scope: ScopeId,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum StatementKind {
    /// `name: body`
    Define,
    /// One name of an `%import`.
    Import,
    /// `%override name: body`
    Override,
    /// `%extend name: body`
    Extend,
    /// `%ignore body`
    Ignore,
}

/// The JSON Schema of a `%json`.
#[derive(Debug)]
pub(crate) struct InlineSchema {
    /// The offset of its opening brace.
    pub start: usize,
    /// Absent if the text up to the matching brace is not JSON. That is no error unless a rule in
    /// use holds the schema, so translation reads the text again to report it.
    pub document: Option<Document>,
}

impl StatementHead {
    fn new(kind: StatementKind, scope: ScopeId) -> Self {
        Self { kind, parameters: Vec::new(), scope }
    }

    pub fn is_template(&self) -> bool {
        !self.parameters.is_empty()
    }
}
