//! Finds how far a text gets in a grammar.
//!
//! Where a grammar asks for a whole token, a text shows that token by its name or its bytes. The
//! same characters may also be plain text, so a text that has them is tried in both readings.

use crate::{Error, Grammar, Matcher};
use rustc_hash::FxHashMap;

/// How many steps a search for tokens may take beyond one for each byte. A text has exponentially
/// many tokenizations, and the one that fits is nearly always close to the longest tokens.
const MAX_RETRIES: usize = 20_000;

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
    let as_tokens = || names_runs.then(|| search_tokens(grammar, text, &tokens));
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

/// Searches for tokens that spell `text`, for a grammar that asks for any of many tokens.
///
/// Longer tokens are tried first. As in a tokenizer, no token runs into the name of one of the
/// special tokens among `named`, and that name is its token wherever the grammar allows it.
fn search_tokens(grammar: &Grammar, text: &[u8], named: &[NamedToken<'_>]) -> Position {
    let vocabulary = grammar.vocabulary();
    let is_special = |token: &&NamedToken<'_>| vocabulary.special_name(token.id).is_some();
    let specials: Vec<_> = named.iter().filter(is_special).collect();
    let special_at =
        |offset: usize| specials.iter().find(|token| text[offset..].starts_with(token.name));
    let starts_special: Vec<_> = (0..text.len()).map(|at| special_at(at).is_some()).collect();
    let ids = (0..vocabulary.len() as u32).filter(|id| !vocabulary.end_tokens().contains(id));
    let by_bytes: FxHashMap<_, _> =
        ids.filter_map(|id| Some((vocabulary.token_bytes(id)?, id))).collect();
    let longest = by_bytes.keys().map(|bytes| bytes.len()).max().unwrap_or(0);

    let mut matcher = grammar.matcher();
    let mut furthest = Position { matcher: matcher.clone(), offset: 0 };
    // The tokens that the matcher has accepted, and the offset of each.
    let mut path: Vec<(u32, usize)> = Vec::new();
    let mut offset = 0;
    let mut max_length = usize::MAX;
    for _ in 0..text.len() + MAX_RETRIES {
        let mut take = |id: u32, length: usize| {
            (length <= max_length && matcher.accept_token(id).is_ok()).then_some((id, length))
        };
        let special = special_at(offset).and_then(|token| take(token.id, token.name.len()));
        let taken = special.or_else(|| {
            let room = longest.min(text.len() - offset);
            let room = (1..room).find(|length| starts_special[offset + length]).unwrap_or(room);
            (1..=room)
                .rev()
                .find_map(|length| take(*by_bytes.get(&text[offset..][..length])?, length))
        });
        if let Some((id, length)) = taken {
            path.push((id, offset));
            (offset, max_length) = (offset + length, usize::MAX);
            continue;
        }
        if offset == text.len() && matcher.is_accepting() {
            return Position { matcher, offset };
        }
        if offset > furthest.offset {
            furthest = Position { matcher: matcher.clone(), offset };
        }
        let Some((id, start)) = path.pop().filter(|_| matcher.rollback(1).is_ok()) else { break };
        max_length = if vocabulary.token_bytes(id).is_some() { offset - start - 1 } else { 0 };
        offset = start;
    }
    furthest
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
