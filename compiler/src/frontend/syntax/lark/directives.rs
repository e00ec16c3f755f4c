//! Reads the JSON objects of llguidance's `%llguidance` and `%regex`.

use super::LarkScope;
use crate::base::Diagnostic;
use crate::frontend::syntax::errors::{syntax_error, unsupported};
use crate::frontend::syntax::tree::SyntaxKind;
use sgc_spec::json::Value;

/// Sets the options that `object` gives.
pub(super) fn read_options(object: Value<'_>, scope: &mut LarkScope) -> Result<(), Diagnostic> {
    for (key, value) in object.members() {
        match (key, value.as_bool()) {
            ("ignore_once", Some(is_on)) => scope.ignores_once = is_on,
            ("allow_initial_skip", Some(is_on)) => scope.ignores_at_start = is_on,
            // Every tokenization of a text is allowed anyway.
            ("no_forcing", Some(_)) | ("allow_invalid_utf8", Some(false)) => {}
            _ => {
                let span = value.key_span().start..value.span().end;
                let help =
                    "`allow_initial_skip`, `ignore_once` and `no_forcing` can be true or false";
                return Err(
                    unsupported(span, &format!("this `{key}` of `%llguidance`")).with_help(help)
                );
            }
        }
    }
    Ok(())
}

/// The node for `%regex` with this `object`.
pub(super) fn read_regex(object: Value<'_>) -> Result<SyntaxKind, Diagnostic> {
    let help = "give one of `substring_chunks`, `substring_words` and `substring_chars`";
    let [(key, value)] = object.members().collect::<Vec<_>>()[..] else {
        return Err(syntax_error(object.span(), "`%regex` takes one field").with_help(help));
    };
    let chunks = match key {
        "substring_chunks" if value.is_array() => {
            value.children().map(text_of).collect::<Result<_, _>>()?
        }
        "substring_chunks" => return Err(syntax_error(value.span(), "expected a list of strings")),
        "substring_words" => words(&text_of(value)?),
        "substring_chars" => text_of(value)?.chars().map(String::from).collect(),
        _ => {
            return Err(
                unsupported(value.key_span(), &format!("`{key}` in `%regex`")).with_help(help)
            );
        }
    };
    Ok(SyntaxKind::Substrings(chunks))
}

fn text_of(value: Value<'_>) -> Result<String, Diagnostic> {
    let text = value.as_str().map(str::to_owned);
    text.ok_or_else(|| syntax_error(value.span(), "expected a string"))
}

/// Cuts `text` into words, runs of white space, and runs of anything else.
fn words(text: &str) -> Vec<String> {
    let kind_of = |c: &char| (c.is_alphanumeric() || *c == '_', c.is_whitespace());
    let characters: Vec<_> = text.chars().collect();
    characters.chunk_by(|a, b| kind_of(a) == kind_of(b)).map(String::from_iter).collect()
}
