//! Turns the rules of GBNF or EBNF into the grammar form, term for term.

use super::names::Resolved;
use super::syntax::Kind;
use super::unsupported;
use crate::Diagnostic;
use crate::frontend::Context;
use crate::grammar::Expr;

/// Adds every rule to the context's grammar, and refers to the one at index `start`.
pub(super) fn build(
    cx: &mut Context<'_>,
    rules: &Resolved,
    start: usize,
) -> Result<Expr, Diagnostic> {
    let syntax = &rules.syntax;
    let mut ids = Vec::with_capacity(syntax.definitions.len());
    for definition in &syntax.definitions {
        let span = definition.span.start..syntax.terms[definition.body()].span.end;
        ids.push(cx.grammar.declare(&definition.name, Some(span)));
    }
    let mut exprs: Vec<Expr> = Vec::with_capacity(syntax.terms.len());
    for (id, term) in syntax.terms.iter().enumerate() {
        cx.interrupt.check()?;
        let parts = term.kind.parts().iter().map(|&part| exprs[part]);
        exprs.push(match &term.kind {
            Kind::Text(text) => cx.grammar.text(text),
            Kind::Chars(set) => cx.grammar.chars(set),
            Kind::Token(token) => token.build(cx, &term.span)?,
            Kind::Name(_) => {
                rules.target(id).map_or(Expr::NEVER, |to| cx.grammar.reference(ids[to]))
            }
            Kind::Seq(_) => cx.grammar.seq(parts),
            Kind::Alt(_) => cx.grammar.alt(parts),
            Kind::Repeat(item, min, max) => cx.grammar.repeat(exprs[*item], *min, *max),
            Kind::Except(..) => return Err(unsupported(term.span.clone(), "`A - B`")),
        });
    }
    for (definition, &id) in syntax.definitions.iter().zip(&ids) {
        cx.grammar.define(id, exprs[definition.body()]);
    }
    Ok(cx.grammar.reference(ids[start]))
}
