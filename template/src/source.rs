//! Rewrites the tags of a template that MiniJinja would not read as transformers does.
//!
//! | written | becomes | because |
//! |---|---|---|
//! | `{% generation %}` | `{% if true %}` | the tag is transformers' own, and only marks the text to train on |
//! | `{{ a\|safe + b }}` | a call of [`markup::sum`] | MiniJinja's `+` escapes nothing |
//!
//! No line is added or removed, so errors name the lines of the original.

use crate::python::markup;

/// The characters that control the whitespace around a tag, or are whitespace inside it.
const PADDING: [char; 5] = ['-', '+', ' ', '\t', '\n'];
/// The words that would bind differently if a sum became a list of its terms.
const OPERATOR_WORDS: [&str; 6] = ["if", "or", "and", "not", "in", "is"];

pub(crate) fn rewrite(source: &str) -> String {
    // Jinja reads every kind of line ending as a line feed.
    let source = source.replace("\r\n", "\n").replace('\r', "\n");
    let mut rewritten = String::new();
    let mut rest = source.as_str();
    let mut is_raw = false;
    while let Some(start) = rest.find('{') {
        rewritten += &rest[..start];
        rest = &rest[start..];
        let length = match rest.get(..2) {
            Some("{%") if is_raw => endraw_length(rest),
            _ if is_raw => Some(1),
            Some("{#") => rest[2..].find("#}").map(|end| end + 4),
            Some("{%") => tag_length(rest, "%}"),
            Some("{{") => tag_length(rest, "}}"),
            _ => Some(1),
        };
        // A tag that never ends is left for the parser to report.
        let Some(length) = length else { break };
        let (tag, after) = rest.split_at(length);
        rest = after;
        if length == 1 {
            rewritten += tag;
            continue;
        }
        let inside = tag[2..length - 2].trim_matches(PADDING);
        is_raw = tag.starts_with("{%") && inside == "raw";
        let replacement = match (&tag[..2], inside) {
            ("{%", "generation") => Some("if true".to_owned()),
            ("{%", "endgeneration") => Some("endif".to_owned()),
            ("{{", _) => sum_with_markup(inside),
            _ => None,
        };
        match replacement {
            Some(replacement) => rewritten += &tag.replacen(inside, &replacement, 1),
            None => rewritten += tag,
        }
    }
    rewritten + rest
}

/// The length of the tag at the start of `text`.
fn tag_length(text: &str, closer: &str) -> Option<usize> {
    let inside = &text[2..];
    let (end, _) = outermost(inside).find(|&(at, _)| inside[at..].starts_with(closer))?;
    Some(end + 4)
}

/// The length of the tag `endraw` if `text` starts with it, and otherwise that of one brace.
fn endraw_length(text: &str) -> Option<usize> {
    let is_end = text[2..].trim_start_matches(PADDING).starts_with("endraw");
    if is_end { tag_length(text, "%}") } else { Some(1) }
}

/// The characters of some code that are outside all its strings and brackets, with their offsets.
fn outermost(code: &str) -> impl Iterator<Item = (usize, char)> {
    let mut quote = None;
    let mut is_escaped = false;
    let mut depth = 0_usize;
    code.char_indices().filter(move |&(_, character)| {
        match (quote, character) {
            (Some(_), _) if is_escaped => is_escaped = false,
            (Some(_), '\\') => is_escaped = true,
            (Some(opener), _) if opener == character => quote = None,
            (Some(_), _) => {}
            (None, '"' | '\'') => quote = Some(character),
            (None, '(' | '[' | '{') => depth += 1,
            (None, ')' | ']' | '}') if depth > 0 => depth -= 1,
            (None, _) => return depth == 0,
        }
        false
    })
}

/// A call that stands for `expression`, if that is nothing but a sum with a `safe` term.
fn sum_with_markup(expression: &str) -> Option<String> {
    let outline: String = outermost(expression).map(|(_, character)| character).collect();
    let is_safe = |term: &str| term.rsplit_once('|').is_some_and(|(_, last)| last.trim() == "safe");
    let has_safe_term = outline.contains('+') && outline.split('+').any(is_safe);
    let has_other_operator = outline.contains(['~', '-', '<', '>', '=', ','])
        || outline.split_whitespace().any(|word| OPERATOR_WORDS.contains(&word));
    if !has_safe_term || has_other_operator {
        return None;
    }
    let mut terms = expression.to_owned();
    for (at, character) in outermost(expression) {
        if character == '+' {
            terms.replace_range(at..=at, ",");
        }
    }
    Some(format!("{}({terms})", markup::SUM))
}
