//! The languages written as named rules: GBNF, EBNF and Lark.
//!
//! Each is split into pieces by a pest grammar, assembled into one [`syntax`] tree, checked by
//! [`names`], and only then turned into the grammar form. The pest grammars do not recurse:
//! brackets are paired on an explicit stack, so no source can overflow the real one.

mod build;
pub(crate) mod ebnf;
pub(crate) mod lark;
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

/// The error for the character at the offset `at`.
fn unexpected(text: &str, at: usize) -> Diagnostic {
    let found = text[at..].chars().next().unwrap_or_default();
    let message = format!("unexpected `{}`", found.escape_debug());
    syntax_error(at..at + found.len_utf8(), message).with_help(match found {
        '“' | '”' | '‘' | '’' => "use straight quotes",
        '/' if text[at..].starts_with("//") => "a comment starts with `#` here",
        _ => "put it in quotes to match it as text",
    })
}

fn unsupported(span: Span, what: &str) -> Diagnostic {
    Diagnostic::new("unsupported-construct", format!("{what} is not supported")).at(span)
}

fn span_of<R: pest::RuleType>(pair: &pest::iterators::Pair<'_, R>) -> Span {
    pair.as_span().start()..pair.as_span().end()
}
