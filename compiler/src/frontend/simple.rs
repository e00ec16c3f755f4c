//! The sources with no structure of their own: a regular expression, a list of choices, any JSON.

use super::{Context, schema};
use crate::Diagnostic;
use crate::grammar::Expr;
use crate::json::{Value, parse_any};
use crate::regular::{Dialect, Regex};
use std::collections::BTreeSet;

pub(super) fn regex(cx: &mut Context<'_>, pattern: &str) -> Result<Expr, Diagnostic> {
    let (budget, everything) = (cx.budget(), 0..pattern.len());
    let regex = Regex::parse(pattern, Dialect::Common, budget)?;
    let visible = pattern.trim_end_matches([' ', '\t']);
    if pattern.is_empty() {
        let message = "the pattern is empty, so the output has to be";
        cx.warnings.push(Diagnostic::new("blank-pattern", message).at(0..0));
    } else if visible.len() < pattern.len() && !visible.ends_with('\\') {
        let message = "the pattern ends with white space, which is part of it";
        let warning = Diagnostic::new("blank-pattern", message).at(visible.len()..pattern.len());
        cx.warnings.push(warning.with_help("remove it, or write `[ ]` if it is meant"));
    }
    match regex.to_expr(&mut cx.grammar, budget).map_err(|error| error.at(everything.clone()))? {
        Expr::NEVER => {
            Err(Diagnostic::new("unsatisfiable", "no text matches this pattern").at(everything))
        }
        expr => Ok(cx.grammar.described(expr, &format!("/{}/", pattern.replace('\n', "\\n")))),
    }
}

pub(super) fn choice(cx: &mut Context<'_>, text: &str) -> Result<Expr, Diagnostic> {
    let document = parse_any(text, cx.options.limits.nesting);
    choices(cx, document.map_err(|error| error.with_help(CHOICE_HELP))?.root())
}

const CHOICE_HELP: &str = r#"write the choices as a JSON list of strings, such as ["yes", "no"]"#;

/// One string of `list`. Their order and repeats make no difference.
pub(super) fn choices(cx: &mut Context<'_>, list: Value<'_>) -> Result<Expr, Diagnostic> {
    let invalid =
        |at: Value<'_>, message| at.diagnostic("invalid-choice", message).with_help(CHOICE_HELP);
    if !list.is_array() {
        return Err(invalid(
            list,
            format!("expected a list of choices, found {}", list.describe()),
        ));
    }
    let texts = list.children().map(|item| {
        item.as_str().ok_or_else(|| invalid(item, format!("this choice is {}", item.describe())))
    });
    let texts = texts.collect::<Result<BTreeSet<_>, _>>()?;
    if texts.is_empty() {
        return Err(invalid(list, "the list of choices is empty".into()));
    }
    let texts: Vec<_> = texts.into_iter().map(|text| cx.grammar.text(text)).collect();
    Ok(cx.grammar.alt(texts))
}

/// Any JSON value, or any object if the text asks for one.
pub(super) fn json(cx: &mut Context<'_>, text: &str) -> Result<Expr, Diagnostic> {
    let document = parse_any(text, cx.options.limits.nesting).ok();
    let root = document.as_ref().map(|document| document.root());
    let kind =
        root.and_then(|root| root.get("type").unwrap_or(root).as_str()).unwrap_or(text.trim());
    let wants_object = matches!(kind, "object" | "json_object");
    let says_more = match root {
        Some(root) if root.is_object() => root.members().count() > usize::from(wants_object),
        _ => !wants_object && !kind.is_empty(),
    };
    if says_more {
        let message = "the format `json` allows any JSON, whatever this source says";
        let warning = Diagnostic::new("ignored-source", message).at(0..text.len());
        cx.warnings.push(warning.with_help("for a schema, use the format `json-schema`"));
    }
    Ok(if wants_object { schema::any_object(cx) } else { schema::any_value(cx) })
}

#[cfg(test)]
mod tests {
    use crate::Format::{Choice, Json, Regex};
    use crate::frontend::rules::tests::{check, fails, warns};

    #[test]
    fn a_pattern_matches_the_whole_text() {
        check(Regex, "(on|off|)line", &["online", "line"], &["onoffline", "on", "online\n"]);
        check(Regex, "^(|[0-9]{2})$", &["", "42"], &["4", "^42$", "42\n"]);
        check(Regex, "(?i)(?<word>go)-[^x]", &["GO-a"], &["go-X", "wordgo-a"]);
        check(
            Regex,
            r"(?=.{1,20}$)(?!-)[a-z-]+\b",
            &["a-b", &"a".repeat(20)],
            &["-a", "a-", &"a".repeat(21)],
        );
        check(Regex, r"\p{Lu}\p{L}{0,3}", &["Émil", "Ж"], &["émil", "Émile"]);
        check(Regex, "", &[""], &["a"]);
        warns(Regex, "", &[("blank-pattern", "")]);
        warns(Regex, "a  ", &[("blank-pattern", "  ")]);
        fails(Regex, r"(a+)\1", "unsupported-regex", r"\1", "backreference");
        fails(Regex, "ba{1073741825}", "count-too-large", "{1073741825}", "limit");
        fails(Regex, "a^b", "unsatisfiable", "a^b", "no text");
        fails(Regex, "(?=.{41}$)(aa)*", "unsatisfiable", "(?=.{41}$)(aa)*", "no text");
    }

    #[test]
    fn choices_are_literal() {
        check(
            Choice,
            r#"["a|b", " x\n", "a", "a", ""]"#,
            &["a|b", " x\n", "a", ""],
            &["b", "x\n", "a|"],
        );
        check(Choice, "- yes\n- no\n", &["yes", "no"], &["true"]);
        fails(Choice, "[]", "invalid-choice", "[]", "empty");
        fails(Choice, r#"["a", 2]"#, "invalid-choice", "2", "a number");
        fails(Choice, "yes\nno", "invalid-json", "yes", "list of strings");
    }

    #[test]
    fn json_is_any_value_or_any_object() {
        check(Json, "", &["1", r#"{"a": [null]}"#], &["", "{"]);
        check(Json, "object", &["{}"], &["1", "[]"]);
        check(Json, r#"{"type": "json_object"}"#, &["{}"], &["1"]);
        for ignored in [r#"{"enum": [1]}"#, r#"{"type": "#, "array", "[1]"] {
            warns(Json, ignored, &[("ignored-source", ignored)]);
        }
        ["", "\n", "{}", "object\n"].into_iter().for_each(|source| warns(Json, source, &[]));
    }
}
