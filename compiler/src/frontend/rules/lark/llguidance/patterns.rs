//! Builds the expression for a terminal, or for a part of one.
//!
//! A terminal is a regular language, in which the order of alternatives means nothing. `&` and `~`
//! are worked out on automata.

use crate::base::grammar::{Expr, Graph};
use crate::base::{Code, Diagnostic, IdVec};
use crate::frontend::context::Context;
use crate::frontend::regular::{Dfa, Regex, RegexDialect};
use crate::frontend::rules::analysis::recursion_groups;
use crate::frontend::rules::lark::fragments::{invalid_use, opaque_in_terminal};
use crate::frontend::rules::lark::terminals::check_looks_inside;
use crate::frontend::rules::lark::{LarkGrammar, is_terminal_name};
use crate::frontend::syntax::Span;
use crate::frontend::syntax::lark::with_flags;
use crate::frontend::syntax::names::ResolvedRules;
use crate::frontend::syntax::tree::{DefinitionId, SyntaxId, SyntaxKind, SyntaxNode};

pub(super) struct PatternBuilder<'a> {
    rules: &'a ResolvedRules,
    /// The expression of each node that has been built.
    exprs: IdVec<SyntaxId, Expr>,
    /// The rule that each named terminal has become. A terminal is built after those that it names,
    /// so one that is named and missing here is recursive.
    named: IdVec<DefinitionId, Option<Expr>>,
}

impl<'a> PatternBuilder<'a> {
    /// Builds the named terminals that are in use.
    pub fn new(cx: &mut Context<'_>, grammar: &'a LarkGrammar<'_>) -> Result<Self, Diagnostic> {
        let rules = &grammar.rules;
        let tree = &rules.tree;
        let mut builder = Self {
            rules,
            exprs: IdVec::filled(Expr::NEVER, tree.nodes.len()),
            named: IdVec::filled(None, tree.definitions.len()),
        };
        for id in recursion_groups(rules).into_iter().flatten() {
            let terminal = &tree.definitions[id];
            if !is_terminal_name(&terminal.name) || grammar.unreached.binary_search(&id).is_ok() {
                continue;
            }
            for node in terminal.nodes() {
                builder.build(cx, node)?;
            }
            let rule = cx.grammar.declare(&terminal.name, Some(terminal.name_span.clone()));
            cx.grammar.define(rule, builder.exprs[terminal.body]);
            builder.named[id] = Some(cx.grammar.reference(rule));
        }
        Ok(builder)
    }

    /// The expression of a node that has been built.
    pub fn expr(&self, node: SyntaxId) -> Expr {
        self.exprs[node]
    }

    /// Builds `node`, whose parts have been built.
    pub fn build(&mut self, cx: &mut Context<'_>, node: SyntaxId) -> Result<Expr, Diagnostic> {
        cx.interrupt.check()?;
        let tree = &self.rules.tree;
        let span = &tree.nodes[node].span;
        self.exprs[node] = match self.rules.targets[node] {
            Some(target) => self.named[target].ok_or_else(|| {
                invalid_use(&tree.definition_of(node).name, &tree.definitions[target].name, span)
            })?,
            None => {
                self.translate(cx, &tree.nodes[node]).map_err(|error| error.at(span.clone()))?
            }
        };
        Ok(self.exprs[node])
    }

    fn translate(&self, cx: &mut Context<'_>, node: &SyntaxNode) -> Result<Expr, Diagnostic> {
        let allowance = cx.allowance();
        let grammar = &mut cx.grammar;
        let parts = node.kind.parts().iter().map(|&part| self.exprs[part]);
        Ok(match &node.kind {
            SyntaxKind::Text(text) => grammar.text(text),
            SyntaxKind::Chars(set) => grammar.chars(set),
            SyntaxKind::Pattern { pattern, flags } => {
                translate_pattern(cx, &with_flags(pattern, flags), &node.span)?
            }
            SyntaxKind::Imported(terminal) => {
                translate_pattern(cx, terminal.llguidance_pattern(), &node.span)?
            }
            SyntaxKind::Substrings(chunks) => substrings(cx, chunks)?,
            SyntaxKind::Sequence(_) | SyntaxKind::Attributed { .. } => grammar.seq(parts),
            SyntaxKind::Choice(_) => grammar.alt(parts),
            SyntaxKind::Repeat { item, bounds } => {
                grammar.repeat(self.exprs[*item], bounds.min, bounds.max)
            }
            SyntaxKind::Intersection(_) => {
                let mut common = Dfa::any();
                for part in parts {
                    common = common.and(&Dfa::from_expr(grammar, part, allowance)?, allowance)?;
                }
                common.to_expr(grammar)
            }
            SyntaxKind::Complement(operand) => {
                Dfa::from_expr(grammar, self.exprs[*operand], allowance)?.not().to_expr(grammar)
            }
            _ => return Err(opaque_in_terminal(&node.span)),
        })
    }
}

/// Translates a pattern in Rust's syntax, or failing that in Python's. Its anchors hold at its ends.
pub(super) fn translate_pattern(
    cx: &mut Context<'_>,
    pattern: &str,
    span: &Span,
) -> Result<Expr, Diagnostic> {
    let allowance = cx.allowance();
    let regex = match Regex::parse_as_rust(pattern, allowance) {
        Some(regex) => regex,
        None => {
            let regex = Regex::parse(pattern, RegexDialect::Python, allowance)?;
            check_looks_inside(&regex, span)?;
            regex
        }
    };
    if regex.has_lazy_quantifier() {
        let message = "llguidance reads a lazy quantifier such as `*?` as a greedy one";
        let help = "to end at the first match, write a rule such as `name[lazy]: /pattern/`";
        cx.warnings.push(
            Diagnostic::new(Code::AmbiguousDialect, message).at(span.clone()).with_help(help),
        );
    }
    regex.to_expr(&mut cx.grammar, allowance)
}

/// Any run of neighbouring `chunks`, the empty one too.
fn substrings(cx: &mut Context<'_>, chunks: &[String]) -> Result<Expr, Diagnostic> {
    let mut graph = Graph { edges: Vec::new(), accepting: vec![0] };
    for (before, chunk) in (0..).zip(chunks) {
        let label = cx.grammar.text(chunk);
        graph.edges.extend([(0, label, before + 1), (before, label, before + 1)]);
        graph.accepting.push(before + 1);
    }
    let runs = cx.grammar.graph(graph);
    Ok(Dfa::from_expr(&cx.grammar, runs, cx.allowance())?.to_expr(&mut cx.grammar))
}
