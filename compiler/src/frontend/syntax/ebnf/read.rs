//! Reads a text as GBNF, W3C EBNF or ISO EBNF.
//!
//! `ebnf.pest` splits the text into a flat run of pairs, and [`Rule`] is the kind of a pair. In all
//! three dialects a rule ends at a terminator, or at the next name that has a defining sign (`::=`
//! or `=`) after it. Line breaks therefore mean nothing.

use super::clues::DialectClues;
use super::{EbnfDialect, JSON_STRING_FLAG};
use crate::base::grammar::RangeSet;
use crate::base::{Allowance, Code, Diagnostic};
use crate::frontend::syntax::body::{BodyBuilder, BodySymbol, BracketKind};
use crate::frontend::syntax::errors::{syntax_error, unexpected_character, unsupported};
use crate::frontend::syntax::literal::{self, EscapeStyle};
use crate::frontend::syntax::names::{Redefinition, ResolvedRules};
use crate::frontend::syntax::tokens::TokenReference;
use crate::frontend::syntax::tree::{SyntaxKind, SyntaxTree};
use crate::frontend::syntax::{Span, span_of};
use pest::Parser;
use pest::iterators::{Pair, Pairs};
use rustc_hash::FxHashSet;
use std::iter::Peekable;

/// The most words that a use of an ISO name may have. Every length up to this is tried at each
/// word, so the bound keeps a long run of words from taking cubic time.
const MAX_WORDS_IN_NAME: usize = 16;

#[derive(pest_derive::Parser)]
#[grammar = "frontend/syntax/ebnf/ebnf.pest"]
struct EbnfLexer;

/// A source as one dialect reads it.
pub(super) struct DialectParse {
    pub dialect: EbnfDialect,
    pub rules: ResolvedRules,
    pub clues: DialectClues,
    pub warnings: Vec<Diagnostic>,
}

pub(super) fn read(
    text: &str,
    dialect: EbnfDialect,
    redefinition: Redefinition,
    allowance: Allowance<'_>,
) -> Result<DialectParse, Diagnostic> {
    let mut reader = EbnfReader::new(text, dialect, allowance.limits.nesting)?;
    while let Some(pair) = reader.pairs.next() {
        allowance.interrupt.check()?;
        reader.read_pair(pair)?;
    }
    let EbnfReader { tree, clues, warnings, .. } = reader;
    match ResolvedRules::new(tree, text, redefinition) {
        Ok(rules) => Ok(DialectParse { dialect, rules, clues, warnings }),
        Err(error) if dialect == EbnfDialect::Iso => Err(explain_iso_brackets(text, error)),
        Err(error) => Err(error),
    }
}

/// Whether the first rule is defined without `::=`, which only ISO EBNF allows.
pub(super) fn starts_like_iso(text: &str) -> bool {
    if let Ok(mut pairs) = lex(text, EbnfDialect::Iso)
        && let Some(sign) = pairs.find(is_defining_sign)
    {
        return sign.as_str() != "::=";
    }
    !text.contains("::=")
}

fn lex(text: &str, dialect: EbnfDialect) -> Result<Pairs<'_, Rule>, Diagnostic> {
    let entry = match dialect {
        EbnfDialect::Gbnf => Rule::gbnf,
        EbnfDialect::W3c => Rule::w3c,
        EbnfDialect::Iso => Rule::iso,
    };
    EbnfLexer::parse(entry, text).map_err(|error| syntax_error(0..0, error.variant.message()))
}

/// A rule whose body is still being read.
struct UnfinishedRule<'a> {
    name: String,
    name_span: Span,
    body: BodyBuilder<'a>,
}

struct EbnfReader<'a> {
    text: &'a str,
    dialect: EbnfDialect,
    max_nesting: usize,
    /// The pairs that have not been read yet.
    pairs: Peekable<Pairs<'a, Rule>>,
    /// The defined names that have spaces in them. Only ISO EBNF needs to know them.
    spaced_names: FxHashSet<String>,
    unfinished: Option<UnfinishedRule<'a>>,
    tree: SyntaxTree,
    clues: DialectClues,
    warnings: Vec<Diagnostic>,
}

impl<'a> EbnfReader<'a> {
    fn new(text: &'a str, dialect: EbnfDialect, max_nesting: usize) -> Result<Self, Diagnostic> {
        let pairs = lex(text, dialect)?;
        let spaced_names = match dialect {
            EbnfDialect::Iso => spaced_names(pairs.clone()),
            EbnfDialect::Gbnf | EbnfDialect::W3c => FxHashSet::default(),
        };
        Ok(Self {
            text,
            dialect,
            max_nesting,
            pairs: pairs.peekable(),
            spaced_names,
            unfinished: None,
            tree: SyntaxTree::default(),
            clues: DialectClues::default(),
            warnings: Vec::new(),
        })
    }

    fn read_pair(&mut self, pair: Pair<'a, Rule>) -> Result<(), Diagnostic> {
        self.clues.note(&pair);
        let span = span_of(&pair);
        match pair.as_rule() {
            Rule::hash_comment => Ok(()),
            Rule::terminator | Rule::EOI => self.finish_rule(span.start),
            Rule::gbnf_name | Rule::name | Rule::words
                if self.pairs.next_if(is_defining_sign).is_some() =>
            {
                self.finish_rule(span.start)?;
                self.unfinished = Some(UnfinishedRule {
                    name: plain_name(pair.as_str()),
                    name_span: span,
                    body: BodyBuilder::new(self.text, self.max_nesting),
                });
                Ok(())
            }
            _ => self.add_to_body(pair),
        }
    }

    /// Ends the rule being read, if there is one, at the offset `end`.
    fn finish_rule(&mut self, end: usize) -> Result<(), Diagnostic> {
        if let Some(rule) = self.unfinished.take() {
            rule.body.finish(&mut self.tree, end)?;
            self.tree.define(rule.name, rule.name_span);
        }
        Ok(())
    }

    fn add_to_body(&mut self, pair: Pair<'a, Rule>) -> Result<(), Diagnostic> {
        let Some(rule) = &mut self.unfinished else {
            return Err(self.outside_a_rule(&pair));
        };
        let span = span_of(&pair);
        match pair.as_rule() {
            Rule::lookahead => self.skip_lookahead(span),
            // Words in angle brackets are one name, but bare words may be several.
            Rule::words if !pair.as_str().starts_with('<') => {
                for WrittenName { name, span } in split_names(&pair, &self.spaced_names) {
                    rule.body.add(
                        &mut self.tree,
                        BodySymbol::Atom(SyntaxKind::Name(name)),
                        span,
                    )?;
                }
                Ok(())
            }
            _ => rule.body.add(&mut self.tree, body_symbol(self.text, pair)?, span),
        }
    }

    /// Skips XGrammar's `(= ...)`, whose `(=` is at `opening`. It tells XGrammar's mask cache what
    /// follows a rule, and adds no constraint.
    fn skip_lookahead(&mut self, opening: Span) -> Result<(), Diagnostic> {
        let mut depth = 1;
        for pair in &mut self.pairs {
            match (pair.as_rule(), pair.as_str()) {
                (Rule::operator, "(") | (Rule::lookahead, _) => depth += 1,
                (Rule::operator, ")") => depth -= 1,
                (Rule::defines, _) => break,
                _ => {}
            }
            if depth == 0 {
                let message = "`(= ...)` is a speed hint for XGrammar, and has no effect here";
                let span = opening.start..span_of(&pair).end;
                self.warnings.push(Diagnostic::new(Code::IgnoredHint, message).at(span));
                return Ok(());
            }
        }
        Err(syntax_error(opening, "this `(=` is never closed"))
    }

    /// The error for a pair that stands where a rule should start. The pair after it often shows
    /// that the source is in another language.
    fn outside_a_rule(&mut self, pair: &Pair<'_, Rule>) -> Diagnostic {
        if matches!(pair.as_rule(), Rule::stray | Rule::unclosed_comment) {
            return invalid_in_body(self.text, pair);
        }
        let sign = if self.dialect == EbnfDialect::Iso { "=" } else { "::=" };
        let error = syntax_error(span_of(pair), format!("expected a rule: a name, then `{sign}`"));
        let next = self.pairs.peek().map_or("", Pair::as_str);
        if next.starts_with('=') || next.starts_with(":=") {
            error.with_help("if this is ISO EBNF, use `--format ebnf`")
        } else if next == "::=" {
            error.with_help("if this is BNF or W3C EBNF, use `--format ebnf`")
        } else if next.starts_with(':') {
            error.with_help("if this is a Lark grammar, use `--format lark`")
        } else {
            error
        }
    }
}

fn is_defining_sign(pair: &Pair<'_, Rule>) -> bool {
    matches!(pair.as_rule(), Rule::defines | Rule::equals)
}

/// A name without its angle brackets, and with one space between its words.
fn plain_name(written: &str) -> String {
    let words: Vec<_> = written.trim_matches(['<', '>']).split_whitespace().collect();
    words.join(" ")
}

/// The names of several words that `pairs` define.
fn spaced_names(pairs: Pairs<'_, Rule>) -> FxHashSet<String> {
    let mut names = FxHashSet::default();
    let mut previous = "";
    for pair in pairs {
        if is_defining_sign(&pair) {
            names.insert(plain_name(previous));
        }
        previous = pair.as_str();
    }
    names.retain(|name| name.contains(' '));
    names
}

struct WrittenName {
    name: String,
    span: Span,
}

/// Splits a run of words into names. At each place it takes the longest of `spaced_names` that
/// fits, or else one word.
fn split_names(run: &Pair<'_, Rule>, spaced_names: &FxHashSet<String>) -> Vec<WrittenName> {
    let written = run.as_str();
    let run_start = span_of(run).start;
    let offset_of = |word: &str| run_start + (word.as_ptr().addr() - written.as_ptr().addr());
    let words: Vec<_> = written.split_whitespace().collect();
    let mut rest = &words[..];
    let mut names = Vec::new();
    while !rest.is_empty() {
        let word_count = (2..=rest.len().min(MAX_WORDS_IN_NAME))
            .rfind(|&count| spaced_names.contains(&rest[..count].join(" ")))
            .unwrap_or(1);
        let last_word = rest[word_count - 1];
        let span = offset_of(rest[0])..offset_of(last_word) + last_word.len();
        names.push(WrittenName { name: rest[..word_count].join(" "), span });
        rest = &rest[word_count..];
    }
    names
}

fn body_symbol(text: &str, pair: Pair<'_, Rule>) -> Result<BodySymbol, Diagnostic> {
    let written = pair.as_str();
    let span = span_of(&pair);
    Ok(match pair.as_rule() {
        Rule::operator => {
            BodySymbol::from_operator(written).ok_or_else(|| invalid_in_body(text, &pair))?
        }
        Rule::comma => BodySymbol::NextPart,
        Rule::iso_or => BodySymbol::Or,
        Rule::open_optional => BodySymbol::Open(BracketKind::Optional),
        Rule::close_optional => BodySymbol::Close(BracketKind::Optional),
        Rule::open_repeated => BodySymbol::Open(BracketKind::Repeated),
        Rule::close_repeated => BodySymbol::Close(BracketKind::Repeated),
        Rule::minus => BodySymbol::Minus,
        Rule::times => BodySymbol::Times(literal::count(written.trim_end_matches('*'), &span)?),
        Rule::bounds => literal::braced_repetition(text, &span)?,
        _ => BodySymbol::Atom(atom(text, pair)?),
    })
}

fn atom(text: &str, pair: Pair<'_, Rule>) -> Result<SyntaxKind, Diagnostic> {
    let written = pair.as_str();
    let span = span_of(&pair);
    Ok(match pair.as_rule() {
        Rule::gbnf_name | Rule::name | Rule::words => SyntaxKind::Name(plain_name(written)),
        Rule::escaped_text => SyntaxKind::Text(literal::escaped_text(text, span)?),
        Rule::plain_text => SyntaxKind::Text(unquoted(written).to_owned()),
        Rule::code_point => SyntaxKind::Text(literal::hash_character(text, span)?.into()),
        Rule::escaped_class => {
            SyntaxKind::Chars(literal::class(text, span, EscapeStyle::Backslash)?)
        }
        Rule::plain_class => SyntaxKind::Chars(literal::class(text, span, EscapeStyle::Hash)?),
        Rule::any => SyntaxKind::Chars(RangeSet::any_char()),
        Rule::token => SyntaxKind::Token(TokenReference::parse(written, &span)?),
        Rule::regex_macro => {
            let mut arguments = pair.into_inner();
            let literal = arguments.next().map_or(span, |literal| span_of(&literal));
            let flags = if arguments.next().is_some() { JSON_STRING_FLAG } else { "" };
            SyntaxKind::Pattern {
                pattern: literal::escaped_text(text, literal)?,
                flags: flags.into(),
            }
        }
        Rule::char_range => {
            let mut ends = pair.into_inner().map(|end| unquoted(end.as_str()));
            let low = ends.next().unwrap_or_default();
            let high = ends.next().unwrap_or_default();
            SyntaxKind::Chars(literal::range_between(text, low, high, span)?)
        }
        _ => return Err(invalid_in_body(text, &pair)),
    })
}

fn unquoted(literal: &str) -> &str {
    &literal[1..literal.len() - 1]
}

/// The error for a pair that has no place in the body of a rule.
fn invalid_in_body(text: &str, pair: &Pair<'_, Rule>) -> Diagnostic {
    let written = pair.as_str();
    let span = span_of(pair);
    let first = written.chars().next().unwrap_or_default();
    let first_span = span.start..span.start + first.len_utf8();
    match pair.as_rule() {
        Rule::macro_call if written == "Regex" => {
            unsupported(span, "this use of XGrammar's `Regex`")
                .with_help("it takes a pattern in quotes, and `json_string=true` or nothing")
        }
        Rule::macro_call => unsupported(span, &format!("XGrammar's `{written}`"))
            .with_help("write it as a structural tag"),
        Rule::special => unsupported(span, &format!("the special sequence `{written}`"))
            .with_help("spell it out; `#xA` is a line break, `\"a\" .. \"z\"` a range"),
        Rule::constraint => unsupported(span, &format!("the constraint `{written}`"))
            .with_help("a grammar cannot enforce it, so remove it"),
        Rule::defines | Rule::equals => {
            syntax_error(span, format!("`{written}` needs a rule's name before it"))
        }
        Rule::unclosed_comment => syntax_error(first_span, "this comment is never closed"),
        Rule::unclosed if first == '[' => {
            syntax_error(first_span, "this character class is never closed")
        }
        Rule::unclosed => syntax_error(first_span, "this literal is never closed"),
        _ if first == '{' => syntax_error(first_span, "expected a count: `{3}`, `{3,}` or `{3,5}`"),
        _ => unexpected_character(text, span.start),
    }
}

/// In ISO EBNF `[a-z]` is an optional use of a rule named `a-z`, which is seldom what was meant.
/// This adds a fix to an error about such a name.
fn explain_iso_brackets(text: &str, error: Diagnostic) -> Diagnostic {
    if let Some(span) = error.span()
        && text[..span.start].ends_with('[')
        && text[span].contains('-')
    {
        return error.with_help("`[ ]` is an optional part here; a range is `\"a\" .. \"z\"`");
    }
    error
}
