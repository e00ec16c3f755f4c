//! Parses the languages that are written as named rules: GBNF, the dialects of EBNF, and Lark.
//!
//! Parsing needs only the text and the limits. Its result, [`ParsedRules`], is read both by the
//! cache, for its key, and by the translation in [`rules`](super::rules).
//!
//! Every language takes the same two steps. A pest grammar splits the text into a flat run of
//! symbols, and [`body`] assembles those into a syntax [`tree`]. The pest grammars do not recurse,
//! and brackets are paired on an explicit stack, so no source can overflow the call stack.
//!
//! | module | job |
//! |---|---|
//! | [`ebnf`] | reads GBNF and EBNF, and chooses the dialect |
//! | [`lark`] | reads the statements of a Lark grammar |
//! | [`tree`] | the syntax tree that all the languages share |
//! | [`body`] | brackets and operator precedence |
//! | [`literal`] | escapes, character classes and counts |
//! | [`tokens`] | references to whole tokens, such as `<think>` |
//! | [`names`] | which definition each name refers to, and which rule is the start |
//! | [`meaning`] | the part of a cache key that stands for the rules |
//! | [`errors`] | the diagnostics that several of these modules give |

mod body;
pub(crate) mod ebnf;
pub(crate) mod errors;
pub(crate) mod lark;
mod literal;
mod meaning;
pub(crate) mod names;
pub(crate) mod tokens;
pub(crate) mod tree;

use crate::base::{Allowance, Diagnostic};
use ebnf::{EbnfDialect, EbnfRules};
use lark::{LarkDialect, LarkStatements};

/// A range of bytes in a source's text.
pub(crate) type Span = std::ops::Range<usize>;

/// The language in which to read a source of rules.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum RuleLanguage {
    Gbnf,
    /// GBNF, W3C EBNF or ISO EBNF, whichever the text appears to be.
    Ebnf,
    EbnfW3c,
    EbnfIso,
    /// The Lark of the `lark` package, unless only llguidance can read the text.
    Lark,
    Llguidance,
}

/// A parsed source. Its spans are offsets into the text that it was parsed from.
#[derive(Clone, Debug)]
pub(crate) struct ParsedRules {
    pub content: ParsedContent,
    /// The warnings of parsing, which come before those of translation.
    pub warnings: Vec<Diagnostic>,
}

/// The rules of a source, in the form that suits their language.
#[derive(Clone, Debug)]
pub(crate) enum ParsedContent {
    Ebnf(EbnfRules),
    Lark(LarkStatements),
}

/// Parses `text` as rules in `language`.
pub(crate) fn parse(
    text: &str,
    language: RuleLanguage,
    allowance: Allowance<'_>,
) -> Result<ParsedRules, Diagnostic> {
    match language {
        RuleLanguage::Gbnf => ebnf::parse(text, Some(EbnfDialect::Gbnf), allowance),
        RuleLanguage::Ebnf => ebnf::parse(text, None, allowance),
        RuleLanguage::EbnfW3c => ebnf::parse(text, Some(EbnfDialect::W3c), allowance),
        RuleLanguage::EbnfIso => ebnf::parse(text, Some(EbnfDialect::Iso), allowance),
        RuleLanguage::Lark => lark::parse_in_either_dialect(text, allowance),
        RuleLanguage::Llguidance => lark::parse(text, LarkDialect::Llguidance, allowance),
    }
}

fn span_of<R: pest::RuleType>(pair: &pest::iterators::Pair<'_, R>) -> Span {
    let span = pair.as_span();
    span.start()..span.end()
}
