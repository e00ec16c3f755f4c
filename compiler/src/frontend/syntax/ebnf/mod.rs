//! Parses GBNF and the W3C and ISO dialects of EBNF.
//!
//! | module | job |
//! |---|---|
//! | [`read`] | reads a text in one given dialect |
//! | [`clues`] | notes what another dialect would read differently |
//! | [`choose`] | chooses the dialect of a source that names none |

mod choose;
mod clues;
mod read;

use super::names::{Redefinition, ResolvedRules};
use super::tree::DefinitionId;
use super::{ParsedContent, ParsedRules};
use crate::base::{Allowance, Diagnostic};

/// The name that GBNF requires of its start rule, and that EBNF prefers.
const START_NAME: &str = "root";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum EbnfDialect {
    /// The dialect of llama.cpp, which vLLM and XGrammar also use.
    Gbnf,
    /// The dialect of the W3C's recommendations, such as that of XML.
    W3c,
    /// ISO 14977.
    Iso,
}

/// A parsed source of GBNF or EBNF.
#[derive(Clone, Debug)]
pub(crate) struct EbnfRules {
    /// The dialect that the source was read in.
    pub dialect: EbnfDialect,
    pub rules: ResolvedRules,
    pub start: DefinitionId,
    /// Whether the format says GBNF, so that what llama.cpp takes has to be taken.
    pub is_stated_gbnf: bool,
}

/// The flags of a pattern that matches only what a JSON string can hold with no escape.
pub(crate) const JSON_STRING_FLAG: &str = "json_string";

/// Parses `text` in the `stated` dialect, or with none in the dialect that its content implies.
pub(super) fn parse(
    text: &str,
    stated: Option<EbnfDialect>,
    allowance: Allowance<'_>,
) -> Result<ParsedRules, Diagnostic> {
    let is_stated_gbnf = stated == Some(EbnfDialect::Gbnf);
    let redefinition = if is_stated_gbnf { Redefinition::Replaces } else { Redefinition::Fails };
    let parsed = match stated {
        Some(dialect) => read::read(text, dialect, redefinition, allowance)?,
        None => choose::read_in_likeliest_dialect(text, allowance)?,
    };
    let start = match stated {
        Some(EbnfDialect::Gbnf) => parsed.rules.start_named(START_NAME)?,
        _ => likeliest_start(&parsed.rules)?,
    };
    let rules = EbnfRules { dialect: parsed.dialect, rules: parsed.rules, start, is_stated_gbnf };
    Ok(ParsedRules { content: ParsedContent::Ebnf(rules), warnings: parsed.warnings })
}

/// EBNF has no fixed name for its start rule, so this fails only if there are no rules at all.
fn likeliest_start(rules: &ResolvedRules) -> Result<DefinitionId, Diagnostic> {
    match rules.tree.find(START_NAME).or_else(|| rules.top_rule()) {
        Some(start) => Ok(start),
        None => rules.start_named(START_NAME),
    }
}
