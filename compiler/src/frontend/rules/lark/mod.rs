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
//!
//! llguidance's dialect has terminals and restrictions of its own, in [`llguidance`], and shares the
//! other passes. Both build automata as a [`reachable`] graph.

mod endings;
mod expand;
mod followers;
mod fragments;
mod llguidance;
mod reachable;
mod restrictions;
mod terminals;
#[cfg(test)]
mod tests;
mod variants;

use super::analysis::{check_rules_end, unused_rule};
use crate::base::grammar::Expr;
use crate::base::{Code, Diagnostic, Id};
use crate::frontend::context::Context;
use crate::frontend::syntax::lark::{LarkDialect, LarkStatements, StatementKind};
use crate::frontend::syntax::names::{Redefinition, ResolvedRules};
use crate::frontend::syntax::tree::{DefinitionId, RuleDefinition, SyntaxId};
use endings::EndingAnalysis;
pub(crate) use expand::IGNORE_RULE;
use restrictions::{Lexer, Restrictions};
use terminals::LarkTerminals;

const RUNS_ON_HELP: &str =
    "a terminal takes all that it can, so end it with a character that it excludes";

pub(super) fn translate(
    cx: &mut Context<'_>,
    text: &str,
    statements: &LarkStatements,
) -> Result<Expr, Diagnostic> {
    let tree = expand::expand(text, statements, cx.allowance())?;
    let rules = ResolvedRules::new(tree, text, Redefinition::Fails)?;

    // Each terminal takes the ignored text after it, so a whole text is any ignored text and then
    // the start rule.
    let start = rules.start_named("start")?;
    let mut roots = Vec::from_iter(rules.tree.find(expand::IGNORE_RULE));
    roots.push(start);
    let unreached = rules.unreached(&roots);
    let grammar = LarkGrammar { text, statements, rules, start, roots, unreached };

    match statements.dialect {
        LarkDialect::Plain => {
            let terminals = LarkTerminals::new(cx, text, &grammar.rules, &grammar.unreached)?;
            check_rules_end(&grammar.rules, &[])?;
            let restrictions = Restrictions::new(&grammar, &terminals, cx.allowance());
            grammar.write(cx, &terminals, Box::new(restrictions))
        }
        LarkDialect::Llguidance => llguidance::translate(cx, &grammar),
    }
}

/// A source whose statements have been made into plain rules.
struct LarkGrammar<'a> {
    text: &'a str,
    statements: &'a LarkStatements,
    rules: ResolvedRules,
    start: DefinitionId,
    /// The rules that a whole text matches in turn.
    roots: Vec<DefinitionId>,
    /// The rules that those do not lead to, in order.
    unreached: Vec<DefinitionId>,
}

impl LarkGrammar<'_> {
    /// The bodies of the roots.
    fn whole_text(&self) -> Vec<SyntaxId> {
        self.roots.iter().map(|&root| self.rules.tree.definitions[root].body).collect()
    }

    /// The expression for the whole texts, in which `lexer` says where each terminal ends.
    fn write<'a, 'c: 'a>(
        &'a self,
        cx: &'a mut Context<'c>,
        terminals: &'a LarkTerminals,
        lexer: Box<dyn Lexer + 'a>,
    ) -> Result<Expr, Diagnostic> {
        let definitions = &self.rules.tree.definitions;
        for &id in &self.unreached {
            if is_written_out(self.statements, &definitions[id]) {
                cx.warnings.push(unused_rule(&definitions[id]));
            }
        }

        let whole_text = self.whole_text();
        let mut analysis = EndingAnalysis::new(&self.rules, terminals, lexer, cx.allowance());
        let mut endings = analysis.solve(&whole_text)?;
        endings.retain(|ending| ending.left().is_none_or(|left| analysis.lexer.may_end(left)));
        if endings.is_empty() {
            let message = "no text matches: some terminal always runs on into what must follow it";
            let error = Diagnostic::new(Code::EmptyLanguage, message).with_help(RUNS_ON_HELP);
            return Err(error.at(definitions[self.start].name_span.clone()));
        }
        variants::write(cx, analysis, &whole_text, &endings)
    }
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
