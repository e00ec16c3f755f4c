//! Writes a terminal that has llguidance's `max_tokens`.
//!
//! A token that lies wholly inside the terminal counts as one. Any other counts as its bytes there,
//! so the count is never too low.

use crate::base::Diagnostic;
use crate::base::grammar::{Expr, Graph, RangeSet};
use crate::frontend::context::Context;
use crate::frontend::regular::Dfa;
use sgc_runtime::Vocabulary;
use std::collections::BTreeMap;

/// From how many states tokens count as one. Each takes a pass over the vocabulary. The states are
/// numbered breadth first, so these are the ones nearest to the start.
const MAX_STATES_WITH_TOKENS: u32 = 32;

/// The `texts` that take at most `limit` tokens.
pub(super) fn write(cx: &mut Context<'_>, texts: &Dfa, limit: u64) -> Result<Expr, Diagnostic> {
    let mut graph = Graph::default();
    for from in 0..texts.states() as u32 {
        cx.interrupt.check()?;
        for (chars, to) in texts.edges(from) {
            graph.edges.push((from, cx.grammar.ticked_bytes(chars), *to));
        }
        if let Some(vocabulary) = cx.vocabulary.filter(|_| from < MAX_STATES_WITH_TOKENS) {
            for (to, ids) in tokens_by_target(vocabulary, texts, from) {
                let token = cx.grammar.tokens(RangeSet::of_values(ids));
                graph.edges.push((from, cx.grammar.tick(token), to));
            }
        }
        if texts.is_accepting(from) {
            graph.accepting.push(from);
        }
    }
    let body = cx.grammar.graph(graph);
    Ok(cx.grammar.counted(body, 0, Some(limit)))
}

/// The tokens of several bytes that lead from the state `from` to each other.
fn tokens_by_target(vocabulary: &Vocabulary, texts: &Dfa, from: u32) -> BTreeMap<u32, Vec<u32>> {
    let mut by_target = BTreeMap::<_, Vec<_>>::new();
    for id in (0..vocabulary.len() as u32).filter(|id| !vocabulary.end_tokens().contains(id)) {
        if let Some(bytes) = vocabulary.token_bytes(id).filter(|bytes| bytes.len() > 1)
            && let Ok(text) = str::from_utf8(bytes)
            && let Some(to) = text.chars().try_fold(from, |state, symbol| texts.step(state, symbol))
        {
            by_target.entry(to).or_default().push(id);
        }
    }
    by_target
}
