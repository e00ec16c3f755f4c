//! The back end: from the grammar form to an automaton and its mask table, for one vocabulary.
//!
//! [`compile`] runs its two passes: [`lower`] makes the automaton, and [`table`] tabulates its
//! masks. Each pass first does the [`modules`] that no earlier compile has done. Both read the
//! vocabulary through a [`Lexicon`], which is worked out once and serves any number of grammars.
//!
//! It never learns the source's language. The lexicon and the table are laid out to be quick on
//! JSON's strings, but that does not change what is allowed.

mod lexicon;
mod lower;
mod modules;
mod offsets;
mod table;

pub(crate) use lexicon::Lexicon;

use crate::base::grammar::{GrammarForm, Rule};
use crate::base::{Allowance, Code, Diagnostic};
use sgc_runtime::internal::assemble;
use sgc_runtime::{Grammar, Info};

/// The sizes at which the passes take a shortcut. They change how an artifact is built, and never
/// what it allows.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Thresholds {
    /// The longest chain of empty edges that lowering leaves alone. A longer one would make the
    /// subsets of states larger, and a shorter one would have more chains rewritten for no gain.
    pub longest_chain: u8,
    /// The fewest tokens that a subtree of the trie must have for the table to remember what a
    /// walk found in it. Walking a smaller one again costs about as much as looking it up.
    pub memo_tokens: usize,
    /// From how many trie nodes at which a counted rule can return, those nodes get summaries for
    /// several amounts of room. A string in quotes has far fewer, and needs only one.
    pub many_returns: usize,
    /// The most ticks that the costs count on one token to take. More would lower the smallest
    /// budget of a long string further, and give each of its states more costs to store.
    pub ticks_per_token: u32,
    /// The fewest states that one thread tabulates at a time. What a walk remembers serves only those.
    pub states_per_part: usize,
}

impl Thresholds {
    /// The values that every compile uses.
    pub const PRODUCT: Self = Self {
        longest_chain: 16,
        memo_tokens: 12,
        many_returns: 4096,
        ticks_per_token: 16,
        states_per_part: 2048,
    };
    /// Values at which even the tests' tiny grammars and vocabularies take the shortcuts.
    #[cfg(test)]
    pub const SMALL: Self = Self {
        longest_chain: 2,
        memo_tokens: 2,
        many_returns: 3,
        ticks_per_token: 3,
        states_per_part: 8,
    };
}

/// Compiles `grammar` for the vocabulary of `lexicon`, and gives any warnings beside the result.
/// `name` and `info` are only recorded. There is no result if `grammar` breaks the contract of a
/// module that it imports.
pub(crate) fn compile(
    name: &str,
    info: &Info,
    grammar: &GrammarForm,
    lexicon: &Lexicon,
    allowance: Allowance<'_>,
    thresholds: Thresholds,
) -> Result<Option<(Grammar, Vec<Diagnostic>)>, Diagnostic> {
    modules::lower_imports(grammar, lexicon, allowance, thresholds)?;
    let lowered = lower::lower(grammar, lexicon, allowance, thresholds)?;
    if !lowered.keeps_contracts {
        return Ok(None);
    }
    let imported = modules::tabulate_imports(&lowered, lexicon, allowance, thresholds)?;
    let table = table::tabulate(&lowered, &imported, lexicon, allowance, thresholds)?;
    let ambiguous = lowered.root.ambiguous_rules.iter();
    let warnings = ambiguous.map(|&id| ambiguous_rule(grammar.rule(id))).collect();
    let assembled = assemble(name, &lexicon.vocabulary, lowered.automaton, &table, info)
        .map_err(|error| Diagnostic::new(Code::Internal, error.to_string()))?;
    Ok(Some((assembled, warnings)))
}

fn ambiguous_rule(rule: &Rule) -> Diagnostic {
    let name = &rule.name;
    let message =
        format!("the rule `{name}` is ambiguous, so steps get slower as its text goes on");
    let help = "write it as a repetition, such as `term (operator term)*`";
    let warning = Diagnostic::new(Code::AmbiguousRule, message).with_help(help);
    match rule.span.clone() {
        Some(span) => warning.at(span),
        None => warning,
    }
}
