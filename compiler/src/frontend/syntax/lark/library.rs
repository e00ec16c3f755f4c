//! The terminals that `%import` knows. Each matches what Lark's terminal of that name matches.

use crate::base::{Code, Diagnostic};
use crate::frontend::syntax::Span;
use crate::frontend::syntax::errors::{nearest_name, unsupported};

#[derive(Debug, PartialEq, Eq)]
pub(crate) struct LibraryTerminal {
    /// The module and name that `%import` gives. No two terminals have the same.
    pub path: &'static str,
    /// The length of the pattern as Lark spells it, which decides its place among alternatives.
    pub lark_length: usize,
    /// An equivalent pattern, in Python's syntax.
    pub pattern: &'static str,
}

impl LibraryTerminal {
    /// The pattern of llguidance's terminal of this name, which has no lazy quantifiers.
    pub fn llguidance_pattern(&self) -> &'static str {
        match self.path {
            "common.C_COMMENT" => r"/\*([^*]|\*+[^*/])*\*+/",
            "common.ESCAPED_STRING" => r#""([^"\\]|\\.)*""#,
            _ => self.pattern,
        }
    }
}

const fn terminal(
    path: &'static str,
    lark_length: usize,
    pattern: &'static str,
) -> LibraryTerminal {
    LibraryTerminal { path, lark_length, pattern }
}

// The shared parts of the number patterns are macros because `concat!` takes no constants.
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

static TERMINALS: &[LibraryTerminal] = &[
    terminal("common.CNAME", 53, "[A-Za-z_][A-Za-z0-9_]*"),
    terminal("common.CPP_COMMENT", 9, "//.*"),
    terminal("common.CR", 1, r"\r"),
    terminal("common.C_COMMENT", 13, r"/\*[\s\S]*?\*/"),
    terminal("common.DECIMAL", 44, r"(?:[0-9]+\.[0-9]*|\.[0-9]+)"),
    terminal("common.DIGIT", 5, "[0-9]"),
    terminal("common.ESCAPED_STRING", 20, r#""(?:[^"\\\n]|\\.)*""#),
    terminal("common.FLOAT", 126, float!()),
    terminal("common.HEXDIGIT", 21, "[0-9A-Fa-f]"),
    terminal("common.INT", 10, "[0-9]+"),
    terminal("common.LCASE_LETTER", 5, "[a-z]"),
    terminal("common.LETTER", 15, "[A-Za-z]"),
    terminal("common.LF", 1, r"\n"),
    terminal("common.NEWLINE", 12, r"(?:\r?\n)+"),
    terminal("common.NUMBER", 141, number!()),
    terminal("common.SH_COMMENT", 6, "#.*"),
    terminal("common.SIGNED_FLOAT", 140, signed!(float!())),
    terminal("common.SIGNED_INT", 24, signed!("[0-9]+")),
    terminal("common.SIGNED_NUMBER", 155, signed!(number!())),
    terminal("common.SQL_COMMENT", 7, "--.*"),
    terminal("common.UCASE_LETTER", 5, "[A-Z]"),
    terminal("common.WORD", 20, "[A-Za-z]+"),
    terminal("common.WS", 12, r"[ \t\f\r\n]+"),
    terminal("common.WS_INLINE", 13, r"[ \t]+"),
    terminal("common._EXP", 31, "[eE][-+]?[0-9]+"),
    terminal("common._STRING_ESC_INNER", 18, r".*?(?<!\\)(?:\\\\)*?"),
    terminal("common._STRING_INNER", 3, ".*?"),
    terminal("unicode.WS", 13, r"[ \t\f\r\n\xA0]+"),
    terminal("unicode.WS_INLINE", 10, r"[ \t\xA0]+"),
];

/// The terminal at `path`, which is written at `span`.
pub(super) fn find(path: &str, span: &Span) -> Result<&'static LibraryTerminal, Diagnostic> {
    if let Some(terminal) = TERMINALS.iter().find(|terminal| terminal.path == path) {
        return Ok(terminal);
    }
    let Some((module @ ("common" | "unicode"), name)) = path.split_once('.') else {
        let help = "only `common` and `unicode` can be imported; copy the definition in";
        return Err(unsupported(span.clone(), &format!("`%import {path}`")).with_help(help));
    };
    let message = format!("`{module}` has no terminal `{name}`");
    let error = Diagnostic::new(Code::UndefinedRule, message).at(span.clone());
    let prefix = format!("{module}.");
    let names = TERMINALS.iter().filter_map(|terminal| terminal.path.strip_prefix(&prefix));
    match nearest_name(name, names) {
        Some(nearest) => Err(error.with_help(format!("did you mean `{nearest}`?"))),
        None => Err(error),
    }
}
