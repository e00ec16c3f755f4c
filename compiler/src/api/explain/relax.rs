//! Finds out whether an option alone keeps a text out, by compiling the source without it.

use super::{Cause, Explainer, Reading};
use crate::api::compiler::Compiler;
use crate::base::{Interrupt, KeyOrder, Options, Whitespace};
use sgc_runtime::Grammar;
use sgc_runtime::internal::furthest;
use std::cell::OnceCell;
use std::time::{Duration, Instant};

/// A compile that takes longer is given up, and the explanation goes without it.
const PATIENCE: Duration = Duration::from_secs(10);

/// What may be at fault, from the least to the most. The last has all of them.
const SUSPECTS: [&[Cause]; 5] = [
    &[Cause::KeyOrder],
    &[Cause::Whitespace],
    &[Cause::KeyOrder, Cause::Whitespace],
    &[Cause::ClosedObjects],
    &[Cause::ClosedObjects, Cause::KeyOrder, Cause::Whitespace],
];

/// The grammar without each of [`SUSPECTS`], if it compiles.
#[derive(Default)]
pub(super) struct RelaxedGrammars([OnceCell<Option<Grammar>>; SUSPECTS.len()]);

/// Options without which a text would get further.
pub(super) struct Blame {
    pub causes: &'static [Cause],
    /// Whether nothing else is wrong with the text.
    pub is_all: bool,
}

impl Explainer {
    /// The grammar takes `text` up to `offset`.
    pub(super) fn blame_options(
        &self,
        text: &[u8],
        offset: usize,
        reading: Reading,
    ) -> Option<Blame> {
        if !self.source.may_hold_json() {
            return None;
        }
        let blame = |index: usize| {
            let end = furthest(self.relaxed(index)?, text);
            let is_all =
                end.accepts(text) || (reading == Reading::Start && end.offset == text.len());
            (is_all || end.offset > offset).then_some(Blame { causes: SUSPECTS[index], is_all })
        };
        let widest = blame(SUSPECTS.len() - 1)?;
        let mut narrower = (0..SUSPECTS.len() - 1).filter_map(blame);
        narrower.find(|blame| blame.is_all == widest.is_all).or(Some(widest))
    }

    fn relaxed(&self, index: usize) -> Option<&Grammar> {
        let compile = || {
            let mut options = Options { deny_fallback: false, ..self.options.clone() };
            // Only texts are matched, which takes no masks.
            options.limits.table_steps = 0;
            for cause in SUSPECTS[index] {
                match cause {
                    Cause::KeyOrder => options.key_order = Some(KeyOrder::Any),
                    Cause::Whitespace => options.whitespace = Whitespace::Any,
                    _ => (options.closed_objects, options.open_objects) = (false, true),
                }
            }
            let interrupt = Interrupt::at(Instant::now() + PATIENCE);
            let compiler = Compiler::without_tokenizer();
            Some(compiler.compile_until(&self.source, &options, &interrupt).ok()?.into_grammar())
        };
        self.relaxed.0[index].get_or_init(compile).as_ref()
    }
}
