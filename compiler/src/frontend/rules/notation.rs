//! Reads GBNF, W3C EBNF or ISO EBNF into a [`Syntax`].
//!
//! In all three a rule runs until the next name that is followed by a defining sign, so line
//! breaks mean nothing. The reader also notes the [`Signs`] by which the dialects are told apart.

use super::literal::{self, Escapes};
use super::names::Resolved;
use super::syntax::{Body, Bracket, Kind, Piece, Syntax};
use super::tokens::TokenRef;
use super::{Span, span_of, syntax_error, unexpected, unsupported};
use crate::Diagnostic;
use crate::frontend::Context;
use crate::grammar::RangeSet;
use pest::Parser;
use pest::iterators::Pair;
use rustc_hash::FxHashSet;

#[derive(pest_derive::Parser)]
#[grammar = "frontend/rules/notation.pest"]
struct Notation;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Dialect {
    /// llama.cpp's, which is also that of vLLM and XGrammar.
    Gbnf,
    W3c,
    Iso,
}

/// The first place of each kind that another dialect would read differently.
#[derive(Clone, Default)]
pub(super) struct Signs {
    /// `#xN`, which in GBNF starts a comment or lists characters.
    pub code_point: Option<Span>,
    /// A backslash taken as itself, which in GBNF would start an escape.
    pub backslash: Option<Span>,
    pub single_quote: Option<Span>,
    /// A character class, which in ISO EBNF would be an optional part.
    pub class: Option<Span>,
    /// A `;` after a rule, which is ISO's habit.
    pub terminator: Option<Span>,
}

/// A source as one dialect reads it.
pub(super) struct Reading {
    pub rules: Resolved,
    pub signs: Signs,
    pub warnings: Vec<Diagnostic>,
}

pub(super) fn read(cx: &Context<'_>, text: &str, dialect: Dialect) -> Result<Reading, Diagnostic> {
    let mut reader = Reader::new(text, dialect);
    let mut pairs = pieces(text, dialect)?.peekable();
    let mut syntax = Syntax::default();
    let mut current: Option<(String, Span, Body<'_>)> = None;
    while let Some(pair) = pairs.next() {
        cx.interrupt.check()?;
        let (rule, span) = (pair.as_rule(), span_of(&pair));
        if rule == Rule::hash_comment {
            let is_code_point = literal::starts_with_code_point(pair.as_str());
            note(&mut reader.signs.code_point, is_code_point, &span);
            continue;
        }
        note(&mut reader.signs.terminator, rule == Rule::terminator, &span);
        let is_name = matches!(rule, Rule::gbnf_name | Rule::name | Rule::words);
        let is_head = is_name && pairs.next_if(is_defining_sign).is_some();
        if is_head || matches!(rule, Rule::terminator | Rule::EOI) {
            if let Some((name, name_span, body)) = current.take() {
                body.finish(&mut syntax, span.start)?;
                syntax.define(name, name_span);
            }
            let body = Body::new(text, cx.options.limits.nesting);
            current = is_head.then(|| (name_of(pair.as_str()), span, body));
            continue;
        }
        let Some((.., body)) = &mut current else {
            return Err(reader.outside_a_rule(&pair, pairs.peek()));
        };
        if rule == Rule::lookahead {
            reader.skip_lookahead(span, &mut pairs)?;
            continue;
        }
        for (piece, span) in reader.pieces_of(pair)? {
            body.add(&mut syntax, piece, span)?;
        }
    }
    let rules = Resolved::new(syntax, text).map_err(|error| reader.explain(error))?;
    Ok(Reading { rules, signs: reader.signs, warnings: reader.warnings })
}

/// Whether the first rule is defined as only ISO EBNF does it: without `::=`.
pub(super) fn starts_like_iso(text: &str) -> bool {
    let first = pieces(text, Dialect::Iso).ok().and_then(|mut pairs| pairs.find(is_defining_sign));
    first.map_or(!text.contains("::="), |sign| sign.as_str() != "::=")
}

fn pieces(text: &str, dialect: Dialect) -> Result<pest::iterators::Pairs<'_, Rule>, Diagnostic> {
    let entry = match dialect {
        Dialect::Gbnf => Rule::gbnf,
        Dialect::W3c => Rule::w3c,
        Dialect::Iso => Rule::iso,
    };
    Notation::parse(entry, text).map_err(|error| syntax_error(0..0, error.variant.message()))
}

fn is_defining_sign(pair: &Pair<'_, Rule>) -> bool {
    matches!(pair.as_rule(), Rule::defines | Rule::equals)
}

fn name_of(written: &str) -> String {
    written.trim_matches(['<', '>']).split_whitespace().collect::<Vec<_>>().join(" ")
}

fn note(sign: &mut Option<Span>, found: bool, span: &Span) {
    if found && sign.is_none() {
        *sign = Some(span.clone());
    }
}

struct Reader<'a> {
    text: &'a str,
    dialect: Dialect,
    /// The defined names that have spaces in them.
    phrases: FxHashSet<String>,
    signs: Signs,
    warnings: Vec<Diagnostic>,
}

impl<'a> Reader<'a> {
    fn new(text: &'a str, dialect: Dialect) -> Self {
        let mut phrases = FxHashSet::default();
        if dialect == Dialect::Iso {
            let pairs: Vec<_> = pieces(text, dialect).into_iter().flatten().collect();
            let heads = pairs.windows(2).filter(|pair| is_defining_sign(&pair[1]));
            phrases.extend(heads.map(|pair| name_of(pair[0].as_str())).filter(|n| n.contains(' ')));
        }
        Self { text, dialect, phrases, signs: Signs::default(), warnings: Vec::new() }
    }

    fn pieces_of(&mut self, pair: Pair<'_, Rule>) -> Result<Vec<(Piece, Span)>, Diagnostic> {
        let (written, span) = (pair.as_str(), span_of(&pair));
        let piece = match (pair.as_rule(), written) {
            (Rule::comma, _) => Piece::Then,
            (Rule::words, _) if !written.starts_with('<') => return Ok(self.names(span)),
            (Rule::iso_or, _) => Piece::Or,
            (Rule::open_optional, _) => Piece::Open(Bracket::Optional),
            (Rule::close_optional, _) => Piece::Close(Bracket::Optional),
            (Rule::open_repeated, _) => Piece::Open(Bracket::Repeated),
            (Rule::close_repeated, _) => Piece::Close(Bracket::Repeated),
            (Rule::minus, _) => Piece::Minus,
            (Rule::times, _) => Piece::Times(literal::count(written.trim_end_matches('*'), &span)?),
            (Rule::bounds, _) => {
                let (min, max) = literal::bounds(self.text, &span)?;
                Piece::Postfix(min, max)
            }
            _ => match Piece::of_sign(written).filter(|_| pair.as_rule() == Rule::operator) {
                Some(piece) => piece,
                None => Piece::Atom(self.atom(pair)?),
            },
        };
        Ok(vec![(piece, span)])
    }

    fn atom(&mut self, pair: Pair<'_, Rule>) -> Result<Kind, Diagnostic> {
        let (text, written, span) = (self.text, pair.as_str(), span_of(&pair));
        self.note_signs(&pair);
        Ok(match pair.as_rule() {
            Rule::gbnf_name | Rule::name | Rule::words => Kind::Name(name_of(written)),
            Rule::escaped_text => Kind::Text(literal::escaped_text(text, span)?),
            Rule::plain_text => Kind::Text(unquoted(written).to_owned()),
            Rule::code_point => Kind::Text(literal::code_point(text, span)?.into()),
            Rule::escaped_class => Kind::Chars(literal::class(text, span, Escapes::Backslash)?),
            Rule::plain_class => Kind::Chars(literal::class(text, span, Escapes::Hash)?),
            Rule::any => Kind::Chars(RangeSet::any_char()),
            Rule::token => Kind::Token(TokenRef::parse(written, &span)?),
            Rule::char_range => {
                let mut ends = pair.into_inner().map(|end| unquoted(end.as_str()));
                let ends = [(); 2].map(|()| ends.next().unwrap_or_default());
                Kind::Chars(literal::range_between(text, ends, span)?)
            }
            _ => return Err(self.fault(&pair)),
        })
    }

    fn note_signs(&mut self, pair: &Pair<'_, Rule>) {
        let (rule, written, span) = (pair.as_rule(), pair.as_str(), span_of(pair));
        let escapes =
            |letters: &[char]| written.split('\\').skip(1).any(|s| s.starts_with(letters));
        let is_class = matches!(rule, Rule::escaped_class | Rule::plain_class);
        let mut hashes = written.match_indices('#').map(|(at, _)| &written[at..]);
        let code_point = hashes.any(literal::starts_with_code_point);
        let backslash = match rule {
            Rule::plain_text => escapes(&['n', 'r', 't', 'x', 'u']) || written.contains("\\\\"),
            Rule::plain_class => escapes(&['n', 'r', 't', 'x', 'u', 'd', 's', 'w', '-']),
            _ => false,
        };
        let signs = &mut self.signs;
        note(&mut signs.code_point, code_point && (is_class || rule == Rule::code_point), &span);
        note(&mut signs.backslash, backslash, &span);
        note(&mut signs.single_quote, written.starts_with('\''), &span);
        note(&mut signs.class, is_class, &span);
    }

    /// Splits a run of words into names, taking at each place the longest one that is defined.
    fn names(&self, span: Span) -> Vec<(Piece, Span)> {
        const MOST_WORDS: usize = 16;
        let run = &self.text[span.clone()];
        let offset = |word: &str| span.start + (word.as_ptr().addr() - run.as_ptr().addr());
        let words: Vec<_> = run.split_whitespace().collect();
        let (mut rest, mut names) = (&words[..], Vec::new());
        while !rest.is_empty() {
            let is_phrase = |&length: &usize| self.phrases.contains(&rest[..length].join(" "));
            let length = (2..=rest.len().min(MOST_WORDS)).rev().find(is_phrase).unwrap_or(1);
            let span = offset(rest[0])..offset(rest[length - 1]) + rest[length - 1].len();
            names.push((Piece::Atom(Kind::Name(rest[..length].join(" "))), span));
            rest = &rest[length..];
        }
        names
    }

    /// XGrammar's `(= ...)` tells its mask cache what follows a rule; it adds no constraint.
    fn skip_lookahead<'i>(
        &mut self,
        span: Span,
        pairs: &mut impl Iterator<Item = Pair<'i, Rule>>,
    ) -> Result<(), Diagnostic> {
        let mut depth = 1;
        for pair in pairs {
            match (pair.as_rule(), pair.as_str()) {
                (Rule::operator, "(") | (Rule::lookahead, _) => depth += 1,
                (Rule::operator, ")") => depth -= 1,
                (Rule::defines, _) => break,
                _ => {}
            }
            if depth == 0 {
                let message = "`(= ...)` is a speed hint for XGrammar, and has no effect here";
                let warning = Diagnostic::new("ignored-hint", message);
                self.warnings.push(warning.at(span.start..span_of(&pair).end));
                return Ok(());
            }
        }
        Err(syntax_error(span, "this `(=` is never closed"))
    }

    fn outside_a_rule(&self, pair: &Pair<'_, Rule>, next: Option<&Pair<'_, Rule>>) -> Diagnostic {
        let sign = if self.dialect == Dialect::Iso { "=" } else { "::=" };
        if matches!(pair.as_rule(), Rule::stray | Rule::unclosed_comment) {
            return self.fault(pair);
        }
        let error = syntax_error(span_of(pair), format!("expected a rule: a name, then `{sign}`"));
        match next.map(|next| next.as_str().as_bytes()) {
            Some([b'=', ..] | [b':', b'=', ..]) => {
                error.with_help("if this is ISO EBNF, use `--format ebnf`")
            }
            Some(b"::=") => error.with_help("if this is BNF or W3C EBNF, use `--format ebnf`"),
            Some([b':', ..]) => error.with_help("if this is a Lark grammar, use `--format lark`"),
            _ => error,
        }
    }

    /// What is wrong with a piece that has no place in a body.
    fn fault(&self, pair: &Pair<'_, Rule>) -> Diagnostic {
        let (written, span) = (pair.as_str(), span_of(pair));
        let first = written.chars().next().unwrap_or_default();
        let here = span.start..span.start + first.len_utf8();
        match (pair.as_rule(), first) {
            (Rule::macro_call, _) => unsupported(span, &format!("XGrammar's `{written}`"))
                .with_help("write it as a structural tag"),
            (Rule::special, _) => unsupported(span, &format!("the special sequence `{written}`"))
                .with_help("spell it out; `#xA` is a line break, `\"a\" .. \"z\"` a range"),
            (Rule::constraint, _) => unsupported(span, &format!("the constraint `{written}`"))
                .with_help("a grammar cannot enforce it, so remove it"),
            (Rule::defines | Rule::equals, _) => {
                syntax_error(span, format!("`{written}` needs a rule's name before it"))
            }
            (Rule::unclosed_comment, _) => syntax_error(here, "this comment is never closed"),
            (Rule::unclosed, '[') => syntax_error(here, "this character class is never closed"),
            (Rule::unclosed, _) => syntax_error(here, "this literal is never closed"),
            (_, '{') => syntax_error(here, "expected a count: `{3}`, `{3,}` or `{3,5}`"),
            _ => unexpected(self.text, span.start),
        }
    }

    /// In ISO EBNF `[a-z]` is an optional rule named `a-z`, which is seldom what was meant.
    fn explain(&self, error: Diagnostic) -> Diagnostic {
        let bracketed = error.span().is_some_and(|span| {
            self.text[..span.start].ends_with('[') && self.text[span].contains('-')
        });
        match bracketed && self.dialect == Dialect::Iso {
            true => error.with_help("`[ ]` is an optional part here; a range is `\"a\" .. \"z\"`"),
            false => error,
        }
    }
}

fn unquoted(literal: &str) -> &str {
    &literal[1..literal.len() - 1]
}
