//! What may come next in a text, in words.

use crate::output::printable;
use sgc_runtime::{Matcher, Vocabulary};

/// Up to this many choices are spelled out. More are shown as a class of characters.
const MAX_CHOICES: usize = 12;
/// The characters shown of one choice.
const MAX_CHOICE_LENGTH: usize = 40;
/// The most bytes that a character takes in UTF-8.
const MAX_CHARACTER_BYTES: usize = 4;

/// The alternatives that `matcher` allows next. It does not move.
pub fn describe(matcher: &mut Matcher, vocabulary: &Vocabulary) -> Vec<String> {
    let (spaces, others): (Vec<_>, Vec<_>) =
        matcher.next_bytes().into_iter().partition(u8::is_ascii_whitespace);
    let mut items = Vec::new();
    let mut choices = Vec::new();
    let are_few = others.iter().all(|&byte| add_choices(matcher, vec![byte], &mut choices));
    if are_few {
        items.extend(choices.iter().map(|choice| quoted(choice)));
    } else {
        let ascii: Vec<_> = others.iter().copied().filter(u8::is_ascii).collect();
        if !ascii.is_empty() {
            items.push(class(&ascii));
        }
        if ascii.len() < others.len() {
            items.push("certain non-ASCII characters".into());
        }
    }
    for byte in spaces {
        items.push(character_name(byte.into()));
    }
    for name in whole_tokens(matcher, vocabulary) {
        items.push(format!("the token {}", quoted(&name)));
    }
    if matcher.is_accepting() {
        items.push("the end of the text".into());
    }
    items
}

/// The names of some tokens that may come next, though not as their bytes. No end token is among them.
fn whole_tokens(matcher: &mut Matcher, vocabulary: &Vocabulary) -> Vec<String> {
    let next_bytes = matcher.next_bytes();
    let mut names = Vec::new();
    for id in (0..vocabulary.len() as u32).filter(|id| !vocabulary.end_tokens().contains(id)) {
        let text = vocabulary
            .token_bytes(id)
            .filter(|bytes| bytes.first().is_some_and(|first| !next_bytes.contains(first)));
        let name =
            text.map(String::from_utf8_lossy).or(vocabulary.special_name(id).map(Into::into));
        if names.len() < MAX_CHOICES && name.is_some() && matcher.validate_tokens(&[id]) == 1 {
            names.extend(name.map(String::from));
        }
    }
    names
}

/// Adds the whole characters that start with `bytes`, each with the text that must follow it.
/// Gives up, with `false`, once there are too many.
fn add_choices(matcher: &mut Matcher, mut bytes: Vec<u8>, choices: &mut Vec<String>) -> bool {
    if matcher.accept_bytes(&bytes).is_err() {
        return true;
    }
    let is_whole_character = std::str::from_utf8(&bytes).is_ok();
    let next = if is_whole_character { matcher.forced_bytes() } else { matcher.next_bytes() };
    matcher.rollback(1).expect("one call was just accepted");

    if is_whole_character {
        bytes.extend(next);
        // The forced text may end within a character, which is left out.
        if let Some(chunk) = bytes.utf8_chunks().next() {
            choices.push(chunk.valid().to_owned());
        }
        return choices.len() <= MAX_CHOICES;
    }
    if bytes.len() >= MAX_CHARACTER_BYTES {
        return false;
    }
    next.into_iter().all(|byte| add_choices(matcher, [&bytes[..], &[byte]].concat(), choices))
}

/// Sorted ASCII bytes as a regular expression's class.
fn class(bytes: &[u8]) -> String {
    let show = |byte: u8| match byte {
        b'\\' | b']' | b'-' | b'^' => format!("\\{}", char::from(byte)),
        _ if byte.is_ascii_graphic() => char::from(byte).into(),
        _ => format!("\\x{byte:02x}"),
    };
    let mut class = String::new();
    for run in bytes.chunk_by(|&byte, &next| byte + 1 == next) {
        match *run {
            [first, _, .., last] => class += &format!("{}-{}", show(first), show(last)),
            _ => class.extend(run.iter().copied().map(show)),
        }
    }
    format!("one of [{class}]")
}

fn quoted(text: &str) -> String {
    match text.char_indices().nth(MAX_CHOICE_LENGTH) {
        Some((end, _)) => format!("`{}…`", printable(&text[..end])),
        None => format!("`{}`", printable(text)),
    }
}

fn character_name(c: char) -> String {
    match c {
        ' ' => "a space".into(),
        '\t' => "a tab".into(),
        '\n' => "a line break".into(),
        '\r' => "a carriage return".into(),
        _ if c.is_ascii_graphic() || c.is_alphanumeric() => format!("`{c}`"),
        _ => format!("U+{:04X}", u32::from(c)),
    }
}

/// Joins the alternatives as in "a, b or c".
pub fn list(items: &[String]) -> String {
    match items {
        [] => "a token that the grammar names by its id".into(),
        [only] => only.clone(),
        [others @ .., last] => format!("{} or {last}", others.join(", ")),
    }
}

/// What `rest` starts with.
pub fn found(rest: &[u8]) -> String {
    let start = &rest[..rest.len().min(MAX_CHARACTER_BYTES)];
    let Some(chunk) = start.utf8_chunks().next() else { return "the end of the text".into() };
    match chunk.valid().chars().next() {
        Some(character) => character_name(character),
        None => format!("the byte 0x{:02x}, which is not UTF-8 here", rest[0]),
    }
}
