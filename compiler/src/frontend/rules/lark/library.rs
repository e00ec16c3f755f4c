//! The terminals that `%import` knows. Each matches what Lark's terminal of that name matches.

use crate::Diagnostic;
use crate::frontend::rules::names::nearest;
use crate::frontend::rules::{Span, unsupported};

macro_rules! signed {
    ($pattern:expr) => {
        concat!("[-+]?", $pattern)
    };
}
macro_rules! float {
    () => {
        r"(?:[0-9]+[eE][-+]?[0-9]+|(?:[0-9]+\.[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)"
    };
}
macro_rules! number {
    () => {
        concat!("(?:", float!(), "|[0-9]+)")
    };
}

const TERMINALS: &[(&str, &str)] = &[
    ("common.CNAME", "[A-Za-z_][A-Za-z0-9_]*"),
    ("common.CPP_COMMENT", "//.*"),
    ("common.CR", r"\r"),
    ("common.C_COMMENT", r"/\*[\s\S]*?\*/"),
    ("common.DECIMAL", r"(?:[0-9]+\.[0-9]*|\.[0-9]+)"),
    ("common.DIGIT", "[0-9]"),
    ("common.ESCAPED_STRING", r#""(?:[^"\\\n]|\\.)*""#),
    ("common.FLOAT", float!()),
    ("common.HEXDIGIT", "[0-9A-Fa-f]"),
    ("common.INT", "[0-9]+"),
    ("common.LCASE_LETTER", "[a-z]"),
    ("common.LETTER", "[A-Za-z]"),
    ("common.LF", r"\n"),
    ("common.NEWLINE", r"(?:\r?\n)+"),
    ("common.NUMBER", number!()),
    ("common.SH_COMMENT", "#.*"),
    ("common.SIGNED_FLOAT", signed!(float!())),
    ("common.SIGNED_INT", signed!("[0-9]+")),
    ("common.SIGNED_NUMBER", signed!(number!())),
    ("common.SQL_COMMENT", "--.*"),
    ("common.UCASE_LETTER", "[A-Z]"),
    ("common.WORD", "[A-Za-z]+"),
    ("common.WS", r"[ \t\f\r\n]+"),
    ("common.WS_INLINE", r"[ \t]+"),
    ("common._EXP", "[eE][-+]?[0-9]+"),
    ("common._STRING_ESC_INNER", r".*?(?<!\\)(?:\\\\)*?"),
    ("common._STRING_INNER", ".*?"),
    ("unicode.WS", r"[ \t\f\r\n\xA0]+"),
    ("unicode.WS_INLINE", r"[ \t\xA0]+"),
];

/// The pattern of the terminal at `path`, which is written at `span`.
pub(super) fn pattern(path: &str, span: &Span) -> Result<&'static str, Diagnostic> {
    if let Some(&(_, pattern)) = TERMINALS.iter().find(|entry| entry.0 == path) {
        return Ok(pattern);
    }
    let Some((module @ ("common" | "unicode"), name)) = path.split_once('.') else {
        let help = "only `common` and `unicode` can be imported; copy the definition in";
        return Err(unsupported(span.clone(), &format!("`%import {path}`")).with_help(help));
    };
    let message = format!("`{module}` has no terminal `{name}`");
    let error = Diagnostic::new("undefined-rule", message).at(span.clone());
    let names =
        TERMINALS.iter().filter_map(|entry| entry.0.strip_prefix(module)?.strip_prefix('.'));
    Err(match nearest(name, names) {
        Some(nearest) => error.with_help(format!("did you mean `{nearest}`?")),
        None => error,
    })
}
