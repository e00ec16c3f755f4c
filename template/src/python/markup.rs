//! Jinja's escaping for HTML.
//!
//! Chat templates have no use for it, but meet it by accident: in Python, adding a plain string to
//! one that is marked `safe` escapes the plain one. The model then expects `&#34;` for a quote.

use super::print::to_text;
use crate::error::raise;
use minijinja::value::Rest;
use minijinja::{Error, Value};

/// The name under which templates call [`sum`].
pub(crate) const SUM: &str = "sum_with_markup";

/// The filter `escape`.
pub(crate) fn escape(value: &Value) -> Result<Value, Error> {
    if value.is_safe() {
        return Ok(value.clone());
    }
    let mut escaped = String::new();
    for character in to_text(value)?.chars() {
        match character {
            '&' => escaped += "&amp;",
            '<' => escaped += "&lt;",
            '>' => escaped += "&gt;",
            '"' => escaped += "&#34;",
            '\'' => escaped += "&#39;",
            _ => escaped.push(character),
        }
    }
    Ok(Value::from_safe_string(escaped))
}

/// Adds up strings of which at least one is marked `safe`.
pub(crate) fn sum(terms: Rest<Value>) -> Result<Value, Error> {
    let mut text = String::new();
    for term in terms.iter() {
        if term.as_str().is_none() {
            return Err(raise(format!(
                "cannot add a value of the type {} to a string",
                term.kind()
            )));
        }
        text += escape(term)?.as_str().unwrap_or_default();
    }
    Ok(Value::from_safe_string(text))
}
