//! `sgc_grammar`.

use std::ffi::c_char;
use std::mem::MaybeUninit;

use crate::arguments::{self, Bytes, give, required};
use crate::status::{Status, guard};
use crate::vocabulary::Vocabulary;

/// A compiled grammar.
pub struct Grammar(pub(crate) sgc_runtime::Grammar);

/// Another handle to the same grammar, which is freed on its own. Their memory is shared.
#[unsafe(no_mangle)]
pub extern "C" fn sgc_grammar_copy(
    grammar: Option<&Grammar>,
    out: Option<&mut MaybeUninit<Box<Grammar>>>,
) -> Status {
    guard(|| give(out, || Ok(Box::new(Grammar(required(grammar, "grammar")?.0.clone())))))
}

/// The vocabulary that it was compiled for.
#[unsafe(no_mangle)]
pub extern "C" fn sgc_grammar_vocabulary(
    grammar: Option<&Grammar>,
    out: Option<&mut MaybeUninit<Box<Vocabulary>>>,
) -> Status {
    guard(|| {
        let vocabulary = required(grammar, "grammar")?.0.vocabulary();
        give(out, || Ok(Box::new(Vocabulary(vocabulary.clone()))))
    })
}

/// The smallest token budget in which an output can be finished, the end token included.
#[unsafe(no_mangle)]
pub extern "C" fn sgc_grammar_min_tokens(grammar: Option<&Grammar>) -> usize {
    grammar.map_or(0, |grammar| grammar.0.min_tokens())
}

/// What a finished output says, as JSON: its value, a message with its tool calls, or else the text
/// as a string. The text must show special tokens by their names.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sgc_grammar_parse(
    grammar: Option<&Grammar>,
    text: *const c_char,
    length: usize,
    out: Option<&mut MaybeUninit<Bytes>>,
) -> Status {
    guard(|| {
        // SAFETY: the header's rule for pointers.
        let text = unsafe { arguments::text(text, length, "text") }?;
        give(out, || Ok(Bytes::new(required(grammar, "grammar")?.0.parse(text)?.to_json())))
    })
}

/// The value that the start of a JSON output has settled, as JSON. It is empty if there is none yet.
/// A number or a listed string appears only once it is whole.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sgc_grammar_parse_partial(
    grammar: Option<&Grammar>,
    text: *const c_char,
    length: usize,
    out: Option<&mut MaybeUninit<Bytes>>,
) -> Status {
    guard(|| {
        // SAFETY: the header's rule for pointers.
        let text = unsafe { arguments::text(text, length, "text") }?;
        let json = required(grammar, "grammar")?.0.parse_partial(text)?;
        give(out, || Ok(Bytes::new(json.unwrap_or_default())))
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn sgc_grammar_free(grammar: Option<Box<Grammar>>) {
    drop(grammar);
}
