//! Reads the statements of a Lark grammar as they are written.
//!
//! A statement runs until the next one starts, so line breaks mean nothing.

use super::library;
use super::literal::{pattern, string};
use crate::Diagnostic;
use crate::frontend::Context;
use crate::frontend::rules::syntax::{Body, Bracket, Definition, Kind, Piece, Syntax};
use crate::frontend::rules::tokens::TokenRef;
use crate::frontend::rules::{Span, literal, span_of, syntax_error, unexpected, unsupported};
use crate::regular::escape;
use pest::Parser;
use pest::iterators::Pair;

#[derive(pest_derive::Parser)]
#[grammar = "frontend/rules/lark/lark.pest"]
struct Lark;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Mode {
    Define,
    Import,
    Override,
    Extend,
    Ignore,
}

/// What a statement says besides its name and body.
pub(super) struct Head {
    pub mode: Mode,
    pub parameters: Vec<String>,
}

/// One definition and one head for each statement, in the order written.
#[derive(Default)]
pub(super) struct Statements {
    pub syntax: Syntax,
    pub heads: Vec<Head>,
}

impl Statements {
    /// Whether the source spells out this rule, as opposed to importing or implying it.
    pub fn is_written(&self, rule: &Definition) -> bool {
        let written = &self.syntax.definitions;
        let at = written.partition_point(|statement| statement.span.start < rule.span.start);
        written.get(at).is_some_and(|found| found.name == rule.name)
            && matches!(self.heads[at].mode, Mode::Define | Mode::Override)
    }

    /// Whether two statements import the same terminal.
    pub fn same_import(&self, one: usize, other: usize) -> bool {
        match [one, other].map(|at| &self.syntax.terms[self.syntax.definitions[at].body()].kind) {
            [Kind::Imported(one), Kind::Imported(other)] => one == other,
            _ => false,
        }
    }

    fn add(&mut self, name: &str, span: Span, head: Head) {
        self.syntax.define(name.to_owned(), span);
        self.heads.push(head);
    }

    fn import(&mut self, pair: Pair<'_, Rule>) -> Result<(), Diagnostic> {
        let mut parts = pair.into_inner();
        let Some(path) = parts.next() else { return Ok(()) };
        let (whole, last) = (path.as_str(), path.as_str().rsplit('.').next().unwrap_or_default());
        let imports = match parts.next() {
            None => vec![(whole.to_owned(), last, span_of(&path))],
            Some(alias) if alias.as_rule() == Rule::name => {
                vec![(whole.to_owned(), alias.as_str(), span_of(&path))]
            }
            Some(list) => list
                .into_inner()
                .map(|name| (format!("{whole}.{}", name.as_str()), name.as_str(), span_of(&name)))
                .collect(),
        };
        for (path, name, span) in imports {
            self.syntax.push(Kind::Imported(library::find(&path, &span)?), span.clone());
            self.add(name, span, Head { mode: Mode::Import, parameters: Vec::new() });
        }
        Ok(())
    }
}

pub(super) fn read(cx: &mut Context<'_>, text: &str) -> Result<Statements, Diagnostic> {
    let pairs =
        Lark::parse(Rule::lark, text).map_err(|e| syntax_error(0..0, e.variant.message()))?;
    let mut statements = Statements::default();
    let mut current: Option<((&str, Span, Head), Body<'_>)> = None;
    for pair in pairs {
        cx.interrupt.check()?;
        let (rule, span) = (pair.as_rule(), span_of(&pair));
        if !matches!(rule, Rule::head | Rule::ignore | Rule::import | Rule::EOI) {
            let piece = piece(cx, text, pair)?;
            let Some((_, body)) = &mut current else { return Err(outside_a_rule(text, span)) };
            body.add(&mut statements.syntax, piece, span)?;
            continue;
        }
        if let Some(((name, name_span, head), body)) = current.take() {
            body.finish(&mut statements.syntax, span.start)?;
            statements.add(name, name_span, head);
        }
        let body = Body::new(text, cx.options.limits.nesting);
        match rule {
            Rule::head => current = Some((head(text, pair)?, body)),
            Rule::ignore => {
                let head = Head { mode: Mode::Ignore, parameters: Vec::new() };
                current = Some((("", span, head), body));
            }
            _ => statements.import(pair)?,
        }
    }
    Ok(statements)
}

fn outside_a_rule(text: &str, span: Span) -> Diagnostic {
    let is_ebnf = text[span.end..].trim_start().starts_with('=');
    let error = syntax_error(span, "expected a rule: a name, then `:`");
    if is_ebnf { error.with_help("if this is EBNF, use `--format ebnf`") } else { error }
}

fn head<'a>(text: &str, pair: Pair<'a, Rule>) -> Result<(&'a str, Span, Head), Diagnostic> {
    let (mut name, mut span) = ("", span_of(&pair));
    if text[span.end..].starts_with(":=") {
        let error = syntax_error(span.end - 1..span.end + 2, "Lark defines a rule with `:`");
        return Err(error.with_help("if this is GBNF or EBNF, use `--format ebnf`"));
    }
    let mut head = Head { mode: Mode::Define, parameters: Vec::new() };
    for part in pair.into_inner() {
        match (part.as_rule(), part.as_str()) {
            (Rule::mode, "%extend") => head.mode = Mode::Extend,
            (Rule::mode, _) => head.mode = Mode::Override,
            (Rule::name, written) => (name, span) = (written, span_of(&part)),
            (Rule::parameters, _) => {
                head.parameters.extend(part.into_inner().map(|name| name.as_str().to_owned()));
            }
            // A capture only names a part of the output.
            (_, written) if written.starts_with("[capture") && !written.contains(',') => {}
            (_, written) => {
                let what = format!("the rule attribute `{written}`");
                let help = "use a lazy quantifier or a count in a terminal instead";
                return Err(unsupported(span_of(&part), &what).with_help(help));
            }
        }
    }
    Ok((name, span, head))
}

fn piece(cx: &mut Context<'_>, text: &str, pair: Pair<'_, Rule>) -> Result<Piece, Diagnostic> {
    let (rule, written, span) = (pair.as_rule(), pair.as_str(), span_of(&pair));
    let first = span.start..span.start + 1;
    let parts: Vec<_> = pair.into_inner().collect();
    Ok(Piece::Atom(match (rule, written, &parts[..]) {
        (Rule::name, ..) => Kind::Name(written.to_owned()),
        (Rule::token, ..) => Kind::Token(TokenRef::parse(written, &span)?),
        (Rule::json, _, [object]) => Kind::Schema(span_of(object).start),
        (Rule::text, ..) if written.ends_with('i') => {
            Kind::Pattern(escape(&string(text, span)?), "i".to_owned())
        }
        (Rule::text, ..) => Kind::Text(string(text, span)?),
        (Rule::pattern, ..) => pattern(cx, text, span)?,
        (Rule::range, _, [low, high]) => {
            let (low, high) = (string(text, span_of(low))?, string(text, span_of(high))?);
            Kind::Chars(literal::range_between(text, [&low, &high], span)?)
        }
        (Rule::call, ..) => return Ok(Piece::Open(Bracket::Arguments)),
        (Rule::operator, "}", _) => return Ok(Piece::Close(Bracket::Arguments)),
        (Rule::operator, ",", _) => return Ok(Piece::Comma),
        (Rule::times, _, [min, ..]) => {
            let count = |pair: &Pair<'_, Rule>| literal::count(pair.as_str(), &span);
            return Ok(Piece::Postfix(count(min)?, Some(count(&parts[parts.len() - 1])?)));
        }
        (Rule::bounds, ..) => {
            return literal::bounds(text, &span).map(|(min, max)| Piece::Postfix(min, max));
        }
        (Rule::directive, ..) => return Err(directive(written, span)),
        (Rule::unclosed, ..) => return Err(syntax_error(first, "this literal is never closed")),
        _ if written.starts_with(['&', '~']) => {
            return Err(unsupported(first, &format!("`{}` on terminals", &written[..1])));
        }
        _ => return Piece::of_sign(written).ok_or_else(|| unexpected(text, span.start)),
    }))
}

fn directive(written: &str, span: Span) -> Diagnostic {
    match written {
        "%json" => syntax_error(span, "`%json` takes a JSON Schema in braces"),
        "%import" => syntax_error(span, "`%import` takes a name such as `common.WS`"),
        "%extend" | "%override" => syntax_error(span, format!("`{written}` takes a definition")),
        "%declare" => unsupported(span, "`%declare`")
            .with_help("its terminals come from a post-lexer, such as an indenter; define them"),
        _ => unsupported(span, &format!("`{written}`")),
    }
}
