//! Translates llguidance's dialect of Lark.
//!
//! Its lexer follows all the terminals that the parser expects at once. It reads on while any of
//! them can, never goes back, and hands the parser those that match what it has read. So
//! `/<|<=/` matches `<=`, and `"a" "bc" | "ab" "d"` does not match `abc`: after `a`, the *rival*
//! `"ab"` can go on. A lazy terminal ends the reading at its first match, and ignored text beats any
//! other terminal but a lazy one.
//!
//! Which terminals are expected depends on all the text so far, and is known exactly where the rules
//! do not nest in themselves. Elsewhere a terminal gives way to every rival that might be expected.
//! That can refuse a text that llguidance takes, but not the reverse.
//!
//! | module | job |
//! |---|---|
//! | [`terminals`] | builds each terminal in use, with [`patterns`] and [`json`] |
//! | [`walk`] | steps through the rules, from one terminal to those that can follow it |
//! | [`scanner`] | runs rival terminals side by side |
//! | [`outlooks`] | finds what the lexer expects at each point of a text |
//! | [`lexer`] | finds what a terminal matches under a restriction, and which it leaves |

mod json;
mod lexer;
mod outlooks;
mod patterns;
mod scanner;
mod terminals;
#[cfg(test)]
mod tests;
mod walk;

use super::LarkGrammar;
use crate::base::Diagnostic;
use crate::base::grammar::Expr;
use crate::frontend::context::Context;
use crate::frontend::rules::analysis::check_rules_end;
use lexer::LlguidanceLexer;
use outlooks::Outlooks;
use scanner::Scanners;
use terminals::Lexemes;

pub(super) fn translate(
    cx: &mut Context<'_>,
    grammar: &LarkGrammar<'_>,
) -> Result<Expr, Diagnostic> {
    let (mut terminals, lexemes) = Lexemes::build(cx, grammar)?;
    check_rules_end(&grammar.rules, &grammar.unreached)?;
    let mut scanners = Scanners::new(&lexemes, cx.allowance());
    let outlooks = Outlooks::find(cx, grammar, &mut terminals, &mut scanners)?;
    let lexer = LlguidanceLexer::new(&terminals, scanners, outlooks);
    grammar.write(cx, &terminals, Box::new(lexer))
}
