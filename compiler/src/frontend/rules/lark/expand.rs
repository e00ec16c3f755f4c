//! Turns Lark's statements into plain rules, with one definition for each name.
//!
//! `%override` replaces a definition, and `%extend` adds an alternative to it. Each distinct use of
//! a template becomes a rule of its own. Everything that `%ignore` lists becomes one rule,
//! [`IGNORE_RULE`], which is then put after every terminal in the other rules. For example:
//!
//! ```text
//! start: two{"a"}              start: two{"a"}
//! two{x}: x x          =>      two{"a"}: ("a" %ignore) ("a" %ignore)
//! %ignore " "                  IGNORED.1: " "
//!                              %ignore: (IGNORED.1)*
//! ```

use super::is_terminal_name;
use crate::base::{Allowance, Code, Diagnostic, Id};
use crate::frontend::syntax::Span;
use crate::frontend::syntax::errors::{duplicate_rule, syntax_error, undefined_rule};
use crate::frontend::syntax::lark::{LarkDialect, LarkStatements, StatementKind};
use crate::frontend::syntax::tree::{DefinitionId, SyntaxId, SyntaxKind, SyntaxNode, SyntaxTree};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::VecDeque;

/// The rule for any run of ignored text. No name in a source can clash with it.
pub(crate) const IGNORE_RULE: &str = "%ignore";

/// The longest name of a template's instance. A template that passes itself ever larger arguments
/// reaches this after a few hundred instances, which stops it long before the limit on states would.
const MAX_INSTANCE_NAME_BYTES: usize = 1_000;

/// How many nodes an instance counts as, besides its own, against the limit on states. It stands
/// for the instance's name, which takes memory even when the body is tiny.
const NODES_PER_INSTANCE: usize = 100;

pub(super) fn expand(
    text: &str,
    statements: &LarkStatements,
    allowance: Allowance<'_>,
) -> Result<SyntaxTree, Diagnostic> {
    let heads = &statements.heads;
    let mut expander = StatementExpander {
        text,
        statements,
        by_name: group_by_name(text, statements)?,
        ignore_statements: heads
            .ids()
            .filter(|&id| heads[id].kind == StatementKind::Ignore)
            .collect(),
        instance_names: FxHashSet::default(),
        pending: VecDeque::new(),
        output: SyntaxTree::default(),
    };
    expander.queue_plain_rules();
    while let Some(rule) = expander.pending.pop_front() {
        allowance.interrupt.check()?;
        expander.check_template_size(&rule, allowance.limits.states)?;
        expander.write_rule(rule)?;
    }
    expander.write_ignore_rule()?;
    Ok(expander.output)
}

/// The statements that together define one name.
struct NameStatements {
    /// The statement that defines or imports the name, or the last that overrides it.
    base: DefinitionId,
    /// The statements that extend `base`, in the order written.
    extensions: Vec<DefinitionId>,
}

impl NameStatements {
    fn new(base: DefinitionId) -> Self {
        Self { base, extensions: Vec::new() }
    }

    fn newest(&self) -> DefinitionId {
        self.extensions.last().copied().unwrap_or(self.base)
    }
}

/// Fails if a name is defined twice, or is overridden or extended before it is defined.
fn group_by_name<'a>(
    text: &str,
    statements: &'a LarkStatements,
) -> Result<FxHashMap<&'a str, NameStatements>, Diagnostic> {
    let LarkStatements { tree, heads, .. } = statements;
    // Lark reads the imports first, wherever they stand.
    let mut order: Vec<_> = heads.ids().collect();
    order.sort_by_key(|&id| heads[id].kind != StatementKind::Import);
    let mut by_name = FxHashMap::<&str, NameStatements>::default();
    for id in order {
        let name = tree.definitions[id].name.as_str();
        let span = &tree.definitions[id].name_span;
        match (heads[id].kind, by_name.get_mut(name)) {
            (StatementKind::Ignore, _) => {}
            (StatementKind::Define | StatementKind::Import, None)
            | (StatementKind::Override, Some(_)) => {
                by_name.insert(name, NameStatements::new(id));
            }
            (StatementKind::Extend, Some(earlier)) => earlier.extensions.push(id),
            (StatementKind::Import, Some(earlier)) if is_same_import(tree, earlier.base, id) => {}
            (StatementKind::Define | StatementKind::Import, Some(earlier)) => {
                let earlier_span = &tree.definitions[earlier.newest()].name_span;
                return Err(duplicate_rule(name, text, earlier_span, span));
            }
            (StatementKind::Override | StatementKind::Extend, None) => {
                return Err(undefined_rule(name, span, tree.names()));
            }
        }
    }
    Ok(by_name)
}

fn is_same_import(tree: &SyntaxTree, first: DefinitionId, second: DefinitionId) -> bool {
    let body = |id: DefinitionId| &tree.nodes[tree.definitions[id].body].kind;
    match (body(first), body(second)) {
        (SyntaxKind::Imported(first), SyntaxKind::Imported(second)) => first == second,
        _ => false,
    }
}

/// A rule that has still to be written to the output.
struct PendingRule<'a> {
    name: String,
    /// The name of the rule or template that it is made from.
    source_name: &'a str,
    /// Empty unless it is an instance of a template. Each is a name or a literal.
    arguments: Vec<SyntaxNode>,
}

/// Whether a body belongs to a rule or a terminal. Ignored text cannot stand inside a terminal.
#[derive(Clone, Copy, PartialEq, Eq)]
enum BodyOwner {
    Rule,
    Terminal,
}

/// The nodes of the output that one node of a statement became.
#[derive(Clone, Copy)]
struct CopiedNode {
    bare: SyntaxId,
    /// The copy followed by ignored text, or just the copy where none may follow.
    with_ignored: SyntaxId,
}

struct StatementExpander<'a> {
    text: &'a str,
    statements: &'a LarkStatements,
    by_name: FxHashMap<&'a str, NameStatements>,
    ignore_statements: Vec<DefinitionId>,
    /// The instances of templates that have been written or queued.
    instance_names: FxHashSet<String>,
    pending: VecDeque<PendingRule<'a>>,
    output: SyntaxTree,
}

impl<'a> StatementExpander<'a> {
    /// Queues every rule and terminal that is not a template, in the order written.
    fn queue_plain_rules(&mut self) {
        for (id, definition) in self.statements.tree.definitions.enumerate() {
            let name = definition.name.as_str();
            if self.base_of(name) == Some(id) && !self.statements.heads[id].is_template() {
                self.pending.push_back(PendingRule {
                    name: name.to_owned(),
                    source_name: name,
                    arguments: Vec::new(),
                });
            }
        }
    }

    fn base_of(&self, name: &str) -> Option<DefinitionId> {
        Some(self.by_name.get(name)?.base)
    }

    /// Where the name of the rule or template that `rule` is made from is written.
    fn name_span(&self, rule: &PendingRule<'_>) -> Span {
        let base = self.by_name[rule.source_name].base;
        self.statements.tree.definitions[base].name_span.clone()
    }

    fn check_template_size(&self, rule: &PendingRule<'_>, limit: usize) -> Result<(), Diagnostic> {
        let is_instance = !rule.arguments.is_empty();
        let size = self.output.nodes.len() + self.instance_names.len() * NODES_PER_INSTANCE;
        if is_instance && (rule.name.len() > MAX_INSTANCE_NAME_BYTES || size > limit) {
            let template = rule.source_name;
            let message = format!("the template `{template}` expands without end, or too far");
            return Err(Diagnostic::new(Code::TemplateTooLarge, message).at(self.name_span(rule)));
        }
        Ok(())
    }

    fn write_rule(&mut self, rule: PendingRule<'a>) -> Result<(), Diagnostic> {
        let span = self.name_span(&rule);
        let owner =
            if is_terminal_name(rule.source_name) { BodyOwner::Terminal } else { BodyOwner::Rule };
        let base = self.by_name[rule.source_name].base;
        let extensions = self.by_name[rule.source_name].extensions.clone();
        // Lark puts each extension before the alternatives that the name had.
        let mut branches = Vec::new();
        for &extension in extensions.iter().rev() {
            branches.push(self.copy_body(extension, &rule.arguments, owner)?);
        }
        let base_body = self.copy_body(base, &rule.arguments, owner)?;
        if !branches.is_empty() {
            match &self.output.nodes[base_body].kind {
                // A terminal's own alternatives are ordered together with those that extend it.
                SyntaxKind::Choice(own_branches) if owner == BodyOwner::Terminal => {
                    branches.extend(own_branches);
                    self.output.nodes.as_mut_vec().pop();
                }
                _ => branches.push(base_body),
            }
            self.output.push(SyntaxKind::Choice(branches), span.clone());
        }
        self.output.define(rule.name, span);
        Ok(())
    }

    /// Writes [`IGNORE_RULE`], if anything is ignored.
    fn write_ignore_rule(&mut self) -> Result<(), Diagnostic> {
        let Some(&first) = self.ignore_statements.first() else { return Ok(()) };
        let ignored_names = match self.statements.dialect {
            LarkDialect::Plain => self.ignored_terminal_of_each_statement()?,
            LarkDialect::Llguidance => self.ignored_terminal_of_each_scope()?,
        };
        let span = &self.statements.tree.definitions[first].name_span;
        let branches = ignored_names.into_iter().map(|name| self.output.nodes.push(name)).collect();
        let any_ignored = self.output.push(SyntaxKind::Choice(branches), span.clone());
        self.output.push(SyntaxKind::star(any_ignored), span.clone());
        self.output.define(IGNORE_RULE.to_owned(), span.clone());
        Ok(())
    }

    /// An `%ignore` of anything but a terminal's name gets a terminal of its own.
    fn ignored_terminal_of_each_statement(&mut self) -> Result<Vec<SyntaxNode>, Diagnostic> {
        let tree = &self.statements.tree;
        let mut ignored_names = Vec::new();
        for statement in self.ignore_statements.clone() {
            let body = &tree.nodes[tree.definitions[statement].body];
            let name = match &body.kind {
                SyntaxKind::Name(name) if is_terminal_name(name) => name.clone(),
                _ => {
                    let name = format!("IGNORED.{}", ignored_names.len() + 1);
                    self.copy_body(statement, &[], BodyOwner::Terminal)?;
                    self.output.define(name.clone(), body.span.clone());
                    name
                }
            };
            ignored_names
                .push(SyntaxNode { kind: SyntaxKind::Name(name), span: body.span.clone() });
        }
        Ok(ignored_names)
    }

    /// llguidance joins all that one grammar ignores into one terminal.
    fn ignored_terminal_of_each_scope(&mut self) -> Result<Vec<SyntaxNode>, Diagnostic> {
        let LarkStatements { tree, heads, .. } = self.statements;
        let mut ignored_names = Vec::new();
        let statements = self.ignore_statements.clone();
        for of_scope in statements.chunk_by(|&a, &b| heads[a].scope == heads[b].scope) {
            let mut branches = Vec::new();
            for &statement in of_scope {
                branches.push(self.copy_body(statement, &[], BodyOwner::Terminal)?);
            }
            let name = format!("IGNORED.{}", ignored_names.len() + 1);
            let span = &tree.definitions[of_scope[0]].name_span;
            self.output.push(SyntaxKind::Choice(branches), span.clone());
            self.output.define(name.clone(), span.clone());
            ignored_names.push(SyntaxNode { kind: SyntaxKind::Name(name), span: span.clone() });
        }
        Ok(ignored_names)
    }

    /// Copies the body of `statement` to the output, with `arguments` in place of its parameters.
    fn copy_body(
        &mut self,
        statement: DefinitionId,
        arguments: &[SyntaxNode],
        owner: BodyOwner,
    ) -> Result<SyntaxId, Diagnostic> {
        let LarkStatements { tree, heads, .. } = self.statements;
        let definition = &tree.definitions[statement];
        let mut copies: Vec<CopiedNode> = Vec::new();
        let inside_terminals = tree.inside_compound_terminals(definition);
        for id in definition.nodes() {
            let copy_of = |part: SyntaxId| copies[part.index() - definition.first_node.index()];
            let mut node = tree.nodes[id].clone();
            match &mut node.kind {
                SyntaxKind::Sequence(parts)
                | SyntaxKind::Choice(parts)
                | SyntaxKind::Intersection(parts)
                | SyntaxKind::Attributed { parts, .. } => {
                    *parts = parts.iter().map(|&part| copy_of(part).with_ignored).collect();
                }
                SyntaxKind::Repeat { item, .. } | SyntaxKind::Complement(item) => {
                    *item = copy_of(*item).with_ignored
                }
                SyntaxKind::Name(name) => {
                    let mut bindings = heads[statement].parameters.iter().zip(arguments);
                    match bindings.find(|(parameter, _)| *parameter == name) {
                        Some((_, argument)) => node = argument.clone(),
                        None => self.check_not_a_template(name, &node.span)?,
                    }
                }
                SyntaxKind::TemplateCall { template, arguments: written } => {
                    let value_of = |&id: &SyntaxId| self.output.nodes[copy_of(id).bare].clone();
                    let values = written.iter().map(value_of).collect();
                    node.kind = SyntaxKind::Name(self.instantiate(template, values, &node.span)?);
                }
                _ => {}
            }
            let owner = if inside_terminals.contains(&id) { BodyOwner::Terminal } else { owner };
            copies.push(self.push_copy(node, owner));
        }
        Ok(self.output.newest_node())
    }

    /// Adds `node` to the output. A terminal in a rule is followed by any ignored text.
    fn push_copy(&mut self, node: SyntaxNode, owner: BodyOwner) -> CopiedNode {
        let is_terminal = match &node.kind {
            SyntaxKind::Name(name) => is_terminal_name(name),
            kind => kind.is_literal() || kind.is_compound_terminal(),
        };
        let span = node.span.clone();
        let bare = self.output.nodes.push(node);
        if !is_terminal || owner == BodyOwner::Terminal || self.ignore_statements.is_empty() {
            return CopiedNode { bare, with_ignored: bare };
        }
        let ignored = self.output.push(SyntaxKind::Name(IGNORE_RULE.to_owned()), span.clone());
        let with_ignored = self.output.push(SyntaxKind::Sequence(vec![bare, ignored]), span);
        CopiedNode { bare, with_ignored }
    }

    fn check_not_a_template(&self, name: &str, span: &Span) -> Result<(), Diagnostic> {
        if let Some(base) = self.base_of(name)
            && self.statements.heads[base].is_template()
        {
            let message = format!("the template `{name}` needs arguments");
            return Err(syntax_error(span.clone(), message));
        }
        Ok(())
    }

    /// The name of the rule that `template` makes with `arguments`, which is queued if it is new.
    fn instantiate(
        &mut self,
        template: &str,
        arguments: Vec<SyntaxNode>,
        span: &Span,
    ) -> Result<String, Diagnostic> {
        let LarkStatements { tree, heads, .. } = self.statements;
        let Some(base) = self.base_of(template) else {
            return Err(undefined_rule(template, span, tree.names()));
        };
        let wanted = heads[base].parameters.len();
        if wanted != arguments.len() {
            let message = format!("`{template}` takes {wanted} arguments, not {}", arguments.len());
            return Err(syntax_error(span.clone(), message));
        }
        let mut labels = Vec::new();
        for SyntaxNode { kind, span } in &arguments {
            labels.push(match kind {
                SyntaxKind::Name(name) => name.as_str(),
                _ if kind.is_literal() => &self.text[span.clone()],
                _ => {
                    let message = "an argument must be a name or a literal";
                    return Err(syntax_error(span.clone(), message));
                }
            });
        }
        let name = format!("{template}{{{}}}", labels.join(", "));
        if self.instance_names.insert(name.clone()) {
            let source_name = &tree.definitions[base].name;
            self.pending.push_back(PendingRule { name: name.clone(), source_name, arguments });
        }
        Ok(name)
    }
}
