//! The terminals that the rules use, each with the texts that it can match.
//!
//! Lark joins the parts of a terminal into one Python pattern, wider alternatives first. The same
//! is done here, since the order of alternatives and lazy quantifiers decide where a match ends.

use super::is_terminal;
use crate::Diagnostic;
use crate::frontend::rules::names::Resolved;
use crate::frontend::rules::syntax::{Kind, TermId};
use crate::frontend::rules::{Span, syntax_error, unsupported};
use crate::frontend::{Context, schema};
use crate::grammar::Expr;
use crate::json::Document;
use crate::regular::{Budget, Dfa, Dialect, Regex, escape};
use rustc_hash::FxHashMap;
use std::cmp::Reverse;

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

/// A part of a terminal, as a pattern with the least and greatest length of a match.
#[derive(Clone, Default)]
struct Fragment {
    pattern: String,
    min: u64,
    max: u64,
}

impl Terminals {
    pub fn new(
        cx: &mut Context<'_>,
        text: &str,
        rules: &Resolved,
        unreached: &[usize],
    ) -> Result<Self, Diagnostic> {
        let (syntax, named) = (&rules.syntax, named_fragments(cx, rules)?);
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
                    _ => lexeme(cx, None, &leaf(kind, span, cx.budget())?, span)?,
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

/// The pattern of each definition that is a terminal.
fn named_fragments(cx: &Context<'_>, rules: &Resolved) -> Result<Vec<Fragment>, Diagnostic> {
    /// Terminals that name each other twice can double in size at every step.
    const BYTES_PER_STATE: usize = 16;
    let (definitions, terms) = (&rules.syntax.definitions, &rules.syntax.terms);
    let mut named: Vec<Option<Fragment>> = vec![None; definitions.len()];
    let mut fragments = vec![Fragment::default(); terms.len()];
    let mut bytes_left = cx.options.limits.states.saturating_mul(BYTES_PER_STATE);
    let order = rules.components().into_iter().flatten();
    for index in order.filter(|&index| is_terminal(&definitions[index].name)) {
        let definition = &definitions[index];
        for id in definition.terms.clone() {
            cx.interrupt.check()?;
            let (kind, span) = (&terms[id].kind, &terms[id].span);
            let take = |&part: &TermId| std::mem::take(&mut fragments[part]);
            let parts = kind.parts().iter().map(take).collect();
            fragments[id] = match (rules.target(id), kind) {
                (Some(target), _) => named[target]
                    .clone()
                    .ok_or_else(|| misplaced(&definition.name, &definitions[target].name, span))?,
                (_, Kind::Seq(_) | Kind::Alt(_) | Kind::Repeat(..)) => join(kind, parts),
                _ => leaf(kind, span, cx.budget())?,
            };
            bytes_left = bytes_left.checked_sub(fragments[id].pattern.len()).ok_or_else(|| {
                let message = format!("the terminal `{}` is too large", definition.name);
                Diagnostic::new("pattern-too-large", message).at(definition.span.clone())
            })?;
        }
        named[index] = Some(std::mem::take(&mut fragments[definition.body()]));
    }
    Ok(named.into_iter().map(Option::unwrap_or_default).collect())
}

fn misplaced(terminal: &str, name: &str, span: &Span) -> Diagnostic {
    let message = match is_terminal(name) {
        true => format!("the terminal `{terminal}` is recursive"),
        false => format!("a terminal or `%ignore` cannot use the rule `{name}`"),
    };
    let help = "only rules, whose names are in lower case, may recurse or use other rules";
    Diagnostic::new("invalid-terminal", message).at(span.clone()).with_help(help)
}

fn leaf(kind: &Kind, span: &Span, budget: Budget<'_>) -> Result<Fragment, Diagnostic> {
    let pattern = match kind {
        Kind::Text(text) => {
            let width = text.chars().count() as u64;
            return Ok(Fragment { pattern: escape(text), min: width, max: width });
        }
        Kind::Chars(set) => {
            let ranges =
                set.ranges().iter().map(|(low, high)| format!(r"\U{low:08X}-\U{high:08X}"));
            format!("[{}]", ranges.collect::<String>())
        }
        Kind::Pattern(pattern, flags) if flags.is_empty() => pattern.clone(),
        // A comment at the end of a verbose pattern would swallow the bracket.
        Kind::Pattern(pattern, flags) if flags.contains('x') => format!("(?{flags}:{pattern}\n)"),
        Kind::Pattern(pattern, flags) => format!("(?{flags}:{pattern})"),
        _ => return Err(syntax_error(span.clone(), "only a rule can hold a token or `%json`")),
    };
    let regex = Regex::parse(&pattern, Dialect::Python, budget).map_err(|e| e.at(span.clone()))?;
    let (min, max) = regex.widths();
    Ok(Fragment { pattern, min, max })
}

fn join(kind: &Kind, mut parts: Vec<Fragment>) -> Fragment {
    if matches!(kind, Kind::Alt(_)) {
        parts.sort_by_key(|part| Reverse((part.max, part.min)));
    }
    let patterns: Vec<_> = parts.iter().map(|part| part.pattern.as_str()).collect();
    let (mins, maxes) = (parts.iter().map(|part| part.min), parts.iter().map(|part| part.max));
    let (pattern, min, max) = match *kind {
        Kind::Alt(_) => {
            let pattern = format!("(?:{})", patterns.join("|"));
            (pattern, mins.min().unwrap_or(0), maxes.max().unwrap_or(0))
        }
        Kind::Repeat(_, least, most) => {
            let bound = most.map(|most| most.to_string()).unwrap_or_default();
            let pattern = format!("(?:{}){{{least},{bound}}}", patterns[0]);
            let max = parts[0].max.saturating_mul(most.unwrap_or(u64::MAX));
            (pattern, parts[0].min.saturating_mul(least), max)
        }
        _ => (
            patterns.concat(),
            mins.fold(0, u64::saturating_add),
            maxes.fold(0, u64::saturating_add),
        ),
    };
    Fragment { pattern, min, max }
}
