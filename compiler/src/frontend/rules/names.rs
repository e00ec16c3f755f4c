//! Resolves the names of a [`Syntax`] and checks its rules, in time linear in its size.
//!
//! A rule that is defined twice, never defined or never ending is an error. One that the start
//! rule cannot reach is a warning.

use super::Span;
use super::syntax::{Kind, Syntax, TermId};
use crate::Diagnostic;
use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use rustc_hash::FxHashMap;

/// A syntax tree in which every name has exactly one definition.
pub(super) struct Resolved {
    pub syntax: Syntax,
    /// For each term that is a name, the index of its definition.
    targets: Vec<Option<usize>>,
}

impl Resolved {
    pub fn new(syntax: Syntax, text: &str) -> Result<Self, Diagnostic> {
        let mut indices = FxHashMap::default();
        for (index, definition) in syntax.definitions.iter().enumerate() {
            if let Some(first) = indices.insert(definition.name.as_str(), index) {
                let first = &syntax.definitions[first].span;
                return Err(duplicate(&definition.name, text, first, &definition.span));
            }
        }
        let resolve = |name: &str, span: &Span| {
            let defined = syntax.definitions.iter().map(|definition| definition.name.as_str());
            indices.get(name).copied().ok_or_else(|| undefined(name, span, defined))
        };
        let targets = syntax.terms.iter().map(|term| match &term.kind {
            Kind::Name(name) => resolve(name, &term.span).map(Some),
            _ => Ok(None),
        });
        let targets = targets.collect::<Result<_, _>>()?;
        Ok(Self { syntax, targets })
    }

    /// The definition that `term` names, if it is a name.
    pub fn target(&self, term: TermId) -> Option<usize> {
        self.targets[term]
    }

    /// The definitions that the body of `definition` names.
    pub fn callees(&self, definition: usize) -> impl Iterator<Item = usize> {
        self.targets[self.syntax.definitions[definition].terms.clone()].iter().flatten().copied()
    }

    /// The definitions in groups that lead to each other, each after the groups that it names.
    pub fn components(&self) -> Vec<Vec<usize>> {
        let mut graph = DiGraph::<(), (), usize>::default();
        self.syntax.definitions.iter().for_each(|_| _ = graph.add_node(()));
        for caller in 0..self.syntax.definitions.len() {
            graph.extend_with_edges(self.callees(caller).map(|callee| (caller, callee)));
        }
        let indices =
            |nodes: Vec<NodeIndex<usize>>| nodes.into_iter().map(NodeIndex::index).collect();
        kosaraju_scc(&graph).into_iter().map(indices).collect()
    }

    /// The definition called `name`, or an error that says why one is needed.
    pub fn start(&self, name: &str) -> Result<usize, Diagnostic> {
        self.syntax.find(name).ok_or_else(|| {
            let message = format!("the grammar has no rule named `{name}` to start from");
            let error = Diagnostic::new("no-start-rule", message);
            match self.top().map(|top| &self.syntax.definitions[top]) {
                Some(top) => error
                    .at(top.span.clone())
                    .with_help(format!("rename `{}` to `{name}`", top.name)),
                None => error.at(0..0),
            }
        })
    }

    /// The rule that reads as the top one: the first, unless one that no other uses reaches more.
    pub fn top(&self) -> Option<usize> {
        /// Each candidate costs a walk over the grammar.
        const CANDIDATES: usize = 64;
        let count = self.syntax.definitions.len();
        let mut used = vec![false; count];
        for caller in 0..count {
            self.callees(caller).for_each(|callee| used[callee] |= callee != caller);
        }
        let candidates = (0..count).filter(|&index| index == 0 || !used[index]).take(CANDIDATES);
        candidates.min_by_key(|&index| self.unreached(&[index]).len())
    }

    /// The definitions that none of `roots` leads to.
    pub fn unreached(&self, roots: &[usize]) -> Vec<usize> {
        let mut reached = vec![false; self.syntax.definitions.len()];
        let mut pending = roots.to_vec();
        while let Some(definition) = pending.pop() {
            if !std::mem::replace(&mut reached[definition], true) {
                pending.extend(self.callees(definition));
            }
        }
        (0..reached.len()).filter(|&index| !reached[index]).collect()
    }

    /// The warning for a definition that is never reached.
    pub fn unused(&self, definition: usize) -> Diagnostic {
        let definition = &self.syntax.definitions[definition];
        let message = format!("the rule `{}` is never used", definition.name);
        Diagnostic::new("unused-rule", message).at(definition.span.clone())
    }

    /// Fails if some rule has no finite match.
    pub fn check_endings(&self) -> Result<(), Diagnostic> {
        let (ends, definitions) = (self.matchable(|_| None), &self.syntax.definitions);
        let Some(mut term) = definitions.iter().map(|d| d.body()).find(|&body| !ends[body]) else {
            return Ok(());
        };
        // A term that never ends has an operand that never ends, so following those comes round
        // to a rule that is at fault itself, not merely a user of one.
        let mut seen = vec![false; definitions.len()];
        loop {
            if let Some(index) = self.targets[term]
                && std::mem::replace(&mut seen[index], true)
            {
                let name = &definitions[index].name;
                let message = format!("the rule `{name}` never ends: every match needs another");
                let error = Diagnostic::new("never-ending-rule", message);
                let help = format!("add an alternative that does not lead back to `{name}`");
                return Err(error.at(definitions[index].span.clone()).with_help(help));
            }
            term = self.operands(term).find(|&operand| !ends[operand]).unwrap_or(term);
        }
    }

    /// The parts of `term`, or the body of the rule that it names.
    pub fn operands(&self, term: TermId) -> impl Iterator<Item = TermId> {
        let body = self.targets[term].map(|index| self.syntax.definitions[index].body());
        self.syntax.terms[term].kind.parts().iter().copied().chain(body)
    }

    /// Which terms have a finite match, where `given` says so outright for some of them.
    pub fn matchable(&self, given: impl Fn(TermId) -> Option<bool>) -> Vec<bool> {
        let terms = &self.syntax.terms;
        let mut users = vec![Vec::new(); terms.len()];
        let mut missing = Vec::with_capacity(terms.len());
        for (id, term) in terms.iter().enumerate() {
            self.operands(id).for_each(|operand| users[operand].push(id));
            missing.push(match (given(id), &term.kind) {
                (Some(true), _) | (None, Kind::Repeat(_, 0, _)) => 0,
                (Some(false), _) => usize::MAX,
                (None, Kind::Alt(_)) => 1,
                _ => self.operands(id).count(),
            });
        }
        let mut ready: Vec<_> = (0..terms.len()).filter(|&id| missing[id] == 0).collect();
        while let Some(id) = ready.pop() {
            for &user in &users[id] {
                if missing[user] == 1 {
                    ready.push(user);
                }
                missing[user] = missing[user].saturating_sub(1);
            }
        }
        missing.into_iter().map(|missing| missing == 0).collect()
    }
}

pub(super) fn duplicate(name: &str, text: &str, first: &Span, second: &Span) -> Diagnostic {
    let line = text[..first.start].matches('\n').count() + 1;
    let message = format!("the rule `{name}` is defined twice, first on line {line}");
    let error = Diagnostic::new("duplicate-rule", message).at(second.clone());
    error.with_help("join the two with `|`, or rename one")
}

pub(super) fn undefined<'a>(
    name: &str,
    span: &Span,
    defined: impl Iterator<Item = &'a str>,
) -> Diagnostic {
    let message = format!("the rule `{name}` is not defined");
    let help = match nearest(name, defined) {
        Some(nearest) => format!("did you mean `{nearest}`?"),
        None => "define it, or put it in quotes to match it as text".to_owned(),
    };
    Diagnostic::new("undefined-rule", message).at(span.clone()).with_help(help)
}

/// The name that `wanted` is most likely a slip for.
pub(super) fn nearest<'a>(wanted: &str, names: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    /// Edit distance is quadratic, and no one mistypes a longer name.
    const LONGEST: usize = 200;
    let wanted = wanted.to_lowercase();
    let allowed = wanted.chars().count().div_ceil(3);
    let close = names.filter(|name| name.len().max(wanted.len()) <= LONGEST);
    let scored = close.map(|name| (strsim::osa_distance(&wanted, &name.to_lowercase()), name));
    scored.min_by_key(|score| score.0).filter(|score| score.0 <= allowed).map(|score| score.1)
}
