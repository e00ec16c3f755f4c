//! Finds where the text that is being written has stood before, and how it went on there.

use super::names::{end_of_word, is_word_byte};

/// A longer match is no better evidence, and would take longer to find.
const LONGEST_MATCH: usize = 32;

/// The fewest bytes that must match for a phrase to count as repeated.
const SHORTEST_ECHO: usize = 8;

/// The most bytes that are copied at once.
const LONGEST_COPY: usize = 200;

/// A value with this many words is taken to be a whole clause, and not a name.
const WORDS_OF_A_CLAUSE: usize = 4;

/// Words this short, such as "and" or "for", tend to follow a value and not to be part of it.
const LONGEST_LINKING_WORD: usize = 3;

/// The rest of the value that starts with `typed`, if `source` has one. It is empty if the value
/// seems to be complete.
pub(super) fn rest_of_value<'s>(source: &'s [u8], typed: &[u8]) -> Option<&'s [u8]> {
    let start = find_value(source, typed)?;
    let from_start = &source[start..source.len().min(start + typed.len() + LONGEST_COPY)];
    let quote =
        start.checked_sub(1).map(|before| source[before]).filter(|byte| b"\"'".contains(byte));
    let rest = &from_start[typed.len()..];
    let closing_quote = quote.and_then(|quote| rest.iter().position(|&byte| byte == quote));
    Some(&rest[..closing_quote.unwrap_or_else(|| end_of_value(from_start, typed) - typed.len())])
}

/// The rest of the number that starts with `typed`, if `source` has one.
pub(super) fn rest_of_number<'s>(source: &'s [u8], typed: &[u8]) -> Option<&'s [u8]> {
    let end = find_value(source, typed)? + typed.len();
    let rest = &source[end..end_of_word(source, end)];
    let length = rest.iter().take_while(|byte| byte.is_ascii_digit() || **byte == b'.').count();
    Some(&rest[..length])
}

/// The first place at which a word starts with `typed`. One in the same case is preferred.
fn find_value(source: &[u8], typed: &[u8]) -> Option<usize> {
    let first = typed.first()?;
    let mut in_other_case = None;
    for (start, window) in source.windows(typed.len()).enumerate() {
        if !window[0].eq_ignore_ascii_case(first) || (start > 0 && is_word_byte(source[start - 1]))
        {
            continue;
        }
        if window == typed {
            return Some(start);
        }
        if window.eq_ignore_ascii_case(typed) {
            in_other_case.get_or_insert(start);
        }
    }
    in_other_case
}

/// Where the value ends with which `text` starts: after the run of words that look like its first.
fn end_of_value(text: &[u8], typed: &[u8]) -> usize {
    let is_clause = typed.split(|&byte| byte == b' ').count() >= WORDS_OF_A_CLAUSE;
    let mut end = end_of_word(text, typed.len());
    while text.get(end) == Some(&b' ') {
        let next = &text[end + 1..end_of_word(text, end + 1)];
        let Some(initial) = next.first() else { break };
        let is_alike = if text[0].is_ascii_lowercase() {
            initial.is_ascii_lowercase() && next.len() > LONGEST_LINKING_WORD
        } else {
            !initial.is_ascii_lowercase()
        };
        if !is_alike && !is_clause {
            break;
        }
        end += 1 + next.len();
    }
    end
}

/// What followed the end of `text` the last time that as much of it occurred.
pub(super) fn echo(text: &[u8]) -> &[u8] {
    let mut best = (SHORTEST_ECHO, text.len());
    for end in SHORTEST_ECHO..text.len() {
        let pairs = text[..end].iter().rev().zip(text.iter().rev()).take(LONGEST_MATCH);
        let length = pairs.take_while(|(earlier, latest)| earlier == latest).count();
        if length >= best.0 {
            best = (length, end);
        }
    }
    &text[best.1..text.len().min(best.1 + LONGEST_COPY)]
}
