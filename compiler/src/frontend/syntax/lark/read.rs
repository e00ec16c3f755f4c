//! Reads the statements of a Lark grammar.
//!
//! `lark.pest` splits the text into a flat run of pairs, and [`Rule`] is the kind of a pair. A
//! statement runs until the next one starts, so line breaks mean nothing.

use super::literal::{decode_pattern, decode_string};
use super::{InlineSchema, LarkStatements, StatementHead, StatementKind, library};
use crate::base::{Allowance, Diagnostic};
use crate::frontend::regular::escape;
use crate::frontend::syntax::body::{BodyBuilder, BodySymbol, BracketKind};
use crate::frontend::syntax::errors::{syntax_error, unexpected_character, unsupported};
use crate::frontend::syntax::tokens::TokenReference;
use crate::frontend::syntax::tree::SyntaxKind;
use crate::frontend::syntax::{ParsedContent, ParsedRules, Span, literal, span_of};
use pest::Parser;
use pest::iterators::Pair;
use sgc_spec::json::Document;
use std::sync::Arc;

#[derive(pest_derive::Parser)]
#[grammar = "frontend/syntax/lark/lark.pest"]
struct LarkLexer;

pub(crate) fn parse(text: &str, allowance: Allowance<'_>) -> Result<ParsedRules, Diagnostic> {
    let pairs = LarkLexer::parse(Rule::lark, text)
        .map_err(|error| syntax_error(0..0, error.variant.message()))?;
    let mut reader = LarkReader {
        text,
        allowance,
        unfinished: None,
        statements: LarkStatements::default(),
        warnings: Vec::new(),
    };
    for pair in pairs {
        allowance.interrupt.check()?;
        reader.read_pair(pair)?;
    }
    Ok(ParsedRules { content: ParsedContent::Lark(reader.statements), warnings: reader.warnings })
}

/// A statement whose body is still being read.
struct UnfinishedStatement<'a> {
    name: &'a str,
    name_span: Span,
    head: StatementHead,
    body: BodyBuilder<'a>,
}

struct LarkReader<'a> {
    text: &'a str,
    allowance: Allowance<'a>,
    unfinished: Option<UnfinishedStatement<'a>>,
    statements: LarkStatements,
    warnings: Vec<Diagnostic>,
}

impl<'a> LarkReader<'a> {
    fn read_pair(&mut self, pair: Pair<'a, Rule>) -> Result<(), Diagnostic> {
        let span = span_of(&pair);
        if !matches!(pair.as_rule(), Rule::head | Rule::ignore | Rule::import | Rule::EOI) {
            let symbol = self.body_symbol(pair)?;
            let Some(statement) = &mut self.unfinished else {
                return Err(outside_a_statement(self.text, span));
            };
            return statement.body.add(&mut self.statements.tree, symbol, span);
        }
        if let Some(statement) = self.unfinished.take() {
            statement.body.finish(&mut self.statements.tree, span.start)?;
            self.define(statement.name, statement.name_span, statement.head);
        }
        match pair.as_rule() {
            Rule::head => self.unfinished = Some(self.read_head(pair)?),
            Rule::ignore => self.unfinished = Some(self.unnamed(StatementKind::Ignore, span)),
            Rule::import => self.read_import(pair)?,
            _ => {}
        }
        Ok(())
    }

    /// Makes a statement of the nodes added since the last one.
    fn define(&mut self, name: &str, name_span: Span, head: StatementHead) {
        self.statements.tree.define(name.to_owned(), name_span);
        self.statements.heads.push(head);
    }

    /// A statement at `span` that has no name and no body yet.
    fn unnamed(&self, kind: StatementKind, span: Span) -> UnfinishedStatement<'a> {
        UnfinishedStatement {
            name: "",
            name_span: span,
            head: StatementHead::new(kind),
            body: BodyBuilder::new(self.text, self.allowance.limits.nesting),
        }
    }

    /// Reads a definition up to its `:`.
    fn read_head(&self, pair: Pair<'a, Rule>) -> Result<UnfinishedStatement<'a>, Diagnostic> {
        let span = span_of(&pair);
        if self.text[span.end..].starts_with(":=") {
            let error = syntax_error(span.end - 1..span.end + 2, "Lark defines a rule with `:`");
            return Err(error.with_help("if this is GBNF or EBNF, use `--format ebnf`"));
        }
        let mut statement = self.unnamed(StatementKind::Define, span);
        for part in pair.into_inner() {
            match part.as_rule() {
                Rule::extend => statement.head.kind = StatementKind::Extend,
                Rule::overriding => statement.head.kind = StatementKind::Override,
                Rule::name => {
                    statement.name = part.as_str();
                    statement.name_span = span_of(&part);
                }
                Rule::parameters => {
                    let names = part.into_inner().map(|name| name.as_str().to_owned());
                    statement.head.parameters.extend(names);
                }
                _ => check_attributes(&part)?,
            }
        }
        Ok(statement)
    }

    /// Reads `%import common.WS`, `%import common.WS -> SPACE` or `%import common (WS, INT)`.
    fn read_import(&mut self, pair: Pair<'a, Rule>) -> Result<(), Diagnostic> {
        let mut parts = pair.into_inner();
        let Some(path_pair) = parts.next() else { return Ok(()) };
        let path = path_pair.as_str();
        match parts.next() {
            None => {
                let name = path.rsplit('.').next().unwrap_or_default();
                self.import(path, name, span_of(&path_pair))
            }
            Some(alias) if alias.as_rule() == Rule::name => {
                self.import(path, alias.as_str(), span_of(&path_pair))
            }
            Some(list) => {
                for item in list.into_inner() {
                    let name = item.as_str();
                    self.import(&format!("{path}.{name}"), name, span_of(&item))?;
                }
                Ok(())
            }
        }
    }

    /// Defines `name` as the library's terminal at `path`.
    fn import(&mut self, path: &str, name: &str, span: Span) -> Result<(), Diagnostic> {
        let terminal = library::find(path, &span)?;
        self.statements.tree.push(SyntaxKind::Imported(terminal), span.clone());
        self.define(name, span, StatementHead::new(StatementKind::Import));
        Ok(())
    }

    fn body_symbol(&mut self, pair: Pair<'a, Rule>) -> Result<BodySymbol, Diagnostic> {
        let span = span_of(&pair);
        match (pair.as_rule(), pair.as_str()) {
            (Rule::call, _) => Ok(BodySymbol::Open(BracketKind::Arguments)),
            (Rule::operator, "}") => Ok(BodySymbol::Close(BracketKind::Arguments)),
            (Rule::operator, ",") => Ok(BodySymbol::NextArgument),
            (Rule::operator, operator) => {
                BodySymbol::from_operator(operator).ok_or_else(|| invalid_in_body(self.text, &pair))
            }
            (Rule::bounds, _) => literal::braced_repetition(self.text, &span),
            (Rule::times, written) => {
                let counts = written.trim_start_matches('~');
                let (min, max) = counts.split_once("..").unwrap_or((counts, counts));
                let min = literal::count(min, &span)?;
                let max = literal::count(max, &span)?;
                Ok(BodySymbol::Postfix { min, max: Some(max) })
            }
            _ => self.atom(pair).map(BodySymbol::Atom),
        }
    }

    fn atom(&mut self, pair: Pair<'a, Rule>) -> Result<SyntaxKind, Diagnostic> {
        let text = self.text;
        let written = pair.as_str();
        let span = span_of(&pair);
        let parts: Vec<_> = pair.clone().into_inner().map(|part| span_of(&part)).collect();
        Ok(match (pair.as_rule(), &parts[..]) {
            (Rule::name, _) => SyntaxKind::Name(written.to_owned()),
            (Rule::token, _) => SyntaxKind::Token(TokenReference::parse(written, &span)?),
            (Rule::json, [object]) => SyntaxKind::Schema(Arc::new(self.inline_schema(object))),
            // `"abc"i` ignores case, which only a pattern can express.
            (Rule::text, _) if written.ends_with('i') => {
                let pattern = escape(&decode_string(text, span)?);
                SyntaxKind::Pattern { pattern, flags: "i".to_owned() }
            }
            (Rule::text, _) => SyntaxKind::Text(decode_string(text, span)?),
            (Rule::pattern, _) => decode_pattern(text, span, self.allowance, &mut self.warnings)?,
            (Rule::range, [low, high]) => {
                let low = decode_string(text, low.clone())?;
                let high = decode_string(text, high.clone())?;
                SyntaxKind::Chars(literal::range_between(text, &low, &high, span)?)
            }
            _ => return Err(invalid_in_body(text, &pair)),
        })
    }

    /// Parses the JSON between the matching braces at `object`. The parser sees nothing past them,
    /// so that a source of many broken schemas is still read in linear time.
    fn inline_schema(&self, object: &Span) -> InlineSchema {
        let nesting = self.allowance.limits.nesting;
        let document = Document::parse_at(&self.text[..object.end], object.start, nesting);
        InlineSchema { start: object.start, document: document.ok() }
    }
}

/// Accepts llguidance's `[capture]`, which only names a part of the output. Its other attributes
/// change what a rule matches.
fn check_attributes(attributes: &Pair<'_, Rule>) -> Result<(), Diagnostic> {
    let written = attributes.as_str();
    if written.starts_with("[capture") && !written.contains(',') {
        return Ok(());
    }
    let what = format!("the rule attribute `{written}`");
    let help = "use a lazy quantifier or a count in a terminal instead";
    Err(unsupported(span_of(attributes), &what).with_help(help))
}

fn outside_a_statement(text: &str, span: Span) -> Diagnostic {
    let is_ebnf = text[span.end..].trim_start().starts_with('=');
    let error = syntax_error(span, "expected a rule: a name, then `:`");
    if is_ebnf { error.with_help("if this is EBNF, use `--format ebnf`") } else { error }
}

/// The error for a pair that has no place in the body of a statement.
fn invalid_in_body(text: &str, pair: &Pair<'_, Rule>) -> Diagnostic {
    let written = pair.as_str();
    let span = span_of(pair);
    let first_byte = span.start..span.start + 1;
    match pair.as_rule() {
        Rule::directive => invalid_directive(written, span),
        Rule::unclosed => syntax_error(first_byte, "this literal is never closed"),
        _ if written.starts_with(['&', '~']) => {
            unsupported(first_byte, &format!("`{}` on terminals", &written[..1]))
        }
        _ => unexpected_character(text, span.start),
    }
}

/// The error for a `%name` that is unknown, or is not followed by what it needs.
fn invalid_directive(written: &str, span: Span) -> Diagnostic {
    match written {
        "%json" => syntax_error(span, "`%json` takes a JSON Schema in braces"),
        "%import" => syntax_error(span, "`%import` takes a name such as `common.WS`"),
        "%extend" | "%override" => syntax_error(span, format!("`{written}` takes a definition")),
        "%declare" => unsupported(span, "`%declare`")
            .with_help("its terminals come from a post-lexer, such as an indenter; define them"),
        _ => unsupported(span, &format!("`{written}`")),
    }
}
