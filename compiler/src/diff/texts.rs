//! Compares two sources by their texts: first a [proof](super::proof), else a
//! [search](super::search). Every example goes through the real engine, on both sides.

use super::Side;
use super::proof::{Finding, Prover};
use super::search::Search;
use crate::frontend::schema::Examples;
use crate::grammar::Grammar;
use crate::{Compiler, Diagnostic, Interrupt, Options, Source};

/// The grammar form of a source, or `None` if its texts depend on a tokenizer.
pub(super) fn read(
    source: &Source,
    options: &Options,
    interrupt: &Interrupt,
) -> Result<Option<Grammar>, Diagnostic> {
    let needs_tokenizer = |diagnostic: &Diagnostic| diagnostic.code() == "needs-tokenizer";
    match crate::frontend::read(source, options, None, interrupt) {
        Ok(cx) => Ok((!cx.warnings.iter().any(needs_tokenizer)).then_some(cx.grammar)),
        Err(error) if needs_tokenizer(&error) => Ok(None),
        Err(error) => Err(error),
    }
}

/// What only `old` allows, and what only `new` does.
pub(super) fn compare(
    old: &Side,
    new: &Side,
    interrupt: &Interrupt,
) -> Result<[Examples; 2], Diagnostic> {
    let [a, b] = [old, new].map(|side| read(&side.source, &side.options, interrupt));
    let (Some(a), Some(b)) = (a?, b?) else {
        let same = old.is_copy_of(new);
        return Ok([(); 2].map(|()| if same { Examples::None } else { Examples::Unknown }));
    };
    let grammars = [&a, &b];
    let findings = Prover::new(grammars, &new.options.limits, interrupt).findings();
    interrupt.check()?;
    if findings.iter().all(|finding| matches!(finding, Finding::Included)) {
        return Ok([Examples::None, Examples::None]);
    }

    let compiler = Compiler::without_tokenizer();
    let [a, b] = [old, new].map(|side| {
        let options = Options { deny_fallback: false, ..side.options.clone() };
        compiler.compile_until(&side.source, &options, interrupt).map(|done| done.into_grammar())
    });
    let engines = [a?, b?];
    let settle = |side: usize| {
        let search = Search::new(&engines[side], &engines[1 - side], interrupt);
        let found = match &findings[side] {
            Finding::Included => return Ok(Examples::None),
            Finding::Only(texts) => search.confirmed(texts),
            Finding::Among(texts) => match search.confirmed(texts) {
                found if found.is_empty() => return Ok(Examples::None),
                found => found,
            },
            Finding::Open => search.run(grammars[side])?,
        };
        Ok::<_, Diagnostic>(if found.is_empty() {
            Examples::Unknown
        } else {
            Examples::Some(found)
        })
    };
    Ok([settle(0)?, settle(1)?])
}
