//! Finds the terminals that the rules use, and what the lexer has to know of each.
//!
//! Two uses of a name or a literal are one terminal if they are spelled alike, in one scope.

use super::json;
use super::patterns::PatternBuilder;
use crate::base::grammar::{Expr, RangeSet};
use crate::base::{Code, Diagnostic, IdVec};
use crate::frontend::context::Context;
use crate::frontend::regular::Dfa;
use crate::frontend::rules::lark::reachable::shortest_continuations;
use crate::frontend::rules::lark::terminals::{
    LarkTerminal, LarkTerminals, PatternTerminal, TerminalId, schema_document,
};
use crate::frontend::rules::lark::{IGNORE_RULE, LarkGrammar, is_terminal_name};
use crate::frontend::rules::tokens::{is_end_token, translate_token};
use crate::frontend::syntax::Span;
use crate::frontend::syntax::errors::{syntax_error, unsupported};
use crate::frontend::syntax::lark::{ScopeId, TerminalOptions};
use crate::frontend::syntax::tree::{RuleDefinition, SyntaxId, SyntaxKind, SyntaxNode};
use rustc_hash::FxHashMap;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum LexemeKind {
    Greedy,
    Lazy,
    /// What one scope ignores.
    Ignored,
    Token,
    /// An end token, which closes the output and is no part of its text.
    EndToken,
    Json,
}

/// A terminal as the lexer sees it.
pub(super) struct Lexeme {
    pub kind: LexemeKind,
    pub scope: ScopeId,
    pub span: Span,
    /// The non-empty texts that it matches. A token or a `%json` value has none.
    pub texts: Dfa,
    /// The characters that those begin with.
    pub first: RangeSet,
    pub options: TerminalOptions,
    /// The value of its `stop`, if that is one text.
    pub stop: Option<String>,
}

impl Lexeme {
    pub fn is_pattern(&self) -> bool {
        matches!(self.kind, LexemeKind::Greedy | LexemeKind::Lazy | LexemeKind::Ignored)
    }
}

pub(super) struct Lexemes {
    /// One for each terminal that is no alias.
    pub all: IdVec<TerminalId, Lexeme>,
    /// The terminal that each scope ignores.
    pub ignored: IdVec<ScopeId, Option<TerminalId>>,
}

impl Lexemes {
    pub fn build(
        cx: &mut Context<'_>,
        grammar: &LarkGrammar<'_>,
    ) -> Result<(LarkTerminals, Self), Diagnostic> {
        let tree = &grammar.rules.tree;
        let mut finder = TerminalFinder {
            patterns: PatternBuilder::new(cx, grammar)?,
            cx,
            grammar,
            by_spelling: FxHashMap::default(),
            terminals: LarkTerminals {
                all: IdVec::default(),
                of_node: IdVec::filled(None, tree.nodes.len()),
            },
            lexemes: Self {
                all: IdVec::default(),
                ignored: IdVec::filled(None, grammar.statements.scopes.len()),
            },
        };
        for (id, rule) in tree.definitions.enumerate() {
            if !is_terminal_name(&rule.name) && grammar.unreached.binary_search(&id).is_err() {
                finder.find_in(rule)?;
            }
        }
        Ok((finder.terminals, finder.lexemes))
    }
}

struct TerminalFinder<'a, 'c> {
    cx: &'a mut Context<'c>,
    grammar: &'a LarkGrammar<'a>,
    patterns: PatternBuilder<'a>,
    by_spelling: FxHashMap<(ScopeId, &'a str), TerminalId>,
    terminals: LarkTerminals,
    lexemes: Lexemes,
}

impl TerminalFinder<'_, '_> {
    fn find_in(&mut self, rule: &RuleDefinition) -> Result<(), Diagnostic> {
        let tree = &self.grammar.rules.tree;
        let inside_terminals = tree.inside_compound_terminals(rule);
        for node in rule.nodes() {
            self.cx.interrupt.check()?;
            if inside_terminals.contains(&node) {
                self.patterns.build(self.cx, node)?;
                continue;
            }
            let SyntaxNode { kind, span } = &tree.nodes[node];
            let spelling = match kind {
                SyntaxKind::Intersection(_) => {
                    let error = syntax_error(span.clone(), "only a terminal can hold `&`");
                    return Err(error.with_help("move this to a name in upper case"));
                }
                kind if kind.is_compound_terminal() => None,
                SyntaxKind::Name(name) if is_terminal_name(name) => Some(name.as_str()),
                kind if kind.is_literal() => Some(&self.grammar.text[span.clone()]),
                _ => continue,
            };
            let scope = self.grammar.statements.scope_at(span);
            let key = spelling.map(|spelling| (scope, spelling));
            let terminal = match key.and_then(|key| self.by_spelling.get(&key)) {
                Some(&known) => known,
                None => self.add(node, rule, scope)?,
            };
            self.by_spelling.extend(key.map(|key| (key, terminal)));
            self.terminals.of_node[node] = Some(terminal);
        }
        Ok(())
    }

    /// Adds the terminal that `node` stands for.
    fn add(
        &mut self,
        node: SyntaxId,
        rule: &RuleDefinition,
        scope: ScopeId,
    ) -> Result<TerminalId, Diagnostic> {
        let SyntaxNode { kind, span } = &self.grammar.rules.tree.nodes[node];
        let mut lexeme = Lexeme {
            kind: LexemeKind::Greedy,
            scope,
            span: span.clone(),
            texts: Dfa::none(),
            first: RangeSet::default(),
            options: TerminalOptions::default(),
            stop: None,
        };
        let terminal = match kind {
            SyntaxKind::Token(token) if is_end_token(self.cx, token) => {
                if self.cx.may_be_followed {
                    return Err(unsupported(
                        span.clone(),
                        "an end token in a grammar inside a tag or a call",
                    ));
                }
                lexeme.kind = LexemeKind::EndToken;
                LarkTerminal::Opaque(Expr::EMPTY)
            }
            SyntaxKind::Token(token) => {
                lexeme.kind = LexemeKind::Token;
                LarkTerminal::Opaque(translate_token(self.cx, token, span)?)
            }
            SyntaxKind::Schema(schema) => {
                lexeme.kind = LexemeKind::Json;
                let document = schema_document(self.cx, self.grammar.text, schema)?;
                LarkTerminal::Opaque(json::translate(self.cx, document.root(), &rule.name)?)
            }
            _ => LarkTerminal::Pattern(self.pattern(node, &mut lexeme)?),
        };
        if rule.name == IGNORE_RULE {
            lexeme.kind = LexemeKind::Ignored;
            self.lexemes.ignored[scope] = Some(self.lexemes.all.next_id());
        }
        self.lexemes.all.push(lexeme);
        Ok(self.terminals.all.push(terminal))
    }

    /// The terminal for `node`, which is made of text. This also completes its `lexeme`.
    fn pattern(
        &mut self,
        node: SyntaxId,
        lexeme: &mut Lexeme,
    ) -> Result<PatternTerminal, Diagnostic> {
        let rules = &self.grammar.rules;
        let allowance = self.cx.allowance();
        let named = rules.targets[node].map(|target| &rules.tree.definitions[target]);
        let span = named.map_or(&lexeme.span, |terminal| &terminal.name_span).clone();
        let place = |error: Diagnostic| error.at(span.clone());
        let mut expr = match named {
            Some(terminal) => self.patterns.expr(terminal.body),
            None => self.patterns.build(self.cx, node)?,
        };
        if let SyntaxKind::Attributed { parts, options } = &rules.tree.nodes[node].kind {
            lexeme.options = *options;
            if let Some(&stop) = parts.last().filter(|_| options.has_stop) {
                let stops = Dfa::from_expr(&self.cx.grammar, self.patterns.expr(stop), allowance);
                lexeme.stop = stops.map_err(place)?.list(1).and_then(|mut only| only.pop());
            }
        }
        let TerminalOptions { is_lazy, max_tokens, .. } = lexeme.options;
        if max_tokens == Some(0) {
            expr = Expr::EMPTY;
        }

        let described = Dfa::from_expr(&self.cx.grammar, expr, allowance).map_err(place)?;
        if described.is_empty() {
            return Err(place(Diagnostic::new(
                Code::Unsatisfiable,
                "this terminal matches no text",
            )));
        }
        lexeme.texts = if is_lazy {
            lexeme.kind = LexemeKind::Lazy;
            shortest_continuations(&described, Dfa::START, allowance).map_err(place)?
        } else {
            described.minus(&Dfa::words([""]), allowance).map_err(place)?
        };
        let first_edges = lexeme.texts.edges(Dfa::START).iter();
        lexeme.first = RangeSet::new(first_edges.flat_map(|(chars, _)| chars.ranges()).copied());
        Ok(PatternTerminal {
            name: named.map(|terminal| terminal.name.clone()),
            texts: lexeme.texts.clone(),
            as_written: (!is_lazy).then_some(expr),
            can_be_empty: described.matches(""),
            max_tokens,
            span,
        })
    }
}
