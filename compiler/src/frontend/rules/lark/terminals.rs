//! Finds the terminals that the rules use, and the texts that each can match.
//!
//! A terminal is a name in upper case, or a literal that stands in a rule. Two uses are the same
//! terminal when they are spelled alike.

use super::fragments::{literal_pattern, terminal_patterns};
use super::is_terminal_name;
use crate::base::grammar::Expr;
use crate::base::{Code, Diagnostic, IdVec, Interner, define_id};
use crate::frontend::context::Context;
use crate::frontend::regular::{Dfa, Regex, RegexDialect};
use crate::frontend::rules::tokens::translate_token;
use crate::frontend::spell;
use crate::frontend::syntax::Span;
use crate::frontend::syntax::errors::unsupported;
use crate::frontend::syntax::lark::InlineSchema;
use crate::frontend::syntax::names::ResolvedRules;
use crate::frontend::syntax::tree::{DefinitionId, SyntaxId, SyntaxKind, SyntaxNode};
use sgc_spec::json::Document;
use std::borrow::Cow;

define_id! {
    /// One of the [`LarkTerminals`], numbered in the order of their first use.
    pub(super) struct TerminalId;
}

pub(super) enum LarkTerminal {
    Pattern(PatternTerminal),
    /// A whole token or a `%json` value. No other terminal runs into it, nor it into another.
    Opaque(Expr),
    /// Another terminal, in a place where its matches leave other restrictions.
    Alias(TerminalId),
}

/// A terminal that takes as much text as its pattern can.
pub(super) struct PatternTerminal {
    /// A literal in a rule has no name.
    pub name: Option<String>,
    pub span: Span,
    /// The non-empty texts that `re.match` would consume whole. From a longer text it consumes the
    /// longest prefix that is one of these.
    pub texts: Dfa,
    /// The pattern as an expression, if `re.match` consumes every text that it describes. That is
    /// preferred to the automaton, because a large count in it stays a counter.
    pub as_written: Option<Expr>,
    /// Lark refuses a terminal that can be empty. Here, as in llguidance, it is optional.
    pub can_be_empty: bool,
    /// llguidance's bound on the tokens of one match.
    pub max_tokens: Option<u64>,
}

pub(super) struct LarkTerminals {
    pub all: IdVec<TerminalId, LarkTerminal>,
    /// For each node of a rule in use, the terminal that it stands for, if any.
    pub of_node: IdVec<SyntaxId, Option<TerminalId>>,
}

impl LarkTerminals {
    /// Builds the terminals of every rule but those in `unreached`, which is sorted.
    pub fn new(
        cx: &mut Context<'_>,
        text: &str,
        rules: &ResolvedRules,
        unreached: &[DefinitionId],
    ) -> Result<Self, Diagnostic> {
        let tree = &rules.tree;
        let patterns = terminal_patterns(cx, rules)?;
        let mut all = IdVec::default();
        let mut of_node = IdVec::filled(None, tree.nodes.len());
        let mut spellings = Interner::<TerminalId, &str>::default();
        for (id, rule) in tree.definitions.enumerate() {
            if is_terminal_name(&rule.name) || unreached.binary_search(&id).is_ok() {
                continue;
            }
            for node in rule.nodes() {
                cx.interrupt.check()?;
                let Some(spelling) = terminal_spelling(text, &tree.nodes[node]) else { continue };
                let terminal = spellings.intern(spelling);
                of_node[node] = Some(terminal);
                if terminal < all.next_id() {
                    continue;
                }
                all.push(match rules.targets[node] {
                    Some(target) => {
                        let span = &tree.definitions[target].name_span;
                        pattern_terminal(cx, Some(spelling), &patterns[target], span)?
                    }
                    None => literal_terminal(cx, text, &tree.nodes[node], &rule.name)?,
                });
            }
        }
        Ok(Self { all, of_node })
    }

    /// Whether `node` can be empty, if it is a terminal.
    pub fn can_be_empty(&self, node: SyntaxId) -> Option<bool> {
        let pattern = self.pattern(self.of_node[node]?);
        Some(pattern.is_some_and(|pattern| pattern.can_be_empty))
    }

    /// The terminal that `terminal` is an alias of, or else itself.
    pub fn original(&self, terminal: TerminalId) -> TerminalId {
        match self.all[terminal] {
            LarkTerminal::Alias(original) => original,
            _ => terminal,
        }
    }

    /// The pattern of `terminal`, unless it is opaque.
    pub fn pattern(&self, terminal: TerminalId) -> Option<&PatternTerminal> {
        match &self.all[self.original(terminal)] {
            LarkTerminal::Pattern(pattern) => Some(pattern),
            _ => None,
        }
    }
}

/// How `node` is written, if it is a terminal.
fn terminal_spelling<'a>(text: &'a str, node: &'a SyntaxNode) -> Option<&'a str> {
    match &node.kind {
        SyntaxKind::Name(name) if is_terminal_name(name) => Some(name),
        kind if kind.is_literal() => Some(&text[node.span.clone()]),
        _ => None,
    }
}

/// The terminal for a literal that stands in the rule called `rule_name`.
fn literal_terminal(
    cx: &mut Context<'_>,
    text: &str,
    literal: &SyntaxNode,
    rule_name: &str,
) -> Result<LarkTerminal, Diagnostic> {
    let span = &literal.span;
    match &literal.kind {
        SyntaxKind::Token(token) => translate_token(cx, token, span).map(LarkTerminal::Opaque),
        SyntaxKind::Schema(schema) => {
            let document = schema_document(cx, text, schema)?;
            let spelled =
                spell::spell_schema(cx, &spell::Spelling::json(), document.root(), rule_name)?;
            Ok(LarkTerminal::Opaque(spelled.expr))
        }
        _ => pattern_terminal(cx, None, &literal_pattern(literal)?, span),
    }
}

pub(super) fn schema_document<'a>(
    cx: &Context<'_>,
    text: &str,
    schema: &'a InlineSchema,
) -> Result<Cow<'a, Document>, Diagnostic> {
    Ok(match &schema.document {
        Some(document) => Cow::Borrowed(document),
        // This reports what is wrong, unless a brace in a JSON comment only hid the real end.
        None => Cow::Owned(Document::parse_at(text, schema.start, cx.options.limits.nesting)?),
    })
}

/// Fails if a match of `regex`, which is written at `span`, can depend on the text around it.
pub(super) fn check_looks_inside(regex: &Regex, span: &Span) -> Result<(), Diagnostic> {
    if regex.looks_outside() {
        let what = "a look-ahead, look-behind, anchor or `\\b` that sees outside its terminal";
        let help = "a terminal already takes all that it can; put any other condition in the rules";
        return Err(unsupported(span.clone(), what).with_help(help));
    }
    Ok(())
}

fn pattern_terminal(
    cx: &mut Context<'_>,
    name: Option<&str>,
    pattern: &str,
    span: &Span,
) -> Result<LarkTerminal, Diagnostic> {
    let allowance = cx.allowance();
    let place = |error: Diagnostic| error.at(span.clone());
    let regex = Regex::parse(pattern, RegexDialect::Python, allowance).map_err(place)?;
    check_looks_inside(&regex, span)?;
    let consumed = regex.preferred(allowance).map_err(place)?;
    let texts = consumed.minus(&Dfa::words([""]), allowance).map_err(place)?;
    // `a|ab` describes `ab`, but `re.match` stops after the `a`.
    let consumes_all_described = regex.whole(allowance).is_ok_and(|whole| whole == consumed);
    let as_written = if consumes_all_described {
        Some(regex.to_expr(&mut cx.grammar, allowance).map_err(place)?)
    } else {
        let example = regex.dead_branch_example(&consumed, allowance);
        cx.warnings.extend(example.map(|example| dead_branch(&example, span)));
        None
    };
    Ok(LarkTerminal::Pattern(PatternTerminal {
        name: name.map(str::to_owned),
        span: span.clone(),
        texts,
        as_written,
        can_be_empty: consumed.matches(""),
        max_tokens: None,
    }))
}

fn dead_branch(example: &str, span: &Span) -> Diagnostic {
    let example = example.escape_debug();
    let message = format!(
        "the alternative for `{example}` can never win, since Lark takes the first that matches"
    );
    let help = "put the longer alternative first, or use `--format llguidance`";
    Diagnostic::new(Code::AmbiguousDialect, message).at(span.clone()).with_help(help)
}
