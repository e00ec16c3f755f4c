//! The languages written as named rules: GBNF, EBNF and Lark.
//!
//! Each is split into pieces by a pest grammar, assembled into one [`syntax`] tree, checked by
//! [`names`], and only then turned into the grammar form. The pest grammars do not recurse:
//! brackets are paired on an explicit stack, so no source can overflow the real one.

mod build;
pub(crate) mod ebnf;
mod literal;
mod names;
mod notation;
mod syntax;
mod tokens;

#[cfg(test)]
pub(super) mod tests;

use crate::Diagnostic;

type Span = std::ops::Range<usize>;

fn syntax_error(span: Span, message: impl Into<String>) -> Diagnostic {
    Diagnostic::new("syntax", message).at(span)
}

fn unsupported(span: Span, what: &str) -> Diagnostic {
    Diagnostic::new("unsupported-construct", format!("{what} is not supported")).at(span)
}

fn span_of<R: pest::RuleType>(pair: &pest::iterators::Pair<'_, R>) -> Span {
    pair.as_span().start()..pair.as_span().end()
}
