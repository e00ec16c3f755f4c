//! Translates the rules of GBNF or EBNF, one expression for each node.
//!
//! The grammar form has every operator of these languages but the difference `A - B`. That is
//! worked out on finite automata, so neither operand may be recursive. A rule is translated after
//! the rules that it names, so both operands are complete by then.

use super::analysis::{check_rules_end, recursion_groups, unused_endless_rule, unused_rule};
use super::tokens::translate_token;
use crate::base::grammar::{Expr, RuleId};
use crate::base::{Code, Diagnostic, IdVec};
use crate::frontend::context::Context;
use crate::frontend::regular::{Dfa, Regex, RegexDialect};
use crate::frontend::syntax::Span;
use crate::frontend::syntax::ebnf::{EbnfRules, JSON_STRING_FLAG};
use crate::frontend::syntax::names::ResolvedRules;
use crate::frontend::syntax::tree::{
    DefinitionId, RuleDefinition, SyntaxId, SyntaxKind, SyntaxNode,
};
use rustc_hash::FxHashMap;

pub(super) fn translate(cx: &mut Context<'_>, parsed: &EbnfRules) -> Result<Expr, Diagnostic> {
    let rules = &parsed.rules;
    let unreached = rules.unreached(&[parsed.start]);
    let excused = if parsed.is_stated_gbnf { &unreached[..] } else { &[] };
    let endless = check_rules_end(rules, excused)?;
    let definitions = &rules.tree.definitions;
    let newest: FxHashMap<_, _> =
        definitions.enumerate().map(|(id, rule)| (&rule.name, id)).collect();
    for id in unreached {
        let rule = &definitions[id];
        cx.warnings.push(if newest[&rule.name] != id {
            replaced_rule(rule)
        } else if endless.binary_search(&id).is_ok() {
            unused_endless_rule(rule)
        } else {
            unused_rule(rule)
        });
    }
    let mut translator = EbnfTranslator::new(cx, rules);
    for group in recursion_groups(rules) {
        translator.translate_group(&group)?;
    }
    let start = translator.declared[parsed.start];
    Ok(cx.grammar.reference(start))
}

struct EbnfTranslator<'a, 'c> {
    cx: &'a mut Context<'c>,
    rules: &'a ResolvedRules,
    /// The rule of the grammar form that each definition becomes.
    declared: IdVec<DefinitionId, RuleId>,
    is_defined: IdVec<DefinitionId, bool>,
    /// The expression of each node that has been translated.
    exprs: IdVec<SyntaxId, Expr>,
    /// Whether a node, or any of its parts, names a rule that leads back to the node's own.
    is_recursive: IdVec<SyntaxId, bool>,
    /// Whether a rule has the name of XGrammar's macro for a pattern.
    has_regex_rule: bool,
}

impl<'a, 'c> EbnfTranslator<'a, 'c> {
    fn new(cx: &'a mut Context<'c>, rules: &'a ResolvedRules) -> Self {
        let tree = &rules.tree;
        let mut declared = IdVec::default();
        for definition in tree.definitions.iter() {
            declared.push(cx.grammar.declare(&definition.name, Some(tree.whole_span(definition))));
        }
        Self {
            cx,
            rules,
            declared,
            is_defined: IdVec::filled(false, tree.definitions.len()),
            exprs: IdVec::filled(Expr::NEVER, tree.nodes.len()),
            is_recursive: IdVec::filled(false, tree.nodes.len()),
            has_regex_rule: tree.definitions.iter().any(|rule| rule.name == "Regex"),
        }
    }

    /// Translates definitions that lead to each other. Any other that they name is defined already.
    fn translate_group(&mut self, group: &[DefinitionId]) -> Result<(), Diagnostic> {
        let definitions = &self.rules.tree.definitions;
        for node in group.iter().flat_map(|&id| definitions[id].nodes()) {
            self.cx.interrupt.check()?;
            self.is_recursive[node] = self.leads_back(node);
            self.exprs[node] = self.translate_node(node)?;
        }
        for &id in group {
            self.cx.grammar.define(self.declared[id], self.exprs[definitions[id].body]);
            self.is_defined[id] = true;
        }
        Ok(())
    }

    fn leads_back(&self, node: SyntaxId) -> bool {
        if let Some(target) = self.rules.targets[node] {
            return !self.is_defined[target];
        }
        self.rules.tree.nodes[node].kind.parts().iter().any(|&part| self.is_recursive[part])
    }

    fn translate_node(&mut self, node: SyntaxId) -> Result<Expr, Diagnostic> {
        let grammar = &mut self.cx.grammar;
        if let Some(target) = self.rules.targets[node] {
            return Ok(grammar.reference(self.declared[target]));
        }
        let SyntaxNode { kind, span } = &self.rules.tree.nodes[node];
        let parts = kind.parts().iter().map(|&part| self.exprs[part]);
        Ok(match kind {
            SyntaxKind::Text(text) => grammar.text(text),
            SyntaxKind::Chars(set) => grammar.chars(set),
            SyntaxKind::Token(token) => translate_token(self.cx, token, span)?,
            SyntaxKind::Sequence(_) => grammar.seq(parts),
            SyntaxKind::Choice(_) => grammar.alt(parts),
            SyntaxKind::Repeat { item, bounds } => {
                grammar.repeat(self.exprs[*item], bounds.min, bounds.max)
            }
            SyntaxKind::Difference { kept, removed } => self.difference(*kept, *removed, span)?,
            SyntaxKind::Pattern { pattern, flags } => {
                self.pattern(pattern, flags).map_err(|error| error.at(span.clone()))?
            }
            SyntaxKind::Name(_) => unreachable!("every name has a target"),
            SyntaxKind::Imported(_)
            | SyntaxKind::Schema(_)
            | SyntaxKind::TemplateCall { .. }
            | SyntaxKind::Intersection(_)
            | SyntaxKind::Complement(_)
            | SyntaxKind::Substrings(_)
            | SyntaxKind::Attributed { .. } => unreachable!("only Lark has this kind of node"),
        })
    }

    fn pattern(&mut self, pattern: &str, flags: &str) -> Result<Expr, Diagnostic> {
        if self.has_regex_rule {
            let message = "this could be XGrammar's macro, or the rule `Regex` before a group";
            let error = Diagnostic::new(Code::UnsupportedConstruct, message);
            return Err(error.with_help("for the rule, put a space before the bracket"));
        }
        let allowance = self.cx.allowance();
        let parse = |pattern| Regex::parse(pattern, RegexDialect::Common, allowance);
        let mut texts = parse(pattern)?.whole(allowance)?;
        if flags == JSON_STRING_FLAG {
            texts = texts.and(&parse(r#"[^"\\\x00-\x1F]*"#)?.whole(allowance)?, allowance)?;
        }
        if texts.is_empty() {
            return Err(Diagnostic::new(Code::Unsatisfiable, "no text matches this pattern"));
        }
        Ok(texts.to_expr(&mut self.cx.grammar))
    }

    fn difference(
        &mut self,
        kept: SyntaxId,
        removed: SyntaxId,
        span: &Span,
    ) -> Result<Expr, Diagnostic> {
        if self.is_recursive[kept] || self.is_recursive[removed] {
            return Err(recursive_operand(span));
        }
        match self.subtract(self.exprs[kept], self.exprs[removed]) {
            Ok(remainder) if remainder.is_empty() => {
                let message = "this matches nothing: the right of `-` takes away all of the left";
                Err(Diagnostic::new(Code::EmptyDifference, message).at(span.clone()))
            }
            Ok(remainder) => Ok(remainder.to_expr(&mut self.cx.grammar)),
            Err(error) if error.kind() == Code::NotRegular => Err(recursive_operand(span)),
            Err(error) => Err(error.at(span.clone())),
        }
    }

    fn subtract(&self, kept: Expr, removed: Expr) -> Result<Dfa, Diagnostic> {
        let allowance = self.cx.allowance();
        let kept = Dfa::from_expr(&self.cx.grammar, kept, allowance)?;
        let removed = Dfa::from_expr(&self.cx.grammar, removed, allowance)?;
        kept.minus(&removed, allowance)
    }
}

fn replaced_rule(rule: &RuleDefinition) -> Diagnostic {
    let message = format!(
        "the rule `{}` is defined again below, and only its last definition counts",
        rule.name
    );
    Diagnostic::new(Code::DuplicateRule, message)
        .at(rule.name_span.clone())
        .with_help("join the two with `|`, or remove this one")
}

fn recursive_operand(span: &Span) -> Diagnostic {
    let message = "`A - B` needs regular operands, but one of these is recursive";
    Diagnostic::new(Code::NotRegular, message)
        .at(span.clone())
        .with_help("write the operands with repetition instead of recursion")
}
