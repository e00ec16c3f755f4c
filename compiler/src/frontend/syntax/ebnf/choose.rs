//! Chooses the dialect of an EBNF source that names none.
//!
//! The source is read in each dialect that it might be in. Where two readings hold and they
//! differ, the likelier is taken, with a warning that names the format which settles it. For
//! example, `root ::= "a" #x42` matches `aB` in W3C EBNF, but is `"a"` and a comment in GBNF.
//!
//! 1. A source whose first rule is not defined with `::=` is ISO EBNF.
//! 2. Otherwise it is GBNF, unless it holds a `#xN` or is valid only as W3C EBNF.
//! 3. Either gives way to ISO EBNF if its `[ ]` make more sense as optional parts.

use super::read::{self, DialectParse, starts_like_iso};
use super::{EbnfDialect, START_NAME, likeliest_start};
use crate::base::{Allowance, Code, Diagnostic};
use crate::frontend::syntax::Span;
use crate::frontend::syntax::names::Redefinition;

pub(super) fn read_in_likeliest_dialect(
    text: &str,
    allowance: Allowance<'_>,
) -> Result<DialectParse, Diagnostic> {
    let read_without_escapes = |dialect| read(text, dialect, allowance).map(warn_of_backslash);
    if starts_like_iso(text) {
        return read_without_escapes(EbnfDialect::Iso);
    }
    let as_gbnf = read(text, EbnfDialect::Gbnf, allowance);
    let as_w3c = read_without_escapes(EbnfDialect::W3c);
    let chosen = match (as_gbnf, as_w3c) {
        (Ok(gbnf), as_w3c) => choose_gbnf_or_w3c(text, gbnf, as_w3c)?,
        (Err(gbnf_error), Ok(w3c)) => {
            // A bad escape in GBNF is no reason to take the backslash as itself.
            if gbnf_error.kind() == Code::InvalidEscape && !looks_like_w3c(&w3c) {
                return Err(gbnf_error);
            }
            w3c
        }
        (Err(gbnf_error), Err(w3c_error)) => {
            if gbnf_error.kind() == Code::Syntax
                && let Ok(iso) = read_without_escapes(EbnfDialect::Iso)
            {
                return Ok(iso);
            }
            return Err(likelier_error(gbnf_error, w3c_error));
        }
    };
    Ok(choose_classes_or_optionals(text, chosen, allowance))
}

fn read(
    text: &str,
    dialect: EbnfDialect,
    allowance: Allowance<'_>,
) -> Result<DialectParse, Diagnostic> {
    read::read(text, dialect, Redefinition::Fails, allowance)
}

fn looks_like_w3c(parsed: &DialectParse) -> bool {
    let lacks_gbnf_start = parsed.rules.tree.find(START_NAME).is_none();
    parsed.clues.hash_escape.is_some() || parsed.clues.single_quote.is_some() || lacks_gbnf_start
}

/// Settles a source that is valid as GBNF.
fn choose_gbnf_or_w3c(
    text: &str,
    mut gbnf: DialectParse,
    as_w3c: Result<DialectParse, Diagnostic>,
) -> Result<DialectParse, Diagnostic> {
    if let Some(span) = gbnf.clues.hash_escape {
        let help = "`#x` made this read as W3C EBNF; if it is not, use `--format gbnf`";
        let mut w3c = as_w3c.map_err(|error| error.with_help(help))?;
        let is_outside_a_class = text[span.start..].starts_with('#');
        if is_outside_a_class {
            let message = "`#x` is read as a character, as in W3C EBNF, but could start a comment";
            let span = span.start..span.start + "#x".len();
            w3c.warnings.push(ambiguity(span, message, "ebnf-w3c", "gbnf"));
        }
        return Ok(w3c);
    }
    match as_w3c {
        Ok(w3c) => {
            if let Some(span) = w3c.clues.backslash
                && w3c.clues.single_quote.is_some()
            {
                let message = "`\\` is read as an escape, but in W3C EBNF it stands for itself";
                gbnf.warnings.push(ambiguity(span, message, "gbnf", "ebnf-w3c"));
            }
            Ok(gbnf)
        }
        // A W3C constraint such as `[WFC: ...]` is a valid class in GBNF, but is never meant as one.
        Err(error) if error.kind() == Code::UnsupportedConstruct => Err(error),
        Err(_) => Ok(gbnf),
    }
}

/// Settles whether `[sign]` is a class of four letters, as in `with_classes`, or an optional use of
/// the rule `sign`, as in ISO EBNF. The reading that leaves fewer rules unused wins. In a tie, the
/// source is ISO EBNF only if it ends a rule with `;`.
fn choose_classes_or_optionals(
    text: &str,
    mut with_classes: DialectParse,
    allowance: Allowance<'_>,
) -> DialectParse {
    let Some(span) = with_classes.clues.class.clone() else {
        return with_classes;
    };
    if with_classes.clues.hash_escape.is_some() {
        return with_classes;
    }
    let Ok(mut with_optionals) = read(text, EbnfDialect::Iso, allowance) else {
        return with_classes;
    };
    let unused_with_optionals = count_unused_rules(&with_optionals);
    let unused_with_classes = count_unused_rules(&with_classes);
    let is_tie = unused_with_optionals == unused_with_classes;
    let has_terminator = with_classes.clues.terminator.is_some();
    if unused_with_optionals < unused_with_classes || (is_tie && has_terminator) {
        let message = "`[ ]` is read as an optional part, but could be a character class";
        with_optionals.warnings.push(ambiguity(span, message, "ebnf-iso", "gbnf"));
        return with_optionals;
    }
    if is_tie {
        let message = "`[ ]` is read as a character class, but could be an optional part";
        with_classes.warnings.push(ambiguity(span, message, "gbnf", "ebnf-iso"));
    }
    with_classes
}

/// How many rules the start rule does not lead to, or `None` if there are no rules.
fn count_unused_rules(parsed: &DialectParse) -> Option<usize> {
    let start = likeliest_start(&parsed.rules).ok()?;
    Some(parsed.rules.unreached(&[start]).len())
}

fn warn_of_backslash(mut parsed: DialectParse) -> DialectParse {
    if let Some(span) = parsed.clues.backslash.clone() {
        let message = "`\\` stands for itself in this dialect of EBNF, but looks like an escape";
        let help = "write a line break as `#xA`; `--format ebnf-w3c` or `ebnf-iso` keeps the `\\`";
        let warning = Diagnostic::new(Code::AmbiguousDialect, message).at(span).with_help(help);
        parsed.warnings.push(warning);
    }
    parsed
}

/// The warning that the format `taken` was chosen where the format `other` was possible too.
fn ambiguity(span: Span, message: &str, taken: &str, other: &str) -> Diagnostic {
    let help = format!("`--format {taken}` keeps this reading; `--format {other}` takes the other");
    Diagnostic::new(Code::AmbiguousDialect, message).at(span).with_help(help)
}

/// The error of the reading that got further, which is likelier to be in the right dialect.
fn likelier_error(gbnf_error: Diagnostic, w3c_error: Diagnostic) -> Diagnostic {
    // Any other error counts as further than a syntax error. After that, the later place does.
    let progress = |error: &Diagnostic| {
        let offset = error.span().map(|span| span.start);
        (error.kind() != Code::Syntax, offset)
    };
    let may_be_wrong_dialect = matches!(gbnf_error.kind(), Code::Syntax | Code::UndefinedRule);
    if may_be_wrong_dialect && progress(&w3c_error) > progress(&gbnf_error) {
        w3c_error
    } else {
        gbnf_error
    }
}
