//! The descriptions that differ between two sides.

use super::Side;
use crate::frontend::source::Format;
use sgc_spec::descriptions::{self, Change};
use sgc_spec::json::{parse_any, quote};

/// The characters shown of one description.
const MAX_LENGTH: usize = 200;
/// Where two long descriptions start alike, this many characters are shown before they differ.
const CONTEXT: usize = 40;

/// A line for each description that was added, removed or reworded on something that both sides
/// have. No verdict depends on them, but they reach the prompt.
pub fn changed_descriptions(old: &Side, new: &Side) -> Vec<String> {
    let has_documents =
        |side: &Side| matches!(side.source.format(), Format::JsonSchema | Format::StructuralTag);
    if !has_documents(old) || !has_documents(new) {
        return Vec::new();
    }
    let nesting = new.options.limits.nesting;
    let mut lines = lines_for("", [old.source.text(), new.source.text()], nesting);
    for file in new.files.iter().flatten() {
        if let [Some(old), Some(new)] = [old, new].map(|side| side.source.referenced_text(file)) {
            lines.extend(lines_for(file, [&old, &new], nesting));
        }
    }
    lines
}

fn lines_for(file: &str, texts: [&str; 2], nesting: usize) -> Vec<String> {
    let [Ok(old), Ok(new)] = texts.map(|text| parse_any(text, nesting)) else { return Vec::new() };
    let line = |Change { place, old, new }: Change<'_>| {
        let pairs = old.unwrap_or_default().chars().zip(new.unwrap_or_default().chars());
        let alike = pairs.take_while(|(old, new)| old == new).count();
        let [old, new] = [old, new].map(|text| text.map_or("none".into(), |it| excerpt(it, alike)));
        format!("description of {file}#{place}: {old} -> {new}")
    };
    descriptions::changes(old.root(), new.root()).into_iter().map(line).collect()
}

/// `text` in quotes. If it is long, only the part around the character `focus` is kept.
fn excerpt(text: &str, focus: usize) -> String {
    let length = text.chars().count();
    let skipped = if length > MAX_LENGTH { focus.saturating_sub(CONTEXT) } else { 0 };
    let shown: String = text.chars().skip(skipped).take(MAX_LENGTH).collect();
    let before = if skipped > 0 { "..." } else { "" };
    let after = if skipped + MAX_LENGTH < length { "..." } else { "" };
    format!("{before}{}{after}", quote(&shown))
}
