//! Languages that are told by what their texts hold.

use super::{Dfa, Regex, RegexDialect, Result, escape};
use crate::base::Allowance;
use crate::base::grammar::RangeSet;

impl Dfa {
    /// The texts that hold none of `words`, which must not be empty.
    pub fn without_substrings<'w>(
        words: impl IntoIterator<Item = &'w str>,
        allowance: Allowance<'_>,
    ) -> Result<Self> {
        Self::without_matches(words.into_iter().map(escape), allowance)
    }

    /// The texts that begin with none of `words`, even after whitespace.
    pub fn without_prefixes<'w>(
        words: impl IntoIterator<Item = &'w str>,
        allowance: Allowance<'_>,
    ) -> Result<Self> {
        let patterns = words.into_iter().map(|word| format!(r"^\s*{}", escape(word)));
        Self::without_matches(patterns, allowance)
    }

    /// The texts after which `ending` occurs for the first time. Such a text neither holds it, nor
    /// ends so that it would be complete too early, as `a-` would with `--`.
    pub fn ended_by(ending: &str, allowance: Allowance<'_>) -> Result<Self> {
        let mut patterns = vec![escape(ending)];
        for (length, _) in ending.char_indices().skip(1) {
            if ending.starts_with(&ending[length..]) {
                patterns.push(escape(&ending[..length]) + "$");
            }
        }
        Self::without_matches(patterns, allowance)
    }

    /// The characters that every state treats as it does the last character of all.
    pub fn unnamed_characters(&self) -> RangeSet {
        let mut unnamed = RangeSet::any_char();
        for state in self.state_numbers() {
            let mut sets = self.edges(state).iter().map(|(set, _)| set);
            if let Some(set) = sets.find(|set| set.contains(char::MAX.into())) {
                unnamed = unnamed.intersect(set);
            }
        }
        unnamed
    }

    /// The texts in which none of `patterns` matches anywhere.
    pub fn without_matches(
        patterns: impl IntoIterator<Item = String>,
        allowance: Allowance<'_>,
    ) -> Result<Self> {
        let patterns: Vec<_> = patterns.into_iter().collect();
        if patterns.is_empty() {
            return Ok(Self::any());
        }
        let regex = Regex::parse(&patterns.join("|"), RegexDialect::Common, allowance)?;
        Ok(regex.search(allowance)?.not())
    }
}
