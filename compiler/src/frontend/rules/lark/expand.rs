//! Turns Lark's statements into plain rules.
//!
//! `%override` and `%extend` are applied, each use of a template becomes a rule of its own, and
//! `%ignore` becomes the rule [`IGNORE`], named after every terminal that a rule uses.

use super::is_terminal;
use super::read::{Mode, Statements};
use crate::Diagnostic;
use crate::frontend::Context;
use crate::frontend::rules::names::{duplicate, undefined};
use crate::frontend::rules::syntax::{Kind, Syntax, Term, TermId};
use crate::frontend::rules::{Span, syntax_error};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::VecDeque;

/// Any run of ignored terminals. No name in a source can clash with it.
pub(super) const IGNORE: &str = "%ignore";

/// A rule still to be written out.
struct Instance<'a> {
    name: String,
    /// The rule or template that it is made from.
    of: &'a str,
    arguments: Vec<Term>,
}

struct Expander<'a> {
    text: &'a str,
    source: &'a Statements,
    /// The statements that make up each name: one, and those that extend it.
    parts: FxHashMap<&'a str, Vec<usize>>,
    ignores: bool,
    out: Syntax,
    pending: VecDeque<Instance<'a>>,
    instances: FxHashSet<String>,
}

pub(super) fn expand(
    cx: &Context<'_>,
    text: &str,
    source: &Statements,
) -> Result<Syntax, Diagnostic> {
    let statements = 0..source.heads.len();
    let ignored: Vec<_> = statements.filter(|&at| source.heads[at].mode == Mode::Ignore).collect();
    let mut expander = Expander {
        text,
        source,
        parts: FxHashMap::default(),
        ignores: !ignored.is_empty(),
        out: Syntax::default(),
        pending: VecDeque::new(),
        instances: FxHashSet::default(),
    };
    expander.gather()?;
    while let Some(instance) = expander.pending.pop_front() {
        cx.interrupt.check()?;
        expander.write(instance, cx.options.limits.states)?;
    }
    expander.write_ignored(&ignored)?;
    Ok(expander.out)
}

impl<'a> Expander<'a> {
    fn gather(&mut self) -> Result<(), Diagnostic> {
        let (definitions, heads) = (&self.source.syntax.definitions, &self.source.heads);
        // Lark reads the imports first, wherever they stand.
        let mut order: Vec<_> = (0..heads.len()).collect();
        order.sort_by_key(|&at| heads[at].mode != Mode::Import);
        for at in order {
            let (name, span) = (definitions[at].name.as_str(), &definitions[at].span);
            match (heads[at].mode, self.parts.get_mut(name)) {
                (Mode::Ignore, _) => {}
                (Mode::Define | Mode::Import, None) => _ = self.parts.insert(name, vec![at]),
                (Mode::Override, Some(parts)) => *parts = vec![at],
                (Mode::Extend, Some(parts)) => parts.insert(0, at),
                (Mode::Import, Some(parts)) if self.source.same_import(parts[0], at) => {}
                (_, Some(parts)) => {
                    return Err(duplicate(name, self.text, &definitions[parts[0]].span, span));
                }
                (_, None) => return Err(undefined(name, span, self.names())),
            }
        }
        for (at, definition) in definitions.iter().enumerate() {
            let of = definition.name.as_str();
            let is_base = self.parts.get(of).is_some_and(|parts| parts.last() == Some(&at));
            if is_base && heads[at].parameters.is_empty() {
                self.pending.push_back(Instance { name: of.to_owned(), of, arguments: Vec::new() });
            }
        }
        Ok(())
    }

    fn names(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.source.syntax.definitions.iter().map(|definition| definition.name.as_str())
    }

    /// The statement that first defines `name`, or last overrides it.
    fn base(&self, name: &str) -> Option<usize> {
        self.parts.get(name)?.last().copied()
    }

    fn write(&mut self, instance: Instance<'a>, limit: usize) -> Result<(), Diagnostic> {
        /// A template that passes itself ever larger arguments soon has a name this long.
        const LONGEST_NAME: usize = 1_000;
        let parts = self.parts[instance.of].clone();
        let span = self.source.syntax.definitions[parts[parts.len() - 1]].span.clone();
        let size = self.out.terms.len() + self.instances.len() * LONGEST_NAME / 10;
        if !instance.arguments.is_empty() && (instance.name.len() > LONGEST_NAME || size > limit) {
            let message = format!("the template `{}` expands without end, or too far", instance.of);
            return Err(Diagnostic::new("template-too-large", message).at(span));
        }
        let in_rule = !is_terminal(instance.of);
        let bodies = parts.iter().map(|&at| self.copy(at, &instance.arguments, in_rule));
        let mut bodies: Vec<_> = bodies.collect::<Result<_, _>>()?;
        if bodies.len() > 1 {
            // A terminal's own alternatives are ordered together with those that extend it.
            if !in_rule
                && let Some(term) = self.out.terms.pop_if(|t| matches!(t.kind, Kind::Alt(_)))
            {
                bodies.pop();
                bodies.extend(term.kind.parts());
            }
            self.out.push(Kind::Alt(bodies), span.clone());
        }
        self.out.define(instance.name, span);
        Ok(())
    }

    /// Makes a terminal of each `%ignore` that is more than a name, and the rule that repeats them.
    fn write_ignored(&mut self, statements: &[usize]) -> Result<(), Diagnostic> {
        let (source, mut names) = (&self.source.syntax, Vec::new());
        for &at in statements {
            let definition = &source.definitions[at];
            names.push(match source.terms[definition.body()].clone() {
                Term { kind: Kind::Name(name), span } if is_terminal(&name) => (name, span),
                Term { span, .. } => {
                    self.copy(at, &[], false)?;
                    let name = format!("IGNORED.{}", names.len() + 1);
                    self.out.define(name.clone(), span.clone());
                    (name, span)
                }
            });
        }
        if let Some(span) = statements.first().map(|&at| source.definitions[at].span.clone()) {
            let names = names.into_iter().map(|(name, span)| self.out.push(Kind::Name(name), span));
            let names = names.collect();
            let any = self.out.push(Kind::Alt(names), span.clone());
            self.out.push(Kind::Repeat(any, 0, None), span.clone());
            self.out.define(IGNORE.to_owned(), span);
        }
        Ok(())
    }

    /// Copies the body of a statement, with `arguments` for its parameters.
    fn copy(&mut self, at: usize, arguments: &[Term], in_rule: bool) -> Result<TermId, Diagnostic> {
        let source = self.source;
        let (terms, parameters) =
            (&source.syntax.definitions[at].terms, &source.heads[at].parameters);
        // For each term, its copy, and that with the ignored text after it.
        let mut copies: Vec<(TermId, TermId)> = Vec::with_capacity(terms.len());
        for term in &source.syntax.terms[terms.clone()] {
            let copied = |part: &TermId| copies[part - terms.start].1;
            let Term { mut kind, mut span } = term.clone();
            match &mut kind {
                Kind::Seq(parts) | Kind::Alt(parts) => *parts = parts.iter().map(copied).collect(),
                Kind::Repeat(part, ..) => *part = copied(part),
                Kind::Name(name) => {
                    if let Some((_, argument)) =
                        parameters.iter().zip(arguments).find(|p| p.0 == name)
                    {
                        Term { kind, span } = argument.clone();
                    } else if self
                        .base(name)
                        .is_some_and(|at| !source.heads[at].parameters.is_empty())
                    {
                        return Err(syntax_error(
                            span,
                            format!("the template `{name}` needs arguments"),
                        ));
                    }
                }
                Kind::Call(name, parts) => {
                    let value =
                        |part: &TermId| self.out.terms[copies[part - terms.start].0].clone();
                    let values = parts.iter().map(value).collect();
                    kind = Kind::Name(self.instantiate(name, values, &span)?);
                }
                _ => {}
            }
            let is_token = match &kind {
                Kind::Name(name) => is_terminal(name),
                Kind::Seq(_) | Kind::Alt(_) | Kind::Repeat(..) => false,
                _ => true,
            };
            let bare = self.out.push(kind, span.clone());
            let mut whole = bare;
            if is_token && in_rule && self.ignores {
                let ignored = self.out.push(Kind::Name(IGNORE.to_owned()), span.clone());
                whole = self.out.push(Kind::Seq(vec![bare, ignored]), span);
            }
            copies.push((bare, whole));
        }
        Ok(self.out.terms.len() - 1)
    }

    /// The name of the rule that a template makes with these arguments.
    fn instantiate(
        &mut self,
        template: &str,
        arguments: Vec<Term>,
        span: &Span,
    ) -> Result<String, Diagnostic> {
        let at = self.base(template).ok_or_else(|| undefined(template, span, self.names()))?;
        let wanted = self.source.heads[at].parameters.len();
        if wanted != arguments.len() {
            let message = format!("`{template}` takes {wanted} arguments, not {}", arguments.len());
            return Err(syntax_error(span.clone(), message));
        }
        let label = |argument: &Term| match &argument.kind {
            Kind::Name(name) => Ok(name.clone()),
            Kind::Seq(_) | Kind::Alt(_) | Kind::Repeat(..) => {
                Err(syntax_error(argument.span.clone(), "an argument must be a name or a literal"))
            }
            _ => Ok(self.text[argument.span.clone()].to_owned()),
        };
        let labels: Vec<_> = arguments.iter().map(label).collect::<Result<_, _>>()?;
        let name = format!("{template}{{{}}}", labels.join(", "));
        if self.instances.insert(name.clone()) {
            let of = &self.source.syntax.definitions[at].name;
            self.pending.push_back(Instance { name: name.clone(), of, arguments });
        }
        Ok(name)
    }
}
