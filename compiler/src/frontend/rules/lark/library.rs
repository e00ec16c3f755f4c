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

#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Entry {
    path: &'static str,
    /// The length of Lark's own pattern, which decides its place among alternatives.
    pub length: usize,
    pub pattern: &'static str,
}

const fn entry(path: &'static str, length: usize, pattern: &'static str) -> Entry {
    Entry { path, length, pattern }
}

static TERMINALS: &[Entry] = &[
    entry("common.CNAME", 53, "[A-Za-z_][A-Za-z0-9_]*"),
    entry("common.CPP_COMMENT", 9, "//.*"),
    entry("common.CR", 1, r"\r"),
    entry("common.C_COMMENT", 13, r"/\*[\s\S]*?\*/"),
    entry("common.DECIMAL", 44, r"(?:[0-9]+\.[0-9]*|\.[0-9]+)"),
    entry("common.DIGIT", 5, "[0-9]"),
    entry("common.ESCAPED_STRING", 20, r#""(?:[^"\\\n]|\\.)*""#),
    entry("common.FLOAT", 126, float!()),
    entry("common.HEXDIGIT", 21, "[0-9A-Fa-f]"),
    entry("common.INT", 10, "[0-9]+"),
    entry("common.LCASE_LETTER", 5, "[a-z]"),
    entry("common.LETTER", 15, "[A-Za-z]"),
    entry("common.LF", 1, r"\n"),
    entry("common.NEWLINE", 12, r"(?:\r?\n)+"),
    entry("common.NUMBER", 141, number!()),
    entry("common.SH_COMMENT", 6, "#.*"),
    entry("common.SIGNED_FLOAT", 140, signed!(float!())),
    entry("common.SIGNED_INT", 24, signed!("[0-9]+")),
    entry("common.SIGNED_NUMBER", 155, signed!(number!())),
    entry("common.SQL_COMMENT", 7, "--.*"),
    entry("common.UCASE_LETTER", 5, "[A-Z]"),
    entry("common.WORD", 20, "[A-Za-z]+"),
    entry("common.WS", 12, r"[ \t\f\r\n]+"),
    entry("common.WS_INLINE", 13, r"[ \t]+"),
    entry("common._EXP", 31, "[eE][-+]?[0-9]+"),
    entry("common._STRING_ESC_INNER", 18, r".*?(?<!\\)(?:\\\\)*?"),
    entry("common._STRING_INNER", 3, ".*?"),
    entry("unicode.WS", 13, r"[ \t\f\r\n\xA0]+"),
    entry("unicode.WS_INLINE", 10, r"[ \t\xA0]+"),
];

/// The terminal at `path`, which is written at `span`.
pub(super) fn find(path: &str, span: &Span) -> Result<&'static Entry, Diagnostic> {
    if let Some(entry) = TERMINALS.iter().find(|entry| entry.path == path) {
        return Ok(entry);
    }
    let Some((module @ ("common" | "unicode"), name)) = path.split_once('.') else {
        let help = "only `common` and `unicode` can be imported; copy the definition in";
        return Err(unsupported(span.clone(), &format!("`%import {path}`")).with_help(help));
    };
    let message = format!("`{module}` has no terminal `{name}`");
    let error = Diagnostic::new("undefined-rule", message).at(span.clone());
    let names =
        TERMINALS.iter().filter_map(|entry| entry.path.strip_prefix(module)?.strip_prefix('.'));
    Err(match nearest(name, names) {
        Some(nearest) => error.with_help(format!("did you mean `{nearest}`?")),
        None => error,
    })
}
