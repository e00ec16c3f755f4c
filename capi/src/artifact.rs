//! `sgc_artifact`.

use std::ffi::c_char;
use std::mem::MaybeUninit;

use crate::arguments::{Bytes, array, give, optional_string, required};
use crate::grammar::Grammar;
use crate::status::{Failure, Status, guard};
use crate::vocabulary::Vocabulary;

/// The contents of a .sgc file: named grammars and, unless it is thin, their vocabulary.
pub struct Artifact(sgc_runtime::Artifact);

/// Reads a .sgc file.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sgc_artifact_open(
    path: *const c_char,
    out: Option<&mut MaybeUninit<Box<Artifact>>>,
) -> Status {
    guard(|| {
        // SAFETY: the header's rule for pointers.
        let path = required(unsafe { optional_string(path, "path") }?, "path")?;
        give(out, || Ok(Box::new(Artifact(sgc_runtime::Artifact::open(path)?))))
    })
}

/// Reads a copy of a .sgc file's bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sgc_artifact_from_bytes(
    bytes: *const c_char,
    length: usize,
    out: Option<&mut MaybeUninit<Box<Artifact>>>,
) -> Status {
    guard(|| {
        // SAFETY: the header's rule for pointers.
        let bytes = unsafe { array(bytes.cast::<u8>(), length, "bytes") }?;
        give(out, || Ok(Box::new(Artifact(sgc_runtime::Artifact::from_bytes(bytes)?))))
    })
}

/// Gives a thin artifact its vocabulary, which must be the one that it was compiled for.
#[unsafe(no_mangle)]
pub extern "C" fn sgc_artifact_set_vocabulary(
    artifact: Option<&mut Artifact>,
    vocabulary: Option<&Vocabulary>,
) -> Status {
    guard(|| {
        let artifact = required(artifact, "artifact")?;
        artifact.0 = artifact.0.clone().with_vocabulary(&required(vocabulary, "vocabulary")?.0)?;
        Ok(())
    })
}

/// The artifact's vocabulary. A thin artifact has none until it is given one.
#[unsafe(no_mangle)]
pub extern "C" fn sgc_artifact_vocabulary(
    artifact: Option<&Artifact>,
    out: Option<&mut MaybeUninit<Box<Vocabulary>>>,
) -> Status {
    guard(|| {
        let thin = || Failure::new(Status::SgcWrongVocabulary, "the artifact is thin");
        let vocabulary = required(artifact, "artifact")?.0.vocabulary().ok_or_else(thin)?;
        give(out, || Ok(Box::new(Vocabulary(vocabulary.clone()))))
    })
}

/// The number of grammars.
#[unsafe(no_mangle)]
pub extern "C" fn sgc_artifact_grammar_count(artifact: Option<&Artifact>) -> usize {
    artifact.map_or(0, |artifact| artifact.0.names().len())
}

/// The name of a grammar. The names are sorted.
#[unsafe(no_mangle)]
pub extern "C" fn sgc_artifact_grammar_name(
    artifact: Option<&Artifact>,
    index: usize,
    out: Option<&mut MaybeUninit<Bytes>>,
) -> Status {
    guard(|| {
        let name = required(artifact, "artifact")?.0.names().nth(index);
        let name = name.ok_or_else(|| Failure::invalid(format!("there is no grammar {index}")))?;
        give(out, || Ok(Bytes::new(name)))
    })
}

/// The grammar of this name. If the artifact has just one, `name` may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sgc_artifact_grammar(
    artifact: Option<&Artifact>,
    name: *const c_char,
    out: Option<&mut MaybeUninit<Box<Grammar>>>,
) -> Status {
    guard(|| {
        let artifact = &required(artifact, "artifact")?.0;
        let names: Vec<_> = artifact.names().collect();
        // SAFETY: the header's rule for pointers.
        let name = match (unsafe { optional_string(name, "name") }?, &names[..]) {
            (Some(name), _) | (None, &[name]) => name,
            (None, _) => {
                let message = format!("give a name: the artifact has the grammars {names:?}");
                return Err(Failure::new(Status::SgcUnknownGrammar, message));
            }
        };
        give(out, || Ok(Box::new(Grammar(artifact.grammar(name)?))))
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn sgc_artifact_free(artifact: Option<Box<Artifact>>) {
    drop(artifact);
}
