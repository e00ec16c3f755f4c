//! Loads compiled `.sgc` grammars and gives token masks for constrained decoding.
//!
//! An [`Artifact`] holds a [`Vocabulary`] and named [`Grammar`]s. A [`Matcher`] follows one output
//! through a grammar: it says which tokens may come next, and takes the one that was chosen.
//! Loading builds nothing, so the first mask costs what the thousandth does.
//!
//! ```no_run
//! # fn choose(_: &[u32]) -> u32 { 0 }
//! let artifact = sgc_runtime::Artifact::open("app.sgc")?;
//! let grammar = artifact.grammar("review")?;
//! let mut matcher = grammar.matcher();
//! let mut mask = vec![0; grammar.vocabulary().mask_words()];
//! while !matcher.is_finished() {
//!     matcher.fill_bitmask(&mut mask)?;
//!     matcher.accept_token(choose(&mask))?;
//! }
//! # Ok::<(), sgc_runtime::Error>(())
//! ```

#[cfg(target_endian = "big")]
compile_error!("artifacts are little-endian and used in place, so the target must be too");

mod artifact;
#[allow(missing_docs, reason = "public only to the compiler, through `internal`")]
mod engine;
mod error;
mod format;
mod grammar;
mod matcher;
mod vocabulary;
mod writer;

pub use artifact::Artifact;
pub use error::Error;
pub use grammar::{Grammar, Info, Stats};
pub use matcher::Matcher;
pub use vocabulary::{Fingerprint, Token, Vocabulary};
pub use writer::ArtifactWriter;

/// What the compiler of the same version shares with the runtime. Not part of the API: anything
/// here may change in any release.
#[doc(hidden)]
pub mod internal {
    pub use crate::artifact::Aligned;
    pub use crate::engine::{automaton, dfa, machine, stack, table};
    pub use crate::format::container::reseal;
    pub use crate::grammar::assemble;
    pub use crate::vocabulary::sets::{char_count, common_sets};
    pub use crate::writer::{is_temporary, replace};
}
