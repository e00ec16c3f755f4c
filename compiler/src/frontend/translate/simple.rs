//! The sources with no structure of their own: a regular expression, a list of choices, any JSON.

use crate::base::grammar::Expr;
use crate::base::{Code, Diagnostic, PlacedValue};
use crate::frontend::context::Context;
use crate::frontend::regular::{Regex, RegexDialect};
use crate::frontend::source::{AnyJson, CHOICE_HELP};
use crate::frontend::spell;
use sgc_spec::json::Value;
use std::collections::BTreeSet;

/// The texts that match all of `pattern`.
pub(super) fn regex(cx: &mut Context<'_>, pattern: &str) -> Result<Expr, Diagnostic> {
    let allowance = cx.allowance();
    let regex = Regex::parse(pattern, RegexDialect::Common, allowance)?;
    cx.warnings.extend(blank_warning(pattern));
    let expr = regex.to_expr(&mut cx.grammar, allowance);
    let expr = expr.map_err(|error| error.at(0..pattern.len()))?;
    if expr == Expr::NEVER {
        let error = Diagnostic::new(Code::Unsatisfiable, "no text matches this pattern");
        return Err(error.at(0..pattern.len()));
    }
    let description = format!("/{}/", pattern.replace('\n', "\\n"));
    Ok(cx.grammar.described(expr, &description))
}

/// A pattern that is empty, or that ends in spaces, is more often a slip than meant.
fn blank_warning(pattern: &str) -> Option<Diagnostic> {
    if pattern.is_empty() {
        let message = "the pattern is empty, so the output has to be";
        return Some(Diagnostic::new(Code::BlankPattern, message).at(0..0));
    }
    let visible = pattern.trim_end_matches([' ', '\t']);
    if visible.len() == pattern.len() || visible.ends_with('\\') {
        return None;
    }
    let message = "the pattern ends with white space, which is part of it";
    let warning = Diagnostic::new(Code::BlankPattern, message).at(visible.len()..pattern.len());
    Some(warning.with_help("remove it, or write `[ ]` if it is meant"))
}

/// One string of `list`. Their order and repeats make no difference.
pub(super) fn choices(cx: &mut Context<'_>, list: Value<'_>) -> Result<Expr, Diagnostic> {
    let invalid = |place: Value<'_>, message: String| {
        Err(place.diagnostic(Code::InvalidChoice, message).with_help(CHOICE_HELP))
    };
    if !list.is_array() {
        return invalid(list, format!("expected a list of choices, found {}", list.describe()));
    }
    let mut texts = BTreeSet::new();
    for item in list.children() {
        let Some(text) = item.as_str() else {
            return invalid(item, format!("this choice is {}", item.describe()));
        };
        texts.insert(text);
    }
    if texts.is_empty() {
        return invalid(list, "the list of choices is empty".into());
    }
    let texts: Vec<_> = texts.into_iter().map(|text| cx.grammar.text(text)).collect();
    Ok(cx.grammar.alt(texts))
}

/// Any JSON value, or any object if the source asks for one.
pub(super) fn any_json(cx: &mut Context<'_>, asked: AnyJson) -> Expr {
    cx.writes_json = true;
    if asked.says_more {
        let message = "the format `json` allows any JSON, whatever this source says";
        let warning = Diagnostic::new(Code::IgnoredSource, message).at(0..cx.source.text().len());
        cx.warnings.push(warning.with_help("for a schema, use the format `json-schema`"));
    }
    if asked.wants_object { spell::any_object(cx) } else { spell::any_value(cx) }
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
