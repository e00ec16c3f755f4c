//! Turns the rules of GBNF or EBNF into the grammar form, term for term.
//!
//! A rule is built after those that it names, so that `A - B` finds both operands finished.

use super::Span;
use super::names::Resolved;
use super::syntax::Kind;
use crate::Diagnostic;
use crate::frontend::Context;
use crate::grammar::Expr;
use crate::regular::Dfa;

/// Adds every rule to the context's grammar, and refers to the one at index `start`.
pub(super) fn build(
    cx: &mut Context<'_>,
    rules: &Resolved,
    start: usize,
) -> Result<Expr, Diagnostic> {
    let (syntax, definitions) = (&rules.syntax, &rules.syntax.definitions);
    let declare =
        |index: usize| cx.grammar.declare(&definitions[index].name, Some(syntax.extent(index)));
    let ids: Vec<_> = (0..definitions.len()).map(declare).collect();
    let mut exprs = vec![Expr::NEVER; syntax.terms.len()];
    let mut finished = vec![false; definitions.len()];
    // Whether a term names a rule that leads back to its own.
    let mut recursive = vec![false; syntax.terms.len()];
    for component in rules.components() {
        for id in component.iter().flat_map(|&index| definitions[index].terms.clone()) {
            cx.interrupt.check()?;
            let (kind, span) = (&syntax.terms[id].kind, &syntax.terms[id].span);
            recursive[id] = rules.target(id).is_some_and(|target| !finished[target])
                || kind.parts().iter().any(|&part| recursive[part]);
            let parts = kind.parts().iter().map(|&part| exprs[part]);
            exprs[id] = match *kind {
                Kind::Text(ref text) => cx.grammar.text(text),
                Kind::Chars(ref set) => cx.grammar.chars(set),
                Kind::Token(ref token) => token.build(cx, span)?,
                Kind::Seq(_) => cx.grammar.seq(parts),
                Kind::Alt(_) => cx.grammar.alt(parts),
                Kind::Repeat(item, min, max) => cx.grammar.repeat(exprs[item], min, max),
                Kind::Except(a, b) if recursive[a] || recursive[b] => {
                    return Err(not_regular(span));
                }
                Kind::Except(a, b) => except(cx, exprs[a], exprs[b], span)?,
                _ => rules.target(id).map_or(Expr::NEVER, |rule| cx.grammar.reference(ids[rule])),
            };
        }
        for index in component {
            cx.grammar.define(ids[index], exprs[definitions[index].body()]);
            finished[index] = true;
        }
    }
    Ok(cx.grammar.reference(ids[start]))
}

fn except(cx: &mut Context<'_>, a: Expr, b: Expr, span: &Span) -> Result<Expr, Diagnostic> {
    let (grammar, budget) = (&cx.grammar, cx.budget());
    let dfa = |expr| Dfa::from_expr(grammar, expr, budget);
    match dfa(a).and_then(|a| a.minus(&dfa(b)?, budget)) {
        Ok(left) if left.is_empty() => {
            let message = "this matches nothing: the right of `-` takes away all of the left";
            Err(Diagnostic::new("empty-difference", message).at(span.clone()))
        }
        Ok(left) => Ok(left.to_expr(&mut cx.grammar)),
        Err(error) if error.code() == "not-regular" => Err(not_regular(span)),
        Err(error) => Err(error.at(span.clone())),
    }
}

fn not_regular(span: &Span) -> Diagnostic {
    let message = "`A - B` needs regular operands, but one of these is recursive";
    let error = Diagnostic::new("not-regular", message).at(span.clone());
    error.with_help("write the operands with repetition instead of recursion")
}
