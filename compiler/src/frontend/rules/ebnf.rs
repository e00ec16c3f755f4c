//! GBNF and the dialects of EBNF, and how a source that names no dialect is given one.
//!
//! A source is read in each dialect that it might be in. Where more than one reading holds and
//! they differ, the likelier is taken, with a warning that names the format which settles it.

use super::Span;
use super::build::build;
pub(crate) use super::notation::Dialect;
use super::notation::{Reading, Signs, read, starts_like_iso};
use crate::Diagnostic;
use crate::frontend::Context;
use crate::grammar::Expr;

/// Translates `text`, in the dialect that its content implies if none is given.
pub(crate) fn translate(
    cx: &mut Context<'_>,
    text: &str,
    dialect: Option<Dialect>,
) -> Result<Expr, Diagnostic> {
    let reading = match dialect {
        Some(dialect) => read(cx, text, dialect)?,
        None => detect(cx, text)?,
    };
    let start = match dialect {
        Some(Dialect::Gbnf) => reading.rules.start("root")?,
        _ => start(&reading)?,
    };
    let rules = &reading.rules;
    rules.check_endings()?;
    cx.warnings.extend(reading.warnings);
    cx.warnings.extend(rules.unreached(&[start]).into_iter().map(|rule| rules.unused(rule)));
    build(cx, rules, start)
}

/// EBNF has no fixed name for its start rule.
fn start(reading: &Reading) -> Result<usize, Diagnostic> {
    let rules = &reading.rules;
    rules.syntax.find("root").or_else(|| rules.top()).map_or_else(|| rules.start("root"), Ok)
}

fn detect(cx: &Context<'_>, text: &str) -> Result<Reading, Diagnostic> {
    let literal = |dialect| read(cx, text, dialect).map(warn_of_backslash);
    if starts_like_iso(text) {
        return literal(Dialect::Iso);
    }
    let reading = match (read(cx, text, Dialect::Gbnf), literal(Dialect::W3c)) {
        (Ok(gbnf), w3c) => choose(text, gbnf, w3c)?,
        // A bad escape in GBNF is no reason to take the backslash as itself.
        (Err(error), Ok(w3c)) if error.code() == "invalid-escape" && !looks_like_w3c(&w3c) => {
            return Err(error);
        }
        (Err(_), Ok(w3c)) => w3c,
        (Err(gbnf), Err(w3c)) if gbnf.code() == "syntax" => {
            return literal(Dialect::Iso).map_err(|_| furthest(gbnf, w3c));
        }
        (Err(gbnf), Err(w3c)) => return Err(furthest(gbnf, w3c)),
    };
    Ok(warn_of_brackets(cx, text, reading))
}

fn looks_like_w3c(reading: &Reading) -> bool {
    let signs = &reading.signs;
    let has_root = reading.rules.syntax.find("root").is_some();
    signs.code_point.is_some() || signs.single_quote.is_some() || !has_root
}

/// Settles a source that is valid GBNF.
fn choose(
    text: &str,
    mut gbnf: Reading,
    w3c: Result<Reading, Diagnostic>,
) -> Result<Reading, Diagnostic> {
    match (gbnf.signs.code_point.clone(), w3c) {
        (Some(_), Err(error)) => {
            Err(error
                .with_help("`#x` made this read as W3C EBNF; if it is not, use `--format gbnf`"))
        }
        (Some(span), Ok(mut w3c)) => {
            if text[span.clone()].starts_with('#') {
                let span = span.start..span.start + 2;
                let readings =
                    "`#x` is read as a character, as in W3C EBNF, but could start a comment";
                w3c.warnings.push(ambiguous(span, readings, "ebnf-w3c", "gbnf"));
            }
            Ok(w3c)
        }
        (None, Ok(w3c)) => {
            if let (Some(span), Some(_)) = (w3c.signs.backslash, w3c.signs.single_quote) {
                let readings = "`\\` is read as an escape, but in W3C EBNF it stands for itself";
                gbnf.warnings.push(ambiguous(span, readings, "gbnf", "ebnf-w3c"));
            }
            Ok(gbnf)
        }
        // `[WFC: ...]` is a valid class, but no one means it as one.
        (None, Err(error)) if error.code() == "unsupported-construct" => Err(error),
        (None, Err(_)) => Ok(gbnf),
    }
}

fn warn_of_backslash(mut reading: Reading) -> Reading {
    if let Some(span) = reading.signs.backslash.clone() {
        let message = "`\\` stands for itself in this dialect of EBNF, but looks like an escape";
        let help = "write a line break as `#xA`; `--format ebnf-w3c` or `ebnf-iso` keeps the `\\`";
        reading
            .warnings
            .push(Diagnostic::new("ambiguous-dialect", message).at(span).with_help(help));
    }
    reading
}

/// `[sign]` is a class of four letters, unless the source defines `sign` and uses it nowhere else.
fn warn_of_brackets(cx: &Context<'_>, text: &str, mut classes: Reading) -> Reading {
    let Signs { class: Some(span), code_point: None, .. } = classes.signs.clone() else {
        return classes;
    };
    let Ok(mut optionals) = read(cx, text, Dialect::Iso) else { return classes };
    let unused =
        |reading: &Reading| start(reading).ok().map(|s| reading.rules.unreached(&[s]).len());
    let is_tied = unused(&optionals) == unused(&classes);
    if unused(&optionals) < unused(&classes) || (is_tied && classes.signs.terminator.is_some()) {
        let readings = "`[ ]` is read as an optional part, but could be a character class";
        optionals.warnings.push(ambiguous(span, readings, "ebnf-iso", "gbnf"));
        return optionals;
    }
    if is_tied {
        let readings = "`[ ]` is read as a character class, but could be an optional part";
        classes.warnings.push(ambiguous(span, readings, "gbnf", "ebnf-iso"));
    }
    classes
}

fn ambiguous(span: Span, readings: &str, taken: &str, other: &str) -> Diagnostic {
    let help = format!("`--format {taken}` keeps this reading; `--format {other}` takes the other");
    Diagnostic::new("ambiguous-dialect", readings).at(span).with_help(help)
}

/// The error of the reading that got further, which is likelier to be in the right dialect.
fn furthest(gbnf: Diagnostic, w3c: Diagnostic) -> Diagnostic {
    let progress = |error: &Diagnostic| (error.code() != "syntax", error.span().map(|s| s.start));
    let misread = matches!(gbnf.code(), "syntax" | "undefined-rule");
    if misread && progress(&w3c) > progress(&gbnf) { w3c } else { gbnf }
}
