//! Left-factors long chains of empty edges, which would make the subset construction quadratic.
//!
//! An object's `n` optional keys are such a chain: from each place in it, all later keys can be
//! reached. Working from the end, every so often a state is given the edges of all that it reaches,
//! with equal beginnings merged into a trie. That trie shares the one before it, and stands for
//! all later keys in every subset. No state's language changes.

use super::Meter;
use super::network::{Label, post_order};
use super::nfa::{Nfa, Step};
use crate::Diagnostic;
use rustc_hash::FxHashSet;

/// The longest chain that is left alone. The tests' random grammars have only short ones.
const LONGEST_CHAIN: u8 = if cfg!(test) { 2 } else { 16 };

pub(super) fn shorten_chains(nfa: &mut Nfa, meter: &mut Meter<'_>) -> Result<(), Diagnostic> {
    let count = nfa.state_count();
    let starts = (0..count as u32).filter(|&state| skips(nfa, state).next().is_some());
    let order = post_order(count, starts, |state| skips(nfa, state));
    let mut factoring = Factoring { nfa, spare: count };
    let mut chains = vec![0; count];
    for state in order {
        let longest = skips(factoring.nfa, state).map(|to| chains[to as usize] + 1).max();
        match longest.unwrap_or(0) {
            chain @ ..=LONGEST_CHAIN => chains[state as usize] = chain,
            _ => factoring.flatten(state, meter)?,
        }
    }
    Ok(())
}

/// The targets of the empty edges of `state`.
fn skips(nfa: &Nfa, state: u32) -> impl Iterator<Item = u32> {
    nfa.edges(state).filter_map(|(step, to)| matches!(step, Step::Empty).then_some(to))
}

struct Factoring<'a> {
    nfa: &'a mut Nfa,
    /// How many more states may be merged. Merging two loops would never end.
    spare: usize,
}

impl Factoring<'_> {
    fn flatten(&mut self, state: u32, meter: &mut Meter<'_>) -> Result<(), Diagnostic> {
        let mut pending = vec![state];
        while let Some(state) = pending.pop() {
            let mut matches = self.skip_ahead(state, meter)?;
            matches.sort_unstable();
            matches.dedup();
            for alike in matches.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1)) {
                let (label, is_plain, mut to) = alike[0];
                if alike.len() > 1 {
                    to = self.nfa.state();
                    alike.iter().for_each(|edge| self.nfa.add(to, Step::Empty, edge.2));
                    if is_plain && self.spare > 0 {
                        self.spare -= 1;
                        pending.push(to);
                    }
                }
                self.nfa.add(state, Step::Match(label), to);
            }
        }
        Ok(())
    }

    /// Takes away the edges of `state`, and follows the empty ones. It gets back the ticks and the
    /// ends of units that they reach. The matching edges are returned, each with whether its target
    /// is *plain*, with no empty edge: merging any other could start on the chain again.
    fn skip_ahead(
        &mut self,
        state: u32,
        meter: &mut Meter<'_>,
    ) -> Result<Vec<(Label, bool, u32)>, Diagnostic> {
        let nfa = &mut *self.nfa;
        let (mut kept, mut matches) = (Vec::new(), Vec::new());
        let (mut seen, mut stack) = (FxHashSet::from_iter([state]), vec![state]);
        while let Some(from) = stack.pop() {
            for (step, to) in nfa.edges(from) {
                meter.spend(1)?;
                match step {
                    Step::Match(label) => {
                        matches.push((label, skips(nfa, to).next().is_none(), to))
                    }
                    Step::Tick => kept.push((step, to)),
                    Step::Empty if !seen.insert(to) => {}
                    Step::Empty if nfa.edges(to).next().is_none() => kept.push((step, to)),
                    Step::Empty => stack.push(to),
                }
            }
        }
        nfa.clear(state);
        kept.into_iter().for_each(|(step, to)| nfa.add(state, step, to));
        Ok(matches)
    }
}
