//! Terms and paths in words, for rule names, snapshots and diffs.
//!
//! These words are for people. They are the same whatever notation a model writes in, and they show
//! a constant as the schema has it.

use super::algebra::{Algebra, Result, Scalars, Term, TermKind, Type, ValueCase};
use crate::base::grammar::Bounds;
use sgc_spec::json::{ValueKind, quote};

/// How many levels of a member's term are searched for the constant that names its branch. A branch
/// whose constant lies deeper goes without that name.
const TAG_DEPTH: usize = 3;

/// A case in words, such as `string(format date, length >= 1)`. They say nothing about items or
/// members, and do not mention that the scalars in the sorted list `unmentioned` are left out.
pub fn describe_case(algebra: &Algebra<'_>, case: &ValueCase, unmentioned: &[ValueKind]) -> String {
    let mut name = case.kind.name();
    let mut facts = Vec::new();
    for &literal in &case.literals {
        match &*algebra.node(literal) {
            TermKind::Integer if literal.is_positive() => name = "integer",
            TermKind::Among(excluded) => {
                let shown = excluded.iter().filter(|v| unmentioned.binary_search(v).is_err());
                facts.extend(shown.map(|value| format!("not {value}")));
            }
            _ => facts.extend(describe_literal(algebra, literal)),
        }
    }
    facts.sort();
    if let Some(size) = describe_size(case.size) {
        let measure = if case.kind == Type::String { "length" } else { "size" };
        facts.push(format!("{measure} {size}"));
    }
    if facts.is_empty() { name.to_owned() } else { format!("{name}({})", facts.join(", ")) }
}

/// A literal in words, unless it is about a size, an item or a member.
fn describe_literal(algebra: &Algebra<'_>, literal: Term) -> Option<String> {
    let not = negation(literal);
    let words = match &*algebra.node(literal) {
        TermKind::Integer => format!("{not}an integer"),
        TermKind::Above { limit, or_equal } => match (literal.is_positive(), or_equal) {
            (true, true) => format!(">= {limit}"),
            (true, false) => format!("> {limit}"),
            (false, true) => format!("< {limit}"),
            (false, false) => format!("<= {limit}"),
        },
        TermKind::MultipleOf(step) => format!("{not}multiple of {step}"),
        TermKind::Matches(pattern, _) => format!("{not}pattern {}", quote(pattern)),
        TermKind::Format(format) => format!("{not}format {format}"),
        TermKind::Opaque(pattern) => format!("{not}unenforced pattern {}", quote(pattern)),
        TermKind::Unique => format!("{not}unique"),
        _ => return None,
    };
    Some(words)
}

/// What goes before the words for a literal's atom.
pub fn negation(literal: Term) -> &'static str {
    if literal.is_positive() { "" } else { "not " }
}

/// Bounds in words, such as `2 to 5`, unless they bound nothing.
pub fn describe_size(size: Bounds) -> Option<String> {
    match (size.min, size.max) {
        (0, None) => None,
        (min, None) => Some(format!(">= {min}")),
        (0, Some(max)) => Some(format!("<= {max}")),
        (min, Some(max)) if min == max => Some(format!("{min}")),
        (min, Some(max)) => Some(format!("{min} to {max}")),
    }
}

/// Each constant and case of a term in words, such as `"a"`, `integer(> 0)` and `object(cat)`. They
/// say nothing about items or members.
pub fn describe_alternatives(algebra: &mut Algebra<'_>, term: Term) -> Result<Vec<String>> {
    let mut words = Vec::new();
    for kind in Type::ALL {
        let formula = algebra.project(term, kind)?;
        let branches = if kind.is_scalar() { vec![formula] } else { algebra.branches(formula)? };
        for &branch in &branches {
            let suffix = branch_suffix(algebra, branch, branches.len());
            for case in algebra.cases(branch, kind)?.iter() {
                if kind.is_scalar()
                    && let Scalars::Listed(values) = &*algebra.scalars(case)?
                {
                    words.extend(values.iter().map(ValueKind::to_string));
                } else {
                    words.push(describe_case(algebra, case, &[]) + &suffix);
                }
            }
        }
    }
    words.dedup();
    Ok(words)
}

/// What follows a name to tell one of `branch_count` branches from the others, such as `(cat)` for
/// the one whose `kind` is `"cat"`. It is empty for an only branch, and for one with no constant.
pub fn branch_suffix(algebra: &Algebra<'_>, branch: Term, branch_count: usize) -> String {
    if branch_count < 2 {
        return String::new();
    }
    for part in algebra.conjuncts(branch) {
        if let TermKind::Member(_, values) = *algebra.node(part)
            && part.is_positive()
            && let Some([constant]) = algebra.constants(values, TAG_DEPTH).as_deref()
        {
            return match constant {
                ValueKind::String(text) if is_plain_word(text) => format!("({text})"),
                _ => format!("({constant})"),
            };
        }
    }
    String::new()
}

/// `path.key`, with the key in quotes unless it is a plain word.
pub fn child_path(path: &str, key: &str) -> String {
    if is_plain_word(key) { format!("{path}.{key}") } else { format!("{path}.{}", quote(key)) }
}

fn is_plain_word(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|c| c.is_alphanumeric() || "_-$@".contains(c))
}
