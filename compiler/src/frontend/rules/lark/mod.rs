//! Lark, with the meaning that its default parser gives it (Earley, with the dynamic lexer).
//!
//! Wherever the rules allow a terminal, it matches just what Python's `re.match` would, so `NAME`
//! in `NAME "FROM"` runs on through `aFROM`. The engine has no look-ahead, so this is compiled away.
//!
//! | module | job |
//! |---|---|
//! | [`read`] | the statements, as written |
//! | [`literal`] | the text of strings and patterns |
//! | [`library`] | the terminals that `%import` knows |
//! | [`expand`] | plain rules, with templates, imports, `%extend` and `%ignore` worked in |
//! | [`fragments`] | each terminal's parts, joined into one regular expression |
//! | [`terminals`] | the automaton of each terminal in use |
//! | [`guards`] | what may not follow a terminal, and what that does to the next one |
//! | [`flow`] | the guards that each part of a rule can leave behind |
//! | [`emit`] | a variant of each rule for the guards that come in and may go out |

mod emit;
mod expand;
mod flow;
mod fragments;
mod guards;
pub(super) mod library;
mod literal;
mod read;
mod terminals;
#[cfg(test)]
mod tests;

use super::names::Resolved;
use crate::Diagnostic;
use crate::frontend::Context;
use crate::grammar::Expr;

const RUNS_ON_HELP: &str =
    "a terminal takes all that it can, so end it with a character that it excludes";

pub(crate) fn translate(cx: &mut Context<'_>, text: &str) -> Result<Expr, Diagnostic> {
    let statements = read::read(cx, text)?;
    let rules = Resolved::new(expand::expand(cx, text, &statements)?, text)?;
    let start = rules.start("start")?;
    let ignore = rules.syntax.find(expand::IGNORE);
    let roots: Vec<_> = [ignore, Some(start)].into_iter().flatten().collect();
    let unreached = rules.unreached(&roots);
    let terminals = terminals::Terminals::new(cx, text, &rules, &unreached)?;
    rules.check_endings()?;
    let written = |&index: &usize| statements.is_written(&rules.syntax.definitions[index]);
    cx.warnings.extend(unreached.into_iter().filter(written).map(|index| rules.unused(index)));

    let mut flow = flow::Flow::new(&rules, &terminals, cx.budget());
    let bodies: Vec<_> = roots.iter().map(|&root| rules.syntax.definitions[root].body()).collect();
    if flow.settle(&bodies)?.is_empty() {
        let message = "no text matches: some terminal always runs on into what must follow it";
        let error = Diagnostic::new("empty-language", message).with_help(RUNS_ON_HELP);
        return Err(error.at(rules.syntax.definitions[start].span.clone()));
    }
    emit::emit(cx, flow, &bodies)
}

/// Lark tells terminals from rules by their case.
fn is_terminal(name: &str) -> bool {
    name.trim_start_matches('_').starts_with(|c: char| c.is_ascii_uppercase())
}
