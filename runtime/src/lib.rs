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
mod atomic_file;
#[allow(missing_docs, reason = "public only to the compiler, through `internal`")]
mod bitset;
#[allow(missing_docs, reason = "public only to the compiler, through `internal`")]
mod engine;
mod error;
mod format;
mod grammar;
mod ids;
mod matcher;
mod parse;
mod print;
mod text;
mod vocabulary;
mod writer;

pub use artifact::Artifact;
pub use error::Error;
pub use grammar::{Grammar, Info, Stats};
pub use matcher::Matcher;
pub use parse::{Message, Parsed, ToolCall};
pub use vocabulary::{Fingerprint, Token, Vocabulary};
pub use writer::ArtifactWriter;

/// What the compiler of the same version shares with the runtime. Not part of the API: anything
/// here may change in any release.
#[doc(hidden)]
pub mod internal {
    pub use crate::artifact::Aligned;
    pub use crate::atomic_file::{is_temporary, replace};
    pub use crate::define_id;
    pub use crate::engine::{
        automaton, collection, cost, distinct, frame, lazy_dfa, stack, stepper, table,
    };
    pub use crate::error::unreadable;
    pub use crate::format::container::recompute_checksums;
    pub use crate::grammar::{assemble, with_turn};
    pub use crate::ids::{Id, IdVec};
    pub use crate::matcher::draft::{Guess, draft_with_grounds};
    pub use crate::matcher::mask::fell_back;
    pub use crate::parse::follow::{Position, furthest, rejection};
    pub use crate::parse::path::{item_step, member_step};
    pub use crate::parse::prefix::JsonPrefix;
    pub use crate::parse::{json_part, syntax, turn_syntax};
    pub use crate::print::{LEGEND, Listing};
    pub use crate::text::{TextError, decode_text};
    pub use crate::vocabulary::common_sets::{COMMON_SET_COUNT, CommonSetId};
    pub use crate::vocabulary::sets::{char_count, common_set, is_continuation};
    pub use crate::vocabulary::shown_bytes;

    /// Sets of tokens as bits.
    pub mod bitset {
        pub use crate::bitset::{contains, insert, tokens};
    }
}
