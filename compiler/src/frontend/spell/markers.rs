//! Spells the fixed text of a notation or a tool format, in which some parts are single tokens.

use crate::base::grammar::collection::Marking;
use crate::base::grammar::{Expr, GrammarForm, RangeSet};
use sgc_runtime::Vocabulary;
use sgc_runtime::internal::syntax::{ID_LENGTH, Pattern, Piece};
use std::cmp::Reverse;

/// The most characters of a [`Piece::Space`]. It is room for a blank line and an indent.
const MAX_SPACE: u64 = 8;
/// The most digits of a [`Piece::Index`].
const MAX_INDEX_DIGITS: u64 = 4;

/// A text that the tokenizer has as one token.
#[derive(Debug)]
struct Marker {
    name: String,
    /// None are left if it is an end token, which no grammar holds.
    ids: RangeSet,
}

/// The markers of one format, for one vocabulary.
#[derive(Debug, Default)]
pub(crate) struct Markers {
    /// The longest come first, so that a search finds the longest that fits.
    markers: Vec<Marker>,
    /// Whether a marker may be spelled out in other tokens too.
    may_be_spelled: bool,
    /// The most characters of a [`Piece::Space`], if that is fewer than usual.
    max_space: Option<u64>,
}

/// A part of a fixed text.
#[derive(Clone, Copy)]
enum TextPart<'a> {
    Plain(&'a str),
    Marker(&'a Marker),
}

/// A pattern with a mark on the last symbol that can have one.
pub(super) struct MarkedPattern {
    /// The pattern up to and including that symbol.
    pub through_mark: Expr,
    pub rest: Expr,
}

impl Markers {
    /// The special tokens whose names are in `text`, each of which may also be spelled out.
    pub fn optional(vocabulary: Option<&Vocabulary>, text: &str) -> Self {
        Self { may_be_spelled: true, ..Self::demanded(vocabulary, text, &[]) }
    }

    /// The special tokens whose names are in `text`, and the other tokens that are one of
    /// `candidates`. Only the token will do for any of them.
    pub fn demanded(vocabulary: Option<&Vocabulary>, text: &str, candidates: &[&str]) -> Self {
        let Some(vocabulary) = vocabulary else { return Self::default() };
        let mut markers: Vec<Marker> = Vec::new();
        for id in 0..vocabulary.len() as u32 {
            let name = match vocabulary.token_bytes(id) {
                Some(bytes) => candidates.iter().copied().find(|name| name.as_bytes() == bytes),
                None => vocabulary.special_name(id).filter(|name| text.contains(name)),
            };
            let Some(name) = name.filter(|name| !name.is_empty()) else { continue };
            let is_end = vocabulary.end_tokens().contains(&id);
            let ids = RangeSet::of_values((!is_end).then_some(id));
            match markers.iter_mut().find(|marker| marker.name == name) {
                Some(marker) => marker.ids = marker.ids.union(&ids),
                None => markers.push(Marker { name: name.into(), ids }),
            }
        }
        markers.sort_by_key(|marker| Reverse(marker.name.len()));
        Self { markers, may_be_spelled: false, max_space: None }
    }

    /// The same, with at most so many characters of whitespace in one place.
    pub fn with_max_space(self, max_space: Option<u64>) -> Self {
        Self { max_space, ..self }
    }

    /// The names of the markers that are end tokens.
    pub fn end_tokens(&self) -> impl Iterator<Item = &str> {
        self.markers.iter().filter(|marker| marker.ids.is_empty()).map(|marker| &*marker.name)
    }

    pub fn pattern(&self, grammar: &mut GrammarForm, pattern: &Pattern) -> Expr {
        self.in_call(grammar, &pattern.0, "")
    }

    pub fn text(&self, grammar: &mut GrammarForm, text: &str) -> Expr {
        self.parts(grammar, &self.split(text))
    }

    /// Whether `pattern` has a symbol that can be [marked](Self::marked).
    pub(super) fn can_mark(&self, pattern: &Pattern) -> bool {
        self.last_markable(pattern).is_some()
    }

    /// `pattern` with `marking` on its last marker or ASCII character. It must have one.
    pub(super) fn marked(
        &self,
        grammar: &mut GrammarForm,
        pattern: &Pattern,
        marking: impl Into<Marking>,
    ) -> MarkedPattern {
        let (position, parts, index) = self.last_markable(pattern).expect("the caller has checked");
        let marking = marking.into();
        let mut through_mark = vec![self.in_call(grammar, &pattern.0[..position], "")];
        through_mark.push(self.parts(grammar, &parts[..index]));
        let mut rest = Vec::new();
        match parts[index] {
            TextPart::Plain(text) => {
                let (marked, after) = text.split_at(text.rfind(is_ascii).map_or(0, |at| at + 1));
                through_mark.push(grammar.marked(marked, marking));
                rest.push(grammar.text(after));
            }
            TextPart::Marker(marker) => {
                let mut spellings = vec![grammar.marked_token(&marker.ids, marking)];
                if self.may_be_spelled && marker.name.ends_with(is_ascii) {
                    spellings.push(grammar.marked(&marker.name, marking));
                }
                through_mark.push(grammar.alt(spellings));
            }
        }
        rest.push(self.parts(grammar, &parts[index + 1..]));
        rest.push(self.in_call(grammar, &pattern.0[position + 1..], ""));
        MarkedPattern { through_mark: grammar.seq(through_mark), rest: grammar.seq(rest) }
    }

    /// The position of the last text that can be marked, its parts, and the position of the part.
    fn last_markable<'a>(
        &'a self,
        pattern: &'a Pattern,
    ) -> Option<(usize, Vec<TextPart<'a>>, usize)> {
        pattern.0.iter().enumerate().rev().find_map(|(position, piece)| {
            let Piece::Text(text) = piece else { return None };
            let parts = self.split(text);
            let index = parts.iter().rposition(|part| match part {
                TextPart::Plain(text) => text.contains(is_ascii),
                TextPart::Marker(_) => true,
            })?;
            Some((position, parts, index))
        })
    }

    /// `pieces`, in a call of the tool called `name`.
    pub fn in_call(&self, grammar: &mut GrammarForm, pieces: &[Piece], name: &str) -> Expr {
        let mut exprs = Vec::new();
        for piece in pieces {
            exprs.push(match piece {
                Piece::Text(text) => self.text(grammar, text),
                Piece::Optional(text) => {
                    let text = self.text(grammar, text);
                    grammar.optional(text)
                }
                Piece::Space => {
                    let max = self.max_space.map_or(MAX_SPACE, |max| max.min(MAX_SPACE));
                    run_of(grammar, &[(' ', ' '), ('\n', '\n')], 0, max)
                }
                Piece::Name => grammar.text(name),
                Piece::Id => {
                    let length = ID_LENGTH as u64;
                    run_of(grammar, &[('0', '9'), ('A', 'Z'), ('a', 'z')], length, length)
                }
                Piece::Index => run_of(grammar, &[('0', '9')], 1, MAX_INDEX_DIGITS),
                Piece::Key => unreachable!("a notation is cut where it repeats a key"),
            });
        }
        grammar.seq(exprs)
    }

    fn parts(&self, grammar: &mut GrammarForm, parts: &[TextPart<'_>]) -> Expr {
        let mut exprs = Vec::new();
        for &part in parts {
            exprs.push(match part {
                TextPart::Plain(text) => grammar.text(text),
                TextPart::Marker(marker) => {
                    let token = grammar.tokens(marker.ids.clone());
                    let spelled =
                        if self.may_be_spelled { grammar.text(&marker.name) } else { Expr::NEVER };
                    grammar.alt([token, spelled])
                }
            });
        }
        grammar.seq(exprs)
    }

    fn split<'a>(&'a self, mut text: &'a str) -> Vec<TextPart<'a>> {
        let mut parts = Vec::new();
        loop {
            let found = self.markers.iter().filter_map(|it| Some((text.find(&it.name)?, it)));
            let Some((start, marker)) = found.min_by_key(|&(start, _)| start) else { break };
            parts.extend([TextPart::Plain(&text[..start]), TextPart::Marker(marker)]);
            text = &text[start + marker.name.len()..];
        }
        parts.push(TextPart::Plain(text));
        parts
    }
}

fn is_ascii(character: char) -> bool {
    character.is_ascii()
}

/// From `min` to `max` characters of some ranges.
fn run_of(grammar: &mut GrammarForm, ranges: &[(char, char)], min: u64, max: u64) -> Expr {
    let set = RangeSet::new(ranges.iter().map(|&(first, last)| (first.into(), last.into())));
    let character = grammar.chars(&set);
    grammar.repeat(character, min, Some(max))
}

/// All the fixed text of `patterns`, with line feeds between the pieces.
pub(crate) fn fixed_text<'p>(patterns: impl IntoIterator<Item = &'p Pattern>) -> String {
    let mut all = String::new();
    for piece in patterns.into_iter().flat_map(|pattern| &pattern.0) {
        if let Piece::Text(text) | Piece::Optional(text) = piece {
            all.extend([text, "\n"]);
        }
    }
    all
}
