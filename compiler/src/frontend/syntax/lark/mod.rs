//! Parses a Lark grammar into its statements, as they are written.
//!
//! Templates, `%extend`, `%override` and `%ignore` are only recorded here. Translation applies
//! them, and only then can the names be resolved.
//!
//! | module | job |
//! |---|---|
//! | [`read`] | reads the statements |
//! | [`literal`] | decodes strings and patterns |
//! | [`library`] | lists the terminals that `%import` knows |

pub(crate) mod library;
mod literal;
mod read;

pub(crate) use literal::with_flags;
pub(super) use read::parse;

use super::tree::{DefinitionId, SyntaxTree};
use crate::base::IdVec;
use sgc_spec::json::Document;

/// The statements of a Lark grammar. Each is one definition of the tree, with one head.
#[derive(Clone, Debug, Default)]
pub(crate) struct LarkStatements {
    /// The definition of an `%ignore` has an empty name, and that of an import has the imported
    /// terminal as its body. A name may have several definitions.
    pub tree: SyntaxTree,
    pub heads: IdVec<DefinitionId, StatementHead>,
}

/// What a statement says besides its name and body.
#[derive(Clone, Debug)]
pub(crate) struct StatementHead {
    pub kind: StatementKind,
    /// The parameters of a template. Any other statement has none.
    pub parameters: Vec<String>,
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
    fn new(kind: StatementKind) -> Self {
        Self { kind, parameters: Vec::new() }
    }

    pub fn is_template(&self) -> bool {
        !self.parameters.is_empty()
    }
}
