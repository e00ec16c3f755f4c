//! Joins the parts of a terminal into one Python pattern, as Lark does.
//!
//! The order of alternatives decides where a match ends, so it has to be Lark's: by the greatest
//! length of a match, then by the least, then by the length of the pattern as Lark spells it.

use super::is_terminal;
use super::literal::flagged;
use crate::Diagnostic;
use crate::frontend::Context;
use crate::frontend::rules::names::Resolved;
use crate::frontend::rules::syntax::{Kind, TermId};
use crate::frontend::rules::{Span, syntax_error};
use crate::regular::{Budget, Dialect, Regex, escape};
use std::cmp::Reverse;
use std::mem::take;

/// A part of a terminal.
#[derive(Clone, Default)]
pub(super) struct Fragment {
    pub pattern: String,
    /// The least and the greatest length of a match.
    min: u64,
    max: u64,
    /// The length of Lark's spelling of the pattern, and how many flags it keeps beside that.
    length: usize,
    flags: usize,
    /// The place of a pattern whose `|` is in no group, and so would take in its neighbours.
    bare_bar: Option<Span>,
}

/// The fragment of each definition that is a terminal.
pub(super) fn named(cx: &mut Context<'_>, rules: &Resolved) -> Result<Vec<Fragment>, Diagnostic> {
    /// Terminals that name each other twice can double in size at every step.
    const BYTES_PER_STATE: usize = 16;
    let (definitions, terms) = (&rules.syntax.definitions, &rules.syntax.terms);
    let mut named: Vec<Option<Fragment>> = vec![None; definitions.len()];
    let mut fragments = vec![Fragment::default(); terms.len()];
    let mut bytes_left = cx.options.limits.states.saturating_mul(BYTES_PER_STATE);
    let mut joined_bars = Vec::new();
    let order = rules.components().into_iter().flatten();
    for index in order.filter(|&index| is_terminal(&definitions[index].name)) {
        let definition = &definitions[index];
        for id in definition.terms.clone() {
            cx.interrupt.check()?;
            let (kind, span) = (&terms[id].kind, &terms[id].span);
            let part = |&part: &TermId| take(&mut fragments[part]);
            let mut parts: Vec<_> = kind.parts().iter().map(part).collect();
            fragments[id] = match (rules.target(id), kind) {
                (Some(target), _) => named[target]
                    .clone()
                    .ok_or_else(|| misplaced(&definition.name, &definitions[target].name, span))?,
                (_, Kind::Seq(_)) if parts.len() == 1 => parts.remove(0),
                (_, Kind::Seq(_)) => {
                    joined_bars.extend(parts.iter().filter_map(|part| part.bare_bar.clone()));
                    Fragment::sequence(&parts)
                }
                (_, Kind::Alt(_)) => Fragment::choice(parts),
                (_, &Kind::Repeat(_, min, max)) => parts[0].repeated(min, max),
                _ => Fragment::leaf(kind, span, cx.budget())?,
            };
            bytes_left = bytes_left.checked_sub(fragments[id].pattern.len()).ok_or_else(|| {
                let message = format!("the terminal `{}` is too large", definition.name);
                Diagnostic::new("pattern-too-large", message).at(definition.span.clone())
            })?;
        }
        named[index] = Some(take(&mut fragments[definition.body()]));
    }
    joined_bars.sort_by_key(|span| span.start);
    joined_bars.dedup();
    cx.warnings.extend(joined_bars.into_iter().map(|span| {
        let message = "Lark joins a terminal's parts as text, so this `|` takes in its neighbours";
        let help = "put the alternatives in a group: `/(a|b)/`";
        Diagnostic::new("ambiguous-dialect", message).at(span).with_help(help)
    }));
    Ok(named.into_iter().map(Option::unwrap_or_default).collect())
}

fn misplaced(terminal: &str, name: &str, span: &Span) -> Diagnostic {
    let message = match is_terminal(name) {
        true => format!("the terminal `{terminal}` is recursive"),
        false => format!("a terminal or `%ignore` cannot use the rule `{name}`"),
    };
    let help = "only rules, whose names are in lower case, may recurse or use other rules";
    Diagnostic::new("invalid-terminal", message).at(span.clone()).with_help(help)
}

impl Fragment {
    pub fn leaf(kind: &Kind, span: &Span, budget: Budget<'_>) -> Result<Self, Diagnostic> {
        let (pattern, length, flags) = match kind {
            Kind::Text(text) => {
                let (pattern, width) = (escape(text), text.chars().count() as u64);
                let length = pattern.chars().count();
                return Ok(Self { pattern, min: width, max: width, length, ..Self::default() });
            }
            Kind::Chars(set) => {
                let ranges =
                    set.ranges().iter().map(|(low, high)| format!(r"\U{low:08X}-\U{high:08X}"));
                (format!("[{}]", ranges.collect::<String>()), "[a-z]".len(), 0)
            }
            Kind::Pattern(pattern, flags) => {
                (flagged(pattern, flags), pattern.chars().count(), flags.len())
            }
            Kind::Imported(entry) => (entry.pattern.to_owned(), entry.length, 0),
            _ => return Err(syntax_error(span.clone(), "only a rule can hold a token or `%json`")),
        };
        let regex = Regex::parse(&pattern, Dialect::Python, budget);
        let (min, max) = regex.map_err(|error| error.at(span.clone()))?.widths();
        let bare_bar = Regex::has_bare_bar(&pattern, Dialect::Python, budget).then(|| span.clone());
        Ok(Self { pattern, min, max, length, flags, bare_bar })
    }

    /// The length of Lark's spelling inside a larger pattern, where each flag is a group.
    fn inner_length(&self) -> usize {
        self.length.saturating_add(self.flags * "(?i:)".len())
    }

    fn sequence(parts: &[Self]) -> Self {
        Self {
            pattern: parts.iter().map(|part| part.pattern.as_str()).collect(),
            min: parts.iter().map(|part| part.min).fold(0, u64::saturating_add),
            max: parts.iter().map(|part| part.max).fold(0, u64::saturating_add),
            length: parts.iter().map(Self::inner_length).fold(0, usize::saturating_add),
            ..Self::default()
        }
    }

    fn choice(mut parts: Vec<Self>) -> Self {
        parts.sort_by_key(|part| Reverse((part.max, part.min, part.length)));
        let patterns: Vec<_> = parts.iter().map(|part| part.pattern.as_str()).collect();
        let signs = "(?:)".len() + parts.len() - 1;
        Self {
            pattern: format!("(?:{})", patterns.join("|")),
            min: parts.iter().map(|part| part.min).min().unwrap_or(0),
            max: parts.iter().map(|part| part.max).max().unwrap_or(0),
            length: parts.iter().map(Self::inner_length).fold(signs, usize::saturating_add),
            ..Self::default()
        }
    }

    fn repeated(&self, min: u64, max: Option<u64>) -> Self {
        let quantifier = match (min, max) {
            (0, Some(1)) => "?".to_owned(),
            (0, None) => "*".to_owned(),
            (1, None) => "+".to_owned(),
            (_, None) => format!("{{{min},}}"),
            (_, Some(max)) if max == min => format!("{{{min}}}"),
            (_, Some(max)) => format!("{{{min},{max}}}"),
        };
        Self {
            pattern: format!("(?:{}){quantifier}", self.pattern),
            min: self.min.saturating_mul(min),
            max: self.max.saturating_mul(max.unwrap_or(u64::MAX)),
            length: self.inner_length().saturating_add("(?:)".len() + quantifier.len()),
            flags: self.flags,
            bare_bar: None,
        }
    }
}
