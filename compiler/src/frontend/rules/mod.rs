//! Translates [parsed](super::syntax) GBNF, EBNF and Lark into the grammar form.
//!
//! Whatever translation reads from the parsed rules or from their text has to be part of their
//! [meaning](ParsedRules::write_meaning). Otherwise the cache would mistake one source for another.
//!
//! | module | job |
//! |---|---|
//! | [`ebnf`] | translates GBNF and EBNF, node for node |
//! | [`lark`] | translates Lark, whose terminals take the longest match |
//! | [`analysis`] | finds recursive rules, and rules that never end |
//! | [`tokens`] | looks up references to whole tokens in the vocabulary |

mod analysis;
mod ebnf;
mod lark;
#[cfg(test)]
pub(crate) mod tests;
mod tokens;

use crate::base::Diagnostic;
use crate::base::grammar::Expr;
use crate::frontend::context::Context;
use crate::frontend::syntax::{ParsedContent, ParsedRules};
pub(crate) use lark::IGNORE_RULE;

/// Adds `rules`, which were parsed from `text`, to the context's grammar, and gives the expression
/// for their start. The context also gets the warnings of parsing.
pub(crate) fn translate(
    cx: &mut Context<'_>,
    text: &str,
    rules: &ParsedRules,
) -> Result<Expr, Diagnostic> {
    cx.warnings.extend_from_slice(&rules.warnings);
    match &rules.content {
        ParsedContent::Ebnf(rules) => ebnf::translate(cx, rules),
        ParsedContent::Lark(statements) => lark::translate(cx, text, statements),
    }
}
