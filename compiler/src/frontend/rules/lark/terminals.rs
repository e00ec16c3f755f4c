//! The terminals that the rules use, each with the texts that it can match.

use super::fragments::{self, Fragment};
use super::is_terminal;
use crate::Diagnostic;
use crate::frontend::rules::names::Resolved;
use crate::frontend::rules::syntax::Kind;
use crate::frontend::rules::{Span, unsupported};
use crate::frontend::{Context, schema};
use crate::grammar::Expr;
use crate::json::Document;
use crate::regular::{Dfa, Dialect, Regex};
use rustc_hash::FxHashMap;

pub(super) enum Terminal {
    Lexeme(Lexeme),
    /// A token or a `%json` value, which ends where it ends whatever stands around it.
    Opaque(Expr),
}

pub(super) struct Lexeme {
    pub name: Option<String>,
    pub span: Span,
    /// The non-empty texts that `re.match` would consume whole. In a longer text it consumes the
    /// longest prefix that is one of these.
    pub texts: Dfa,
    /// The same texts as the pattern writes them, if it is that simple. Counts then stay counters.
    pub written: Option<Expr>,
    /// Lark refuses a terminal that can be empty; llguidance takes it as optional.
    pub optional: bool,
}

pub(super) struct Terminals {
    pub all: Vec<Terminal>,
    /// For each term of a rule that is a terminal, its index.
    pub of_term: Vec<Option<usize>>,
}

impl Terminals {
    pub fn new(
        cx: &mut Context<'_>,
        text: &str,
        rules: &Resolved,
        unreached: &[usize],
    ) -> Result<Self, Diagnostic> {
        let (syntax, named) = (&rules.syntax, fragments::named(cx, rules)?);
        let mut terminals = Self { all: Vec::new(), of_term: vec![None; syntax.terms.len()] };
        let mut known = FxHashMap::default();
        for (index, definition) in syntax.definitions.iter().enumerate() {
            if is_terminal(&definition.name) || unreached.binary_search(&index).is_ok() {
                continue;
            }
            for id in definition.terms.clone() {
                cx.interrupt.check()?;
                let (kind, span) = (&syntax.terms[id].kind, &syntax.terms[id].span);
                let target = rules.target(id).map(|target| (target, &syntax.definitions[target]));
                let key = match (kind, target) {
                    (_, Some((_, target))) if is_terminal(&target.name) => target.name.as_str(),
                    (Kind::Name(_) | Kind::Seq(_) | Kind::Alt(_) | Kind::Repeat(..), _) => continue,
                    _ => &text[span.clone()],
                };
                let next = terminals.all.len();
                if *terminals.of_term[id].insert(*known.entry(key).or_insert(next)) < next {
                    continue;
                }
                terminals.all.push(match (kind, target) {
                    (Kind::Token(token), _) => Terminal::Opaque(token.build(cx, span)?),
                    (Kind::Schema(at), _) => {
                        let document = Document::parse_at(text, *at, cx.options.limits.nesting)?;
                        Terminal::Opaque(schema::translate_value(
                            cx,
                            document.root(),
                            &definition.name,
                        )?)
                    }
                    (_, Some((index, target))) => {
                        lexeme(cx, Some(key), &named[index], &target.span)?
                    }
                    _ => lexeme(cx, None, &Fragment::leaf(kind, span, cx.budget())?, span)?,
                });
            }
        }
        Ok(terminals)
    }
}

fn lexeme(
    cx: &mut Context<'_>,
    name: Option<&str>,
    fragment: &Fragment,
    span: &Span,
) -> Result<Terminal, Diagnostic> {
    let (budget, placed) = (cx.budget(), |error: Diagnostic| error.at(span.clone()));
    let regex = Regex::parse(&fragment.pattern, Dialect::Python, budget).map_err(placed)?;
    if regex.looks_outside() {
        let what = "a look-ahead, look-behind, anchor or `\\b` that sees outside its terminal";
        let help = "a terminal already takes all that it can; put any other condition in the rules";
        return Err(unsupported(span.clone(), what).with_help(help));
    }
    let preferred = regex.preferred(budget).map_err(placed)?;
    let optional = preferred.is_accepting(0);
    let texts = preferred.minus(&Dfa::words([""]), budget).map_err(placed)?;
    let is_simple = regex.whole(budget).is_ok_and(|whole| whole == preferred);
    let written = is_simple.then(|| regex.to_expr(&mut cx.grammar, budget)).transpose();
    let (name, written) = (name.map(str::to_owned), written.map_err(placed)?);
    Ok(Terminal::Lexeme(Lexeme { name, span: span.clone(), texts, written, optional }))
}
