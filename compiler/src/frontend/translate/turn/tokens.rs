//! Fits a tool format to a tokenizer: finds the markers that are tokens, and drops those that end
//! the output.

use crate::base::{Code, Diagnostic};
use crate::frontend::context::Context;
use crate::frontend::formats::{ToolFormat, markers_in};
use crate::frontend::spell::{Markers, Notation, fixed_text};
use sgc_runtime::internal::syntax::{Pattern, Piece, TurnSyntax};

/// The markers of `format`. No grammar holds an end token, so one that ends a turn is taken out of
/// the format. The model writes it all the same, since the turn is complete there.
pub(super) fn markers(cx: &mut Context<'_>, format: &mut ToolFormat) -> Markers {
    let text = all_text(format);
    let mut candidates: Vec<_> = markers_in(&text).collect();
    candidates.extend(format.markers.iter().map(String::as_str));
    candidates.sort_unstable();
    candidates.dedup();
    let markers = Markers::demanded(cx.vocabulary, &text, &candidates);
    for name in markers.end_tokens() {
        let TurnSyntax { answer, calls, call, .. } = &mut format.syntax;
        for passage in answer.iter_mut().chain(calls.iter_mut()) {
            strip(&mut passage.around.after, name);
        }
        if calls.iter().all(|list| list.around.after.first_text().is_none()) {
            for around in call {
                format.is_parallel &= !strip(&mut around.after, name);
            }
        }
        if all_text(format).contains(name) {
            let message = format!(
                "`{name}` ends the output for this tokenizer, so the parts of the tool format that go on after it cannot be written"
            );
            cx.warnings.push(Diagnostic::new(Code::EndToken, message));
        }
    }
    markers
}

/// Whether `pattern` is a single marker.
pub(super) fn is_one_marker(pattern: &Pattern) -> bool {
    matches!(&pattern.0[..], [Piece::Text(text)] if markers_in(text).next() == Some(text))
}

/// Takes `name` off the end of `pattern`, and says whether it was there.
fn strip(pattern: &mut Pattern, name: &str) -> bool {
    let Some((Piece::Text(last), earlier)) = pattern.0.split_last() else { return false };
    let Some(rest) = last.strip_suffix(name) else { return false };
    *pattern = Pattern(earlier.to_vec()).then(&[Piece::Text(rest.into())]);
    true
}

/// All the fixed text of `format`, with line feeds between its pieces.
pub(super) fn all_text(format: &ToolFormat) -> String {
    let TurnSyntax { answer, content, calls, call, separator, .. } = &format.syntax;
    let passages = [&format.reasoning, answer, content, calls].into_iter().flatten();
    let arounds = passages.map(|passage| &passage.around).chain(call);
    let patterns = arounds.flat_map(|around| [&around.before, &around.after]);
    fixed_text(patterns.chain([separator, &format.no_reasoning]))
        + &Notation::fixed_text_of(&format.arguments)
}
