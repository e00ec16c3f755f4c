//! Shows the rules and marks of a collection, for the few that a front end cannot put in words.

use super::gbnf;
use crate::base::grammar::RangeSet;
use crate::base::grammar::collection::{
    CollectionRules, DiagramStep, MarkedSymbol, Marking, Punctuation,
};
use sgc_runtime::Vocabulary;

/// Such as `collection{1,}[#0 required, #1 distinct]`.
pub(super) fn operator(rules: &CollectionRules) -> String {
    let mut parts = Vec::new();
    for (id, member) in rules.members.enumerate() {
        let mut words = vec![format!("#{id}")];
        if member.is_required {
            words.push("required".into());
        }
        if member.is_distinct {
            words.push("distinct".into());
        }
        if member.rank > 0 {
            words.push(format!("rank {}", member.rank));
        }
        parts.push(words.join(" "));
    }
    for &DiagramStep { from, to, slot, member, count } in &rules.diagram {
        parts.push(match member {
            Some(member) => format!("{from}->{to} slot {slot} #{member}{}", gbnf::braces(count)),
            None => format!("{from}->{to} slot {slot} empty"),
        });
    }
    format!("collection{}[{}]", gbnf::braces(rules.size), parts.join(", "))
}

/// Such as `","/#2/separator`.
pub(super) fn mark(symbol: MarkedSymbol, marking: Marking, vocabulary: &Vocabulary) -> String {
    let text = match symbol {
        MarkedSymbol::Byte(byte) => gbnf::string(&char::from(byte).to_string()),
        MarkedSymbol::Token(id) => gbnf::tokens(&RangeSet::of_values([id]), vocabulary),
    };
    let member = marking.member.map(|member| format!("/#{member}")).unwrap_or_default();
    let punctuation = match marking.punctuation {
        Some(Punctuation::Open) => "/open",
        Some(Punctuation::Separator) => "/separator",
        Some(Punctuation::Close) => "/close",
        None => "",
    };
    format!("{text}{member}{punctuation}")
}
