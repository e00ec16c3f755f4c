//! What the decoder of a `tokenizer.json` replaces in the text of each token.
//!
//! A decoder works on the tokens one by one, until a step joins them. Before that step, replacing
//! fixed text gives each token fixed bytes. After it, a match could span tokens, so their bytes
//! would depend on their neighbours. Such a decoder is refused, and so is one that needs a regex.

use crate::error::{Error, Result};
use crate::spelling::{Replacement, SPACE_MARK};
use serde_json::Value;

/// The steps after which the decoder no longer sees single tokens.
const JOINING_STEPS: [&str; 3] = ["ByteFallback", "ByteLevel", "Fuse"];

/// The characters that make a regex more than the text that it is written as.
const REGEX_SYNTAX: &str = r"\^$.|?*+()[]{}";

/// The most replacements, each of which is a pass over all tokens. Real decoders have one or two.
const MAX_REPLACEMENTS: usize = 16;

/// The replacements that the decoder's `steps` make, in their order.
pub(super) fn replacements(steps: &[&Value]) -> Result<Vec<Replacement>> {
    let mut replacements = Vec::new();
    // The last step so far that has joined tokens.
    let mut joined_by = None;
    for step in steps {
        let replacement = match step["type"].as_str().unwrap_or_default() {
            "Replace" => read_replace(step)?,
            "Metaspace" => Replacement::of_space_mark(metaspace_mark(step)),
            "Strip" if strips_each_token(step, joined_by) => {
                return Err(refusal(step, "it strips each token, not the whole text"));
            }
            kind => {
                // Bytes that `ByteLevel` has decoded stay so, whatever joins them next.
                if JOINING_STEPS.contains(&kind) && joined_by != Some("ByteLevel") {
                    joined_by = Some(kind);
                }
                continue;
            }
        };
        match joined_by {
            None => {}
            // Outside byte-level files, a mark for a space lies whole in one token.
            Some(kind) if kind != "ByteLevel" && is_space_mark(&replacement) => {}
            Some(kind) => {
                return Err(refusal(step, &format!("after {kind} it can match across tokens")));
            }
        }
        if replacements.len() == MAX_REPLACEMENTS {
            return Err(refusal(
                step,
                &format!("it follows {MAX_REPLACEMENTS} other replacements"),
            ));
        }
        replacements.push(replacement);
    }
    Ok(replacements)
}

fn read_replace(step: &Value) -> Result<Replacement> {
    let (Some(from), Some(to)) = (fixed_pattern(step), step["content"].as_str()) else {
        return Err(refusal(step, "it does not replace one fixed text by another"));
    };
    // A few such steps could make a token as large as memory.
    if to.len() > from.len() {
        return Err(refusal(step, "it makes tokens longer"));
    }
    Ok(Replacement { from: from.to_owned(), to: to.to_owned() })
}

/// The text that a `Replace` step looks for, unless it takes a regex to find it.
pub(super) fn fixed_pattern(step: &Value) -> Option<&str> {
    let is_plain = |regex: &&str| !regex.contains(|character| REGEX_SYNTAX.contains(character));
    let plain_regex = step["pattern"]["Regex"].as_str().filter(is_plain);
    let text = step["pattern"]["String"].as_str().or(plain_regex)?;
    (!text.is_empty()).then_some(text)
}

/// The character that a `Metaspace` step writes for a space.
pub(super) fn metaspace_mark(step: &Value) -> char {
    let mark = step["replacement"].as_str().and_then(|text| text.parse().ok());
    mark.unwrap_or(SPACE_MARK)
}

/// An ASCII character is no such mark, because one byte token could also stand for it.
fn is_space_mark(replacement: &Replacement) -> bool {
    let mark = replacement.from.parse::<char>();
    replacement.to == " " && mark.is_ok_and(|mark| !mark.is_ascii())
}

/// `ByteFallback` joins only the byte tokens, so a `Strip` after it still sees all the others.
fn strips_each_token(step: &Value, joined_by: Option<&str>) -> bool {
    let strips = step["start"] != 0 || step["stop"] != 0;
    strips && matches!(joined_by, None | Some("ByteFallback"))
}

fn refusal(step: &Value, reason: &str) -> Error {
    Error::unsupported(format!(
        "the decoder's step {step} is not supported: {reason}, so the tokens' bytes are unknown"
    ))
}
