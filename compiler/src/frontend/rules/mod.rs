//! Translates [parsed](super::syntax) GBNF, EBNF and Lark into the grammar form.
//!
//! Whatever translation reads from the parsed rules or from their text has to be part of their
//! [meaning](ParsedRules::write_meaning). Otherwise the cache would mistake one source for another.
//!
//! | module | job |
//! |---|---|
//! | [`ebnf`] | translates GBNF and EBNF, node for node |
//! | [`lark`] | translates both dialects of Lark, whose terminals take the longest match |
//! | [`analysis`] | finds recursive rules, and rules that never end |
//! | [`tokens`] | looks up references to whole tokens in the vocabulary |

mod analysis;
mod ebnf;
mod lark;
#[cfg(test)]
pub(crate) mod tests;
mod tokens;

use crate::base::grammar::Expr;
use crate::base::{Code, Diagnostic};
use crate::frontend::context::Context;
use crate::frontend::syntax::lark::LarkDialect;
use crate::frontend::syntax::{self, ParsedContent, ParsedRules, RuleLanguage};
pub(crate) use lark::IGNORE_RULE;

/// Adds `rules`, which were parsed from `text`, to the context's grammar, and gives the expression
/// for their start. The context also gets the warnings of parsing.
pub(crate) fn translate(
    cx: &mut Context<'_>,
    text: &str,
    rules: &ParsedRules,
) -> Result<Expr, Diagnostic> {
    let earlier_warnings = cx.warnings.len();
    let earlier_records = cx.unenforced.len();
    let error = match translate_as_parsed(cx, text, rules) {
        Err(error) if may_need_llguidance(rules, &error) => error,
        result => return result,
    };
    // What the first try has added to the grammar is never reached.
    cx.warnings.truncate(earlier_warnings);
    cx.unenforced.truncate(earlier_records);
    let reread = syntax::parse(text, RuleLanguage::Llguidance, cx.allowance());
    match reread.and_then(|rules| translate_as_parsed(cx, text, &rules)) {
        Err(second) if second.kind() == error.kind() => Err(error),
        result => result,
    }
}

/// Whether plain Lark has failed on something that llguidance has, and that parsing cannot see: an
/// anchor, a closing end token, or a pattern in Rust's syntax.
fn may_need_llguidance(rules: &ParsedRules, error: &Diagnostic) -> bool {
    let ParsedContent::Lark(statements) = &rules.content else { return false };
    statements.dialect == LarkDialect::Plain
        && matches!(
            error.kind(),
            Code::UnsupportedConstruct | Code::UnsupportedRegex | Code::EndToken
        )
}

fn translate_as_parsed(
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
