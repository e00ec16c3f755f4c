//! Notes the places in a source that the dialects of EBNF read differently.

use super::read::Rule;
use crate::frontend::syntax::literal::starts_with_hash_escape;
use crate::frontend::syntax::{Span, span_of};
use pest::iterators::Pair;

/// The first place of each kind that suggests a dialect, or that another dialect would misread.
#[derive(Default)]
pub(super) struct DialectClues {
    /// A `#xN`, or a class that holds one. It is a character in EBNF, whereas in GBNF it starts a
    /// comment, or in a class lists its own letters.
    pub hash_escape: Option<Span>,
    /// A literal or class with a backslash that was read as itself, where GBNF has an escape.
    pub backslash: Option<Span>,
    /// A literal in single quotes, which llama.cpp does not read.
    pub single_quote: Option<Span>,
    /// A character class, which in ISO EBNF would be an optional part.
    pub class: Option<Span>,
    /// A `;` after a rule, as ISO EBNF requires.
    pub terminator: Option<Span>,
}

impl DialectClues {
    /// Notes each kind of clue that `pair` is the first to give.
    pub fn note(&mut self, pair: &Pair<'_, Rule>) {
        let rule = pair.as_rule();
        let written = pair.as_str();
        if holds_hash_escape(rule, written) {
            self.hash_escape.get_or_insert(span_of(pair));
        }
        if holds_likely_escape(rule, written) {
            self.backslash.get_or_insert(span_of(pair));
        }
        if written.starts_with('\'') {
            self.single_quote.get_or_insert(span_of(pair));
        }
        if matches!(rule, Rule::escaped_class | Rule::plain_class) {
            self.class.get_or_insert(span_of(pair));
        }
        if rule == Rule::terminator {
            self.terminator.get_or_insert(span_of(pair));
        }
    }
}

fn holds_hash_escape(rule: Rule, written: &str) -> bool {
    match rule {
        Rule::code_point | Rule::hash_comment => starts_with_hash_escape(written),
        Rule::escaped_class | Rule::plain_class => {
            let mut hashes = written.match_indices('#');
            hashes.any(|(offset, _)| starts_with_hash_escape(&written[offset..]))
        }
        _ => false,
    }
}

/// Whether a literal or class that has no escapes holds something that looks like a common one.
fn holds_likely_escape(rule: Rule, written: &str) -> bool {
    let has_backslash_before = |letters: &[char]| {
        let mut after_backslashes = written.split('\\').skip(1);
        after_backslashes.any(|after| after.starts_with(letters))
    };
    match rule {
        Rule::plain_text => {
            has_backslash_before(&['n', 'r', 't', 'x', 'u']) || written.contains(r"\\")
        }
        Rule::plain_class => has_backslash_before(&['n', 'r', 't', 'x', 'u', 'd', 's', 'w', '-']),
        _ => false,
    }
}
