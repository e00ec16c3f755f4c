//! Joins the parts of a terminal into one Python pattern, as Lark does.
//!
//! Python takes the first alternative that matches, so their order decides where a match ends, and
//! it has to be Lark's order. Lark sorts them by the greatest length of a match, then by the least,
//! and then by the length of the pattern as Lark spells it, each from high to low. So the terminal
//! `"a" | "ab"` becomes `(?:ab|a)`.

use super::is_terminal_name;
use crate::base::grammar::Bounds;
use crate::base::{Allowance, Code, Diagnostic, IdVec};
use crate::frontend::context::Context;
use crate::frontend::regular::{Regex, RegexDialect, escape};
use crate::frontend::rules::analysis::recursion_groups;
use crate::frontend::syntax::Span;
use crate::frontend::syntax::errors::syntax_error;
use crate::frontend::syntax::lark::with_flags;
use crate::frontend::syntax::names::ResolvedRules;
use crate::frontend::syntax::tree::{
    DefinitionId, RuleDefinition, SyntaxId, SyntaxKind, SyntaxNode,
};
use std::cmp::Reverse;
use std::mem::take;

/// How many bytes of patterns may be built for each state that the limits allow. Terminals that
/// each name the last one twice double in size at every step, so the text needs a bound of its own.
/// A state seldom takes more than a few bytes to write.
const PATTERN_BYTES_PER_STATE: usize = 16;

/// The pattern of each definition that is a terminal. Those of the rules are empty.
pub(super) fn terminal_patterns(
    cx: &mut Context<'_>,
    rules: &ResolvedRules,
) -> Result<IdVec<DefinitionId, String>, Diagnostic> {
    let definitions = &rules.tree.definitions;
    let mut joiner = FragmentJoiner {
        rules,
        allowance: cx.allowance(),
        of_terminal: IdVec::filled(None, definitions.len()),
        of_node: IdVec::filled(PatternFragment::default(), rules.tree.nodes.len()),
        bytes_left: cx.options.limits.states.saturating_mul(PATTERN_BYTES_PER_STATE),
        joined_bars: Vec::new(),
    };
    for id in recursion_groups(rules).into_iter().flatten() {
        if is_terminal_name(&definitions[id].name) {
            joiner.of_terminal[id] = Some(joiner.join_terminal(&definitions[id])?);
        }
    }
    let FragmentJoiner { of_terminal, mut joined_bars, .. } = joiner;
    joined_bars.sort_by_key(|span| span.start);
    joined_bars.dedup();
    cx.warnings.extend(joined_bars.into_iter().map(bar_takes_in_neighbours));
    let fragments = of_terminal.into_vec().into_iter();
    Ok(fragments.map(|fragment| fragment.unwrap_or_default().pattern).collect())
}

/// The pattern that matches what a literal does.
pub(super) fn literal_pattern(literal: &SyntaxNode) -> Result<String, Diagnostic> {
    match &literal.kind {
        SyntaxKind::Text(text) => Ok(escape(text)),
        SyntaxKind::Chars(set) => {
            let ranges =
                set.ranges().iter().map(|(low, high)| format!(r"\U{low:08X}-\U{high:08X}"));
            Ok(format!("[{}]", ranges.collect::<String>()))
        }
        SyntaxKind::Pattern { pattern, flags } => Ok(with_flags(pattern, flags)),
        SyntaxKind::Imported(terminal) => Ok(terminal.pattern.to_owned()),
        _ => Err(opaque_in_terminal(&literal.span)),
    }
}

pub(super) fn opaque_in_terminal(span: &Span) -> Diagnostic {
    syntax_error(span.clone(), "only a rule can hold a token or `%json`")
}

struct FragmentJoiner<'a> {
    rules: &'a ResolvedRules,
    allowance: Allowance<'a>,
    /// The fragment of each terminal that has been joined. A terminal is joined after those that it
    /// names, so one that is named and missing here is recursive.
    of_terminal: IdVec<DefinitionId, Option<PatternFragment>>,
    /// The fragment of each node, until the node that uses it takes it.
    of_node: IdVec<SyntaxId, PatternFragment>,
    bytes_left: usize,
    /// The patterns with a bare `|` that have been put into a sequence.
    joined_bars: Vec<Span>,
}

impl FragmentJoiner<'_> {
    fn join_terminal(&mut self, terminal: &RuleDefinition) -> Result<PatternFragment, Diagnostic> {
        for node in terminal.nodes() {
            self.allowance.interrupt.check()?;
            let fragment = self.join_node(node, terminal)?;
            if fragment.pattern.len() > self.bytes_left {
                let message = format!("the terminal `{}` is too large", terminal.name);
                let error = Diagnostic::new(Code::PatternTooLarge, message);
                return Err(error.at(terminal.name_span.clone()));
            }
            self.bytes_left -= fragment.pattern.len();
            self.of_node[node] = fragment;
        }
        Ok(take(&mut self.of_node[terminal.body]))
    }

    fn join_node(
        &mut self,
        id: SyntaxId,
        terminal: &RuleDefinition,
    ) -> Result<PatternFragment, Diagnostic> {
        let tree = &self.rules.tree;
        let node = &tree.nodes[id];
        if let Some(target) = self.rules.targets[id] {
            let used_name = &tree.definitions[target].name;
            let fragment = self.of_terminal[target].clone();
            return fragment.ok_or_else(|| invalid_use(&terminal.name, used_name, &node.span));
        }
        let mut parts: Vec<_> =
            node.kind.parts().iter().map(|&part| take(&mut self.of_node[part])).collect();
        Ok(match node.kind {
            SyntaxKind::Sequence(_) if parts.len() == 1 => parts.remove(0),
            SyntaxKind::Sequence(_) => {
                self.joined_bars.extend(parts.iter().filter_map(|part| part.bare_bar.clone()));
                PatternFragment::sequence(&parts)
            }
            SyntaxKind::Choice(_) => PatternFragment::choice(parts),
            SyntaxKind::Repeat { bounds, .. } => parts[0].repeated(bounds),
            _ => PatternFragment::literal(node, self.allowance)?,
        })
    }
}

/// The error for a terminal that names a rule, or that leads back to itself.
pub(super) fn invalid_use(terminal: &str, used_name: &str, span: &Span) -> Diagnostic {
    let message = if is_terminal_name(used_name) {
        format!("the terminal `{terminal}` is recursive")
    } else {
        format!("a terminal or `%ignore` cannot use the rule `{used_name}`")
    };
    let help = "only rules, whose names are in lower case, may recurse or use other rules";
    Diagnostic::new(Code::InvalidTerminal, message).at(span.clone()).with_help(help)
}

fn bar_takes_in_neighbours(pattern: Span) -> Diagnostic {
    let message = "Lark joins a terminal's parts as text, so this `|` takes in its neighbours";
    let help = "put the alternatives in a group: `/(a|b)/`";
    Diagnostic::new(Code::AmbiguousDialect, message).at(pattern).with_help(help)
}

/// A terminal or a part of one, with the measures that Lark sorts alternatives by.
#[derive(Clone, Default)]
struct PatternFragment {
    pattern: String,
    /// The characters in the shortest match.
    min_width: u64,
    /// The characters in the longest match, or `u64::MAX` if there is no longest.
    max_width: u64,
    /// The length of the pattern as Lark spells it.
    lark_length: usize,
    /// How many flags Lark keeps beside its spelling of the pattern.
    flag_count: usize,
    /// The place of the pattern, if it has a `|` that is in no group. Lark adds no brackets when it
    /// joins a sequence, so `/a|b/ "c"` becomes `a|bc`.
    bare_bar: Option<Span>,
}

impl PatternFragment {
    fn literal(node: &SyntaxNode, allowance: Allowance<'_>) -> Result<Self, Diagnostic> {
        let mut fragment = Self { pattern: literal_pattern(node)?, ..Self::default() };
        match &node.kind {
            SyntaxKind::Text(text) => {
                fragment.lark_length = fragment.pattern.chars().count();
                fragment.min_width = text.chars().count() as u64;
                fragment.max_width = fragment.min_width;
                return Ok(fragment);
            }
            SyntaxKind::Pattern { pattern, flags } => {
                fragment.lark_length = pattern.chars().count();
                fragment.flag_count = flags.len();
            }
            SyntaxKind::Imported(terminal) => fragment.lark_length = terminal.lark_length,
            // What is left is a range of characters.
            _ => fragment.lark_length = "[a-z]".len(),
        }
        let pattern = &fragment.pattern;
        let regex = Regex::parse(pattern, RegexDialect::Python, allowance)
            .map_err(|error| error.at(node.span.clone()))?;
        // Finding a bare `|` takes a second parse, which most patterns can be spared.
        if pattern.contains('|') && Regex::has_bare_bar(pattern, RegexDialect::Python, allowance) {
            fragment.bare_bar = Some(node.span.clone());
        }
        (fragment.min_width, fragment.max_width) = regex.widths();
        Ok(fragment)
    }

    /// The length of Lark's spelling inside a larger pattern, where each flag becomes a group.
    fn nested_length(&self) -> usize {
        self.lark_length.saturating_add(self.flag_count * "(?i:)".len())
    }

    fn sequence(parts: &[Self]) -> Self {
        let mut whole = Self::default();
        for part in parts {
            whole.pattern += &part.pattern;
            whole.min_width = whole.min_width.saturating_add(part.min_width);
            whole.max_width = whole.max_width.saturating_add(part.max_width);
            whole.lark_length = whole.lark_length.saturating_add(part.nested_length());
        }
        whole
    }

    fn choice(mut branches: Vec<Self>) -> Self {
        branches.sort_by_key(|part| Reverse((part.max_width, part.min_width, part.lark_length)));
        let patterns: Vec<_> = branches.iter().map(|branch| branch.pattern.as_str()).collect();
        let bar_count = branches.len() - 1;
        let punctuation_length = "(?:)".len() + bar_count;
        let lengths = branches.iter().map(Self::nested_length);
        Self {
            pattern: format!("(?:{})", patterns.join("|")),
            min_width: branches.iter().map(|branch| branch.min_width).min().unwrap_or(0),
            max_width: branches.iter().map(|branch| branch.max_width).max().unwrap_or(0),
            lark_length: lengths.fold(punctuation_length, usize::saturating_add),
            flag_count: 0,
            bare_bar: None,
        }
    }

    fn repeated(&self, Bounds { min, max }: Bounds) -> Self {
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
            min_width: self.min_width.saturating_mul(min),
            max_width: self.max_width.saturating_mul(max.unwrap_or(u64::MAX)),
            lark_length: self.nested_length().saturating_add("(?:)".len() + quantifier.len()),
            flag_count: self.flag_count,
            bare_bar: None,
        }
    }
}
