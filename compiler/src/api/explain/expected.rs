//! What may come next in a text, in words.

use crate::api::report::escape_controls;
use sgc_runtime::{Matcher, Vocabulary};

/// Up to this many choices are spelled out. More are shown as a class of characters.
const MAX_CHOICES: usize = 12;
/// The characters shown of one choice.
const MAX_CHOICE_LENGTH: usize = 40;
/// The most bytes that a character takes in UTF-8.
const MAX_CHARACTER_BYTES: usize = 4;
const END_OF_TEXT: &str = "the end of the text";

/// The alternatives that a matcher allows next.
pub(super) struct Expected {
    /// Texts, each as far as it is forced.
    choices: Vec<String>,
    /// The rest, in words.
    others: Vec<String>,
}

impl Expected {
    /// The matcher does not move.
    pub fn of(matcher: &mut Matcher, vocabulary: &Vocabulary) -> Self {
        let (spaces, visible): (Vec<_>, Vec<_>) =
            matcher.next_bytes().into_iter().partition(u8::is_ascii_whitespace);
        let mut choices = Vec::new();
        let mut others = Vec::new();
        let are_few = visible.iter().all(|&byte| add_choices(matcher, vec![byte], &mut choices));
        if !are_few {
            choices.clear();
            let ascii: Vec<_> = visible.iter().copied().filter(u8::is_ascii).collect();
            if !ascii.is_empty() {
                others.push(class(&ascii));
            }
            if ascii.len() < visible.len() {
                others.push("certain non-ASCII characters".into());
            }
        }
        for byte in spaces {
            others.push(character_name(byte.into()));
        }
        for name in whole_tokens(matcher, vocabulary) {
            others.push(format!("the token {}", quoted(&name)));
        }
        if matcher.is_accepting() {
            others.push(END_OF_TEXT.into());
        }
        Self { choices, others }
    }

    /// Each alternative in words.
    pub fn items(&self) -> Vec<String> {
        self.choices.iter().map(|choice| quoted(choice)).chain(self.others.clone()).collect()
    }

    /// Says what is expected after `before` and what `rest` has instead. In the middle of a word,
    /// both are shown from its start.
    pub fn mismatch(&self, before: &str, rest: &[u8]) -> String {
        let begun = &before[before.trim_end_matches(is_in_word).len()..];
        let is_widened = (1..MAX_CHOICE_LENGTH / 2).contains(&begun.chars().count())
            && self.others.is_empty()
            && self.choices.iter().any(|choice| choice.starts_with(is_in_word));
        if !is_widened {
            return format!("expected {}, found {}", list(&self.items()), found(rest));
        }
        let words: Vec<_> =
            self.choices.iter().map(|end| quoted(&format!("{begun}{end}"))).collect();
        let ending: String = valid_start(rest).chars().take_while(|&c| is_in_word(c)).collect();
        let mut found_word = quoted(&format!("{begun}{ending}"));
        if ending.is_empty() {
            found_word += &format!(" and then {}", found(rest));
        }
        format!("expected {}, found {found_word}", list(&words))
    }
}

fn is_in_word(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

/// As much of `bytes` as is UTF-8.
pub(super) fn valid_start(bytes: &[u8]) -> &str {
    bytes.utf8_chunks().next().map_or("", |chunk| chunk.valid())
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
        choices.push(valid_start(&bytes).to_owned());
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

pub(super) fn quoted(text: &str) -> String {
    match text.char_indices().nth(MAX_CHOICE_LENGTH) {
        Some((end, _)) => format!("`{}…`", escape_controls(&text[..end])),
        None => format!("`{}`", escape_controls(text)),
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
pub(super) fn list(items: &[String]) -> String {
    match items {
        [] => "a token that the grammar names by its id".into(),
        [only] => only.clone(),
        [others @ .., last] => format!("{} or {last}", others.join(", ")),
    }
}

/// What `rest` starts with.
fn found(rest: &[u8]) -> String {
    let start = &rest[..rest.len().min(MAX_CHARACTER_BYTES)];
    let Some(chunk) = start.utf8_chunks().next() else { return END_OF_TEXT.into() };
    match chunk.valid().chars().next() {
        Some(character) => character_name(character),
        None => format!("the byte 0x{:02x}, which is not UTF-8 here", rest[0]),
    }
}
