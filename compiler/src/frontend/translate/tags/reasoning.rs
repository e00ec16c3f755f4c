//! The free text that `--reasoning-end` allows before a grammar applies.

use super::Result;
use super::free_text::{FreeText, TextBranch};
use super::markers::Markers;
use crate::base::grammar::Expr;
use crate::base::{Code, Diagnostic};
use crate::frontend::context::Context;

/// Chat templates put up to a blank line between the reasoning and the answer.
const MAX_LINE_BREAKS: u64 = 2;

/// Free text up to the first `closing` tag, and the line breaks that models write after it.
pub(crate) fn reasoning(cx: &mut Context<'_>, closing: &str) -> Result<Expr> {
    if closing.is_empty() {
        let message = "the tag that ends the reasoning is empty";
        return Err(Diagnostic::new(Code::InvalidOption, message));
    }
    // The model may have to write the opening tag itself: `<think>` for `</think>`.
    let closing_stem = stem(closing);
    let is_opening = |name: &str| !closing_stem.is_empty() && stem(name) == closing_stem;
    let markers = Markers::new(cx.vocabulary);
    let specials = markers.specials(|name| closing.contains(name) || is_opening(name));

    let line_break = cx.grammar.text("\n");
    let rest = cx.grammar.repeat(line_break, 0, Some(MAX_LINE_BREAKS));
    let text = FreeText {
        triggers: vec![closing],
        branches: vec![TextBranch { opening: closing, rest, final_rest: Expr::NEVER }],
        specials,
        specials_are_free: true,
        ..FreeText::default()
    };
    let text = text.build(cx)?;
    let description = format!("any text through {closing:?}, then \"\\n\"{{0,{MAX_LINE_BREAKS}}}");
    let text = cx.grammar.described(text, &description);
    Ok(cx.grammar.named("reasoning", text))
}

/// What an opening tag and its closing tag have in common: `<|START_THINKING|>` gives `thinking`.
fn stem(tag: &str) -> String {
    let mut letters = tag.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "");
    for word in ["start", "begin", "end"] {
        letters = letters.replace(word, "");
    }
    letters
}
