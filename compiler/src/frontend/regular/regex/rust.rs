//! Reads a pattern as Rust's regex crate does, whose classes and escapes differ from Python's.

use super::Regex;
use super::class::to_range_set;
use super::groups::MAX_NESTING;
use super::tree::RegexNode;
use crate::base::Allowance;
use crate::base::grammar::{Bounds, RangeSet};
use crate::frontend::regular::singleton;
use regex_syntax::ParserBuilder;
use regex_syntax::hir::{Class, Hir, HirKind, Look};

impl Regex {
    /// Parses `pattern`, unless that crate refuses it or it has any assertion but `^` and `$`.
    pub fn parse_as_rust(pattern: &str, allowance: Allowance) -> Option<Self> {
        let nesting = allowance.limits.nesting.min(MAX_NESTING) as u32;
        let parsed = ParserBuilder::new().nest_limit(nesting).build().parse(pattern).ok()?;
        Some(Self { root: node_of(&parsed)? })
    }

    /// Whether some quantifier prefers fewer matches.
    pub fn has_lazy_quantifier(&self) -> bool {
        self.root.has_lazy_quantifier()
    }
}

impl RegexNode {
    fn has_lazy_quantifier(&self) -> bool {
        match self {
            Self::Chars(_) | Self::Look { .. } => false,
            Self::Seq(items) | Self::Alt(items) => items.iter().any(Self::has_lazy_quantifier),
            Self::Repeat { item, lazy, .. } => *lazy || item.has_lazy_quantifier(),
        }
    }
}

fn node_of(parsed: &Hir) -> Option<RegexNode> {
    let nodes_of = |items: &[Hir]| items.iter().map(node_of).collect::<Option<Vec<_>>>();
    Some(match parsed.kind() {
        HirKind::Empty => RegexNode::Seq(Vec::new()),
        HirKind::Literal(literal) => {
            let symbols = str::from_utf8(&literal.0).ok()?.chars();
            RegexNode::Seq(symbols.map(|symbol| RegexNode::Chars(singleton(symbol))).collect())
        }
        HirKind::Class(Class::Unicode(class)) => RegexNode::Chars(to_range_set(class)),
        // The parser lets a class of bytes through only if they are all ASCII.
        HirKind::Class(Class::Bytes(class)) => {
            let ranges = class.iter().map(|range| (range.start().into(), range.end().into()));
            RegexNode::Chars(RangeSet::new(ranges))
        }
        HirKind::Look(Look::Start) => RegexNode::start(),
        HirKind::Look(Look::End) => RegexNode::end(),
        HirKind::Look(_) => return None,
        HirKind::Repetition(repetition) => RegexNode::Repeat {
            item: Box::new(node_of(&repetition.sub)?),
            bounds: Bounds::checked(repetition.min.into(), repetition.max.map(u64::from)).ok()?,
            lazy: !repetition.greedy,
        },
        HirKind::Capture(group) => node_of(&group.sub)?,
        HirKind::Concat(items) => RegexNode::Seq(nodes_of(items)?),
        HirKind::Alternation(items) => RegexNode::Alt(nodes_of(items)?),
    })
}
