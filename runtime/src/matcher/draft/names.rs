//! Finds the words of a prompt that may be keys, or the choices of an enum.

use std::cmp::Reverse;
use std::ops::Range;

use rustc_hash::FxHashMap;

/// The most bytes in a name that has spaces.
const MAX_NAME_LENGTH: usize = 64;

pub(super) fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii()
}

/// Where the word ends that goes on at `from`. A sign between two word bytes is part of it, as in
/// `a.b@c.org` or `2-3`.
pub(super) fn end_of_word(text: &[u8], from: usize) -> usize {
    let mut end = from;
    while let Some(&byte) = text.get(end) {
        let joins = || {
            b"-.@/:'".contains(&byte) && text.get(end + 1).is_some_and(|&next| is_word_byte(next))
        };
        if !is_word_byte(byte) && !joins() {
            break;
        }
        end += 1;
    }
    end
}

fn words(text: &[u8]) -> impl Iterator<Item = Range<usize>> {
    let mut end = 0;
    std::iter::from_fn(move || {
        let start = end + text[end..].iter().position(|&byte| is_word_byte(byte))?;
        end = end_of_word(text, start);
        Some(start..end)
    })
}

/// The name that starts with `word`, if the text sets it off as one: in quotes, as an item of a
/// list, or before a colon.
fn declared_name(text: &[u8], word: Range<usize>) -> Option<&[u8]> {
    let (before, from_word) = text.split_at(word.start);
    if before.ends_with(b"\"") || before.ends_with(b"- ") {
        let mut bytes = from_word.iter().take(MAX_NAME_LENGTH);
        let length = bytes.position(|byte| b"\"(:,\n".contains(byte));
        return Some(from_word[..length.unwrap_or(word.len())].trim_ascii_end());
    }
    (text.get(word.end) == Some(&b':')).then(|| &text[word])
}

/// The declared names that start with `typed`. Those after the last mention of `previous` come
/// first, since a model tends to keep the order of the prompt, or of the item that it wrote before.
pub(super) fn keys<'t>(text: &'t [u8], previous: Range<usize>, typed: &[u8]) -> Vec<&'t [u8]> {
    let mut names = Vec::new();
    let mut first = 0;
    for word in words(text) {
        let start = word.start;
        let Some(name) = declared_name(text, word) else { continue };
        if start < previous.start && name == &text[previous.clone()] {
            first = names.len();
        } else if name.starts_with(typed) {
            names.push(name);
        }
    }
    names.rotate_left(first);
    names
}

/// The distinct words and declared names that start with `typed`, the most often mentioned first.
/// The prompt may list every choice once, so one that it mentions again is the likeliest.
pub(super) fn choices<'t>(text: &'t [u8], typed: &[u8], first_bytes: &[u8]) -> Vec<&'t [u8]> {
    let mut mentions = FxHashMap::<&[u8], (Reverse<usize>, usize)>::default();
    for word in words(text) {
        let name = declared_name(text, word.clone()).unwrap_or(&text[word.clone()]);
        let next = name.strip_prefix(typed).and_then(<[u8]>::first);
        if next.is_some_and(|byte| first_bytes.contains(byte)) {
            mentions.entry(name).or_insert((Reverse(0), word.start)).0.0 += 1;
        }
    }
    let mut names: Vec<_> = mentions.into_iter().collect();
    names.sort_unstable_by_key(|&(_, rank)| rank);
    names.into_iter().map(|(name, _)| name).collect()
}
