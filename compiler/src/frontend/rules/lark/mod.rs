//! Translates Lark, with the meaning that its default parser gives it (Earley, with the dynamic
//! lexer).
//!
//! Wherever the rules allow a terminal, it matches just what Python's `re.match` would. So in
//! `NAME "FROM"` the terminal `NAME` runs on through all of `aFROM`, and that text does not match.
//! The grammar form has no look-ahead with which to say this, so it is compiled away. Each match of
//! a terminal leaves a *restriction* on how the rest of the text may begin, and a rule is written
//! once for each restriction that makes a difference to it.
//!
//! The passes, in order:
//!
//! | module | job |
//! |---|---|
//! | [`expand`] | applies templates, `%override`, `%extend` and `%ignore`, leaving plain rules |
//! | [`fragments`] | joins the parts of each terminal into one pattern |
//! | [`terminals`] | builds the automaton of each terminal in use |
//! | [`restrictions`] | finds what a terminal matches under a restriction, and which it leaves |
//! | [`endings`] | finds the restrictions that each part of a rule can leave |
//! | [`variants`] | writes the variants of each rule in the grammar form |

mod endings;
mod expand;
mod fragments;
mod restrictions;
mod terminals;
#[cfg(test)]
mod tests;
mod variants;

use super::analysis::{check_every_rule_ends, unused_rule};
use crate::base::grammar::Expr;
use crate::base::{Code, Diagnostic, Id};
use crate::frontend::context::Context;
use crate::frontend::syntax::lark::{LarkStatements, StatementKind};
use crate::frontend::syntax::names::ResolvedRules;
use crate::frontend::syntax::tree::{DefinitionId, RuleDefinition};
use endings::EndingAnalysis;
pub(crate) use expand::IGNORE_RULE;
use terminals::LarkTerminals;

const RUNS_ON_HELP: &str =
    "a terminal takes all that it can, so end it with a character that it excludes";

pub(super) fn translate(
    cx: &mut Context<'_>,
    text: &str,
    statements: &LarkStatements,
) -> Result<Expr, Diagnostic> {
    let tree = expand::expand(text, statements, cx.allowance())?;
    let rules = ResolvedRules::new(tree, text)?;
    let definitions = &rules.tree.definitions;

    // Each terminal takes the ignored text after it, so a whole text is any ignored text and then
    // the start rule.
    let start = rules.start_named("start")?;
    let mut roots = Vec::from_iter(rules.tree.find(expand::IGNORE_RULE));
    roots.push(start);
    let whole_text: Vec<_> = roots.iter().map(|&root| definitions[root].body).collect();

    let unreached = rules.unreached(&roots);
    let terminals = LarkTerminals::new(cx, text, &rules, &unreached)?;
    check_every_rule_ends(&rules)?;
    for id in unreached {
        if is_written_out(statements, &definitions[id]) {
            cx.warnings.push(unused_rule(&definitions[id]));
        }
    }

    let mut analysis = EndingAnalysis::new(&rules, &terminals, cx.allowance());
    let endings = analysis.solve(&whole_text)?;
    if endings.is_empty() {
        let message = "no text matches: some terminal always runs on into what must follow it";
        let error = Diagnostic::new(Code::EmptyLanguage, message).with_help(RUNS_ON_HELP);
        return Err(error.at(definitions[start].name_span.clone()));
    }
    variants::write(cx, analysis, &whole_text, &endings)
}

/// Lark tells terminals from rules by the case of their first letter.
fn is_terminal_name(name: &str) -> bool {
    name.trim_start_matches('_').starts_with(|c: char| c.is_ascii_uppercase())
}

/// Whether the source spells out `rule`, as opposed to importing it or making it from a template
/// or an `%ignore`.
fn is_written_out(statements: &LarkStatements, rule: &RuleDefinition) -> bool {
    let written = &statements.tree.definitions;
    let index = written.partition_point(|earlier| earlier.name_span.start < rule.name_span.start);
    if written.get(index).is_none_or(|statement| statement.name != rule.name) {
        return false;
    }
    let kind = statements.heads[DefinitionId::from_index(index)].kind;
    matches!(kind, StatementKind::Define | StatementKind::Override)
}
