//! Finds how far a text gets in a grammar.
//!
//! Where a grammar asks for a whole token, a text shows that token by its name or its bytes. The
//! same characters may also be plain text, so a text that has them is tried in both readings.

use crate::{Error, Grammar, Matcher};
use rustc_hash::FxHashMap;

/// How far a text gets: to the start of the character that does not fit, or to its end.
pub struct Position {
    /// It has accepted the text up to `offset`.
    pub matcher: Matcher,
    /// In bytes.
    pub offset: usize,
}

impl Position {
    /// Whether this is the end of `text`, and that is a whole output.
    pub fn accepts(&self, text: &[u8]) -> bool {
        self.offset == text.len() && self.matcher.is_accepting()
    }
}

/// A token that the grammar asks for by its id, and how a text shows it.
pub(super) struct NamedToken<'a> {
    pub id: u32,
    pub name: &'a [u8],
}

/// The special tokens that `grammar` names, and the others that it names one by one.
pub(super) fn named_tokens(grammar: &Grammar) -> Vec<NamedToken<'_>> {
    let vocabulary = grammar.vocabulary();
    let mut tokens = Vec::new();
    for range in grammar.parts.automaton.token_ranges() {
        for id in (range.lo..=range.hi).take_while(|&id| vocabulary.has_id(id)) {
            let text = vocabulary.token_bytes(id).filter(|_| range.lo == range.hi);
            let name = vocabulary.special_name(id).map(str::as_bytes).or(text);
            tokens.extend(name.filter(|name| !name.is_empty()).map(|name| NamedToken { id, name }));
        }
    }
    tokens
}

/// The furthest that any reading of `text` gets, or `None` if one of them is accepted.
pub fn rejection(grammar: &Grammar, text: &[u8]) -> Option<Position> {
    Some(furthest(grammar, text)).filter(|end| !end.accepts(text))
}

/// The furthest that any reading of `text` gets. One that is accepted is preferred.
pub fn furthest(grammar: &Grammar, text: &[u8]) -> Position {
    let is_accepted = |end: &Position| end.accepts(text);
    let mut tokens = named_tokens(grammar);
    tokens.retain(|token| text.windows(token.name.len()).any(|part| part == token.name));
    let mut furthest = follow(grammar, text, &tokens);
    let names_runs = grammar.parts.automaton.token_ranges().iter().any(|range| range.lo < range.hi);
    let as_plain_text = || (!tokens.is_empty()).then(|| follow(grammar, text, &[]));
    let as_tokens = || names_runs.then(|| follow_longest_tokens(grammar, text));
    for reading in [&as_plain_text as &dyn Fn() -> Option<Position>, &as_tokens] {
        if is_accepted(&furthest) {
            break;
        }
        if let Some(end) = reading().filter(|end| end.offset > furthest.offset || is_accepted(end))
        {
            furthest = end;
        }
    }
    furthest
}

/// Takes the longest token that fits, again and again. This is for a grammar that counts tokens.
fn follow_longest_tokens(grammar: &Grammar, text: &[u8]) -> Position {
    let vocabulary = grammar.vocabulary();
    let name_of =
        |id| vocabulary.token_bytes(id).or(vocabulary.special_name(id).map(str::as_bytes));
    let ids = (0..vocabulary.len() as u32).filter(|id| !vocabulary.end_tokens().contains(id));
    let by_name: FxHashMap<_, _> = ids.filter_map(|id| Some((name_of(id)?, id))).collect();
    let longest = by_name.keys().map(|name| name.len()).max().unwrap_or(0);
    let mut matcher = grammar.matcher();
    let mut offset = 0;
    while let Some(end) = (offset + 1..=text.len().min(offset + longest)).rev().find(|&end| {
        by_name.get(&text[offset..end]).is_some_and(|&id| matcher.accept_token(id).is_ok())
    }) {
        offset = end;
    }
    Position { matcher, offset }
}

/// Reads the name of one of `tokens` as that token wherever the grammar allows it.
fn follow(grammar: &Grammar, text: &[u8], tokens: &[NamedToken<'_>]) -> Position {
    let tokens_at =
        |offset: usize| tokens.iter().filter(move |token| text[offset..].starts_with(token.name));
    let mut matcher = grammar.matcher();
    let mut offset = 0;
    while offset < text.len() {
        if let Some(token) = tokens_at(offset).find(|token| matcher.accept_token(token.id).is_ok())
        {
            offset += token.name.len();
            continue;
        }
        let next_name = (offset + 1..text.len()).find(|&later| tokens_at(later).next().is_some());
        let run = &text[offset..next_name.unwrap_or(text.len())];
        if let Err(Error::TextRefused { offset: fitting }) = matcher.accept_bytes(run) {
            // A refusal does not move the matcher, so it is given the whole characters that fit.
            let length = match std::str::from_utf8(&run[..fitting]) {
                Ok(_) => fitting,
                Err(error) => error.valid_up_to(),
            };
            if matcher.accept_bytes(&run[..length]).is_ok() {
                offset += length;
            }
            break;
        }
        offset += run.len();
    }
    Position { matcher, offset }
}
