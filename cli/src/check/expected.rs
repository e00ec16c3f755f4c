//! What may come next in a text, in words.

use crate::output::printable;
use sgc_runtime::{Matcher, Vocabulary};

/// Up to this many choices are spelled out. More are shown as a class of characters.
const SPELLED: usize = 12;
/// The characters shown of one choice.
const LONGEST: usize = 40;

/// The alternatives that `matcher` allows next. It does not move.
pub fn describe(matcher: &mut Matcher, vocabulary: &Vocabulary) -> Vec<String> {
    let (spaces, others): (Vec<_>, Vec<_>) =
        matcher.next_bytes().into_iter().partition(u8::is_ascii_whitespace);
    let mut items = Vec::new();
    let mut choices = Vec::new();
    if others.iter().all(|&byte| spell(matcher, vec![byte], &mut choices)) {
        items.extend(choices.iter().map(|choice| quoted(choice)));
    } else {
        let ascii: Vec<_> = others.iter().copied().filter(u8::is_ascii).collect();
        items.extend((!ascii.is_empty()).then(|| class(&ascii)));
        items.extend((ascii.len() < others.len()).then(|| "certain non-ASCII characters".into()));
    }
    items.extend(spaces.iter().map(|&byte| name(byte.into())));
    let tokens = (0..vocabulary.len() as u32)
        .filter(|token| !vocabulary.end_tokens().contains(token))
        .filter_map(|token| Some((token, vocabulary.special_name(token)?)))
        .filter(|&(token, _)| matcher.validate_tokens(&[token]) == 1);
    items.extend(tokens.take(SPELLED).map(|(_, name)| format!("the token {}", quoted(name))));
    items.extend(matcher.is_accepting().then(|| "the end of the text".into()));
    items
}

/// Adds the whole characters that start with `bytes`, each with the text that must follow it.
/// Gives up, with `false`, once there are too many.
fn spell(matcher: &mut Matcher, mut bytes: Vec<u8>, choices: &mut Vec<String>) -> bool {
    if matcher.accept_bytes(&bytes).is_err() {
        return true;
    }
    let is_character = std::str::from_utf8(&bytes).is_ok();
    let next = if is_character { matcher.forced_bytes() } else { matcher.next_bytes() };
    matcher.rollback(1).expect("one call was just accepted");
    if !is_character {
        let mut longer = next.into_iter().map(|byte| [&bytes[..], &[byte]].concat());
        return bytes.len() < 4 && longer.all(|bytes| spell(matcher, bytes, choices));
    }
    bytes.extend(next);
    choices.extend(bytes.utf8_chunks().next().map(|chunk| chunk.valid().to_owned()));
    choices.len() <= SPELLED
}

/// Sorted ASCII bytes as a regular expression's class.
fn class(bytes: &[u8]) -> String {
    let show = |byte: u8| match byte {
        b'\\' | b']' | b'-' | b'^' => format!("\\{}", char::from(byte)),
        _ if byte.is_ascii_graphic() => char::from(byte).into(),
        _ => format!("\\x{byte:02x}"),
    };
    let runs = bytes.chunk_by(|a, b| a + 1 == *b).map(|run| match *run {
        [first, _, .., last] => format!("{}-{}", show(first), show(last)),
        _ => run.iter().copied().map(show).collect(),
    });
    format!("one of [{}]", runs.collect::<String>())
}

fn quoted(text: &str) -> String {
    let end = text.char_indices().nth(LONGEST).map_or(text.len(), |(at, _)| at);
    format!("`{}{}`", printable(&text[..end]), if end < text.len() { "…" } else { "" })
}

fn name(c: char) -> String {
    match c {
        ' ' => "a space".into(),
        '\t' => "a tab".into(),
        '\n' => "a line break".into(),
        '\r' => "a carriage return".into(),
        _ if c.is_ascii_graphic() || c.is_alphanumeric() => format!("`{c}`"),
        _ => format!("U+{:04X}", u32::from(c)),
    }
}

/// "a, b or c".
pub fn list(items: &[String]) -> String {
    match items {
        [] => "a token that the grammar names by its id".into(),
        [only] => only.clone(),
        [others @ .., last] => format!("{} or {last}", others.join(", ")),
    }
}

/// What `rest` starts with.
pub fn found(rest: &[u8]) -> String {
    let first = rest[..rest.len().min(4)].utf8_chunks().next();
    match first.map(|chunk| chunk.valid().chars().next()) {
        None => "the end of the text".into(),
        Some(Some(c)) => name(c),
        Some(None) => format!("the byte 0x{:02x}, which is not UTF-8 here", rest[0]),
    }
}
