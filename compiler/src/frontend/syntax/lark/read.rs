//! Reads the statements of a Lark grammar.
//!
//! `lark.pest` splits the text into a flat run of pairs, and [`Rule`] is the kind of a pair. A
//! statement runs until the next one starts, so line breaks mean nothing.

use super::attributes::RuleAttributes;
use super::literal::{decode_llguidance_string, decode_pattern, decode_string, undecoded_pattern};
use super::{
    InlineSchema, LarkDialect, LarkScope, LarkStatements, ScopeId, StatementHead, StatementKind,
    directives, library,
};
use crate::base::{Allowance, Code, Diagnostic, IdVec};
use crate::frontend::regular::escape;
use crate::frontend::syntax::body::{BodyBuilder, BodySymbol, BracketKind};
use crate::frontend::syntax::errors::{syntax_error, unexpected_character, unsupported};
use crate::frontend::syntax::tokens::TokenReference;
use crate::frontend::syntax::tree::{SyntaxKind, SyntaxTree};
use crate::frontend::syntax::{ParsedContent, ParsedRules, Span, literal, span_of};
use pest::Parser;
use pest::iterators::Pair;
use sgc_spec::json::Document;
use std::collections::VecDeque;
use std::sync::Arc;

#[derive(pest_derive::Parser)]
#[grammar = "frontend/syntax/lark/lark.pest"]
struct LarkLexer;

/// The most grammars that a source may hold, which is also llguidance's bound. It keeps the search
/// for the scope of a place short.
const MAX_SCOPES: usize = 256;

/// Parses plain Lark, or llguidance's if only that can read the text.
pub(crate) fn parse_in_either_dialect(
    text: &str,
    allowance: Allowance<'_>,
) -> Result<ParsedRules, Diagnostic> {
    match parse(text, LarkDialect::Plain, allowance) {
        Err(error) if matches!(error.kind(), Code::UnsupportedConstruct | Code::InvalidEscape) => {
            parse(text, LarkDialect::Llguidance, allowance)
        }
        plain => plain,
    }
}

pub(crate) fn parse(
    text: &str,
    dialect: LarkDialect,
    allowance: Allowance<'_>,
) -> Result<ParsedRules, Diagnostic> {
    let pairs = LarkLexer::parse(Rule::lark, text)
        .map_err(|error| syntax_error(0..0, error.variant.message()))?;
    let mut reader = LarkReader {
        text,
        allowance,
        scope: ScopeId::ROOT,
        unfinished: None,
        unread_scopes: VecDeque::new(),
        statements: LarkStatements {
            dialect,
            tree: SyntaxTree::default(),
            heads: IdVec::default(),
            scopes: IdVec::filled(LarkScope::default(), 1),
        },
        warnings: Vec::new(),
    };
    reader.read_scope(pairs, text.len())?;
    while let Some((scope, pairs)) = reader.unread_scopes.pop_front() {
        reader.scope = scope;
        reader.read_scope(pairs.into_iter(), reader.statements.scopes[scope].span.end)?;
    }
    Ok(ParsedRules { content: ParsedContent::Lark(reader.statements), warnings: reader.warnings })
}

/// A statement whose body is still being read.
struct UnfinishedStatement<'a> {
    name: String,
    name_span: Span,
    head: StatementHead,
    attributes: RuleAttributes,
    body: BodyBuilder<'a>,
}

pub(super) struct LarkReader<'a> {
    text: &'a str,
    allowance: Allowance<'a>,
    /// The scope being read.
    scope: ScopeId,
    unfinished: Option<UnfinishedStatement<'a>>,
    /// The pairs of each `%lark { … }`. They wait, since a definition's nodes have to be contiguous.
    unread_scopes: VecDeque<(ScopeId, Vec<Pair<'a, Rule>>)>,
    pub statements: LarkStatements,
    pub warnings: Vec<Diagnostic>,
}

impl<'a> LarkReader<'a> {
    /// Reads the statements of one scope, which ends at the offset `end`.
    fn read_scope(
        &mut self,
        mut pairs: impl Iterator<Item = Pair<'a, Rule>>,
        end: usize,
    ) -> Result<(), Diagnostic> {
        while let Some(pair) = pairs.next() {
            self.allowance.interrupt.check()?;
            let mut span = span_of(&pair);
            if matches!(
                pair.as_rule(),
                Rule::head | Rule::ignore | Rule::import | Rule::options | Rule::EOI
            ) {
                self.finish_statement(span.start)?;
                self.start_statement(pair)?;
                continue;
            }
            let symbol = if pair.as_rule() == Rule::nested {
                self.require_llguidance(&span)?;
                let scope = self.set_scope_aside(&span, &mut pairs)?;
                span.end = self.statements.scopes[scope].span.end + "}".len();
                BodySymbol::Atom(SyntaxKind::Name(scope.qualify("start")))
            } else {
                self.body_symbol(pair)?
            };
            let Some(statement) = &mut self.unfinished else {
                return Err(outside_a_statement(self.text, span));
            };
            statement.body.add(&mut self.statements.tree, symbol, span)?;
        }
        self.finish_statement(end)
    }

    /// Makes a new scope of the pairs between the `%lark {` at `opening` and its `}`.
    fn set_scope_aside(
        &mut self,
        opening: &Span,
        pairs: impl Iterator<Item = Pair<'a, Rule>>,
    ) -> Result<ScopeId, Diagnostic> {
        if self.statements.scopes.len() >= MAX_SCOPES {
            let what = format!("a source of more than {MAX_SCOPES} grammars");
            return Err(unsupported(opening.clone(), &what));
        }
        let mut inside = Vec::new();
        let mut open_braces = 1;
        for pair in pairs {
            match (pair.as_rule(), pair.as_str()) {
                (Rule::nested | Rule::call, _) => open_braces += 1,
                (Rule::operator, "}") => open_braces -= 1,
                (Rule::unclosed | Rule::stray, _) => return Err(invalid_in_body(self.text, &pair)),
                _ => {}
            }
            if open_braces == 0 {
                let span = opening.end..span_of(&pair).start;
                let scope = LarkScope { parent: Some(self.scope), span, ..LarkScope::default() };
                let scope = self.statements.scopes.push(scope);
                self.unread_scopes.push_back((scope, inside));
                return Ok(scope);
            }
            inside.push(pair);
        }
        Err(syntax_error(opening.clone(), "this `%lark {` is never closed"))
    }

    /// Fails in the plain dialect, which lacks what is written at `span`.
    pub fn require_llguidance(&self, span: &Span) -> Result<(), Diagnostic> {
        match self.statements.dialect {
            LarkDialect::Plain => Err(unsupported(span.clone(), "llguidance's syntax")),
            LarkDialect::Llguidance => Ok(()),
        }
    }

    fn start_statement(&mut self, pair: Pair<'a, Rule>) -> Result<(), Diagnostic> {
        let span = span_of(&pair);
        match pair.as_rule() {
            Rule::head => self.unfinished = Some(self.read_head(pair)?),
            Rule::ignore => self.unfinished = Some(self.unnamed(StatementKind::Ignore, span)),
            Rule::import => self.read_import(pair)?,
            Rule::options => {
                self.require_llguidance(&span)?;
                let options = self.directive_object(&pair)?;
                directives::read_options(options.root(), &mut self.statements.scopes[self.scope])?;
            }
            _ => {}
        }
        Ok(())
    }

    /// Ends the statement being read, if there is one, at the offset `end`.
    fn finish_statement(&mut self, end: usize) -> Result<(), Diagnostic> {
        if let Some(statement) = self.unfinished.take() {
            statement.body.finish(&mut self.statements.tree, end)?;
            statement.attributes.apply(self.text, &mut self.statements.tree)?;
            self.define(statement.name, statement.name_span, statement.head);
        }
        Ok(())
    }

    /// Makes a statement of the nodes added since the last one.
    fn define(&mut self, name: String, name_span: Span, head: StatementHead) {
        self.statements.tree.define(name, name_span);
        self.statements.heads.push(head);
    }

    /// A statement at `span` that has no name and no body yet.
    fn unnamed(&self, kind: StatementKind, span: Span) -> UnfinishedStatement<'a> {
        UnfinishedStatement {
            name: String::new(),
            name_span: span,
            head: StatementHead::new(kind, self.scope),
            attributes: RuleAttributes::default(),
            body: BodyBuilder::new(self.text, self.allowance.limits.nesting),
        }
    }

    /// Reads a definition up to its `:`.
    fn read_head(&mut self, pair: Pair<'a, Rule>) -> Result<UnfinishedStatement<'a>, Diagnostic> {
        let span = span_of(&pair);
        if self.text[span.end..].starts_with(":=") {
            let error = syntax_error(span.end - 1..span.end + 2, "Lark defines a rule with `:`");
            return Err(error.with_help("if this is GBNF or EBNF, use `--format ebnf`"));
        }
        if self.text[span.end..].starts_with(':') {
            return Err(unsupported(span.start..span.end + 1, "a parametric rule"));
        }
        let mut statement = self.unnamed(StatementKind::Define, span);
        for part in pair.into_inner() {
            match part.as_rule() {
                Rule::extend => statement.head.kind = StatementKind::Extend,
                Rule::overriding => statement.head.kind = StatementKind::Override,
                Rule::name => {
                    statement.name = self.scope.qualify(part.as_str());
                    statement.name_span = span_of(&part);
                }
                Rule::parameters => {
                    let names = part.into_inner().map(|name| self.scope.qualify(name.as_str()));
                    statement.head.parameters.extend(names);
                }
                _ => statement.attributes.read(self, &statement.name, part)?,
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
        let head = StatementHead::new(StatementKind::Import, self.scope);
        self.define(self.scope.qualify(name), span, head);
        Ok(())
    }

    fn body_symbol(&mut self, pair: Pair<'a, Rule>) -> Result<BodySymbol, Diagnostic> {
        let span = span_of(&pair);
        match (pair.as_rule(), pair.as_str()) {
            (Rule::call, _) if self.scope != ScopeId::ROOT => {
                Err(unsupported(span, "a template inside `%lark`"))
            }
            (Rule::and, _) => self.require_llguidance(&span).map(|()| BodySymbol::And),
            (Rule::not, _) => self.require_llguidance(&span).map(|()| BodySymbol::Not),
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

    pub fn atom(&mut self, pair: Pair<'a, Rule>) -> Result<SyntaxKind, Diagnostic> {
        let text = self.text;
        let written = pair.as_str();
        let span = span_of(&pair);
        let parts: Vec<_> = pair.clone().into_inner().map(|part| span_of(&part)).collect();
        let is_plain = self.statements.dialect == LarkDialect::Plain;
        let decode_string = if is_plain { decode_string } else { decode_llguidance_string };
        Ok(match (pair.as_rule(), &parts[..]) {
            (Rule::name, _) => SyntaxKind::Name(self.scope.qualify(written)),
            (Rule::token, _) => SyntaxKind::Token(TokenReference::parse(written, &span)?),
            (Rule::json, [object]) => SyntaxKind::Schema(Arc::new(self.inline_schema(object)?)),
            (Rule::regex, _) => {
                self.require_llguidance(&span)?;
                directives::read_regex(self.directive_object(&pair)?.root())?
            }
            // `"abc"i` ignores case, which only a pattern can express.
            (Rule::text, _) if written.ends_with('i') => {
                let pattern = escape(&decode_string(text, span)?);
                SyntaxKind::Pattern { pattern, flags: "i".to_owned() }
            }
            (Rule::text, _) => SyntaxKind::Text(decode_string(text, span)?),
            (Rule::pattern, _) if !is_plain => undecoded_pattern(written),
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
    fn inline_schema(&self, object: &Span) -> Result<InlineSchema, Diagnostic> {
        let nesting = self.allowance.limits.nesting;
        let document = Document::parse_at(&self.text[..object.end], object.start, nesting);
        if document.as_ref().is_ok_and(|schema| schema.root().get("x-guidance").is_some()) {
            self.require_llguidance(object)?;
        }
        Ok(InlineSchema { start: object.start, document: document.ok() })
    }

    /// Parses the JSON object that ends `directive`.
    fn directive_object(&self, directive: &Pair<'_, Rule>) -> Result<Document, Diagnostic> {
        let span = span_of(directive);
        let start = span.start + directive.as_str().find('{').unwrap_or_default();
        Ok(Document::parse_at(&self.text[..span.end], start, self.allowance.limits.nesting)?)
    }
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
        Rule::reference => {
            unsupported(span, &format!("the reference `{written}` to another grammar"))
                .with_help("write that grammar here, with `%lark` or `%json`")
        }
        _ => unexpected_character(text, span.start),
    }
}

/// The error for a `%name` that is unknown, or is not followed by what it needs.
fn invalid_directive(written: &str, span: Span) -> Diagnostic {
    match written {
        "%json" => syntax_error(span, "`%json` takes a JSON Schema in braces"),
        "%lark" => syntax_error(span, "`%lark` takes a grammar in braces"),
        "%regex" | "%llguidance" => syntax_error(span, format!("`{written}` takes a JSON object")),
        "%import" => syntax_error(span, "`%import` takes a name such as `common.WS`"),
        "%extend" | "%override" => syntax_error(span, format!("`{written}` takes a definition")),
        "%declare" => unsupported(span, "`%declare`")
            .with_help("its terminals come from a post-lexer, such as an indenter; define them"),
        _ => unsupported(span, &format!("`{written}`")),
    }
}
