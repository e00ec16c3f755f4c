//! `sgc_vocabulary`.

use std::ffi::c_char;
use std::mem::MaybeUninit;

use sgc_runtime::internal::shown_bytes;

use crate::arguments::{Bytes, array, give, required};
use crate::status::{Failure, Status, guard};

/// The tokens of the tokenizer that grammars were compiled for.
pub struct Vocabulary(pub(crate) sgc_runtime::Vocabulary);

/// The number of token ids. A mask needs a 32-bit word for each 32 of them.
#[unsafe(no_mangle)]
pub extern "C" fn sgc_vocabulary_size(vocabulary: Option<&Vocabulary>) -> usize {
    vocabulary.map_or(0, |vocabulary| vocabulary.0.len())
}

/// Whether a token adds its bytes to the text. Special and unused tokens do not.
#[unsafe(no_mangle)]
pub extern "C" fn sgc_vocabulary_is_text(vocabulary: Option<&Vocabulary>, token: u32) -> bool {
    vocabulary.is_some_and(|vocabulary| vocabulary.0.token_bytes(token).is_some())
}

/// Whether a token ends an output.
#[unsafe(no_mangle)]
pub extern "C" fn sgc_vocabulary_is_end(vocabulary: Option<&Vocabulary>, token: u32) -> bool {
    vocabulary.is_some_and(|vocabulary| vocabulary.0.end_tokens().contains(&token))
}

/// The bytes of a token, or the name of a special token. An unused id has none.
#[unsafe(no_mangle)]
pub extern "C" fn sgc_vocabulary_token(
    vocabulary: Option<&Vocabulary>,
    token: u32,
    out: Option<&mut MaybeUninit<Bytes>>,
) -> Status {
    guard(|| {
        let vocabulary = &required(vocabulary, "vocabulary")?.0;
        give(out, || Ok(Bytes::new(shown_bytes(vocabulary, token).unwrap_or_default())))
    })
}

/// Checks one token against your own tokenizer's bytes for it, or its name for a special token.
/// Give a `length` of 0 if yours has no such token. Check every id below sgc_vocabulary_size once,
/// since a grammar for another vocabulary would allow the wrong tokens.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sgc_vocabulary_check_token(
    vocabulary: Option<&Vocabulary>,
    token: u32,
    bytes: *const c_char,
    length: usize,
) -> Status {
    guard(|| {
        let vocabulary = &required(vocabulary, "vocabulary")?.0;
        // SAFETY: the header's rule for pointers.
        let found = unsafe { array(bytes.cast::<u8>(), length, "bytes") }?;
        // A host may leave spare special tokens out, or give them no name.
        let name = vocabulary.special_name(token).filter(|_| !found.is_empty());
        match vocabulary.token_bytes(token).or(name.map(str::as_bytes)) {
            Some(expected) if expected != found => {
                let (expected, found) = (expected.escape_ascii(), found.escape_ascii());
                let message = format!(
                    "the grammar was compiled for another tokenizer: its token {token} is \
                     \"{expected}\", but the model's is \"{found}\""
                );
                Err(Failure::new(Status::SgcWrongVocabulary, message))
            }
            _ => Ok(()),
        }
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn sgc_vocabulary_free(vocabulary: Option<Box<Vocabulary>>) {
    drop(vocabulary);
}
