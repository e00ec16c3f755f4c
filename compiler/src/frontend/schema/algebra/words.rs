//! Cases and paths in words, for rule names, snapshots and diffs.

use super::{Algebra, Case, Node, Result, Scalars, Term, Type};
use crate::grammar::Bounds;
use crate::json::{Kind, quote};

/// A condition that nests deeper than this is not put in words.
const CONDITION_DEPTH: usize = 4;

impl Algebra<'_> {
    /// A case in words, such as `string(format date, length >= 1)`. It does not mention
    /// that the strings of `named` are left out, nor anything about items or members.
    pub fn describe(&self, case: &Case, named: Term) -> String {
        let mut facts = Vec::new();
        let mut name = case.kind.name();
        for &literal in &case.literals {
            let not = if literal.is_positive() { "" } else { "not " };
            facts.push(match &*self.node(literal) {
                Node::Integer if literal.is_positive() => {
                    name = "integer";
                    continue;
                }
                Node::Integer => "not an integer".to_owned(),
                Node::Above { limit, or_equal } => match (literal.is_positive(), or_equal) {
                    (true, true) => format!(">= {limit}"),
                    (true, false) => format!("> {limit}"),
                    (false, true) => format!("< {limit}"),
                    (false, false) => format!("<= {limit}"),
                },
                Node::MultipleOf(step) => format!("{not}multiple of {step}"),
                Node::Matches(pattern, _) => format!("{not}pattern {}", quote(pattern)),
                Node::Format(format) => format!("{not}format {format}"),
                Node::Opaque(pattern) => format!("{not}unenforced pattern {}", quote(pattern)),
                Node::Unique => format!("{not}unique"),
                Node::Among(values) => {
                    let named = self.listed(named).unwrap_or_default();
                    let shown = values.iter().filter(|value| named.binary_search(value).is_err());
                    facts.extend(shown.map(|value| format!("not {value}")));
                    continue;
                }
                _ => continue,
            });
        }
        facts.sort();
        let measure = if case.kind == Type::String { "length" } else { "size" };
        facts.extend(size_label(case.size).map(|size| format!("{measure} {size}")));
        if facts.is_empty() { name.to_owned() } else { format!("{name}({})", facts.join(", ")) }
    }

    /// The constants and cases of a term, without anything about items or members.
    pub fn outline(&mut self, term: Term) -> Result<Vec<String>> {
        let mut words = Vec::new();
        for kind in Type::ALL {
            let formula = self.project(term, kind)?;
            let branches = if kind.is_scalar() { vec![formula] } else { self.branches(formula)? };
            for &branch in &branches {
                let tag = self.tag(branch).filter(|_| branches.len() > 1);
                let tag = tag.map_or_else(String::new, |tag| format!("({tag})"));
                for case in self.cases(branch, kind)?.iter() {
                    match kind.is_scalar().then(|| self.scalars(case)).transpose()?.as_deref() {
                        Some(Scalars::Listed(values)) => {
                            words.extend(values.iter().map(|v| v.to_string()))
                        }
                        _ => words.push(self.describe(case, Term::FALSE) + &tag),
                    }
                }
            }
        }
        words.dedup();
        Ok(words)
    }

    /// Each conjunct of a layout's formula, if all of them are short and about keys and scalars.
    pub fn describe_conditions(&mut self, formula: Term) -> Result<Option<Vec<String>>> {
        let conditions = self.conjuncts(formula).into_iter();
        conditions.map(|condition| self.describe_condition(condition, CONDITION_DEPTH)).collect()
    }

    fn describe_condition(&mut self, condition: Term, depth: usize) -> Result<Option<String>> {
        self.spend(1)?;
        let (node, positive) = (self.node(condition), condition.is_positive());
        let not = if positive { "" } else { "not " };
        Ok(match &*node {
            Node::Has(key) => Some(format!("{not}has {}", quote(key))),
            Node::Member(key, value) => {
                self.in_full(*value)?.map(|words| format!("{not}({}?: {words})", quote(key)))
            }
            Node::Misses { from: 0, of, most } => {
                let count = if positive { "at most" } else { "more than" };
                self.in_full(!*of)?.map(|words| format!("{count} {most} of ({words})"))
            }
            Node::And(parts) | Node::Or(parts) if depth > 0 => {
                let each =
                    parts.iter().map(|p| self.describe_condition(p.signed(positive), depth - 1));
                let joint =
                    if matches!(*node, Node::And(_)) == positive { " and " } else { " or " };
                let words =
                    each.collect::<Result<Option<Vec<_>>>>()?.map(|words| words.join(joint));
                words.map(
                    |words| if depth == CONDITION_DEPTH { words } else { format!("({words})") },
                )
            }
            _ => None,
        })
    }

    /// The outline of a term, if that says all of it.
    fn in_full(&mut self, term: Term) -> Result<Option<String>> {
        for kind in [Type::Array, Type::Object] {
            if self.project(term, kind)?.positive() != Term::TRUE {
                return Ok(None);
            }
        }
        match self.outline(term) {
            Err(error) if error.code() == "pattern-too-large" => Ok(None),
            words => Ok(Some(words?.join(" | "))),
        }
    }

    /// The constant that tells a branch from its siblings, if it has one.
    pub fn tag(&self, branch: Term) -> Option<String> {
        self.conjuncts(branch).into_iter().find_map(|part| {
            let Node::Member(_, value) = *self.node(part) else { return None };
            match &self.constants(value, 3).filter(|_| part.is_positive())?[..] {
                [Kind::String(text)] => Some(child_path("", text)[1..].to_owned()),
                [other] => Some(other.to_string()),
                _ => None,
            }
        })
    }
}

/// `path.key`, with the key in quotes unless it is a plain word.
pub fn child_path(path: &str, key: &str) -> String {
    let is_word = !key.is_empty() && key.chars().all(|c| c.is_alphanumeric() || "_-$@".contains(c));
    if is_word { format!("{path}.{key}") } else { format!("{path}.{}", quote(key)) }
}

/// Bounds in words, unless they bound nothing.
pub fn size_label(size: Bounds) -> Option<String> {
    Some(match (size.min, size.max) {
        (0, None) => return None,
        (min, None) => format!(">= {min}"),
        (0, Some(max)) => format!("<= {max}"),
        (min, Some(max)) if min == max => format!("{min}"),
        (min, Some(max)) => format!("{min} to {max}"),
    })
}
