//! Cases and paths in words, for rule names, snapshots and diffs.

use super::{Algebra, Case, Node, Term, Type};
use crate::grammar::Bounds;
use crate::json::{Kind, quote};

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
