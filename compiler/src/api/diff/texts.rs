//! Compares two sources by their texts: first a [proof](super::proof), else a
//! [search](super::search). Every example goes through the real engine, on both sides.

use super::proof::{Finding, Prover};
use super::search::Search;
use super::side::{Side, grammar_form};
use crate::api::compiler::Compiler;
use crate::base::grammar::GrammarForm;
use crate::base::{Diagnostic, Interrupt, KeyOrder, Options};
use crate::frontend::schema::Examples;
use sgc_runtime::Grammar;

/// What only `old` allows, and what only `new` does.
pub(super) fn compare(
    old: &Side,
    new: &Side,
    interrupt: &Interrupt,
) -> Result<[Examples; 2], Diagnostic> {
    if old.is_copy_of(new) {
        return Ok([Examples::None, Examples::None]);
    }
    // Where both sides take every order of the keys, it is enough to prove one order, and far easier.
    let has_any_order = old.has_any_order() && new.has_any_order();
    let form_of = |side: &Side| {
        let mut options = side.options.clone();
        if has_any_order {
            options.key_order = Some(KeyOrder::Declared);
        }
        grammar_form(&side.source, &options, interrupt)
    };
    let (Some(old_form), Some(new_form)) = (form_of(old)?, form_of(new)?) else {
        // The texts depend on a tokenizer.
        return Ok([Examples::Unknown, Examples::Unknown]);
    };
    let prover = Prover::new([&old_form, &new_form], &new.options.limits, interrupt);
    let [of_old, of_new] = prover.findings();
    interrupt.check()?;
    if let (Finding::Included, Finding::Included) = (&of_old, &of_new) {
        return Ok([Examples::None, Examples::None]);
    }

    let old_grammar = compile(old, interrupt)?;
    let new_grammar = compile(new, interrupt)?;
    let only_old = settle(&of_old, &old_form, &Search::new(&old_grammar, &new_grammar, interrupt))?;
    let only_new = settle(&of_new, &new_form, &Search::new(&new_grammar, &old_grammar, interrupt))?;
    Ok([only_old, only_new])
}

fn compile(side: &Side, interrupt: &Interrupt) -> Result<Grammar, Diagnostic> {
    let options = Options { deny_fallback: false, ..side.options.clone() };
    let compiled =
        Compiler::without_tokenizer().compile_until(&side.source, &options, interrupt)?;
    Ok(compiled.into_grammar())
}

/// The texts that only one side allows, given what the proof has found of that side.
fn settle(
    finding: &Finding,
    form: &GrammarForm,
    search: &Search<'_>,
) -> Result<Examples, Diagnostic> {
    let (texts, if_there_are_none) = match finding {
        Finding::Included => return Ok(Examples::None),
        Finding::Among(texts) => (search.confirmed(texts), Examples::None),
        Finding::Only(texts) => (search.confirmed(texts), Examples::Unknown),
        Finding::Open => (search.run(form)?, Examples::Unknown),
    };
    Ok(if texts.is_empty() { if_there_are_none } else { Examples::Some(texts) })
}
