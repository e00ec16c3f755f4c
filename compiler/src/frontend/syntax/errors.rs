//! The diagnostics that more than one rule language gives.

use super::Span;
use crate::base::{Code, Diagnostic};

/// The longest name for which a correction is suggested. Edit distance takes quadratic time, and a
/// name longer than this was not typed by hand.
const MAX_SUGGESTED_NAME_BYTES: usize = 200;

pub(crate) fn syntax_error(span: Span, message: impl Into<String>) -> Diagnostic {
    Diagnostic::new(Code::Syntax, message).at(span)
}

/// The error for a character, at `offset`, that has no meaning where it stands.
pub(super) fn unexpected_character(text: &str, offset: usize) -> Diagnostic {
    let rest = &text[offset..];
    let found = rest.chars().next().unwrap_or_default();
    let message = format!("unexpected `{}`", found.escape_debug());
    let help = match found {
        '“' | '”' | '‘' | '’' => "use straight quotes",
        '/' if rest.starts_with("//") => "a comment starts with `#` here",
        _ => "put it in quotes to match it as text",
    };
    syntax_error(offset..offset + found.len_utf8(), message).with_help(help)
}

/// The error for an escape whose value is a surrogate, or is past the end of Unicode.
pub(super) fn not_a_character(text: &str, span: Span) -> Diagnostic {
    let message = format!("`{}` is not a Unicode character", &text[span.clone()]);
    Diagnostic::new(Code::InvalidEscape, message).at(span)
}

pub(crate) fn unsupported(span: Span, what: &str) -> Diagnostic {
    Diagnostic::new(Code::UnsupportedConstruct, format!("{what} is not supported")).at(span)
}

pub(crate) fn duplicate_rule(name: &str, text: &str, first: &Span, second: &Span) -> Diagnostic {
    let line = text[..first.start].matches('\n').count() + 1;
    let message = format!("the rule `{name}` is defined twice, first on line {line}");
    Diagnostic::new(Code::DuplicateRule, message)
        .at(second.clone())
        .with_help("join the two with `|`, or rename one")
}

pub(crate) fn undefined_rule<'a>(
    name: &str,
    span: &Span,
    defined: impl Iterator<Item = &'a str>,
) -> Diagnostic {
    let message = format!("the rule `{name}` is not defined");
    let help = match nearest_name(name, defined) {
        Some(nearest) => format!("did you mean `{nearest}`?"),
        None => "define it, or put it in quotes to match it as text".to_owned(),
    };
    Diagnostic::new(Code::UndefinedRule, message).at(span.clone()).with_help(help)
}

/// The one of `names` that `written` is most likely a misspelling of. Case is ignored, and about
/// one character in three may be wrong.
pub(crate) fn nearest_name<'a>(
    written: &str,
    names: impl Iterator<Item = &'a str>,
) -> Option<&'a str> {
    let written = written.to_lowercase();
    let (distance, nearest) = names
        .filter(|name| name.len().max(written.len()) <= MAX_SUGGESTED_NAME_BYTES)
        .map(|name| (strsim::osa_distance(&written, &name.to_lowercase()), name))
        .min_by_key(|&(distance, _)| distance)?;
    let allowed_distance = written.chars().count().div_ceil(3);
    (distance <= allowed_distance).then_some(nearest)
}
